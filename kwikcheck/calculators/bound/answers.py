"""Each question that can be put to a bound, answered as data and as a sentence."""

from dataclasses import replace

from kwikcheck.bounds.comparison import growth, ratio_expression, scale_of
from kwikcheck.bounds.entry import Entry
from kwikcheck.bounds.formula import Formula, as_formula
from kwikcheck.bounds.intervals import BeyondLimit
from kwikcheck.bounds.precise import SURE_DIGITS, Real, decimal, figures, reals
from kwikcheck.bounds.problem import Problem, shared_variable
from kwikcheck.bounds.solving import changes, sign_changes, written
from kwikcheck.errors import UsageError
from kwikcheck.results.bound import Comparison, Crossover, Exponents, Solution, Typeset, Vacuity
from kwikcheck.words import brief_decimal

_LONGEST_RATIO = 80  # characters, for a sentence


def typeset(formula: Formula, order: str = "") -> Typeset:
    if not order:
        return Typeset(text=str(formula), latex=formula.latex())
    letter = {"Õ": r"\tilde{O}", "Ω": r"\Omega", "Θ": r"\Theta"}.get(order, order)
    return Typeset(text=f"{order}({formula})", latex=rf"{letter}\left({formula.latex()}\right)")


def value_of(problem: Problem) -> Real | None:
    return None if problem.entry.order or problem.missing or problem.varied else problem.value()


def is_count(entry: Entry) -> bool:
    return entry.quantity in ("samples", "mistakes")


def as_text(value: Real, entry: Entry) -> str:
    return decimal(value, round_up=is_count(entry))


def brief(number: Real | str, round_up: bool = False) -> str:
    """For a sentence: a count of up to twelve digits in full, or six figures."""
    value = reals.mpf(number)
    return f"{int(value):,}" if abs(value) < 1e12 and reals.isint(value) else figures(value, 6, round_up)


def require_values(problem: Problem, purpose: str) -> None:
    problem.entry.valued_formula(())  # refuses an order of growth
    if problem.missing:
        raise UsageError(f"To {purpose} {problem.entry.name}, give {', '.join(problem.missing)} too.")


def trivial_bound(problem: Problem) -> Problem | None:
    """What any agent achieves, if the bound is on mistakes or regret."""
    entry = problem.entry
    if entry.order or entry.quantity not in ("mistakes", "regret"):
        return None
    return replace(problem, entry=replace(entry, text=entry.trivial, requires=()))


def vacuity(problem: Problem, subject: str = "It") -> tuple[Vacuity, str] | None:
    entry = problem.entry
    trivial = as_formula(entry.trivial)
    needed = (problem.formula.names | trivial.names) - {"steps"}
    if not trivial_bound(problem) or not needed <= problem.values.keys():
        return None
    start = _informative_from(problem, trivial)
    outlook = (
        f"{subject} is informative from {brief(start, round_up=True)} steps on: "
        "from there it is below the trivial bound."
        if start
        else f"{subject} is vacuous over any number of steps: it is never below the trivial bound."
    )
    if "steps" not in problem.values:
        return Vacuity(steps=None, trivial=None, vacuous=None, informative_from=start), outlook
    steps, most = decimal(problem.values["steps"].precise({})), trivial.precise(problem.values)
    vacuous = bool(problem.value() >= most)
    sentence = (
        f"It is {'' if vacuous else 'not '}vacuous over {brief(steps)} steps: it is "
        f"{'not ' if vacuous else ''}below the trivial bound of {brief(most)}, "
        f"which no agent's {entry.quantity} can exceed. {outlook}"
    )
    return Vacuity(steps=steps, trivial=decimal(most), vacuous=vacuous, informative_from=start), sentence


