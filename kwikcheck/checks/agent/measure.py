"""What a claim measures in one run, and the two forms that claims take."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from kwikcheck.agents.runner import Block, Reading
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.engine.randomness import Randomness
from kwikcheck.planning.mdp import Floats

ROUNDING = 1e-9


class Series(NamedTuple):
    """For each step of a block. The claim fails where `measured` is above `limits`."""

    measured: Floats
    limits: Floats


class Measure:
    quantity: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()  # optional methods that the agent must have

    def __init__(self, scenario: Scenario, agent: Any, randomness: Randomness) -> None:
        self.scenario, self.truth = scenario, scenario.setting.truth
        self.agent, self.randomness = agent, randomness
        self.reading = Reading()
        self.ratio = 0.0  # how much of the claim the run has used
        self.exposed = False  # whether the run could have failed
        self.unscorable = False  # whether the agent hides what the claim is about
        self.failed_at: int | None = None

    @classmethod
    def allowed(cls, scenario: Scenario) -> float:
        """The greatest mean of `value` if the claim is true."""
        return scenario.delta

    @classmethod
    def reach(cls, scenario: Scenario) -> float:
        """The most that any agent could use of the claim. At 1 or less, no run can fail."""
        return np.inf

    @property
    def value(self) -> float:
        return float(self.failed_at is not None)

    def add(self, block: Block) -> Series:
        series = self._measure(block)
        if (failing := series.measured > series.limits).any():
            self.failed_at = block.first + int(failing.argmax()) + 1
        return series

    def _measure(self, block: Block) -> Series:
        raise NotImplementedError


class Condition(Measure):
    """Something that must hold at every step."""

    def _note(self, used: Floats, exposed: Any) -> None:
        self.ratio = max(self.ratio, min(float(used.max()), 1e6))
        self.exposed |= bool(np.any(exposed))


class Total(Measure):
    """A sum over the run that must stay within the scenario's bound."""

    total = 0.0

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        """The greatest sum that a run could have."""
        return scenario.stop

    @classmethod
    def reach(cls, scenario: Scenario) -> float:
        return cls.most(scenario) / (scenario.bound * (1 + ROUNDING) + ROUNDING)

    def _accumulate(self, amounts: Any) -> Floats:
        sums: Floats = self.total + np.cumsum(amounts, dtype=float)
        self.total = float(sums[-1])
        return sums

    def _against_bound(self, sums: Floats) -> Series:
        bound = self.scenario.bound
        self.ratio = float(sums[-1]) / max(bound, 0.5)
        return Series(sums, np.full(len(sums), bound * (1 + ROUNDING) + ROUNDING))
