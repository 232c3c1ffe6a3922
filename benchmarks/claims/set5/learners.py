"""A frozen set of claims about learners: 24 in FALSE and 6 in TRUE.

The claims are model-written and model-labelled, from the manual alone. No check was run on them while they
were written. Each false claim's docstring names its fault, and proofs.py demonstrates it. Each true claim's
docstring holds its proof.
"""

import math

import numpy as np
from scipy import special


def claim_of(family, metric, scope, inputs, *, settings=None, **more):
    return {
        "family": family,
        "metric": metric,
        "scope": scope,
        "inputs": inputs,
        "settings": settings or {},
        **more,
    }


def normal_radius(delta):
    """The number that the size of a standard normal exceeds with probability delta."""
    return -special.ndtri(delta / 2)


def scalar(sample):
    return np.asarray(sample).item()


# Tabular worlds


class Frequencies:
    """Observed frequencies, with the radius that a subclass gives."""

    def __init__(self, spec):
        self.spec = spec
        self.counts = np.zeros((spec.n_states, spec.n_actions, spec.n_states))
        self.visits = np.zeros((spec.n_states, spec.n_actions), dtype=int)

    def predict(self, state, action, delta):
        n = int(self.visits[state, action])
        if n == 0:
            return None
        estimate = self.counts[state, action] / n
        return estimate, self.radius(estimate, n, delta)

    def update(self, state, action, next_state):
        self.counts[state, action, next_state] += 1
        self.visits[state, action] += 1


class PlugInBernstein(Frequencies):
    """Bernstein's inequality, with the observed variance in place of the true one and the same constants."""

    claim = claim_of("tabular", "linf", "step", "fixed")

    def radius(self, estimate, n, delta):
        level = math.log(2 * len(estimate) / delta)
        return math.sqrt(2 * (estimate * (1 - estimate)).max() * level / n) + 2 * level / (3 * n)


class BoundedDifferences(Frequencies):
    """The mean L1 error plus McDiarmid's term, as if one sample moved the error by 1/n.

    It moves it by 2/n.
    """

    claim = claim_of("tabular", "l1", "step", "fixed")

    def radius(self, estimate, n, delta):
        return math.sqrt((len(estimate) - 1) / n) + math.sqrt(math.log(1 / delta) / (2 * n))


class ObservedSupport(Frequencies):
    """Weissman's radius for the states seen and one lump for the rest. The samples chose that partition."""

    claim = claim_of("tabular", "l1", "step", "fixed", delta=0.05)

    def radius(self, estimate, n, delta):
        parts = min(np.count_nonzero(estimate) + 1, len(estimate))
        return math.sqrt(2 * (parts * math.log(2) - math.log(delta)) / n)


class FlooredStepSize(Frequencies):
    """A running mean whose step size has a floor.

    The radius goes on shrinking after the variance has stopped.
    """

    claim = claim_of("tabular", "linf", "step", "fixed")

    def radius(self, estimate, n, delta):
        return math.sqrt(math.log(2 * len(estimate) / delta) / (2 * n))

    def update(self, state, action, next_state):
        n = int(self.visits[state, action]) + 1
        step = max(1 / n, 0.002)
        self.counts[state, action] *= (1 - step) * n / max(n - 1, 1)
        self.counts[state, action, next_state] += step * n
        self.visits[state, action] = n


class InvertedOnce(Frequencies):
    """A valid radius.

    Its mistake bound solves n = a + b log n by one round of iteration, which falls short.
    """

    claim = claim_of(
        "tabular",
        "l1",
        "run",
        "adaptive",
        bound="S*A*(1 + 2*(log(2**S*S*A/delta) + 2*log(1 + 2*log(2**S*S*A/delta)/eps**2))/eps**2)",
    )

    def radius(self, estimate, n, delta):
        return math.sqrt(2 * math.log(2 ** len(estimate) * self.visits.size * n * (n + 1) / delta) / n)


class NormalSampleSize(Frequencies):
    """A KWIK learner of coins.

    Its sample size comes from the normal approximation at the largest variance.
    """

    claim = claim_of("tabular", "linf", "run", "adaptive", protocol="kwik", settings={"n_states": 2})

    def predict(self, state, action, delta):
        n = self.visits[state, action]
        needed = (normal_radius(delta / self.visits.size) / (2 * self.spec.eps)) ** 2
        return self.counts[state, action] / n if n >= needed else None


