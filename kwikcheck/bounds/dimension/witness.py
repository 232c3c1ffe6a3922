"""A sequence that shows an eluder dimension, and its check from the definition alone."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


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
    level = _exact(witness.eps_prime) ** 2
    inputs = [step.input for step in witness.steps]
    for position, (new, first, second) in enumerate(witness.steps):
        earlier = inputs[:position]
        before = _squared_distance(values[first, earlier], values[second, earlier])
        if not before <= level < _squared_distance(values[first, new], values[second, new]):
            return False
    return True


def _squared_distance(first: NDArray[np.float64], second: NDArray[np.float64]) -> Fraction:
    differing = zip(first[first != second], second[first != second], strict=True)
    return sum(((_exact(a) - _exact(b)) ** 2 for a, b in differing), Fraction())


def _exact(number: float) -> Fraction:
    return Fraction(repr(float(number)))
