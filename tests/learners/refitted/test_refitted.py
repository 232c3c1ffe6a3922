from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import ARDRegression, BayesianRidge, LinearRegression

from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.learners.refitted.gp import LearnedGaussianProcess, Likelihood
from kwikcheck.learners.refitted.kernel import Fmlkr, Mlkr, UnsupervisedReduction
from kwikcheck.learners.refitted.pls import PartialLeastSquares, simpls
from kwikcheck.learners.refitted.scikit_learn import SklearnGaussianProcess, from_sklearn

SPEC = Spec(n_actions=2, dim=3, out_dim=2, noise_sd=0.05, lipschitz=2.0, lengthscale=1.0)
LEARNERS = [
    Mlkr,
    partial(Mlkr, rank=2),
    Fmlkr,
    partial(UnsupervisedReduction, rank=3),
    partial(PartialLeastSquares, rank=3),
    *(partial(LearnedGaussianProcess, structure=each) for each in ("uniform", "diagonal", "linear")),
    SklearnGaussianProcess,
    from_sklearn(BayesianRidge()),
]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def taught(learner, x, y):
    for state, sample in zip(x, y, strict=True):
        learner.update(state, 0, sample)
    return learner


@pytest.mark.parametrize("build", LEARNERS)
def test_each_learns_a_linear_map_for_the_action_that_it_saw(rng, build):
    learner, truth, errors = build(SPEC), np.array([[1.0, 0], [0, -1], [0, 0.5]]), []
    for state in rng.random((150, 3)):
        estimate, epsilon = learner.predict(state, 0, 0.05)
        errors.append(np.linalg.norm(estimate - state @ truth))
        learner.update(state, 0, state @ truth + 0.05 * rng.normal(size=2))
    assert np.mean(errors[-20:]) < 0.2  # the best constant is off by about 0.4
    assert 0 < epsilon < 1
    assert learner.predict(state, 1, 0.05)[1] == np.inf


@pytest.mark.parametrize("build", LEARNERS)
def test_each_copes_with_one_input_repeated_without_noise(build):
    learner = taught(build(Spec(**vars(SPEC) | {"noise_sd": 0.0})), [[0.1] * 3] * 12, [[0.3, 0.7]] * 12)
    assert learner.predict([0.1] * 3, 0, 0.05)[0] == pytest.approx([0.3, 0.7], abs=1e-4)


@pytest.mark.parametrize("build", [Mlkr, Fmlkr])
def test_one_sample_is_no_reason_to_ignore_distance(build):
    learner = taught(build(SPEC), np.zeros((1, 3)), np.zeros((1, 2)))
    assert learner.predict([1, 0, 0], 0, 0.05)[1] >= SPEC.lipschitz


def test_any_transformer_takes_the_place_of_the_built_in_pca(rng):
    x, y, transformer = rng.random((40, 3)), rng.random((40, 2)), PCA(2)
    ours = taught(UnsupervisedReduction(SPEC), x, y).predict(x[0] + 0.05, 0, 0.1)
    theirs = taught(UnsupervisedReduction(SPEC, transformer), x, y).predict(x[0] + 0.05, 0, 0.1)
    assert np.hstack(ours) == pytest.approx(np.hstack(theirs))
    assert not hasattr(transformer, "components_")


@pytest.mark.parametrize("rank", [1, 2, 4])
def test_simpls_is_scikit_learns_pls_for_one_output(rng, rank):
    x, y = rng.normal(size=(30, 6)), rng.normal(size=30)
    x, y = x - x.mean(axis=0), y - y.mean()
    weights, coefficients = simpls(x, y, rank)
    assert pytest.approx(PLSRegression(rank, scale=False).fit(x, y).coef_) == coefficients.T
    assert (x @ weights).T @ (x @ weights) == pytest.approx(np.eye(rank))


def test_simpls_at_full_rank_is_least_squares_even_for_collinear_inputs(rng):
    x, y = rng.normal(size=(30, 3)) @ rng.normal(size=(3, 5)), rng.normal(size=(30, 2))
    weights, coefficients = simpls(x, y, 5)
    assert weights.shape == (5, 3)
    assert coefficients == pytest.approx(np.linalg.lstsq(x, y)[0])


