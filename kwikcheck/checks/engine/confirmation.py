"""Confirming a lead on fresh seeds. Runs enter the bet in seed order, and none is skipped."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kwikcheck.checks.engine import betting
from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.checks.engine.property import SURE, Lead, Outcome, Property, usage_of
from kwikcheck.results.check import Evidence, Rate

_USUAL_GOAL = 20.0  # about log(1/alpha) for one bet's share, with what spreading the stake costs
_LUCKY_LEADS = 100  # for each one that really fails
_STEADY, _STEADY_FACTOR = 0.95, 4  # runs that are nearly equal say more than a bet, which must fear a zero
_FIRST_BATCH, _LARGEST_BATCH = 6, 5000


@dataclass(frozen=True)
class Promise:
    """How well a bet on a lead looks like going. This steers effort, and no verdict rests on it."""

    run_cost: float
    calculated: bool
    runs: int = 0
    total: float = 0.0  # of value / allowed
    squares: float = 0.0

    @classmethod
    def of(cls, lead: Lead[Any]) -> "Promise":
        foreseen = lead.calculated is not None and lead.calculated > lead.allowed
        return cls(lead.run_cost, foreseen).after(lead.outcomes, lead.allowed)

    def after(self, outcomes: list[Outcome], allowed: float) -> "Promise":
        ratios = np.minimum(np.array([outcome.value for outcome in outcomes]) / allowed, 1e100)
        total, squares = self.total + float(ratios.sum()), self.squares + float(ratios @ ratios)
        return replace(self, runs=self.runs + len(ratios), total=total, squares=squares)

    def growth(self, errors: float) -> float:
        """Log wealth won a run, were runs all or nothing and their mean so many standard errors higher."""
        if self.squares < 1e-200:
            return 0.0
        hit = min(self.total**2 / (self.runs * self.squares), 1 - 1e-9)
        mean = self.total / self.runs * (1 + errors * math.sqrt((1 - hit) / (hit * self.runs)))
        if mean <= 1 + 1e-4:
            return 0.0
        return max(hit * math.log(mean) + (1 - hit) * math.log((1 - hit) / (1 - hit / mean)), 0.0)

    def cost_to_refute(self, errors: float, won: float = 0.0) -> float:
        growth = self.growth(errors)
        return max(max(_USUAL_GOAL - won, 2) / growth, 1) * self.run_cost if growth else math.inf

    @property
    def odds_of_luck(self) -> float:
        """Most leads are only luck, and the less evidence one has, the likelier that is."""
        growth = self.growth(errors=0)
        is_steady = growth and self.runs > 2 and self.total**2 > _STEADY * self.runs * self.squares
        evidence = self.runs * growth * (_STEADY_FACTOR if is_steady else 1)
        return 0.0 if self.calculated and growth else _LUCKY_LEADS * math.exp(-evidence)


def run_batch(claim: Property[Any], meter: Meter, scenario: Any, seed: int, indexes: range) -> list[Outcome]:
    """In a worker. If time runs out, the first of these runs."""
    outcomes: list[Outcome] = []
    with suppress(OutOfTime):
        for outcome in claim.runs(scenario, seed, indexes, meter):
            outcomes.append(outcome)
    return outcomes


class Confirmation:
    """A bet against the claim in one scenario. It takes its share of alpha when its first run is ordered."""

    def __init__(self, lead: Lead[Any], seed: int, alpha: float = math.nan) -> None:
        # One failure disproves a sure claim however it was found, so that run is made again.
        self.lead, self.seed = lead, lead.seed if lead.allowed == SURE and lead.evidence else seed
        self.bet = betting.Bet(lead.allowed, alpha)
        self.promise = Promise.of(lead)
        self.outcomes: list[Outcome] = []
        self.ordered = 0  # runs asked for, some of which may still be under way
        self.cost = 0.0
        self.broken_off = False

    @property
    def refuted(self) -> bool:
        return self.bet.refuted

    @property
    def usage(self) -> float | None:
        """Conditioned runs see only the tail, so they cannot say."""
        lead = self.lead
        return (
            None if lead.sampling == "conditioned" else usage_of(self.outcomes, lead.allowed, lead.averaged)
        )

    def cost_to_refute(self, errors: float = 1) -> float:
        """A hopeful guess."""
        return math.inf if self.broken_off else self.promise.cost_to_refute(errors, self.bet.log_wealth)

    def order(self, allowance: float, alphas: betting.AlphaBudget) -> range:
        """The next runs. The first batches are small, since a gross failure needs few and luck soon ends."""
        if math.isnan(self.bet.alpha):
            self.bet.alpha = alphas.take()
        trusted = self.promise.odds_of_luck < 1 and self.cost_to_refute() < math.inf
        wanted = self.cost_to_refute() / self.promise.run_cost / 2 if trusted else self.ordered
        if trusted and self.promise.calculated:  # the runs needed are known, and some may be under way
            wanted = min(wanted, 2 * wanted - (self.ordered - len(self.outcomes)))
        size = min(allowance / self.promise.run_cost, max(wanted, _FIRST_BATCH), _LARGEST_BATCH)
        indexes = range(self.ordered, self.ordered + max(int(size), 1))
        self.ordered = indexes.stop
        return indexes

    def enter(self, indexes: range, outcomes: list[Outcome], cost: float) -> None:
        self.broken_off = self.broken_off or indexes.start != len(self.outcomes)
        if outcomes and not self.broken_off:
            self.outcomes += outcomes
            self.cost += cost
            self.bet.add(self.lead.values(outcomes))
            promise = self.promise.after(outcomes, self.lead.allowed)
            if self.lead.is_guess and len(self.outcomes) >= len(self.lead.outcomes):
                promise = Promise(0, False).after(self.outcomes, self.lead.allowed)
            self.promise = replace(promise, run_cost=self.cost / len(self.outcomes))
        self.broken_off = self.broken_off or len(outcomes) < len(indexes)

    def evidence(self) -> Evidence:
        bet, outcomes = self.bet, self.outcomes
        ranked = sorted(range(len(outcomes)), key=lambda run: outcomes[run].ratio)
        failing = [run for run in ranked if outcomes[run].value > 0]
        if self.lead.averaged:  # the runs that raise a mean too far are those above its limit
            failing = [run for run in failing if outcomes[run].ratio > 1]
        return Evidence(
            rate=rate_of(outcomes, self.lead),
            log_wealth=bet.peak if bet.refuted else bet.log_wealth,
            alpha=bet.alpha,
            seed=self.seed,
            shown_run=failing[len(failing) // 2] if failing else ranked[-1],  # typical, or else the closest
        )


def rate_of(outcomes: list[Outcome], lead: Lead[Any]) -> Rate:
    """Conditioned runs count only the failures that a model foresaw, so they bound the rate from
    below alone.
    """
    values = lead.values(outcomes)
    upper = 1.0 if lead.sampling == "conditioned" else betting.upper_bound(values, ceiling=lead.ceiling)
    return Rate(
        allowed=0.0 if lead.allowed == SURE else lead.allowed,
        estimate=min(float(values.mean()), 1.0),
        lower=min(betting.lower_bound(values), 1.0),
        upper=min(upper, 1.0),
        runs=len(values),
        failures=int(np.count_nonzero(values)),
        sampling=lead.sampling,
    )
