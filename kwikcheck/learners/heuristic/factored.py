"""Outputs regressed apart: on given parents (Nouri 2011, Algorithm 7), or under learned metrics (DRE)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwikcheck.errors import UsageError
from kwikcheck.learners.heuristic.nearest import NearestKernel
from kwikcheck.learners.heuristic.regressor import Array, Changes, Indices, Samples, Shape, Tracker

LearnMetric = Callable[
    [Array, Array], Array
]  # (inputs, one output) -> a matrix with a row for each direction

_FIRST_FIT, _FIT_GROWTH = 15, 3
_FIT_SAMPLES = 150  # learning a metric costs their square


class _Group(NamedTuple):
    outputs: Indices
    inputs: NDArray[np.bool_]  # those that its metrics may use
    regressor: NearestKernel


class _GroupCache:
    """A group's estimates at fixed points. Points that agree on its inputs share one."""

    def __init__(self, group: _Group, points: Array, n_actions: int, delta: float) -> None:
        distinct, rows = np.unique(points * group.inputs, axis=0, return_inverse=True)
        self._slots = (rows.reshape(-1, 1) * n_actions + np.arange(n_actions)).ravel()
        self._changes = group.regressor.track(distinct, delta)
        self._means = np.zeros((len(distinct) * n_actions, len(group.outputs)))
        self._errors = np.full(len(self._means), np.inf)

    def refresh(self) -> NDArray[np.bool_]:
        """Which pairs have changed."""
        slots, means, errors = self._changes()
        changed = np.zeros(len(self._errors), dtype=bool)
        self._means[slots], self._errors[slots], changed[slots] = means, errors, True
        return changed.take(self._slots)

    def read(self, pairs: Indices) -> tuple[Array, Array]:
        slots = self._slots[pairs]
        return self._means.take(slots, axis=0), self._errors[slots]


class Factored:
    """One `NearestKernel` for each group of outputs. A pair's error is its worst group's.

    Eq. 4.29 sums the errors instead, which leaves little known: each is at least 0.27 at δ = 0.1.
    """

    def __init__(self, shape: Shape, groups: Sequence[_Group]) -> None:
        self._shape, self._groups = shape, groups
        self._order = np.concatenate([group.outputs for group in groups]).argsort()

    def add(self, point: Array, action: int, target: Array) -> None:
        for group in self._groups:
            group.regressor.add(point, action, target[group.outputs])

    def estimate(self, points: Array, delta: float) -> tuple[Array, Array]:
        return self._join([group.regressor.estimate(points, delta) for group in self._groups])

    def track(self, points: Array, delta: float) -> Tracker:
        caches = [_GroupCache(group, points, self._shape.n_actions, delta) for group in self._groups]

        def changes() -> Changes:
            pairs = np.flatnonzero(np.any([cache.refresh() for cache in caches], axis=0))
            return Changes(pairs, *self._join([cache.read(pairs) for cache in caches]))

        return changes

    def _join(self, estimates: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        means, errors = zip(*estimates, strict=True)
        return np.concatenate(means, axis=1).take(self._order, axis=1), np.maximum.reduce(errors)


def on_parents(
    shape: Shape, parents: Sequence[Sequence[Sequence[int]]], width: float, c_t: float
) -> Factored:
    """`parents[action][output]` lists inputs. Outputs with the same parents share one search."""
    sharing: dict[tuple[tuple[int, ...], ...], list[int]] = {}
    for output in range(shape.out_dim):
        sharing.setdefault(tuple(tuple(sorted(set(graph[output]))) for graph in parents), []).append(output)
    groups = []
    for inputs_by_action, outputs in sharing.items():
        metrics = np.zeros((shape.n_actions, max(map(len, inputs_by_action)), shape.dim))
        for metric, inputs in zip(metrics, inputs_by_action, strict=True):
            metric[range(len(inputs)), list(inputs)] = 1.0
        regressor = NearestKernel(shape._replace(out_dim=len(outputs)), width, c_t, metrics)
        groups.append(_Group(np.array(outputs), metrics.sum(axis=(0, 1)) > 0, regressor))
    return Factored(shape, groups)


class LearnedMetrics(Factored):
    """Each action and output relearns its metric whenever its samples have tripled.

    A metric is scaled to stretch no direction, since on noiseless data the best predictor is so narrow
    that nothing would ever be known.
    """

    def __init__(self, shape: Shape, learn_metric: LearnMetric, width: float, c_t: float) -> None:
        one_output, every_input = shape._replace(out_dim=1), np.ones(shape.dim, dtype=bool)
        groups = [
            _Group(np.array([output]), every_input, NearestKernel(one_output, width, c_t))
            for output in range(shape.out_dim)
        ]
        super().__init__(shape, groups)
        self._learn_metric, self._samples = learn_metric, Samples(shape)
        self._next_fit = [_FIRST_FIT] * shape.n_actions

    def add(self, point: Array, action: int, target: Array) -> None:
        super().add(point, action, target)
        self._samples.add(point, action, target)
        if self._samples.counts[action] == self._next_fit[action]:
            self._next_fit[action] *= _FIT_GROWTH
            self._refit(action)

    def _refit(self, action: int) -> None:
        (inputs, targets), dim = self._samples.of(action), self._shape.dim
        spread_out = np.linspace(0, len(inputs) - 1, min(len(inputs), _FIT_SAMPLES)).astype(int)
        for output, group in enumerate(self._groups):
            learned = np.atleast_2d(self._learn_metric(inputs[spread_out], targets[spread_out, output]))
            if learned.shape[1:] != (dim,) or len(learned) > dim or not np.isfinite(learned).all():
                raise UsageError(
                    f"learn_metric must give a finite matrix of {dim} columns and at most {dim} rows; "
                    f"it gave shape {learned.shape}."
                )
            metric = np.zeros((dim, dim))
            if learned.any():
                metric[: len(learned)] = learned / np.linalg.norm(learned, 2)
            group.regressor.change_metric(action, metric, inputs)
