import itertools
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from quantecon.markov import DiscreteDP
from scipy.sparse import csr_array

from kwikcheck.errors import UsageError
from kwikcheck.planning import exact, iterative
from kwikcheck.planning.mdp import MDP, NotConverged
from kwikcheck.worlds.finite import classic, generated

SOLVERS = {
    "solve": iterative.solve,
    "synchronous": iterative.value_iteration,
    "gauss-seidel": partial(iterative.value_iteration, order="gauss-seidel"),
    "prioritised": partial(iterative.value_iteration, order="prioritised"),
    "modified": iterative.modified_policy_iteration,
    "policy": exact.policy_iteration,
}
MDPS = {
    "dense": generated.random_mdp(12, 3).mdp,
    "sparse": generated.random_mdp(40, 3, branching=2).mdp,
    "grid": generated.grid(7).mdp,
    "costs": MDP(generated.grid(5).mdp.matrix, generated.grid(5).mdp.rewards - 1),
    "river": classic.river_swim().mdp,
}
each_solver = pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)


def quantecon_values(mdp, gamma):
    return DiscreteDP(mdp.rewards, mdp.transitions, gamma).solve("policy_iteration").v


@each_solver
@pytest.mark.parametrize("mdp", MDPS.values(), ids=MDPS)
@pytest.mark.parametrize("tolerance", [1e-6, 0.5])
def test_values_are_within_the_stated_error_of_quantecons(solver, mdp, tolerance):
    truth = quantecon_values(mdp, 0.99)
    solution = solver(mdp, 0.99, tolerance=tolerance)
    assert solution.error_bound <= tolerance
    assert np.abs(solution.values - truth).max() <= solution.error_bound + 1e-11
    assert np.abs(solution.q_values - mdp.q_values(truth, 0.99)).max() <= solution.error_bound + 1e-11


@each_solver
def test_stopping_is_worth_the_same_as_an_absorbing_state(solver):
    whole = generated.random_mdp(6, 2).mdp
    transitions, rewards = whole.transitions.copy(), whole.rewards.copy()
    transitions[-1], rewards[-1] = np.eye(6)[-1], 0
    stopping = MDP(csr_array(transitions[:-1, :, :-1].reshape(10, 5)), rewards[:-1], terminating=True)
    truth = quantecon_values(MDP(transitions, rewards), 0.95)[:-1]
    assert solver(stopping, 0.95).values == pytest.approx(truth, abs=1e-6)


@each_solver
@pytest.mark.parametrize(("reward", "gamma"), [(0.0, 0.9), (1.0, 0.0), (1.0, 0.999)])
def test_one_state_is_a_geometric_series(solver, reward, gamma):
    assert solver(MDP([[[1.0]]], [[reward]]), gamma).values == pytest.approx([reward / (1 - gamma)])


@each_solver
def test_a_discount_within_rounding_of_one_gives_the_value_or_an_error(solver):
    with pytest.raises(NotConverged, match="error bound"):
        solver(MDPS["river"], 1 - 1e-12, max_iterations=50)
    with pytest.raises(UsageError, match="gamma"):
        solver(MDPS["river"], 1.0)


@pytest.mark.parametrize("name", ["dense", "sparse"])
@pytest.mark.parametrize("unit", [1e-60, 1.0, 1e60])
def test_sweeps_in_single_precision_lose_no_digits_at_any_scale(name, unit):
    mdp, truth = MDPS[name], quantecon_values(MDPS[name], 0.9)
    solution = iterative.solve(mdp.with_rewards(unit * mdp.rewards), 0.9, tolerance=1e-12 * unit)
    assert solution.iterations < 15
    assert solution.values / unit == pytest.approx(truth, abs=2e-12, rel=0)


@each_solver
@pytest.mark.parametrize("gamma", [0.999, 0.9999])
def test_the_error_bound_covers_the_rounding_of_row_sums(solver, gamma):
    solution = solver(MDP([[[0.9, 0.1]], [[0.1, 0.9]]], np.ones((2, 1))), gamma)
    truth = 1 / (1 - Fraction(gamma) * (Fraction(0.9) + Fraction(0.1)))
    assert abs(Fraction(solution.values[0]) - truth) <= solution.error_bound


def test_running_out_of_iterations_raises():
    with pytest.raises(NotConverged, match="after 3 iterations"):
        iterative.value_iteration(MDPS["river"], 0.99, max_iterations=3)


def test_a_warm_start_is_used():
    solved = iterative.solve(MDPS["grid"], 0.99, tolerance=1e-9)
    assert iterative.solve(MDPS["grid"], 0.99, start=solved.values).iterations == 1


def test_backward_induction_finds_the_best_of_all_plans():
    mdp = generated.random_mdp(2, 2, seed=3).mdp
    plans = itertools.product(range(2), repeat=6)
    best = np.max([exact.evaluate_episode(mdp, np.eye(2)[list(plan)].reshape(3, 2, 2)) for plan in plans], 0)
    assert exact.backward_induction(mdp, 3).values[0] == pytest.approx(best)


def test_the_gain_of_a_periodic_chain():
    swap = MDP([[[0.0, 1.0]], [[1.0, 0.0]]], [[1.0], [0.0]])
    assert exact.optimal_gain(swap).gain == pytest.approx(0.5)
    assert exact.diameter(swap) == pytest.approx(1)


def test_a_gain_that_depends_on_the_start_is_refused():
    apart = MDP([[[1.0, 0.0]], [[0.0, 1.0]]], [[1.0], [0.0]])
    assert exact.diameter(apart) == np.inf
    with pytest.raises(NotConverged, match="every state can reach"):
        exact.optimal_gain(apart)


@pytest.mark.parametrize(
    ("transitions", "rewards", "cause"),
    [
        ([[[0.5]]], [[0.0]], "state 0, action 0 sum to 0.5"),
        ([[[np.nan]]], [[0.0]], "found nan"),
        ([[1.0]], [[0.0]], "must have shape"),
        ([[[1.0]]], [[np.inf]], "finite"),
    ],
)
def test_a_bad_mdp_names_its_fault(transitions, rewards, cause):
    with pytest.raises(UsageError, match=cause):
        MDP(transitions, rewards)


def test_a_gain_lost_to_rounding_is_not_blamed_on_reachability():
    transitions, rewards = [[[0.3, 0.7]], [[0.6, 0.4]]], np.array([[1e12], [0.0]])
    with pytest.raises(NotConverged, match="rounding leaves an error"):
        exact.optimal_gain(MDP(transitions, rewards))
    assert exact.optimal_gain(MDP(transitions, rewards), tolerance=1).gain == pytest.approx(6e12 / 13)
    with pytest.raises(NotConverged, match="every state can reach"):
        exact.optimal_gain(MDP([[[1.0, 0.0]], [[0.0, 1.0]]], rewards))