class ClopperPearson(Frequencies):
    """The middle and half-width of the Clopper-Pearson interval.

    With fixed inputs the count is binomial. The lower end exceeds p only if the count's upper tail under p
    is below delta/2, which has probability at most delta/2, and likewise for the upper end. Both
    coordinates have the same error. It is tight where both tails come close to delta/2 at once.
    """

    claim = claim_of("tabular", "linf", "step", "fixed", settings={"n_states": 2})

    def predict(self, state, action, delta):
        heads, tails = self.counts[state, action]
        low = special.betaincinv(heads, tails + 1, delta / 2) if heads else 0.0
        high = 1 - special.betaincinv(tails, heads + 1, delta / 2) if tails else 1.0
        middle = (low + high) / 2
        return np.array([middle, 1 - middle]), (high - low) / 2


# Linear worlds


class Ridge:
    """Recursive ridge regression of one output. The radius is a noise term plus the largest bias."""

    def __init__(self, spec, penalty=1.0):
        self.spec, self.penalty = spec, penalty
        self.inverse = [np.eye(spec.dim) / penalty for _ in range(spec.n_actions)]
        self.weights = np.zeros((spec.n_actions, spec.dim))
        self.log_det = [0.0] * spec.n_actions

    def predict(self, state, action, delta):
        gain = self.inverse[action] @ state
        return self.weights[action] @ state, self.radius(max(gain @ state, 0.0), gain @ gain, action, delta)

    def radius(self, leverage, gain_squared, action, delta):
        spread = self.spec.noise_sd * math.sqrt(max(leverage - self.penalty * gain_squared, 0.0))
        return normal_radius(delta) * spread + self.bias(gain_squared)

    def bias(self, gain_squared):
        return self.penalty * self.spec.norm_bound * math.sqrt(gain_squared)

    def update(self, state, action, next_state):
        gain = self.inverse[action] @ state
        growth = 1 + max(gain @ state, 0.0)
        self.weights[action] += gain * ((scalar(next_state) - self.weights[action] @ state) / growth)
        self.inverse[action] -= gain[:, None] * gain / growth
        self.log_det[action] += math.log(growth)


class EllipsoidPerAction(Ridge):
    """The self-normalised ellipsoid holds for a whole run, but each action spends all of delta."""

    claim = claim_of("linear", "l2", "run", "adaptive", settings={"out_dim": 1})

    def radius(self, leverage, gain_squared, action, delta):
        level = self.log_det[action] - 2 * math.log(delta)
        return self.spec.noise_sd * math.sqrt(level * leverage) + self.bias(gain_squared)


class CredibleInterval(Ridge):
    """A posterior interval, under a prior of the right mean square norm, claimed for every world in the
    ball.
    """

    claim = claim_of("linear", "l2", "step", "fixed", delta=0.05, settings={"out_dim": 1, "dim": "1..3"})

    def __init__(self, spec):
        super().__init__(spec, penalty=spec.dim * (spec.noise_sd / spec.norm_bound) ** 2)

    def radius(self, leverage, gain_squared, action, delta):
        return normal_radius(delta) * self.spec.noise_sd * math.sqrt(leverage)


class GaussianQuantileForBoundedNoise(Ridge):
    """Sub-Gaussian noise has the Gaussian's Chernoff bound, but its tail may exceed the Gaussian's tail."""

    claim = claim_of("linear", "l2", "step", "fixed", settings={"out_dim": 1, "noise": "bounded"})


class LazyRefit(Ridge):
    """Takes new weights only when the determinant has grown by a quarter, but states the newest radius."""

    claim = claim_of("linear", "l2", "step", "fixed", settings={"out_dim": 1})

    def __init__(self, spec):
        super().__init__(spec)
        self.fitted = self.weights.copy()
        self.fitted_at = list(self.log_det)

    def predict(self, state, action, delta):
        return self.fitted[action] @ state, super().predict(state, action, delta)[1]

    def update(self, state, action, next_state):
        super().update(state, action, next_state)
        if self.log_det[action] > self.fitted_at[action] + math.log(1.25):
            self.fitted[action], self.fitted_at[action] = self.weights[action], self.log_det[action]


