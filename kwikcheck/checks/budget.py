"""What a check may spend: seconds, or learner steps. Under a step budget no decision reads a clock."""

import math
import re
from dataclasses import dataclass, field
from time import monotonic

from kwikcheck.errors import UsageError

_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600}
# What setting up a run and drawing a scenario cost, in steps of a quick learner.
RUN_OVERHEAD, SCENARIO_OVERHEAD = 6, 80


@dataclass(frozen=True)
class Budget:
    amount: float
    timed: bool

    @classmethod
    def parse(cls, given: str | float) -> "Budget":
        match = re.fullmatch(r"(\d[\d_]*\.?\d*(?:e\+?\d+)?|\.\d+)\s*(s|min|m|h)?", str(given).strip().lower())
        amount = float(re.sub("_", "", match[1])) if match else 0
        if match is None or not 0 < amount < math.inf or (not match[2] and amount % 1):
            raise UsageError(
                f"The budget must be a time (30s, 5m) or a number of steps (500000), not {given!r}."
            )
        return cls(amount * _SECONDS.get(match[2], 1), timed=bool(match[2]))

    def __str__(self) -> str:
        return f"{self.amount:g}s" if self.timed else f"{self.amount:.0f}"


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
