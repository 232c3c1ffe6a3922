"""Outputs of bounded norm in the Hilbert space of a Gaussian kernel."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kwikcheck.worlds.families.base import Inputs, Values, World, numbers
from kwikcheck.worlds.families.continuous import SHARED_RANGES, Continuous, signs
from kwikcheck.worlds.families.noise import Floats

_MOST_CENTRES = 24


def _kernel(left: Floats, right: Floats, lengthscale: float) -> Floats:
    squared = ((left[:, None] - right[None]) ** 2).sum(axis=2)
    return np.asarray(np.exp(-squared / (2 * lengthscale**2)))


class Rkhs(Continuous):
    """Each output is Σ w_i k(·, c_i), whose squared norm is w'Kw."""

    name = "rkhs"
    ranges = SHARED_RANGES | {"norm_bound": (0.1, 30.0), "lengthscale": (0.05, 1.0)}

    def genes(self, settings: Values) -> dict[str, Sequence[Any]]:
        return super().genes(settings) | {
            "shape": ("zero", "bump", "bump", "hidden", "hidden", "random"),
            "jitter": (1e-2, 1e-4, 1e-6, 1.0),
            "sign": (1, -1),
            "outputs": ("alike", "alternating", "alternating", "first", "last"),
        }

    def themes(self) -> dict[str, list[dict[str, Any]]]:
        noisy = {"noise_sd": max, "noise_bound": max, "norm_bound": min}
        steep = {"noise_sd": min, "noise_bound": min, "norm_bound": max}
        return {
            "noise": [noisy | {"dim": min}, noisy | {"dim": max}, noisy, {"noise_sd": max}, {}],
            "bias": [steep | {"shape": "bump"}, steep | {"shape": "hidden", "other_actions": "same"}, steep],
            "novelty": [{"dim": min, "n_actions": min, "lengthscale": max, "pattern": "grid"}, {"dim": min}],
        }

    def truth(self, values: Values, spec: dict[str, Any], inputs: Inputs) -> dict[str, Any]:
        centres = (
            inputs.states[:1] if values["shape"] in ("zero", "bump") else inputs.states[:-1][:_MOST_CENTRES]
        )
        gram = _kernel(centres, centres, spec["lengthscale"])
        weights = np.ones(len(centres))
        if values["shape"] == "hidden":  # large at the query, and almost 0 at the other inputs
            weights[1:] = -np.linalg.solve(
                gram[1:, 1:] + values["jitter"] * np.eye(len(gram) - 1), gram[0, 1:]
            )
        elif values["shape"] == "random":
            weights = np.random.default_rng(values["layout_seed"]).standard_normal(len(centres))
        # Large weights cancel, so the norm is rounded up by what the sum may have lost.
        norm = np.sqrt(max(weights @ gram @ weights, 0) + 1e-14 * np.abs(weights).sum() ** 2)
        scale = 0 if values["shape"] == "zero" else values["sign"] * spec["norm_bound"] / norm
        outputs = np.arange(spec["out_dim"])
        factors = {"alike": 1 + 0 * outputs, "first": outputs == 0, "last": outputs == outputs[-1]}
        factors["alternating"] = (-1) ** outputs
        return {
            "shape": values["shape"],
            "centres": centres,
            "weights": scale * weights,
            "factors": factors[values["outputs"]].astype(float),
        }

    def means(self, world: World, inputs: Inputs) -> Floats:
        truth = world.truth
        heights = (
            _kernel(inputs.states, np.asarray(truth["centres"]), world.spec["lengthscale"]) @ truth["weights"]
        )
        return np.asarray(signs(world, inputs) * np.outer(heights, truth["factors"]))

    def slope(self, spec: Values) -> float:
        return float(spec["norm_bound"] / spec["lengthscale"])

    def blind_error(self, world: World, inputs: Inputs, means: Floats) -> Floats:
        return np.full(world.spec["out_dim"], float(world.spec["norm_bound"]))

    def describe_mean(self, world: World) -> str:
        truth = world.truth
        if truth["shape"] == "zero":
            return "the mean is 0"
        query = numbers(truth["centres"][0])
        shape = {
            "bump": f"one bump at {query}",
            "hidden": f"a function that peaks near {query} and is small at the other inputs",
            "random": "a random sum of bumps",
        }[truth["shape"]]
        return f"the outputs are {numbers(truth['factors'])} times {shape}, of the full norm"
