"""What the engine needs to know about a claim. docs/architecture.md explains the words."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from kwikcheck.checks.engine import betting
from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.checks.engine.randomness import Randomness
from kwikcheck.results.check import Calculation, Part, Ranges, Sampling, Witness
from kwikcheck.results.encoding import decode, encode, plain
from kwikcheck.runtime.guard import Fault, breach, run_generators

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Scenario = TypeVar("Scenario")
Edit = Callable[[Scenario], Scenario]

SURE = 1e-300  # stands for an allowed chance of 0, against which one failure wins any bet
_ROUNDING = 1e-12
_FAILURES_EXPECTED = 3  # in a pilot, of a claim that is exactly tight
_FEWEST_PILOT_RUNS, _MOST_PILOT_RUNS, _PILOT_SHARE = 4, 1000, 0.1
_LARGEST_USAGE = 2.0  # beyond this a failure is sure enough, and only its evidence counts
_UNTESTED_PENALTY = 1.0


class Outcome(NamedTuple):
    """One independent run."""

    value: float  # X >= 0, whose mean is at most the allowed chance if the claim is true
    ratio: float  # how much of the claim the run used: over 1 is a failure
    weight: float = 1.0  # the run's likelihood ratio, if it was not drawn as nature would


class Origin(NamedTuple):
    """Enough to make Hypothesis draw a scenario again, and so to let it shrink that scenario."""

    seed: int
    examples: int
    scores: tuple[float, ...]  # what it was told of the examples before this one


@dataclass
class Lead(Generic[Scenario]):
    """A scenario that is ready to be confirmed, with what the search's own runs of it showed."""

    scenario: Scenario
    allowed: float
    outcomes: list[Outcome]
    tested: bool = True  # whether this subject could have failed here, by the statistic that is scored
    cell: Hashable = None  # the search keeps the best lead of each cell
    size: float = 1  # the steps of a run, or another measure that shrinking lowers
    covered: Mapping[str, float] = field(default_factory=dict)  # its settings
    averaged: bool = False  # usage is the mean ratio, not its 1 - allowed quantile
    known_usage: float | None = None  # where that needs no sampling
    calculated: float | None = None  # the failure chance that a model of the subject gives
    sampling: Sampling = "plain"
    ceiling: float = 1.0  # the largest possible value
    sees_rare: bool = False  # a few runs would show a failure, however small the allowed chance
    # The engine fills in the rest.
    seed: int = 0  # `outcomes` are its first runs
    retested: bool = False
    cost: float = 0.0  # of its pilot
    run_cost: float = 1.0
    stale: float = 0.0  # spent on varying it since it last improved
    origin: Origin | None = None

    @cached_property
    def usage(self) -> float:
        if self.known_usage is not None:
            return self.known_usage
        return usage_of(self.outcomes, self.allowed, self.averaged)

    @cached_property
    def evidence(self) -> float:
        """The log wealth that a bet on `outcomes` would have won."""
        values = [outcome.value for outcome in self.outcomes]
        failing = sum(values) > self.allowed * len(values)
        return max(betting.log_wealth(values, self.allowed), 0.0) if failing else 0.0

    @cached_property
    def score(self) -> float:
        """Smooth while the claim holds, and then rising with the evidence against it."""
        evidence = self.evidence if self.known_usage is None else 0.0
        closeness = math.log(min(max(self.usage, 1e-9), _LARGEST_USAGE))
        return closeness + math.log1p(evidence) - _UNTESTED_PENALTY * (not self.tested)


def usage_of(outcomes: Sequence[Outcome], allowed: float, averaged: bool = False) -> float:
    """The ratio that is exceeded with chance `allowed`, or else the mean ratio."""
    _, ratios, weights = np.array(outcomes).T
    if averaged:
        return float(ratios @ weights) / len(ratios)
    order = np.argsort(-ratios)
    reached = np.searchsorted(np.cumsum(weights[order]), allowed * len(ratios), side="right")
    return float(ratios[order[min(int(reached), len(ratios) - 1)]])


@dataclass(frozen=True)
class Statement:
    """A claim in words, and what the engine must know of it before the search."""

    part: Part  # with no verdict yet
    ranges: Ranges = field(default_factory=dict)  # claimed, of the settings that leads cover
    not_tested: Sequence[str] = ()
    untestable: str | None = None  # why no search could decide it
    scale: float = 1.0  # see `Meter.scale`


class Property(ABC, Generic[Scenario]):
    """One claim about one subject. It is pickled to the workers, and its methods run there, under the guard.

    A claim needs `scenarios`, `allowed`, and `run` or `runs`. The other methods make the search stronger or
    the report richer.
    """

    varies = False  # whether `vary` is offered; if not, Hypothesis climbs by its own targeting

    @abstractmethod
    def scenarios(self) -> "SearchStrategy[Scenario]": ...

    @abstractmethod
    def allowed(self, scenario: Scenario) -> float:
        """The failure chance that is claimed, or the greatest mean of an `Outcome.value`."""

    def run(self, scenario: Scenario, rng: np.random.Generator) -> Any:
        """(value, limit), which fails if the value is above the limit, or else whether the run failed."""
        raise NotImplementedError

    @property
    def subject(self) -> Any:
        """The class or function that is blamed for a broken contract, and whose docstring is the claim."""
        return type(self)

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

    def vary(self, scenario: Scenario, rng: np.random.Generator) -> Scenario:
        """A scenario near this one, which also meets the claim's assumptions."""
        raise NotImplementedError

    def simplifications(self, scenario: Scenario) -> Sequence[Sequence[Edit[Scenario]]]:
        """For each aspect of the scenario, edits that simplify it, the boldest first."""
        return []

    def witness(self, scenario: Scenario, seed: int, index: int) -> Witness:
        """The scenario in words, with one of its runs."""
        answer = self._answer(scenario, run_generators(seed, index)[1], Meter())
        return Witness(
            description=f"The scenario is {plain(scenario)!s:.400}.",
            event="a run fails",
            scenario=encode(scenario),
            facts={} if isinstance(answer, bool) else {"value": answer[0], "limit": answer[1]},
        )

    def calculation(self, lead: Lead[Scenario]) -> Calculation:
        """Needed only if leads are `calculated`."""
        raise NotImplementedError

    def restore(self, witness: Witness) -> Scenario:
        """The stored scenario. If this raises `Unreadable`, a replay searches again."""
        scenario: Scenario = decode(witness.scenario, (self.subject.__module__, "kwikcheck"))
        return scenario

    def untested(self, closest: Witness) -> str:
        """Why no scenario could have failed, and what would decide it. This one runs outside the workers."""
        return "No run could have failed: its limit was infinite, or the chance allowed was 1 or more."

    def revisit(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        """For a replay: a lead of just this scenario. Override it if `pilot` may change the scenario."""
        return self.pilot(scenario, seed, meter)

    def sample_scenario(self) -> Scenario:
        """A small one, on which the subject is tried before the search."""
        from kwikcheck.checks.engine.drawing import examples_of

        return examples_of(self.scenarios(), 3)[-1]

    def sample_run(self, scenario: Scenario, index: int, meter: Meter) -> np.ndarray:
        """Numbers from one run, which must come out the same when that run is made again."""
        return np.array(next(self.runs(scenario, 0, range(index, index + 1), meter)))

    def unrepeatable(self) -> Fault:
        cause = (
            "Two runs with the same scenario and seeds differed. Either state is kept on the class or module "
            "(keep it on self, set in __init__), or a generator is not seeded (use the rng that is passed in)"
        )
        return breach(cause, None, self.subject)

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
