"""Turning a model that is fitted to a batch into an online learner."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError

Array = NDArray[np.float64]


class Model(Protocol):
    """What is known of one action."""

    def predict(self, point: Array, delta: float) -> tuple[Array, float]: ...

    def add(self, point: Array, sample: Array) -> None:
        """Use a sample that arrives between fits. By default it waits for the next fit."""
        return


Fit = Callable[[Array, Array], Model]


class Refitted:
    """Fits an action's model anew whenever its samples have grown by the factor `growth`."""

    def __init__(self, spec: Spec, fit: Fit, growth: float, least_samples: int = 1) -> None:
        if not 1 <= growth < math.inf:
            raise UsageError(f"growth must be at least 1 and finite, not {growth}.")
        self._fit, self._growth = fit, growth
        self._out_dim: int = getattr(spec, "out_dim", spec.dim)
        self._samples: list[list[tuple[Array, Array]]] = [[] for _ in range(spec.n_actions)]
        self._due = [float(least_samples)] * spec.n_actions
        self._models: dict[int, Model] = {}

    def predict(self, state: ArrayLike, action: int, delta: float) -> tuple[Array, float]:
        samples = self._samples[action]
        if len(samples) >= self._due[action]:
            self._models[action] = self._fit(*map(np.array, zip(*samples, strict=True)))
            self._due[action] = max(len(samples) + 1, len(samples) * self._growth)
        if action not in self._models:
            return np.zeros(self._out_dim), math.inf
        return self._models[action].predict(_vector(state), delta)

    def update(self, state: ArrayLike, action: int, next_state: ArrayLike) -> None:
        pair = _vector(state), _vector(next_state)
        self._samples[action].append(pair)
        if action in self._models:
            self._models[action].add(*pair)


@dataclass(frozen=True)
class EachOutput(Model):
    """One model for each output. Their widths combine by the vector norm of this `order`."""

    models: Sequence[Model]
    order: float = 2

    @classmethod
    def fit(cls, fit_one: Fit, inputs: Array, outputs: Array, order: float = 2) -> "EachOutput":
        return cls([fit_one(inputs, column[:, None]) for column in outputs.T], order)

    def predict(self, point: Array, delta: float) -> tuple[Array, float]:
        share = delta / len(self.models)
        estimates, widths = zip(*(model.predict(point, share) for model in self.models), strict=True)
        return np.concatenate(estimates), float(np.linalg.norm(widths, self.order))

    def add(self, point: Array, sample: Array) -> None:
        for model, value in zip(self.models, sample[:, None], strict=True):
            model.add(point, value)


def thinned(inputs: Array, outputs: Array, most: int) -> tuple[Array, Array]:
    """At most `most` samples, evenly spaced in time."""
    kept = np.linspace(0, len(inputs) - 1, min(most, len(inputs))).astype(int)
    return inputs[kept], outputs[kept]


def _vector(value: ArrayLike) -> Array:
    return np.array(value, dtype=float, ndmin=1)
