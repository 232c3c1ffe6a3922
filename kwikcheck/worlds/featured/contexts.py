"""Bandits whose state is a context, and the adversaries that pick it from the past."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any, ClassVar

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.planning.mdp import from_successors
from kwikcheck.settings import Range, positive
from kwikcheck.worlds.featured.blueprint import Blueprint
from kwikcheck.worlds.featured.building import require_norm, shaped
from kwikcheck.worlds.featured.parts import Choice, Counts, Number, Vectors
from kwikcheck.worlds.finite.shapes import MOST_DENSE
from kwikcheck.worlds.finite.world import FiniteWorld

RULES = {  # how the next context is picked, once the present one has had its stay
    "random": "at random",
    "turns": "in turn",
    "losses": "in turn, but a context is kept while the agent's latest action there was not the best",
    "luck": "as the one where the noise so far has most hidden the worth of the best action",
}
_CONTEXTS_KEPT = 16
CONTEXTUAL_SIZES: dict[str, Range] = {
    "horizon": (1, 1),
    "n_states": (1, 8),
    "n_actions": (2, 12),
    "dim": (1, 8),
}


@dataclass(frozen=True)
class Adversary:
    rule: str
    stays: tuple[int, ...]  # the steps for which each context is shown, once it is picked

    def __str__(self) -> str:
        stays = f" Once picked, they stay for {', '.join(map(str, self.stays))} steps." * (
            max(self.stays) > 1
        )
        return f"Contexts are picked {RULES[self.rule]}.{stays}"

    def playing(self, world: FiniteWorld, stepping: Any) -> "_Picking":
        """For one run. `stepping` is the world, or a copy of it whose noise is tilted."""
        return _Picking(self, world, stepping)


class _Picking:
    """It sees the past, and never the coming noise or the agent's next draw."""

    def __init__(self, adversary: Adversary, world: FiniteWorld, stepping: Any) -> None:
        means, features = world.mdp.rewards, world.structure["features"]
        self._rule, self._stays, self._step = adversary.rule, adversary.stays, stepping.step
        self._means, self._best = means.tolist(), means.max(axis=1).tolist()
        bests = features[np.arange(len(means)), means.argmax(axis=1)].T
        self._overlaps = lru_cache(_CONTEXTS_KEPT)(lambda state: features[state] @ bests)
        self._luck = np.zeros(len(means))  # the noise so far, along the best action of each context
        self._context, self._left, self._has_lost = 0, adversary.stays[0], False

    def reset(self, draw: float) -> int:
        if not self._left:
            if self._rule == "luck":
                self._context = int(self._luck.argmin())
            elif not (self._rule == "losses" and self._has_lost):
                self._context = (self._context + 1) % len(self._stays)
            self._left = self._stays[self._context]
        self._left -= 1
        return self._context

    def step(self, state: int, action: int, move_draw: float, reward_draw: float) -> tuple[float, int]:
        reward, following = self._step(state, action, move_draw, reward_draw)
        mean = self._means[state][action]
        self._has_lost = mean < self._best[state]
        if self._rule == "luck":
            self._luck += (reward - mean) * self._overlaps(state)[action]
        return reward, following


def scores_of(features: Any, theta: Any, norm_bound: float) -> tuple[Floats, dict[str, Any]]:
    """features @ θ, and what a bandit on those scores tells and hides."""
    features = shaped("features", features, n_states=None, n_actions=None, dim=None)
    theta, norm_bound = shaped("theta", theta, dim=features.shape[2]), positive("norm_bound", norm_bound)
    require_norm("each feature vector", features, 1)
    require_norm("theta", theta, norm_bound)
    structure = {"dim": len(theta), "features": features, "norm_bound": norm_bound}
    scores = np.clip(features @ theta, -norm_bound, norm_bound)
    return scores, {"structure": structure, "hidden": {"theta": theta.tolist()}}


def contextual(means: Floats, **details: Any) -> FiniteWorld:
    """Each step is an episode, which ends in the context that it began in. Contexts are equally likely."""
    n_states, n_actions = means.shape
    if n_states**2 * n_actions > MOST_DENSE:
        transitions = from_successors(np.indices((n_states, n_actions, 1))[0], np.ones(means.shape))
    else:
        transitions = np.repeat(np.eye(n_states)[:, None], n_actions, axis=1)
    return FiniteWorld.of(transitions, means, np.full(n_states, 1 / n_states), horizon=1, **details)


@dataclass(frozen=True, eq=False)
class ContextualBandit(Blueprint):
    features: Annotated[Floats, Vectors("n_states", "n_actions", "dim")]
    direction: Annotated[Floats, Vectors("dim")]  # θ over norm_bound
    norm_bound: Annotated[float, Number()]
    contexts: Annotated[str, Choice(tuple(RULES))]
    stays: Annotated[Floats, Counts("n_states")]

    limits: ClassVar[Mapping[str, Range]] = {"horizon": (1, 1)}
    settings = ("contexts",)

    @property
    def theta(self) -> Floats:
        return self.norm_bound * self.direction

    def with_adversary(self, world: FiniteWorld) -> FiniteWorld:
        if self.contexts == "random" or len(self.stays) == 1:
            return world
        return replace(world, adversary=Adversary(self.contexts, tuple(map(int, self.stays))))
