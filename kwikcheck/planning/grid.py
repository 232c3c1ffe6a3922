"""A regular grid on the unit cube, with Kuhn interpolation (Nouri 2011, Appendix B.2.1)."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kwikcheck.errors import UsageError
from kwikcheck.runtime.jit import kernel

Array = NDArray[np.float64]
Indices = NDArray[np.int64]

MAX_POINTS = 2_000_000


class Grid:
    """`resolution` points along each axis, in C order. An axis with one point has it at the centre."""

    def __init__(self, resolution: int | Sequence[int], dim: int) -> None:
        shape = list(resolution) if isinstance(resolution, Iterable) else [resolution] * dim
        if len(shape) != dim or any(points < 1 or points != int(points) for points in shape):
            raise UsageError(f"resolution must be a positive integer, or {dim} of them, not {resolution}.")
        self.size = math.prod(map(int, shape))
        if self.size > MAX_POINTS:
            raise UsageError(
                f"A grid of {Decimal(self.size):.3g} points is past the limit of {MAX_POINTS:,}."
            )
        self.shape: Indices = np.array(shape, dtype=np.int64)
        self._strides = self.size // np.cumprod(self.shape)
        self.n_corners = int(np.count_nonzero(self.shape > 1)) + 1

    @cached_property
    def coordinates(self) -> Indices:
        """Each point's place along each axis."""
        return np.arange(self.size)[:, None] // self._strides % self.shape

    @cached_property
    def points(self) -> Array:
        return np.where(self.shape > 1, self.coordinates / np.maximum(self.shape - 1, 1), 0.5)

    def cells(self, points: Array) -> Indices:
        """The cell of each row, when each axis is cut into `resolution` equal parts."""
        return np.clip((points * self.shape).astype(np.int64), 0, self.shape - 1) @ self._strides

    def simplices(self, points: Array) -> tuple[Indices, Array]:
        """For each row, the corners of the simplex around it, and its barycentric weights."""
        return _simplices(self.shape, self.n_corners, np.ascontiguousarray(points))

    def interpolate(self, values: Array, points: Array) -> Array:
        return _interpolate(self.shape, self.n_corners, values, points)


@kernel
def _simplices(shape: Indices, n_corners: int, points: Array) -> tuple[Indices, Array]:
    corners = np.empty((len(points), n_corners), dtype=np.int64)
    weights = np.empty((len(points), n_corners))
    for row in range(len(points)):
        # Slots 1.. first take each axis's stride and fraction, sorted by falling fraction.
        corners[row, 0], weights[row, 0] = 0, 1.0
        stride, filled = 1, 1
        for axis in range(len(shape) - 1, -1, -1):
            if shape[axis] == 1:
                continue
            place = min(points[row, axis], 1.0) * (shape[axis] - 1) if points[row, axis] > 0 else 0.0
            cell = min(int(place), shape[axis] - 2)
            corners[row, 0] += cell * stride
            slot = filled
            while weights[row, slot - 1] < place - cell:
                corners[row, slot], weights[row, slot] = corners[row, slot - 1], weights[row, slot - 1]
                slot -= 1
            corners[row, slot], weights[row, slot] = stride, place - cell
            stride, filled = stride * shape[axis], filled + 1
        for slot in range(1, n_corners):
            corners[row, slot] += corners[row, slot - 1]
            weights[row, slot - 1] -= weights[row, slot]
    return corners, weights


@kernel
def _interpolate(shape: Indices, n_corners: int, values: Array, points: Array) -> Array:
    corners, weights = _simplices(shape, n_corners, points)
    interpolated = np.zeros(len(points))
    for row in range(len(points)):
        for slot in range(n_corners):
            interpolated[row] += weights[row, slot] * values[corners[row, slot]]
    return interpolated
