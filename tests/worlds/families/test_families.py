"""Every world and input meets its family's assumptions, by the definitions and not by the construction."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from scipy import integrate, stats

from kwikcheck.checks.learner.metrics import Distance
from kwikcheck.strategies import worlds
from kwikcheck.worlds.families.noise import Categorical, Gaussian, Tilt, TwoPoint

seeded = settings(max_examples=60, derandomize=True, database=None, deadline=None)
ROUNDING = 1e-12


def states_in_cube(world):
    """The world's own inputs, their neighbours, and others."""
    rng, own = np.random.default_rng(0), np.array([state for state, _ in world.inputs])
    assert own.shape[1] == world.spec["dim"] and own.min() >= 0 and own.max() <= 1
    assert all(0 <= action < world.spec["n_actions"] for _, action in world.inputs)
    near = np.clip(own[:4] + 0.003 * rng.standard_normal(own[:4].shape), 0, 1)
    return np.vstack([own[:4], near, rng.random((4, own.shape[1]))])


def distances(points):
    return np.linalg.norm(points[:, None] - points[None], axis=2)


@seeded
@given(worlds("tabular"))
def test_tabular_truths_are_laws_and_samples_lie_in_their_support(world):
    rng = np.random.default_rng(0)
    for state, action in world.inputs:
        assert 0 <= state < world.spec["n_states"] and 0 <= action < world.spec["n_actions"]
        law = world.mean(state, action)
        assert law.min() >= 0 and law.sum() == pytest.approx(1) and law[world.sample(state, action, rng)] > 0


@seeded
@given(worlds("lipschitz") | worlds("lipschitz", out_dim=(1, 3)))
def test_lipschitz_means_are_lipschitz_and_in_the_cube(world):
    states = states_in_cube(world)
    for action in range(world.spec["n_actions"]):
        means = np.array([world.mean(state, action) for state in states])
        assert means.shape[1] == world.spec["out_dim"] and means.min() >= 0 and means.max() <= 1
        assert (distances(means) <= world.spec["lipschitz"] * distances(states) + ROUNDING).all()


@seeded
@given(worlds("factored"))
def test_factored_outputs_are_lipschitz_in_their_parents_alone(world):
    states = states_in_cube(world)
    for action, graph in enumerate(world.spec["parents"]):
        means = np.array([world.mean(state, action) for state in states])
        assert means.min() >= 0 and means.max() <= 1
        for output, parents in enumerate(graph):
            assert 1 <= len(parents) <= world.spec["max_parents"]
            allowed = world.spec["lipschitz"] * distances(states[:, parents])
            assert (distances(means[:, [output]]) <= allowed + ROUNDING).all()


@seeded
@given(worlds("linear"))
def test_linear_means_come_from_a_matrix_of_bounded_norm(world):
    for state, action in world.inputs:
        matrix = np.array([world.mean(axis, action) for axis in np.eye(world.spec["dim"])]).T
        assert np.linalg.norm(state) <= 1 and np.linalg.norm(matrix) <= world.spec["norm_bound"]
        assert world.mean(state, action) == pytest.approx(matrix @ state, abs=ROUNDING)


@seeded
@given(worlds("rkhs"))
def test_rkhs_norms_are_within_the_bound_in_exact_arithmetic(world):
    centres, weights = world.world.truth["centres"], world.world.truth["weights"].tolist()

    def f(x):
        squares = (mpmath.fsum((mpmath.mpf(a) - b) ** 2 for a, b in zip(x, c, strict=True)) for c in centres)
        return mpmath.fdot(
            weights, [mpmath.exp(-s / 2 / mpmath.mpf(world.spec["lengthscale"]) ** 2) for s in squares]
        )

    with mpmath.workdps(40):
        assert mpmath.fdot(weights, [f(centre) for centre in centres]) <= world.spec["norm_bound"] ** 2
        state, factors = states_in_cube(world)[-1], world.world.truth["factors"]
        assert np.abs(factors).max() <= 1
        assert world.mean(state, world.inputs[0][1]) * (-1) ** (
            world.inputs[0][1] in world.world.truth["mirrored"]
        ) == pytest.approx(float(f(state)) * factors, abs=1e-8)


