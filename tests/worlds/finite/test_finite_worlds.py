import gymnasium
import numpy as np
import pytest

from kwikcheck.errors import UsageError
from kwikcheck.planning.exact import backward_induction, diameter, optimal_gain
from kwikcheck.worlds.finite import classic
from kwikcheck.worlds.finite.registry import WORLDS
from kwikcheck.worlds.finite.toy_text import from_gymnasium


def published_return(world, horizon):
    value = world.start @ backward_induction(world.mdp, horizon).values[0]
    return world.reward_scale * value + horizon * world.reward_shift


@pytest.mark.parametrize(
    ("name", "gain"),
    [("riverswim", 0.4286224), ("riverswim-strehl", 668.80734), ("chain", 3.6768), ("sixarms", 6000)],
)
def test_optimal_gains(name, gain):
    world = WORLDS[name]()
    assert world.reward_scale * optimal_gain(world.mdp).gain == pytest.approx(gain, rel=1e-6)


def test_the_two_riverswims_differ_in_diameter():
    assert diameter(classic.river_swim().mdp) == pytest.approx(14.72234, rel=1e-6)
    assert diameter(classic.river_swim_strehl().mdp) == pytest.approx(22.51029, rel=1e-6)


def test_optimal_returns():
    assert published_return(classic.river_swim(), 20) == pytest.approx(3.3972640)
    assert published_return(classic.deep_sea(9), 9) == pytest.approx(0.99)
    assert published_return(classic.combination_lock(8), 30) == pytest.approx(-7)
    assert published_return(from_gymnasium("CliffWalking-v1"), 40) == pytest.approx(-13)


@pytest.mark.parametrize("name", WORLDS)
def test_simulated_returns_agree_with_exact_values(name):
    world, rng = WORLDS[name](), np.random.default_rng(0)
    solution = backward_induction(world.mdp, 20)
    returns = np.zeros(500)
    for episode in range(len(returns)):
        state = world.reset(rng.random())
        for policy in solution.policy:
            reward, state = world.step(state, policy[state], rng.random(), rng.random())
            returns[episode] += reward
    error = 4 * returns.std() / np.sqrt(len(returns)) + 1e-9
    assert returns.mean() == pytest.approx(world.start @ solution.values[0], abs=error)


def test_frozen_lake_values_agree_with_gymnasiums_own_simulator():
    environment = gymnasium.make("FrozenLake-v1")
    solution = backward_induction(from_gymnasium(environment).mdp, 30)
    wins = 0.0
    for seed in range(600):
        state, _ = environment.reset(seed=seed)
        for policy in solution.policy:
            state, reward, ended, _, _ = environment.step(policy[state])
            wins += reward
            if ended:
                break
    assert wins / 600 == pytest.approx(solution.values[0, 0], abs=0.07)


def test_an_environment_without_a_table_is_refused():
    with pytest.raises(UsageError, match="no transition table"):
        from_gymnasium("Blackjack-v1")
