"""The values that a lemma's variable may take, laid out as a ladder for the search to move along."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kwikcheck.bounds.variables import Variable
from kwikcheck.checks.engine.showing import readable
from kwikcheck.domains import ArrayDomain, Size
from kwikcheck.errors import UsageError
from kwikcheck.ranges import Span, parse_values
from kwikcheck.settings import read_number

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Point = dict[str, Any]

MOST_ENTRIES = 10_000  # of one array
REACH = 12  # an open or infinite end is approached to within, or out to, this many decades
END_SHARE = 0.1  # the chance of each end of a domain, in a scatter over it
_HALVINGS = 4
_STOPS = 16  # between two rungs; finer ones would only creep towards an end, where rounding rules


@dataclass(frozen=True)
class Domain:
    text: str
    ladder: NDArray[Any]
    interval: Variable | None = None  # None where the rungs are the only values
    strategy: "SearchStrategy[Any] | None" = None  # if there is one, there are no rungs
    array: ArrayDomain | None = None  # nor are there if it is an array

    def at(self, places: NDArray[np.float64]) -> NDArray[Any]:
        """The values at places from 0 (the first rung) to 1 (the last)."""
        rungs = len(self.ladder)
        if self.interval is None:
            return self.ladder.take((places * rungs).astype(np.intp), mode="clip")
        values: NDArray[Any] = np.interp(places * (rungs - 1), np.arange(rungs), self.ladder)
        return np.rint(values).astype(np.int64) if self.interval.whole else values

    def values(self, coarse: bool) -> "SearchStrategy[Any]":
        """Coarse ones come from halving the ladder, a boolean for each choice of half.

        To draw any number, Hypothesis would read the caller's modules and cache them in the current folder.
        """
        from hypothesis import strategies as st

        if self.strategy is not None:
            return self.strategy
        if self.array:  # it is drawn once the sizes are known
            return st.none()
        if len(self.ladder) == 1:
            return st.just(self._stop_at(0))
        if coarse:
            halves = st.tuples(*[st.booleans()] * _HALVINGS)
            return halves.map(lambda uppers: self.scattered(sum(up / 2**n for n, up in enumerate(uppers, 1))))
        digit = st.integers(0, 99)
        return st.builds(lambda first, second: self.scattered(first / 100 + second / 100**2), digit, digit)

    def scattered(self, draw: float) -> Any:
        """The value for a uniform draw from [0, 1)."""
        return self._stop_at((draw - END_SHARE) / (1 - 2 * END_SHARE))

    def near(self, value: Any, step: float) -> Any:
        """The value that lies so far along the ladder from this one, as a share of its length."""
        return self._stop_at(self._place_of(value) + step)

    def _place_of(self, value: Any) -> float:
        rungs = len(self.ladder)
        if self.interval is None:
            rung = next((i for i, each in enumerate(self.ladder) if is_same(each, value)), 0)
            return (rung + 0.5) / max(rungs, 1)
        return float(np.interp(value, self.ladder, np.arange(rungs))) / max(rungs - 1, 1)

    def _stop_at(self, place: float) -> Any:
        stops = _STOPS * max(len(self.ladder) - 1, 1)
        return self.at(np.array([round(min(max(place, 0), 1) * stops) / stops])).tolist()[0]

    def simpler_than(self, value: Any) -> Iterator[Any]:
        """Values to try in its place, the simplest first."""
        if self.interval is None:
            yield from self.ladder[:20].tolist()
            return
        kind = int if self.interval.whole else float
        rounded = (float(f"{value:.{figures}g}") for figures in range(1, 10))
        for candidate in (1, 0, 2, 0.5, -1, 3, 10, 0.1, 100, 0.01, 1000, *rounded):
            if self.interval.spans(candidate) and kind(candidate) == candidate:
                yield kind(candidate)


def is_same(first: Any, second: Any) -> bool:
    """A value that has been to a worker and back is a copy, and copies of an object need not be equal."""
    if first is second or type(first) is not type(second):
        return first is second
    return bool(first == second) if isinstance(first, Real | str) else readable(first) == readable(second)


def read_domains(given: Mapping[str, Any]) -> dict[str, Domain]:
    domains = {name: _read(name, value) for name, value in given.items()}
    for name, domain in domains.items():
        if array := domain.array:
            entries = math.prod(_largest(name, array.sizes[axis], domains) for axis in array.axes)
            if entries > MOST_ENTRIES:
                raise UsageError(f"{name} could have {entries:,} entries; the limit is {MOST_ENTRIES:,}.")
    return domains


def _largest(name: str, size: Size, domains: Mapping[str, Domain]) -> int:
    if not isinstance(size, str):
        return max(size[0], size[-1]) if isinstance(size, range) else size
    domain = domains.get(size)
    values = domain.ladder.tolist() if domain else []
    is_whole = all(isinstance(each, Integral) for each in values)
    if not (
        domain and values and (domain.interval.whole if domain.interval else is_whole) and min(values) >= 1
    ):
        raise UsageError(
            f"{size} is a size of {name}, so it needs a domain of whole numbers from 1 up, "
            f"such as {size}=range(1, 6)."
        )
    return int(max(values))


def pinned(domains: Mapping[str, Domain], values: Mapping[str, Any]) -> dict[str, Domain]:
    """The domains, with each of these variables held at its value."""
    return {**domains, **read_domains({name: [value] for name, value in values.items()})}


def _read(name: str, given: Any) -> Domain:
    if isinstance(given, ArrayDomain):
        return Domain(given.text, np.empty(0), array=given)
    if isinstance(given, range) and given.step == 1 and len(given) > 1:
        return _interval(name, "[", given[0], given[-1], "]", whole=True)
    if isinstance(given, tuple) and len(given) == 2 and all(isinstance(end, Real) for end in given):
        return _interval(name, "[", given[0], given[1], "]")
    if isinstance(given, str) and isinstance(span := parse_values(name, given), Span) and not span.is_grid:
        return _interval(
            name, span.brackets[0], read_number(span.low), read_number(span.high), span.brackets[1]
        )
    if isinstance(given, Real):
        return _choices(name, str(given), [given])
    if isinstance(given, list | range | np.ndarray):
        return _choices(name, f"one of {readable(given)}", list(given))
    if hasattr(given, "example"):
        return Domain(readable(given), np.empty(0, dtype=object), strategy=given)
    raise UsageError(
        f"The domain of {name} must be a number, (low, high), an interval such as '(0, 1]', a range, "
        f"a list, one of kwikcheck.domains or a Hypothesis strategy, not {given!r}."
    )


def _choices(name: str, text: str, values: list[Any]) -> Domain:
    if not values:
        raise UsageError(f"The domain of {name} is empty.")
    return Domain(text, np.fromiter(values, dtype=object, count=len(values)))


def _interval(name: str, left: str, low: float, high: float, right: str, whole: bool = False) -> Domain:
    if not low <= high or (whole and max(-low, high) > 2**53):
        raise UsageError(
            f"The domain of {name} must rise, and a range stay within 2**53; it is {low} to {high}."
        )
    left, right = ("(" if math.isinf(low) else left), (")" if math.isinf(high) else right)
    interval = Variable(name, "", f"{left}{low}, {high}{right}", whole=whole)
    rungs = np.unique(_rungs(_inside(low, high), _inside(high, low)))
    if not interval.spans(rungs).any():
        raise UsageError(f"The domain of {name} is empty.")
    return Domain(interval.describe_domain(), rungs[interval.spans(rungs)], interval)


def _inside(end: float, other: float) -> float:
    """An end such as 5/7 or √2 may have been rounded outwards, to where a true claim fails."""
    if float(f"{end:.12g}") == end or float(end).is_integer():
        return float(end)
    return end + math.copysign(min(4 * math.ulp(end), abs(other - end) / 2), other - end)


def _rungs(low: float, high: float) -> NDArray[np.float64]:
    """Even steps, even ratios, and steps that shrink towards each end and towards zero."""
    decades = np.logspace(-REACH, 0, 2 * REACH + 1)
    if math.isinf(low) or math.isinf(high):
        anchor = next((end for end in (low, high) if math.isfinite(end)), 0.0)
        offsets = np.concatenate([[0], decades, np.logspace(-2, 3, 100), max(1, abs(anchor)) / decades])
        return np.concatenate([anchor + offsets, anchor - offsets])
    near = (high - low) * decades
    parts = [np.linspace(low, high, 101), low + near, high - near]
    if low * high > 0:
        parts.append(np.geomspace(low, high, 100))
    elif low * high < 0:
        parts += [near, -near, np.zeros(1)]
    return np.concatenate(parts)
