"""How many plain runs a script makes, and how many of them may fail."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.property import Property
from kwikcheck.checks.export.script import NotExportable
from kwikcheck.results.check import Evidence

_SECONDS = 10.0  # for all of them
_FALSE_ALARM, _OVERSIGHT = 1e-6, 1e-3  # the chances that they accuse a true claim, and clear the false one
_FEWEST, _USUAL = 10, 200
_FAILURES_TO_SEE = 5
_GROWTH = 1.25
_LEAST_PACE, _SETTING_UP = 1e-5, 1e-4  # seconds that a script takes for a step, and to begin a run
_TIMING_SECONDS = 0.3
_FEWEST_FOR_A_MEAN, _MOST_TRIED, _CLEAR = 30, 30_000, 7  # runs, runs, standard errors


@dataclass(frozen=True)
class FreshRuns:
    runs: int = 0
    most_failures: int = 0  # that a true claim explains
    decide: bool = False  # they are enough to tell the rate that was found from the one allowed
    why_none: str = "The failure is too rare, or a run too long, for plain sampling to measure its rate."


def pace_of(claim: Property[Any], scenario: Any, evidence: Evidence) -> float:
    """Seconds for a step. The first run is the slowest, so two more are timed if that is quick."""
    meter, paces, began = Meter(), [], perf_counter()
    latest, steps = began, 0
    for _ in claim.runs(scenario, evidence.seed, range(3), meter):
        paces.append((perf_counter() - latest) / max(meter.steps - steps, 1))
        latest, steps = perf_counter(), meter.steps
        if latest - began > _TIMING_SECONDS:
            break
    return max(min(paces), _LEAST_PACE)


def for_a_mean(claim: Property[Any], plain_scenario: Any, evidence: Evidence) -> FreshRuns:
    """The script wants five standard errors. Plain runs are tried here, to see how many give it nine."""
    values, began, errors = [], perf_counter(), 0.0
    for outcome in claim.runs(plain_scenario, evidence.seed, range(_MOST_TRIED), Meter()):
        values.append(outcome.value)
        if len(values) % _FEWEST_FOR_A_MEAN == 0:
            spread = max(np.std(values, ddof=1) / math.sqrt(len(values)), 1e-300)
            errors = (np.mean(values) - evidence.rate.allowed) / spread
            if errors >= _CLEAR or perf_counter() - began > _SECONDS / 2:
                break
    if errors < _CLEAR / 2:
        raise NotExportable(
            "its mean is too high by so little, or so rarely, that plain runs would not show it"
        )
    return FreshRuns(max(math.ceil(len(values) * (9 / errors) ** 2), _FEWEST_FOR_A_MEAN), decide=True)


def for_a_rate(claim: Property[Any], scenario: Any, evidence: Evidence, steps: int) -> FreshRuns:
    """`steps` is the length of a run in the script."""
    from scipy.special import bdtr

    rate, most = evidence.rate, int(_SECONDS / (_SETTING_UP + steps * pace_of(claim, scenario, evidence)))
    runs = max(min(_USUAL, most // 10), _FEWEST)
    if not rate.allowed:  # one failure decides
        return FreshRuns(min(runs, most))
    while runs <= most:
        explained = _most_explained(runs, rate.allowed)
        if bdtr(explained, runs, rate.lower) <= _OVERSIGHT:
            return FreshRuns(runs, explained, decide=True)
        runs = math.ceil(_GROWTH * runs)
    runs = most // 2
    if runs * rate.estimate < _FAILURES_TO_SEE:
        return FreshRuns()
    return FreshRuns(runs, _most_explained(runs, rate.allowed))


def _most_explained(runs: int, allowed: float) -> int:
    from scipy.special import bdtrc

    return bisect_left(range(runs), True, key=lambda count: bdtrc(count, runs, allowed) <= _FALSE_ALARM)
