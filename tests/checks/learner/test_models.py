"""What the models calculate, and the weights of their conditioned runs, against exact sums."""

import numpy as np
import pytest
from scipy import stats

import kwikcheck
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.claim import Problem, resolve
from kwikcheck.checks.learner.scenario import Scenario
from kwikcheck.worlds.families.base import World
from tests.galleries.learners import lipschitz, subtle, tabular
from tests.galleries.learners.test_subtle import rate_at, rate_of_a_run


def modelled(learner, spec, states, wanted, counts, delta, rule="fixed", **asked):
    """The lead that a model gives, and a function from a number of conditioned runs to their values."""

    class InHand(Problem):
        factory = learner

    problem = InHand(None, {}, resolve(learner.claim, asked), 30)
    world = World(
        spec | {"n_actions": 1}, np.array(states), np.zeros(len(states), int), np.array(wanted, float)
    )
    scenario = Scenario(problem.family.legal(world), np.array(counts), 0, delta, rule=rule, method="model")
    claim = Accuracy(problem)
    lead = claim.pilot(scenario, 0, Meter())
    assert lead.sampling == "conditioned"
    return lead, lambda runs: np.array(
        [each.value for each in claim.runs(lead.scenario, 1, range(runs), Meter())]
    )


def gaussian(dim):
    return {"dim": dim, "out_dim": dim, "noise": "gaussian", "noise_sd": 0.01, "lipschitz": 1.0}


def assert_mean(values, exact):
    assert (
        abs(values.mean() - exact) <= 4 * stats.sem(values) + 1e-6 * exact and stats.sem(values) < exact / 12
    )


def test_the_worst_count_and_truth_of_a_coin_have_their_binomial_sum():
    lead, values = modelled(subtle.PlusFour, {"n_states": 2}, [0], [[0.6, 0.4]], [60], 0.05)
    exact = rate_at(subtle.PlusFour, lead.scenario.length - 1, lead.scenario.world.means[0, 1])
    assert lead.calculated == pytest.approx(exact) and exact > 0.06
    assert values(20) == pytest.approx(exact)


def test_a_table_of_every_count_finds_the_one_size_at_which_a_nearly_exact_interval_fails():
    """By sums at every end of every interval, only n = 54 fails, at 1.0016 δ, and n = 56, at 1.0182 δ."""
    learner = subtle.ExactIntervalTwoPercentOver
    lead, values = modelled(learner, {"n_states": 2}, [0], [[0.5, 0.5]], [64], 1e-9)
    assert lead.scenario.length - 1 == 56
    assert values(5) == pytest.approx(1.018e-9, rel=1e-3)


@pytest.mark.parametrize(
    "asked", [{"scope": "run"}, {"inputs": "adaptive"}], ids=["whole runs", "adaptive stopping"]
)
def test_several_coins_fail_as_their_recursions_say(asked):
    laws, rule = [[0.5, 0.5], [0.6, 0.4]], "hunt" if "inputs" in asked else "fixed"
    lead, values = modelled(tabular.Coin, {"n_states": 2}, [0, 1], laws, [60, 60], 0.2, rule, **asked)
    coin, visits = tabular.Coin.__new__(tabular.Coin), np.bincount(lead.scenario.planned())
    survivals = [1 - rate_of_a_run(coin, n - 1, law[1], 0.2) for n, law in zip(visits, laws, strict=True)]
    assert lead.calculated == pytest.approx(1 - np.prod(survivals), rel=1e-6)
    assert values(40) == pytest.approx(lead.calculated)


def test_a_biased_mean_fails_as_the_noncentral_chi_squared_law_says():
    class ShortOfBias(lipschitz.CellMean):
        def bias(self, cell, state):
            return 0.5 * super().bias(cell, state)

    lead, values = modelled(
        ShortOfBias, gaussian(3), [[0.0] * 3, [0.01, 0, 0]], np.zeros((2, 3)), [4, 1], 0.01
    )
    radius = 0.005 + 0.01 * np.sqrt(stats.chi2.isf(0.01, 3) / 4)
    exact = stats.ncx2.sf((radius / 0.005) ** 2, 3, (0.01 / 0.005) ** 2)  # the worst truth has the full slope
    assert lead.calculated == pytest.approx(exact, rel=0.1)
    assert_mean(values(300), exact)


def test_a_whole_run_of_gaussian_noise_fails_as_its_independent_looks_do():
    class NoUnion(lipschitz.LastSample):
        def samples_used(self):
            return 1

    lead, values = modelled(NoUnion, gaussian(1), [[0.5]], [[0.5]], [8], 0.1)
    assert_mean(values(300), 1 - 0.9 ** (lead.scenario.length - 1))


def test_a_wrong_model_only_loses_power():
    _, values = modelled(subtle.HalfSilentMean, gaussian(1), [[0.5]], [[0.5]], [2], 0.1)
    assert_mean(values(800), 0.1)


@pytest.mark.parametrize("delta", [0.05, 1e-9])
def test_two_percent_over_delta_is_refuted(delta):
    wide = {"noise_sd": (0.1, 1)}  # in narrower noise, the allowance for rounding lowers the rate
    result = kwikcheck.check(subtle.GaussianMeanTwoPercentOver, delta=delta, settings=wide, budget=400_000)
    assert result.verdict == "refuted" and result.rate.estimate == pytest.approx(1.02 * delta, rel=0.005)


def test_a_pass_reports_the_calculated_worst_rate_with_its_plots():
    (part,) = kwikcheck.check(subtle.ExactInterval, delta=0.05, budget=150_000).parts
    assert part.verdict == "not_refuted" and 0.049 < part.calculation.rate <= 0.05
    assert [chart.x_label for chart in part.calculation.charts] == ["samples n", "probability p"]


@pytest.mark.parametrize(
    "learner", [subtle.PlusFour, subtle.LineThroughNeighbours, subtle.PotentialWithoutItsLogarithm]
)
def test_a_subtle_fault_is_refuted_and_replays(learner, tmp_path):
    kwikcheck.save(result := kwikcheck.check(learner, budget=2_000_000), tmp_path / "result.json")
    assert result.verdict == "refuted"
    assert "Reproduced exactly" in kwikcheck.replay(tmp_path / "result.json", learner).summary
