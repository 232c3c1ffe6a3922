"""Settings such as dim=2 or noise_sd=0.01..0.1, and the ladders of values that a search takes from them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from kwikcheck.errors import UsageError

Range = tuple[float, float]

WHOLE = {
    "n_states": (1, 1000),
    "n_actions": (1, 1000),
    "n_hypotheses": (1, 1000),
    "dim": (1, 200),
    "out_dim": (1, 200),
    "steps": (1, 1_000_000),
    "horizon": (1, 1000),
    "size": (1, 100),
}
_REAL = {"delta": (1e-250, 0.999)}
_POSITIVE = (1e-12, 1e12)


def parse_range(name: str, given: Any, limits: Range | None = None) -> Range:
    """A value, a (low, high) pair, or the text of either, within the limits of that setting."""
    ends = given.split("..") if isinstance(given, str) else given if isinstance(given, Sequence) else [given]
    try:
        low, high = (float(end) for end in (ends if len(ends) > 1 else [*ends, *ends]))
    except (TypeError, ValueError):
        raise UsageError(f"{name} must be a number or a range such as 1..3, not {given!r}.") from None
    least, most = limits or WHOLE.get(name) or _REAL.get(name, _POSITIVE)
    if not (least <= low <= most and least <= high <= most):
        hint = " For no noise, set noise=none." if name.startswith("noise") and low == 0 else ""
        raise UsageError(f"{name} must be from {least:g} to {most:g}, not {given}.{hint}")
    if low > high:
        raise UsageError(f"The range of {name} is backwards: {given}.")
    if name not in WHOLE:
        return low, high
    if low % 1 or high % 1:
        raise UsageError(f"{name} must be a whole number, not {given}.")
    return int(low), int(high)


def ladder(name: str, low: float, high: float) -> list[Any]:
    """Values from `low` to `high`, evenly spaced on a log scale. Each end is drawn one time in five."""
    if low == high:
        return [low]
    rungs = int(2 + 8 * math.log10(high / low)) if name == "steps" else 20
    inner = np.geomspace(low, high, rungs).tolist()[1:-1]
    if name in WHOLE:
        values = [round(value) for value in inner]
        if name == "steps":
            return sorted({low, high, *values})
    else:
        values = [min(max(float(f"{value:.2g}"), low), high) for value in inner]
    return [*[low] * 6, *values, *[high] * 6]
