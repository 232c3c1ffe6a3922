"""The search for a counterexample to one inequality, which may be one link of a chain."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine.verdict import Findings, decide
from kwikcheck.checks.lemma.array_search import ArraySearch
from kwikcheck.checks.lemma.arrays import arrays_in
from kwikcheck.checks.lemma.domains import Domain, Point, pinned
from kwikcheck.checks.lemma.records import witness_at
from kwikcheck.checks.lemma.search import Batch, climb, round_points, scatter, simplest
from kwikcheck.checks.lemma.sides import Code, Formulas, Sides
from kwikcheck.checks.lemma.terms import Assumptions, in_words
from kwikcheck.results.check import Part, Witness

_NO_POINT = "No point was found that meets the assumptions and gives both sides a value."
_EXAMPLES, _CLIMBING_EXAMPLES = 600, 4500  # where a domain is a strategy
_EXACT_POINTS = 60  # scattered points that are also tried exactly, in case floats overflow or cancel there
_RELATIVE, _ABSOLUTE = 1e-300, 1.0  # the least that an excess is divided by
_RETUNING = 30  # points for the other variables, after a strategy's example has set a record


class LinkSearch:
    def __init__(
        self, lemma: Formulas | Code, domains: Mapping[str, Domain], assumptions: Assumptions, seed: int
    ) -> None:
        self.lemma, self.domains, self.assumptions, self.seed = lemma, domains, assumptions, seed
        self.rng = np.random.default_rng(seed)
        self.stops_at_failure = True
        self.judged: list[tuple[Point, Sides]] = []
        self.undefined: Point | None = None
        self.simplest: Point | None = None  # of the points that fail
        self.tried = 0

    @property
    def worst(self) -> tuple[Point, Sides] | None:
        return max(self.judged, key=_gravity, default=None)

    def fails(self, point: Point) -> bool:
        return self.assumptions.hold(point) and bool((sides := self.lemma.at(point)) and sides.fails)

    def worst_fails_with(self, name: str, value: float) -> bool:
        return self.worst is not None and self.fails(self.worst[0] | {name: value})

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
        self.simplest = next(filter(self.fails, reversed(points)), None)

    def explore(self, budget: int, stop_at_failure: bool = True) -> None:
        domains, self.stops_at_failure = self.domains, stop_at_failure
        if any(domain.strategy is not None for domain in domains.values()):
            if (drawn := self._let_hypothesis_search(budget)) is None:
                return
            domains, budget = pinned(domains, drawn), budget // 2
        found = [self.simplest] if self.simplest else []
        if arrays_in(domains):
            found += self._climb(domains, budget, _RELATIVE)
        else:
            found += Batch.at(domains, scatter(domains, self.rng, _EXACT_POINTS)).points()
            found += round_points(domains, self.rng, _EXACT_POINTS)
            # The worst by relative excess, and again on a scale that rounding near zero cannot dominate.
            for floor in (_RELATIVE, _ABSOLUTE):
                found = self._climb(domains, budget // 2, floor) + found
        if (worst := self.judge(found)) and worst[1].fails and stop_at_failure:
            starts = [worst[0], *(self._milder_failures(found) if arrays_in(domains) else [])]
            shrunk = (simplest(domains, start, self.fails) for start in starts)
            self.simplest = min(shrunk, key=lambda point: len(in_words(point)))

    def _milder_failures(self, records: Sequence[Point]) -> list[Point]:
        """The worst point often has tiny entries that cannot be rounded, so earlier ones are shrunk too."""
        ids = set(map(id, records))
        failing = [point for point, sides in self.judged if sides.fails and id(point) in ids]
        return [failing[len(failing) // 2], failing[-1]] if len(failing) > 2 else []

    def _let_hypothesis_search(self, budget: int) -> Point | None:
        """The hardest values of the variables that have strategies, which it shrinks if they fail."""
        from hypothesis import strategies as st
        from hypothesis import target

        from kwikcheck.checks.engine.drawing import Falsified, drive
        from kwikcheck.checks.lemma.strategy_search import climb_strategies

        strategies = {name: each.strategy for name, each in self.domains.items() if each.strategy is not None}
        examples = min(budget, _EXAMPLES)
        has_others = any(it.array or len(it.ladder) > 1 for it in self.domains.values())
        hardest: Point = {}
        record = -math.inf

        def score(drawn: Point, points: int = 0) -> float:
            """With the other variables as they were at the hardest point, and at so many new points."""
            nonlocal hardest, record
            found = [hardest | drawn] if hardest else []
            if not hardest or (points and has_others):
                found += self._climb(pinned(self.domains, drawn), points, _RELATIVE)[:1]
            else:
                self.tried += 1
            if not (worst := self.judge(found)):
                return -1.0
            if worst[1].fails and self.stops_at_failure:
                self.simplest = hardest = worst[0]
                raise Falsified
            if worst[1].excess > record and not self.simplest:
                hardest, record = worst[0], worst[1].excess
                return score(drawn, _RETUNING) if has_others and not points else record
            return worst[1].excess

        def test(drawn: Point) -> None:
            target(score(drawn, max(budget // 2 // examples, 1)))

        drive(st.fixed_dictionaries(strategies), test, self.seed, examples)
        has_more = len(self.judged) >= examples // 2  # or else it has drawn them all
        if hardest and has_more and not self.simplest:
            climbing = min(budget, max(_CLIMBING_EXAMPLES, budget // 50))
            climb_strategies(strategies, score, self.rng, climbing)
        return {name: hardest[name] for name in strategies} if hardest else None

    def _climb(self, domains: Mapping[str, Domain], budget: int, floor: float) -> list[Point]:
        score, budget = partial(self._scores, floor=floor), max(budget, 1)
        if arrays_in(domains):
            search = ArraySearch(domains, score, self.fails, self.rng)
            search.run(budget, self.stops_at_failure)
            best, scored = search.best, search.scored
        else:
            best, scored = climb(domains, score, self.rng, budget)
        self.tried += scored
        return best

    def _scores(self, batch: Batch, floor: float) -> Floats:
        """As `Sides.excess`. A small side of zero or less has no ratio to climb, so its distance counts."""
        met = self.assumptions.met_by(batch)
        small, large = self.lemma.over(batch.only(met))
        scores = np.full(batch.size, np.nan)
        with np.errstate(all="ignore"):
            rounding = self.lemma.rounding(small, large)
            size = np.maximum(np.abs(small) + np.abs(large) + rounding, floor)
            distance = np.where((small <= 0) & (large >= 0), np.log1p(large - small), 0)
            scores[met] = (small - large - rounding) / size - distance - ((small == 0) & (large == 0))
        return scores

    def part(self, title: str) -> Part:
        lemma, worst = self.lemma, self.worst
        untested = lemma.blindness() if worst else _NO_POINT
        verdict, summary = decide(Findings(refuted=bool(worst and worst[1].fails), untested=untested))
        claim = f"{lemma.text}{self.assumptions}."
        part = Part(name="inequality", title=title, claim=claim, formula=lemma.latex, verdict=verdict)
        if worst:
            part.worst = _witness(*worst)
        if worst and verdict == "refuted":
            point = self.simplest or worst[0]
            sides = lemma.at(point) or worst[1]
            part.smallest, (small, large) = _witness(point, sides), sides.figures()
            summary = (
                f"Refuted {lemma.how}: the left side, {small}, is not {lemma.relation} the right side, "
                f"{large}, at {in_words(point)}."
            )
        elif worst and verdict == "not_refuted":
            summary = (
                "Not refuted at any of the {:,} points tried. At the point that came closest to failing, "
                "the left side was {} and the right side {}."
            ).format(self.points_tried, *worst[1].figures())
            if worst[1].small > worst[1].large and isinstance(lemma, Code):
                summary += f" That is within the tolerance of {lemma.tolerance:g}."
        if worst and self.undefined is not None:
            summary += f" Points where a side has no value, such as {in_words(self.undefined)}, were skipped."
        if verdict == "not_refuted" and isinstance(lemma, Code) and lemma.met_rounding:
            summary += (
                " At some points the left side was larger, but by an amount that did not survive a tiny "
                "change of the inputs. That was taken for rounding error."
            )
        part.summary = summary
        return part

    @property
    def points_tried(self) -> int:
        return self.tried or len(self.judged)  # floats may have overflowed everywhere


def _gravity(judged: tuple[Point, Sides]) -> tuple[bool, float]:
    return judged[1].fails, judged[1].excess


def _witness(point: Point, sides: Sides) -> Witness:
    return witness_at(point, facts=dict(zip(("left side", "right side"), sides.figures(), strict=True)))
