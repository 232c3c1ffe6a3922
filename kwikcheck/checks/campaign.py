"""Rounds of search and confirmation, within one budget and one alpha."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import count, cycle, islice
from typing import Any

from kwikcheck.checks.betting import AlphaBudget, runs_needed
from kwikcheck.checks.budget import Account
from kwikcheck.checks.confirmation import Confirmation, play
from kwikcheck.checks.shard import OVERWHELMING, Shard, best_of_each_niche
from kwikcheck.checks.target import Lead, Target
from kwikcheck.runtime.parallel import Pool

FEWEST_SCENARIOS = 15
_CLOSING_SHARE = 0.1
_WAVE = 4  # batches; a fixed number, so that the result does not depend on the workers
_WINNING = 3.0  # a true claim's bet gets this far at most one time in twenty
# A round's shards, as (band, whether it varies earlier leads). Long runs are too dear to draw blindly.
_FIRST_ROUNDS = (((0, False), (0, False)), ((1, False), (0, True), (1, False), (0, False)))
_LATER_ROUNDS = ((2, False), (0, False), (2, True), (1, False), (0, True), (1, True), (2, False), (0, False))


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
    sharpest: Confirmation | None = None  # the closest scenario again, with its noise tilted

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


def _sure_usage(lead: Lead) -> float:
    """Marked down for resting on few runs."""
    return min(lead.usage, 2) * (1 - 0.7 / math.sqrt(len(lead.values)))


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
            spent = self._search(live, round_number, left)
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
        ((lead, meter),) = self.pool.map(shard.shrink, [runs])
        self.account.charge(meter)
        if lead:
            attack.note([lead])
            simpler = Confirmation(attack.target, lead, self.fresh_seed())
            self._advance(simpler, lambda: simpler.cost < 2 * allowance and self.account.left > 0)
            attack.smallest = simpler if simpler.refuted else refutation

    def _shard(
        self, attack: Attack, allowance: float, band: int, parents: Sequence[Mapping[str, Any]]
    ) -> Shard:
        timed = self.account.timed
        return Shard(attack.target, self.fresh_seed(), timed, allowance, band, parents)

    def _search(self, attacks: Sequence[Attack], round_number: int, left: float) -> float:
        end = self.account.spent + left
        plan = _FIRST_ROUNDS[round_number] if round_number < len(_FIRST_ROUNDS) else _LATER_ROUNDS
        # Later rounds have more shards, and longer. Only in a timed check may the workers decide how many.
        size = len(plan) * 2 ** min(max(round_number - 4, 0), 4)
        size = max(size, self.pool.jobs) if self.account.timed else size
        wanted = self.quantum * min(1.5 ** max(round_number - 1, 0), 5)
        size = max(min(size, int(left / 1.3 / wanted / len(attacks))), len(plan))
        allowance = max(min(wanted, left / 1.3 / size / len(attacks)), self.quantum / 20)
        owners, shards = [], []
        for place, (band, varies) in enumerate(islice(cycle(plan), size)):
            for attack in attacks:
                inherited = attack.parents if round_number < 2 and place == 0 else []
                owners.append(attack)
                shards.append(
                    self._shard(attack, allowance, band, self._parents(attack) if varies else inherited)
                )
        spent = 0.0
        with closing(
            self.pool.map(Shard.explore, shards, ahead=self.pool.jobs * (2 if round_number > 2 else 1))
        ) as found:
            for attack, (leads, tried, meter) in zip(owners, found, strict=True):
                self.account.charge(meter)
                spent += meter.spent
                attack.note(tried)
                attack.confirmations += [
                    Confirmation(attack.target, lead, self.fresh_seed()) for lead in leads
                ]
                self.report(f"{self.account.scenarios} scenarios")
                if self.account.spent >= end or any(lead.evidence > OVERWHELMING for lead in leads):
                    break
        return max(spent, self.quantum)

    def _parents(self, attack: Attack) -> list[Mapping[str, Any]]:
        best = best_of_each_niche([each.lead for each in attack.confirmations])[:12]
        chosen = best[:2] + self._seeds.sample(best[2:], min(len(best[2:]), 3))
        return [lead.values_of_genes for lead in chosen] + attack.parents

    def _confirm(self, attack: Attack, allowance: float, end: float) -> None:
        """Give runs, a wave at a time, to the bets that look cheapest to win."""
        while not attack.refutation and (left := end - self.account.spent) > 0:
            hopeful = [each for each in attack.confirmations if each.cost_to_refute() < 2 * left]
            ranked = sorted(hopeful, key=Confirmation.cost_per_success)[:_WAVE]
            ranked = [each for each in ranked if each.cost_per_success() < 4 * ranked[0].cost_per_success()]
            if allowance <= 0:
                ranked = [each for each in hopeful if each.bet.log_wealth > _WINNING][:1]
            if not ranked:
                return
            self.report(f"confirming: {max(len(each.outcomes) for each in ranked)} runs")
            before = sum(each.cost for each in ranked)
            streams = [(each, each.batches(self.account)) for each in ranked]
            size = max(_WAVE, 2 * self.pool.jobs) if self.account.timed else _WAVE
            for each in ranked:
                each.open(self.alphas)
            wave = [(each, next(batches)) for each, batches in islice(cycle(streams), size)]
            play(wave, self.pool, self.account, lambda: not attack.refutation and self.account.spent < end)
            allowance -= sum(each.cost for each in ranked) - before
            for each in ranked:  # a lead that was only lucky should not be a parent for ever
                if len(each.outcomes) > len(each.lead.values):
                    each.lead.foreseen = False
                    each.lead.rescore(each.usage, max(each.bet.log_wealth, 0.0))

    def _close(self, attack: Attack, allowance: float, end: float) -> None:
        """Measure, on runs that took no part in choosing it, the scenario that came closest."""
        leads = [each.lead for each in attack.confirmations if each.lead.tested]
        leads = leads or [each.lead for each in attack.confirmations]
        if not leads:
            return

        def least_cost(lead: Lead) -> float:
            return self._runs_needed(lead) * lead.run_cost

        affordable = [lead for lead in leads if 3 * least_cost(lead) <= allowance]
        lead = max(affordable, key=_sure_usage, default=min(leads, key=least_cost))
        if lead.untilted is None:
            attack.closest = self._measure(attack, lead, allowance, end)
            return
        # Tilted runs estimate a rare failure far better, but plain ones give the tighter upper bound.
        attack.sharpest = self._measure(attack, lead, allowance / 2, end)
        if not attack.refutation:
            plain = replace(lead, frozen=lead.untilted, values=[0.0], ceiling=1.0, foreseen=False)
            attack.closest = self._measure(attack, plain, allowance / 2, end)

    def _runs_needed(self, lead: Lead) -> int:
        return runs_needed(lead.allowed, self.alphas.alpha / 1e4)

    def _measure(self, attack: Attack, lead: Lead, allowance: float, end: float) -> Confirmation:
        bet, needed = Confirmation(attack.target, lead, self.fresh_seed()), self._runs_needed(lead)
        attack.confirmations.append(bet)

        def go_on() -> bool:
            winning = bet.bet.log_wealth > _WINNING and self.account.spent < end
            too_few = len(bet.outcomes) < needed and bet.cost < 3 * allowance
            return lead.tested and (bet.cost < allowance or too_few or winning)

        self._advance(bet, go_on)
        return bet

    def _advance(self, confirmation: Confirmation, go_on: Callable[[], bool]) -> None:
        def report_and_go_on() -> bool:
            self.report(f"confirming: {len(confirmation.outcomes)} runs")
            return go_on()

        confirmation.advance(self.pool, self.account, self.alphas, report_and_go_on)
