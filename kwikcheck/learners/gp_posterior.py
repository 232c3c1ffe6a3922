"""A Gaussian process's posterior, updated one sample at a time, for the kernel exp(−‖x − x′‖²/2).

It is ridge regression in an orthonormal basis of the kernel's function space. An input joins the
basis only if the basis cannot already express it, so a step costs (size of the basis)², and that size
stops growing once the inputs' region is covered. What this leaves out is added up in `neglected`.
"""

import numpy as np
from numpy.typing import NDArray

from kwikcheck.runtime.jit import kernel

Array = NDArray[np.float64]

LEAST_RIDGE = 1e-6  # below this, rounding would rival the variance
_NEW_DIRECTION = 1e-4  # an input joins the basis if this many ridges of its variance are unexplained
_JITTER = 1e-5  # in ridges: a private direction for each basis input keeps their factor well conditioned
_ROUNDING = 1e-12  # added to every variance
_NEGLIGIBLE = 1e-40  # treated as 0, because subnormal numbers are slow


class Posterior:
    def __init__(self, dim: int, out_dim: int, ridge: float) -> None:
        self.ridge = max(ridge, LEAST_RIDGE)
        self.size = 0
        self.log_determinant = 0.0  # ln det(I + K/ridge)
        self.neglected = 0.0  # Σ of each sample's squared distance from the basis, in the function space
        self._inputs = np.zeros((0, dim))
        self._basis = np.zeros((0, 0))  # upper Cholesky factor of the basis inputs' kernel matrix
        self._design = np.zeros((0, 0))  # upper Cholesky factor of ridge·I + Σ feature·featureᵀ
        self._targets = np.zeros((0, out_dim))  # Σ feature·sampleᵀ, solved against the latter

    def predict(self, point: Array) -> tuple[Array, float]:
        """The mean, and the variance under a prior variance of 1."""
        features, unexplained = _project(point, self._inputs, self._basis, self.size)
        scaled = features[:-1]
        _solve_transposed(self._design, scaled)
        return scaled @ self._targets[: self.size], self.ridge * float(scaled @ scaled) + unexplained

    def add(self, point: Array, sample: Array) -> None:
        features, unexplained = _project(point, self._inputs, self._basis, self.size)
        if unexplained > _NEW_DIRECTION * self.ridge:
            features[-1] = np.sqrt(unexplained + _JITTER * self.ridge)
            self._extend(point, features)
        else:
            self.neglected += unexplained
        self.log_determinant += _rotate_in(self._design, self._targets, features[: self.size], sample.copy())

    def _extend(self, point: Array, features: Array) -> None:
        last = self.size
        if last == len(self._inputs):
            more = (0, max(24, last // 2))
            self._inputs, self._targets = (np.pad(a, (more, (0, 0))) for a in (self._inputs, self._targets))
            self._basis, self._design = np.pad(self._basis, more), np.pad(self._design, more)
        self._inputs[last] = point
        self._basis[: last + 1, last] = features
        self._design[last, last] = np.sqrt(self.ridge)
        self.size += 1


@kernel
def _project(point: Array, inputs: Array, basis: Array, size: int) -> tuple[Array, float]:
    """The point's coordinates in the basis, followed by a spare 0, and the variance that they miss."""
    features = np.zeros(size + 1)
    for i in range(size):
        distance = 0.0
        for axis in range(len(point)):
            distance += (point[axis] - inputs[i, axis]) ** 2
        features[i] = np.exp(-distance / 2)
    _solve_transposed(basis, features[:size])
    return features, max(1.0 - float(np.sum(features**2)), 0.0) + _ROUNDING


@kernel
def _solve_transposed(upper: Array, vector: Array) -> None:
    """Replace `vector` by the z that solves upperᵀ·z = vector."""
    size = len(vector)
    for i in range(size):
        if abs(vector[i]) < _NEGLIGIBLE:
            vector[i] = 0.0
            continue
        vector[i] = value = vector[i] / upper[i, i]
        row, rest = upper[i, i + 1 : size], vector[i + 1 :]
        for j in range(len(rest)):
            rest[j] -= value * row[j]


@kernel
def _rotate_in(design: Array, targets: Array, features: Array, sample: Array) -> float:
    """Add one sample by Givens rotations, using up the last two arguments. Gives the rise in ln det."""
    size, growth = len(features), 1.0
    for i in range(size):
        if abs(features[i]) < _NEGLIGIBLE:
            continue
        length = np.sqrt(design[i, i] ** 2 + features[i] ** 2)
        cosine, sine = design[i, i] / length, features[i] / length
        growth /= cosine
        _rotate(design[i, i:size], features[i:], cosine, sine)
        _rotate(targets[i], sample, cosine, sine)
    return float(2 * np.log(growth))


@kernel
def _rotate(first: Array, second: Array, cosine: float, sine: float) -> None:
    for j in range(len(first)):
        first[j], second[j] = cosine * first[j] + sine * second[j], cosine * second[j] - sine * first[j]
