"""The result of checking a user's own inequality or tail bound."""

from typing import Literal

from kwikcheck.results.base import EXIT_CODES, Result, Verdict
from kwikcheck.results.check import Rate


class LemmaResult(Result):
    kind: Literal["lemma"] = "lemma"
    claim: str
    latex: str | None = None  # None where the claim is given as code
    verdict: Verdict
    summary: str
    domains: dict[str, str]
    point: dict[str, str] = {}  # the worst point found; a counterexample if refuted
    simplest_point: dict[str, str] = {}  # a counterexample in round numbers
    left: str | None = None  # an inequality's two sides at `point`
    right: str | None = None
    rate: Rate | None = None  # a tail bound's failure rate at `point`, on fresh draws
    alpha: float | None = None
    points_tried: int
    seed: int

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]
