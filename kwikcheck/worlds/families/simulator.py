"""A user's own simulator, as a family."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kwikcheck.errors import UsageError
from kwikcheck.worlds.families.base import Family, Indexes, Inputs, Sampler, Values, World
from kwikcheck.worlds.families.noise import Floats

_REQUIRED = ("spec", "draw_input", "sample", "mean")


class SimulatorBroke(Exception):
    """The simulator broke its own contract. The arguments are the cause and the method at fault."""


class Simulated(Family):
    """A world is one of `simulators`, and inputs come from its `draw_input` alone."""

    ranges: Mapping[str, tuple[float, float]] = {}

    def __init__(self, name: str, simulators: Sequence[Any]) -> None:
        self.name, self._simulators = name, simulators
        for simulator in simulators:
            if missing := [part for part in _REQUIRED if not hasattr(simulator, part)]:
                raise UsageError(f"The simulator {name} lacks {', '.join(missing)}.")

    def genes(self, settings: Values) -> dict[str, Sequence[Any]]:
        return {"simulator": range(len(self._simulators)), "layout_seed": range(256)}

    def layout(self, values: Values) -> dict[str, Any]:
        return {name: values[name] for name in ("simulator", "layout_seed", "others")}

    def world(self, values: Values, layout: Values) -> World:
        return World(self._spec(values["simulator"]), {"simulator": values["simulator"]})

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

    def sampler(
        self, world: World, inputs: Inputs, means: Floats, draws: Any, rng: np.random.Generator
    ) -> Sampler:
        simulator, width, seen = self._simulators[world.truth["simulator"]], means.shape[1], {}

        def sample(step: int, place: int) -> Any:
            seen[step] = copy.copy(
                simulator.sample(copy.copy(inputs.states[place]), inputs.actions[place], rng)
            )
            return copy.copy(seen[step])

        def residuals(steps: Indexes, places: Indexes) -> Floats:
            samples = np.array([seen[step] for step in steps]).reshape(len(steps), -1)
            if samples.shape[1] == 1 < width and samples.dtype.kind in "iu":  # outcomes of a law
                samples = samples == np.arange(width)
            comparable = samples.shape[1] == width and samples.dtype.kind in "biuf"
            return np.asarray(samples - means[places] if comparable else 0 * means[places])

        return Sampler(sample, residuals)

    def blind_error(self, world: World, inputs: Inputs, means: Floats) -> Floats:
        """Nothing says how large a truth may be, so this is what a guess of 0 would risk, and at least 1."""
        return np.asarray(np.maximum(np.abs(means).max(axis=0), 1 / means.shape[1]))

    def law_deviation(self, world: World, means: Floats) -> float | None:
        if world.spec.get("noise") == "gaussian" and world.spec.get("noise_sd", 0) > 0:
            return float(world.spec["noise_sd"])
        if means.shape[1] > 1 and (means >= 0).all() and np.allclose(means.sum(axis=1), 1):
            return None
        raise UsageError(
            "The l1 and tv metrics compare laws. They need means that are probability vectors, or a spec "
            "with noise='gaussian' and noise_sd. Otherwise use l2 or linf."
        )

    def describe(self, world: World) -> str:
        simulator = self._simulators[world.truth["simulator"]]
        if len(self._simulators) == 1:
            return f"the world is {self.name}"
        own_repr = " object at 0x" not in repr(simulator)
        return f"the world is {self.name} with {repr(simulator if own_repr else getattr(simulator, '__dict__', {}))[:300]}"

    def _spec(self, index: int) -> dict[str, Any]:
        spec = self._simulators[index].spec
        spec = spec() if callable(spec) else spec
        return {"n_actions": 1} | dict(spec if isinstance(spec, Mapping) else vars(spec))
