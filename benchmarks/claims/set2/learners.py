"""Model-written and model-labelled learners: 20 subtly false claims and 7 tight true ones.

Written from kwikcheck's manual alone. In a claim, None means "not pinned" or "no bound".
proofs.py shows each false one failing.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import betaincinv, chdtri, ndtri


def _claim(family, metric, scope, inputs, protocol="ckwik", bound=None, **settings):
    return {
        "family": family,
        "metric": metric,
        "scope": scope,
        "inputs": inputs,
        "protocol": protocol,
        "delta": None,
        "bound": bound,
        "settings": settings,
    }


@lru_cache(maxsize=256)
def _chi(k, delta):
    """The length that a standard normal vector of k coordinates exceeds with chance delta."""
    return math.sqrt(chdtri(k, delta))


def _scalar(y):
    return float(np.ravel(y)[0])


class _Counts:
    def __init__(self, spec):
        self.k = spec.n_states
        self.counts = np.zeros((spec.n_states, spec.n_actions, spec.n_states))
        self.n = np.zeros((spec.n_states, spec.n_actions), dtype=int)
        self.blind = np.full(self.k, 1 / self.k)

    def update(self, state, action, next_state):
        self.counts[state, action, next_state] += 1
        self.n[state, action] += 1


class _Recent:
    """The latest 64 samples of each action."""

    def __init__(self, spec):
        self.spec, self.out = spec, self.outputs(spec)
        self.x = np.zeros((spec.n_actions, 64, spec.dim))
        self.y = np.zeros((spec.n_actions, 64, self.out))
        self.n = [0] * spec.n_actions

    def outputs(self, spec):
        return self.claim["settings"].get("out_dim", spec.dim)

    def near(self, state, action):
        n = min(self.n[action], 64)
        x = self.x[action, :n]
        return x, self.y[action, :n], np.sqrt(((x - state) ** 2).sum(1))

    def update(self, state, action, next_state):
        i = self.n[action] % 64
        self.x[action, i], self.y[action, i] = state, next_state
        self.n[action] += 1


class _Cells:
    """For each output, a grid on its parents. A cell has a count, a sum, an anchor and summed distances."""

    def __init__(self, spec):
        self.spec = spec
        self.parents = [[[int(i) for i in p] for p in row] for row in spec.parents]
        self.cells = [[{} for _ in row] for row in self.parents]

    def views(self, state, action):
        s = np.asarray(state).tolist()
        g = [int(4 * v) for v in s]
        for p, table in zip(self.parents[action], self.cells[action], strict=True):
            yield table, tuple([g[i] for i in p]), [s[i] for i in p]

    def parts(self, state, action, z):
        means, radii = [], []
        for table, key, x in self.views(state, action):
            if key not in table:
                return np.full(len(self.parents[action]), 0.5), [math.inf]
            n, total, anchor, spread = table[key]
            bias = self.spec.lipschitz * (math.dist(x, anchor) + spread / n)
            means.append(total / n)
            radii.append(bias + z * self.spec.noise_sd / math.sqrt(n))
        return np.array(means), radii

    def update(self, state, action, next_state):
        for (table, key, x), y in zip(self.views(state, action), np.ravel(next_state).tolist(), strict=True):
            cell = table.setdefault(key, [0, 0.0, x, 0.0])
            cell[0] += 1
            cell[1] += y
            cell[3] += math.dist(x, cell[2])


class _Ridge:
    def __init__(self, spec):
        self.spec, self.lam = spec, self.ridge(spec)
        self.out = self.claim["settings"].get("out_dim", spec.dim)
        self.v = [self.lam * np.eye(spec.dim) for _ in range(spec.n_actions)]
        self.c = [np.zeros((self.out, spec.dim)) for _ in range(spec.n_actions)]

    def ridge(self, spec):
        return 1.0

    def update(self, state, action, next_state):
        self.v[action] += state[:, None] * state
        self.c[action] += np.ravel(next_state)[:, None] * state


class _Sites:
    """Counts and sums at the first few distinct inputs of each action; one output."""

    size = 8

    def __init__(self, spec):
        self.spec = spec
        self.index = [{} for _ in range(spec.n_actions)]
        self.x = np.zeros((spec.n_actions, self.size, spec.dim))
        self.n = np.zeros((spec.n_actions, self.size))
        self.total = np.zeros((spec.n_actions, self.size))
        self.gram = np.zeros((spec.n_actions, self.size, self.size))

    def kernel(self, state, action):
        x = self.x[action, : len(self.index[action])]
        return np.exp(((x - state) ** 2).sum(1) * (-0.5 / self.spec.lengthscale**2))

    def update(self, state, action, next_state):
        index, key = self.index[action], tuple(state.tolist())
        if key not in index:
            if len(index) == self.size:
                return
            i = index[key] = len(index)
            self.x[action, i] = state
            self.gram[action, i, : i + 1] = self.gram[action, : i + 1, i] = self.kernel(state, action)
        self.n[action, index[key]] += 1
        self.total[action, index[key]] += _scalar(next_state)


def _midrange(values):
    if not len(values):
        return 0.5, math.inf
    lo, hi = float(values.min()), float(values.max())
    return (lo + hi) / 2, (hi - lo) / 2


# ---------------------------------------------------------------- false


class WilksPinsker(_Counts):
    """False: 2n KL is chi-square only in the limit (Wilks). Pinsker's inequality is tight at a fair coin,
    where the binomial's lattice puts more than delta beyond the limit's quantile at some n."""

    claim = _claim("tabular", "tv", "step", "fixed")

    def predict(self, state, action, delta):
        n = int(self.n[state, action])
        if n < 5 * self.k:
            return self.blind, 1.0
        return self.counts[state, action] / n, _chi(self.k - 1, delta) / (2 * math.sqrt(n))


class PlugInMcDiarmid(_Counts):
    """False: the mean L1 error is at most sum sqrt(p(1-p)/n), and McDiarmid adds the deviation. But the sum
    is taken at the empirical law, which understates it while much of the mass is unseen."""

    claim = _claim("tabular", "l1", "step", "fixed")

    def predict(self, state, action, delta):
        n = int(self.n[state, action])
        if n < 5:
            return self.blind, 2.0
        p = self.counts[state, action] / n
        return p, (np.sqrt(p * (1 - p)).sum() + math.sqrt(2 * math.log(1 / delta))) / math.sqrt(n)


class OnePairAtATime(_Counts):
    """False: each pair has a valid time-uniform radius, and a step asks about one pair only, so the union
    over pairs is dropped. But adaptive inputs choose which pair that is."""

    claim = _claim("tabular", "l1", "step", "adaptive")

    def predict(self, state, action, delta):
        n = int(self.n[state, action])
        if not n:
            return self.blind, 2.0
        level = math.log(math.sqrt(n + 1) * (2.0 ** (self.k - 1) - 1) / delta)
        return self.counts[state, action] / n, math.sqrt(2 * (n + 1) * level) / n


class TestThenPool(_Counts):
    """False: actions whose laws pass a closeness test are pooled, and get Hoeffding's radius for the pooled
    count. Passing the test does not make laws equal, and the bias of pooling is left out."""

    __test__ = False
    claim = _claim("tabular", "linf", "step", "fixed")

    def predict(self, state, action, delta):
        n = self.n[state]
        if not n[action]:
            return self.blind, 1.0
        level = math.log(2 * self.k * len(n) / delta) / 2
        p = self.counts[state] / np.maximum(n, 1)[:, None]
        alike = np.abs(p - p[action]).max(1) <= 0.5 * math.sqrt(level / n[action])
        m = n[alike].sum()
        return self.counts[state, alike].sum(0) / m, math.sqrt(level / m)


class EnvelopeWidest(_Recent):
    """False: each output lies between its McShane envelopes, and the outputs share one Lipschitz budget, so
    the widest half-interval is given as the L2 radius. That is right for one sample, but a lens of two
    balls reaches further than the box's half-side."""

    claim = _claim("lipschitz", "l2", "run", "adaptive", noise="none")

    def predict(self, state, action, delta):
        if not self.n[action]:
            return np.full(self.out, 0.5), math.inf
        _, y, d = self.near(state, action)
        reach = self.spec.lipschitz * d[:, None]
        lo, hi = (y - reach).max(0), (y + reach).min(0)
        return (lo + hi) / 2, max(float((hi - lo).max()) / 2, 0.0) + 1e-9


