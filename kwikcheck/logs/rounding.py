"""How far the numbers in a log may be from those that the learner computed.

A file does not say how it was rounded, but its numbers show how many digits were kept. Each is taken to be
no finer than its own digits, and no finer than the best that its column shows.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats

_MOST_FIGURES = 14  # further digits are the arithmetic's own rounding
_FIGURES_OF_A_SINGLE = 9  # the most that a single-precision number prints as
_MANTISSA_BITS = (8, 11, 24)  # bfloat16, half and single precision
_HALF_OPEN = 0.9999  # what rounds to 1 and what rounds to 2 do not meet at 1.5
_SAMPLE = 10_000  # a sample shows no more digits than its column, so it errs towards doubt
_LOWEST_POWER = -280
_POWERS = 10.0 ** np.arange(_LOWEST_POWER, 309)


def figures(values: Floats) -> NDArray[np.int64]:
    """The significant figures of finite values, up to the last digit that is not 0."""
    digits = np.rint(np.abs(values) / _leading_place(values) * 10.0 ** (_MOST_FIGURES - 1)).astype(np.int64)
    count = np.full(len(values), _MOST_FIGURES)
    for zeros in (8, 4, 2, 1):
        divides = digits % 10**zeros == 0
        digits[divides] //= 10**zeros
        count[divides] -= zeros
    return count.clip(min=1)


@dataclass(frozen=True)
class Precision:
    """What a column shows. The default is for one that is known not to be rounded."""

    last_place: float = 0.0  # 0.01 if no number has more than two decimals
    most_figures: int = _MOST_FIGURES
    relative: float = 0.0  # the spacing of a short binary format that holds every number
    fewest_figures: int = _MOST_FIGURES  # credited to a number that shows fewer: %g prints 0.50 as 0.5
    may_be_cut_off: bool = True

    @classmethod
    def of(cls, column: Floats, text_at: Callable[[int], str]) -> "Precision":
        """`text_at` gives a row's number as it is written."""
        distinct = np.unique(column)
        distinct = distinct[np.isfinite(distinct)]
        sample = distinct[:: len(distinct) // _SAMPLE + 1]
        sample = sample[sample != 0]
        if not len(sample):
            return cls()
        shown = figures(sample)
        if len(distinct) <= 2 and shown.max() == 1:  # such as ε = 0.3: only its text can show more
            largest = sample[np.abs(sample).argmax()]
            mantissa = text_at(int((column == largest).argmax())).lower().partition("e")[0]
            digits = re.sub(r"\D", "", mantissa).lstrip("0") if re.search("[.,]", mantissa) else "1"
            written = min(len(digits), _MOST_FIGURES)
            place = float(_leading_place(largest)) * 10.0 ** (1 - written)
            return cls(_HALF_OPEN * place, fewest_figures=max(written, 2), may_be_cut_off=False)
        last_place = float((_leading_place(sample) * 10.0 ** (1 - shown)).min())
        return cls(last_place, int(shown.max()), _binary_spacing(sample, int(shown.max())), 2)

    def of_column(self, values: Floats) -> Floats:
        """A unit in the last place that the column keeps, whether it keeps decimals or figures."""
        units = np.maximum(_leading_place(values) * 10.0 ** (1 - self.most_figures), self.last_place)
        return np.asarray(units + self.relative * np.abs(values))

    def coarsest_unit(self, values: Floats) -> Floats:
        """No less than a unit in any value's last place, and quick to find, as it reads no digits."""
        share = 10.0 ** (1 - min(self.most_figures, self.fewest_figures)) + self.relative
        return np.asarray(share * np.abs(values) + self.last_place)

    def half_unit(self, values: Floats) -> Floats:
        """The most that rounding to the nearest can have moved each finite value."""
        own = _leading_place(values) * 10.0 ** (1 - np.maximum(figures(values), self.fewest_figures))
        return np.asarray(np.maximum(own, self.of_column(values)) / 2)

    def ceiling(self, values: Floats) -> Floats:
        """The most that each finite value can have been, even if its column was cut off and not rounded."""
        return values + np.maximum(self.half_unit(values), self.may_be_cut_off * self.of_column(values))


def _leading_place(values: Floats) -> Floats:
    powers = np.floor(np.log10(np.maximum(np.abs(values), _POWERS[0]))).astype(np.intp)
    return np.asarray(_POWERS.take(powers - _LOWEST_POWER, mode="clip"))


def _binary_spacing(values: Floats, most_figures: int) -> float:
    mantissas = np.frexp(values)[0]
    for bits in _MANTISSA_BITS:
        if not (mantissas * 2.0**bits % 1).any():
            return 2.0 ** (1 - bits)
    # A single is rounded once when it is stored, and once more when it is printed.
    return 2 * float(np.finfo(np.float32).eps) if most_figures <= _FIGURES_OF_A_SINGLE else 0.0
