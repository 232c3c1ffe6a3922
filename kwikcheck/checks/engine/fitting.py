"""`--fit`: the least constant in a bound, by searches at one value after another.

Short searches find the scenarios that demand most. A bet confirms what the hardest of them demands, and a
longer search then checks the bound just above that. Every bet has a share of the check's α.
"""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from kwikcheck.checks.engine import schedule
from kwikcheck.checks.engine.bounded import Bounded, Constant
from kwikcheck.checks.engine.bracketing import LARGEST, Bracket, judged_with_fit, rounded
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.demands import Demands
from kwikcheck.checks.engine.growth import Sweep, bounds_of
from kwikcheck.checks.engine.property import Lead, Statement
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.results.check import CheckResult, Exponent, Part
from kwikcheck.runtime.budget import Budget

_SHORT_SEARCH, _LONG_SEARCH = 0.12, 0.3  # shares of the budget. A long one also gets whatever is left
_NARROWING, _RETRYING = 0.3, 1.1  # shares after which no short search begins, and no third long one
_MOST_SHORT_SEARCHES, _MOST_SURVIVALS, _MOST_LONG_SEARCHES = 14, 3, 5
_LEADS_MEASURED = 3
_ABOVE, _FAR_BELOW = 1.1, 1 / 30  # where a short search is made: over a guess, or with none, under the last


def _prepared(claim: Bounded[Any], meter: Meter, scenarios: Sequence[Any]) -> tuple[Statement, list[Any]]:
    return claim.statement(), [claim.adopted(each) for each in scenarios]


def _description(claim: Bounded[Any], meter: Meter, scenario: Any) -> str:
    witness = claim.witness(scenario, 0, 0)
    return f"{witness.description} With any smaller constant, too often {witness.event}."


def _most_demanding(search: Search) -> list[Lead[Any]]:
    """A run that is too short to pass this bound may still be the hardest for a lower one."""
    ranked = sorted(search.best.values(), key=lambda lead: -lead.usage)
    leads = [it for it in ranked if it.tested][:_LEADS_MEASURED] + [it for it in ranked if not it.tested][:1]
    leads += [bet.lead for bet in (search.refutation, search.closest) if bet]
    return list({lead.seed: lead for lead in leads}.values())


