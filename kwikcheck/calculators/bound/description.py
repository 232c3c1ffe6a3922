"""What a result says about the formula itself: its symbols, its standing and its source."""

from kwikcheck.bounds.entry import Entry
from kwikcheck.bounds.formula import Formula, as_formula
from kwikcheck.bounds.precise import decimal
from kwikcheck.bounds.problem import Problem
from kwikcheck.bounds.typeset import latex_name
from kwikcheck.calculators.bound.answers import brief, is_count, typeset
from kwikcheck.results.bound import BoundResult, Symbol

_ABBREVIATION = "short for the expression above"
_LONGEST_DEFINITION = 400  # characters; a longer one is named in the assumptions, and not spelled out


def describe(problem: Problem) -> BoundResult:
    """A result with no answer in it yet."""
    entry = problem.entry
    return BoundResult(
        name=entry.name,
        title=entry.title,
        source=entry.source,
        status=entry.status if entry.source else "your own",
        corrected=entry.corrected,
        assumptions=[*entry.assumptions, *(f"It needs {text}." for text in entry.requires if len(text) < 80)],
        formula=typeset(entry.written, entry.order),
        symbols=[_symbol(problem, name) for name in (*entry.definitions, *entry.variables)],
        value=None,
        summary=[],
    )


def _symbol(problem: Problem, name: str) -> Symbol:
    entry = problem.entry
    variable = entry.variable(name)
    definition: Formula | None = entry.definitions.get(name)
    if variable.default and not definition and name not in {*problem.values, *problem.varied}:
        definition = entry.in_own_symbols(as_formula(variable.default))
    resolved = problem.resolve(as_formula(name))
    is_known = resolved.names <= problem.values.keys() and (not entry.order or name in problem.values)
    return Symbol(
        name=name,
        latex=variable.latex or latex_name(name),
        meaning=_ABBREVIATION if name in entry.definitions and name not in entry.slots else variable.meaning,
        domain="" if name in entry.definitions else variable.describe_domain(),
        definition=typeset(definition)
        if definition and len(str(definition)) <= _LONGEST_DEFINITION
        else None,
        value=decimal(resolved.precise(problem.values), 28 if name in problem.values else 15)
        if is_known
        else None,
    )


def headline(problem: Problem) -> str:
    entry = problem.entry
    if entry.order:
        return f"{entry.name} is an order of growth with an unknown constant, so it has no value."
    if problem.missing:
        return f"To get a number, give a value for {', '.join(problem.missing)}."
    return f"{entry.name} = {brief(problem.value(), round_up=is_count(entry))}"


def warnings(entry: Entry) -> list[str]:
    instead = f" Use {entry.corrected} instead." if entry.corrected else ""
    if entry.status == "false as printed":
        return [f"Warning: {entry.name} is false as printed in its source.{instead}"]
    if entry.status == "unconfirmed" and entry.source:
        return [f"Warning: {entry.name} is unconfirmed, so check its source and assumptions.{instead}"]
    return []
