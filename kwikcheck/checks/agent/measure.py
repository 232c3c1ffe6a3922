"""What a claim measures in one run, and the forms that claims take."""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kwikcheck.agents.runner import Block, Reading
from kwikcheck.arrays import Floats
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.engine.randomness import Randomness
from kwikcheck.results.check import Facts, Mean

ROUNDING = 1e-9
MARGIN_SHARE = 0.1  # a margin for luck fails with this share of delta
_LARGEST_RATIO = 1e6
_HOPE = 2.0  # a run is abandoned if it would miss its bound at this many times its latest pace
_NEGLIGIBLE = 0.05  # of the bound on a mean


class Series(NamedTuple):
    """For each step of a block. The claim fails where `measured` is above `limits`."""

    measured: Floats
    limits: Floats


class Measure:
    """One statistic of a run. If the claim is true, the mean of `value` is at most `allowed`."""

    name: ClassVar[str] = "condition"
    quantity: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ("act", "update")  # the methods that the agent must have
    averaged: ClassVar[bool] = False  # no single run fails
    looks_ahead: ClassVar[bool] = False  # a step's failure may rest on the later steps of its block

    def __init__(self, scenario: Scenario, agent: Any, randomness: Randomness) -> None:
        self.scenario, self.truth = scenario, scenario.setting.truth
        self.agent, self.randomness = agent, randomness
        self.reading = Reading()
        self.ratio = 0.0  # how much of the claim the run has used
        self.peak_at = 0  # the step at which it first used that much
        self.exposed = False  # whether this agent could have failed
        self.failed_at: int | None = None

    @classmethod
    def allowed(cls, scenario: Scenario) -> float:
        return scenario.delta

    @classmethod
    def reach(cls, scenario: Scenario) -> float:
        """The most that any agent could use of the claim. At 1 or less, no run can fail."""
        return np.inf

    @classmethod
    def length(cls, scenario: Scenario) -> int:
        """The most steps that a run takes."""
        return scenario.stop

    @classmethod
    def mean(cls, scenario: Scenario) -> Mean | None:
        return None

    @property
    def amount(self) -> float:
        """Of what the claim's bound limits; NaN if the run did not show it."""
        return math.nan

    def facts(self) -> Facts:
        """What a reader of a witness should know of the run's end."""
        return {}

    @property
    def value(self) -> float:
        return float(self.failed_at is not None)

    def is_hopeless(self, block: Block) -> bool:
        """Ending a run early can only lower its value, so this needs no proof."""
        return False

    def add(self, block: Block) -> Series:
        series = measured, limits = self._measure(block)
        if (failing := measured > limits).any():
            end = int(failing.argmax()) + 1
            self.failed_at, measured, limits = block.first + end, measured[:end], limits[:end]
        ratios = measured / limits
        if ratios[peak := int(ratios.argmax())] > self.ratio:
            self.ratio, self.peak_at = min(float(ratios[peak]), _LARGEST_RATIO), block.first + peak + 1
        return series

    def _measure(self, block: Block) -> Series:
        raise NotImplementedError


class Total(Measure):
    """A sum over the run that must stay within a limit."""

    total = _before = 0.0  # after and before the latest block

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        """The greatest sum that a run could have."""
        return scenario.stop

    @classmethod
    def limit(cls, scenario: Scenario) -> float:
        return scenario.bound

    @classmethod
    def reach(cls, scenario: Scenario) -> float:
        return cls.most(scenario) / with_rounding(cls.limit(scenario))

    @property
    def amount(self) -> float:
        return self.total

    def is_hopeless(self, block: Block) -> bool:
        return self.total + _HOPE * self._still_to_come(block) < self.limit(self.scenario)

    def projected(self, block: Block) -> float:
        """The sum at the run's end, if it kept the pace of this block."""
        return self.total + self._still_to_come(block)

    def forecast(self, block: Block) -> None:
        """Guess that the run would keep its pace to the end. This steers the search, and no bet is on it."""
        self.total = self.projected(block)
        self.ratio = min(self.total / with_rounding(self.limit(self.scenario)), _LARGEST_RATIO)
        if self.ratio > 1 and not self.averaged:
            self.failed_at = int(self.scenario.stop / self.ratio) + 1

    def _still_to_come(self, block: Block) -> float:
        """At the pace of this block."""
        return (self.total - self._before) * ((self.scenario.stop - block.first) / len(block) - 1)

    def _increments(self, block: Block) -> Any:
        """What each step adds to the sum."""
        raise NotImplementedError

    def _measure(self, block: Block) -> Series:
        increments = np.asarray(self._increments(block), dtype=float)
        # Summing is slow, and for most of a good agent's run there is nothing to add.
        sums: Floats = self.total + (np.cumsum(increments) if increments.any() else increments)
        self._before, self.total = self.total, float(sums[-1])
        return Series(sums, np.full(len(sums), with_rounding(self.limit(self.scenario))))


class MeanTotal(Total):
    """A sum that is never negative, and whose mean must stay within a limit. Values are sums over a scale."""

    name, averaged = "mean", True
    meaning: ClassVar[str]

    @classmethod
    def scale(cls, scenario: Scenario) -> float:
        """Values are cut off at 1, which only lowers their mean."""
        raise NotImplementedError

    @classmethod
    def allowed(cls, scenario: Scenario) -> float:
        return min(with_rounding(cls.limit(scenario) / cls.scale(scenario)), 1.0)

    @classmethod
    def mean(cls, scenario: Scenario) -> Mean | None:
        if cls.allowed(scenario) == 1:
            return None
        return Mean(quantity=cls.meaning, scale=cls.scale(scenario), limit=cls.limit(scenario))

    @property
    def value(self) -> float:
        return min(self.total / self.scale(self.scenario), 1.0)

    def is_hopeless(self, block: Block) -> bool:
        return self._still_to_come(block) < _NEGLIGIBLE * self.limit(self.scenario)

    def add(self, block: Block) -> Series:
        series = self._measure(block)
        self.ratio = min(self.total / series.limits[-1], _LARGEST_RATIO)
        self.peak_at = self.scenario.stop
        return series


def with_rounding(limit: float) -> float:
    return limit * (1 + ROUNDING) + ROUNDING


def freedman_margin(variance: float, largest: float, chance: float) -> float:
    """A martingale with steps up to `largest` gets this high within that variance with at most this chance.

    Freedman 1975, Theorem 1.6.
    """
    log = -math.log(chance)
    return math.sqrt(2 * variance * log) + 2 * largest * log / 3 if largest else 0.0
