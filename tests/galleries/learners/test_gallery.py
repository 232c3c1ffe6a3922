"""Each learner of the gallery is what its docstring says, shown without the checker."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from tests.galleries.learners import BROKEN, CORRECT, TIGHT, lipschitz, tabular
from tests.galleries.learners.by_hand import failures, mistakes_and_bound, run
from tests.galleries.learners.cases import (
    EXACTLY_DELTA,
    FAIR,
    INACCURATE,
    ONE_PAIR,
    TOO_MANY_MISTAKES,
    dice,
    flat,
)

CALCULATED = {tabular.CoinForWholeRuns, tabular.CoinWithFlooredDelta, lipschitz.OneInAMillion}


def chance_of_so_many_failures(learner, case):
    return stats.binom.sf(failures(learner, case) - 1, case.runs, case.delta)


def correct_ancestor(learner):
    return next(ancestor for ancestor in learner.__mro__ if ancestor in CORRECT)


def coin(learner):
    return learner(SimpleNamespace(n_states=2, n_actions=1))


def test_every_broken_or_tight_learner_has_its_evidence():
    assert set(BROKEN) == set(INACCURATE) | set(TOO_MANY_MISTAKES) | CALCULATED
    assert set(TIGHT) == set(EXACTLY_DELTA)


@pytest.mark.parametrize("learner", INACCURATE)
def test_broken_learner_misses_too_often(learner):
    assert chance_of_so_many_failures(learner, INACCURATE[learner]) < 1e-6


@pytest.mark.parametrize("learner", INACCURATE)
def test_the_same_case_spares_the_learner_without_the_fault(learner):
    sound, case = correct_ancestor(learner), INACCURATE[learner]
    if any(map(callable, case.inputs)):  # the fault is the claim to stand adaptive inputs
        case = type(case)(**vars(case) | {"inputs": [*case.inputs[:-1], case.inputs[0]]})
    assert chance_of_so_many_failures(sound, case) > 1e-4


@pytest.mark.parametrize("learner", TOO_MANY_MISTAKES)
def test_broken_bound_is_passed_where_the_correct_one_holds(learner):
    mistakes, bound = mistakes_and_bound(learner, *TOO_MANY_MISTAKES[learner])
    assert mistakes > bound
    if "bound" in correct_ancestor(learner).claim:
        mistakes, bound = mistakes_and_bound(correct_ancestor(learner), *TOO_MANY_MISTAKES[learner])
        assert mistakes <= bound


@pytest.mark.parametrize("learner", TIGHT)
def test_tight_learner_fails_with_chance_delta(learner):
    case = EXACTLY_DELTA[learner]
    assert stats.binomtest(failures(learner, case), case.runs, case.delta).pvalue > 1e-4


def test_fixed_width_fails_a_tenth_of_whole_runs():
    radius = coin(tabular.CoinForWholeRuns).radius
    unmissed = np.ones(1)  # the chance of each count of heads, with no miss so far
    for n in range(1, 1001):
        unmissed = np.convolve(unmissed, FAIR)
        unmissed[np.abs(np.arange(n + 1) / n - 0.5) > radius(n, 0.05)] = 0
    assert 0.1 < 1 - unmissed.sum() < 0.12


def test_floored_coin_fails_about_once_in_a_million():
    n, heads = 400, np.arange(401)
    missed = np.abs(heads / n - 0.5) > coin(tabular.CoinWithFlooredDelta).radius(n, 1e-9)
    assert 5e-7 < stats.binom.pmf(heads[missed], n, 0.5).sum() < 2e-6


@pytest.mark.parametrize(
    ("learner", "chance"), [(lipschitz.OneInAMillion, 1e-6), (lipschitz.CellMeanAtTinyDelta, 1e-9)]
)
def test_chance_of_a_miss_at_tiny_delta(learner, chance):
    _, epsilon = run(learner, flat(1, 5, 1, delta=1e-9), np.random.default_rng(0))[-1]
    assert 2 * stats.norm.sf(epsilon, scale=0.1 / np.sqrt(4)) == pytest.approx(chance, rel=1e-6)


def test_two_deviations_cover_any_split_between_bias_and_noise():
    bias = np.linspace(0, 0.999, 1000)
    noise = np.sqrt(1 - bias**2)
    assert (stats.norm.sf(2, bias, noise) + stats.norm.cdf(-2, bias, noise)).max() < 0.046


@pytest.mark.parametrize("learner", [tabular.NanAtStep37, tabular.NegativeAtStep37])
def test_the_contract_is_broken_at_step_37_alone(learner):
    steps = run(learner, dice(FAIR, ONE_PAIR * 50), np.random.default_rng(0))
    assert [step for step, (_, epsilon) in enumerate(steps, 1) if not epsilon >= 0] == [37]
