"""A property whose runs are calls of one function."""

import copy
import math
from abc import abstractmethod
from collections.abc import Iterator
from time import monotonic
from typing import Any

import numpy as np

from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.checks.engine.property import SURE, Lead, Outcome, Property, Scenario, Statement
from kwikcheck.checks.engine.randomness import Randomness
from kwikcheck.results.check import Part, Witness
from kwikcheck.results.encoding import encode, plain
from kwikcheck.runtime.guard import breach, run_generators

_ROUNDING = 1e-12
_FAILURES_EXPECTED = 3  # in a pilot, of a claim that is exactly tight
_FEWEST_PILOT_RUNS, _MOST_PILOT_RUNS, _PILOT_SHARE = 4, 1000, 0.1


class SimpleProperty(Property[Scenario]):
    @abstractmethod
    def allowed(self, scenario: Scenario) -> float:
        """The failure chance that is claimed; 0 for a sure claim."""

    @abstractmethod
    def run(self, scenario: Scenario, rng: np.random.Generator) -> Any:
        """(value, limit), which fails if the value is above the limit, or else whether the run failed."""

    def statement(self) -> Statement:
        words = " ".join((self.subject.__doc__ or f"The property {self.subject.__name__} holds.").split())
        notes = ["Scenarios that the strategy does not draw.", "Failures too rare to show in the runs made."]
        return Statement(Part(name="property", title="Property", claim=words), not_tested=notes)

    def runs(self, scenario: Scenario, seed: int, indexes: range, meter: Meter) -> Iterator[Outcome]:
        """These runs, each counted on the meter. Run i depends on the scenario, `seed` and i alone."""
        for index in indexes:
            yield self._outcome(self._answer(scenario, run_generators(seed, index)[1], meter), scenario)

    def pilot(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        """Try a new scenario. The lead may hold a changed one, such as the same cut off at its worst step."""
        allowed, rng = max(self.allowed(scenario), SURE), run_generators(seed, 0)[1]
        randomness, before = Randomness(rng), meter.spent
        answer = self._answer(scenario, rng, meter)
        outcomes, certain = [self._outcome(answer, scenario)], not randomness.drawn
        if not certain:
            affordable = min(_PILOT_SHARE * meter.allowance / (meter.spent - before), _MOST_PILOT_RUNS)
            wanted = _FAILURES_EXPECTED / allowed if allowed > SURE else 0
            count = max(int(min(wanted, affordable)), _FEWEST_PILOT_RUNS)
            outcomes += self.runs(scenario, seed, range(1, count), meter)
        is_flag = isinstance(answer, bool)
        return Lead(
            scenario,
            allowed,
            outcomes,
            tested=allowed < 1 and (is_flag or answer[1] < math.inf),
            averaged=is_flag,
            known_usage=outcomes[0].ratio if certain else None,
            sees_rare=certain or allowed == SURE,
        )

    def witness(self, scenario: Scenario, seed: int, index: int) -> Witness:
        """The scenario in words, with one of its runs."""
        answer = self._answer(scenario, run_generators(seed, index)[1], Meter())
        return Witness(
            description=f"The scenario is {plain(scenario)!s:.400}.",
            event="a run fails",
            scenario=encode(scenario),
            facts={} if isinstance(answer, bool) else {"value": answer[0], "limit": answer[1]},
        )

    def _answer(self, scenario: Scenario, rng: np.random.Generator, meter: Meter) -> Any:
        if monotonic() > meter.run_deadline():
            raise OutOfTime(0)
        answer = self.run(copy.deepcopy(scenario), rng)
        meter.count_run(1)
        if isinstance(answer, bool | np.bool_):
            return bool(answer)
        try:
            value, limit = map(float, answer)
            if not math.isnan(value - limit) or value == limit:
                return value, limit
        except (TypeError, ValueError):
            pass
        cause = f"run must return two numbers (value, limit), or True for a failure, not {answer!r:.200}"
        raise breach(cause, None, self.subject.run)

    def _outcome(self, answer: Any, scenario: Scenario) -> Outcome:
        if isinstance(answer, bool):
            return Outcome(float(answer), min(answer / max(self.allowed(scenario), SURE), 1e6))
        value, limit = (min(max(number, -1e300), 1e300) for number in answer)
        failed = value - limit > _ROUNDING * max(abs(value), abs(limit))
        ratio = value / limit if value > 0 < limit else 2 ** math.tanh(value - limit) / (1 + (limit > 0))
        return Outcome(float(failed), min(ratio, 1e6))
