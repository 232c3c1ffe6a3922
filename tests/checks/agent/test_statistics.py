"""Each statistic and each way of sampling, against exact sums."""

import itertools
import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.stats import binom

from kwikcheck.checks.agent import calculation, piloting
from kwikcheck.checks.agent.claim import resolve
from kwikcheck.checks.agent.losses import gaps_taken, sure_losses
from kwikcheck.checks.agent.run import statistics
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.scenario import Scenario, Setting, Tilt
from kwikcheck.checks.agent.space import Space
from kwikcheck.checks.agent.variation import Variation
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.drawing import examples_of
from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.worlds.finite.world import FiniteWorld


def scenario_in(world, steps, eps, delta=0.05, gamma=None, horizon=None, **claim):
    claim = resolve({}, {"family": "episodic" if horizon else "discounted", "claim": "pac-mdp"} | claim)
    return Scenario(claim, Setting(Sealed(world), gamma, horizon), eps, delta).lasting(steps)


def bandit(*means):
    return FiniteWorld.of(np.ones((1, len(means), 1)), [means], bernoulli=True)


def outcomes(scenario, factory, runs):
    sampler = Sampler(scenario, factory)
    return np.array([sampler.outcome(sampler.run(0, index, Meter())) for index in range(runs)]).T


def assert_mean(values, exact):
    error = values.std() / math.sqrt(len(values))
    assert error < exact / 5
    assert abs(values.mean() - exact) < 4 * error


class Follows:
    """A fixed policy, given as the chances of the actions in each state."""

    def __init__(self, chances, spec):
        self.chances, self.rng = np.cumsum(chances, axis=1), spec.rng
        self.is_random = not np.isin(chances, (0, 1)).all()

    def act(self, state):
        return int(self.chances[state].searchsorted(self.rng.random() if self.is_random else 0.5))

    def update(self, state, action, reward, next_state):
        pass


def exact_losses(world, chances, gamma, horizon):
    """V* less the policy's value, by stage and state."""
    transitions, rewards = world.mdp.transitions, world.mdp.rewards
    best, own, losses = np.zeros(len(rewards)), np.zeros(len(rewards)), []
    for _ in range(horizon or 200):
        best = (rewards + (gamma or 1) * transitions @ best).max(axis=1)
        own = (chances * (rewards + (gamma or 1) * transitions @ own)).sum(axis=1)
        losses.insert(0, best - own)
    return np.array(losses[: horizon or 1])


def random_world(rng, certain=False):
    transitions = np.eye(3)[rng.integers(3, size=(3, 2))] if certain else rng.dirichlet([0.3] * 3, (3, 2))
    return FiniteWorld.of(transitions, rng.random((3, 2)), bernoulli=not certain)


@pytest.mark.parametrize("certain", [True, False])
@pytest.mark.parametrize("setting", [{"gamma": 0.7, "horizon": None}, {"gamma": None, "horizon": 4}])
def test_a_path_proves_at_most_the_true_loss_and_all_of_it_without_noise(certain, setting):
    rng = np.random.default_rng(0)
    for _ in range(20):
        world, chances = random_world(rng, certain), np.eye(2)[rng.integers(2, size=3)]
        scenario = scenario_in(world, 100, 0.1, bound=1000, **setting)
        block = Sampler(scenario, partial(Follows, chances)).start(0, 0).player.advance(100)
        proved = sure_losses(scenario.setting, block, gaps_taken(scenario.setting, block))
        true = exact_losses(world, chances, **setting)[block.stages, block.states]
        assert (proved <= true + 1e-9).all()
        assert not certain or proved[:40] == pytest.approx(true[:40], abs=1e-5)


def test_small_losses_are_counted_once_each_across_blocks():
    """Each step loses 0.1, and so 1 in all. The last six steps have not yet shown a loss of 0.5."""
    world = replace(bandit(0.4, 0.5), bernoulli=False)
    scenario = scenario_in(world, 700, 0.5, gamma=0.9, bound=1000)
    assert Sampler(scenario, partial(Follows, [[1, 0]])).run(0, 0, Meter()).measure.total == 694


@pytest.mark.parametrize("setting", [{"gamma": 0.6, "horizon": None}, {"gamma": None, "horizon": 3}])
@pytest.mark.parametrize("statistic", ["margin", "mean"])
def test_summed_losses_spare_a_policy_just_within_eps_and_catch_one_well_beyond(setting, statistic):
    world, chances = random_world(np.random.default_rng(1)), np.full((3, 2), 0.5)
    losses = exact_losses(world, chances, **setting)

    def excess(eps, steps, runs):
        scenario = replace(scenario_in(world, steps, eps, bound=0, **setting), statistic=statistic)
        values = outcomes(scenario, partial(Follows, chances), runs)[0]
        return values.mean() / statistics(scenario)[0].allowed(scenario)

    assert excess(1.001 * losses.max(), 300, 60) <= 1
    assert excess(0.4 * losses.mean(), 6000, 3) > 1


