"""Laws of noise, and their exponential tilts, which make rare failures common.

A run's draws are independent. A tilt is a mixture: one component is drawn
for the whole run, and multiplies the density of each tilted draw by exp(θ·s - ψ), s being its statistic.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats, pieces

Mask = NDArray[np.bool_]

UNTILTED_SHARE = 1 / 8  # of runs; it keeps every likelihood ratio at or below 8
_MOST_CORNERS = 128


class Noise(Protocol):
    @property
    def freedom(self) -> int:
        """The number of directions in which an average of draws can stray."""

    def components(self, drift: float, axes_only: bool) -> tuple[Floats, Floats]:
        """θ and ψ of tilts that each move a draw by about `drift` standard deviations."""

    def draw(self, rng: np.random.Generator, count: int, theta: Floats | None = None) -> NDArray[Any]: ...

    def statistics(self, draws: NDArray[Any]) -> Floats: ...


def _corners(width: int) -> Floats:
    if 2**width <= _MOST_CORNERS:
        return np.array(list(product((-1.0, 1.0), repeat=width)))
    half = np.random.default_rng(0).choice((-1.0, 1.0), (_MOST_CORNERS // 2, width))
    return np.concatenate([half, -half])


def _directions(width: int, axes_only: bool) -> Floats:
    axes = np.concatenate([np.eye(width), -np.eye(width)])
    return axes if axes_only or width == 1 else np.concatenate([axes, _corners(width) / math.sqrt(width)])


def _logit_shift(chance: Floats | float, drift: Floats | float) -> Floats:
    """Moves a coin by `drift` on the arcsine scale, where its deviation is the same at every chance."""
    angle = np.arcsin(np.sqrt(chance))
    moved = np.clip(angle + drift / 2, angle / 20, np.pi / 2 - (np.pi / 2 - angle) / 20)
    shift: Floats = 2 * np.log(np.tan(moved) / np.tan(angle))
    return shift


@dataclass(frozen=True)
class Gaussian:
    deviation: float
    freedom: int

    def components(self, drift: float, axes_only: bool) -> tuple[Floats, Floats]:
        theta = drift * _directions(self.freedom, axes_only)
        return theta, (theta**2).sum(axis=1) / 2

    def draw(self, rng: np.random.Generator, count: int, theta: Floats | None = None) -> Floats:
        standard = rng.standard_normal((count, self.freedom))
        return self.deviation * (standard if theta is None else standard + theta)

    def statistics(self, draws: Floats) -> Floats:
        return draws / self.deviation


@dataclass(frozen=True)
class TwoPoint:
    """Independent coordinates of mean 0: `bound` with this chance (at most a half), else a negative value."""

    bound: float
    chance: float
    freedom: int

    def components(self, drift: float, axes_only: bool) -> tuple[Floats, Floats]:
        theta = _logit_shift(self.chance, drift * _directions(self.freedom, axes_only))
        return theta, np.log1p(self.chance * np.expm1(theta)).sum(axis=1)

    def draw(self, rng: np.random.Generator, count: int, theta: Floats | None = None) -> Floats:
        odds = self.chance / (1 - self.chance)
        tilted = odds if theta is None else odds * np.exp(theta)
        high = rng.random((count, self.freedom)) < tilted / (1 + tilted)
        return np.where(high, self.bound, -self.bound * odds)

    def statistics(self, draws: Floats) -> Floats:
        return (draws > 0).astype(float)


@dataclass(frozen=True)
class Categorical:
    law: Floats

    @property
    def freedom(self) -> int:
        return int(np.count_nonzero(self.law)) - 1

    def components(self, drift: float, axes_only: bool) -> tuple[Floats, Floats]:
        """Each component makes one set of outcomes likelier."""
        support = np.flatnonzero(self.law)
        singles = np.eye(len(support))
        sets = [singles, 1 - singles] if len(support) > 2 else [singles]
        if not axes_only and len(support) > 3:
            sets.append(np.maximum(_corners(len(support)), 0))
        members = np.concatenate(sets)
        members = members[(members.sum(axis=1) > 0) & (members.sum(axis=1) < len(support))]
        mass = np.clip(members @ self.law[support], 1e-300, 1 - 1e-12)
        theta = np.zeros((len(members), len(self.law)))
        theta[:, support] = members * _logit_shift(mass, drift)[:, None]
        return theta, np.log(np.exp(theta) @ self.law)

    def draw(self, rng: np.random.Generator, count: int, theta: Floats | None = None) -> NDArray[np.intp]:
        edges = np.cumsum(self.law if theta is None else self.law * np.exp(theta))
        return np.asarray(edges.searchsorted(rng.random(count) * edges[-1], side="right"))

    def statistics(self, draws: NDArray[np.intp]) -> Floats:
        return np.asarray(draws[:, None] == np.arange(len(self.law)), dtype=float)


class Tilt:
    """An even mixture of a noise's tilts at several drifts, and of the noise itself, on the marked steps."""

    def __init__(
        self, noise: Noise, drifts: Sequence[float], axes_only: bool, steps: NDArray[np.intp]
    ) -> None:
        thetas, psis = zip(*(noise.components(drift, axes_only) for drift in drifts), strict=True)
        self._noise, self.steps = noise, steps
        self._theta, self._psi = np.concatenate(thetas), np.concatenate(psis)

    def draw(self, rng: np.random.Generator) -> NDArray[Any]:
        """For the marked steps."""
        pick = (rng.random() - UNTILTED_SHARE) / (1 - UNTILTED_SHARE)
        component = min(int(pick * len(self._psi)), len(self._psi) - 1)
        return self._noise.draw(rng, len(self.steps), self._theta[component] if pick >= 0 else None)

    def weights(self, draws: NDArray[Any], seen: Mask, steps: NDArray[np.intp]) -> Floats:
        """For each of `steps`, the likelihood ratio of the tilted draws that were seen before it."""
        used = np.flatnonzero(seen[self.steps[self.steps < len(seen)]])
        before = self.steps[used].searchsorted(steps)
        is_wanted = np.bincount(before, minlength=len(used) + 1)
        ratios, sums = np.empty(len(is_wanted)), np.zeros((1, self._theta.shape[1]))  # by the number of draws
        for piece in pieces(len(ratios), max(self._theta.shape)):
            sums = np.concatenate([sums[-1:], self._noise.statistics(draws[used[piece]])]).cumsum(axis=0)
            rows = is_wanted[piece].nonzero()[0]
            counts = piece.start + rows
            exponents = sums[rows] @ self._theta.T - counts[:, None] * self._psi
            ratios[counts] = np.exp(np.minimum(exponents, 700)).sum(axis=1) / len(self._psi)
        return 1 / (UNTILTED_SHARE + (1 - UNTILTED_SHARE) * ratios[before])
