import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from kwikcheck.errors import UsageError
from kwikcheck.worlds.control import make_world

WORLDS = [
    ("MountainCar", {}),
    ("MountainCar", {"n": 3}),
    ("PuddleWorld", {}),
    ("PuddleWorld", {"n": 4}),
    ("WarpedWorld", {"n": 3}),
    ("Bumbleball", {}),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "settings"), WORLDS)
def test_gymnasium_accepts_the_world(name, settings):
    check_env(gymnasium.make(f"kwikcheck/{name}-v0", **settings).unwrapped)


@pytest.mark.parametrize(("name", "settings"), WORLDS)
def test_a_variable_ignores_all_but_its_parents(name, settings):
    world = make_world(name, **settings)
    states, others = np.random.default_rng(0).uniform(world.low, world.high, (2, 200, world.dim))
    for action, graph in enumerate(world.parents):
        actions = np.full(200, action)
        expected = world.simulate(states, actions, np.random.default_rng(1))[0]
        for variable, parents in enumerate(graph):
            mixed = np.where(np.isin(np.arange(world.dim), parents), states, others)
            found = world.simulate(mixed, actions, np.random.default_rng(1))[0]
            assert np.array_equal(found[:, variable], expected[:, variable])
    mixed = np.where(np.isin(np.arange(world.dim), world.reward_variables), states, others)
    assert np.array_equal(world.outcome(mixed), world.outcome(states))


def test_mountain_car_moves_as_gymnasiums_does():
    world, theirs = make_world("MountainCar"), gymnasium.make("MountainCar-v0").unwrapped
    rng = np.random.default_rng(0)
    states, actions = rng.uniform(world.low, [0.5, 0.07], (2000, 2)), rng.integers(3, size=2000)
    following, _, ended = world.simulate(states, actions, rng)
    for state, action, ours, over in zip(states, actions, following, ended, strict=True):
        theirs.state = state
        expected, _, terminated, _, _ = theirs.step(action)
        assert ours == pytest.approx(expected, abs=1e-6)
        assert over == terminated


def test_puddle_rewards():
    states = np.array([[0.3, 0.75], [0.5, 0.5], [0.45, 0.35], [0.8, 0.2], [0.96, 0.95]])
    rewards, ended = make_world("PuddleWorld").outcome(states)
    assert rewards == pytest.approx([-41, -21, -21, -1, 0])
    assert ended.tolist() == [False, False, False, False, True]


@pytest.mark.parametrize(("name", "stride"), [("PuddleWorld", 0.05), ("WarpedWorld", 0.002 + 0.01 + 0.024)])
def test_a_stride_has_the_stated_mean_and_deviation(name, stride):
    states = np.tile([0.2, 0.5, 0.8], (20_000, 1))
    moves = make_world(name, n=3).simulate(states, np.full(20_000, 3), np.random.default_rng(0))[0] - states
    assert moves.mean(axis=0) == pytest.approx([0, -stride, 0], abs=3e-4)
    assert moves.std(axis=0) == pytest.approx([0.01] * 3, rel=0.03)


def test_a_seed_fixes_every_start_whatever_is_played_and_whatever_n():
    def second_start(n, steps):
        world = make_world("PuddleWorld", n=n)
        world.reset(seed=3)
        for _ in range(steps):
            world.step(0)
        return world.reset()[0][:2].tolist()

    assert second_start(2, steps=1) == second_start(4, steps=7)


def test_a_batch_truncates_and_then_restarts():
    batch = gymnasium.make_vec("kwikcheck/MountainCar-v0", num_envs=5, cap=3)
    batch.reset(seed=0)
    steps = [batch.step(np.full(5, 2)) for _ in range(4)]
    assert [truncated.all() for _, _, _, truncated, _ in steps] == [False, False, True, False]
    states, rewards, *_ = steps[3]
    assert states[:, 0] == pytest.approx(np.full(5, -np.pi / 6))
    assert not rewards.any()


def test_bad_input_is_refused():
    world, rng = make_world("PuddleWorld"), np.random.default_rng(0)
    with pytest.raises(UsageError, match="from 0 to 3"):
        world.simulate([[0.5, 0.5]], [4], rng)
    with pytest.raises(UsageError, match=r"shape \(n, 2\)"):
        world.simulate([[0.5]], [0], rng)
    with pytest.raises(UsageError, match="MountainCar"):
        make_world("MountainCart")


def test_gymnasiums_usual_arguments_and_errors():
    assert gymnasium.make("kwikcheck/PuddleWorld-v0", n=3, render_mode=None).reset()[0].shape == (3,)
    with pytest.raises(UsageError, match="render_mode"):
        gymnasium.make("kwikcheck/PuddleWorld-v0", render_mode="rgb_array")
    with pytest.raises(gymnasium.error.ResetNeeded):
        gymnasium.make_vec("kwikcheck/MountainCar-v0", 2).step(np.zeros(2, int))
