import numpy as np
import pytest

from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.learners.heuristic.cell_averager import CellAverager
from kwikcheck.learners.heuristic.contract import BallLearner, CellLearner, TreeLearner
from kwikcheck.learners.heuristic.factored import LearnedMetrics, on_parents
from kwikcheck.learners.heuristic.kernel_sum import KernelSum
from kwikcheck.learners.heuristic.nearest import NearestKernel
from kwikcheck.learners.heuristic.regressor import Shape
from kwikcheck.learners.heuristic.tree import UncertaintyTree
from kwikcheck.planning.grid import Grid

SHAPE, DELTA = Shape(dim=2, out_dim=2, n_actions=2), 0.1
INPUTS, TARGETS, QUERIES = np.random.default_rng(0).random((3, 200, 2))
LINE = Shape(1, 1, 2)


def taught(regressor, inputs=INPUTS, targets=TARGETS):
    for point, target in zip(np.array(inputs), np.array(targets, dtype=float), strict=True):
        regressor.add(point, 0, target)
    return regressor


def first_action(regressor, queries=QUERIES):
    means, errors = regressor.estimate(np.array(queries), DELTA)
    return means[::2], errors[::2]


def algorithm_5(inputs, targets, query, width, c_t):
    distances = ((inputs - query) ** 2).sum(axis=1)
    best = None, np.inf
    for count in range(1, 21):
        near = distances.argsort()[:count]
        weights = np.exp(-distances[near] / width**2)
        loss = np.sqrt(np.log(2 / DELTA) * (weights**2).sum() / (2 * weights.sum() ** 2))
        loss += c_t * distances[near].mean()
        if loss > best[1]:
            break
        best = weights @ targets[near] / weights.sum(), loss
    return best


def test_nearest_kernel_follows_algorithm_5():
    means, errors = first_action(taught(NearestKernel(SHAPE, 0.2, 30)), QUERIES[:30])
    for query, mean, error in zip(QUERIES, means, errors, strict=False):
        expected_mean, loss = algorithm_5(INPUTS, TARGETS, query, 0.2, 30)
        assert (*mean, error) == pytest.approx((*expected_mean, loss))


def test_a_factored_output_is_regressed_on_its_parents_alone():
    means, errors = first_action(
        taught(on_parents(SHAPE, [[[1], [0, 1]], [[0], [0]]], 0.2, 30)), QUERIES[:10]
    )
    for query, mean, error in zip(QUERIES, means, errors, strict=False):
        first, first_loss = algorithm_5(INPUTS[:, 1:], TARGETS[:, 0], query[1:], 0.2, 30)
        second, second_loss = algorithm_5(INPUTS, TARGETS[:, 1], query, 0.2, 30)
        assert (*mean, error) == pytest.approx((first, second, max(first_loss, second_loss)))


def test_a_learned_metric_is_used_at_unit_scale():
    regressor = taught(LearnedMetrics(SHAPE, lambda inputs, output: np.array([[30.0, 40.0]]), 0.2, 30))
    direction = np.array([[0.6], [0.8]])
    mean, loss = algorithm_5(INPUTS @ direction, TARGETS, QUERIES[0] @ direction, 0.2, 30)
    means, errors = first_action(regressor, QUERIES[:1])
    assert (*means[0], errors[0]) == pytest.approx((*mean, loss))


def test_kernel_sum_and_ball_follow_their_equations():
    distances = ((QUERIES[:, None] - INPUTS) ** 2).sum(axis=2)
    weights = np.exp(-distances / 0.1**2)
    means, errors = first_action(taught(KernelSum(SHAPE, 0.1, 5)))
    assert means == pytest.approx(weights @ TARGETS / weights.sum(axis=1, keepdims=True), abs=1e-5)
    assert np.array_equal(errors == 0, weights.sum(axis=1) > 5)
    _, errors = first_action(taught(KernelSum(SHAPE, 0.01, 5, radius=0.1)))
    assert np.array_equal(errors == 0, (distances <= 0.1**2).sum(axis=1) > 5)


def test_cell_averager_follows_equations_6_1_and_6_3():
    inside = (INPUTS >= 0.5).all(axis=1)
    means, errors = first_action(taught(CellAverager(SHAPE, 0.5, 3, printed=True)), [[1.0, 0.7]])
    assert means[0] == pytest.approx(TARGETS[inside].mean(axis=0))
    assert errors[0] == pytest.approx(np.sqrt(np.log(20) / 2) / inside.sum() + 3 * 0.5)


