"""A finite class of hypotheses, one of which is the truth."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kwikcheck.errors import UsageError
from kwikcheck.worlds.families.base import Family, Inputs, Sampler, Samplers, Values, World, picked
from kwikcheck.worlds.families.noise import Floats
from kwikcheck.worlds.families.tabular import PAIR_GENES, pairs


class Finite(Family):
    """`spec.hypotheses[h, state, action]` is in [0, 1]. A sample is the truth, or a label of that mean."""

    name = "finite"
    ranges = {"n_hypotheses": (2, 30), "n_states": (2, 30), "n_actions": (1, 4)}
    noises = ("none", "bernoulli")

    def genes(self, settings: Values) -> dict[str, Sequence[Any]]:
        return PAIR_GENES | {
            "class": ("indicators", "indicators", "thresholds", "binary", "constants", "random"),
            "gap": (1.0,) * 8 + tuple(np.geomspace(1, 0.02, 40).round(3).tolist()),
            "true_one": (1, 1, 0, 0.5, 0.2),
            "class_seed": range(8),
        }

    def themes(self) -> dict[str, list[dict[str, Any]]]:
        return {"noise": [{}], "bias": [{}], "novelty": [{"class": "indicators", "n_states": max}, {}]}

    def layout(self, values: Values) -> dict[str, Any]:
        return {name: values[name] for name in (*PAIR_GENES, "others")}

    def world(self, values: Values, layout: Values) -> World:
        spec = {name: values[name] for name in (*self.ranges, "noise")}
        shape = count, n_states, n_actions = spec["n_hypotheses"], spec["n_states"], spec["n_actions"]
        true_one = picked(values["true_one"], count)
        # Pairs are numbered as they are visited, and the truth comes last, so a query drops one rival only.
        order = pairs(spec, {**layout, "others": n_states * n_actions})
        turn = np.zeros((n_states, n_actions))
        turn[order.states, order.actions] = np.arange(len(order.actions))
        rank = ((np.arange(count) - true_one - 1) % count)[:, None, None]
        rng = np.random.default_rng(values["class_seed"])
        tables: dict[str, Callable[[], Any]] = {
            "indicators": lambda: (rank == turn) & (rank < count - 1),
            "thresholds": lambda: rank <= turn,
            "binary": lambda: rng.random(shape) < 0.5,
            "constants": lambda: np.broadcast_to(rank / max(count - 1, 1), shape),
            "random": lambda: rng.random(shape),
        }
        table = tables[values["class"]]()
        spec["hypotheses"] = 0.5 + values["gap"] * (table - 0.5)
        return World(spec, {"hypothesis": true_one, "class": values["class"]})

    def inputs(self, spec: Values, layout: Values) -> Inputs:
        return pairs(spec, layout)

    def means(self, world: World, inputs: Inputs) -> Floats:
        truth: Floats = np.asarray(world.spec["hypotheses"])[world.truth["hypothesis"]]
        return truth[inputs.states, inputs.actions][:, None]

    def told(self, world: World) -> dict[str, Any]:
        return world.spec | {"hypotheses": np.asarray(world.spec["hypotheses"])}

    def noise(self, world: World) -> None:
        return None

    def sampler(self, world: World, inputs: Inputs, means: Floats) -> Samplers:
        chances, exact = means[:, 0].tolist(), world.spec["noise"] == "none"

        def of_run(draws: Any, rng: np.random.Generator) -> Sampler:
            labels: dict[int, float] = {}

            def sample(step: int, place: int) -> float:
                labels[step] = chances[place] if exact else float(rng.random() < chances[place])
                return labels[step]

            return Sampler(
                sample, lambda steps, places: np.array([[labels[t]] for t in steps]) - means[places]
            )

        return of_run

    def blind_error(self, world: World, inputs: Inputs, means: Floats) -> Floats:
        return np.array([0.5])

    def law_deviation(self, world: World, means: Floats) -> None:
        raise UsageError("The finite family's truth is one number, not a law: use the metric linf.")

    def describe(self, world: World) -> str:
        return (
            f"the truth is hypothesis {world.truth['hypothesis']} of a class of type '{world.truth['class']}'"
        )
