"""Counts, ridge regression, the KWIK learners and their combinators, on worlds built by hand."""

import math
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import binom

from kwikcheck.bounds.reading import parse_formula
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.learners.counts import Counts, FixedCounts
from kwikcheck.learners.kwik.abstaining import KwikCounts, KwikRidge, RidgeForEachOutput
from kwikcheck.learners.kwik.exact import Enumeration, ExactLinear, Memorisation
from kwikcheck.learners.kwik.partition import Coins, Dice, FactoredCounts, Partition
from kwikcheck.learners.kwik.printed_linear import PrintedLinearRegression
from kwikcheck.learners.kwik.sampling import Coin
from kwikcheck.learners.kwik.unions import Member, NoisyEnumeration, Union, UnionOfHalves
from kwikcheck.learners.products import L1, L2, LINF, OutputCombination
from kwikcheck.learners.ridge import Ridge
from kwikcheck.worlds.dbn import ring


def bound_of(learner, spec):
    return parse_formula(learner.claim.bound, vars(spec)).evaluate(vars(spec))


def play(learner, spec, inputs, mean, sample, order=2):
    """The number of abstentions, having checked every answer."""
    abstentions = 0
    for state, action in inputs:
        if answer := learner.predict(state, action, spec.delta):
            error = np.linalg.norm(np.ravel(answer[0] - mean(state, action)), order)
            assert error <= answer[1] + 1e-12 <= spec.eps + 2e-12
        else:
            abstentions += 1
            learner.update(state, action, sample(state, action))
    return abstentions


@pytest.mark.parametrize("learner", [Counts, FixedCounts])
@pytest.mark.parametrize("eps", [0.2, 0.7, 1.9])
def test_count_bounds_are_reached_to_one_step(learner, eps):
    spec = Spec(n_states=3, n_actions=2, delta=0.05, eps=eps)
    counts, mistakes = learner(spec), 0
    for _ in range(1000):
        mistakes += counts.predict(2, 1, 0.05)[1] >= eps
        counts.update(2, 1, 0)
    assert mistakes <= bound_of(learner, spec) / 6 <= mistakes + 1
    assert counts.predict(2, 1, 0.05)[0].tolist() == [1, 0, 0]
    assert counts.predict(2, 1, 0.001)[1] > counts.predict(2, 1, 0.05)[1]


def test_only_the_whole_run_radius_survives_a_whole_run_of_a_fair_coin():
    def chance_of_any_miss(learner):
        alive = np.ones(1)  # the law of the number of heads, over runs with no miss yet
        for n in range(1, 2001):
            learner.update(0, 0, 0)
            alive = np.convolve(alive, [0.5, 0.5])
            alive[np.abs(2 * np.arange(n + 1) / n - 1) > learner.predict(0, 0, 0.2)[1]] = 0
        return 1 - alive.sum()

    spec = Spec(n_states=2, n_actions=1)
    assert chance_of_any_miss(Counts(spec)) <= 0.2 / 2  # the two pairs share delta
    assert chance_of_any_miss(FixedCounts(spec)) > 0.2


def finite_world(hypotheses, eps=0.1):
    n_hypotheses, n_states, n_actions = hypotheses.shape
    sizes = {"n_hypotheses": n_hypotheses, "n_states": n_states, "n_actions": n_actions}
    return Spec(hypotheses=hypotheses, eps=eps, delta=0.05, **sizes), list(np.ndindex(n_states, n_actions))


@pytest.mark.parametrize("learner", [Memorisation, Enumeration, UnionOfHalves])
def test_noiseless_learners_keep_their_bound_and_reach_it(learner):
    rng, reached = np.random.default_rng(0), 0
    for hypotheses in (np.eye(6)[:, :, None], *rng.integers(5, size=(20, 6, 4, 2)) / 8):
        spec, inputs = finite_world(hypotheses)
        for truth in hypotheses:
            abstentions = play(learner(spec), spec, 2 * inputs, truth.item, truth.item)
            reached = max(reached, abstentions / bound_of(learner, spec))
    assert reached == 1


def test_union_drops_a_member_that_abstains_past_its_bound():
    spec, inputs = finite_world(np.zeros((1, 9, 1)))
    union = Union(spec, [Member(Memorisation, 3), Member(Enumeration, 0)])
    assert play(union, spec, inputs, lambda *_: 0.0, lambda *_: 0.0) == 3


