"""Metric learning for kernel regression, MLKR (Nouri 2011, section 5.2).

The kernel is k(x, x′) = exp(−‖A(x − x′)‖²) (Eq. 5.4 and 5.7), and the matrix A minimises the
squared error of predicting each sample from all the others.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize

from kwikcheck.errors import UsageError

Array = NDArray[np.float64]

_BLOCK_ENTRIES = 32_768  # a block of the kernel matrix stays in cache, and memory grows only as n
_LEAST_EXPONENT = -200.0  # smaller weights change no sum, and subnormal numbers are slow
_ERROR_FLOOR = 1e-12  # as a share of the outputs' variance; keeps the logarithm finite


@dataclass(frozen=True)
class KernelRegressor:
    """Eq. 5.1 under the metric `matrix`, which has one row for each dimension that it keeps."""

    matrix: Array
    inputs: Array
    outputs: Array

    def predict(self, queries: ArrayLike) -> Array:
        """One row for each row of `queries`. With one input, they may be plain numbers."""
        rows, centre = np.asarray(queries, dtype=float), self.inputs.mean(axis=0)
        rows = rows.reshape(-1, 1) if len(centre) == 1 and rows.ndim == 1 else np.atleast_2d(rows)
        if rows.shape[1:] != centre.shape or not len(rows):
            raise UsageError(f"Expected queries of shape (n, {len(centre)}) with n ≥ 1, not {rows.shape}.")
        points = (self.inputs - centre) @ self.matrix.T
        mapped = (rows - centre) @ self.matrix.T
        return np.vstack([weights @ self.outputs for _, weights in _weights(mapped, points, False)])


def mlkr(inputs: ArrayLike, outputs: ArrayLike, rank: int | None = None) -> KernelRegressor:
    """Algorithm 9, or with a `rank`, Algorithm 10. One metric serves all the outputs."""
    x, y = as_samples(inputs, outputs)
    matrix = fit_metric(x, y)
    return KernelRegressor(matrix if rank is None else principal_rows(matrix, x, rank), x, y)


def fmlkr(inputs: ArrayLike, outputs: ArrayLike, rank: int | None = None) -> list[KernelRegressor]:
    """Section 5.2.2: one MLKR for each output."""
    x, y = as_samples(inputs, outputs)
    return [mlkr(x, column, rank) for column in y.T]


def as_samples(inputs: ArrayLike, outputs: ArrayLike) -> tuple[Array, Array]:
    """Both as matrices with one row a sample."""
    x, y = np.asarray(inputs, dtype=float), np.asarray(outputs, dtype=float)
    if x.ndim not in (1, 2) or y.ndim not in (1, 2) or len(x) != len(y) or not (x.size and y.size):
        raise UsageError(f"Inputs and outputs need one row a sample, not shapes {x.shape} and {y.shape}.")
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise UsageError("Inputs and outputs must be finite; found NaN or infinity.")
    return x.reshape(len(x), -1), y.reshape(len(y), -1)


def fit_metric(
    inputs: ArrayLike,
    outputs: ArrayLike,
    *,
    start: Array | None = None,
    penalty: float = 1.0,
    max_iterations: int = 200,
) -> Array:
    """The matrix A of Algorithm 9, found by L-BFGS from `start`, whose shape it has.

    It minimises (n/2)·ln(leave-one-out error) + penalty·Σ ln(1 + singular value²), with inputs in
    standard deviations. The penalty curbs overfitting; `penalty=0` gives the dissertation's own minimiser.
    """
    x, y = as_samples(inputs, outputs)
    n_samples, dim = x.shape
    spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)  # a constant input is ignored
    first = np.eye(dim) / np.sqrt(dim) if start is None else start * x.std(axis=0)
    if n_samples < 3 or not np.ptp(y, axis=0).any():
        return np.zeros(first.shape)
    x, y = (x - x.mean(axis=0)) / spread, (y - y.mean(axis=0)) / np.sqrt(y.var(axis=0).sum())

    def objective(entries: Array) -> tuple[float, Array]:
        matrix = entries.reshape(first.shape)
        error, gradient = leave_one_out_loss(matrix, x, y)
        error += _ERROR_FLOOR * n_samples
        gram = np.eye(len(matrix)) + matrix @ matrix.T
        value = np.log(error) + 2 * penalty / n_samples * np.linalg.slogdet(gram)[1]
        slope = gradient / error + 4 * penalty / n_samples * np.linalg.solve(gram, matrix)
        return value, slope.ravel()

    options = {"maxiter": max_iterations, "ftol": 2e-5, "gtol": 1e-4}
    best = minimize(objective, first.ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(best.x.reshape(first.shape) / spread)


def leave_one_out_loss(matrix: Array, inputs: Array, outputs: Array) -> tuple[float, Array]:
    """Σ‖ŷ_i − y_i‖², where ŷ_i does not use sample i, and its gradient in `matrix` (Proposition 20)."""
    x = inputs - inputs.mean(axis=0)
    points = x @ matrix.T
    lifted = np.column_stack([outputs, np.ones(len(x))])
    loss, column_sums, cross = 0.0, np.zeros(len(x)), np.zeros((x.shape[1], x.shape[1]))
    for rows, weights in _weights(points, points, True):
        estimates = weights @ outputs
        residuals = estimates - outputs[rows]
        loss += float(np.vdot(residuals, residuals))
        # Entry (i, j) becomes weight_ij · residual_i·(ŷ_i − y_j), so each row sums to 0.
        weights *= np.column_stack([-residuals, (residuals * estimates).sum(axis=1)]) @ lifted.T
        column_sums += weights.sum(axis=0)
        cross += x[rows].T @ (weights @ x)
    return loss, 4 * matrix @ ((x.T * column_sums) @ x - cross - cross.T)


def principal_rows(matrix: Array, inputs: Array, rank: int) -> Array:
    """Algorithm 10: `matrix`, then projection on the `rank` principal components of the mapped inputs."""
    if rank not in range(1, len(matrix) + 1):
        raise UsageError(f"rank must be between 1 and {len(matrix)}, not {rank!r}.")
    points = (inputs - inputs.mean(axis=0)) @ matrix.T
    directions = np.linalg.eigh(points.T @ points).eigenvectors[:, ::-1]
    return np.asarray(directions[:, :rank].T @ matrix)


def fit_subspace(inputs: ArrayLike, outputs: ArrayLike, max_iterations: int = 30) -> Array:
    """Algorithm 10 with the rank left to the data: a metric with as few rows as it needs, perhaps none.

    Inputs that do not help get a column of exact zeros. Each row, and each input, has to improve
    (n/2)·ln(leave-one-out error) by ln n for every entry that it adds.
    """
    x, y = as_samples(inputs, outputs)
    n_samples, dim = x.shape
    best = np.zeros((0, dim))
    if n_samples < 3 or not np.ptp(y, axis=0).any():
        return best
    floor = _ERROR_FLOOR * n_samples * y.var(axis=0).sum()

    def cost(matrix: Array) -> float:
        error = leave_one_out_loss(matrix, x, y)[0] + floor
        return float(n_samples / 2 * np.log(error) + np.count_nonzero(matrix) * np.log(n_samples))

    full = fit_metric(x, y, max_iterations=max_iterations)
    for rank in range(1, dim + 1):
        matrix = fit_metric(x, y, start=principal_rows(full, x, rank), max_iterations=max_iterations)
        for column in np.argsort(np.linalg.norm(matrix, axis=0) * x.std(axis=0)):
            matrix = min(matrix, matrix * (np.arange(dim) != column), key=cost)
        if matrix.any(axis=0).sum() < rank or cost(matrix) >= cost(best):
            break
        best = matrix
    return best


def _weights(queries: Array, points: Array, leave_out: bool) -> Iterator[tuple[slice, Array]]:
    """Blocks of rows of the kernel matrix, each row summing to 1 however far its query is from the data."""
    # −‖q − p‖² up to a constant in each row, as one product.
    left = np.column_stack([2 * queries, np.ones(len(queries))])
    right = np.vstack([points.T, -(points**2).sum(axis=1)])
    height = max(16, _BLOCK_ENTRIES // len(points))
    for top in range(0, len(queries), height):
        rows = slice(top, top + height)
        block = left[rows] @ right
        if leave_out:
            np.fill_diagonal(block[:, rows], -np.inf)
        block -= block.max(axis=1, keepdims=True)
        np.exp(np.maximum(block, _LEAST_EXPONENT, out=block), out=block)
        block *= 1 / block.sum(axis=1, keepdims=True)
        yield rows, block
