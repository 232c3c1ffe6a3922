"""A sequence that shows an eluder dimension, and its check from the definition alone."""

import decimal
from collections import Counter
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Floats span under 700 digits, and their squares twice that. Any rounding would raise an error.
_EXACT = decimal.Context(prec=1500, traps=[decimal.Inexact])


class Step(NamedTuple):
    """An input, and the two functions that make it independent of those before."""

    input: int
    first: int
    second: int


class Witness(NamedTuple):
    steps: list[Step]
    eps_prime: float


def is_independent(values: NDArray[np.float64], witness: Witness) -> bool:
    """Check every step in exact arithmetic, each number being the decimal that prints for it."""
    inputs = np.array([step.input for step in witness.steps])
    with decimal.localcontext(_EXACT):
        level = Decimal(repr(float(witness.eps_prime))) ** 2
        for position, (new, first, second) in enumerate(witness.steps):
            earlier = inputs[:position]
            before = _squared_distance(values[first, earlier], values[second, earlier])
            if not before <= level < _squared_distance(values[first, new], values[second, new]):
                return False
    return True


def _squared_distance(first: NDArray[np.float64], second: NDArray[np.float64]) -> Decimal:
    differing = Counter(zip(first[first != second].tolist(), second[first != second].tolist(), strict=True))
    squares = (count * (Decimal(repr(a)) - Decimal(repr(b))) ** 2 for (a, b), count in differing.items())
    return sum(squares, Decimal())
