"""Keeping to a budget of time in large worlds, where building, solving and even one step are slow."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

import numpy as np

from kwikcheck.agents.runner import Block, Player
from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.checks.engine.property import Statement
from kwikcheck.planning.deadline import Overdue, until

_ENTRIES_AT_ONCE = 8_000_000  # a step may touch all of a world's, and so many take a moment
# Besides the search, a check builds and solves so many worlds, and starts so many runs.
_OTHER_WORLDS, _OTHER_RUNS = 2, 7
_SECONDS_TO_STORE = 4e-7  # each number of a witness's world
_LEAST_SEARCH, _NO_SEARCH = 0.1, 1e-9  # shares of the budget
VETTING_SHARE = 1 / 3  # of the budget; if one run of the vetting takes longer, there is no search


@dataclass(frozen=True)
class CostedStatement(Statement):
    """With what vetting and the witness will cost. These are 0 unless the worlds are large."""

    world_seconds: float = 0.0
    run_work: float = 0.0  # as a meter counts one run of the vetting
    stored: int = 0

    def seconds_to_search(self, seconds: float, pace: float) -> float:
        """What those leave of a budget."""
        if not self.run_work or seconds == math.inf:
            return seconds
        if (run := self.run_work * pace) > VETTING_SHARE * seconds:
            return _NO_SEARCH * seconds
        others = _OTHER_WORLDS * self.world_seconds + _OTHER_RUNS * run + _SECONDS_TO_STORE * self.stored
        return max(seconds - others, _LEAST_SEARCH * seconds)


@contextmanager
def in_time(meter: Meter) -> Iterator[None]:
    """Once the task's time is up, no world is built or solved any further, and no run starts."""
    try:
        with until(meter.deadline):
            yield
    except Overdue:
        raise OutOfTime(0) from None


def steps_at_once(entries: int) -> int:
    return max(_ENTRIES_AT_ONCE // entries, 1)


def next_block(player: Player, count: int, entries: int, deadline: float) -> Block:
    """A compiled loop cannot read the clock, so it plays a piece at a time. The run stays the same."""
    most = count if type(player) is Player or deadline == math.inf else steps_at_once(entries)
    pieces = []
    for first in range(0, count, most):
        pieces.append(player.advance(min(most, count - first), deadline))
        if monotonic() > deadline:
            raise OutOfTime(player.done)
    if len(pieces) == 1:
        return pieces[0]
    firsts, *columns = zip(*(vars(piece).values() for piece in pieces), strict=True)
    return Block(firsts[0], *(None if each[0] is None else np.concatenate(each) for each in columns))  # type: ignore[arg-type]
