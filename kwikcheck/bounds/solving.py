"""Where a yes-or-no question about one variable changes its answer, at any magnitude."""

import math
from collections.abc import Callable, Iterator, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from kwikcheck.bounds.formula import Formula, as_formula
from kwikcheck.bounds.precise import SURE_DIGITS, Real
from kwikcheck.bounds.variables import USUAL, Variable
from kwikcheck.errors import UsageError

FIGURES = 12
_EXACT = Context(1_500, Emin=MIN_EMIN, Emax=MAX_EMAX)
_DECADES = (*(half / 2 for half in range(8)), 4, 5, 6, 8, 10, 13, 16, 20, 30, 50, 100, 300, 999)
_LADDER = sorted(
    {Decimal(f"{10 ** (k % 1):.0f}e{math.floor(k)}") for decade in _DECADES for k in (decade, -decade)}
)
# A variable under a logarithm, such as delta, can have its answer this far out.
_FAR_LADDER = [Decimal(f"1e{sign}{10**power}") for sign in "+-" for power in (2, 3, 6, 9, 12)]


class Change(NamedTuple):
    value: Decimal  # the nearest point at which the answer is yes
    yes_above: bool


def changes(question: Callable[[Formula], bool], variable: Variable, far: bool = False) -> list[Change]:
    """Every change between the rungs of a ladder from 1e-999 to 1e999, or beyond if `far`, by bisection.

    Points at which the question raises UsageError are outside its domain.
    """
    if math.isinf(variable.ends[0]):
        variable = USUAL.get(variable.name, Variable(variable.name, ""))

    def probe(point: Decimal) -> tuple[Decimal, bool | None]:
        try:
            return point, question(as_formula(point))
        except UsageError:
            return point, None

    def narrow(left: tuple[Decimal, bool | None], right: tuple[Decimal, bool | None]) -> Iterator[Change]:
        if left[1] == right[1]:
            return
        middle = _between(left[0], right[0], variable)
        if left[0] < middle < right[0]:
            probed = probe(middle)
            yield from narrow(left, probed)
            yield from narrow(probed, right)
        elif left[1] is not None and right[1] is not None:
            yield Change(right[0] if right[1] else left[0], right[1])

    answers = [probe(rung) for rung in _rungs(variable, _FAR_LADDER if far else _LADDER)]
    if far:  # out there a formula fails by cancellation, and finding where is slow
        answers = [it for it in answers if it[1] is not None]
    return [change for pair in pairwise(answers) for change in narrow(*pair)]


def sign_changes(function: Callable[[Formula], Real], variable: Variable) -> list[Change]:
    """Where a function passes from negative to positive or back. Touching zero is no change."""

    @cache
    def sign(point: Formula) -> int:
        value = function(point)
        return int(value > 0) - int(value < 0)

    positive = changes(lambda point: sign(point) > 0, variable)
    negative = changes(lambda point: sign(point) < 0, variable)
    edges = sorted(
        [(it.value, it.yes_above, True) for it in positive]
        + [(it.value, it.yes_above, False) for it in negative],
        key=lambda edge: (edge[0], not edge[1]),
    )
    return [
        Change(entered, now_positive)
        for (_, starts, was_positive), (entered, _, now_positive) in pairwise(edges)
        if not starts and was_positive != now_positive
    ]


def _rungs(variable: Variable, ladder: Sequence[Decimal]) -> list[Decimal]:
    low, high = (Decimal(str(end)) for end in variable.ends)
    near_the_top = [_EXACT.subtract(high, rung) for rung in ladder] if high.is_finite() else []
    points = {low, high, high / 2, *ladder, *near_the_top}
    return sorted(
        it for it in points if variable.spans(it) and not (variable.whole and it != it.to_integral_value())
    )


def _between(left: Decimal, right: Decimal, variable: Variable) -> Decimal:
    """The geometric middle, measured from zero or from the top of the domain, whichever is nearer."""
    figures = Context(SURE_DIGITS if variable.whole else FIGURES, Emin=MIN_EMIN, Emax=MAX_EMAX)
    high = Decimal(str(variable.ends[1]))
    if left >= high / 2:
        gap = figures.sqrt(_EXACT.multiply(_EXACT.subtract(high, left), _EXACT.subtract(high, right)))
        return _EXACT.subtract(high, gap)
    middle = figures.sqrt(_EXACT.multiply(left, right))
    return middle.to_integral_value() if variable.whole else middle


def written(point: Decimal) -> str:
    """Every digit of a point, with an exponent only where it would be long without."""
    point = point.normalize(_EXACT)
    return format(point, "f" if -6 <= point.adjusted() < SURE_DIGITS else "e").replace("e+", "e")
