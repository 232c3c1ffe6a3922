"""The exact values that an agent is compared with."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.planning import exact
from kwikcheck.planning.mdp import MDP, Integers, greatest
from kwikcheck.settings import Range
from kwikcheck.worlds.finite.world import UNIT

SINGLE_PRECISION = 1e-6
_TOLERANCE = 1e-5
_RECALLED = 2
_latest: dict[Any, "Truth"] = {}


@dataclass(frozen=True)
class Truth:
    """The first axis is the step of the episode, and has length 1 outside the episodic family."""

    mdp: MDP
    q_values: Floats
    steps_left: Floats  # at each stage, discounted
    error: float
    gain: float = 0.0
    gamma: float | None = None
    reward_range: Range = UNIT

    @cached_property
    def ceilings(self) -> Floats:
        """V_max at each stage."""
        return self.reward_range[1] * self.steps_left

    @cached_property
    def floors(self) -> Floats:
        """V_min at each stage."""
        return self.reward_range[0] * self.steps_left

    @cached_property
    def single_precision(self) -> Floats:
        """At each stage, what an agent that keeps its values in float32 may lose to rounding."""
        return SINGLE_PRECISION * max(map(abs, self.reward_range)) * self.steps_left

    @cached_property
    def values(self) -> Floats:
        return greatest(self.q_values)

    @cached_property
    def gaps(self) -> Floats:
        return self.values[:, :, None] - self.q_values

    def gaps_at(self, stages: Integers, states: Any) -> Floats:
        """V* − Q* of every action, at each step of a run."""
        rows = self.gaps.reshape(-1, self.mdp.n_actions)
        return np.asarray(rows.take(stages * self.mdp.n_states + states, axis=0))  # quicker than indexing

    def value_of(self, allowed: Any) -> Floats:
        """From each state, that of the best policy that keeps to a mask of actions, (S, A) or by stage."""
        allowed = np.broadcast_to(allowed, self.gaps.shape)
        if self.gamma is None:
            return exact.evaluate_episode(self.mdp, allowed)
        never_chosen = self.reward_range[0] - 2 * (self.ceilings[0] - self.floors[0])
        limited = self.mdp.with_rewards(np.where(allowed[0], self.mdp.rewards, never_chosen))
        return exact.policy_iteration(limited, self.gamma, tolerance=np.inf).values

    @cached_property
    def worst_losses(self) -> Floats:
        """V* less the value of the worst policy, at each stage and state, rounded up."""
        low, high = self.reward_range
        worst = solve(self.mdp.with_rewards(-self.mdp.rewards), self.gamma, self._horizon, (-high, -low))
        return np.asarray(self.values + worst.values + self.error + worst.error)

    @cached_property
    def worst_path(self) -> Floats:
        """The greatest sum of gaps along a path that is possible, from each state."""
        starts, successors, _ = self.mdp.rows
        sums = np.zeros(self.mdp.n_states)
        for gaps in self.gaps[::-1]:
            onward = np.maximum.reduceat(sums[successors], starts[:-1].astype(np.int64))
            sums = greatest(gaps + onward.reshape(gaps.shape))
        return sums

    @property
    def _horizon(self) -> int | None:
        return len(self.q_values) if self.gamma is None else None


def recalling(mdp: MDP, *criterion: Any) -> Callable[[], Truth]:
    """It calls `solve`, unless this process has lately solved the same world, perhaps for another task."""
    digest = hashlib.sha256()
    for array in (*(mdp.rows if mdp.sparse else [mdp.matrix]), mdp.rewards):
        digest.update(np.ascontiguousarray(array).data)
    key = (digest.digest(), mdp.rewards.shape, *criterion)

    def recall() -> Truth:
        _latest[key] = truth = _latest.pop(key, None) or solve(mdp, *criterion)
        if len(_latest) > _RECALLED:
            del _latest[next(iter(_latest))]
        return truth

    return recall


def solve(mdp: MDP, gamma: float | None, horizon: int | None, reward_range: Range = UNIT) -> Truth:
    """Discounted with `gamma`, episodic with `horizon`, and for the average reward with neither."""
    truth = partial(Truth, mdp, gamma=gamma, reward_range=reward_range)
    tolerance = _TOLERANCE * max(1, *map(abs, reward_range))
    if horizon is not None:
        solution = exact.backward_induction(mdp, horizon)
        return truth(solution.q_values, np.arange(horizon, 0.0, -1), solution.error_bound)
    if gamma is not None:
        solution = exact.policy_iteration(mdp, gamma, tolerance=tolerance)
        return truth(solution.q_values[None], np.array([1 / (1 - gamma)]), solution.error_bound)
    average = exact.optimal_gain(mdp, tolerance=tolerance)
    return truth(average.q_values[None], np.array([np.inf]), average.error_bound, average.gain)
