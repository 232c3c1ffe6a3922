"""What a check may spend: seconds, or learner steps. Under a step budget no decision reads a clock."""

import math
from dataclasses import dataclass, field
from time import monotonic

from kwikcheck.runtime.budget import Budget

# What setting up a run and drawing a scenario cost, in steps of a quick learner.
RUN_OVERHEAD, SCENARIO_OVERHEAD = 6, 80


@dataclass
class Meter:
    """One task's work, against its allowance in seconds or steps."""

    timed: bool
    allowance: float = math.inf
    steps: int = 0
    runs: int = 0
    scenarios: int = 0
    seconds: float = 0.0
    _started: float = field(default_factory=monotonic)

    def count_run(self, steps: int) -> None:
        self.steps += steps
        self.runs += 1
        self.seconds = monotonic() - self._started

    @property
    def spent(self) -> float:
        if self.timed:
            return self.seconds
        return self.steps + RUN_OVERHEAD * self.runs + SCENARIO_OVERHEAD * self.scenarios

    @property
    def exhausted(self) -> bool:
        return self.spent >= self.allowance


class Account:
    """A whole check's work. Amounts are learner steps, or seconds summed over the workers."""

    def __init__(self, budget: Budget, jobs: int) -> None:
        self.budget, self.timed = budget, budget.timed
        self._rate = jobs if budget.timed else 1
        self.original = self.total = budget.amount * self._rate
        self.steps = self.runs = self.scenarios = 0
        self._started = monotonic()

    def charge(self, meter: Meter) -> None:
        self.steps += meter.steps
        self.runs += meter.runs
        self.scenarios += meter.scenarios

    @property
    def seconds(self) -> float:
        return monotonic() - self._started

    @property
    def spent(self) -> float:
        return self.seconds * self._rate if self.timed else self.steps

    @property
    def left(self) -> float:
        return self.total - self.spent

    def grant(self, amount: float) -> None:
        """More to spend: for time that went on imports and compilation, or for a further search."""
        self.total += amount