def test_coin_takes_hoeffdings_count_at_the_delta_asked():
    spec = Spec(eps=0.1, delta=0.05)
    coin = Coin(spec)
    assert play(coin, spec, [(0, 0)] * 300, lambda *_: 1, lambda *_: 1) == 185
    assert 2 * binom.cdf(0.4 * 185, 185, 0.5) <= 0.05
    assert coin.predict(0, 0, 0.001) is None


@pytest.mark.parametrize(("learner", "steps"), [(Coins, 50), (NoisyEnumeration, 1500)])
def test_noisy_learners_find_each_truth(learner, steps):
    rng = np.random.default_rng(0)
    spec, inputs = finite_world(np.array([[0.0, 0.9], [0.3, 0.2], [0.95, 0.5]])[:, :, None], eps=0.6)
    for truth in spec.hypotheses:

        def label(state, action, truth=truth):
            return float(rng.random() < truth[state, action])

        abstentions = play(learner(spec), spec, 2 * steps * inputs, truth.item, label)
        assert 0 < abstentions <= bound_of(learner, spec) < 4 * steps


@pytest.mark.parametrize("learner", [Dice, KwikCounts])
def test_tabular_learners_abstain_as_often_as_their_bound(learner):
    rng, spec = np.random.default_rng(0), Spec(n_states=3, n_actions=2, eps=0.5, delta=0.05)
    laws = rng.dirichlet(np.ones(3), (3, 2))
    inputs = 100 * list(np.ndindex(3, 2))
    abstentions = play(
        learner(spec), spec, inputs, lambda *at: laws[at], lambda *at: rng.choice(3, p=laws[at]), 1
    )
    assert abstentions == bound_of(learner, spec)


def test_network_samples_follow_its_law():
    rng, world = np.random.default_rng(0), ring(n_factors=2, n_parents=2, n_actions=2, n_values=3)
    draws = np.array([world.sample((2, 1), 1, rng) for _ in range(5000)])
    assert np.bincount(draws @ [3, 1], minlength=9) / 5000 == pytest.approx(world.mean((2, 1), 1), abs=0.03)
    assert world.valid_input(*world.draw_input(rng))
    assert not world.valid_input((3, 0), 0)


def test_factored_counts_answer_states_never_seen():
    rng, world = np.random.default_rng(0), ring(n_factors=4, n_parents=1, n_actions=1, concentration=0.3)
    spec = Spec(**world.spec, eps=0.8, delta=0.05)
    learner, world_of = FactoredCounts(spec), (world.mean, lambda *at: world.sample(*at, rng), 1)
    assert 0 < play(learner, spec, 400 * [((0,) * 4, 0), ((1,) * 4, 0)], *world_of) <= bound_of(learner, spec)
    assert play(learner, spec, [(state, 0) for state in product((0, 1), repeat=4)], *world_of) == 0


@pytest.mark.parametrize("norm", [L1, L2, LINF])
def test_shares_of_eps_add_up_to_it(norm):
    assert norm.total([norm.share(0.3, 5)] * 5) == pytest.approx(0.3)
    assert norm.total([3, 4]) == pytest.approx(np.linalg.norm([3, 4], norm.power))


def linear_spec(**settings):
    defaults = {
        "n_actions": 1,
        "dim": 3,
        "out_dim": 2,
        "noise_sd": 0.1,
        "norm_bound": 2,
        "eps": 0.2,
        "delta": 0.05,
    }
    return Spec(**defaults | settings)


def unit_vectors(rng, count, dim):
    vectors = rng.standard_normal((count, dim))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_ridge_agrees_with_the_normal_equations():
    rng, learner = np.random.default_rng(0), Ridge(linear_spec(n_actions=2))
    (query, *states), samples = unit_vectors(rng, 301, 3), rng.standard_normal((300, 2))
    for state, sample in zip(states, samples, strict=True):
        learner.update(state, 1, sample)
    gram = 0.05**2 * np.eye(3) + np.transpose(states) @ states
    multiplier = 0.1 * math.sqrt(2 * np.linalg.slogdet(gram / 0.05**2)[1] + 2 * math.log(2 / 0.01)) + 0.1
    estimate, epsilon = learner.predict(query, 1, 0.01)
    assert estimate == pytest.approx(query @ np.linalg.solve(gram, np.transpose(states) @ samples))
    assert epsilon == pytest.approx(multiplier * math.sqrt(query @ np.linalg.solve(gram, query)))


