"""What a family of learning problems provides.

A world is free-form: any inputs, with any truth that the family allows at each. To change one, edit its
arrays as you please and pass it through `Family.legal`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.worlds.families.noise import Noise

Values = Mapping[str, Any]
Range = tuple[float, float]
Indexes = NDArray[np.intp]
Labels = NDArray[Any]  # samples: one number or one row for each


@dataclass(frozen=True, eq=False)
class World:
    """Inputs with the truth at each. An input may be listed twice. The last is called the query."""

    spec: dict[str, Any]  # what the learner is told
    states: NDArray[Any]
    actions: Indexes
    wanted: Floats  # a row for each input, from which `Family.legal` makes the truth
    means: Floats = field(default_factory=lambda: np.empty((0, 0)))  # the truth, a row for each input
    # Of bounded noise at each input: the chance of +noise_bound, or minus that of −noise_bound. 0
    # is no noise.
    skews: Floats = field(default_factory=lambda: np.empty(0))
    strength: float = 1.0  # the share of the greatest slope or norm that the truth has
    source: Any = None  # where the truth is given: the index of a hypothesis, or a simulator

    def __len__(self) -> int:
        return len(self.actions)

    def take(self, places: Any) -> Self:
        """The same world at these inputs alone."""
        rows = {name: getattr(self, name) for name in ("states", "actions", "wanted", "means", "skews")}
        return replace(self, **{name: each[places] for name, each in rows.items() if len(each)})


class Start(NamedTuple):
    """The few choices from which a world is first drawn. A family ignores those that it has no use for."""

    inputs: int
    spread: str  # one of SPREADS: how the other inputs lie to the query
    actions: str  # one of ACTIONS
    truth: str  # one of `Family.truths`


SPREADS = ("together", "around", "anywhere", "evenly")
ACTIONS = ("same", "same", "in turn", "query apart")


class Coin(NamedTuple):
    """A world whose samples take two values at each input."""

    world: World
    labels: Labels  # [input][tails or heads]
    chances: Floats  # of heads


class Family(ABC):
    name: str
    ranges: Mapping[str, Range]  # numeric settings, and how far the search goes by default
    optional: Sequence[str] = ()  # numeric settings that have no range until they are set
    noises: Sequence[str] = ()  # choices for the setting "noise", the default first
    truths: Sequence[str] = ("given",)  # kinds of truth to start from, the simplest first
    default_metric: str | None = None
    table_axes: Sequence[str] = ()  # of a table in the spec, which every run copies
    most_entries = 10**6

    def entries(self, settings: Values) -> int:
        """The most that this table can have. Unless it is set, `out_dim` is `dim`."""
        return math.prod((settings.get(axis) or settings["dim"])[1] for axis in self.table_axes)

    def searched(self, settings: Values) -> dict[str, Range]:
        """The ranges among a claim's settings that shape a world."""
        return {name: settings[name] for name in (*self.ranges, *self.optional) if name in settings}

    @abstractmethod
    def start(self, values: Values, start: Start, rng: np.random.Generator) -> World:
        """A legal world. `values` has a value of each searched setting, and the kind of noise."""

    @abstractmethod
    def legal(self, world: World) -> World:
        """The world with its arrays fitted to its spec, and its means made to meet the assumptions."""

    def with_setting(self, world: World, name: str, value: float, settings: Values) -> World:
        return replace(world, spec=world.spec | {name: value})

    @abstractmethod
    def moved(self, world: World, place: int, rng: np.random.Generator) -> World:
        """With that input, and perhaps others, somewhere else."""

    def copied(self, world: World, copies: int, rng: np.random.Generator) -> World:
        """The inputs so many times over, each copy where it should not bear on the others."""
        many = world.take(np.tile(np.arange(len(world)), copies))
        for place in range(len(many) - len(world)):
            many = self.moved(many, place, rng)
        return many

    @abstractmethod
    def with_other_truth(self, world: World, rng: np.random.Generator) -> World: ...

    def simpler(self, world: World) -> list[list[Callable[[World], World]]]:
        """For each aspect of a world, edits that make it easier to read, the boldest first."""
        return []

    @abstractmethod
    def truth_at(self, world: World, states: NDArray[Any], actions: Indexes) -> Floats:
        """A function on all inputs that meets the assumptions, and where it can agrees with the world's."""

    @abstractmethod
    def draw(self, world: World, places: Indexes, rng: np.random.Generator) -> Labels:
        """Independent samples at these inputs."""

    def noise(self, world: World, place: int) -> Noise | None:
        """None if there is none at that input, or if it is not ours to tilt."""
        return None

    def labels_from(self, world: World, places: Indexes, draws: NDArray[Any]) -> Labels:
        """The samples that draws of `noise` stand for."""
        return draws

    def is_random(self, world: World) -> bool:
        return world.spec.get("noise") != "none"

    def coin(self, world: World) -> Coin | None:
        """This world, or the nearest one, if its samples can take just two values."""
        return None

    def as_vectors(self, labels: Any, width: int) -> Floats | None:
        """Samples as rows that average to the truth, if they can be."""
        return np.reshape(labels, (len(labels), width))

    def wanted_for_means(self, world: World) -> Floats:
        """From which `legal` makes the present means again, but for their strength."""
        return world.means

    def most_misleading(self, world: World, weights: Floats) -> list[World]:
        """Legal worlds that may make Σ weights[i]·truth[i] largest or smallest, output by output."""
        return []

    def aim(self, world: World, counts: Floats, residuals: Floats) -> Floats | None:
        """A new state at which the samples mislead most, if the family knows of one.

        Each input has its number of samples, and the sum of their residuals.
        """
        return None

    def everywhere(self, world: World, most: int, rng: np.random.Generator) -> World:
        """A plain world with inputs all over the domain, in an order that sweeps it."""
        return world

    def better_known(self, state: Any, previous: Any) -> Any:
        """A state from which to approach `state` in a straight line, or None if states do not lie
        on lines.
        """
        return None

    @abstractmethod
    def blind_error(self, world: World) -> Floats:
        """The error vector that the best guess without data can be left with."""

    def resolution(self, world: World) -> float:
        """An error in one coordinate that rounding alone could cause."""
        return 0.0

    @abstractmethod
    def law_deviation(self, world: World) -> float | None:
        """For the l1 and tv metrics: the Gaussian deviation, or None if the means are themselves laws."""

    def describe(self, world: World) -> str:
        """A sentence or two on the truth."""
        return f"The mean is {at_each_input(world.means)}."


