"""Tests by betting: valid whenever one stops (Ville's inequality; Waudby-Smith and Ramdas 2024).

If independent values X >= 0 have mean at most m, the product of 1 + λ(X/m - 1) is a nonnegative
supermartingale for each λ in [0, 1], and so is an average over λ. That average is itself such a product,
whose stake at each run is the wealth-weighted mean of λ over earlier runs.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.arrays import Floats

# A failure of chance p against a far smaller m is best met with a stake near p, so stakes go very low.
_STAKES = np.concatenate([[1, 0.9, 0.7], 2.0 ** -np.arange(1, 8), 4.0 ** -np.arange(4, 12)])


def _log_gains(ratios: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(1 - _STAKES + ratios[:, None] * _STAKES))


def _log_average(log_wealths: Floats) -> Floats:
    top = log_wealths.max(axis=-1)
    average: Floats = top + np.log(np.exp(log_wealths - top[..., None]).mean(axis=-1))
    return average


def log_wealth(values: ArrayLike, mean: float) -> float:
    """The log of the wealth won by betting that `values` average more than `mean`."""
    distinct, counts = np.unique(np.asarray(values, dtype=float), return_counts=True)
    return float(_log_average(counts @ _log_gains(distinct / mean)))


class Bet:
    """A sequential test that values X >= 0 have mean at most `mean`, wrong with chance at most `alpha`."""

    def __init__(self, mean: float, alpha: float) -> None:
        self.mean, self.alpha = mean, alpha
        self.values: list[float] = []
        self.log_wealth = self.peak = 0.0
        self._by_stake = np.zeros(len(_STAKES))

    @property
    def refuted(self) -> bool:
        return self.peak >= -math.log(self.alpha)

    def add(self, values: ArrayLike) -> None:
        """Enter runs, in the order of their seeds. A refutation stands whatever comes later."""
        batch = np.atleast_1d(np.asarray(values, dtype=float))
        if not np.all((batch >= 0) & np.isfinite(batch)):
            raise ValueError("A bet takes finite values that are not negative.")
        if batch.size == 0:
            return
        paths = self._by_stake + np.cumsum(_log_gains(batch / self.mean), axis=0)
        wealth = _log_average(paths)
        self.values.extend(batch.tolist())
        self._by_stake, self.log_wealth = paths[-1], float(wealth[-1])
        self.peak = max(self.peak, float(wealth.max()))


def lower_bound(values: ArrayLike, alpha: float = 0.05) -> float:
    """A mean that the true one exceeds with probability 1 - alpha."""
    distinct, counts = np.unique(np.asarray(values, dtype=float), return_counts=True)
    if not distinct.any():
        return 0.0
    high = math.log(counts @ distinct / counts.sum())
    low = floor = max(high - 30, -700)
    for _ in range(36):
        middle = (low + high) / 2
        rejected = _log_average(counts @ _log_gains(distinct / math.exp(middle))) >= -math.log(alpha)
        low, high = (middle, high) if rejected else (low, middle)
    return math.exp(low) if low > floor else 0.0


def upper_bound(values: ArrayLike, alpha: float = 0.05, ceiling: float = 1.0) -> float:
    """A mean that the true one is below with probability 1 - alpha, for values that cannot pass `ceiling`."""
    return ceiling - lower_bound(np.maximum(ceiling - np.asarray(values, dtype=float), 0), alpha)


def runs_needed(mean: float, alpha: float, rate: float = 1.0) -> int:
    """About how many 0/1 runs refute `mean` when the true failure rate is `rate`; exact for a rate of 1."""
    if rate <= mean:
        raise ValueError("Only a rate above the mean can be refuted.")
    if rate == 1:
        runs = math.ceil(math.log(alpha) / math.log(mean))
        while _log_average(runs * _log_gains(np.array([1 / mean]))[0]) < -math.log(alpha):
            runs += 1
        return runs
    growth = rate * math.log(rate / mean) + (1 - rate) * math.log((1 - rate) / (1 - mean))
    return math.ceil(math.log(len(_STAKES) / alpha) / growth)


class AlphaBudget:
    """Shares one alpha among any number of tests: the k-th gets alpha / (k (k + 1))."""

    def __init__(self, alpha: float) -> None:
        self.alpha = alpha
        self._tests = 0

    @property
    def next_share(self) -> float:
        return self.alpha / ((self._tests + 1) * (self._tests + 2))

    def take(self) -> float:
        share, self._tests = self.next_share, self._tests + 1
        return share
