"""Gaussian processes whose metric is learned by marginal likelihood (Nouri 2011, Eq. 5.11 to 5.14)."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from kwikcheck.contracts import Claim, Spec
from kwikcheck.errors import unknown
from kwikcheck.learners.gp_posterior import LEAST_RIDGE, Posterior
from kwikcheck.learners.refitted.base import Array, EachOutput, Model, Refitted, thinned

Structure = Literal["uniform", "diagonal", "linear"]  # Eq. 5.12, 5.13 and 5.14

_LIKELIHOOD_SAMPLES = 150  # the likelihood is cubic in these; predictions use every sample
_USUAL_PRECISION = 10.0  # 1/lengthscale² for inputs in the unit cube
_PRIOR_SD = 3.0  # of each parameter; without a prior, a few samples drive the amplitude to 0
_PARAMETER_LIMIT = 20.0


class LearnedGaussianProcess(Refitted):
    """One process for each output, stating its Bayesian band. A fitted kernel voids the valid radius."""

    claim = Claim("rkhs", metric="l2", heuristic=True)

    def __init__(self, spec: Spec, structure: Structure = "diagonal", growth: float = 2.0) -> None:
        if structure not in get_args(Structure):
            raise unknown("structure", structure, get_args(Structure))
        super().__init__(spec, partial(EachOutput.fit, partial(_Process, structure, spec.noise_sd)), growth)


@dataclass(frozen=True)
class Likelihood:
    """Its parameters are ln(amplitude), the logarithms of M's diagonal part, and then Eq. 5.14's column B."""

    structure: Structure
    inputs: Array
    targets: Array  # one output, centred
    noise_sd: float

    def maximise(self) -> tuple[float, Array]:
        """The amplitude v₀ and the metric M."""
        dim = self.inputs.shape[1]
        # B starts away from 0, where its gradient vanishes.
        start = np.r_[np.zeros(1 + self._n_diagonal), np.full(dim * (self.structure == "linear"), 0.3)]
        limits = [(-_PARAMETER_LIMIT, _PARAMETER_LIMIT)] * len(start)
        best = minimize(self.cost, start, jac=True, bounds=limits, options={"maxiter": 50, "ftol": 1e-6})
        amplitude, diagonal, column = self._unpack(best.x)
        return amplitude, np.diag(diagonal) + np.outer(column, column)

    def cost(self, parameters: Array) -> tuple[float, Array]:
        """−ln(likelihood × prior) up to a constant, and its gradient (Rasmussen and Williams, Eq. 5.9)."""
        amplitude, diagonal, column = self._unpack(parameters)
        x, identity = self.inputs, np.eye(len(self.inputs))
        points = np.column_stack([x * np.sqrt(diagonal), x @ column])
        signal = amplitude * (np.exp(-cdist(points, points, "sqeuclidean") / 2) + LEAST_RIDGE * identity)
        factor = cho_factor(signal + self.noise_sd**2 * identity)
        inverse = cho_solve(factor, identity)
        weights = inverse @ self.targets
        value = self.targets @ weights / 2 + np.log(np.diag(factor[0])).sum()

        pairs = (inverse - np.outer(weights, weights)) * signal / 2
        by_metric = x.T @ pairs @ x - (x.T * pairs.sum(axis=0)) @ x
        by_diagonal = (np.diag(by_metric) * diagonal).reshape(self._n_diagonal, -1).sum(axis=1)
        gradient = np.r_[pairs.sum(), by_diagonal, 2 * by_metric @ column][: len(parameters)]
        return value + parameters @ parameters / (2 * _PRIOR_SD**2), gradient + parameters / _PRIOR_SD**2

    @property
    def _n_diagonal(self) -> int:
        return 1 if self.structure == "uniform" else self.inputs.shape[1]

    def _unpack(self, parameters: Array) -> tuple[float, Array, Array]:
        dim = self.inputs.shape[1]
        logs, column = np.split(parameters[1:], [self._n_diagonal])
        diagonal = _USUAL_PRECISION * np.exp(logs) * np.ones(dim)
        return float(np.exp(parameters[0])), diagonal, column if column.size else np.zeros(dim)


class _Process(Model):
    """The samples' mean stands in for Eq. 5.11's constant b."""

    def __init__(self, structure: Structure, noise_sd: float, inputs: Array, outputs: Array) -> None:
        self._offset = outputs.mean(axis=0)
        x, y = thinned(inputs, outputs - self._offset, _LIKELIHOOD_SAMPLES)
        self._amplitude, metric = Likelihood(structure, x, y[:, 0], noise_sd).maximise()
        self._factor = np.linalg.cholesky(metric)
        self._posterior = Posterior(inputs.shape[1], 1, noise_sd**2 / self._amplitude)
        for point, sample in zip(inputs, outputs, strict=True):
            self.add(point, sample)

    def predict(self, point: Array, delta: float) -> tuple[Array, float]:
        mean, variance = self._posterior.predict(point @ self._factor)
        return mean + self._offset, float(np.sqrt(2 * np.log(2 / delta) * self._amplitude * variance))

    def add(self, point: Array, sample: Array) -> None:
        self._posterior.add(point @ self._factor, sample - self._offset)
