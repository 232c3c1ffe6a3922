"""A finite MDP, dense or sparse, and what a solver returns."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kwikcheck.arrays import Floats
from kwikcheck.errors import UsageError

Integers = NDArray[np.int64]

ROW_SUM_TOLERANCE = 1e-9
_FEW_ACTIONS, _MANY_PAIRS = 8, 1000
_ROUNDING = 4 * float(np.finfo(np.float64).eps)


class NotConverged(UsageError):
    """A solver could not reach the accuracy asked of it."""


class Rows(NamedTuple):
    """The non-zero transitions: row s·A + a is entries starts[row] to starts[row + 1]."""

    starts: NDArray[np.uint32]  # unsigned, which spares compiled code a test for negative indices
    successors: NDArray[np.uint32]
    chances: Floats


class MDP:
    """Mean rewards (S, A), and transitions as an array (S, A, S) or a scipy sparse matrix (S·A, S).

    With `terminating`, a row may sum to less than 1: the rest is the chance of stopping, at value 0.
    """

    def __init__(self, transitions: Any, rewards: ArrayLike, *, terminating: bool = False) -> None:
        self.rewards: Floats = np.ascontiguousarray(rewards, dtype=np.float64)
        if self.rewards.ndim != 2 or not self.rewards.size or not np.isfinite(self.rewards).all():
            raise UsageError("rewards must be finite numbers of shape (n_states, n_actions).")
        self.n_states: int = self.rewards.shape[0]
        self.n_actions: int = self.rewards.shape[1]
        self.sparse = hasattr(transitions, "tocsr")
        expected = (self.rewards.size, self.n_states) if self.sparse else (*self.rewards.shape, self.n_states)
        if np.shape(transitions) != expected:
            raise UsageError(f"transitions must have shape {expected}, not {np.shape(transitions)}.")
        self.matrix: Any = (
            transitions.tocsr().astype(np.float64, copy=False)
            if self.sparse
            else np.ascontiguousarray(transitions, dtype=np.float64).reshape(-1, self.n_states)
        )
        self.row_sum_range = self._checked_row_sums(terminating)

    def __getstate__(self) -> dict[str, Any]:
        return without_caches(self)

    def _checked_row_sums(self, terminating: bool) -> tuple[float, float]:
        if not self.matrix.min() >= 0:
            raise UsageError(f"Transition chances must be numbers from 0 to 1; found {self.matrix.min()}.")
        sums = self.matrix @ np.ones(self.n_states)
        wrong = (sums - 1 if terminating else np.abs(sums - 1)) > ROW_SUM_TOLERANCE
        if wrong.any():
            state, action = divmod(int(wrong.argmax()), self.n_actions)
            raise UsageError(
                f"The chances from state {state}, action {action} sum to {sums[wrong][0]:.12g}, not 1."
            )
        return float(sums.min()), float(sums.max())

    @cached_property
    def transitions(self) -> Floats:
        """The dense array (S, A, S)."""
        dense: Floats = self.matrix.toarray() if self.sparse else self.matrix
        return dense.reshape(self.n_states, self.n_actions, self.n_states)

    @cached_property
    def rows(self) -> Rows:
        if self.sparse:
            starts, successors, chances = self.matrix.indptr, self.matrix.indices, self.matrix.data
        else:
            pairs, successors = np.nonzero(self.matrix)
            starts = np.searchsorted(pairs, np.arange(self.rewards.size + 1))
            chances = self.matrix[pairs, successors]
        return Rows(starts.astype(np.uint32), successors.astype(np.uint32), chances)

    @cached_property
    def likeliest(self) -> tuple[Integers, Floats]:
        """Each pair's first successor of the greatest chance, and that chance. No row may be empty."""
        starts, successors, chances = self.rows
        firsts = starts[:-1].astype(np.int64)
        highest = np.maximum.reduceat(chances, firsts)
        candidates = np.where(chances == np.repeat(highest, np.diff(starts)), successors, self.n_states)
        first = np.minimum.reduceat(candidates, firsts).astype(np.int64)
        return first.reshape(self.rewards.shape), highest.reshape(self.rewards.shape)

    @cached_property
    def edges(self) -> NDArray[np.bool_]:
        """(S, S): whether some action can lead from one state to the other."""
        starts, successors, chances = self.rows
        edges = np.zeros((self.n_states, self.n_states), dtype=bool)
        states = np.repeat(np.arange(self.n_states), np.diff(starts[:: self.n_actions]))
        edges[states[chances > 0], successors[chances > 0]] = True
        return edges

    def law(self, state: int, action: int) -> Floats:
        """The chance of each next state."""
        row = self.matrix[[state * self.n_actions + action]]
        return np.asarray((row.toarray() if self.sparse else row)[0])

    def chances(self, states: Integers, actions: Integers, successors: Integers) -> Floats:
        """Of each of these moves."""
        chances = self.matrix[states * self.n_actions + actions, successors] if len(states) else []
        return np.asarray(chances).ravel()

    def with_rewards(self, rewards: Floats) -> "MDP":
        return MDP(self.matrix if self.sparse else self.transitions, rewards)

    def q_values(self, values: Floats, gamma: float = 1.0) -> Floats:
        """One step of lookahead: r + γ·P·values."""
        expected: Floats = (self.matrix @ values).reshape(self.rewards.shape)
        return self.rewards + gamma * expected

    def under(self, policy: Integers) -> tuple[Any, Floats]:
        """The transition matrix (S, S) and the rewards (S,) of a deterministic policy."""
        pairs = np.arange(self.n_states) * self.n_actions + policy
        return self.matrix[pairs], self.rewards.ravel()[pairs]