def _informative_from(problem: Problem, trivial: Formula) -> str | None:
    """The number of steps from which the bound stays below the trivial one."""
    if "steps" not in problem.formula.names and str(trivial) == "steps":
        return decimal(reals.floor(reals.mpf(decimal(problem.value(), SURE_DIGITS))) + 1, round_up=True)

    def is_informative(steps: Formula) -> bool:
        return bool(problem.value(steps=steps) < trivial.precise({**problem.values, "steps": steps}))

    variable = problem.entry.variable("steps")
    if found := changes(is_informative, variable):
        return written(found[-1].value) if found[-1].yes_above else None
    return f"{max(1, variable.ends[0]):g}" if is_informative(as_formula("1e12")) else None


def solutions(problem: Problem, name: str, target: Formula) -> list[Solution]:
    """Each end of the stretches of `name` on which the bound is at most `target`."""
    require_values(problem, "solve")
    if name not in problem.formula.names:
        raise UsageError(f"{problem.entry.name} does not depend on {name}.")
    limit = target.precise({})
    answers, limits = set(), []

    def is_met(point: Formula) -> bool:
        try:
            met = bool(problem.value(**{name: point}) <= limit + abs(limit) / 10 ** (SURE_DIGITS + 1))
        except BeyondLimit as error:
            limits.append(f" at which it can be computed. {error}")
            raise
        answers.add(met)
        return met

    variable = problem.entry.variable(name)
    found = changes(is_met, variable) or changes(is_met, variable, far=True)
    if not found:
        relation = "at most" if True in answers else "above"
        searched = f"positive {name}" if variable.ends[0] < 0 else f"{name} in its domain"
        searched += limits[0] if limits else "."
        raise UsageError(f"No solution: {problem.entry.name} is {relation} {target} for every {searched}")
    return [
        Solution(
            variable=name,
            target=decimal(limit),
            value=written(change.value),
            relation="≥" if change.yes_above else "≤",
            achieved=as_text(problem.value(**{name: as_formula(change.value)}), problem.entry),
        )
        for change in found
    ]


def comparison(first: Problem, second: Problem) -> Comparison:
    import sympy

    names = dict.fromkeys((*first.formula.tree.names(), *second.formula.tree.names()))
    mine, other = value_of(first), value_of(second)
    ratio = ratio_expression(first.formula, second.formula)
    return Comparison(
        name=second.entry.name,
        formula=typeset(second.formula, second.entry.order),
        value=None if other is None else as_text(other, second.entry),
        ratio=decimal(mine / other) if mine is not None and other else None,
        ratio_formula=Typeset(text=str(ratio), latex=sympy.latex(ratio, ln_notation=True)),
        crossovers=[crossover for name in names for crossover in _crossovers(first, second, name)],
        exponents=[
            Exponents(scale=scale_of(name), first=growth(first, name), second=growth(second, name))
            for name in names
        ],
    )


def _crossovers(first: Problem, second: Problem, name: str) -> list[Crossover]:
    if any(it.entry.order or it.formula.names - {*it.values, name} for it in (first, second)):
        return []

    def lead(point: Formula) -> Real:
        """How far the first is below the second; zero where they cannot be told apart."""
        mine, other = (problem.value(**{name: point}) for problem in (first, second))
        return other - mine if abs(other - mine) > abs(other) / 10 ** (SURE_DIGITS - 1) else 0

    variable = shared_variable([first, second], name)
    return [
        Crossover(
            variable=name,
            value=written(it.value),
            smaller_above=(first if it.yes_above else second).entry.name,
        )
        for it in sign_changes(lead, variable)
    ]


def comparison_sentences(name: str, found: Comparison) -> list[str]:
    sentences = []
    if found.ratio and found.value:
        sentences.append(
            f"{found.name} = {brief(found.value)}, so {name} is {brief(found.ratio)} times as large."
        )
    if len(found.ratio_formula.text) <= _LONGEST_RATIO:
        sentences.append(
            f"Apart from rounding, {name} divided by {found.name} is {found.ratio_formula.text}."
        )
    return sentences + [
        f"{it.smaller_above} becomes smaller than {found.name if it.smaller_above == name else name} "
        f"as {it.variable} rises past {brief_decimal(it.value)}."
        for it in found.crossovers
    ]
