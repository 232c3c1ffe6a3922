"""The agent behind fitted-Rmax, CF-Rmax, FF-Rmax, DRE and MRE (Nouri 2011, Algorithms 6, 8, 11, 14)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kwikcheck.agents.control.base import ContinuousAgent, Decision, best_action, best_actions
from kwikcheck.agents.control.task import Array, Ceiling, Task, first_given, require_shares
from kwikcheck.agents.optimism import knownness, printed_backup
from kwikcheck.errors import UsageError
from kwikcheck.learners.heuristic.regressor import Indices, Regressor, Shape, require_positive
from kwikcheck.planning.grid import Grid
from kwikcheck.planning.replanner import Replanner
from kwikcheck.runtime.jit import kernel

MAX_PAIRS = 1_000_000  # a kernel model keeps about 300 bytes for each
_TOLERANCE = 0.003  # of the range of values
_MAX_ROUND_TRIPS = 10
_GAMMA, _DELTA = 0.999, 0.1


def model_shape(task: Task) -> Shape:
    """The model predicts the change of state and, unless they are given, the reward and the termination."""
    return Shape(task.dim, task.dim + (0 if task.prior.outcome else 2), task.n_actions)


class _Forecast(NamedTuple):
    successors: Array
    rewards: Array
    ending: Array  # the chance that the episode ends
    knownness: Array


class ModelBasedAgent(ContinuousAgent):
    """Plans on a grid with `model`, whose unknown share leads to a state worth V_max (Eq. 3.12).

    It acts by one step of lookahead from the real state. With `exploring` false it trusts every estimate.
    """

    def __init__(
        self,
        task: Task,
        model: Regressor,
        grid: Grid,
        known_below: float,
        *,
        gamma: float | None = None,
        delta: float | None = None,
        replan_every: int = 50,
        exploring: bool = True,
    ) -> None:
        super().__init__(task)
        gamma, delta = first_given(gamma, task.gamma, _GAMMA), first_given(delta, task.delta, _DELTA)
        require_positive(replan_every=replan_every, delta=delta)
        require_shares(gamma=gamma, delta=delta, known_below=known_below)
        if grid.size * task.n_actions > MAX_PAIRS:
            raise UsageError(
                f"{grid.size:,} grid points × {task.n_actions} actions is past the limit of {MAX_PAIRS:,}. "
                "Lower the resolution, or use FittedQ or CmacQLearning, which need no grid."
            )
        self.model, self._gamma, self._delta = model, gamma, delta
        self._known_below = float(known_below) if exploring else np.finfo(float).max
        self._replan_every, self._steps = replan_every, 0
        self._planner = Replanner(grid, task.n_actions, gamma)
        self._changes = model.track(grid.points, delta)
        self._rewards, self._knownness = np.zeros((2, grid.size * task.n_actions))
        self._actions = np.arange(task.n_actions)
        self._ceiling = Ceiling(task, gamma)
        self._planner.values[:] = self._planned_v_max = self._ceiling.value

    def decide(self, state: ArrayLike) -> Decision:
        q_values, errors, psi = self._look_ahead(state)
        action = best_action(q_values, self.task.rng)
        return Decision(action, q_values[action], errors[action], psi[action])

    def policy(self, state: ArrayLike) -> Array:
        tied = best_actions(self._look_ahead(state)[0])
        return np.bincount(tied, minlength=self.task.n_actions) / len(tied)

    def _look_ahead(self, state: ArrayLike) -> tuple[Array, Array, Array]:
        """Each action's Q-value, stated error and knownness."""
        point = self.task.scale(state)[None]
        means, errors = self.model.estimate(point, self._delta)
        successors, rewards, ending, psi = self._forecast(point, self._actions, means, errors)
        expected = self._planner.grid.interpolate(self._planner.values, successors)
        return _backup(rewards, ending, expected, psi, self._gamma, *self._optimism()), errors, psi

    def _learn(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, terminated: bool
    ) -> None:
        point = self.task.scale(state)
        target = _change(point, self.task.scale(next_state), self.task.periodic)
        if not self.task.prior.outcome:
            target = np.concatenate((target, (reward, terminated)))
        self.model.add(point, action, target)
        self._ceiling.observe(reward, terminated)
        self._steps += 1
        if self._steps % self._replan_every == 0:
            self.replan()

    def replan(self, max_round_trips: int = _MAX_ROUND_TRIPS) -> None:
        pairs, means, errors = self._changes()
        successors, rewards, ending, psi = self._forecast(self._planner.grid.points, pairs, means, errors)
        self._planner.redirect(pairs, successors, psi * (1 - ending))
        self._rewards[pairs], self._knownness[pairs] = rewards, psi
        self._planned_v_max = self._ceiling.value
        np.minimum(self._planner.values, self._planned_v_max, out=self._planner.values)  # a guess may fall
        nothing = np.zeros_like(self._rewards)  # the planner adds the successors' values itself
        immediate = _backup(self._rewards, nothing, nothing, self._knownness, self._gamma, *self._optimism())
        self._planner.improve(immediate, _TOLERANCE, max_round_trips)

    def values(self, points: ArrayLike) -> Array:
        """The planned value at rows of points of the unit cube."""
        return self._planner.grid.interpolate(self._planner.values, self.task.rows(points))

    def knownness(self, points: ArrayLike) -> Array:
        """ψ [point, action] at rows of points of the unit cube."""
        points = self.task.rows(points)
        means, errors = self.model.estimate(points, self._delta)
        return self._forecast(points, np.arange(len(errors)), means, errors).knownness.reshape(
            len(points), -1
        )

    def _optimism(self) -> tuple[float, bool]:
        return self._planned_v_max, self.task.prior.outcome is None

    def _forecast(self, points: Array, pairs: Indices, means: Array, errors: Array) -> _Forecast:
        successors, psi = _follow(
            points, pairs, self.task.n_actions, means, errors, self.task.periodic, self._known_below
        )
        if outcome := self.task.outcome(successors):
            return _Forecast(successors, *outcome, psi)
        return _Forecast(successors, means[:, -2].copy(), np.clip(means[:, -1], 0, 1), psi)


@kernel
def _change(point: Array, following: Array, periodic: NDArray[np.bool_]) -> Array:
    change = following - point
    return change - periodic * np.rint(change)


@kernel
def _follow(
    points: Array,
    pairs: Indices,
    n_actions: int,
    means: Array,
    errors: Array,
    periodic: NDArray[np.bool_],
    known_below: float,
) -> tuple[Array, Array]:
    """Each pair's predicted successor in the unit cube, and its knownness."""
    successors, psi = np.empty((len(pairs), len(periodic))), np.empty(len(pairs))
    for row, pair in enumerate(pairs):
        psi[row] = knownness(errors[row], known_below)
        for axis in range(len(periodic)):
            place = points[pair // n_actions, axis] + means[row, axis]
            successors[row, axis] = place % 1.0 if periodic[axis] else min(max(place, 0.0), 1.0)
    return successors, psi


@kernel
def _backup(
    rewards: Array,
    ending: Array,
    expected: Array,
    psi: Array,
    gamma: float,
    v_max: float,
    reward_learned: bool,
) -> Array:
    q_values = np.empty(len(rewards))
    for pair, reward in enumerate(rewards):
        if reward_learned:  # then it is no better known than the transition
            reward += (1 - psi[pair]) * ((1 - gamma) * v_max - reward)
        q_values[pair] = printed_backup(reward, (1 - ending[pair]) * expected[pair], psi[pair], gamma, v_max)
    return q_values
