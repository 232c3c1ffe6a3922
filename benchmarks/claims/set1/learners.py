"""Frozen set 1, learners. Model-written and model-labelled, from kwikcheck's manual alone.

proofs.py shows each false claim failing. A true claim has its proof in its docstring. A claim leaves out
`delta` when it is made for every delta in range, and `bound` when it has none. `log` is the natural one.
"""

import bisect
import math

import numpy as np
from scipy import special


def _outputs(spec):
    return getattr(spec, "out_dim", None) or spec.dim


def _vector(value):
    return np.array(value, dtype=float).reshape(-1)


def _floats(value):
    return _vector(value).tolist()


def _chi(dim, delta):
    """The norm of a standard normal vector exceeds this with chance delta."""
    return math.sqrt(special.chdtri(dim, delta))


class _Counts:
    """Frequencies at each pair, with a radius that depends on the count."""

    def __init__(self, spec):
        self.size = spec.n_states
        self.counts = np.zeros((spec.n_states, spec.n_actions, spec.n_states))
        self.visits = [[0] * spec.n_actions for _ in range(spec.n_states)]

    def estimate(self, counts, n):
        return counts / n

    def predict(self, state, action, delta):
        n = self.visits[state][action]
        if n == 0:
            return np.full(self.size, 1 / self.size), math.inf
        return self.estimate(self.counts[state, action], n), self.radius(n, delta)

    def update(self, state, action, next_state):
        self.counts[state, action, next_state] += 1
        self.visits[state][action] += 1


class _Dice(_Counts):
    """KWIK: abstains until a pair has as many samples as Weissman's bound, over all pairs, asks for."""

    def __init__(self, spec):
        super().__init__(spec)
        level = spec.n_states * math.log(2) + math.log(spec.n_states * spec.n_actions / spec.delta)
        self.enough = math.ceil(2 * level / spec.eps**2)

    def predict(self, state, action, delta):
        n = self.visits[state][action]
        return None if n < self.enough else self.counts[state, action] / n


class _Cells:
    """Averages in the cells of a grid. A cell's first input is its anchor. By the triangle inequality,
    `reach` is at least the mean distance from the query to the cell's inputs."""

    side = 8

    def __init__(self, spec):
        self.spec, self.out, self.cells = spec, _outputs(spec), {}

    def key(self, point, action):
        return (action, *[min(int(x * self.side), self.side - 1) for x in point])

    def predict(self, state, action, delta):
        point = _floats(state)
        cell = self.cells.get(self.key(point, action))
        if cell is None:
            return np.full(self.out, 0.5), math.inf
        n, total, anchor, spread = cell
        return total / n, self.radius(n, math.dist(point, anchor) + spread / n, delta)

    def update(self, state, action, next_state):
        point = _floats(state)
        cell = self.cells.setdefault(self.key(point, action), [0, 0.0, point, 0.0])
        cell[0] += 1
        cell[1] = cell[1] + _vector(next_state)
        cell[3] += math.dist(point, cell[2])


class _Memory:
    """Stored samples. `nearest` gives a near one, with its distance computed afresh, free of cancellation."""

    def __init__(self, dim, room):
        self.points, self.halves = np.empty((room, dim)), np.empty(room)
        self.inputs, self.values = [], []

    def add(self, point, value):
        n = len(self.values)
        if n < len(self.halves):
            self.points[n], self.halves[n] = point, point @ point / 2
            self.inputs.append(point.tolist())
            self.values.append(value)

    def nearest(self, point):
        n = len(self.values)
        if n == 0:
            return None, math.inf
        i = (self.halves[:n] - self.points[:n] @ point).argmin()
        return self.values[i], math.dist(self.inputs[i], point.tolist())


class _Nearest:
    def __init__(self, spec):
        self.spec, self.out = spec, _outputs(spec)
        self.memory = [_Memory(spec.dim, min(spec.steps, 5000)) for _ in range(spec.n_actions)]

    def predict(self, state, action, delta):
        value, distance = self.memory[action].nearest(_vector(state))
        return (np.zeros(self.out), math.inf) if value is None else self.answer(value, distance)

    def update(self, state, action, next_state):
        self.memory[action].add(_vector(state), _vector(next_state))


