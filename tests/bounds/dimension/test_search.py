"""The search against the definition, and against classes whose dimension is known."""

from itertools import combinations, permutations, product

import numpy as np
import pytest

import kwikcheck
from kwikcheck.bounds.dimension import gaps
from kwikcheck.bounds.dimension.eluder import eluder_dimension
from kwikcheck.bounds.dimension.witness import Step, Witness, is_independent
from kwikcheck.runtime.interpreting import Interpreter


def dimension(values, eps, **options):
    result = kwikcheck.eluder(values, eps, **options)
    assert result.exact and result.dimension == result.upper == len(result.witness)
    return result.dimension


def squared_gaps(values):
    values = values.reshape(*values.shape[:2], -1)
    return np.array([((f - g) ** 2).sum(axis=1) for f, g in combinations(values, 2)])


def by_orderings(values, eps):
    """For whole numbers, where half-way levels are all that matter."""
    table, best = squared_gaps(values), 0
    for level in np.unique(table[table > eps**2]) - 0.5:
        for order in permutations(range(table.shape[1])):
            ordered = table[:, order]
            independent = ((ordered.cumsum(axis=1) - ordered <= level) & (ordered > level)).any(axis=0)
            best = max(best, int(independent.cumprod().sum()))
    return best


def by_subsets(values, eps):
    table, best = squared_gaps(values), 0
    bits = 1 << np.arange(table.shape[1])
    members = (np.arange(2 * bits[-1])[:, None] & bits) > 0
    sums, sizes = members @ table.T, members.sum(axis=1)
    for gap in np.unique(table[table > eps**2]):
        sets, size = np.array([0]), -1
        while len(sets):
            rows, inputs = np.nonzero((sums[sets] < gap).astype(float) @ (table >= gap))
            size, sets = sizes[sets[0]], np.unique(sets[rows] | bits[inputs])
        best = max(best, size)
    return best


@pytest.mark.parametrize("seed", range(25))
def test_small_classes_agree_with_all_orderings(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(rng.integers(2, 5), size=(rng.integers(2, 7), rng.integers(1, 6), 1 + seed % 2))
    eps = rng.choice([0.5, 1, 2])
    assert dimension(values, eps) == by_orderings(values, eps)


DRAWS = {
    "binary": lambda rng, shape: rng.integers(2, size=shape),
    "sparse": lambda rng, shape: rng.integers(1, 3, size=shape) * (rng.random(shape) < 0.25),
    "digits": lambda rng, shape: rng.integers(5, size=shape),
    "normal": lambda rng, shape: rng.normal(size=shape),
    "heavy": lambda rng, shape: np.exp(2 * rng.normal(size=shape)),
    "vectors": lambda rng, shape: rng.integers(3, size=(*shape, 2)),
}


@pytest.mark.parametrize("kind", DRAWS)
@pytest.mark.parametrize("seed", range(6))
def test_larger_classes_agree_with_a_sweep_over_subsets(kind, seed):
    values = DRAWS[kind](np.random.default_rng(seed), (3 + seed, 11))
    assert dimension(values, 0.5) == by_subsets(values, 0.5)


@pytest.mark.parametrize("kind", DRAWS)
def test_the_interpreted_search_finds_the_same_witness(kind):
    values = DRAWS[kind](np.random.default_rng(0), (5, 10)).reshape(5, 10, -1).astype(float)
    compiled, interpreted, given_up = (
        eluder_dimension(values, 0.5, np.random.default_rng(0), interpreter=each)
        for each in (None, Interpreter(seconds=100), Interpreter(seconds=1e-4))
    )
    assert compiled == interpreted == given_up


def test_classes_with_a_known_dimension():
    cube = np.array(list(product([0, 1], repeat=4)))
    assert dimension(np.eye(9), 0.5) == 8
    assert dimension(np.tri(81, 80, -1), 0.5) == 80
    assert dimension(cube, 0.5) == 4
    assert dimension(cube @ cube.T % 2, 0.5) == 4
    assert dimension(cube, 1) == dimension([[1, 2, 3]], 0.1) == 0


def test_a_geometric_class_needs_no_zero_gaps():
    scales = 2.0 ** np.arange(40)
    assert dimension(np.outer(np.append(1.5 / scales, 0), scales), 1) == 40


@pytest.mark.parametrize("offset", [0, 0.3, 1e6])
def test_ties_in_decimals_stay_ties(offset):
    assert dimension(np.round(np.array([[0.0], [0.1]]) + offset, 1), 0.1) == 0
    whole = np.random.default_rng(0).integers(6, size=(5, 9))
    assert dimension(np.round(whole / 10 + offset, 1), 0.2) == by_subsets(whole, 2)


@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600])
def test_the_scale_does_not_matter(scale):
    assert dimension(np.eye(5) * scale, scale / 2) == 4


def test_a_spent_budget_gives_bounds_and_the_same_ones_again():
    values = np.random.default_rng(1).normal(size=(6, 22))
    first, second = (kwikcheck.eluder(values, 0.1, budget=1) for _ in range(2))
    assert not first.exact and first.witness == second.witness
    assert first.dimension <= dimension(values, 0.1) <= first.upper


def test_with_too_many_pairs_only_a_sound_bound_is_exact(monkeypatch):
    values = np.random.default_rng(2).integers(2, size=(40, 16))
    truth = dimension(values, 0.5)
    monkeypatch.setattr(gaps, "MAX_GAPS", 2000)
    result = kwikcheck.eluder(values, 0.5)
    assert result.dimension <= truth < result.upper == 16 and not result.exact
    assert dimension(np.tri(31, 30, -1), 0.5) == 30


def test_the_verifier_rejects_wrong_witnesses():
    values = np.tri(4, 3, -1)[:, :, None]
    steps = [Step(0, 0, 1), Step(1, 1, 2), Step(2, 2, 3)]
    assert is_independent(values, Witness(steps, 0.5))
    assert not is_independent(values, Witness(steps, 1.0))
    assert not is_independent(values, Witness([*steps, steps[0]], 0.5))
    assert not is_independent(values, Witness([steps[0], Step(1, 0, 2)], 0.5))


def test_the_curve_agrees_with_single_values():
    values = np.random.default_rng(3).integers(6, size=(6, 8))
    curve = kwikcheck.eluder(values, 0.5, curve=True).curve
    assert [point.dimension for point in curve] == [by_subsets(values, point.eps) for point in curve]
    assert curve[-1].dimension == 0 < curve[0].dimension
