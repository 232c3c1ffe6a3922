"""Sparse worlds, against the dense ones that they stand for."""

import pickle

import numpy as np
import pytest

import kwikcheck
from kwikcheck.checks.agent.claim import resolve
from kwikcheck.checks.agent.worlds import worlds_of
from kwikcheck.checks.learner import claim as learner_claim
from kwikcheck.planning.exact import communicates, policy_iteration
from kwikcheck.planning.iterative import value_iteration
from kwikcheck.planning.mdp import MDP
from kwikcheck.worlds.finite import shapes


def design(shape, n_states=7, n_actions=5):
    return shapes.Design(shape, n_states, n_actions, 0.7, 0.5, 0.3, 0.1, "mixed", "shuffled", 3)


@pytest.mark.parametrize("communicating", [False, True])
@pytest.mark.parametrize("shape", sorted(set(shapes.SHAPES) - {"random", "maze"}))
def test_a_sparse_design_is_the_same_world(shape, communicating, monkeypatch):
    rng = np.random.default_rng(0)
    dense = shapes.build(design(shape), communicating)
    monkeypatch.setattr(shapes, "MOST_DENSE", 10)
    sparse = shapes.build(design(shape), communicating)
    laws, moves = dense.mdp.transitions, rng.integers([[7], [5], [7]], size=(3, 50))
    assert sparse.mdp.sparse and np.array_equal(sparse.mdp.transitions, laws)
    assert np.array_equal(sparse.mdp.rewards, dense.mdp.rewards) and np.array_equal(sparse.noisy, dense.noisy)
    for mdp in (sparse.mdp, dense.mdp):
        assert np.array_equal(mdp.likeliest, [laws.argmax(axis=2), laws.max(axis=2)])
        assert np.array_equal(mdp.edges, laws.any(axis=1)) and np.array_equal(mdp.law(2, 3), laws[2, 3])
        assert np.array_equal(mdp.chances(*moves), laws[*moves])


@pytest.mark.parametrize("shape", ["bandit", "maze", "random"])
def test_a_large_world_meets_the_assumptions(shape):
    rng = np.random.default_rng(0)
    settings = {"n_states": 120, "n_actions": 10, "shape": shape, "order": "first"}
    worlds = worlds_of(
        resolve({}, {"family": "average", "claim": "regret", "bound": 1, "settings": settings})
    )
    setting = worlds.setting(worlds.mutated(worlds.setting(worlds.modest(), None, None), rng), None, None)
    mdp = setting.world.mdp
    assert mdp.sparse and mdp.rewards.shape == (120, 10) and communicates(mdp)
    assert setting.truth.gaps[0, :, 0].max() < 1e-6
    assert shape == "random" or mdp.likeliest[1].min() == 1
    assert shape != "bandit" or np.ptp(mdp.rewards, axis=0).max() == 0


def test_the_largest_world_travels_in_a_few_megabytes():
    world = shapes.build(design("random", 500, 100))
    assert world.mdp.law(0, 0)[world.step(0, 0, 0.5, 0.5)[1]] > 0
    assert len(pickle.dumps(world)) < 5e6


def test_policy_iteration_crosses_a_long_chain_in_few_solves():
    moves = np.eye(200)[np.clip(np.arange(200)[:, None] + [-1, 1], 0, 199)]
    mdp = MDP(moves, 1.0 * (np.arange(400).reshape(200, 2) == 399))
    solution = policy_iteration(mdp, 0.99)
    assert solution.iterations < 40  # one state a solve would take 200
    assert solution.values == pytest.approx(value_iteration(mdp, 0.99).values, abs=2e-6)


@pytest.mark.parametrize(
    ("read", "asked", "sizes"),
    [
        (resolve, {"family": "episodic", "claim": "optimism"}, {"horizon": 1000}),
        (resolve, {"family": "linear-mdp", "claim": "optimism"}, {}),
        (resolve, {"family": "average", "claim": "regret", "bound": "diameter*steps"}, {}),
        (learner_claim.resolve, {"family": "finite", "metric": "linf"}, {}),
    ],
)
def test_a_product_of_sizes_that_no_budget_could_hold_is_refused(read, asked, sizes):
    with pytest.raises(kwikcheck.UsageError, match=r"n_states.* must be at most"):
        read({}, asked | {"settings": {"n_states": 500, "n_actions": 100, **sizes}})
