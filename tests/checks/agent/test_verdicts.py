"""True claims that are easy to accuse, and claims that are easy to pass untested."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import bdtr, bdtri

import kwikcheck
from tests.checks.agent.test_check_agent import Stubborn, check, one_bad_arm, table, variant
from tests.galleries.agents import episodic

SAMPLES = Path(__file__).parents[2] / "reports" / "samples"
REGRET = {"family": "episodic", "claim": "regret"}


def test_a_run_is_never_stretched_to_fit_an_episode():
    result = check(Stubborn, **REGRET, bound=10, settings={"steps": 10})
    assert result.verdict == "inconclusive"
    assert result.worst.spec["steps"] == 10


def detour():
    return episodic.rare_detour()


class RefreshesItsRow(Stubborn):
    """Optimal on the detour. Its table is wrong but for the row of the state that it is in."""

    def act(self, state):
        self.q = np.array([[0.0, 1.0], [1.0, 0.0]])
        self.q[state] = self.q[state, ::-1]
        return state

    def q_values(self):
        return self.q


def test_stale_rows_are_charged_only_to_an_agent_that_promises_its_plan():
    settings = {"world": detour, "horizon": 2}
    assert check(RefreshesItsRow, **REGRET, bound=0, settings=settings).verdict == "not_refuted"
    promised = check(
        RefreshesItsRow, **REGRET, bound=0, settings=settings | {"keeps_plans": True, "steps": 2}
    )
    assert promised.verdict in ("refuted", "error")


def test_a_promised_plan_is_evaluated_exactly():
    settings = episodic.RarelyWrong.claim["settings"] | {"keeps_plans": True, "steps": 200}
    assert check(episodic.RarelyWrongByAHair, settings=settings).rate.estimate > 0.9
    assert (
        check(episodic.RarelyWrongByAHair, 40_000, bound="K/100", settings=settings).verdict == "not_refuted"
    )


def test_one_state_has_a_diameter_of_one():
    result = check(Stubborn, family="average", claim="regret", bound="D*T", settings={"n_states": 1})
    assert result.verdict == "inconclusive"
    assert result.worst.bound == result.worst.spec["steps"]


def two_starts():
    return np.full((2, 2, 2), 0.5), [[1.0, 0.0], [0.0, 1.0]], [0.5, 0.5]


def test_regret_is_averaged_over_the_start():
    """Action 0 loses 1 from one of two starts, so every episode's regret is 1/2."""
    options = REGRET | {"settings": {"world": two_starts, "horizon": 1}}
    assert check(Stubborn, 40_000, **options, bound="K/2").verdict != "refuted"
    assert check(Stubborn, 200_000, **options, bound="K/3").verdict == "refuted"


def test_certificates_that_take_no_learning_are_no_test():
    def certificates(self):
        size = self.spec.n_states
        return np.full((size, self.spec.n_actions, size), 1 / size), table(self.spec, 2 * (1 - 1 / size))

    result = check(variant(certificates=certificates), family="average", claim="certificates")
    assert (result.verdict, "with no data at all" in result.summary) == ("inconclusive", True)


def test_a_tiny_delta_is_not_passed_by_an_agent_with_luck_of_its_own():
    def start(self, spec):
        self.value = 0.0 if spec.rng.random() < 1e-5 else 0.9

    agent = variant(__init__=start, q_values=lambda self: [[self.value] * 2])
    settings = {"world": one_bad_arm, "horizon": 1}
    result = check(agent, 40_000, family="episodic", claim="optimism", delta=1e-9, settings=settings)
    assert (result.verdict, "so small a failure probability" in result.summary) == ("inconclusive", True)


class Samples:
    """After 40 pulls of arm 0, its value is the least that a binomial test at `level`·δ allows."""

    claim = {
        "family": "episodic",
        "claim": "optimism",
        "eps": 0,
        "settings": {"horizon": 1, "shape": "bandit"},
    }

    def __init__(self, spec, level):
        self.spec, self.level, self.paid, self.q = spec, level, [], np.ones((spec.n_states, spec.n_actions))

    def act(self, state):
        return 0

    def update(self, state, action, reward, next_state):
        self.paid.append(reward)
        if len(self.paid) == 40 and (heads := np.ceil(sum(self.paid) - 1e-9)) < 40:
            self.q[:] = bdtri(heads, 40, self.level * self.spec.delta)

    def q_values(self):
        return self.q


@pytest.mark.parametrize("delta", [0.05, 1e-9])
def test_an_excess_of_two_percent_is_refuted_where_a_model_fits(delta):
    options = {"delta": delta, "settings": {"n_actions": 1, "n_states": 1}, "params": {"level": 1.02}}
    result = check(Samples, 3_000_000, **options)
    assert result.verdict == "refuted"
    (mean,), heads = result.worst.world.rewards[0], np.arange(41)
    tails = bdtr(heads, 40, mean)
    assert delta < tails[tails < 1.02 * delta].max() == pytest.approx(result.rate.estimate, rel=1e-3)
    assert kwikcheck.replay(result, Samples, jobs=1).summary.startswith("Reproduced exactly")


def test_a_pass_reports_the_worst_rate_that_was_calculated():
    options = {"delta": 1e-9, "settings": {"n_actions": 1, "n_states": 1}, "params": {"level": 1.0}}
    result = check(Samples, 200_000, **options)
    calculation = result.parts[0].calculation
    assert result.verdict == "not_refuted"
    assert 0.5e-9 < calculation.rate <= 1e-9
    assert len(calculation.charts) == 2


@pytest.mark.parametrize("shows_policy", [True, False])
def test_a_uniformly_random_agent_is_caught_though_no_single_step_loses_eps(shows_policy):
    policy = {"policy": lambda self, state: [0.5, 0.5]} if shows_policy else {}
    agent = variant(act=lambda self, state: int(self.spec.rng.random() < 0.5), **policy)
    options = {"claim": "pac-mdp", "bound": 0, "eps": 0.6, "settings": {"n_actions": 2, "shape": "ring"}}
    assert check(agent, 300_000, family="discounted", **options).verdict == "refuted"
    options["settings"]["horizon"] = 1  # here it is always within eps, and could not have failed by its gaps
    assert check(agent, family="episodic", **options).verdict != "refuted"


@pytest.mark.parametrize("options", [REGRET | {"bound": "T"}, {"family": "discounted", "claim": "optimism"}])
def test_a_policy_that_is_no_distribution_is_an_error_under_every_claim(options):
    agent = variant(
        policy=lambda self, state: table(self.spec, 0.9)[0], q_values=lambda self: table(self.spec, 99)
    )
    result = check(agent, **options)
    assert (result.verdict, "not chances that sum to 1" in result.summary) == ("error", True)


def test_the_figures_of_a_witness_agree():
    result = check(
        variant(q_values=lambda self: table(self.spec, 1.0)), family="discounted", claim="optimism"
    )
    trace, (low, high) = result.worst.trace, result.covered["eps"]
    assert result.parts[0].usage == pytest.approx(trace.measured[-1] / trace.limits[-1])
    assert low <= result.worst.spec["eps"] <= high


def test_an_empty_bound_is_refused():
    with pytest.raises(kwikcheck.UsageError):
        check(Stubborn, **REGRET, bound="")


@pytest.mark.parametrize("name", ["check-agent", "check-agent-expectation", "check-agent-prior"])
def test_a_witness_of_format_1_is_reproduced(name):
    assert json.loads((SAMPLES / f"{name}.json").read_text())["format"] == 1
    assert kwikcheck.replay(SAMPLES / f"{name}.json", jobs=1).summary.startswith("Reproduced exactly")
