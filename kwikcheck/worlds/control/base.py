"""What the continuous worlds share: one batched generative model, seen also as a Gymnasium environment."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from kwikcheck.errors import UsageError
from kwikcheck.prior import Array, Parents, Prior

Actions = NDArray[np.int64]
Flags = NDArray[np.bool_]


class ControlWorld(gymnasium.Env[Array, Any], ABC):
    """A subclass gives `start`, `move` and `outcome`, each over rows of states."""

    reward_variables: Sequence[int] = (0, 1)
    periodic: Sequence[int] = ()

    def __init__(self, low: ArrayLike, high: ArrayLike, parents: Parents, cap: int) -> None:
        if cap < 1:
            raise UsageError(f"cap must be at least 1 step, not {cap}.")
        self.low, self.high = np.array(low, dtype=float), np.array(high, dtype=float)
        self.dim, self.n_actions, self.parents, self.cap = len(self.low), len(parents), parents, cap
        self.observation_space = gymnasium.spaces.Box(self.low, self.high, dtype=np.float64)
        self.action_space = gymnasium.spaces.Discrete(self.n_actions)
        self._state: Array | None = None
        self._steps = 0

    @abstractmethod
    def start(self, count: int, rng: np.random.Generator) -> Array:
        """`count` first states."""

    @abstractmethod
    def move(self, states: Array, actions: Actions, rng: np.random.Generator) -> Array:
        """One next state for each row. It trusts its arguments; `simulate` checks them."""

    @abstractmethod
    def outcome(self, states: Array) -> tuple[Array, Flags]:
        """The reward for entering each state, and whether that ends the episode."""

    @property
    def prior(self) -> Prior:
        """What the dissertation's agents are told: the reward, the goal and the dependency graph."""
        return Prior(self.outcome, 0.0, self.reward_variables, self.parents, self.periodic)

    def simulate(
        self, states: ArrayLike, actions: ArrayLike, rng: np.random.Generator
    ) -> tuple[Array, Array, Flags]:
        """Next states, rewards and terminations for many pairs at once."""
        states, actions = np.ascontiguousarray(states, dtype=float), np.asarray(actions)
        if actions.ndim != 1 or states.shape != (len(actions), self.dim):
            raise UsageError(
                f"Expected states of shape (n, {self.dim}) and n actions, "
                f"not {states.shape} and {actions.shape}."
            )
        if len(actions) and (
            actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= self.n_actions
        ):
            raise UsageError(f"Actions must be integers from 0 to {self.n_actions - 1}.")
        following = self.move(states, actions.astype(np.int64, copy=False), rng)
        return following, *self.outcome(following)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        # Starts have their own stream, so agents that share a seed share every episode's start.
        if seed is not None or self._state is None:
            self._start_rng = np.random.default_rng(self.np_random.integers(2**63))
        self._state, self._steps = self.start(1, self._start_rng), 0
        return self._state[0].copy(), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self._state is None:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        if action not in range(self.n_actions):
            raise UsageError(f"Actions must be integers from 0 to {self.n_actions - 1}, not {action!r}.")
        self._state = self.move(self._state, np.array([int(action)]), self.np_random)
        self._steps += 1
        rewards, ended = self.outcome(self._state)
        return self._state[0].copy(), float(rewards[0]), bool(ended[0]), self._steps >= self.cap, {}
