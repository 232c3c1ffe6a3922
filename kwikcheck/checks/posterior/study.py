"""The runs that all links share, and the two ways to judge a link on them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kwikcheck.arrays import Floats
from kwikcheck.bounds.formula import Formula
from kwikcheck.bounds.reading import parse_formula
from kwikcheck.checks.engine import betting, judging
from kwikcheck.checks.engine.confirmation import Confirmation
from kwikcheck.checks.engine.property import Lead, Outcome
from kwikcheck.checks.engine.verdict import Findings, decide, goes_against
from kwikcheck.logs.posterior import Log
from kwikcheck.results.check import Part, Witness
from kwikcheck.worlds.systems.system import System

ROUNDING = 1e-9


class Statistic(NamedTuple):
    """A value in [0, 1] for each run. If the link holds, their mean is at most `allowed`."""

    values: Floats
    allowed: float
    witness: Witness  # says what the values are; the evidence is added to it


@dataclass(frozen=True)
class Study:
    system: System
    logs: list[Log]  # independent runs, in the order of their seeds
    formulas: Mapping[str, str]  # by link
    delta: float
    alpha: float  # each link's share
    seed: int

    @property
    def steps(self) -> int:
        return len(self.logs[0].models) * self.system.horizon

    def bound(self, link: str, values: Mapping[str, float]) -> float:
        return self.formula(link, values).evaluate(values)

    def formula(self, link: str, names: Mapping[str, object]) -> Formula:
        return parse_formula(self.formulas[link], set(names))

    def confirm(self, statistic: Statistic, alpha: float) -> Confirmation:
        """Nothing was searched, so every run is fresh."""
        bet = Confirmation(Lead(None, statistic.allowed, []), self.seed, alpha)
        outcomes = [Outcome(value, value / statistic.allowed) for value in statistic.values.tolist()]
        bet.enter(range(len(outcomes)), outcomes, len(outcomes) * self.steps)
        return bet

    def by_betting(
        self, link: Part, statistics: Sequence[Statistic], alpha: float, untested: str | None
    ) -> Part:
        """For a claim about a chance or a mean. The statistics share `alpha`; the most telling is shown."""
        bets = [self.confirm(statistic, alpha / len(statistics)) for statistic in statistics]
        best = max(bets, key=lambda bet: (bet.refuted, bet.bet.log_wealth))
        values, allowed, witness = statistics[bets.index(best)]
        evidence, runs = best.evidence(), len(self.logs)
        # The lower end pays for the choice among the statistics.
        evidence.rate.lower = betting.lower_bound(values, (1 - evidence.rate.confidence) / len(bets))
        witness = witness.model_copy(update={"evidence": evidence})
        needed = betting.runs_needed(allowed, best.bet.alpha) if allowed < 1 else 0
        verdict, doubt = decide(
            Findings(
                refuted=best.refuted,
                suspect=goes_against([(each.values, each.allowed) for each in statistics]),
                untested=untested,
                starved=f"These runs are too few: a refutation needs at least {needed} runs."
                if runs < needed
                else None,
                expected_failures=math.inf if witness.mean else runs * allowed,
                more="more runs",
            )
        )
        measured = judging.measurement(witness)
        summary = (
            judging.refutation(witness) if best.refuted else f"{measured[0].upper()}{measured[1:]}. {doubt}"
        )
        return link.model_copy(update={"verdict": verdict, "summary": summary.strip(), "worst": witness})


def link(name: str, claim: str, about: str = "") -> Part:
    """`about` is the class, for a link that concerns one."""
    return Part(name=name, title=f"{name} ({about})" if about else name, claim=claim)


def by_calculation(link: Part, found: str, refuted: bool, untested: str | None) -> Part:
    """For a claim that holds surely, which one run can refute."""
    verdict, doubt = decide(Findings(refuted=refuted, untested=untested))
    return link.model_copy(update={"verdict": verdict, "summary": f"{found} {doubt}".strip()})