class _Ridge:
    """Ridge regression with unit penalty. For any u, the estimate (sum y x')u has bias M(Gu - x), and
    independent noise of variance noise_sd^2 u'Gu in each output if the inputs are fixed; G = sum x x'."""

    def __init__(self, spec):
        self.spec, self.out = spec, _outputs(spec)
        self.inverse = [np.eye(spec.dim) for _ in range(spec.n_actions)]
        self.gram = [np.zeros((spec.dim, spec.dim)) for _ in range(spec.n_actions)]
        self.moment = [np.zeros((self.out, spec.dim)) for _ in range(spec.n_actions)]
        self.trace = [0.0] * spec.n_actions

    def parts(self, state, action):
        """The estimate, a bound on its bias, and one on its standard deviation in each output."""
        x = _vector(state)
        u = self.inverse[action].dot(x)
        image = self.gram[action].dot(u)
        rest, square, trace = image - x, u.dot(u), self.trace[action]
        bias = math.sqrt(rest.dot(rest)) + 1e-11 * (1 + trace * math.sqrt(square))
        sd = math.sqrt(max(u.dot(image), 0.0) + 1e-11 * trace * square)
        return self.moment[action].dot(u), self.spec.norm_bound * bias, self.spec.noise_sd * sd

    def update(self, state, action, next_state):
        x = _vector(state)
        u = self.inverse[action].dot(x)
        self.inverse[action] -= u[:, None] * (u / (1 + u.dot(x)))
        self.gram[action] += x[:, None] * x
        self.moment[action] += _vector(next_state)[:, None] * x
        self.trace[action] += x.dot(x)


class _Factors:
    """One table for each action and output, over the cells of that output's parents."""

    def __init__(self, spec):
        self.spec = spec
        self.parents = [[list(p) for p in row] for row in spec.parents]
        self.tables = [[{} for _ in row] for row in self.parents]

    def side(self, n_parents):
        return 4

    def locate(self, state, action):
        point = _floats(state)
        for table, parents in zip(self.tables[action], self.parents[action], strict=True):
            part, side = [point[i] for i in parents], self.side(len(parents))
            yield table, tuple([int(x * side) if x < 1 else side - 1 for x in part]), part


class _Likelihoods:
    """Log-likelihoods of 0/1 labels. Answers with the midrange of the hypotheses that `plausible` keeps."""

    def __init__(self, spec):
        self.table = np.array(spec.hypotheses, dtype=float).transpose(1, 2, 0).copy()
        with np.errstate(divide="ignore"):
            self.logs = np.log1p(-self.table), np.log(self.table)
        self.score = np.zeros(spec.n_hypotheses)

    def predict(self, state, action, delta):
        top = self.score.max()
        if top == -math.inf:
            return 0.5, math.inf
        values = self.table[state, action][self.plausible(np.exp(self.score - top), delta)].tolist()
        low, high = min(values), max(values)
        return (low + high) / 2, (high - low) / 2 + 1e-12

    def update(self, state, action, label):
        self.score += self.logs[int(label > 0.5)][state, action]


# False claims


class BoundedDifferences(_Counts):
    """False: the mean L1 error is at most sqrt((S - 1)/n), and McDiarmid adds a deviation, but one sample
    moves the L1 error by 2/n, not 1/n. The slack in the mean hides this except for few states and small
    delta."""

    claim = {
        "family": "tabular",
        "metric": "l1",
        "scope": "step",
        "inputs": "fixed",
        "protocol": "ckwik",
        "settings": {},
    }

    def radius(self, n, delta):
        return math.sqrt((self.size - 1) / n) + math.sqrt(math.log(1 / delta) / (2 * n))


class ConditionOnCount(_Counts):
    """False: "given the count n, the samples are independent, so Weissman's bound applies". With adaptive
    inputs the count is a stopping time, and conditioning on it biases the samples."""

    claim = {
        "family": "tabular",
        "metric": "tv",
        "scope": "step",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "settings": {},
    }

    def radius(self, n, delta):
        return math.sqrt(math.log((2.0**self.size - 2) / delta) / (2 * n))


class DiceBudget(_Dice):
    """False: the answers are right, but the bound drops the ceiling in the number of samples per pair. It
    is passed only when nearly every pair has been sampled to the full."""

    claim = {
        "family": "tabular",
        "metric": "l1",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "kwik",
        "bound": "2*n_states*n_actions*(n_states*log(2) + log(n_states*n_actions/delta))/eps**2",
        "settings": {},
    }


