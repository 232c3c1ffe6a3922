"""A finite class of hypotheses, one of which is the truth."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.errors import UsageError
from kwikcheck.worlds.families.base import (
    Coin,
    Indexes,
    Labels,
    Start,
    Values,
    World,
    any_scale,
    at_each_input,
)
from kwikcheck.worlds.families.noise import Categorical
from kwikcheck.worlds.families.pairs import Pairs, distinct_pairs

_SIZES = ("n_hypotheses", "n_states", "n_actions")


def _with_table(world: World, table: Floats) -> World:
    return replace(world, spec=world.spec | {"hypotheses": table})


class Finite(Pairs):
    """`spec.hypotheses[h, state, action]` is in [0, 1]. A sample is the truth, or a label of that mean."""

    name = "finite"
    ranges = {"n_hypotheses": (2, 30), "n_states": (2, 30), "n_actions": (1, 4)}
    noises = ("none", "bernoulli")
    table_axes = _SIZES
    truths = ("indicators", "indicators", "thresholds", "binary", "constants", "two constants", "random")

    def start(self, values: Values, start: Start, rng: np.random.Generator) -> World:
        spec = {name: values[name] for name in (*self.ranges, "noise")}
        states, actions = distinct_pairs(spec, start, rng)
        true_one = (0, spec["n_hypotheses"] - 1, int(rng.integers(spec["n_hypotheses"])))[rng.integers(3)]
        world = World(spec, states, actions, np.zeros((len(states), 1)), source=true_one)
        return self.legal(_with_table(world, self._table(start.truth, world, rng)))

    def _table(self, kind: str, world: World, rng: np.random.Generator) -> Floats:
        """Rivals are ranked, and pairs numbered as they are listed, so that an input can rule out
        just one.
        """
        shape = count, *_ = tuple(world.spec[name] for name in _SIZES)
        turn = np.full(shape[1:], len(world))
        turn[world.states, world.actions] = np.arange(len(world))
        rank = ((np.arange(count) - world.source - 1) % count)[:, None, None] + 0 * turn
        tables: dict[str, Callable[[], Any]] = {
            "indicators": lambda: (rank == turn) & (rank < count - 1),
            "thresholds": lambda: rank <= turn,
            "binary": lambda: rng.random(shape) < 0.5,
            "constants": lambda: rank / max(count - 1, 1),
            "two constants": lambda: rank < count - 1,
            "random": lambda: rng.random(shape),
        }
        gap = 1.0 if rng.random() < 0.25 else 0.02 ** rng.random()
        level = (0.5, 0.5, 0.0, rng.random())[rng.integers(4)]
        return np.asarray(level * (1 - gap) + gap * tables[kind]())

    def legal(self, world: World) -> World:
        world, table = super().legal(world), world.spec["hypotheses"]
        shape = tuple(world.spec[name] for name in _SIZES)
        if table.shape != shape:
            table = table[
                np.ix_(*(np.arange(new) % old for new, old in zip(shape, table.shape, strict=True)))
            ]
        world = replace(_with_table(world, np.clip(table, 0, 1)), source=min(world.source, shape[0] - 1))
        return replace(world, means=self.truth_at(world, world.states, world.actions))

    def with_other_truth(self, world: World, rng: np.random.Generator) -> World:
        table, step = world.spec["hypotheses"].copy(), rng.standard_normal() * any_scale(rng) ** 0.4
        truth, place = table[world.source].copy(), -1 if rng.random() < 0.4 else rng.integers(len(world))
        pair = world.states[place], world.actions[place]
        which = (world.source, rng.integers(len(table)), np.arange(len(table)) != world.source)[
            rng.integers(3)
        ]
        match rng.integers(7):
            case 0:
                table = self._table(str(rng.choice(self.truths)), world, rng)
            case 1:
                return replace(world, source=int(rng.integers(len(table))))
            case 2:
                table = truth + (table - truth) * np.exp(step)
            case 3:
                table += step / 2
            case 4:
                table[which] += step / 2
            case 5:
                table[which, *pair] = (0.0, 1.0, truth[pair])[rng.integers(3)]
            case _:
                table[which, *pair] += step
        return _with_table(world, table)

    def simpler(self, world: World) -> list[list[Callable[[World], World]]]:
        return [[lambda it, n=n: _with_table(it, it.spec["hypotheses"].round(n)) for n in (0, 1, 2)]]  # type: ignore[misc]

    def truth_at(self, world: World, states: NDArray[Any], actions: Indexes) -> Floats:
        return np.asarray(world.spec["hypotheses"][world.source, states, actions][:, None])

    def draw(self, world: World, places: Indexes, rng: np.random.Generator) -> Labels:
        means = world.means[places, 0]
        return np.asarray(rng.random(len(places)) < means if self.is_random(world) else means, dtype=float)

    def noise(self, world: World, place: int) -> Categorical | None:
        mean = world.means[place, 0]
        return Categorical(np.array([1 - mean, mean])) if self.is_random(world) and 0 < mean < 1 else None

    def coin(self, world: World) -> Coin | None:
        return (
            Coin(world, np.tile([0.0, 1.0], (len(world), 1)), world.means[:, 0])
            if self.is_random(world)
            else None
        )

    def blind_error(self, world: World) -> Floats:
        return np.array([0.5])

    def law_deviation(self, world: World) -> None:
        raise UsageError("The finite family's truth is one number, not a law: use the metric linf.")

    def describe(self, world: World) -> str:
        return f"The truth is hypothesis {world.source}, whose value is {at_each_input(world.means)}."
