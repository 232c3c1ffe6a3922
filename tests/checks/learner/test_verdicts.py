"""A quick, seeded slice of benchmarks/gallery.py, and the other verdicts."""

import time
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

import kwikcheck
from examples.my_learner import Counts
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.claim import Problem, resolve
from kwikcheck.checks.learner.mistakes import Mistakes
from kwikcheck.checks.learner.scenario import Scenario
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.checks.learner.witness import describe
from kwikcheck.worlds.families.base import World
from tests.galleries.learners import CORRECT, TIGHT, UNTESTABLE, finite, linear, lipschitz, rkhs, tabular

ONE_PAIR = {"n_states": 2, "n_actions": 1}


@pytest.mark.parametrize(
    "learner",
    [
        tabular.WeissmanForAdaptiveInputs,
        tabular.Wald,
        tabular.CoinBoundOneShort,
        tabular.KnownTooSoon,
        lipschitz.NoiseTenPercentShort,
        lipschitz.SlopeTenPercentShort,
        lipschitz.IgnoresDeltaOfTheCall,
        lipschitz.AssumesUniformNoise,
        linear.LeastSquaresForAdaptiveInputs,
        rkhs.LengthscaleNotSquared,
        finite.EnumerationWithHalvingBound,
    ],
)
def test_broken_learners_are_refuted(learner):
    result = kwikcheck.check(learner, budget=2_000_000)
    assert result.verdict == "refuted"
    (part,) = [part for part in result.parts if part.verdict == "refuted"]
    for witness in (part.smallest, part.worst):
        assert witness.evidence.log_wealth >= -np.log(witness.evidence.alpha) > -np.log(1e-6)
        assert (
            any(witness.trace.misses) if part.name == "accuracy" else witness.trace.mistakes > witness.bound
        )


@pytest.mark.parametrize("learner", CORRECT[::3])
def test_correct_learners_are_not(learner):
    assert kwikcheck.check(learner, budget=40_000).verdict == "not_refuted"


def test_tight_learners_are_accused_at_most_alpha_of_the_time():
    checks = [(learner, seed) for learner in TIGHT for seed in range(3)]
    verdicts = [kwikcheck.check(each, alpha=0.05, budget=8000, seed=seed).verdict for each, seed in checks]
    assert verdicts.count("refuted") <= binom.isf(0.01, len(checks), 0.05)
    assert verdicts.count("not_refuted") > len(checks) / 2


def test_a_failure_of_one_in_a_million_is_found_and_measured():
    rate = kwikcheck.check(lipschitz.OneInAMillion, budget=500_000).parts[0].worst.evidence.rate
    assert rate.sampling != "plain" and rate.allowed == 1e-9
    assert rate.lower <= 1e-6 and rate.estimate == pytest.approx(1e-6, rel=0.5)


def test_a_refutation_says_which_weaker_readings_survive():
    result = kwikcheck.check(tabular.CoinForWholeRuns, inputs="fixed", budget=1_000_000)
    assert result.verdict == "refuted"
    assert [(r.scope, r.inputs, r.verdict) for r in result.parts[0].readings] == [
        ("step", "fixed", "not_refuted")
    ]


def test_algorithm_5_falls_in_three_steps():
    assert kwikcheck.check("ckwik-kr-printed", budget=100_000).parts[0].smallest.steps <= 3


def test_the_corrected_kernel_regression_stands_and_a_lower_bound_falls():
    easy = {"dim": 1, "n_actions": 1, "steps": (1, 1000)}
    result = kwikcheck.check("ckwik-kr", scope="run", settings=easy, budget=100_000)
    assert [part.verdict for part in result.parts] == ["not_refuted"] * 2
    assert result.parts[1].worst.bound < result.parts[1].worst.steps
    lowered = kwikcheck.check("ckwik-kr", bound="ckwik-kr.mistakes/3", settings=easy, budget=300_000)
    assert lowered.parts[1].verdict == "refuted"


