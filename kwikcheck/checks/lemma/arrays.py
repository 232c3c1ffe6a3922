"""Points that hold arrays: their sizes, and how to draw, vary and simplify them inside their domains."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine.showing import parts_of
from kwikcheck.checks.lemma.domains import Domain, Point
from kwikcheck.domains import ArrayDomain

_MOST_EDITED_ENTRIES = 60
_RESIZING = 0.2  # the chance that a variation changes a size


def arrays_in(domains: Mapping[str, Domain]) -> dict[str, ArrayDomain]:
    return {name: domain.array for name, domain in domains.items() if domain.array}


def shape_at(array: ArrayDomain, point: Point, share: float) -> tuple[int, ...]:
    """A size that is a range takes the value so far along it, from 0 to 1."""
    sizes = [
        sorted(size)[min(int(share * len(size)), len(size) - 1)] if isinstance(size, range) else size
        for size in array.sizes
    ]
    return tuple(int(point[size] if isinstance(size := sizes[axis], str) else size) for axis in array.axes)


def random_shape(array: ArrayDomain, point: Point, rng: np.random.Generator) -> tuple[int, ...]:
    """Small sizes are likelier, since they are quicker to search."""
    shapes = [shape_at(array, point, rng.random() ** 2) for _ in array.sizes]
    return tuple(shapes[size][axis] for axis, size in enumerate(array.axes))


def random_coordinates(shape: tuple[int, ...], count: int, rng: np.random.Generator) -> Floats:
    """Entries on a scale where the domain spans -1 to 1. Lemmas are often tight at special arrays, so some
    are at corners, some sparse, some small, and some repeat one row or one entry."""
    entries = rng.uniform(-1.3, 1.3, (count, *shape))
    kind = rng.integers(8, size=count)
    entries[kind == 0] = np.sign(entries[kind == 0])
    entries[kind == 1] = np.rint(entries[kind == 1] * 0.6)
    entries[kind == 2] = np.where(entries[kind == 2] > 0.6, 1, -1)
    entries[kind == 3] *= 10 ** rng.uniform(-3, 0)
    entries[kind == 4] = entries[kind == 4][:, :1]
    return entries.reshape(count, -1)


def members(array: ArrayDomain, coordinates: Floats) -> Floats:
    return array.project(array.low + (array.high - array.low) * (coordinates + 1) / 2)


def with_random_arrays(domains: Mapping[str, Domain], point: Point, rng: np.random.Generator) -> Point:
    drawn = {}
    for name, array in arrays_in(domains).items():
        shape = random_shape(array, point, rng)
        drawn[name] = members(array, random_coordinates(shape, 1, rng).reshape(shape))
    return point | drawn


def conformed(domains: Mapping[str, Domain], point: Point) -> Point:
    """After a variable has changed, each array that takes its size from it is cut or padded to fit."""
    resized = {}
    for name, array in arrays_in(domains).items():
        sizes = [array.sizes[axis] for axis in array.axes]
        was = point[name].shape
        shape = tuple(point[size] if isinstance(size, str) else was[i] for i, size in enumerate(sizes))
        if shape != was:
            resized[name] = _resized(array, point[name], shape)
    return point | resized


def _resized(array: ArrayDomain, value: Floats, shape: tuple[int, ...]) -> Floats:
    cut = value[tuple(map(slice, shape))]
    return array.project(np.pad(cut, [(0, new - old) for new, old in zip(shape, cut.shape, strict=True)]))


def varied(array: ArrayDomain, value: Floats, point: Point, step: float, rng: np.random.Generator) -> Floats:
    if rng.random() < _RESIZING:
        value = _resized(array, value, random_shape(array, point, rng))
    return array.project(value + step * (array.high - array.low) * rng.standard_normal(value.shape))


def nudged(domains: Mapping[str, Domain], point: Point, amount: float, rng: np.random.Generator) -> Point:
    """A point that differs by about `amount`. Zeros stay zeros, and ties stay ties."""
    moved = dict(point)
    for name, domain in domains.items():
        value = point[name]
        if domain.array:
            reach = amount * min(domain.array.high - domain.array.low, 1)
            moved[name] = domain.array.project(value + _noise(value, reach, rng))
        elif float_arrays_in(value):
            moved[name] = _with_nudged_arrays(value, amount, rng)
        elif domain.interval and not domain.interval.whole:
            near = value * (1 + amount * rng.uniform(-1, 1))
            moved[name] = float(np.clip(near, domain.ladder[0], domain.ladder[-1]))
    return moved


def _with_nudged_arrays(value: Any, amount: float, rng: np.random.Generator) -> Any:
    """For a user's own value, whose bounds are not known. Entries move towards 0, which most bounds allow."""
    replacements = {}
    for part in float_arrays_in(value):
        array = np.asanyarray(part)
        array = (array * (1 - np.abs(_noise(np.asarray(array), amount, rng)))).astype(array.dtype)
        if not isinstance(part, np.ndarray):
            array = type(part)(type(old)(new) for old, new in zip(part, array.tolist(), strict=True))
        replacements[id(part)] = array
    with suppress(Exception):  # an object may refuse to be copied
        return deepcopy(value, replacements)
    return value