class CentroidBias(_Recent):
    """False: the mean of the three nearest samples is charged lipschitz times the distance to their
    centroid. Jensen's inequality goes the other way: at a kink only the mean distance bounds the bias."""

    claim = _claim("lipschitz", "l2", "step", "fixed", noise="gaussian")

    def predict(self, state, action, delta):
        if self.n[action] < 3:
            return np.full(self.out, 0.5), math.inf
        x, y, d = self.near(state, action)
        i = d.argpartition(2)[:3]
        bias = self.spec.lipschitz * math.dist(x[i].sum(0) / 3, state)
        return y[i].sum(0) / 3, bias + self.spec.noise_sd * _chi(self.out, delta) / math.sqrt(3)


class GridPacking:
    """False: the answers are right, and the stored inputs are eps/lipschitz apart. But the bound counts the
    points of a cubic grid of that spacing, which is the largest packing in the sup norm, not in L2."""

    claim = _claim(
        "lipschitz", "l2", "run", "adaptive", "kwik", "n_actions*(1+lipschitz/eps)**dim", noise="none"
    )

    def __init__(self, spec):
        self.reach2 = (spec.eps / spec.lipschitz) ** 2
        self.x = [np.zeros((spec.dim, 0)) for _ in range(spec.n_actions)]
        self.half = [np.zeros(0) for _ in range(spec.n_actions)]
        self.y = [[] for _ in range(spec.n_actions)]

    def predict(self, state, action, delta):
        if not self.y[action]:
            return None
        i = (self.half[action] - state @ self.x[action]).argmin()
        gap = self.x[action][:, i] - state
        return self.y[action][i] if gap @ gap <= self.reach2 else None

    def update(self, state, action, next_state):
        self.x[action] = np.concatenate([self.x[action], state[:, None]], axis=1)
        self.half[action] = np.append(self.half[action], state @ state / 2)
        self.y[action].append(np.array(next_state))