class Fit:
    def __init__(self, session: Session, search: Search, constant: Constant, budget: Budget) -> None:
        self.search, self._tried = search, 1.0  # the search that the verdict rests on, and its constant
        self._session, self._constant, self._budget = session, constant, budget
        self._claim, self._began = cast(Bounded[Any], search.claim), session.spending()
        self._bracket, self._demands = Bracket(), Demands(session, search, constant, budget)
        self._hardest: Search | None = None  # that which refuted the largest constant
        self._hardest_in_words, self._is_doubtful = "", False
        self._outgrown: list[tuple[Sweep, Exponent, float]] = []

    def find(self, sweeps: Sequence[Sweep]) -> None:
        bracket, sweeps = self._bracket, [each for each in sweeps if each.samples]
        self._narrow(self._first_guess(sweeps))
        self._confirm()
        if self._constant.stated:
            self._search(self._constant.stated, self._rest())
        else:
            self._check_just_above()
        self._confirm()
        if not (self._hardest and self._hardest.refutation):
            return
        if bracket.refuted >= self._tried and not self.search.refutation:  # a bet found what it missed
            self.search, self._tried = self._hardest, bracket.refuted
            ((self.search.statement, _),) = self._session.ask(_prepared, self.search.claim, ((),))
        scenario = self._hardest.refutation.lead.scenario
        (self._hardest_in_words,) = self._session.ask(_description, self._hardest.claim, (scenario,))
        if bracket.refuted < LARGEST:
            self._note_outgrowth(sweeps)

    def _at(self, value: float) -> Bounded[Any]:
        return self._claim.with_bound(self._constant.at(value))

    def _first_guess(self, sweeps: Sequence[Sweep]) -> float:
        """From the scenario of each sweep that uses most of the bound."""
        wanted = []
        for sweep, bounds in zip(sweeps, bounds_of(self._session, sweeps, self._at(1.0)), strict=True):
            means = np.nan_to_num(sweep.totals.mean(axis=2))
            size, world = np.unravel_index(np.argmax(means / np.where(bounds > 0, bounds, 1)), means.shape)
            wanted.append((sweep.samples[size][world].scenario, float(means[size, world])))
        self._demands.add_scenarios(scenario for scenario, _ in wanted)
        return max((it for it in self._demands.constants(wanted) if it < LARGEST), default=0.0) or 1.0

    def _narrow(self, guess: float) -> None:
        bracket = self._bracket
        for _ in range(_MOST_SHORT_SEARCHES):
            self._search(bracket.following(_ABOVE * guess), _SHORT_SEARCH)
            guess = self._demands.likely or _FAR_BELOW * self._tried
            is_near = bracket.survives <= _ABOVE**2 * max(guess, bracket.refuted)
            if is_near or bracket.survivals >= _MOST_SURVIVALS or self._is_over(_NARROWING):
                return

    def _check_just_above(self) -> None:
        bracket, enough = self._bracket, self._demands.range()[1]
        for attempt in range(_MOST_LONG_SEARCHES):
            if bracket.refuted == LARGEST or (attempt > 1 and self._is_over(_RETRYING)):
                return
            room = _ABOVE if attempt else 1.0  # the search has been finding harder cases, and may go on
            value = rounded(room * enough, 3, up=True) if enough else self._tried
            if self.search.refutation or value <= bracket.refuted:
                value = max(value, bracket.following(value))
            self._search(value, self._rest())
            self._confirm()
            needed, enough = self._demands.range()
            self._is_doubtful = needed > value
            if bracket.refuted < value and not self._is_doubtful:
                return

    @property
    def _spent(self) -> float:
        return self._session.share_since(self._began, self._budget)

    def _rest(self) -> float:
        return max(1 - self._spent, _LONG_SEARCH)

    def _is_over(self, share: float) -> bool:
        return self._bracket.refuted == LARGEST or self._spent >= share

    def _search(self, value: float, share: float) -> None:
        session, claim = self._session, self._at(value)
        scenarios = [case.lead.scenario for case in self._demands.cases]
        ((statement, starts),) = session.ask(_prepared, claim, (scenarios,))
        self.search = search = Search(claim, statement, starts)
        self._tried = value
        with session.apart(self._budget * share):
            schedule.run_searches(session, [search])
        if search.refutation and value > self._bracket.refuted:
            self._hardest = search
        self._bracket.note(value, bool(search.refutation))
        self._demands.add(_most_demanding(search))
        if self._demands.seems_beyond_repair:
            self._confirm()

    def _confirm(self) -> None:
        if found := self._demands.confirmed(self._bracket.refuted):
            value, self._hardest = found
            self._bracket.rule_out(value)

    def _note_outgrowth(self, sweeps: Sequence[Sweep]) -> None:
        claim = self._at(self._bracket.refuted)
        for sweep, bounds in zip(sweeps, bounds_of(self._session, sweeps, claim), strict=True):
            if (rise := sweep.outgrowth(bounds)) and (exponent := sweep.exponent(bounds)):
                self._outgrown.append((sweep, exponent, rise))

    def record(self, result: CheckResult) -> None:
        name, demand = self._constant.name, self._bracket.refuted
        result.options["bound"] = self._constant.at(self._tried)  # which is what a replay checks
        if 0 < demand < LARGEST:
            result.fitted = {name: demand}
            if self._hardest_in_words:
                result.facts[f"the case that demands most of {name}"] = self._hardest_in_words
        for part in result.parts:
            if part.name == self.search.statement.part.name:
                self._amend(part)

    def _amend(self, part: Part) -> None:
        name, demand, stated = self._constant.name, self._bracket.refuted, self._constant.stated
        if part.verdict == "not_refuted" and self._is_doubtful:
            part.verdict = "inconclusive"
            part.summary = "Some runs suggest that this is too small. Check it with a larger --budget."
        tried = None if stated and self._tried >= stated else self._tried
        part.verdict, part.summary = judged_with_fit(name, demand or None, tried, part.verdict, part.summary)
        part.exponents = part.exponents or [exponent for _, exponent, _ in self._outgrown]
        for sweep, _, rise in self._outgrown:
            part.summary += (
                f"\nThe {name} that is demanded keeps growing with {sweep.variable}, with an exponent of "
                f"about {rise:.2g}, up to {sweep.sizes[-1]:,.4g} where the measurement ended. "
                "If that goes on, no constant will do."
            ) + " An agent that is still in its burn-in looks the same." * (sweep.variable == "steps")
            if part.verdict == "not_refuted" and not (sweep.reaches_end or stated):
                part.verdict = "inconclusive"
