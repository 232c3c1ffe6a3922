"""A scenario and one of its runs, for a reader."""

import math
from contextlib import suppress

import numpy as np

from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.checks.interval.boundaries import CoinCrossings
from kwikcheck.checks.interval.counting import table_of
from kwikcheck.checks.interval.exact import CoinTable
from kwikcheck.checks.interval.fitting import has_table
from kwikcheck.checks.interval.laws import Mixture, shown
from kwikcheck.checks.interval.run import IntervalRun, Runner
from kwikcheck.checks.interval.scenario import Boundaries
from kwikcheck.checks.interval.stage import Stage
from kwikcheck.results.check import Chart, Facts, Mean, Witness
from kwikcheck.results.encoding import encode
from kwikcheck.words import count, listing, number, series, span, value

_SAMPLES_LISTED, _VALUES_COUNTED = 12, 4
_GRID_POINTS, _MOST_ENDS_DRAWN, _MOST_POINTS = 501, 600, 1000
_VISIBLE = 1e-4  # with a smaller δ, a plot of the coverage would be a flat line at 1


def describe(stage: Stage) -> str:
    told = stage.problem.told(stage.scenario.settings)
    limit = f" and max_weight = {shown(told['max_weight'])}" if stage.claim.data == "weighted" else ""
    when = f"after every sample from n = {stage.first:,} on" if stage.first < stage.n else "once, at the end"
    return (
        f"A run draws {count(stage.n, 'sample')} from {stage.law.describe()}. "
        f"The interval is asked for {when}, with δ = {shown(stage.delta)}{limit}."
    )


def record(stage: Stage, seed: int, index: int) -> Witness:
    run, scenario = Runner(stage, Meter()).play(seed, index), stage.scenario
    target = "the next draw" if stage.claim.target == "next" else "the truth"
    event = f"the interval at n = {stage.n:,} misses {target}"
    if stage.first < stage.n:
        event = f"an interval at some n from {stage.first:,} to {stage.n:,} misses {target}"
    facts, charts = calculated(stage, seed)
    mean = Mean(quantity="the probability of a miss", scale=1, limit=stage.delta)
    return Witness(
        description=describe(stage),
        event=f"the probability that {event} is too high" if stage.is_averaged else event,
        spec={"n": stage.n, "delta": stage.delta, **scenario.settings},
        scenario=encode(scenario),
        mean=mean if stage.is_averaged else None,
        facts=facts | _facts(stage, run),
        charts=[*charts, *_path(stage, run)],
    )


def _facts(stage: Stage, run: IntervalRun) -> Facts:
    """Of the run shown, up to its last interval."""
    n, (low, high) = stage.first + len(run.ends) - 1, run.answer
    facts: Facts = {"samples of one run": _in_short(run.samples[:n])}
    if (values := stage.law.values(run.samples[:n])) is not None:
        facts["their mean"] = shown(values.mean())
        if n > 1:
            facts["their standard deviation, with n − 1"] = float(values.std(ddof=1))
    target, later = run.truth, stage.law.values(run.samples[n : n + 1])
    if stage.claim.target == "next":
        target = float(later[0]) if stage.is_run and later is not None else math.nan
    digits = _digits_apart(target, low, high)
    empty = ", which is empty: its low end is above its high end" if low > high else ""
    facts[f"its interval at n = {n:,}"] = f"{low:.{digits}g} to {high:.{digits}g}{empty}"
    if 0 <= high - low < math.inf:
        facts["its centre and radius"] = f"{(low + high) / 2:.{digits}g} ± {(high - low) / 2:.{digits}g}"
    if math.isnan(target):
        return facts | {"probability that the next draw is outside it": run.missed}
    outside = f", which is {number(low - target)} below the interval" if target < low else ""
    outside = f", which is {number(target - high)} above the interval" if target > high else outside
    name = "the truth" if stage.claim.target == "mean" else "the next draw"
    return facts | {name: f"{target:.{digits}g}{outside}"}


