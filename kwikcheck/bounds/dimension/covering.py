"""Covering numbers of a finite class, by balls about its own members.

The distance between two functions is their largest Euclidean gap over the inputs.
"""

import math
import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.bounds.dimension.gaps import distinct_rows
from kwikcheck.errors import UsageError

MAX_COMPARISONS = 2_000_000_000  # functions² × inputs × outputs
MAX_COVERED = 10_000
_SOLVED_EXACTLY = 150  # functions
_FEWEST_CENTRES, _MEMBERS_PER_CENTRE = 4, 8


class Slope(NamedTuple):
    slope: float
    standard_error: float
    radii: tuple[float, float]


def covering_number(values: Floats, radius: float, deadline: float = math.inf) -> tuple[int, int]:
    """Lower and upper bounds on the fewest members within `radius` of every function.

    Once `time.monotonic` passes the deadline, they are made from the balls that are known by then.
    """
    values = _members(values)
    rounding = 4 * np.finfo(float).eps * (radius + np.abs(values).max())  # 0.4 is within 0.1 of 0.3
    covers, known = np.eye(values.shape[-1], dtype=bool), 0
    while known < len(covers) and (not known or time.monotonic() < deadline):
        ball = _distances(values[..., known:], 0) <= radius + rounding
        covers[known, known:] = covers[known:, known] = ball
        known += 1
    lower, upper = _packing(covers[:known]), _greedy_cover(covers)
    if lower < upper and len(covers) <= _SOLVED_EXACTLY and time.monotonic() < deadline:
        least, found = _integer_programme(covers, deadline - time.monotonic())
        return max(lower, least), min(upper, found)
    return lower, upper


def kolmogorov_slope(values: Floats, deadline: float = math.inf) -> Slope | None:
    """How fast a farthest-point cover grows as its radius shrinks; None if the class is too small to say.

    A finite class has Kolmogorov dimension 0, so this is about the class that it samples. Radii at which
    the cover nears the number of members are left out, as are those not reached by the deadline.
    """
    values = _members(values)
    nearest = _distances(values, 0)
    radii: list[float] = []
    while len(radii) < len(nearest) // _MEMBERS_PER_CENTRE and time.monotonic() < deadline:
        radii.append(nearest.max())
        nearest = np.minimum(nearest, _distances(values, int(nearest.argmax())))
    # Each radius counts once, with the first cover that reaches it.
    distinct, first = np.unique(np.round(np.log(radii), 9), return_index=True)
    kept = first + 1 >= max(_FEWEST_CENTRES, math.sqrt(len(radii)))
    if kept.sum() < 3:
        return None
    # A body of dimension d needs about (1 + size/radius)^d balls. Without the 1, the slope runs low.
    scales = np.log1p(radii[_FEWEST_CENTRES - 1] / np.exp(distinct[kept]))
    (slope, _), covariance = np.polyfit(scales, np.log(first[kept] + 1), 1, cov=True)
    smallest, largest = np.exp(distinct[kept][[0, -1]]).tolist()
    return Slope(float(slope), math.sqrt(covariance[0, 0]), (smallest, largest))


def _members(values: Floats) -> Floats:
    """The distinct functions, by output, input and function, since numpy is slow along a short last axis."""
    values = values[distinct_rows(values)]
    if len(values) > MAX_COVERED or len(values) * values.size > MAX_COMPARISONS:
        raise UsageError(
            f"This class is too large to cover: the limits are {MAX_COVERED:,} functions, "
            f"and {MAX_COMPARISONS:,} for functions² × inputs × outputs."
        )
    return np.ascontiguousarray(values.T)


def _distances(members: Floats, centre: int) -> Floats:
    squares = members - members[..., centre, None]
    squares *= squares
    distances: Floats = np.sqrt((squares[0] if len(squares) == 1 else squares.sum(axis=0)).max(axis=0))
    return distances


def _greedy_cover(covers: NDArray[np.bool_]) -> int:
    uncovered, gains, size = np.ones(len(covers), bool), covers.sum(axis=1), 0
    while gains.max() > 1:
        newly = covers[gains.argmax()] & uncovered
        gains -= covers[newly].sum(axis=0)
        uncovered &= ~newly
        size += 1
    return size + int(uncovered.sum())


def _packing(covers: NDArray[np.bool_]) -> int:
    """The size of a set of functions of which no ball holds two, among those that have a row."""
    used, size = np.zeros(covers.shape[1], bool), 0
    for function in np.argsort(covers.sum(axis=1), kind="stable"):
        if not (covers[function] & used).any():
            used |= covers[function]
            size += 1
    return size


def _integer_programme(covers: NDArray[np.bool_], seconds: float) -> tuple[int, int]:
    from scipy.optimize import LinearConstraint, milp

    ones = np.ones(len(covers))
    limits = {"node_limit": 500, "time_limit": max(seconds, 0.0)}
    solution = milp(ones, constraints=LinearConstraint(covers, lb=1), integrality=ones, options=limits)
    if solution.fun is None or not math.isfinite(solution.mip_dual_bound):  # it ran out of time
        return 1, len(covers)
    return math.ceil(solution.mip_dual_bound - 1e-6), round(solution.fun)
