"""Colours and marks that every figure shares."""

from collections.abc import Iterable, Iterator
from itertools import cycle
from math import inf
from typing import Any, Literal

# Okabe and Ito's palette, which colour-blind readers can tell apart. Series differ in dashes and markers too.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
INK, GREY = "#1c2430", "#8a94a1"

FEW_POINTS = 40  # up to here each point has its own marker

CLAIMED: dict[str, Any] = {"color": BLUE, "linestyle": "--"}
REFERENCE: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1.6, "zorder": 1}
MEASURED: dict[str, Any] = {"color": INK}
MISS: dict[str, Any] = {
    "color": RED,
    "marker": "X",
    "markersize": 7,
    "markeredgewidth": 0,
    "linestyle": "",
    "zorder": 5,
}


def series_styles() -> Iterator[dict[str, Any]]:
    colours = cycle((BLUE, RED, GREEN, ORANGE, PURPLE, SKY, INK))
    for colour, dashes, marker in zip(colours, cycle(("-", "--", "-.", ":")), cycle("os^Dv"), strict=False):
        yield {"color": colour, "linestyle": dashes, "marker": marker}


def scale(values: Iterable[float]) -> Literal["log", "linear"]:
    """Logarithmic for positive values of very different sizes."""
    finite = [value for value in values if abs(value) < inf]
    return "log" if finite and 0 < 30 * min(finite) <= max(finite) else "linear"
