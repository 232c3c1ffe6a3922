"""Evaluation to 30 sure digits at any magnitude: interval arithmetic, at rising precision."""

import operator
from collections.abc import Callable, Mapping
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_HALF_EVEN, Context
from functools import cache, lru_cache
from typing import Any

import mpmath
from mpmath.ctx_iv import MPIntervalContext

from kwikcheck.bounds.syntax import Operations, Tree, compile_tree
from kwikcheck.errors import UsageError

Real = Any  # an mpmath float; mpmath has no type hints
_Interval = Any

SURE_DIGITS = 30
MAX_DIGITS = 10**15  # of a result
_MAX_LOG = 10**1000  # of a value on the way, such as 2**n_states under a logarithm
_PRECISIONS = (192, 768, 3072, 12288)

reals = mpmath.MPContext()  # our own context, so that the user's mpmath settings change nothing
reals.prec = _PRECISIONS[0]
_LARGEST = reals.mpf(10) ** MAX_DIGITS


class Undefined(UsageError):
    """The formula has no real value here."""


class TooLarge(UsageError):
    def __str__(self) -> str:
        return "The formula's value is too large: the limit is 10**(10**15)."


class _Unresolved(Exception):
    """An interval holds a point where the formula is undefined, and may shrink away from it."""


def evaluate_precisely(tree: Tree, values: Mapping[str, Tree]) -> Real:
    """The formula's value. `values` are constant formulas, so 0.1 and 1 - 1e-12 are exact."""
    for bits in _PRECISIONS:
        is_last = bits == _PRECISIONS[-1]
        try:
            intervals = {name: _compiled(value, bits)({}) for name, value in values.items()}
            low, high = _ends(_compiled(tree, bits)(intervals))
        except _Unresolved as error:
            if is_last:
                raise Undefined(str(error)) from None
            continue
        if low > _LARGEST or high < -_LARGEST:
            raise TooLarge
        if max(-low, high) < 1 / _LARGEST:
            return reals.zero
        if high - low <= abs(low) / 10**SURE_DIGITS:
            return (low + high) / 2
    if low <= 0 <= high and high - low < reals.ldexp(1, -bits // 2):
        return reals.zero
    raise Undefined(f"its terms cancel to more than {int(bits * 0.3):,} digits")


@lru_cache(maxsize=256)
def _compiled(tree: Tree, bits: int) -> Callable[[Mapping[str, _Interval]], _Interval]:
    return compile_tree(tree, _Arithmetic.at(bits).operations)


def fold_constants(tree: Tree, exact_only: bool) -> Tree:
    """The tree with numbers for its constant parts; with `exact_only`, log(40) and 1/3 stay as they are."""
    if tree.operands and not tree.names():
        value = evaluate_precisely(tree, {})
        digits = decimal(abs(value), SURE_DIGITS - 2)
        if len(digits) <= 12 or not exact_only:
            number = Tree("number", text=digits)
            return Tree("negate", (number,)) if value < 0 else number
    return tree._replace(operands=tuple(fold_constants(operand, exact_only) for operand in tree.operands))


def decimal(value: Real, digits: int = 15, round_up: bool = False) -> str:
    """A decimal string: whole numbers of up to 30 digits in full, others to `digits` figures."""
    if abs(value) < 10**SURE_DIGITS and reals.isint(value):
        return str(int(value))
    return figures(value, digits, round_up)


def figures(value: Real, digits: int, round_up: bool = False) -> str:
    context = Context(digits, ROUND_CEILING if round_up else ROUND_HALF_EVEN, MIN_EMIN, MAX_EMAX)
    rounded = context.create_decimal(reals.nstr(value, SURE_DIGITS - 2)).normalize(context)
    return format(rounded, "f" if -5 <= rounded.adjusted() < digits else "e").replace("e+", "e")


def _ends(interval: _Interval) -> tuple[Real, Real]:
    low, high = interval._mpi_
    return reals.make_mpf(low), reals.make_mpf(high)


class _Arithmetic:
    """The operations of a formula on intervals of one precision."""

    def __init__(self, bits: int) -> None:
        self.context = context = MPIntervalContext()
        self.points = points = mpmath.MPContext()
        context.prec = points.prec = bits
        self.is_last = bits == _PRECISIONS[-1]
        # mpmath's exp, log and erf can be off in the last bits, even in its interval arithmetic.
        self.padding = 1 + context.mpf([-1, 1]) * context.mpf(2) ** (16 - bits)
        self.operations: Operations = {
            "number": context.mpf,
            "e": lambda: +context.e,
            "pi": lambda: +context.pi,
            "negate": operator.neg,
            "+": operator.add,
            "-": operator.sub,
            "*": operator.mul,
            "/": self.divide,
            "**": self.power,
            "abs": abs,
            "ceil": lambda x: self.whole(x, points.ceil, min),
            "erf": self.erf,
            "exp": self.exp,
            "floor": lambda x: self.whole(x, points.floor, max),
            "log": self.log,
            "log10": lambda x: self.log(x) / self.log(context.mpf(10)),
            "log2": lambda x: self.log(x) / self.log(context.mpf(2)),
            "max": lambda x, y: self.monotone(max, x, y),
            "min": lambda x, y: self.monotone(min, x, y),
            "sqrt": self.sqrt,
        }

    @staticmethod
    @cache
    def at(bits: int) -> "_Arithmetic":
        return _Arithmetic(bits)

    def monotone(self, function: Callable[..., Real], *operands: _Interval) -> _Interval:
        ends = zip(*map(_ends, operands), strict=True)
        return self.context.mpf([function(*end) for end in ends])

    def whole(self, x: _Interval, rounding: Callable[[Real], Real], inner: Callable[..., Real]) -> _Interval:
        """Still astride a whole number at the highest precision, x is that number, as 1/0.1 is."""
        rounded = self.monotone(rounding, x)
        low, high = _ends(rounded)
        return self.context.mpf(inner(low, high)) if self.is_last and high - low == 1 else rounded

    def divide(self, x: _Interval, y: _Interval) -> _Interval:
        low, high = _ends(y)
        if low <= 0 <= high:
            raise (Undefined if low == high else _Unresolved)("it divides by zero")
        return x / y

    def log(self, x: _Interval) -> _Interval:
        low, high = _ends(x)
        if low <= 0:
            raise (Undefined if high <= 0 else _Unresolved)("it takes the logarithm of a number ≤ 0")
        return self.context.log(x) * self.padding

    def sqrt(self, x: _Interval) -> _Interval:
        low, high = _ends(x)
        if high < 0 or (low < 0 and not self.is_last):
            raise (Undefined if high < 0 else _Unresolved)("it takes the root of a negative number")
        return self.context.sqrt(self.context.mpf([max(low, 0), high]))

    def erf(self, x: _Interval) -> _Interval:
        low, high = _ends(x)
        if high < -4:
            return -self.erf(-x)
        if low > 4:  # the series is slow here, and 40 digits of the remainder are enough
            remainder = self.context.mpf([reals.erfc(high) if high < 1e9 else 0, reals.erfc(min(low, 1e9))])
            return 1 - remainder * (1 + self.context.mpf([-1, 1]) / 10**40)
        return self.monotone(self.points.erf, x) * self.padding

    def exp(self, x: _Interval) -> _Interval:
        low, high = _ends(x)
        if low > _MAX_LOG:
            raise TooLarge
        if high > 2 * _MAX_LOG or (low < -2 * _MAX_LOG and high >= -_MAX_LOG):
            raise _Unresolved("an exponent cannot be pinned down")
        if high < -_MAX_LOG:
            return self.context.mpf([0, self.points.exp(-_MAX_LOG)])
        return self.context.exp(x) * self.padding

    def power(self, x: _Interval, y: _Interval) -> _Interval:
        (low, high), (exponent, top) = _ends(x), _ends(y)
        is_whole = exponent == top and reals.isint(exponent)
        if (
            is_whole
            and abs(exponent) * max(1, *(abs(reals.mag(end or 1)) for end in (low, high))) < MAX_DIGITS
        ):
            return x ** int(exponent) if exponent >= 0 else self.divide(1, x ** -int(exponent))
        if low == high == 0 and exponent > 0:
            return x
        if high < 0 and is_whole:
            return (1 if reals.isint(reals.ldexp(exponent, -1)) else -1) * self.power(-x, y)
        if low <= 0:
            raise (Undefined if high <= 0 else _Unresolved)("it takes a fractional power of a number ≤ 0")
        return self.exp(y * self.log(x))
