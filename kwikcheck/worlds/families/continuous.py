"""What the families with vector states share: where inputs lie, and additive noise."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.errors import UsageError
from kwikcheck.worlds.families.base import (
    Coin,
    Family,
    Indexes,
    Labels,
    Range,
    Start,
    Values,
    World,
    any_scale,
    at_each_input,
    first_equal,
    starting_actions,
    with_row,
    with_width,
)
from kwikcheck.worlds.families.noise import Gaussian, TwoPoint

SHARED_RANGES = {"dim": (1, 6), "n_actions": (1, 4), "noise_sd": (0.001, 1.0)}
_SKEWS = (0.5, 0.5, 0.5, 0.2, 0.05, 0.01)
_SMALLEST_SKEW = 1e-6
_FACES_SHARE = 0.4  # of scatterings, whose coordinates are often just 0 or 1, where code has its edge cases


def on_sphere(rng: np.random.Generator, count: int, width: int) -> Floats:
    points = rng.standard_normal((count, width))
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


def some_direction(width: int, rng: np.random.Generator) -> Floats:
    """A unit vector: the diagonal, an axis, or any."""
    kind = rng.random()
    if kind < 0.4:
        return np.full(width, 1 / math.sqrt(width))
    return np.ravel(np.eye(1, width, int(rng.integers(width))) if kind < 0.8 else on_sphere(rng, 1, width))


def distances(left: Floats, right: Floats) -> Floats:
    offsets = left[:, None] - right
    return np.asarray(np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets)))


class Continuous(Family):
    """States lie in the unit cube, unless a subclass says otherwise."""

    optional = ("out_dim", "noise_bound")
    noises = ("gaussian", "bounded", "none")
    truths = ("flat", "peak", "peak", "peak", "random")

    @abstractmethod
    def wanted(self, kind: str, world: World, rng: np.random.Generator) -> Floats:
        """For a truth that is flat, or as far at the query from its values elsewhere as can be, or random."""

    @abstractmethod
    def legal_means(self, world: World) -> Floats: ...

    @abstractmethod
    def slope(self, spec: Values) -> float:
        """The most that an output can change for each unit that the state moves."""

    def searched(self, settings: Values) -> dict[str, Range]:
        ranges = super().searched(settings)
        if settings["noise"] == "none" or "noise_bound" in ranges:
            del ranges["noise_sd"]
        return ranges

    def start(self, values: Values, start: Start, rng: np.random.Generator) -> World:
        spec = {name: values.get(name, 0.0) for name in (*self.ranges, "noise")}
        spec["out_dim"] = values.get("out_dim", spec["dim"])
        if spec["noise"] != "gaussian":
            # Noise within ±b is b-sub-Gaussian (Hoeffding's lemma), so one number serves both names.
            spec["noise_sd"] = spec["noise_bound"] = values.get("noise_bound", spec["noise_sd"])
        actions = starting_actions(start.actions, start.inputs, spec["n_actions"], rng)
        skews = np.full(start.inputs * (spec["noise"] == "bounded"), rng.choice(_SKEWS) * rng.choice((1, -1)))
        states = self.confine(self._starting_states(start, spec["dim"], rng))
        world = self.structured(World(spec, states, actions, np.zeros((start.inputs, 1)), skews=skews), rng)
        return self.legal(replace(world, wanted=self.wanted(start.truth, world, rng)))

    def structured(self, world: World, rng: np.random.Generator) -> World:
        """With whatever else the family tells a learner, drawn anew."""
        return world

    def _starting_states(self, start: Start, dim: int, rng: np.random.Generator) -> Floats:
        query, reach, count = self.landmark(dim, rng), 2 * 0.002 ** rng.random() ** 1.5, start.inputs - 1
        match start.spread:
            case "together":
                heading = some_direction(dim, rng) * np.where(query <= 0.5, 1, -1)
                others = query + reach * (heading + any_scale(rng) ** 2 * on_sphere(rng, count, dim))
            case "around":
                others = query + reach * on_sphere(rng, count, dim) * rng.random((count, 1)) ** rng.integers(
                    2
                )
            case _:
                others = self.scattered(rng, count, dim, evenly=start.spread == "evenly")
        return np.vstack([others, query])

    def landmark(self, dim: int, rng: np.random.Generator) -> Floats:
        return (np.zeros(dim), np.full(dim, 0.5), np.ones(dim), rng.random(dim))[rng.integers(4)]

    def scattered(self, rng: np.random.Generator, count: int, dim: int, evenly: bool) -> Floats:
        side = max(int(count ** (1 / dim) + 1e-9), 2)
        if not evenly:
            beyond = 0.5 * (rng.random() < _FACES_SHARE)
            return self.confine(rng.uniform(-beyond, 1 + beyond, (count, dim)))
        return np.asarray((np.arange(count)[:, None] // float(side) ** np.arange(dim) % side) / (side - 1))

    def confine(self, states: Floats) -> Floats:
        return np.clip(states, 0, 1)

    def legal(self, world: World) -> World:
        spec = world.spec
        world = replace(
            world,
            states=self.confine(with_width(world.states, spec["dim"], None)) + 0.0,  # there is one zero
            actions=world.actions % spec["n_actions"],
            wanted=with_width(world.wanted, spec["out_dim"], None),
        )
        firsts = first_equal(world)
        if len(world.skews):
            skews = np.clip(world.skews, -0.5, 0.5)[firsts]
            world = replace(world, skews=skews * (np.abs(skews) >= _SMALLEST_SKEW))
        return replace(world, means=self.legal_means(world)[firsts])

    def with_setting(self, world: World, name: str, value: float, settings: Values) -> World:
        linked = {"dim": "out_dim"} if "out_dim" not in settings else {}
        if "noise_bound" in world.spec:
            linked |= {"noise_sd": "noise_bound", "noise_bound": "noise_sd"}
        return replace(world, spec=world.spec | {name: value, linked.get(name, name): value})

    def moved(self, world: World, place: int, rng: np.random.Generator) -> World:
        states, dim = world.states.copy(), world.spec["dim"]
        step, other = any_scale(rng) * on_sphere(rng, 1, dim)[0], rng.integers(len(world))
        match rng.integers(10):
            case 0:
                return replace(
                    world, actions=with_row(world.actions, place, rng.integers(world.spec["n_actions"]))
                )
            case 1:
                states[place] = self.landmark(dim, rng)
            case 2:  # beside another
                states[place] = states[other] + step * any_scale(rng)
            case 3:  # along one axis
                states[place, rng.integers(dim)] += 2 * rng.standard_normal() * any_scale(rng)
            case 4:  # nearer to another, or further
                states[place] += (states[place] - states[other]) * np.expm1(
                    rng.standard_normal() * any_scale(rng) ** 0.3
                )
            case 5 | 6:  # all of them, or all but the query, closer together or further apart
                part = slice(None) if rng.random() < 0.5 else slice(-1)
                states[part] += (states[part] - states[other]) * np.expm1(
                    3 * rng.standard_normal() * any_scale(rng) ** 0.3
                )
            case 7:
                states[slice(None) if rng.random() < 0.5 else slice(-1)] += step
            case _:
                states[place] += step
        world = replace(world, states=self.confine(states))
        return replace(world, wanted=self.wanted("peak", world, rng)) if rng.random() < 0.25 else world

    def copied(self, world: World, copies: int, rng: np.random.Generator) -> World:
        """To the other actions first, and then to other places, where the truth is made flat."""
        many, n_actions = world.take(np.tile(np.arange(len(world)), copies)), world.spec["n_actions"]
        places, turns = np.divmod(np.repeat(np.arange(copies)[::-1], len(world)), n_actions)
        sites = self.scattered(rng, places.max() + 1, world.spec["dim"], evenly=rng.random() < 0.5)
        states = np.where(places[:, None] > 0, many.states - world.states[-1] + sites[places], many.states)
        return replace(
            many, states=states, actions=many.actions + turns, strength=world.strength * (not places.any())
        )

    def with_other_truth(self, world: World, rng: np.random.Generator) -> World:
        wanted, place = world.wanted.copy(), -1 if rng.random() < 0.3 else rng.integers(len(world))
        size = float(np.ptp(wanted) or np.abs(wanted).max() or 1) * any_scale(rng) ** 0.5
        match rng.integers(10 if len(world.skews) else 7):
            case 0:
                wanted = self.wanted(str(rng.choice(self.truths)), world, rng)
            case 1:
                strength = (world.strength or 1.0) * math.exp(1.5 * rng.standard_normal())
                return replace(world, strength=min(strength, 1.0))
            case 2:
                wanted += size * rng.standard_normal(wanted.shape if rng.random() < 0.5 else wanted.shape[1])
            case 3:
                wanted[place, rng.integers(wanted.shape[1])] += 2 * size * rng.standard_normal()
            case 4:
                return self.structured(
                    replace(world, wanted=with_row(wanted, place, rng.choice(wanted))), rng
                )
            case 5 | 6:
                wanted[place] += 2 * size * some_direction(wanted.shape[1], rng) * rng.choice((1, -1))
            case _:
                return replace(world, skews=_other_skews(world, place, rng))
        return replace(world, wanted=wanted)

    def simpler(self, world: World) -> list[list[Callable[[World], World]]]:
        def rounded(name: str, digits: int) -> Callable[[World], World]:
            return lambda it: replace(it, **{name: getattr(it, name).round(digits)})

        return [
            [lambda it: replace(it, actions=0 * it.actions)],
            [
                lambda it: replace(it, states=0 * it.states + it.states[-1]),
                *(rounded("states", n) for n in (0, 1, 2, 3)),
            ],
            [lambda it: replace(it, wanted=0 * it.wanted), *(rounded("wanted", n) for n in (0, 1, 2))],
        ]

    def draw(self, world: World, places: Indexes, rng: np.random.Generator) -> Labels:
        means, size = world.means[places], world.spec["noise_sd"]
        if not len(world.skews):
            return means + size * rng.standard_normal(means.shape) if size else means
        skews = world.skews[places, None]
        chances = np.abs(skews)
        extreme = rng.random(means.shape) < chances
        return np.asarray(means + size * np.sign(skews) * np.where(extreme, 1, -chances / (1 - chances)))

    def noise(self, world: World, place: int) -> Gaussian | TwoPoint | None:
        spec = world.spec
        if len(world.skews):
            skew = abs(world.skews[place])
            return TwoPoint(spec["noise_bound"], skew, spec["out_dim"]) if skew else None
        return Gaussian(spec["noise_sd"], spec["out_dim"]) if spec["noise"] == "gaussian" else None

    def labels_from(self, world: World, places: Indexes, draws: NDArray[Any]) -> Labels:
        signs = np.sign(world.skews[places, None]) if len(world.skews) else 1
        return np.asarray(world.means[places] + signs * draws)

    def coin(self, world: World) -> Coin | None:
        if not len(world.skews) or world.spec["out_dim"] > 1:
            return None
        chances = np.abs(world.skews)
        sides = (
            np.sign(world.skews)
            * world.spec["noise_bound"]
            * np.array([-chances / (1 - chances), 1 + 0 * chances])
        )
        labels = world.means[:, None] + np.sort(sides.T)[:, :, None]
        return Coin(world, labels, np.where(world.skews < 0, 1 - chances, chances))

    def everywhere(self, world: World, most: int, rng: np.random.Generator) -> World:
        n_actions, dim = world.spec["n_actions"], world.spec["dim"]
        count = max(most // n_actions, 1)
        states = self.scattered(rng, count, dim, evenly=rng.random() < 0.5)
        flat = world.take(np.full(count * n_actions, -1))
        swept = np.tile(self.swept(states), (n_actions, 1))
        return self.legal(replace(flat, states=swept, actions=np.arange(len(flat)) // count, strength=0.0))

    def swept(self, states: Floats) -> Floats:
        return np.asarray(states[np.lexsort(states.T)])

    def better_known(self, state: Any, previous: Any) -> Any:
        return previous

    def resolution(self, world: World) -> float:
        """Rounding a state to single precision moves its mean. Real noise that small is left to be seen."""
        spec = world.spec
        rounding = 2e-7 * (math.sqrt(spec["dim"]) * self.slope(spec) + 5 * spec.get("norm_bound", 1))
        return float(min(rounding, spec["noise_sd"] / 100 or math.inf))

    def law_deviation(self, world: World) -> float:
        if world.spec["noise"] != "gaussian":
            raise UsageError(
                "The l1 and tv metrics compare Gaussian laws here. With other noise use l2 or linf."
            )
        return float(world.spec["noise_sd"])

    def describe(self, world: World) -> str:
        if not len(world.skews):
            return super().describe(world)
        extremes = np.sign(world.skews) * world.spec["noise_bound"] + 0.0  # there is one zero
        return (
            f"{super().describe(world)} In each coordinate, the noise takes two values: an extreme one, and "
            "one of the opposite sign that makes the mean zero. "
            f"The extreme value is {at_each_input(extremes)}. "
            f"Its probability is {at_each_input(np.abs(world.skews))}."
        ) + " Where these are 0, there is no noise." * (not world.skews.all())


def _other_skews(world: World, place: Any, rng: np.random.Generator) -> Floats:
    same = first_equal(world) == first_equal(world)[place]
    places = (same, ~same, slice(None), slice(None))[rng.integers(4)]
    if rng.random() < 0.4:
        return with_row(world.skews, places, rng.choice((0.0, *_SKEWS)) * rng.choice((1, -1)))
    return with_row(
        world.skews, places, world.skews[places] * math.exp(rng.standard_normal() * any_scale(rng) ** 0.3)
    )
