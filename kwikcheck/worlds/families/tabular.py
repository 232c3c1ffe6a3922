"""Finite states, with any law over the next one at each pair."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats, pieces
from kwikcheck.worlds.families.base import (
    Coin,
    Indexes,
    Labels,
    Start,
    Values,
    World,
    any_scale,
    at_each_input,
    first_equal,
    with_row,
    with_width,
)
from kwikcheck.worlds.families.noise import Categorical
from kwikcheck.worlds.families.pairs import Pairs, distinct_pairs

_SMALLEST_CHANCE = 1e-12


def _law(kind: str, n_states: int, rng: np.random.Generator) -> Floats:
    """Weights, not yet normalised."""
    weights = np.zeros(n_states)
    support = (n_states, 2, int(rng.integers(2, n_states + 2)))[rng.integers(3)]
    match kind:
        case "fair coin":
            weights[:2] = 1
        case "even":
            weights[:] = 1
        case "certain":
            weights[0] = 1
        case "skewed":
            weights[:support] = 10 ** -(3.5 * rng.random() ** 2) / min(support, n_states)
            weights[0] = 1
        case _:
            weights[:support] = rng.exponential(size=min(support, n_states)) ** rng.uniform(0.5, 3)
    return weights


class Tabular(Pairs):
    """`wanted` holds weights, and a pair's law is its weights over their sum."""

    name = "tabular"
    ranges = {"n_states": (2, 30), "n_actions": (1, 4)}
    truths = ("fair coin", "fair coin", "even", "even", "certain", "skewed", "skewed", "random")
    default_metric = "l1"

    def start(self, values: Values, start: Start, rng: np.random.Generator) -> World:
        spec = {name: values[name] for name in self.ranges}
        states, actions = distinct_pairs(spec, start, rng)
        return self.legal(
            World(spec, states, actions, self._laws(start.truth, len(states), spec["n_states"], rng))
        )

    def _laws(self, kind: str, count: int, n_states: int, rng: np.random.Generator) -> Floats:
        """The query's law is of that kind. The others have the same, or it turned, or one of another kind."""
        law, relation = _law(kind, n_states, rng), rng.random()
        law = np.roll(law, rng.integers(n_states) * (rng.random() < 0.3))
        other = _law(str(rng.choice(self.truths)), n_states, rng) if relation < 0.25 else law
        turns = np.arange(count)[::-1, None] * (relation > 0.8 or kind == "certain")
        return with_row(other[(np.arange(n_states) - turns) % n_states], -1, law)

    def legal(self, world: World) -> World:
        world = super().legal(world)
        weights = np.maximum(with_width(world.wanted, world.spec["n_states"], 0.0), 0)
        weights[weights < _SMALLEST_CHANCE * weights.max(axis=1, keepdims=True)] = 0
        weights[~weights.any(axis=1), 0] = 1
        laws = (weights / weights.sum(axis=1, keepdims=True))[first_equal(world)]
        return replace(world, wanted=laws, means=laws)

    def with_setting(self, world: World, name: str, value: float, settings: Values) -> World:
        if name == "n_states" and world.wanted.all():  # a law that reaches every state goes on doing so
            world = replace(world, wanted=with_width(world.wanted, int(value), world.wanted[-1].min()))
        return super().with_setting(world, name, value, settings)

    def with_other_truth(self, world: World, rng: np.random.Generator) -> World:
        count, n_states = world.wanted.shape
        same = first_equal(world) == first_equal(world)[-1 if rng.random() < 0.6 else rng.integers(count)]
        places = (same, same, ~same, slice(None))[rng.integers(4)]
        laws, outcome = world.wanted.copy(), rng.integers(n_states)
        match rng.integers(8):
            case 0:
                laws = self._laws(str(rng.choice(self.truths)), count, n_states, rng)
            case 1:
                laws[places] = _law(str(rng.choice(self.truths)), n_states, rng)
            case 2:
                laws[places] = laws[-1] if rng.random() < 0.5 else np.roll(laws[places], 1, axis=1)
            case 3:  # an outcome goes, or comes
                laws[places, outcome] = 0 if laws[-1, outcome] else laws[-1].max() * any_scale(rng)
            case 4:  # flatter, or more peaked
                laws[places] **= np.exp(rng.standard_normal() * any_scale(rng) ** 0.3)
            case 5:
                laws[places] *= np.exp(rng.standard_normal(n_states) * any_scale(rng) ** 0.3)
            case _:
                outcome = rng.choice(np.flatnonzero(laws[-1]))
                laws[places, outcome] *= np.exp(2 * rng.standard_normal() * any_scale(rng) ** 0.4)
        return replace(world, wanted=laws)

    def simpler(self, world: World) -> list[list[Callable[[World], World]]]:
        def of_laws(change: Callable[[Floats], Any]) -> Callable[[World], World]:
            return lambda it: replace(it, wanted=np.broadcast_to(change(it.wanted), it.wanted.shape) * 1.0)

        def in_order(it: World) -> World:
            states, actions = np.divmod(
                np.unique(first_equal(it), return_inverse=True)[1], it.spec["n_actions"]
            )
            return replace(it, states=states, actions=actions)

        rounded = [of_laws(lambda laws, n=n: laws.round(n)) for n in (1, 2, 3)]  # type: ignore[misc]
        plain = [of_laws(lambda laws: np.arange(laws.shape[1]) < 2), of_laws(lambda laws: laws[-1] > 0)]
        return [[of_laws(lambda laws: laws[-1])], plain + rounded, [in_order]]

    def truth_at(self, world: World, states: NDArray[Any], actions: Indexes) -> Floats:
        """A pair that is no input has the query's law."""
        same = (states[:, None] == world.states) & (actions[:, None] == world.actions)
        return np.asarray(world.means[np.where(same.any(axis=1), same.argmax(axis=1), -1)])

    def draw(self, world: World, places: Indexes, rng: np.random.Generator) -> Labels:
        edges = np.cumsum(world.means, axis=1)
        levels = rng.random(len(places)) * edges[places, -1]
        cuts = pieces(len(places), edges.shape[1])
        return np.concatenate([(edges[places[cut]] <= levels[cut, None]).sum(axis=1) for cut in cuts])

    def noise(self, world: World, place: int) -> Categorical | None:
        return Categorical(world.means[place]) if world.means[place].max() < 1 else None

    def is_random(self, world: World) -> bool:
        return bool((world.means.max(axis=1) < 1).any())

    def coin(self, world: World) -> Coin | None:
        """Each law is cut down to its two likeliest outcomes. One that is certain stays so."""
        if world.spec["n_states"] < 2:
            return None
        sides, rows = np.sort(np.argsort(-world.means, kind="stable")[:, :2]), np.arange(len(world))[:, None]
        kept = np.zeros_like(world.means)
        kept[rows, sides] = world.means[rows, sides]
        world = self.legal(replace(world, wanted=kept))
        return Coin(world, sides, world.means[rows, sides][:, 1])

    def as_vectors(self, labels: Any, width: int) -> Floats:
        return np.asarray(np.reshape(labels, (-1, 1)) == np.arange(width), dtype=float)

    def blind_error(self, world: World) -> Floats:
        n_states = world.spec["n_states"]
        return np.asarray((np.arange(n_states) == 0) - 1 / n_states)

    def law_deviation(self, world: World) -> None:
        return None

    def describe(self, world: World) -> str:
        return f"The distribution of the next state is {at_each_input(world.means)}."