def test_what_could_not_have_failed_is_inconclusive():
    assert "with no data at all" in kwikcheck.check(UNTESTABLE[0], budget=20_000).summary
    huge = kwikcheck.check("counts", bound="1e9", budget=40_000)
    assert [part.verdict for part in huge.parts] == ["not_refuted", "inconclusive"]
    assert (huge.verdict, huge.exit_code) == ("inconclusive", 3)
    assert kwikcheck.check("counts", budget=30).verdict == "inconclusive"


def test_a_constant_bound_falls_one_step_later():
    witness = kwikcheck.check(tabular.AlwaysInfiniteWithBound, budget=200_000).parts[1].smallest
    assert witness.steps == witness.trace.mistakes == 101


def test_rounding_is_never_a_miss():
    class SinglePrecision:
        def __init__(self, spec):
            self.seen = {}

        def predict(self, state, action, delta):
            key = state.tobytes(), action
            return (self.seen[key], 0.0) if key in self.seen else (0 * state, np.inf)

        def update(self, state, action, next_state):
            self.seen[state.tobytes(), action] = next_state.astype(np.float32)
            state[:] = next_state[:] = -1  # they are its own copies

    options = {"family": "lipschitz", "metric": "l2", "settings": {"noise": "none"}, "budget": 20_000}
    assert kwikcheck.check(SinglePrecision, **options).verdict == "not_refuted"


def test_one_seed_gives_one_result_on_any_number_of_workers():
    one, two = (
        kwikcheck.check(lipschitz.NoiseTenPercentShort, budget=100_000, seed=3, jobs=jobs) for jobs in (1, 2)
    )
    assert one.parts == two.parts and one.effort.steps == two.effort.steps


def test_repair_finds_the_constant_that_was_cut():
    repair = kwikcheck.check(lipschitz.SlopeTenPercentShort, budget=60_000, repair=True).parts[0].repair
    assert repair.refuted < 1 / 0.9 <= repair.survives * 1.01 < 1.25


def test_a_loose_learner_is_told_how_far_it_could_shrink():
    class Doubled(lipschitz.CellMean):
        def predict(self, state, action, delta):
            estimate, epsilon = super().predict(state, action, delta)
            return estimate, 2 * epsilon

    repair = kwikcheck.check(Doubled, budget=40_000, repair=True).parts[0].repair
    assert 0.47 < repair.survives < 0.6


def test_states_rounded_to_single_precision_are_no_fault():
    class Nearest:
        claim = {"family": "lipschitz", "metric": "l2", "settings": {"noise": "none", "steps": (1, 200)}}

        def __init__(self, spec):
            self.lipschitz, self.last = np.float32(spec.lipschitz), {}

        def predict(self, state, action, delta):
            if action not in self.last:
                return 0 * state, np.inf
            seen, answer = self.last[action]
            return answer, self.lipschitz * np.linalg.norm(state.astype(np.float32) - seen)

        def update(self, state, action, next_state):
            self.last[action] = state.astype(np.float32), next_state.astype(np.float32)

    assert kwikcheck.check(Nearest, budget=50_000).verdict == "not_refuted"


def test_a_bound_that_fails_rarely_is_refuted_at_a_tiny_delta():
    class Stalls:
        claim = {"family": "lipschitz", "metric": "l2", "delta": 1e-20, "bound": "1"}
        claim |= {"settings": {"dim": 1, "eps": 0.9}}

        def __init__(self, spec):
            self.limit, self.first = 0.5 + 0.5 * spec.dim + 5 * spec.noise_sd, None

        def predict(self, state, action, delta):
            stalled = self.first is None or self.first > self.limit
            return 0 * state + 0.5, np.inf if stalled else 0.5

        def update(self, state, action, next_state):
            self.first = next_state[0] if self.first is None else self.first

    accuracy, bound = kwikcheck.check(Stalls, budget=600_000).parts
    assert accuracy.verdict != "refuted" and bound.verdict == "refuted"
    assert bound.worst.evidence.rate.estimate < 1e-5


