"""The claim that at most B(eps) steps have epsilon >= eps, or abstain (Nouri 2011, Eq. 3.11)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from kwikcheck.bounds.formula import Formula
from kwikcheck.bounds.reading import parse_formula
from kwikcheck.checks.engine.betting import Floats
from kwikcheck.checks.budget import Meter
from kwikcheck.checks.learner import scenario as scenarios
from kwikcheck.checks.learner.claim import Problem
from kwikcheck.checks.learner.pilot import covered, new_lead, pilot_runs
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.scenario import Scenario
from kwikcheck.checks.learner.stage import Stage, staged
from kwikcheck.checks.target import Genes, Lead, Outcome
from kwikcheck.errors import UsageError

_MARGIN = 1e-6  # eps is put this far below a stated epsilon, so that rounding never decides a count
_TRIED = 150
_SMALL_BOUND = 3  # a bound of 1 or 2 is often met exactly, and tells little about the formula


@lru_cache(maxsize=8)
def bound_formula(text: str, names: frozenset[str]) -> Formula:
    return parse_formula(text, names | {"eps"})


def numeric_names(told: Mapping[str, Any]) -> frozenset[str]:
    return frozenset(name for name, value in told.items() if isinstance(value, int | float | np.number))


def bound_at(stage: Stage, eps: float) -> float:
    """Infinite where the formula has no value or a negative one, since it claims nothing there."""
    formula = bound_formula(str(stage.problem.claim.bound), numeric_names(stage.told))
    try:
        value = formula.evaluate({**stage.told, "eps": eps})
    except UsageError:
        return math.inf
    return value * (1 + 1e-12) if value >= 0 else math.inf


def count_at(run: Run, eps: Floats | float) -> Any:
    if run.stage.scenario.eps is not None:
        return np.full(np.shape(eps), len(run.abstained))
    return len(run.epsilons) - np.sort(run.epsilons).searchsorted(np.multiply(eps, 1 + _MARGIN / 2))


def levels(run: Run, most: int = _TRIED) -> Floats:
    """Values of eps worth trying: the count is highest, for its bound, just under a stated epsilon."""
    stage = run.stage
    if stage.scenario.eps is not None:
        return np.array([stage.scenario.eps])
    low, high = stage.problem.claim.settings.get("eps", (1e-9, max(float(stage.blind.max()), 1.0) * 0.999))
    stated = np.unique(np.clip(np.array(run.epsilons) * (1 - _MARGIN), low, high))
    ranks = np.concatenate(
        [np.geomspace(1, len(stated), most * 2 // 3), np.linspace(1, len(stated), most // 3)]
    )
    return np.asarray(stated[np.unique(len(stated) - ranks.round().astype(int))])


@dataclass(frozen=True)
class Mistakes:
    problem: Problem

    def genes(self) -> Genes:
        return scenarios.genes(self.problem, counting=True)

    def themes(self) -> Sequence[Mapping[str, Any]]:
        return scenarios.themes(self.problem, counting=True)

    def run(self, frozen: Scenario, seed: int, runs: range, meter: Meter) -> list[Outcome]:
        outcomes, eps = [], float(frozen.counted_eps or 0)
        with staged(self.problem, frozen) as stage:
            bound = bound_at(stage, eps)
            for index in runs:
                outcomes.append(_outcome(Run(stage, seed, index), eps, bound))
                meter.count_run(frozen.stop)
        return outcomes

    def probe(self, values: Mapping[str, Any], seed: int, runs: int, meter: Meter) -> Lead:
        with staged(self.problem, lambda: scenarios.build(self.problem, values, counting=True)) as stage:
            pilots = list(pilot_runs(stage, seed, runs, meter))
        length = min(len(run.places) for run in pilots)
        tried = levels(pilots[0])
        bounds = np.array([bound_at(stage, eps) for eps in tried.tolist()])
        counts = np.array([count_at(run, tried) for run in pilots])
        # Failures first; then a bound that a run could pass; then nearness.
        nearness = counts.mean(axis=0) / (np.floor(bounds) + _SMALL_BOUND)
        merit = 4 * (counts > bounds).mean(axis=0) + 2 * (bounds < length) + nearness / (1 + nearness)
        best = len(merit) - 1 - int(merit[::-1].argmax())
        eps, bound = float(tried[best]), float(bounds[best])
        outcomes = [_outcome(run, eps, bound) for run in pilots]
        passed_at = [
            _passes_at(run, eps, bound)
            for run, outcome in zip(pilots, outcomes, strict=True)
            if outcome.value
        ]
        always_alike = len(passed_at) == len(pilots) > 1 and len(set(passed_at)) == 1
        return new_lead(
            stage,
            replace(stage.scenario, stop=passed_at[0] if always_alike else length, counted_eps=eps),
            outcomes,
            usage=float(nearness[best]),
            tested=bound < length,
            niche=(stage.scenario.rule, length > 250),
            covered=covered(stage, length)
            | ({"eps": float(tried[bounds < length][0])} if bound < length else {}),
        )


def _outcome(run: Run, eps: float, bound: float) -> Outcome:
    """The count passes the bound at a stopping time, so the likelihood ratio may stop there."""
    count = int(count_at(run, eps))
    step = _passes_at(run, eps, bound) if count > bound else len(run.places)
    weight = float(run.weights(np.array([step - 1]))[0])
    return Outcome(weight * (count > bound), count / max(bound, 0.5), weight)


def counted(run: Run, eps: float) -> Any:
    """Which steps count."""
    if run.stage.scenario.eps is not None:
        return np.isin(np.arange(len(run.places)), run.abstained)
    return np.array(run.epsilons) >= eps * (1 + _MARGIN / 2)


def _passes_at(run: Run, eps: float, bound: float) -> int:
    return int(np.argmax(np.cumsum(counted(run, eps)) > bound)) + 1
