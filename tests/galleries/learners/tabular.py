"""Learners of a law over finitely many states."""

import random
from math import ceil, inf, log, nan, sqrt
from statistics import NormalDist

import numpy as np


class Weissman:
    """Correct: Weissman's inequality, at a count that the inputs fixed in advance."""

    claim = {"family": "tabular", "metric": "l1", "scope": "step", "inputs": "fixed"}

    def __init__(self, spec):
        self.n_states = spec.n_states
        self.n_pairs = spec.n_states * spec.n_actions
        self.counts = np.zeros((spec.n_states, spec.n_actions, spec.n_states))

    def predict(self, state, action, delta):
        counts = self.counts[state, action]
        n = float(counts.sum())
        if n == 0:
            return np.full(self.n_states, 1 / self.n_states), 2.0
        return counts / n, self.radius(n, delta)

    def radius(self, n, delta):
        return sqrt(2 * log((2**self.n_states - 2) / delta) / n)

    def update(self, state, action, next_state):
        self.counts[state, action, next_state] += 1


class AnytimeWeissman(Weissman):
    """Correct: a union over pairs and counts, whose shares of delta sum to one."""

    claim = Weissman.claim | {"scope": "run", "inputs": "adaptive"}

    def radius(self, n, delta):
        return super().radius(n, delta / (self.n_pairs * n * (n + 1)))


class McDiarmid(Weissman):
    """Correct: the mean l2 error is at most 1/sqrt(n), and one sample moves it by at most sqrt(2)/n."""

    claim = Weissman.claim | {"metric": "l2"}

    def radius(self, n, delta):
        return (1 + sqrt(log(1 / delta))) / sqrt(n)


class ReusesItsArray(Weissman):
    """Correct: Weissman's answers, written into one array that each update wipes."""

    def __init__(self, spec):
        super().__init__(spec)
        self.answer = np.zeros(spec.n_states)

    def predict(self, state, action, delta):
        self.answer[:], epsilon = super().predict(state, action, delta)
        return self.answer, epsilon

    def update(self, state, action, next_state):
        self.answer[:] = 0
        super().update(state, action, next_state)


class Subsamples(Weissman):
    """Correct: the global generator picks the samples to keep without looking at them."""

    def update(self, state, action, next_state):
        if random.random() < 0.25:
            super().update(state, action, next_state)


class SubsamplesAndScalesUp(Weissman):
    """Broken: keeps one sample in eight, by the global generator, and counts it as eight."""

    def update(self, state, action, next_state):
        if random.random() < 0.125:
            self.counts[state, action, next_state] += 8


class WeissmanForAdaptiveInputs(Weissman):
    """Broken: an adversary can ask about the pair whose samples lie worst."""

    claim = Weissman.claim | {"inputs": "adaptive"}


class TotalVariationRadiusForL1(Weissman):
    """Broken: states the radius for total variation, which is half of l1."""

    def radius(self, n, delta):
        return super().radius(n, delta) / 2


class WeissmanWithoutStates(Weissman):
    """Broken: uses the two-state radius for any number of states."""

    def radius(self, n, delta):
        return sqrt(2 * log(2 / delta) / n)


class LaplaceSmoothing(McDiarmid):
    """Broken: one made-up sample of each state, trusted like real ones."""

    def __init__(self, spec):
        super().__init__(spec)
        self.counts += 1


class HalfPrecisionCounts(Weissman):
    """Broken: a float16 count stops growing at 2,048."""

    def __init__(self, spec):
        super().__init__(spec)
        self.counts = self.counts.astype(np.float16)

    def predict(self, state, action, delta):
        counts = self.counts[state, action].astype(float)
        n = counts.sum()
        return (counts / n, self.radius(n, delta)) if n else super().predict(state, action, delta)


class FourthActionSharesCounts(Weissman):
    """Broken: written for three actions, so that a fourth lands on the first."""

    def predict(self, state, action, delta):
        return super().predict(state, action % 3, delta)

    def update(self, state, action, next_state):
        super().update(state, action % 3, next_state)


class Wald(Weissman):
    """Broken: the normal approximation from 30 samples on, which is poor at skewed laws."""

    claim = Weissman.claim | {"metric": "linf"}

    def predict(self, state, action, delta):
        law, epsilon = super().predict(state, action, delta)
        n = self.counts[state, action].sum()
        if n < 30:
            return law, epsilon
        return law, self.deviations(delta) * sqrt((law * (1 - law)).max() / n)

    def deviations(self, delta):
        return -NormalDist().inv_cdf(delta / (2 * self.n_states))


