import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta, binom

from kwikcheck.checks.engine import betting


def chance_of_refuting(allowed, true_rate, alpha, runs):
    """Exactly: walk the binomial lattice, taking out the paths that cross."""
    alive, crossed = np.array([1.0]), 0.0
    for n in range(1, runs + 1):
        alive = np.append(alive * (1 - true_rate), 0) + np.append(0, alive * true_rate)
        for k in np.flatnonzero(alive)[::-1]:
            if betting.log_wealth([1] * k + [0] * (n - k), allowed) < -math.log(alpha):
                break
            crossed, alive[k] = crossed + alive[k], 0
    return crossed


@pytest.mark.parametrize(("allowed", "alpha"), [(0.5, 0.05), (0.05, 0.05), (0.01, 0.2), (0.2, 1e-3)])
def test_a_tight_claim_is_accused_at_most_alpha_of_the_time_whenever_one_stops(allowed, alpha):
    assert alpha / 50 < chance_of_refuting(allowed, allowed, alpha, 400) <= alpha


def test_a_false_claim_is_refuted_in_about_the_runs_promised():
    runs = betting.runs_needed(0.05, 1e-6, rate=0.15)
    assert chance_of_refuting(0.05, 0.15, 1e-6, runs // 3) < 0.2
    assert chance_of_refuting(0.05, 0.15, 1e-6, 2 * runs) > 0.9


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(1, 300), st.floats(0, 1), st.floats(1e-6, 0.9))
def test_it_never_claims_more_than_the_exact_binomial_test(runs, share, allowed):
    failures = round(share * runs)
    values = [1] * failures + [0] * (runs - failures)
    assert betting.log_wealth(values, allowed) <= -binom.logsf(failures - 1, runs, allowed) + 1e-9
    assert betting.lower_bound(values) <= (beta.ppf(0.05, failures, runs - failures + 1) if failures else 0)
    assert betting.upper_bound(values) >= (
        beta.ppf(0.95, failures + 1, runs - failures) if failures < runs else 1
    )


def test_its_interval_is_within_twice_clopper_and_pearsons():
    values = [1] * 100 + [0] * 900
    exact = beta.ppf(0.95, 101, 900) - beta.ppf(0.05, 100, 901)
    assert betting.upper_bound(values) - betting.lower_bound(values) < 2.2 * exact


def test_batching_does_not_change_a_bet():
    values = np.random.default_rng(0).random(200) < 0.3
    whole, pieces = betting.Bet(0.2, 0.01), betting.Bet(0.2, 0.01)
    whole.add(values)
    for piece in np.array_split(values, 17):
        pieces.add(piece)
    assert (pieces.peak, pieces.log_wealth) == pytest.approx((whole.peak, betting.log_wealth(values, 0.2)))


def test_shares_of_alpha_never_add_up_to_more():
    budget = betting.AlphaBudget(0.05)
    assert 0.0499 < sum(budget.take() for _ in range(10_000)) < 0.05


@pytest.mark.parametrize("value", [math.nan, -1, math.inf])
def test_a_bad_value_cannot_enter(value):
    with pytest.raises(ValueError, match="finite"):
        betting.Bet(0.1, 0.05).add([value])
