"""Many copies of a world stepped by one call: what `gymnasium.make_vec` returns."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from kwikcheck.prior import Array
from kwikcheck.worlds.control.base import Actions, ControlWorld, Flags


class Batch(VectorEnv[Array, Actions, Any]):
    """A copy whose episode is over restarts on its next step, with reward 0."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, world: ControlWorld, num_envs: int) -> None:
        self.world, self.num_envs = world, num_envs
        self.single_observation_space = self.world.observation_space
        self.single_action_space = self.world.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._states: Array | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._states = self.world.start(self.num_envs, self.np_random)
        self._steps = np.zeros(self.num_envs, dtype=np.int64)
        self._over = np.empty(0, dtype=np.intp)
        return self._states.copy(), {}

    def step(self, actions: Actions) -> tuple[Array, Array, Flags, Flags, dict[str, Any]]:
        if self._states is None:
            raise ResetNeeded("Call reset() before step().")
        self._states, rewards, ended = self.world.simulate(self._states, actions, self.np_random)
        self._steps += 1
        if len(over := self._over):
            self._states[over] = self.world.start(len(over), self.np_random)
            self._steps[over], rewards[over], ended[over] = 0, 0.0, False
        truncated = self._steps >= self.world.cap
        self._over = np.flatnonzero(ended | truncated)
        return self._states.copy(), rewards, ended, truncated, {}