@pytest.mark.parametrize(("structure", "n_parameters"), [("uniform", 2), ("diagonal", 4), ("linear", 7)])
def test_the_likelihoods_gradient_agrees_with_finite_differences(rng, structure, n_parameters):
    likelihood = Likelihood(structure, rng.random((20, 3)), rng.normal(size=20), 0.3)
    parameters = rng.normal(size=n_parameters)
    differences = approx_fprime(parameters, lambda each: likelihood.cost(each)[0])
    assert likelihood.cost(parameters)[1] == pytest.approx(differences, abs=1e-4)


def test_only_the_linear_metric_finds_a_slanted_direction(rng):
    x = rng.random((80, 2))
    y = np.sin(4 * (x[:, 0] - x[:, 1])) + 0.05 * rng.normal(size=80)
    along, across = np.array([1, -1]), np.array([1, 1])
    linear, diagonal = (Likelihood(each, x, y, 0.05).maximise()[1] for each in ("linear", "diagonal"))
    assert along @ linear @ along > 50 * across @ linear @ across
    assert along @ diagonal @ along == pytest.approx(across @ diagonal @ across)


@pytest.mark.parametrize(("metric", "factor"), [("l2", np.sqrt(2)), ("linf", 1)])
def test_the_adapter_states_the_regressors_own_band(rng, metric, factor):
    def regressor(spec):
        return GaussianProcessRegressor(RBF(spec.lengthscale), alpha=0.01, optimizer=None)

    x, y, query = rng.random((15, 3)), rng.random((15, 2)), rng.random(3)
    learner = from_sklearn(regressor, lambda delta: 1 / delta, metric=metric)(SPEC)
    estimate, epsilon = taught(learner, x, y).predict(query, 0, 0.5)
    (mean,), ((deviation, _),) = regressor(SPEC).fit(x, y).predict(query[None], return_std=True)
    assert estimate == pytest.approx(mean)
    assert epsilon == pytest.approx(4 * factor * deviation)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (from_sklearn(LinearRegression()), "return_std"),
        (from_sklearn("gp"), "needs `fit`"),
        (from_sklearn(BayesianRidge), "Call it"),
        (from_sklearn(BayesianRidge(), -1), "multiplier"),
        (from_sklearn(BayesianRidge(), metric="l1"), "l2 or linf"),
        (partial(Mlkr, growth=0.5), "growth"),
        (partial(Mlkr, rank="some"), "rank"),
        (partial(UnsupervisedReduction, width=0), "width"),
        (partial(PartialLeastSquares, rank=0), "rank"),
        (partial(LearnedGaussianProcess, structure="diag"), "diagonal"),
    ],
)
def test_bad_settings_are_named(build, cause):
    with pytest.raises(UsageError, match=cause):
        taught(build(SPEC), np.eye(3), np.eye(3)[:, :2]).predict(np.ones(3), 0, 0.1)


def test_a_rank_above_the_dimension_keeps_every_direction():
    spec = Spec(dim=1, out_dim=1, n_actions=1, noise_sd=0.0, lipschitz=1.0)
    learner = Mlkr(spec, rank=2)
    for state in np.linspace(0, 1, 41):
        learner.update([state], 0, [state])
    assert learner.predict([0.4], 0, 0.05)[0] == pytest.approx([0.4], abs=0.02)


def test_a_regressor_that_needs_two_samples_abstains_on_one(rng):
    learner, point = from_sklearn(ARDRegression())(SPEC), np.zeros(3)
    widths = []
    for _ in range(2):
        learner.update(rng.random(3), 0, rng.random(2))
        widths.append(learner.predict(point, 0, 0.05)[1])
    assert np.isfinite(widths).tolist() == [False, True]


def test_a_regressor_that_never_fits_is_an_error(rng):
    learner = from_sklearn(ARDRegression(max_iter=-1))(SPEC)
    for _ in range(20):
        learner.update(rng.random(3), 0, rng.random(2))
    with pytest.raises(ValueError, match="max_iter"):
        learner.predict(np.zeros(3), 0, 0.05)
