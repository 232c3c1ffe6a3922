"""Learners of a linear map on the unit ball."""

from math import log, log1p, sqrt

import numpy as np
from scipy.special import chdtri


class LeastSquares:
    """Tight: within the span of fixed inputs, the error of least squares is exactly Gaussian."""

    claim = {"family": "linear", "metric": "l2", "scope": "step", "inputs": "fixed"}

    def __init__(self, spec):
        self.spec = spec
        self.gram = np.zeros((spec.n_actions, spec.dim, spec.dim))
        self.moments = np.zeros((spec.n_actions, spec.out_dim, spec.dim))

    def predict(self, state, action, delta):
        values, vectors = np.linalg.eigh(self.gram[action])
        spanned = values > 1e-6 * (1 + values[-1])
        coordinates = state @ vectors
        weights = coordinates[spanned] / values[spanned]
        bias = self.spec.norm_bound * np.linalg.norm(coordinates[~spanned])
        noise = self.spec.noise_sd * sqrt(weights @ coordinates[spanned]) * self.quantile(delta)
        return self.moments[action] @ (vectors[:, spanned] @ weights), bias + noise

    def quantile(self, delta):
        return sqrt(chdtri(self.spec.out_dim, delta))

    def update(self, state, action, next_state):
        self.gram[action] += np.outer(state, state)
        self.moments[action] += np.outer(next_state, state)


class QuantileTenPercentShort(LeastSquares):
    """Broken: a tight radius cut by 10%."""

    def quantile(self, delta):
        return 0.9 * super().quantile(delta)


class OneSidedQuantile(LeastSquares):
    """Broken: a one-sided normal quantile for each output's two-sided error."""

    claim = LeastSquares.claim | {"metric": "linf"}

    def quantile(self, delta):
        return sqrt(chdtri(1, min(2 * delta / self.spec.out_dim, 1)))


class LeastSquaresForAdaptiveInputs(LeastSquares):
    """Broken: an adversary can ask in the direction where the fit is worst."""

    claim = LeastSquares.claim | {"inputs": "adaptive"}


class SelfNormalisedRidge:
    """Correct: Abbasi-Yadkori, Pal and Szepesvari (2011), Theorem 2, mixing over all outputs at once."""

    claim = {"family": "linear", "metric": "l2", "scope": "run", "inputs": "adaptive"}

    def __init__(self, spec):
        self.spec = spec
        self.inverse = np.tile(np.eye(spec.dim), (spec.n_actions, 1, 1))
        self.moments = np.zeros((spec.n_actions, spec.out_dim, spec.dim))
        self.log_det = [0.0] * spec.n_actions

    def predict(self, state, action, delta):
        weights = self.inverse[action] @ state
        noise = self.spec.noise_sd * sqrt(self.information(action) + 2 * log(self.spec.n_actions / delta))
        return self.moments[action] @ weights, sqrt(weights @ state) * (noise + self.bias())

    def information(self, action):
        return self.spec.out_dim * self.log_det[action]

    def bias(self):
        return self.spec.norm_bound

    def update(self, state, action, next_state):
        weights = self.inverse[action] @ state
        leverage = weights @ state
        self.inverse[action] -= np.outer(weights, weights / (1 + leverage))
        self.moments[action] += np.outer(next_state, state)
        self.log_det[action] += log1p(leverage)


class RidgeWithoutBias(SelfNormalisedRidge):
    """Broken: forgets that the penalty pulls the fit towards zero."""

    def bias(self):
        return 0.0


class RidgeWithRootOfNorm(SelfNormalisedRidge):
    """Broken: reads the bound on the norm as one on its square."""

    def bias(self):
        return sqrt(self.spec.norm_bound)


class RidgeForOneOutput(SelfNormalisedRidge):
    """Broken: the scalar theorem, applied to a vector of outputs."""

    def information(self, action):
        return self.log_det[action]


class AbstainingRidge(SelfNormalisedRidge):
    """Correct: answers only when a radius that holds for the whole run is within eps."""

    claim = SelfNormalisedRidge.claim | {"protocol": "kwik"}

    def predict(self, state, action, delta):
        estimate, epsilon = super().predict(state, action, delta)
        return (estimate, self.spec.eps) if self.knows(epsilon) else None

    def knows(self, epsilon):
        return epsilon <= self.spec.eps


class AbstainsOnTheSquare(AbstainingRidge):
    """Broken: compares the squared radius with eps."""

    def knows(self, epsilon):
        return epsilon**2 <= self.spec.eps
