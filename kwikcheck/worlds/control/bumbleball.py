"""A simulation after the Bumbleball robot task (Nouri 2011, Appendix C.4). Its numbers are our own."""

import math

import numpy as np

from kwikcheck.prior import Array
from kwikcheck.runtime.jit import kernel
from kwikcheck.worlds.control.base import Actions, ControlWorld, Flags

# Table 4.1's random robot lost 24,269 in 3,000 steps with 533 collisions: about 40 for each.
COLLISION_COST = 40.0
_COLLISION_RADIUS, _GOAL_RADIUS, _GOAL = 0.2, 0.15, 0.85
_NOISE_SD = np.array([0.01, 0.01, 0.05, 0.03, 0.03])
# Each gait's step ahead, step to the left, and turn to the left.
_GAITS = np.array(
    [[0.1, 0, 0], [-0.06, 0, 0], [0, 0, -math.pi / 6], [0, 0, math.pi / 6], [0, 0.05, 0], [0, -0.05, 0]]
)


class Bumbleball(ControlWorld):
    """A robot (x, y, heading) crosses the unit square and avoids a ball (x, y) that walks at random.

    Actions: forward, backward, turn right, turn left, strafe left, strafe right.
    """

    reward_variables = (0, 1, 3, 4)
    periodic = (2,)

    def __init__(self, cap: int = 100) -> None:
        graph = [[0, 2], [1, 2], [2], [3], [4]]
        super().__init__([0, 0, -math.pi, 0, 0], [1, 1, math.pi, 1, 1], [graph] * len(_GAITS), cap)

    def start(self, count: int, rng: np.random.Generator) -> Array:
        return rng.uniform([0, 0, -math.pi, 0.35, 0.35], [0.2, 0.2, math.pi, 0.65, 0.65], (count, 5))

    def move(self, states: Array, actions: Actions, rng: np.random.Generator) -> Array:
        return _walk(states, actions, rng.standard_normal(states.shape))

    def outcome(self, states: Array) -> tuple[Array, Flags]:
        return _outcome(states)


@kernel
def _walk(states: Array, actions: Actions, noise: Array) -> Array:
    following: Array = states + _NOISE_SD * noise
    for row in range(len(states)):
        ahead, left, turn = _GAITS[actions[row]]
        cos, sin = math.cos(states[row, 2]), math.sin(states[row, 2])
        following[row, 0] += ahead * cos - left * sin
        following[row, 1] += ahead * sin + left * cos
        following[row, 2] = (following[row, 2] + turn + math.pi) % (2 * math.pi) - math.pi
        for position in (0, 1, 3, 4):
            following[row, position] = min(max(following[row, position], 0.0), 1.0)
    return following


@kernel
def _outcome(states: Array) -> tuple[Array, Flags]:
    x, y = states[:, 0], states[:, 1]
    ended = (x - _GOAL) ** 2 + (y - _GOAL) ** 2 <= _GOAL_RADIUS**2
    collided = (x - states[:, 3]) ** 2 + (y - states[:, 4]) ** 2 <= _COLLISION_RADIUS**2
    return ended - 1.0 - COLLISION_COST * collided, ended