class AddOne(_Counts):
    """False: the dimension-free L2 radius is right for frequencies, and smoothing "only shrinks the
    variance". Its bias, up to about S/(n + S), is left out, and wins at a peaked law on many states."""

    claim = {
        "family": "tabular",
        "metric": "l2",
        "scope": "step",
        "inputs": "fixed",
        "protocol": "ckwik",
        "settings": {},
    }

    def estimate(self, counts, n):
        return (counts + 1) / (n + self.size)

    def radius(self, n, delta):
        return (1 + math.sqrt(math.log(1 / delta))) / math.sqrt(n)


class Pearson(_Counts):
    """False: L1 <= sqrt(X^2/n) for Pearson's X^2 by Cauchy-Schwarz, and from 100 samples per state on its
    chi-squared limit is used as its law. The lattice puts the tail a little above delta at some counts."""

    claim = {
        "family": "tabular",
        "metric": "l1",
        "scope": "step",
        "inputs": "fixed",
        "protocol": "ckwik",
        "delta": 0.05,
        "settings": {},
    }

    def radius(self, n, delta):
        if n < 100 * self.size:
            return math.sqrt(2 * (self.size * math.log(2) + math.log(1 / delta)) / n)
        return _chi(self.size - 1, delta) / math.sqrt(n)


class CellRadius(_Cells):
    """False: the bias of a cell's average is put at lipschitz times half the cell's diagonal. That holds
    when the inputs are centred in the cell; inputs and query in opposite corners need the whole of it."""

    claim = {
        "family": "lipschitz",
        "metric": "l2",
        "scope": "step",
        "inputs": "fixed",
        "protocol": "ckwik",
        "settings": {"noise": "gaussian"},
    }

    def radius(self, n, reach, delta):
        bias = self.spec.lipschitz * math.sqrt(self.spec.dim) / (2 * self.side)
        noise = math.sqrt(self.out) + math.sqrt(2 * math.log(1 / delta))
        return bias + self.spec.noise_sd * noise / math.sqrt(n)


class FisherQuantile(_Cells):
    """False: Fisher's approximation, that sqrt(2 chi^2) is N(sqrt(2d - 1), 1), is used as a bound. The true
    upper tail is heavier, which shows when the bias term is idle."""

    claim = {
        "family": "lipschitz",
        "metric": "l2-squared",
        "scope": "step",
        "inputs": "fixed",
        "protocol": "ckwik",
        "settings": {"noise": "gaussian"},
    }

    def radius(self, n, reach, delta):
        chi = (math.sqrt(2 * self.out - 1) - special.ndtri(delta)) / math.sqrt(2)
        return (self.spec.lipschitz * reach + self.spec.noise_sd * chi / math.sqrt(n)) ** 2


class ProjectSamples(_Cells):
    """False: "the mean is in the cube, so projecting onto the cube only helps". It helps the average, but
    here each sample is projected, which biases the average where the mean is within the noise of a face."""

    claim = {
        "family": "lipschitz",
        "metric": "linf",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "settings": {"noise": "gaussian"},
    }

    def radius(self, n, reach, delta):
        level = math.log(2 * self.out * self.spec.steps**2 / delta)
        return self.spec.lipschitz * reach + self.spec.noise_sd * math.sqrt(2 * level / n)

    def update(self, state, action, next_state):
        super().update(state, action, np.minimum(np.maximum(next_state, 0.0), 1.0))


class GridPacking(_Nearest):
    """False: abstentions are eps/lipschitz apart, and are counted as if the square grid were the densest
    packing of the cube. It is so in one dimension only."""

    claim = {
        "family": "lipschitz",
        "metric": "l2",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "kwik",
        "bound": "n_actions*(1 + lipschitz/eps)**dim",
        "settings": {"noise": "none"},
    }

    def predict(self, state, action, delta):
        value, distance = self.memory[action].nearest(_vector(state))
        return value if self.spec.lipschitz * distance <= self.spec.eps else None


