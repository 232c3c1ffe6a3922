"""An interval's check: the search, a coin's sweep over n, and what follows a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kwikcheck.checks.engine import schedule
from kwikcheck.checks.engine.check import Check
from kwikcheck.checks.engine.property import Property
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.checks.interval.claim import resolve
from kwikcheck.checks.interval.diagnosis import variations
from kwikcheck.checks.interval.property import Coverage
from kwikcheck.checks.interval.stage import IntervalProblem
from kwikcheck.checks.interval.sweep import SizeSweep
from kwikcheck.checks.interval.width import add_widths
from kwikcheck.results.check import Part
from kwikcheck.results.encoding import plain
from kwikcheck.runtime.budget import Budget

_SEARCH_SHARE, _SWEEP_END = 0.78, 0.94  # of the budget, where a sweep follows the search
_OPENING_SHARE, _OPENING_SIZES = 0.02, 4
_CHART_SHARE, _CHART_SIZES = 0.03, 100  # for the sweep that illustrates a refutation
_PLOT_SHARE, _MOST_PLOT_SECONDS = 0.05, 1.5


@dataclass
class IntervalCheck(Check):
    kind = "check-interval"
    variations = variations
    reporting_steps = 1000  # plots and widths call it too

    _coverage: Coverage = field(init=False)
    _sweep: SizeSweep | None = field(init=False, default=None)

    def plan(self, declared: Mapping[str, Any]) -> tuple[dict[str, Any], list[Property[Any]]]:
        claim = resolve(declared, self.asked, self.subject.folder)
        plot_seconds = min(_PLOT_SHARE * Budget.parse(self.options.budget).seconds, _MOST_PLOT_SECONDS)
        problem = IntervalProblem(self.subject, self.params, claim, self.options.step_timeout, plot_seconds)
        self._coverage = Coverage(problem)
        return plain(claim.keywords()), [self._coverage]

    @property
    def _is_of_coins(self) -> bool:
        claim = self._coverage.problem.claim
        return (claim.data, claim.scope, claim.target) == ("bernoulli", "step", "mean")

    def decide(self, session: Session, searches: list[Search]) -> None:
        if not self._is_of_coins:
            return super().decide(session, searches)
        (search,), claim = searches, self._coverage.problem.claim
        least, most = claim.ranges["p"]
        sweep = self._sweep = SizeSweep(self._coverage, claim.usual_delta, min(max(0.5, least), most))
        sweep.run(session, _OPENING_SHARE, _OPENING_SIZES)  # which shows whether it depends on counts alone
        search.starts = [sweep.failure] if sweep.failure else []
        schedule.run_searches(session, searches, _SEARCH_SHARE if sweep.left and not sweep.failure else 1.0)
        if not (search.refutation or sweep.failure):
            sweep.run(session, _SWEEP_END if search.coverage.tested else session.used + _OPENING_SHARE)
            if sweep.failure:
                search.starts, closest = [sweep.failure], search.closest
                schedule.run_searches(session, searches)
                search.closest = search.closest if search.closest and search.closest.outcomes else closest
        return schedule.shrink_witness(session, search)

    def calculated(self) -> list[tuple[float, float]]:
        return [(rate, self._sweep.delta) for _, _, rate, _ in self._sweep.rows] if self._sweep else []

    def follow_up(self, session: Session, search: Search, part: Part) -> None:
        if self._sweep and self._sweep.rows and part.verdict == "refuted" and (shown := part.smallest):
            session.extend(Budget.parse(self.options.budget) * _CHART_SHARE)
            self._sweep = SizeSweep(self._coverage, shown.spec["delta"], shown.spec["p"])
            self._sweep.run(session, 1.0, _CHART_SIZES, past_failure=True)
        if part.verdict == "not_refuted":
            add_widths(session, search, part)
        part.exact = self._sweep.record() if self._sweep else None
