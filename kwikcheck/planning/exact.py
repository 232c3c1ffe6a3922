"""Planners that finish in finitely many steps: policy iteration, backward induction and the optimal gain."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.errors import UsageError
from kwikcheck.planning.deadline import require_time
from kwikcheck.planning.mdp import (
    MDP,
    Integers,
    NotConverged,
    Solution,
    bracket,
    check_discount,
    greatest,
    not_converged,
    rounding_error,
)

# Stands in for γ = 1, so that a policy with several closed classes still has a linear system to solve.
_ALMOST_ONE = 1 - 1e-12
_PLAIN_ITERATIONS, _MOST_SWEEPS = 24, 125
_MANY_STATES = 500  # beyond so many, a linear solve is dear


@dataclass(frozen=True)
class AverageSolution:
    """The optimal reward per step, within `error_bound`, with relative values whose least is 0."""

    gain: float
    bias: Floats
    q_values: Floats  # r − gain + P·bias
    policy: Integers
    error_bound: float
    iterations: int


def chain_values(chain: Any, rewards: Floats, gamma: float) -> Floats:
    """The v with v = rewards + γ·chain·v, for a dense or sparse (S, S) matrix."""
    if isinstance(chain, np.ndarray):
        return np.asarray(np.linalg.solve(np.eye(len(rewards)) - gamma * chain, rewards), dtype=np.float64)
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import spsolve

    return np.asarray(spsolve((eye_array(len(rewards)) - gamma * chain).tocsc(), rewards), dtype=np.float64)


def evaluate_policy(mdp: MDP, policy: Integers, gamma: float) -> Floats:
    """The discounted value of a deterministic policy, by a linear solve."""
    check_discount(mdp, gamma)
    policy = np.asarray(policy)
    if policy.shape != (mdp.n_states,) or not np.isin(policy, range(mdp.n_actions)).all():
        raise UsageError(f"A policy gives each of {mdp.n_states} states an action below {mdp.n_actions}.")
    return chain_values(*mdp.under(policy.astype(np.int64)), gamma)


def policy_iteration(
    mdp: MDP, gamma: float, *, tolerance: float = 1e-6, max_iterations: int = 10_000
) -> Solution:
    """Howard's policy iteration. Each iteration is one linear solve."""
    check_discount(mdp, gamma)
    values, q_values, policy, iterations = _improve_until_stable(mdp, gamma, chain_values, max_iterations)
    best = greatest(q_values)
    shift, error = bracket(mdp, gamma, values, best)
    if not error <= tolerance:
        raise not_converged(error, tolerance, iterations)
    return Solution(best + shift, q_values + shift, policy, error, iterations)


def backward_induction(mdp: MDP, horizon: int) -> Solution:
    """Undiscounted values over `horizon` steps. Each array's first axis is the step, from 0."""
    if horizon < 1:
        raise UsageError(f"horizon must be at least 1, not {horizon}.")
    q_values = np.empty((horizon, mdp.n_states, mdp.n_actions))
    values = np.zeros((horizon + 1, mdp.n_states))
    for stage in reversed(range(horizon)):
        require_time()
        q_values[stage] = mdp.q_values(values[stage + 1])
        values[stage] = greatest(q_values[stage])
    return Solution(values[:-1], q_values, q_values.argmax(axis=2), horizon * rounding_error(values), horizon)


def evaluate_episode(mdp: MDP, allowed: Any) -> Floats:
    """The value (S,) of the best policy that keeps to the actions `allowed`, a mask (horizon, S, A)."""
    values = np.zeros(mdp.n_states)
    for mask in allowed[::-1]:
        require_time()
        values = greatest(np.where(mask, mdp.q_values(values), -np.inf))
    return values


def optimal_gain(mdp: MDP, *, tolerance: float = 1e-6, max_iterations: int = 10_000) -> AverageSolution:
    """The best long-run reward per step, which must be the same from every state.

    For any h, the gain lies between the least and the greatest of Th − h (Puterman 1994, Theorem 8.5.5).
    """
    bias, _, policy, iterations = _improve_until_stable(mdp, _ALMOST_ONE, _relative_values, max_iterations)
    bias = bias - bias.min()
    q_values = mdp.q_values(bias)
    change = greatest(q_values) - bias
    error = float(np.ptp(change)) / 2 + rounding_error(bias)
    if not error <= tolerance:
        cause = (
            f"At this scale, rounding leaves an error of {error:.3g}. "
            f"Scale the rewards down, or raise the tolerance from {tolerance:.3g}."
            if communicates(mdp) or error <= 16 * rounding_error(q_values)
            else "It is one number only if every state can reach the best ones."
        )
        raise NotConverged(
            f"The optimal gain lies between {change.min():.6g} and {change.max():.6g}. {cause}"
        )
    gain = float(change.min() + change.max()) / 2
    return AverageSolution(gain, bias, q_values - gain, policy, error, iterations)


