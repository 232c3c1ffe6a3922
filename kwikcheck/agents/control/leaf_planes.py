"""A plane on each leaf of a tree, refitted many times to new targets at the same inputs."""

from typing import NamedTuple

import numpy as np

from kwikcheck.learners.heuristic.regressor import Array, Indices
from kwikcheck.runtime.jit import kernel

_RIDGE = 0.01  # as a share of the inputs' scatter in the leaf


class Planes(NamedTuple):
    """By leaf. A prediction stays within its leaf's targets, so iterating cannot blow up."""

    coefficients: Array  # the intercept, then the slopes
    lowest: Array
    highest: Array


@kernel
def influences(leaves: Indices, points: Array, n_leaves: int) -> Array:
    """What a unit of each sample's target adds to its leaf's least-squares coefficients."""
    dim, counts = points.shape[1], np.bincount(leaves, minlength=n_leaves)
    centres, scatters = np.zeros((n_leaves, dim)), np.zeros((n_leaves, dim, dim))
    for sample, leaf in enumerate(leaves):
        for i in range(dim):
            centres[leaf, i] += points[sample, i] / counts[leaf]
    offsets = points - centres[leaves]
    for sample, leaf in enumerate(leaves):
        for i in range(dim):
            for j in range(dim):
                scatters[leaf, i, j] += offsets[sample, i] * offsets[sample, j]
    for leaf in np.flatnonzero(counts):
        ridge = _RIDGE * np.trace(scatters[leaf]) + 1e-12
        scatters[leaf] = np.linalg.inv(scatters[leaf] + ridge * np.eye(dim))
    rows = np.zeros((len(leaves), 1 + dim))
    for sample, leaf in enumerate(leaves):
        rows[sample, 0] = 1 / counts[leaf]
        for i in range(dim):
            for j in range(dim):
                rows[sample, 1 + i] += scatters[leaf, i, j] * offsets[sample, j]
            rows[sample, 0] -= rows[sample, 1 + i] * centres[leaf, i]
    return rows


@kernel
def fit(leaves: Indices, rows: Array, targets: Array, n_leaves: int, if_empty: float) -> Planes:
    """`rows` are the samples' `influences`."""
    coefficients = np.zeros((n_leaves, rows.shape[1]))
    lowest, highest = np.full(n_leaves, np.inf), np.full(n_leaves, -np.inf)
    for sample, leaf in enumerate(leaves):
        lowest[leaf], highest[leaf] = min(lowest[leaf], targets[sample]), max(highest[leaf], targets[sample])
        for term in range(rows.shape[1]):
            coefficients[leaf, term] += rows[sample, term] * targets[sample]
    empty = lowest > highest
    lowest[empty], highest[empty] = if_empty, if_empty
    return Planes(coefficients, lowest, highest)


@kernel
def evaluate(planes: Planes, leaves: Indices, points: Array) -> Array:
    """The prediction at each point from each of its `leaves` [point, tree]."""
    coefficients, lowest, highest = planes
    values = np.empty(leaves.shape)
    for row in range(len(points)):
        for tree in range(leaves.shape[1]):
            leaf = leaves[row, tree]
            value = coefficients[leaf, 0]
            for axis in range(points.shape[1]):
                value += coefficients[leaf, 1 + axis] * points[row, axis]
            values[row, tree] = min(max(value, lowest[leaf]), highest[leaf])
    return values
