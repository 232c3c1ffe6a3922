"""The exact chance that a coin's running count of heads ever meets a bound, and tosses given that it does."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats

Counts = NDArray[np.int64]

SAFETY = 1 - 1e-9  # so that rounding never makes a weight too large


def binomial_chances(n: int, p: float) -> Floats:
    """Of 0 to n heads, for 0 < p < 1."""
    heads = np.arange(n + 1)
    log_ways = np.append(0, np.cumsum(np.log((n - heads[:-1]) / heads[1:])))
    return np.asarray(np.exp(log_ways + heads * math.log(p) + (n - heads) * math.log1p(-p)))


def pick(weights: Floats, rng: np.random.Generator, size: int | None = None) -> Any:
    """An index, or an array of that size, each with chance in proportion to its weight."""
    edges = np.cumsum(weights)
    chosen = edges.searchsorted(rng.random(size) * edges[-1], side="right")
    return int(chosen) if size is None else chosen


class Crossing:
    """The event that, for some n, the heads in the first n tosses are at most `low[n]` or at least `high[n]`.

    Counts with less than a `negligible` chance are left out of the event, which keeps the tables narrow.
    """

    def __init__(self, p: float, low: Counts, high: Counts, negligible: float = 0.0) -> None:
        self.p, self.low, self.high = p, low, high
        self.first_at = np.zeros(len(low))  # the chance that the first crossing comes after n tosses
        bounded = np.flatnonzero((low >= 0) | (high <= np.arange(len(high))))
        self._start = int(bounded[0]) if len(bounded) else 0
        # For each n from the start: the least count kept, and the chance of each count with no
        # crossing before.
        self._arrivals: list[tuple[int, Floats]] = []
        if len(bounded):
            self._fill(int(bounded[-1]), negligible)
        self.chance = SAFETY * float(self.first_at.sum())

    def _fill(self, last: int, negligible: float) -> None:
        least, chances, toss = 0, binomial_chances(self._start, self.p), np.array([1 - self.p, self.p])
        for n in range(self._start, last + 1):
            self._arrivals.append((least, chances))
            begin, end = self._inside(n)
            self.first_at[n] = (chances[:begin].sum() if begin else 0.0) + chances[end:].sum()
            while begin < end and chances[begin] <= negligible:
                begin += 1
            while begin < end and chances[end - 1] <= negligible:
                end -= 1
            if begin == end:
                return
            least, chances = least + begin, np.convolve(chances[begin:end], toss)

    def _inside(self, n: int) -> tuple[int, int]:
        least, chances = self._arrivals[n - self._start]
        begin = min(max(int(self.low[n]) + 1 - least, 0), len(chances))
        return begin, max(min(int(self.high[n]) - least, len(chances)), begin)

    def draw(self, rng: np.random.Generator, tosses: int) -> NDArray[np.bool_]:
        """Tosses given the event: where it first crosses, the way there backwards, and the rest freely."""
        heads = rng.random(tosses) < self.p
        crossed = pick(self.first_at, rng)
        least, chances = self._arrivals[crossed - self._start]
        outside = chances.copy()
        outside[slice(*self._inside(crossed))] = 0
        count = least + pick(outside, rng)
        for n, draw in zip(
            range(crossed - 1, self._start - 1, -1), rng.random(crossed).tolist(), strict=False
        ):
            (least, chances), (kept, after) = self._arrivals[n - self._start : n - self._start + 2]
            # Only the counts that were kept lead on: those from `kept`, one fewer than arrive next.
            by_head = self.p * chances[count - 1 - least] if count > kept else 0.0
            heads[n] = head = draw * after[count - kept] < by_head or count == kept + len(after) - 1
            count -= int(head)
        heads[: self._start] = rng.permutation(self._start) < count
        return heads

    def first(self, heads: NDArray[np.bool_]) -> int | None:
        """The number of these tosses after which they first cross, if they do so within the event."""
        counts = np.append(0, np.cumsum(heads))[: len(self.low)]
        crossed = np.flatnonzero((counts <= self.low[: len(counts)]) | (counts >= self.high[: len(counts)]))
        return int(crossed[0]) if len(crossed) else None