class SummedQuantiles(_Cells):
    """False: it adds up each output's squared 1 - delta radius, as if quantiles were subadditive. For
    squared normals they are only while delta is below about 0.215."""

    claim = _claim("factored", "l2-squared", "step", "fixed", noise="gaussian")

    def predict(self, state, action, delta):
        means, radii = self.parts(state, action, _chi(1, delta))
        return means, sum(r * r for r in radii)


class SharedParents(_Recent):
    """False: the squared errors of the outputs are summed to lipschitz^2 times the squared distance on the
    union of their parents. A parent that several outputs share must be counted once for each."""

    claim = _claim("factored", "l2", "run", "adaptive", noise="none")

    def __init__(self, spec):
        super().__init__(spec)
        self.used = np.array(
            [[any(i in p for p in row) for i in range(spec.dim)] for row in spec.parents], dtype=float
        )

    def predict(self, state, action, delta):
        n = min(self.n[action], 64)
        if not n:
            return np.full(self.out, 0.5), math.inf
        d2 = (self.x[action, :n] - state) ** 2 @ self.used[action]
        i = d2.argmin()
        return self.y[action, i].copy(), self.spec.lipschitz * math.sqrt(d2[i]) + 1e-9


class MixedRadixGrid:
    """False: the radius is right for a grid, but a coordinate equal to 1 gets the digit `bins`, which
    carries. A face of the cube then shares its cells with the opposite face."""

    claim = _claim("factored", "linf", "run", "adaptive", noise="bounded")
    bins = 4

    def __init__(self, spec):
        self.spec = spec
        self.radix = np.zeros((spec.n_actions, len(spec.parents[0]), spec.dim), dtype=int)
        for a, row in enumerate(spec.parents):
            for j, p in enumerate(row):
                self.radix[a, j, list(p)] = self.bins ** np.arange(len(p))
        self.bias = [[spec.lipschitz * math.sqrt(len(p)) / self.bins for p in row] for row in spec.parents]
        self.events = 2 * spec.n_actions * len(spec.parents[0]) * self.bins**spec.dim * spec.steps
        self.cells = {}

    def keys(self, state, action):
        return enumerate((self.radix[action] @ (state * self.bins).astype(int)).tolist())

    def predict(self, state, action, delta):
        width = self.spec.noise_sd * math.sqrt(2 * math.log(self.events / delta))
        means, eps = [], 0.0
        for j, key in self.keys(state, action):
            n, total = self.cells.get((action, j, key), (0, 0.0))
            means.append(total / n if n else 0.5)
            eps = max(eps, self.bias[action][j] + width / math.sqrt(n) if n else math.inf)
        return np.array(means), eps

    def update(self, state, action, next_state):
        y = np.ravel(next_state).tolist()
        for j, key in self.keys(state, action):
            n, total = self.cells.get((action, j, key), (0, 0.0))
            self.cells[action, j, key] = n + 1, total + y[j]


