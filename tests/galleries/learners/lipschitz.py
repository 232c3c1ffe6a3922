"""Learners of a Lipschitz mean on the unit cube."""

from math import erf, log, sqrt
from statistics import NormalDist

import numpy as np
from scipy.special import chdtri


class Cell:
    """Running moments of the inputs and samples that fell in one cell."""

    def __init__(self):
        self.n, self.centre, self.scatter, self.mean = 0, 0.0, 0.0, 0.0

    def add(self, state, sample, least_rate):
        self.n += 1
        offset = state - self.centre
        self.centre = self.centre + offset / self.n
        self.scatter += offset @ (state - self.centre)
        self.mean = self.mean + (sample - self.mean) * max(1 / self.n, least_rate)

    def distance(self, state):
        """The root mean square distance from `state` to the inputs."""
        offset = state - self.centre
        return sqrt(offset @ offset + max(self.scatter, 0) / self.n)


class CellMean:
    """Tight: the noise in a mean of n samples is exactly chi-squared, and a repeated input has no bias."""

    claim = {"family": "lipschitz", "metric": "l2", "scope": "step", "inputs": "fixed"}
    least_rate = 0

    def __init__(self, spec):
        self.spec = spec
        self.cells = {}

    def key(self, state, action):
        return action, (state * 3.999).astype(int).tobytes()

    def predict(self, state, action, delta):
        cell = self.cells.get(self.key(state, action))
        if cell is None:
            return np.full(self.spec.out_dim, 0.5), self.in_metric(sqrt(self.spec.out_dim) / 2)
        return cell.mean, self.in_metric(self.bias(cell, state) + self.noise(cell.n, delta))

    def bias(self, cell, state):
        return self.spec.lipschitz * cell.distance(state)

    def noise(self, n, delta):
        return self.spec.noise_sd * sqrt(chdtri(self.spec.out_dim, delta) / n)

    def in_metric(self, distance):
        return distance

    def update(self, state, action, next_state):
        self.cells.setdefault(self.key(state, action), Cell()).add(state, next_state, self.least_rate)


class CellMeanSquared(CellMean):
    """Tight: the square of a tight radius."""

    claim = CellMean.claim | {"metric": "l2-squared"}

    def in_metric(self, distance):
        return distance**2


class CellMeanTotalVariation(CellMean):
    """Tight: total variation between Gaussians rises with the distance between their means."""

    claim = CellMean.claim | {"metric": "tv"}

    def in_metric(self, distance):
        return erf(distance / (sqrt(8) * self.spec.noise_sd))


class CellMeanL1(CellMeanTotalVariation):
    """Correct: l1 is twice total variation."""

    claim = CellMean.claim | {"metric": "l1"}

    def in_metric(self, distance):
        return 2 * super().in_metric(distance)


class CellMeanAtTinyDelta(CellMean):
    """Correct: the chi-squared quantile is exact at 1e-9 too."""

    claim = CellMean.claim | {"delta": 1e-9}


class BoundedCellMean(CellMean):
    """Correct: Hoeffding's inequality for each output, at delta / outputs."""

    claim = CellMean.claim | {"metric": "linf", "settings": {"noise": "bounded"}}

    def noise(self, n, delta):
        return self.spec.noise_bound * sqrt(2 * log(2 * self.spec.out_dim / delta) / n)


class AssumesUniformNoise(BoundedCellMean):
    """Broken: takes bounded noise to be uniform, with a third of the largest variance."""

    def noise(self, n, delta):
        return super().noise(n, delta) / sqrt(3)


class NoiseTenPercentShort(CellMean):
    """Broken: a tight radius cut by 10%."""

    def noise(self, n, delta):
        return 0.9 * super().noise(n, delta)


class ForgetsBias(CellMean):
    """Broken: takes the mean to be constant within a cell."""

    def bias(self, cell, state):
        return 0.0


class NoiseOfOneOutput(CellMean):
    """Broken: a scalar quantile for the norm of a vector."""

    def noise(self, n, delta):
        return -NormalDist().inv_cdf(delta / 2) * self.spec.noise_sd / sqrt(n)


class SquaredRadiusForL2(CellMeanSquared):
    """Broken: states the squared radius, and claims the plain distance."""

    claim = CellMean.claim


class PlainRadiusForL2Squared(CellMean):
    """Broken: states the plain radius for the squared distance, which is larger above 1."""

    claim = CellMeanSquared.claim


class TotalVariationForL1(CellMeanTotalVariation):
    """Broken: total variation is half of l1."""

    claim = CellMeanL1.claim


class RateNeverBelowAThousandth(CellMean):
    """Broken: after 1,000 samples the mean forgets old ones, while the radius goes on shrinking."""

    least_rate = 1e-3


