"""Tabular PSRL on the agent contract."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

from kwikcheck import Spec, UsageError
from kwikcheck.agents.posterior.tabular import Psrl, draw_laws, draw_normal_mean
from kwikcheck.checks.agent.simulate import simulate
from kwikcheck.worlds.finite.classic import deep_sea, river_swim


@pytest.mark.parametrize("concentration", [0.5, 1.0, 7.0])
@pytest.mark.parametrize("counts", [(0, 0, 0), (4, 1, 0)])
def test_laws_have_dirichlet_marginals(counts, concentration):
    moves = np.tile(np.array(counts, float), (20_000, 1))
    laws, weights = np.empty_like(moves), moves[0] + concentration / 3
    draw_laws(moves, concentration, np.random.default_rng(0), laws)
    np.testing.assert_allclose(laws.sum(axis=1), 1)
    for column, weight in zip(laws.T, weights, strict=True):
        marginal = stats.beta(weight, weights.sum() - weight)
        points = np.array([1e-4, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
        np.testing.assert_allclose((column[:, None] <= points).mean(axis=0), marginal.cdf(points), atol=0.015)


def test_a_normal_gamma_mean_is_student_t():
    rng, paid = np.random.default_rng(0), np.array([0.0, 0.2, 1.0])
    draws = [draw_normal_mean(3.0, paid.sum(), paid @ paid, rng) for _ in range(5000)]
    rate = 0.5 + 3 * paid.var() / 2 + 3 * (paid.mean() - 1) ** 2 / (2 * 4)
    assert stats.kstest(draws, stats.t(4, (1 + paid.sum()) / 4, np.sqrt(rate / (2 * 4))).cdf).pvalue > 1e-3


@pytest.mark.parametrize("rewards", ["beta", "normal-gamma"])
def test_it_learns_river_swim(rewards):
    log = simulate(Psrl, river_swim(), steps=40_000, horizon=20, rewards=rewards)
    assert log.gap[-200:].mean() < 0.1 * 3.397 / 20


def test_it_learns_without_episodes():
    log = simulate(partial(Psrl, horizon=20), river_swim(), steps=20_000)
    assert log.reward[-500:].mean() == pytest.approx(0.4286, abs=0.05)


def test_it_finds_the_bottom_of_deep_sea():
    log = simulate(Psrl, deep_sea(8), steps=8 * 3000, horizon=8)
    assert 8 * log.reward[-100:].mean() > 0.8


def test_the_contract_and_the_compiled_loop_give_one_run():
    class ByHand(Psrl):
        compiled = False

    slow, fast = (simulate(agent, river_swim(), steps=600, horizon=20) for agent in (ByHand, Psrl))
    np.testing.assert_array_equal(slow.gap, fast.gap)


def test_it_needs_a_horizon():
    with pytest.raises(UsageError, match="episodic"):
        Psrl(Spec(n_states=2, n_actions=2, rng=np.random.default_rng(0)))