def diameter(mdp: MDP) -> float:
    """The greatest, over pairs of states, of the least expected time from one to the other."""
    if not communicates(mdp):
        return np.inf
    longest = 0.0
    for target in range(mdp.n_states):
        transitions, costs = mdp.transitions.copy(), np.full_like(mdp.rewards, -1.0)
        transitions[target], costs[target] = 0.0, 0.0
        journey = MDP(transitions, costs, terminating=True)
        values = _improve_until_stable(journey, _ALMOST_ONE, chain_values, 10_000)[0]
        longest = max(longest, -float(values.min()))
    return longest


def communicates(mdp: MDP) -> bool:
    """Whether every state can reach every other."""
    return all(len(reachable(edges)) == mdp.n_states for edges in (mdp.edges, mdp.edges.T))


def reachable(edges: Any, moves: int | None = None, start: Any = 0) -> Integers:
    """The states that `edges` (S, S) reach in at most so many moves, from a state or a mask of states."""
    seen = np.zeros(len(edges), dtype=bool)
    seen[start] = True
    newest = seen
    for _ in range(len(edges) if moves is None else moves):
        if not (newest := edges[newest].any(axis=0) & ~seen).any():
            break
        seen |= newest
    return np.flatnonzero(seen)


def reached_from(mdp: MDP, start: Any, moves: int | None = None) -> Integers:
    """As `reachable`, without a table of edges, which would not fit for thousands of states."""
    starts, successors, chances = mdp.rows
    ends = starts[:: mdp.n_actions].tolist()
    newest = seen = set(np.flatnonzero(start).tolist())
    for _ in range(mdp.n_states if moves is None else moves):
        if not newest or len(seen) == mdp.n_states:
            break
        entries = [slice(ends[state], ends[state + 1]) for state in newest]
        onward = np.concatenate([successors[each][chances[each] > 0] for each in entries])
        newest = set(np.flatnonzero(np.bincount(onward)).tolist()) - seen
        seen |= newest
    return np.array(sorted(seen))


def _relative_values(chain: Any, rewards: Floats, gamma: float) -> Floats:
    """Discounted values less a constant. Subtracting a column keeps them small as γ nears 1."""
    if not isinstance(chain, np.ndarray) and len(rewards) > _MANY_STATES:
        from scipy.sparse import csr_array

        states = np.arange(len(rewards))
        column = csr_array((np.ones(len(states)), (states, 0 * states)), chain.shape)
        return chain_values(chain - column, rewards, gamma)
    system = np.array(chain if isinstance(chain, np.ndarray) else chain.toarray())
    system[:, 0] -= 1
    return chain_values(system, rewards, gamma)


def _improve_until_stable(
    mdp: MDP, gamma: float, evaluate: Callable[[Any, Floats, float], Floats], max_iterations: int
) -> tuple[Floats, Floats, Integers, int]:
    policy = mdp.rewards.argmax(axis=1)
    states = np.arange(mdp.n_states)
    for iteration in range(1, max_iterations + 1):
        require_time()
        values = evaluate(*mdp.under(policy), gamma)
        q_values = mdp.q_values(values, gamma)
        # Changing action for a gain within rounding could cycle for ever.
        better = greatest(q_values) > q_values[states, policy] + 16 * rounding_error(values)
        if not better.any():
            return values, q_values, policy, iteration
        policy = np.where(better, q_values.argmax(axis=1), policy)
        if iteration >= _PLAIN_ITERATIONS or mdp.n_states > _MANY_STATES:
            policy = _looking_ahead(mdp, gamma, policy, q_values, min(mdp.n_states // 4, _MOST_SWEEPS))
    raise NotConverged(f"The policy is still changing after {max_iterations} iterations.")


def _looking_ahead(mdp: MDP, gamma: float, policy: Integers, q_values: Floats, sweeps: int) -> Integers:
    """Along a chain an improvement moves one state for each linear solve, and a sweep does that for less.

    Sweeps from a policy's values only raise them, so the greedy policy after them is an improvement too.
    """
    for _ in range(sweeps):
        q_values = mdp.q_values(greatest(q_values), gamma)
    best = greatest(q_values)
    better = best > q_values[np.arange(len(best)), policy] + 16 * rounding_error(best)
    return np.where(better, q_values.argmax(axis=1), policy)