def test_outputs_and_actions_are_told_apart():
    class Confused(rkhs.KernelRidge):
        def __init__(self, spec, outputs, actions):
            super().__init__(spec)
            self.outputs, self.actions = slice(None, None, outputs), actions

        def predict(self, state, action, delta):
            return super().predict(state, action % self.actions, delta)

        def update(self, state, action, next_state):
            super().update(state, action % self.actions, next_state[self.outputs])

    for params in ({"outputs": -1, "actions": 4}, {"outputs": 1, "actions": 2}):
        assert kwikcheck.check(Confused, params=params, budget=300_000).verdict == "refuted"


def test_the_demos_witness_is_short_enough_to_follow_by_hand():
    witness = kwikcheck.check(Counts, family="tabular", budget=1_000_000).smallest
    assert witness.steps <= 25 and "adaptive" in witness.description


def test_a_witness_that_is_already_short_goes_on_to_lose_states():
    class NoStatesInEpsilon(Counts):
        def predict(self, state, action, delta):
            counts = self.counts[state, action]
            n = max(counts.sum(), 1)
            return counts / n, np.sqrt(2 * np.log(2 / delta) / n)

    # One sample of a uniform distribution is off by 2 − 2/S, which passes √(2 ln 4) from S = 6.
    witness = kwikcheck.check(NoStatesInEpsilon, family="tabular", budget=1_000_000).smallest
    assert witness.steps == 2 and "n_states = 6 " in witness.description


def test_a_slow_learner_is_not_passed_on_a_few_steps():
    class Slow(tabular.Weissman):
        def update(self, state, action, next_state):
            time.sleep(0.02)
            super().update(state, action, next_state)

    result = kwikcheck.check(Slow, budget="2s")
    assert (result.verdict, "--budget" in result.summary) == ("inconclusive", True)


def test_a_pass_names_the_range_that_it_did_not_reach():
    summary = kwikcheck.check(tabular.Weissman, budget=20_000).summary
    assert "did not reach" in summary.split(". ")[0] and "the claim goes up to 5,000" in summary


def test_a_bound_that_claims_nothing_says_so():
    assert "nothing to test" in kwikcheck.check("counts", bound="-1", budget=20_000).summary
    with pytest.raises(kwikcheck.UsageError, match="bound is empty"):
        kwikcheck.check("counts", bound="")


def test_the_closest_eps_lies_in_the_range_said_to_be_covered():
    result = kwikcheck.check(tabular.Coin, budget=40_000)
    low, high = result.covered["eps"]
    assert low <= result.parts[1].worst.trace.eps <= high


def test_a_last_input_that_is_built_from_the_noise_is_described_as_such():
    claim = Accuracy(
        problem := Problem(None, {}, resolve(linear.LeastSquaresForAdaptiveInputs.claim, {}), 30)
    )
    scenario = replace(claim.sample_scenario(), rule="worst samples")
    assert "a new state, built from the noise" in describe(Stage(problem, scenario))


class RadiusOfRootN(Counts):
    def predict(self, state, action, delta):
        self.n = getattr(self, "n", 0) + 1
        return np.array([0.5, 0.5]), self.n**-0.5


@pytest.mark.parametrize(("bound", "fails"), [("40/eps", True), ("2/eps**2", False)])
def test_a_run_is_lengthened_while_its_count_gains_on_the_bound(bound, fails):
    """The count is 1/eps², which passes 40/eps only after 1,600 steps."""

    class InHand(Problem):
        factory = RadiusOfRootN

    problem = InHand(None, {}, resolve({}, {"family": "tabular", "bound": bound}), 30)
    world = problem.family.legal(World(ONE_PAIR, np.array([0]), np.array([0]), np.array([[0.5, 0.5]])))
    lead = Mistakes(problem).pilot(Scenario(world, np.array([800]), 0, 0.1), 0, Meter(longest=800))
    assert (lead.outcomes[0].value > 0, lead.size > 1600) == (fails, fails)
