"""Squared gaps between pairs of functions, which are all that the eluder dimension depends on."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.errors import UsageError

Indices = NDArray[np.intp]

MAX_GAPS = 10_000_000
MAX_PAIRED_FUNCTIONS = 2000
_MAX_RATIO = 1e140  # of a value to eps, so that its square is a float
_ROUNDING = float(np.finfo(float).eps)


class Gaps(NamedTuple):
    """Arrays with a row for each pair of functions, in units of eps².

    A gap is rounded up where it counts against the level (`cost`) and down where it must pass it
    (`reach`). So a tie in decimals, such as 0.4 - 0.3 against 0.1, stays a tie.
    """

    cost: Floats
    cost_by_input: Floats  # its transpose
    reach: Floats
    ascending: NDArray[np.int16]  # each row's inputs, by cost
    capacity: Indices  # the longest sequence that the pair could end; rows are sorted by it, largest first
    pairs: Indices  # the two functions of each row
    inputs: Indices  # the class's input behind each column


def pair_gaps(
    values: Floats, eps: float, rng: np.random.Generator, most: float = math.inf
) -> tuple[Gaps, bool]:
    """The gaps of `values[function, input, output]`, up to about `most`, and whether every pair is there."""
    if np.abs(values).max() > _MAX_RATIO * eps:
        raise UsageError(f"eps is too small for these values: the limit on their ratio is {_MAX_RATIO:g}.")
    inputs = distinct_rows(values.swapaxes(0, 1))
    values = values[:, inputs]
    room = max(int(min(most, MAX_GAPS)) // values[0].size, 1)
    pairs, complete = _choose_pairs(values, eps, rng, room)
    pairs = _worth_keeping(values, pairs, eps)
    cost, reach = _rounded_outwards(values[pairs[:, 0]], values[pairs[:, 1]], eps)
    largest = reach.max(axis=1, keepdims=True)
    capacity = 1 + (np.sort(cost, axis=1)[:, :-1].cumsum(axis=1) < largest).sum(axis=1)
    useful = np.flatnonzero(largest[:, 0] > 1)
    rows = useful[np.argsort(-capacity[useful], kind="stable")]
    cost = cost[rows]
    ascending = np.argsort(cost, axis=1, kind="stable").astype(np.int16)
    return Gaps(cost, cost.T.copy(), reach[rows], ascending, capacity[rows], pairs[rows], inputs), complete


def distinct_rows(array: Floats) -> Indices:
    """The index of each row's first occurrence. Sorting one projection is far quicker than sorting rows."""
    flat = array.reshape(len(array), math.prod(array.shape[1:]))
    projection = np.einsum("rc,c->r", flat, np.sin(np.arange(1, flat.shape[1] + 1)))
    _, first, group = np.unique(projection, return_index=True, return_inverse=True)
    twin = first[group]
    return np.flatnonzero((twin == np.arange(len(flat))) | (flat != flat[twin]).any(axis=1))


def _worth_keeping(values: Floats, pairs: Indices, eps: float) -> Indices:
    """One pair for each pattern of gaps that reaches eps somewhere."""
    squared = np.square((values[pairs[:, 0]] - values[pairs[:, 1]]) / eps).sum(axis=2)
    wide = np.flatnonzero((squared >= 1).any(axis=1))
    return pairs[wide[distinct_rows(squared[wide])]]


def _rounded_outwards(first: Floats, second: Floats, eps: float) -> tuple[Floats, Floats]:
    _, n_inputs, n_outputs = first.shape
    gap = np.abs(first - second) / eps
    error = _ROUNDING * np.where(gap > 0, np.abs(first) + np.abs(second), 0) / eps
    summing = _ROUNDING * (n_inputs + n_outputs + 8)
    cost = np.square(gap + error).sum(axis=2) * (1 + summing)
    reach = np.square(np.maximum(gap - error, 0)).sum(axis=2) * (1 - summing)
    return cost, reach


def _choose_pairs(values: Floats, eps: float, rng: np.random.Generator, room: int) -> tuple[Indices, bool]:
    """All pairs if they fit. Otherwise close ones, which end long sequences, and some at random."""
    functions = distinct_rows(values)
    if len(functions) * (len(functions) - 1) // 2 <= room:
        return functions[np.column_stack(np.triu_indices(len(functions), 1))], True
    functions = rng.permutation(functions)[: min(max(room // 2, 2), MAX_PAIRED_FUNCTIONS)]
    flat = values[functions].reshape(len(functions), -1)
    flat = (flat - flat[0]) / eps
    norms = np.square(flat).sum(axis=1)
    squared_distances = norms[:, None] + norms - 2 * flat @ flat.T
    squared_distances[squared_distances <= 1] = np.inf
    each = max(1, min(room // (4 * len(functions)), 50))
    nearest = np.argsort(squared_distances, axis=1)[:, :each]
    partners = np.hstack([nearest, rng.integers(len(functions), size=nearest.shape)])
    owners = np.repeat(functions, partners.shape[1])
    return np.column_stack([owners, functions[partners.ravel()]]), False
