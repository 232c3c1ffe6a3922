"""A learner's witness with one thing changed at a time. causes.py says what its own runs show."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, count
from typing import Any

import numpy as np

from kwikcheck.checks.engine.budget import RUN_OVERHEAD, Meter
from kwikcheck.checks.engine.variations import (
    COMMON_FAILURE,
    Calculated,
    Case,
    Measurement,
    Setting,
    Switch,
    Variations,
    around,
    lengths_around,
)
from kwikcheck.checks.learner import causes
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.base import LearnerProperty
from kwikcheck.checks.learner.mistakes import Mistakes, bound_at, eps_range
from kwikcheck.checks.learner.models import Prober, fit_model
from kwikcheck.checks.learner.packing import packed
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.scenario import FIXED, Scenario
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.results.diagnosis import Finding
from kwikcheck.settings import WHOLE
from kwikcheck.worlds.families.base import Family, World, first_equal
from kwikcheck.worlds.families.continuous import Continuous
from kwikcheck.worlds.families.tabular import Tabular

_CLEARLY_HOLDS, _TRIES_OF_A_MODEL = 0.97, 2
_SAME_TRUTH = 1e-3  # of the amount by which it varies
_PACKING_COST = 4  # times the steps of a run
_PAST_THE_BOUND = 1.5  # the length of a run, as a multiple of B


class _LearnerCase(Case):
    def __init__(self, claim: LearnerProperty, scenario: Scenario) -> None:
        self.claim, self.stage = claim, Stage(claim.problem, scenario)
        self.allowed, self.steps = scenario.delta, scenario.length + RUN_OVERHEAD
        self.is_plain = self.stage.tilt is None

    def first_run(self, stage: Stage, seed: int, meter: Meter) -> Run:
        run, draws_nothing = self.claim.first_run(stage, seed, meter)
        self.is_certain = draws_nothing and not stage.family.is_random(stage.world)
        return run


class _AccuracyCase(_LearnerCase):
    claim: Accuracy

    def __init__(self, claim: Accuracy, scenario: Scenario, keeps_truth: bool = False) -> None:
        super().__init__(claim, scenario)
        self._keeps_truth = keeps_truth

    def runs(self, seed: int, meter: Meter) -> Iterator[Measurement]:
        later = (Run(self.stage, seed, index, meter).play() for index in count(1))
        for run in chain([self.first_run(self.stage, seed, meter)], later):
            outcome, step = self.claim.outcome(run), causes.telling_step(run)
            ratio, could_fail = float(run.ratios[step]), self.claim.could_fail(run)
            yield Measurement(outcome.value, ratio, outcome.weight, run.epsilons[step], could_fail)

    def calculated(self, seed: int, meter: Meter) -> Calculated | None:
        """A model picks the worst truth and step that it knows, so it cannot judge a change of the truth."""
        family, world = self.stage.family, self.stage.world
        is_coin = (coin := family.coin(world)) and np.allclose(coin.world.means, world.means)
        if self._keeps_truth or not (is_coin or isinstance(family, Continuous)):
            return None
        problem, scenario = self.claim.problem, self.claim.space.afresh(self.stage.scenario)
        fit = fit_model(Prober(problem, 1.0, seed, meter), scenario)
        if (
            fit.usage is None
            or fit.kind == "rough"
            or (fit.scenario.rule == FIXED) != (scenario.rule == FIXED)
        ):
            return None
        if fit.usage <= (1 if fit.rate else _CLEARLY_HOLDS):
            return Calculated(False, fit.rate)
        real = self.claim.runs(fit.scenario, seed, range(_TRIES_OF_A_MODEL), meter)
        return Calculated(True, fit.rate) if fit.rate and any(run.value for run in real) else None


class _MistakesCase(_LearnerCase):
    """A witness stops as it passes B, and would not fill a larger world. So other inputs are tried too."""

    def __init__(self, claim: Mistakes, scenario: Scenario) -> None:
        super().__init__(claim, scenario)
        self._eps = scenario.counted_eps or 0.0
        self._length = _PAST_THE_BOUND * max(self.steps, bound_at(self.stage, self._eps))
        self.steps = _PACKING_COST * self._length

    def runs(self, seed: int, meter: Meter) -> Iterator[Measurement]:
        tried = [(self._measured(stage, seed, meter), stage) for stage in self._stages(seed, meter)]
        best, self.stage = max(tried, key=lambda each: each[0].ratio)
        yield best
        yield from (self._measured(self.stage, seed + index, meter) for index in count(1))

    def _stages(self, seed: int, meter: Meter) -> list[Stage]:
        """The witness's inputs, then the same for longer, then those of which the learner is least sure."""
        problem, scenario = self.stage.problem, self.stage.scenario
        growth = math.ceil(self._length / scenario.length)
        longer = self.claim.space.afresh(replace(scenario, counts=scenario.counts * growth))
        fresh = packed(Stage(problem, longer), self._eps, seed, meter)
        return [self.stage, Stage(problem, longer), Stage(problem, fresh)]

    def _measured(self, stage: Stage, seed: int, meter: Meter) -> Measurement:
        run = self.first_run(stage, seed, meter)
        could_fail = bound_at(stage, self._eps) < stage.problem.claim.settings["steps"][1]
        return Measurement(*self.claim.outcome(run), bound_at(stage, self._eps), could_fail)


