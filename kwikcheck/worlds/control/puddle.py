"""PuddleWorld, WarpedWorld and their n-dimensional forms (Nouri 2011, Appendices C.2 and C.3)."""

import math

import numpy as np

from kwikcheck.errors import UsageError
from kwikcheck.prior import Array, Parents
from kwikcheck.runtime.jit import kernel
from kwikcheck.worlds.control.base import Actions, ControlWorld, Flags

_NOISE_SD, _PUDDLE_RADIUS = 0.01, 0.1


class PuddleWorld(ControlWorld):
    """A walk in [0, 1]^n. Actions 2i and 2i + 1 go up and down axis i; only the first two axes matter."""

    def __init__(self, n: int = 2, cap: int = 300) -> None:
        if n < 2:
            raise UsageError(f"{type(self).__name__} needs at least 2 dimensions, not n={n}.")
        super().__init__(np.zeros(n), np.ones(n), self._graph(n), cap)
        self._stride, self._stride_slopes = 0.05, np.zeros(n)

    def _graph(self, n: int) -> Parents:
        return [[[variable] for variable in range(n)]] * (2 * n)

    def start(self, count: int, rng: np.random.Generator) -> Array:
        states = np.empty((count, self.dim))
        waiting = np.arange(count)
        while len(waiting):
            states[waiting, :2] = rng.random((len(waiting), 2))
            waiting = waiting[_outcome(states[waiting])[0] != -1.0]  # in the goal or a puddle
        # The rest come from a child, so that the first two do not depend on n.
        states[:, 2:] = np.random.default_rng(rng.integers(2**63)).random((count, self.dim - 2))
        return states

    def move(self, states: Array, actions: Actions, rng: np.random.Generator) -> Array:
        return _walk(states, actions, rng.standard_normal(states.shape), self._stride, self._stride_slopes)

    def outcome(self, states: Array) -> tuple[Array, Flags]:
        return _outcome(states)


class WarpedWorld(PuddleWorld):
    """PuddleWorld with a stride of C·s, where C = (0.01, 0.02, ...).

    Appendix C.3 prints s' = C·s, which sends every state to near 0; section 5.6 describes this stride.
    """

    def __init__(self, n: int = 2, cap: int = 300) -> None:
        super().__init__(n, cap)
        self._stride, self._stride_slopes = 0.0, np.linspace(0.01, 0.01 * n, n)

    def _graph(self, n: int) -> Parents:
        return [
            [list(range(n)) if variable == action // 2 else [variable] for variable in range(n)]
            for action in range(2 * n)
        ]


@kernel
def _walk(states: Array, actions: Actions, noise: Array, stride: float, slopes: Array) -> Array:
    following = states + _NOISE_SD * noise
    for row in range(len(states)):
        length = stride
        for axis in range(len(slopes)):
            length += slopes[axis] * states[row, axis]
        following[row, actions[row] // 2] += -length if actions[row] % 2 else length
    return np.minimum(np.maximum(following, 0.0), 1.0)


@kernel
def _outcome(states: Array) -> tuple[Array, Flags]:
    rewards, ended = np.empty(len(states)), np.empty(len(states), dtype=np.bool_)
    for row in range(len(states)):
        x, y = states[row, 0], states[row, 1]
        to_level = (x - min(max(x, 0.1), 0.45)) ** 2 + (y - 0.75) ** 2
        to_upright = (x - 0.45) ** 2 + (y - min(max(y, 0.4), 0.8)) ** 2
        depth = max(_PUDDLE_RADIUS - math.sqrt(min(to_level, to_upright)), 0.0)
        ended[row] = x + y >= 1.9
        rewards[row] = 0.0 if ended[row] else -1.0 - 400.0 * depth
    return rewards, ended
