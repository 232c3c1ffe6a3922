"""One contract serves a check and `play` alike."""

import gymnasium
import numpy as np
import pytest

import kwikcheck
from kwikcheck.agents.control.cmac import RandomAgent
from kwikcheck.agents.control.play import Decision, play
from kwikcheck.agents.control.rmax_family import cf_rmax
from kwikcheck.agents.control.task import Task
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.runtime.guard import Fault
from kwikcheck.worlds.control import make_world

CONTINUOUS = ["cf-rmax", "ff-rmax", "dre", "mre", "fitted-rmax"]


class TwoSteps(gymnasium.Env):
    """Each episode goes 0, 1, 2. The first is terminated, and later ones are truncated."""

    observation_space, action_space = gymnasium.spaces.Box(0, 2, (1,)), gymnasium.spaces.Discrete(2)
    resets = 0

    def reset(self, *, seed=None, options=None):
        self.place, self.resets = 0, self.resets + 1
        return [0], {}

    def step(self, action):
        self.place += 1
        over = self.place == 2
        return [self.place], 1, over and self.resets == 1, over and self.resets > 1, {}


class Listener:
    def __init__(self, spec):
        self.heard = []

    def act(self, state):
        return 1

    def update(self, state, action, reward, next_state):
        self.heard.append(None if next_state is None else next_state[0])

    def end_episode(self):
        self.heard.append("end")


class TerminalListener(Listener):
    def update_terminal(self, state, action, reward, last_state):
        self.heard.append(("terminal", last_state[0]))


class Decider:
    __init__, end_episode = Listener.__init__, Listener.end_episode

    def decide(self, state):
        return Decision(1, value=7.0)

    def update(self, state, action, reward, next_state, terminated):
        self.heard.append(("terminal", next_state[0]) if terminated else next_state[0])


@pytest.mark.parametrize(
    ("agent", "at_goal", "value"),
    [(Listener, None, np.nan), (TerminalListener, ("terminal", 2), np.nan), (Decider, ("terminal", 2), 7)],
)
def test_termination_is_told_apart_from_truncation(agent, at_goal, value):
    run = play(agent, TwoSteps(), steps=5)
    assert run.agent.heard == [1, at_goal, "end", 1, 2, "end", 1, "end"]
    assert run.episode.tolist() == [0, 0, 1, 1, 2]
    assert run.terminated.tolist() == [False, True, False, False, False]
    np.testing.assert_array_equal(run.value, [value] * 5)


@pytest.mark.parametrize("limit", [{"episodes": 16}, {"steps": 32}, {"episodes": 16, "steps": 99}])
def test_no_episode_is_begun_after_the_last(limit):
    run = play(Listener, env := TwoSteps(), **limit)
    assert (env.resets, run.agent.heard.count("end"), len(run.reward)) == (16, 16, 32)


def test_play_holds_an_agent_to_the_contract():
    with pytest.raises(Fault, match="not a whole number from 0 to 1"):
        play(type("Stray", (Listener,), {"act": lambda self, state: 2}), TwoSteps(), steps=1)


@pytest.mark.parametrize("world", ["PuddleWorld", "MountainCar"])
@pytest.mark.parametrize("name", CONTINUOUS)
def test_a_continuous_agent_is_checked_by_name(name, world):
    settings = {"world": world, "steps": 120, "gamma": 0.5}
    result = kwikcheck.check_agent(name, settings=settings, params={"resolution": 8}, budget=500, jobs=1)
    assert result.verdict == "inconclusive"  # a few runs decide nothing, but they were repeatable and scored
    assert "policy(state)" not in result.summary
    assert any("heuristic" in note for note in result.not_tested)


def test_random_actions_break_the_declared_claim():
    claim = {name: cf_rmax.claim[name] for name in ("family", "claim", "bound", "settings")}
    assert kwikcheck.check_agent(RandomAgent, **claim, budget=400_000, jobs=1).verdict == "refuted"


def test_a_continuous_agent_refuses_a_finite_world():
    with pytest.raises(UsageError, match="cannot run in a finite world"):
        kwikcheck.check_agent("cf-rmax", settings={"world": "riverswim"}, budget=500, jobs=1)


def square_spec(**told):
    return Spec(low=[0, 0], high=[1, 1], n_actions=4, rng=np.random.default_rng(0), **told)


def test_policy_gives_the_frequencies_of_act():
    agent = cf_rmax(square_spec(gamma=0.5), resolution=5)
    for _ in range(50):
        agent.update([0.5, 0.5], 0, -1.0, [0.5, 0.5])
    assert agent.policy([0.5, 0.5]) == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3])
    actions = [agent.act([0.5, 0.5]) for _ in range(900)]
    assert np.bincount(actions) / 900 == pytest.approx(agent.policy([0.5, 0.5]), abs=0.06)


@pytest.mark.parametrize(("params", "v_max"), [({}, 2), ({"gamma": 0.75}, 4)])
def test_the_discount_is_the_specs_unless_one_is_given(params, v_max):
    agent = cf_rmax(square_spec(gamma=0.5), resolution=5, replan_every=1, **params)
    agent.update([0, 0], 0, 1.0, [0, 0])
    assert agent.decide([1, 1]).value == pytest.approx(v_max)


def test_an_unseen_terminal_state_is_refused_where_the_model_needs_it():
    world = make_world("PuddleWorld")
    agent = cf_rmax(Task.of(world, np.random.default_rng(0), world.prior), resolution=5)
    with pytest.raises(UsageError, match="update_terminal"):
        agent.update([0.9, 0.97], 0, 0.0, None)
