"""`check_inequality`."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.bounds.inequality import Inequality
from kwikcheck.bounds.precise import TooLarge, Undefined, figures, reals
from kwikcheck.bounds.reading import read_inequality
from kwikcheck.checks.engine.betting import Floats
from kwikcheck.checks.engine.verdict import Findings, decide
from kwikcheck.checks.lemma.domains import Domain, pinned, read_domains
from kwikcheck.checks.lemma.records import OUTSIDE, domain_facts, term_record, witness_at
from kwikcheck.checks.lemma.search import Batch, Point, climb, round_points, scatter, simplest
from kwikcheck.checks.lemma.terms import (
    Assumptions,
    Conditions,
    Function,
    in_words,
    over_batch,
    require_domains,
)
from kwikcheck.errors import UsageError
from kwikcheck.results.check import CheckResult, Part, SubjectRecord, Witness

Claim = str | Inequality | Callable[..., tuple[float, float]]

_NO_POINT = "No point was found that meets the assumptions and gives both sides a value."
_EXAMPLES = 600  # that Hypothesis draws, where a domain is a strategy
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

    def blindness(self, found: list[Sides]) -> None:
        """Exact arithmetic sees any excess."""


class _Code:
    """A function gives both sides in floats, so a failure must exceed a tolerance."""

    default_points = 5_000
    latex, relation = "", "at most"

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

    def blindness(self, found: list[Sides]) -> str | None:
        """A large side that is always zero is another matter: the small one is then a rounding error."""
        is_tiny = all(abs(it.small) + abs(it.large) <= self.tolerance for it in found)
        if not (is_tiny and any(it.large for it in found)):
            return None
        return (
            f"Both sides stayed below the tolerance of {self.tolerance:g}, so no point could have failed. "
            "Rescale them, or lower `tolerance`."
        )


def check_inequality(
    claim: Claim,
    /,
    domains: Mapping[str, Any] | None = None,
    *,
    assuming: Conditions = (),
    points: int | None = None,
    tolerance: float = 1e-9,
    seed: int = 0,
    **more_domains: Any,
) -> CheckResult:
    """Search for a point at which an inequality fails.

    `claim` is text such as "log(1 + x) <= x", or a function of the variables that returns (small, large).
    A domain is a number, (low, high), an interval such as "(0, 1]", a range of whole numbers, a list, or a
    Hypothesis strategy. `assuming` holds further conditions, as text or functions.
    `tolerance` is for a function only; text is decided in interval arithmetic.
    """
    ranges = read_domains({**(domains or {}), **more_domains})
    if points is not None and not 1 <= points <= 10**7:
        raise UsageError(f"points must be from 1 to 10,000,000, not {points}.")
    search = InequalitySearch(claim, ranges, assuming, tolerance, seed)
    search.explore(int(points or search.lemma.default_points))
    return search.result()


class InequalitySearch:
    def __init__(
        self, claim: Claim, domains: Mapping[str, Domain], assuming: Conditions, tolerance: float, seed: int
    ) -> None:
        read = read_inequality(claim, domains) if isinstance(claim, str) else claim
        self.lemma = (
            _Formulas(read, domains) if isinstance(read, Inequality) else _Code(read, domains, tolerance)
        )
        self.domains, self.assumptions, self.seed = domains, Assumptions(assuming, domains), seed
        self.keywords = {"claim": term_record(claim), "assuming": term_record(self.assumptions.given)}
        self.keywords["tolerance"] = tolerance
        self.judged: list[tuple[Point, Sides]] = []
        self.undefined: Point | None = None
        self.simplest: Point | None = None  # of the points that fail
        self.tried = 0

    def judge(self, points: Iterable[Point]) -> tuple[Point, Sides] | None:
        """Decide these points exactly, and give the worst."""
        before = len(self.judged)
        for point in filter(self.assumptions.hold, points):
            if sides := self.lemma.at(point):
                self.judged.append((point, sides))
            else:
                self.undefined = self.undefined or point
        return max(self.judged[before:], key=_gravity, default=None)

    def revisit(self, points: Sequence[Point]) -> None:
        """These alone, the simplest last."""
        self.judge(points)
        self.simplest = next(filter(self._fails, reversed(points)), None)

    def explore(self, budget: int) -> None:
        domains, rng = self.domains, np.random.default_rng(self.seed)
        if any(domain.strategy is not None for domain in domains.values()):
            if (drawn := self._let_hypothesis_search(rng, budget)) is None:
                return
            domains, budget = pinned(domains, drawn), budget // 2
        found = [self.simplest] if self.simplest else []
        found += Batch(domains, scatter(domains, rng, _EXACT_POINTS)).points()
        found += round_points(domains, rng, _EXACT_POINTS)
        # The worst by relative excess, and again on a scale that rounding near zero cannot dominate.
        for floor in (1e-300, 1.0):
            found = self._climb(domains, rng, budget // 2, floor) + found
        if (worst := self.judge(found)) and worst[1].fails:
            self.simplest = simplest(domains, worst[0], self._fails)

    def _let_hypothesis_search(self, rng: np.random.Generator, budget: int) -> Point | None:
        """The hardest values of the variables that have strategies, which it shrinks if they fail."""
        from hypothesis import strategies as st
        from hypothesis import target

        from kwikcheck.checks.engine.drawing import Falsified, drive

        strategies = {name: each.strategy for name, each in self.domains.items() if each.strategy is not None}
        examples = min(budget, _EXAMPLES)

        def test(drawn: Point) -> None:
            others = self._climb(pinned(self.domains, drawn), rng, budget // 2 // examples, 1e-300)[:1]
            worst = self.judge([*([self.simplest | drawn] if self.simplest else []), *others])
            if worst and worst[1].fails:
                self.simplest = worst[0]
                raise Falsified
            target(worst[1].excess if worst else -1.0)

        drive(st.fixed_dictionaries(strategies), test, self.seed, examples)
        if not self.judged:
            return None
        hardest = self.simplest or max(self.judged, key=_gravity)[0]
        return {name: hardest[name] for name in strategies}

    def _climb(
        self, domains: Mapping[str, Domain], rng: np.random.Generator, budget: int, floor: float
    ) -> list[Point]:
        def excess(batch: Batch) -> Floats:
            met = self.assumptions.met_by(batch)
            small, large = self.lemma.over(batch.only(met))
            scores = np.full(batch.size, np.nan)
            with np.errstate(all="ignore"):
                scores[met] = (small - large) / np.maximum(np.abs(small) + np.abs(large), floor)
                scores[met] -= (small == 0) & (large == 0)
            return scores

        best, scored = climb(domains, excess, rng, max(budget, 1))
        self.tried += scored
        return best

    def _fails(self, point: Point) -> bool:
        return self.assumptions.hold(point) and bool((sides := self.lemma.at(point)) and sides.fails)

    def result(self) -> CheckResult:
        lemma, tried = self.lemma, self.tried or len(self.judged)  # floats may have overflowed everywhere
        worst = max(self.judged, key=_gravity, default=None)
        untested = lemma.blindness([sides for _, sides in self.judged]) if worst else _NO_POINT
        verdict, summary = decide(Findings(refuted=bool(worst and worst[1].fails), untested=untested))
        claim = f"{lemma.text}{self.assumptions}."
        part = Part(name="inequality", title="Inequality", claim=claim, formula=lemma.latex, verdict=verdict)
        if worst:
            part.worst = _witness(*worst)
        if worst and verdict == "refuted":
            point = self.simplest or worst[0]
            sides = lemma.at(point) or worst[1]
            part.smallest, (small, large) = _witness(point, sides), _figures(sides)
            summary = f"Refuted {lemma.how}: at {in_words(point)}, {small} is not {lemma.relation} {large}."
        elif worst and verdict == "not_refuted":
            summary = "Not refuted at {:,} points. The closest gave {} against {}.".format(
                tried, *_figures(worst[1])
            )
            if worst[1].small > worst[1].large and isinstance(lemma, _Code):
                summary += f" That is within the tolerance of {lemma.tolerance:g}."
        if worst and self.undefined is not None:
            summary += f" Points where a side has no value, such as {in_words(self.undefined)}, were skipped."
        part.summary = summary
        return CheckResult(
            kind="lemma",
            verdict=verdict,
            summary=summary,
            subject=SubjectRecord(name=part.title),
            options=self.keywords,
            parts=[part],
            not_tested=[OUTSIDE],
            facts=domain_facts(self.domains) | {"points tried": tried},
            seed=self.seed,
        )


def _gravity(judged: tuple[Point, Sides]) -> tuple[bool, float]:
    return judged[1].fails, judged[1].excess


def _witness(point: Point, sides: Sides) -> Witness:
    return witness_at(point, facts=dict(zip(("left side", "right side"), _figures(sides), strict=True)))


def _figures(sides: Sides) -> tuple[str, str]:
    """Both sides, to as many figures as tell them apart."""
    pairs = [(figures(reals.mpf(sides.small), n), figures(reals.mpf(sides.large), n)) for n in (6, 12, 28)]
    return next((pair for pair in pairs if pair[0] != pair[1] or not sides.fails), pairs[-1])