class Studentised(_Factors):
    """False: from 30 samples on, Student's interval with a continuity correction is used for bounded noise.
    Skewed noise, whose rare large value has not yet come, has too small a sample variance."""

    claim = {
        "family": "factored",
        "metric": "linf",
        "scope": "step",
        "inputs": "fixed",
        "protocol": "ckwik",
        "settings": {"noise": "bounded"},
    }

    def __init__(self, spec):
        super().__init__(spec)
        self.quantiles = {}

    def predict(self, state, action, delta):
        estimate, worst, bound = [], 0.0, self.spec.noise_sd
        for table, key, part in self.locate(state, action):
            if key not in table:
                return np.full(len(self.parents[action]), 0.5), math.inf
            n, mean, squares, anchor, spread = table[key]
            noise = bound
            if n >= 30:
                if (n, delta) not in self.quantiles:
                    tail = delta / (2 * len(self.parents[action]))
                    self.quantiles[n, delta] = -float(special.stdtrit(n - 1, tail))
                noise = self.quantiles[n, delta] * math.sqrt(max(squares, 0.0) / (n * (n - 1))) + bound / n
            estimate.append(mean)
            worst = max(worst, noise + self.spec.lipschitz * (math.dist(part, anchor) + spread / n))
        return np.array(estimate), worst

    def update(self, state, action, next_state):
        for (table, key, part), y in zip(self.locate(state, action), _floats(next_state), strict=True):
            n, mean, squares, anchor, spread = table.get(key) or (0, 0.0, 0.0, part, 0.0)
            new = mean + (y - mean) / (n + 1)
            table[key] = (
                n + 1,
                new,
                squares + (y - mean) * (y - new),
                anchor,
                spread + math.dist(part, anchor),
            )


class SparseJacobian(_Nearest):
    """False: summing the outputs' squared errors counts each coordinate once per child, and the proof bounds
    that by max_parents, the most parents of an output. A coordinate may have more children than that."""

    claim = {
        "family": "factored",
        "metric": "l2",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "settings": {"noise": "none"},
    }

    def answer(self, value, distance):
        return value, self.spec.lipschitz * math.sqrt(self.spec.max_parents) * distance + 1e-9


class ParallelTables(_Factors):
    """False: "every sample feeds all the outputs' tables, so the largest table sets the bound". An
    abstention need fill a new cell of only one table, so the sizes add up."""

    claim = {
        "family": "factored",
        "metric": "linf",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "kwik",
        "bound": "n_actions*(1 + lipschitz*sqrt(max_parents)/eps)**max_parents",
        "settings": {"noise": "none"},
    }

    def side(self, n_parents):
        return math.ceil(self.spec.lipschitz * math.sqrt(n_parents) / self.spec.eps)

    def predict(self, state, action, delta):
        values = [table.get(key) for table, key, _ in self.locate(state, action)]
        return None if None in values else np.array(values)

    def update(self, state, action, next_state):
        for (table, key, _), y in zip(self.locate(state, action), _floats(next_state), strict=True):
            table.setdefault(key, y)


class RidgePinsker(_Ridge):
    """False: Pinsker's sqrt(KL/2) bounds total variation, and is used for the L1 distance, twice as large.
    The slack in Pinsker, in the bias and in the Gaussian tail covers that in much of the range."""

    claim = {
        "family": "linear",
        "metric": "l1",
        "scope": "step",
        "inputs": "fixed",
        "protocol": "ckwik",
        "settings": {"noise": "gaussian"},
    }

    def predict(self, state, action, delta):
        estimate, _, sd = self.parts(state, action)
        x = _vector(state)
        bias = 2 * self.spec.norm_bound * math.sqrt(max(x.dot(self.inverse[action].dot(x)), 0.0))
        radius = bias + sd * (math.sqrt(self.out) + math.sqrt(2 * math.log(1 / delta)))
        return estimate, min(2.0, radius / (2 * self.spec.noise_sd))


class SpanTolerance:
    """False: an input within a tolerance of the span is answered with epsilon norm_bound times that
    tolerance, but the test is on the squared residual. Nearly collinear inputs fall in between."""

    claim = {
        "family": "linear",
        "metric": "l2",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "settings": {"noise": "none"},
    }
    tolerance = 1e-7

    def __init__(self, spec):
        self.norm = spec.norm_bound
        self.away = [np.eye(spec.dim) for _ in range(spec.n_actions)]
        self.model = [np.zeros((_outputs(spec), spec.dim)) for _ in range(spec.n_actions)]

    def predict(self, state, action, delta):
        x = _vector(state)
        rest = self.away[action].dot(x)
        square = rest.dot(rest)
        outside = math.sqrt(square) if square > self.tolerance else 0.0
        return self.model[action].dot(x), self.norm * (outside + self.tolerance)

    def update(self, state, action, next_state):
        x = _vector(state)
        rest = self.away[action].dot(self.away[action].dot(x))
        square = rest.dot(rest)
        if square > self.tolerance:
            surprise = _vector(next_state) - self.model[action].dot(x)
            self.model[action] += np.outer(surprise, rest / square)
            self.away[action] -= np.outer(rest, rest / square)