@pytest.mark.parametrize(
    ("learner", "noise_sd"), [(ExactLinear, 0), (KwikRidge, 0), (KwikRidge, 0.1), (RidgeForEachOutput, 0.1)]
)
def test_linear_learners_keep_their_bound(learner, noise_sd):
    rng, spec = np.random.default_rng(0), linear_spec(noise_sd=noise_sd)
    matrix = 2 * unit_vectors(rng, 1, 6).reshape(2, 3)
    nearly_parallel = [np.array([1, 10.0**-power, 0]) / 2 for power in range(15, 0, -1)]
    inputs = [(state, 0) for state in (*nearly_parallel, *unit_vectors(rng, 500, 3))]

    def sample(state, action):
        return matrix @ state + noise_sd * rng.standard_normal(2)

    assert (
        3
        <= play(learner(spec), spec, inputs, lambda state, _: matrix @ state, sample)
        <= bound_of(learner, spec)
    )


def test_ridge_bound_is_above_the_fixed_point_that_it_approximates():
    spec, n = linear_spec(noise_sd=1, eps=0.2), np.arange(1, 10**6)
    gain = 3 * np.log1p(n / (0.25 * 3))
    multiplier = np.sqrt(2 * gain + 2 * math.log(20)) + 1
    largest = n[n * np.log1p((0.2 / multiplier) ** 2) <= gain].max()
    assert largest <= bound_of(KwikRidge, spec) <= 1.05 * largest


def test_printed_linear_regression_solves_least_squares_in_the_ball():
    rng, spec = np.random.default_rng(0), linear_spec(out_dim=1, norm_bound=1, eps=0.5)
    states, learner = unit_vectors(rng, 60, 3), PrintedLinearRegression(spec)
    labels = states @ [2, -1, 0]
    assert learner.predict(states[0], 0, 0.05) is None
    for state, label in zip(states, labels, strict=True):
        learner.update(state, 0, label)
    inside = {"type": "ineq", "fun": lambda w: 1 - w @ w}
    weights = minimize(
        lambda w: ((states @ w - labels) ** 2).mean(), np.zeros(3), constraints=inside, tol=1e-12
    ).x
    assert [learner.predict(axis, 0, 0.05)[0] for axis in np.eye(3)] == pytest.approx(weights, abs=1e-4)


@pytest.mark.parametrize("learner", [Counts, FixedCounts, KwikCounts, Dice])
def test_a_world_of_one_state_is_learned(learner):
    model = learner(Spec(n_states=1, n_actions=2, delta=0.05, eps=0.5))
    for _ in range(200):
        model.update(0, 1, 0)
    estimate, epsilon = model.predict(0, 1, 0.05)
    assert estimate.tolist() == [1]
    assert epsilon <= 0.5


def test_a_sample_inside_the_span_teaches_the_exact_learner_nothing():
    learner, weights = ExactLinear(Spec(eps=0.1, norm_bound=1, dim=2, out_dim=1)), np.array([[0.3], [-0.4]])
    for state in np.array([[0, 0], [0.6, 0.1], [0.6, 0.1], [0.2, 0.7], [0.5, -0.5]]):
        learner.update(state, 0, state @ weights)
    assert learner.predict(np.array([0.0, 1.0]), 0, 0.05)[0] == pytest.approx([-0.4])


class Bare:
    """Repeats its one label, with no epsilon, as the KWIK protocol allows."""

    def __init__(self, spec):
        self.label = None

    def predict(self, state, action, delta):
        return self.label

    def update(self, state, action, next_state):
        self.label = next_state


@pytest.mark.parametrize("label", [0.0, 0.3])
def test_combinators_take_parts_that_give_bare_estimates(label):
    spec = Spec(eps=0.1, delta=0.05)
    union, outputs = Union(spec, [Member(Bare, 1)] * 2), OutputCombination(spec, [Bare] * 2, L2)
    for learner, truth in ((union, label), (outputs, np.full(2, label))):
        assert learner.predict(0, 0, 0.05) is None
        learner.update(0, 0, truth)
        estimate, epsilon = learner.predict(0, 0, 0.05)
        assert np.array_equal(estimate, truth)
        assert epsilon == pytest.approx(0.1)


def test_a_partition_refuses_more_parts_than_share_its_delta():
    partition = Partition(Spec(eps=0.1, delta=0.05), Bare, n_parts=2)
    assert [partition.predict(state, 0, 0.05) for state in (0, 1, 0)] == [None] * 3
    with pytest.raises(UsageError, match="n_parts=2"):
        partition.predict(2, 0, 0.05)
