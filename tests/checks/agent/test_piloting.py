"""What steers the search: scripted luck, forecasts, abandoned runs and sparse models."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import rel_entr

from kwikcheck.checks.agent import calculation, piloting
from kwikcheck.checks.agent.claim import resolve
from kwikcheck.checks.agent.luck import BadLuck
from kwikcheck.checks.agent.run import Run
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.scenario import Tilt
from kwikcheck.checks.agent.space import Space
from kwikcheck.checks.agent.variation import Variation
from kwikcheck.checks.engine.budget import Meter
from tests.checks.agent.test_statistics import bandit, chance_of_losing_optimism, scenario_in


class Averages:
    """Its value is the first arm's mean pay, plus `width`/√n."""

    width = 1.5

    def __init__(self, spec):
        self.pulls, self.paid = 0, 0.0

    def act(self, state):
        return 0

    def update(self, state, action, reward, next_state):
        self.pulls, self.paid = self.pulls + 1, self.paid + reward

    def q_values(self):
        return [[self.paid / self.pulls + self.width / math.sqrt(self.pulls) if self.pulls else 1.0, 0.0]]


class TakesTurns:
    """500 pulls of each arm in turn, and then the one that paid more."""

    def __init__(self, spec):
        self.steps, self.paid = 0, [0.0, 0.0]

    def act(self, state):
        return self.steps // 500 if self.steps < 1000 else int(self.paid[1] >= self.paid[0])

    def update(self, state, action, reward, next_state):
        self.paid[action] += reward * (self.steps < 1000)
        self.steps += 1


def optimism(steps, delta):
    scenario = scenario_in(bandit(0.6, 0.0), steps, 0.01, delta=delta, horizon=1, claim="optimism")
    return replace(scenario, tilt=Tilt())


def test_scripted_luck_is_about_equally_unlikely_after_every_number_of_draws():
    scenario = optimism(5000, 1e-3)
    luck = BadLuck(Sampler(scenario, Averages).leans, aim=0)
    world = luck.world(scenario)
    means = np.cumsum([world.step(0, 0, 0.5, 0.5)[0] for _ in range(4096)]) / np.arange(1, 4097)
    nats = np.arange(1, 4097) * (rel_entr(means, 0.6) + rel_entr(1 - means, 0.4))
    assert (means[100:] < 0.6).all()
    assert nats[100:] == pytest.approx(-math.log(luck.chance), rel=0.25)


@pytest.mark.parametrize(("width", "can_fail"), [(1.5, True), (3.5, False)])
def test_one_scripted_run_tells_a_bonus_that_luck_can_beat_from_one_that_it_cannot(width, can_fail):
    agent = type("Agent", (Averages,), {"width": width})
    leads = [piloting.pilot(optimism(2000, 1e-3), agent, seed, Meter(allowance=5000)) for seed in range(10)]
    assert (np.mean([lead.nearness > 0.7 for lead in leads]) > 0.5) == can_fail
    assert can_fail or np.median([len(lead.outcomes) for lead in leads]) == 1


def test_a_model_from_sparse_probes_loses_little_and_claims_nothing_extra():
    scenario, meter = replace(optimism(1501, 0.01), tilt=None), Meter()
    sampler, _ = calculation.modelled(scenario, Averages, 0, meter, math.inf)
    assert sampler.scenario.model.is_sparse
    assert 0.9 < sampler.calculated / chance_of_losing_optimism(0.6, 1500) < 1.01
    assert meter.steps < 15 * 1500  # a probe of every count would take 400 times that length


def test_a_run_is_not_abandoned_while_the_agent_has_yet_to_try_an_arm():
    scenario = replace(scenario_in(bandit(0.9, 0.1), 2000, 0.1, horizon=1, bound=300), patience=100)
    assert Run(scenario, TakesTurns, 0, 0).finish(Meter()).has_failed


def test_a_run_has_not_settled_while_the_agent_explores_at_the_pace_at_which_it_will_be_stuck():
    scenario = scenario_in(bandit(0.5, 0.5 - 1e-4), 20_000, 1e-5, horizon=1, bound=15_000)
    runs = (Run(scenario, TakesTurns, 0, index).finish(Meter()) for index in range(30))
    assert 500 < next(run for run in runs if run.has_failed).settled_at < 2500


def test_most_variants_keep_a_gap_that_was_just_above_eps():
    space = Space(resolve({}, {"family": "bandit", "claim": "pac-mdp", "bound": 300}))
    parent, variation = (
        space.tied(space.modest(2000, eps=0.2), 1.001),
        Variation(space, np.random.default_rng(0)),
    )
    variants = [variation.varied(parent) for _ in range(200)]
    gaps = [each.setting.truth.gaps[0, 0] / each.eps for each in variants]
    assert np.mean([((each > 1) & (each < 1.06)).any() for each in gaps]) > 0.7
