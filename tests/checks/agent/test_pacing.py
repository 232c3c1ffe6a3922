"""What keeps a check in large worlds within its time and memory, and that it changes no run."""

import math
import pickle
import weakref
from functools import partial

import numpy as np
import pytest

import kwikcheck
from kwikcheck.agents.finite.dithering import EpsilonGreedy
from kwikcheck.checks.agent import pacing, truth
from kwikcheck.checks.agent.claim import resolve
from kwikcheck.checks.agent.conditions import l1_errors
from kwikcheck.checks.agent.run import Run
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.space import Space
from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.planning import exact
from kwikcheck.worlds.finite.generated import grid, random_mdp
from kwikcheck.worlds.finite.world import FiniteWorld
from tests.checks.agent.test_statistics import Follows, scenario_in

FIRST_ACTION = partial(Follows, np.tile([1, 0], (5, 1)))


def long_run():
    return scenario_in(random_mdp(5, 2), 300, 0.1, gamma=0.9, bound=10**6)


def test_a_run_played_in_pieces_is_the_same_run(monkeypatch):
    monkeypatch.setattr(pacing, "_ENTRIES_AT_ONCE", 7 * 50)
    whole, pieces = (Run(long_run(), EpsilonGreedy, 0, 0).blocks(deadline) for deadline in (math.inf, 1e18))
    for (expected, _), (found, _) in zip(whole, pieces, strict=True):
        np.testing.assert_equal(vars(found), vars(expected))


def test_a_run_whose_time_ends_between_two_blocks_is_not_taken_for_a_whole_one(monkeypatch):
    blocks = Run(long_run(), FIRST_ACTION, 0, 0).blocks(1e18)
    next(blocks)
    for module in ("kwikcheck.checks.agent.pacing", "kwikcheck.agents.runner"):
        monkeypatch.setattr(f"{module}.monotonic", lambda: math.inf)
    with pytest.raises(OutOfTime):
        next(blocks)


def test_nothing_is_solved_or_started_once_the_time_is_up():
    late = Meter(deadline=0.0)
    with pytest.raises(OutOfTime), pacing.in_time(late):
        exact.backward_induction(grid(3).mdp, 5)
    with pytest.raises(OutOfTime):
        Sampler(long_run(), lambda spec: pytest.fail("An agent was built.")).run(0, 0, late)


def test_a_finished_run_does_not_keep_its_agent():
    run = Run(long_run(), FIRST_ACTION, 0, 0)
    agent = weakref.ref(run.agent)
    assert run.finish(Meter()).player.done == 300 and agent() is None


def test_values_are_recalled_only_for_the_same_world_and_discount():
    first = truth.recalling(grid(4).mdp, 0.9, None)()
    assert truth.recalling(grid(4).mdp, 0.9, None)() is first
    for mdp, gamma in ((grid(4, slip=0.3).mdp, 0.9), (grid(4).mdp, 0.8)):
        expected = truth.solve(mdp, gamma, None).q_values
        assert np.array_equal(truth.recalling(mdp, gamma, None)().q_values, expected)


@pytest.mark.parametrize("branching", [None, 3])
def test_errors_and_reach_are_those_of_the_dense_tables(branching):
    mdp = random_mdp(200, 2, branching).mdp
    laws, start = np.random.default_rng(0).normal(size=(200, 2, 200)), np.arange(200) == 5
    assert l1_errors(laws, mdp) == pytest.approx(np.abs(laws - mdp.transitions).sum(axis=2))
    for moves in (0, 2, None):
        assert np.array_equal(exact.reached_from(mdp, start, moves), exact.reachable(mdp.edges, moves, start))


def test_many_states_are_solved_to_the_same_gain(monkeypatch):
    expected = exact.optimal_gain(mdp := grid(8).mdp)
    monkeypatch.setattr(exact, "_MANY_STATES", 10)
    assert exact.optimal_gain(mdp).q_values == pytest.approx(expected.q_values, abs=1e-6)


def test_a_budget_too_short_to_vet_an_agent_in_a_large_world_tests_nothing():
    settings = {"n_states": 120, "n_actions": 10}
    result = kwikcheck.check_agent("delayed-q", settings=settings, budget="0.0001s", jobs=1, progress=False)
    assert (result.verdict, result.effort.runs) == ("inconclusive", 0)


@pytest.mark.parametrize(("n_states", "random_from"), [(500, 10), (2, 100)])
def test_an_unseeded_generator_is_never_taken_for_a_deterministic_agents_mistakes(n_states, random_from):
    class Dithers:
        """It loses at most 0.35 at each step, so makes no mistake."""

        def __init__(self, spec):
            self.steps = 0

        def act(self, state):
            self.steps, unseeded = self.steps + 1, np.random.default_rng()
            return int(unseeded.integers(8)) if self.steps > random_from and unseeded.random() < 0.2 else 0

        def update(self, *step):
            pass

    ring = np.repeat(np.roll(np.eye(n_states), 1, axis=1)[:, None], 8, axis=1)
    settings = {"world": FiniteWorld.of(ring, np.eye(8)[[0] * n_states]), "gamma": 0.5}
    claim = {"family": "discounted", "claim": "pac-mdp", "bound": 10, "eps": 0.5, "delta": 0.1}
    result = kwikcheck.check_agent(Dithers, **claim, settings=settings, budget=60_000, jobs=1)
    assert result.verdict == "error" and "not seeded" in result.summary


def test_a_large_world_with_features_travels_as_its_design():
    settings = {"n_states": 60, "n_actions": 10, "dim": 3, "rewards": (-1, 1)}
    claim = resolve({}, {"family": "mixture-mdp", "claim": "optimism", "settings": settings})
    setting = Space(claim).modest(10).setting
    world, sent = setting.world, pickle.dumps(setting)
    assert len(sent) < 1.1 * setting.design.kernels.nbytes and world.reward_range == (-1, 1)
    np.testing.assert_equal(pickle.loads(sent).world.told, world.told)
