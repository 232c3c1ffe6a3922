"""Shrinking a failing scenario, in a worker. Hypothesis's shrinker does it, over one of two strategies."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import cloudpickle

from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.checks.engine.confirmation import Promise
from kwikcheck.checks.engine.exploring import Explorer
from kwikcheck.checks.engine.property import Edit, Lead, Origin, Property

_CLEAR_EVIDENCE = 3.5
_CONFIRMING_SHARE = 1.0  # a simpler scenario may cost this share of the shrinker's allowance to confirm
_PASSES = 3
_LEVELS = 99  # Hypothesis draws a level for each aspect; all but the lowest few leave that aspect as it is


class _Shrinker:
    def __init__(self, claim: Property[Any], meter: Meter, seed: int, lead: Lead[Any]) -> None:
        self.claim, self.meter, self.seed, self.simplest = claim, meter, seed, lead
        self._explorer = Explorer(claim, seed, meter)

    def failing(self, scenario: Any) -> Lead[Any] | None:
        """The scenario's lead, if it fails so clearly that confirming it will be cheap."""
        lead = self._explorer.pilot(scenario)
        while lead.evidence < _CLEAR_EVIDENCE and lead.size <= self.simplest.size:
            unlucky = lead.known_usage is None and len(lead.outcomes) < self._patience(lead)
            if not (self._explorer.can_retest(lead) and (unlucky or self._is_affordable(lead))):
                break
            if lead.calculated and lead.retested:
                return lead if self._is_affordable(lead) else None
            lead = self._explorer.retest(lead)
        clear = lead.evidence >= _CLEAR_EVIDENCE and lead.size <= self.simplest.size
        return lead if clear and self._is_affordable(lead) else None

    def _patience(self, lead: Lead[Any]) -> float:
        """The runs in which a scenario that fails as often as the simplest so far would do so twice."""
        failures = sum(outcome.value > 0 for outcome in self.simplest.outcomes)
        return 2 * len(self.simplest.outcomes) / max(failures, 1)

    def _is_affordable(self, lead: Lead[Any]) -> bool:
        return Promise.of(lead).cost_to_refute(errors=0) < _CONFIRMING_SHARE * self.meter.allowance

    def judge(self, key_of: Callable[[Any], Any], build: Callable[[Any], Any], known: Any) -> Any:
        """A test for Hypothesis. It remembers its answers, since Hypothesis asks again and needs the same."""
        from kwikcheck.checks.engine.drawing import Falsified, Stop

        leads: dict[Any, Lead[Any] | None] = {known: self.simplest}

        def test(example: Any) -> None:
            if (key := key_of(example)) not in leads:
                if self.meter.exhausted:
                    raise Stop
                leads[key] = self.failing(build(example))
                self.simplest = leads[key] or self.simplest
            if leads[key]:
                raise Falsified

        return test

    def within_strategy(self, origin: Origin) -> None:
        """Lead Hypothesis to the scenario again, and let it shrink that in the property's own strategy."""
        from hypothesis import target

        from kwikcheck.checks.engine.drawing import drive

        scores = iter(origin.scores)
        judge = self.judge(cloudpickle.dumps, lambda scenario: scenario, None)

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
        for _ in range(_PASSES):
            aspects = [edits for edits in claim.simplifications(shrinker.simplest.scenario) if edits]
            if not aspects or meter.exhausted or shrinker.simplest.size >= size:
                break
            size = shrinker.simplest.size
            shrinker.by_edits(aspects)
    return None if shrinker.simplest is lead else shrinker.simplest
