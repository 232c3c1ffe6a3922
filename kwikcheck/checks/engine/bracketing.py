"""Finding the least value of a constant with which a claim holds. The claim gets weaker as it grows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import NamedTuple

from kwikcheck.results.base import Verdict

LARGEST = 1e100
_MAGNITUDES = [10.0**power for power in (-30, -12, -9, -6, *range(-4, 7), 9, 12, 15, 20, 30, 60, 100)]
_TRIED = [*(-each for each in reversed(_MAGNITUDES)), 0.0, *_MAGNITUDES]
# Ratios between values: to stop at, to step up by, to count as new, and to step down by.
_CLOSE_ENOUGH, _LEAST_STEP, _APART, _STEP_DOWN = 1.04, 1.05, 1.02, 0.85
_MOST_DOUBLINGS = 9  # of the logarithm of a step up


class Threshold(NamedTuple):
    """A claim fails with one value, and holds with another that is barely larger, or else infinite."""

    fails: float
    holds: float


def threshold(fails: Callable[[float], bool], precision: float) -> Threshold | None:
    """By bisection, for a test that is cheap and sure. None if the claim holds with every value."""
    one = _TRIED.index(1.0)
    if fails(1.0):
        index = next((i for i in range(one + 1, len(_TRIED)) if not fails(_TRIED[i])), None)
        if index is None:
            return Threshold(LARGEST, math.inf)
    else:
        index = next((i for i in range(one, 0, -1) if fails(_TRIED[i - 1])), None)
        if index is None:
            return None
    low, high = _TRIED[index - 1], _TRIED[index]
    while low and high and high - low > precision * abs(high):
        middle = math.copysign(math.sqrt(low * high), low)
        low, high = (middle, high) if fails(middle) else (low, middle)
    return Threshold(low, high)


@dataclass
class Bracket:
    """Which value to try next, where each try is a whole search, and one that finds nothing may be wrong."""

    refuted: float = 0.0  # the largest value that is known to be too small
    survives: float = math.inf  # the smallest larger one that a search did not refute
    failures: int = 0  # since the last value that survived
    survivals: int = 0

    @property
    def is_tight(self) -> bool:
        return self.survives <= _CLOSE_ENOUGH * self.refuted

    def note(self, value: float, is_refuted: bool) -> None:
        if is_refuted:
            self.failures += 1
            self.rule_out(value)
        else:
            self.survives, self.survivals = min(self.survives, value), self.survivals + 1
            self.failures = 0

    def rule_out(self, value: float) -> None:
        self.refuted = max(self.refuted, value)
        if self.survives <= self.refuted:
            self.survives = math.inf

    def following(self, guess: float) -> float:
        """The guess, if it would tell something new. While nothing survives, the steps up keep growing."""
        low, high = self.refuted, self.survives
        if high == math.inf:
            step = _LEAST_STEP ** (2 ** min(self.failures - 1, _MOST_DOUBLINGS)) if self.failures else 1.0
            value = max(guess, low * step if low > 0 else low / step)
        elif low * _APART < guess < high / _APART:
            value = guess
        else:
            value = math.sqrt(low * high) if low else _STEP_DOWN * high
        return min(rounded(value, 3, up=True), LARGEST)


def rounded(constant: float, digits: int, up: bool) -> float:
    exact = Decimal(repr(float(constant)))
    unit = Decimal(1).scaleb(exact.adjusted() - digits + 1)
    return float(exact.quantize(unit, ROUND_CEILING if up else ROUND_FLOOR))


def judged_with_fit(
    name: str,
    demand: float | None,
    tried: float | None,
    verdict: Verdict,
    summary: str,
    is_final: bool = False,
) -> tuple[Verdict, str]:
    """A verdict and its summary, with what a fit found. `demand` is `LARGEST` if no value is enough.

    `tried` is the constant that the verdict is about, unless the user stated one. That a value of our own
    choosing failed says nothing against the claim that some constant will do, unless that failure
    `is_final`, as when it is in a link of a chain that no constant repairs.
    """
    if demand is None and verdict == "refuted" and not is_final:
        demand = tried
    if demand is None:
        found = f"No case was found that sets a lower limit on {name}."
    elif demand == LARGEST:
        found = f"No value of {name} from 1 to {LARGEST:g} repairs it."
    else:
        found = f"{name} must be at least {rounded(demand, 4, up=False):g}."
    if tried is None:
        return verdict, f"{summary} {found}"
    if verdict == "refuted" and demand != LARGEST and not is_final:
        doubt = f"The last value tried, {tried:g}, failed, but another may do."
        return "inconclusive", f"{found} {doubt} {summary}"
    return verdict, f"{found} With {name} = {tried:g}: {summary}"
