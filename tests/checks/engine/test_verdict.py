import numpy as np
import pytest
from scipy import stats

from kwikcheck.checks.engine import betting
from kwikcheck.checks.engine.check import run
from kwikcheck.checks.engine.in_process import ThisProcess
from kwikcheck.checks.engine.session import Options
from kwikcheck.checks.engine.verdict import Findings, decide, goes_against, is_far_above
from kwikcheck.checks.learner.check import LearnerCheck
from kwikcheck.runtime.subject import locate
from tests.galleries.learners.lipschitz import CellMean


def test_a_pass_needs_every_doubt_removed():
    assert decide(Findings()) == ("not_refuted", "")
    for doubt in ({"untested": "why"}, {"starved": "why"}, {"suspect": True}, {"expected_failures": 0.9}):
        verdict, reason = decide(Findings(**doubt))
        assert verdict == "inconclusive" and reason
        assert decide(Findings(refuted=True, **doubt))[0] == "refuted"


def test_a_mean_well_above_its_limit_is_no_pass_although_the_bet_is_short():
    shares = np.random.default_rng(0).normal(0.26, 0.02, 12)  # regrets of about 260 in 1,000, against 202
    assert betting.log_wealth(shares, 0.202) < np.log(1e6)
    assert decide(Findings(suspect=goes_against([(shares, 0.202)])))[0] == "inconclusive"


@pytest.mark.parametrize("failures", range(8, 20))
def test_suspicion_of_a_rate_is_the_binomial_test(failures):
    expected = stats.binomtest(failures, 100, 0.05, alternative="greater").pvalue < 1e-3
    assert goes_against([(np.arange(100) < failures, 0.05)]) == expected


def test_suspicion_of_a_mean_is_students_test_shared_among_the_scenarios():
    samples = np.random.default_rng(1).normal(0.53, 0.05, (40, 30))
    chances = stats.ttest_1samp(samples, 0.5, axis=1, alternative="greater").pvalue
    harmless = [(np.zeros(30), 0.5)] * 9
    assert [goes_against([(each, 0.5)]) for each in samples] == list(chances < 1e-3)
    assert [goes_against([(each, 0.5), *harmless]) for each in samples] == list(chances < 1e-4)


@pytest.mark.parametrize(("excess", "verdict"), [(1e-9, "not_refuted"), (1e-3, "inconclusive")])
def test_a_calculated_excess_forbids_a_pass_unless_it_is_rounding(excess, verdict):
    assert decide(Findings(calculated=[(0.1, 0.5), (0.01 * (1 + excess), 0.01)]))[0] == verdict


@pytest.mark.parametrize(
    ("factor", "outputs", "verdict"),
    [(1, 1, "not_refuted"), (1, 3, "not_refuted"), (1.002, 1, "inconclusive")],
)
def test_a_learner_whose_excess_is_too_small_to_confirm_does_not_pass(factor, outputs, verdict):
    class Scaled(CellMean):
        def noise(self, n, delta):
            return super().noise(n, factor * delta)

    asked = {"settings": {"dim": 1, "out_dim": outputs, "steps": (1, 20)}}
    with ThisProcess() as pool:
        result = run(
            LearnerCheck(locate(Scaled, {}, "learner"), asked, {}, Options(40_000, progress=False)), pool
        )
    assert result.verdict == verdict, result.summary
    assert ("A calculation gives" in result.summary) == (factor > 1)


def test_an_excess_that_rests_on_one_heavy_run_is_no_pass_although_students_test_misses_it():
    regrets = [200.0] * 11 + [6956.0]  # a mean of 763, against 487
    assert not goes_against([(regrets, 487)])
    assert is_far_above(regrets, 487, is_weighted_mean=True)
    assert not is_far_above(regrets, 700, is_weighted_mean=True)
    weights = [0.0] * 49 + [0.5]  # a rate of 0.01
    assert not goes_against([(weights, 1e-4)])
    assert is_far_above(weights, 1e-4, is_weighted_mean=False)


@pytest.mark.parametrize("runs", [10, 40, 200, 2000])
def test_a_rate_of_just_what_is_allowed_is_seldom_far_above_it(runs):
    counts = np.arange(runs // 2)
    doubted = [is_far_above(np.arange(runs) < count, 0.05, is_weighted_mean=False) for count in counts]
    assert 0 < stats.binom.pmf(counts, runs, 0.05) @ doubted < 0.05
