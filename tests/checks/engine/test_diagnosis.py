"""Why a claim fails. Each subject has one known fault, which the findings must name."""

import os
import re
from pathlib import Path
from traceback import walk_stack

import numpy as np
import pytest
from hypothesis import strategies as st

import kwikcheck
from kwikcheck.results.check import CheckResult
from tests.galleries.agents import bandits, discounted
from tests.galleries.intervals import fixed_n, sequences
from tests.galleries.learners import lipschitz, tabular

ROOT = Path(__file__).parents[3]
QUIETLY = {"jobs": 1, "progress": False}


def diagnosis_of(result):
    assert result.verdict == "refuted"
    return result.deciding.diagnosis


def findings_of(result):
    return {finding.about: finding.text for finding in diagnosis_of(result).findings}


def trials_of(result, name):
    (variation,) = (each for each in diagnosis_of(result).variations if each.name == name)
    return {trial.value: trial for trial in variation.trials}


@pytest.fixture(scope="module")
def readme_learner(tmp_path_factory):
    path = tmp_path_factory.mktemp("readme") / "mine.py"
    path.write_text(re.search(r"# mine.py\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1])
    return f"{path}:Counts"


@pytest.mark.parametrize("seed", range(5))
def test_the_readmes_learner_needs_many_states(readme_learner, seed):
    result = kwikcheck.check(readme_learner, family="tabular", seed=seed, budget=100_000, **QUIETLY)
    first = diagnosis_of(result).findings[0]
    assert first.about == "n_states" and "ε stays at" in first.text
    assert first.text in str(result)


@pytest.mark.parametrize("seed", range(5))
def test_the_demos_learner_needs_adaptive_inputs(seed):
    learner = f"{ROOT / 'examples' / 'my_learner.py'}:Counts"
    near = {"n_states": (2, 4), "delta": (0.25, 0.5), "steps": (1, 30)}  # only so that the search is short
    result = kwikcheck.check(learner, family="tabular", settings=near, seed=seed, budget=100_000, **QUIETLY)
    assert diagnosis_of(result).findings[0].about == "adaptivity"


def test_a_trial_that_could_not_fail_is_not_said_to_hold(readme_learner):
    settings = {"steps": (1, 2), "delta": 0.5}
    result = kwikcheck.check(readme_learner, family="tabular", settings=settings, budget=60_000, **QUIETLY)
    # One sample of a uniform law on S states is 2 - 2/S from it, and ε is √(2 log 4) = 1.665.
    for n_states, trial in trials_of(result, "n_states").items():
        assert trial.outcome == ("failed" if n_states >= 6 else "untested")
        assert trial.usage == pytest.approx((2 - 2 / n_states) / np.sqrt(2 * np.log(4)), rel=1e-4)
    text = findings_of(result)["n_states"]
    assert "no run could have failed" in text and "held" not in text


def test_one_seed_gives_one_diagnosis_on_any_number_of_workers_and_it_is_stored():
    one, two = (
        kwikcheck.check(lipschitz.NoiseOfOneOutput, budget=60_000, jobs=jobs, progress=False)
        for jobs in (1, 2)
    )
    assert diagnosis_of(one) == diagnosis_of(two) and diagnosis_of(one).findings[0].about == "dim"
    assert "noise" in findings_of(one)
    assert diagnosis_of(CheckResult.model_validate_json(one.model_dump_json())) == diagnosis_of(one)


def test_bias_is_told_from_noise():
    found = findings_of(kwikcheck.check(lipschitz.SlopeTenPercentShort, budget=100_000, **QUIETLY))
    assert "bias" in found and "noise" not in found


def test_a_bound_that_leaves_out_the_actions():
    result = kwikcheck.check(
        tabular.AbstentionsOfOneAction,
        settings={"n_states": 2, "eps": 0.9, "steps": (1, 200)},
        budget=15_000,
        **QUIETLY,
    )
    first = diagnosis_of(result).findings[0]
    assert first.about == "n_actions" and "a slope of 1.0" in first.text


def test_agents():
    found = findings_of(kwikcheck.check_agent(discounted.StartsOneStepShort, budget=100_000, **QUIETLY))
    assert {"bias", "untried"} <= found.keys()
    found = findings_of(kwikcheck.check_agent(bandits.GreedyInExpectation, budget=200_000, **QUIETLY))
    assert "reward noise" in found and "never takes the best one" in found["loss"]


def test_intervals():
    result = kwikcheck.check_interval(fixed_n.bernstein_with_small_range_term, budget=60_000, **QUIETLY)
    assert "equal samples" in findings_of(result)
    result = kwikcheck.check_interval(sequences.normal_after_every_sample, budget=20_000, **QUIETLY)
    assert diagnosis_of(result).findings[0].about == "scope"


class SumOfSigns:
    """False from n = 4 on."""

    scenarios = st.fixed_dictionaries({"n": st.integers(1, 12), "unused": st.integers(0, 9)})
    allowed = 0.01

    def run(self, scenario, rng):
        return float(abs(rng.choice((-1, 1), scenario["n"]).sum())), 3.5


def test_a_users_own_property():
    result = kwikcheck.falsify(SumOfSigns, budget=5000, **QUIETLY)
    assert diagnosis_of(result).findings[0].about == "n"
    assert all((trial.outcome == "failed") <= (n >= 4) for n, trial in trials_of(result, "n").items())


class OnlyEqualSizes:
    scenarios = st.fixed_dictionaries({"a": st.integers(1, 3), "b": st.integers(1, 3)}).filter(
        lambda it: it["a"] == it["b"]
    )
    allowed = 0.01

    def run(self, scenario, rng):
        return rng.random() < 0.9


def test_numbers_that_depend_on_each_other_are_not_mixed():
    assert diagnosis_of(kwikcheck.falsify(OnlyEqualSizes, budget=3000, **QUIETLY)) is None


class BreaksInADiagnosis(tabular.TotalVariationRadiusForL1):
    """The search must not meet the crash, so it is kept for the variations."""

    def __init__(self, spec, how):
        super().__init__(spec)
        if any(frame.f_code.co_name == "_try" for frame, _ in walk_stack(None)):
            if how == "exit":
                os._exit(1)
            raise ZeroDivisionError


@pytest.mark.parametrize("how", ["raise", "exit"])
def test_a_crash_in_a_variation_does_not_lose_the_refutation(how):
    result = kwikcheck.check(BreaksInADiagnosis, params={"how": how}, budget=30_000, **QUIETLY)
    assert result.error is None and diagnosis_of(result).findings
    if how == "raise":
        assert {trial.outcome for trial in trials_of(result, "delta").values()} == {"failed", "error"}
