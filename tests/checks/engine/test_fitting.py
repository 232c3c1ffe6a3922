"""--fit, --measure-bound and O(...). benchmarks/fitting.py has more seeds, and larger budgets."""

import math

import pytest

import kwikcheck
from kwikcheck import UsageError
from kwikcheck.checks.agent.check import AgentCheck
from kwikcheck.checks.engine.check import run
from kwikcheck.checks.engine.in_process import ThisProcess
from kwikcheck.checks.engine.session import Options
from kwikcheck.checks.learner.check import LearnerCheck
from kwikcheck.learners.counts import Counts
from kwikcheck.learners.kwik.exact import Enumeration
from kwikcheck.runtime.subject import locate
from tests.galleries.fitting import AGENTS, LEARNERS, AtRandom, Cells, RootCounts, SevenEach


def check(subject, budget, fit="C", params=None, measure_bound=False, **asked):
    given = locate(subject, {}, "subject"), asked, params or {}, Options(budget, progress=False)
    is_agent = hasattr(subject, "act")
    made = AgentCheck(*given, fit=fit) if is_agent else LearnerCheck(*given, False, measure_bound, fit=fit)
    with ThisProcess() as here:
        return run(made, here)


@pytest.mark.parametrize(
    ("name", "budget", "share"),
    [("a term", 40_000, 0.999), ("mean regret", 240_000, 0.8), ("mistakes", 40_000, 0.9)],
)
def test_the_fitted_constant_is_just_below_the_best(name, budget, share):
    subject, claim, best = (LEARNERS | AGENTS)[name]
    result = check(subject, budget, **claim)
    assert share * best < result.fitted["C"] <= best
    assert result.verdict != "refuted" and "keeps growing" not in result.summary


def test_a_fit_passes_just_above_its_constant_and_replays_there():
    result = kwikcheck.check_agent(SevenEach, bound="C*A", fit="C", budget=40_000, jobs=1)
    assert result.summary.startswith("C must be at least 6.999. With C = 7: ") and result.exit_code == 0
    assert "--bound 'C*A' --fit C" in result.command and result.options["bound"] == "7*A"
    assert kwikcheck.replay(result, jobs=1).verdict == "not_refuted"


def test_a_run_that_is_all_mistakes_sets_the_constant():
    """Enumeration abstains once for each wrong hypothesis, so its worst run ends below a valid bound."""
    sizes = {"n_hypotheses": (2, 10), "n_states": 10, "n_actions": 1, "eps": 0.02}
    result = check(Enumeration, 60_000, bound="C*n_hypotheses", settings=sizes)
    assert result.fitted["C"] == pytest.approx(9 / 10, rel=1e-5)


def test_a_stated_constant_gets_the_verdict():
    result = check(SevenEach, 20_000, fit="C=6", bound="C*A")
    assert result.verdict == "refuted" and result.fitted["C"] == pytest.approx(7, rel=1e-5)


def test_no_constant_repairs_a_bad_recommendation():
    result = check(SevenEach, 20_000, bound="C*A", params={"sign": -1})
    assert (result.verdict, result.fitted) == ("refuted", {}) and "No value of C" in result.summary


def test_a_bound_of_the_wrong_order_does_not_pass():
    result = check(AtRandom, 40_000, bound="C*sqrt(T)")
    assert result.verdict == "inconclusive" and "keeps growing with steps" in result.summary


@pytest.mark.parametrize(
    ("bound", "fit", "message"),
    [
        (None, "C", "needs a bound"),
        ("S*A", "C", "has no C"),
        ("S*A", "S", "already has a value"),
        ("S*A/C", "C", "falls as C grows"),
        ("O(C*S)", "C", "no constant to fit"),
        ("C*S", "C,D", "one constant"),
        ("C*S", "C=-1", "above 0"),
    ],
)
def test_refusals(bound, fit, message):
    with pytest.raises(UsageError, match=message):
        check(RootCounts, 1000, fit=fit, bound=bound)


def test_a_drafts_bare_formula_has_nothing_to_fit():
    with pytest.raises(UsageError, match="nothing to fit"):
        kwikcheck.Paper("Draft").bound("Corollary 1", "C*S", fit="C", S=3)


def exponents(result):
    return {each.variable: each.fitted for each in result.exponents}


def test_the_exponents_of_counts():
    result = check(RootCounts, 60_000, fit=None, measure_bound=True, settings={"n_states": (2, 6)})
    assert exponents(result) == pytest.approx({"1/eps": 2, "n_states": 1, "n_actions": 1}, abs=0.1)
    assert result.verdict == "not_refuted" and "in n_states 1.00" in str(result)


def test_the_exponent_of_cells_is_their_dimension():
    dim = 2
    result = check(Cells, 100_000, fit=None, measure_bound=True, settings={"dim": dim, "n_actions": 1})
    (found,) = result.exponents
    assert found.measured == [math.ceil(math.sqrt(dim) * size - 1e-9) ** dim for size in found.values]
    assert found.fitted == pytest.approx(dim, abs=0.25) and found.claimed is None


def test_hidden_logarithms_are_not_held_against_a_big_o_claim():
    result = check(Counts, 40_000, fit=None, bound="O(1/eps**2)", settings={"n_states": 2, "n_actions": 1})
    (found,) = result.exponents
    assert result.parts[1].verdict == result.verdict == "inconclusive"
    assert found.claimed == pytest.approx(2) and 2 < found.fitted < 2.3


def test_a_learner_that_is_never_sure_has_no_exponents():
    class Unsure(RootCounts):
        def predict(self, state, action, delta):
            return None

    result = check(Unsure, 3000, fit=None, measure_bound=True)
    assert not result.exponents and "B could not be measured" in result.summary
