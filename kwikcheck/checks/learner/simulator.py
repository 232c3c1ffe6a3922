"""A user's own simulator, as a family."""

import copy
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from inspect import isclass, isfunction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.errors import UsageError
from kwikcheck.runtime.guard import breach, load_guarded
from kwikcheck.runtime.subject import Subject
from kwikcheck.worlds.families.base import Family, Indexes, Labels, Start, Values, World, numbers, with_row

_REQUIRED = ("spec", "draw_input", "sample", "mean")
_SAMPLES_COMPARED, _SAMPLES_FOR_RANGE = 2000, 24
_SIMPLER_WORLDS = 4


def _are_laws(means: Floats) -> bool:
    return bool(means.shape[1] > 1 and (means >= 0).all() and np.allclose(means.sum(axis=1), 1))


def _objects(things: Any) -> NDArray[Any]:
    return np.fromiter(things, dtype=object, count=len(things))


@lru_cache(maxsize=2)
def simulated(subject: Subject, step_timeout: float) -> "Simulated":
    from hypothesis import strategies as st

    given = load_guarded(subject, step_timeout)
    worlds = getattr(given, "worlds", given)
    if not isinstance(worlds, st.SearchStrategy) and (
        worlds is not given or isclass(given) or isfunction(given)
    ):
        worlds = worlds()
    return Simulated(subject.name, given, worlds if isinstance(worlds, st.SearchStrategy) else None, worlds)


