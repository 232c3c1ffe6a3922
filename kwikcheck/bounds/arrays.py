"""A formula over numpy arrays: in floats, or in logarithms where floats would overflow."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwikcheck.bounds.syntax import Operations

Array = NDArray[np.float64]
_LOG_OF_EXACT_WHOLES = 36  # floats beyond 2**52 are all whole


def _erf(x: Array) -> Any:
    from scipy.special import erf

    return erf(x)


def _snapped(rounding: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """Rounding that takes 0.3/0.1 for the 3 that it is."""
    return lambda x: np.where(np.abs(x - np.rint(x)) <= 1e-15 * np.abs(x), np.rint(x), rounding(x))


ARRAYS: Operations = {
    "number": np.float64,
    "e": lambda: np.e,
    "pi": lambda: np.pi,
    "negate": np.negative,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.float_power,
    "abs": np.abs,
    "ceil": _snapped(np.ceil),
    "erf": _erf,
    "exp": np.exp,
    "floor": _snapped(np.floor),
    "log": np.log,
    "log10": np.log10,
    "log2": np.log2,
    "max": np.maximum,
    "min": np.minimum,
    "sqrt": np.sqrt,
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


def _add(x: Wide, y: Wide) -> Wide:
    gap = np.where(x.log == y.log, 0, -np.abs(x.log - y.log))
    share = np.where(x.sign == y.sign, np.log1p(np.exp(gap)), np.log(-np.expm1(gap)))
    return Wide(np.where(x.log > y.log, x.sign, y.sign), np.maximum(x.log, y.log) + share)


def _negate(x: Wide) -> Wide:
    return Wide(-x.sign, x.log)


def _power(x: Wide, y: Wide) -> Wide:
    exponent = y.floats()
    return Wide(np.where(x.sign < 0, np.float_power(-1, np.round(exponent, 9)), 1), x.log * exponent)


def _logarithm(base: float) -> Callable[[Wide], Wide]:
    return lambda x: Wide.of(np.where(x.sign > 0, x.log, np.nan) / np.log(base))


def _maximum(x: Wide, y: Wide) -> Wide:
    lead = _add(x, _negate(y))
    return Wide(
        *(
            np.where(np.isnan(lead.log), np.nan, np.where(lead.sign > 0, *pair))
            for pair in zip(x, y, strict=True)
        )
    )


def _whole(rounding: Callable[[Array], Array]) -> Callable[[Wide], Wide]:
    def apply(x: Wide) -> Wide:
        near = x.sign * np.exp(np.maximum(x.log, -700))
        is_whole = np.abs(near - np.rint(near)) <= 1e-13 * np.abs(near)
        rounded = Wide.of(np.where(is_whole, np.rint(near), rounding(near)))
        return Wide(x.sign, np.where(x.log > _LOG_OF_EXACT_WHOLES, x.log, rounded.log))

    return apply


WIDE: Operations = {
    "number": lambda text: Wide(1.0, np.float64(Decimal(text).ln())),
    "e": lambda: Wide.of(np.e),
    "pi": lambda: Wide.of(np.pi),
    "negate": _negate,
    "+": _add,
    "-": lambda x, y: _add(x, _negate(y)),
    "*": lambda x, y: Wide(x.sign * y.sign, x.log + y.log),
    "/": lambda x, y: Wide(x.sign * y.sign, x.log - y.log),
    "**": _power,
    "abs": lambda x: Wide(np.abs(x.sign), x.log),
    "ceil": _whole(np.ceil),
    "erf": lambda x: Wide.of(_erf(x.floats())),
    "exp": lambda x: Wide(1.0, x.floats()),
    "floor": _whole(np.floor),
    "log": _logarithm(np.e),
    "log10": _logarithm(10),
    "log2": _logarithm(2),
    "max": _maximum,
    "min": lambda x, y: _negate(_maximum(_negate(x), _negate(y))),
    "sqrt": lambda x: Wide(np.sqrt(x.sign), x.log / 2),
}
