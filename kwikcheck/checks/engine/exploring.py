"""One task of the search, in a worker: draw new scenarios, and improve earlier ones.

Hypothesis chooses scenarios only. Their noise comes from the task's seed, since a correct subject
has unlucky seeds.
"""

import math
import random
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from time import time
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.checks.engine.budget import SCENARIO_OVERHEAD, Meter, OutOfTime, new_seed
from kwikcheck.checks.engine.property import SURE, Lead, Origin, Property
from kwikcheck.results.check import Ranges

CONVINCING = 8.0  # evidence, in nats, at which a lead goes to confirmation at once
# Drawing gets a share of a task, and varying the rest. New draws pay most early on, when tasks are small.
_EARLY_DRAWING, _LATE_DRAWING, _EARLY_TASK = 0.6, 0.3, 3000
_CROSSED_SHARE = 0.25  # of drawn scenarios
# At one call of Hypothesis. In a batch of ten or more, most examples are near copies of one another.
_FEWEST_DRAWN, _MOST_DRAWN = 4, 9
_MOST_ENTRIES_DRAWN = 4_000_000
_USUAL_DRAWN_COST, _USUAL_DRAWN_RUN = 300, 5000  # a guess at what trying one takes: overheads, and its run
_FEWEST_TARGETED, _MOST_TARGETED = 20, 900  # examples; Hypothesis climbs once it has drawn half of them
_RETEST_SHARE = 0.25  # of a task's allowance, for any one lead
_FEWEST_RUNS, _MOST_DEAR_RUNS, _MOST_RUNS = 4, 8, 4000
_SOME_EVIDENCE = 0.15
_RETESTING_IF_MODELLED = 0.08  # of a task: where a model fits, chasing lucky samples seldom pays
_DRAWING_OVERHEAD = 120  # what Hypothesis takes to draw a scenario, in steps of a quick subject
_NEAR_BEST = 0.2  # in score
_REAL_GAIN = 0.005  # in score; a smaller one leaves a lead as stale as it was


class Standing(NamedTuple):
    """What a task is told of the best lead of a cell."""

    score: float = -math.inf
    runs: int = 0
    cost: float = 0.0  # of its pilot
    is_calculated: bool = False

    @classmethod
    def of(cls, lead: Lead[Any]) -> "Standing":
        return cls(lead.score, len(lead.outcomes), lead.cost, lead.calculated is not None)


@dataclass
class Coverage:
    """The ground that a search has covered."""

    scenarios: int = 0
    tested: int = 0  # scenarios in which the subject could have failed
    runs: int = 0  # of those scenarios
    expected_failures: float = 0.0  # in those runs, had each scenario failed just as often as it may
    finest: float = math.inf  # the smallest allowed chance of a scenario that sees rare failures
    ranges: Ranges = field(default_factory=dict)
    exhaustive: bool = False  # the strategy has no other scenarios
    cut: dict[str, int] = field(default_factory=dict)  # the least length at which a slow run was stopped

    def note_scenario(self, lead: Lead[Any]) -> None:
        self.scenarios += 1
        if lead.tested and lead.outcomes:
            self.tested += 1
            self.widen({name: (value, value) for name, value in lead.covered.items()})
        self.note_runs(lead, 0 if lead.is_guess else len(lead.outcomes))

    def note_runs(self, lead: Lead[Any], runs: int) -> None:
        if lead.tested and runs:
            self.runs += runs * lead.trials
            self.expected_failures += runs * lead.failures_expected
            self.finest = min(self.finest, lead.allowed if lead.sees_rare else math.inf)

    def widen(self, ranges: Ranges) -> None:
        for name, (low, high) in ranges.items():
            least, most = self.ranges.get(name, (low, high))
            self.ranges[name] = (min(low, least), max(high, most))

    def note_cut(self, reached: Mapping[str, int]) -> None:
        for name, length in reached.items():
            self.cut[name] = min(max(length, 1), self.cut.get(name, 10**18))

    def add(self, other: "Coverage") -> None:
        self.scenarios += other.scenarios
        self.tested += other.tested
        self.runs += other.runs
        self.expected_failures += other.expected_failures
        self.finest, self.exhaustive = min(self.finest, other.finest), self.exhaustive or other.exhaustive
        self.widen(other.ranges)
        self.note_cut(other.cut)