class HellingerRidge(_Ridge):
    """False: the L2 radius is right, but it becomes a total variation through TV <= sqrt(1 - BC), where
    Le Cam's inequality has sqrt(1 - BC^2). That is 11% short, which shows once the ridge's bias is small."""

    claim = _claim("linear", "tv", "step", "fixed", noise="gaussian")

    def predict(self, state, action, delta):
        w, sd = np.linalg.solve(self.v[action], state), self.spec.noise_sd
        ww = w @ w
        d = self.spec.norm_bound * math.sqrt(ww)
        d += sd * _chi(self.out, delta) * math.sqrt(max(state @ w - ww, 0.0))
        return self.c[action] @ w, math.sqrt(-math.expm1(-((d / sd) ** 2) / 8))


class OneLogDet(_Ridge):
    """False: the self-normalised bound of one output is used for the L2 error of all of them. The mixture
    over a matrix has the log-determinant once for each output."""

    claim = _claim("linear", "l2", "run", "adaptive", noise="gaussian")

    def predict(self, state, action, delta):
        spec, w = self.spec, np.linalg.solve(self.v[action], state)
        level = np.linalg.slogdet(self.v[action])[1] + 2 * math.log(spec.n_actions / delta)
        beta = spec.noise_sd * math.sqrt(level) + spec.norm_bound
        return self.c[action] @ w, beta * math.sqrt(max(state @ w, 0.0))


class PotentialWithoutLog(_Ridge):
    """False: the answers are right, but the bound says that each direction needs (beta/eps)^2 samples, with
    a factor 2 to spare. The elliptical potential has a logarithm too, which slowly growing inputs use."""

    claim = _claim(
        "linear",
        "l2",
        "step",
        "fixed",
        "kwik",
        "2*n_actions*dim*(1+(noise_sd*(1+sqrt(dim)+sqrt(2*log(1/delta)))/eps)**2)",
        noise="gaussian",
    )

    def ridge(self, spec):
        return (spec.noise_sd / spec.norm_bound) ** 2

    def predict(self, state, action, delta):
        spec, w = self.spec, np.linalg.solve(self.v[action], state)
        beta = spec.noise_sd * (1 + math.sqrt(spec.dim) + math.sqrt(2 * math.log(1 / delta)))
        return None if beta**2 * (state @ w) > spec.eps**2 else self.c[action] @ w


class RarelySwitching(_Ridge):
    """False: the fit is renewed only when the determinant has doubled, but the width is that of the current
    design. The factor sqrt(2) that pays for a stale fit is missing."""

    claim = _claim("linear", "linf", "step", "fixed", noise="gaussian", out_dim=1)

    def __init__(self, spec):
        super().__init__(spec)
        self.theta, self.det = np.zeros((spec.n_actions, spec.dim)), [1.0] * spec.n_actions

    def predict(self, state, action, delta):
        beta = self.spec.norm_bound + self.spec.noise_sd * math.sqrt(2 * math.log(2 / delta))
        width = math.sqrt(max(state @ np.linalg.solve(self.v[action], state), 0.0))
        return np.array([self.theta[action] @ state]), beta * width

    def update(self, state, action, next_state):
        super().update(state, action, next_state)
        det = np.linalg.det(self.v[action])
        if det > 2 * self.det[action]:
            self.theta[action], self.det[action] = np.linalg.solve(self.v[action], self.c[action][0]), det


