"""A learner's check: its accuracy and any mistake bound, and what follows a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from kwikcheck.bounds.reading import is_order
from kwikcheck.checks.engine.bound_check import BoundCheck
from kwikcheck.checks.engine.growth import Sweep, exponents_of
from kwikcheck.checks.engine.property import Property
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.checks.learner import follow_ups, growth
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.base import LearnerProperty
from kwikcheck.checks.learner.claim import Problem, resolve
from kwikcheck.checks.learner.diagnosis import variations
from kwikcheck.checks.learner.mistakes import Mistakes
from kwikcheck.checks.learner.repair import repair
from kwikcheck.learners.registry import LEARNERS
from kwikcheck.results.check import Part
from kwikcheck.results.encoding import plain
from kwikcheck.runtime.budget import Budget

_MEASURING = 0.6  # of the budget, where B is measured


@dataclass
class LearnerCheck(BoundCheck):
    kind = "check"
    built_in = LEARNERS
    variations = variations

    repair: bool = False
    measure_bound: bool = False
    _measures: bool = field(default=False, init=False)  # the growth of B, as a big-O claim also asks
    _most_basic: Search | None = field(default=None, init=False)  # of the refutations of accuracy

    def plan(self, declared: Mapping[str, Any]) -> tuple[dict[str, Any], list[Property[Any]]]:
        claim = resolve(*self.with_number(declared), self.subject.folder)
        problem = Problem(self.subject, self.params, claim, self.options.step_timeout)
        options = plain(vars(claim) | {"family": problem.family_name})
        self._measures = self.measure_bound or is_order(claim.bound or "")
        return options, [Accuracy(problem), *([Mistakes(problem)] if claim.bound else [])]

    def sweeps(self, session: Session, claim: LearnerProperty, budget: Budget) -> list[Sweep]:
        return growth.sweeps(session, claim, budget)

    def decide(self, session: Session, searches: list[Search]) -> None:
        session.budget *= 1 - _MEASURING * self._measures
        super().decide(session, searches)

    def to_explain(self, search: Search) -> Search:
        return self._most_basic if self._most_basic and isinstance(search.claim, Accuracy) else search

    def follow_up(self, session: Session, search: Search, part: Part) -> None:
        claim = cast(LearnerProperty, search.claim)
        if isinstance(claim, Accuracy):
            self._follow_accuracy(session, search, claim, part)
        is_last = isinstance(claim, Mistakes) or not claim.problem.claim.bound
        if self._measures and is_last:
            self._measure(session, claim, part)

    def _measure(self, session: Session, claim: LearnerProperty, part: Part) -> None:
        sweeps = self.sweeps(session, claim, Budget.parse(self.options.budget) * _MEASURING)
        part.exponents = exponents_of(session, sweeps, claim if isinstance(claim, Mistakes) else None)
        part.summary += f"\n{growth.findings(claim.problem, sweeps, part.exponents)}"
        session.steps_to_verdict = None

    def _follow_accuracy(self, session: Session, search: Search, accuracy: Accuracy, part: Part) -> None:
        shown = part.worst.evidence.seed if part.worst and part.worst.evidence else None
        for bet in {search.refutation, search.smallest, search.closest}:
            if bet and bet.seed == shown and bet.lead.tested:
                part.rates = follow_ups.rates_by_delta(session, search, bet)
        if search.refutation:
            part.readings, self._most_basic = follow_ups.weaker_readings(session, search, accuracy)
        if self.repair and part.verdict in ("refuted", "not_refuted"):
            part.repair = repair(session, search, accuracy)

    def flags(self) -> list[str]:
        return super().flags() + ["--repair"] * self.repair + ["--measure-bound"] * self.measure_bound
