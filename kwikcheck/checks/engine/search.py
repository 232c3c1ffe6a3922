"""What the search knows of one claim: the best lead of each cell, the bets under way, the ground covered."""

import math
import random
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from kwikcheck.checks.engine import betting
from kwikcheck.checks.engine.budget import new_seed
from kwikcheck.checks.engine.confirmation import Confirmation, Promise
from kwikcheck.checks.engine.exploring import Coverage, Standing
from kwikcheck.checks.engine.property import Lead, Property, Statement
from kwikcheck.checks.engine.verdict import is_too_short

_PARENTS = 4  # for each task
_RANK_OFFSET, _GREED = 2, 1.4
_APART_WEIGHT = 0.5
_STRETCHING_CHANCE = 0.25  # but the last band always stretches a lead, so that the longest runs are tried
# If no more of the scenarios could have failed, by share and by number, the runs are probably too short.
_SELDOM_TESTED, _FEW_TESTED = 1 / 6, 5
_TIGHTNESS_POWER = 8
_PATIENCE = 25  # variations of a lead, after which it is half as likely to be varied again
_MOST_SUSPECTS = 60
_TIE_BREAK = 1e-9  # where no run uses any of the claim, one that is drawn to be unlucky tells the most
_HOPEFUL_FACTOR = 4  # a bet is taken to cost at most so many times the hopeful guess
_FEWEST_RETESTED, _MOST_HOPE = 8, 100
CLOSING_OVERRUN = 3  # times its allowance, to reach the fewest runs that a pass takes
_SMALLEST_ALPHA_SHARE = 1e-4  # what a late bet may be left with