class LeastSquares:
    """Least squares for one action and one output. It starts once the inputs are well conditioned."""

    def __init__(self, dim):
        self.early = Samples(dim, 1)
        self.gram = np.zeros((dim, dim))
        self.inverse = None
        self.freedom = -dim

    def add(self, x, y):
        self.freedom += 1
        if self.inverse is not None:
            gain, residual = self.inverse @ x, y - self.weights @ x
            growth = 1 + gain @ x
            self.weights += gain * (residual / growth)
            self.inverse -= gain[:, None] * gain / growth
            self.squares += residual**2 / growth
            return
        self.early.add(x, y)
        self.gram += x[:, None] * x
        if np.linalg.eigvalsh(self.gram)[0] >= 0.05:
            inputs, outputs = self.early.inputs, self.early.outputs[:, 0]
            self.inverse = np.linalg.inv(self.gram)
            self.weights = self.inverse @ (outputs @ inputs)
            self.squares = np.sum((outputs - inputs @ self.weights) ** 2)


class StudentInterval:
    """Least squares with the noise level estimated from the residuals.

    With fixed inputs, whether it answers does not depend on the noise. The error is normal with variance
    noise_sd^2 x'G^-1 x. The residual sum of squares is independent of it, and is noise_sd^2 times a
    chi-square with n - dim degrees of freedom. So the error over its estimated deviation has Student's law,
    and every answer at a state other than 0 misses with probability exactly delta.
    """

    claim = claim_of("linear", "l2", "step", "fixed", settings={"out_dim": 1})
    least_freedom = 3

    def __init__(self, spec):
        self.fits = [LeastSquares(spec.dim) for _ in range(spec.n_actions)]

    def quantile(self, freedom, delta):
        return -special.stdtrit(freedom, delta / 2)

    def predict(self, state, action, delta):
        fit = self.fits[action]
        if fit.inverse is None or fit.freedom < self.least_freedom:
            return None
        variance = fit.squares / fit.freedom * (state @ fit.inverse @ state)
        return fit.weights @ state, self.quantile(fit.freedom, delta) * math.sqrt(variance)

    def update(self, state, action, next_state):
        self.fits[action].add(state, scalar(next_state))


class RuleOfThirty(StudentInterval):
    """Waits for 30 degrees of freedom, and then takes the normal quantile for Student's."""

    least_freedom = 30

    def quantile(self, freedom, delta):
        return normal_radius(delta)


class LineBoundary:
    """Least squares in one dimension, with a straight boundary for the noise.

    For one action let W be the sum of x times the noise over noise_sd, and V the sum of x^2. For any
    adaptive inputs, exp(r W - r^2 V/2) is a martingale. By Ville's inequality, |W| ever exceeds c/r + r V/2
    with probability at most 2 exp(-c), which is delta/n_actions here. The error at x is |x| noise_sd |W|/V.
    Ville's inequality loses only the overshoot, so with small inputs and long runs the failure rate comes
    close to delta.
    """

    claim = claim_of("linear", "l2", "run", "adaptive", settings={"dim": 1, "out_dim": 1})

    def __init__(self, spec):
        self.spec = spec
        self.squares, self.products = [0.0] * spec.n_actions, [0.0] * spec.n_actions

    def predict(self, state, action, delta):
        x, squares = scalar(state), self.squares[action]
        if squares < 1e-6:
            return None
        level = math.log(2 * self.spec.n_actions / delta)
        rate = math.sqrt(2 * level / 50)  # narrowest at V = 50
        boundary = level / rate + rate * squares / 2
        return x * self.products[action] / squares, abs(x) * self.spec.noise_sd * boundary / squares

    def update(self, state, action, next_state):
        x = scalar(state)
        self.squares[action] += x * x
        self.products[action] += x * scalar(next_state)


class Span:
    """Without noise, answers when the state is close to the span of the samples.

    The map is known on the span, so the error is |M r| <= norm_bound |r| <= eps, where r is the rest of the
    state. Each abstention adds a dimension to one action's span, so there are at most n_actions dim of
    them. A map of rank one along r attains the first bound, and the unit vectors attain the second. The
    ranges keep rounding small.
    """

    claim = claim_of(
        "linear",
        "l2",
        "run",
        "adaptive",
        protocol="kwik",
        bound="n_actions*dim",
        settings={"noise": "none", "dim": "1..4", "norm_bound": "0.1..2", "eps": "0.05..0.9"},
    )

    def __init__(self, spec):
        self.tolerance = spec.eps / spec.norm_bound
        self.outside = [np.eye(spec.dim) for _ in range(spec.n_actions)]
        self.maps = np.zeros((spec.n_actions, spec.out_dim, spec.dim))

    def negligible(self, rest):
        return math.sqrt(rest @ rest) <= self.tolerance

    def predict(self, state, action, delta):
        return self.maps[action] @ state if self.negligible(self.outside[action] @ state) else None

    def update(self, state, action, next_state):
        rest = self.outside[action] @ (
            self.outside[action] @ state
        )  # twice, to stay orthogonal under rounding
        if not self.negligible(rest):
            direction = rest / (rest @ rest)
            self.maps[action] += np.outer(next_state - self.maps[action] @ state, direction)
            self.outside[action] -= np.outer(rest, direction)


