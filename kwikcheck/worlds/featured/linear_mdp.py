"""The linear MDP of Jin, Yang, Wang and Jordan 2020, Assumption A, with the same μ and θ at every step.

The law of the next state is features[s, a] @ μ, and the reward is features[s, a] @ θ. Feature vectors have
norm at most 1, and θ at most √dim. So has μ @ V, for any values V in [−1, 1]. The paper prints that for V = 1
alone, but its Lemma B.1 uses it for all.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.worlds.featured.blueprint import Blueprint
from kwikcheck.worlds.featured.building import ROTATIONS, drawn_pairs, require_norm, rotation, shaped, tidied
from kwikcheck.worlds.featured.parts import Choice, Laws, Levels, in_unit_ball
from kwikcheck.worlds.finite.world import FiniteWorld

_MOST_ENUMERATED, _ASCENTS = 12, 20  # states; and steps towards the worst values, where there are more


def linear_mdp(features: Any, mu: Any, theta: Any, reward_noise: str = "none") -> FiniteWorld:
    features = shaped("features", features, n_states=None, n_actions=None, dim=None)
    n_states, _, dim = features.shape
    mu, theta = shaped("mu", mu, dim=dim, n_states=n_states), shaped("theta", theta, dim=dim)
    require_norm("each feature vector", features, 1)
    require_norm("theta", theta, math.sqrt(dim))
    require_norm("mu @ V, for any values V in [-1, 1],", _worst_values(mu) @ mu.T, math.sqrt(dim))
    return _world(features, mu, theta, reward_noise)


def _worst_values(mu: Floats) -> Floats:
    """The norm of μ @ V is convex, so it peaks at a corner: all of them, or for many states local peaks."""
    if (n_states := mu.shape[1]) <= _MOST_ENUMERATED:
        return np.asarray(1.0 - 2 * (np.arange(2**n_states)[:, None] >> np.arange(n_states) & 1))
    values = np.sign(np.vstack([np.ones(n_states), mu, mu.T @ mu]))
    for _ in range(_ASCENTS):
        values = np.sign(values @ mu.T @ mu)
    return np.asarray(values)


def _world(features: Floats, mu: Floats, theta: Floats, reward_noise: str) -> FiniteWorld:
    _, n_actions, dim = features.shape
    return FiniteWorld.of(
        tidied(features @ mu),
        tidied(features @ theta),
        bernoulli=drawn_pairs(reward_noise, n_actions),
        name="linear MDP",
        structure={"dim": dim, "features": features},
        hidden={"theta": theta.tolist(), "mu": mu.tolist()},
    )


@dataclass(frozen=True, eq=False)
class LinearMdp(Blueprint):
    """Each pair is a mixture of `dim` pure ones, seen in a rotated basis."""

    weights: Annotated[Floats, Laws("n_states", "n_actions", "dim")]
    laws: Annotated[Floats, Laws("dim", "n_states")]
    pays: Annotated[Floats, Levels("dim")]
    basis: Annotated[int, ROTATIONS]
    reward_noise: Annotated[str, Choice(("none",))]  # the paper's rewards are certain

    words = "linear MDP (Jin, Yang, Wang and Jordan 2020, Assumption A)"
    ranges = {"horizon": (1, 10), "n_states": (2, 10), "n_actions": (2, 4), "dim": (2, 8)}
    settings = ("known_rewards", "reward_noise", "keeps_plans")
    built_axes = ("n_states", "n_actions", "n_states")
    build = linear_mdp

    def world(self) -> FiniteWorld:
        turn = rotation(self.basis, len(self.pays))
        features = in_unit_ball(self.weights @ turn.T)
        return _world(features, turn @ self.laws, turn @ self.pays, self.reward_noise)
