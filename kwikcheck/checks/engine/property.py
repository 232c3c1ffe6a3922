"""What the engine needs to know about a claim. docs/architecture.md explains the words."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine import betting
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.results.check import Calculation, Part, Ranges, Sampling, Witness
from kwikcheck.results.encoding import decode
from kwikcheck.runtime.guard import Fault, breach

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Scenario = TypeVar("Scenario")
Edit = Callable[[Scenario], Scenario]

SURE = 1e-300  # stands for an allowed chance of 0, against which one failure wins any bet
LARGEST_TILTED_DELTA = 0.12  # at a larger one, plain runs fail often enough
_LARGEST_USAGE = 2.0  # beyond this a failure is sure enough, and only its evidence counts
_UNTESTED_PENALTY, _SIZE_PENALTY, _FAILING_BONUS = 1.0, 1e-4, 0.02
_CONTRADICTED_SHARE = 0.8
_SPREAD_OF_ONE_RUN = 0.3
_USUAL_EVIDENCE = 2.0  # that the luckiest of a few tight scenarios shows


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
    allowed: float  # the failure chance that is claimed, or the greatest mean of an `Outcome.value`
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
    is_guess: bool = False  # its outcomes come from forecasts or scripts, and give a pass no power
    trials: int = 1  # that one run makes, independently; if several, its value is the share that failed
    # The engine fills in the rest.
    seed: int = 0  # `outcomes` are its first runs, unless a retest changed how they are drawn
    retested: bool = False
    cost: float = 0.0  # of its pilot
    run_cost: float = 1.0
    stale: float = 0.0  # spent on varying it since it last improved
    origin: Origin | None = None

    @cached_property
    def usage(self) -> float:
        if self.known_usage is None or self.is_sampled:
            usage, rate = usage_of(self.outcomes, self.allowed, self.averaged), self._mean_value
            # A few tilted runs may all lie far past the quantile, and their weights then say more.
            return min(usage, usage_at(rate, self.allowed)) if self.sampling == "tilted" and rate else usage
        return self.known_usage * (_CONTRADICTED_SHARE if self.is_contradicted else 1)

    @property
    def failures_expected(self) -> float:
        """In one run, if it failed just as often as it may. A run that sees rare failures counts in full."""
        return self.trials * (1.0 if self.sees_rare else self.allowed)

    @property
    def is_contradicted(self) -> bool:
        """Whether real runs fail clearly less often than the model said."""
        return self.retested and (self.known_usage or 0) > 1 and self._mean_value <= self.allowed

    @property
    def is_borne_out(self) -> bool:
        """Whether it has a calculated failure chance, and the real runs so far show most of any excess."""
        if not self.calculated or self.is_contradicted:
            return False
        return self.calculated <= self.allowed or self._mean_value > (self.allowed + self.calculated) / 2

    @property
    def _mean_value(self) -> float:
        return sum(outcome.value for outcome in self.outcomes) / max(len(self.outcomes), 1)

    @cached_property
    def evidence(self) -> float:
        """The log wealth that a bet on `outcomes` would have won."""
        failing = self._mean_value > self.allowed
        return max(betting.log_wealth(self.values(self.outcomes), self.allowed), 0.0) if failing else 0.0

    def values(self, outcomes: Sequence[Outcome]) -> Floats:
        """One for each trial. A run's failures come last, so that no bet peaks in the middle of a run."""
        values = np.array([outcome.value for outcome in outcomes], dtype=float)
        if self.trials == 1:
            return values
        failed = np.arange(self.trials, 0, -1) <= np.rint(self.trials * values)[:, None]
        return np.asarray(failed.ravel(), dtype=float)

    @property
    def hope(self) -> float:
        """How many times the allowed chance it may yet turn out to fail, if retests improve its sampling."""
        return 0.0

    @property
    def is_ranked_apart(self) -> bool:
        """Whether its score is of another kind. Luck would let sampled leads crowd out the rest."""
        return self.is_sampled

    @property
    def is_sampled(self) -> bool:
        return self.known_usage is None or (self.retested and self.sampling != "conditioned")

    @cached_property
    def luck(self) -> float:
        """About how far chance may have moved the log of the usage."""
        if not self.is_sampled:
            return 0.0
        ratios = np.array([outcome.ratio for outcome in self.outcomes])
        spread = ratios.std() / max(np.abs(ratios).max(), 1e-9) if len(ratios) > 2 else _SPREAD_OF_ONE_RUN
        return float(2 * spread / math.sqrt(len(ratios)))

    @cached_property
    def score(self) -> float:
        """Smooth while the claim holds, and then rising with the evidence against it. Luck is taken off."""
        evidence = max(self.evidence - _USUAL_EVIDENCE, 0) * (self.sampling != "conditioned")
        closeness = math.log(min(max(self.usage, 1e-30), _LARGEST_USAGE)) - self.luck
        if self.sampling == "conditioned" and self.usage > 1:  # a greater excess takes fewer runs to confirm
            excess = (self.calculated or self._mean_value) / self.allowed
            closeness = _FAILING_BONUS + math.log(max(excess, 1))
        penalties = _UNTESTED_PENALTY * (not self.tested) + _SIZE_PENALTY * math.log(max(self.size, 1))
        return closeness + math.log1p(evidence) - penalties


