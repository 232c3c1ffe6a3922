"""Uncertainty trees (Nouri 2011, section 6.1.1): one growing partition of the unit cube for each action."""

import math
from typing import Literal, get_args

import numpy as np

from kwikcheck.errors import unknown
from kwikcheck.learners.heuristic.regressor import (
    Array,
    Changes,
    Indices,
    Shape,
    Tracker,
    require_positive,
)
from kwikcheck.runtime.jit import kernel

Heuristic = Literal["size", "visits"]  # Eq. 6.5 and Eq. 6.6
Split = Literal["midpoint", "median"]
Leaves = Literal["mean", "linear"]

_SMALLEST_SIDE = 1e-6  # repeats of one input must not deepen the tree for ever
_RIDGE = 1e-3  # on slopes across a cell: it keeps a fit to few or collinear samples tame

# A node's first child (0 in a leaf; the second follows it), axis, cut, samples and squared diagonal.
_NODE = np.dtype([("child", "i8"), ("axis", "i8"), ("cut", "f8"), ("count", "i8"), ("size", "f8")])


class _Cell:
    """A leaf's box and samples. A sample is a row: the input, then the target."""

    def __init__(self, low: Array, high: Array, rows: list[Array]) -> None:
        self.low, self.high, self.rows = low, high, rows

    def halves(self, axis: int, cut: float) -> tuple["_Cell", "_Cell"]:
        below, above = self.high.copy(), self.low.copy()
        below[axis] = above[axis] = cut
        return (
            _Cell(self.low, below, [row for row in self.rows if row[axis] < cut]),
            _Cell(above, self.high, [row for row in self.rows if row[axis] >= cut]),
        )


class UncertaintyTree:
    """A leaf with more than `capacity` samples (ν) splits, on each axis in turn.

    The stated error is the heuristic's times `scale`. A leaf with no samples predicts as its parent did.
    """

    def __init__(
        self,
        shape: Shape,
        capacity: int = 10,
        heuristic: Heuristic = "size",
        split: Split = "midpoint",
        leaves: Leaves = "mean",
        scale: float = 1.0,
        c_t: float = 1.0,
    ) -> None:
        require_positive(capacity=capacity, scale=scale, c_t=c_t)
        for what, name, kind in (
            ("heuristic", heuristic, Heuristic),
            ("split", split, Split),
            ("kind of leaves", leaves, Leaves),
        ):
            if name not in get_args(kind):
                raise unknown(what, name, get_args(kind))
        self._shape, self._capacity, self._scale, self._c_t = shape, int(capacity), float(scale), float(c_t)
        self._by_visits, self._median, self._linear = (
            heuristic == "visits",
            split == "median",
            leaves == "linear",
        )
        self._nodes = np.zeros(2 * shape.n_actions, dtype=_NODE)  # node a is action a's root
        self._fits = np.zeros((len(self._nodes), 1 + shape.dim * self._linear, shape.out_dim))
        self._nodes["size"] = shape.dim
        self._cells = {a: _Cell(np.zeros(shape.dim), np.ones(shape.dim), []) for a in range(shape.n_actions)}
        self._totals = np.zeros(shape.n_actions, dtype=np.int64)
        self.n_nodes = shape.n_actions

    def add(self, point: Array, action: int, target: Array) -> None:
        leaf = _descend(self._nodes, action, point)
        rows = self._cells[leaf].rows
        self._totals[action] += 1
        if len(rows) > 100 * self._capacity:  # only a leaf too small to split gets here
            return
        rows.append(np.concatenate((point, target)))
        self._fit(leaf)
        if len(rows) > self._capacity:
            self._split(leaf)

    def estimate(self, points: Array, delta: float) -> tuple[Array, Array]:
        return _estimate(
            self._nodes,
            self._fits,
            self._totals,
            points,
            self._capacity,
            self._by_visits,
            self._c_t,
            self._scale,
        )

    def track(self, points: Array, delta: float) -> Tracker:
        pairs = np.arange(len(points) * self._shape.n_actions)
        return lambda: Changes(pairs, *self.estimate(points, delta))  # too quick for a cache to pay

    def leaves(self, points: Array) -> Indices:
        """The leaf [point, action] that holds each point, as a number below `n_nodes`."""
        return _leaves(self._nodes, self._shape.n_actions, points)

    def _fit(self, leaf: int) -> None:
        cell = self._cells[leaf]
        self._nodes["count"][leaf] = len(cell.rows)
        if not cell.rows:
            return
        rows, dim = np.array(cell.rows), self._shape.dim
        centre = rows.sum(axis=0) / len(rows)
        self._fits[leaf, 0] = centre[dim:]
        if self._linear:
            inputs, targets = np.hsplit(rows - centre, [dim])
            ridge = _RIDGE * np.diag((cell.high - cell.low) ** 2)
            self._fits[leaf, 1:] = np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ targets)
            self._fits[leaf, 0] -= centre[:dim] @ self._fits[leaf, 1:]

    def _split(self, leaf: int) -> None:
        cell, axis = self._cells[leaf], self._nodes["axis"][leaf]
        low, high = cell.low[axis], cell.high[axis]
        if high - low < _SMALLEST_SIDE:
            return
        cut = np.median([row[axis] for row in cell.rows]) if self._median else low
        if not low < cut < high:
            cut = (low + high) / 2
        if self.n_nodes + 2 > len(self._nodes):
            self._nodes = np.concatenate([self._nodes, np.zeros_like(self._nodes)])
            self._fits = np.concatenate([self._fits, np.zeros_like(self._fits)])
        self._nodes["child"][leaf], self._nodes["cut"][leaf] = self.n_nodes, cut
        for half in self._cells.pop(leaf).halves(axis, cut):
            sides = half.high - half.low
            self._nodes[self.n_nodes] = (0, (axis + 1) % self._shape.dim, 0.0, 0, sides @ sides)
            self._cells[self.n_nodes], self._fits[self.n_nodes] = half, self._fits[leaf]
            self._fit(self.n_nodes)
            self.n_nodes += 1


