"""`check_inequality`."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.bounds.inequality import Inequality
from kwikcheck.bounds.precise import TooLarge, Undefined, figures, reals
from kwikcheck.bounds.reading import read_inequality
from kwikcheck.checks.engine.betting import Floats
from kwikcheck.checks.lemma.domains import Domain, read_domains
from kwikcheck.checks.lemma.search import (
    Batch,
    Point,
    climb,
    in_words,
    round_points,
    scatter,
    shown,
    simplest,
)
from kwikcheck.checks.lemma.terms import Assumptions, Conditions, Function, over_batch, require_domains
from kwikcheck.errors import UsageError
from kwikcheck.results.lemma import LemmaResult

_EXACT_POINTS = 60  # scattered points that are also tried exactly, in case floats overflow or cancel there


class Sides(NamedTuple):
    small: Any
    large: Any
    fails: bool

    @property
    def excess(self) -> float:
        """Of the small side over the large one, relative. Zero against zero says nothing, and ranks last."""
        size = abs(self.small) + abs(self.large)
        return float((self.small - self.large) / size) if size else -1


class _Formulas:
    """Floats search, and interval arithmetic decides."""

    default_points = 200_000
    how = "by exact calculation"

    def __init__(self, claim: Inequality, domains: Mapping[str, Domain]) -> None:
        require_domains(claim.names, domains)
        self.claim, self.text, self.latex = claim, str(claim), claim.latex()
        self.relation = "below" if claim.strict else "at most"

    def over(self, batch: Batch) -> tuple[Floats, Floats]:
        return over_batch(self.claim.small, batch), over_batch(self.claim.large, batch)

    def at(self, point: Point) -> Sides | None:
        try:
            small, large, slack = (it.precise(point) for it in (*self.claim[:2], self.claim.slack))
        except (Undefined, TooLarge):
            return None
        # Only algebra can tell a tie from a gap too small to see.
        is_tie = slack == 0 and self.claim.strict and self.claim.slack.substitute(point).sympy() == 0
        return Sides(small, large, bool(slack < 0 or is_tie))


class _Code:
    """A function gives both sides in floats, so a failure must exceed a tolerance."""

    default_points = 5_000
    latex, relation = None, "at most"

    def __init__(self, function: Callable[..., Any], domains: Mapping[str, Domain], tolerance: float) -> None:
        self.function, self.tolerance = Function(function, domains), tolerance
        self.text = f"The first number that {self.function.name} returns is at most the second"
        self.how = f"beyond a tolerance of {tolerance:g}"

    def _sides(self, point: Point) -> tuple[float, float]:
        answer = self.function(point)
        try:
            small, large = map(float, answer)
        except (TypeError, ValueError):
            raise UsageError(
                f"{self.function.name} must return two numbers (small, large), not {answer!r}."
            ) from None
        return small, large

    def over(self, batch: Batch) -> tuple[Floats, Floats]:
        small, large = np.array([self._sides(point) for point in batch.points()]).reshape(-1, 2).T
        return small, large

    def at(self, point: Point) -> Sides | None:
        small, large = self._sides(point)
        if not math.isfinite(small - large):
            return None
        return Sides(small, large, small - large > self.tolerance * max(1, abs(small), abs(large)))

    def is_blind_to(self, found: list[Sides]) -> bool:
        """A large side that is always zero is another matter: the small one is then a rounding error."""
        is_tiny = all(abs(it.small) + abs(it.large) <= self.tolerance for it in found)
        return is_tiny and any(it.large for it in found)


def check_inequality(
    claim: str | Inequality | Callable[..., tuple[float, float]],
    /,
    domains: Mapping[str, Any] | None = None,
    *,
    assuming: Conditions = (),
    points: int | None = None,
    tolerance: float = 1e-9,
    seed: int = 0,
    **more_domains: Any,
) -> LemmaResult:
    """Search for a point at which an inequality fails.

    `claim` is text such as "log(1 + x) <= x", or a function of the variables that returns (small, large).
    A domain is a number, (low, high), an interval such as "(0, 1]", a range of whole numbers, a list, or a
    Hypothesis strategy. `assuming` holds further conditions, as text or functions.
    `tolerance` is for a function only; text is decided in interval arithmetic.
    """
    ranges = read_domains({**(domains or {}), **more_domains})
    claim = read_inequality(claim, ranges) if isinstance(claim, str) else claim
    lemma = _Formulas(claim, ranges) if isinstance(claim, Inequality) else _Code(claim, ranges, tolerance)
    assumptions = Assumptions(assuming, ranges)
    if points is not None and not 1 <= points <= 10**7:
        raise UsageError(f"points must be from 1 to 10,000,000, not {points}.")
    candidates, tried = _candidates(lemma, ranges, assumptions, int(points or lemma.default_points), seed)
    judged = [(point, lemma.at(point)) for point in candidates if assumptions.hold(point)]
    defined = [(point, sides) for point, sides in judged if sides]
    tried = tried or len(defined)  # floats may have overflowed everywhere
    result = LemmaResult(
        claim=f"{lemma.text}{assumptions}.",
        latex=lemma.latex,
        verdict="inconclusive",
        summary="No point was found that meets the assumptions and gives both sides a value.",
        domains={name: domain.text for name, domain in ranges.items()},
        points_tried=tried,
        seed=seed,
    )
    if not defined:
        return result

    def fails(point: Point) -> bool:
        return assumptions.hold(point) and bool((sides := lemma.at(point)) and sides.fails)

    worst, sides = max(defined, key=lambda found: (found[1].fails, found[1].excess))
    result.point, (result.left, result.right) = shown(worst), _figures(sides)
    if sides.fails:
        plain = simplest(ranges, worst, fails)
        small, large = _figures(lemma.at(plain) or sides)
        result.verdict, result.simplest_point = "refuted", shown(plain)
        result.summary = (
            f"Refuted {lemma.how}: at {in_words(plain)}, {small} is not {lemma.relation} {large}."
        )
    elif isinstance(lemma, _Code) and lemma.is_blind_to([sides for _, sides in defined]):
        result.summary = (
            f"Both sides stayed below the tolerance of {tolerance:g}, so no point could have failed. "
            "Rescale them, or lower `tolerance`."
        )
    else:
        result.verdict = "not_refuted"
        result.summary = (
            f"Not refuted at {tried:,} points. The closest gave {result.left} against {result.right}."
        )
        if sides.small > sides.large and isinstance(lemma, _Code):
            result.summary += f" That is within the tolerance of {tolerance:g}."
    if undefined := [point for point, sides in judged if not sides]:
        result.summary += (
            f" Points where a side has no value, such as {in_words(undefined[0])}, were skipped."
        )
    return result


def _figures(sides: Sides) -> tuple[str, str]:
    """Both sides, to as many figures as tell them apart."""
    pairs = [(figures(reals.mpf(sides.small), n), figures(reals.mpf(sides.large), n)) for n in (6, 12, 28)]
    return next((pair for pair in pairs if pair[0] != pair[1] or not sides.fails), pairs[-1])


def _candidates(
    lemma: _Formulas | _Code, domains: Mapping[str, Domain], assumptions: Assumptions, budget: int, seed: int
) -> tuple[list[Point], int]:
    """The worst points by relative excess, and again on a scale that rounding near zero cannot dominate."""
    rng = np.random.default_rng(seed)
    found, tried = Batch(domains, scatter(domains, rng, _EXACT_POINTS)).points(), 0
    found += round_points(domains, rng, _EXACT_POINTS)
    for floor in (1e-300, 1.0):

        def excess(batch: Batch, floor: float = floor) -> Floats:
            met = assumptions.met_by(batch)
            small, large = lemma.over(batch.only(met))
            scores = np.full(batch.size, np.nan)
            with np.errstate(all="ignore"):
                scores[met] = (small - large) / np.maximum(np.abs(small) + np.abs(large), floor)
                scores[met] -= (small == 0) & (large == 0)
            return scores

        best, scored = climb(domains, excess, rng, max(budget // 2, 1))
        found, tried = best + found, tried + scored
    return found, tried
