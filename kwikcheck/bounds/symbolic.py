"""A formula as a sympy expression."""

import operator
from collections.abc import Mapping
from typing import Any

import sympy

from kwikcheck.bounds.syntax import Operations, Tree, compile_tree

Expression = Any  # sympy has no type hints
_MAX_EXACT_BITS = 10_000


def _number(text: str) -> Expression:
    mantissa, _, exponent = text.partition("e")
    return sympy.Rational(mantissa) * _power(sympy.Integer(10), sympy.Integer(exponent or 0))


def _power(base: Expression, exponent: Expression) -> Expression:
    """Floats take over where sympy would spell out a vast whole number."""
    bits = max((max(abs(part.p), part.q).bit_length() for part in base.atoms(sympy.Rational)), default=1)
    is_vast = exponent.is_Rational and abs(exponent) * bits > _MAX_EXACT_BITS
    return base ** (sympy.Float(exponent, 30) if is_vast else exponent)


_SYMBOLIC: Operations = {
    "number": _number,
    "e": lambda: sympy.E,
    "pi": lambda: sympy.pi,
    "negate": operator.neg,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": _power,
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "erf": sympy.erf,
    "exp": sympy.exp,
    "floor": sympy.floor,
    "log": sympy.log,
    "log10": lambda x: sympy.log(x, 10),
    "log2": lambda x: sympy.log(x, 2),
    "max": lambda x, y: sympy.Max(x, y, evaluate=False),
    "min": lambda x, y: sympy.Min(x, y, evaluate=False),
    "sqrt": sympy.sqrt,
}


def to_sympy(tree: Tree, assumptions: Mapping[str, bool]) -> Expression:
    symbols = {name: sympy.Symbol(name, **assumptions) for name in tree.names()}
    return compile_tree(tree, _SYMBOLIC)(symbols)
