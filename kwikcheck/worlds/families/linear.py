"""Means that are linear in a state from the unit ball."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kwikcheck.worlds.families.base import Inputs, Values, World, numbers
from kwikcheck.worlds.families.continuous import SHARED_RANGES, Continuous, on_sphere, signs, unit_vector
from kwikcheck.worlds.families.noise import Floats

_INSIDE = 1 - 1e-14  # so that rounding cannot carry a norm past its limit


class Linear(Continuous):
    name = "linear"
    ranges = SHARED_RANGES | {"norm_bound": (0.1, 30.0)}

    def genes(self, settings: Values) -> dict[str, Sequence[Any]]:
        return super().genes(settings) | {
            "shape": ("zero", "along query", "along query", "unseen", "identity", "random"),
            "length": (1.0, 1.0, 1.0, 0.5, 0.1),
            "sign": (1, -1),
        }

    def themes(self) -> dict[str, list[dict[str, Any]]]:
        noisy = {"noise_sd": max, "noise_bound": max, "norm_bound": min, "length": 1.0}
        steep = {"noise_sd": min, "noise_bound": min, "norm_bound": max}
        axes = {"pattern": "grid", "other_actions": "same"}
        return {
            "noise": [noisy | {"dim": min}, noisy | {"dim": max} | axes, noisy, {"noise_sd": max}, {}],
            "bias": [steep | {"shape": "along query"}, steep | {"shape": "unseen"}, steep],
            "novelty": [{"pattern": "grid", "n_actions": min}, {"dim": min}, {"pattern": "spread"}],
        }

    def landmarks(self, layout: Values, rng: np.random.Generator, dim: int) -> tuple[Floats, Floats, Floats]:
        named = {"centre": "first axis", "origin": "last axis", "far corner": "diagonal"}.get(layout["query"])
        query = unit_vector(named, dim) if named else on_sphere(rng, 1, dim)[0]
        heading = -query if layout["heading"] == "first axis" else unit_vector(layout["heading"], dim)
        return layout["length"] * query, heading, 1e-3 * query  # a short state teaches almost nothing

    def layout(self, values: Values) -> dict[str, Any]:
        return super().layout(values) | {"length": values["length"]}

    def everywhere(self, rng: np.random.Generator, count: int, dim: int, evenly: bool) -> Floats:
        return np.eye(dim)[np.arange(1, count + 1) % dim] if evenly else on_sphere(rng, count, dim)

    def confine(self, states: Floats) -> Floats:
        norms = np.linalg.norm(states, axis=1, keepdims=True)
        on_an_axis = np.count_nonzero(states, axis=1, keepdims=True) <= 1
        return np.asarray(states / np.maximum(np.where(on_an_axis, norms, norms / _INSIDE), 1))

    def truth(self, values: Values, spec: dict[str, Any], inputs: Inputs) -> dict[str, Any]:
        shape, query, others = (spec["out_dim"], spec["dim"]), inputs.states[0], inputs.states[1:-1]
        output = unit_vector(values["output"], spec["out_dim"])
        matrices: dict[str, Callable[[], Floats]] = {
            "zero": lambda: np.zeros(shape),
            "along query": lambda: np.outer(output, query),
            "unseen": lambda: np.outer(
                output, np.linalg.solve(others.T @ others + 0.01 * np.eye(shape[1]), query)
            ),
            "identity": lambda: np.eye(*shape),
            "random": lambda: np.random.default_rng(values["layout_seed"]).standard_normal(shape),
        }
        matrix = matrices[values["shape"]]()
        scale = values["sign"] * _INSIDE * spec["norm_bound"] / (np.linalg.norm(matrix) or 1)
        return {"matrix": scale * matrix}

    def means(self, world: World, inputs: Inputs) -> Floats:
        return np.asarray(signs(world, inputs) * inputs.states @ np.asarray(world.truth["matrix"]).T)

    def slope(self, spec: Values) -> float:
        return float(spec["norm_bound"])

    def blind_error(self, world: World, inputs: Inputs, means: Floats) -> Floats:
        lengths = world.spec["norm_bound"] * np.linalg.norm(inputs.states, axis=1)
        return np.outer(lengths, unit_vector("first axis", world.spec["out_dim"]))

    def aim(self, world: World, states: Floats, residuals: Floats) -> Floats:
        """The state at which least squares is furthest off, in units of its own deviation."""
        root = np.linalg.cholesky(states.T @ states + np.eye(states.shape[1]))
        worst = root @ np.linalg.svd(np.linalg.solve(root, states.T @ residuals))[0][:, 0]
        return np.asarray(_INSIDE * worst / np.linalg.norm(worst))

    def describe_mean(self, world: World) -> str:
        matrix = np.asarray(world.truth["matrix"])
        if not matrix.any():
            return "the mean is 0"
        return f"the mean is M·state, where M has the full norm and the entries {numbers(matrix)}"
