"""The mean of the samples in a fixed cell (Nouri 2011, Eq. 6.1 to 6.3)."""

import math

import numpy as np

from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.learners.heuristic.regressor import (
    Array,
    Changes,
    Shape,
    Tracker,
    require_positive,
)


class CellAverager:
    """States the catalogue's corrected Eq. 6.3 as its squared error, or the false one if `printed`."""

    def __init__(self, shape: Shape, side: float = 0.1, c_t: float = 1.0, printed: bool = False) -> None:
        require_positive(side=side, c_t=c_t)
        self._shape, self._side = shape, side
        self._last = math.ceil(1 / side - 1e-9) - 1
        self._radius = formula_of("nouri.eq-6.3" if printed else "nouri.eq-6.3-corrected").substitute(
            {
                "out_dim": shape.out_dim,
                "lipschitz": math.sqrt(c_t),
                "square_diameter": shape.dim * min(side, 1) ** 2,
            }
        )
        self._rows: dict[tuple[int, ...], int] = {}  # only cells in use take memory, whatever the dimension
        self._counts = np.zeros((16, shape.n_actions))
        self._means = np.zeros((16, shape.n_actions, shape.out_dim))

    def add(self, point: Array, action: int, target: Array) -> None:
        where = self._find(point[None])[0], action
        self._counts[where] += 1
        self._means[where] += (target - self._means[where]) / self._counts[where]

    def estimate(self, points: Array, delta: float) -> tuple[Array, Array]:
        return self._read(self._find(points), delta)

    def track(self, points: Array, delta: float) -> Tracker:
        rows, pairs = self._find(points), np.arange(len(points) * self._shape.n_actions)
        return lambda: Changes(pairs, *self._read(rows, delta))

    def _find(self, points: Array) -> list[int]:
        cells = np.minimum(points // self._side, self._last).tolist()
        rows = [self._rows.setdefault(tuple(cell), len(self._rows)) for cell in cells]
        while len(self._rows) > len(self._counts):
            self._counts = np.concatenate([self._counts, np.zeros_like(self._counts)])
            self._means = np.concatenate([self._means, np.zeros_like(self._means)])
        return rows

    def _read(self, rows: list[int], delta: float) -> tuple[Array, Array]:
        counts = self._counts.take(rows, axis=0).ravel()
        errors = np.where(counts > 0, self._radius.over_arrays(n=np.maximum(counts, 1), delta=delta), np.inf)
        return self._means.take(rows, axis=0).reshape(len(counts), -1), errors
