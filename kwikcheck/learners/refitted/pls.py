"""Partial least squares (Nouri 2011, section 5.5.2)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.contracts import Claim, Spec
from kwikcheck.errors import UsageError
from kwikcheck.learners.metric_learning import as_samples
from kwikcheck.learners.refitted.base import Array, Model, Refitted

_EXHAUSTED = 1e-10  # the share of the first covariance below which only rounding is left


def simpls(inputs: ArrayLike, outputs: ArrayLike, rank: int) -> tuple[Array, Array]:
    """Algorithm 13 (de Jong 1993): the weights W, and the coefficients A with outputs ≈ inputs·A.

    The scores inputs·W are orthonormal. Nothing is centred. W has fewer than `rank` columns if
    no covariance is left to explain.
    """
    if rank < 1:
        raise UsageError(f"rank must be at least 1, not {rank}.")
    x, y = as_samples(inputs, outputs)
    covariance = remaining = x.T @ y
    weights = np.zeros((x.shape[1], 0))
    for _ in range(min(rank, x.shape[1])):
        directions, strengths, _ = np.linalg.svd(remaining, full_matrices=False)
        if strengths[0] <= _EXHAUSTED * np.linalg.norm(covariance):
            break
        weights = np.column_stack([weights, directions[:, 0] / np.linalg.norm(x @ directions[:, 0])])
        loadings = np.linalg.qr(x.T @ (x @ weights)).Q
        remaining = covariance - loadings @ (loadings.T @ covariance)
    return weights, weights @ (weights.T @ covariance)


class PartialLeastSquares(Refitted):
    """Linear regression on `rank` components, with least squares' width in that subspace.

    The width ignores whatever the truth does outside the subspace.
    """

    claim = Claim("linear", metric="l2", heuristic=True)

    def __init__(self, spec: Spec, rank: int = 2, growth: float = 1.1) -> None:
        super().__init__(spec, lambda x, y: _Linear(*simpls(x, y, rank), spec.noise_sd), growth, spec.dim)


@dataclass(frozen=True)
class _Linear(Model):
    weights: Array
    coefficients: Array
    noise_sd: float

    def predict(self, point: Array, delta: float) -> tuple[Array, float]:
        estimate = point @ self.coefficients
        deviations = np.sqrt(len(estimate)) + np.sqrt(-2 * np.log(delta))
        return estimate, float(deviations * self.noise_sd * np.linalg.norm(point @ self.weights))