@kernel
def _descend(nodes: np.ndarray, node: int, point: Array) -> int:
    while nodes[node]["child"]:
        node = nodes[node]["child"] + (point[nodes[node]["axis"]] >= nodes[node]["cut"])
    return node


@kernel
def _leaves(nodes: np.ndarray, n_actions: int, points: Array) -> Indices:
    leaves = np.empty((len(points), n_actions), dtype=np.int64)
    for row, point in enumerate(points):
        for action in range(n_actions):
            leaves[row, action] = _descend(nodes, action, point)
    return leaves


@kernel
def _normalising_size(total: int, dim: int, capacity: int) -> float:
    """τ of Eq. 6.4, with at least one cell; the 1e-9 keeps an exact root from rounding down."""
    return 1 / max(1, math.floor((total * dim / capacity) ** (1 / dim) + 1e-9))


@kernel
def _estimate(
    nodes: np.ndarray,
    fits: Array,
    totals: Indices,
    points: Array,
    capacity: int,
    by_visits: bool,
    c_t: float,
    scale: float,
) -> tuple[Array, Array]:
    n_actions, (_, terms, out_dim) = len(totals), fits.shape
    means, errors = np.empty((len(points) * n_actions, out_dim)), np.full(len(points) * n_actions, np.inf)
    taus = [_normalising_size(total, points.shape[1], capacity) for total in totals]
    leaves = _leaves(nodes, n_actions, points)
    for row in range(len(points)):
        visits = 0
        for action in range(n_actions):
            visits += nodes[leaves[row, action]]["count"]
        for action in range(n_actions):
            leaf = leaves[row, action]
            pair, count, size = row * n_actions + action, nodes[leaf]["count"], nodes[leaf]["size"]
            for output in range(out_dim):
                means[pair, output] = fits[leaf, 0, output]
                for term in range(1, terms):
                    means[pair, output] += fits[leaf, term, output] * points[row, term - 1]
            room = max(1 - count / capacity, 0.0)
            if by_visits and count:  # Eq. 6.6
                errors[pair] = scale * (room + c_t * size + math.sqrt(math.log(visits) / count))
            elif not by_visits and totals[action]:  # Eq. 6.5
                errors[pair] = scale * room * size / taus[action]
    return means, errors