def _in_short(samples: np.ndarray) -> str:
    """All of a few samples, the count of each of a few values, or else the first and the range."""
    if len(samples) <= _SAMPLES_LISTED:
        return listing(samples.tolist(), _SAMPLES_LISTED)
    distinct, counts = np.unique(samples, axis=0, return_counts=True)
    if len(distinct) <= _VALUES_COUNTED:
        pairs = zip(distinct.tolist(), counts.tolist(), strict=True)
        return series([f"{times:,} {'is' if times == 1 else 'are'} {value(each)}" for each, times in pairs])
    first = listing(samples[: _SAMPLES_LISTED + 1].tolist(), _SAMPLES_LISTED)
    return first if samples.ndim > 1 else f"{first} (from {span(float(distinct[0]), float(distinct[-1]))})"


def _digits_apart(target: float, *ends: float) -> int:
    """Enough to tell the target from each end that it does not equal."""
    others = [end for end in ends if abs(end - target) > 0]
    return next(n for n in range(7, 18) if all(f"{end:.{n}g}" != f"{target:.{n}g}" for end in others))


def _path(stage: Stage, run: IntervalRun) -> list[Chart]:
    sizes, ends = stage.first + np.arange(len(run.ends)), np.array(run.ends)
    kept = np.unique(np.linspace(0, len(sizes) - 1, _MOST_POINTS).astype(int))
    curves = {}
    for name, values in (("low end", ends[kept, 0]), ("high end", ends[kept, 1])):
        if (finite := np.isfinite(values)).sum() > 1:
            curves[name] = (sizes[kept][finite].tolist(), values[finite].tolist())
    if curves and stage.claim.target == "mean":
        curves["truth"] = ([sizes[0], sizes[-1]], [run.truth, run.truth])
    caption = "The interval along one run, up to its first miss."
    return [Chart(caption=caption, x_label="samples n", y_label="value", curves=curves)] if curves else []


def calculated(stage: Stage, seed: int) -> tuple[Facts, list[Chart]]:
    """For a law of two values: the exact coverage at a fixed n, or the model's misses along a run."""
    law, model = stage.law, stage.scenario.model
    if isinstance(model, Boundaries) and isinstance(law, Mixture):
        sizes = np.unique(np.linspace(stage.first, stage.n, _MOST_POINTS).astype(int))
        rates = CoinCrossings(stage, model).rates()[sizes]
        caption = "All the intervals so far, by a model that takes them to depend on the count alone."
        return {}, [coverage_chart(caption, "samples n", sizes, {"model": rates}, stage.delta)]
    table = _quick_table(stage, seed) if has_table(stage) else None
    if table is None or not isinstance(law, Mixture):
        return {}, []
    p = law.atoms[int(law.means.argmax())].chance
    rate, chances = float(table.miss_probability(p)), _chances_drawn(table, p)
    label = "probability p of heads" if stage.claim.data == "bernoulli" else "probability of the higher value"
    caption = f"Exact coverage at n = {stage.n:,} and δ = {shown(stage.delta)}."
    chart = coverage_chart(caption, label, chances, {"exact": table.miss_probability(chances)}, stage.delta)
    name, amount = ("coverage", 1 - rate) if stage.delta >= _VISIBLE else ("probability of a miss", rate)
    return {f"exact {name}": amount}, [chart]


def _quick_table(stage: Stage, seed: int) -> CoinTable | None:
    """None if it takes too long. One answer cannot foretell that, since some counts cost far more."""
    with suppress(OutOfTime):
        return table_of(stage, seed, Meter(run_seconds=stage.problem.plot_seconds))
    return None


def _chances_drawn(table: CoinTable, p: float) -> np.ndarray:
    """A grid, and both sides of each jump if there are few."""
    ends = np.concatenate([table.lows, table.highs])
    ends = ends[(ends > 1e-6) & (ends < 1 - 1e-6)] if len(ends) <= _MOST_ENDS_DRAWN else ends[:0]
    return np.unique(
        np.concatenate([np.arange(_GRID_POINTS) / (_GRID_POINTS - 1), ends - 1e-6, ends + 1e-6, [p]])
    )


def coverage_chart(
    caption: str, x_label: str, x: np.ndarray, misses: dict[str, np.ndarray], delta: float
) -> Chart:
    is_visible = delta >= _VISIBLE
    series = {name: (x, each) for name, each in misses.items()} | {"claimed": (x[[0, -1]], np.full(2, delta))}
    return Chart(
        caption=caption,
        x_label=x_label,
        y_label="coverage" if is_visible else "probability of a miss",
        curves={
            name: (at.tolist(), (1 - y if is_visible else y).tolist()) for name, (at, y) in series.items()
        },
    )
