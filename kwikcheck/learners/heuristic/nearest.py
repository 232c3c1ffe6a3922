"""CKWIK-KR's estimate and loss (Nouri 2011, Eq. 4.3 and 4.4) under any linear metric, cached for planning."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwikcheck.learners.heuristic.kernel_sum import squared_distances
from kwikcheck.learners.heuristic.regressor import (
    Array,
    Changes,
    Indices,
    Samples,
    Shape,
    Tracker,
    require_positive,
)
from kwikcheck.learners.neighbours import choose_neighbours
from kwikcheck.runtime.jit import kernel

MAX_NEIGHBOURS = 20


class _Lists(NamedTuple):
    """For each pair, its nearest samples in order, and how many of them its estimate rests on."""

    distances: Array  # squared
    samples: NDArray[np.int32]
    used: Indices


class NearestKernel:
    """The stated error is Eq. 4.4's loss, which is not a valid bound.

    Action a measures distance by ‖metrics[a]·(x − x′)‖. By default that is the Euclidean distance.
    """

    def __init__(self, shape: Shape, width: float, c_t: float, metrics: Array | None = None) -> None:
        require_positive(width=width, c_t=c_t)
        self._width, self._c_t, self._n_actions = float(width), float(c_t), shape.n_actions
        self._metrics = np.tile(np.eye(shape.dim), (shape.n_actions, 1, 1)) if metrics is None else metrics
        self._samples = Samples(shape._replace(dim=self._metrics.shape[1]))
        self._revisions = np.zeros(shape.n_actions, dtype=np.int64)

    def add(self, point: Array, action: int, target: Array) -> None:
        self._samples.add(self._metrics[action].dot(point), action, target)

    def change_metric(self, action: int, metric: Array, inputs: Array) -> None:
        """`inputs` are the points added for this action, in order."""
        self._metrics[action] = metric
        self._samples.inputs[action, :, : len(inputs)] = metric @ inputs.T
        self._revisions[action] += 1

    def estimate(self, points: Array, delta: float) -> tuple[Array, Array]:
        samples = self._samples
        return _estimate(
            points,
            self._metrics,
            samples.inputs,
            samples.targets,
            samples.counts,
            self._width,
            self._c_t,
            delta,
        )

    def track(self, points: Array, delta: float) -> Tracker:
        lists, samples = _no_neighbours(len(points) * self._n_actions), self._samples
        seen, revisions = np.zeros_like(samples.counts), self._revisions.copy()

        def changes() -> Changes:
            for action in np.flatnonzero(revisions != self._revisions):
                lists.distances[action :: self._n_actions], seen[action] = np.inf, 0
            pairs = _insert(lists, points, self._metrics, samples.inputs, seen, samples.counts)
            seen[:], revisions[:] = samples.counts, self._revisions
            return Changes(pairs, *_regress(lists, pairs, samples.targets, self._width, self._c_t, delta))

        return changes


@kernel
def _no_neighbours(n_pairs: int) -> _Lists:
    shape = (n_pairs, MAX_NEIGHBOURS)
    return _Lists(np.full(shape, np.inf), np.zeros(shape, dtype=np.int32), np.zeros(n_pairs, dtype=np.int64))


@kernel
def _insert(
    lists: _Lists, points: Array, metrics: Array, inputs: Array, seen: Indices, counts: Indices
) -> Indices:
    """Offer the unseen samples to every list, and return the pairs whose estimate that may change."""
    nearest, samples, used = lists
    n_actions, rank, dim = metrics.shape
    changed = np.zeros(len(used), dtype=np.bool_)
    mapped, distances = np.empty(rank), np.empty(np.max(counts - seen))
    for action in np.flatnonzero(counts > seen):
        columns, first, stop = inputs[action], seen[action], counts[action]
        for row in range(len(points)):
            for axis in range(rank):
                mapped[axis] = 0.0
                for variable in range(dim):
                    mapped[axis] += metrics[action, axis, variable] * points[row, variable]
            squared_distances(distances, mapped, columns, first, stop)
            pair = row * n_actions + action
            farthest = nearest[pair, -1]
            for new in range(stop - first - 1, -1, -1):  # the latest samples tend to be nearest the agent
                if distances[new] >= farthest:
                    continue
                slot = MAX_NEIGHBOURS - 1
                while slot > 0 and nearest[pair, slot - 1] > distances[new]:
                    nearest[pair, slot], samples[pair, slot] = (
                        nearest[pair, slot - 1],
                        samples[pair, slot - 1],
                    )
                    slot -= 1
                nearest[pair, slot], samples[pair, slot] = distances[new], first + new
                changed[pair] |= slot <= used[pair]  # Algorithm 5 looks one past the neighbours it keeps
                farthest = nearest[pair, -1]
    return np.flatnonzero(changed)


@kernel
def _regress(
    lists: _Lists, pairs: Indices, targets: Array, width: float, c_t: float, delta: float
) -> tuple[Array, Array]:
    nearest, samples, used = lists
    n_actions, _, out_dim = targets.shape
    means, errors, weights = np.zeros((len(pairs), out_dim)), np.empty(len(pairs)), np.empty(MAX_NEIGHBOURS)
    for row, pair in enumerate(pairs):
        found = np.searchsorted(nearest[pair], np.inf)
        count, errors[row] = choose_neighbours(nearest[pair, :found], width, c_t, delta, weights)
        used[pair], total, action = count, 0.0, pair % n_actions
        for slot in range(count):
            total += weights[slot]
        for slot in range(count):
            share = weights[slot] / total
            for output in range(out_dim):
                means[row, output] += share * targets[action, samples[pair, slot], output]
    return means, errors


@kernel
def _estimate(
    points: Array,
    metrics: Array,
    inputs: Array,
    targets: Array,
    counts: Indices,
    width: float,
    c_t: float,
    delta: float,
) -> tuple[Array, Array]:
    lists = _no_neighbours(len(points) * len(counts))
    _insert(lists, points, metrics, inputs, np.zeros_like(counts), counts)
    return _regress(lists, np.arange(len(lists.used)), targets, width, c_t, delta)
