"""A user's own simulator, as a family."""

import copy
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kwikcheck.errors import UsageError
from kwikcheck.worlds.families.base import Family, Indexes, Inputs, Sampler, Samplers, Values, World, numbers
from kwikcheck.worlds.families.noise import Floats

_REQUIRED = ("spec", "draw_input", "sample", "mean")
_SAMPLES_COMPARED = 2000


def _are_laws(means: Floats) -> bool:
    return bool(means.shape[1] > 1 and (means >= 0).all() and np.allclose(means.sum(axis=1), 1))


def _as_vectors(samples: list[Any], width: int) -> Floats | None:
    """None for samples that cannot be set beside their mean, such as text."""
    try:
        rows = np.array(samples).reshape(len(samples), -1)
    except ValueError:
        return None
    if rows.shape[1] == 1 < width and rows.dtype.kind in "iu":  # outcomes of a law
        rows = rows == np.arange(width)
    return rows.astype(float) if rows.shape[1] == width and rows.dtype.kind in "biuf" else None


class SimulatorBroke(Exception):
    """The simulator broke its own contract. The arguments are the cause and the method at fault."""


class Simulated(Family):
    """A world is one of `simulators`, and inputs come from its `draw_input` alone."""

    ranges: Mapping[str, tuple[float, float]] = {}

    def __init__(self, name: str, simulators: Sequence[Any]) -> None:
        self.name, self._simulators = name, simulators
        self._descriptions: dict[int, str] = {}
        for simulator in simulators:
            if missing := [part for part in _REQUIRED if not hasattr(simulator, part)]:
                raise UsageError(f"The simulator {name} lacks {', '.join(missing)}.")

    def genes(self, settings: Values) -> dict[str, Sequence[Any]]:
        return {"simulator": range(len(self._simulators)), "layout_seed": range(256)}

    def layout(self, values: Values) -> dict[str, Any]:
        return {name: values[name] for name in ("simulator", "layout_seed", "others")}

    def world(self, values: Values, layout: Values) -> World:
        index = values["simulator"]
        return World(self._spec(index), {"simulator": index, "shown": self._shown(index)})

    def told(self, world: World) -> dict[str, Any]:
        return self._spec(world.truth["simulator"])

    def inputs(self, spec: Values, layout: Values) -> Inputs:
        simulator, rng = self._simulators[layout["simulator"]], np.random.default_rng(layout["layout_seed"])
        inputs = Inputs([], [])
        for _ in range(layout["others"] + 2):
            drawn = simulator.draw_input(rng)
            if not (isinstance(drawn, tuple) and len(drawn) == 2 and isinstance(drawn[1], int | np.integer)):
                raise SimulatorBroke(
                    f"draw_input must return (state, action), not {drawn!r}", simulator.draw_input
                )
            state, action = copy.deepcopy(drawn)
            valid = not hasattr(simulator, "valid_input") or simulator.valid_input(state, action)
            if not (valid and 0 <= action < spec["n_actions"]):
                cause = (
                    f"draw_input gave {drawn!r}, which the simulator's own valid_input or n_actions rules out"
                )
                raise SimulatorBroke(cause, simulator.draw_input)
            inputs.states.append(state)
            inputs.actions.append(int(action))
        return inputs

    def means(self, world: World, inputs: Inputs) -> Floats:
        mean = self._simulators[world.truth["simulator"]].mean
        pairs = zip(copy.deepcopy(inputs.states), inputs.actions, strict=True)
        rows = [np.array(mean(state, action), dtype=float, ndmin=1) for state, action in pairs]
        for row in rows:
            if row.shape != rows[0].shape or row.ndim != 1 or not np.isfinite(row).all():
                raise SimulatorBroke(f"mean must give finite vectors of one length, not {row!r}", mean)
        return np.array(rows)

    def noise(self, world: World) -> None:
        return None

    def sampler(self, world: World, inputs: Inputs, means: Floats) -> Samplers:
        simulator, width = self._simulators[world.truth["simulator"]], means.shape[1]

        def of_run(draws: Any, rng: np.random.Generator) -> Sampler:
            seen = {}

            def sample(step: int, place: int) -> Any:
                state = copy.copy(inputs.states[place])
                seen[step] = copy.copy(simulator.sample(state, inputs.actions[place], rng))
                return copy.copy(seen[step])

            def residuals(steps: Indexes, places: Indexes) -> Floats:
                vectors = _as_vectors([seen[step] for step in steps], width)
                return np.asarray(0 * means[places] if vectors is None else vectors - means[places])

            return Sampler(sample, residuals)

        return of_run

    def _some_residuals(self, world: World, inputs: Inputs, means: Floats, places: Indexes) -> Floats:
        sampler = self.sampler(world, inputs, means)(None, np.random.default_rng(0))
        for step, place in enumerate(places.tolist()):
            sampler.sample(step, place)
        return sampler.residuals(np.arange(len(places)), places)

    def blind_error(self, world: World, inputs: Inputs, means: Floats) -> Floats:
        """Nothing says where a truth may lie, so this is half the range of the truths and some samples."""
        if _are_laws(means):
            return np.asarray((np.arange(means.shape[1]) == 0) - 1 / means.shape[1])
        places = np.arange(24) % len(means)
        seen = np.vstack([means, means[places] + self._some_residuals(world, inputs, means, places)])
        return np.asarray(np.maximum(np.ptp(seen, axis=0) / 2, 1e-150))

    def caution(self, world: World, inputs: Inputs, means: Floats, place: int) -> str:
        residuals = self._some_residuals(world, inputs, means, np.full(_SAMPLES_COMPARED, place))
        allowed = 6 * residuals.std(axis=0) / math.sqrt(len(residuals)) + 12 * np.abs(means[place]) / len(
            residuals
        )
        if (np.abs(residuals.mean(axis=0)) <= allowed + 1e-9).all():
            return ""
        return (
            f" The simulator may be at fault: at the last input its samples average "
            f"{numbers(means[place] + residuals.mean(axis=0))}, but its mean is {numbers(means[place])}."
        )

    def law_deviation(self, world: World, means: Floats) -> float | None:
        if world.spec.get("noise") == "gaussian" and world.spec.get("noise_sd", 0) > 0:
            return float(world.spec["noise_sd"])
        if _are_laws(means):
            return None
        raise UsageError(
            "The l1 and tv metrics compare laws. They need means that are probability vectors, or a spec "
            "with noise='gaussian' and noise_sd. Otherwise use l2 or linf."
        )

    def describe(self, world: World) -> str:
        return f"the world is {world.truth['shown']}"

    def _shown(self, index: int) -> str:
        if len(self._simulators) == 1:
            return self.name
        if index not in self._descriptions:
            simulator = self._simulators[index]
            text = repr(
                getattr(simulator, "__dict__", {}) if " object at 0x" in repr(simulator) else simulator
            )
            self._descriptions[index] = f"{self.name} with {re.sub(' at 0x[0-9a-f]+', '', text)[:300]}"
        return self._descriptions[index]

    def has(self, world: World) -> bool:
        index = world.truth["simulator"]
        return bool(index < len(self._simulators) and self._shown(index) == world.truth["shown"])

    def _spec(self, index: int) -> dict[str, Any]:
        spec = self._simulators[index].spec
        spec = spec() if callable(spec) else spec
        return {"n_actions": 1} | dict(spec if isinstance(spec, Mapping) else vars(spec))
