"""Kernel regression with fitted-Rmax's yes-or-no knownness (Nouri 2011, Eq. 3.8, 3.10 and 4.1)."""

import math

import numpy as np

from kwikcheck.learners.heuristic.regressor import (
    Array,
    Changes,
    Indices,
    Samples,
    Shape,
    Tracker,
    require_positive,
)
from kwikcheck.runtime.jit import kernel

_NEGLIGIBLE = 16.0  # a sample past 4 kernel widths weighs under 1e-6, and is skipped


class KernelSum:
    """A pair is known (error 0, else 1) when its evidence exceeds `threshold`.

    Evidence is the sum of kernel values or, given a `radius`, the number of samples in that ball.
    """

    def __init__(self, shape: Shape, width: float, threshold: float, radius: float | None = None) -> None:
        require_positive(width=width, threshold=threshold)
        if radius is not None:
            require_positive(radius=radius)
        self._shape, self._width, self._threshold, self._radius = shape, width, threshold, radius or 0.0
        self._samples = Samples(shape)

    def add(self, point: Array, action: int, target: Array) -> None:
        self._samples.add(point, action, target)

    def estimate(self, points: Array, delta: float) -> tuple[Array, Array]:
        return self.track(points, delta)()[1:]

    def track(self, points: Array, delta: float) -> Tracker:
        pairs = np.arange(len(points) * self._shape.n_actions)
        sums = np.zeros((len(pairs), self._shape.out_dim + 2))
        seen = np.zeros(self._shape.n_actions, dtype=np.int64)
        samples = self._samples

        def changes() -> Changes:
            means, evidence = _accumulate(
                sums, points, samples.inputs, samples.targets, seen, samples.counts, self._width, self._radius
            )
            seen[:] = samples.counts
            return Changes(pairs, means, (evidence <= self._threshold).astype(float))

        return changes


@kernel
def squared_distances(out: Array, point: Array, inputs: Array, first: int, stop: int) -> None:
    """From `point` to the samples first..stop of inputs[variable, sample], into the start of `out`."""
    for sample in range(stop - first):
        out[sample] = 0.0
    for variable in range(len(point)):
        place, row = point[variable], inputs[variable, first:stop]
        for sample in range(stop - first):
            out[sample] += (row[sample] - place) ** 2


@kernel
def _accumulate(
    sums: Array,
    points: Array,
    inputs: Array,
    targets: Array,
    seen: Indices,
    counts: Indices,
    width: float,
    radius: float,
) -> tuple[Array, Array]:
    """Add the unseen samples to each pair's sums: its weighted targets, its weights, its ball's count."""
    n_actions, _, out_dim = targets.shape
    means, distances = np.zeros((len(sums), out_dim)), np.empty(np.max(counts - seen))
    reach = max(_NEGLIGIBLE * width**2, radius**2)
    for pair in range(len(sums)):
        action = pair % n_actions
        squared_distances(distances, points[pair // n_actions], inputs[action], seen[action], counts[action])
        for new in range(counts[action] - seen[action]):
            if distances[new] <= reach:
                weight = math.exp(-distances[new] / width**2)
                for output in range(out_dim):
                    sums[pair, output] += weight * targets[action, seen[action] + new, output]
                sums[pair, out_dim] += weight
                sums[pair, out_dim + 1] += distances[new] <= radius**2
        if sums[pair, out_dim] > 0:
            for output in range(out_dim):
                means[pair, output] = sums[pair, output] / sums[pair, out_dim]
    return means, sums[:, out_dim + 1 if radius else out_dim].copy()
