"""Confirming a frozen scenario on fresh seeds. Runs enter the bet in seed order, and none is skipped."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import tee

import numpy as np

from kwikcheck.checks import betting
from kwikcheck.checks.budget import Account, Meter
from kwikcheck.checks.target import Lead, Outcome, Target, weighted_quantile
from kwikcheck.runtime.parallel import Pool

_BATCH_SECONDS, _BATCH_STEPS = 0.03, 2000
_USUAL_GOAL = 20.0  # about log(1/alpha) for one bet's share
_LUCKY_LEADS = 100  # for each real one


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
    """A lead's bet, which takes its share of alpha when its first run is made."""

    def __init__(self, target: Target, lead: Lead, seed: int) -> None:
        self.target, self.lead, self.seed = target, lead, seed
        self.bet = betting.Bet(lead.allowed, alpha=math.nan)
        self.outcomes: list[Outcome] = []
        self.cost = 0.0
        self._moments = np.zeros(3)  # of value/allowed, pilot runs included: they steer effort, never the bet
        self._note(np.asarray(lead.values, dtype=float))
        if lead.foreseen:  # worth a few runs that failed three times as often as allowed
            self._note(lead.allowed * np.tile([9.0, 0, 0], 10))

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

    @property
    def evidence(self) -> float:
        """About the log likelihood ratio against the claim, from all runs so far."""
        return float(self._moments[0]) * self._growth(errors=0)

    def cost_to_refute(self) -> float:
        """A hopeful guess."""
        growth = self._growth(errors=1)
        return max(_USUAL_GOAL - self.bet.log_wealth, 2) / growth * self.run_cost if growth else math.inf

    def cost_per_success(self) -> float:
        """Most leads are only luck, and the less evidence one has, the likelier that is."""
        return self.cost_to_refute() * (1 + _LUCKY_LEADS * math.exp(-self.evidence))

    def advance(
        self, pool: Pool, account: Account, alphas: betting.AlphaBudget, go_on: Callable[[], bool]
    ) -> None:
        """Make runs until the claim is refuted or `go_on` says no."""
        self.open(alphas)
        play(
            ((self, batch) for batch in self.batches(account)),
            pool,
            account,
            lambda: not self.refuted and go_on(),
        )

    def make(self, runs: int, pool: Pool, account: Account) -> None:
        """Exactly so many more runs."""
        done = len(self.outcomes)
        pieces = [range(done + start, done + min(start + 64, runs)) for start in range(0, runs, 64)]
        play([(self, self._batch(piece, account)) for piece in pieces], pool, account, lambda: True)

    def open(self, alphas: betting.AlphaBudget) -> None:
        if math.isnan(self.bet.alpha):
            self.bet.alpha = alphas.take()

    def enter(self, outcomes: list[Outcome]) -> None:
        values = np.array([outcome.value for outcome in outcomes])
        self.outcomes += outcomes
        self.bet.add(values)
        self._note(values)

    def batches(self, account: Account) -> Iterator[Batch]:
        """The runs still to come. The first batches are small, since a gross failure needs few."""
        largest = (
            min(_BATCH_SECONDS if account.timed else _BATCH_STEPS, account.original / 100) / self.run_cost
        )
        start = len(self.outcomes)
        while True:
            size = int(max(1, min(largest, max(start, 8), 2000)))
            yield self._batch(range(start, start + size), account)
            start += size

    def _batch(self, runs: range, account: Account) -> Batch:
        return Batch(self.target, self.lead.frozen, self.seed, runs, account.timed)

    def _note(self, values: betting.Floats) -> None:
        ratios = np.minimum(values / self.lead.allowed, 1e100)
        self._moments += np.array([len(ratios), ratios.sum(), ratios @ ratios])

    def _growth(self, errors: float) -> float:
        """Log wealth won a run, were runs all or nothing and their mean so many standard errors higher."""
        runs, total, squares = map(float, self._moments)
        if squares < 1e-200:
            return 0.0
        hit = min(total**2 / (runs * squares), 1 - 1e-9)
        mean = total / runs * (1 + errors * math.sqrt((1 - hit) / (hit * runs)))
        if mean <= 1 + 1e-6:
            return 0.0
        return max(hit * math.log(mean) + (1 - hit) * math.log((1 - hit) / (1 - hit / mean)), 0.0)


def play(
    turns: Iterable[tuple[Confirmation, Batch]], pool: Pool, account: Account, go_on: Callable[[], bool]
) -> None:
    """Run each batch and enter it in its bet, in the order given, for as long as `go_on` says yes."""
    owners, batches = tee(turns)
    with closing(pool.map(run_batch, (batch for _, batch in batches), ahead=2 * pool.jobs)) as answers:
        for (outcomes, meter), (confirmation, _) in zip(answers, owners, strict=False):
            account.charge(meter)
            confirmation.cost += meter.spent
            confirmation.enter(outcomes)
            if not go_on():
                return
