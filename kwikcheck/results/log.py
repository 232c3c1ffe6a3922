"""The result of checking a learner's log."""

from typing import Literal

from kwikcheck.results.base import EXIT_CODES, Data, Result, Verdict
from kwikcheck.results.check import Rate, Reading


class LogEvidence(Data):
    """The steps that came closest to refuting the claim, and the test of all steps together."""

    scored: str  # those steps, in words
    rate: Rate  # the share of them that missed, or under run scope of runs; it allows for their being chosen
    log_wealth: float  # it refutes at log(1/alpha)


class LogProfile(Data):
    """The share of rows that missed, in consecutive groups of steps. `steps` is where each group starts."""

    steps: list[float]
    rates: list[float]
    allowed: list[float]


class LogTrace(Data):
    """One run. If it is long, each stretch of it is shown by its step of largest error over epsilon."""

    run: str
    steps: list[float]
    errors: list[float]
    epsilons: list[float]
    misses: list[bool]


class LogResult(Result):
    kind: Literal["check-log"] = "check-log"
    verdict: Verdict
    summary: str
    file: str
    measured: Literal["error", "coverage"]  # distance from the truth, or from a noisy observation
    scope: Literal["step", "run"]
    delta: float | None  # None where it varies between rows
    claim: str
    formula: str  # LaTeX, built by kwikcheck
    rows: int
    runs: int
    steps: int
    misses: int
    runs_needed: int | None = None  # set when more runs would settle an inconclusive check
    usage: float  # the largest error over epsilon
    evidence: LogEvidence
    readings: list[Reading] = []  # step scope, where run scope is refuted
    profile: LogProfile | None = None  # these two need steps that are numbers
    trace: LogTrace | None = None
    not_tested: list[str] = []
    alpha: float
    command: str  # runs this check again

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]
