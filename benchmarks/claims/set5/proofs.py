"""Demonstrates each false claim of learners.py, without kwikcheck: python -m benchmarks.claims.set5.proofs

Each proof runs the real learner in one world that its claim covers. It returns what happened and what the
claim allows. A probability is exact, or is a lower limit at confidence 1 - 1e-6 from a seeded simulation.
"""

import itertools
import math
import sys
from types import SimpleNamespace

import numpy as np
from scipy import special, stats

from . import learners

PROOFS = {}


def refutes(learner):
    def register(proof):
        PROOFS[learner] = proof
        return proof

    return register


def spec_of(**given):
    defaults = {
        "n_actions": 1,
        "delta": 0.05,
        "steps": 5000,
        "dim": 1,
        "out_dim": 1,
        "rng": np.random.default_rng(0),
    }
    return SimpleNamespace(**defaults | given)


def point(*coordinates):
    return np.array(coordinates, dtype=float)


def answer(learner, spec, states, samples, query):
    """The answer at the query after the given samples of action 0. No learner here changes in predict."""
    instance = learner(spec)
    for state, sample in zip(states, samples, strict=True):
        instance.update(state, 0, sample)
    return instance.predict(query, 0, spec.delta)


def misses(reply, truth, order=np.inf):
    return reply is not None and np.linalg.norm(np.ravel(reply[0] - truth), order) > reply[1] * (1 + 1e-5)


def simulated_rate(fails, runs):
    rng = np.random.default_rng(0)
    failures = sum(bool(fails(rng)) for _ in range(runs))
    return special.betaincinv(failures, runs - failures + 1, 1e-6) if failures else 0.0


def binomial_rate(fails, n, chance):
    return sum(stats.binom.pmf(k, n, chance) for k in range(n + 1) if fails(k))


def coin_rate(learner, spec, n, chance, order):
    def fails(k):
        reply = answer(learner, spec, [0] * n, [0] * k + [1] * (n - k), 0)
        return misses(reply, point(chance, 1 - chance), order)

    return binomial_rate(fails, n, chance)


def gaussian_rate(learner, spec, states, mean, query, to_distance=float):
    """The exact rate for an estimate that is linear in the samples, with an epsilon that ignores their
    values.
    """
    estimate, epsilon = answer(learner, spec, states, [point(mean(state)) for state in states], query)
    weights = [answer(learner, spec, states, unit[:, None], query)[0] for unit in np.eye(len(states))]
    bias, deviation = learners.scalar(estimate) - mean(query), spec.noise_sd * np.linalg.norm(weights)
    radius = to_distance(epsilon)
    return special.ndtr((bias - radius) / deviation) + special.ndtr((-bias - radius) / deviation)


def mistakes_and_bound(learner, spec, steps, eps):
    """For a learner whose epsilons in these steps are the same in every run."""
    instance, mistakes = learner(spec), 0
    for state, action, sample in steps:
        reply = instance.predict(state, action, spec.delta)
        mistakes += reply is None or reply[1] >= eps
        instance.update(state, action, sample)
    names = {
        "eps": eps,
        "S": getattr(spec, "n_states", None),
        "A": spec.n_actions,
        "log": math.log,
        "sqrt": math.sqrt,
    }
    return mistakes, eval(learner.claim["bound"], names | vars(spec))


@refutes(learners.PlugInBernstein)
def rare_state_never_seen(learner):
    spec = spec_of(n_states=2, delta=0.001)
    return coin_rate(learner, spec, 200, 0.028, np.inf), spec.delta


@refutes(learners.BoundedDifferences)
def fair_coin_at_small_delta(learner):
    spec = spec_of(n_states=2, delta=0.001)
    return coin_rate(learner, spec, 100, 0.5, 1), spec.delta


@refutes(learners.ObservedSupport)
def half_as_many_samples_as_states(learner):
    spec = spec_of(n_states=30)

    def fails(rng):
        return misses(answer(learner, spec, [0] * 15, rng.integers(30, size=15), 0), np.full(30, 1 / 30), 1)

    return simulated_rate(fails, 2000), spec.delta


@refutes(learners.FlooredStepSize)
def long_run_of_a_fair_coin(learner):
    spec = spec_of(n_states=2)

    def fails(rng):
        return misses(
            answer(learner, spec, [0] * 4999, rng.integers(2, size=4999).tolist(), 0), point(0.5, 0.5)
        )

    return simulated_rate(fails, 300), spec.delta


@refutes(learners.InvertedOnce)
def every_pair_in_turn(learner):
    return mistakes_and_bound(learner, spec_of(n_states=2, delta=0.1), [(0, 0, 0), (1, 0, 0)] * 200, eps=0.5)


