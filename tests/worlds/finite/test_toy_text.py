"""What an environment does beyond its table `P` is honoured or refused."""

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import CliffWalkingEnv

from kwikcheck.errors import UsageError
from kwikcheck.planning.exact import backward_induction
from kwikcheck.worlds.finite.toy_text import from_gymnasium


def cliff():
    return gymnasium.make("CliffWalking-v1")


def best_return(environment, steps=40):
    world = from_gymnasium(environment)
    value = world.start @ backward_induction(world.mdp, steps).values[0]
    return world.reward_scale * value + steps * world.reward_shift


class Counted(CliffWalkingEnv):
    steps = 0

    def step(self, action):
        self.steps += 1
        return super().step(action)


class Taxed(CliffWalkingEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - 1, *rest


class Mirrored(CliffWalkingEnv):
    def step(self, action):
        return super().step(3 - action)


class Moved(CliffWalkingEnv):
    def reset(self, **options):
        super().reset(**options)
        self.s = 0
        return 0, {}


def test_transformed_rewards_are_paid_from_the_inside_out():
    tripled = wrappers.TransformReward(cliff(), lambda reward: 3 * reward)
    assert best_return(tripled) == pytest.approx(-3 * 13)  # the shortest walk has 13 steps
    assert best_return(wrappers.ClipReward(tripled, min_reward=-2)) == pytest.approx(-2 * 13)


def test_what_only_watches_is_accepted():
    assert best_return(wrappers.RecordEpisodeStatistics(cliff())) == pytest.approx(-13)
    assert best_return(counted := Counted()) == pytest.approx(-13)
    assert counted.steps == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: wrappers.NormalizeReward(cliff()), "NormalizeReward"),
        (lambda: wrappers.RecordEpisodeStatistics(wrappers.StickyAction(cliff(), 0.5)), "StickyAction"),
        (lambda: wrappers.TransformReward(cliff(), np.random.default_rng(0).normal), "same reward"),
        (lambda: gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
        (Taxed, "its table"),
        (Mirrored, "its table"),
        (Moved, "initial_state_distrib"),
    ],
)
def test_what_the_table_does_not_show_is_refused(make, message):
    with pytest.raises(UsageError, match=message):
        from_gymnasium(make())


def test_options_are_not_dropped():
    with pytest.raises(UsageError, match="is_slippery"):
        from_gymnasium(cliff(), is_slippery=True)
