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

_CLEAR_EVIDENCE = 3.5
_CONFIRMING_SHARE = 1.0  # a simpler scenario may cost this share of the shrinker's allowance to confirm
_VARYING_SHARE, _AIM, _SMALL_ENOUGH = 0.5, 0.6, 6  # each aim is that share of the size so far
_PASSES, _CANDIDATES = 3, 50
_LEVELS = 99  # Hypothesis draws a level for each aspect; all but the lowest few leave that aspect as it is


class _Shrinker:
    def __init__(self, claim: Property[Any], meter: Meter, seed: int, lead: Lead[Any]) -> None:
        self.claim, self.meter, self.seed, self.simplest = claim, meter, seed, lead
        self._explorer = Explorer(claim, seed, meter)

    def _fails(self, lead: Lead[Any]) -> bool:
        """Whether it fails so clearly that confirming it will be cheap. If so, it is now the simplest."""
        if lead.size > self.simplest.size:
            return False
        while lead.evidence < _CLEAR_EVIDENCE and not lead.calculated:
            unlucky = lead.is_sampled and len(lead.outcomes) < self._patience(lead)
            if not (self._explorer.can_retest(lead) and (unlucky or self._is_affordable(lead))):
                return False
            lead = self._explorer.retest(lead)
        self.simplest = lead if self._is_affordable(lead) else self.simplest
        return self.simplest is lead

    def by_variation(self, until: float) -> None:
        """Edits change one thing at a time, and a much smaller failure may need several to change together."""
        longest, rng = self.meter.longest, np.random.default_rng(self.seed)
        climber: Lead[Any] | None = None
        while self.meter.spent < until and not self.meter.exhausted and self.simplest.size > _SMALL_ENOUGH:
            self.meter.longest = int(_AIM * self.simplest.size)
            scenario = self.claim.vary(climber.scenario, rng) if climber else self.simplest.scenario
            lead = self._explorer.pilot(scenario)
            if lead.size < self.simplest.size and self._fails(lead):
                climber = None
            elif climber is None or (lead.score >= climber.score and lead.is_sampled == climber.is_sampled):
                climber = lead
        self.meter.longest = longest

    def _patience(self, lead: Lead[Any]) -> float:
        """The runs in which a scenario that fails as often as the simplest so far would do so twice."""
        failures = sum(outcome.value > 0 for outcome in self.simplest.outcomes)
        # A sure claim's rate is known from one failure, which came early or it would not have been found.
        at_least = self.meter.allowance / _CANDIDATES / lead.run_cost if lead.allowed == SURE else 0
        return max(2 * len(self.simplest.outcomes) / max(failures, 1), at_least)

    def _is_affordable(self, lead: Lead[Any]) -> bool:
        return Promise.of(lead).cost_to_refute(errors=0) < _CONFIRMING_SHARE * self.meter.allowance

    def judge(self, key_of: Callable[[Any], Any], build: Callable[[Any], Any], known: Any) -> Any:
        """A test for Hypothesis. It remembers its answers, since Hypothesis asks again and needs the same."""
        from kwikcheck.checks.engine.drawing import Falsified, Stop

        fails = {known: True}

        def test(example: Any) -> None:
            if (key := key_of(example)) not in fails:
                if self.meter.exhausted:
                    raise Stop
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
            cloudpickle.dumps, lambda scenario: scenario, cloudpickle.dumps(self.simplest.scenario)
        )

        def test(scenario: Any) -> None:
            if (score := next(scores, None)) is None:
                judge(scenario)
            else:
                target(score)

        drive(self.claim.scenarios(), test, origin.seed, origin.examples)

    def by_edits(self, aspects: Sequence[Sequence[Edit[Any]]]) -> None:
        """Let Hypothesis find the boldest edits, one for each aspect, after which the scenario still fails."""
        from hypothesis import strategies as st

        from kwikcheck.checks.engine.drawing import Falsified, drive

        start, untouched = self.simplest.scenario, tuple(map(len, aspects))

        def choices(levels: Sequence[int]) -> tuple[int, ...]:
            return tuple(map(min, levels, untouched))

        def build(levels: Sequence[int]) -> Any:
            edits = [edits[level] for edits, level in zip(aspects, levels, strict=True) if level < len(edits)]
            return reduce(lambda scenario, edit: edit(scenario), edits, start)

        judge, shrinking = self.judge(choices, build, untouched), False

        def test(levels: Sequence[int]) -> None:
            nonlocal shrinking
            if shrinking := shrinking or choices(levels) == untouched:
                judge(levels)

        with suppress(Falsified):
            drive(st.tuples(*[st.integers(0, _LEVELS)] * len(aspects)), test, self.seed, _LEVELS)


def shrink(claim: Property[Any], meter: Meter, seed: int, lead: Lead[Any]) -> Lead[Any] | None:
    """A simpler lead that also fails, if one is found within the meter's allowance."""
    shrinker, size = _Shrinker(claim, meter, seed, lead), math.inf
    with suppress(OutOfTime):
        if lead.origin:
            shrinker.within_strategy(lead.origin)
        if claim.varies:
            shrinker.by_variation(_VARYING_SHARE * meter.allowance)
        for _ in range(_PASSES):
            aspects = [edits for edits in claim.simplifications(shrinker.simplest.scenario) if edits]
            if not aspects or meter.exhausted or shrinker.simplest.size >= size:
                break
            size = shrinker.simplest.size
            shrinker.by_edits(aspects)
    return None if shrinker.simplest is lead else shrinker.simplest
