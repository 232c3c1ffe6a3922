"""A scenario made ready to run: its inputs, their truths, and the tilt of its noise."""

import math
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from statistics import NormalDist
from typing import Any

import cloudpickle
import numpy as np

from kwikcheck.checks.learner.adversaries import fixed_order, hunting_turn
from kwikcheck.checks.learner.claim import Problem
from kwikcheck.checks.learner.metrics import Distance
from kwikcheck.checks.learner.scenario import Scenario
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.runtime.guard import Fault, breach, guarded, load_guarded
from kwikcheck.worlds.families.base import Indexes
from kwikcheck.worlds.families.noise import Tilt
from kwikcheck.worlds.families.simulator import SimulatorBroke


@contextmanager
def staged(problem: Problem, scenario: Scenario | Callable[[], Scenario]) -> Iterator["Stage"]:
    """The scenario made ready, with the user's code under guard for as long as the block lasts."""
    factory, _ = load_guarded(problem.learner, problem.step_timeout), problem.family
    try:
        with guarded(problem.step_timeout):
            try:
                yield Stage(problem, scenario() if callable(scenario) else scenario, factory)
            except SimulatorBroke as error:
                raise breach(f"The simulator's {error.args[0]}", None, error.args[1]) from None
    except Fault as fault:  # a call with the wrong arguments fails before it reaches the user's line
        raise fault if fault.file else breach(fault.cause, fault.step, factory) from None


class Stage:
    """What all runs of one scenario share."""

    def __init__(self, problem: Problem, scenario: Scenario, factory: Callable[..., Any]) -> None:
        self.problem, self.scenario, self.factory = problem, scenario, factory
        self.family, world, metric = problem.family, scenario.world, str(problem.claim.metric)
        if not self.family.has(world):
            raise UsageError(f"{self.family.name} no longer draws the witness's world. Run the check again.")
        self.inputs = self.family.inputs(world.spec, scenario.layout)
        self.count = len(self.inputs.actions)
        means = self.family.means(world, self.inputs)
        deviation = self.family.law_deviation(world, means) if metric in ("l1", "tv") else None
        self.distance = Distance(metric, deviation)
        self.norm = Distance("l2") if deviation or metric == "l2-squared" else self.distance  # ranks alike
        blind = self.distance(self.family.blind_error(world, self.inputs, means))
        # One more place is kept for an input that an adversary makes up during a run.
        self.blind = np.resize(blind, self.count + 1)
        self.means = np.concatenate([means, means[:1]])
        self.states, self.actions = [*self.inputs.states, None], [*self.inputs.actions, 0]
        self.noise, self.resolution = self.family.noise(world), self.family.resolution(world)
        self.samplers = self.family.sampler(world, self.inputs, self.means)
        self.order = fixed_order(scenario.rule, scenario.length, self.count)
        self.told = {**self.family.told(world), "delta": scenario.opening_delta, "steps": scenario.steps}
        if scenario.eps is not None:
            self.told["eps"] = scenario.eps
        self._packed = cloudpickle.dumps((self.told, dict(problem.params)))  # unpickling is a quick deep copy
        self.switch = scenario.length // 2 if scenario.opening_delta != scenario.delta else 0
        self.tilt = self._tilt()

    def new_learner(self, rng: np.random.Generator) -> Any:
        told, params = pickle.loads(self._packed)
        learner = self.factory(Spec(**told | {"rng": rng}), **params)
        for method in ("predict", "update"):
            if not callable(getattr(learner, method, None)):
                raise breach(
                    f"The learner ({type(learner).__name__}) has no {method} method", None, self.factory
                )
        return learner

    @cached_property
    def first_equal(self) -> Indexes:
        """For each input, the place of the first one that is the same."""
        firsts: dict[bytes, int] = {}
        keys = (pickle.dumps(pair) for pair in zip(self.inputs.states, self.inputs.actions, strict=True))
        return np.array([firsts.setdefault(key, place) for place, key in enumerate(keys)])

    def _tilt(self) -> Tilt | None:
        scenario, claim = self.scenario, self.problem.claim
        if not (scenario.tilt and self.noise and self.noise.freedom):
            return None
        marked = self._bearing_on_last_step()
        marked[
            : int(np.searchsorted(np.cumsum(marked), (1 - scenario.tilted_share) * marked.sum(), "right"))
        ] = False
        if not marked.any():
            return None
        axes_only = claim.metric == "linf"
        normal = -NormalDist().inv_cdf(scenario.delta / 2 / (self.noise.freedom if axes_only else 1))
        # Near the mean shift whose chi law has its 1 - delta quantile in the middle.
        shift = math.sqrt(normal**2 + (0 if axes_only else normal * math.sqrt(self.noise.freedom - 1)))
        # Where a miss may come at any time, each time scale gets its own drift.
        any_time = (
            scenario.counting or claim.scope == "run" or claim.protocol == "kwik" or scenario.rule == "hunt"
        )
        scales = marked.sum() / 3.0 ** np.arange(1 + int(math.log(marked.sum(), 3)) if any_time else 1)
        return Tilt(self.noise, (scenario.tilt * shift / np.sqrt(scales)).tolist(), axes_only, marked)

    def _bearing_on_last_step(self) -> Any:
        scenario, steps = self.scenario, np.arange(self.scenario.length)
        if scenario.rule == "probe":
            marked = steps >= 0
        elif scenario.rule == "hunt":
            marked = steps < hunting_turn(scenario.length, self.count)
        else:
            order = steps % self.count if self.order is None else self.order
            marked = self.first_equal[order] == self.first_equal[order[-1]]
        return marked & (steps < scenario.length - 1)
