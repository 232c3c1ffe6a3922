"""Q-learning with CMAC, or tile coding (Sutton and Barto 1998, section 8.4), and a random baseline."""

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.agents.control.base import ContinuousAgent, Decision, best_action
from kwikcheck.agents.control.task import Array, Ceiling, Task, first_given, require_shares
from kwikcheck.contracts import Spec
from kwikcheck.learners.heuristic.regressor import Indices, require_positive
from kwikcheck.runtime.jit import kernel

_TABLE_BITS = 17  # tiles are hashed into a table of this size, whatever the dimension
_TRACE_FLOOR = 0.01
_GAMMA = 0.99


class CmacQLearning(ContinuousAgent):
    """Watkins's Q(λ) over `tilings` shifted grids of `tiles` tiles an axis. Values start at V_max.

    By default a grid has about 25 tiles in all, and at least 2 an axis.
    """

    def __init__(
        self,
        task: Task | Spec,
        *,
        tiles: int | None = None,
        tilings: int = 16,
        step_size: float = 0.3,
        trace_decay: float = 0.9,
        random_share: float = 0.01,
        gamma: float | None = None,
    ) -> None:
        super().__init__(task)
        task = self.task
        gamma = first_given(gamma, task.gamma, _GAMMA)
        tiles = max(2, round(25 ** (1 / task.dim))) if tiles is None else tiles
        require_positive(tiles=tiles, tilings=tilings, step_size=step_size)
        require_shares(trace_decay=trace_decay, random_share=random_share, gamma=gamma)
        self._tiles, self._gamma, self._random_share = float(tiles), gamma, random_share
        # Odd multiples keep the tilings from lining up along the diagonal.
        self._offsets = np.outer(np.arange(tilings), 2 * np.arange(task.dim) + 1) / tilings % 1
        self._weights = np.zeros((2**_TABLE_BITS, task.n_actions))
        shares = (gamma * trace_decay) ** np.arange(1000)
        self._step_sizes = step_size / tilings * shares[shares > _TRACE_FLOOR]
        self._trail = np.zeros((len(self._step_sizes), tilings), dtype=np.int64)  # a ring of recent weights
        self._steps, self._ceiling = 0, Ceiling(task, gamma)

    def decide(self, state: ArrayLike) -> Decision:
        _, q_values = self._look_up(state)
        action, rng = best_action(q_values, self.task.rng), self.task.rng
        if rng.random() < self._random_share:
            action, self._steps = int(rng.integers(len(q_values))), 0  # the trace ends at a random action
        return Decision(action, q_values[action])

    def _learn(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, terminated: bool
    ) -> None:
        self._ceiling.observe(reward, terminated)
        rows, q_values = self._look_up(state)
        onward = 0.0 if terminated else max(self._look_up(next_state)[1].tolist())
        self._trail[self._steps % len(self._trail)] = rows * len(q_values) + action
        self._steps += 1
        error = reward + self._gamma * onward - q_values[action]
        _credit(self._weights.ravel(), self._trail, self._steps, self._step_sizes, error)

    def end_episode(self) -> None:
        self._steps = 0

    def _look_up(self, state: ArrayLike) -> tuple[Indices, Array]:
        return _look_up(
            self._weights, self._offsets, self._tiles, self.task.scale(state), self._ceiling.value
        )


class RandomAgent(ContinuousAgent):
    def policy(self, state: ArrayLike) -> Array:
        return np.full(self.task.n_actions, 1 / self.task.n_actions)

    def decide(self, state: ArrayLike) -> Decision:
        return Decision(int(self.task.rng.random() * self.task.n_actions))

    def _learn(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, terminated: bool
    ) -> None:
        pass


@kernel
def _look_up(
    weights: Array, offsets: Array, tiles: float, point: Array, base: float
) -> tuple[Indices, Array]:
    """Each tiling's row of `weights`, and their sum added to `base`."""
    rows, q_values = np.empty(len(offsets), dtype=np.int64), np.full(weights.shape[1], base)
    for tiling in range(len(offsets)):
        key = np.uint64(tiling + 1)
        for axis in range(len(point)):
            tile = np.uint64(max(point[axis] * tiles + offsets[tiling, axis], 0.0))
            key = (key * np.uint64(1_000_003) + tile) * np.uint64(0x9E3779B97F4A7C15)
        rows[tiling] = key >> np.uint64(64 - _TABLE_BITS)
        for action in range(len(q_values)):
            q_values[action] += weights[rows[tiling], action]
    return rows, q_values


@kernel
def _credit(weights: Array, trail: Indices, steps: int, step_sizes: Array, error: float) -> None:
    """Replacing traces: a weight met several times is moved once, as of its latest use."""
    ages, tilings = min(steps, len(trail)), trail.shape[1]
    moved = np.empty((ages, tilings))
    for age in range(ages):
        for tiling, weight in enumerate(trail[(steps - 1 - age) % len(trail)]):
            moved[age, tiling] = weights[weight] + step_sizes[age] * error
    for age in range(ages - 1, -1, -1):
        for tiling, weight in enumerate(trail[(steps - 1 - age) % len(trail)]):
            weights[weight] = moved[age, tiling]
