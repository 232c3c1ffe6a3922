"""How mistakes or regret grow with one variable: the slope on log-log axes, with an interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine.bounded import Bounded
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.session import Session
from kwikcheck.results.check import Exponent

BIG_O = (
    "A big-O claim has no value that a run could pass; give its constant to test it, or find one with --fit."
)
_FEWEST_POINTS, _RESAMPLES = 3, 1000
_CONFIDENCE = 0.95
# Exponents that a term of lower order seldom shows as it dies away. Short sweeps let it show more.
_STILL_GROWING, _STILL_GROWING_IN_A_SIZE = {"steps": 0.12, "1/eps": 0.25}, 0.45


class Sample(NamedTuple):
    """One scenario, with the mistakes or the regret of each of its runs."""

    scenario: Any
    totals: list[float]


@dataclass
class Sweep:
    """The same few hard worlds at rising values of one variable."""

    variable: str
    quantity: str
    held: str = ""  # the other settings, in words
    reaches_end: bool = False  # of the range that is claimed
    sizes: list[float] = field(default_factory=list)
    samples: list[list[Sample]] = field(default_factory=list)  # for each size, one for each world

    def add(self, value: float, samples: list[Sample]) -> None:
        self.sizes.append(1 / value if self.variable == "1/eps" else float(value))
        self.samples.append(samples)

    @property
    def totals(self) -> Floats:
        """By size, world and seed."""
        return np.array([[each.totals for each in worlds] for worlds in self.samples], dtype=float)

    def exponent(self, bounds: Floats | None = None) -> Exponent | None:
        """Of the worst world's mean. `bounds`, by size and world, are the values of a claimed formula."""
        if len(self.sizes) < _FEWEST_POINTS:
            return None
        sizes, totals = np.array(self.sizes), self.totals
        worst = totals.mean(axis=2).max(axis=1)
        claimed = np.ones(len(sizes)) if bounds is None else bounds.max(axis=1)
        usable = (worst > 0) & (claimed > 0) & np.isfinite(claimed)
        if usable.sum() < _FEWEST_POINTS:
            return None
        sizes, worst = sizes[usable], worst[usable]
        lower, upper = _interval(sizes, totals[usable])
        return Exponent(
            variable=self.variable,
            claimed=None if bounds is None else slope(sizes, claimed[usable]),
            fitted=slope(sizes, worst),
            lower=lower,
            upper=upper,
            confidence=_CONFIDENCE,
            values=sizes.tolist(),
            measured=worst.tolist(),
            quantity=self.quantity,
            held=self.held,
        )

    def outgrowth(self, bounds: Floats) -> float | None:
        """The exponent with which the share of the bound that is used still rises at the end, if it does."""
        shares = (self.totals.mean(axis=2) / np.where(bounds > 0, bounds, math.inf)).max(axis=1)
        exponent, last = self.exponent(bounds), shares[-_FEWEST_POINTS:]
        if not (exponent and (last > 0).all() and (np.diff(last) > 0).all()):
            return None
        rise = slope(np.array(self.sizes[-_FEWEST_POINTS:]), last)
        is_steep = rise > _STILL_GROWING.get(self.variable, _STILL_GROWING_IN_A_SIZE)
        return rise if is_steep and exponent.lower > (exponent.claimed or 0.0) else None


def _bounds(claim: Bounded[Any], meter: Meter, sweep: Sweep) -> Floats:
    return np.array([[claim.limit(claim.adopted(it.scenario)) for it in each] for each in sweep.samples])


def bounds_of(session: Session, sweeps: Sequence[Sweep], claim: Bounded[Any]) -> list[Floats]:
    """For each sweep, the claim's bound by size and world."""
    return session.ask(_bounds, claim, *((each,) for each in sweeps))


def exponents_of(session: Session, sweeps: Sequence[Sweep], claim: Bounded[Any] | None) -> list[Exponent]:
    """With a claim, each stands beside that of its formula."""
    bounds = bounds_of(session, sweeps, claim) if claim else [None] * len(sweeps)
    return [found for sweep, each in zip(sweeps, bounds, strict=True) if (found := sweep.exponent(each))]


def slope(sizes: Floats, amounts: Floats) -> float:
    return round(float(np.polyfit(np.log(sizes), np.log(amounts), 1)[0]), 9) + 0.0


def _interval(sizes: Floats, totals: Floats) -> tuple[float, float]:
    """It covers both the luck of the seeds, by resampling them, and the points' scatter about the line."""
    from scipy.special import stdtrit

    worst, seeds, tail = totals.mean(axis=2).max(axis=1), totals.shape[2], (1 - _CONFIDENCE) / 2
    picks = np.random.default_rng(0).integers(seeds, size=(_RESAMPLES, seeds))
    resampled = np.maximum(totals[:, :, picks].mean(axis=3).max(axis=1), worst.min() / seeds)
    lower, upper = np.quantile(np.polyfit(np.log(sizes), np.log(resampled), 1)[0], [tail, 1 - tail])
    _, covariance = np.polyfit(np.log(sizes), np.log(worst), 1, cov=True)
    fitted, margin = slope(sizes, worst), stdtrit(len(sizes) - 2, 1 - tail) * math.sqrt(covariance[0, 0])
    return round(min(lower, fitted - margin), 9) + 0.0, round(max(upper, fitted + margin), 9) + 0.0


def in_words(exponents: Sequence[Exponent]) -> str:
    fits = [
        f"in {fit.variable} {fit.fitted:z.2f} ({fit.lower:z.2f} to {fit.upper:z.2f})"
        + ("" if fit.claimed is None else f", claimed {fit.claimed:z.2f}")
        for fit in exponents
    ]
    return f"Fitted exponents: {'; '.join(fits)}." if fits else "No exponent could be fitted."