def _editable(family: Family, world: World) -> World | None:
    """The same world, such that `Family.legal` keeps its truth. Dropping inputs may have spoilt that."""
    tolerance = _SAME_TRUTH * (np.ptp(world.means, axis=0).max() or np.abs(world.means).max())

    def keeps_truth(other: World) -> bool:
        return np.allclose(family.legal(other).means, world.means, rtol=0, atol=tolerance)

    if keeps_truth(world):
        return world
    full = replace(world, wanted=family.wanted_for_means(world), strength=1.0)
    means = family.legal(full).means
    rises = [np.ptp(it, axis=0).max() for it in (world.means, means)]
    tops = [abs(it).max() for it in (world.means, means)]
    fitted = (replace(full, strength=min(now / (most or 1), 1.0)) for now, most in (rises, tops))
    return next(filter(keeps_truth, fitted), None)


class _Changes:
    """The changes that both claims share. Each gives a legal scenario."""

    def __init__(self, claim: LearnerProperty, scenario: Scenario) -> None:
        self.space, self.family = claim.space, claim.problem.family
        start = self.space.afresh(scenario)
        editable = _editable(self.family, start.world)
        self.world, self.is_editable = editable or start.world, editable is not None
        self.start = replace(start, world=self.world)

    def settings(self, case: Callable[[Scenario], Case]) -> list[Setting]:
        def of_world(name: str, value: float) -> Case:
            return case(self.space.legal(self.space.with_setting(name, value, self.start)))

        def of_delta(delta: float) -> Case:
            return case(self.space.afresh(replace(self.start, delta=delta)))

        spec, delta = self.world.spec, self.start.delta
        settings = [
            Setting(name, spec[name], around(spec[name], *ends, whole=name in WHOLE), partial(of_world, name))
            for name, ends in self.space.searched.items()
            if self.is_editable
        ]
        deltas = around(delta, *self.space.claimed("delta"))
        return [*settings, Setting("delta", delta, deltas, of_delta, "δ", True)]

    def lasting(self, length: float) -> Scenario:
        """Inputs that are visited once stay so, unless all are."""
        start = self.start
        if length < start.length:
            counts = start.counts.copy()
            counts[counts.argmax()] -= 1
            changed = replace(start, counts=counts) if counts.all() else start
            changed = changed.shortened(length)
        else:
            grows = (start.counts > 1) | (start.counts.max() == 1)
            extra = (length - start.length) * start.counts * grows // (start.counts * grows).sum()
            extra[extra.argmax()] += length - start.length - extra.sum()
            changed = replace(start, counts=start.counts + extra.astype(int))
        told = 0 if start.steps == start.length else start.steps
        return self.space.afresh(replace(changed, steps=told))

    def in_world(self, world: World) -> Scenario:
        return self.space.legal(replace(self.start, world=world))


def variations(claim: Accuracy | Mistakes, scenario: Scenario, rate: float) -> Variations:
    if isinstance(claim, Accuracy):
        return _of_accuracy(claim, scenario, rate)
    return _of_mistakes(claim, scenario)


def _of_mistakes(claim: Mistakes, scenario: Scenario) -> Variations:
    changes = _Changes(claim, replace(scenario, tilt=0.0))
    start, eps = changes.start, scenario.counted_eps or 0.0

    def of_eps(value: float) -> Case:
        return _MistakesCase(claim, replace(start, counted_eps=value, eps=start.eps and value))

    base = _MistakesCase(claim, start)
    low, high = eps_range(base.stage)
    settings = [
        Setting("eps", eps, around(eps, max(low, eps / 4), min(high, 4 * eps)), of_eps),
        *changes.settings(partial(_MistakesCase, claim)),
    ]

    def explain(seed: int, meter: Meter) -> Iterator[Finding]:
        return causes.of_mistakes(base.stage, seed, meter)  # by now, the stage that made most mistakes

    return Variations(base, settings, [], explain, "the count of mistakes", "the bound B")


