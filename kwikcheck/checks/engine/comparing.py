"""A value against its limit: whether it fails, and how near it came. Rounding is never a failure."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

_OF_THE_LIMIT = 1e-12
_OF_AN_INPUT = 1e-14  # about 50 floats' spacing
_FAR = 1e-6  # the ratio of a value of 0 to a positive limit
_HUGE = 1e300
LARGEST_RATIO = 1e6


class Limit(NamedTuple):
    amount: float
    rounding: float  # an excess no larger than this is no failure

    @classmethod
    def of(cls, amount: float, inputs: Iterable[Any], floor: float) -> "Limit":
        """A difference such as |mean − mu| is as coarse as its inputs, however small it is.

        `floor` stands for the inputs that are constants in the user's code.
        """
        size = max(map(_size, inputs), default=0.0)
        own = abs(amount) if math.isfinite(amount) else 0.0
        return cls(amount, max(floor, _OF_THE_LIMIT * own, _OF_AN_INPUT * size))

    @property
    def is_testable(self) -> bool:
        """Not if it is infinite, or so small that rounding would excuse twice as much."""
        return self.amount < math.inf and not 0 < abs(self.amount) < self.rounding

    def is_passed_by(self, values: Any) -> Any:
        return values > self.amount + self.rounding

    def ratio(self, value: float) -> float:
        """Value over limit where both are positive. It rises with the value, and passes 1 at a failure."""
        value, limit = (min(max(each, -_HUGE), _HUGE) for each in (value, self.amount))
        if limit > 0:
            ratio = max(value / limit, _FAR) if value > 0 else _FAR / (1 + math.log1p(-value / limit))
        else:
            ratio = (1 + math.log1p(abs(value - limit))) ** math.copysign(1, value - limit)
        return min(ratio, LARGEST_RATIO if self.is_passed_by(value) else 1.0)


def _size(value: Any) -> float:
    if not isinstance(value, float | np.floating | np.ndarray) or np.result_type(value).kind != "f":
        return 0.0
    coarseness = float(np.finfo(np.result_type(value)).eps / np.finfo(float).eps)
    return coarseness * float(np.max(np.abs(value), where=np.isfinite(value), initial=0.0))
