import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume
from hypothesis import strategies as st
from typer.testing import CliRunner

import kwikcheck
from kwikcheck.cli.app import app
from kwikcheck.planning.mdp import MDP
from kwikcheck.worlds.finite.strategies import mdps

EXAMPLES = Path(__file__).parents[2] / "examples"


def falsify(claim, budget=2500, **options):
    return kwikcheck.falsify(claim, budget=budget, jobs=1, **options)


class Coin:
    scenarios = st.integers(0, 99)
    allowed = 0.05

    def run(self, scenario, rng):
        return bool(rng.random() < 0.01)


@pytest.mark.parametrize(
    ("example", "param", "code"),
    [
        ("planner_pac.py:SampledPlanner", "share=1", 0),
        ("planner_pac.py:SampledPlanner", "share=1e-6", 1),
        ("false_positives.py:PooledTTest", "spread=1", 0),
        ("false_positives.py:PooledTTest", "spread=4", 1),
    ],
)
def test_the_examples(example, param, code):
    words = ["falsify", f"{EXAMPLES / example}", "--param", param, "--budget", "3000", "--jobs", "1"]
    assert CliRunner().invoke(app, words).exit_code == code


class Box:
    def __init__(self, mdp):
        self.mdp = mdp


class AtMostTwoStates:
    allowed = 0

    def __init__(self, form):
        self.form = form

    def scenarios(self):
        forms = {
            "world": lambda world: world,
            "object": lambda world: Box(MDP(world.mdp.transitions, world.mdp.rewards)),
            "arrays": lambda world: {"P": world.mdp.transitions, "R": world.mdp.rewards},
        }
        return mdps().map(forms[self.form])

    def run(self, scenario, rng):
        return len(scenario["R"] if self.form == "arrays" else scenario.mdp.rewards), 2


@pytest.mark.parametrize("form", ["world", "object", "arrays"])
def test_a_witness_that_holds_an_mdp_is_readable_and_replays(form, tmp_path):
    result = falsify(AtMostTwoStates, params={"form": form})
    assert np.shape(result.smallest.world.rewards) == (3, 2)
    kwikcheck.save(result, tmp_path / "result.json")
    assert " at 0x" not in (tmp_path / "result.json").read_text()
    assert "Reproduced exactly" in kwikcheck.replay(tmp_path / "result.json", jobs=1).summary


class GaussianMean:
    scenarios = st.tuples(st.sampled_from([0.1, 1e6 + 0.1]), st.sampled_from([0, 1e-18, 1e-11, 1]))
    allowed = 0.05

    def run(self, scenario, rng):
        mean, sd = scenario
        return abs(rng.normal(mean, sd, 7).mean() - mean), sd * math.sqrt(2 * math.log(40) / 7)


def test_rounding_is_no_failure():
    assert falsify(GaussianMean).verdict == "not_refuted"


class AcceptsFewRuns(Coin):
    """It fails in 4% of all runs, which is 40% of those that it accepts."""

    def run(self, scenario, rng):
        draw = rng.random()
        assume(scenario % 2 and draw < 0.1)
        return bool(draw < 0.04)


class AcceptsNothing(Coin):
    def run(self, scenario, rng):
        assume(False)


def test_a_claim_is_about_the_runs_that_assume_accepts():
    result = falsify(AcceptsFewRuns, budget=8000)
    assert result.verdict == "refuted" and result.smallest.scenario % 2
    assert result.rate.lower < 0.4 < result.rate.upper
    assert falsify(AcceptsNothing, budget=300).verdict == "inconclusive"


class ChangesItsScenario(Coin):
    scenarios = st.builds(list)

    def run(self, scenario, rng):
        scenario.append(rng.random())
        return len(scenario), 1


def test_each_run_gets_its_own_copy_of_the_scenario():
    assert falsify(ChangesItsScenario, budget=1500).verdict == "not_refuted"


class NoAllowed:
    scenarios = st.integers()

    def run(self, scenario, rng):
        return False


class ReturnsNothing(Coin):
    def run(self, scenario, rng):
        pass


class NegativeChance(Coin):
    def allowed(self, scenario):
        return -0.1


class ListOfScenarios(Coin):
    def scenarios(self):
        return [1, 2]


class DrawsLate(Coin):
    def scenarios(self):
        return st.tuples(st.data())


class Unseeded(Coin):
    def run(self, scenario, rng):
        return np.random.default_rng().random(), 2


@pytest.mark.parametrize(
    ("claim", "message", "line"),
    [
        (NoAllowed, "needs `allowed`", "def run"),
        (ReturnsNothing, "but returned None", "def run"),
        (NegativeChance, "allowed must be a probability", "def allowed"),
        (ListOfScenarios, "must be a Hypothesis strategy", "def scenarios"),
        (DrawsLate, "st.composite", "def scenarios"),
        (Unseeded, "use the rng that is passed in", "def run"),
    ],
)
def test_a_broken_contract_is_an_error_at_the_users_line(claim, message, line):
    result = falsify(claim)
    assert result.verdict == "error" and message in result.summary
    assert result.error.code.startswith(line)


def test_params_are_for_a_class():
    with pytest.raises(kwikcheck.UsageError, match="not a class"):
        falsify(Coin(), params={"size": 1})
