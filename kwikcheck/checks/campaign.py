"""Rounds of search and confirmation, within one budget and one alpha."""

import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count, cycle, islice
from typing import Any

from kwikcheck.checks import search
from kwikcheck.checks.betting import AlphaBudget, runs_needed
from kwikcheck.checks.budget import Account
from kwikcheck.checks.confirmation import Confirmation
from kwikcheck.checks.target import Lead, Target
from kwikcheck.parallel import Pool

FEWEST_SCENARIOS = 15
_CLOSING_SHARE = 0.1
_WINNING = 3.0  # a true claim's bet gets this far at most one time in twenty
# A round's shards, as (band, whether it varies earlier leads). Long runs are too dear to draw blindly.
_FIRST_ROUND = ((0, False), (1, False), (0, False), (1, False))
_LATER_ROUNDS = ((2, True), (0, True), (1, False), (2, False), (1, True), (0, False))


@dataclass
class Attack:
    """All that is known about one claim."""

    target: Target
    parents: list[Mapping[str, Any]] = field(
        default_factory=list
    )  # where to start, besides the target's themes
    confirmations: list[Confirmation] = field(default_factory=list)
    scenarios: int = 0
    tested: int = 0  # scenarios in which the claim could have failed
    covered: dict[str, tuple[float, float]] = field(default_factory=dict)
    smallest: Confirmation | None = None
    closest: Confirmation | None = None

    @property
    def refutation(self) -> Confirmation | None:
        return next((each for each in self.confirmations if each.refuted), None)

    @property
    def underpowered(self) -> bool:
        """Whether too little was run for "not refuted" to mean anything."""
        if self.closest is None or not self.closest.outcomes or self.tested < 1:
            return True
        bet = self.closest.bet
        return self.scenarios < FEWEST_SCENARIOS or len(bet.values) < runs_needed(bet.mean, bet.alpha)

    def note(self, tried: Sequence[Lead]) -> None:
        self.scenarios += len(tried)
        for lead in tried:
            self.tested += lead.tested
            for name, value in lead.covered.items():
                low, high = self.covered.get(name, (value, value))
                self.covered[name] = (min(low, value), max(high, value))


