"""What every link is judged on."""

from collections.abc import Mapping
from dataclasses import dataclass

from kwikcheck.bounds.formula import Formula
from kwikcheck.bounds.reading import parse_formula
from kwikcheck.checks.posterior.log import Log
from kwikcheck.results.base import Verdict
from kwikcheck.worlds.systems.system import System

ROUNDING = 1e-9
LEANING = " The runs go against the claim, but fall short of alpha; more runs would decide it."


@dataclass(frozen=True)
class Study:
    system: System
    logs: list[Log]  # independent runs, in the order of their seeds
    formulas: Mapping[str, str]  # by link
    delta: float
    alpha: float  # each link's share

    @property
    def steps(self) -> int:
        return len(self.logs[0].models) * self.system.horizon

    def bound(self, link: str, values: Mapping[str, float]) -> float:
        return self.formula(link, values).evaluate(values)

    def formula(self, link: str, names: Mapping[str, object]) -> Formula:
        return parse_formula(self.formulas[link], set(names))


def verdict_of(refuted: bool, could_fail: bool) -> Verdict:
    return "refuted" if refuted else "not_refuted" if could_fail else "inconclusive"
