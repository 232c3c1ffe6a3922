"""The eluder dimension of a finite class (Russo and Van Roy 2013; Osband and Van Roy 2014).

It is the length of the longest sequence of inputs such that, for one ε′ ≥ ε, each input has two
functions that differ there by more than ε′, and by at most ε′ in 2-norm over all earlier inputs.
"""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.bounds.dimension.branching import EXHAUSTED, FOUND, Attempt, advance, new_attempt
from kwikcheck.bounds.dimension.failures import new_failures
from kwikcheck.bounds.dimension.gaps import Gaps, Indices, distinct_rows, pair_gaps
from kwikcheck.bounds.dimension.peeling import new_scratch
from kwikcheck.bounds.dimension.wandering import wander
from kwikcheck.bounds.dimension.witness import Step, Witness, is_independent
from kwikcheck.runtime.interpreting import Interpreter, Kernel

_SLICE = 4_000_000  # costs read between two looks at the clock; one step of a budget is a thousand
_DECIDING_SLICES = 24
_WANDERING_SLICES = 3
_GAPS_A_SECOND, _GAPS_A_STEP, _FEWEST_GAPS = 2_000_000, 100, 200_000  # that a budget affords
_MOST_INTERPRETED = 200_000  # gaps; with more, one call of a kernel could take long


@dataclass(frozen=True)
class Dimension:
    witness: Witness
    upper: int
    seconds: float = field(default=0.0, compare=False)  # that it took, without compilation

    @property
    def lower(self) -> int:
        return len(self.witness.steps)


def eluder_dimension(
    values: Floats,
    eps: float,
    rng: np.random.Generator,
    seconds: float = math.inf,
    steps: float = math.inf,
    on_pause: Callable[[int, int], None] | None = None,
    interpreter: Interpreter | None = None,
) -> Dimension:
    """Bounds for `values[function, input, output]`, which meet unless the seconds or steps run out.

    The `interpreter` tries the same search first, so that a short one need not wait for the compiler.
    """
    began = time.monotonic()
    most_gaps = max(min(seconds * _GAPS_A_SECOND, steps * _GAPS_A_STEP), _FEWEST_GAPS)
    gaps, complete = pair_gaps(values, eps, rng, most_gaps)
    upper = _first_upper_bound(values, gaps, complete, eps)
    if not len(gaps.pairs):
        return Dimension(Witness([], eps), upper, time.monotonic() - began)
    preparing = time.monotonic() - began

    def searched(advance: Kernel, wander: Kernel) -> Dimension:
        search = _Search(gaps, upper, copy.deepcopy(rng), advance, wander)
        began = time.monotonic() - preparing
        for slices, _ in enumerate(search.slices(), 1):
            if slices * _SLICE >= 1000 * steps or time.monotonic() - began > seconds:
                break
            if on_pause:
                on_pause(search.lower, search.upper if complete else upper)
        witness = _witness(values, eps, gaps, search.inputs, search.pairs)
        return Dimension(witness, search.upper if complete else upper, time.monotonic() - began)

    is_small = gaps.cost.size <= _MOST_INTERPRETED
    found = interpreter.attempt(searched, advance, wander) if interpreter and is_small else None
    return found or searched(advance, wander)


def _first_upper_bound(values: Floats, gaps: Gaps, complete: bool, eps: float) -> int:
    if not complete:
        return int((np.linalg.norm(np.ptp(values, axis=0) / eps, axis=1)[gaps.inputs] >= 1).sum())
    if not len(gaps.pairs):
        return 0
    # Position k needs a pair of capacity k, and no pair serves twice.
    upper = min(int((gaps.capacity + np.arange(len(gaps.pairs))).min()), len(gaps.pairs))
    if gaps.cost[gaps.cost > 0].min() >= gaps.reach.max():
        # Witnesses then agree exactly so far, and each input splits a block of agreeing functions.
        upper = min(upper, len(distinct_rows(values)) - 1)
    return upper


class _Search:
    """Asks for sequences of one length after another, and keeps the bounds that the answers give."""

    def __init__(
        self, gaps: Gaps, upper: int, rng: np.random.Generator, advance: Kernel, wander: Kernel
    ) -> None:
        self._gaps, self.upper, self._rng = gaps, upper, rng
        self._advance_kernel, self._wander_kernel = advance, wander
        self._failures = new_failures(gaps)
        self._attempts: dict[int, Attempt] = {}
        self._keep(gaps.reach[:1].argmax(axis=1), np.zeros(1, np.intp))
        # Compile now, before any clock starts.
        advance(gaps, new_attempt(gaps, 1), self._failures, 0)
        self._wander(0)

    @property
    def lower(self) -> int:
        return len(self.inputs)

    def slices(self) -> Iterator[None]:
        """Work until the bounds meet, pausing often."""
        while self.lower < self.upper:
            self._try(self.upper)
            too_long = self.upper + 1
            while too_long > self.lower + 1:  # bisect; a length left open counts as too long
                target = (self.lower + too_long) // 2
                self._try(target)
                yield
                too_long = too_long if self.lower == target else target
            for _ in range(_WANDERING_SLICES):
                while self.lower < self.upper and self._wander(_SLICE):
                    yield
                yield
            # The next length up decides exactness, so it gets most of the work.
            for _ in range(_DECIDING_SLICES):
                self._try(self.lower + 1)
                yield

    def _try(self, target: int) -> None:
        if not self.lower < target <= self.upper:
            return
        attempt = self._attempts.get(target) or new_attempt(self._gaps, target)
        self._attempts[target] = attempt
        outcome = self._advance_kernel(self._gaps, attempt, self._failures, _SLICE)
        if outcome == FOUND:
            self._keep(attempt.path.input[:-1], attempt.path.pair[:-1])
        elif outcome == EXHAUSTED:
            self.upper = target - 1
        self._attempts = {
            size: one for size, one in self._attempts.items() if self.lower < size <= self.upper
        }

    def _wander(self, allowance: int) -> bool:
        size = self.lower + 1
        inputs, pairs = np.zeros(size, np.intp), np.zeros(size, np.intp)
        draws = self._rng.random((2000, 3))
        grown: bool = self._wander_kernel(
            self._gaps, self._order, inputs, pairs, new_scratch(size), draws, allowance
        )
        if grown:
            self._keep(inputs, pairs)
        return grown

    def _keep(self, inputs: Indices, pairs: Indices) -> None:
        """A sequence, given last step first."""
        self.inputs, self.pairs = inputs[::-1], pairs[::-1]
        self._order = np.concatenate([inputs, np.delete(np.arange(len(self._gaps.inputs)), inputs)])


def _witness(values: Floats, eps: float, gaps: Gaps, inputs: Indices, pairs: Indices) -> Witness:
    steps = [Step(*row) for row in np.column_stack([gaps.inputs[inputs], gaps.pairs[pairs]]).tolist()]
    if is_independent(values, Witness(steps, eps)):
        return Witness(steps, eps)
    floor = np.tril(gaps.cost[np.ix_(pairs, inputs)], -1).sum(axis=1).max()  # above 1, or eps would do
    return Witness(steps, eps * math.sqrt((floor + gaps.reach[pairs, inputs].min()) / 2))