def usage_of(outcomes: Sequence[Outcome], allowed: float, averaged: bool = False) -> float:
    """The ratio that is exceeded with chance `allowed`, or else the mean ratio."""
    _, ratios, weights = np.array(outcomes).T
    if averaged:
        return float(ratios @ weights) / len(ratios)
    order = np.argsort(-ratios)
    reached = np.searchsorted(np.cumsum(weights[order]), allowed * len(ratios), side="right")
    return float(ratios[order[min(int(reached), len(ratios) - 1)]])


def usage_at(rate: float, allowed: float) -> float:
    """The share of its limit that noise with normal tails would use, to fail at that rate."""
    return math.sqrt(math.log(2 / allowed) / math.log(2 / min(max(rate, 1e-300), 1)))


@dataclass(frozen=True)
class Statement:
    """A claim in words, and what the engine must know of it before the search."""

    part: Part  # with no verdict yet
    ranges: Ranges = field(default_factory=dict)  # claimed, of the settings that leads cover
    not_tested: Sequence[str] = ()
    untestable: str | None = None  # why no search could decide it
    more: str = "a larger --budget"  # how a user asks for more runs
    scale: float = 1.0  # see `Meter.scale`
    # Limits on the steps of a run, each searched by tasks of its own. The last is infinite.
    bands: Sequence[float] = (math.inf,)


class Property(ABC, Generic[Scenario]):
    """One claim about one subject. It is pickled to the workers, and its methods run there, under the guard.

    `SimpleProperty` supplies the abstract methods from `allowed` and `run`.
    """

    varies = False  # whether `vary` is offered; if not, Hypothesis climbs by its own targeting
    rng_name = "the rng that is passed in"  # for a subject's own random numbers

    @abstractmethod
    def scenarios(self) -> "SearchStrategy[Scenario]": ...

    @property
    def subject(self) -> Any:
        """The class or function that is blamed for a broken contract, and whose docstring is the claim."""
        return type(self)

    @property
    def entries(self) -> int:
        """About the most numbers that a scenario can hold. Large ones are drawn few at a time."""
        return 1

    @abstractmethod
    def statement(self) -> Statement: ...

    @abstractmethod
    def runs(self, scenario: Scenario, seed: int, indexes: range, meter: Meter) -> Iterator[Outcome]:
        """These runs, each counted on the meter. Run i depends on the scenario, `seed` and i alone."""

    @abstractmethod
    def pilot(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        """Try a new scenario. The lead may hold a changed one, such as the same cut off at its worst step."""

    def retest(
        self, scenario: Scenario, seed: int, indexes: range, meter: Meter
    ) -> tuple[Scenario, list[Outcome]]:
        """More runs for the search, and the scenario with any better way of drawing runs that they show."""
        return scenario, list(self.runs(scenario, seed, indexes, meter))

    def vary(self, scenario: Scenario, rng: np.random.Generator) -> Scenario:
        """A scenario near this one, which also meets the claim's assumptions."""
        raise NotImplementedError

    def crossed(self, drawn: Scenario, parent: Scenario, rng: np.random.Generator) -> Scenario:
        """A new scenario, which may take from a good one whatever made that a real test."""
        return drawn

    def loosened(self, scenario: Scenario) -> Scenario | None:
        """The same at the largest failure chance that is claimed, where the fewest runs have power."""
        return None

    def stretched(self, scenario: Scenario, longest: int, rng: np.random.Generator) -> Scenario:
        """Much the same scenario, with a far longer run. Needed only with several `Statement.bands`."""
        return self.vary(scenario, rng)

    def simplifications(self, scenario: Scenario) -> Sequence[Sequence[Edit[Scenario]]]:
        """For each aspect of the scenario, edits that simplify it, the boldest first."""
        return []

    @abstractmethod
    def witness(self, scenario: Scenario, seed: int, index: int) -> Witness:
        """The scenario in words and as data, with one of its runs. The engine adds the evidence."""

    def calculation(self, lead: Lead[Scenario], meter: Meter) -> Calculation:
        """Needed only if leads are `calculated`. Leave out any charts that the meter has no time for."""
        raise NotImplementedError

    def restore(self, witness: Witness) -> Scenario:
        """The stored scenario. If this raises `Unreadable`, a replay searches again."""
        scenario: Scenario = decode(witness.scenario, (self.subject.__module__, "kwikcheck"))
        return scenario

    def untested(self, closest: Witness) -> str:
        """Why no scenario could have failed, and what would decide it. This one runs outside the workers."""
        return (
            "No run could have failed, so the claim was not tested. Either its limit was infinite, or "
            "the failure probability that it allows was 1 or more. Choose settings under which the claim "
            "says something."
        )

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
            f"(keep it on self, set in __init__), or a generator is not seeded (use {self.rng_name})"
        )
        return breach(cause, None, self.subject)