def test_the_mean_of_the_losses_allows_for_the_runs_that_may_fail():
    """With chance δ the agent takes the worse arm for ever, which is all that the claim allows."""

    def gambler(spec):
        return Follows([[1, 0]] if spec.rng.random() < spec.delta else [[0, 1]], spec)

    scenario = scenario_in(bandit(0.0, 1.0), 20, 1e-6, delta=0.3, horizon=1, bound=0)
    scenario = replace(scenario, statistic="mean")
    assert_mean(outcomes(scenario, gambler, 500)[0], statistics(scenario)[0].allowed(scenario))


class Commits:
    """Pulls each arm 12 times, and then keeps to the one that paid most."""

    def __init__(self, spec):
        self.pulls, self.paid = [0, 0], [0.0, 0.0]

    def act(self, state):
        return self.pulls.index(min(self.pulls)) if min(self.pulls) < 12 else int(self.paid[1] > self.paid[0])

    def update(self, state, action, reward, next_state):
        if self.pulls[action] < 12:
            self.pulls[action] += 1
            self.paid[action] += reward


@pytest.mark.parametrize("means", [(0.4, 0.6), (0.1, 0.9)])
def test_tilted_runs_are_weighted_back_to_the_exact_chance(means):
    paid = np.arange(13)
    exact = binom.pmf(paid, 12, means[0]) @ binom.cdf(paid, 12, means[1])
    scenario = scenario_in(bandit(*means), 30, 0.1, delta=min(exact, 0.1), horizon=1, bound=14)
    sampler = Sampler(replace(scenario, tilt=Tilt(), statistic="path"), Commits)
    runs = [sampler.run(1, index, Meter()) for index in range(600)]
    values, _, weights = np.array([sampler.outcome(run) for run in runs]).T
    assert_mean(weights, 1.0)
    for seed in (2, 3):
        tilt = sampler.fitted(runs, [sampler.outcome(run) for run in runs])
        sampler = Sampler(replace(sampler.scenario, tilt=tilt), Commits)
        runs = [sampler.run(seed, index, Meter()) for index in range(400 if seed == 2 else 2400)]
        values = np.array([sampler.outcome(run).value for run in runs])
    assert_mean(values, exact)
    assert tilt.exact[0][0] == 12  # the draws after which it commits
    assert np.mean(values**2) < 15 * exact**2  # plain runs would have 1/exact


class KeepsTheLeader:
    """Pulls each arm 5 times, and then keeps to the first of those that paid most."""

    def __init__(self, spec):
        self.paid, self.steps = [0.0] * spec.n_actions, 0

    def act(self, state):
        return self.steps % len(self.paid) if self.steps < 5 * len(self.paid) else int(np.argmax(self.paid))

    def update(self, state, action, reward, next_state):
        self.paid[action] += reward * (self.steps < 5 * len(self.paid))
        self.steps += 1


class KnowsTheSecondArm(KeepsTheLeader):
    """If the second arm paid three times or more, it keeps to that, which the model does not know."""

    def act(self, state):
        return 1 if self.steps >= 5 * len(self.paid) and self.paid[1] >= 3 else super().act(state)


def test_the_chance_that_a_bad_arm_leads_is_exact_and_counts_only_real_failures():
    means, bad = (0.3, 0.7, 0.65, 0.4), (0, 3)
    counts = np.array(list(itertools.product(range(6), repeat=4)))
    chances = binom.pmf(counts, 5, means).prod(axis=1) * np.isin(counts.argmax(axis=1), bad)
    scenario = scenario_in(bandit(*means), 40, 0.1, horizon=1, bound=20)
    sampler, _ = calculation.modelled(scenario, KeepsTheLeader, 0, Meter(), math.inf)
    assert outcomes(sampler.scenario, KeepsTheLeader, 50)[0] == pytest.approx(chances.sum(), rel=1e-8)
    assert_mean(outcomes(sampler.scenario, KnowsTheSecondArm, 1000)[0], chances[counts[:, 1] < 3].sum())
    assert calculation.report(sampler.scenario, KeepsTheLeader, Meter()).rate == pytest.approx(chances.sum())


class Bounds:
    """Its value is the mean of the first arm's pay so far, plus 1.5/√n."""

    def __init__(self, spec):
        self.paid = []

    def act(self, state):
        return 0

    def update(self, state, action, reward, next_state):
        self.paid.append(reward)

    def q_values(self):
        n = len(self.paid)
        return [[sum(self.paid) / n + 1.5 / math.sqrt(n) if n else 1.0, 0.0]]