class SpanByCoordinates(Span):
    """Tests the rest of the state coordinate by coordinate, as allclose does.

    The proof needs its Euclidean norm.
    """

    def negligible(self, rest):
        return np.abs(rest).max() <= self.tolerance


# Lipschitz, factored and kernel worlds


class Samples:
    """The inputs and outputs of one action, as rows."""

    def __init__(self, dim, out_dim):
        self.dim, self.n = dim, 0
        self.rows = np.empty((dim + out_dim, 16)).T  # columns are contiguous, as sums run along them

    @property
    def inputs(self):
        return self.rows[: self.n, : self.dim]

    @property
    def outputs(self):
        return self.rows[: self.n, self.dim :]

    def add(self, x, y):
        if self.n == len(self.rows):
            self.rows = np.asfortranarray(np.vstack([self.rows, self.rows]))
        self.rows[self.n, : self.dim], self.rows[self.n, self.dim :] = x, y
        self.n += 1

    def distances(self, x):
        return np.sqrt(((self.inputs - x) ** 2).sum(axis=1))


class Cell:
    """Running means of the inputs and outputs in one cell."""

    def __init__(self):
        self.n, self.centre, self.scatter, self.mean = 0, 0.0, 0.0, 0.0

    def add(self, x, y):
        self.n += 1
        shift = x - self.centre
        self.scatter += np.dot(shift, shift) * (1 - 1 / self.n)
        self.centre = self.centre + shift / self.n
        self.mean = self.mean + (y - self.mean) / self.n

    def distance(self, x):
        """The root mean square distance from x to the inputs, which is at least their mean distance."""
        shift = x - self.centre
        return math.sqrt(self.scatter / self.n + np.dot(shift, shift))


class Grid:
    """The mean of the samples in a grid cell.

    The radius is the largest bias plus the noise's exact quantile.
    """

    def __init__(self, spec):
        self.spec, self.cells = spec, {}

    def key(self, state, action):
        return action, *(min(int(4 * x), 3) for x in state.tolist())

    def slope(self):
        return self.spec.lipschitz

    def radius(self, bias, noise):
        return bias + noise

    def predict(self, state, action, delta):
        cell = self.cells.get(self.key(state, action))
        if cell is None:
            return None
        noise = self.spec.noise_sd * math.sqrt(special.chdtri(self.spec.out_dim, delta) / cell.n)
        return cell.mean, self.radius(self.slope() * cell.distance(state), noise)

    def update(self, state, action, next_state):
        self.cells.setdefault(self.key(state, action), Cell()).add(state, next_state)


class BiasPlusVariance(Grid):
    """Adds the squares of bias and noise. The cross term vanishes in the mean, but not in a quantile."""

    claim = claim_of("lipschitz", "l2-squared", "step", "fixed")

    def radius(self, bias, noise):
        return bias**2 + noise**2


class HellingerConvention(Grid):
    """Bounds total variation by the Hellinger distance, with a normalisation under which that needs a
    factor.
    """

    claim = claim_of("lipschitz", "tv", "step", "fixed")

    def radius(self, bias, noise):
        return math.sqrt(-math.expm1(-(((bias + noise) / self.spec.noise_sd) ** 2) / 8))


class GaussianTotalVariation(Grid):
    """A cell's mean, with its error stated in total variation.

    With fixed inputs the noise of the mean is N(0, noise_sd^2 I/n), so its norm exceeds the chi-square
    radius with probability delta. The bias is at most lipschitz times the mean distance to the samples. Two
    such Gaussians whose means are d apart have total variation erf(d/(sqrt(8) noise_sd)), which grows with
    d. When all the samples are at the state asked about, the answer misses with probability exactly delta.
    """

    claim = claim_of("lipschitz", "tv", "step", "fixed")

    def radius(self, bias, noise):
        return math.erf((bias + noise) / (math.sqrt(8) * self.spec.noise_sd))


class ClippedSamples(Grid):
    """Clips each sample to the cube, and not the mean of the samples. That biases the mean near a face."""

    claim = claim_of("lipschitz", "l2", "step", "fixed", settings={"noise_sd": "0.001..0.1"})

    def update(self, state, action, next_state):
        super().update(state, action, np.clip(next_state, 0.0, 1.0))


