"""A log's rows, validated and put in one order, so that the file's own order cannot affect a verdict."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.errors import UsageError
from kwikcheck.logs.misses import find_misses
from kwikcheck.logs.rounding import Precision
from kwikcheck.runtime.tables import Table, is_number, read_table

Ranks = NDArray[np.int32]
Flags = NDArray[np.bool_]
Measured = Literal["error", "coverage"]

_COLUMNS: dict[Measured, tuple[str, ...]] = {
    "error": ("run", "step", "epsilon", "error"),
    "coverage": ("run", "step", "epsilon", "estimate", "observed"),
}
_COLUMNS_A_PASS = 4  # a column takes twice its memory while it is read
_AS_GOOD_AS_INFINITE = 1e30  # JSON has no infinity, so programs write their largest float


@dataclass(frozen=True)
class Log:
    """Rows in order of step, then run. Runs and steps are ranks; `row` is each one's place in the file."""

    path: Path
    measured: Measured
    row: Ranks
    run: Ranks
    step: Ranks
    error: Floats
    epsilon: Floats
    stated: Flags  # these four are described in misses.py
    miss: Flags
    clear: Flags
    sure: Flags
    delta: Floats | None
    delta_precision: Precision
    runs: NDArray[Any]  # for each rank, its number as a float, or the code of its text as an integer
    steps: NDArray[Any]

    @property
    def n_runs(self) -> int:
        return len(self.runs)

    @property
    def n_steps(self) -> int:
        return len(self.steps)

    @property
    def step_numbers(self) -> Floats | None:
        """None if the steps are labelled with text, and so have no order."""
        return self.steps if self.steps.dtype.kind == "f" else None

    def label(self, column: Literal["run", "step"], rank: int) -> str:
        labels, ranks = (self.runs, self.run) if column == "run" else (self.steps, self.step)
        if labels.dtype.kind == "f":
            return f"{labels[rank]:.16g}"
        return _cell(self.path, self.row[ranks == rank].min(), column)


def read_log(path: str | os.PathLike[str], exact: bool) -> Log:
    """The table is closed once read, and each column dropped once used: a log may have millions of rows."""
    file = Path(path)
    table = read_table(file)
    measured, columns = _read(table)
    (run, runs), (step, steps) = (_ranked(table, key, columns.pop(key, None)) for key in ("run", "step"))
    columns["epsilon"][columns["epsilon"] >= _AS_GOOD_AS_INFINITE] = np.inf
    _validate(file, columns)
    precisions = {
        name: Precision() if exact else _precision(table, name, column) for name, column in columns.items()
    }
    del table
    sources = [(columns[name], precisions[name]) for name in _COLUMNS[measured][3:]]
    if measured == "coverage":
        columns["error"] = np.abs(columns.pop("estimate") - columns.pop("observed"))
    misses = find_misses(columns["error"], columns["epsilon"], precisions["epsilon"], sources)
    del sources
    np.nan_to_num(columns["error"], copy=False, posinf=np.inf)  # abstentions
    row = _order(file, step.astype(np.int64) * len(runs) + run)
    error, epsilon = columns.pop("error")[row], columns.pop("epsilon")[row]
    delta = columns.pop("delta")[row] if "delta" in columns else None
    stated, miss, clear, sure = (flags[row] for flags in misses)
    run, step = run[row], step[row]
    rows = row, run, step, error, epsilon, stated, miss, clear, sure
    return Log(file, measured, *rows, delta, precisions.get("delta", Precision()), runs, steps)


def _precision(table: Table, name: str, column: Floats) -> Precision:
    holds_outcomes = name != "epsilon" and ((column == 0) | (column == 1) | np.isnan(column)).all()
    if holds_outcomes:
        return Precision()
    return Precision.of(column, lambda row: table.cell(row, _column(table, name)))


def _read(table: Table) -> tuple[Measured, dict[str, Floats]]:
    """Runs and steps are among the columns only where they are numbers, which are quicker than labels."""
    measured = _measured(table)
    keys = [
        key
        for key in ("run", "step")
        if all(is_number(cell) for (cell,) in table.texts([_column(table, key)], 1))
    ]
    values = [*_COLUMNS[measured][2:], *(["delta"] if table.find("delta") is not None else [])]
    blank = [_column(table, name) for name in _COLUMNS[measured][3:]]

    def numbers(names: list[str]) -> dict[str, NDArray[Any]]:
        wanted = [_column(table, name) for name in names]
        passes = (wanted[start : start + _COLUMNS_A_PASS] for start in range(0, len(wanted), _COLUMNS_A_PASS))
        return dict(
            zip(names, [array for some in passes for array in table.numbers(some, blank)], strict=True)
        )

    try:
        return measured, numbers(values + keys)
    except UsageError:  # perhaps only the first run's label was a number
        return measured, numbers(values + [key for key in keys if key == "step"])


