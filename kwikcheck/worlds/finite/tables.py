"""An MDP's whole tables, in the form in which a search edits them. Every run starts in state 0."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.planning.exact import reachable
from kwikcheck.planning.mdp import Integers
from kwikcheck.worlds.finite.world import FiniteWorld


@dataclass
class Tables:
    transitions: Floats  # (S, A, S)
    rewards: Floats  # (S, A), from 0 to 1 whatever the world's range
    noisy: Any  # (S, A): whether the pair pays 0 or 1, and not its mean

    @classmethod
    def of(cls, world: FiniteWorld) -> "Tables":
        return cls(world.mdp.transitions.copy(), world.levels.copy(), world.noisy.copy())

    @property
    def n_states(self) -> int:
        return len(self.rewards)

    @property
    def n_actions(self) -> int:
        return int(self.rewards.shape[1])

    def take(self, states: Any, actions: Any) -> None:
        """Each pair becomes a copy of the one that these indices give it. Successors keep their numbers."""
        self.transitions, self.rewards, self.noisy = (
            table[states, actions] for table in (self.transitions, self.rewards, self.noisy)
        )

    def take_actions(self, actions: Any) -> None:
        """`actions` lists the old actions to have: in every state, or in a row for each."""
        self.take(np.arange(self.n_states)[:, None], np.asarray(actions))

    def take_states(self, states: Any) -> None:
        """Keep or copy these states. Moves into any that is left out are lost."""
        self.take(np.asarray(states)[:, None], np.arange(self.n_actions))
        self.transitions = self.transitions[:, :, states]

    def remove_state(self, state: int, action: int | None = None) -> None:
        """Moves into it go on as its `action` would, or else to the start."""
        others = np.delete(np.arange(self.n_states), state)
        onward = np.zeros(len(others)) if action is None else self.transitions[state, action, others]
        onward = onward / onward.sum() if onward.any() else 1.0 * (others == others[0])
        inward = self.transitions[others, :, state]
        self.take_states(others)
        self.transitions += inward[:, :, None] * onward

    def make_certain(self, pairs: Any = ...) -> None:
        self.transitions[pairs] = np.eye(self.n_states)[self.transitions[pairs].argmax(axis=-1)]

    def reachable(self, moves: int | None = None) -> Integers:
        return reachable(self.transitions.any(axis=1), moves)
