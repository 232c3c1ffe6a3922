"""The exact values that an agent is compared with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kwikcheck.planning import exact
from kwikcheck.planning.mdp import MDP, Floats, Integers

_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Truth:
    """The first axis is the step of the episode, and has length 1 outside the episodic family."""

    mdp: MDP
    q_values: Floats
    ceilings: Floats  # V_max at each stage
    error: float
    gain: float = 0.0
    gamma: float | None = None

    @cached_property
    def values(self) -> Floats:
        return np.asarray(self.q_values.max(axis=2))

    @cached_property
    def gaps(self) -> Floats:
        return self.values[:, :, None] - self.q_values

    def gaps_at(self, stages: Integers, states: Any) -> Floats:
        """V* − Q* of every action, at each step of a run."""
        rows = self.gaps.reshape(-1, self.mdp.n_actions)
        return np.asarray(rows.take(stages * self.mdp.n_states + states, axis=0))  # quicker than indexing

    @cached_property
    def worst_losses(self) -> Floats:
        """V* less the value of the worst policy, at each stage and state, rounded up."""
        worst = solve(MDP(self._transitions, -self.mdp.rewards), self.gamma, self._horizon)
        return np.asarray(self.values + worst.values + self.error + worst.error)

    @cached_property
    def worst_path(self) -> Floats:
        """The greatest sum of gaps along a path that is possible, from each state."""
        starts, successors, _ = self.mdp.rows
        sums = np.zeros(self.mdp.n_states)
        for gaps in self.gaps[::-1]:
            onward = np.maximum.reduceat(sums[successors], starts[:-1].astype(np.int64))
            sums = (gaps + onward.reshape(gaps.shape)).max(axis=1)
        return sums

    @property
    def _horizon(self) -> int | None:
        return len(self.q_values) if self.gamma is None else None

    @property
    def _transitions(self) -> Any:
        return self.mdp.matrix if self.mdp.sparse else self.mdp.transitions


def solve(mdp: MDP, gamma: float | None, horizon: int | None) -> Truth:
    """Discounted with `gamma`, episodic with `horizon`, and for the average reward with neither."""
    if horizon is not None:
        solution = exact.backward_induction(mdp, horizon)
        return Truth(mdp, solution.q_values, np.arange(horizon, 0.0, -1), solution.error_bound)
    if gamma is not None:
        solution = exact.policy_iteration(mdp, gamma, tolerance=_TOLERANCE)
        return Truth(
            mdp, solution.q_values[None], np.array([1 / (1 - gamma)]), solution.error_bound, gamma=gamma
        )
    average = exact.optimal_gain(mdp, tolerance=_TOLERANCE)
    return Truth(mdp, average.q_values[None], np.array([np.inf]), average.error_bound, average.gain)
