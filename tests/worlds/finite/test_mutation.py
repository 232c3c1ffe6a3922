import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from kwikcheck.worlds.finite.assumptions import Assumptions
from kwikcheck.worlds.finite.mutation import mutated
from kwikcheck.worlds.finite.shapes import SHAPES
from kwikcheck.worlds.finite.simplifying import simplifications
from kwikcheck.worlds.finite.strategies import mdps, searched_worlds
from kwikcheck.worlds.finite.tables import Tables

ASSUMPTIONS = st.builds(
    Assumptions,
    n_states=st.sampled_from([(2, 6), (1, 3), (4, 4)]),
    n_actions=st.sampled_from([(2, 4), (1, 2), (3, 3)]),
    shape=st.sampled_from([None, "bandit", "maze", "random"]),
    reward_noise=st.sampled_from([None, "none", "bernoulli", "mixed"]),
    communicating=st.booleans(),
)


def is_connected(world):
    return connected_components(world.mdp.transitions.any(axis=1), connection="strong")[0] == 1


def assert_meets(world, assumed):
    transitions, rewards = world.mdp.transitions, world.mdp.rewards
    assert assumed.n_states[0] <= len(rewards) <= assumed.n_states[1]
    assert assumed.n_actions[0] <= rewards.shape[1] <= assumed.n_actions[1]
    assert np.allclose(transitions.sum(axis=2), 1)
    assert min(transitions.min(), rewards.min(), 1 - rewards.max()) >= 0
    assert world.start[0] == 1
    assert is_connected(world) or not assumed.communicating
    assert np.isin(transitions, (0, 1)).all() or assumed.shape != "maze"
    if assumed.shape == "bandit":
        assert (rewards == rewards[0]).all()
        assert (transitions[:, :, 0] == 1).all() or assumed.communicating
    noisy_actions = {"none": 0, "bernoulli": rewards.shape[1], "mixed": 1}.get(assumed.reward_noise)
    assert noisy_actions is None or (world.noisy.sum(axis=1) == noisy_actions).all()


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(ASSUMPTIONS, st.sampled_from([None, 1, 3]), st.integers(0, 99), st.data())
def test_drawn_mutated_and_simplified_worlds_meet_their_assumptions(assumed, horizon, seed, data):
    world, rng = data.draw(searched_worlds(assumed)), np.random.default_rng(seed)
    for _ in range(20):
        assert_meets(world, assumed)
        world = mutated(world, assumed, rng, horizon)
    for aspect in simplifications(world, assumed, horizon):
        if aspect and rng.random() < 0.5:
            aspect[rng.integers(len(aspect))](tables := Tables.of(world))
            assert_meets(world := assumed.world(tables), assumed)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(mdps(shapes=[None, *SHAPES], communicating=True))
def test_worlds_of_every_shape_can_be_made_to_communicate(world):
    assert is_connected(world)


@pytest.mark.parametrize("seed", range(2))
def test_mutation_reaches_an_arbitrary_mdp(seed):
    rng, assumed = np.random.default_rng(seed), Assumptions((2, 3), (2, 2))
    target = rng.dirichlet(np.ones(3), (3, 2)), rng.random((3, 2))

    def distance(world):
        tables = world.mdp.transitions, world.mdp.rewards
        return (
            sum(((a - b) ** 2).sum() for a, b in zip(tables, target, strict=True))
            if len(tables[1]) == 3
            else 99
        )

    world = assumed.world(Tables(np.eye(2)[[[0, 0], [0, 0]]], np.zeros((2, 2)), np.zeros((2, 2), dtype=bool)))
    for _ in range(4000):
        world = min(mutated(world, assumed, rng), world, key=distance)
    assert distance(world) < 0.01
