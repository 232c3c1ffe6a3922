"""The model of an agent of the Rmax family, the counts that it is learned from, and its planner."""

from typing import NamedTuple, Self

import numpy as np

from kwikcheck.agents.optimism import knownness, optimistic_backup
from kwikcheck.arrays import Floats
from kwikcheck.planning.mdp import Integers
from kwikcheck.runtime.jit import borrowing_kernel


class Model(NamedTuple):
    transitions: Floats  # (S, A, S)
    epsilon: Floats  # (S, A): the L1 certificate of each estimated law
    rewards: Floats  # (S, A), with any bonus
    knownness: Floats
    q: Floats  # (1, S, A)
    values: Floats  # (S,): the greatest of each state's Q-values
    rule: int
    known_below: float
    gamma: float
    residual: float  # planning stops at this Bellman residual


class Schedule(NamedTuple):
    """The counts at which an estimate is renewed, with its radius and the weight of a uniform law."""

    counts: Integers
    radii: Floats
    smoothing: Floats


class Tally(NamedTuple):
    """Sums of samples in each of several cells."""

    sums: Floats  # (cells, outcomes)
    visits: Integers
    renewals: Integers
    due: Integers  # the schedule's counts, and then one that is never reached
    radii: Floats

    @classmethod
    def empty(cls, cells: int, outcomes: int, schedule: Schedule) -> Self:
        visits, renewals = np.zeros((2, cells), dtype=np.int64)
        return cls(
            np.zeros((cells, outcomes)), visits, renewals, np.append(schedule.counts, 0), schedule.radii
        )


class Factors(NamedTuple):
    """The next state as independent factors, each learned in the cell of its parents' values.

    A flat MDP has one factor, and a cell for each pair.
    """

    cells: Integers  # (S, A, factors)
    outcomes: Integers  # (S, factors): each factor's value in each state. The last state has the greatest
    smoothing: Floats
    laws: Floats  # (cells, outcomes)
    epsilon: Floats  # (cells,)


class CountedModel(NamedTuple):
    model: Model
    factors: Factors
    moves: Tally
    pay: Tally

    def learn(self, stage, state, action, reward, next_state):  # type: ignore[no-untyped-def]
        changed = learn_reward(self.model.rewards, self.pay, state, action, reward)
        for factor in range(self.factors.cells.shape[2]):
            cell = self.factors.cells[state, action, factor]
            if _falls_due(self.moves, cell, self.factors.outcomes[next_state, factor], 1.0):
                _renew(self.model, self.factors, self.moves, cell, factor)
                changed = True
        if changed:
            plan(self.model)


@borrowing_kernel
def _falls_due(tally: Tally, cell: int, outcome: int, amount: float) -> bool:
    tally.sums[cell, outcome] += amount
    tally.visits[cell] += 1
    due = tally.visits[cell] == tally.due[tally.renewals[cell]]
    tally.renewals[cell] += due
    return bool(due)


@borrowing_kernel
def learn_reward(rewards: Floats, pay: Tally, state: int, action: int, reward: float) -> bool:
    """Whether the estimate changed. Known rewards have an empty schedule, and never do."""
    pair = state * rewards.shape[1] + action
    due = _falls_due(pay, pair, 0, reward)
    if due:
        rewards[state, action] = pay.sums[pair, 0] / pay.visits[pair] + pay.radii[pay.renewals[pair] - 1]
    return due


@borrowing_kernel
def _renew(model: Model, factors: Factors, moves: Tally, cell: int, factor: int) -> None:
    renewal, size = moves.renewals[cell] - 1, factors.outcomes[-1, factor] + 1
    weight = factors.smoothing[renewal]
    for outcome in range(size):
        frequency = moves.sums[cell, outcome] / moves.visits[cell]
        factors.laws[cell, outcome] = (1 - weight) * frequency + weight / size
    factors.epsilon[cell] = moves.radii[renewal]
    for state in range(len(factors.cells)):
        for action in range(factors.cells.shape[1]):
            if factors.cells[state, action, factor] == cell:
                _multiply_factors(model.transitions, model.epsilon, factors, state, action)


@borrowing_kernel
def _multiply_factors(
    transitions: Floats, epsilon: Floats, factors: Factors, state: int, action: int
) -> None:
    """Nouri 2011, Eq. 3.3. The L1 errors of independent factors add up."""
    epsilon[state, action] = 0.0
    for factor in range(factors.cells.shape[2]):
        cell = factors.cells[state, action, factor]
        epsilon[state, action] += factors.epsilon[cell]
        for successor in range(len(factors.outcomes)):
            so_far = transitions[state, action, successor] if factor else 1.0
            transitions[state, action, successor] = (
                so_far * factors.laws[cell, factors.outcomes[successor, factor]]
            )


@borrowing_kernel
def plan(model: Model) -> None:
    """Gauss-Seidel value iteration with the rule's backup, starting from the last plan."""
    q, values, v_max = model.q[0], model.values, 1 / (1 - model.gamma)
    n_states, n_actions = q.shape
    for state in range(n_states):
        for action in range(n_actions):
            model.knownness[state, action] = knownness(model.epsilon[state, action], model.known_below)
    change = np.inf
    while change > max(model.residual, 1e-14 * v_max):
        change = 0.0
        for state in range(n_states):
            best = -np.inf
            for action in range(n_actions):
                q[state, action] = min(v_max, _backup(model, values, state, action, v_max))
                best = max(best, q[state, action])
            change, values[state] = max(change, abs(best - values[state])), best


@borrowing_kernel
def _backup(model: Model, values: Floats, state: int, action: int, v_max: float) -> float:
    expected = 0.0
    for successor in range(len(values)):
        expected += model.transitions[state, action, successor] * values[successor]
    reward, epsilon = model.rewards[state, action], model.epsilon[state, action]
    return optimistic_backup(
        model.rule, reward, expected, epsilon, model.known_below, model.gamma, 0.0, v_max
    )
