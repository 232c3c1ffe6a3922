"""The search where a variable is an array: a scatter over many sizes, then climbs at one size at a time.

A lemma about two arrays of one kind is often tight where they nearly agree, which moving each alone is slow
to find. So every other search is *close*: it moves the later array by its offset from the first.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.lemma.arrays import arrays_in, members, random_coordinates, random_shape, shape_at
from kwikcheck.checks.lemma.corners import towards_corner
from kwikcheck.checks.lemma.domains import Domain, Point
from kwikcheck.checks.lemma.evolution import maximise
from kwikcheck.checks.lemma.search import Batch
from kwikcheck.domains import ArrayDomain

_CLIMB_SHARE = 0.25  # of the budget, for the longest climb
_CORNER_SHARE = 0.2  # of a climb, for the walk that starts it
_SCATTER_OF_ONE_SIZE, _SCATTER_OF_MANY = 0.007, 0.08  # of the budget
_SAMPLE = 40  # random points of one size
_FIRST_STEP = 0.5
_NEAREST = 1e-4  # the least scale of an offset, as a share of its domain's width
_OUTSIDE = 1.2  # coordinates beyond this are penalised, since nothing out there would lead a climb back
_PENALTY = 1.5  # for a squared unit beyond that, as a multiple of the range of a generation's scores


@dataclass
class _Space:
    """The points of one size, as rows of coordinates."""

    domains: Mapping[str, Domain]
    fixed: Point  # the variables that are sizes, or have only one value
    shapes: dict[str, tuple[int, ...]]  # of the others
    origins: dict[str, str]  # of the arrays that are offsets; a last coordinate then gives their scale

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        shapes = [*self.shapes.values(), *[()] * bool(self.origins)]
        return np.hstack([random_coordinates(shape or (1,), count, rng) for shape in shapes])

    def batch(self, rows: Floats) -> Batch:
        columns = {name: np.fromiter([value] * len(rows), object) for name, value in self.fixed.items()}
        start = 0
        for name, shape in self.shapes.items():
            domain, end = self.domains[name], start + math.prod(shape)
            part, start = rows[:, start:end].reshape(-1, *shape), end
            if domain.array and name in self.origins:
                columns[name] = _near(columns[self.origins[name]], domain.array, part, rows[:, -1])
            else:
                columns[name] = _values(domain, part)
        return Batch({name: columns[name] for name in self.domains}, len(rows))


def _values(domain: Domain, coordinates: Floats) -> Any:
    """Entries that start at 0 are searched by their roots, as lemmas are often tight where some are small."""
    if not (array := domain.array):
        return domain.at(np.minimum(np.maximum((coordinates + 1) / 2, 0), 1))
    if array.low:
        return members(array, coordinates)
    roots = coordinates + 1
    return array.project(roots * np.abs(roots) * (array.high / 4))


def _near(origins: Floats, array: ArrayDomain, offsets: Floats, farness: Floats) -> Floats:
    reach = (array.high - array.low) * _NEAREST ** ((1 - np.minimum(np.maximum(farness, -1), 1)) / 2)
    return array.project(origins + (offsets.T * reach).T)


def _origins(arrays: Mapping[str, ArrayDomain], shapes: Mapping[str, tuple[int, ...]]) -> dict[str, str]:
    """For each array that is like an earlier one, the first of its kind."""
    firsts: dict[object, str] = {}
    origins = {name: firsts.setdefault((array.text, shapes[name]), name) for name, array in arrays.items()}
    return {name: origin for name, origin in origins.items() if origin != name}


def _space(
    domains: Mapping[str, Domain], rng: np.random.Generator, share: float | None, close: bool
) -> _Space:
    """Its sizes are random, or so far along their ranges."""
    arrays = arrays_in(domains)
    sizes = {size for array in arrays.values() for size in array.sizes}
    fixed = {
        name: domain.at(np.array([rng.random() ** 2 if share is None else share])).tolist()[0]
        for name, domain in domains.items()
        if name in sizes or len(domain.ladder) == 1
    }
    shapes: dict[str, tuple[int, ...]] = {name: () for name in domains if name not in fixed}
    for name, array in arrays.items():
        shapes[name] = random_shape(array, fixed, rng) if share is None else shape_at(array, fixed, share)
    return _Space(domains, fixed, shapes, _origins(arrays, shapes) if close else {})


class _Start(NamedTuple):
    score: float
    space: _Space
    row: Floats


@dataclass
class ArraySearch:
    """A positive score is a failure, which counts only if `confirm` agrees."""

    domains: Mapping[str, Domain]
    score: Callable[[Batch], Floats]
    confirm: Callable[[Point], bool]
    rng: np.random.Generator
    best: list[Point] = field(default_factory=list)  # each point that set a record, the best first
    record: float = -math.inf
    scored: int = 0

    def run(self, budget: int, stop_at_failure: bool) -> None:
        """Climbs start in turn from the best of the scatter, at the largest size, and at a random size."""
        count = min(_SAMPLE, budget)
        sizes = [size for array in arrays_in(self.domains).values() for size in array.sizes]
        scatter = _SCATTER_OF_ONE_SIZE if all(isinstance(it, int) for it in sizes) else _SCATTER_OF_MANY
        shares = [1.0, 0.0, *[None] * int(scatter * budget / count)][: budget // count]
        starts = [self._start(share, index % 2 == 1, count) for index, share in enumerate(shares)]
        starts.sort(key=lambda start: start.score)
        left, climbs = budget - count * len(starts), 0
        while left > 2 * count and not (stop_at_failure and climbs and self.record > 0):
            if climbs % 3 == 0 and starts:
                start = starts.pop()
            else:
                start = self._start(1.0 if climbs % 3 == 1 else None, climbs % 2 == 0, count)
                left -= count
            left -= max(self._climb(start, min(left, int(_CLIMB_SHARE * budget))), 1)
            climbs += 1

    def _start(self, share: float | None, close: bool, count: int) -> _Start:
        space = _space(self.domains, self.rng, share, close)
        rows = space.sample(count, self.rng)
        scores = np.nan_to_num(self._scores(space, rows), nan=-math.inf)
        return _Start(float(scores.max()), space, rows[scores.argmax()])

    def _climb(self, start: _Start, budget: int) -> int:
        score = partial(self._scores, start.space)

        def penalised(rows: Floats) -> Floats:
            scores = score(rows)
            beyond = np.square(np.maximum(np.abs(rows) - _OUTSIDE, 0)).sum(axis=1)
            spread = np.fmax.reduce(scores) - np.fmin.reduce(scores)  # a ratio's score nears 0 at its best
            return np.asarray(scores - _PENALTY * spread * beyond)

        mean, used = towards_corner(score, start.row, start.score, int(_CORNER_SHARE * budget))
        return used + maximise(penalised, mean, _FIRST_STEP, self.rng, budget - used)

    def _scores(self, space: _Space, rows: Floats) -> Floats:
        batch = space.batch(rows)
        scores = self.score(batch)
        self.scored += int(np.count_nonzero(~np.isnan(scores)))
        for index in np.argsort(-scores):
            if not scores[index] > self.record:
                break
            point = batch.point(int(index))
            if scores[index] > 0 and not self.confirm(point):
                scores[index] = np.nan
            else:
                self.record = scores[index]
                self.best.insert(0, point)
        return scores
