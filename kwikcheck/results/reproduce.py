"""The outcome of repeating the papers' experiments."""

from typing import Literal

from kwikcheck.results.base import Data, Result

Outcome = Literal["reproduced", "not reproduced", "unclear"]


class Estimate(Data):
    """A mean over seeds, with its confidence interval."""

    mean: float
    low: float
    high: float


class Series(Data):
    label: str
    x: list[float] | list[str]
    mean: list[float]
    low: list[float]
    high: list[float]


class Chart(Data):
    """`curves` are lines with bands; `points` are a few markers with error bars, perhaps over names."""

    title: str
    style: Literal["curves", "points"]
    x_label: str
    y_label: str
    series: list[Series]


class HeatMap(Data):
    """`values[row][column]` covers the unit square; rows go up the y axis. `points` are (x, y) samples."""

    label: str
    values: list[list[float]]
    points: list[tuple[float, float]] = []


class HeatMaps(Data):
    """Panels that share one colour scale."""

    title: str
    x_label: str
    y_label: str
    value_label: str
    panels: list[HeatMap]


class Table(Data):
    title: str
    columns: list[str]
    rows: dict[str, list[Estimate]]


class Finding(Data):
    """One of the paper's claims, and what was measured."""

    claim: str
    quantity: str  # what `estimate` is of, in words
    expected: str  # where the claim puts that quantity, such as "above 0"
    estimate: Estimate
    outcome: Outcome


class Tuned(Data):
    """The settings chosen for one rival, on seeds other than those reported."""

    label: str
    candidates: list[str]
    scores: list[float]
    chosen: str


class ExperimentResult(Data):
    name: str  # such as "fig-5.3"
    title: str
    findings: list[Finding]
    charts: list[Chart] = []
    heat_maps: list[HeatMaps] = []
    tables: list[Table] = []
    tuned: list[Tuned] = []
    departures: list[str] = []
    cpu_seconds: float  # of all its runs, including those shared with other experiments


class ReproduceResult(Result):
    kind: Literal["reproduce"] = "reproduce"
    summary: str
    rule: str  # how an interval becomes an outcome
    quick: bool
    seed: int
    n_seeds: int
    n_tuning_seeds: int
    confidence: float
    experiments: list[ExperimentResult]
