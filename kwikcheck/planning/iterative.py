"""Value iteration and modified policy iteration, for discounted MDPs of any size.

Every method repeats one full backup, which gives the error bound, and then a step of its own.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from kwikcheck.errors import UsageError, unknown
from kwikcheck.planning import sweeps
from kwikcheck.planning.mdp import (
    MDP,
    Floats,
    Integers,
    Rows,
    Solution,
    bracket,
    check_discount,
    not_converged,
    rounding_error,
)

Order = Literal["synchronous", "gauss-seidel", "prioritised"]

_EVALUATION_SHRINK = 0.03  # evaluating a policy further is wasted if it is about to change
_SLOW_MIXING = 0.8  # a sweep that leaves more of the span than this marks a chain that mixes slowly


class _Backup(NamedTuple):
    before: Floats
    after: Floats
    policy: Integers


def solve(
    mdp: MDP,
    gamma: float,
    *,
    tolerance: float = 1e-6,
    start: Floats | None = None,
    max_iterations: int = 100_000,
) -> Solution:
    """Modified policy iteration, changing to Gauss-Seidel sweeps if a sparse MDP proves to mix slowly."""
    if not mdp.sparse:
        return modified_policy_iteration(
            mdp, gamma, tolerance=tolerance, start=start, max_iterations=max_iterations
        )
    slow = False

    def step(backup: _Backup) -> Floats:
        nonlocal slow
        if slow:
            return _gauss_seidel_step(mdp, gamma, 4, backup)
        values, slow = _evaluate(mdp, gamma, backup, 100, _SLOW_MIXING)
        return values

    return _iterate(mdp, gamma, step, tolerance, start, max_iterations)


def value_iteration(
    mdp: MDP,
    gamma: float,
    *,
    order: Order = "synchronous",
    tolerance: float = 1e-6,
    start: Floats | None = None,
    max_iterations: int = 100_000,
) -> Solution:
    """Value iteration from the values `start`, with the states backed up in the given `order`."""
    steps: dict[str, Callable[[], Callable[[_Backup], Floats]]] = {
        "synchronous": lambda: lambda backup: backup.after,
        "gauss-seidel": lambda: partial(_gauss_seidel_step, mdp, gamma, 1),
        "prioritised": lambda: partial(_prioritised_step, mdp, gamma, _sources(mdp)),
    }
    if order not in steps:
        raise unknown("order", order, steps)
    return _iterate(mdp, gamma, steps[order](), tolerance, start, max_iterations)


def modified_policy_iteration(
    mdp: MDP,
    gamma: float,
    *,
    max_sweeps: int = 50,
    tolerance: float = 1e-6,
    start: Floats | None = None,
    max_iterations: int = 100_000,
) -> Solution:
    """Evaluate each greedy policy by up to `max_sweeps` sweeps (Puterman and Shin 1978)."""

    def step(backup: _Backup) -> Floats:
        return _evaluate(mdp, gamma, backup, max_sweeps, np.inf)[0]

    return _iterate(mdp, gamma, step, tolerance, start, max_iterations)


def _iterate(
    mdp: MDP,
    gamma: float,
    step: Callable[[_Backup], Floats],
    tolerance: float,
    start: Floats | None,
    max_iterations: int,
) -> Solution:
    check_discount(mdp, gamma)
    values = np.zeros(mdp.n_states) if start is None else np.array(start, dtype=np.float64)
    if values.shape != (mdp.n_states,) or not np.isfinite(values).all():
        raise UsageError(f"start must be {mdp.n_states} finite values, one for each state.")
    q_values = mdp.rewards.copy()  # already the lookahead of zero values
    error, iteration = np.inf, 0
    for iteration in range(1, max_iterations + 1):
        if iteration > 1 or start is not None:
            _look_ahead(mdp, gamma, values, q_values)
        best, policy = sweeps.maximise(q_values)
        shift, error = bracket(mdp, gamma, values, best)
        if error <= tolerance:
            q_values += shift
            return Solution(best + shift, q_values, policy, error, iteration)
        if rounding_error(best) > max(tolerance, error / 4) * (1 - gamma):
            break  # what is left of the error is rounding, which no iteration removes
        values = step(_Backup(values, best, policy))
    raise not_converged(error, tolerance, iteration)


def _look_ahead(mdp: MDP, gamma: float, values: Floats, q_values: Floats) -> None:
    if mdp.sparse:
        sweeps.backup(mdp.rows, mdp.rewards, gamma, values, q_values)
    else:
        q_values[:] = mdp.q_values(values, gamma)


def _evaluate(
    mdp: MDP, gamma: float, backup: _Backup, max_sweeps: int, slow_rate: float
) -> tuple[Floats, bool]:
    """Sweep under the greedy policy. Also says whether a sweep shrank the span by less than `slow_rate`."""
    sweep = _policy_sweep(mdp, gamma, backup.policy)
    values = backup.after
    first = span = _span(mdp, values - backup.before)
    for _ in range(max_sweeps):
        previous, values = values, sweep(values)
        last, span = span, _span(mdp, values - previous)
        if span <= _EVALUATION_SHRINK * first:
            break
        if span > slow_rate * last:
            return values, True
    return values, False


def _span(mdp: MDP, change: Floats) -> float:
    """How far `change` is from a constant that the error bound could absorb."""
    terminates = mdp.row_sum_range[0] < 1 - 1e-6
    return float(np.abs(change).max() if terminates else np.ptp(change))


def _policy_sweep(mdp: MDP, gamma: float, policy: Integers) -> Callable[[Floats], Floats]:
    if mdp.sparse:
        pairs = np.arange(mdp.n_states) * mdp.n_actions + policy
        return partial(sweeps.follow, sweeps.select(mdp.rows, pairs), mdp.rewards.ravel()[pairs], gamma)
    chain, rewards = mdp.under(policy)
    return lambda values: rewards + gamma * (chain @ values)


def _gauss_seidel_step(mdp: MDP, gamma: float, round_trips: int, backup: _Backup) -> Floats:
    # From below, a sweep follows the actions that lead to fresh values; from above it avoids them.
    shift, error = bracket(mdp, gamma, backup.before, backup.after)
    values = backup.after + min(0.0, shift - error)
    sweeps.gauss_seidel(mdp.rows, mdp.rewards, gamma, values, round_trips)
    return values


def _prioritised_step(mdp: MDP, gamma: float, sources: Rows, backup: _Backup) -> Floats:
    urgency = np.abs(backup.after - backup.before)
    floor = max(urgency.max() / 100, rounding_error(backup.after))
    sweeps.prioritised(mdp.rows, sources, mdp.rewards, gamma, backup.before, urgency, floor)
    return backup.before


def _sources(mdp: MDP) -> Rows:
    """The transposed transitions: for each state, the pairs that lead to it."""
    starts, successors, chances = mdp.rows
    order = np.argsort(successors, kind="stable")
    pairs = np.repeat(np.arange(mdp.rewards.size, dtype=np.uint32), np.diff(starts))
    columns = np.searchsorted(successors[order], np.arange(mdp.n_states + 1))
    return Rows(columns.astype(np.uint32), pairs[order], chances[order])
