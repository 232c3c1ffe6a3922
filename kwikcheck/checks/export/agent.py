"""What the script of an agent's witness needs."""

from dataclasses import replace
from typing import Any

import numpy as np

from kwikcheck.agents.runner import Player, World
from kwikcheck.checks.agent import mistakes, regret
from kwikcheck.checks.agent.behaviour import UNIFORM
from kwikcheck.checks.agent.measure import Measure, Total
from kwikcheck.checks.agent.property import AgentProperty
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.export.fresh_runs import for_a_mean, for_a_rate
from kwikcheck.checks.export.script import NotExportable
from kwikcheck.results.check import Evidence
from kwikcheck.worlds.finite.world import FiniteWorld

_MOST_STEPS = 5_000_000
# What the template calls each statistic of mistakes or regret. Any other claim has one, which has its name.
_SCORES: dict[type[Measure], str] = {
    mistakes.GapMistakes: "mistakes",
    mistakes.PathMistakes: "mistakes",
    mistakes.RunLosses: "losses",
    mistakes.MeanLosses: "losses",
    regret.PseudoRegret: "gaps",
    regret.GapRegret: "gaps",
    regret.ExpectedRegret: "gaps",
    regret.PathRegret: "path regret",
    regret.PlanRegret: "plan regret",
    regret.AverageRegret: "average regret",
}


class _Recorder:
    """A world that notes what chance gave: each episode's start, and each step of a pair that is random."""

    def __init__(self, stepping: World, world: FiniteWorld, first_state: int) -> None:
        self._stepping, self.starts = stepping, [first_state]
        self._is_random = (
            world.noisy | (world.mdp.transitions.max(axis=2) < 1) | (world.noise_sd > 0)
        ).tolist()
        self.steps: list[tuple[int, int, float, int]] = []

    def reset(self, draw: float) -> int:
        self.starts.append(state := self._stepping.reset(draw))
        return int(state)

    def step(self, state: int, action: int, move_draw: float, reward_draw: float) -> tuple[float, int]:
        reward, following = self._stepping.step(state, action, move_draw, reward_draw)
        if self._is_random[state][action]:
            self.steps.append((state, action, reward, following))
        return reward, following


def values(claim: AgentProperty, scenario: Scenario, evidence: Evidence) -> dict[str, Any]:
    world, sampler = scenario.setting.world, Sampler(scenario, claim.factory)
    if not isinstance(world, FiniteWorld):
        raise NotExportable("its world is continuous, and its optimal values come from kwikcheck's planner")
    run = sampler.start(evidence.seed, evidence.shown_run)
    measure, steps = run.measure, run.measure.length(scenario)
    limit = [series.limits[-1] for _, (series, *_) in run.blocks()][-1]
    if type(measure) is mistakes.RunLosses:  # its limit is that of the steps so far
        steps = run.player.done
    if (longest := steps if isinstance(measure, Total) else run.player.done) > _MOST_STEPS:
        raise NotExportable(f"its run has {longest:,} steps, and a script is limited to {_MOST_STEPS:,}")
    player = sampler.start(evidence.seed, evidence.shown_run).player
    player.world = recorder = _Recorder(player.world, world, player.state)
    Player.advance(player, run.player.done)  # not the compiled loop, which would go past the recorder
    score = _SCORES.get(type(measure), scenario.claim.claim)
    if type(measure) is regret.ExpectedRegret and not scenario.setting.horizon:
        score, limit, steps = "mean average regret", scenario.bound, scenario.steps
    if type(measure) is regret.AverageRegret:
        limit, steps = scenario.bound, scenario.steps
    behaviour = (scenario.behaviour or UNIFORM).shares(*world.mdp.rewards.shape)
    if measure.averaged:
        fresh = for_a_mean(claim, replace(scenario, tilt=None, model=None), evidence)
    else:
        fresh = for_a_rate(claim, scenario, evidence, steps)
    return {
        "is_mean": measure.averaged,
        "subject": claim.agent,
        "params": dict(claim.params),
        "spec": scenario.told,
        "world": world,
        "truth": scenario.setting.truth,
        "horizon": scenario.setting.horizon,
        "steps": steps,
        "score": score,
        "looks_ahead": measure.looks_ahead,
        "has_margin": measure.name == "margin",
        "reads_policy": scenario.claim.guarantee.limits_total,
        "limit": float(limit) if isinstance(measure, Total) else scenario.bound,
        "formula": scenario.claim.bound,
        "slack": scenario.claim.slack,
        "shares": behaviour if scenario.claim.guarantee.is_offline else None,
        "recorded": [np.array(column) for column in zip(*recorder.steps, strict=True)],
        "starts": np.array(recorder.starts) if world.start.max() < 1 and not world.adversary else None,
        "fresh": fresh,
    }