def numbers(values: Any, most: int = 6, digits: int = 4) -> str:
    flat = np.ravel(values)
    listed = ", ".join(f"{value + 0:.{digits}g}" for value in flat[:most]) + ", …" * (len(flat) > most)
    return f"({listed})" if len(flat) > 1 else listed


def at_each_input(rows: Any, most: int = 6) -> str:
    shown = [numbers(row) for row in rows]
    if len(set(shown)) == 1:
        return f"{shown[0]} at every input" if len(shown) > 1 else shown[0]
    listed = shown if len(shown) <= most else [*shown[: most - 2], "…", shown[-1]]
    return f"{', '.join(listed[:-1])} and {listed[-1]} at these inputs, in that order"


def any_scale(rng: np.random.Generator) -> float:
    """From 1e-7 to 1. Large steps do most of the work, so they are the likelier."""
    return float(10 ** (-7 * rng.random() ** 2.5))


def starting_actions(kind: str, count: int, n_actions: int, rng: np.random.Generator) -> Indexes:
    """The query's action is the first or the last, or any."""
    query = (0, n_actions - 1, int(rng.integers(n_actions)))[rng.integers(3)]
    behind = np.arange(count)[::-1]
    offsets = {"same": 0 * behind, "in turn": behind, "query apart": (behind > 0) * rng.integers(1, 4)}[kind]
    return np.asarray((query + offsets) % n_actions)


def with_width(rows: Floats, width: int, fill: float | None) -> Floats:
    """Columns cut off, or added: copies of the first ones if `fill` is None."""
    if rows.shape[1] == width:
        return rows
    columns = rows[:, np.arange(width) % rows.shape[1]]
    if fill is not None:
        columns[:, rows.shape[1] :] = fill
    return columns


def with_row(rows: NDArray[Any], place: Any, row: Any) -> NDArray[Any]:
    changed = rows.copy()
    changed[place] = row
    return changed


def first_equal(world: World) -> Indexes:
    """For each input, the place of the first one that is the same."""
    firsts: dict[Any, int] = {}
    states = world.states
    keys = map(repr, states) if states.dtype == object else (state.tobytes() for state in states)
    pairs = zip(keys, world.actions.tolist(), strict=True)
    return np.array([firsts.setdefault(pair, place) for place, pair in enumerate(pairs)])