def float_arrays_in(value: Any) -> list[Any]:
    """Its arrays of floats, and its matrices written as rows, however deep in containers and objects."""
    return [
        part
        for part in parts_of(value)
        if (part.dtype.kind == "f" if isinstance(part, np.ndarray) else _is_rows_of_floats(part))
    ]


def _is_rows_of_floats(value: Any) -> bool:
    if type(value) not in (list, tuple) or not all(type(row) in (list, tuple) for row in value):
        return False
    return len(set(map(len, value))) == 1 and all(isinstance(each, float) for row in value for each in row)


def _noise(value: Floats, reach: float, rng: np.random.Generator) -> Floats:
    entries, places = np.unique(value, return_inverse=True)
    return np.asarray(
        (rng.uniform(-reach, reach, len(entries)) * (entries != 0))[places].reshape(value.shape)
    )


def simpler_arrays(array: ArrayDomain, value: Floats) -> Iterator[Floats]:
    """Members to try in its place: smaller ones, then rounder ones. Each is simpler, so shrinking ends."""
    for candidate in map(array.project, _edits(array, value)):
        if _complexity(candidate) < _complexity(value):
            yield candidate


def simpler_together(domains: Mapping[str, Domain], point: Point) -> Iterator[Point]:
    """Arrays that must stay close cannot shrink alone, so those of one shape get the same simple row."""
    arrays = arrays_in(domains)
    for shape in dict.fromkeys(point[name].shape for name in arrays):
        alike = [name for name in arrays if point[name].shape == shape]
        for index in list(np.ndindex(shape[:-1]))[: _MOST_EDITED_ENTRIES * (len(alike) > 1)]:
            for row in np.eye(min(shape[-1], 3), shape[-1]):
                edited = {name: arrays[name].project(_edited(point[name], index, row)) for name in alike}
                if sorted(map(_complexity, edited.values())) < sorted(_complexity(point[it]) for it in alike):
                    yield point | edited


def _edited(value: Floats, index: tuple[int, ...], part: Any) -> Floats:
    edited = value.copy()
    edited[index] = part
    return edited


def _edits(array: ArrayDomain, value: Floats) -> Iterator[Floats]:
    for which, size in enumerate(array.sizes):
        axes = [axis for axis, each in enumerate(array.axes) if each == which]
        length = value.shape[axes[0]]
        if isinstance(size, range):
            shorter = [np.arange(each) for each in sorted(size) if each < length]
            if length - 1 in size:
                shorter += [np.delete(np.arange(length), index) for index in range(length)]
            for kept in shorter:
                yield value[np.ix_(*(kept if i in axes else np.arange(n) for i, n in enumerate(value.shape)))]
    for decimals in range(10):
        yield value.round(decimals) + 0.0  # adding zero turns -0.0 into 0.0
    for index in list(np.ndindex(value.shape))[:_MOST_EDITED_ENTRIES]:
        for entry in dict.fromkeys([0.0, 1.0, *(value[index].round(decimals) for decimals in (1, 2, 3, 4))]):
            yield _edited(value, index, entry or 0.0)
    for index in list(np.ndindex(value.shape[:-1]))[:_MOST_EDITED_ENTRIES]:
        for row in (
            *np.eye(min(value.shape[-1], 3), value.shape[-1]),
            *(_rounded_to_its_sum(value[index], d) for d in range(7)),
        ):
            yield _edited(value, index, row)


def _rounded_to_its_sum(row: Floats, decimals: int) -> Floats:
    """So that a distribution is still one, and needs no scaling that would spoil its digits."""
    return np.asarray(np.diff(row.cumsum().round(decimals), prepend=0).round(decimals) + 0.0)


def _complexity(value: Floats) -> tuple[Any, ...]:
    digits = sum(np.count_nonzero(np.abs(value - value.round(decimals)) > 1e-15) for decimals in range(12))
    return value.size, digits, np.count_nonzero(value)