@dataclass(frozen=True)
class Solution:
    """Optimal values. Every entry of `values` and `q_values` is within `error_bound` of the truth."""

    values: Floats
    q_values: Floats
    policy: Integers
    error_bound: float
    iterations: int


def without_caches(thing: Any) -> dict[str, Any]:
    """Its attributes, less those that a cached property would work out again."""
    return {
        name: value
        for name, value in vars(thing).items()
        if not isinstance(getattr(type(thing), name, None), cached_property)
    }


def from_successors(successors: Integers, chances: Floats) -> Any:
    """Sparse transitions, from arrays (S, A, k) of each pair's next states and their chances."""
    from scipy.sparse import csr_array

    n_states, n_actions, count = successors.shape
    pairs = np.repeat(np.arange(n_states * n_actions), count)
    matrix = csr_array((chances.ravel(), (pairs, successors.ravel())), (n_states * n_actions, n_states))
    matrix.eliminate_zeros()
    return matrix


def greatest(q_values: Floats) -> Floats:
    """Over the last axis. numpy is slow along a short one."""
    by_columns = q_values.shape[-1] <= _FEW_ACTIONS and q_values.size > _MANY_PAIRS
    return np.array(reduce(np.maximum, np.moveaxis(q_values, -1, 0)) if by_columns else q_values.max(axis=-1))


def check_discount(mdp: MDP, gamma: float) -> None:
    if not (0 <= gamma < 1 and gamma * mdp.row_sum_range[1] * (1 + _ROUNDING) < 1):
        raise UsageError(f"gamma must be at least 0 and below 1, not {gamma}.")


def rounding_error(values: Floats) -> float:
    """An allowance for the rounding of one backup."""
    return _ROUNDING * max(float(values.max()), -float(values.min()))


def bracket(mdp: MDP, gamma: float, values: Floats, backed_up: Floats) -> tuple[float, float]:
    """(shift, error): V* is within `error` of `backed_up + shift`, and so is Q* of the shifted Q.

    MacQueen's bounds (Puterman 1994, Theorem 6.6.3), widened for rows that do not sum to 1.
    """
    change = backed_up - values
    # The sums are rounded too, and a horizon magnifies that by its own square.
    totals = (mdp.row_sum_range[0] * (1 - _ROUNDING), mdp.row_sum_range[1] * (1 + _ROUNDING))
    horizons = [gamma * total / (1 - gamma * total) for total in totals]
    least, most = float(change.min()), float(change.max())
    low = min(least * horizon for horizon in horizons)
    high = max(most * horizon for horizon in horizons)
    return (low + high) / 2, (high - low) / 2 + rounding_error(backed_up) * (1 + horizons[1])


def not_converged(error: float, tolerance: float, iterations: int) -> NotConverged:
    return NotConverged(
        f"The error bound is {error:.3g} after {iterations} iterations, above the tolerance {tolerance:.3g}. "
        "Raise tolerance or max_iterations, or lower gamma."
    )
