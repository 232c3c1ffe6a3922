"""Confirming a frozen scenario on fresh seeds. Runs enter the bet in seed order, and none is skipped."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from kwikcheck.checks import betting
from kwikcheck.checks.budget import Account, Meter
from kwikcheck.checks.target import Lead, Outcome, Target, weighted_quantile
from kwikcheck.parallel import Pool

_BATCH_SECONDS, _BATCH_STEPS = 0.04, 3000


@dataclass(frozen=True)
class Batch:
    target: Target
    frozen: object
    seed: int
    runs: range
    timed: bool


def run_batch(batch: Batch) -> tuple[list[Outcome], Meter]:
    meter = Meter(batch.timed)
    return batch.target.run(batch.frozen, batch.seed, batch.runs, meter), meter


class Confirmation:
    """A lead's bet. It takes its share of alpha when its first run is made."""

    def __init__(self, target: Target, lead: Lead, seed: int) -> None:
        self.target, self.lead, self.seed = target, lead, seed
        self.bet = betting.Bet(lead.allowed, alpha=math.nan)
        self.outcomes: list[Outcome] = []
        self.cost = 0.0
        self._moments = np.zeros(3)  # of value/allowed, pilot runs included: they steer effort, never the bet
        self._note(np.asarray(lead.values, dtype=float))

    @property
    def refuted(self) -> bool:
        return self.bet.refuted

    @property
    def run_cost(self) -> float:
        return max(self.cost / len(self.outcomes) if self.outcomes else self.lead.run_cost, 1e-9)

    @property
    def usage(self) -> float:
        _, ratios, weights = np.array(self.outcomes).T
        return weighted_quantile(ratios, weights, self.lead.allowed)

    def cost_to_refute(self) -> float:
        """A hopeful guess: the mean is put one standard error up, and runs are taken as all or nothing."""
        runs, total, squares = self._moments
        if total == 0 or squares == 0:
            return math.inf
        mean, hit = total / runs, min(total**2 / (runs * squares), 1 - 1e-9)
        hoped = mean * (1 + math.sqrt((1 - hit) / (hit * runs)))
        if hoped <= 1 + 1e-6:
            return math.inf
        growth = hit * math.log(hoped) + (1 - hit) * math.log((1 - hit) / (1 - hit / hoped))
        return max(20 - self.bet.log_wealth, 2) / max(growth, 1e-12) * self.run_cost

    def advance(
        self, pool: Pool, account: Account, alphas: betting.AlphaBudget, go_on: Callable[[], bool]
    ) -> None:
        """Make runs until the claim is refuted or `go_on` says no."""
        if not self.outcomes:
            self.bet.alpha = alphas.take()
        self._take(self._batches(account), pool, account, lambda: not self.refuted and go_on())

    def make(self, runs: int, pool: Pool, account: Account) -> None:
        """Exactly so many more runs."""
        done = len(self.outcomes)
        pieces = [range(done + start, done + min(start + 64, runs)) for start in range(0, runs, 64)]
        batches = (Batch(self.target, self.lead.frozen, self.seed, each, account.timed) for each in pieces)
        self._take(batches, pool, account, lambda: True)

    def _take(
        self, batches: Iterator[Batch], pool: Pool, account: Account, go_on: Callable[[], bool]
    ) -> None:
        with closing(pool.map(run_batch, batches, ahead=pool.jobs + 1)) as answers:
            for outcomes, meter in answers:
                account.charge(meter)
                self.cost += meter.spent
                self.enter(outcomes)
                if not go_on():
                    return

    def enter(self, outcomes: list[Outcome]) -> None:
        values = np.array([outcome.value for outcome in outcomes])
        self.outcomes += outcomes
        self.bet.add(values)
        self._note(values)

    def _note(self, values: betting.Floats) -> None:
        ratios = np.minimum(values / self.lead.allowed, 1e100)
        self._moments += (len(ratios), ratios.sum(), ratios @ ratios)

    def _batches(self, account: Account) -> Iterator[Batch]:
        largest = min(_BATCH_SECONDS if account.timed else _BATCH_STEPS, account.total / 100) / self.run_cost
        start = len(self.outcomes)
        while True:
            size = int(max(1, min(largest, max(start, 16), 2000)))
            yield Batch(self.target, self.lead.frozen, self.seed, range(start, start + size), account.timed)
            start += size