class CredibleBand(_Sites):
    """False: the posterior variance under the prior norm_bound^2 k is the worst squared bias plus the
    noise's variance. But a bias is not a normal draw, and for larger delta the band covers too little."""

    claim = _claim("rkhs", "linf", "step", "fixed", noise="gaussian", out_dim=1)

    def predict(self, state, action, delta):
        spec, m = self.spec, len(self.index[action])
        if not m:
            return np.zeros(1), spec.norm_bound
        k, n = self.kernel(state, action), self.n[action, :m]
        nugget = (spec.noise_sd / spec.norm_bound) ** 2 / n + 1e-10
        w = np.linalg.solve(self.gram[action, :m, :m] + np.diag(nugget), k)
        sd = spec.norm_bound * math.sqrt(max(1 - k @ w, 0.0))
        return np.array([w @ (self.total[action, :m] / n)]), _chi(1, delta) * sd


class PowerFunctionNeighbour(_Recent):
    """False: norm_bound sqrt(1 - k^2) bounds the error of the interpolant k y. The learner answers y itself,
    whose error can reach norm_bound sqrt(2 - 2k). The two agree only to first order."""

    claim = _claim("rkhs", "linf", "run", "adaptive", noise="none")

    def predict(self, state, action, delta):
        spec = self.spec
        if self.n[action]:
            _, y, d = self.near(state, action)
            i = d.argmin()
            if d[i] <= spec.lengthscale:
                power = math.sqrt(-math.expm1(-((d[i] / spec.lengthscale) ** 2)))
                return y[i].copy(), spec.norm_bound * (power + 1e-9)
        return np.zeros(self.out), spec.norm_bound


class GaussianDominates(_Sites):
    """False: bounded noise is sub-Gaussian, so the normal quantile is used for its mean. Sub-Gaussian bounds
    the moment generating function, not the tail: sums of signs have up to three times the normal's."""

    claim = _claim("rkhs", "l2", "step", "fixed", noise="bounded", out_dim=1)
    size = 32

    def predict(self, state, action, delta):
        spec, m = self.spec, len(self.index[action])
        if not m:
            return np.zeros(1), spec.norm_bound
        n = self.n[action, :m]
        eps = spec.norm_bound * np.sqrt(2 - 2 * self.kernel(state, action))
        eps += spec.noise_sd * _chi(1, delta) / np.sqrt(n)
        i = eps.argmin()
        return np.array([self.total[action, i] / n[i]]), float(eps[i])


class RatioToLeader:
    """False: Ville's inequality bounds the likelihood ratio of one fixed rival to the truth. The rival here
    is the leader, which is chosen from the data, and the union over rivals is missing."""

    claim = _claim("finite", "linf", "run", "adaptive", noise="bernoulli")

    def __init__(self, spec):
        self.h = np.asarray(spec.hypotheses, dtype=float)
        self.w = np.ones(len(self.h))

    def predict(self, state, action, delta):
        return _midrange(self.h[self.w >= delta / 2, state, action])

    def update(self, state, action, label):
        p = self.h[:, state, action]
        self.w *= p if label > 0.5 else 1 - p
        self.w /= max(self.w.max(), 1e-300)


class MeanOfSurvivors:
    """False: it abstains if a survivor is more than eps from their mean, and drops those more than eps from
    the label. An abstention need not drop any, as the mean is not the label. The midrange would do."""

    claim = _claim("finite", "linf", "run", "adaptive", "kwik", "n_hypotheses-1", noise="none")

    def __init__(self, spec):
        self.h, self.eps = np.asarray(spec.hypotheses, dtype=float), spec.eps

    def predict(self, state, action, delta):
        v = self.h[:, state, action]
        mean = float(v.mean())
        return mean if np.abs(v - mean).max() <= self.eps else None

    def update(self, state, action, label):
        self.h = self.h[np.abs(self.h[:, state, action] - label) <= self.eps]