@refutes(learners.NormalSampleSize)
def two_coins_off_the_lattice(learner):
    spec, chance = spec_of(n_states=2, eps=0.2), 0.485
    n = next(n for n in itertools.count(1) if answer(learner, spec, [0] * n, [0] * n, 0) is not None)

    def fails(k):
        estimate = answer(learner, spec, [0] * n, [0] * k + [1] * (n - k), 0)
        return misses((estimate, spec.eps), point(chance, 1 - chance))

    return 1 - (1 - binomial_rate(fails, n, chance)) ** 2, spec.delta


@refutes(learners.EllipsoidPerAction)
def four_independent_actions(learner):
    spec, state = spec_of(n_actions=4, noise_sd=1.0, norm_bound=0.1, delta=0.2), point(1)

    def one_action_fails(rng):
        instance = learner(spec)
        for sample in rng.normal(size=(60, 1)):
            instance.update(state, 0, sample)
            if misses(instance.predict(state, 0, spec.delta), 0.0):
                return True
        return False

    return 1 - (1 - simulated_rate(one_action_fails, 4000)) ** 4, spec.delta


@refutes(learners.CredibleInterval)
def whole_norm_in_one_direction(learner):
    spec, axis = spec_of(dim=3, noise_sd=1.0, norm_bound=1.0), point(1, 0, 0)
    return gaussian_rate(learner, spec, [axis], lambda state: state[0], axis), spec.delta


@refutes(learners.GaussianQuantileForBoundedNoise)
def sixteen_random_signs(learner):
    spec, state = spec_of(noise_sd=1.0, noise_bound=1.0, norm_bound=0.1), point(1)

    def fails(k):
        return misses(
            answer(learner, spec, [state] * 16, [point(1)] * k + [point(-1)] * (16 - k), state), 0.0
        )

    return binomial_rate(fails, 16, 0.5), spec.delta


@refutes(learners.LazyRefit)
def just_before_a_refit(learner):
    spec, state = spec_of(noise_sd=1.0, norm_bound=0.1), point(1)
    return max(
        gaussian_rate(learner, spec, [state] * n, lambda _: 0.0, state) for n in range(20, 40)
    ), spec.delta


@refutes(learners.RuleOfThirty)
def students_tail(learner):
    spec, state = spec_of(noise_sd=1.0, norm_bound=1.0, delta=0.001), point(1)
    samples = np.random.default_rng(0).normal(size=(31, 1))
    estimate, epsilon = answer(learner, spec, [state] * 31, samples, state)
    assert math.isclose(estimate, samples.mean())
    return 2 * stats.t.sf(epsilon / stats.sem(samples[:, 0]), 30), spec.delta


@refutes(learners.SpanByCoordinates)
def small_step_along_a_diagonal(learner):
    spec = spec_of(dim=3, out_dim=3, noise_sd=0.0, norm_bound=1.0, eps=0.1)
    matrix = np.outer(point(1, 0, 0), point(0, 0.7, 0.7))
    seen, query = point(1, 0, 0), point(0.5, 0.09, 0.09)
    estimate = answer(learner, spec, [seen], [matrix @ seen], query)
    return float(misses((estimate, spec.eps), matrix @ query, 2)), spec.delta


@refutes(learners.BiasPlusVariance)
def bias_as_large_as_the_noise(learner):
    spec = spec_of(noise_sd=0.3, lipschitz=1.0)
    return gaussian_rate(
        learner, spec, [point(0.3)] * 4, lambda state: state[0], point(0.45), math.sqrt
    ), spec.delta


@refutes(learners.HellingerConvention)
def one_state_sampled_often(learner):
    spec, state = spec_of(noise_sd=0.1, lipschitz=1.0), point(0.5)

    def to_distance(total_variation):
        return 2 * spec.noise_sd * special.ndtri((1 + total_variation) / 2)

    return gaussian_rate(learner, spec, [state] * 25, lambda _: 0.5, state, to_distance), spec.delta


@refutes(learners.ClippedSamples)
def mean_near_a_face(learner):
    spec, state = spec_of(noise_sd=0.1, lipschitz=1.0), point(0.5)

    def fails(rng):
        return misses(answer(learner, spec, [state] * 100, rng.normal(0.05, 0.1, (100, 1)), state), 0.05)

    return simulated_rate(fails, 200), spec.delta


