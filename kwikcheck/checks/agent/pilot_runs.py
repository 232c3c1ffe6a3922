"""The runs of one pilot, and what they cost. A long run may be forecast from its first steps.

Forecasts steer the search, and no bet is on them.
"""

from dataclasses import replace
from typing import Any

from kwikcheck.checks.agent.leads import AgentLead, lead_of
from kwikcheck.checks.agent.luck import BadLuck
from kwikcheck.checks.agent.run import Run, statistics
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.scenario import Scenario, Tilt
from kwikcheck.checks.agent.starting import SOLVING
from kwikcheck.checks.engine.budget import Meter

_EARLIEST_FORECAST = 200
_WORTH_FORECASTING = 4  # a run must be so many times longer than the part that is played
_LATER = 5  # a forecast that proved wrong is next made so many times later
_BORNE_OUT = 0.8  # the share of a forecast's weighted value that a longer run must reach


class PilotRuns:
    def __init__(self, scenario: Scenario, factory: Any, seed: int, meter: Meter) -> None:
        self.sampler, self.forecast_at = Sampler(scenario, factory), scenario.forecast_at
        self._seed, self._meter, self._began = seed, meter, meter.spent
        self._made, self._may_forecast = 0, True

    @property
    def scenario(self) -> Scenario:
        return self.sampler.scenario

    @property
    def spent(self) -> float:
        return self._meter.spent - self._began

    def affords(self, allowance: float) -> bool:
        """Whether one more run would keep the whole pilot within that."""
        return self.spent * (1 + 1 / self._made) < allowance

    def switch_to(self, scenario: Scenario) -> None:
        self.sampler = Sampler(scenario, self.sampler.factory)
        self._meter.charge(SOLVING)

    def retilt(self, tilt: Tilt) -> None:
        self.switch_to(replace(self.scenario, tilt=tilt))

    def make(self, most: int, allowance: float) -> list[Run]:
        """At least one."""
        runs: list[Run] = []
        while not runs or (len(runs) < most and self.affords(allowance)):
            runs.append(self._noted(self.sampler.run(self._seed, self._made, self._meter, self.forecast_at)))
        return runs

    def under(self, luck: BadLuck) -> Run:
        run = Run(self.scenario, self.sampler.factory, self._seed, 0, lambda _: luck.world(self.scenario))
        return self._noted(run.finish(self._meter, self.forecast_at))

    def lead(self, runs: list[Run]) -> AgentLead:
        return lead_of(self.sampler, runs)

    def fitted(self, lead: AgentLead, runs: list[Run]) -> Tilt | None:
        return self.sampler.fitted(runs, lead.outcomes, self._place_of(lead))

    def is_misled(self, lead: AgentLead, runs: list[Run], allowance: float) -> bool:
        """Whether forecasts make the claim look false, but the weightiest is wrong when played further."""
        foreseen = [
            (outcome.value, run.index)
            for run, outcome in zip(runs, lead.outcomes, strict=True)
            if run.is_forecast and run.has_failed
        ]
        looks_false = sum(each.value for each in lead.outcomes) > lead.allowed * len(runs)
        if not (self.forecast_at and foreseen and looks_false):
            return False
        value, index = max(foreseen)
        further = max(_LATER**2 * self.forecast_at, int(min(allowance, self.scenario.stop)))
        played = self.sampler.run(self._seed, index, self._meter, further)
        return self.sampler.outcome(played, self._place_of(lead)).value < _BORNE_OUT * value

    def forecast_later(self) -> None:
        assert self.forecast_at
        self._may_forecast = _LATER**2 * self.forecast_at < self.scenario.stop
        self.forecast_at = _LATER * self.forecast_at if self._may_forecast else None

    def _noted(self, run: Run) -> Run:
        """Once a long run has failed, the others need only show whether they set out the same way."""
        self._made += 1
        early = max(run.settled_at, _EARLIEST_FORECAST)
        is_long = run.scenario.claim.guarantee.limits_total and run.player.done > _WORTH_FORECASTING * early
        if run.has_failed and is_long and self._may_forecast and not self.forecast_at:
            self.forecast_at = early
        return run

    def _place_of(self, lead: AgentLead) -> int:
        """Of its statistic, among each run's measures."""
        return [kind.name for kind in statistics(self.scenario)].index(lead.scenario.statistic)
