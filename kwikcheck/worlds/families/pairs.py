"""What the families with finitely many states share: their inputs are state-action pairs."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from kwikcheck.worlds.families.base import (
    Family,
    Indexes,
    Start,
    Values,
    World,
    first_equal,
    starting_actions,
    with_row,
)


def distinct_pairs(spec: Values, start: Start, rng: np.random.Generator) -> tuple[Indexes, Indexes]:
    """Pairs that follow on from the query's, by state or by action first, so that none comes twice."""
    n_states, n_actions = spec["n_states"], spec["n_actions"]
    behind = np.arange(min(start.inputs, n_states * n_actions))[::-1]
    if start.actions == "same":
        actions, states = np.divmod(behind, n_states)
    else:
        states, actions = np.divmod(behind, n_actions)
    first_state = (0, 0, n_states - 1, int(rng.integers(n_states)))[rng.integers(4)]
    first_action = starting_actions("same", 1, n_actions, rng)
    return (states + first_state) % n_states, (actions + first_action) % n_actions


class Pairs(Family):
    @abstractmethod
    def legal(self, world: World) -> World:
        spec = world.spec
        return replace(
            world, states=world.states % spec["n_states"], actions=world.actions % spec["n_actions"]
        )

    def moved(self, world: World, place: int, rng: np.random.Generator) -> World:
        """To a pair that is not yet an input, if there is one, or else to any."""
        n_actions = world.spec["n_actions"]
        pairs, taken = np.arange(world.spec["n_states"] * n_actions), world.states * n_actions + world.actions
        free = np.delete(pairs, taken[taken < len(pairs)])
        pair = rng.choice(free) if len(free) and rng.random() < 0.8 else rng.integers(len(free) + len(world))
        states, actions = (
            with_row(world.states, place, pair // n_actions),
            with_row(world.actions, place, pair),
        )
        return replace(world, states=states, actions=actions)

    def copied(self, world: World, copies: int, rng: np.random.Generator) -> World:
        """As far as there are pairs enough."""
        n_states, n_actions = world.spec["n_states"], world.spec["n_actions"]
        own = np.unique(first_equal(world), return_inverse=True)[1]
        copies = max(min(copies, n_states * n_actions // (own.max() + 1)), 1)
        pairs = (own + (own.max() + 1) * np.arange(copies)[:, None]).ravel()
        many = world.take(np.tile(np.arange(len(world)), copies))
        return replace(many, states=pairs // n_actions, actions=pairs % n_actions)

    def everywhere(self, world: World, most: int, rng: np.random.Generator) -> World:
        count = min(world.spec["n_states"] * world.spec["n_actions"], most)
        states, actions = np.divmod(np.arange(count), world.spec["n_actions"])
        return self.legal(replace(world.take(np.full(count, -1)), states=states, actions=actions))
