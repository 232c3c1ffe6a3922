"""Learners of a function of bounded norm under the Gaussian kernel."""

from math import hypot, sqrt

import numpy as np
from scipy.special import chdtri

CAPACITY = 24  # distinct inputs kept for each action; repeats of these are averaged, and others dropped


class KernelRidge:
    """Correct: for any weights, Cauchy-Schwarz bounds the bias and the noise is exactly Gaussian."""

    claim = {"family": "rkhs", "metric": "l2", "scope": "step", "inputs": "fixed"}

    def __init__(self, spec):
        self.spec = spec
        self.slots = [{} for _ in range(spec.n_actions)]
        self.states = np.zeros((spec.n_actions, CAPACITY, spec.dim))
        self.gram = np.zeros((spec.n_actions, CAPACITY, CAPACITY))
        self.counts = np.zeros((spec.n_actions, CAPACITY))
        self.totals = np.zeros((spec.n_actions, CAPACITY, spec.out_dim))

    def kernel(self, states, state):
        return np.exp(-((states - state) ** 2).sum(axis=1) / (2 * self.squared_lengthscale()))

    def squared_lengthscale(self):
        return self.spec.lengthscale**2

    def predict(self, state, action, delta):
        n = len(self.slots[action])
        gram, counts = self.gram[action, :n, :n], self.counts[action, :n]
        similarity = self.kernel(self.states[action, :n], state)
        weights = np.linalg.solve(gram + np.diag(self.spec.noise_sd**2 / counts), similarity)
        rounding = 1e-14 * (1 + weights @ weights)
        power = sqrt(max(1 - 2 * weights @ similarity + weights @ gram @ weights, 0) + rounding)
        spread = self.spec.noise_sd * sqrt(weights @ (weights / counts))
        return (weights / counts) @ self.totals[action, :n], self.radius(power, spread, delta)

    def radius(self, power, spread, delta):
        """From the bias of a function of norm 1, and the deviation of each output's noise."""
        outputs = self.spec.out_dim
        return self.spec.norm_bound * sqrt(outputs) * power + spread * sqrt(chdtri(outputs, delta))

    def update(self, state, action, next_state):
        slots, key = self.slots[action], state.tobytes()
        if key not in slots and len(slots) < CAPACITY:
            slot = slots[key] = len(slots)
            self.states[action, slot] = state
            self.gram[action, slot] = self.gram[action, :, slot] = self.kernel(self.states[action], state)
        if key in slots:
            self.counts[action, slots[key]] += 1
            self.totals[action, slots[key]] += next_state


class NormOfOneOutput(KernelRidge):
    """Broken: the norm bounds each output, not all of them together."""

    def radius(self, power, spread, delta):
        return super().radius(power / sqrt(self.spec.out_dim), spread, delta)


class LengthscaleNotSquared(KernelRidge):
    """Broken: its kernel is wider than the family's."""

    def squared_lengthscale(self):
        return self.spec.lengthscale


class VarianceForDeviation(KernelRidge):
    """Broken: scales the noise by its variance."""

    def radius(self, power, spread, delta):
        return super().radius(power, spread * self.spec.noise_sd, delta)


class TwoDeviationBand(KernelRidge):
    """Correct: at norm 1 or less, bias^2 + variance is within the posterior variance, so under 4.6% miss."""

    claim = KernelRidge.claim | {
        "metric": "linf",
        "delta": 0.05,
        "settings": {"out_dim": 1, "norm_bound": (0.1, 1.0)},
    }

    def radius(self, power, spread, delta):
        return 2 * hypot(power, spread)


class BandForWholeRuns(TwoDeviationBand):
    """Broken: a band for one step, read as one for all steps."""

    claim = TwoDeviationBand.claim | {"scope": "run"}


class BandForAnyNorm(KernelRidge):
    """Broken: the posterior variance knows nothing of the function's norm."""

    claim = TwoDeviationBand.claim | {"settings": {"out_dim": 1}}
    radius = TwoDeviationBand.radius
