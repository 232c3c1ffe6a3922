import random
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

import kwikcheck
from kwikcheck import UsageError
from kwikcheck.checks.engine.randomness import Randomness
from kwikcheck.cli.app import app
from tests.galleries.agents import discounted

ROOT = Path(__file__).parents[3]
MISTAKES = {"family": "discounted", "claim": "pac-mdp", "bound": 20}
OPTIMISM = {"family": "discounted", "claim": "optimism"}


def check(agent, budget=20_000, **options):
    return kwikcheck.check_agent(agent, budget=budget, **{"jobs": 1} | options)


class Stubborn:
    def __init__(self, spec):
        self.spec = spec

    def act(self, state):
        return 0

    def update(self, state, action, reward, next_state):
        pass


def variant(**methods):
    return type("Variant", (Stubborn,), methods)


def table(spec, value):
    return np.full((spec.n_states, spec.n_actions), value)


def one_bad_arm(rng=None):
    return np.ones((1, 2, 1)), [[0.25, 0.75]]


def rarely_bad(rng):
    return np.ones((1, 2, 1)), [[0.0, 1.0] if rng.random() < 0.25 else [1.0, 0.0]]


def two_coins(rng):
    return np.ones((1, 2, 1)), rng.random((1, 2))


def test_the_search_finds_where_the_printed_rule_loses_optimism():
    result = check("ckwik-rmax-printed", budget=2_000_000, settings={"n_states": (2, 3)})
    assert result.verdict == "refuted"
    assert len(result.smallest.world.rewards) <= 3
    assert kwikcheck.replay(result, "ckwik-rmax", jobs=1).verdict == "not_refuted"


def test_a_count_one_above_the_bound_is_refuted_and_the_bound_itself_is_not():
    def act(self, state):
        self.steps = getattr(self, "steps", 0) + 1
        return int(self.steps > 20)

    options = {**MISTAKES, "eps": 0.4, "settings": {"world": one_bad_arm}}
    assert check(variant(act=act), **options).verdict == "not_refuted"
    refuted = check(variant(act=act), **options | {"bound": 19})
    assert (refuted.verdict, refuted.smallest.steps) == ("refuted", 20)


def test_a_good_random_agent_is_not_accused_for_its_bad_actions():
    def act(self, state):
        return int(self.spec.rng.random() > 0.2)

    options = {**MISTAKES, "eps": 0.3, "settings": {"world": one_bad_arm, "gamma": 0.5}}
    assert check(variant(act=act, policy=lambda self, state: [0.2, 0.8]), **options).verdict == "not_refuted"
    hidden = check(variant(act=act, policy=np.zeros(2)), **options)
    assert hidden.verdict == "not_refuted"


@pytest.mark.parametrize(
    "hidden",
    [
        lambda: SimpleNamespace(rng=np.random.default_rng(0)),
        lambda: SimpleNamespace(rng=SimpleNamespace(random=random.Random(0).random)),
        lambda: SimpleNamespace(rng=SimpleNamespace(random=np.random.default_rng(0).random)),
    ],
)
def test_a_generator_deep_inside_an_agent_counts_as_randomness(hidden):
    def start(self, spec):
        self.explorer = hidden()

    agent = variant(__init__=start, act=lambda self, state: int(self.explorer.rng.random() > 0.2))
    result = check(agent, **MISTAKES, eps=0.3, settings={"world": one_bad_arm, "gamma": 0.5})
    assert result.verdict == "not_refuted"


def test_a_draw_from_pytorch_counts_as_randomness(monkeypatch):
    state = np.zeros(4)
    generator = SimpleNamespace(get_state=lambda: SimpleNamespace(numpy=state.copy))
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(default_generator=generator))
    randomness = Randomness(np.random.default_rng(0))
    assert not randomness.drawn
    state += 1
    assert randomness.drawn


