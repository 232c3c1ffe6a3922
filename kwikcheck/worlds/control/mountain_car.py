"""MountainCar and n-MountainCar (Nouri 2011, Appendix C.1), with Sutton's dynamics."""

import math

import numpy as np

from kwikcheck.errors import UsageError
from kwikcheck.prior import Array, Parents
from kwikcheck.runtime.jit import kernel
from kwikcheck.worlds.control.base import Actions, ControlWorld, Flags

_LEFT, _RIGHT, _GOAL, _TOP_SPEED = -1.2, 0.6, 0.5, 0.07
_VALLEY = -math.pi / 6


class MountainCar(ControlWorld):
    """The state is (x, v) of each of `n` cars. Only the first car has to reach the goal.

    Actions push the first car left, not at all, and right. `layout` seeds their order for the other cars.
    """

    def __init__(self, n: int = 1, layout: int = 0, cap: int = 300) -> None:
        if n < 1:
            raise UsageError(f"MountainCar needs at least 1 car, not n={n}.")
        self.n = n
        rng = np.random.default_rng(layout)
        pushes = [-1.0, 0.0, 1.0]
        self._pushes = np.array([pushes, *(rng.permutation(pushes) for _ in range(n - 1))])
        true_graph = self._graph([[car] for car in range(n)])
        super().__init__([_LEFT, -_TOP_SPEED] * n, [_RIGHT, _TOP_SPEED] * n, true_graph, cap)

    @property
    def conservative_parents(self) -> Parents:
        """Figure 4.11(a): each velocity depends also on the positions of the next n//2 cars."""
        return self._graph([[car + ahead for ahead in range(self.n // 2 + 1)] for car in range(self.n)])

    @property
    def wrong_parents(self) -> Parents:
        """Figure 4.11(b): each velocity depends on the next car's position, and not on its own car's."""
        return self._graph([[car + 1] for car in range(self.n)])

    def _graph(self, cars_behind_velocity: list[list[int]]) -> Parents:
        graph = []
        for car, others in enumerate(cars_behind_velocity):
            graph += [[2 * car, 2 * car + 1], sorted({2 * car + 1} | {2 * (o % self.n) for o in others})]
        return [graph] * 3

    def start(self, count: int, rng: np.random.Generator) -> Array:
        states = np.full((count, self.dim), _VALLEY)
        # The first car is drawn first, and the rest from a child, so that its starts do not depend on n.
        states[:, 1] = rng.normal(0, 0.005, count)
        others = np.random.default_rng(rng.integers(2**63))
        states[:, 3::2] = others.normal(0, 0.005, (count, self.n - 1))
        return states

    def move(self, states: Array, actions: Actions, rng: np.random.Generator) -> Array:
        return _drive(states, actions, self._pushes)

    def outcome(self, states: Array) -> tuple[Array, Flags]:
        return _outcome(states)


@kernel
def _drive(states: Array, actions: Actions, pushes: Array) -> Array:
    following = np.empty_like(states)
    for row in range(len(states)):
        for car in range(len(pushes)):
            x, v = states[row, 2 * car], states[row, 2 * car + 1]
            v += 0.001 * pushes[car, actions[row]] - 0.0025 * math.cos(3 * x)
            v = min(max(v, -_TOP_SPEED), _TOP_SPEED)
            x += v
            if not _LEFT < x < _RIGHT:
                x, v = min(max(x, _LEFT), _RIGHT), 0.0
            following[row, 2 * car], following[row, 2 * car + 1] = x, v
    return following


@kernel
def _outcome(states: Array) -> tuple[Array, Flags]:
    ended = states[:, 0] >= _GOAL
    return np.where(ended, 0.0, -1.0), ended