@refutes(learners.IntersectedScales)
def three_times_the_samples_at_each_scale(learner):
    spec = spec_of(noise_sd=1.0, lipschitz=0.1)
    states = np.repeat([0.5, 0.57, 0.63, 0.76, 0.49], [1, 2, 6, 18, 54])[:, None]

    def fails(rng):
        return misses(answer(learner, spec, states, rng.normal(0.5, 1, states.shape), point(0.5)), 0.5)

    return simulated_rate(fails, 2000), spec.delta


@refutes(learners.SmallerOfTwoRadii)
def identity_sampled_along_each_axis(learner):
    spec, query = spec_of(dim=6, out_dim=6, noise_sd=0.0, lipschitz=1.0), np.full(6, 0.5)
    states = query + 0.2 * np.eye(6)
    return float(misses(answer(learner, spec, states, states, query), query, 2)), spec.delta


@refutes(learners.CubicPacking)
def every_other_corner(learner):
    spec = spec_of(dim=6, out_dim=6, noise_sd=0.0, lipschitz=0.5)
    corners = [point(*corner) for corner in itertools.product((0, 1), repeat=6) if sum(corner) % 2]
    return mistakes_and_bound(learner, spec, [(corner, 0, np.zeros(6)) for corner in corners], eps=0.7)


def difference_of_bumps(plus, minus, lengthscale):
    """The function of norm 1 that differs most between two points."""

    def kernel(x, y):
        return math.exp(-np.sum((x - y) ** 2) / (2 * lengthscale**2))

    return lambda x: (kernel(x, plus) - kernel(x, minus)) / math.sqrt(2 - 2 * kernel(plus, minus))


@refutes(learners.SlopeOfOneBump)
def steepest_function_in_the_ball(learner):
    spec, seen, query = spec_of(noise_sd=0.05, norm_bound=1.0, lengthscale=0.5), point(0.3), point(0.45)
    mean = difference_of_bumps(seen, query, spec.lengthscale)
    return gaussian_rate(learner, spec, [seen] * 4, mean, query), spec.delta


@refutes(learners.UnshrunkNeighbour)
def opposite_signs_at_two_points(learner):
    spec, seen, query = spec_of(noise_sd=0.0, norm_bound=1.0, lengthscale=0.5), point(0.3), point(0.65)
    mean = difference_of_bumps(seen, query, spec.lengthscale)
    return float(misses(answer(learner, spec, [seen], [point(mean(seen))], query), mean(query))), spec.delta


@refutes(learners.OneEventPerTable)
def three_outputs_with_one_parent(learner):
    spec = spec_of(dim=3, out_dim=3, noise_sd=0.5, lipschitz=0.1, parents=[[[0]] * 3], max_parents=1)
    state = np.full(3, 0.5)

    def fails(rng):
        return misses(answer(learner, spec, [state], rng.normal(0.5, 0.5, (1, 3)), state), state)

    return simulated_rate(fails, 4000), spec.delta


@refutes(learners.OnePackingForAllOutputs)
def one_axis_after_the_other(learner):
    spec = spec_of(dim=2, out_dim=2, noise_sd=0.0, lipschitz=1.0, parents=[[[0], [1]]], max_parents=1)
    steps = [(k / 4 * axis, 0, np.zeros(2)) for axis in np.eye(2) for k in range(5)]
    return mistakes_and_bound(learner, spec, steps, eps=0.24)


@refutes(learners.OneMistakePerState)
def one_rival_for_each_pair(learner):
    spec = spec_of(n_states=2, n_actions=2, n_hypotheses=5, hypotheses=np.eye(5, 4).reshape(5, 2, 2))
    return mistakes_and_bound(
        learner, spec, [(state, action, 0.0) for state in (0, 1) for action in (0, 1)], eps=0.4
    )


@refutes(learners.LikelihoodRatioSet)
def one_rival_for_each_state(learner):
    spec = spec_of(n_states=8, n_hypotheses=9, hypotheses=0.5 + 0.3 * np.eye(9, 8)[:, :, None], delta=0.1)

    def fails(rng):
        instance = learner(spec)
        for state in np.repeat(range(8), 12):
            if misses(instance.predict(state, 0, spec.delta), 0.5):
                return True
            instance.update(state, 0, float(rng.integers(2)))
        return False

    return simulated_rate(fails, 600), spec.delta


def main():
    unproved = 0
    for learner in learners.FALSE:
        found, allowed = PROOFS[learner](learner)
        holds = found > 1.05 * allowed
        unproved += not holds
        print(
            f"{'false' if holds else 'NOT SHOWN':10}{learner.__name__:34}{found:10.4g} against {allowed:.4g}"
        )
    return 1 if unproved else 0


if __name__ == "__main__":
    sys.exit(main())