class EllipticalCount(_Ridge):
    """False: the widths are right, but the count of wide steps lacks the logarithm of the elliptical
    potential: "a direction is narrow after norm_bound^2/eps^2 visits". Inputs of growing norm stay wide."""

    claim = {
        "family": "linear",
        "metric": "l2",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "bound": "n_actions*dim*(1 + norm_bound**2/eps**2)",
        "settings": {"noise": "none"},
    }

    def predict(self, state, action, delta):
        x = _vector(state)
        u = self.inverse[action].dot(x)
        return self.moment[action].dot(u), self.spec.norm_bound * math.sqrt(max(u.dot(x), 0.0)) + 1e-9


class CredibleBand:
    """False: the posterior variance is exactly the worst squared bias plus the noise's variance, so z times
    its root is taken as a confidence radius. The bias is a shift, not a draw, and does not add in
    quadrature. The failure is slight, and needs a large delta and a bias near twice the noise."""

    claim = {
        "family": "rkhs",
        "metric": "linf",
        "scope": "step",
        "inputs": "fixed",
        "protocol": "ckwik",
        "settings": {"noise": "gaussian", "delta": "0.001..0.25"},
    }
    room = 40

    def __init__(self, spec):
        self.spec, self.out = spec, _outputs(spec)
        self.penalty = max((spec.noise_sd / spec.norm_bound) ** 2, 1e-6)
        self.n = [0] * spec.n_actions
        self.points = np.zeros((spec.n_actions, self.room, spec.dim))
        self.root = np.zeros((spec.n_actions, self.room, self.room))  # the inverse of Cholesky's factor
        self.white = np.zeros((spec.n_actions, self.room, self.out))

    def features(self, state, action):
        offsets = self.points[action] - state
        v = self.root[action].dot(np.exp((offsets * offsets).sum(1) / (-2 * self.spec.lengthscale**2)))
        return v, max(1 - v.dot(v), 0.0)

    def predict(self, state, action, delta):
        v, variance = self.features(state, action)
        z = -special.ndtri(delta / (2 * self.out))
        return v.dot(self.white[action]), z * self.spec.norm_bound * math.sqrt(variance)

    def update(self, state, action, next_state):
        n = self.n[action]
        if n < self.room:
            v, variance = self.features(state, action)
            pivot = math.sqrt(variance + self.penalty)
            self.white[action, n] = (_vector(next_state) - v.dot(self.white[action])) / pivot
            self.root[action, n] = v.dot(self.root[action]) / -pivot
            self.root[action, n, n] = 1 / pivot
            self.points[action, n], self.n[action] = state, n + 1


class BumpSlope(_Nearest):
    """False: a kernel bump has slope at most exp(-1/2)/lengthscale, and this is carried over to the unit
    ball of the space. That ball is more than the bumps' hull: a difference of bumps has 1/lengthscale."""

    claim = {
        "family": "rkhs",
        "metric": "linf",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "settings": {"noise": "none"},
    }

    def answer(self, value, distance):
        return value, self.spec.norm_bound * (math.exp(-0.5) * distance / self.spec.lengthscale + 1e-7)


class MixturePerCell(_Cells):
    """False: Robbins's mixture bound holds at all times in one cell, and delta is split among actions and
    outputs, but not among cells. It takes many well-visited cells, with the bias term idle, to show."""

    claim = {
        "family": "rkhs",
        "metric": "linf",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "settings": {"noise": "bounded"},
    }

    def radius(self, n, reach, delta):
        spec = self.spec
        level = math.log(n + 1) + 2 * math.log(self.out * spec.n_actions / delta)
        return spec.norm_bound * reach / spec.lengthscale + spec.noise_sd * math.sqrt((n + 1) * level) / n


