from functools import partial

import gymnasium
import numpy as np
import pytest

from kwikcheck.agents.control.cmac import CmacQLearning, RandomAgent
from kwikcheck.agents.control.fitted_q import FittedQ
from kwikcheck.agents.control.play import play
from kwikcheck.agents.control.rmax_family import cell_rmax, cf_rmax, dre, ff_rmax, fitted_rmax, mre
from kwikcheck.agents.control.task import Prior, Task
from kwikcheck.errors import UsageError
from kwikcheck.worlds.control import make_world


class Corridor(gymnasium.Env):
    """Actions 5 and 6 go left and right. Only the far end pays. Like some real ones, it reuses its array."""

    action_space = gymnasium.spaces.Discrete(2, start=5)

    def __init__(self, low=0.0, high=1.0):
        self.observation_space = gymnasium.spaces.Box(low, high, (1, 1), dtype=float)
        self.place = np.zeros((1, 1))

    def reset(self, *, seed=None, options=None):
        self.place[:], self.steps = 0.0, 0
        return self.place, {}

    def step(self, action):
        self.place[:] = np.clip(self.place + {5: -0.125, 6: 0.125}[action], 0, 1)
        self.steps += 1
        return self.place, float(self.place[0, 0] == 1), self.place[0, 0] == 1, self.steps == 60, {}


@pytest.mark.parametrize(
    "agent",
    [
        partial(fitted_rmax, width=0.6, threshold=0.1),
        partial(fitted_rmax, width=0.6, threshold=2, radius=0.5),
        cf_rmax,
        ff_rmax,
        dre,
        mre,
        partial(mre, heuristic="visits", scale=0.01, split="median", leaves="linear"),
        partial(cell_rmax, side=0.25),
    ],
)
def test_a_model_based_agent_learns_puddle_world(agent):
    world = make_world("PuddleWorld")
    run = play(partial(agent, resolution=30), world, episodes=60, prior=world.prior)
    assert run.returns[-20:].mean() > -30  # the best is about −19, and random play gets under −500


LEARNING_REWARD = [cf_rmax, fitted_rmax, CmacQLearning, partial(FittedQ, replan_every=50)]


@pytest.mark.parametrize("agent", [*LEARNING_REWARD, mre])
def test_reward_and_termination_are_learned(agent):
    assert np.median(np.bincount(play(agent, Corridor(), episodes=60).episode)[-10:]) == 8


# Not MRE: here the wall lies on a tree's cut, and the empty leaf beyond it is unknown for ever.
@pytest.mark.parametrize("agent", LEARNING_REWARD)
def test_an_unbounded_box_is_squashed(agent):
    assert np.median(np.bincount(play(agent, Corridor(-np.inf, np.inf), episodes=60).episode)[-10:]) == 8


def test_default_cf_rmax_learns_gymnasiums_mountain_car():
    assert play(cf_rmax, gymnasium.make("MountainCar-v0"), episodes=30).returns[-10:].mean() > -130


@pytest.mark.parametrize("exploration", ["epsilon-greedy", "boolean", "continuous"])
def test_fitted_q_learns_puddle_world(exploration):
    run = play(partial(FittedQ, exploration=exploration), make_world("PuddleWorld"), episodes=100)
    assert np.median(run.returns[-20:]) > -60


def test_the_log_holds_definition_13_and_the_rewards():
    world = make_world("MountainCar")
    run = play(partial(cf_rmax, resolution=10, known_below=0.5), world, steps=450, prior=world.prior)
    assert len(run.reward) == 450
    assert run.knownness == pytest.approx(np.clip((1 - run.epsilon) / 0.5, 0, 1))
    assert ((run.knownness > 0) & (run.knownness < 1)).any()
    assert run.value[run.knownness == 0] == pytest.approx(-1)  # the reward, then V_max = 0
    assert run.returns.sum() == run.reward.sum() == run.terminated.sum() - 450


def test_a_seed_fixes_the_run():
    first, again, other = (play(mre, make_world("PuddleWorld"), steps=200, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.state, again.state)
    assert not np.array_equal(first.state, other.state)


def test_an_angle_wraps_round():
    """Turning by +0.3 passes from 0.9 to 0.2, and only there is anything paid."""
    prior = Prior(
        lambda states: ((np.abs(states[:, 0] - 0.2) < 0.05) * 1.0, np.ones(len(states), bool)),
        1.0,
        periodic=[0],
    )
    agent = cf_rmax(Task([0], [1], 1, np.random.default_rng(0), prior), exploring=False, c_t=0.01, width=1)
    for start in (0.5, 0.8, 0.95):
        agent.update([start], 0, 0.0, [(start + 0.3) % 1], False)
    assert [agent.decide([start]).value for start in (0.9, 0.6)] == [1, 0]


@pytest.mark.parametrize(
    ("agent", "env", "message"),
    [
        (RandomAgent, "FrozenLake-v1", "Box observations"),
        (RandomAgent, "Pendulum-v1", "Discrete actions"),
        (ff_rmax, "MountainCar-v0", "dependency graph"),
        (partial(ff_rmax, parents=[[[0], [2]]] * 3), "MountainCar-v0", "from 0 to 1"),
        (partial(cf_rmax, known_below=1), "MountainCar-v0", "known_below"),
        (partial(cf_rmax, resolution=30), "Acrobot-v1", "limit"),
    ],
)
def test_bad_input_is_refused(agent, env, message):
    with pytest.raises(UsageError, match=message):
        play(agent, gymnasium.make(env), episodes=1)


@pytest.mark.parametrize(("low", "high", "points"), [(100, np.inf, [0, 0.5]), (-np.inf, 101, [0.5, 1])])
def test_a_variable_with_one_bound_is_squashed_from_it(low, high, points):
    task = Task([low], [high], 1, np.random.default_rng(0), Prior())
    assert [task.scale([state])[0] for state in (100, 101)] == points
    assert task.unscale(np.array(points, float)[:, None]).ravel() == pytest.approx([100, 101])


@pytest.mark.parametrize("bounds", [(0.5, 1.0), (-50.0, np.inf)])
def test_a_space_that_fits_the_states_badly_draws_a_warning(bounds):
    with pytest.warns(UserWarning, match="observation_space"):
        play(RandomAgent, Corridor(*bounds), episodes=3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bounds", [(0.0, 1.0), (0.0, np.inf), (-np.inf, np.inf)])
def test_a_space_that_fits_draws_none(bounds):
    assert len(play(RandomAgent, Corridor(*bounds), episodes=3).returns) == 3


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (Prior(periodic=[1]), "periodic"),
        (Prior(reward_variables=[-1]), "reward_variables"),
        (Prior(reward_max=np.inf), "reward_max"),
        (Prior(lambda states: (np.ones(1), states[:, 0] > 1)), "shape"),
        (Prior(lambda states: (states[:, 0] * np.nan, states[:, 0] > 1)), "NaN"),
    ],
)
def test_a_bad_prior_is_refused(prior, message):
    with pytest.raises(UsageError, match=message):
        play(cf_rmax, Corridor(), episodes=1, prior=prior)


def test_other_slips_are_named():
    with pytest.raises(UsageError, match="one environment"):
        play(cf_rmax, "MountainCar-v0", episodes=1)
    with pytest.raises(UsageError, match="learn_metric"):
        play(partial(dre, learn_metric=lambda inputs, output: np.eye(3)), Corridor(), steps=60)
    with pytest.raises(UsageError, match="2 variables"):
        play(cf_rmax, Corridor(), steps=1).agent.decide([0.1, 0.2])
