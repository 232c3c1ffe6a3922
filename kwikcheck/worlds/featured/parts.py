"""The kinds of value that a blueprint is made of, and how each is drawn, changed and rounded.

An array's axes have names such as "n_states". After any change, `legal` brings it back to its kind.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.worlds.finite.mutation import nudge

Shape = tuple[int, ...]

_GRIDS = (1, 2, 10, 100, 1000)  # numbers are rounded to multiples of one over these
_SMALLEST_CHANCE = 1e-7
_VARYING_WORK = 10**6  # each variant takes a pass over the array, so a large one has few
_LONGEST_STAY = 10**5


@dataclass(frozen=True)
class Number:
    """A setting, whose range the claim gives."""


@dataclass(frozen=True)
class Choice:
    """One of a few values, the simplest first, unless a setting of the same name picks one."""

    values: tuple[Any, ...]


class Array:
    styles: ClassVar[tuple[str, ...]]  # the simplest first; repeating one makes it likelier
    usual_style: ClassVar[str]  # one with nothing special about it
    row_axes: ClassVar[int] = 0  # 1 if the last axis holds a vector, which is changed as a whole

    def __init__(self, *axes: str) -> None:
        self.axes = axes

    def drawn(self, style: str, shape: Shape, rng: np.random.Generator) -> Any:
        """In the style "variants", the slices along the first axis differ by a change or two."""
        if style != "variants":
            return self.legal(self._drawn(style, shape, rng))
        first = self._fresh(shape, rng)
        array = np.repeat(first[:1], len(first), axis=0)
        for place in range(1, min(len(array), 2 + _VARYING_WORK // array.size)):
            for _ in range(rng.integers(1, 3)):
                self._change(array, self._some_rows(shape, rng, place), rng)
                array = self.legal(array)
        return array

    def mutated(self, array: Any, rng: np.random.Generator) -> Any:
        array = np.array(array, dtype=float)
        self._change(array, self._some_rows(array.shape, rng), rng)
        return self.legal(array)

    def taken(self, array: Any, axis: str, places: Sequence[int]) -> Any:
        """Keep, drop or copy places along every axis of that name."""
        for position in np.flatnonzero(np.array(self.axes) == axis):
            array = array.take(places, axis=position)
        if self.row_axes and self.axes[-1] == axis:
            array = self._shared(array, np.bincount(places)[list(places)])
        return self.legal(array)

    def roundings(self) -> list[Callable[[Any], Any]]:
        """The boldest first."""
        return [partial(self._rounded, grid) for grid in _GRIDS]

    def legal(self, array: Any) -> Any:
        raise NotImplementedError

    def _drawn(self, style: str, shape: Shape, rng: np.random.Generator) -> Any:
        raise NotImplementedError

    def _changed(self, array: Floats, other: Floats, rng: np.random.Generator) -> Floats:
        """The array with every row changed in one way. `other` is one of its rows."""
        raise NotImplementedError

    def _rounded(self, grid: int, array: Any) -> Any:
        return self.legal(np.round(array * grid) / grid)

    def _shared(self, array: Floats, copies: Any) -> Floats:
        """Make up for coordinates that now come so many times each."""
        return array

    def _fresh(self, shape: Shape, rng: np.random.Generator) -> Any:
        return self.drawn(str(rng.choice([each for each in self.styles if each != "variants"])), shape, rng)

    def _rows(self, shape: Shape) -> Shape:
        return shape[: len(shape) - self.row_axes]

    def _some_rows(self, shape: Shape, rng: np.random.Generator, first: int | None = None) -> tuple[Any, ...]:
        """An index: often of one row, and else of all the rows along some axes."""
        wide = rng.choice([0.0, 0.5])
        index = [slice(None) if rng.random() < wide else rng.integers(size) for size in self._rows(shape)]
        return tuple(index if first is None else [first, *index[1:]])

    def _change(self, array: Floats, rows: tuple[Any, ...], rng: np.random.Generator) -> None:
        other = array[tuple(rng.integers(size) for size in self._rows(array.shape))]
        match rng.integers(8):
            case 0:
                changed = self._fresh(array.shape, rng)
            case 1:  # to another row, or ever so near it
                changed = other + (array - other) * rng.choice([0, 1]) * 10 ** -rng.uniform(0, 4)
            case 2:
                changed = other + (array - other) * np.exp(nudge(1.5, rng))
            case _:
                changed = self._changed(array, other, rng)
        array[rows] = changed[rows]


class Vectors(Array):
    """Rows in the unit ball."""

    styles = ("axes", "sphere", "sphere", "collinear", "corners", "positive", "lengths", "variants")
    usual_style = "sphere"
    row_axes = 1

    def legal(self, array: Any) -> Any:
        return in_unit_ball(array)

    def _drawn(self, style: str, shape: Shape, rng: np.random.Generator) -> Any:
        normal, rows = rng.standard_normal(shape), shape[:-1]
        match style:
            case "axes":  # and then their opposites
                places = np.arange(np.prod(rows, dtype=int)).reshape(rows) + (not rows) * rng.integers(99)
                return np.vstack([np.eye(shape[-1]), -np.eye(shape[-1])])[places % (2 * shape[-1])]
            case "collinear":
                return _unit(_unit(rng.standard_normal(shape[-1])) + normal * 10 ** -rng.uniform(0.5, 3))
            case "corners":
                return _unit(np.sign(normal))
            case "positive":
                return _unit(np.abs(normal))
            case "lengths":
                return _unit(normal) * 10 ** (-2 * rng.random((*rows, 1)) ** 2)
        return _unit(normal)

    def _changed(self, array: Floats, other: Floats, rng: np.random.Generator) -> Floats:
        one = np.arange(array.shape[-1]) == rng.integers(array.shape[-1])
        match rng.integers(7):
            case 0:
                return _unit(array)
            case 1:
                return -array
            case 2:
                return np.asarray(array * np.exp(nudge(1.5, rng)))
            case 3:
                return np.asarray(array * np.where(one, rng.choice([0, -1, np.exp(nudge(2, rng))]), 1))
            case 4:
                return np.asarray(array + nudge(0.6, rng) * one)
        return array + nudge(0.6, rng) * _unit(rng.standard_normal(array.shape))

    def _rounded(self, grid: int, array: Any) -> Any:
        nearest = np.round(array * grid) / grid
        fits = np.linalg.norm(nearest, axis=-1, keepdims=True) <= 1
        return self.legal(np.where(fits, nearest, np.trunc(array * grid) / grid))

    def _shared(self, array: Floats, copies: Any) -> Floats:
        return np.asarray(array / np.sqrt(copies))  # which keeps every inner product


class Laws(Array):
    """Rows that are distributions."""

    styles: ClassVar[tuple[str, ...]] = (
        "in turn",
        "certain",
        "sparse",
        "dense",
        "alike",
        "sticky",
        "sticky",
        "variants",
        "variants",
    )
    usual_style = "sparse"
    row_axes = 1

    def legal(self, array: Any) -> Any:
        array = np.where(array < _SMALLEST_CHANCE, 0.0, array)
        array[..., 0] += ~array.any(axis=-1)
        totals = array.sum(axis=-1, keepdims=True)
        return array / np.where(np.abs(totals - 1) < 1e-15, 1.0, totals)

    def _drawn(self, style: str, shape: Shape, rng: np.random.Generator) -> Any:
        rows, size = shape[:-1], shape[-1]
        match style:
            case "in turn":
                return np.eye(size)[np.arange(np.prod(rows, dtype=int)).reshape(rows) % size]
            case "certain":
                return np.eye(size)[rng.integers(size, size=rows)]
            case "alike":
                return np.exp(rng.standard_normal(shape) * 10 ** -rng.uniform(0.3, 2)) * rng.random(size)
            case "sticky":  # the first state leads to others, which are never left
                own = self._own(shape)
                return np.where(own[..., :1] > 0, self._drawn("sparse", shape, rng), own)
        return rng.dirichlet(np.full(size, 0.3 if style == "sparse" else 2.0), size=rows)

    def _changed(self, array: Floats, other: Floats, rng: np.random.Generator) -> Floats:
        size = array.shape[-1]
        one = np.arange(size) == rng.integers(size)
        match rng.integers(7):
            case 0:
                return np.broadcast_to(1.0 * one, array.shape)
            case 1:
                return np.asarray(array + min(abs(nudge(0.4, rng)), 0.5) * (one - array))
            case 2:  # slower moves spread the values of states apart
                return np.asarray(
                    array + (1 - 10 ** -rng.uniform(0.2, 2.5)) * (self._own(array.shape) - array)
                )
            case 3:
                return array[..., rng.permutation(size)]
            case 4:
                return np.asarray(array * np.exp(nudge(1.5, rng) * rng.standard_normal(array.shape)))
        return np.asarray(array * np.exp(nudge(2.5, rng) * one))

    def _own(self, shape: Shape) -> Floats:
        """Each row certain of the place that has its state's number, or else its own."""
        if len(shape) == 1:
            return np.eye(1, shape[0]).ravel()
        axis = self.axes.index("n_states") if "n_states" in self.axes[:-1] else 0
        return np.asarray(np.eye(shape[-1])[np.indices(shape[:-1])[axis] % shape[-1]])

    def _rounded(self, grid: int, array: Any) -> Any:
        """The greatest chance of each row takes up the difference."""
        is_greatest = np.arange(array.shape[-1]) == array.argmax(axis=-1)[..., None]
        others = np.where(is_greatest, 0, np.round(array * grid))
        return self.legal((others + is_greatest * (grid - others.sum(axis=-1, keepdims=True))) / grid)

    def _shared(self, array: Floats, copies: Any) -> Floats:
        return np.asarray(array / copies)


