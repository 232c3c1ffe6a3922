"""Choosing the points to draw from a long series, so that a report's size does not grow with the run."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

_STRETCHES = 150


def extremes(values: ArrayLike) -> NDArray[np.intp]:
    """Indices of the ends and of each stretch's least and greatest value, so that no spike is lost."""
    series = np.asarray(values, dtype=float)
    if len(series) <= 4 * _STRETCHES:
        return np.arange(len(series))
    kept = [0, len(series) - 1]
    for start, stop in pairwise(_edges(len(series))):
        kept += [start + series[start:stop].argmin(), start + series[start:stop].argmax()]
    return np.unique(kept)


def some(flags: ArrayLike) -> NDArray[np.intp]:
    """Indices where `flags` is true: the first of each stretch that has any."""
    marks = np.asarray(flags, dtype=bool)
    where = np.flatnonzero(marks)
    if len(where) <= _STRETCHES:
        return where
    _, firsts = np.unique(np.searchsorted(_edges(len(marks)), where, side="right"), return_index=True)
    return where[firsts]


def _edges(length: int) -> NDArray[np.intp]:
    """Stretches that are short on a linear axis and on a logarithmic one."""
    both = np.r_[np.linspace(0, length, _STRETCHES), np.geomspace(1, length, _STRETCHES)]
    return np.unique(both.round().astype(np.intp))
