"""What the families with vector states share: where inputs lie, and additive noise."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from kwikcheck.errors import UsageError
from kwikcheck.worlds.families.base import (
    QUIET,
    Family,
    Inputs,
    Sampler,
    Samplers,
    Values,
    World,
    action_genes,
    actions_of,
    describe_quiet,
    is_quiet,
    quiet_part,
)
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


def signs(world: World, inputs: Inputs) -> Floats:
    """A column: -1 where the action's mean is the mirror image of the first one's."""
    by_action = np.ones((world.spec["n_actions"], 1))
    by_action[world.truth["mirrored"]] = -1
    return by_action[inputs.actions]


class Continuous(Family):
    """States lie in the unit cube, unless a subclass says otherwise."""

    optional = ("out_dim", "noise_bound")
    noises = ("gaussian", "bounded", "none")

    @abstractmethod
    def truth(self, values: Values, spec: dict[str, Any], inputs: Inputs) -> dict[str, Any]:
        """The mean function, as data. A family may add to `spec` here."""

    @abstractmethod
    def slope(self, spec: Values) -> float:
        """The most that an output can change for each unit that the state moves."""

    def genes(self, settings: Values) -> dict[str, Sequence[Any]]:
        genes = _LAYOUT_GENES | {
            "output": ("diagonal", "first axis", "last axis"),
            "mirrored": ("none", "other actions", "other actions", "odd actions"),
        }
        if settings["noise"] == "bounded":  # which, unlike Gaussian noise, may differ from input to input
            genes |= {"noise_chance": (0.5, 0.5, 0.5, 0.2, 0.05, 0.01), "noise_sign": (1, -1), "quiet": QUIET}
        return genes

    def layout(self, values: Values) -> dict[str, Any]:
        return {name: values[name] for name in (*_LAYOUT_GENES, "others")}

    def world(self, values: Values, layout: Values) -> World:
        spec = {name: values[name] for name in (*self.ranges, "noise")}
        spec["out_dim"] = values.get("out_dim", spec["dim"])
        # Noise within ±b is b-sub-Gaussian (Hoeffding's lemma), so one number serves both names.
        if spec["noise"] != "gaussian":
            size = values.get("noise_bound", spec["noise_sd"]) if spec["noise"] == "bounded" else 0.0
            spec |= {"noise_sd": size, "noise_bound": size}
        inputs = self.inputs(spec, layout)
        actions = range(spec["n_actions"])
        mirrored = {
            "none": [],
            "other actions": [action for action in actions if action != inputs.actions[0]],
            "odd actions": list(actions[1::2]),
        }[values["mirrored"]]
        truth = self.truth(values, spec, inputs) | {"mirrored": mirrored}
        if spec["noise"] == "bounded":
            truth |= {name: values[name] for name in ("noise_chance", "noise_sign")}
            truth |= quiet_part(values["quiet"], inputs)
        return World(spec, truth)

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

    def sampler(self, world: World, inputs: Inputs, means: Floats) -> Samplers:
        scales = np.full((len(inputs.actions) + 1, 1), float(world.spec["noise"] != "none"))
        if world.spec["noise"] == "bounded":
            quiet = np.append(is_quiet(world.truth, inputs), world.truth["quiet"] == "others")
            scales[:, 0] = world.truth["noise_sign"] * ~quiet
        unscaled = bool((scales == 1).all())

        def of_run(draws: Any, rng: np.random.Generator) -> Sampler:
            if draws is None:
                return Sampler(
                    lambda step, place: means[place].copy(), lambda steps, places: 0 * means[places]
                )

            def residuals(steps: Any, places: Any) -> Floats:
                return np.asarray(draws[steps] if unscaled else scales[places] * draws[steps])

            return Sampler(lambda step, place: means[place] + residuals(step, place), residuals)

        return of_run

    def resolution(self, world: World) -> float:
        """Rounding a state moves its mean. Real noise that small is left for the check to see."""
        spec = world.spec
        rounding = 2e-7 * (math.sqrt(spec["dim"]) * self.slope(spec) + 5 * spec.get("norm_bound", 1))
        return float(min(rounding, spec["noise_sd"] / 100 or math.inf))

    def describe(self, world: World) -> str:
        truth, words = world.truth, self.describe_mean(world)
        if mirrored := truth["mirrored"]:
            words += f", mirrored for action{'s' * (len(mirrored) > 1)} {', '.join(map(str, mirrored))}"
        if world.spec["noise"] == "bounded":
            extreme = (
                f"{'+' if truth['noise_sign'] > 0 else '−'}noise_bound with chance {truth['noise_chance']}"
            )
            words += f"; each coordinate's noise takes two values, {extreme}{describe_quiet(truth)}"
        return words

    @abstractmethod
    def describe_mean(self, world: World) -> str: ...

    def law_deviation(self, world: World, means: Floats) -> float:
        if world.spec["noise"] != "gaussian":
            raise UsageError(
                "The l1 and tv metrics compare Gaussian laws here. With other noise use l2 or linf."
            )
        return float(world.spec["noise_sd"])
