"""What an agent is told about a continuous world, and the map of its states into the unit cube."""

import math
from typing import Any

import numpy as np
from gymnasium import Env, spaces
from numpy.typing import ArrayLike, NDArray

from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.prior import Prior

Array = NDArray[np.float64]


MAX_VARIABLES = 256
_UNBOUNDED = 1e30  # some environments write the largest float32 for infinity
_SQUASHED_FLAT = 20.0  # everything this far out shares the last twentieth of the squashed range


class Task:
    """A box of states, numbered actions, a prior and the agent's own random numbers.

    `gamma` and `delta` are what an agent uses unless it is given its own. A check sets them.
    """

    gamma: float | None = None
    delta: float | None = None

    def __init__(
        self, low: ArrayLike, high: ArrayLike, n_actions: int, rng: np.random.Generator, prior: Prior
    ) -> None:
        low, high = np.ravel(low).astype(float), np.ravel(high).astype(float)
        if len(low) > MAX_VARIABLES:
            raise UsageError(f"A state has {len(low):,} variables, and the limit is {MAX_VARIABLES}.")
        self.dim, self.n_actions, self.rng, self.prior = len(low), n_actions, rng, prior
        self.low, self.high = low, high
        prior.check(self.dim)
        self.periodic = np.isin(np.arange(self.dim), prior.periodic)
        has_low, has_high = low > -_UNBOUNDED, high < _UNBOUNDED
        self._unbounded = np.flatnonzero(~(has_low & has_high))
        self._origins = np.select([has_low, has_high], [low, high])[self._unbounded]
        self._low = np.select([has_low & has_high, has_low], [low, 0.0], -1.0)
        width = np.select([has_low & has_high, has_high], [high, 0.0], 1.0) - self._low
        self._width = np.where(width > 0, width, 1.0)

    @classmethod
    def of(cls, env: Env[Any, Any], rng: np.random.Generator, prior: Prior | None = None) -> "Task":
        if not hasattr(env, "observation_space"):
            raise UsageError(f"Expected one environment, such as gymnasium.make returns, not {env!r}.")
        states, actions = env.observation_space, env.action_space
        if not isinstance(states, spaces.Box):
            raise UsageError(f"These agents need Box observations, but the environment has {states}.")
        if not isinstance(actions, spaces.Discrete):
            raise UsageError(f"These agents need Discrete actions, but the environment has {actions}.")
        return cls(states.low, states.high, int(actions.n), rng, prior or Prior())

    def scale(self, state: ArrayLike) -> Array:
        """The state's point in the unit cube.

        An unbounded variable is squashed by x/(1 + |x|), where x is measured from its one bound, or from 0.
        """
        flat: Array = np.array(state, dtype=float).ravel()
        if len(flat) != self.dim:
            raise UsageError(f"A state has {len(flat)} variables, but the observation space has {self.dim}.")
        if len(self._unbounded):
            offsets = flat[self._unbounded] - self._origins
            flat[self._unbounded] = offsets / (1 + np.abs(offsets))
        flat -= self._low
        flat /= self._width
        return flat

    def rows(self, points: ArrayLike) -> Array:
        """A user's points, checked, since compiled code would read past a short row."""
        rows = np.array(points, dtype=float, ndmin=2)
        if rows.shape[1:] != (self.dim,):
            raise UsageError(f"Expected points of shape (n, {self.dim}), not {rows.shape}.")
        return rows

    def unscale(self, points: Array) -> Array:
        """The states at rows of points of the unit cube."""
        states: Array = self._low + points * self._width
        if len(self._unbounded):
            squashed = states[:, self._unbounded]
            states[:, self._unbounded] = self._origins + squashed / np.maximum(1 - np.abs(squashed), 1e-9)
        return states

    def outcome(self, points: Array) -> tuple[Array, Array] | None:
        """The prior's reward and chance of ending at rows of points, checked for compiled code to read."""
        if self.prior.outcome is None:
            return None
        rewards, ending = (np.asarray(each, dtype=float) for each in self.prior.outcome(self.unscale(points)))
        if not rewards.shape == ending.shape == (len(points),):
            raise UsageError(
                f"For {len(points)} states, the prior's outcome must give two arrays of shape "
                f"({len(points)},), not {rewards.shape} and {ending.shape}."
            )
        if not math.isfinite(rewards.dot(ending)):
            raise UsageError("The prior's outcome gave NaN or infinity.")
        return rewards, ending

    def misfits(self, states: Array) -> list[int]:
        """The variables that the unit cube represents badly in over a tenth of these rows of states."""
        badly = np.abs((states - self._low) / self._width - 0.5) > 0.51
        badly[:, self._unbounded] = np.abs(states[:, self._unbounded] - self._origins) > _SQUASHED_FLAT
        return [int(variable) for variable in np.flatnonzero(badly.mean(axis=0) > 0.1)]


def as_task(told: Task | Spec) -> Task:
    """The task that a check's `spec` describes. The reward and the termination are left to be learned."""
    if isinstance(told, Task):
        return told
    if not hasattr(told, "low"):
        raise UsageError(
            "This agent needs continuous states, and cannot run in a finite world. "
            "Use --family discounted --claim pac-mdp, with --set world=MountainCar or world=PuddleWorld."
        )
    task = Task(told.low, told.high, told.n_actions, told.rng, Prior(parents=getattr(told, "parents", None)))
    task.gamma, task.delta = getattr(told, "gamma", None), getattr(told, "delta", None)
    return task


def first_given(*choices: float | None) -> float:
    return next(choice for choice in choices if choice is not None)


def require_shares(**settings: float) -> None:
    for name, value in settings.items():
        if not 0 <= value < 1:
            raise UsageError(f"{name} must be at least 0 and below 1, not {value}.")


class Ceiling:
    """V_max, from the greatest reward given or else seen. It is never below 0, which ending is worth."""

    def __init__(self, task: Task, gamma: float) -> None:
        self._horizon, given = 1 / (1 - gamma), task.prior.reward_max
        self._guessing = given is None  # while every reward has been 0, any hope above 0 will do
        self.value = 1.0 if given is None else self._horizon * max(given, 0.0)

    def observe(self, reward: float, terminated: bool) -> None:
        if reward and self._guessing:
            self.value, self._guessing = 0.0, False
        self.value = max(self.value, reward if terminated else reward * self._horizon)