@seeded
@given(worlds("finite"))
def test_the_finite_truth_is_among_the_hypotheses(world):
    table = world.spec["hypotheses"]
    assert table.shape == tuple(world.spec[name] for name in ("n_hypotheses", "n_states", "n_actions"))
    assert table.min() >= 0 and table.max() <= 1
    assert any(all(h[pair] == world.mean(*pair) for pair in world.inputs) for h in table)


@settings(seeded, max_examples=25)
@given(
    worlds("tabular")
    | worlds("lipschitz")
    | worlds("linear", noise="bounded")
    | worlds("rkhs", noise="none")
    | worlds("finite", noise="bernoulli")
)
def test_samples_average_to_the_mean(world):
    rng, (state, action), spec = np.random.default_rng(0), world.inputs[-1], world.spec
    samples = np.array([world.sample(state, action, rng) for _ in range(400)])
    noise = (samples if "noise" in spec else np.eye(spec["n_states"])[samples]) - world.mean(state, action)
    assert np.abs(noise.mean(axis=0)).max() <= 5 * spec.get("noise_sd", 0.5) / 20 + ROUNDING
    assert np.abs(noise).max() <= spec.get("noise_bound", np.inf) + ROUNDING
    if spec.get("noise") == "gaussian":
        assert noise.std() == pytest.approx(spec["noise_sd"], rel=0.2)


@pytest.mark.parametrize(
    ("noise", "drift", "event", "chance"),
    [
        (Gaussian(0.1, 1), 0.9, lambda d: abs(d.sum()) > 0.1 * 5 * 30**0.5, 2 * stats.norm.sf(5)),
        (Gaussian(2, 3), 0.9, lambda d: (d.sum(axis=0) ** 2).sum() > 4 * 30 * 28, stats.chi2.sf(28, 3)),
        (TwoPoint(1, 0.05, 1), 0.8, lambda d: (d > 0).sum() >= 10, stats.binom.sf(9, 30, 0.05)),
        (
            Categorical(np.array([0.2, 0, 0.3, 0.5])),
            0.8,
            lambda d: (d == 2).sum() > 20,
            stats.binom.sf(20, 30, 0.3),
        ),
    ],
)
def test_weighted_tilted_runs_give_the_true_chance_of_a_rare_event(noise, drift, event, chance):
    rng, marked = np.random.default_rng(0), np.arange(40) >= 5
    tilt, seen = Tilt(noise, [drift, drift / 2], False, marked), np.ones(40, bool)
    runs = [tilt.draw(rng) for _ in range(6000)]
    weights = np.array([tilt.weights(draws, seen, np.array([35]))[0] for draws in runs])
    values = weights * [event(draws[5:35]) for draws in runs]
    assert chance < 1e-4 and stats.sem(values) < chance / 6
    assert abs(values.mean() - chance) < 4 * stats.sem(values)
    assert abs(weights.mean() - 1) < 4 * stats.sem(weights) and weights.max() <= 8


def test_l1_between_gaussians_is_the_integral():
    exact, _ = integrate.quad(
        lambda x: abs(stats.norm.pdf(x, 0, 0.3) - stats.norm.pdf(x, 0.5, 0.3)), -4, 4, points=[0.25]
    )
    difference = np.array([0.3, -0.4])
    assert Distance("l1", 0.3)(difference) == pytest.approx(exact) == 2 * Distance("tv", 0.3)(difference)
    plain = [Distance(metric)(difference) for metric in ("l1", "tv", "l2", "l2-squared", "linf")]
    assert plain == pytest.approx([0.7, 0.35, 0.5, 0.25, 0.4])