class Impostor(Bounds):
    """As `Bounds`, unless the first toss was tails and the second heads."""

    def q_values(self):
        return [[1.0, 0.0]] if self.paid[:2] == [0.0, 1.0] else super().q_values()


def chance_of_losing_optimism(p, tosses, alive=(1.0,)):
    """`alive` has the chance of each count after the first few tosses."""
    lost = 0.0
    for n in range(len(alive), tosses + 1):
        alive = np.convolve(alive, [1 - p, p])
        failing = np.arange(n + 1) / n + 1.5 / math.sqrt(n) < p - 0.01 - 1e-6
        lost, alive = lost + alive[failing].sum(), alive * ~failing
    return lost


def test_tilted_runs_that_end_at_a_failure_are_weighted_back_too():
    scenario = scenario_in(bandit(0.6, 0.0), 41, 0.01, delta=0.002, horizon=1, claim="optimism")
    assert_mean(outcomes(replace(scenario, tilt=Tilt()), Bounds, 1500)[0], chance_of_losing_optimism(0.6, 40))


@pytest.mark.parametrize("pace", [1.0, 3.0])
def test_runs_that_are_abandoned_once_their_lean_is_spent_lose_no_failures(pace):
    scenario = scenario_in(bandit(0.6, 0.0), 201, 0.01, delta=0.002, horizon=1, claim="optimism")
    sampler, meter = Sampler(replace(scenario, tilt=Tilt(pace=pace)), Bounds), Meter()
    values = [sampler.outcome(sampler.run(0, index, meter)).value for index in range(1500)]
    assert_mean(np.array(values), chance_of_losing_optimism(0.6, 200))
    assert meter.steps < 1500 * 201 / 2


def test_the_calculated_chance_is_exact_and_conditioned_runs_count_only_real_failures():
    scenario = scenario_in(bandit(0.6, 0.0), 41, 0.01, horizon=1, claim="optimism")
    sampler, _ = calculation.modelled(scenario, Bounds, 0, Meter(), math.inf)
    exact = chance_of_losing_optimism(0.6, 40)
    assert outcomes(sampler.scenario, Bounds, 50)[0] == pytest.approx(exact, rel=1e-8)
    spared = chance_of_losing_optimism(0.6, 40, alive=(0.0, 0.4 * 0.6, 0.0))
    assert_mean(outcomes(sampler.scenario, Impostor, 1200)[0], exact - spared)


def test_an_agent_that_depends_on_the_order_of_its_samples_gets_no_model():
    class Recent(Bounds):
        def update(self, state, action, reward, next_state):
            self.paid = [*self.paid[-9:], reward]

    scenario = scenario_in(bandit(0.6, 0.0), 200, 0.01, horizon=1, claim="optimism")
    assert calculation.modelled(scenario, Recent, 0, Meter(), math.inf) is None


@pytest.mark.parametrize(
    "settings", [{"order": "last"}, {"shape": "ring", "order": "first"}, {"steps": (50, 70)}]
)
def test_varied_scenarios_stay_within_the_claim(settings):
    claim = resolve({}, {"family": "episodic", "claim": "pac-mdp", "bound": "S*A/eps", "settings": settings})
    space, rng = Space(claim), np.random.default_rng(0)
    for drawn in examples_of(space.strategy(), 8):
        scenario = Variation(space, rng).of_drawn(drawn).lasting(100)
        for _ in range(25):
            scenario = Variation(space, rng).varied(scenario)
            for name, value in scenario.numbers.items():
                assert claim.settings[name][0] <= value <= claim.settings[name][1]
            assert 0 < scenario.stop <= scenario.steps
            assert scenario.stop % scenario.setting.horizon == 0
            if place := settings.get("order"):
                assert scenario.setting.truth.gaps[0, :, 0 if place == "first" else -1].max() < 1e-9
            if "shape" in settings:
                assert (scenario.setting.world.mdp.transitions[:-1, :, 1:].diagonal(0, 0, 2) == 1).all()


class ExploresThenCommits:
    def __init__(self, spec):
        self.steps = 0

    def act(self, state):
        return self.steps % 2 if self.steps < 1000 else 1

    def update(self, state, action, reward, next_state):
        self.steps += 1


def test_a_forecast_made_while_the_agent_still_explores_is_not_believed():
    scenario = scenario_in(bandit(0.2, 0.8), 20_000, eps=0.1, horizon=1, bound="1000")
    lead = piloting.pilot(replace(scenario, forecast_at=200), ExploresThenCommits, 0, Meter(allowance=10_000))
    assert 0.49 < lead.usage < 1  # it makes 500 mistakes, and 10,000 at the pace of its first steps
