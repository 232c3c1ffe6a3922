"""Outputs regressed apart: on given parents (Nouri 2011, Algorithm 7), or under learned metrics (DRE)."""

from collections.abc import Callable, Sequence

import numpy as np

from kwikcheck.learners.heuristic.nearest import NearestKernel
from kwikcheck.learners.heuristic.regressor import Array, Changes, Indices, Samples, Shape, Tracker

LearnMetric = Callable[
    [Array, Array], Array
]  # (inputs, one output) -> a matrix with a row for each direction

_FIRST_FIT, _FIT_GROWTH, _LAST_FIT, _FIT_SAMPLES = 15, 3, 1500, 150


class Factored:
    """One `NearestKernel` for each group of outputs. A pair's error is its worst group's.

    Eq. 4.29 sums the errors instead, which leaves nothing known: each is at least 0.27 at δ = 0.1.
    """

    def __init__(self, shape: Shape, groups: Sequence[tuple[Indices, NearestKernel]]) -> None:
        self._shape, self._groups = shape, groups

    def add(self, point: Array, action: int, target: Array) -> None:
        for outputs, regressor in self._groups:
            regressor.add(point, action, target[outputs])

    def estimate(self, points: Array, delta: float) -> tuple[Array, Array]:
        means = np.empty((len(points) * self._shape.n_actions, self._shape.out_dim))
        errors = np.empty((len(self._groups), len(means)))
        for group, (outputs, regressor) in enumerate(self._groups):
            means[:, outputs], errors[group] = regressor.estimate(points, delta)
        return means, errors.max(axis=0)

    def track(self, points: Array, delta: float) -> Tracker:
        trackers = [regressor.track(points, delta) for _, regressor in self._groups]
        means = np.zeros((len(points) * self._shape.n_actions, self._shape.out_dim))
        errors = np.full((len(self._groups), len(means)), np.inf)

        def changes() -> Changes:
            changed = np.zeros(len(means), dtype=bool)
            for group, ((outputs, _), tracker) in enumerate(zip(self._groups, trackers, strict=True)):
                pairs, new_means, new_errors = tracker()
                means[pairs[:, None], outputs], errors[group, pairs], changed[pairs] = (
                    new_means,
                    new_errors,
                    True,
                )
            pairs = np.flatnonzero(changed)
            return Changes(pairs, means.take(pairs, axis=0), errors.take(pairs, axis=1).max(axis=0))

        return changes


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
        groups.append((np.array(outputs), regressor))
    return Factored(shape, groups)


class LearnedMetrics(Factored):
    """Each action and output relearns its metric whenever its samples have tripled.

    A metric is scaled to stretch no direction, since on noiseless data the best predictor is so narrow
    that nothing would ever be known.
    """

    def __init__(self, shape: Shape, learn_metric: LearnMetric, width: float, c_t: float) -> None:
        one_output = shape._replace(out_dim=1)
        super().__init__(
            shape, [(np.array([j]), NearestKernel(one_output, width, c_t)) for j in range(shape.out_dim)]
        )
        self._learn_metric, self._samples = learn_metric, Samples(shape)
        self._next_fit = [_FIRST_FIT] * shape.n_actions

    def add(self, point: Array, action: int, target: Array) -> None:
        super().add(point, action, target)
        self._samples.add(point, action, target)
        if self._samples.counts[action] == self._next_fit[action] <= _LAST_FIT:
            self._next_fit[action] *= _FIT_GROWTH
            self.refit(action)

    def refit(self, action: int) -> None:
        inputs, targets = self._samples.of(action)
        spread_out = np.linspace(0, len(inputs) - 1, min(len(inputs), _FIT_SAMPLES)).astype(int)
        for output, (_, regressor) in enumerate(self._groups):
            learned = self._learn_metric(inputs[spread_out], targets[spread_out, output])
            metric = np.zeros((self._shape.dim, self._shape.dim))
            if learned.any():
                metric[: len(learned)] = learned / np.linalg.norm(learned, 2)
            regressor.change_metric(action, metric, inputs)
