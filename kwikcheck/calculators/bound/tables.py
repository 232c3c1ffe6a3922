"""A sweep as a table to read, curves to draw, or a CSV file."""

import csv
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from kwikcheck.bounds.precise import decimal
from kwikcheck.bounds.problem import Problem
from kwikcheck.bounds.sweeps import Numbers, Sweep, on_grid, sweep_over
from kwikcheck.calculators.bound.answers import trivial_bound
from kwikcheck.calculators.bound.labels import axis_label, in_signs, quantity_label, setting
from kwikcheck.errors import UsageError
from kwikcheck.results.bound import Curve, SweepTable
from kwikcheck.runtime.atomic import write_atomically

MOST_ROWS = 400
MOST_CURVES = 8
_DIGITS = 12


def _evenly(size: int, most: int) -> list[int]:
    return sorted({round(position) for position in np.linspace(0, size - 1, min(size, most))})


def _columns(sweeps: Mapping[str, Sweep]) -> dict[str, Numbers]:
    first = next(iter(sweeps.values()))
    columns = {name: axis.spread(first.values.shape) for name, axis in on_grid(first.axes).items()}
    for name, sweep in sweeps.items():
        label = name if len(sweeps) > 1 else "value"
        columns[f"{label} (value)" if label in columns else label] = sweep.numbers
    return columns


def table(sweeps: Mapping[str, Sweep], problems: Sequence[Problem], is_labelled: bool) -> SweepTable:
    """`is_labelled` if the user has named the bounds, so that even a lone one shows its name."""
    columns, first = _columns(sweeps), next(iter(sweeps.values()))
    grid, axes, quantity = first.values, first.axes, quantity_label(problems)
    shown = [np.unravel_index(row, grid.shape) for row in _evenly(grid.size, MOST_ROWS)]
    is_named = is_labelled or len(sweeps) > 1
    given = {name: value for problem in problems for name, value in problem.values.items()}
    return SweepTable(
        columns=list(columns),
        rows=[[column.text(index, _DIGITS) for column in columns.values()] for index in shown],
        points=grid.size,
        curves=[
            curve
            for name, sweep in sweeps.items()
            for curve in _curves(
                name if is_named or len(axes) == 1 else "", sweep, MOST_CURVES // len(sweeps), problems
            )
        ],
        trivial=list({curve.label: curve for curve in _trivial_curves(problems, axes)}.values()),
        headings=[*(in_signs(name, problems) for name in axes), *(sweeps if is_named else [quantity])],
        swept=len(axes),
        x_label=axis_label(next(iter(axes)), problems),
        y_label=quantity,
        fixed=", ".join(setting(name, decimal(it.precise({}), 28), problems) for name, it in given.items()),
    )


def _trivial_curves(problems: Sequence[Problem], axes: Mapping[str, Numbers]) -> Iterator[Curve]:
    for problem in problems:
        if (trivial := trivial_bound(problem)) and not trivial.missing:
            across = next(iter(axes))
            needed = {name: it for name, it in axes.items() if name in {across, *trivial.formula.names}}
            name = f"trivial bound ({in_signs(problem.entry.trivial, problems).replace('*', '·')})"
            yield from _curves(name, sweep_over(trivial, needed), MOST_CURVES // 2, problems)


def _curves(name: str, sweep: Sweep, most: int, problems: Sequence[Problem]) -> list[Curve]:
    (_, across), *others = sweep.axes.items()
    along = _evenly(across.floats.size, MOST_ROWS)
    shape = sweep.values.shape[1:]

    def logs(numbers: Numbers, *fixed: np.intp) -> list[float | None]:
        found = numbers[along, *fixed].log10
        return [value if math.isfinite(value) else None for value in found.tolist()]

    def label(fixed: Sequence[np.intp]) -> str:
        values = zip(others, fixed, strict=True)
        settings = [setting(key, axis.text(i, _DIGITS), problems) for (key, axis), i in values]
        return ", ".join(filter(None, [name, *settings]))

    chosen = [np.unravel_index(position, shape) for position in _evenly(math.prod(shape), max(most, 1))]
    return [
        Curve(label=label(fixed), log10_x=logs(across), log10_y=logs(sweep.numbers, *fixed))
        for fixed in chosen
    ]


def write_csv(sweeps: Mapping[str, Sweep], path: str | os.PathLike[str]) -> None:
    """Every point. A number beyond a float's range is written with its own exponent."""
    import duckdb

    arrays: dict[str, np.ndarray] = {}
    selected = []
    columns = _columns(sweeps)
    for position, column in enumerate(columns.values()):
        key = f"c{position}"
        if column.fits.all():
            is_count = np.all((column.floats == np.rint(column.floats)) & (np.abs(column.floats) < 1e15))
            arrays[key], cell = column.floats.astype(np.int64 if is_count else float).ravel(), key
        else:
            log10 = np.nan_to_num(column.wide.log / math.log(10), neginf=0).ravel()
            arrays[key] = np.floor(log10).astype(np.int64)
            arrays[f"m{key}"] = column.wide.sign.ravel() * 10 ** (log10 - arrays[key])
            cell = f"printf('%.9fe%d', m{key}, {key})"
        selected.append(cell)
    # DuckDB would take S and s for one name, so the header is written apart. A space keeps a spreadsheet
    # from taking a formula such as -x for one of its own.
    header = StringIO()
    csv.writer(header, lineterminator="\n").writerow(" " * name.startswith("-") + name for name in columns)
    with TemporaryDirectory() as folder, duckdb.connect() as database:
        draft = Path(folder, "sweep.csv")
        database.register("sweep", arrays)
        try:
            database.sql(f"SELECT {', '.join(selected)} FROM sweep").write_csv(str(draft), header=False)
        except duckdb.IOException as error:
            raise UsageError(f"Cannot write {path}: {error}") from error
        write_atomically(path, header.getvalue().encode() + draft.read_bytes())
