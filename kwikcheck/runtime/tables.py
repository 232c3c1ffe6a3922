"""Reading a table as people save it: CSV, TSV, JSON Lines or Parquet.

DuckDB finds the separator and parses the file. It is told the header's line, because its own guess
drops rows without a word when a file has a title or a damaged row.
"""

import csv
import glob
import gzip
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from kwikcheck.errors import UsageError

MAX_COLUMNS = 5000
_SAMPLE_ROWS = 100
_MOST_NARROW = 50  # columns; past this, DuckDB is slow to plan an expression for each
_UNREAD = (".xlsx", ".xls", ".ods", ".zip", ".bz2", ".xz", ".zst", ".npy", ".npz")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_THOUSANDS = r"[+-]?[1-9][0-9]{0,2},[0-9]{3}"
_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "missing")
_LENIENT = "null_padding = true, strict_mode = false, parallel = false"  # mixed line ends, short rows


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


@dataclass(frozen=True)
class Table:
    """Columns are addressed by index. Rows count from 0 below the header, and empty ones are left out."""

    path: Path
    columns: list[str]
    has_header: bool
    rows: duckdb.DuckDBPyRelation  # columns c0, c1, ...
    connection: duckdb.DuckDBPyConnection  # `rows` lives only as long as this does

    def find(self, name: str) -> int | None:
        """The column called `name`, in any letter case."""
        found = [index for index, column in enumerate(self.columns) if column.casefold() == name.casefold()]
        if len(found) > 1:
            raise UsageError(f"{self.path} has {len(found)} columns called {name!r}.")
        return found[0] if found else None

    def texts(self, columns: Sequence[int], count: int, start: int = 0) -> list[tuple[str, ...]]:
        """Some rows as written."""
        with _reading(self.path):
            cells = self.rows.limit(count, start).project(
                f"list_transform({_listed(columns)}, lambda cell: {_text('cell')})"
            )
            return [tuple(row) for (row,) in cells.fetchall()]

    def cell(self, row: int, column: int) -> str:
        return self.texts([column], 1, int(row))[0][0]

    def labels(self, column: int) -> NDArray[np.int64]:
        """A 63-bit code for each cell, equal where the labels are. 7, 07 and 7.0 are one label."""
        (codes,) = self._each([column], lambda cell, _: _as_code(_text(cell)))
        if (codes < 0).any():
            raise self._bad_cell(int(codes.argmin()), column, "a label is needed")
        return codes

    def numbers(self, columns: Sequence[int], blank: Collection[int] = ()) -> list[NDArray[np.float64]]:
        """The columns as floats. A missing value is NaN in the columns `blank`, and an error elsewhere."""
        values = self._each(columns, _as_double)
        if not any(np.isnan(array).any() for array in values):
            return values
        del values
        values = self._each(columns, lambda cell, _: _as_double(f"replace({_text(cell)}, ',', '.')"))
        for column, array in zip(columns, values, strict=True):
            bad = np.isnan(array)
            if column in blank:
                bad &= self._each([column], lambda cell, _: f"lower({_text(cell)}) NOT IN {_MISSING}")[0]
            if bad.any():
                raise self._bad_cell(int(bad.argmax()), column, "a number is needed")
        self._check_commas_are_decimal(columns)
        return values

    def _check_commas_are_decimal(self, columns: Sequence[int]) -> None:
        with _reading(self.path):
            [(comma, point, surely_decimal)] = (
                self.rows.project(f"unnest({_listed(columns)}) AS cell")
                .aggregate(
                    "first(cell) FILTER (contains(cell, ',')), first(cell) FILTER (contains(cell, '.')), "
                    f"bool_or(contains(cell, ',') AND NOT regexp_full_match(trim(cell), '{_THOUSANDS}'))"
                )
                .fetchall()
            )
        if comma and point:
            raise UsageError(
                f"{self.path} has numbers with a comma ({comma!r}) and with a point ({point!r}). "
                "Use one decimal mark, and no thousands separator."
            )
        if comma and not surely_decimal:
            raise UsageError(
                f"In {self.path}, the comma of {comma!r} may mark decimals or thousands. "
                "Use a decimal point, and no thousands separator."
            )

    def _each(self, columns: Sequence[int], value: Callable[[str, str], str]) -> list[NDArray[Any]]:
        """`value` gives an expression from a cell's name and its type."""
        rows, types = self.rows, [str(kind) for kind in self.rows.types]
        is_stacked = len(columns) > _MOST_NARROW and {types[column] for column in columns} == {"VARCHAR"}
        with _reading(self.path):
            if is_stacked:
                rows = rows.project(f"unnest({_listed(columns)}) AS cell").project(value("cell", "VARCHAR"))
            else:
                rows = rows.project(", ".join(f"{value(f'c{it}', types[it])} AS v{it}" for it in columns))
            arrays = [np.asarray(array) for array in rows.fetchnumpy().values()]
        if not len(arrays[0]):
            raise UsageError(f"{self.path} has no rows of data.")
        return list(arrays[0].reshape(-1, len(columns)).T) if is_stacked else arrays

    def _bad_cell(self, row: int, column: int, need: str) -> UsageError:
        text = self.cell(row, column)
        found = f"holds {text[:60]!r}" if text else "is empty"
        return UsageError(
            f"{self.path}: data row {row + 1}, column {self.columns[column]!r} {found}; {need}."
        )


