"""What the checks of learners and agents share: a bound whose constant or order of growth may be sought."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kwikcheck.checks.engine import schedule
from kwikcheck.checks.engine.bounded import Bounded, Constant, vet_constant
from kwikcheck.checks.engine.check import Check
from kwikcheck.checks.engine.fitting import Fit
from kwikcheck.checks.engine.growth import Sweep
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.results.check import CheckResult
from kwikcheck.runtime.budget import Budget

_OTHER_CLAIMS, _SWEEPS, _AFTERWARDS = 0.25, 0.2, 0.1  # shares of the budget, when a constant is fitted


@dataclass
class BoundCheck(Check):
    """The claim with the bound is the last of its properties."""

    fit: str | None = field(default=None, kw_only=True)
    _constant: Constant | None = field(default=None, init=False)
    _found: Fit | None = field(default=None, init=False)

    @abstractmethod
    def sweeps(self, session: Session, claim: Any, budget: Budget) -> list[Sweep]:
        """Of each variable that the settings leave free."""

    def with_number(self, declared: Mapping[str, Any]) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        """What is declared and what is asked, with a number in place of any constant to fit."""
        if self.fit is None:
            return declared, self.asked
        is_asked = self.asked.get("bound") is not None
        self._constant = Constant.of(self.fit, (self.asked if is_asked else declared).get("bound"))
        bound = {"bound": self._constant.at(1.0)}
        return (declared, {**self.asked, **bound}) if is_asked else ({**declared, **bound}, self.asked)

    def decide(self, session: Session, searches: list[Search]) -> None:
        if self._constant is None:
            super().decide(session, searches)
            return
        *others, bounded = searches
        budget = session.budget
        # A declared bound is dropped if another family or claim is asked for.
        Constant.of(self.fit, self._constant.bound if isinstance(bounded.claim, Bounded) else None)
        session.ask(vet_constant, bounded.claim, (self._constant,))
        if others:
            session.extend(budget * _OTHER_CLAIMS)
            super().decide(session, others)
            budget *= 1 - _OTHER_CLAIMS
        sweeps = self.sweeps(session, bounded.claim, budget * _SWEEPS)
        self._found = fit = Fit(session, bounded, self._constant, budget * (1 - _SWEEPS))
        try:
            fit.find(sweeps)
        finally:
            searches[-1], session.steps_to_verdict = fit.search, None
        session.extend(budget * _AFTERWARDS)
        schedule.shrink_witness(session, fit.search)

    def conclude(self, result: CheckResult) -> None:
        if self._found:
            self._found.record(result)

    def flags(self) -> list[str]:
        return super().flags() + (["--fit", self.fit] if self.fit else [])
