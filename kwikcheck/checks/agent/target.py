"""An agent's claim, as the search and the confirmation see it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from kwikcheck.checks.agent import scenario as scenarios
from kwikcheck.checks.agent.claim import BOUNDED, Problem
from kwikcheck.checks.agent.run import Run, measure_of, staged
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.budget import SCENARIO_OVERHEAD, Meter
from kwikcheck.checks.confirmation import Confirmation
from kwikcheck.checks.target import Genes, Lead, Outcome, weighted_quantile

UNSCORABLE = "unscorable"  # in what a lead covered: a random agent without `policy` was met
_AMPLE_REACH = 4.0  # a run is lengthened until the worst agent would pass the bound this many times
_FULL_LENGTH_FROM = 500  # a scenario drawn with fewer steps may grow only in proportion
_TOKEN_RUN = 8


@dataclass(frozen=True)
class AgentTarget:
    problem: Problem

    def genes(self) -> Genes:
        return scenarios.genes(self.problem)

    def themes(self) -> Sequence[Mapping[str, Any]]:
        return scenarios.themes(self.problem)

    def run(self, frozen: Scenario, seed: int, runs: range, meter: Meter) -> list[Outcome]:
        outcomes = []
        with staged(self.problem) as factory:
            for index in runs:
                run = Run(self.problem, frozen, factory, seed, index)
                outcomes.append(run.finish())
                meter.count_run(run.player.done)
        return outcomes

    def probe(self, values: Mapping[str, Any], seed: int, runs: int, meter: Meter) -> Lead:
        problem = self.problem
        with staged(problem) as factory:
            scenario = self._within_reach(scenarios.build(problem, values), values["steps"])
            kind = measure_of(problem.claim, scenario)
            reach = kind.reach(scenario)
            if reach <= 1:  # no agent could fail here, so a token run will do
                token = _TOKEN_RUN if meter.timed else SCENARIO_OVERHEAD  # a step budget must notice the cost
                unit = scenario.setting.horizon or 1
                scenario, runs = replace(scenario, stop=min(scenario.stop, math.ceil(token / unit) * unit)), 1
            elif values.get("patient"):
                scenario = self._until_exposed(scenario, factory, seed, meter)
            scenario, pilots = self._pilot(scenario, factory, seed, runs, meter)
        unscorable = any(run.measure.unscorable for run in pilots)
        ratios, allowed = np.array([run.measure.ratio for run in pilots]), kind.allowed(scenario)
        in_the_mean = problem.claim.over != "run"
        usage = ratios.mean() if in_the_mean else weighted_quantile(ratios, np.ones_like(ratios), allowed)
        tested = kind.reach(scenario) > 1 and any(run.measure.exposed for run in pilots) and not unscorable
        return Lead(
            frozen=scenario,
            allowed=allowed,
            values=[run.measure.value for run in pilots],
            usage=float(usage) if reach > 1 else reach,
            tested=tested,
            niche=(values.get("shape"), scenario.stop > 250),
            covered=_covered(scenario) if tested else {UNSCORABLE: 1} if unscorable else {},
        )

    def _within_reach(self, scenario: Scenario, drawn_steps: int) -> Scenario:
        """Lengthen the run, as far as its drawn length entitles it, until it could well pass the bound."""
        problem, kind = self.problem, measure_of(self.problem.claim, scenario)
        longest = min(problem.longest, problem.claim.settings["steps"][1])
        limit, length = longest * min(drawn_steps / _FULL_LENGTH_FROM, 1), scenario.steps
        while problem.claim.claim in BOUNDED and 0 < kind.reach(scenario) < _AMPLE_REACH and length < limit:
            length = min(2 * length, math.ceil(limit))
            scenario = scenarios.sized(problem, scenario.setting, scenario.eps, scenario.delta, length)
        return scenario

    def _until_exposed(self, scenario: Scenario, factory: Any, seed: int, meter: Meter) -> Scenario:
        """The scenario at twice the length that the agent needs to claim anything, if it ever does."""
        problem, shape = self.problem, (scenario.setting, scenario.eps, scenario.delta)
        run = Run(problem, scenarios.sized(problem, *shape, problem.longest), factory, seed, 0)
        exposed = any(run.measure.exposed for _ in run.blocks(problem.run_seconds))
        meter.count_run(run.player.done)
        return scenarios.sized(problem, *shape, max(scenario.steps, 2 * run.player.done * exposed))

    def _pilot(
        self, scenario: Scenario, factory: Any, seed: int, runs: int, meter: Meter
    ) -> tuple[Scenario, list[Run]]:
        """The runs, and the scenario cut to the length at which they were affordable."""
        pilots, unit = [], scenario.setting.horizon or 1
        for index in range(runs):
            run = Run(self.problem, scenario, factory, seed, index)
            run.finish(self.problem.run_seconds)
            meter.count_run(run.player.done)
            if run.player.done < scenario.stop and not run.measure.failed_at:
                scenario = replace(scenario, stop=max(run.player.done // unit, 1) * unit)
            pilots.append(run)
            # A few runs past the allowance are better than a score made from one.
            if meter.spent >= meter.allowance * (1 if index >= 3 else 1.5):
                break
        return scenario, pilots


def usage_of(confirmation: Confirmation) -> float:
    if cast(AgentTarget, confirmation.target).problem.claim.over == "run":
        return confirmation.usage
    return sum(outcome.ratio for outcome in confirmation.outcomes) / max(len(confirmation.outcomes), 1)


def _covered(scenario: Scenario) -> dict[str, float]:
    numbers = {name: value for name, value in scenario.told.items() if type(value) in (int, float)}
    return numbers | {"steps": scenario.stop}
