"""What a family of learning problems provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwikcheck.worlds.families.noise import Floats, Mask, Noise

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


# From a run's draws of the noise, and its generator.
Samplers = Callable[[Any, np.random.Generator], Sampler]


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
    def sampler(self, world: World, inputs: Inputs, means: Floats) -> Samplers:
        """`means` may have one more row than `inputs`, for a state given by `aim`."""

    @abstractmethod
    def blind_error(self, world: World, inputs: Inputs, means: Floats) -> Floats:
        """The error vector that the best guess without data can be left with."""

    def resolution(self, world: World) -> float:
        """An error in one coordinate that single precision alone could cause."""
        return 0.0

    @abstractmethod
    def law_deviation(self, world: World, means: Floats) -> float | None:
        """For the l1 and tv metrics: the Gaussian deviation, or None if the means are themselves laws."""

    @abstractmethod
    def describe(self, world: World) -> str: ...

    def describe_input(self, inputs: Inputs, place: int) -> str:
        state = inputs.states[place]
        shown = numbers(state) if isinstance(state, np.ndarray) else repr(state)[:60]
        return f"state {shown}, action {inputs.actions[place]}"

    def caution(self, world: World, inputs: Inputs, means: Floats, place: int) -> str:
        """Any reason to think that a miss at this input is the world's fault."""
        return ""

    def has(self, world: World) -> bool:
        """Whether a stored world can still be run."""
        return True

    def aim(self, world: World, states: Floats, residuals: Floats) -> Floats | None:
        """A new state at which these samples mislead most, if the family knows of one."""
        return None


def numbers(values: Any, most: int = 6) -> str:
    flat = np.ravel(values)
    return "(" + ", ".join(f"{value:.4g}" for value in flat[:most]) + (", …)" if len(flat) > most else ")")


def picked(share: float, count: int) -> int:
    """One of `count` things, so that one gene serves any count: 0 is the first and 1 the last."""
    return round(share * (count - 1))


QUIET = (
    "none",
    "none",
    "none",
    "others",
    "query",
)  # which inputs have no noise, where the family allows that


def quiet_part(kind: str, inputs: Inputs) -> dict[str, Any]:
    return {"quiet": kind, "query": (inputs.states[0], inputs.actions[0])}


def is_quiet(truth: Values, inputs: Inputs) -> Mask:
    if truth["quiet"] == "none":
        return np.zeros(len(inputs.actions), dtype=bool)
    state, action = truth["query"]
    same_state = (np.asarray(inputs.states) == state).reshape(len(inputs.actions), -1).all(axis=1)
    return np.asarray((same_state & np.equal(inputs.actions, action)) == (truth["quiet"] == "query"))


def describe_quiet(truth: Values) -> str:
    where = {"others": "everywhere but at the first input", "query": "at the first input"}
    return f", with no noise {where[truth['quiet']]}" if truth["quiet"] in where else ""


def action_genes() -> dict[str, Sequence[Any]]:
    return {"action": (0, 1, 1, 0.34, 0.67), "other_actions": ("same", "same", "same", "all", "next")}


def actions_of(layout: Values, n_actions: int) -> list[int]:
    """The action of the query, of each other input, and of the far one."""
    stride = {"same": (0, 0), "all": (1, 1), "next": (1, 0)}[layout["other_actions"]]
    offsets = [0, *(stride[0] + stride[1] * place for place in range(layout["others"])), 1]
    return [(picked(layout["action"], n_actions) + offset) % n_actions for offset in offsets]