class BernsteinWithoutRangeTerm(Wald):
    """Broken: the empirical Bernstein bound less its 1/n term, which is what covers unseen states."""

    def deviations(self, delta):
        return sqrt(2 * log(4 * self.n_states / delta))


class Coin(Weissman):
    """Correct: Hoeffding's inequality. The bound counts exactly the n = 0, 1, ... with a wide radius."""

    claim = Weissman.claim | {
        "metric": "tv",
        "settings": {"n_states": 2},
        "bound": "2 * n_actions * (floor(log(2 / delta) / (2 * eps**2)) + 1)",
    }

    def radius(self, n, delta):
        return sqrt(log(2 / delta) / (2 * n))


class AnytimeCoin(Coin):
    """Correct: Hoeffding with a union over pairs and counts; the bound puts a tangent above the logarithm."""

    claim = Coin.claim | {
        "scope": "run",
        "inputs": "adaptive",
        "bound": "4 * n_actions * (1 + (log(4 * sqrt(n_actions / delta) / eps**2) - 1) / eps**2)",
    }

    def radius(self, n, delta):
        return super().radius(n, delta / (self.n_pairs * n * (n + 1)))


class CoinForWholeRuns(Coin):
    """Broken: no union over steps."""

    claim = Coin.claim | {"scope": "run", "bound": None}


class CoinWithoutRoot(AnytimeCoin):
    """Broken: the square root is lost."""

    claim = AnytimeCoin.claim | {"bound": None}

    def radius(self, n, delta):
        return super().radius(n, delta) ** 2


class CoinBoundOneShort(Coin):
    """Broken: the mistake bound is one below the count."""

    claim = Coin.claim | {"bound": Coin.claim["bound"] + " - 1"}


class AnytimeCoinWithFixedBound(AnytimeCoin):
    """Broken: the mistake bound leaves out what the union over counts costs."""

    claim = AnytimeCoin.claim | {"bound": Coin.claim["bound"]}


class CoinWithFlooredDelta(Coin):
    """Broken: claims 1e-9, but floors delta to keep the logarithm tame and fails about once in a million."""

    claim = Coin.claim | {"delta": 1e-9, "bound": None}

    def radius(self, n, delta):
        return super().radius(n, max(delta, 1e-5))


class AlwaysInfinite(Weissman):
    """Untestable: an infinite radius never misses."""

    def predict(self, state, action, delta):
        return np.full(self.n_states, 1 / self.n_states), inf


class AlwaysInfiniteWithBound(AlwaysInfinite):
    """Broken: every step is a mistake, the 101st included."""

    claim = Weissman.claim | {"bound": "100"}


class KnownAfterEnough(Weissman):
    """Correct: each pair's first m samples are drawn once, and Weissman covers them at delta / pairs."""

    claim = {
        "family": "tabular",
        "metric": "l1",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "kwik",
        "bound": "n_states * n_actions"
        " * ceil(2 * (n_states * log(2) + log(n_states * n_actions / delta)) / eps**2)",
    }

    def __init__(self, spec):
        super().__init__(spec)
        self.enough = ceil(self.samples_needed(spec.eps, spec.delta))

    def samples_needed(self, eps, delta):
        return 2 * (self.n_states * log(2) + log(self.n_pairs / delta)) / eps**2

    def predict(self, state, action, delta):
        counts = self.counts[state, action]
        return counts / self.enough if counts.sum() >= self.enough else None


class KnownTooSoon(KnownAfterEnough):
    """Broken: waits for order 1/eps samples, not 1/eps^2."""

    def samples_needed(self, eps, delta):
        return super().samples_needed(eps, delta) * eps


class AbstentionsOfOneAction(KnownAfterEnough):
    """Broken: the mistake bound counts states, not pairs."""

    claim = KnownAfterEnough.claim | {
        "bound": "n_states * ceil(2 * (n_states * log(2) + log(n_states * n_actions / delta)) / eps**2)"
    }


class NanAtStep37(Weissman):
    """Breaks the contract: epsilon is NaN at step 37, and no comparison with NaN is a miss."""

    bad_epsilon = nan

    def predict(self, state, action, delta):
        law, epsilon = super().predict(state, action, delta)
        return law, self.bad_epsilon if self.counts.sum() == 36 else epsilon


class NegativeAtStep37(NanAtStep37):
    """Breaks the contract: rounding takes epsilon below zero at step 37."""

    bad_epsilon = -1e-12


class CountsOnTheClass(Weissman):
    """Breaks the contract: each run inherits the samples of those before it."""

    tables = {}

    def __init__(self, spec):
        super().__init__(spec)
        self.counts = self.tables.setdefault(self.counts.shape, self.counts)
