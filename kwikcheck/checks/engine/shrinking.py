"""Shrinking a failing scenario, in a worker. Hypothesis's shrinker does it, over one of two strategies."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import cloudpickle
import numpy as np

from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.checks.engine.confirmation import Promise
from kwikcheck.checks.engine.exploring import Explorer
from kwikcheck.checks.engine.property import SURE, Edit, Lead, Origin, Property

_CLEAR_EVIDENCE = 4.0
READABLE = 24  # steps: a run that a person can follow by hand
_EDITING_SHARE = 0.25  # of the allowance, before a search for a readable scenario and after it
_CALL_OVERHEAD = 40  # what Hypothesis takes to propose a candidate, in steps of a quick subject
_CANDIDATES = 50
_CONFIRMING_SHARE = 0.4  # of the allowance: the most that a simpler scenario may cost to confirm
_LEVELS = 99  # Hypothesis draws a level for each aspect; all but the lowest few leave that aspect as it is


def _extent(lead: Lead[Any]) -> tuple[float, float]:
    """Its size, and then its whole settings, such as the number of states."""
    return lead.size, sum(value for value in lead.covered.values() if type(value) is int)


class _Shrinker:
    def __init__(self, claim: Property[Any], meter: Meter, seed: int, lead: Lead[Any]) -> None:
        self.claim, self.meter, self.seed, self.found = claim, meter, seed, [lead]
        self._explorer = Explorer(claim, seed, meter)
        self._affordable = _CONFIRMING_SHARE * meter.allowance

    @property
    def simplest(self) -> Lead[Any]:
        return self.found[-1]

    def _fails(self, lead: Lead[Any]) -> bool:
        """Whether it fails so clearly that confirming it will be cheap. If so, it is now the simplest."""
        if lead.size > self.simplest.size or not lead.outcomes:
            return False
        while not self._is_affordable(lead, errors=-1):
            unlucky = lead.is_sampled and len(lead.outcomes) < self._patience(lead)
            if not (self._explorer.can_retest(lead) and (unlucky or self._is_affordable(lead, errors=0))):
                return False
            lead = self._explorer.retest(lead)
        self.found.append(lead)
        return True

    def by_variation(self, small: Sequence[Lead[Any]], until: float) -> None:
        """Edits change one thing at a time, and a much smaller failure may need several to change together.

        So climb among readable scenarios, from the witness cut down and from the search's best small leads.
        """
        longest, rng, size = self.meter.longest, np.random.default_rng(self.seed), self.simplest.size
        self.meter.longest = READABLE
        climbers = [self._explorer.pilot(self.simplest.scenario), *small]
        while self.meter.spent < until and not self.meter.exhausted and self.simplest.size == size:
            place = min(int(rng.geometric(0.5)), len(climbers)) - 1
            climbers.sort(key=lambda lead: (lead.is_sampled, -lead.score))
            lead = self._explorer.pilot(self.claim.vary(climbers[place].scenario, rng))
            if (
                lead.size <= self.meter.longest
                and not self._fails(lead)
                and lead.score >= climbers[place].score
            ):
                climbers[place] = lead if lead.is_sampled <= climbers[place].is_sampled else climbers[place]
        self.meter.longest = longest

    def _patience(self, lead: Lead[Any]) -> float:
        """The runs in which a scenario that fails as often as the simplest so far would do so twice."""
        failures = sum(outcome.value > 0 for outcome in self.simplest.outcomes)
        # A sure claim's rate is known from one failure, which came early or it would not have been found.
        at_least = self.meter.allowance / _CANDIDATES / lead.run_cost if lead.allowed == SURE else 0
        return max(2 * len(self.simplest.outcomes) / max(failures, 1), at_least)

    def _is_affordable(self, lead: Lead[Any], errors: float) -> bool:
        """Whether it would be, were its failure rate so many standard errors higher than it has seemed."""
        promise = Promise.of(lead)
        is_clear = errors >= 0 or lead.evidence >= _CLEAR_EVIDENCE or not lead.is_sampled
        return is_clear and promise.cost_to_refute(errors) < self._affordable

    def judge(self, key_of: Callable[[Any], Any], build: Callable[[Any], Any], fails: dict[Any, bool]) -> Any:
        """A test for Hypothesis. It keeps its answers in `fails`, as Hypothesis asks again and
        needs the same.
        """
        from kwikcheck.checks.engine.drawing import Falsified, Stop

        def test(example: Any) -> None:
            self.meter.charge(_CALL_OVERHEAD)
            if self.meter.exhausted:
                raise Stop
            if (key := key_of(example)) not in fails:
                fails[key] = self._fails(self._explorer.pilot(build(example)))
            if fails[key]:
                raise Falsified

        return test

    def within_strategy(self, origin: Origin) -> None:
        """Lead Hypothesis to the scenario again, and let it shrink that in the property's own strategy."""
        from hypothesis import target

        from kwikcheck.checks.engine.drawing import drive

        scores = iter(origin.scores)
        judge = self.judge(
            cloudpickle.dumps, lambda scenario: scenario, {cloudpickle.dumps(self.simplest.scenario): True}
        )

        def test(scenario: Any) -> None:
            if (score := next(scores, None)) is None:
                judge(scenario)
            else:
                target(score)

        drive(self.claim.scenarios(), test, origin.seed, origin.examples)

    def by_edits(self, aspects: Sequence[Sequence[Edit[Any]]]) -> None:
        """Let Hypothesis find the boldest edits, one for each aspect, after which the scenario
        still fails.
        """
        from hypothesis import strategies as st

        from kwikcheck.checks.engine.drawing import Stop, drive

        start, untouched = self.simplest.scenario, tuple(map(len, aspects))

        def choices(levels: Sequence[int]) -> tuple[int, ...]:
            return tuple(map(min, levels, untouched))

        def build(levels: Sequence[int]) -> Any:
            edits = [edits[level] for edits, level in zip(aspects, levels, strict=True) if level < len(edits)]
            return reduce(lambda scenario, edit: edit(scenario), edits, start)

        fails = {untouched: True}
        judge, shrinking = self.judge(choices, build, fails), False

        def test(levels: Sequence[int]) -> None:
            nonlocal shrinking
            best = min(key for key, failed in fails.items() if failed)
            bolder = (
                (*best[:at], level, *best[at + 1 :]) for at in range(len(best)) for level in range(best[at])
            )
            if all(key in fails for key in bolder):
                raise Stop  # no one edit can be bolder, and Hypothesis would go on to try them in pairs
            if shrinking := shrinking or choices(levels) == untouched:
                judge(levels)

        drive(st.tuples(*[st.integers(0, _LEVELS)] * len(aspects)), test, self.seed, _LEVELS)

    def edit_while_smaller(self) -> None:
        extent = (math.inf, math.inf)
        while _extent(self.simplest) < extent and not self.meter.exhausted:
            extent = _extent(self.simplest)
            if aspects := [edits for edits in self.claim.simplifications(self.simplest.scenario) if edits]:
                self.by_edits(aspects)


def shrink(
    claim: Property[Any], meter: Meter, seed: int, lead: Lead[Any], small: Sequence[Lead[Any]]
) -> list[Lead[Any]]:
    """Ever simpler leads that also seem to fail, found within the meter's allowance."""
    shrinker, allowance = _Shrinker(claim, meter, seed, lead), meter.allowance
    with suppress(OutOfTime):
        if lead.origin:
            shrinker.within_strategy(lead.origin)
        if claim.varies and lead.size > READABLE:
            meter.allowance = _EDITING_SHARE * allowance
            shrinker.edit_while_smaller()
            meter.allowance = allowance
            if shrinker.simplest.size > READABLE:
                shrinker.by_variation(small, (1 - _EDITING_SHARE) * allowance)
            meter.allowance = min(meter.spent + _EDITING_SHARE * allowance, allowance)
        shrinker.edit_while_smaller()
    return shrinker.found[1:]
