"""The result of checking a learner. Steps are numbered from 1."""

from typing import Any, Literal

from kwikcheck.results.base import EXIT_CODES, Data, Result, Verdict


class SubjectRecord(Data):
    """The learner or agent that was checked."""

    name: str
    reference: str | None = None  # what `replay` imports; None for a class that has no file
    folder: str | None = None  # where a relative `reference` starts
    params: dict[str, Any] = {}


class Rate(Data):
    """A failure rate measured on fresh runs. Each end holds with `confidence`, whenever the runs stopped."""

    allowed: float
    estimate: float
    lower: float
    upper: float
    confidence: float = 0.95
    runs: int
    failures: int  # runs that missed; under tilted noise this overstates the rate, which `estimate` corrects
    tilted: bool = False


class Evidence(Data):
    """A confirming test. It refutes once `log_wealth` reaches log(1/alpha)."""

    rate: Rate
    log_wealth: float
    alpha: float  # this test's share
    seed: int
    shown_run: int  # the run that the trace shows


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


class Trace(Data):
    """One run, with an entry for each step. An abstention has no estimate, error 0 and infinite epsilon."""

    states: list[Any]
    actions: list[int]
    deltas: list[float]
    truths: list[list[float]]
    estimates: list[list[float] | None]
    samples: list[Any]  # None where the learner got no sample
    epsilons: list[float]
    errors: list[float]
    misses: list[bool]


class Profile(Data):
    """The first output of the truth, for the action last queried, where states have one dimension."""

    states: list[float]
    means: list[float]


class Witness(Data):
    """A frozen scenario, its confirming test, and one of its runs."""

    description: str
    steps: int
    scored: tuple[int, int]  # first and last step scored
    spec: dict[str, Any]
    scenario: dict[str, Any]  # the concrete world and inputs, for `replay`
    evidence: Evidence
    trace: Trace
    profile: Profile | None = None
    eps: float | None = None  # these three are set for a mistake bound
    bound: float | None = None
    mistakes: int | None = None


class Reading(Data):
    """A weaker reading of a refuted claim, and whether it survived a short search."""

    scope: str
    inputs: str
    verdict: Verdict
    summary: str


class MistakePoint(Data):
    eps: float
    mistakes: int
    bound: float


class Repair(Data):
    """The smallest multiplier of epsilon that survived, and the largest that was refuted."""

    survives: float | None
    refuted: float | None
    summary: str


class Part(Data):
    """One claim: accuracy, or the mistake bound."""

    name: Literal["accuracy", "bound"]
    claim: str
    formula: str  # LaTeX, built by kwikcheck
    source: str
    verdict: Verdict
    summary: str
    smallest: Witness | None = None  # only when refuted
    worst: Witness | None = None  # when not refuted, the scenario that came closest
    usage: float | None = None  # in `worst`, the 1 - delta quantile of error/epsilon or mistakes/B
    readings: list[Reading] = []
    rates: list[Rate] = []  # the scenario of `worst` at several deltas
    mistakes: list[MistakePoint] = []  # the run of `worst` at several eps
    repair: Repair | None = None


class ClaimRecord(Data):
    family: str
    metric: str
    scope: str
    inputs: str
    protocol: str
    delta: float | None = None
    bound: str | None = None
    settings: dict[str, Any] = {}
    heuristic: bool = False
    declared: str = ""  # a fingerprint of the learner's own `claim`, so that a replay notices a change


class CheckResult(Result):
    kind: Literal["check"] = "check"
    verdict: Verdict
    summary: str
    learner: SubjectRecord
    claim: ClaimRecord | None = None  # None if the learner could not be loaded
    parts: list[Part] = []
    error: Failure | None = None
    covered: dict[str, tuple[float, float]] = {}  # the range of each setting that was really run
    not_tested: list[str] = []
    seed: int
    alpha: float
    effort: Effort
    command: str  # runs this check again

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]
