"""Every world and input meets its family's assumptions, by the definitions and not by the construction."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.claim import Problem, resolve
from kwikcheck.checks.learner.metrics import Distance
from kwikcheck.checks.learner.simplifying import simplifications
from kwikcheck.strategies import worlds
from kwikcheck.worlds.families.base import ACTIONS, SPREADS, Start, first_equal
from kwikcheck.worlds.families.noise import Categorical, Gaussian, Tilt, TwoPoint
from kwikcheck.worlds.families.registry import FAMILIES

seeded = settings(max_examples=40, derandomize=True, database=None, deadline=None)
few = settings(seeded, max_examples=20, phases=[Phase.generate])  # each example is forty worlds
ROUNDING = 1e-12


def searched(family, **ranges):
    """The worlds that a search can come to from one start: by mutation, by a model's worst truth,
    by an edit.
    """
    problem = Problem(None, {}, resolve({}, {"family": family, "metric": "l2", "settings": ranges}), 30)
    space = Accuracy(problem).space

    def reached(scenario, seed):
        rng, found = np.random.default_rng(seed), [scenario.world]
        for _ in range(25):
            scenario = space.vary(scenario, rng)
            found.append(scenario.world)
            assert scenario.counts.min() >= 1 and scenario.length <= scenario.steps <= 5000
            assert 0.001 <= scenario.delta <= 0.5
        world = scenario.world
        found += problem.family.most_misleading(world, rng.standard_normal(world.means.shape))
        found += [edits[0](scenario).world for edits in simplifications(space, scenario) if edits]
        found.append(problem.family.everywhere(world, 40, rng))
        for each in found:
            assert all(low <= each.spec[name] <= high for name, (low, high) in space.searched.items())
            assert 0 <= each.actions.min() <= each.actions.max() < each.spec["n_actions"]
            assert each.means == pytest.approx(each.means[first_equal(each)], abs=ROUNDING)
        return found

    return st.builds(reached, space.strategy(), st.integers(0, 99))


def by_action(worlds):
    """(spec, action, states, means) for each action of each world."""
    for world in worlds:
        for action in set(world.actions.tolist()):
            yield (
                world.spec,
                action,
                world.states[world.actions == action],
                world.means[world.actions == action],
            )


@few
@given(searched("tabular"))
def test_searched_tabular_truths_are_laws(worlds):
    for spec, _, states, laws in by_action(worlds):
        assert 0 <= states.min() <= states.max() < spec["n_states"] == laws.shape[1]
        assert laws.min() >= 0 and laws.sum(axis=1) == pytest.approx(1, abs=ROUNDING)


@few
@given(searched("lipschitz") | searched("lipschitz", out_dim=(1, 3), noise="bounded"))
def test_searched_lipschitz_means_keep_their_slope(worlds):
    for spec, _, states, means in by_action(worlds):
        assert states.shape[1] == spec["dim"] and means.shape[1] == spec["out_dim"]
        assert min(states.min(), means.min()) >= 0 and max(states.max(), means.max()) <= 1
        assert (distances(means) <= spec["lipschitz"] * distances(states) + ROUNDING).all()


@few
@given(searched("factored"))
def test_searched_factored_means_keep_their_slope_in_their_parents(worlds):
    for spec, action, states, means in by_action(worlds):
        assert means.min() >= 0 and means.max() <= 1 and len(spec["parents"][action]) == means.shape[1]
        for output, parents in enumerate(spec["parents"][action]):
            assert 1 <= len(parents) <= spec["max_parents"]
            assert (
                distances(means[:, [output]]) <= spec["lipschitz"] * distances(states[:, parents]) + ROUNDING
            ).all()


def assert_within_norm(gram, values, norm, slack):
    """Some function of that norm has these values just if norm²·K − vv′ has no negative eigenvalue."""
    assert np.linalg.eigvalsh(gram - values @ values.T / norm**2).min() >= -slack * len(gram)


@few
@given(searched("linear"))
def test_searched_linear_means_come_from_a_matrix_of_bounded_norm(worlds):
    for spec, _, states, means in by_action(worlds):
        matrix = np.linalg.lstsq(states, means, rcond=1e-7)[0]
        assert np.linalg.norm(states, axis=1).max() <= 1
        assert states @ matrix == pytest.approx(means, abs=2e-6 * spec["norm_bound"])
        assert np.linalg.norm(matrix) <= spec["norm_bound"] * (1 + 1e-7)


@few
@given(searched("rkhs"))
def test_searched_rkhs_outputs_have_bounded_norm(worlds):
    for spec, _, states, means in by_action(worlds):
        gram = np.exp(-(distances(states) ** 2) / (2 * spec["lengthscale"] ** 2))
        for output in means.T:
            assert_within_norm(gram, output[:, None], spec["norm_bound"], 1e-8)


@few
@given(searched("finite"))
def test_a_searched_finite_truth_is_among_the_hypotheses(worlds):
    for world in worlds:
        table = world.spec["hypotheses"]
        assert table.shape == tuple(world.spec[name] for name in ("n_hypotheses", "n_states", "n_actions"))
        assert table.min() >= 0 and table.max() <= 1
        assert (table[:, world.states, world.actions] == world.means[:, 0]).all(axis=1).any()


@few
@given(searched("linear", noise="bounded"))
def test_searched_bounded_noise_has_mean_zero_and_keeps_its_bound(worlds):
    for world in worlds[::8]:
        coin = FAMILIES["linear"].coin(
            replace(world, spec=world.spec | {"out_dim": 1}, means=0 * world.means[:, :1])
        )
        noise = FAMILIES["linear"].draw(world, np.arange(len(world)), np.random.default_rng(0)) - world.means
        assert (
            np.abs(noise).max() <= world.spec["noise_bound"] + ROUNDING == world.spec["noise_sd"] + ROUNDING
        )
        assert np.isclose(noise[:, :, None], coin.labels[:, None, :, 0], atol=ROUNDING).any(axis=2).all()
        tails, heads = coin.labels[:, :, 0].T
        assert coin.chances * heads + (1 - coin.chances) * tails == pytest.approx(0, abs=ROUNDING)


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
def test_rkhs_means_have_bounded_norm_beyond_their_inputs_too(world):
    states, action = states_in_cube(world), world.inputs[-1][1]
    gram = np.exp(-(distances(states) ** 2) / (2 * world.spec["lengthscale"] ** 2))
    for output in np.array([world.mean(state, action) for state in states]).T:
        assert_within_norm(gram, output[:, None], world.spec["norm_bound"], 1e-8)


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
    rng, marked = np.random.default_rng(0), np.arange(5, 40)
    tilt, seen = Tilt(noise, [drift, drift / 2], False, marked), np.ones(40, bool)
    runs = [tilt.draw(rng) for _ in range(6000)]
    weights = np.array([tilt.weights(draws, seen, np.array([35]))[0] for draws in runs])
    values = weights * [event(draws[:30]) for draws in runs]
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


def test_a_made_up_input_lies_on_the_linear_map_of_the_others_even_when_some_were_dropped():
    family, rng = FAMILIES["linear"], np.random.default_rng(0)
    values = {"dim": 2, "n_actions": 1, "norm_bound": 1.0, "noise": "none"}
    whole = family.start(values, Start(12, SPREADS[0], ACTIONS[0], family.truths[0]), rng)
    wanted = rng.standard_normal((12, 2)) * np.append(1e-6, np.ones(11))[:, None]
    whole = family.legal(replace(whole, states=rng.random((12, 2)) / 2, wanted=wanted, strength=1.0))
    for world in (whole, whole.take(slice(1, None))):
        state = family.aim(world, np.ones(len(world)), rng.standard_normal(world.means.shape))
        assert state is not None or world is not whole
        if state is not None:
            matrix = np.linalg.lstsq(world.states, world.means)[0]
            truth = family.truth_at(world, state[None], world.actions[-1:])[0]
            assert np.abs(truth - state @ matrix).max() < ROUNDING
