"""What a check may spend, and the count of what it has spent.

Work is counted in steps of the subject, also under a budget of time, where the clock only says when to stop.
So a timed check makes the same choices as one that is given the steps which it came to.
"""

import math
import random
from dataclasses import dataclass
from time import monotonic, process_time, time

RUN_OVERHEAD, SCENARIO_OVERHEAD = 12, 50  # what setting them up costs, in steps of a quick Python subject
_SEED_BITS = 52  # JSON readers keep 53
_SLOW_RUN_SECONDS, _SLOW_RUN_FACTOR = 0.05, 3


def new_seed(rng: random.Random) -> int:
    return rng.getrandbits(_SEED_BITS)


class OutOfTime(Exception):
    """A run passed `Meter.run_deadline`. `reached` is how far it got, as the claim measures a run."""

    def __init__(self, steps: int, reached: dict[str, int] | None = None) -> None:
        super().__init__(steps, reached)
        self.steps, self.reached = steps, reached or {"steps": steps}


@dataclass
class Meter:
    """One task's work, and its limits."""

    allowance: float = math.inf  # in steps, overheads included
    longest: int = 10**12  # the most steps that a new scenario's run may have
    scale: float = 1.0  # this subject's steps in the time of one step of a quick Python subject
    # These three are finite only under a budget of time.
    deadline: float = math.inf  # by the calendar clock, which a cluster shares
    run_seconds: float = math.inf
    pace: float = math.inf  # the subject's usual seconds a step
    spent: float = 0.0
    steps: int = 0
    runs: int = 0
    scenarios: int = 0
    cut_at: float = math.inf  # the fewest steps after which a run was too slow to finish
    _run_began: float = math.inf

    @property
    def exhausted(self) -> bool:
        return self.spent >= self.allowance or time() > self.deadline

    def run_deadline(self) -> float:
        """Call this as a run begins. Once `time.monotonic` passes it, the run should raise `OutOfTime`."""
        self._run_began = process_time()
        return monotonic() + min(self.run_seconds, self.deadline - time())

    def count_run(self, steps: int) -> None:
        """A subject that slows as it learns pays for the time, or its long runs would crowd out the rest."""
        seconds, self._run_began = process_time() - self._run_began, math.inf
        by_clock = seconds / (_SLOW_RUN_FACTOR * self.pace) if seconds > _SLOW_RUN_SECONDS else 0.0
        self.steps, self.runs = self.steps + steps, self.runs + 1
        self.spent += max(steps, by_clock) + RUN_OVERHEAD * self.scale

    def add(self, other: "Meter") -> None:
        for name in ("spent", "steps", "runs", "scenarios"):
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def charge(self, work: float) -> None:
        """For a calculation that takes about as long as so many steps of a quick Python subject."""
        self.spent += work * self.scale
