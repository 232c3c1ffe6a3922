"""The parts of a log that a report draws, at a size that does not grow with the log."""

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.logs.rows import Log
from kwikcheck.results.check import Chart
from kwikcheck.results.traces import LogTrace

_PROFILE_POINTS, _TRACE_POINTS = 200, 2000


def usage(log: Log) -> Floats:
    """Each row's error over its epsilon; 0/0 and inf/inf use nothing."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ratios = log.error / log.epsilon
    ratios[np.isnan(ratios) | (np.isinf(ratios) & ~log.miss)] = 0
    return ratios


def profile(log: Log, delta: Floats) -> list[Chart]:
    """The share of rows that missed, in consecutive groups of steps, by where each group starts."""
    if log.step_numbers is None:
        return []
    firsts = _group_starts(log.n_steps, _PROFILE_POINTS)
    starts = np.searchsorted(log.step, firsts.astype(log.step.dtype))
    curves = {
        name: (log.step_numbers[firsts].tolist(), [group.mean() for group in np.split(column, starts[1:])])
        for name, column in (("missed", log.miss), ("δ", delta))
    }
    caption = "The share of rows whose error is above ε, at each stage of a run."
    return [Chart(caption=caption, x_label="step", y_label="share", curves=curves)]


def trace(log: Log, ratios: Floats) -> LogTrace | None:
    """The run that holds the largest of `ratios`."""
    if log.step_numbers is None:
        return None
    worst = log.run[ratios.argmax()]
    rows = np.flatnonzero(log.run == worst)
    stretches = np.split(rows, _group_starts(len(rows), _TRACE_POINTS)[1:])
    shown = [stretch[ratios[stretch].argmax()] for stretch in stretches]
    return LogTrace(
        run=log.label("run", worst),
        steps=log.step_numbers[log.step[shown]].tolist(),
        errors=log.error[shown].tolist(),
        epsilons=log.epsilon[shown].tolist(),
        misses=log.miss[shown].tolist(),
    )


def _group_starts(count: int, most: int) -> NDArray[np.intp]:
    groups = min(count, most)
    return np.arange(groups) * count // groups
