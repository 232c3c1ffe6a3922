"""Every world that the search can come upon meets its family's assumption, and is played as described."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from kwikcheck import UsageError
from kwikcheck.checks.agent import gaussian
from kwikcheck.checks.agent.behaviour import Behaviour
from kwikcheck.checks.agent.claim import resolve
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.scenario import Scenario, Setting, Tilt
from kwikcheck.checks.agent.space import Space
from kwikcheck.checks.agent.variation import Variation
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.drawing import examples_of
from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.worlds.featured.contexts import Adversary
from kwikcheck.worlds.featured.linear_bandit import linear_bandit
from kwikcheck.worlds.featured.linear_mdp import LinearMdp
from kwikcheck.worlds.featured.model_class import eluder_dim

CLOSE = {"abs": 1e-10}


def norms(vectors):
    return np.linalg.norm(vectors, axis=-1)


def bandit(world, told):
    assert (told["n_states"], told["horizon"]) == (1, 1)


def linear(world, told):
    theta = np.array(world.hidden["theta"])
    assert norms(told["features"]).max() <= 1
    assert norms(theta) <= told["norm_bound"] * (1 + 1e-12)
    assert world.mdp.rewards == pytest.approx(told["features"] @ theta, **CLOSE)
    assert (world.noise_sd, world.noisy.any()) == (told["noise_sd"], False)


def logistic(world, told):
    scores = told["features"] @ world.hidden["theta"]
    assert norms(told["features"]).max() <= 1
    assert norms(world.hidden["theta"]) <= told["norm_bound"] * (1 + 1e-12)
    assert world.mdp.rewards == pytest.approx(stats.logistic.cdf(scores), **CLOSE)
    assert told["kappa"] == pytest.approx(1 / stats.logistic.pdf(told["norm_bound"]))
    assert world.noisy.all()


def signs(n_states, low):
    """The corners of the values from `low` to 1, at one of which any norm is greatest."""
    return np.array(list(itertools.product((low, 1), repeat=n_states)))


def linear_mdp(world, told):
    mu, theta, root = np.array(world.hidden["mu"]), world.hidden["theta"], math.sqrt(told["dim"]) + 1e-12
    assert norms(told["features"]).max() <= 1
    assert max(norms(theta), norms(signs(told["n_states"], -1) @ mu.T).max()) <= root
    assert world.mdp.transitions == pytest.approx(told["features"] @ mu, **CLOSE)
    assert world.mdp.rewards == pytest.approx(told["features"] @ theta, **CLOSE)
    assert not world.noisy.any()


def mixture(world, told):
    assert norms(world.hidden["theta"]) <= told["norm_bound"] * (1 + 1e-12)
    assert norms(signs(told["n_states"], 0) @ told["features"]).max() <= 1 + 1e-12
    assert world.mdp.transitions == pytest.approx(told["features"] @ world.hidden["theta"], **CLOSE)
    assert np.array_equal(world.mdp.rewards, told["rewards"])
    assert not world.noisy.any()


def model_class(world, told):
    transitions, rewards = map(np.array, zip(*told["models"], strict=True))
    assert len(rewards) == told["n_models"]
    assert transitions.min() >= 0
    assert np.abs(transitions.sum(axis=3) - 1).max() < 1e-12
    assert told["reward_range"][0] <= rewards.min() <= rewards.max() <= told["reward_range"][1]
    assert np.array_equal(world.mdp.transitions, transitions[world.hidden["true model"]])
    assert np.array_equal(world.mdp.rewards, rewards[world.hidden["true model"]])


def come_upon(space):
    """Scenarios that are drawn, then varied again and again, and then simplified in every way."""
    rng = np.random.default_rng(0)
    for drawn in examples_of(space.strategy(), 5):
        scenario = Variation(space, rng).of_drawn(drawn).lasting(100)
        for _ in range(25):
            yield (scenario := Variation(space, rng).varied(scenario))
        for aspect in filter(None, space.simplifications(scenario)):
            yield (scenario := aspect[rng.integers(len(aspect))](scenario))


@pytest.mark.parametrize(
    ("family", "assumption", "settings"),
    [
        ("bandit", bandit, {"rewards": "-3..0.5"}),
        ("linear-bandit", linear, {}),
        ("logistic-bandit", logistic, {"dim": "3..4", "n_states": 2}),
        ("linear-mdp", linear_mdp, {}),
        ("mixture-mdp", mixture, {"norm_bound": "1..3", "rewards": "2..5"}),
        ("model-class", model_class, {"rewards": "-1..1"}),
    ],
)
def test_every_world_meets_the_assumption(family, assumption, settings):
    claim = resolve({}, {"family": family, "claim": "pac-mdp", "bound": "A/eps", "settings": settings})
    seen = set()
    for scenario in come_upon(Space(claim)):
        world, told = scenario.setting.world, scenario.told
        assumption(world, told)
        low, high = told["reward_range"]
        assert low <= world.mdp.rewards.min() <= world.mdp.rewards.max() <= high
        assert claim.rewards in (None, (low, high))
        for name in claim.kind.ranges:
            assert claim.settings[name][0] <= told[name] <= claim.settings[name][1]
        seen.add(world.mdp.rewards.tobytes() + world.mdp.transitions.tobytes())
    assert len(seen) > 40


@pytest.mark.parametrize("family", ["linear-bandit", "linear-mdp", "mixture-mdp", "model-class"])
def test_narrowing_brings_gaps_down_to_just_what_is_asked(family):
    space = Space(resolve({}, {"family": family, "claim": "optimism", "settings": {"n_actions": 3}}))
    setting = space.worlds.setting(space.worlds.modest(), None, 1)
    most = setting.truth.gaps.max() / 3
    narrowed = space.worlds.setting(space.worlds.narrowed(setting, most), None, 1)
    assert most > 0
    assert narrowed.truth.gaps == pytest.approx(np.minimum(setting.truth.gaps, most))


class Averages:
    """Always takes action 0. Once it has 4 rewards, its value is their mean plus a margin."""

    margin = 0.0

    def __init__(self, spec):
        self.spec, self.states, self.rewards = spec, [], []

    def act(self, state):
        return 0

    def update(self, state, action, reward, next_state):
        self.states.append(state)
        self.rewards.append(reward)

    def q_values(self):
        value = np.mean(self.rewards) + self.margin if len(self.rewards) == 4 else np.inf
        return np.full((self.spec.n_states, self.spec.n_actions), value)


def sampler_in(world, steps, delta=0.05, agent=Averages, **more):
    claim = resolve({}, {"family": "linear-bandit", "claim": "optimism"})
    scenario = Scenario(claim, Setting(Sealed(world), None, 1), 0.0, delta, **more)
    return Sampler(scenario.lasting(steps), agent)


def test_rewards_are_normal_as_nature_draws_them_and_bin_by_bin():
    rewards = (
        sampler_in(linear_bandit([[[0.6]]], [-0.5], noise_sd=2), 2000)
        .start(0, 0)
        .player.advance(2000)
        .rewards
    )
    rng = np.random.default_rng(0)
    bins = rng.choice(len(gaussian.CHANCES), 5000, p=gaussian.CHANCES)
    assert stats.kstest(rewards, stats.norm(-0.3, 2).cdf).pvalue > 0.001
    assert stats.kstest([gaussian.within(each, rng.random()) for each in bins], "norm").pvalue > 0.001


@pytest.mark.parametrize("deviations", [2.1, 5.9])
def test_tilted_gaussian_noise_is_weighted_back_to_the_normal_tail(deviations):
    """The mean of 4 rewards has a standard deviation of 1/4."""
    exact, agent = stats.norm.sf(deviations), type("Agent", (Averages,), {"margin": deviations / 4})
    sampler = sampler_in(linear_bandit([[[1.0]]], [0.2], noise_sd=0.5), 5, exact, agent, tilt=Tilt())
    runs = [sampler.run(0, index, Meter()) for index in range(200)]
    tilt = sampler.fitted(runs, [sampler.outcome(run) for run in runs])
    sampler = Sampler(replace(sampler.scenario, tilt=tilt), agent)
    values = np.array([sampler.outcome(sampler.run(1, index, Meter())).value for index in range(600)])
    error = values.std() / math.sqrt(len(values))
    assert error < exact / 5
    assert abs(values.mean() - exact) < 4 * error


def contexts_under(rule, stays, steps):
    """Action 0 is best in contexts 0 and 1, and is not in context 2."""
    features = [[[1, 0], [0, 0]], [[0, 1], [0, 0]], [[-1, 0], [0, -0.1]]]
    world = replace(linear_bandit(features, [0.6, 0.8]), adversary=Adversary(rule, stays))
    run = sampler_in(world, steps, agent=type("Agent", (Averages,), {"margin": np.inf})).start(0, 0)
    agent = run.agent
    run.finish(Meter())
    return np.array(agent.states), agent.rewards - world.mdp.rewards[agent.states, 0]


def test_an_adversary_picks_contexts_from_the_past():
    assert contexts_under("turns", (1, 2, 1), 7)[0].tolist() == [0, 1, 1, 2, 0, 1, 1]
    assert contexts_under("losses", (1, 2, 1), 7)[0].tolist() == [0, 1, 1, 2, 2, 2, 2]
    states, noise = contexts_under("luck", (1, 1, 1), 60)
    along = np.cumsum(noise[:, None] * np.array([[1, 0], [0, 1], [-1, 0]])[states], axis=0)
    assert np.array_equal(states[1:], (along @ [[1, 0, 0], [0, 1, -0.1]]).argmin(axis=1)[:-1])
    assert len(set(states)) > 1


def test_a_behaviour_gives_each_action_its_share_at_every_step_of_an_episode():
    act = Behaviour(((1.0, 0.0, 3.0),)).playing(2, 3)
    actions = np.array([act(1) for _ in range(4000)]).reshape(-1, 4)
    assert set(actions.ravel()) == {0, 2}
    assert (actions == 0).mean(axis=0) == pytest.approx(0.25, abs=0.01)


def test_the_eluder_dimension_is_the_greatest_of_the_three_classes():
    """Each of 5 arms is the needle of one model, so the last needle is known once the others are tried."""
    assert eluder_dim([(np.ones((1, 5, 1)), needle[None]) for needle in np.eye(5)]) == 4
    # Any reward gives the model away, and only action m of model m ever leaves state 0.
    moves = np.zeros((4, 2, 4, 2))
    moves[:, 0, :, 1] = np.eye(4)
    moves[..., 0] = 1 - moves[..., 1]
    assert eluder_dim([(laws, np.full((2, 4), 10 * place)) for place, laws in enumerate(moves)]) == 3
    # Seen together, rewards that differ a little add one input before those three, at a scale of 0.6.
    assert eluder_dim([(laws, np.full((2, 4), place / 4)) for place, laws in enumerate(moves)]) == 4
    assert eluder_dim([(moves[0], np.full((2, 4), place / 4)) for place in range(4)]) == 1


@pytest.mark.parametrize("n_states", [2, 20])
def test_a_linear_mdp_whose_measures_only_cancel_to_a_small_norm_is_refused(n_states):
    def world(size):
        swing = np.resize([1, -1], n_states)
        features = np.tile([[0.8, 0.5 / size], [0.8, -0.5 / size]], (n_states, 1, 1))
        return LinearMdp.build(features, np.array([1.25 + 0 * swing, size * swing]) / n_states, [0.5, 0])

    assert world(1).mdp.transitions == pytest.approx(world(1.25).mdp.transitions)
    with pytest.raises(UsageError, match="mu @ V"):
        world(50)