def read_table(path: str | os.PathLike[str], header: bool | None = None) -> Table:
    """Open a table. Unless `header` says, a first row of nothing but numbers is data."""
    file = Path(path)
    if not file.is_file():
        raise UsageError(f"Cannot read {file}: {'not a regular file' if file.exists() else 'no such file'}.")
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if suffix in _UNREAD:
        raise UsageError(f"Cannot read {suffix} files. Save {file} as CSV, TSV, JSON Lines, .gz or Parquet.")
    with _reading(file):
        connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
        connection.execute("SET enable_progress_bar = false")
        if suffix in (".parquet", ".pq"):
            source = connection.sql(f"FROM read_parquet({_named(file)})")
        elif suffix in (".jsonl", ".ndjson", ".json"):
            source = connection.sql(
                f"FROM read_json({_named(file)}, sample_size = -1, map_inference_threshold = -1)"
            )
        else:
            return _text_table(connection, file, header)
        names = [name.strip() for name in source.columns]
        renamed = source.project(", ".join(f"#{index + 1} AS c{index}" for index in range(len(names))))
        return Table(file, names, True, renamed.filter(_any_filled(len(names))), connection)


def _text_table(connection: duckdb.DuckDBPyConnection, file: Path, header: bool | None) -> Table:
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8-sig") as stream:
        if not (start := stream.read(_SAMPLE_ROWS * MAX_COLUMNS).strip()):
            raise UsageError(f"{file} is empty.")
        separator = _separator(connection, file, start.splitlines()[:2])
        stream.seek(0)
        lines = (line.removeprefix("# ") for line in stream)  # numpy's mark for a header
        sample = [_trimmed(cells) for cells in islice(csv.reader(lines, delimiter=separator), _SAMPLE_ROWS)]
    skip, names = _header(file, sample, header)
    width = len(names or sample[skip])
    types = ", ".join(f"c{index}: 'VARCHAR'" for index in range(width + 1))  # a spare one shows long rows
    connection.execute(f"SET memory_limit = '{200 + 2 * width}MB'")  # or DuckDB keeps all that it has read
    source = connection.sql(
        f"FROM read_csv({_named(file)}, auto_detect = false, header = false, skip = {skip}, "
        f"""delim = '{separator}', quote = '"', escape = '"', columns = {{{types}}}, {_LENIENT})"""
    )
    # An open quote swallows whole rows. The later lines of a printed array start with a space or a bracket.
    row = rf"\n[^\s\[\]]([^\n]*[{separator}]){{{min(width - 1, _SAMPLE_ROWS)}}}"
    swallowed = _any_cell(width, lambda cell: f"({cell} LIKE '%\n%' AND regexp_matches({cell}, '{row}'))")
    sound = f"""CASE
        WHEN c{width} IS NOT NULL AND {_text(f"c{width}")} != ''
            THEN error('the row that ends in "' || c{width} || '" has more than {width} cells')
        WHEN {swallowed}
            THEN error('a quote is not closed in the row that starts with ' || coalesce(c0[:40], ''))
        ELSE {_any_filled(width)} END"""
    columns = names or [str(index + 1) for index in range(width)]
    return Table(file, columns, bool(names), source.filter(sound), connection)


