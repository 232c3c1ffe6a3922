"""Gymnasium's toy-text environments, read from the transition tables that they publish."""

from typing import Any

import gymnasium
import numpy as np

from kwikcheck.errors import UsageError
from kwikcheck.worlds.finite.world import FiniteWorld


def from_gymnasium(environment: Any, **options: Any) -> FiniteWorld:
    """The world of an environment, or of its id. Termination leads to one more state, which absorbs."""
    if isinstance(environment, str):
        try:
            environment = gymnasium.make(environment, **options)
        except gymnasium.error.Error as error:
            raise UsageError(f"Gymnasium cannot make {environment!r}: {error}") from error
    inner = environment.unwrapped
    name = inner.spec.id if inner.spec else type(inner).__name__
    if not (hasattr(inner, "P") and hasattr(inner, "initial_state_distrib")):
        raise UsageError(
            f"{name} has no transition table `P` and `initial_state_distrib`, so no exact values."
        )
    ended, n_actions = len(inner.P), len(inner.P[0])
    transitions, rewards = np.zeros((ended + 1, n_actions, ended + 1)), np.zeros((ended + 1, n_actions))
    transitions[ended, :, ended] = 1.0
    for state, action in np.ndindex(ended, n_actions):
        for chance, successor, reward, terminated in inner.P[state][action]:
            transitions[state, action, ended if terminated else successor] += chance
            rewards[state, action] += chance * reward
    shift, scale = min(0.0, float(rewards.min())), max(1.0, float(np.ptp(rewards)))
    start = np.append(inner.initial_state_distrib, 0.0)
    return FiniteWorld.of(
        transitions, (rewards - shift) / scale, start, name=name, reward_scale=scale, reward_shift=shift
    )