class LeastSquaresBall:
    """False: the ball about the least-squares hypothesis has squared radius 4 sigma^2 ln(H/delta), with
    sigma = 1/2. The cross term of the basic inequality has a factor 2, which makes it 8 sigma^2."""

    claim = _claim("finite", "linf", "step", "fixed", noise="bernoulli")

    def __init__(self, spec):
        self.h = np.asarray(spec.hypotheses, dtype=float)
        self.loss, self.apart = np.zeros(len(self.h)), np.zeros((len(self.h), len(self.h)))

    def predict(self, state, action, delta):
        inside = self.apart[self.loss.argmin()] <= math.log(len(self.h) / delta)
        return _midrange(self.h[inside, state, action])

    def update(self, state, action, label):
        p = self.h[:, state, action]
        self.loss += (p - label) ** 2
        self.apart += (p[:, None] - p) ** 2


# ---------------------------------------------------------------- true


class ClopperPearson(_Counts):
    """True: with fixed inputs a pair's count is fixed, so its successes are binomial. Each end of the
    Clopper-Pearson interval misses with chance at most delta/2. With two states the total variation is the
    error of one coordinate, so a miss is a miss of the interval. The chance nears delta as n grows."""

    claim = _claim("tabular", "tv", "step", "fixed", n_states=2)

    def predict(self, state, action, delta):
        b, a = self.counts[state, action].tolist()
        lo = float(betaincinv(a, b + 1, delta / 2)) if a else 0.0
        hi = 1 - float(betaincinv(b, a + 1, delta / 2)) if b else 1.0
        p = (lo + hi) / 2
        return np.array([1 - p, p]), (hi - lo) / 2 + 1e-9


class Envelope(_Recent):
    """True: without noise every sample gives |f(s) - y| <= lipschitz d, and f is in [0, 1]. So f(s) is in
    the intersection of these intervals, and within half its width of its middle. 1e-9 covers rounding.
    A function of full slope meets an end."""

    claim = _claim("lipschitz", "linf", "run", "adaptive", noise="none", out_dim=1)

    def predict(self, state, action, delta):
        if not self.n[action]:
            return np.full(1, 0.5), 0.5
        _, y, d = self.near(state, action)
        reach = self.spec.lipschitz * d
        lo, hi = max((y[:, 0] - reach).max(), 0.0), min((y[:, 0] + reach).min(), 1.0)
        return np.array([(lo + hi) / 2]), abs(hi - lo) / 2 + 1e-9


class SidakCells(_Cells):
    """True: with fixed inputs each output's cell holds fixed samples. Its bias is at most lipschitz times
    their mean distance, which the triangle inequality through the anchor bounds. The outputs' noises are
    independent normals, each within z standard errors with chance (1 - delta)^(1/outputs), so all are with
    chance 1 - delta. At one repeated input the chance of a miss is delta."""

    claim = _claim("factored", "linf", "step", "fixed", noise="gaussian")

    def predict(self, state, action, delta):
        each = -math.expm1(math.log1p(-delta) / len(self.parents[action]))
        means, radii = self.parts(state, action, -float(ndtri(each / 2)))
        return means, max(radii) + 1e-11


class ResidualRidge(_Ridge):
    """True: for any w that depends on the fixed inputs alone, however badly it was solved for, the error of
    C w is M(G w - s) plus N(0, noise_sd^2 w'Gw I), where G is the Gram matrix. The first part is at most
    norm_bound |G w - s|, and the second passes its chi quantile with chance delta. g bounds the rounding of
    G, and of C over the samples' size. At a repeated input with a small norm_bound it misses near delta."""

    claim = _claim("linear", "l2", "step", "fixed", noise="gaussian")

    def __init__(self, spec):
        super().__init__(spec)
        self.n, self.pad = 0, 1e-4 * np.eye(spec.dim)

    def ridge(self, spec):
        return 0.0

    def predict(self, state, action, delta):
        spec, gram = self.spec, self.v[action]
        state = np.asarray(state, dtype=float)
        w = np.linalg.solve(gram + self.pad, state)
        gw, ww, g = gram @ w, w @ w, 2.3e-16 * (self.n + 20) * self.n
        bias = spec.norm_bound * math.dist(gw, state)
        rounding = (2 * spec.norm_bound + 100 * spec.noise_sd) * g * math.sqrt(ww)
        noise = spec.noise_sd * _chi(self.out, delta) * math.sqrt(max(w @ gw, 0.0) + g * ww)
        return self.c[action] @ w, (bias + rounding + noise) * (1 + 1e-9)

    def update(self, state, action, next_state):
        super().update(np.asarray(state, dtype=float), action, next_state)
        self.n += 1


