"""Over a whole run: the boundaries that a count of heads must cross for a miss, and runs that cross them."""

from bisect import bisect_left
from typing import Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine.crossing import Crossing
from kwikcheck.checks.interval.calling import Caller
from kwikcheck.checks.interval.laws import Mixture, Normal
from kwikcheck.checks.interval.scenario import Boundaries
from kwikcheck.checks.interval.stage import Stage
from kwikcheck.checks.interval.walks import StudentCrossings, SumCrossings

_NEGLIGIBLE = 1e-9  # of delta
_STEPS_A_SAMPLE = 30  # the most that finding one boundary may take
_WORK_A_TOSS = 1.5  # in steps of a quick subject


def find_boundaries(stage: Stage, caller: Caller, rng: np.random.Generator) -> Boundaries | None:
    law = stage.law
    if isinstance(law, Normal):
        return _walks(stage).find(stage, caller, rng)
    if not (isinstance(law, Mixture) and law.faces is not None and law.noise):
        return None
    high, tails = (_fewest_to_miss(caller, law.faces[::side], stage, law.truth, side) for side in (1, -1))
    low = np.arange(stage.n + 1) - tails
    return Boundaries(np.minimum(low, high - 1), high)


def _fewest_to_miss(caller: Caller, faces: np.ndarray, stage: Stage, truth: float, side: int) -> np.ndarray:
    """For each n, the fewest of `faces[1]` with which the interval lies beyond the truth on that side.

    It follows the most extreme run that never misses, and so also serves a running intersection.
    """

    def misses(state: Any, n: int) -> bool:
        return side * (caller.read(state, n)[side < 0] - truth) > 0

    def evenly(count: int, n: int) -> Any:
        return caller.fed(faces[np.diff(np.arange(n + 1) * count // n)])

    boundary, count = np.arange(stage.n + 1) + 1, stage.first - 1  # nothing misses before the first look
    most = caller.steps + _STEPS_A_SAMPLE * stage.n
    state = caller.fed(faces[np.ones(count, int)])
    for n in range(stage.first, stage.n + 1):
        if (further := caller.extended(state, faces[1], n)) is None or caller.steps > most:
            break
        if not misses(further, n):
            state, count = further, count + 1
            continue
        state = caller.extended(state, faces[0], n)
        if misses(state, n):  # the boundary has come nearer, as it does at each look of a group design
            count = bisect_left(range(count), True, key=lambda fewer: misses(evenly(fewer, n), n)) - 1
            state = evenly(max(count, 0), n)
        boundary[n] = count + 1
        if count < 0:
            break
    return boundary


class CoinCrossings:
    def __init__(self, stage: Stage, model: Boundaries) -> None:
        assert isinstance(stage.law, Mixture)
        self._n = stage.n
        self._crossing = Crossing(stage.law.p, model.low, model.high, _NEGLIGIBLE * stage.delta)
        self.is_possible = self._crossing.chance > 1e-300
        self.work, self.work_a_run = _WORK_A_TOSS * stage.n, _WORK_A_TOSS * stage.n / 6

    def rates(self) -> Floats:
        """For each n, the chance of a crossing within the first n samples."""
        return np.cumsum(self._crossing.first_at)

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        if not self.is_possible:
            return np.zeros(self._n), 0.0
        return self._crossing.draw(rng, self._n), self._crossing.chance


def _walks(stage: Stage) -> type[SumCrossings]:
    return StudentCrossings if stage.scenario.method == "studentised" else SumCrossings


def crossings_of(stage: Stage, model: Boundaries) -> CoinCrossings | SumCrossings:
    return (_walks(stage) if isinstance(stage.law, Normal) else CoinCrossings)(stage, model)
