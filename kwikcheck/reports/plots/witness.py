"""A learner's witness, drawn: the truth, the samples, the band and the miss."""

from math import inf, sqrt
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from kwikcheck.reports.document import Figure
from kwikcheck.reports.plots.claims import step_axis
from kwikcheck.reports.plots.marks import BLUE, GREY, INK, MEASURED, MISS, ORANGE, SKY
from kwikcheck.reports.words import number
from kwikcheck.results.check import ClaimRecord, Profile, Witness

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_RECENT = 120  # steps drawn, up to the one in focus


def picture(witness: Witness, claim: ClaimRecord, focus: int) -> Figure | None:
    """The run up to the step of index `focus`, or None if the learner abstained there."""
    trace = witness.trace
    estimate = trace.estimates[focus]
    if estimate is None:
        return None
    if claim.family == "tabular":
        return _law(witness, estimate, focus)
    output = int(np.abs(np.subtract(estimate, trace.truths[focus])).argmax())
    steps = [t for t in range(max(focus - _RECENT, 0), focus + 1) if trace.actions[t] == trace.actions[focus]]
    repeats_one_input = len(steps) > 3 and all(trace.states[t] == trace.states[focus] for t in steps)
    profile = None if output or repeats_one_input else witness.profile
    zoomed = focus > _RECENT and not profile  # the band is by now far narrower than the samples' scatter

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        places = {t: np.ravel(trace.states[t])[0] if profile else t + 1 for t in steps}
        _truth(axes, witness, profile, places, output)
        if not zoomed:
            _samples(axes, witness, {t: places[t] for t in steps[:-1]}, output)
        _answers(axes, witness, claim.metric, {focus: places[focus]} if profile else places, output)
        if trace.misses[focus]:
            axes.plot(places[focus], trace.truths[focus][output], label="miss", **MISS)
        axes.set_ylabel(f"output {output}" if len(estimate) > 1 else "output")

    which = f" Of {len(estimate)} outputs, this one is furthest off." if len(estimate) > 1 else ""
    return Figure(
        f"Action {trace.actions[focus]} up to step {focus + 1:,}. A bar reaches as far as ε allows.{which}",
        draw,
    )


def _truth(
    axes: "Axes", witness: Witness, profile: Profile | None, places: dict[int, float], output: int
) -> None:
    if profile:
        axes.plot(profile.states, profile.means, label="truth", **MEASURED)
        axes.set_xlabel("state")
    else:
        truths = [witness.trace.truths[t][output] for t in places]
        axes.plot(list(places.values()), truths, "_", markersize=9, label="truth", zorder=4, **MEASURED)
        step_axis(axes, min(places.values()), max(places.values()))


def _samples(axes: "Axes", witness: Witness, places: dict[int, float], output: int) -> None:
    samples = witness.trace.samples
    points = [(place, np.ravel(samples[t])[output]) for t, place in places.items() if samples[t] is not None]
    if points:
        axes.plot(
            *np.transpose(points),
            "o",
            color=ORANGE,
            markersize=5.5 if len(points) < 20 else 3,
            label="samples",
        )


def _answers(axes: "Axes", witness: Witness, metric: str, places: dict[int, float], output: int) -> None:
    """Estimates with their bars, which may leave the picture rather than flatten it."""
    trace = witness.trace
    rows = [
        (place, estimate[output], _reach(trace.epsilons[t], metric, witness.spec.get("noise_sd", 0)))
        for t, place in places.items()
        if (estimate := trace.estimates[t]) is not None
    ]
    at, centre, reach = np.array(rows).T
    axes.plot(at, centre, "o", color=BLUE, markersize=3, label="estimate", zorder=3)
    if reach[-1] < inf:
        axes.update_datalim([(at[-1], centre[-1] - reach[-1]), (at[-1], centre[-1] + reach[-1])])
    axes.margins(y=0.1)
    low, high = axes.set_ylim(axes.get_ylim())
    bar = np.clip(centre - reach, low, high), np.clip(centre + reach, low, high)
    axes.vlines(at, *bar, color=SKY, linewidth=min(7, 180 / len(at)), alpha=0.55, label="band", zorder=1)


def _reach(epsilon: float, metric: str, noise_sd: float) -> float:
    """`epsilon` in the units of an output."""
    if metric not in ("l1", "tv"):
        return sqrt(epsilon) if metric == "l2-squared" else epsilon
    level = (1 + (epsilon / 2 if metric == "l1" else epsilon)) / 2
    return 2 * noise_sd * NormalDist().inv_cdf(level) if level < 1 else inf


def _law(witness: Witness, estimate: list[float], focus: int) -> Figure:
    trace = witness.trace

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        states = np.arange(len(estimate))
        axes.bar(
            states - 0.2, trace.truths[focus], 0.4, color=GREY, edgecolor=INK, linewidth=0.4, label="truth"
        )
        axes.bar(states + 0.2, estimate, 0.4, color=BLUE, label="estimate")
        axes.set(xlabel="next state", ylabel="probability")
        axes.locator_params(axis="x", integer=True)

    return Figure(
        f"State {trace.states[focus]} and action {trace.actions[focus]} at step {focus + 1:,}: "
        f"the estimate is off by {number(trace.errors[focus])}, and ε is {number(trace.epsilons[focus])}.",
        draw,
    )
