"""Gaussian-process regression (Nouri 2011, section 5.5.3) with a radius that holds."""

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.contracts import Claim, Spec
from kwikcheck.errors import UsageError
from kwikcheck.learners.gp_posterior import Array, Posterior


class GaussianProcess:
    """The kernel is exp(−(x − x′)ᵀM(x − x′)/2), with M fixed before any data is seen.

    `metric` gives M as a number (Eq. 5.12), a diagonal (Eq. 5.13) or a matrix (Eq. 5.14).
    By default it is the family's own, 1/lengthscale².
    """

    claim = Claim("rkhs", metric="l2", scope="run")

    def __init__(self, spec: Spec, metric: ArrayLike | None = None) -> None:
        matrix = _as_matrix(spec.lengthscale**-2 if metric is None else metric, spec.dim)
        norm_bound = spec.norm_bound * _norm_growth(matrix, spec.lengthscale)
        self._factor = np.linalg.cholesky(matrix)
        self._radius = formula_of("gp.l2-radius")
        self._known = {
            "norm_bound": norm_bound,
            "noise_sd": spec.noise_sd,
            "out_dim": spec.out_dim,
            "n_actions": spec.n_actions,
        }
        ridge = (spec.noise_sd / norm_bound) ** 2
        self._posteriors = [Posterior(spec.dim, spec.out_dim, ridge) for _ in range(spec.n_actions)]

    def predict(self, state: ArrayLike, action: int, delta: float) -> tuple[Array, float]:
        posterior = self._posteriors[action]
        mean, variance = posterior.predict(np.atleast_1d(state) @ self._factor)
        return mean, self._radius(
            variance=variance,
            ridge=posterior.ridge,
            log_det=posterior.log_determinant,
            neglected=posterior.neglected,
            delta=delta,
            **self._known,
        )

    def update(self, state: ArrayLike, action: int, next_state: ArrayLike) -> None:
        sample = np.array(next_state, dtype=float, ndmin=1)
        self._posteriors[action].add(np.atleast_1d(state) @ self._factor, sample)


def _as_matrix(metric: ArrayLike, dim: int) -> Array:
    given = np.asarray(metric, dtype=float)
    if given.shape not in ((), (dim,), (dim, dim)):
        raise UsageError(
            f"metric must be a number, {dim} numbers or a {dim}×{dim} matrix, not {given.shape}."
        )
    matrix = given if given.ndim == 2 else np.eye(dim) * given
    if not (np.isfinite(matrix).all() and np.allclose(matrix, matrix.T)):
        raise UsageError("metric must be finite and symmetric.")
    return matrix


def _norm_growth(matrix: Array, lengthscale: float) -> float:
    """The most that a norm grows from the family's kernel to this one: the root of their spectra's ratio."""
    narrowing = np.linalg.eigvalsh(matrix) * lengthscale**2
    if narrowing[0] < 1 - 1e-9:
        raise UsageError(
            f"metric has the eigenvalue {narrowing[0] / lengthscale**2:.4g}, below 1/lengthscale² = "
            f"{lengthscale**-2:.4g}. So smooth a kernel may not contain the truth, and no radius would hold."
        )
    return float(np.prod(narrowing**0.25))
