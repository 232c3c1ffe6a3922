"""Reading a table as people save it: CSV, TSV, JSON Lines or Parquet.

DuckDB parses the file. It is told the separator and the header's line, because its own guess
drops rows without a word when a file has a title or decimal commas.
"""

import csv
import glob
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from kwikcheck.errors import UsageError

MAX_COLUMNS = 5000
_SAMPLE_LINES = 100
_SEPARATORS = "\t;|, "  # a comma may be decimal and a space may be padding, so they come last
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_THOUSANDS = r"[+-]?[1-9][0-9]{0,2},[0-9]{3}"
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "temp_directory": "",
}


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


@dataclass(frozen=True)
class Table:
    """Columns are addressed by index. Rows count from 0 below the header, and empty ones are left out."""

    path: Path
    columns: list[str]
    has_header: bool
    rows: duckdb.DuckDBPyRelation  # columns c0, c1, ...

    def find(self, name: str) -> int | None:
        """The column called `name`, in any letter case."""
        found = [index for index, column in enumerate(self.columns) if column.casefold() == name.casefold()]
        if len(found) > 1:
            raise UsageError(f"{self.path} has {len(found)} columns called {name!r}.")
        return found[0] if found else None

    def texts(self, count: int, start: int = 0) -> list[tuple[str, ...]]:
        """Some rows as written."""
        cells = ", ".join(_text(column) for column in range(len(self.columns)))
        with _reading(self.path):
            return self.rows.limit(count, start).project(cells).fetchall()

    def cell(self, row: int, column: int) -> str:
        return self.texts(1, int(row))[0][column]

    def labels(self, column: int) -> NDArray[np.int64]:
        """A 63-bit code for each cell, equal where the labels are. 7, 07 and 7.0 are one label."""
        number, text = f"TRY_CAST(c{column} AS DOUBLE)", _text(column)
        code = f"""CASE WHEN abs({number}) < 1e15 AND {number} = floor({number}) THEN hash({number}) >> 1
            WHEN {text} != '' THEN hash({text}) >> 1 END"""
        (codes,) = self._fetch([f"coalesce(({code})::BIGINT, -1)"])
        if (codes < 0).any():
            raise self._bad_cell(int(codes.argmin()), column, "a label is needed")
        return codes

    def numbers(self, columns: Sequence[int], blank: Collection[int] = ()) -> list[NDArray[np.float64]]:
        """The columns as floats. An empty cell is NaN in the columns `blank`, and an error elsewhere."""
        values = self._fetch([_as_double(f"c{column}") for column in columns])
        if not any(np.isnan(array).any() for array in values):
            return values
        del values
        values = self._fetch([_as_double(f"replace({_text(column)}, ',', '.')") for column in columns])
        for column, array in zip(columns, values, strict=True):
            bad = np.isnan(array)
            if column in blank:
                bad &= self._fetch([f"{_text(column)} != ''"])[0]
            if bad.any():
                raise self._bad_cell(int(bad.argmax()), column, "a number is needed")
        self._check_commas_are_decimal(columns)
        return values

    def _check_commas_are_decimal(self, columns: Sequence[int]) -> None:
        listed = ", ".join(f"c{column}::VARCHAR" for column in columns)
        with _reading(self.path):
            [(comma, point, surely_decimal)] = (
                self.rows.project(f"unnest([{listed}]) AS cell")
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

    def _fetch(self, expressions: list[str]) -> list[NDArray[Any]]:
        named = ", ".join(f"{expression} AS v{index}" for index, expression in enumerate(expressions))
        with _reading(self.path):
            arrays = [np.asarray(array) for array in self.rows.project(named).fetchnumpy().values()]
        if not len(arrays[0]):
            raise UsageError(f"{self.path} has no rows of data.")
        return arrays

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
    suffix = file.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".gz", ".zip", ".npy", ".npz"):
        raise UsageError(f"Cannot read {suffix} files. Save {file} as CSV, TSV, JSON Lines or Parquet.")
    with _reading(file):
        if suffix in (".parquet", ".pq"):
            return _typed_table(file, "read_parquet", "")
        if suffix in (".jsonl", ".ndjson", ".json"):
            return _typed_table(file, "read_json", ", sample_size = -1, map_inference_threshold = -1")
        return _text_table(file, header)


def _typed_table(file: Path, reader: str, options: str) -> Table:
    source = _scan(file, reader, options)
    names = [name.strip() for name in source.columns]
    renamed = source.project(", ".join(f"#{index + 1} AS c{index}" for index in range(len(names))))
    return Table(file, names, True, renamed.filter(_any_filled(len(names))))