@dataclass
class Search:
    claim: Property[Any]
    statement: Statement
    starts: Sequence[Any] = ()  # scenarios to try before any are drawn
    best: dict[Hashable, Lead[Any]] = field(default_factory=dict)
    suspects: list[Confirmation] = field(default_factory=list)  # leads that look like failing
    bets: list[Confirmation] = field(default_factory=list)  # those that have had fresh runs
    coverage: Coverage = field(default_factory=Coverage)
    refutation: Confirmation | None = None
    smallest: Confirmation | None = None
    closest: Confirmation | None = None
    retesting: set[Hashable] = field(default_factory=set)  # the cells whose leads are away for that
    tasks: int = 0
    exploring_cost: float = 0.0
    confirming_cost: float = 0.0
    retesting_cost: float = 0.0  # a part of the exploring cost

    def charge(self, work: float, is_retest: bool = False) -> None:
        """A task's allowance is charged when it is sent, and the difference when it returns."""
        self.exploring_cost += work
        self.retesting_cost += work * is_retest

    def standings(self) -> dict[Hashable, Standing]:
        return {cell: Standing.of(lead) for cell, lead in self.best.items()}

    def parents(self, allowance: float, rng: random.Random) -> tuple[float, list[Lead[Any]], list[Lead[Any]]]:
        """A band of run lengths, leads in it to vary, and shorter leads to stretch into it.

        Short runs are cheap and long ones dear, so each band gets tasks of its own: some for sure, and more
        while its leads are promising.
        """
        bands, leads = self.statement.bands, sorted(self.best.values(), key=lambda lead: -lead.score)
        weighted: dict[float, list[tuple[Lead[Any], float]]] = {band: [] for band in bands}
        for is_apart, share in ((False, 1), (True, _APART_WEIGHT)) if self.claim.varies else ():
            for lead, weight in _weights(each for each in leads if each.is_ranked_apart == is_apart):
                band = min(each for each in bands if lead.size <= each)
                weighted[band].append((lead, share * weight))
        self.tasks += 1
        totals = [sum(weight for _, weight in each) for each in weighted.values()]
        in_turn = self.tasks % 2 or not sum(totals)
        band = bands[self.tasks // 2 % len(bands)] if in_turn else rng.choices(list(weighted), totals)[0]
        too_few = min(_SELDOM_TESTED * self.coverage.scenarios, _FEW_TESTED)
        if self.coverage.tested <= too_few and self.tasks > len(bands):
            band = bands[-1]
        own = [lead for lead, _ in weighted[band]]
        weights = [
            weight / max(_PARENTS * lead.cost / allowance, 1) ** 0.5 for lead, weight in weighted[band]
        ]
        parents = rng.choices(own, weights, k=_PARENTS) if own else []
        # What is tight in short runs is worth trying in long ones, however stale it is.
        shorter = [lead for it in weighted if it < band for lead, _ in weighted[it]]
        tightness = [
            min(lead.usage / math.exp(lead.luck), 1) ** _TIGHTNESS_POWER * lead.tested + 1e-9
            for lead in shorter
        ]
        stretches = shorter and (band == math.inf or rng.random() < _STRETCHING_CHANCE)
        return band, parents, rng.choices(shorter, tightness) if stretches else []

    def best_within(self, size: float) -> list[Lead[Any]]:
        small = [lead for lead in self.best.values() if lead.size <= size and lead.tested]
        return sorted(small, key=lambda lead: (lead.is_sampled, -lead.score))[:_PARENTS]

    def take(self, leads: Iterable[Lead[Any]], parents: Sequence[Lead[Any]], rng: random.Random) -> None:
        """Merge what a task found. Its word on a parent stands even if lower, since it made more runs."""
        for lead in leads:
            holder = self.best.get(lead.cell)
            is_parent = any(holder is parent for parent in parents)
            if not is_parent and any(lead.seed == parent.seed for parent in parents):
                continue  # it was retested or beaten while the task was away
            if holder is None or is_parent or lead.score > holder.score:
                self.best[lead.cell] = lead
            known = any(each.lead.seed == lead.seed for each in self.suspects + self.bets)
            if not known and Promise.of(lead).growth(errors=0):
                self.suspects.append(Confirmation(lead, new_seed(rng)))
        self.suspects = sorted(self.suspects, key=_cost_per_success)[:_MOST_SUSPECTS]

    def hopeful(self, affordable: float) -> Lead[Any] | None:
        """The lead that most deserves a retest: one that may well fail, and has cost little so far."""

        def cost(lead: Lead[Any]) -> float:
            return max(len(lead.outcomes), _FEWEST_RETESTED) * lead.run_cost

        leads = [lead for lead in self.best.values() if lead.hope > 1 and lead.cell not in self.retesting]
        leads = [lead for lead in leads if lead.tested and cost(lead) < affordable]
        return min(leads, key=lambda lead: cost(lead) / min(lead.hope, _MOST_HOPE), default=None)

    def take_retested(self, lead: Lead[Any], before: Lead[Any], rng: random.Random) -> None:
        """A bet that has not begun is better made on the retested lead."""
        self.retesting.discard(before.cell)
        self.suspects = [each for each in self.suspects if each.ordered or each.lead.seed != before.seed]
        self.take([replace(lead, seed=new_seed(rng))], [before], rng)

    def suspect(self, affordable: float) -> Confirmation | None:
        """The bet that looks cheapest to win, unless the runs already ordered for it should do."""
        hopeful = [each for each in self.suspects if each.cost_to_refute() < affordable]
        for each in sorted(hopeful, key=_cost_per_success)[:2]:
            if (each.ordered - len(each.outcomes)) * each.promise.run_cost < 1.5 * each.cost_to_refute():
                return each
        return None

    def note(self, bet: Confirmation, runs: int) -> None:
        """Take in a bet's latest runs. They also tell a lead that was only lucky."""
        lead = bet.lead
        self.coverage.note_runs(lead, runs)
        if bet.outcomes and bet not in self.bets:
            self.bets.append(bet)
        self.refutation = self.refutation or (bet if bet.refuted else None)
        holder = self.best.get(lead.cell)
        if holder and holder.seed in (lead.seed, bet.seed) and len(bet.outcomes) > 2 * len(holder.outcomes):
            self.best[lead.cell] = replace(holder, outcomes=list(bet.outcomes), seed=bet.seed, retested=True)

    def closest_lead(self, allowance: float, alpha: float) -> Lead[Any] | None:
        """The lead that came closest to failing, of those for which a fair test can be paid."""
        leads = [lead for lead in self.best.values() if lead.tested] or list(self.best.values())

        def least_cost(lead: Lead[Any]) -> float:
            return fewest_runs(lead, alpha) * lead.run_cost

        def sure_usage(lead: Lead[Any]) -> float:
            doubt = 0.7 / math.sqrt(len(lead.outcomes)) if lead.known_usage is None else 0.0
            return min(lead.usage, 2) * (1 - doubt) + _TIE_BREAK * (lead.sampling != "plain")

        affordable = [lead for lead in leads if 2 * least_cost(lead) <= allowance]
        decisive = [lead for lead in affordable if self.can_pay_for_power(lead, allowance)]
        return max(decisive or affordable, key=sure_usage, default=min(leads, key=least_cost, default=None))

    @property
    def longest_run(self) -> float:
        """Of those that could have failed."""
        return self.coverage.ranges.get("steps", (1, 1))[1]

    @property
    def lacks_long_runs(self) -> bool:
        return is_too_short(self.longest_run, self.statement.ranges.get("steps", (1, 1)))

    def runs_for_power(self, lead: Lead[Any]) -> float:
        """How many more of it would make one failure expected among all the runs, as a pass requires."""
        return max(1 - self.coverage.expected_failures, 0) / lead.failures_expected

    def can_pay_for_power(self, lead: Lead[Any], allowance: float) -> bool:
        return self.runs_for_power(lead) * lead.run_cost < CLOSING_OVERRUN * allowance

    @property
    def worst_calculated(self) -> Lead[Any] | None:
        """Models that real runs went on to contradict are left out."""
        leads = [it for it in self.best.values() if it.tested and it.is_borne_out]
        return max(leads, key=lambda lead: (lead.calculated or 0) / lead.allowed, default=None)


def fewest_runs(lead: Lead[Any], alpha: float) -> int:
    """Fewer could not refute even a subject that always fails."""
    trials = betting.runs_needed(lead.allowed, _SMALLEST_ALPHA_SHARE * alpha) if lead.allowed < 1 else 1
    return math.ceil(trials / lead.trials)


def _weights(ranked: Iterable[Lead[Any]]) -> Iterator[tuple[Lead[Any], float]]:
    """The closer to failing the likelier a parent, unless it has long gone without a gain.

    A stale lead also gives up its rank. So harmless ties are soon left alone, and starve no other cell.
    """
    rank = 0.0
    for lead in ranked:
        freshness = 1 / (1 + (lead.stale / (_PATIENCE * lead.cost)) ** 2)
        yield lead, freshness * (rank + _RANK_OFFSET) ** -_GREED
        rank += freshness


def _cost_per_success(bet: Confirmation) -> float:
    return min(bet.cost_to_refute(errors=0), _HOPEFUL_FACTOR * bet.cost_to_refute()) * (
        1 + bet.promise.odds_of_luck
    )