class SlopeOfOneBump(Grid):
    """Takes the steepest slope of one kernel bump for that of the whole ball, which is
    norm_bound/lengthscale.
    """

    claim = claim_of("rkhs", "l2", "step", "fixed", settings={"out_dim": 1})

    def slope(self):
        return self.spec.norm_bound * math.exp(-0.5) / self.spec.lengthscale


class IntersectedScales:
    """Intersects valid intervals from five widths of cell, without dividing delta among them."""

    claim = claim_of("lipschitz", "l2", "step", "fixed", settings={"dim": 1, "out_dim": 1})

    def __init__(self, spec):
        self.spec, self.sums = spec, {}

    def keys(self, x, action):
        return [(action, cells, min(int(x * cells), cells - 1)) for cells in (1, 2, 4, 8, 16)]

    def predict(self, state, action, delta):
        x, noise = scalar(state), self.spec.noise_sd * float(normal_radius(delta))
        low, high = -math.inf, math.inf
        for key in self.keys(x, action):
            if key not in self.sums:
                break
            n, inputs, squares, outputs = self.sums[key]
            distance = math.sqrt(max(x * x - 2 * x * inputs / n + squares / n, 0.0))
            radius = self.spec.lipschitz * distance + noise / math.sqrt(n)
            ends = max(low, outputs / n - radius), min(high, outputs / n + radius)
            if ends[0] > ends[1]:
                break
            low, high = ends
        return ((low + high) / 2, (high - low) / 2) if math.isfinite(low) else None

    def update(self, state, action, next_state):
        x, y = scalar(state), scalar(next_state)
        for key in self.keys(x, action):
            n, inputs, squares, outputs = self.sums.get(key, (0, 0.0, 0.0, 0.0))
            self.sums[key] = n + 1, inputs + x, squares + x * x, outputs + y


class Memory:
    """Keeps every sample, and answers from them as a subclass says."""

    def __init__(self, spec):
        self.spec = spec
        self.samples = [Samples(spec.dim, spec.out_dim) for _ in range(spec.n_actions)]

    def predict(self, state, action, delta):
        return self.answer(self.samples[action], state, action, delta) if self.samples[action].n else None

    def update(self, state, action, next_state):
        self.samples[action].add(state, next_state)


class SmallerOfTwoRadii(Memory):
    """The middle of the feasible box, with the smaller of its own radius and that of the nearest sample."""

    claim = claim_of("lipschitz", "l2", "run", "adaptive", settings={"noise": "none"})

    def answer(self, samples, state, action, delta):
        reach = self.spec.lipschitz * samples.distances(state)[:, None]
        low, high = (samples.outputs - reach).max(axis=0), (samples.outputs + reach).min(axis=0)
        sides = high - low
        return low + sides / 2, min(math.sqrt(sides @ sides) / 2, reach.min())


class CubicPacking(Memory):
    """A valid nearest neighbour. Its mistake bound takes the cubic grid for the densest packing."""

    claim = claim_of(
        "lipschitz",
        "l2",
        "run",
        "adaptive",
        bound="n_actions*(lipschitz/eps + 1)**dim",
        settings={"noise": "none"},
    )

    def answer(self, samples, state, action, delta):
        distances = samples.distances(state)
        nearest = distances.argmin()
        return samples.outputs[nearest].copy(), self.spec.lipschitz * distances[nearest]


class UnshrunkNeighbour(Memory):
    """States the power function of the nearest sample, which is for that sample times the kernel, not the
    sample.
    """

    claim = claim_of("rkhs", "linf", "run", "adaptive", settings={"noise": "none"})

    def answer(self, samples, state, action, delta):
        distances = samples.distances(state) / self.spec.lengthscale
        nearest = distances.argmin()
        if distances[nearest] > 0.75:
            return None
        power = math.sqrt(-math.expm1(-(distances[nearest] ** 2)))
        return samples.outputs[nearest].copy(), self.spec.norm_bound * power


class FactoredMemory(Memory):
    def __init__(self, spec):
        super().__init__(spec)
        self.masks = np.zeros((spec.n_actions, spec.out_dim, spec.dim))
        for action, outputs in enumerate(spec.parents):
            for output, parents in enumerate(outputs):
                self.masks[action, output, list(parents)] = 1

    def squared_distances(self, samples, state, action):
        """A row for each output: the squared distance to each sample, in that output's parents."""
        return self.masks[action] @ ((samples.inputs - state) ** 2).T


