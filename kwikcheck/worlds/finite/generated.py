"""Random, factored and grid MDPs, each fixed by its seed."""

from typing import Any

import numpy as np

from kwikcheck.errors import UsageError
from kwikcheck.worlds.finite.world import FiniteWorld

MAX_FACTORS = 10


def random_mdp(
    n_states: int = 10, n_actions: int = 5, branching: int | None = None, seed: int = 0
) -> FiniteWorld:
    """Uniform mean rewards and laws. With `branching`, a sparse MDP with that many successors a pair."""
    rng = np.random.default_rng(seed)
    rewards = rng.random((n_states, n_actions))
    if branching is None:
        transitions = rng.dirichlet(np.ones(n_states), size=rewards.shape)
    else:
        chances = rng.dirichlet(np.ones(branching), size=rewards.size)
        transitions = _sparse(rng.integers(n_states, size=chances.shape), chances, n_states)
    return FiniteWorld.of(transitions, rewards, bernoulli=True, name="random")


def factored_mdp(n_factors: int = 3, n_actions: int = 2, seed: int = 0) -> FiniteWorld:
    """A ring of bits, each depending on itself and the one before. The reward is the share that are on.

    A state is its bits read in C order. Agents are told `factor_sizes` and `parents[action][factor]`.
    """
    if not 1 <= n_factors <= MAX_FACTORS:
        raise UsageError(f"n_factors must be from 1 to {MAX_FACTORS}, not {n_factors}.")
    sizes, n_states = (2,) * n_factors, 2**n_factors
    bits = np.array(np.unravel_index(np.arange(n_states), sizes))
    tables = np.random.default_rng(seed).beta(0.5, 0.5, size=(n_factors, 2, 2, n_actions))
    transitions = np.ones((n_states, n_actions, n_states))
    for factor in range(n_factors):
        on = tables[factor, bits[factor - 1], bits[factor]][:, :, None]
        transitions *= np.where(bits[factor], on, 1 - on)
    parents = [sorted({(factor - 1) % n_factors, factor}) for factor in range(n_factors)]
    structure = {"factor_sizes": list(sizes), "parents": [parents] * n_actions}
    rewards = np.repeat(bits.mean(axis=0)[:, None], n_actions, axis=1)
    return FiniteWorld.of(transitions, rewards, name="factored", structure=structure)


def grid(size: int = 10, slip: float = 0.2) -> FiniteWorld:
    """A square walked from one corner. The far corner pays 1. A move goes sideways with chance `slip`."""
    row, column = np.divmod(np.arange(size * size)[:, None], size)
    down, across = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])
    landing = np.clip(row + down, 0, size - 1) * size + np.clip(column + across, 0, size - 1)
    directions = (np.arange(4)[:, None] + np.array([0, 1, 3])) % 4
    successors = landing[:, directions].reshape(-1, 3)
    chances = np.broadcast_to([1 - slip, slip / 2, slip / 2], successors.shape)
    rewards = np.zeros((size * size, 4))
    rewards[-1] = 1.0
    return FiniteWorld.of(_sparse(successors, chances, size * size), rewards, name="grid")


def _sparse(successors: np.ndarray, chances: np.ndarray, n_states: int) -> Any:
    from scipy.sparse import csr_array

    pairs = np.repeat(np.arange(len(successors)), successors.shape[1])
    return csr_array((chances.ravel(), (pairs, successors.ravel())), shape=(len(successors), n_states))