@pytest.mark.parametrize("family", ["episodic", "average"])
def test_a_prior_is_tested_on_long_runs(family):
    result = check(Stubborn, 300_000, family=family, claim="regret", bound="40", prior=rarely_bad)
    assert result.verdict == "refuted"
    assert kwikcheck.replay(result, Stubborn, jobs=1).summary.startswith("Reproduced exactly")


def test_a_prior_without_a_file_cannot_be_replayed():
    result = check(Stubborn, 2000, family="episodic", claim="regret", bound=1, prior=lambda _: one_bad_arm())
    with pytest.raises(UsageError, match="has no file to import"):
        kwikcheck.replay(result, Stubborn, jobs=1)


def test_evidence_that_falls_short_of_alpha_is_no_pass():
    options = {"family": "episodic", "claim": "regret", "over": "expectation", "bound": "0.4*T"}
    ranges = {"world": one_bad_arm, "steps": 40, "horizon": 2}
    result = check(Stubborn, 12_000, **options, settings=ranges, alpha=1e-100)
    assert (result.verdict, "went against the claim" in result.summary) == ("inconclusive", True)


def test_other_readings_of_a_mistake_are_shown():
    agent = variant(q_values=lambda self: np.array([[1.0, 0.0]]))
    result = check(agent, 100_000, **MISTAKES, eps=0.4, settings={"world": one_bad_arm, "gamma": 0.5})
    assert list(result.smallest.facts.values())[1:] == [21, 21]


@pytest.mark.parametrize("family", ["episodic", "average"])
@pytest.mark.parametrize(
    "over",
    [{"over": "expectation"}, {"over": "run"}, {"prior": one_bad_arm}],
    ids=["expectation", "run", "prior"],
)
def test_regret_of_half_a_step_is_told_from_its_neighbours(family, over):
    ranges = {"steps": 40, "reward_noise": "none", "eps": 0.1, "delta": 0.1} | (
        {} if "prior" in over else {"world": one_bad_arm}
    )
    ranges |= {"horizon": 2} if family == "episodic" else {}
    options = {"family": family, "claim": "regret", "settings": ranges, **over}
    assert check(Stubborn, 20_000 if "prior" in over else 6000, bound="0.2*T", **options).verdict == "refuted"
    assert check(Stubborn, 2000, bound="0.5*T", **options).verdict != "refuted"


@pytest.mark.parametrize(
    ("agent", "options", "reason"),
    [
        (Stubborn, MISTAKES | {"bound": "rmax.pac-mdp"}, "not even the worst possible agent"),
        (Stubborn, {"family": "average", "claim": "regret", "bound": "ucrl2.regret"}, "not even the worst"),
        (Stubborn, MISTAKES | {"bound": -1}, "nothing to test"),
        # The worse of two coins loses a third on average, though far more in some worlds.
        (
            Stubborn,
            {"family": "episodic", "claim": "regret", "bound": "T/2", "prior": two_coins},
            "not even the worst",
        ),
        (variant(q_values=lambda self: table(self.spec, np.inf)), OPTIMISM, "never fell below V_max"),
        (discounted.Bonus, {"settings": {"steps": 10**6}}, "--budget"),
        (discounted.Bonus, {"budget": 10}, "--budget"),
    ],
)
def test_a_check_that_could_not_fail_is_inconclusive(agent, options, reason):
    result = check(agent, **{"budget": 6000} | options)
    assert (result.verdict, result.exit_code) == ("inconclusive", 3)
    assert reason in result.summary


def test_a_big_o_claim_gets_exponents():
    result = check(
        Stubborn, 200_000, family="episodic", claim="regret", bound="O(sqrt(T))", settings={"horizon": 1}
    )
    (fit,) = result.exponents
    assert result.verdict == "inconclusive"
    assert (fit.variable, fit.claimed, fit.fitted) == ("steps", pytest.approx(0.5), pytest.approx(1))


def _leaks(self, state):
    type(self).calls = getattr(self, "calls", 0) + 1
    return int(type(self).calls > 70)