def _separator(connection: duckdb.DuckDBPyConnection, file: Path, lines: list[str]) -> str:
    """DuckDB does not try a space. That is the separator if none is found, or if only it fits the header."""
    sniff = f"sniff_csv({_named(file)}, sample_size = {_SAMPLE_ROWS}, {_LENIENT}, ignore_errors = true)"
    [(found,)] = connection.sql(f"SELECT if(len(Columns) > 1, Delimiter, ' ') FROM {sniff}").fetchall()
    names, cells = (next(csv.reader([line], delimiter=" ")) for line in (lines[0], lines[-1]))
    is_spaced = (
        len(cells) - len(names) in (0, 1) and sum(is_number(cell) for cell in cells if "," not in cell) > 1
    )
    return " " if is_spaced and found not in lines[0] else str(found)


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def _header(file: Path, sample: list[list[str]], header: bool | None) -> tuple[int, list[str]]:
    """How many lines precede the data, and the columns' names if there are any."""
    filled = [cells for cells in sample if cells] or [[""]]
    width = mode(
        map(len, [cells for cells in filled if any(map(is_number, cells[1:] or cells))][::-1] or filled)
    )
    if width > MAX_COLUMNS:
        raise UsageError(f"{file} has {width} columns; the limit is {MAX_COLUMNS}.")
    first, below, *_ = [index for index, cells in enumerate(sample) if len(cells) >= width] * 2 or [0, 0]
    are_words = len({*sample[below]} - {""}) == width > 2 and not any(map(is_number, sample[below]))
    if are_words and not all(map(is_number, sample[first][1:])):
        first = below  # a title as wide as the table; a row such as "f1,NA,NA" has too few different words
    for index, cells in enumerate(sample[:first]):
        if cells and all(map(is_number, cells)):
            raise UsageError(f"{file}: line {index + 1} has {len(cells)} cells, but most rows have {width}.")
    above = sample[first - 1] if first else []
    numbers = [is_number(cell) for cell in sample[first][1:] or sample[first]]  # a row may start with a name
    row_names = [cells[0] for cells in sample[first:] if cells]
    are_named = len({name for name in row_names if name.isdigit() or not is_number(name)}) == len(row_names)
    if any(numbers) and len(above) == width - 1 > 1 and are_named:
        return first, ["", *above]  # R's write.table gives the column of row names no heading
    if header is None and any(numbers) and not all(numbers):
        raise UsageError(f"{file}: line {first + 1} mixes numbers and text: it is a header or a damaged row.")
    if header is None and all(numbers) and len(above) > 1:
        raise UsageError(f"{file}: line {first} has {len(above)} cells, but the rows below have {width}.")
    return (first + 1, sample[first]) if header or (header is None and not any(numbers)) else (first, [])


def _named(file: Path) -> str:
    literal = glob.escape(str(file.absolute())).replace("'", "''")
    return f"'{literal}', hive_partitioning = false"


def _listed(columns: Sequence[int]) -> str:
    return f"[{', '.join(f'c{column}::VARCHAR' for column in columns)}]"


def _text(cell: str) -> str:
    return f"coalesce(trim({cell}::VARCHAR, ' \t\r\u00a0\"'), '')"


def _any_cell(width: int, test: Callable[[str], str]) -> str:
    cells = [f"c{column}" for column in range(width)]
    if width <= _MOST_NARROW:
        return " OR ".join(map(test, cells))
    return f"len(list_filter([{', '.join(cells)}], lambda cell: {test('cell')})) > 0"


def _any_filled(width: int) -> str:
    """Most rows are settled by their first cell, which saves joining the others."""
    joined = ", ".join(f"c{column}::VARCHAR" for column in range(width))
    return f"CASE WHEN c0::VARCHAR >= '#' THEN true ELSE trim(concat({joined}), ' \t\r\u00a0') != '' END"


def _as_code(text: str) -> str:
    """-1 where the label is missing."""
    label = rf"regexp_replace({text}, '^0*([0-9]+)(\.0*)?$', '\1')"
    return f"if(lower({text}) IN ('', 'na', 'n/a', 'nan'), -1, (hash({label}) >> 1)::BIGINT)"


def _as_double(cell: str, kind: str = "VARCHAR") -> str:
    """A single-precision 0.1 is the decimal that it prints as. DuckDB alone would read 1_12 as 112."""
    plain = {"FLOAT": f"{cell}::VARCHAR", "VARCHAR": f"if(contains({cell}, '_'), NULL, {cell})"}
    return f"coalesce(TRY_CAST({plain.get(kind, cell)} AS DOUBLE), 'NaN'::DOUBLE)"


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise UsageError(f"{file} is not UTF-8 text. Save it as CSV in UTF-8.") from error
    except (OSError, EOFError, RuntimeError, duckdb.Error, csv.Error) as error:
        if isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        cause = getattr(error, "strerror", None) or " ".join(str(error).split("\n\n")[0].split())[:300]
        raise UsageError(f"Cannot read {file}: {cause}") from error