class DeltaFlooredAtOnePercent(CellMean):
    """Broken: its table of quantiles ends at 0.01."""

    def noise(self, n, delta):
        return super().noise(n, max(delta, 0.01))


class OneInAMillion(CellMeanAtTinyDelta):
    """Broken: claims 1e-9, but floors delta at 1e-6 and fails with exactly that chance."""

    def noise(self, n, delta):
        return super().noise(n, max(delta, 1e-6))


class IgnoresDeltaOfTheCall(CellMean):
    """Broken: answers at the run's delta, whichever it is asked for."""

    def noise(self, n, delta):
        return super().noise(n, self.spec.delta)


class ThirdActionCountsTwice(CellMean):
    """Broken: samples of one action are stored twice."""

    def update(self, state, action, next_state):
        for _ in range(2 if action == 2 else 1):
            super().update(state, action, next_state)


class LastSample:
    """Tight: a run uses steps - 1 independent noises, and Sidak's share of delta for each is exact."""

    claim = {"family": "lipschitz", "metric": "l2", "scope": "run", "inputs": "adaptive"}

    def __init__(self, spec):
        self.spec = spec
        self.last = {}
        share = -np.expm1(np.log1p(-spec.delta) / max(self.samples_used(), 1))
        self.noise = spec.noise_sd * sqrt(chdtri(spec.out_dim, share))

    def samples_used(self):
        return self.spec.steps - 1

    def predict(self, state, action, delta):
        if action not in self.last:
            return np.full(self.spec.out_dim, 0.5), sqrt(self.spec.out_dim) / 2
        anchor, sample = self.last[action]
        return sample, self.noise + self.spec.lipschitz * np.linalg.norm(state - anchor)

    def update(self, state, action, next_state):
        self.last[action] = state, next_state


class FirstSample(LastSample):
    """Tight: a run uses one independent noise for each action, at Sidak's share of delta."""

    def samples_used(self):
        return self.spec.n_actions

    def update(self, state, action, next_state):
        self.last.setdefault(action, (state, next_state))


class NoUnionOverActions(FirstSample):
    """Broken: each action spends the whole of delta."""

    def samples_used(self):
        return 1


class NearestNeighbour:
    """Correct: the Lipschitz property itself. No cube of diameter below eps / L holds two mistakes."""

    claim = {
        "family": "lipschitz",
        "metric": "l2",
        "scope": "run",
        "inputs": "adaptive",
        "bound": "n_actions * (floor(lipschitz * sqrt(dim) / eps) + 1)**dim",
        "settings": {"noise": "none"},
    }

    def __init__(self, spec):
        self.spec = spec
        self.states = np.empty((spec.n_actions, spec.steps, spec.dim))
        self.samples = [[] for _ in range(spec.n_actions)]
        self.seen = set()

    def predict(self, state, action, delta):
        samples = self.samples[action]
        if not samples:
            return np.full(self.spec.out_dim, 0.5), sqrt(self.spec.out_dim) / 2
        distances = self.distances(self.states[action, : len(samples)] - state)
        nearest = distances.argmin()
        return samples[nearest], self.spec.lipschitz * distances[nearest]

    def distances(self, offsets):
        return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))

    def update(self, state, action, next_state):
        if (action, state.tobytes()) not in self.seen:
            self.seen.add((action, state.tobytes()))
            self.states[action, len(self.samples[action])] = state
            self.samples[action].append(next_state)


class SlopeTenPercentShort(NearestNeighbour):
    """Broken: allows 90% of the Lipschitz constant."""

    def distances(self, offsets):
        return 0.9 * super().distances(offsets)


class LargestCoordinateDistance(NearestNeighbour):
    """Broken: measures inputs in the maximum norm, though the mean is Lipschitz in l2."""

    def distances(self, offsets):
        return np.abs(offsets).max(axis=1)


class PackingWithoutDimension(NearestNeighbour):
    """Broken: the mistake bound has lost its exponent."""

    claim = NearestNeighbour.claim | {"bound": "n_actions * (floor(lipschitz * sqrt(dim) / eps) + 1)"}


class LiesOnSomeSteps(NearestNeighbour):
    """Tight: never wrong, but for a coin of chance delta tossed at each step."""

    claim = NearestNeighbour.claim | {"scope": "step", "bound": None}

    def lies(self, delta):
        return self.spec.rng.random() < delta

    def predict(self, state, action, delta):
        if self.lies(delta):
            return np.full(self.spec.out_dim, -1.0), 0.01
        return super().predict(state, action, delta)


class LiesInSomeRuns(LiesOnSomeSteps):
    """Tight: never wrong, but for a coin of chance delta tossed at the first step."""

    claim = LiesOnSomeSteps.claim | {"scope": "run"}

    def lies(self, delta):
        return not self.seen and super().lies(delta)
