"""A formula over numpy arrays: in floats, or in logarithms where floats would overflow."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwikcheck.bounds.functions import FUNCTIONS
from kwikcheck.bounds.syntax import Operations

Array = NDArray[np.float64]
_LOG_OF_EXACT_WHOLES = 36  # floats beyond 2**52 are all whole

ARRAYS: Operations = {
    "number": np.float64,
    "negate": np.negative,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.float_power,
    **{name: partial(function.arrays, np) for name, function in FUNCTIONS.items()},
}


class Wide(NamedTuple):
    """Numbers of any size, as a sign and the natural logarithm of the magnitude."""

    sign: Any
    log: Any

    @classmethod
    def of(cls, x: Any) -> "Wide":
        return cls(np.sign(x), np.log(np.abs(x)))

    def floats(self) -> Any:
        return self.sign * np.exp(self.log)

    def negated(self) -> "Wide":
        return Wide(-self.sign, self.log)

    def absolute(self) -> "Wide":
        return Wide(np.abs(self.sign), self.log)

    def plus(self, other: "Wide") -> "Wide":
        gap = np.where(self.log == other.log, 0, -np.abs(self.log - other.log))
        share = np.where(self.sign == other.sign, np.log1p(np.exp(gap)), np.log(-np.expm1(gap)))
        sign = np.where(self.log > other.log, self.sign, other.sign)
        return Wide(sign, np.maximum(self.log, other.log) + share)

    def power(self, other: "Wide") -> "Wide":
        exponent = other.floats()
        sign = np.where(self.sign < 0, np.float_power(-1, np.round(exponent, 9)), 1)
        return Wide(sign, self.log * exponent)

    def sqrt(self) -> "Wide":
        return Wide(np.sqrt(self.sign), self.log / 2)

    def exp(self) -> "Wide":
        return Wide(1.0, self.floats())

    def logarithm(self, base: float) -> "Wide":
        return Wide.of(np.where(self.sign > 0, self.log, np.nan) / np.log(base))

    def maximum(self, other: "Wide") -> "Wide":
        lead = self.plus(other.negated())
        return Wide(
            *(
                np.where(np.isnan(lead.log), np.nan, np.where(lead.sign > 0, *pair))
                for pair in zip(self, other, strict=True)
            )
        )

    def rounded(self, up: bool) -> "Wide":
        near = self.sign * np.exp(np.maximum(self.log, -700))
        is_whole = np.abs(near - np.rint(near)) <= 1e-13 * np.abs(near)
        whole = Wide.of(np.where(is_whole, np.rint(near), np.ceil(near) if up else np.floor(near)))
        return Wide(self.sign, np.where(self.log > _LOG_OF_EXACT_WHOLES, self.log, whole.log))


def _through_floats(function: Callable[..., Any]) -> Callable[..., Wide]:
    return lambda *operands: Wide.of(function(*(operand.floats() for operand in operands)))


WIDE: Operations = {
    "number": lambda text: Wide(1.0, np.float64(Decimal(text).ln())),
    "negate": Wide.negated,
    "+": Wide.plus,
    "-": lambda x, y: x.plus(y.negated()),
    "*": lambda x, y: Wide(x.sign * y.sign, x.log + y.log),
    "/": lambda x, y: Wide(x.sign * y.sign, x.log - y.log),
    "**": Wide.power,
    **{name: function.wide or _through_floats(ARRAYS[name]) for name, function in FUNCTIONS.items()},
}
