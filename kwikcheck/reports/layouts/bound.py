"""A bound from the calculator."""

from math import nan

from kwikcheck.reports.document import (
    Badge,
    Blocks,
    Bullets,
    Cell,
    Detail,
    Document,
    Facts,
    Figure,
    Formula,
    Paragraph,
    Section,
    Symbol,
    Table,
)
from kwikcheck.reports.plots.curves import curves
from kwikcheck.results import bound as results

_DOUBTFUL = ("false as printed", "unconfirmed")
_ROWS_LISTED = 30
_FLOAT_EXPONENT = 150  # leaves an axis room for its margins


def document(result: results.BoundResult) -> Document:
    answer, *findings = result.summary
    about: list[tuple[str, Cell]] = [("source", result.source), ("status", Badge(result.status))]
    about += [("use instead", result.corrected)] if result.corrected else []
    abbreviations = map(_definition, result.symbols)
    blocks: Blocks = [
        Bullets(findings),
        Section("Sweep", [sweep_figure(result.sweep), _sweep_table(result.sweep)] if result.sweep else []),
        Section(
            f"Formula: {result.name}",
            [_typeset(result.formula), *abbreviations, Facts(about), _variables(result.symbols)],
        ),
        Section("With the given values", [_typeset(result.remaining)] if result.remaining else []),
        Section("Assumptions", [Bullets(result.assumptions)]),
        *(_comparison(result.name, comparison) for comparison in result.comparisons),
    ]
    warning = Badge(result.status) if result.status in _DOUBTFUL else None
    return Document("Bound", result.title, answer, blocks, warning)


def _typeset(formula: results.Typeset) -> Formula:
    return Formula(formula.latex, text=formula.text)


def _definition(symbol: results.Symbol) -> Formula | None:
    if symbol.definition is None:
        return None
    return Formula(
        f"{symbol.latex} = {symbol.definition.latex}", text=f"{symbol.name} = {symbol.definition.text}"
    )


def _variables(symbols: list[results.Symbol]) -> Table:
    rows: list[list[Cell]] = [
        [Symbol(each.name, each.latex), each.value or "", each.meaning, each.domain] for each in symbols
    ]
    return Table(["variable", "value", "meaning", "domain"], rows)


def _comparison(name: str, other: results.Comparison) -> Section:
    facts = [(label, text) for label, text in (("value", other.value), ("ratio", other.ratio)) if text]
    crossovers = [[each.variable, each.value, each.smaller_above] for each in other.crossovers]
    blocks: Blocks = [
        _typeset(other.formula),
        Paragraph(f"{name} divided by it, rounding aside:"),
        _typeset(other.ratio_formula),
        Detail([Facts(facts), Table(["variable", "they cross at", "smaller beyond"], crossovers)]),
        Table(
            ["growth in", name, other.name],
            [[each.scale, each.first, each.second] for each in other.exponents],
        ),
    ]
    return Section(f"Against {other.name}", blocks)


def _sweep_table(sweep: results.SweepTable) -> Table:
    last = len(sweep.rows) - 1
    kept = sorted({round(last * place / (_ROWS_LISTED - 1)) for place in range(_ROWS_LISTED)})
    caption = (
        f"{len(kept)} of {sweep.points:,} points; --csv writes them all." if len(kept) < sweep.points else ""
    )
    return Table(sweep.columns, [sweep.rows[index] for index in kept], caption)


def sweep_figure(sweep: results.SweepTable) -> Figure | None:
    x_label, xs = _axis(sweep.columns[0], [curve.log10_x for curve in sweep.curves])
    y_label, ys = _axis("value", [curve.log10_y for curve in sweep.curves])
    series = {curve.label: (x, y) for curve, x, y in zip(sweep.curves, xs, ys, strict=True)}
    return curves(f"The bound against {sweep.columns[0]}.", x_label, y_label, series)


def _axis(label: str, logarithms: list[list[float | None]]) -> tuple[str, list[list[float]]]:
    """The numbers themselves, unless they are beyond a float."""
    rows = [[nan if item is None else item for item in row] for row in logarithms]
    if any(abs(item) > _FLOAT_EXPONENT for row in rows for item in row):
        return f"log10 of {label}", rows
    return label, [[10**item for item in row] for row in rows]
