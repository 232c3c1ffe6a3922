"""A log's rows, validated and put in one order, so that the file's own order cannot affect a verdict."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kwikcheck.errors import UsageError
from kwikcheck.tables import Table, is_number, read_table

Floats = NDArray[np.float64]
Ranks = NDArray[np.int32]
Flags = NDArray[np.bool_]
Measured = Literal["error", "coverage"]

_COLUMNS: dict[Measured, tuple[str, ...]] = {
    "error": ("run", "step", "epsilon", "error"),
    "coverage": ("run", "step", "epsilon", "estimate", "observed"),
}
# An error must pass epsilon by more than this. Logs may come from single-precision arithmetic.
_RELATIVE_ROUNDING, _ABSOLUTE_ROUNDING = 1e-6, 1e-12


@dataclass(frozen=True)
class Log:
    """Rows in order of step, then run. Runs and steps are ranks; `row` is each one's place in the file."""

    table: Table
    measured: Measured
    row: Ranks
    run: Ranks
    step: Ranks
    error: Floats
    epsilon: Floats
    delta: Floats | None
    n_runs: int
    n_steps: int
    step_numbers: Floats | None  # None if the steps are labelled with text, and so have no order

    @cached_property
    def miss(self) -> Flags:
        return self.error > self.epsilon * (1 + _RELATIVE_ROUNDING) + _ABSOLUTE_ROUNDING

    def label(self, column: str, index: int) -> str:
        """The run or step of a row, as the file has it."""
        return self.table.cell(self.row[index], _column(self.table, column))

    def step_label(self, step: int) -> str:
        if self.step_numbers is None:
            return self.label("step", int(np.searchsorted(self.step, np.int32(step))))
        return f"{self.step_numbers[step]:.16g}"


def read_log(path: str | os.PathLike[str]) -> Log:
    table = read_table(path)
    measured = _measured(table)
    run, runs = _ranks(table.labels(_column(table, "run")))
    step, steps = _ranks(_steps(table))
    row = _order(table, step.astype(np.int64) * len(runs) + run)
    run, step = run[row], step[row]
    values = _values(table, measured)
    for name in values:
        values[name] = values[name][row]
    step_numbers = steps if steps.dtype == np.float64 else None
    error, epsilon, delta = values["error"], values["epsilon"], values.get("delta")
    return Log(table, measured, row, run, step, error, epsilon, delta, len(runs), len(steps), step_numbers)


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


def _steps(table: Table) -> NDArray[Any]:
    """Numbers if the first step is one, and otherwise codes of labels."""
    column = _column(table, "step")
    numbered = all(is_number(cells[column]) for cells in table.texts(1))
    return table.numbers([column])[0] if numbered else table.labels(column)


def _ranks(labels: NDArray[Any]) -> tuple[Ranks, NDArray[Any]]:
    ascending = np.sort(labels)
    distinct = ascending[np.append(True, ascending[1:] != ascending[:-1])]
    del ascending
    return np.searchsorted(distinct, labels).astype(np.int32), distinct


def _order(table: Table, keys: NDArray[np.int64]) -> Ranks:
    order = keys.argsort().astype(np.int32)
    keys.sort()
    repeats = np.flatnonzero(keys[1:] == keys[:-1])
    if len(repeats):
        first, second = sorted(order[repeats[0] : repeats[0] + 2].tolist())
        run, step = (table.cell(first, _column(table, name)) for name in ("run", "step"))
        raise UsageError(
            f"{table.path}: run {run}, step {step} is repeated, in data rows {first + 1} and {second + 1}. "
            "Each step of a run needs one row, and each independent run a label of its own."
        )
    return order


def _values(table: Table, measured: Measured) -> dict[str, Floats]:
    names = [*_COLUMNS[measured][2:], *(["delta"] if table.find("delta") is not None else [])]
    optional = ["error" if measured == "error" else "estimate"]
    columns, blank = ([_column(table, name) for name in group] for group in (names, optional))
    values = dict(zip(names, table.numbers(columns, blank), strict=True))

    def require(name: str, valid: Flags, need: str) -> None:
        if not valid.all():
            row = int(valid.argmin())
            text = table.cell(row, _column(table, name))
            raise UsageError(f"{table.path}: data row {row + 1} has {name} {text!r}; {need}.")

    require("epsilon", values["epsilon"] >= 0, "it cannot be negative")
    abstained = np.isinf(values["epsilon"])
    require(optional[0], abstained | ~np.isnan(values[optional[0]]), "it may be empty only if epsilon is inf")
    if "delta" in values:
        require("delta", (values["delta"] > 0) & (values["delta"] < 1), "it must lie between 0 and 1")
    if measured == "coverage":
        require("observed", np.isfinite(values["observed"]), "it must be finite")
        values["error"] = _distance(values.pop("estimate"), values.pop("observed"))
    values["error"][abstained & np.isnan(values["error"])] = 0
    require(optional[0], values["error"] >= 0, "an error is a distance, so it cannot be negative")
    return values


def _distance(estimate: Floats, observed: Floats) -> Floats:
    """Less what subtracting two large numbers can add by rounding. It overwrites both arrays."""
    np.abs(np.subtract(estimate, observed, out=estimate), out=estimate)
    estimate -= np.multiply(np.abs(observed, out=observed), 2 * np.finfo(float).eps, out=observed)
    return np.maximum(estimate, 0, out=estimate)
