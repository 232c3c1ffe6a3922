"""What was measured, against what was claimed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from kwikcheck.reports.document import Figure
from kwikcheck.reports.plots.marks import CLAIMED, FEW_POINTS, GREY, MEASURED, MISS, REFERENCE
from kwikcheck.reports.plots.thinning import extremes, some
from kwikcheck.results.check import Rate
from kwikcheck.words import chance

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_ONE_A_STEP_AT_MOST = ("mistakes", "abstentions")


def step_axis(axes: "Axes", first: float, last: float) -> None:
    axes.set_xlabel("step")
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    if last - first < FEW_POINTS:
        axes.set_xlim(first - 0.5, last + 0.5)


def error_against_epsilon(
    errors: Sequence[float],
    epsilons: Sequence[float],
    misses: Sequence[bool],
    steps: Sequence[float] | None = None,
    scored: tuple[int, int] | None = None,
    caption: str = "The stated ε and the true error, step by step.",
) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        at = np.arange(1, len(errors) + 1) if steps is None else np.asarray(steps)
        error, epsilon = np.asarray(errors), np.asarray(epsilons)
        for series, label, style in ((error, "true error", MEASURED), (epsilon, "stated ε", CLAIMED)):
            kept = extremes(series)
            marker = "o" if np.isfinite(series).sum() <= FEW_POINTS else ""
            axes.plot(at[kept], series[kept], label=label, marker=marker, linewidth=1.1, **style)
        if len(missed := some(misses)):
            crowded: dict[str, Any] = {"markersize": 4} if len(missed) > FEW_POINTS else {}
            axes.plot(at[missed], error[missed], label="miss", **MISS | crowded)
        if scored and scored != (at[0], at[-1]):
            axes.axvspan(scored[0] - 0.4, scored[1] + 0.4, color=GREY, alpha=0.2, label="scored")
        step_axis(axes, at[0], at[-1])
        _scale_errors(axes, error, epsilon)

    return Figure(caption, draw)


def _scale_errors(axes: "Axes", error: np.ndarray, epsilon: np.ndarray) -> None:
    """Logarithmic if ε gets small; errors far below it are then cut off."""
    axes.set_ylabel("error")
    stated = epsilon[(epsilon > 0) & np.isfinite(epsilon)]
    if len(stated) and max(stated.max(), error.max()) > 10 * stated.min():
        axes.set_yscale("log")
        axes.set_ylim(bottom=stated.min() / 20)
    else:
        axes.set_ylim(bottom=0)


def rate_against_delta(rates: Sequence[Rate]) -> Figure | None:
    """None if there is no positive δ to put on a logarithmic axis."""
    if not (rates := [rate for rate in rates if rate.allowed > 0]):
        return None

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        deltas = [rate.allowed for rate in rates]
        ends = [min(deltas) / 4, min(max(deltas) * 4, 1)]
        floor = min([ends[0], *((rate.estimate or rate.upper or 1) / 4 for rate in rates)])
        axes.plot(ends, ends, label="allowed: δ", **CLAIMED)
        for is_open, label, dashes in ((False, "interval", "-"), (True, "no upper end", ":")):
            if alike := [rate for rate in rates if (rate.sampling == "conditioned") == is_open]:
                spans = np.array([(rate.allowed, max(rate.lower, floor), rate.upper) for rate in alike])
                axes.vlines(*spans.T, label=label, linestyle=dashes, **MEASURED)
        seen = [rate for rate in rates if rate.estimate > 0]
        axes.plot([r.allowed for r in seen], [r.estimate for r in seen], "o", label="measured", **MEASURED)
        axes.set(xscale="log", yscale="log", xlabel="failure probability allowed (δ)", ylabel="failure rate")
        axes.set_ylim(bottom=floor)

    return Figure(
        "The failure rate against δ. An interval wholly above the line is a broken promise; "
        f"each of its ends holds with {chance(rates[0].confidence)} confidence.",
        draw,
    )


def measured_against_bound(
    noun: str, steps: Sequence[float], measured: Sequence[float], bound: float | Sequence[float]
) -> Figure:
    """Mistakes, regret or the like, against one bound or a bound for each step."""

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        at, total, allowed = np.array(np.broadcast_arrays(steps, measured, bound), float)[
            :, extremes(measured)
        ]
        axes.plot(at, total, label=noun, marker="o" if len(at) <= FEW_POINTS else "", **MEASURED)
        axes.plot(at, allowed, label="bound", marker="_" if len(at) == 1 else "", **CLAIMED)
        if total[-1] > allowed[-1]:
            axes.plot(at[-1], total[-1], label="over the bound", **MISS)
        if 0 < 30 * total.max() < allowed[-1] < np.inf:
            axes.set_yscale("log")
        if noun.startswith(_ONE_A_STEP_AT_MOST) and len(at) > 1:
            axes.set_ylim(axes.get_ylim())  # it may run off the top
            axes.plot(at, at, label="trivial bound: one a step", **REFERENCE)
        axes.set_ylabel(noun)
        step_axis(axes, at[0], at[-1])

    return Figure(f"One run: {noun}, against the bound.", draw)
