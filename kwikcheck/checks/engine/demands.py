"""The constant that one scenario demands. Some runs suggest it, and a bet on fresh ones confirms it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine import betting, schedule
from kwikcheck.checks.engine.bounded import Bounded, Constant
from kwikcheck.checks.engine.bracketing import LARGEST, threshold
from kwikcheck.checks.engine.budget import Meter, new_seed
from kwikcheck.checks.engine.confirmation import Confirmation
from kwikcheck.checks.engine.property import Lead
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.runtime.budget import Budget

# Shares of the budget: for a first few runs of a case, for more of one that matters, and for a bet.
_FIRST_RUNS, _MORE_RUNS, _BET, _LONGEST_BET = 0.005, 0.035, 0.18, 0.5
_CASES_KEPT, _MOST_MEASURED_AGAIN = 2, 2
_CAUTION = 2.0  # standard errors
_WORTH_A_BET = 1.001  # times the constant already confirmed
_FEWER_RUNS, _LOWER = 3, 0.9  # after a lost bet, the next should need fewer runs, and is at a lower constant
_OUT_OF_REACH = 1e9  # times a run's steps and its limit: a limit that ends no run early
_ROUNDING = 1 - 1e-7
_PRECISION = 1e-6
_MOST_RUNS, _MOST_BET_RUNS, _BATCHES = 3000, 10_000, 16
_LEAST_LEVEL = 0.25  # of the allowed chance: the rarest quantile that stands in for its own
_MOST_REPEATS = 3  # of these runs, in foreseeing a bet. More would take their luck for evidence
_SPARE_RUNS = 1.25  # a bet may take so many times the runs that it should need
_SHORTENINGS = (1 / 4, 1 / 16, 1 / 64)
_RUNS_BEFORE_GIVING_UP = 50


@dataclass(eq=False)
class HardCase:
    """A scenario, and what each of some runs came to. No verdict rests on these runs."""

    lead: Lead[Any]
    amounts: Floats  # infinite for a run that fails whatever the constant
    weights: Floats
    run_cost: float
    is_thorough: bool  # whether it has had more than a first few runs
    is_bet_on: bool = False

    def estimate(self, errors: float) -> float:
        """The least limit that it keeps to, moved by so many standard errors."""
        count, allowed = len(self.amounts), self.lead.allowed
        if self.lead.averaged:
            weights = self.weights / max(self.weights.mean(), 1)  # but for luck, they average 1
            mean = np.mean(weights * self.amounts)
            return float(mean + errors * np.std(weights * (self.amounts - mean)) / math.sqrt(count))
        level = allowed * max(1 - errors / math.sqrt(count * allowed), _LEAST_LEVEL)
        order = np.argsort(-self.amounts)
        passed = self.amounts[order][np.cumsum(self.weights[order]) > level * count]
        return float(passed[np.isfinite(passed)].max(initial=0.0))

    def runs_afforded(self, work: float, alpha: float) -> int:
        """For a bet at that share of α. They are never too few to win it."""
        return math.ceil(max(min(work / self.run_cost, _MOST_BET_RUNS), _SPARE_RUNS * self._fewest(alpha)))

    def _fewest(self, alpha: float) -> int:
        return 1 if self.lead.averaged else betting.runs_needed(self.lead.allowed, alpha)

    def provable(self, runs: int, alpha: float) -> float:
        """The highest limit that a bet on so many fresh runs should refute, allowing for luck in these."""
        count, amounts, values = runs / _SPARE_RUNS, self.amounts, self.amounts * self.weights
        if self.lead.averaged:
            error = values.std() * math.sqrt(1 / len(values) + 1 / runs)
            amounts = amounts * max(1 - error / (values.mean() or 1), 0)
        elif not np.allclose(values, values[0]):
            count = min(count, _MOST_REPEATS * len(values))
        count = max(int(count), self._fewest(alpha))
        amounts, weights = np.resize(amounts, count), np.resize(self.weights, count)

        def is_refuted(limit: float) -> bool:
            if limit <= 0:
                return False
            values, mean = (amounts, limit) if self.lead.averaged else (amounts > limit, self.lead.allowed)
            return betting.log_wealth(weights * values, mean) >= -math.log(alpha)

        found = threshold(is_refuted, _PRECISION)
        return 0.0 if found is None else math.inf if found.holds == math.inf else found.fails


def _amounts(
    claim: Bounded[Any], meter: Meter, constant: Constant, lead: Lead[Any], seed: int, work: float
) -> tuple[Floats, Floats, float]:
    """The amount and the weight of each run that this work pays for, and the cost of one."""
    constant.require_rising(claim, lead.scenario)
    usual = min(constant.limit(claim, lead.scenario, 1.0), _OUT_OF_REACH)
    far = constant.demanded(claim, lead.scenario, _OUT_OF_REACH * max(usual, lead.size))
    lenient = claim.with_bound(constant.at(min(far.holds, LARGEST) if far else 1.0))
    scenario = lenient.adopted(lead.scenario, in_full=True)
    outcomes = []
    for outcome in lenient.runs(scenario, seed, range(_MOST_RUNS), meter):
        outcomes.append(outcome)
        if meter.spent * (1 + 1 / len(outcomes)) > work:
            break
    _, ratios, weights = np.array(outcomes).T
    amounts = np.nan_to_num(_ROUNDING * ratios * lenient.limit(scenario))
    return np.where((ratios > 1) & (not lead.averaged), math.inf, amounts), weights, meter.spent / len(ratios)


def _demanded(claim: Bounded[Any], meter: Meter, constant: Constant, scenario: Any, amount: float) -> float:
    found = constant.demanded(claim, scenario, amount) if amount > 0 else None
    return found.fails if found else 0.0


def _shorter(claim: Bounded[Any], meter: Meter, lead: Lead[Any]) -> list[Lead[Any]]:
    shorter = (claim.shortened(lead.scenario, share) for share in _SHORTENINGS)
    return [claim.revisit(each, lead.seed, meter) for each in shorter if each is not None]


def _revisited(claim: Bounded[Any], meter: Meter, scenario: Any, seed: int) -> Lead[Any]:
    return claim.revisit(claim.adopted(scenario), seed, meter)


class Demands:
    """The hardest cases found so far."""

    def __init__(self, session: Session, search: Search, constant: Constant, budget: Budget) -> None:
        self._session, self._constant, self._budget = session, constant, budget
        self._claim, self._statement = cast(Bounded[Any], search.claim), search.statement
        self._by_proof: list[HardCase] = []  # first, that of which a bet could prove most
        self._by_estimate: list[HardCase] = []  # first, that which seems to demand most
        self.likely = 0.0  # the constant that the latter seems to demand

    @property
    def cases(self) -> list[HardCase]:
        return list(dict.fromkeys([*self._by_proof, *self._by_estimate]))

    @property
    def seems_beyond_repair(self) -> bool:
        return self._provable(self._by_proof[:1]) == [LARGEST]

    def constants(self, wanted: Iterable[tuple[Any, float]]) -> list[float]:
        """For each scenario and amount, the largest constant whose limit is below that amount, or 0."""
        return self._session.ask(_demanded, self._claim, *((self._constant, *each) for each in wanted))

    def range(self) -> tuple[float, float]:
        """Of the constant that the well measured cases demand."""
        cases = [case for case in self.cases if case.is_thorough]
        low, high = (_highest(self._estimates(cases, errors)) for errors in (-_CAUTION, _CAUTION))
        return low, high

    def add(self, leads: list[Lead[Any]]) -> None:
        self._rank([*self.cases, *self._measured(leads, _FIRST_RUNS)])

    def add_scenarios(self, scenarios: Iterable[Any]) -> None:
        tasks = [(each, new_seed(self._session.rng)) for each in scenarios]
        self.add(self._session.ask(_revisited, self._claim, *tasks))

    def confirmed(self, known: float) -> tuple[float, Search] | None:
        """A constant above the known one that a bet has refuted, with that bet's search."""
        for _ in range(_MOST_MEASURED_AGAIN):
            if self._by_estimate and not (case := self._by_estimate[0]).is_thorough:
                (shorter,) = self._session.ask(_shorter, self._claim, (self._thorough(case).lead,))
                self.add(shorter)
        if not self._by_proof or (case := self._by_proof[0]).is_bet_on:
            return None
        if self._provable([case])[0] <= _WORTH_A_BET * known:
            return None
        case, highest = self._thorough(case), LARGEST
        case.is_bet_on = True
        for fewer in (1, _FEWER_RUNS):
            if (value := min(self._provable([case], fewer)[0], highest)) <= known:
                break
            if (search := self._bet_on(case, value)).refutation:
                return value, search
            highest = _LOWER * value if value < LARGEST else 0.0
        return None

    def _measured(self, leads: list[Lead[Any]], share: float) -> list[HardCase]:
        """With that share of the budget for each, and one run at least."""
        session, leads = self._session, [replace(lead, outcomes=[]) for lead in leads]
        work = session.steps_in(self._budget * share)
        tasks = [(self._constant, lead, new_seed(session.rng), work) for lead in leads]
        answers = session.ask(_amounts, self._claim, *tasks)
        return [
            HardCase(lead, amounts, weights, cost, share == _MORE_RUNS)
            for lead, (amounts, weights, cost) in zip(leads, answers, strict=True)
        ]

    def _thorough(self, case: HardCase) -> HardCase:
        """Its first runs are dropped, since luck in them may be why it was chosen."""
        if case.is_thorough:
            return case
        (again,) = self._measured([case.lead], _MORE_RUNS)
        self._rank([again if each is case else each for each in self.cases])
        return again

    def _rank(self, cases: list[HardCase]) -> None:
        def best(values: list[float]) -> list[HardCase]:
            return [cases[place] for place in np.argsort(-np.array(values), kind="stable")[:_CASES_KEPT]]

        estimates = self._estimates(cases, 0)
        self._by_proof, self._by_estimate = best(self._provable(cases)), best(estimates)
        self.likely = _highest(estimates)

    def _estimates(self, cases: list[HardCase], errors: float) -> list[float]:
        return self.constants((case.lead.scenario, case.estimate(errors)) for case in cases)

    def _provable(self, cases: list[HardCase], fewer: int = 1) -> list[float]:
        alpha = self._session.alphas.next_share
        return self.constants(
            (case.lead.scenario, case.provable(math.ceil(self._bet_runs(case) / fewer), alpha))
            for case in cases
        )

    def _bet_runs(self, case: HardCase) -> int:
        session = self._session
        return case.runs_afforded(session.steps_in(self._budget * _BET), session.alphas.next_share)

    def _bet_on(self, case: HardCase, value: float) -> Search:
        session, runs = self._session, self._bet_runs(case)
        claim = self._claim.with_bound(self._constant.at(value))
        (lead,) = session.ask(_revisited, claim, (case.lead.scenario, new_seed(session.rng)))
        lead.outcomes, lead.run_cost = [], case.run_cost
        search, bet = Search(claim, self._statement), Confirmation(lead, new_seed(session.rng))

        def go_on() -> bool:
            is_lost = len(bet.outcomes) > max(runs / 2, _RUNS_BEFORE_GIVING_UP) and bet.bet.log_wealth < 0
            return lead.allowed < 1 and bet.ordered < runs and not is_lost

        with session.apart(self._budget * _LONGEST_BET):
            schedule.confirm(session, search, bet, go_on, runs * case.run_cost / _BATCHES)
        return search


def _highest(constants: list[float]) -> float:
    return max((each for each in constants if each < LARGEST), default=0.0)