class Simulated(Family):
    """Worlds come from the user's strategy, and are never mutated. Inputs come from `draw_input` alone."""

    ranges: Mapping[str, tuple[float, float]] = {}

    def __init__(self, name: str, given: Any, strategy: Any, only: Any) -> None:
        from hypothesis import strategies as st

        self.name, self._only = name, None if strategy else only
        self.simulators = strategy or st.just(only)
        self.modules = (given.__module__, "")  # where the classes of a stored simulator are looked for

    @property
    def is_alone(self) -> bool:
        """Whether there is one simulator, and not a strategy of them."""
        return self._only is not None

    def start(self, values: Values, start: Start, rng: np.random.Generator) -> World:
        simulator = values["simulator"]
        if missing := [part for part in _REQUIRED if not hasattr(simulator, part)]:
            raise UsageError(f"The simulator {self.name} lacks {', '.join(missing)}.")
        states, actions = zip(*(self._input(simulator, rng) for _ in range(start.inputs)), strict=True)
        return self.restored(
            World({}, _objects(states), np.array(actions), np.empty((0, 0)), source=simulator)
        )

    def restored(self, world: World) -> World:
        """From a world whose source is a bare simulator. A lone simulator is taken as it is now."""
        simulator = world.source if self._only is None else self._only
        spec = simulator.spec() if callable(simulator.spec) else simulator.spec
        spec = {"n_actions": 1} | dict(spec if isinstance(spec, Mapping) else vars(spec))
        return self.legal(replace(world, spec=spec, states=_objects(world.states), source=Sealed(simulator)))

    def _input(self, simulator: Any, rng: np.random.Generator) -> tuple[Any, int]:
        drawn = simulator.draw_input(rng)
        if not (isinstance(drawn, tuple) and len(drawn) == 2 and isinstance(drawn[1], int | np.integer)):
            cause = f"The simulator's draw_input must return (state, action), not {drawn!r}"
            raise breach(cause, None, simulator.draw_input)
        return copy.deepcopy(drawn[0]), int(drawn[1])

    def legal(self, world: World) -> World:
        simulator = world.source.value
        for state, action in zip(world.states, world.actions.tolist(), strict=True):
            valid = not hasattr(simulator, "valid_input") or simulator.valid_input(
                copy.deepcopy(state), action
            )
            if not (valid and 0 <= action < world.spec["n_actions"]):
                cause = f"The simulator's draw_input gave {(state, action)!r}"
                raise breach(
                    f"{cause}, which its own valid_input or n_actions rules out", None, simulator.draw_input
                )
        return replace(world, means=self.truth_at(world, world.states, world.actions))

    def moved(self, world: World, place: int, rng: np.random.Generator) -> World:
        state, action = self._input(world.source.value, rng)
        return replace(
            world,
            states=with_row(world.states, [place], _objects([state])),
            actions=with_row(world.actions, place, action),
        )

    def with_other_truth(self, world: World, rng: np.random.Generator) -> World:
        return self.moved(world, len(world) - 1, rng)

    def simpler(self, world: World) -> list[list[Callable[[World], World]]]:
        """The strategy's own simplest examples."""
        from kwikcheck.checks.engine.drawing import examples_of

        def within(simulator: Any, world: World) -> World:
            return self.start(
                {"simulator": simulator}, Start(len(world), "", "", ""), np.random.default_rng(0)
            )

        simplest = examples_of(self.simulators, _SIMPLER_WORLDS) if self._only is None else []
        return [[partial(within, each) for each in simplest]]

    def truth_at(self, world: World, states: NDArray[Any], actions: Indexes) -> Floats:
        mean, pairs = world.source.value.mean, zip(copy.deepcopy(states), actions.tolist(), strict=True)
        rows = [np.array(mean(state, action), dtype=float, ndmin=1) for state, action in pairs]
        for row in rows:
            if row.shape != rows[0].shape or row.ndim != 1 or not np.isfinite(row).all():
                raise breach(
                    f"The simulator's mean must give finite vectors of one length, not {row!r}", None, mean
                )
        return np.array(rows)

    def draw(self, world: World, places: Indexes, rng: np.random.Generator) -> Labels:
        simulator, samples = world.source.value, []
        for place in places.tolist():
            state, action, truth = world.states[place], int(world.actions[place]), world.means[place]
            samples.append(copy.copy(simulator.sample(copy.copy(state), action, rng)))
            now = np.ravel(simulator.mean(copy.copy(state), action))
            if now.tolist() != truth.tolist() and not (
                now.shape == truth.shape and np.allclose(now, truth, 1e-9, 0)
            ):
                cause = (
                    f"The simulator's mean at one input changed from {numbers(truth)} to {numbers(now)}. "
                    "It must depend on the state and action alone, so put any clock in the state"
                )
                raise breach(cause, None, simulator.mean)
        return _objects(samples)

    def is_random(self, world: World) -> bool:
        return True

    def as_vectors(self, labels: Any, width: int) -> Floats | None:
        try:
            rows = np.array(list(labels)).reshape(len(labels), -1)
        except ValueError:
            return None
        if rows.shape[1] == 1 < width and rows.dtype.kind in "iu":  # outcomes of a law
            rows = rows == np.arange(width)
        return rows.astype(float) if rows.shape[1] == width and rows.dtype.kind in "biuf" else None

    def _some_samples(self, world: World, places: Indexes) -> Floats:
        """As vectors. Where they are no such thing, such as text, the means stand in."""
        vectors = self.as_vectors(self.draw(world, places, np.random.default_rng(0)), world.means.shape[1])
        return world.means[places] if vectors is None else vectors

    def blind_error(self, world: World) -> Floats:
        """Nothing says where a truth may lie, so this is half the range of the truths and some samples."""
        if _are_laws(means := world.means):
            return np.asarray((np.arange(means.shape[1]) == 0) - 1 / means.shape[1])
        seen = np.vstack([means, self._some_samples(world, np.arange(_SAMPLES_FOR_RANGE) % len(means))])
        return np.asarray(np.maximum(np.ptp(seen, axis=0) / 2, 1e-150))

    def caution(self, world: World, place: int) -> str:
        """Any reason to think that a miss at this input is the simulator's fault."""
        samples, mean = self._some_samples(world, np.full(_SAMPLES_COMPARED, place)), world.means[place]
        allowed = 6 * samples.std(axis=0) / math.sqrt(len(samples)) + 12 * np.abs(mean) / len(samples)
        if (np.abs(samples.mean(axis=0) - mean) <= allowed + 1e-9).all():
            return ""
        return (
            f" The simulator may be at fault: at the last input its samples average "
            f"{numbers(samples.mean(axis=0))}, but its mean is {numbers(mean)}."
        )

    def law_deviation(self, world: World) -> float | None:
        if world.spec.get("noise") == "gaussian" and world.spec.get("noise_sd", 0) > 0:
            return float(world.spec["noise_sd"])
        if _are_laws(world.means):
            return None
        raise UsageError(
            "The l1 and tv metrics compare laws. They need means that are probability vectors, or a spec "
            "with noise='gaussian' and noise_sd. Otherwise use l2 or linf."
        )

    def describe(self, world: World) -> str:
        simulator = world.source.value
        text = repr(getattr(simulator, "__dict__", {}) if " object at 0x" in repr(simulator) else simulator)
        details = f" with {re.sub(' at 0x[0-9a-f]+', '', text)[:300]}" * (self._only is None)
        return f"The world is {self.name}{details}. {super().describe(world)}"
