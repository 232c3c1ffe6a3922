"""The figure and the table of a sweep of bounds."""

from collections.abc import Sequence
from math import nan

from kwikcheck.reports.document import Figure, Table
from kwikcheck.reports.plots.curves import curves
from kwikcheck.results.bound import SweepTable
from kwikcheck.words import significant

_ROWS_LISTED = 30
_MOST_COLUMNS = 8  # of values side by side
_FEWEST_DIGITS, _MOST_DIGITS, _ALL_DIGITS = 3, 6, 12
_TOLD_APART = 0.75  # the share of different values that must still differ when rounded
_FLOAT_EXPONENT = 150  # leaves an axis room for its margins


def sweep_table(sweep: SweepTable) -> Table:
    columns = list(zip(*sweep.rows, strict=True))
    rounded = [*map(_as_variable, columns[: sweep.swept]), *map(_as_values, columns[sweep.swept :])]
    headings, rows = sweep.headings or sweep.columns, [list(row) for row in zip(*rounded, strict=True)]
    if len(rows) == sweep.points:
        headings, rows = _side_by_side(headings, rows, sweep.swept)
    kept = sorted({round((len(rows) - 1) * place / (_ROWS_LISTED - 1)) for place in range(_ROWS_LISTED)})
    is_whole = len(kept) == len(rows) and len(sweep.rows) == sweep.points
    thinned = "" if is_whole else f" These are some of {sweep.points:,} points, and --csv writes them all."
    return Table(headings, [rows[index] for index in kept], _caption(sweep) + thinned)


def _as_variable(column: Sequence[str]) -> list[str]:
    """With digits enough to tell its values apart, and a discount from 1."""

    def to(digits: int) -> list[str]:
        return [significant(each, digits) for each in column]

    def is_clear(cells: list[str]) -> bool:
        return len(set(cells)) == len(set(column)) and not any(it.rstrip("0") == "1." for it in cells)

    return next(filter(is_clear, map(to, range(_FEWEST_DIGITS + 1, _ALL_DIGITS))), to(_ALL_DIGITS))


def _as_values(column: Sequence[str]) -> list[str]:
    """To three figures, or to more if those would hide much of the change."""
    for digits in range(_FEWEST_DIGITS, _MOST_DIGITS + 1):
        cells = [significant(each, digits) for each in column]
        if len(set(cells)) >= _TOLD_APART * len(set(column)):
            break
    return cells


def _side_by_side(
    headings: list[str], rows: list[list[str]], swept: int
) -> tuple[list[str], list[list[str]]]:
    """A row for each value of the first variable and a column for each curve, if there are few enough."""
    settings = list(dict.fromkeys(tuple(row[1:swept]) for row in rows))
    bounds, count = headings[swept:], len(settings)
    is_grid = len({row[0] for row in rows}) * count == len(rows)
    if swept == 1 or not is_grid or count * len(bounds) > _MOST_COLUMNS:
        return headings, rows
    labels = [", ".join(map(" = ".join, zip(headings[1:swept], it, strict=True))) for it in settings]
    if len(bounds) > 1:
        labels = [f"{bound}, {label}" for label in labels for bound in bounds]
    groups = [rows[start : start + count] for start in range(0, len(rows), count)]
    return [headings[0], *labels], [
        [it[0][0], *(cell for row in it for cell in row[swept:])] for it in groups
    ]


def _caption(sweep: SweepTable) -> str:
    fixed = f", with {sweep.fixed}" if sweep.fixed else ""
    return f"{sweep.y_label.capitalize()} against {sweep.x_label or sweep.columns[0]}{fixed}."


def sweep_figure(sweep: SweepTable) -> Figure | None:
    drawn = [*sweep.curves, *sweep.trivial]
    x_label, xs = _axis(sweep.x_label or sweep.columns[0], [curve.log10_x for curve in drawn])
    y_label, ys = _axis(sweep.y_label, [curve.log10_y for curve in drawn])
    series = {curve.label: (x, y) for curve, x, y in zip(drawn, xs, ys, strict=True)}
    return curves(_caption(sweep), x_label, y_label, series, references=[it.label for it in sweep.trivial])


def _axis(label: str, logarithms: list[list[float | None]]) -> tuple[str, list[list[float]]]:
    """The numbers themselves, unless they are beyond a float."""
    rows = [[nan if item is None else item for item in row] for row in logarithms]
    if any(abs(item) > _FLOAT_EXPONENT for row in rows for item in row):
        return f"log10 of {label}", rows
    return label, [[10**item for item in row] for row in rows]