class Pick(Laws):
    """One place along an axis, marked by a 1."""

    styles = ("last", "certain")  # an agent that tries things in order finds the last one last

    def _drawn(self, style: str, shape: Shape, rng: np.random.Generator) -> Any:
        return np.arange(shape[0]) if style == "last" else rng.random(shape)

    def legal(self, array: Any) -> Any:
        return 1.0 * (np.arange(len(array)) == array.argmax())

    def mutated(self, array: Any, rng: np.random.Generator) -> Any:
        return self.drawn("certain", array.shape, rng)


class Levels(Array):
    """Numbers from 0 to 1."""

    styles = ("ends", "ends", "uniform", "close", "needles", "needles", "needles", "by state", "variants")
    usual_style = "uniform"

    def legal(self, array: Any) -> Any:
        return np.clip(array, 0.0, 1.0)

    def _drawn(self, style: str, shape: Shape, rng: np.random.Generator) -> Any:
        places = np.indices(shape)
        match style:
            case "ends":
                return 1.0 * rng.integers(2, size=shape)
            case "close":
                return 0.5 + rng.standard_normal(shape) * 10 ** -rng.uniform(0.7, 2)
            case "needles":  # each slice along the first axis has a best place of its own
                is_best = places[-1] == (places[0] % shape[-1] if len(shape) > 1 else shape[0] - 1)
                return 0.5 + (is_best - 0.5) * rng.choice([1, 0.6, 0.3, 0.1])
            case "by state":
                return 1.0 * (places[self.axes.index("n_states") if "n_states" in self.axes else 0] % 2)
        return rng.random(shape)

    def _changed(self, array: Floats, other: Floats, rng: np.random.Generator) -> Floats:
        if rng.random() < 0.3:
            return np.full(array.shape, rng.choice([0.0, 1.0, 0.5]))
        return array + nudge(0.4, rng)


class Counts(Array):
    """Whole numbers from 1 up."""

    styles = ("ones", "same", "any", "any")
    usual_style = "ones"

    def legal(self, array: Any) -> Any:
        return np.clip(np.round(array), 1, _LONGEST_STAY)

    def roundings(self) -> list[Callable[[Any], Any]]:
        return [np.ones_like]

    def _drawn(self, style: str, shape: Shape, rng: np.random.Generator) -> Any:
        return np.ones(shape) * 10 ** rng.uniform(0, 3 * (style != "ones"), shape if style == "any" else 1)

    def _changed(self, array: Floats, other: Floats, rng: np.random.Generator) -> Floats:
        return np.asarray(array * np.exp(1.5 * rng.standard_normal()))


def in_unit_ball(vectors: Floats) -> Floats:
    """Longer ones are scaled to just inside it, so that rounding leaves no norm above 1."""
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(
        vectors / np.where(norms > 1, norms * (1 + 1e-15), 1.0) + 0.0
    )  # and no zero is negative


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))
