"""What a family of learning problems provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwikcheck.worlds.families.noise import Floats, Noise

Values = Mapping[str, Any]
Range = tuple[float, float]
Indexes = NDArray[np.intp]


@dataclass(frozen=True)
class World:
    """One concrete problem, as data that JSON can hold."""

    spec: dict[str, Any]  # what the learner is told
    truth: dict[str, Any]  # what it is not


@dataclass
class Inputs:
    """The inputs that an adversary picks from.

    The first is the query, the last is far from it, and those between are the others that a layout asks for.
    """

    states: Any  # an array of rows, or a list
    actions: list[int]


@dataclass(frozen=True)
class Sampler:
    """One run's samples, by step and by place among the inputs."""

    sample: Callable[[int, int], Any]  # a fresh object for the learner
    residuals: Callable[[Indexes, Indexes], Floats]  # each sample less its mean, as vectors


class Family(ABC):
    name: str
    ranges: Mapping[str, Range]  # numeric settings, and how far the search goes by default
    optional: Sequence[str] = ()  # numeric settings that have no range until they are set
    noises: Sequence[str] = ()  # choices for the setting "noise", the default first
    default_metric: str | None = None

    @abstractmethod
    def genes(self, settings: Values) -> dict[str, Sequence[Any]]:
        """Ladders that shape the truth and the inputs, besides the settings."""

    def themes(self) -> dict[str, list[dict[str, Any]]]:
        """Values of genes under which "noise" or "bias" is the whole error, or "novelty" lasts longest."""
        return {"noise": [{}], "bias": [{}], "novelty": [{}]}

    @abstractmethod
    def layout(self, values: Values) -> dict[str, Any]:
        """The data from which `inputs` makes the inputs. `values` has every gene, and "others", a count."""

    @abstractmethod
    def world(self, values: Values, layout: Values) -> World: ...

    def told(self, world: World) -> dict[str, Any]:
        """The spec as the learner gets it."""
        return world.spec

    @abstractmethod
    def inputs(self, spec: Values, layout: Values) -> Inputs: ...

    @abstractmethod
    def means(self, world: World, inputs: Inputs) -> Floats:
        """The truth at each input, one row each."""

    @abstractmethod
    def noise(self, world: World) -> Noise | None:
        """None if there is none, or if it is not ours to tilt."""

    @abstractmethod
    def sampler(
        self, world: World, inputs: Inputs, means: Floats, draws: Any, rng: np.random.Generator
    ) -> Sampler: ...

    @abstractmethod
    def blind_error(self, world: World, inputs: Inputs, means: Floats) -> Floats:
        """The error vector that the best guess without data can be left with."""

    @abstractmethod
    def law_deviation(self, world: World, means: Floats) -> float | None:
        """For the l1 and tv metrics: the Gaussian deviation, or None if the means are themselves laws."""

    @abstractmethod
    def describe(self, world: World) -> str: ...

    def describe_input(self, inputs: Inputs, place: int) -> str:
        state = inputs.states[place]
        shown = numbers(state) if isinstance(state, np.ndarray) else repr(state)[:60]
        return f"state {shown}, action {inputs.actions[place]}"

    def aim(self, world: World, states: Floats, residuals: Floats) -> Floats | None:
        """A new state at which these samples mislead most, if the family knows of one."""
        return None


def numbers(values: Any, most: int = 6) -> str:
    flat = np.ravel(values)
    return "(" + ", ".join(f"{value:.4g}" for value in flat[:most]) + (", …)" if len(flat) > most else ")")


def picked(share: float, count: int) -> int:
    """One of `count` things, so that one gene serves any count: 0 is the first and 1 the last."""
    return round(share * (count - 1))


def action_genes() -> dict[str, Sequence[Any]]:
    return {"action": (0, 1, 1, 0.34, 0.67), "other_actions": ("same", "same", "same", "all", "next")}


def actions_of(layout: Values, n_actions: int) -> list[int]:
    """The action of the query, of each other input, and of the far one."""
    stride = {"same": (0, 0), "all": (1, 1), "next": (1, 0)}[layout["other_actions"]]
    offsets = [0, *(stride[0] + stride[1] * place for place in range(layout["others"])), 1]
    return [(picked(layout["action"], n_actions) + offset) % n_actions for offset in offsets]
