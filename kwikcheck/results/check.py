"""The result of every check: of a learner, an agent, an interval, a property, a lemma, a log or PSRL."""

import math
from typing import Any, Literal

from kwikcheck.results.base import EXIT_CODES, CheckKind, Data, Result, Verdict
from kwikcheck.results.diagnosis import Diagnosis
from kwikcheck.results.traces import Trace, WorldRecord

Sampling = Literal["plain", "tilted", "conditioned"]
Facts = dict[str, int | float | str]  # further figures, under the names that a report shows
Ranges = dict[str, tuple[float, float]]


class SubjectRecord(Data):
    """What was checked."""

    name: str
    reference: str | None = None  # what `replay` imports; None for an object that has no file
    params: dict[str, Any] = {}
    declared: str = ""  # a fingerprint of its own `claim`, so that a replay notices a change


class Rate(Data):
    """A failure rate measured on fresh runs. Each end holds with `confidence`, whenever the runs stopped."""

    allowed: float
    estimate: float
    lower: float
    upper: float
    confidence: float = 0.95
    runs: int
    failures: int  # unless sampling is plain this overstates the rate, which `estimate` corrects
    sampling: Sampling = "plain"


class Evidence(Data):
    """A confirming test. It refutes once `log_wealth` reaches log(1/alpha)."""

    rate: Rate
    log_wealth: float | None = None
    alpha: float  # this test's share
    seed: int = 0
    shown_run: int = 0  # the run that the trace shows


class Mean(Data):
    """For a claim about a mean: a rate r stands for the amount `limit` + `scale` · (r − allowed)."""

    quantity: str
    scale: float
    limit: float

    def at(self, share: float, rate: Rate) -> float:
        zeros = max(-int(math.log10(abs(self.limit) or 1)), 0)  # after the point, in a tiny limit
        return round(self.limit + self.scale * (share - rate.allowed), 9 + zeros)


class Chart(Data):
    caption: str
    x_label: str
    y_label: str
    curves: dict[str, tuple[list[float], list[float]]]
    logarithmic: bool = False  # otherwise the values choose the scales


class Witness(Data):
    """A scenario, its confirming test, and one of its runs."""

    description: str
    event: str = ""  # what a failure is here, such as "the answer at step 13 misses"
    steps: int | None = None
    spec: dict[str, Any] = {}  # what the subject was told, or a lemma's variables
    scenario: Any = None  # as `encoding.encode` writes it, for a replay
    bound: float | None = None
    evidence: Evidence | None = None  # None where a calculation decides
    mean: Mean | None = None
    world: WorldRecord | None = None
    trace: Trace | None = None
    facts: Facts = {}
    charts: list[Chart] = []


class Calculation(Data):
    """The highest failure rate that a model of the subject gave, in the scenarios that it fitted."""

    rate: float
    allowed: float
    description: str
    charts: list[Chart] = []


class Reading(Data):
    """A weaker reading of a refuted claim, and whether it survived a short search."""

    scope: str
    inputs: str
    verdict: Verdict
    summary: str


class Repair(Data):
    """The smallest multiplier of epsilon that survived, and the largest that was refuted."""

    survives: float | None
    refuted: float | None
    summary: str


class Exponent(Data):
    """How the worst mean of mistakes or regret, over a few hard worlds, grows with one variable."""

    variable: str  # such as "steps", "1/eps" or "n_states"
    claimed: float | None  # the slope of the claimed formula over the same values, if there is one
    fitted: float
    lower: float
    upper: float
    confidence: float = 0.95
    values: list[float]
    measured: list[float]
    quantity: str = "highest mean found"
    held: str = ""  # the other settings, in words


class ExactCoverage(Data):
    """For a coin, at each of these n: the worst probability of heads, and the probability of a miss there."""

    delta: float
    n: list[int]
    worst_p: list[float]
    miss_probability: list[float]
    chart: Chart


class Width(Data):
    """An interval's mean width on ordinary samples, beside that of the catalogue's narrowest valid one."""

    distribution: str
    n: int
    delta: float
    width: float
    reference: str
    reference_width: float

    @property
    def ratio(self) -> float:
        return self.width / self.reference_width


class Part(Data):
    """One claim, and what became of it."""

    name: str
    title: str
    claim: str
    formula: str = ""  # LaTeX, built by kwikcheck
    source: str = ""
    verdict: Verdict = "inconclusive"
    summary: str = ""
    smallest: Witness | None = None  # only when refuted
    worst: Witness | None = None  # when not refuted, the closest scenario found
    usage: float | None = None  # how much of the claim `worst` used; over 1 is a failure
    diagnosis: Diagnosis | None = None  # only when refuted
    calculation: Calculation | None = None
    readings: list[Reading] = []
    rates: list[Rate] = []  # the scenario of `worst` at several deltas
    repair: Repair | None = None
    exponents: list[Exponent] = []
    exact: ExactCoverage | None = None  # these two are an interval's
    widths: list[Width] = []

    @property
    def evidence(self) -> str:
        """The summary, under the name that PSRL's links give it."""
        return self.summary


class Failure(Data):
    """How the user's code broke the contract."""

    cause: str
    step: int | None = None
    file: str | None = None
    line: int | None = None
    code: str | None = None
    output: str = ""  # the end of what it printed


class Effort(Data):
    budget: str
    seconds: float
    steps: int
    runs: int
    scenarios: int
    interrupted: bool = False


class CheckResult(Result):
    kind: CheckKind
    verdict: Verdict
    summary: str
    subject: SubjectRecord
    options: dict[str, Any] = {}  # the claim, as the check's keywords; empty if it ended before it had one
    parts: list[Part] = []
    error: Failure | None = None
    fitted: dict[str, float] = {}  # of each constant sought, the most that some confirmed case demands
    covered: Ranges = {}  # the range of each setting that was really tested
    not_tested: list[str] = []
    facts: Facts = {}
    charts: list[Chart] = []
    seed: int | None = None
    alpha: float | None = None  # None where a calculation decides
    effort: Effort | None = None
    command: str = ""  # runs this check again
    written_as: int | None = None  # the older format of the file that this was read from

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def deciding(self) -> Part | None:
        """The first part that has the result's verdict. The properties below are shortcuts into it."""
        return next((part for part in self.parts if part.verdict == self.verdict), None)

    @property
    def smallest(self) -> Witness | None:
        return self.deciding.smallest if self.deciding else None

    @property
    def worst(self) -> Witness | None:
        return self.deciding.worst if self.deciding else None

    @property
    def exponents(self) -> list[Exponent]:
        return [each for part in self.parts for each in part.exponents]

    @property
    def rate(self) -> Rate | None:
        return self.worst.evidence.rate if self.worst and self.worst.evidence else None

    @property
    def point(self) -> dict[str, Any]:
        return self.worst.spec if self.worst else {}

    @property
    def simplest_point(self) -> dict[str, Any]:
        return self.smallest.spec if self.smallest else {}

    @property
    def links(self) -> list[Part]:
        return self.parts
