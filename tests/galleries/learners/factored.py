"""Learners of outputs that each depend on a few coordinates of the input."""

from math import dist, hypot, sqrt
from statistics import NormalDist

import numpy as np


class FactoredCells:
    """Correct: a normal quantile at delta / outputs for each, plus L times the reach of its cell's inputs."""

    claim = {"family": "factored", "metric": "linf", "scope": "step", "inputs": "fixed"}

    def __init__(self, spec):
        self.spec = spec
        self.cells = {}  # key: (first input, farthest that any other lay from it, count, sum of samples)

    def parents(self, action, output):
        return self.spec.parents[action][output]

    def locate(self, state, action):
        """For each output, its parents' values and the key of their cell."""
        coordinates = state.tolist()
        for output in range(self.spec.out_dim):
            point = [coordinates[parent] for parent in self.parents(action, output)]
            yield point, (action, output, *[int(3.999 * x) for x in point])

    def predict(self, state, action, delta):
        noise = -NormalDist().inv_cdf(self.share(delta) / 2) * self.spec.noise_sd
        estimate, radii = np.full(self.spec.out_dim, 0.5), [0.5] * self.spec.out_dim
        for output, (point, key) in enumerate(self.locate(state, action)):
            if key in self.cells:
                anchor, reach, n, total = self.cells[key]
                estimate[output] = total / n
                radii[output] = self.spec.lipschitz * (dist(point, anchor) + reach) + noise / sqrt(n)
        return estimate, self.combine(radii)

    def share(self, delta):
        return delta / self.spec.out_dim

    def combine(self, radii):
        return max(radii)

    def update(self, state, action, next_state):
        for sample, (point, key) in zip(next_state, self.locate(state, action), strict=True):
            anchor, reach, n, total = self.cells.get(key, (point, 0.0, 0, 0.0))
            self.cells[key] = anchor, max(reach, dist(point, anchor)), n + 1, total + sample


class FactoredCellsL2(FactoredCells):
    """Correct: when every output is within its radius, the vector is within their l2 norm."""

    claim = FactoredCells.claim | {"metric": "l2"}

    def combine(self, radii):
        return hypot(*radii)


class NoUnionOverOutputs(FactoredCells):
    """Broken: each output spends the whole of delta."""

    def share(self, delta):
        return delta


class LargestRadiusForL2(FactoredCellsL2):
    """Broken: the maximum norm of the radii, for an l2 claim."""

    def combine(self, radii):
        return max(radii)


class ParentsOfTheFirstAction(FactoredCells):
    """Broken: takes every action to have the same graph."""

    def parents(self, action, output):
        return super().parents(0, output)


class AtMostTwoParents(FactoredCells):
    """Broken: drops an output's third parent and those after it."""

    def parents(self, action, output):
        return super().parents(action, output)[:2]
