"""What an experiment is: arms to run, claims to judge, and things to show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

from numpy.typing import ArrayLike

from kwikcheck.errors import UsageError

Settings = Mapping[str, Any]
Trial = Callable[..., Mapping[str, ArrayLike]]
Position = float | str | None


@dataclass(frozen=True)
class Arm:
    """One rival in one world. `trial(seed, **settings)` returns named numbers or arrays.

    The trial is a module's own function and the settings are JSON data, so that a run has a name
    under which it is saved. Arms that ask for the same run share it, even between experiments.
    """

    label: str
    trial: Trial
    settings: Settings = field(default_factory=dict)
    x: Position = None  # its place in a sweep
    candidates: Sequence[Settings] = ()  # further settings to tune among; a quick run takes the first
    tune_on: Settings = field(default_factory=dict)  # changed while tuning, as to tune a sweep only once


@dataclass(frozen=True)
class Measure:
    """One number a run: the mean of entries `start` to `stop` (as a slice) of what the trial calls `name`."""

    name: str = "return"
    start: int | None = None
    stop: int | None = None


@dataclass(frozen=True)
class Score:
    """A measure of the arm with this label and place."""

    label: str
    measure: Measure = Measure()
    x: Position = None


@dataclass(frozen=True)
class Comparison:
    """The claim that the mean of `score` − `minus`, seed by seed, lies between `above` and `below`."""

    claim: str
    score: Score
    minus: Score | None = None
    above: float = -inf
    below: float = inf


@dataclass(frozen=True)
class Curves:
    """An array of each arm against its index from 1, or against the trial's array called `against`."""

    title: str
    name: str = "return"
    x_label: str = "episode"
    y_label: str = "return"
    smooth: int = 1  # the length of a trailing window
    against: str | None = None
    labels: Sequence[str] = ()  # all of them by default


@dataclass(frozen=True)
class Sweep:
    """A measure against each arm's `x`, with one line for each label."""

    title: str
    x_label: str
    y_label: str = "mean return of an episode"
    measure: Measure = Measure()


@dataclass(frozen=True)
class Maps:
    """The first seed's matrix `name` from each arm, under its array `points` of (x, y) rows if it has one."""

    title: str
    name: str = "knownness"
    x_label: str = "x"
    y_label: str = "y"
    labels: Sequence[str] = ()  # all of them by default


@dataclass(frozen=True)
class Columns:
    """A table with a row for each arm."""

    title: str
    columns: Mapping[str, Measure]


Display = Curves | Sweep | Maps | Columns


@dataclass(frozen=True)
class Experiment:
    name: str  # "fig-5.3" or "table-4.1"
    title: str
    arms: Sequence[Arm]
    comparisons: Sequence[Comparison]
    displays: Sequence[Display]
    departures: Sequence[str] = ()
    tune_for: Measure = Measure()  # tuning maximises this

    def __post_init__(self) -> None:
        places = [(arm.label, arm.x) for arm in self.arms]
        if len(set(places)) < len(places):
            raise UsageError(f"{self.name}: two arms have the same label and x.")
        if len({len(arm.candidates) for arm in self.arms} - {0}) > 1:
            raise UsageError(f"{self.name}: rivals that are tuned need the same number of candidates.")
        for comparison in self.comparisons:
            if (comparison.above, comparison.below) == (-inf, inf):
                raise UsageError(f"{self.name}: {comparison.claim!r} needs `above` or `below`.")
            for score in filter(None, (comparison.score, comparison.minus)):
                if (score.label, score.x) not in places:
                    raise UsageError(f"{self.name}: no arm is {score.label!r} at x = {score.x!r}.")
