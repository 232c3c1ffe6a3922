"""The claim that at most B(eps) steps have epsilon >= eps, or abstain (Nouri 2011, Eq. 3.11)."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.bounds.formula import Formula
from kwikcheck.bounds.reading import is_order, parse_bound
from kwikcheck.checks.engine.bounded import Bounded
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.cells import size_class
from kwikcheck.checks.engine.growth import BIG_O
from kwikcheck.checks.engine.property import LARGEST_TILTED_DELTA, Lead, Outcome, Statement
from kwikcheck.checks.learner import witness, wording
from kwikcheck.checks.learner.base import LearnerProperty
from kwikcheck.checks.learner.packing import packed
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.scenario import FIXED, Rule, Scenario
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.checks.learner.variation import Space
from kwikcheck.errors import UsageError
from kwikcheck.results.check import Chart, Witness
from kwikcheck.settings import varied

_MARGIN = 1e-6  # eps is put this far below a stated epsilon, so that rounding never decides a count
_LEVELS_TRIED, _LEVELS_DRAWN = 150, 40
_SMALL_BOUND = 3  # a bound of 1 or 2 is often met exactly, and tells little about the formula
_SMALLEST_EPS, _ORDINARY_EPS = 1e-9, 0.1
_LARGEST_TILTED_DELTA = LARGEST_TILTED_DELTA / 20  # a last resort, since counts seldom depend on noise
_PACKING_CHANCE, _DOUBTING_CHANCE = 0.3, 0.15
# A trend: the share of B that is used grows by the gain, while the count grows by the span.
_SHORTEST_TREND, _MOST_OF_A_RUN, _TREND_SPAN, _LEAST_GAIN = 100, 0.9, 3.0, 1.3
_SURE_EXCESS, _FORESIGHT = 1.3, 5  # the share of B to aim for, in a run so many times the usual longest
_MOST_LENGTHENINGS = 2
_SHORTEST_COUNT = 0.2  # of a run; a lower count is better tested by a shorter run


@lru_cache(maxsize=8)
def _formula(text: str, names: frozenset[str]) -> Formula:
    return parse_bound(text, names | {"eps"})


def _formula_and_values(stage: Stage) -> tuple[Formula, dict[str, Any]]:
    values = {name: it for name, it in stage.told.items() if isinstance(it, int | float | np.number)}
    return _formula(str(stage.problem.claim.bound), frozenset(values)), values


def bound_at(stage: Stage, eps: float) -> float:
    """Infinite where the formula has no value or a negative one, since it claims nothing there."""
    formula, values = _formula_and_values(stage)
    try:
        value = formula.evaluate(values | {"eps": eps})
    except UsageError:
        return math.inf
    return value * (1 + 1e-12) if value >= 0 else math.inf


def _rough_bounds(stage: Stage, levels: Floats) -> Floats:
    formula, values = _formula_and_values(stage)
    values = {name: float(value) for name, value in values.items()} | {"eps": levels}
    bounds = formula.over_arrays(**{name: values[name] for name in formula.names}) + 0 * levels
    return np.where(bounds >= 0, bounds * (1 + 1e-12), np.inf)


def counted(run: Run, eps: float) -> Any:
    """Which steps are mistakes."""
    if run.stage.scenario.eps is not None:
        return np.bincount(run.abstained, minlength=len(run.places)) > 0
    return np.array(run.epsilons) >= eps * (1 + _MARGIN / 2)


def _counts(run: Run, levels: Floats) -> Any:
    if run.stage.scenario.eps is not None:
        return np.full(len(levels), len(run.abstained))
    return len(run.epsilons) - np.sort(run.epsilons).searchsorted(levels * (1 + _MARGIN / 2))


def eps_range(stage: Stage) -> tuple[float, float]:
    widest = _SMALLEST_EPS, 0.999 * max(float(stage.blind.max()), 1)
    low, high = stage.problem.claim.settings.get("eps", widest)
    return low, high


def _levels(run: Run, most: int) -> Floats:
    """Values of eps worth trying: the count is highest, for its bound, just under a stated epsilon."""
    if run.stage.scenario.eps is not None:
        return np.array([run.stage.scenario.eps])
    stated = np.unique(np.clip(np.array(run.epsilons) * (1 - _MARGIN), *eps_range(run.stage)))
    if len(stated) <= most:
        return stated
    ranks = np.concatenate([np.geomspace(1, len(stated), most // 2), np.linspace(1, len(stated), most // 2)])
    return np.asarray(stated[np.unique(len(stated) - ranks.round().astype(int))])


@dataclass(frozen=True)
class Mistakes(LearnerProperty, Bounded[Scenario]):
    @cached_property
    def space(self) -> Space:
        adaptive: tuple[Rule, ...] = ("least known",) if self.problem.claim.inputs == "adaptive" else ()
        return Space(self.problem, (FIXED, FIXED, *adaptive), ("sample", "sample", "pack"))

    def statement(self) -> Statement:
        bound_at(Stage(self.problem, self.sample_scenario()), 1.0)  # so that a slip in the formula shows now
        untestable = BIG_O if is_order(str(self.problem.claim.bound)) else None
        stated = self.stating(wording.bound_claim(self.problem))
        eps = self.problem.claim.settings.get("eps", (_SMALLEST_EPS, _ORDINARY_EPS))
        return replace(stated, ranges={"eps": eps, **stated.ranges}, untestable=untestable)

    def with_bound(self, bound: str) -> Self:
        return replace(self, problem=replace(self.problem, claim=replace(self.problem.claim, bound=bound)))

    def limit(self, scenario: Scenario) -> float:
        """A scenario that has no eps yet gets an ordinary one."""
        stage = Stage(self.problem, scenario)
        low, high = eps_range(stage)
        return bound_at(stage, scenario.counted_eps or min(max(_ORDINARY_EPS, low), high))

    def vary(self, scenario: Scenario, rng: np.random.Generator) -> Scenario:
        scenario = super().vary(scenario, rng)
        if rng.random() < _PACKING_CHANCE and scenario.counted_eps:
            eps = varied("eps", scenario.counted_eps, scenario.counted_eps / 4, 2 * scenario.counted_eps, rng)
            scenario = replace(scenario, method="pack", counted_eps=eps)
        return replace(scenario, steady=None) if rng.random() < _DOUBTING_CHANCE else scenario

    def outcome(self, run: Run, eps: float | None = None) -> Outcome:
        """The count passes the bound at a stopping time, so the likelihood ratio may stop there."""
        eps = eps or run.stage.scenario.counted_eps or 0.0
        counts, bound = np.cumsum(counted(run, eps)), bound_at(run.stage, eps)
        failed = counts[-1] > bound
        weight = float(run.weights(np.array([(counts > bound).argmax() if failed else len(counts) - 1]))[0])
        return Outcome(weight * failed, float(counts[-1]) / max(bound, 0.5), weight)

    def answers(self, run: Run) -> bool:
        return bound_at(run.stage, run.stage.scenario.counted_eps or 0.0) < len(run.places)

    def pilot(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        scenario = self.space.afresh(scenario, meter.longest)
        if scenario.method == "pack":
            stage = Stage(self.problem, scenario)
            low, high = eps_range(stage)
            eps = scenario.counted_eps or high * max(low / high, 0.01) ** np.random.default_rng(seed).random()
            scenario = packed(stage, min(max(eps, low), high), seed, meter)
        lead, run = self._counted(scenario, seed, meter)
        leads = [lead]
        while len(leads) <= _MOST_LENGTHENINGS and (longer := self._foreseen_to_fail(run, meter.longest)):
            lead, run = self._counted(longer, seed, meter)
            leads.append(lead)
        return max(leads, key=lambda each: each.score)

    def _foreseen_to_fail(self, run: Run, longest: int) -> Scenario | None:
        """The same inputs for longer, if the count gains on B so steadily that it should then pass it.

        That is what a wrong power of eps looks like. Long runs are dear, and the least δ needs the fewest.
        """
        scenario, epsilons = run.stage.scenario, np.sort(run.epsilons)
        if scenario.eps is not None or len(epsilons) < _SHORTEST_TREND:
            return None
        counts = np.array([1 / _TREND_SPAN, 1]) * _MOST_OF_A_RUN * len(epsilons)
        levels = np.clip(epsilons[-counts.astype(int)] * (1 - _MARGIN), *eps_range(run.stage))
        before, now = _counts(run, levels) / np.maximum(_rough_bounds(run.stage, levels), 1)
        if not 0 < _LEAST_GAIN * before < now < 1:
            return None
        factor = (_SURE_EXCESS / now) ** (math.log(_TREND_SPAN) / math.log(now / before))
        if factor * len(epsilons) > min(_FORESIGHT * longest, self.space.claimed("steps")[1]):
            return None
        counts, least_delta = np.ceil(factor * scenario.counts).astype(int), self.space.claimed("delta")[0]
        return self.space.afresh(replace(scenario, counts=counts, delta=least_delta, steps=0))

    def _counted(self, scenario: Scenario, seed: int, meter: Meter) -> tuple[Lead[Scenario], Run]:
        tilt = scenario.tilt if scenario.delta <= _LARGEST_TILTED_DELTA and not scenario.steady else 0.0
        stage = Stage(self.problem, replace(scenario, method="sample", tilt=tilt, counted_eps=1.0))
        run, draws_nothing = self.first_run(stage, seed, meter)
        pilots = [run, *([Run(stage, seed, 1, meter).play()] if scenario.steady is None else [])]
        steady = pilots[0].epsilons == pilots[-1].epsilons if scenario.steady is None else scenario.steady
        eps, nearness = self._best_level(pilots)
        bound, outcomes = bound_at(stage, eps), [self.outcome(each, eps) for each in pilots]
        frozen = replace(stage.scenario, counted_eps=eps, steady=steady, tilt=0.0 if steady else tilt)
        if steady and outcomes[0].value:
            frozen = frozen.scoring(0, int((np.cumsum(counted(run, eps)) > bound).argmax()) + 1)
            outcomes = [outcome._replace(value=1.0, weight=1.0) for outcome in outcomes if outcome.value]
        sizes = size_class(frozen.length, 4), size_class(stage.world.spec.get("dim", 1) * 1.5, 2.5)
        lead = self.lead(
            Stage(self.problem, frozen),
            outcomes,
            draws_nothing,
            tested=bound < len(run.places),
            known_usage=nearness if steady else None,
            cell=(steady, frozen.rule, *sizes),
            covered={"eps": eps},
        )
        return lead, run

    def _best_level(self, pilots: list[Run]) -> tuple[float, float]:
        """Failures first; then a bound that a count which fills the run could pass; then nearness."""
        levels, length = _levels(pilots[0], _LEVELS_TRIED), len(pilots[0].places)
        bounds = _rough_bounds(pilots[0].stage, levels)
        counts = np.array([_counts(run, levels) for run in pilots])
        nearness = counts.mean(axis=0) / (np.floor(bounds) + _SMALL_BOUND)
        fills = (bounds < length) * (1 + (counts.mean(axis=0) >= _SHORTEST_COUNT * length))
        merit = 6 * (counts > bounds).mean(axis=0) + fills + nearness / (1 + nearness)
        best = len(merit) - 1 - int(merit[::-1].argmax())
        return float(levels[best]), float(max(nearness[best], (counts[:, best] > bounds[best]).all()))

    def witness(self, scenario: Scenario, seed: int, index: int) -> Witness:
        run = Run(Stage(self.problem, scenario), seed, index, Meter()).play()
        eps = scenario.counted_eps or 0.0
        levels, bound = np.union1d(_levels(run, _LEVELS_DRAWN), [eps]), bound_at(run.stage, eps)
        curves = {"mistakes": _counts(run, levels), "bound B": _rough_bounds(run.stage, levels)}
        chart = Chart(
            caption="Mistakes in this run, against the bound at each eps.",
            x_label="eps",
            y_label="steps",
            curves={name: (levels.tolist(), values.tolist()) for name, values in curves.items()},
        )
        event = (
            f"at eps = {eps:.6g} the number of mistakes exceeds B = {bound:.6g} by step {scenario.length:,}"
        )
        recorded = witness.record(run, event, eps, int(counted(run, eps).sum()))
        return recorded.model_copy(update={"bound": bound, "charts": [chart]})

    def untested(self, closest: Witness) -> str:
        if closest.bound == math.inf:
            bound = self.problem.claim.bound
            return (
                f"The bound {bound} was negative, infinite or undefined, so there was nothing to test. "
                "Check the formula, and the ranges of its variables."
            )
        return (
            "The bound B was never smaller than the number of steps run, so no run could have exceeded "
            f"it. In the closest scenario B was {closest.bound:.4g}, in a run of {closest.steps:,} steps. "
            "Allow longer runs (--set steps=...), or choose settings under which B is smaller."
        )