def _text_table(file: Path, header: bool | None) -> Table:
    with file.open(encoding="utf-8-sig") as stream:
        lines = list(islice(stream, _SAMPLE_LINES))
    separator = _separator(lines)
    sample = [_cells(line.removeprefix("# "), separator) for line in lines]  # numpy's mark for a header
    first = _first_row(file, sample)
    width = len(sample[first])
    if header is None:
        header = _is_header(file, sample, first)
    names = sample[first] if header else [str(index + 1) for index in range(width)]
    # Lenient parsing takes mixed line ends and blank lines; a spare column shows rows that are too long.
    types = ", ".join(f"c{index}: 'VARCHAR'" for index in range(width + 1))
    source = _scan(
        file,
        "read_csv",
        f", auto_detect = false, header = false, skip = {first + header}, delim = '{separator}', "
        f"""quote = '"', escape = '"', columns = {{{types}}}, """
        "null_padding = true, strict_mode = false, parallel = false",
        memory_limit=f"{200 + 2 * width}MB",  # or DuckDB keeps all that it has read
    )
    return Table(file, names, header, source.filter(_sound_rows(width, separator)))


def _sound_rows(width: int, separator: str) -> str:
    """SQL that drops empty rows, and stops at one that is too long or has swallowed others."""
    swallowed = " OR ".join(f"c{column} LIKE '%\n%{separator}%'" for column in range(width))
    return f"""CASE
        WHEN c{width} IS NOT NULL AND {_text(width)} != ''
            THEN error('the row that ends in "' || c{width} || '" has more than {width} cells')
        WHEN {swallowed}
            THEN error('a quote is not closed in the row that starts with ' || coalesce(c0[:40], ''))
        ELSE {_any_filled(width)} END"""


def _separator(lines: list[str]) -> str:
    """The first separator that the later lines all have; the early ones may be a title."""
    filled = [re.sub(r'"[^"]*"', "x", line) for line in lines if line.strip()]
    late = filled[len(filled) // 2 :]
    common = (mark for mark in _SEPARATORS if 2 * sum(mark in line for line in late) > len(late))
    return next(common, ",")


def _cells(line: str, separator: str) -> list[str]:
    """A line's cells, without the empty ones at its end."""
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _first_row(file: Path, sample: list[list[str]]) -> int:
    """Where the table starts: lines of text above it that are narrower, or precede a header, are a title."""
    widths = Counter(len(cells) for cells in reversed(sample) if cells)
    if not widths:
        raise UsageError(f"{file} is empty.")
    numeric = Counter(len(cells) for cells in reversed(sample) if any(map(is_number, cells[1:] or cells)))
    [(width, _)] = (numeric or widths).most_common(1)
    if width > MAX_COLUMNS:
        raise UsageError(f"{file} has {width} columns; the limit is {MAX_COLUMNS}.")
    first = next(index for index, cells in enumerate(sample) if len(cells) >= width)
    below = next((index for index in range(first + 1, len(sample)) if sample[index]), first)
    if _are_names(sample[below], width) and not all(map(is_number, sample[first][1:])):
        first = below
    for index, cells in enumerate(sample[:first]):
        if cells and all(map(is_number, cells)):
            raise UsageError(f"{file}: line {index + 1} has {len(cells)} cells, but most rows have {width}.")
    return first


def _are_names(cells: list[str], width: int) -> bool:
    """Three or more different words, so that a row of missing values such as "f1,NA,NA" is no header."""
    return len(cells) == len({*cells} - {""}) == width > 2 and not any(map(is_number, cells))


def _is_header(file: Path, sample: list[list[str]], first: int) -> bool:
    numbers = [is_number(cell) for cell in sample[first][1:] or sample[first]]  # a row may start with a name
    if any(numbers) and not all(numbers):
        raise UsageError(
            f"{file}: line {first + 1} mixes numbers with other cells, "
            "so it may be a header or a damaged row."
        )
    if all(numbers) and first > 0 and len(sample[first - 1]) > 1:
        raise UsageError(
            f"{file}: line {first} has {len(sample[first - 1])} cells, "
            f"but the rows below have {len(sample[first])}."
        )
    return not all(numbers)


def _scan(file: Path, reader: str, options: str, **settings: str) -> duckdb.DuckDBPyRelation:
    literal = glob.escape(str(file.resolve())).replace("'", "''")
    connection = duckdb.connect(config=_SETTINGS | settings)
    connection.execute("SET enable_progress_bar = false")
    return connection.sql(f"FROM {reader}('{literal}', hive_partitioning = false{options})")


def _text(column: int) -> str:
    return f"coalesce(trim(c{column}::VARCHAR, ' \t\r\u00a0\"'), '')"


def _any_filled(width: int) -> str:
    """Most rows are settled by their first cell, which saves joining the others."""
    joined = ", ".join(f"c{column}::VARCHAR" for column in range(width))
    return f"CASE WHEN c0::VARCHAR >= '#' THEN true ELSE trim(concat({joined}), ' \t\r\u00a0') != '' END"


def _as_double(expression: str) -> str:
    return f"coalesce(TRY_CAST({expression} AS DOUBLE), 'NaN'::DOUBLE)"


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise UsageError(f"{file} is not UTF-8 text. Save it as CSV in UTF-8.") from error
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from error
    except (duckdb.Error, csv.Error) as error:
        cause = " ".join(str(error).split("\n\n")[0].split())[:300]
        raise UsageError(f"Cannot read {file}: {cause}") from error
