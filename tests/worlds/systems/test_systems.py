"""Exact values, posteriors and confidence sets, each against an independent calculation."""

from itertools import product

import numpy as np
import pytest
from scipy.linalg import solve_discrete_are
from scipy.optimize import minimize

import kwikcheck
from kwikcheck.agents.posterior.agents import UcrlEluder
from kwikcheck.function_classes.finite import FiniteClass
from kwikcheck.function_classes.model import Model
from kwikcheck.planning.riccati import evaluate_gains, optimal_gains
from kwikcheck.worlds.systems.registry import SYSTEMS, from_tables, make_system


def test_riccati_approaches_the_stationary_solution():
    rng = np.random.default_rng(0)
    drift, control = rng.normal(size=(3, 3)), rng.normal(size=(3, 2))
    values = evaluate_gains(drift, control, 0.3, 1.0, optimal_gains(drift, control, 0.3, 200))
    stationary = solve_discrete_are(drift, control, np.eye(3), 0.3 * np.eye(2))
    np.testing.assert_allclose(values.matrices[0], stationary, rtol=1e-8)


@pytest.mark.parametrize("name", SYSTEMS)
def test_exact_values_agree_with_simulated_returns(name):
    system, rng = make_system(name), np.random.default_rng(0)
    truth, policy = system.draw(rng), system.plan(system.draw(rng))[0]
    returns = np.array([system.play(truth, policy, rng).rewards.sum() for _ in range(3000)])
    value = system.start_value(system.evaluate(truth, policy))
    assert abs(returns.mean() - value) < 4.5 * returns.std() / np.sqrt(len(returns))
    assert value <= system.optimal_value(truth) + 1e-12


@pytest.mark.parametrize("name", SYSTEMS)
def test_the_split_of_the_regret_adds_up(name):
    log = kwikcheck.run_psrl(name, episodes=20)
    terms = (log.bellman_error + log.martingale).sum(axis=1)
    np.testing.assert_allclose(log.imagined - log.actual, terms, atol=1e-12)
    assert np.abs(log.bellman_error).max() > 1e-4


def test_the_martingale_terms_have_mean_zero():
    sums = np.array(
        [kwikcheck.run_psrl("tabular", episodes=3, seed=seed).martingale.sum() for seed in range(200)]
    )
    assert 0 < abs(sums.mean()) < 4 * sums.std() / np.sqrt(len(sums))


def test_linear_quadratic_states_stay_in_their_ball():
    system = make_system("linear-quadratic", dim=3)
    log = kwikcheck.run_psrl(system, episodes=100)
    assert np.linalg.norm(log.data.next_states, axis=2).max() < system.state_bound
    assert all(np.linalg.norm(model.transitions, 2) <= 0.9 for model in log.models)


def test_a_finite_posterior_follows_bayes_rule():
    posterior = FiniteClass(np.array([[[0.2, 0.8]], [[0.6, 0.4]], [[0.0, 1.0]]])).posterior()
    posterior.update(np.array([0]), np.array([[1.0, 0.0]]))
    rng = np.random.default_rng(0)
    shares = np.bincount([posterior.sample(rng) for _ in range(4000)], minlength=3) / 4000
    np.testing.assert_allclose(shares, [0.25, 0.75, 0], atol=0.03)


def test_finite_sets_agree_with_their_definition():
    system = make_system("finite")
    log = kwikcheck.run_psrl(system, episodes=30, radius="2")
    for functions, observed, truth, sets in zip(
        system.classes, log.data.observed, log.truth, log.sets, strict=True
    ):
        for episode in (1, 7, 29):
            seen = functions.table[:, log.data.inputs[:episode]]
            fit = seen[np.square(seen - observed[:episode]).sum(axis=(1, 2, 3)).argmin()]
            distances = np.square(seen - fit).sum(axis=(1, 2, 3))
            kept = functions.table[distances <= 2][:, log.data.inputs[episode]]
            widths = np.linalg.norm(kept[:, None] - kept, axis=3).max(axis=(0, 1))
            assert sets.distance[episode] == pytest.approx(distances[truth])
            np.testing.assert_allclose(sets.widths[episode], widths)


@pytest.mark.parametrize("episode", [2, 520])
def test_linear_sets_agree_with_an_optimiser(episode):
    system = make_system("linear", noise_sd=3.0)
    log, features = kwikcheck.run_psrl(system, episodes=521, radius="1"), system.classes[0].features
    seen, paid = features[log.data.inputs[:episode].ravel()], log.data.rewards[:episode].ravel()
    ball = {"type": "ineq", "fun": lambda theta: 1 - theta @ theta}
    fit = minimize(
        lambda theta: np.mean((seen @ theta - paid) ** 2), np.zeros(3), constraints=ball, tol=1e-13
    ).x
    distance = np.sum((seen @ (fit - log.truth.rewards[:, 0])) ** 2)
    assert log.sets[0].distance[episode] == pytest.approx(distance, rel=1e-3)
    near = {"type": "ineq", "fun": lambda theta: 1 - np.sum((seen @ (theta - fit)) ** 2)}
    query = features[log.data.inputs[episode, 0]]
    ends = [minimize(side.__matmul__, fit, constraints=[ball, near]).fun for side in (query, -query)]
    assert -sum(ends) <= log.sets[0].widths[episode, 0] <= -3 * sum(ends)


def test_ucrl_eluder_starts_from_the_best_model_and_stays_optimistic():
    system = make_system("finite")
    best = max(system.optimal_value(Model(*pair)) for pair in product(range(8), repeat=2))
    assert system.optimal_value(UcrlEluder(system, None).choose()) == best
    for seed in range(5):
        log = kwikcheck.run_psrl(system, "ucrl-eluder", episodes=200, seed=seed)
        assert (log.imagined >= log.optimal - 1e-12).all()
        assert log.regret[-20:].mean() < 0.05


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make_system("lineer"), "Did you mean 'linear'"),
        (lambda: make_system("linear", dims=2), "Did you mean 'dim'"),
        (lambda: make_system("finite", n_states=2.5), "whole number from 2 to 30"),
        (lambda: from_tables(np.zeros((1, 2, 1)), np.ones((1, 2, 1, 2)), 3, 0.1), "sum to 2"),
        (lambda: kwikcheck.run_psrl("linear", "ucrl-eluder"), "finite classes only"),
        (lambda: kwikcheck.run_psrl(radius="1/steps"), "never fall"),
        (lambda: kwikcheck.check_psrl(links=["widths"]), "Unknown link"),
        (lambda: kwikcheck.check_psrl(runs=10**6), "limited to"),
        (lambda: kwikcheck.check_psrl("linear", links=["lipschitz"], runs=1), "Nothing to check"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(kwikcheck.UsageError, match=message):
        call()
