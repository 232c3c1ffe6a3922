"""The runs of one scenario: as nature draws them, tilted, or given that a model of the agent fails."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from kwikcheck.checks.agent import coin, comparison, tilt_fitting, tilting
from kwikcheck.checks.agent.noise import SteeredWorld
from kwikcheck.checks.agent.pacing import in_time
from kwikcheck.checks.agent.run import Run
from kwikcheck.checks.agent.scenario import Scenario, Tilt
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.property import Outcome
from kwikcheck.results.check import Sampling

_TILTING = 30  # in steps of a quick Python agent, for each run


class Sampler:
    def __init__(self, scenario: Scenario, factory: Any) -> None:
        self.scenario, self.factory = scenario, factory

    @cached_property
    def leans(self) -> tilting.Leans | None:
        return tilting.Leans.of(self.scenario) if self.scenario.tilt else None

    @cached_property
    def event(self) -> coin.FallsBehind | comparison.BadArmLeads | None:
        """That in which a model of the agent fails. It has a `chance`, and draws a run's `world` given it."""
        return coin.FallsBehind.of(self.scenario) or comparison.BadArmLeads.of(self.scenario)

    @property
    def calculated(self) -> float | None:
        """The chance that the model fails, if there is one."""
        return self.event.chance if self.event else None

    @property
    def sampling(self) -> Sampling:
        return "conditioned" if self.calculated else "tilted" if self.leans else "plain"

    def start(self, seed: int, index: int) -> Run:
        steer = None if self.sampling == "plain" else self._steered
        return Run(self.scenario, self.factory, seed, index, steer)

    def run(self, seed: int, index: int, meter: Meter, forecast_at: int | None = None) -> Run:
        with in_time(meter):
            run = self.start(seed, index).finish(meter, forecast_at)
        if self.sampling != "plain":
            meter.charge(_TILTING + (self.event.cost_per_step if self.event else 0) * run.player.done)
        return run

    def scripted(self, heads: Sequence[bool], meter: Meter) -> Run:
        steer = partial(lambda pair, _: coin.scripted(self.scenario, pair, heads), self.scenario.setting.coin)
        return Run(self.scenario, self.factory, 0, 0, steer).finish(meter)

    def outcome(self, run: Run, which: int = 0) -> Outcome:
        measure, weight = run.measures[which], 1.0
        if self.calculated:
            weight = self.calculated
        elif self.leans and run.steered:
            weight = self.leans.weight(run.steered, _settled_at(run, which))
        return Outcome(weight * measure.value, measure.ratio, weight)

    def fitted(self, runs: Sequence[Run], outcomes: Sequence[Outcome], which: int = 0) -> Tilt | None:
        """A better tilt, if these runs were tilted and show the way to one."""
        if self.sampling != "tilted" or not any(run.has_failed for run in runs):
            return None
        paths = [
            tilt_fitting.Path(run.steered, _settled_at(run, which), outcome.value)
            for run, outcome in zip(runs, outcomes, strict=True)
            if run.steered
        ]
        return tilt_fitting.fitted(self.scenario, paths)

    def _steered(self, rng: np.random.Generator) -> SteeredWorld:
        source = self.event if self.calculated else self.leans
        assert source
        return source.world(self.scenario, rng)


def _settled_at(run: Run, which: int) -> int:
    """The step at which the statistic's value was settled, which is a stopping time."""
    measure = run.measures[which]
    return (None if measure.looks_ahead else measure.failed_at) or run.player.done
