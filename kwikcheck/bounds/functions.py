"""The functions and constants of the formula language. A new one is one row.

A row says what the function means in each kind of arithmetic. Those that need numpy or sympy are handed
the library, since a single bound imports neither.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kwikcheck.bounds.intervals import Intervals

_FLOAT_ROUNDING = 1e-15  # a float this near to a whole number is taken for it, as 0.3/0.1 is for 3


@dataclass(frozen=True)
class Function:
    latex: str  # with {} for each argument
    floats: Callable[..., float]
    arrays: Callable[..., Any]  # takes numpy, then the arguments
    symbolic: Callable[..., Any]  # takes sympy, then the arguments
    intervals: Callable[..., Any]  # takes an `Intervals`, then the arguments; it must enclose every value
    wide: Callable[..., Any] | None = None  # on `arrays.Wide` numbers; without it they pass through floats
    arguments: int = 1  # 0 for a constant; a function of 2 may be given more, as max(a, b, c) is
    # sympy decides these two kinds numerically, so proofs leave them to intervals.
    rounds: bool = False  # its value is a whole number
    selects: bool = False  # its value is one of its arguments, up to sign


def _round_float(rounding: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: float(round(x) if math.isclose(x, round(x), rel_tol=_FLOAT_ROUNDING) else rounding(x))


def _round_array(np: Any, rounding: Callable[[Any], Any], x: Any) -> Any:
    return np.where(np.abs(x - np.rint(x)) <= _FLOAT_ROUNDING * np.abs(x), np.rint(x), rounding(x))


def _special() -> Any:
    from scipy import special

    return special


FUNCTIONS = {
    "e": Function(
        latex="e",
        floats=lambda: math.e,
        arrays=lambda np: np.e,
        symbolic=lambda sympy: sympy.E,
        intervals=lambda iv: +iv.context.e,
        arguments=0,
    ),
    "pi": Function(
        latex=r"\pi",
        floats=lambda: math.pi,
        arrays=lambda np: np.pi,
        symbolic=lambda sympy: sympy.pi,
        intervals=lambda iv: +iv.context.pi,
        arguments=0,
    ),
    "abs": Function(
        latex=r"\left|{}\right|",
        floats=abs,
        arrays=lambda np, x: np.abs(x),
        symbolic=lambda sympy, x: sympy.Abs(x),
        intervals=lambda iv, x: abs(x),
        wide=lambda x: x.absolute(),
        selects=True,
    ),
    "ceil": Function(
        latex=r"\left\lceil {}\right\rceil",
        floats=_round_float(math.ceil),
        arrays=lambda np, x: _round_array(np, np.ceil, x),
        symbolic=lambda sympy, x: sympy.ceiling(x),
        intervals=lambda iv, x: iv.increasing(iv.points.ceil, x),
        wide=lambda x: x.rounded(up=True),
        rounds=True,
    ),
    "erf": Function(
        latex=r"\mathrm{{erf}}\left({}\right)",
        floats=math.erf,
        arrays=lambda np, x: _special().erf(x),
        symbolic=lambda sympy, x: sympy.erf(x),
        intervals=Intervals.erf,
    ),
    "exp": Function(
        latex=r"\exp\left({}\right)",
        floats=math.exp,
        arrays=lambda np, x: np.exp(x),
        symbolic=lambda sympy, x: sympy.exp(x),
        intervals=Intervals.exp,
        wide=lambda x: x.exp(),
    ),
    "floor": Function(
        latex=r"\left\lfloor {}\right\rfloor",
        floats=_round_float(math.floor),
        arrays=lambda np, x: _round_array(np, np.floor, x),
        symbolic=lambda sympy, x: sympy.floor(x),
        intervals=lambda iv, x: iv.increasing(iv.points.floor, x),
        wide=lambda x: x.rounded(up=False),
        rounds=True,
    ),
    "log": Function(
        latex=r"\ln\left({}\right)",
        floats=math.log,
        arrays=lambda np, x: np.log(x),
        symbolic=lambda sympy, x: sympy.log(x),
        intervals=Intervals.log,
        wide=lambda x: x.logarithm(math.e),
    ),
    "log10": Function(
        latex=r"\log_{{10}}\left({}\right)",
        floats=math.log10,
        arrays=lambda np, x: np.log10(x),
        symbolic=lambda sympy, x: sympy.log(x, 10),
        intervals=lambda iv, x: iv.log(x) / iv.log(iv.context.mpf(10)),
        wide=lambda x: x.logarithm(10),
    ),
    "log2": Function(
        latex=r"\log_{{2}}\left({}\right)",
        floats=math.log2,
        arrays=lambda np, x: np.log2(x),
        symbolic=lambda sympy, x: sympy.log(x, 2),
        intervals=lambda iv, x: iv.log(x) / iv.log(iv.context.mpf(2)),
        wide=lambda x: x.logarithm(2),
    ),
    "max": Function(
        latex=r"\max\left({}, {}\right)",
        floats=max,
        arrays=lambda np, x, y: np.maximum(x, y),
        symbolic=lambda sympy, x, y: sympy.Max(x, y, evaluate=False),
        intervals=lambda iv, x, y: iv.increasing(max, x, y),
        wide=lambda x, y: x.maximum(y),
        arguments=2,
        selects=True,
    ),
    "min": Function(
        latex=r"\min\left({}, {}\right)",
        floats=min,
        arrays=lambda np, x, y: np.minimum(x, y),
        symbolic=lambda sympy, x, y: sympy.Min(x, y, evaluate=False),
        intervals=lambda iv, x, y: iv.increasing(min, x, y),
        wide=lambda x, y: x.negated().maximum(y.negated()).negated(),
        arguments=2,
        selects=True,
    ),
    "sqrt": Function(
        latex=r"\sqrt{{{}}}",
        floats=math.sqrt,
        arrays=lambda np, x: np.sqrt(x),
        symbolic=lambda sympy, x: sympy.sqrt(x),
        intervals=Intervals.sqrt,
        wide=lambda x: x.sqrt(),
    ),
}
