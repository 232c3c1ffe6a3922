"""A property whose runs are calls of one function."""

import copy
import math
from abc import abstractmethod
from collections.abc import Iterator
from numbers import Integral, Real
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.checks.engine.budget import RUN_OVERHEAD, Meter, OutOfTime
from kwikcheck.checks.engine.comparing import LARGEST_RATIO, Limit
from kwikcheck.checks.engine.property import SURE, Lead, Outcome, Property, Scenario, Statement
from kwikcheck.checks.engine.randomness import Randomness
from kwikcheck.checks.engine.showing import assignments, parts_of, readable, world_in
from kwikcheck.results.check import Facts, Part, Witness
from kwikcheck.results.encoding import encode
from kwikcheck.runtime.guard import breach, run_generators
from kwikcheck.runtime.watchdog import watchdog

_ROUNDING = 1e-12
_FAILURES_EXPECTED = 1  # in a pilot, of a claim that is exactly tight
_FEWEST_PILOT_RUNS, _MOST_PILOT_RUNS, _PILOT_SHARE = 4, 1000, 0.05
_ATTEMPTS = 50  # at a run whose noise `assume` keeps rejecting


class _Run(NamedTuple):
    outcome: Outcome
    could_fail: bool
    figures: Facts  # none for a run that says only whether it failed


_REJECTED = _Run(Outcome(0.0, 0.0), could_fail=False, figures={})


class SimpleProperty(Property[Scenario]):
    """A subclass gives `scenarios`, `allowed` and `run`. Either of the last two may call `assume`."""

    @abstractmethod
    def allowed(self, scenario: Any) -> float:
        """The failure chance that is claimed; 0 for a sure claim."""

    @abstractmethod
    def run(self, scenario: Any, rng: np.random.Generator) -> Any:
        """(value, limit), which fails if the value is above the limit, or else whether the run failed."""

    def data(self, scenario: Scenario) -> Any:
        """What `allowed` and `run` are given."""
        return scenario

    def statement(self) -> Statement:
        words = " ".join((self.subject.__doc__ or f"The property {self.subject.__name__} holds.").split())
        notes = ["Scenarios that the strategy does not draw.", "Failures too rare to show in the runs made."]
        part = Part(name="property", title="Property", claim=words)
        return Statement(part, not_tested=notes, scale=1 / RUN_OVERHEAD)  # so that a run costs one step

    def runs(self, scenario: Scenario, seed: int, indexes: range, meter: Meter) -> Iterator[Outcome]:
        return (run.outcome for run in self.plays(scenario, seed, indexes, meter))

    def pilot(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        data, rng = self.data(scenario), run_generators(seed, 0)[1]
        allowed, randomness = self.allowed_in(data), Randomness(rng)
        randomness.watch(self)
        runs = [self._run(data, allowed, rng, meter)]
        if not (certain := not randomness.drawn or allowed >= 1):
            affordable = min(_PILOT_SHARE * meter.allowance, _MOST_PILOT_RUNS)
            wanted = _FAILURES_EXPECTED / allowed if allowed > SURE else 0
            count = max(int(min(wanted, affordable)), _FEWEST_PILOT_RUNS)
            runs += self.plays(scenario, seed, range(1, count), meter)
        return Lead(
            scenario,
            allowed,
            [run.outcome for run in runs],
            tested=any(run.could_fail for run in runs),
            size=max((part.size for part in parts_of(data) if isinstance(part, np.ndarray)), default=1),
            averaged=not any(run.figures for run in runs),
            known_usage=runs[0].outcome.ratio if certain else None,
            sees_rare=certain or allowed == SURE,
        )

    def witness(self, scenario: Scenario, seed: int, index: int) -> Witness:
        data, (run,) = self.data(scenario), self.plays(scenario, seed, range(index, index + 1), Meter())
        named = data if isinstance(data, dict) and data else {"scenario": data}
        return Witness(
            description=f"{assignments(named)}.",
            event="the value exceeds its limit" if run.figures else "a run fails",
            spec={
                str(name): each if type(each) in (int, float) else readable(each)
                for name, each in named.items()
            },
            scenario=encode(data),
            world=world_in(data),
            facts=run.figures,
        )

    def untested(self, closest: Witness) -> str:
        return (
            "No run could have failed: assume() rejected it, the failure probability allowed was 1 or "
            "more, or its limit was infinite or too small to tell from rounding. Narrow the scenarios, "
            "or rescale the value and the limit."
        )

    def plays(self, scenario: Scenario, seed: int, indexes: range, meter: Meter) -> Iterator[_Run]:
        data = self.data(scenario)
        allowed = self.allowed_in(data)
        return (self._run(data, allowed, run_generators(seed, index)[1], meter) for index in indexes)

    def allowed_in(self, data: Any) -> float:
        from hypothesis.errors import UnsatisfiedAssumption

        try:
            allowed = self.allowed(copy.deepcopy(data))
        except UnsatisfiedAssumption:
            return 1.0
        if isinstance(allowed, bool) or not (isinstance(allowed, Real) and float(allowed) >= 0):
            cause = (
                f"allowed must be a probability, such as 0.05, or 0 for a sure claim, not {readable(allowed)}"
            )
            raise breach(cause, None, getattr(self.subject, "allowed", self.subject))
        return min(max(float(allowed), SURE), 1.0)

    def _run(self, data: Any, allowed: float, rng: np.random.Generator, meter: Meter) -> _Run:
        """A run that `assume` rejects is made again, so the claim is about the runs that it accepts."""
        from hypothesis.errors import UnsatisfiedAssumption

        randomness = None
        for _ in range(_ATTEMPTS):
            if monotonic() > meter.run_deadline():
                raise OutOfTime(0)
            watchdog.beat(0)
            try:
                if allowed >= 1:
                    return _REJECTED
                return self._scored(self.run(copy.deepcopy(data), rng), data, allowed)
            except UnsatisfiedAssumption:
                if randomness and not randomness.drawn:
                    break
                randomness = randomness or Randomness(rng)
            finally:
                meter.count_run(0)
                meter.steps += 1
        return _REJECTED

    def _scored(self, answer: Any, data: Any, allowed: float) -> _Run:
        if isinstance(answer, bool | np.bool_):
            return _Run(Outcome(float(answer), min(float(answer) / allowed, LARGEST_RATIO)), True, {})
        is_pair = isinstance(answer, tuple | list) and len(answer) == 2
        if not (is_pair and all(isinstance(each, Real) and not math.isnan(each) for each in answer)):
            cause = (
                "run must return two numbers (value, limit), or True for a failure and False otherwise, "
                f"but returned {readable(answer)} for {readable(data)}"
            )
            raise breach(cause, None, self.subject.run)
        value, amount = answer
        if isinstance(value, Integral) and isinstance(amount, Integral):
            limit, failed = Limit(float(amount), 0.0), value > amount
        else:
            limit = Limit.of(float(amount), (), _ROUNDING)
            if limit.is_passed_by(float(value)) or abs(limit.amount) < _ROUNDING**0.5:
                limit = Limit.of(float(amount), [*answer, *parts_of(data)], _ROUNDING)
            failed = limit.is_passed_by(float(value))
        outcome = Outcome(float(failed), limit.ratio(float(value)))
        return _Run(outcome, failed or limit.is_testable, {"value": float(value), "limit": limit.amount})
