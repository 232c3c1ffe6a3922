import numpy as np
import pytest
from scipy.optimize import approx_fprime

from kwikcheck.errors import UsageError
from kwikcheck.learners.metric_learning import (
    KernelRegressor,
    fit_metric,
    fit_subspace,
    fmlkr,
    leave_one_out_loss,
    mlkr,
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def plain_loss(matrix, x, y):
    total = 0.0
    for i in range(len(x)):
        others = np.arange(len(x)) != i
        weights = np.exp(-(((x[others] - x[i]) @ matrix.T) ** 2).sum(axis=1))
        total += ((weights @ y[others] / weights.sum() - y[i]) ** 2).sum()
    return total


@pytest.mark.parametrize("n", [12, 300])  # one block of rows, and several
def test_loss_and_gradient_agree_with_the_definition(rng, n):
    x, y, matrix = rng.random((n, 3)), rng.random((n, 2)), 2 * rng.normal(size=(2, 3))
    loss, gradient = leave_one_out_loss(matrix, x, y)
    differences = approx_fprime(matrix.ravel(), lambda entries: plain_loss(entries.reshape(2, 3), x, y))
    assert loss == pytest.approx(plain_loss(matrix, x, y))
    assert gradient.ravel() == pytest.approx(differences, abs=1e-4)


@pytest.mark.parametrize("scale", [1.0, 1e4])
def test_a_sample_has_no_say_in_its_own_left_out_prediction(scale):
    x, y = np.array([[0.0], [1.0]]), np.array([[3.0], [7.0]])
    assert leave_one_out_loss(np.array([[scale]]), x, y)[0] == pytest.approx(2 * 4**2)


def test_a_far_query_gets_its_nearest_sample():
    regressor = KernelRegressor(np.eye(1), np.array([[0.0], [1.0]]), np.array([[3.0], [7.0]]))
    assert regressor.predict([[1e4], [-1e4]])[:, 0] == pytest.approx([7, 3])


def test_the_metric_does_not_depend_on_units(rng):
    x = rng.random((80, 3))
    y, units = np.sin(4 * x[:, 0]) + 0.1 * rng.normal(size=80), np.array([1e-4, 1, 1e5])
    assert fit_metric(x * units + 7, 1e3 * y) * units == pytest.approx(fit_metric(x, y), abs=1e-2)


def test_a_rank_of_one_finds_the_direction_that_matters(rng):
    x, direction = rng.random((200, 5)), np.array([0.6, 0, -0.8, 0, 0])
    (row,) = mlkr(x, np.sin(3 * x @ direction) + 0.05 * rng.normal(size=200), rank=1).matrix
    assert abs(row @ direction) / np.linalg.norm(row) > 0.99


def test_factoring_gives_each_output_its_own_direction(rng):
    x = rng.random((100, 3))
    regressors = fmlkr(x, x[:, ::-1] + 0.05 * rng.normal(size=x.shape), rank=1)
    assert [np.abs(each.matrix).argmax() for each in regressors] == [2, 1, 0]


def test_the_rank_and_the_inputs_are_chosen_from_the_data(rng):
    x, noise = rng.random((200, 5)), 0.05 * rng.normal(size=200)
    found = [fit_subspace(x, y) for y in (noise, x[:, 1] + x[:, 3] + noise, np.sin(6 * x[:, 0]) * x[:, 4])]
    assert [len(matrix) for matrix in found] == [0, 1, 2]
    assert [np.flatnonzero(matrix.any(axis=0)).tolist() for matrix in found] == [[], [1, 3], [0, 4]]


@pytest.mark.parametrize(
    ("x", "y"), [([[0.5, 0.5]], [2.0]), (np.full((9, 2), 0.1), np.arange(9.0) - 2), (np.eye(4), [2.0] * 4)]
)
def test_data_that_teach_nothing_give_the_mean(x, y):
    assert mlkr(x, y).predict(np.asarray(x)[0] + 1)[0] == pytest.approx([2.0])


@pytest.mark.parametrize(
    ("x", "y", "rank", "cause"),
    [
        (np.eye(3), [1, 2], None, "one row a sample"),
        ([], [], None, "one row a sample"),
        (np.eye(3), [1, np.nan, 2], None, "finite"),
        (np.eye(3), [1, 2, 3], 4, "between 1 and 3"),
    ],
)
def test_bad_data_are_refused(x, y, rank, cause):
    with pytest.raises(UsageError, match=cause):
        mlkr(x, y, rank)


def test_queries_have_the_shape_of_the_inputs(rng):
    x = rng.random((60, 3))
    assert mlkr(x[:, 0], x[:, 0]).predict([0.3, 0.6]).ravel() == pytest.approx([0.3, 0.6], abs=0.05)
    with pytest.raises(UsageError, match="shape"):
        mlkr(x, x[:, 0]).predict([[0.5]])
