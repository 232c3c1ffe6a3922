"""Finite states, with any law over the next one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kwikcheck.worlds.families.base import (
    QUIET,
    Family,
    Indexes,
    Inputs,
    Sampler,
    Samplers,
    Values,
    World,
    describe_quiet,
    is_quiet,
    numbers,
    picked,
    quiet_part,
)
from kwikcheck.worlds.families.noise import Categorical, Floats


def pairs(spec: Values, layout: Values) -> Inputs:
    """State-action pairs in turn, from the query's on. The far one is left out of the others if it can be."""
    n_states, n_actions = spec["n_states"], spec["n_actions"]
    total = n_states * n_actions
    offsets = np.array([0, *range(1, min(layout["others"], max(total - 2, 1)) + 1), total - 1]) % total
    slow, fast = np.divmod(offsets, n_actions if layout["actions_first"] else n_states)
    states, actions = (slow, fast) if layout["actions_first"] else (fast, slow)
    return Inputs(
        ((states + picked(layout["state"], n_states)) % n_states).tolist(),
        ((actions + picked(layout["action"], n_actions)) % n_actions).tolist(),
    )


PAIR_GENES: dict[str, Sequence[Any]] = {
    "state": (0, 1, 0.5, 0.2),
    "action": (0, 1, 1, 0.34, 0.67),
    "actions_first": (False, True),
}


class Tabular(Family):
    """A pair's law is one law, rotated by an amount that may depend on the pair, or a single state."""

    name = "tabular"
    ranges = {"n_states": (2, 30), "n_actions": (1, 4)}
    default_metric = "l1"

    def genes(self, settings: Values) -> dict[str, Sequence[Any]]:
        return PAIR_GENES | {
            "law": ("uniform", "uniform", "skewed", "skewed", "rare", "geometric", "random"),
            "support": (1000, 1000, 1000, 2, 2, 3, 5, 10, 1),
            "mass": (0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.03, 0.01, 0.003, 0.001, 0.7, 0.9, 0.99),
            "rotation": (0, 0.5, 1),
            "strides": ((0, 0), (1, 1), (0, 1), (1, 0)),
            "law_seed": range(8),
            "quiet": QUIET,
        }

    def themes(self) -> dict[str, list[dict[str, Any]]]:
        uniform = {"law": "uniform", "support": 1000}
        return {
            "noise": [
                *[uniform | {"n_states": min}] * 2,  # most radii are tightest for a fair coin
                uniform | {"n_states": max},
                uniform,
                {"law": "rare"},
                {},
            ],
            "bias": [{"support": 1, "strides": (1, 1)}, {"law": "skewed", "mass": 0.99}],
            "novelty": [{"n_states": min, "n_actions": min}, {"n_states": min}, {}],
        }

    def layout(self, values: Values) -> dict[str, Any]:
        return {name: values[name] for name in (*PAIR_GENES, "others")}

    def world(self, values: Values, layout: Values) -> World:
        n_states = values["n_states"]
        support = min(values["support"], n_states)
        # A rare outcome is one that a run expects to see only a few times.
        mass = min(10 * values["mass"] / values["steps"], 0.5) if values["law"] == "rare" else values["mass"]
        weights = np.zeros(n_states)
        match values["law"]:
            case "skewed" | "rare" if support > 1:
                weights[:support] = [mass, *[(1 - mass) / (support - 1)] * (support - 1)]
            case "geometric":
                weights[:support] = np.maximum(mass ** np.arange(support), 1e-12)
            case "random":
                weights[:support] = np.random.default_rng(values["law_seed"]).exponential(size=support) ** 2
            case _:
                weights[:support] = 1
        law = np.roll(weights / weights.sum(), picked(values["rotation"], n_states))
        spec = {name: values[name] for name in self.ranges}
        quiet = quiet_part(values["quiet"], pairs(spec, layout))
        return World(spec, {"law": law, "strides": values["strides"], **quiet})

    def inputs(self, spec: Values, layout: Values) -> Inputs:
        return pairs(spec, layout)

    def means(self, world: World, inputs: Inputs) -> Floats:
        law = np.asarray(world.truth["law"])
        outcomes = (np.arange(len(law)) - self._rotations(world, inputs)[:, None]) % len(law)
        return np.where(is_quiet(world.truth, inputs)[:, None], outcomes == 0, law[outcomes])

    def noise(self, world: World) -> Categorical:
        return Categorical(np.asarray(world.truth["law"]))

    def sampler(self, world: World, inputs: Inputs, means: Floats) -> Samplers:
        n_states, rotations = world.spec["n_states"], self._rotations(world, inputs)
        loud = ~is_quiet(world.truth, inputs)
        turns, louds = rotations.tolist(), loud.tolist()

        def of_run(draws: Any, rng: np.random.Generator) -> Sampler:
            outcomes = draws.tolist()

            def residuals(steps: Indexes, places: Indexes) -> Floats:
                seen = (draws[steps] * loud[places] + rotations[places]) % n_states
                return np.asarray((seen[:, None] == np.arange(n_states)) - means[places])

            return Sampler(
                lambda step, place: (outcomes[step] * louds[place] + turns[place]) % n_states, residuals
            )

        return of_run

    def blind_error(self, world: World, inputs: Inputs, means: Floats) -> Floats:
        n_states = world.spec["n_states"]
        return np.asarray((np.arange(n_states) == 0) - 1 / n_states)

    def law_deviation(self, world: World, means: Floats) -> None:
        return None

    def describe(self, world: World) -> str:
        rotated = ", rotated from pair to pair" if any(world.truth["strides"]) else " at every pair"
        return (
            f"the next state has the law {numbers(world.truth['law'])}{rotated}{describe_quiet(world.truth)}"
        )

    @staticmethod
    def _rotations(world: World, inputs: Inputs) -> Indexes:
        by_state, by_action = world.truth["strides"]
        return np.asarray(by_state * np.array(inputs.states) + by_action * np.array(inputs.actions))
