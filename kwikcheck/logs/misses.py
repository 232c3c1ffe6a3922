"""Which rows of a log miss, and which of those miss whatever the rounding of their numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.logs.rounding import Precision

Flags = NDArray[np.bool_]

# An error must pass epsilon by more than this. Logs may come from single-precision arithmetic.
_RELATIVE_SLACK, _ABSOLUTE_SLACK = 1e-6, 1e-12
_FINE_FIGURES, _NEGLIGIBLE = 3, 0.01  # with so many figures, a last digit is at most this share of epsilon
_ROWS_A_PASS = 1 << 16  # keeps the temporary arrays small


class Misses(NamedTuple):
    stated: Flags  # epsilon is finite, and the numbers are fine enough to show a miss
    miss: Flags  # as written
    clear: Flags  # by more than the last of three or more figures
    sure: Flags  # whatever the rounding


def find_misses(
    error: Floats, epsilon: Floats, of_epsilon: Precision, precisions: Sequence[tuple[Floats, Precision]]
) -> Misses:
    """`precisions` are of the columns that `error` comes from: itself, or the estimate and observation."""
    miss = _exceeds(error, epsilon)
    found = Misses(np.isfinite(epsilon), miss, miss.copy(), miss.copy())
    negligible_share = _NEGLIGIBLE if of_epsilon.most_figures >= _FINE_FIGURES else 0
    for start in range(0, len(error), _ROWS_A_PASS):
        some = slice(start, start + _ROWS_A_PASS)
        blur = sum(precision.coarsest_unit(column[some]) for column, precision in precisions)
        with np.errstate(invalid="ignore", over="ignore"):
            far_above = _exceeds(error[some] - blur, epsilon[some] + of_epsilon.coarsest_unit(epsilon[some]))
        is_settled = np.where(miss[some], far_above, blur <= epsilon[some])  # whatever its digits are
        rows = start + np.flatnonzero(found.stated[some] & np.isfinite(error[some]) & ~is_settled)
        grain = np.sum([precision.of_column(column[rows]) / 2 for column, precision in precisions], axis=0)
        found.stated[rows] = (grain <= epsilon[rows]) | (epsilon[rows] == 0) | found.miss[rows]
        rows, grain = rows[found.miss[rows]], grain[found.miss[rows]]
        doubt = sum(precision.half_unit(column[rows]) for column, precision in precisions)
        found.sure[rows] = _exceeds(error[rows] - doubt, of_epsilon.ceiling(epsilon[rows]))
        negligible = np.minimum(grain + of_epsilon.of_column(epsilon[rows]), negligible_share * epsilon[rows])
        found.clear[rows] = _exceeds(error[rows] - negligible, epsilon[rows])
    return found


def _exceeds(error: Floats, epsilon: Floats) -> Flags:
    return error > epsilon * (1 + _RELATIVE_SLACK) + _ABSOLUTE_SLACK
