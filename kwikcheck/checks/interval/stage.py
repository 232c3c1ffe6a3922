"""The subject with its claim, and a scenario made ready to run. All of this belongs in a worker."""

import math
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.randomness import Randomness
from kwikcheck.checks.interval.calling import Caller, Interface, one_run
from kwikcheck.checks.interval.claim import IntervalClaim
from kwikcheck.checks.interval.laws import Law
from kwikcheck.checks.interval.sampler import Sampled, UsersSampler
from kwikcheck.checks.interval.scenario import Scenario
from kwikcheck.runtime.guard import load_guarded
from kwikcheck.runtime.subject import Subject
from kwikcheck.worlds.families.noise import Tilt

_TAIL_DIVISOR, _TAIL_DIVISOR_OF_RUN = 4, 8  # a tilt aims at the normal tail of δ over this
_TILT_SPACING = 3  # a run's tilts aim at misses after numbers of samples that differ by this factor


@dataclass(frozen=True)
class IntervalProblem:
    subject: Subject
    params: Mapping[str, Any]
    claim: IntervalClaim
    step_timeout: float
    plot_seconds: float = math.inf  # the most that a plot may take, since no verdict rests on it

    @cached_property
    def sampler(self) -> UsersSampler | None:
        data = self.claim.data
        if isinstance(data, str):
            return None
        return UsersSampler(load_guarded(data, self.step_timeout), data.name, self.claim.ranges)

    @cached_property
    def interface(self) -> Interface:
        subject = load_guarded(self.subject, self.step_timeout)
        return Interface(subject, self.params, self.told(self.claim.ranges))

    def told(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Those that the subject may ask for by name."""
        if self.sampler:
            return {**self.sampler.defaults, **settings}
        return {
            name: value for name, value in settings.items() if not self.claim.kind.settings[name].is_truth
        }

    def law(self, scenario: Scenario) -> Law:
        if law := self.claim.kind.law:
            return law(scenario)
        assert self.sampler
        return Sampled(self.sampler, scenario.settings, self.claim.sizes[1])


class Stage:
    def __init__(self, problem: IntervalProblem, scenario: Scenario) -> None:
        self.problem, self.scenario, self.claim = problem, scenario, problem.claim
        self.law, self.n, self.delta = problem.law(scenario), scenario.n, scenario.delta
        self.is_run = self.claim.scope == "run"
        self.is_averaged = self.claim.target == "next" and not self.is_run  # a run gives the chance of a miss
        self.first = self.claim.sizes[0] if self.is_run else self.n  # the first n at which it is read
        self.limits = self.law.limits  # of the target
        if (self.claim.data, self.claim.target) == ("weighted", "next"):
            self.limits = 0.0, scenario.settings["max_weight"]
        horizon = self.claim.sizes[1] if self.is_run else self.n
        self.told = problem.told(scenario.settings) | {"n": horizon, "delta": self.delta}

    def run(
        self, seed: int, index: int, meter: Meter
    ) -> AbstractContextManager[tuple[Caller, np.random.Generator]]:
        return one_run(self.problem.interface, self.told, self.law.unit, seed, index, meter)

    @cached_property
    def tilt(self) -> Tilt | None:
        """Towards a sample mean that is as far out as an interval of that δ should reach."""
        if self.scenario.method != "tilted" or self.law.noise is None:
            return None
        reach = -NormalDist().inv_cdf(self.delta / (_TAIL_DIVISOR_OF_RUN if self.is_run else _TAIL_DIVISOR))
        count = 1 + math.ceil(math.log(self.n / self.first, _TILT_SPACING))
        drifts = reach / np.sqrt(np.geomspace(self.n, self.first, count))
        return Tilt(self.law.noise, drifts.tolist(), True, np.arange(self.n))


def watching(caller: Caller) -> Randomness:
    """Whether the subject draws random numbers from now on."""
    randomness = Randomness(caller.told["rng"])
    for generator in caller.interface.generators:
        randomness.watch(generator)
    return randomness