@pytest.mark.parametrize(
    "regressor",
    [
        NearestKernel(SHAPE, 0.2, 100),
        KernelSum(SHAPE, 0.1, 2),
        CellAverager(SHAPE, 0.2),
        UncertaintyTree(SHAPE),
        on_parents(SHAPE, [[[1], [0, 1]], [[1], [0]]], 0.2, 100),
        LearnedMetrics(SHAPE, lambda inputs, output: np.array([[output.mean(), 0.3]]), 0.2, 100),
    ],
    ids=lambda regressor: type(regressor).__name__,
)
def test_tracked_estimates_equal_fresh_ones(regressor):
    points = Grid(7, 2).points
    changes, means, errors = regressor.track(points, DELTA), np.zeros((98, 2)), np.full(98, np.inf)
    for step, (point, target) in enumerate(zip(INPUTS, TARGETS, strict=True)):
        regressor.add(point, step % 3 // 2, target)
        if step % 9 == 4:
            pairs, new_means, new_errors = changes()
            means[pairs], errors[pairs] = new_means, new_errors
            fresh_means, fresh_errors = regressor.estimate(points, DELTA)
            np.testing.assert_allclose(means, fresh_means)
            np.testing.assert_allclose(errors, fresh_errors)


SKEWED = [[0.1], [0.2], [0.3], [0.35], [0.9]], [[1], [2], [3], [4], [10]]


def test_a_tree_splits_at_the_midpoint_or_the_median():
    means, _ = first_action(taught(UncertaintyTree(LINE, 4), *SKEWED), [[0.25], [0.4], [0.6]])
    assert means[:, 0] == pytest.approx([2.5, 2.5, 10])
    means, _ = first_action(taught(UncertaintyTree(LINE, 4, split="median"), *SKEWED), [[0.25], [0.4]])
    assert means[:, 0] == pytest.approx([1.5, 17 / 3])


def test_a_trees_errors_follow_equations_6_5_and_6_6():
    inputs, targets = SKEWED[0] + [[0.6], [0.7], [0.05]], SKEWED[1] + [[0]] * 3  # 8 samples, so τ = 1/2
    _, errors = taught(UncertaintyTree(LINE, 4), inputs, targets).estimate(np.array([[0.8]]), DELTA)
    assert errors == pytest.approx([(1 - 3 / 4) * 0.5**2 / 0.5, np.inf])
    tree = taught(UncertaintyTree(LINE, 4, "visits", c_t=2), inputs, targets)
    tree.add(np.array([0.1]), 1, np.array([0.0]))
    assert first_action(tree, [[0.8]])[1][0] == pytest.approx(1 / 4 + 2 * 0.5**2 + np.sqrt(np.log(4) / 3))


def test_linear_leaves_recover_a_plane():
    slopes = np.array([[2.0, -1.0], [0.5, 3.0]])
    means, _ = first_action(taught(UncertaintyTree(SHAPE, 40, leaves="linear"), INPUTS, INPUTS @ slopes + 1))
    assert means == pytest.approx(QUERIES @ slopes + 1, abs=5e-3)


@pytest.mark.parametrize("split", ["midpoint", "median"])
def test_one_repeated_input_does_not_grow_a_tree_for_ever(split):
    tree = taught(UncertaintyTree(LINE, 2, split=split), [[0.3]] * 1000, [[0], [1]] * 500)
    assert tree.n_nodes < 100
    assert first_action(tree, [[0.3]])[0][0, 0] == pytest.approx(0.5, abs=0.01)


def test_the_learner_contract():
    spec = Spec(dim=1, out_dim=1, n_actions=2, lipschitz=1.0, eps=0.2)
    ball, cells = BallLearner(spec, threshold=1), CellLearner(spec, side=0.5)
    for sample in (0.2, 0.4):
        assert ball.predict([0.3], 1, DELTA) is None
        ball.update([0.3], 1, sample)
        cells.update([0.3], 1, sample)
    assert ball.predict([0.3], 1, DELTA) == (pytest.approx([0.3]), 0.2)
    assert cells.predict([0.1], 1, DELTA)[1] == pytest.approx((np.sqrt(np.log(20) / 4) + 0.5) ** 2)
    assert cells.predict([0.1], 0, DELTA)[1] == np.inf
    with pytest.raises(UsageError, match="median"):
        TreeLearner(spec, split="medain")
