"""The corrected kernel learners, against brute force over the samples."""

import math

import numpy as np
import pytest
from scipy.special import erf

from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.learners.cells import DyadicCells
from kwikcheck.learners.factored_regression import FactoredKernelRegression, PrintedFactoredKernelRegression
from kwikcheck.learners.kernel_regression import KernelRegression
from kwikcheck.learners.printed_kernel_regression import NeighbourLoss, PrintedKernelRegression

KERNELS = {
    "gaussian": lambda u, w: np.exp(-(u**2) / w**2) / (w * math.sqrt(2 * math.pi)),
    "uniform": lambda u, w: (u <= w) / (2 * w),
    "triangle": lambda u, w: (w - u) * (u <= w),
    "cosine": lambda u, w: math.pi / (4 * w) * np.cos(math.pi * u / (2 * w)) * (u <= w),
}


def spec_of(**settings):
    return Spec(
        **{"n_actions": 1, "dim": 1, "out_dim": 1, "noise_sd": 0.1, "lipschitz": 1, "delta": 0.05} | settings
    )


def in_cube(states, query, level):
    def corner(x):
        return np.minimum(np.floor(x * 2**level), 2**level - 1)

    return (corner(states) == corner(query)).all(axis=1)


@pytest.mark.parametrize("dim", [1, 3])
def test_cells_summarise_every_sample_of_each_cube(dim):
    rng = np.random.default_rng(dim)
    states = np.where(
        rng.random((400, dim)) < 0.3, rng.choice([0, 0.5, 1], (400, dim)), rng.random((400, dim))
    )
    samples, actions = rng.random((400, 2)), rng.integers(2, size=400)
    cells, deepest = DyadicCells(2, dim, 2, crowding=0.05), 0
    for t, query in enumerate(states):
        for level, (count, spread, *mean) in enumerate(cells.around(query, actions[t])):
            inside = in_cube(states[:t], query, level) & (actions[:t] == actions[t])
            assert count == inside.sum()
            assert spread**2 == pytest.approx(((states[:t][inside] - query) ** 2).sum(axis=1).mean())
            assert mean == pytest.approx(samples[:t][inside].mean(axis=0))
            deepest = max(deepest, level)
        cells.add(query, actions[t], samples[t])
    assert deepest >= 3


def test_the_level_chosen_has_the_least_radius_at_the_delta_asked():
    rng, spec = np.random.default_rng(0), spec_of(dim=2, out_dim=3, n_actions=2, noise_sd=0.02)
    states, learner = rng.random((500, 2)), KernelRegression(spec)
    for state in states:
        learner.update(state, 1, rng.random(3))
    for query, delta in zip(rng.random((60, 2)), np.geomspace(0.5, 1e-30, 60), strict=True):
        radii = []
        for level in range(8):
            if (inside := in_cube(states, query, level)).any():
                spread = math.sqrt(((states[inside] - query) ** 2).sum(axis=1).mean())
                point = {"n": int(inside.sum()), "spread": spread, "level": level, "delta": delta}
                radii.append(formula_of("ckwik-kr.radius").evaluate(vars(spec) | point))
        assert learner.predict(query, 1, delta)[1] == pytest.approx(min(radii))
    assert learner.predict(states[0], 0, 0.05)[1] == math.sqrt(3) / 2


def test_mixture_radius_is_crossed_less_than_delta_but_not_by_much():
    n = np.arange(1, 501)
    errors = (
        np.linalg.norm(np.random.default_rng(0).standard_normal((1000, 500, 2)).cumsum(axis=1), axis=2) / n
    )
    radius = formula_of("mixture.radius").over_arrays(n=n, noise_sd=1, out_dim=2, delta=0.2)
    assert 0.05 < (errors > radius).any(axis=1).mean() < 0.2


@pytest.mark.parametrize("out_dim", [1, 6, 50])
@pytest.mark.parametrize("delta", [0.9, 0.05, 1e-20])
def test_mixture_samples_is_enough_and_nearly_the_fewest(out_dim, delta):
    settings, eps = {"noise_sd": 1, "out_dim": out_dim, "delta": delta}, np.geomspace(1e-3, 1e3, 400)
    n = formula_of("mixture.samples").over_arrays(eps=eps, **settings)
    assert (formula_of("mixture.radius").over_arrays(n=n, **settings) < eps).all()
    fewer = np.floor(0.95 * n - 1)
    radius = formula_of("mixture.radius").over_arrays(n=fewer[fewer > 0], **settings)
    assert (radius >= eps[fewer > 0]).all()


def stated(learner, states):
    epsilons = []
    for state in states:
        epsilons.append(learner.predict(state, 0, 0.05)[1])
        learner.update(state, 0, 0.5)
    return np.array(epsilons)


