"""Each subtle learner is what its docstring says, shown without the checker."""

from types import SimpleNamespace

import numpy as np
from scipy import stats

from tests.galleries.learners import subtle


def misses(learner, n, p, delta=0.05):
    """For each count of heads."""
    low, high = np.array([learner.interval(heads, n, delta) for heads in range(n + 1)]).T
    return (p < low) | (p > high)


def rate_at(kind, n, p, delta=0.05):
    return stats.binom.pmf(np.arange(n + 1), n, p) @ misses(kind(None), n, p, delta)


def rate_of_a_run(learner, tosses, p, delta=0.05):
    unmissed = np.ones(1)
    for n in range(1, tosses + 1):
        unmissed = np.convolve(unmissed, [1 - p, p])
        unmissed[np.abs(np.arange(n + 1) / n - p) > learner.radius(n, delta)] = 0
    return 1 - unmissed.sum()


def played(kind, inputs, truth, noise=None, **spec):
    """The error and epsilon of each step."""
    learner, steps = kind(SimpleNamespace(n_actions=1, dim=len(inputs[0]), **spec)), []
    for step, state in enumerate(np.array(inputs, dtype=float)):
        estimate, epsilon = learner.predict(state, 0, spec["delta"]) or (truth(state), np.inf)
        steps.append((np.linalg.norm(estimate - truth(state)), epsilon))
        learner.update(state, 0, np.atleast_1d(truth(state)) + (0 if noise is None else noise[step]))
    return np.array(steps).T


def test_intervals_at_one_step():
    assert rate_at(subtle.PlusFour, 46, 0.381) > 0.06
    assert rate_at(subtle.NormalFrom900, 905, 0.5) > 0.053
    assert 0.048 < max(rate_at(subtle.CorrectedFrom900, n, 0.5) for n in range(900, 960)) < 0.05


def test_the_exact_interval_is_tight_and_two_percent_more_is_too_much():
    def worst(kind):
        ends = [
            (n, kind(None).interval(k, n, 0.05)[0] - 1e-9) for n in range(30, 60) for k in range(15, n, 2)
        ]
        return max(rate_at(kind, n, p) for n, p in ends)

    assert 0.049 < worst(subtle.ExactInterval) <= 0.05 < worst(subtle.ExactIntervalTwoPercentOver)


def test_boundaries_for_whole_runs():
    assert rate_of_a_run(subtle.OneThresholdForAllLooks(None), 1000, 0.48) > 0.053
    assert 0.045 < rate_of_a_run(subtle.SafeThresholdForAllLooks(None), 1000, 0.48) < 0.05
    learner, survival = subtle.UnionOverPairsSeen(None), 1.0
    for pair in range(8):
        learner.seen[pair] = None
        survival *= 1 - rate_of_a_run(learner, 600, 0.5)
    assert 1 - survival > 0.07


def test_a_line_through_a_cluster_misses_beyond_a_kink():
    inputs = [[0.0]] * 4 + [[0.05]] * 4 + [[0.5]]
    spec = {"noise_sd": 0.001, "lipschitz": 1.0, "delta": 0.05}
    errors, epsilons = played(subtle.LineThroughNeighbours, inputs, lambda x: 0.6 - abs(x[0] - 0.05), **spec)
    assert errors[-1] > 1.5 * epsilons[-1]


def test_matched_moments_understate_the_tail():
    variances = 1 / np.array([1, 6, 6, 6, 6, 6])
    scale = variances @ variances / variances.sum()
    limit, rest = scale * stats.chi2.isf(0.005, variances.sum() / scale), stats.chi2(5, scale=1 / 6)
    assert rest.expect(lambda x: stats.chi2.sf(limit - x, 1)) > 0.008


def test_one_pass_of_gram_schmidt_misses_on_nearly_equal_inputs():
    inputs = [*(np.array([0.5, 0.6, 0.4]) + 2e-7 * np.eye(3)), *np.eye(3)]
    errors, epsilons = played(
        subtle.OnePassOrthogonaliser, inputs, lambda x: x.sum() / 2, norm_bound=1, delta=0.05
    )
    assert (errors > 10 * epsilons).any()


def test_growing_inputs_pass_the_bound_without_its_logarithm():
    spec = {"noise_sd": 0.3, "norm_bound": 30.0, "delta": 0.1}
    _, epsilons = played(
        subtle.PotentialWithoutItsLogarithm, 1.02 ** np.arange(-300, 1.0)[:, None], lambda x: 0, **spec
    )
    eps = epsilons.min()
    assert len(epsilons) > 3 * (1 + ((0.3 * (1 + np.sqrt(2 * np.log(20))) + 0.3) / eps) ** 2)


def test_fair_coins_pass_a_bound_that_is_linear_in_one_over_eps():
    learner = subtle.BernsteinWithLinearBound(SimpleNamespace(n_actions=1, steps=100_000, delta=0.1))
    low, high = learner.interval(24_000, 50_000, 0.1)  # nine deviations from fair, which only narrows it
    assert 20 * learner.log / ((high - low) / 2) < 100_000