def _of_accuracy(claim: Accuracy, scenario: Scenario, rate: float) -> Variations:
    changes = _Changes(claim, scenario)
    start, by_step = changes.start, claim.problem.claim.scope == "step"

    spare = start.length - scenario.length  # a step that only gives the adversary somewhere to wait

    def case(changed: Scenario, keeps_truth: bool = False) -> _AccuracyCase:
        """The same share of its last steps is scored."""
        length = changed.length - spare * (changed.rule != FIXED)
        changed = replace(changed, stop=length if length < changed.length else None)
        first = length - math.ceil(length * (scenario.length - scenario.first) / scenario.length)
        first = length - 1 if scenario.first == scenario.length - 1 else max(first, changed.switch)
        is_rare = rate * changed.delta / start.delta < COMMON_FAILURE
        changed = replace(changed, first=first * by_step, tilt=(scenario.tilt or 1.0) * is_rare)
        return _AccuracyCase(claim, changed, keeps_truth)

    def of_length(length: float) -> Case:
        return case(changes.lasting(length + spare))

    settings = changes.settings(case)
    lengths = lengths_around(scenario.length, 1, claim.space.claimed("steps")[1])
    settings.append(Setting("steps", scenario.length, lengths, of_length, "the number of steps", True))
    if start.eps is not None:
        others = around(start.eps, *claim.space.claimed("eps"))
        settings.append(
            Setting("eps", start.eps, others, lambda eps: case(replace(start, eps=eps)), "", True)
        )
    if isinstance(changes.family, Continuous) and changes.is_editable and (reach := _reach(start.world)):

        def at_distance(distance: float) -> Case | None:
            query = start.world.states[-1]
            states = query + (start.world.states - query) * distance / reach
            moved = changes.in_world(replace(start.world, states=states))
            return case(moved) if np.allclose(moved.world.states, states) else None

        distances = [factor * reach for factor in (1 / 8, 1 / 2, 2, 8)]
        settings.append(Setting("distance", reach, distances, at_distance, "the distance between the inputs"))
    base = case(start)
    switches = [*_of_inputs(changes, case), *_of_truth(changes, partial(case, keeps_truth=True))]
    if not by_step and start.length > 1:
        problem = replace(claim.problem, claim=replace(claim.problem.claim, scope="step"))
        one_step = replace(base.stage.scenario, first=scenario.length - 1)
        switches.append(
            Switch(
                "scope",
                "the whole run",
                "with only the last step scored",
                lambda: _AccuracyCase(replace(claim, problem=problem, steady_delta=True), one_step),
                "Look at how δ is shared among steps and inputs.",
                is_cause=True,
            )
        )
    explain = partial(causes.of_accuracy, base.stage)
    return Variations(base, settings, switches, explain, "the error", "eps" if start.eps else "ε")


def _reach(world: World) -> float:
    return float(np.linalg.norm(world.states - world.states[-1], axis=1).max())


def _of_inputs(changes: _Changes, case: Callable[[Scenario], Case]) -> Iterator[Switch]:
    start, world, afresh = changes.start, changes.world, changes.space.afresh
    if start.rule != FIXED:
        yield Switch(
            "adaptivity",
            "adaptive inputs",
            "with the inputs fixed in advance",
            lambda: case(start.without_adversary()),
            "An ε that is right for one input and a fixed number of samples needs a union bound over "
            "the inputs and the numbers of samples.",
            is_cause=True,
        )
    if start.opening_delta is not None:
        yield Switch(
            "changing delta",
            "a δ that changes during the run",
            "with one δ throughout",
            lambda: case(afresh(replace(start, opening_delta=None))),
            "Look for an ε that rests on spec.delta, or on an earlier call's δ.",
            is_cause=True,
        )
    if world.actions.any() and start.rule == FIXED:
        own, last = world.actions == world.actions[-1], int(world.actions[-1])
        if last and not {"parents", "hypotheses"} & world.spec.keys():  # those are told action by action
            renamed = replace(world, actions=np.where(own, 0, np.where(world.actions, world.actions, last)))
            change = f"with actions 0 and {last} exchanged"
            yield Switch("action", f"action {last}", change, lambda: case(replace(start, world=renamed)))
        if not own.all():
            change = "without the steps of the other actions"
            yield Switch("other actions", "a second action", change, lambda: case(afresh(start.take(own))))
    same = first_equal(world) == first_equal(world)[-1]
    if start.rule == FIXED and not same.all() and start.counts[same].sum() > 1:
        change = "with the steps at the last input alone"
        yield Switch("other inputs", "more than one input", change, lambda: case(afresh(start.take(same))))


def _of_truth(changes: _Changes, case: Callable[[Scenario], Case]) -> Iterator[Switch]:
    world, family = changes.world, changes.family

    def switch(name: str, needs: str, change: str, hint: str, **fields: Any) -> Switch:
        return Switch(name, needs, change, lambda: case(changes.in_world(replace(world, **fields))), hint)

    if isinstance(family, Tabular):
        if np.ptp(world.means):
            change = "with every next state equally likely"
            yield switch("skew", "an uneven distribution", change, "", wanted=np.ones_like(world.wanted))
    elif isinstance(family, Continuous):
        if not np.array_equal(family.legal(replace(world, strength=0.0)).means, world.means):
            hint = "Look at the part of ε that covers bias."
            yield switch("slope", "a truth that varies", "with a constant truth", hint, strength=0.0)
        if (np.abs(world.skews) % 0.5).any():
            even = np.full(len(world), 0.5)
            yield switch("skew", "skewed noise", "with symmetric noise of the same bound", "", skews=even)