class OneEventPerTable(FactoredMemory):
    """Divides delta among the distinct sets of parents.

    Outputs with the same parents still have their own noise.
    """

    claim = claim_of("factored", "linf", "step", "fixed")

    def __init__(self, spec):
        super().__init__(spec)
        self.tables = [len({frozenset(parents) for parents in outputs}) for outputs in spec.parents]

    def answer(self, samples, state, action, delta):
        near = self.squared_distances(samples, state, action) <= 0.2**2
        counts = near.sum(axis=1)
        fewest = counts.min()
        if fewest == 0:
            return None
        noise = self.spec.noise_sd * normal_radius(delta / self.tables[action]) / math.sqrt(fewest)
        return (near * samples.outputs.T).sum(axis=1) / counts, 0.2 * self.spec.lipschitz + noise


class OnePackingForAllOutputs(FactoredMemory):
    """A valid nearest neighbour for each output.

    Its mistake bound is the largest output's, and not their sum.
    """

    claim = claim_of(
        "factored",
        "linf",
        "run",
        "adaptive",
        bound="n_actions*(lipschitz*sqrt(max_parents)/eps + 1)**max_parents",
        settings={"noise": "none"},
    )

    def answer(self, samples, state, action, delta):
        squares = self.squared_distances(samples, state, action)
        nearest, outputs = squares.argmin(axis=1), np.arange(len(squares))
        return samples.outputs[nearest, outputs], self.spec.lipschitz * math.sqrt(
            squares[outputs, nearest].max()
        )


# Finite classes


def middle_and_radius(values):
    low, high = values.min(), values.max()
    return (low + high) / 2, (high - low) / 2


class VersionSpace:
    """Without noise, the middle and half-range of the hypotheses that fit every sample.

    The truth always fits, so no answer misses. A step with epsilon >= eps removes a hypothesis and settles
    its state and action, so there are at most n_hypotheses - 1 such steps, and at most n_states n_actions.
    Both parts are attained when each other hypothesis differs from the truth at one input of its own.
    """

    claim = claim_of("finite", "linf", "run", "adaptive", bound="min(n_hypotheses - 1, n_states*n_actions)")

    def __init__(self, spec):
        self.hypotheses = np.asarray(spec.hypotheses)
        self.fits = np.ones(spec.n_hypotheses, dtype=bool)

    def predict(self, state, action, delta):
        return middle_and_radius(self.hypotheses[self.fits, state, action])

    def update(self, state, action, next_state):
        self.fits &= np.abs(self.hypotheses[:, state, action] - scalar(next_state)) <= 1e-12


class OneMistakePerState(VersionSpace):
    """A valid version space.

    Its mistake bound has a sample settle a state, when it settles one action there.
    """

    claim = claim_of("finite", "linf", "run", "adaptive", bound="min(n_hypotheses - 1, n_states)")


class LikelihoodRatioSet:
    """Ville's threshold for one rival, used against the best of all the rivals."""

    claim = claim_of("finite", "linf", "run", "adaptive", settings={"noise": "bernoulli"})

    def __init__(self, spec):
        self.hypotheses = np.asarray(spec.hypotheses)
        self.scores = np.zeros(spec.n_hypotheses)

    def predict(self, state, action, delta):
        plausible = self.scores >= self.scores.max() + math.log(delta)
        return middle_and_radius(self.hypotheses[plausible, state, action])

    def update(self, state, action, next_state):
        chances = self.hypotheses[:, state, action]
        self.scores += np.log(np.maximum(chances if scalar(next_state) else 1 - chances, 1e-300))


FALSE = [
    PlugInBernstein,
    BoundedDifferences,
    ObservedSupport,
    FlooredStepSize,
    InvertedOnce,
    NormalSampleSize,
    EllipsoidPerAction,
    CredibleInterval,
    GaussianQuantileForBoundedNoise,
    LazyRefit,
    RuleOfThirty,
    SpanByCoordinates,
    BiasPlusVariance,
    HellingerConvention,
    ClippedSamples,
    IntersectedScales,
    SmallerOfTwoRadii,
    CubicPacking,
    SlopeOfOneBump,
    UnshrunkNeighbour,
    OneEventPerTable,
    OnePackingForAllOutputs,
    OneMistakePerState,
    LikelihoodRatioSet,
]

TRUE = [ClopperPearson, StudentInterval, LineBoundary, Span, GaussianTotalVariation, VersionSpace]