@pytest.mark.parametrize(
    "settings", [{"lipschitz": 0.1, "noise_sd": 0.5}, {}, {"noise_sd": 0}, {"dim": 2, "noise_sd": 0.02}]
)
def test_mistake_bound_holds_and_is_nearly_reached(settings):
    spec = spec_of(**settings)
    rng, eps = np.random.default_rng(0), np.geomspace(0.02, 0.49, 60)
    bound = formula_of("ckwik-kr.mistakes").over_arrays(eps=eps, **vars(spec))
    reached = 0
    for states in (rng.random((2000, spec.dim)), rng.integers(5, size=(2000, spec.dim)) / 4):
        mistakes = (stated(KernelRegression(spec), states)[:, None] >= eps).sum(axis=0)
        assert (mistakes <= bound).all()
        reached = max(reached, (mistakes / bound).max())
    assert reached > 3.0**-spec.dim  # the bound allows for inputs at opposite corners of every cube


def test_mistake_bound_has_the_minimax_order():
    def bound(eps):
        return formula_of("ckwik-kr.mistakes").evaluate(vars(spec_of(dim=3)) | {"eps": eps})

    assert math.log2(bound(2**-40) / bound(2**-30)) / 10 == pytest.approx(3 + 2, abs=0.1)


def test_without_noise_the_certificate_is_exact_on_a_cone():
    learner = KernelRegression(spec_of(noise_sd=0))
    learner.update([0.4], 0, 0.1)
    estimate, epsilon = learner.predict([0.3], 0, 0.05)
    assert (estimate[0], epsilon) == pytest.approx((0.1, 0.1))


def printed_answer(states, samples, query, kernel, greedy):
    order = np.argsort(np.linalg.norm(states - query, axis=1))
    distances = np.linalg.norm(states - query, axis=1)[order]
    k, c = KERNELS[kernel](distances, 0.4), np.arange(1, len(states) + 1)
    loss = (
        np.sqrt(math.log(2 / 0.1) * (k**2).cumsum() / (2 * k.cumsum() ** 2)) + 9 * (distances**2).cumsum() / c
    )
    count = 1 + (np.argmax(np.diff(loss) > 0) if greedy else loss.argmin())
    return np.average(samples[order[:count]], axis=0, weights=k[:count]), loss[count - 1]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("search", ["greedy", "exact"])
def test_printed_learner_follows_equations_4_3_to_4_7(kernel, search):
    rng = np.random.default_rng(0)
    states, samples = rng.random((2, 80, 2))
    learner = PrintedKernelRegression(spec_of(dim=2, out_dim=2, lipschitz=3), kernel, 0.4, search)
    for state, sample in zip(states, samples, strict=True):
        learner.update(state, 0, sample)
    for query in rng.random((40, 2)):
        estimate, loss = printed_answer(states, samples, query, kernel, search == "greedy")
        answer = learner.predict(query, 0, 0.1)
        assert (*answer[0], answer[1]) == pytest.approx((*estimate, 0.01 * loss))


def test_printed_learner_is_far_off_after_one_sample():
    learner = PrintedKernelRegression(spec_of(noise_sd=0.01))
    learner.update([0.5], 0, 0.5)
    median_l1 = 2 * erf(0.6745 / (2 * math.sqrt(2)))
    assert learner.predict([0.5], 0, 0.05)[1] == pytest.approx(1e-4 * math.sqrt(math.log(40) / 2))
    assert learner.predict([0.5], 0, 0.05)[1] < median_l1 / 1000


def test_printed_learner_claims_nothing_outside_its_kernel():
    learner = NeighbourLoss(spec_of(), kernel="triangle", width=0.1)
    learner.update([0.0], 0, 0.3)
    assert learner.predict([0.9], 0, 0.05)[1] == math.inf


@pytest.mark.parametrize("params", [{"kernel": "box"}, {"search": "best"}, {"width": 0}])
def test_bad_parameters_are_refused(params):
    with pytest.raises(UsageError, match=next(iter(params))):
        NeighbourLoss(spec_of(), **params)


@pytest.mark.parametrize(
    ("factored", "scalar", "order"),
    [
        (FactoredKernelRegression, KernelRegression, 2),
        (PrintedFactoredKernelRegression, PrintedKernelRegression, 1),
    ],
)
def test_factored_learner_regresses_each_output_on_its_parents(factored, scalar, order):
    rng, parents = np.random.default_rng(0), [[[0], [1]], [[2], [0]]]
    whole = factored(spec_of(dim=3, out_dim=2, n_actions=2, parents=parents))
    parts = [scalar(spec_of(n_actions=2)) for _ in range(2)]
    for state, sample in zip(rng.random((100, 3)), rng.random((100, 2)), strict=True):
        whole.update(state, 1, sample)
        for part, own, label in zip(parts, parents[1], sample, strict=True):
            part.update(state[own], 1, label)
    query = rng.random(3)
    answers = [part.predict(query[own], 1, 0.05) for part, own in zip(parts, parents[1], strict=True)]
    estimate, epsilon = whole.predict(query, 1, 0.1)
    assert estimate == pytest.approx([answer[0][0] for answer in answers])
    assert epsilon == pytest.approx(np.linalg.norm([answer[1] for answer in answers], order))