class Campaign:
    def __init__(
        self, pool: Pool, account: Account, seed: int, alpha: float, report: Callable[[str], None]
    ) -> None:
        self.pool, self.account, self.report = pool, account, report
        self.alphas = AlphaBudget(alpha)
        self.pace = 2e-5 if account.timed else 1.0  # what one step costs; a timed check measures it
        self._seeds = random.Random(seed)

    def fresh_seed(self) -> int:
        return self._seeds.getrandbits(52)  # JSON readers keep 53 bits

    @property
    def quantum(self) -> float:
        """The allowance of one shard in the first round."""
        usual = max(0.15, 150 * self.pace) if self.account.timed else 6000
        return min(usual, self.account.original / 30)

    def attack(self, attacks: Sequence[Attack], allowance: float, *, stop_at_first: bool = True) -> None:
        """Search and confirm until a claim is refuted; then measure the closest scenario of the others."""
        end = self.account.spent + min(allowance, self.account.left)
        search_end = end - _CLOSING_SHARE * allowance
        for round_number in count():
            live = [attack for attack in attacks if not attack.refutation]
            left = search_end - self.account.spent
            if not live or (stop_at_first and len(live) < len(attacks)):
                break
            if left < self.quantum / 4 and round_number:
                break
            spent = self._search(live, round_number, left, end)
            for attack in live:
                self._confirm(attack, min(0.5 * spent / len(live), search_end - self.account.spent), end)
        standing = [attack for attack in attacks if not attack.refutation]
        closing_cost = _CLOSING_SHARE * allowance if len(standing) == len(attacks) else self.quantum
        for attack in standing:
            self._close(attack, closing_cost / len(standing), end)

    def shrink(self, attack: Attack) -> None:
        """Look for a simpler scenario than the refuting one, and confirm it like any other."""
        refutation = attack.smallest = attack.refutation
        if refutation is None or self.account.left <= 0:
            return
        self.report("shrinking")
        runs = min(max(int(8 * len(refutation.outcomes) / max(refutation.bet.log_wealth, 8)), 6), 500)
        allowance = min(max(2 * self.quantum, refutation.cost), self.account.left / 3)
        shard = self._shard(attack, allowance, 0, [refutation.lead.values_of_genes])
        ((lead, meter),) = self.pool.map(search.shrink, [(shard, runs)])
        self.account.charge(meter)
        if lead:
            simpler = Confirmation(attack.target, lead, self.fresh_seed())
            self._advance(simpler, lambda: simpler.cost < 2 * allowance and self.account.left > 0)
            attack.smallest = simpler if simpler.refuted else refutation

    def _shard(
        self, attack: Attack, allowance: float, band: int, parents: Sequence[Mapping[str, Any]]
    ) -> search.Shard:
        timed = self.account.timed
        return search.Shard(attack.target, self.fresh_seed(), timed, allowance, self.pace, band, parents)

    def _search(self, attacks: Sequence[Attack], round_number: int, left: float, end: float) -> float:
        plan = list(_LATER_ROUNDS if round_number else _FIRST_ROUND)
        # Later rounds have more shards, and longer. Only in a timed check may the workers decide how many.
        size = len(plan) * 2 ** min(max(round_number - 3, 0), 4)
        size = max(size, self.pool.jobs) if self.account.timed else size
        wanted = self.quantum * min(1.5**round_number, 5)
        size = max(min(size, int(left / 1.3 / wanted / len(attacks))), len(plan))
        allowance = max(min(wanted, left / 1.3 / size / len(attacks)), self.quantum / 20)
        owners, shards = [], []
        for place, (band, varies) in enumerate(islice(cycle(plan), size)):
            for attack in attacks:
                inherited = attack.parents if round_number == 0 and place < 2 else []
                owners.append(attack)
                shards.append(
                    self._shard(attack, allowance, band, self._parents(attack) if varies else inherited)
                )
        spent = 0.0
        with closing(
            self.pool.map(search.explore, shards, ahead=self.pool.jobs + bool(round_number))
        ) as found:
            for attack, (leads, tried, meter) in zip(owners, found, strict=True):
                self.account.charge(meter)
                spent += meter.spent
                attack.note(tried)
                attack.confirmations += [
                    Confirmation(attack.target, lead, self.fresh_seed()) for lead in leads
                ]
                self.report(f"{self.account.scenarios} scenarios")
                if self.account.spent >= end or any(lead.evidence > search.OVERWHELMING for lead in leads):
                    break
        return max(spent, self.quantum)

    def _parents(self, attack: Attack) -> list[Mapping[str, Any]]:
        best = search.best_of_each_niche([each.lead for each in attack.confirmations])[:8]
        chosen = best[:1] + self._seeds.sample(best[1:], min(len(best[1:]), 3))
        return [lead.values_of_genes for lead in chosen] + attack.parents

    def _confirm(self, attack: Attack, allowance: float, end: float) -> None:
        """Give runs to whichever bet looks cheapest to win, and stay with one that is winning."""
        while attack.confirmations and not attack.refutation:
            best, *others = sorted(attack.confirmations, key=Confirmation.cost_to_refute)
            rival = others[0].cost_to_refute() if others else end
            if allowance <= 0 or best.cost_to_refute() > 2 * (end - self.account.spent):
                return
            before = best.cost
            self._advance(best, self._worth_more(best, before + allowance, rival, end))
            allowance -= best.cost - before

    def _worth_more(
        self, bet: Confirmation, cost_limit: float, rival: float, end: float
    ) -> Callable[[], bool]:
        def go_on() -> bool:
            left = end - self.account.spent
            hopeful = bet.cost < cost_limit and bet.cost_to_refute() < 2 * min(rival, left)
            return left > 0 and (hopeful or bet.bet.log_wealth > _WINNING)

        return go_on

    def _close(self, attack: Attack, allowance: float, end: float) -> None:
        """Measure, on runs that took no part in choosing it, the scenario that came closest."""
        leads = [each.lead for each in attack.confirmations if each.lead.tested]
        leads = leads or [each.lead for each in attack.confirmations]
        if not leads:
            return

        def needed(lead: Lead) -> int:
            return runs_needed(lead.allowed, self.alphas.alpha / 1e4)

        affordable = [lead for lead in leads if 1.5 * needed(lead) * lead.run_cost <= allowance]
        cheapest = min(leads, key=lambda lead: needed(lead) * lead.run_cost)
        lead = max(affordable, key=lambda lead: lead.score, default=cheapest)
        closest = attack.closest = Confirmation(attack.target, lead, self.fresh_seed())
        attack.confirmations.append(closest)

        def go_on() -> bool:
            wanted = closest.cost < allowance or closest.bet.log_wealth > _WINNING
            too_few = len(closest.outcomes) < needed(lead) and closest.cost < 2 * allowance
            return lead.tested and (too_few or (wanted and self.account.spent < end))

        self._advance(closest, go_on)

    def _advance(self, confirmation: Confirmation, go_on: Callable[[], bool]) -> None:
        def report_and_go_on() -> bool:
            self.report(f"confirming: {len(confirmation.outcomes)} runs")
            return go_on()

        confirmation.advance(self.pool, self.account, self.alphas, report_and_go_on)