class Explorer:
    def __init__(self, claim: Property[Any], seed: int, meter: Meter) -> None:
        self.claim, self.meter, self.coverage = claim, meter, Coverage()
        self.found: dict[Hashable, Lead[Any]] = {}
        self._retesting_cost, self._retesting_share = 0.0, 1.0
        self._standings: dict[Hashable, Standing] = {}
        self._seeds, self._rng = random.Random(seed), np.random.default_rng(seed)

    def pilot(self, scenario: Any) -> Lead[Any]:
        meter, seed = self.meter, new_seed(self._seeds)
        meter.scenarios += 1
        meter.charge(SCENARIO_OVERHEAD)
        spent, runs = meter.spent, meter.runs
        lead = self.claim.pilot(scenario, seed, meter)
        lead.seed, lead.cost = seed, meter.spent - spent + SCENARIO_OVERHEAD * meter.scale
        lead.run_cost = max(lead.run_cost, (meter.spent - spent) / max(meter.runs - runs, 1))
        self.coverage.note_scenario(lead)
        return lead

    def retest(self, lead: Lead[Any]) -> Lead[Any]:
        """The lead with twice the runs. The pilot's are dropped, since they chose what is scored."""
        kept, seed = (lead.outcomes, lead.seed) if lead.retested else ([], new_seed(self._seeds))
        spent, indexes = self.meter.spent, range(len(kept), max(2 * len(lead.outcomes), 2))
        scenario, outcomes = self.claim.retest(lead.scenario, seed, indexes, self.meter)
        self.coverage.note_runs(lead, len(indexes))
        self._retesting_cost += self.meter.spent - spent
        run_cost = (self.meter.spent - spent) / len(indexes)
        return replace(
            lead,
            scenario=scenario,
            outcomes=[*kept, *outcomes],
            is_guess=False,
            seed=seed,
            retested=True,
            run_cost=run_cost,
        )

    def can_retest(self, lead: Lead[Any]) -> bool:
        proved = lead.allowed == SURE and lead.evidence > 0
        affordable = len(lead.outcomes) * lead.run_cost <= _RETEST_SHARE * self.meter.allowance
        within_share = self._retesting_cost <= self._retesting_share * self.meter.allowance
        affordable &= within_share or len(lead.outcomes) < _FEWEST_RUNS or lead.evidence > CONVINCING / 2
        # A long run is dear, but one that keeps failing is too good to drop.
        keeps_failing = (
            lead.evidence > _SOME_EVIDENCE * math.sqrt(len(lead.outcomes))
            and len(lead.outcomes) < _MOST_DEAR_RUNS
        )
        return (
            lead.tested and not proved and (affordable or keeps_failing) and len(lead.outcomes) < _MOST_RUNS
        )

    def explore(
        self,
        starts: Sequence[Any],
        shorter: Sequence[Lead[Any]],
        parents: Sequence[Lead[Any]],
        standings: Mapping[Hashable, Standing],
    ) -> None:
        """`starts` are scenarios to try alone, `shorter` leads to stretch, and `parents` leads to vary."""
        self._standings = dict(standings)
        if any(standing.is_calculated for standing in standings.values()):
            self._retesting_share = _RETESTING_IF_MODELLED
        with suppress(_Convinced), self.until_out_of_time():
            for scenario in starts:
                self._offer(self.pilot(scenario))
            for lead in shorter:
                self._offer(self.pilot(self.claim.stretched(lead.scenario, self.meter.longest, self._rng)))
            if starts:  # their task has no limit on a run's length, so a drawn one could be very dear
                return
            if self.claim.varies:
                self._draw_and_vary(parents)
            else:
                self._let_hypothesis_climb()

    @contextmanager
    def until_out_of_time(self) -> Iterator[None]:
        try:
            yield
        except OutOfTime as cut:
            if time() < self.meter.deadline:  # the run was too slow, and did not just meet the search's end
                self.meter.cut_at = cut.steps
                self.coverage.note_cut(cut.reached)

    def _draw_and_vary(self, parents: Sequence[Lead[Any]]) -> None:
        from kwikcheck.checks.engine.drawing import examples_of

        meter = self.meter
        earliness = min(_EARLY_TASK * meter.scale / max(meter.allowance, 1), 1) ** 0.5
        drawing = max(earliness * _EARLY_DRAWING, _LATE_DRAWING) if parents else 1.0
        tested = [parent.scenario for parent in parents if parent.tested]
        while meter.spent < drawing * meter.allowance and not meter.exhausted:
            usual_cost = _USUAL_DRAWN_COST * meter.scale + min(meter.longest, _USUAL_DRAWN_RUN)
            wanted = (drawing * meter.allowance - meter.spent) / usual_cost
            count = min(_FEWEST_DRAWN + int(wanted), _MOST_DRAWN)
            count = min(count, _MOST_ENTRIES_DRAWN // self.claim.entries)
            drawn = examples_of(
                self.claim.scenarios(), count, self._seeds.getrandbits(64), lambda: meter.exhausted
            )
            # Hypothesis begins with the simplest example, which only the first task needs.
            for scenario in drawn[1:] if self._standings and len(drawn) > 1 else drawn:
                if meter.spent < drawing * meter.allowance and not meter.exhausted:
                    meter.charge(_DRAWING_OVERHEAD)
                    if tested and self._seeds.random() < _CROSSED_SHARE:
                        scenario = self.claim.crossed(scenario, self._seeds.choice(tested), self._rng)
                    self._offer(self.pilot(scenario))
        for place, parent in enumerate(parents):
            if not meter.exhausted:
                self._climb(parent, meter.spent + (meter.allowance - meter.spent) / (len(parents) - place))

    def _let_hypothesis_climb(self) -> None:
        from hypothesis import target

        from kwikcheck.checks.engine.drawing import Stop, drive

        seed, scores = self._seeds.getrandbits(64), list[float]()
        cost = max((standing.cost for standing in self._standings.values()), default=0) or math.inf
        examples = int(min(max(self.meter.allowance / cost / 2, _FEWEST_TARGETED), _MOST_TARGETED))

        def visit(scenario: Any) -> None:
            lead = self.pilot(scenario)
            lead.origin = Origin(seed, examples, tuple(scores))
            scores.append(self._offer(lead).score)
            target(scores[-1])
            if self.meter.exhausted and len(scores) > 1:
                raise Stop

        finished = drive(self.claim.scenarios(), visit, seed, examples)
        self.coverage.exhaustive = finished and len(scores) < examples

    def _climb(self, parent: Lead[Any], until: float) -> None:
        """Vary a lead again and again, and move on to any variant that is the best of its own cell."""
        began = self.meter.spent
        current = self.found.get(parent.cell, parent)
        if self._may_be_best(current) and self.can_retest(current):  # a lucky lead must not reign for ever
            current = self.retest(current)
        self._keep(current)
        start = current
        try:
            while True:
                variant = self.pilot(self.claim.vary(current.scenario, self._rng))
                variant = self._offer(variant)
                if self.found.get(variant.cell) is variant and variant.score >= current.score:
                    current = variant
                if self.meter.spent >= until or self.meter.exhausted:
                    return
        finally:
            holder = self.found[start.cell]
            if holder.score < start.score + _REAL_GAIN:
                holder.stale = start.stale + self.meter.spent - began

    def _offer(self, lead: Lead[Any]) -> Lead[Any]:
        """Retest the lead while it may be the best of its cell or may fail, and keep it if it is the best."""
        rival = self._standings.get(lead.cell, Standing())
        while lead.evidence < CONVINCING and self.can_retest(lead):
            few_runs = len(lead.outcomes) < max(rival.runs, _FEWEST_RUNS)
            contends = few_runs and self._may_be_best(lead, rival.score)
            if not (contends or lead.evidence > min(_SOME_EVIDENCE * math.sqrt(len(lead.outcomes)), 1)):
                break
            lead = self.retest(lead)
        if lead.score >= rival.score or lead.evidence >= CONVINCING:
            holder = self.found.get(lead.cell)
            if holder and lead.score < holder.score + _REAL_GAIN:
                lead.stale = holder.stale
            self._keep(lead)
        if lead.evidence >= CONVINCING:
            raise _Convinced
        return lead

    def _may_be_best(self, lead: Lead[Any], rival: float = -math.inf) -> bool:
        """Whether more runs might put it above its rival, and near the best of all cells or near failing."""
        best = min(max((each.score for each in self._standings.values()), default=-math.inf), 0)
        return lead.known_usage is None and lead.score + 2 * lead.luck > max(rival, best - _NEAR_BEST)

    def _keep(self, lead: Lead[Any]) -> None:
        self.found[lead.cell] = lead
        self._standings[lead.cell] = Standing.of(lead)


def retest(claim: Property[Any], meter: Meter, seed: int, lead: Lead[Any]) -> tuple[Lead[Any], Coverage]:
    """In a worker: retest a lead for as long as there is hope in it, and the meter allows."""
    explorer = Explorer(claim, seed, meter)
    with explorer.until_out_of_time():
        while lead.hope > 1 and not meter.exhausted:
            lead = explorer.retest(lead)
    return lead, explorer.coverage


class _Convinced(Exception):
    """A lead is so strong that searching on would be a waste."""


def explore(claim: Property[Any], meter: Meter, seed: int, *given: Any) -> tuple[list[Lead[Any]], Coverage]:
    explorer = Explorer(claim, seed, meter)
    explorer.explore(*given)
    return list(explorer.found.values()), explorer.coverage
