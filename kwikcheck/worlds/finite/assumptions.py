"""What a claim assumes of its MDPs, and how any tables are made to meet that."""

from dataclasses import dataclass

import numpy as np

from kwikcheck.planning.exact import communicates
from kwikcheck.planning.mdp import MDP
from kwikcheck.worlds.finite.tables import Tables, reachable
from kwikcheck.worlds.finite.world import FiniteWorld

FREE_SHAPES = (None, "bandit", "maze", "random")  # each of the others is one design, of which numbers vary
_SMALLEST_CHANCE = 1e-7
_LEAK = 0.1


@dataclass(frozen=True)
class Assumptions:
    """None assumes nothing."""

    n_states: tuple[int, int] = (2, 10)
    n_actions: tuple[int, int] = (2, 4)
    shape: str | None = None
    order: str | None = None
    reward_noise: str | None = None
    communicating: bool = False

    @property
    def any_moves(self) -> bool:
        return self.shape in (None, "random")

    def world(self, tables: Tables) -> FiniteWorld:
        """The tables, changed as far as it takes. Their size and `order` are left to the caller."""
        tables.rewards = np.clip(tables.rewards, 0.0, 1.0)
        if self.shape == "bandit":
            self._make_bandit(tables)
        elif self.shape == "maze":
            tables.make_certain()
        tables.transitions[tables.transitions < _SMALLEST_CHANCE] = 0.0
        tables.transitions /= tables.transitions.sum(axis=2, keepdims=True)
        if self.communicating:
            _connect(tables, 1.0 if self.shape == "maze" else _LEAK)
        if self.reward_noise == "mixed":
            tables.noisy = np.arange(tables.n_actions) == tables.noisy.argmax(axis=1)[:, None]
        elif self.reward_noise:
            tables.noisy[:] = self.reward_noise == "bernoulli"
        name = self.shape or "searched"
        return FiniteWorld.of(tables.transitions, tables.rewards, bernoulli=tables.noisy, name=name)

    def _make_bandit(self, tables: Tables) -> None:
        """Every state has the arms of state 0. States that must communicate take turns."""
        tables.take(np.zeros((tables.n_states, 1), dtype=int), np.arange(tables.n_actions))
        following = np.roll(np.arange(tables.n_states), -1) * self.communicating
        tables.transitions[:] = np.eye(tables.n_states)[following][:, None]


def _connect(tables: Tables, chance: float) -> None:
    """While some state cannot reach the next, give its last action this chance of going there."""
    while not communicates(MDP(tables.transitions, tables.rewards)):
        for state in range(tables.n_states):
            if (following := (state + 1) % tables.n_states) not in reachable(tables.transitions, start=state):
                tables.transitions[state, -1] *= 1 - chance
                tables.transitions[state, -1, following] += chance