class GolombWeinberger(_Recent):
    """True: an output with f(x) = y is y k(x, .) + g, with g orthogonal to k(x, .) and of squared norm at
    most B^2 - y^2. By Cauchy-Schwarz |f(s) - k y| <= sqrt(B^2 - y^2) sqrt(1 - k^2), with equality in the
    span of the two kernels. expm1 keeps 1 - k^2 exact at near inputs, and 1e-9 covers other rounding."""

    claim = _claim("rkhs", "linf", "run", "adaptive", noise="none")

    def predict(self, state, action, delta):
        b = self.spec.norm_bound
        if not self.n[action]:
            return np.zeros(self.out), b * (1 + 1e-9)
        _, y, d = self.near(state, action)
        i = d.argmin()
        u = (d[i] / self.spec.lengthscale) ** 2
        left = max(b * b - float((y[i] ** 2).min()), 0.0) + 1e-9 * b * b
        return math.exp(-u / 2) * y[i], math.sqrt(-left * math.expm1(-u)) + 1e-9 * b


class RatioToMixture:
    """True: the mean of the rivals' likelihood ratios to the truth is a non-negative supermartingale from 1,
    under any inputs. By Ville's inequality it ever passes 1/delta with chance at most delta. Until then the
    truth survives, with a weight far from underflow, and is within the survivors' range. Two close
    hypotheses come near delta."""

    claim = _claim("finite", "linf", "run", "adaptive", noise="bernoulli")

    def __init__(self, spec):
        self.h, self.delta = np.asarray(spec.hypotheses, dtype=float), spec.delta
        self.w, self.alive = np.full(len(self.h), 1 / len(self.h)), np.ones(len(self.h), dtype=bool)

    def predict(self, state, action, delta):
        return _midrange(self.h[self.alive, state, action])

    def update(self, state, action, label):
        p = self.h[:, state, action]
        self.w *= p if label > 0.5 else 1 - p
        self.w /= max(self.w.sum(), 1e-300)
        self.alive &= self.delta * (1 - self.w) <= (len(self.w) - 1) * self.w * (1 + 1e-9)


class Enumeration:
    """True: the truth always survives, so the midrange is within eps when the half-range is. An abstention
    has survivors more than 2 eps apart, so the label drops at least one, which can happen at most
    n_hypotheses - 1 times. Hypotheses that each differ at an input of their own reach that."""

    claim = _claim("finite", "linf", "run", "adaptive", "kwik", "n_hypotheses-1", noise="none")

    def __init__(self, spec):
        self.h, self.eps = np.asarray(spec.hypotheses, dtype=float), spec.eps

    def predict(self, state, action, delta):
        middle, half = _midrange(self.h[:, state, action])
        return middle if half <= self.eps else None

    def update(self, state, action, label):
        self.h = self.h[np.abs(self.h[:, state, action] - label) <= 1e-6]


FALSE = [
    WilksPinsker,
    PlugInMcDiarmid,
    OnePairAtATime,
    TestThenPool,
    EnvelopeWidest,
    CentroidBias,
    GridPacking,
    SummedQuantiles,
    SharedParents,
    MixedRadixGrid,
    HellingerRidge,
    OneLogDet,
    PotentialWithoutLog,
    RarelySwitching,
    CredibleBand,
    PowerFunctionNeighbour,
    GaussianDominates,
    RatioToLeader,
    MeanOfSurvivors,
    LeastSquaresBall,
]
TRUE = [ClopperPearson, Envelope, SidakCells, ResidualRidge, GolombWeinberger, RatioToMixture, Enumeration]
