"""A bound from the calculator."""

from kwikcheck.reports.document import (
    Badge,
    Blocks,
    Bullets,
    Cell,
    Detail,
    Document,
    Facts,
    Formula,
    Paragraph,
    Section,
    Symbol,
    Table,
)
from kwikcheck.reports.layouts.sweep import sweep_figure, sweep_table
from kwikcheck.results import bound as results
from kwikcheck.words import brief_decimal, significant

_DOUBTFUL = ("false as printed", "unconfirmed")
_LONGEST_RATIO = 200  # characters; a longer one shows a reader nothing


def document(result: results.BoundResult) -> Document:
    answer, *findings = result.summary
    about: list[tuple[str, Cell]] = [("source", result.source), ("status", Badge(result.status))]
    about += [("use instead", result.corrected)] if result.corrected else []
    abbreviations = map(_definition, result.symbols)
    blocks: Blocks = [
        Bullets(findings),
        Section("Sweep", [sweep_figure(result.sweep), sweep_table(result.sweep)] if result.sweep else []),
        Section("Comparison", comparison_tables(result)),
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
        [Symbol(each.name, each.latex), _value(each), each.meaning, each.domain] for each in symbols
    ]
    return Table(["variable", "value", "meaning", "domain"], rows)


def _value(symbol: results.Symbol) -> str:
    """What the user gave keeps all its digits."""
    return brief_decimal(symbol.value) if symbol.value and symbol.definition else symbol.value or ""


def comparison_tables(result: results.BoundResult) -> list[Table]:
    """All the bounds side by side: their values, and how they grow."""
    others = result.comparisons
    names = [result.name, *(it.name for it in others)]
    if result.sweep and len(labels := result.sweep.headings[result.sweep.swept :]) == len(names):
        names = labels
    amounts = [(result.value, "1"), *((it.value, it.ratio) for it in others)] if others else []
    values = [
        [name, significant(value), significant(ratio) if ratio else ""]
        for name, (value, ratio) in zip(names, amounts, strict=False)
        if value
    ]
    own = {each.scale: each.first for other in others for each in other.exponents}
    growths = [own, *({each.scale: each.second for each in other.exponents} for other in others)]
    tables = [
        Table(
            ["bound", "value", "ratio"], values, "The ratio is the first bound divided by that of the row."
        ),
        Table(
            ["growth in", *names],
            [[scale, *(growth.get(scale, "0") for growth in growths)] for scale in own],
            "The power with which each bound grows in one variable x, while the others stay fixed. "
            "“2, with log^1” means x² log x.",
        ),
    ]
    return [table for table in tables if table.rows]


def _comparison(name: str, other: results.Comparison) -> Section:
    crossovers = [[each.variable, brief_decimal(each.value), each.smaller_above] for each in other.crossovers]
    ratio: Blocks = [
        Paragraph(f"Apart from rounding, {name} divided by this is:"),
        _typeset(other.ratio_formula),
    ]
    blocks: Blocks = [
        _typeset(other.formula),
        *(ratio if len(other.ratio_formula.text) <= _LONGEST_RATIO else []),
        Detail([Table(["variable", "the two cross at", "smaller above that"], crossovers)]),
    ]
    return Section(f"Compared with {other.name}", blocks)
