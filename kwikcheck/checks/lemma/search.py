"""A search for the point of highest score: a wide scatter, then ever closer variations of the best."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.checks.lemma.arrays import conformed, simpler_arrays, simpler_together
from kwikcheck.checks.lemma.domains import END_SHARE, Domain, Point

_ROUNDS = 12
_PARENTS = 6
_ARRAY_EDITS = 30  # in one pass of shrinking


@dataclass(frozen=True)
class Batch:
    """Points to be scored together, as a column of values for each variable."""

    columns: Mapping[str, NDArray[Any]]
    size: int

    @classmethod
    def at(cls, domains: Mapping[str, Domain], places: Floats) -> "Batch":
        """`places` has a row for each point, and a column for each domain."""
        return cls(
            {name: each.at(places[:, i]) for i, (name, each) in enumerate(domains.items())}, len(places)
        )

    @classmethod
    def of(cls, points: Sequence[Point]) -> "Batch":
        columns = {name: np.fromiter((point[name] for point in points), object) for name in points[0]}
        return cls(columns, len(points))

    def pieces(self, size: int) -> Iterator["Batch"]:
        for start in range(0, self.size, size):
            columns = {name: column[start : start + size] for name, column in self.columns.items()}
            yield Batch(columns, min(size, self.size - start))

    def only(self, chosen: NDArray[np.bool_]) -> "Batch":
        if chosen.all():
            return self
        return Batch({name: column[chosen] for name, column in self.columns.items()}, int(chosen.sum()))

    def point(self, index: int) -> Point:
        return {name: it[index] if it.ndim > 1 else it.item(index) for name, it in self.columns.items()}

    def points(self) -> list[Point]:
        lists = [it if it.ndim > 1 else it.tolist() for it in self.columns.values()]
        rows = zip(*lists, strict=True) if lists else [()] * self.size
        return [dict(zip(self.columns, row, strict=True)) for row in rows]


def scatter(domains: Mapping[str, Domain], rng: np.random.Generator, count: int) -> Floats:
    stretched = (rng.random((count, len(domains))) - END_SHARE) / (1 - 2 * END_SHARE)
    return _distinct(domains, np.clip(stretched, 0, 1))


def _distinct(domains: Mapping[str, Domain], places: Floats) -> Floats:
    """Each place of a listed value moved to its rung's middle, and repeats dropped."""
    for i, domain in enumerate(domains.values()):
        if domain.interval is None:
            rungs = len(domain.ladder)
            places[:, i] = (np.minimum(np.floor(places[:, i] * rungs), rungs - 1) + 0.5) / rungs
    fingerprints = places @ np.sqrt(np.arange(len(domains)) + np.pi)  # far quicker than comparing rows
    _, first = np.unique(fingerprints, return_index=True)
    return places[np.sort(first)]


def climb(
    domains: Mapping[str, Domain], score: Callable[[Batch], Floats], rng: np.random.Generator, budget: int
) -> tuple[list[Point], int]:
    """The best points, best first, and how many points had a score. NaN is no score."""
    best, best_scores, scored = np.empty((0, len(domains))), np.empty(0), 0
    places = scatter(domains, rng, max(budget // 2, 1))
    if len(places) <= budget // 20:  # the scatter has met the same few points again and again
        budget = 0
    for _ in range(_ROUNDS + 1):
        scores = score(Batch.at(domains, places))
        valid = ~np.isnan(scores)
        scored += int(valid.sum())
        pool, pool_scores = np.vstack([best, places[valid]]), np.concatenate([best_scores, scores[valid]])
        kept = np.argsort(-pool_scores, kind="stable")[:_PARENTS]
        best, best_scores = pool[kept], pool_scores[kept]
        if not len(best) or budget < 2 * _ROUNDS:
            break
        places = _distinct(domains, _variations(best, rng, budget // (2 * _ROUNDS)))
    return Batch.at(domains, _distinct(domains, best)).points(), scored


def _variations(parents: Floats, rng: np.random.Generator, count: int) -> Floats:
    shape = (count, parents.shape[1])
    finest = -7 if count > 100 else -2
    steps = (
        rng.standard_normal(shape) * 10 ** rng.uniform(finest, -0.3, (count, 1)) * (rng.random(shape) < 0.7)
    )
    return np.clip(parents[rng.integers(len(parents), size=count)] + steps, 0, 1)


def round_points(domains: Mapping[str, Domain], rng: np.random.Generator, count: int) -> list[Point]:
    """Points in round numbers, where ties and special cases lie."""
    options = {
        name: list(domain.simpler_than(domain.ladder[-1])) or [domain.ladder[-1]]
        for name, domain in domains.items()
    }
    return [
        {name: values[rng.integers(len(values))] for name, values in options.items()} for _ in range(count)
    ]


def simplest(domains: Mapping[str, Domain], point: Point, fails: Callable[[Point], bool]) -> Point:
    """A failing point with each value in turn made as simple as it can be."""
    for _ in range(_ARRAY_EDITS):
        if (simpler := next(filter(fails, simpler_together(domains, point)), None)) is None:
            break
        point = simpler
    for name in [*domains] * 2:
        for _ in range(_ARRAY_EDITS if domains[name].array else 1):
            values = simpler_values(domains[name], point[name])
            candidates = (conformed(domains, point | {name: value}) for value in values)
            if (simpler := next(filter(fails, candidates), None)) is None:
                break
            point = simpler
    return point


def simpler_values(domain: Domain, value: Any) -> Iterator[Any]:
    return simpler_arrays(domain.array, value) if domain.array else domain.simpler_than(value)
