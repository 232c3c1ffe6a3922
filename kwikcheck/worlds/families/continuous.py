"""What the families with vector states share: where inputs lie, and additive noise."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from kwikcheck.errors import UsageError
from kwikcheck.worlds.families.base import Family, Inputs, Sampler, Values, World, action_genes, actions_of
from kwikcheck.worlds.families.noise import Floats, Gaussian, TwoPoint

SHARED_RANGES = {"dim": (1, 6), "n_actions": (1, 4), "noise_sd": (0.001, 1.0)}
_LAYOUT_GENES: dict[str, Sequence[Any]] = action_genes() | {
    "query": ("centre", "origin", "far corner", "random", "random"),
    "pattern": ("point", "point", "line", "shell", "cloud", "spread", "grid"),
    "reach": (0.001, 0.003, *np.geomspace(0.006, 1, 24).round(3).tolist(), 0.24, 0.49, 1.0, 1.5, 2.5),
    "heading": ("first axis", "diagonal", "diagonal", "last axis"),
    "layout_seed": range(32),
}


def unit_vector(kind: str, width: int) -> Floats:
    if kind == "diagonal":
        return np.full(width, 1 / math.sqrt(width))
    return np.eye(1, width, 0 if kind == "first axis" else width - 1).ravel()


def on_sphere(rng: np.random.Generator, count: int, width: int) -> Floats:
    points = rng.standard_normal((count, width))
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


class Continuous(Family):
    """States lie in the unit cube, unless a subclass says otherwise."""

    optional = ("out_dim", "noise_bound")
    noises = ("gaussian", "bounded", "none")

    @abstractmethod
    def truth(self, values: Values, spec: dict[str, Any], inputs: Inputs) -> dict[str, Any]:
        """The mean function, as data. A family may add to `spec` here."""

    def genes(self, settings: Values) -> dict[str, Sequence[Any]]:
        skews = (0.5, 0.5, 0.5, 0.2, 0.05, 0.01) if settings["noise"] == "bounded" else (0.5,)
        return _LAYOUT_GENES | {"noise_chance": skews, "output": ("diagonal", "first axis", "last axis")}

    def layout(self, values: Values) -> dict[str, Any]:
        return {name: values[name] for name in (*_LAYOUT_GENES, "others")}

    def world(self, values: Values, layout: Values) -> World:
        spec = {name: values[name] for name in (*self.ranges, "noise")}
        spec["out_dim"] = values.get("out_dim", spec["dim"])
        # Noise within ±b is b-sub-Gaussian (Hoeffding's lemma), so one number serves both names.
        if spec["noise"] != "gaussian":
            size = values.get("noise_bound", spec["noise_sd"]) if spec["noise"] == "bounded" else 0.0
            spec |= {"noise_sd": size, "noise_bound": size}
        truth = self.truth(values, spec, self.inputs(spec, layout))
        return World(spec, truth | {"noise_chance": values["noise_chance"]})

    def inputs(self, spec: Values, layout: Values) -> Inputs:
        dim, count, reach = spec["dim"], layout["others"], layout["reach"]
        rng = np.random.default_rng(layout["layout_seed"])
        query, heading, far = self.landmarks(layout, rng, dim)
        match layout["pattern"]:
            case "point":
                others = np.tile(query + reach * heading, (count, 1))
            case "line":
                others = query + reach * np.linspace(1, 0, count, endpoint=False)[:, None] * heading
            case "shell":
                others = query + reach * on_sphere(rng, count, dim)
            case "cloud":
                others = query + reach * rng.random((count, 1)) * on_sphere(rng, count, dim)
            case _:
                others = self.everywhere(rng, count, dim, evenly=layout["pattern"] == "grid")
        return Inputs(self.confine(np.vstack([query, others, far])), actions_of(layout, spec["n_actions"]))

    def landmarks(self, layout: Values, rng: np.random.Generator, dim: int) -> tuple[Floats, Floats, Floats]:
        """The query, a unit vector that leads from it into the domain, and a state far from it."""
        corners = {"centre": 0.5, "origin": 0.0, "far corner": 1.0}
        query = np.full(dim, corners[layout["query"]]) if layout["query"] in corners else rng.random(dim)
        low = query <= 0.5
        return query, unit_vector(layout["heading"], dim) * np.where(low, 1, -1), low.astype(float)

    def everywhere(self, rng: np.random.Generator, count: int, dim: int, evenly: bool) -> Floats:
        side = int(count ** (1 / dim) + 1e-9)
        if not evenly or side < 2:
            return rng.random((count, dim)).round() if evenly else rng.random((count, dim))
        return np.asarray((np.arange(count)[:, None] // side ** np.arange(dim) % side) / (side - 1))

    def confine(self, states: Floats) -> Floats:
        return np.clip(states, 0, 1)

    def noise(self, world: World) -> Gaussian | TwoPoint | None:
        spec = world.spec
        if spec["noise"] == "bounded":
            return TwoPoint(spec["noise_bound"], world.truth["noise_chance"], spec["out_dim"])
        return Gaussian(spec["noise_sd"], spec["out_dim"]) if spec["noise"] == "gaussian" else None

    def sampler(
        self, world: World, inputs: Inputs, means: Floats, draws: Any, rng: np.random.Generator
    ) -> Sampler:
        if draws is None:
            return Sampler(lambda step, place: means[place].copy(), lambda steps, places: 0 * means[places])
        return Sampler(lambda step, place: means[place] + draws[step], lambda steps, places: draws[steps])

    def law_deviation(self, world: World, means: Floats) -> float:
        if world.spec["noise"] != "gaussian":
            raise UsageError(
                "The l1 and tv metrics compare Gaussian laws here. With other noise use l2 or linf."
            )
        return float(world.spec["noise_sd"])
