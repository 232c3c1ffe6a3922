import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

import kwikcheck
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.learners.gaussian_process import GaussianProcess
from kwikcheck.learners.gp_posterior import Posterior


def rkhs_spec(**changes):
    usual = {"n_actions": 1, "dim": 2, "out_dim": 1, "noise_sd": 0.1, "norm_bound": 2.0, "lengthscale": 0.3}
    return Spec(**usual | changes)


@pytest.mark.parametrize(("dim", "reach", "ridge"), [(2, 4, 1e-2), (6, 10, 1.0), (1, 20, 1e-6), (1, 1, 1e-6)])
def test_the_posterior_is_scikit_learns(dim, reach, ridge):
    rng = np.random.default_rng(0)
    x = np.sort(reach * rng.random((200, dim)), axis=0)  # a sweep is the worst order for conditioning
    y = np.sin(x @ rng.random((dim, 2))) + np.sqrt(ridge) * rng.normal(size=(200, 2))
    posterior = Posterior(dim, 2, ridge)
    for point, sample in zip(x, y, strict=True):
        posterior.add(point, sample)
    exact = GaussianProcessRegressor(RBF(1.0), alpha=ridge, optimizer=None).fit(x, y)
    for query in reach * rng.random((10, dim)):
        mean, variance = posterior.predict(query)
        (exact_mean,), ((deviation, _),) = exact.predict(query[None], return_std=True)
        assert mean == pytest.approx(exact_mean, abs=0.05 * deviation)
        assert np.sqrt(variance) == pytest.approx(deviation, rel=0.01)
    log_determinant = np.linalg.slogdet(np.eye(200) + RBF(1.0)(x) / ridge)[1]
    assert posterior.log_determinant == pytest.approx(log_determinant, rel=1e-3)


def test_the_basis_stops_growing_once_the_region_is_covered():
    posterior = Posterior(1, 1, 0.01)
    for point in np.random.default_rng(0).uniform(0, 3, (3000, 1)):
        posterior.add(point, np.zeros(1))
    assert posterior.size < 30


def test_the_radius_at_one_repeated_input_is_the_closed_form():
    learner, n, ridge = GaussianProcess(rkhs_spec(n_actions=2)), 50, (0.1 / 2) ** 2
    for _ in range(n):
        learner.update([0.5, 0.5], 1, 1.0)
    estimate, epsilon = learner.predict([0.5, 0.5], 1, 0.05)
    noise_term = 0.1 * np.sqrt((np.log(1 + n / ridge) + 2 * np.log(2 / 0.05)) / ridge)
    assert estimate == pytest.approx([n / (n + ridge)])
    assert epsilon == pytest.approx(np.sqrt(ridge / (n + ridge)) * (2 + noise_term), rel=0.01)


@pytest.mark.parametrize("metric", [None, 40.0, [12.0, 90.0], [[40.0, 20.0], [20.0, 40.0]]])
def test_without_noise_the_radius_covers_a_truth_at_the_norm_limit(metric):
    rng = np.random.default_rng(0)
    centres, weights = rng.random((6, 2)), rng.normal(size=6)
    weights *= 2 / np.sqrt(weights @ RBF(0.3)(centres) @ weights)
    learner = GaussianProcess(rkhs_spec(noise_sd=0.0), metric)
    states = rng.random((400, 2))
    for state, truth in zip(states, RBF(0.3)(states, centres) @ weights, strict=True):
        estimate, epsilon = learner.predict(state, 0, 0.05)
        assert abs(estimate[0] - truth) <= epsilon
        learner.update(state, 0, truth)
    assert learner.predict([0.5, 0.5], 0, 0.05)[1] < 0.01


@pytest.mark.parametrize(
    ("metric", "cause"), [(1.0, "may not contain"), ([20, 20, 20], "2 numbers"), ([[20, 1], [0, 20]], "symm")]
)
def test_a_metric_with_no_valid_radius_is_refused(metric, cause):
    with pytest.raises(UsageError, match=cause):
        GaussianProcess(rkhs_spec(), metric)


@pytest.mark.parametrize(("name", "verdict"), [("gp", "not_refuted"), ("sklearn-gp", "refuted")])
def test_the_checker_tells_the_valid_radius_from_two_deviations(name, verdict):
    assert kwikcheck.check(name, budget=50_000, jobs=1).verdict == verdict
