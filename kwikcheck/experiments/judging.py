"""From one number a seed to an interval, and from an interval to an outcome."""

from collections.abc import Mapping, Sequence
from math import inf

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from kwikcheck.experiments.design import Comparison, Measure, Position, Score
from kwikcheck.experiments.runs import Record
from kwikcheck.results.reproduce import Estimate, Finding, Outcome

Array = NDArray[np.float64]
Observed = Mapping[tuple[str, Position], Sequence[Record]]  # by an arm's label and x; one record a seed

CONFIDENCE = 0.95
RULE = (
    "Each claim puts a mean, usually of the difference between two rivals on the same seed, in a range. "
    f"It is reproduced if the {CONFIDENCE:.0%} Student's t interval over seeds lies inside that range, "
    "not reproduced if the interval lies wholly outside it, and unclear otherwise. "
    "Intervals are not adjusted for the number of claims."
)


def stacked(records: Sequence[Record], name: str) -> Array:
    """The value called `name`, with one row a seed."""
    return np.array([record.values[name] for record in records])


def measured(records: Sequence[Record], measure: Measure) -> Array:
    window = slice(measure.start, measure.stop)
    return np.array([np.ravel(record.values[measure.name])[window].mean() for record in records])


def interval(samples: Array) -> tuple[Array, Array, Array]:
    """The mean over the first axis, and the two ends of its interval."""
    n_seeds, mean = len(samples), samples.mean(axis=0)
    reach = stdtrit(n_seeds - 1, (1 + CONFIDENCE) / 2) * samples.std(axis=0, ddof=1) / np.sqrt(n_seeds)
    return mean, mean - reach, mean + reach


def estimate(samples: Array) -> Estimate:
    mean, low, high = map(float, interval(samples))
    return Estimate(mean=mean, low=low, high=high)


def judge(comparison: Comparison, observed: Observed) -> Finding:
    score, minus = comparison.score, comparison.minus
    samples = measured(observed[score.label, score.x], score.measure)
    quantity = _describe(score)
    if minus:
        samples = samples - measured(observed[minus.label, minus.x], minus.measure)
        quantity += f" minus {_describe(minus)}"
    found = estimate(samples)
    return Finding(
        claim=comparison.claim,
        quantity=quantity,
        expected=_describe_range(comparison.above, comparison.below),
        estimate=found,
        outcome=_outcome(found, comparison.above, comparison.below),
    )


def arm_name(label: str, x: Position) -> str:
    return label if x is None else f"{label} at {x}"


def _outcome(found: Estimate, above: float, below: float) -> Outcome:
    if above < found.low and found.high < below:
        return "reproduced"
    if found.high <= above or below <= found.low:
        return "not reproduced"
    return "unclear"


def _describe_range(above: float, below: float) -> str:
    if below == inf:
        return f"above {above:g}"
    return f"below {below:g}" if above == -inf else f"between {above:g} and {below:g}"


def _describe(score: Score) -> str:
    name, start, stop = score.measure.name, score.measure.start or 0, score.measure.stop
    if start < 0:
        name += f", last {-start}"
    elif stop == start + 1:
        name += f" {stop}"
    elif start or stop:
        name += f", {start + 1} to {stop or 'the end'}"
    return f"{arm_name(score.label, score.x)} ({name})"
