"""The result of checking each link in the proof of posterior sampling's regret bound."""

from typing import Literal

from kwikcheck.results.base import EXIT_CODES, Data, Result, Verdict


class Link(Data):
    name: str
    part: Literal["rewards", "transitions"] | None = None  # the class, for a link that is about one
    claim: str
    verdict: Verdict
    evidence: str

    @property
    def title(self) -> str:
        return f"{self.name} ({self.part})" if self.part else self.name


class RegretSplit(Data):
    """Means over the runs, summed up to each of `steps`. Regret is the sum of the last three."""

    steps: list[int]
    regret: list[float]
    optimal_minus_imagined: list[float]
    bellman_error: list[float]
    martingale: list[float]


class PosteriorResult(Result):
    kind: Literal["check-psrl"] = "check-psrl"
    system: str
    agent: str
    verdict: Verdict
    summary: str
    links: list[Link]
    split: RegretSplit
    runs: int
    steps: int  # of each run
    delta: float
    alpha: float
    seed: int

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]