def _ranked(table: Table, key: str, numbers: Floats | None) -> tuple[Ranks, NDArray[Any]]:
    """Each row's rank, and the label of each rank."""
    labels = table.labels(_column(table, key)) if numbers is None else numbers
    distinct = _distinct(labels)
    if numbers is not None:
        are_exact = _are_exact(distinct)
        if key == "run" and not are_exact:
            return _ranked(table, key, None)
        if are_exact and distinct[-1] - distinct[0] + 1 == len(distinct):  # no gaps, so nothing to look up
            return np.subtract(numbers, distinct[0], out=numbers).astype(np.int32), distinct
    return np.searchsorted(distinct, labels).astype(np.int32), distinct


def _distinct(labels: NDArray[Any]) -> NDArray[Any]:
    """np.unique hashes integers, which for millions of distinct codes is far slower than sorting."""
    ascending = np.sort(labels)
    return np.compress(np.append(True, ascending[1:] != ascending[:-1]), ascending)


def _are_exact(labels: Floats) -> bool:
    """A float may merge two 64-bit seeds, or the labels 1.1 and 1.10."""
    return bool(-1e15 < labels.min() <= labels.max() < 1e15 and (labels == np.floor(labels)).all())


def _measured(table: Table) -> Measured:
    missing = {kind: [name for name in names if table.find(name) is None] for kind, names in _COLUMNS.items()}
    nearest = min(missing, key=lambda kind: len(missing[kind]))
    if missing[nearest]:
        found = ", ".join(map(repr, table.columns[:12])) if table.has_header else "no header"
        raise UsageError(
            f"{table.path} has no column {' or '.join(map(repr, missing[nearest]))}; it has {found}. A log "
            "needs run, step, error and epsilon, or run, step, estimate, observed and epsilon."
        )
    return nearest


def _column(table: Table, name: str) -> int:
    column = table.find(name)
    assert column is not None  # _measured has looked
    return column


def _cell(file: Path, row: int, name: str) -> str:
    table = read_table(file)
    return table.cell(row, _column(table, name))


def _order(file: Path, keys: NDArray[np.int64]) -> Ranks:
    if keys.max() < len(keys):  # every run has every step, unless one is repeated, so a key is a row's place
        order = np.full(len(keys), -1, np.int32)
        order[keys] = np.arange(len(keys), dtype=np.int32)
        if order.min() >= 0:
            return order
    order = keys.argsort().astype(np.int32)
    keys.sort()
    repeats = np.flatnonzero(keys[1:] == keys[:-1])
    if len(repeats):
        first, second = sorted(order[repeats[0] : repeats[0] + 2].tolist())
        run, step = (_cell(file, first, name) for name in ("run", "step"))
        raise UsageError(
            f"{file}: run {run}, step {step} is repeated, in data rows {first + 1} and {second + 1}. "
            "Each step of a run needs one row, and each independent run a label of its own."
        )
    return order


def _validate(file: Path, columns: dict[str, Floats]) -> None:
    abstained = np.isinf(columns["epsilon"])
    stated = (lambda values: abstained | ~np.isnan(values), "it may be empty only if epsilon is inf")
    rules: list[tuple[str, Callable[[Floats], Flags], str]] = [
        ("epsilon", lambda values: values >= 0, "it cannot be negative"),
        ("error", *stated),
        ("error", lambda values: ~(values < 0), "an error is a distance, so it cannot be negative"),
        ("estimate", *stated),
        ("observed", lambda values: abstained | np.isfinite(values), "it must be finite"),
        ("delta", lambda values: (values > 0) & (values < 1), "it must lie between 0 and 1"),
    ]
    for name, is_valid, need in rules:
        if name in columns and not (valid := is_valid(columns[name])).all():
            row = int(valid.argmin())
            raise UsageError(f"{file}: data row {row + 1} has {name} {_cell(file, row, name)!r}; {need}.")
