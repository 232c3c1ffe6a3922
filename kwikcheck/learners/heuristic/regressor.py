"""The interface between a planning agent and its model: estimates for many points and all actions at once."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kwikcheck.errors import UsageError

Array = NDArray[np.float64]
Indices = NDArray[np.int64]


class Shape(NamedTuple):
    dim: int
    out_dim: int
    n_actions: int


class Changes(NamedTuple):
    """New estimates of some pairs. A pair is numbered point·n_actions + action."""

    pairs: Indices
    means: Array
    errors: Array


Tracker = Callable[[], Changes]


class Regressor(Protocol):
    """Inputs lie in the unit cube. An error of 1 or more means that nothing is known."""

    def add(self, point: Array, action: int, target: Array) -> None: ...

    def estimate(self, points: Array, delta: float) -> tuple[Array, Array]:
        """Means [pair, output] and stated errors [pair]."""

    def track(self, points: Array, delta: float) -> Tracker:
        """A function that tells which estimates at these points have changed since its last call."""


class Samples:
    """Each action's inputs [action, variable, sample] and targets [action, sample, output], growing."""

    def __init__(self, shape: Shape) -> None:
        self.counts: Indices = np.zeros(shape.n_actions, dtype=np.int64)
        self.inputs = np.zeros((shape.n_actions, shape.dim, 64))
        self.targets = np.zeros((shape.n_actions, 64, shape.out_dim))

    def add(self, point: Array, action: int, target: Array) -> None:
        count = self.counts[action]
        if count == self.targets.shape[1]:
            self.inputs = np.concatenate([self.inputs, np.zeros_like(self.inputs)], axis=2)
            self.targets = np.concatenate([self.targets, np.zeros_like(self.targets)], axis=1)
        self.inputs[action, :, count], self.targets[action, count] = point, target
        self.counts[action] = count + 1

    def of(self, action: int) -> tuple[Array, Array]:
        """One action's inputs and targets, a row for each sample."""
        count = self.counts[action]
        return self.inputs[action, :, :count].T, self.targets[action, :count]


def require_positive(**settings: float) -> None:
    for name, value in settings.items():
        if not value > 0:
            raise UsageError(f"{name} must be positive, not {value}.")
