"""A scenario made ready to run: what the learner is told, the metric, and how the noise is drawn."""

import copy
import math
from functools import cached_property
from statistics import NormalDist
from typing import Any, NamedTuple, Protocol

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine.property import LARGEST_TILTED_DELTA
from kwikcheck.checks.learner.claim import Problem
from kwikcheck.checks.learner.metrics import Distance
from kwikcheck.checks.learner.scenario import Scenario
from kwikcheck.contracts import Spec
from kwikcheck.runtime.guard import breach
from kwikcheck.worlds.families.base import Coin, Indexes, Labels, first_equal
from kwikcheck.worlds.families.noise import Gaussian, Tilt

_TIME_SCALES = 3.0  # apart, where a miss may come at any time


class Draws(NamedTuple):
    """One run's inputs and samples, as far as they are settled beforehand."""

    order: Indexes
    labels: Labels | None  # None where a simulator is sampled as the run goes
    weight: float = 1.0
    tilted: Any = None  # the draws of the tilt's marked steps


class Model(Protocol):
    """Where a learner should fail, in terms of its noise. A wrong model loses power, and nothing else."""

    def draw(self, stage: "Stage", rng: np.random.Generator) -> tuple[Labels, float, int]:
        """Samples given that the model fails, their weight, and the step at which it first fails.

        For any event, the weight times whether it happens has as its mean the chance that both it happens and
        the model fails. That step depends on earlier samples alone.
        """


class Stage:
    """What all runs of one scenario share."""

    def __init__(self, problem: Problem, scenario: Scenario) -> None:
        self.problem, self.scenario = problem, scenario
        self.family, self.world = problem.family, scenario.world
        metric = str(problem.claim.metric)
        self.distance = Distance(
            metric, self.family.law_deviation(self.world) if metric in ("l1", "tv") else None
        )
        self.order = scenario.planned()
        self.told = self.world.spec | {
            "delta": scenario.opening_delta or scenario.delta,
            "steps": scenario.steps,
        }
        if scenario.eps is not None:
            self.told["eps"] = scenario.eps
        self._mutable = {name: it for name, it in self.told.items() if not isinstance(it, int | float | str)}

    @cached_property
    def blind(self) -> Floats:
        """The error of a blind guess at each input, and at one more that an adversary may make up."""
        return np.resize(self.distance(self.family.blind_error(self.world)), len(self.world) + 1)

    @cached_property
    def resolution(self) -> float:
        return self.family.resolution(self.world)

    @cached_property
    def first_equal(self) -> Indexes:
        return first_equal(self.world)

    @cached_property
    def coin(self) -> Coin:
        """Only for a world whose samples take two values."""
        coin = self.family.coin(self.world)
        assert coin is not None
        return coin

    def new_learner(self, rng: np.random.Generator) -> Any:
        factory, params = self.problem.factory, self.problem.params
        own, params = copy.deepcopy((self._mutable, dict(params))) if self._mutable or params else ({}, {})
        learner = factory(Spec(**self.told | own | {"rng": rng}), **params)
        for method in ("predict", "update"):
            if not callable(getattr(learner, method, None)):
                raise breach(f"The learner ({type(learner).__name__}) has no {method} method", None, factory)
        return learner

    def elsewhere(self, place: int) -> int:
        """An input at which to wait, so that the answer at `place` stays as it is."""
        other_action = self.world.actions != self.world.actions[place]
        differs = other_action if other_action.any() else self.first_equal != self.first_equal[place]
        return len(differs) - 1 - int(differs[::-1].argmax())

    def draw(self, rng: np.random.Generator) -> Draws:
        family, world, order, model = self.family, self.world, self.order, self.scenario.model
        if not isinstance(self.problem.claim.family, str):
            return Draws(order, None)
        if model is not None:
            labels, weight, failing = model.draw(self, rng)
            if self.scenario.rule == "hunt":
                order = np.append(
                    order[:failing], np.full(len(order) - failing, self.elsewhere(order[failing]))
                )
                order[-1] = self.order[failing]
                labels[failing:] = family.draw(world, order[failing:], rng)
            return Draws(order, labels, weight)
        labels = family.draw(world, order, rng)
        if self.tilt is None:
            return Draws(order, labels)
        tilted = self.tilt.draw(rng)
        labels[self.tilt.steps] = family.labels_from(world, order[self.tilt.steps], tilted)
        return Draws(order, labels, tilted=tilted)

    @cached_property
    def tilt(self) -> Tilt | None:
        scenario, claim = self.scenario, self.problem.claim
        if not scenario.tilt or scenario.delta > LARGEST_TILTED_DELTA or scenario.model:
            return None
        target = int(self.order[0 if scenario.rule == "hunt" else -1])
        if (noise := self.family.noise(self.world, target)) is None:
            return None
        bearing = self.first_equal[self.order[:-1]] == self.first_equal[target]
        if isinstance(noise, Gaussian) and not bearing.any():  # then the answer rests on other inputs
            bearing = self.world.actions[self.order[:-1]] == self.world.actions[target]
        marked = np.flatnonzero(bearing)
        marked = marked[int((1 - scenario.tilted_share) * len(marked)) :]
        if not len(marked):
            return None
        axes_only = claim.metric == "linf"
        normal = -NormalDist().inv_cdf(scenario.delta / 2 / (noise.freedom if axes_only else 1))
        # Near the mean shift whose chi law has its 1 - delta quantile in the middle.
        shift = math.sqrt(normal**2 + (0 if axes_only else normal * math.sqrt(noise.freedom - 1)))
        any_time = scenario.counted_eps or scenario.eps or claim.scope == "run" or scenario.rule == "hunt"
        scales = len(marked) / _TIME_SCALES ** np.arange(
            1 + int(math.log(len(marked), _TIME_SCALES)) * bool(any_time)
        )
        return Tilt(noise, (scenario.tilt * shift / np.sqrt(scales)).tolist(), axes_only, marked)
