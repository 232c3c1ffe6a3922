"""What a property offers for a diagnosis: its scenario, with one thing changed at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kwikcheck.checks.engine.budget import Meter
from kwikcheck.results.diagnosis import Finding

COMMON_FAILURE = 0.25  # a witness that fails this often needs no tilted noise


class Measurement(NamedTuple):
    """One run. The first three are those of an `Outcome`."""

    value: float
    ratio: float
    weight: float
    limit: float | None  # what the ratio is a share of
    could_fail: bool


class Calculated(NamedTuple):
    """What a model of the subject says. A failure counts only once a real run has borne it out."""

    fails: bool
    rate: float | None


class Case(ABC):
    """A scenario that meets the claim's assumptions, ready to be measured."""

    allowed: float
    steps: float  # about what a run costs
    is_plain = True  # or else its noise is tilted
    is_mean = False  # the claim limits the mean of the ratio, and no single run fails
    is_certain = False  # nothing in it is random. It may be set by the first run

    @abstractmethod
    def runs(self, seed: int, meter: Meter) -> Iterator[Measurement]:
        """As many as are asked for."""

    def calculated(self, seed: int, meter: Meter) -> Calculated | None:
        return None


class Setting(NamedTuple):
    """A number of the scenario. `case` may give None for a value that cannot be had."""

    name: str
    value: float
    others: Sequence[float]
    case: Callable[[float], Case | None]
    words: str = ""  # for a sentence, where the name will not do
    is_expected: bool = False  # nearly every failure depends on it, so that says less


class Switch(NamedTuple):
    """A change that takes away something that the failure may need."""

    name: str
    needs: str  # "adaptive inputs", after "It needs"
    change: str  # "with the inputs fixed in advance"
    case: Callable[[], Case | None]
    hint: str = ""  # what it suggests, if the failure does need it
    is_cause: bool = False  # if needed, it is the first thing to say


@dataclass(frozen=True)
class Variations:
    base: Case
    settings: Sequence[Setting] = ()
    switches: Sequence[Switch] = ()
    # What the witness's own runs show, such as bias or noise.
    causes: Callable[[int, Meter], Iterable[Finding]] = lambda seed, meter: ()
    amount: str = "the value"
    limit: str = "its limit"


def around(value: float, low: float, high: float, *, whole: bool = False) -> list[float]:
    """Values to try in a range: its ends, half and twice this one, and the whole number before it."""
    near = [value // 2, value - 1, 2 * value] if whole else [float(f"{value * by:.3g}") for by in (0.5, 2)]
    return sorted({each for each in (low, *near, high) if low <= each <= high} - {value})


def lengths_around(length: int, low: float, high: float) -> list[float]:
    """The same for the length of a run, whose far end would cost too much."""
    near = (length // 2, length - 1, 2 * length, 8 * length, 32 * length)
    return sorted({min(max(each, low, 1), high) for each in near} - {length})
