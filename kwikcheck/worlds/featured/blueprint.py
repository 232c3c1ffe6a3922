"""What a world with features is built from, and the changes that a search makes to it.

A family is a dataclass whose fields are annotated with their kinds (see parts.py). Any legal values of them
give a world that meets the family's assumption, so the search needs to know nothing more about it.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self, get_args

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.errors import UsageError
from kwikcheck.settings import Range, ladder, rounder, varied
from kwikcheck.worlds.featured.parts import Array, Choice, Number
from kwikcheck.worlds.finite.world import FiniteWorld

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Settings = Mapping[str, Any]  # a range for each size and number, and perhaps a value for a choice
Part = Array | Choice | Number

_SEEDS = 10_000
_MOST_ENTRIES = 10**6  # of an array, which every run copies and every witness stores
_EXTRA_SMALLEST = 8  # small worlds are learned soonest, so most faults show there first
_MOST_REMOVED = 8  # places along an axis that are tried one by one in a pass
_RESIZING_SHARE, _ARRAY_WEIGHT = 0.15, 2


@dataclass(frozen=True, eq=False)
class Blueprint:
    words: ClassVar[str]  # its worlds, after "every", with {rewards} for their range
    ranges: ClassVar[Mapping[str, Range]]  # the default for each axis, each `Number` and the horizon
    limits: ClassVar[Mapping[str, Range]] = {}
    settings: ClassVar[tuple[str, ...]] = ()  # the others that it takes
    in_bounds: ClassVar[tuple[str, ...]] = ()  # further names that a bound may use
    built_axes: ClassVar[tuple[str, ...]] = ()  # of a world's largest array, if that is none of the parts
    build: ClassVar[Callable[..., FiniteWorld]]  # from a paper's own terms, which it checks

    def world(self) -> FiniteWorld:
        raise NotImplementedError

    @classmethod
    @cache
    def parts(cls) -> dict[str, Part]:
        return {each.name: get_args(each.type)[1] for each in fields(cls)}

    @classmethod
    def arrays(cls) -> dict[str, Array]:
        return {name: kind for name, kind in cls.parts().items() if isinstance(kind, Array)}

    @classmethod
    def axes(cls) -> list[str]:
        return list(dict.fromkeys(axis for kind in cls.arrays().values() for axis in kind.axes))

    @classmethod
    def largest_array(cls, settings: Settings) -> tuple[int, tuple[str, ...]]:
        """Its entries and its axes."""
        shapes = (*(kind.axes for kind in cls.arrays().values()), cls.built_axes)
        return max((math.prod(settings[axis][1] for axis in axes), axes) for axes in shapes)

    @classmethod
    def require_room(cls, settings: Settings) -> None:
        entries, axes = cls.largest_array(settings)
        if entries > _MOST_ENTRIES:
            raise UsageError(f"{' × '.join(axes)} must be at most {_MOST_ENTRIES:,}, not {entries:,}.")

    @classmethod
    def drawn(cls, seed: int, **chosen: Any) -> Self:
        """`chosen` has a size for each axis, a style for each array, and a value for each other part."""
        rng, values = np.random.default_rng(seed), {name: chosen[name] for name in cls.parts()}
        for name, kind in cls.arrays().items():
            values[name] = kind.drawn(chosen[name], tuple(chosen[axis] for axis in kind.axes), rng)
        return cls(**values)

    @classmethod
    def options(cls, settings: Settings) -> dict[str, list[Any]]:
        """What `drawn` may be given for each name, the simplest first."""
        options = {
            axis: [settings[axis][0]] * _EXTRA_SMALLEST + ladder(axis, *settings[axis]) for axis in cls.axes()
        }
        for name, kind in cls.parts().items():
            if isinstance(kind, Number):
                options[name] = ladder(name, *settings[name])
            elif isinstance(kind, Choice):
                options[name] = [settings[name]] if name in settings else list(kind.values)
            else:
                options[name] = list(kind.styles)
        return options

    @classmethod
    def strategy(cls, settings: Settings) -> "SearchStrategy[Self]":
        from hypothesis import strategies as st

        options = {name: st.sampled_from(values) for name, values in cls.options(settings).items()}
        return st.builds(cls.drawn, st.integers(0, _SEEDS), **options)

    @property
    def sizes(self) -> dict[str, int]:
        shapes = (
            zip(kind.axes, getattr(self, name).shape, strict=True) for name, kind in self.arrays().items()
        )
        return {axis: size for shape in shapes for axis, size in shape}

    def mutated(self, settings: Settings, rng: np.random.Generator) -> Self:
        """One part is changed, or one axis gains a copy of a place, loses a place, or is reordered."""
        if rng.random() < _RESIZING_SHARE:
            return self._resized(settings, rng)
        parts, options = self.parts(), self.options(settings)
        names = [name for name in parts if len(set(options[name])) > 1]
        names += [name for name, kind in self.arrays().items() for _ in kind.axes * _ARRAY_WEIGHT]
        name = names[rng.integers(len(names))]
        kind, value = parts[name], getattr(self, name)
        if isinstance(kind, Array):
            value = kind.mutated(value, rng)
        elif isinstance(kind, Number):
            low, high = settings[name]
            value = varied(name, value, low, high, rng)
        else:
            value = options[name][rng.integers(len(options[name]))]
        return replace(self, **{name: value})

    def blended(self, kept: Floats, best: Any) -> Self:
        """Each pair keeps this share (S, A) of itself, and takes the rest from its state's `best` action.

        Where values are linear in a pair's rows, V* stays as it was and each gap shrinks to that share.
        """
        changed = {}
        for name, kind in self.arrays().items():
            if "n_actions" in kind.axes:
                pair = kind.axes.index("n_states"), kind.axes.index("n_actions")
                own = getattr(self, name)
                array, aim = (np.moveaxis(each, pair, (0, 1)) for each in (own, self._in_truth(own)))
                shares = kept.reshape(kept.shape + (1,) * (array.ndim - 2))
                array = shares * array + (1 - shares) * aim[np.arange(len(best)), best][:, None]
                changed[name] = kind.legal(np.moveaxis(array, (0, 1), pair))
        return replace(self, **changed)

    def simplifications(self, settings: Settings) -> list[list[Callable[[Self], Self]]]:
        """For each aspect, its edits, the boldest first. None upsets the numbering of the next."""
        options, aspects = self.options(settings), list[list[Callable[[Self], Self]]]()
        for name, kind in self.parts().items():
            if not isinstance(kind, Array):
                value = getattr(self, name)
                simpler = rounder(value, *settings[name]) if isinstance(kind, Number) else options[name][:1]
                aspects.append([partial(replace, **{name: each}) for each in simpler if each != value])
        for axis, size in self.sizes.items():
            places = range(size)[::-1][:_MOST_REMOVED] if size > settings[axis][0] else ()
            aspects += [[partial(_without, axis, place, settings[axis][0])] for place in places]
        for name, kind in self.arrays().items():
            array = getattr(self, name)
            roundings = [each for each in kind.roundings() if not np.array_equal(each(array), array)]
            aspects.append([partial(_rounded, name, each) for each in roundings])
        return aspects

    def taken(self, axis: str, places: list[int]) -> Self:
        arrays = {name: kind for name, kind in self.arrays().items() if axis in kind.axes}
        changed = {name: kind.taken(getattr(self, name), axis, places) for name, kind in arrays.items()}
        return replace(self, **changed)

    def _in_truth(self, array: Floats) -> Floats:
        """The part of an array that the world itself is built from, with all its axes."""
        return array

    def _resized(self, settings: Settings, rng: np.random.Generator) -> Self:
        axis = str(rng.choice(self.axes()))
        size, (least, most) = self.sizes[axis], settings[axis]
        places, place = list(range(size)), int(rng.integers(size))
        ways = [rng.permutation(size).tolist()]
        ways += [[*places, place]] * 2 * (size < most)
        ways += [places[:place] + places[place + 1 :]] * 2 * (size > least)
        return self.taken(axis, ways[rng.integers(len(ways))])


def _without(axis: str, place: int, least: int, blueprint: Any) -> Any:
    size = blueprint.sizes[axis]
    return (
        blueprint.taken(axis, [each for each in range(size) if each != place]) if size > least else blueprint
    )


def _rounded(name: str, rounding: Callable[[Any], Any], blueprint: Any) -> Any:
    return replace(blueprint, **{name: rounding(getattr(blueprint, name))})
