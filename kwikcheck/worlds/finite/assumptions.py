"""What a claim assumes of its MDPs, and how any tables are made to meet that."""

from dataclasses import dataclass, replace

import numpy as np

from kwikcheck.planning.exact import communicates, reachable
from kwikcheck.planning.mdp import MDP
from kwikcheck.worlds.finite.shapes import MOST_DENSE, Design, build
from kwikcheck.worlds.finite.tables import Tables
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

    @property
    def may_be_large(self) -> bool:
        return self.n_states[1] ** 2 * self.n_actions[1] > MOST_DENSE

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

    def built(self, design: Design) -> FiniteWorld:
        """The world of a design of a free shape. A large one meets the assumptions as it is."""
        if not design.is_large:
            return self.world(Tables.of(build(design)))
        takes_turns = self.shape == "bandit" and self.communicating
        return build(replace(design, shape="ring") if takes_turns else design, self.communicating)

    def _make_bandit(self, tables: Tables) -> None:
        """Every state has the arms of state 0. States that must communicate take turns."""
        tables.take(np.zeros((tables.n_states, 1), dtype=int), np.arange(tables.n_actions))
        following = np.roll(np.arange(tables.n_states), -1) * self.communicating
        tables.transitions[:] = np.eye(tables.n_states)[following][:, None]


def _connect(tables: Tables, chance: float) -> None:
    """While some state cannot reach the next, give its last action this chance of going there."""
    while not communicates(MDP(tables.transitions, tables.rewards)):
        edges = np.asarray(tables.transitions.any(axis=1))
        for state in range(tables.n_states):
            following = (state + 1) % tables.n_states
            if not edges[state, following] and following not in reachable(edges, start=state):
                tables.transitions[state, -1] *= 1 - chance
                tables.transitions[state, -1, following] += chance
                edges[state] = tables.transitions[state].any(axis=0)
