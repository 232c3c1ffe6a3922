"""A learner's check: its accuracy and any mistake bound, and what follows a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kwikcheck.checks.engine.check import Check
from kwikcheck.checks.engine.property import Property
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.checks.learner import follow_ups
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.claim import Problem, resolve
from kwikcheck.checks.learner.mistakes import Mistakes
from kwikcheck.checks.learner.repair import repair
from kwikcheck.learners.registry import LEARNERS
from kwikcheck.results.check import Part
from kwikcheck.results.encoding import plain


@dataclass
class LearnerCheck(Check):
    kind = "check"
    built_in = LEARNERS

    repair: bool = False

    def plan(self, declared: Mapping[str, Any]) -> tuple[dict[str, Any], list[Property[Any]]]:
        claim = resolve(declared, self.asked, self.subject.folder)
        problem = Problem(self.subject, self.params, claim, self.options.step_timeout)
        options = plain(vars(claim) | {"family": problem.family_name})
        return options, [Accuracy(problem), *([Mistakes(problem)] if claim.bound else [])]

    def follow_up(self, session: Session, search: Search, part: Part) -> None:
        if not isinstance(accuracy := search.claim, Accuracy):
            return
        shown = part.worst.evidence.seed if part.worst and part.worst.evidence else None
        for bet in {search.refutation, search.smallest, search.closest}:
            if bet and bet.seed == shown and bet.lead.tested:
                part.rates = follow_ups.rates_by_delta(session, search, bet)
        if search.refutation:
            part.readings = follow_ups.weaker_readings(session, search, accuracy)
        if self.repair and part.verdict in ("refuted", "not_refuted"):
            part.repair = repair(session, search, accuracy)

    def flags(self) -> list[str]:
        return super().flags() + ["--repair"] * self.repair
