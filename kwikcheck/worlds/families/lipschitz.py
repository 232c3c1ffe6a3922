"""Means in the unit cube that are Lipschitz in the whole state, or output by output in its parents."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kwikcheck.worlds.families.base import Inputs, Values, World, numbers
from kwikcheck.worlds.families.continuous import SHARED_RANGES, Continuous, signs, unit_vector
from kwikcheck.worlds.families.noise import Floats


def _rise(truth: Values, offsets: Floats, lipschitz: float) -> Floats:
    """A function of the offset from the centre, with slope at most `lipschitz`."""
    distance, width = np.linalg.norm(offsets, axis=1), truth["width"]
    heights = {
        "flat": lambda: 0 * distance,
        "cone": lambda: distance,
        "spike": lambda: np.minimum(distance, width),
        "ridges": lambda: width - np.abs(distance % (2 * width) - width),
        "ramp": lambda: offsets.sum(axis=1) / np.sqrt(offsets.shape[1]),
    }
    return np.asarray(lipschitz * heights[truth["shape"]]())


class Lipschitz(Continuous):
    """Clipping to the cube is a projection, so it keeps the Lipschitz constant."""

    name = "lipschitz"
    ranges = SHARED_RANGES | {"lipschitz": (0.1, 10.0)}

    def genes(self, settings: Values) -> dict[str, Sequence[Any]]:
        return super().genes(settings) | {
            "shape": ("flat", "cone", "cone", "cone", "spike", "ridges", "ramp"),
            "level": (0.0, 1.0, 0.5),
            "width": (0.1, 0.01, 0.03, 0.3),
        }

    def themes(self) -> dict[str, list[dict[str, Any]]]:
        noisy = {"noise_sd": max, "noise_bound": max, "lipschitz": min}
        steep = {"noise_sd": min, "noise_bound": min, "shape": "cone"}
        return {
            "noise": [noisy | {"dim": min}, noisy | {"dim": max}, noisy, {"noise_sd": min}, {}],
            "bias": [
                steep | {"pattern": "point", "other_actions": "same"},
                steep | {"pattern": "point", "other_actions": "same", "lipschitz": min, "n_actions": max},
                steep | {"pattern": "spread", "others": 60, "lipschitz": min},
                steep | {"lipschitz": max},
                steep,
            ],
            "novelty": [{"dim": min, "n_actions": min, "lipschitz": min, "pattern": "grid"}, {"dim": min}],
        }

    def truth(self, values: Values, spec: dict[str, Any], inputs: Inputs) -> dict[str, Any]:
        names = ("shape", "level", "width", "output")
        return {name: values[name] for name in names} | {"centre": inputs.states[0]}

    def means(self, world: World, inputs: Inputs) -> Floats:
        truth, actions = world.truth, np.array(inputs.actions)
        rises = self._rises(world, inputs.states - np.asarray(truth["centre"]), actions)
        means = np.clip(truth["level"] + (-rises if truth["level"] == 1 else rises), 0, 1)
        return np.asarray(np.where(signs(world, inputs) < 0, 1 - means, means))

    def _rises(self, world: World, offsets: Floats, actions: Any) -> Floats:
        direction = unit_vector(world.truth["output"], world.spec["out_dim"])
        return np.outer(_rise(world.truth, offsets, world.spec["lipschitz"]), direction)

    def slope(self, spec: Values) -> float:
        return float(spec["lipschitz"])

    def blind_error(self, world: World, inputs: Inputs, means: Floats) -> Floats:
        return np.full(world.spec["out_dim"], 0.5)

    def describe_mean(self, world: World) -> str:
        truth = world.truth
        if truth["shape"] == "flat":
            return f"every output's mean is {truth['level']:g}"
        shape = {"ridges": "set of ridges"}.get(truth["shape"], truth["shape"])
        centre = numbers(truth["centre"])
        return f"the mean is a {shape} of the full slope, which is {truth['level']:g} at {centre}"


class Factored(Lipschitz):
    name = "factored"

    def genes(self, settings: Values) -> dict[str, Sequence[Any]]:
        return super().genes(settings) | {
            "graph": ("own", "full", "chain", "first", "shifted", "random", "random")
        }

    def truth(self, values: Values, spec: dict[str, Any], inputs: Inputs) -> dict[str, Any]:
        dim, rng = spec["dim"], np.random.default_rng(values["layout_seed"])

        def parents(action: int, output: int) -> list[int]:
            chosen = {
                "own": [output],
                "full": list(range(dim)),
                "chain": [output, output + 1],
                "first": [0],
                "shifted": [output + action + 1],
                "random": rng.integers(dim, size=rng.integers(1, 4)).tolist(),
            }[values["graph"]]
            return sorted({parent % dim for parent in chosen})

        spec["parents"] = [[parents(a, j) for j in range(spec["out_dim"])] for a in range(spec["n_actions"])]
        spec["max_parents"] = max(len(each) for outputs in spec["parents"] for each in outputs)
        return super().truth(values, spec, inputs)

    def _rises(self, world: World, offsets: Floats, actions: Any) -> Floats:
        rises = np.empty((len(actions), world.spec["out_dim"]))
        for action in np.unique(actions):
            rows = actions == action
            for output, parents in enumerate(world.spec["parents"][action]):
                rises[rows, output] = _rise(world.truth, offsets[rows][:, parents], world.spec["lipschitz"])
        return rises