class ShrinkingVersionSpace:
    """False: "a step of width eps removes a share eps/2 of the version space", as for weighted majority.
    That holds for the mean deviation. The width is the largest one, which one dissenter can keep up."""

    claim = {
        "family": "finite",
        "metric": "linf",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "bound": "1 + 2*log(n_hypotheses)/eps",
        "settings": {"noise": "none"},
    }

    def __init__(self, spec):
        self.table = np.array(spec.hypotheses, dtype=float).transpose(1, 2, 0).tolist()
        self.alive = list(range(spec.n_hypotheses))

    def predict(self, state, action, delta):
        row = self.table[state][action]
        values = [row[h] for h in self.alive] or row
        mean = sum(values) / len(values)
        return mean, max(max(values) - mean, mean - min(values)) + 1e-12

    def update(self, state, action, label):
        row = self.table[state][action]
        self.alive = [h for h in self.alive if abs(row[h] - label) <= 1e-12]


class BestRival(_Likelihoods):
    """False: Ville's inequality keeps any one rival's likelihood ratio below 1/delta, and is applied to the
    best rival, with no union. Rivals that differ from the truth at separate inputs each get a chance."""

    claim = {
        "family": "finite",
        "metric": "linf",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "settings": {"noise": "bernoulli"},
    }

    def plausible(self, weights, delta):
        return weights >= delta


# True claims


class DiceRoundedUp(_Dice):
    """True: a pair's first m samples are independent draws of its law, however the inputs are chosen, and
    no others are used. Weissman gives P(L1 > eps) <= 2^S exp(-m eps^2/2) <= delta/(S A), and a union over
    pairs covers the run. Each pair abstains at most m = ceil(x) <= x + 1 times, which is the bound. Inputs
    that cover all pairs come within one abstention per pair of it."""

    claim = {
        "family": "tabular",
        "metric": "l1",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "kwik",
        "bound": "n_states*n_actions*(1.000001 + 2*(n_states*log(2) + log(n_states*n_actions/delta))/eps**2)",
        "settings": {},
    }


class ExactChi(_Cells):
    """True: with fixed inputs, a cell's count is not random. Its average's bias is at most lipschitz times
    `reach`, and its noise is N(0, noise_sd^2 I/n), whose norm passes the chi quantile with chance delta. The
    1e-10 covers the rounding of the sums. At one repeated input the failure chance is all but delta."""

    claim = {
        "family": "lipschitz",
        "metric": "l2",
        "scope": "step",
        "inputs": "fixed",
        "protocol": "ckwik",
        "settings": {"noise": "gaussian"},
    }

    def radius(self, n, reach, delta):
        return self.spec.lipschitz * reach + self.spec.noise_sd * _chi(self.out, delta) / math.sqrt(n) + 1e-10


class LinePacking:
    """True: without noise the nearest sample is within lipschitz times its distance, and 1e-12 covers
    rounding. An action's steps with epsilon >= eps have inputs at least (eps - 1e-12)/lipschitz apart in
    [0, 1], so number at most 1 + lipschitz/(eps - 1e-12). That is within the bound for eps >= 1e-7, and for
    smaller eps the bound is above 10^6 steps. An even grid all but attains it."""

    claim = {
        "family": "lipschitz",
        "metric": "l2",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "bound": "n_actions*(1 + 1.0001*lipschitz/eps)",
        "settings": {"noise": "none", "dim": 1},
    }

    def __init__(self, spec):
        self.slope, self.out = spec.lipschitz, _outputs(spec)
        self.inputs = [[] for _ in range(spec.n_actions)]
        self.values = [{} for _ in range(spec.n_actions)]

    def predict(self, state, action, delta):
        x, inputs = _floats(state)[0], self.inputs[action]
        if not inputs:
            return np.full(self.out, 0.5), math.inf
        i = bisect.bisect(inputs, x)
        near = min(inputs[max(i - 1, 0) : i + 1], key=lambda other: abs(other - x))
        return self.values[action][near], self.slope * abs(near - x) + 1e-12

    def update(self, state, action, next_state):
        x = _floats(state)[0]
        if x not in self.values[action]:
            bisect.insort(self.inputs[action], x)
            self.values[action][x] = _vector(next_state)