@pytest.mark.parametrize(
    ("methods", "options", "cause"),
    [
        ({"act": lambda self, state: 9}, MISTAKES, "act returned 9"),
        ({"act": lambda self, state: 0.0}, MISTAKES, "act returned 0.0"),
        ({"act": lambda self, state: 1 // 0}, MISTAKES, "ZeroDivisionError"),
        ({"act": _leaks}, MISTAKES, "state is kept on the class"),
        ({"policy": lambda self, state: 0}, MISTAKES, "not the chances"),
        ({"policy": lambda self, state: table(self.spec, 0.9)[0]}, MISTAKES, "not chances that sum to 1"),
        ({"policy": lambda self, state: np.eye(self.spec.n_actions)[1]}, MISTAKES, "but act chose 0"),
        ({}, OPTIMISM, "no q_values method"),
        ({"q_values": lambda self: table(self.spec, np.nan)}, OPTIMISM, "NaN"),
        ({"q_values": lambda self: table(self.spec, 1.0)[0]}, OPTIMISM, "has shape"),
    ],
)
def test_a_broken_contract_is_an_error(methods, options, cause):
    result = check(variant(**methods), **options)
    assert (result.verdict, result.exit_code) == ("error", 2)
    assert cause in result.summary


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"claim": "optimism"}, "Name the family"),
        ({"family": "discounted", "claim": "regret"}, "goes with --family episodic or average"),
        ({"family": "discounted", "claim": "pac-mdp"}, "needs --bound"),
        (MISTAKES | {"bound": "horizon"}, "Unknown variable"),
        (OPTIMISM | {"settings": {"gamma": 1}}, "gamma must be from"),
        (OPTIMISM | {"settings": {"world": "riverswin"}}, "Did you mean 'riverswim'"),
        (MISTAKES | {"settings": {"world": (np.ones((1, 1, 1)), [[2.0]])}}, "Rewards must lie in"),
        ({"family": "episodic", "claim": "regret", "bound": 1, "over": "prior"}, "go together"),
        ({"family": "episodic", "claim": "regret", "bound": 1, "prior": one_bad_arm()}, "must be a function"),
    ],
)
def test_bad_usage_names_its_cause(options, cause):
    with pytest.raises(UsageError, match=cause):
        check(Stubborn, **options)


def test_a_saved_refutation_replays_and_a_mended_agent_passes_it(tmp_path):
    saved, agent = tmp_path / "result.json", f"{discounted.__file__}:StartsOneStepShort"
    options = ["--budget", "50000", "--jobs", "1", "--set", "gamma=0.9", "--json", str(saved)]
    assert CliRunner().invoke(app, ["check-agent", agent, *options]).exit_code == 1
    assert kwikcheck.replay(saved, jobs=1).summary.startswith("Reproduced exactly")
    assert kwikcheck.replay(saved, discounted.Bonus, jobs=1).verdict == "not_refuted"


def test_one_seed_gives_one_result_on_any_number_of_workers():
    one, two = (check(discounted.SmallM, 100_000, jobs=jobs) for jobs in (1, 2))
    assert one.smallest == two.smallest is not None


def test_a_continuous_world_counts_mistakes_beyond_the_grids_error():
    result = check(
        Stubborn, 50_000, **MISTAKES | {"bound": 0}, settings={"world": "PuddleWorld", "gamma": 0.5}
    )
    witness = result.smallest
    assert result.verdict == "refuted"
    (error,) = witness.facts.values()
    assert witness.trace.gaps[-1] > witness.spec["eps"] + 2 * error > witness.spec["eps"]


def test_another_librarys_agent_is_checked_through_the_example_adapter():
    pytest.importorskip("statisticalrl_learners")
    adapter = f"{ROOT}/examples/statisticalrl_adapter.py:Ucrl2"
    result = check(adapter, 80_000, claim="certificates", settings={"n_states": 2, "n_actions": 2})
    assert result.verdict == "not_refuted", result.summary