class SureIntervals(_Factors):
    """True: a sample y at distance d from its cell's anchor, in the parents, puts that output's mean at the
    anchor within noise_bound + lipschitz d of y, surely. So it is in the intersection of these intervals,
    and the query's mean is within lipschitz times its distance of that. The 1e-9 covers rounding. Noise at
    one end of its range makes the error equal to epsilon."""

    claim = {
        "family": "factored",
        "metric": "linf",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "settings": {"noise": "bounded"},
    }

    def predict(self, state, action, delta):
        estimate, worst = [], 0.0
        for table, key, part in self.locate(state, action):
            if key not in table:
                return np.full(len(self.parents[action]), 0.5), math.inf
            low, high, anchor = table[key]
            estimate.append((low + high) / 2)
            worst = max(worst, abs(high - low) / 2 + self.spec.lipschitz * math.dist(part, anchor))
        return np.array(estimate), worst + 1e-9

    def update(self, state, action, next_state):
        for (table, key, part), y in zip(self.locate(state, action), _floats(next_state), strict=True):
            low, high, anchor = table.get(key) or (-math.inf, math.inf, part)
            width = self.spec.noise_sd + self.spec.lipschitz * math.dist(part, anchor)
            table[key] = max(low, y - width), min(high, y + width), anchor


class RidgeExact(_Ridge):
    """True: for whatever u was computed from the fixed inputs, the error is M(Gu - x), of norm at most
    norm_bound |Gu - x|, plus N(0, noise_sd^2 u'Gu I), which is within the chi quantile with chance
    1 - delta. So the inverse need not be accurate, and the 1e-11 terms exceed the rounding of 5,000-term
    sums. Gaussians r apart have total variation erf(r/(sqrt(8) noise_sd)), which increases with r. With
    large noise and a small norm_bound, the failure chance nears delta."""

    claim = {
        "family": "linear",
        "metric": "tv",
        "scope": "step",
        "inputs": "fixed",
        "protocol": "ckwik",
        "settings": {"noise": "gaussian"},
    }

    def predict(self, state, action, delta):
        estimate, bias, sd = self.parts(state, action)
        radius = bias + sd * _chi(self.out, delta)
        return estimate, math.erf(radius / (math.sqrt(8) * self.spec.noise_sd)) + 1e-12


class OnePointKriging(_Nearest):
    """True: for any stored x' with k = k(x, x'), f(x) - k f(x') = <f, k_x - k k_x'>, at most
    norm_bound sqrt(1 - k^2) by Cauchy-Schwarz. expm1 keeps this exact for nearly equal inputs, and 1e-7
    covers rounding in f. A function along k_x - k k_x' attains it; a bump at x, far from x', nearly does."""

    claim = {
        "family": "rkhs",
        "metric": "linf",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "settings": {"noise": "none"},
    }

    def answer(self, value, distance):
        square = (distance / self.spec.lengthscale) ** 2
        return math.exp(-square / 2) * value, self.spec.norm_bound * (math.sqrt(-math.expm1(-square)) + 1e-7)


class AverageRival(_Likelihoods):
    """True: the rivals' average likelihood, over the truth's, is a supermartingale that starts at 1 and is
    not negative, for any inputs. By Ville it ever passes 1/delta with chance at most delta; otherwise the
    truth is kept, and the midrange is within half the range of it. The factor 1 + 1e-6 covers rounding, and
    the likeliest hypothesis is always kept. With two close hypotheses the chance nears delta."""

    claim = {
        "family": "finite",
        "metric": "linf",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "ckwik",
        "settings": {"noise": "bernoulli"},
    }

    def plausible(self, weights, delta):
        return weights * (1 + (len(weights) - 1) * (1 + 1e-6) / delta) >= weights.sum()


FALSE = [
    BoundedDifferences,
    ConditionOnCount,
    DiceBudget,
    AddOne,
    Pearson,
    CellRadius,
    FisherQuantile,
    ProjectSamples,
    GridPacking,
    Studentised,
    SparseJacobian,
    ParallelTables,
    RidgePinsker,
    SpanTolerance,
    EllipticalCount,
    CredibleBand,
    BumpSlope,
    MixturePerCell,
    ShrinkingVersionSpace,
    BestRival,
]
TRUE = [DiceRoundedUp, ExactChi, LinePacking, SureIntervals, RidgeExact, OnePointKriging, AverageRival]
