"""What the one layout says of each sort of claim."""

from html import unescape
from pathlib import Path

import pytest

import kwikcheck
from kwikcheck.reports.api import html
from kwikcheck.results.check import (
    Calculation,
    Chart,
    CheckResult,
    Evidence,
    Part,
    Rate,
    SubjectRecord,
    Witness,
)
from kwikcheck.results.traces import WorldRecord

CHART = Chart(caption="A chart of mine.", x_label="n", y_label="y", curves={"y": ([1, 2], [3, 4])})


def sample(name):
    return kwikcheck.load(Path(__file__).parent / "samples" / f"{name}.json")


def page(result):
    return unescape(html(result).partition("<body>")[2])


def result_of(verdict, **fields):
    part = Part(name="p", title="Property", claim="It holds.", verdict=verdict, **fields)
    subject = SubjectRecord(name="Mine")
    return CheckResult(kind="falsify", verdict=verdict, summary="", subject=subject, parts=[part], alpha=1e-6)


def measured(**fields):
    rate = {"allowed": 1e-3, "estimate": 0.02, "lower": 0.01, "upper": 1, "runs": 9, "failures": 9} | fields
    return Witness(description="A case.", evidence=Evidence(rate=Rate(**rate), log_wealth=20, alpha=1e-6))


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (
            "check-mistakes",
            ["cap = inf", "Mistake bound", "the bound is 8.", "against the bound at each ε"],
        ),
        ("check-tilted", ["under importance sampling", "not a typical one", "The learner was told"]),
        ("check-repair", ["Repair.", "Weaker versions of the claim"]),
        ("check-pass", ["as slack", "Ranges", "Not tested"]),
        ("check-error", ["line 30", "return 1 / 0", "about to divide"]),
        ("check-agent-expectation", ["mean regret", "2.047 (1.608 to", "where 1 is allowed", "V* − Q*"]),
        ("check-agent-big-o", ["Order of growth", "claimed exponent"]),
        ("lemma-inequality", ["a = 1.0, b = 1.0", "left side", "domain of a", "one counterexample"]),
        ("check-log", ["Scored on whole runs", "12,000", "the stated ε and the error", "along the run"]),
        ("check-psrl", ["width-sum (rewards)", "The largest sum is 71.45", "mean total: Bellman error"]),
    ],
)
def test_what_is_particular_to_a_check_is_shown(name, shown):
    text = page(sample(name))
    assert [piece for piece in shown if piece not in text] == []


@pytest.mark.parametrize("name", ["check-pass", "check-agent-pass"])
def test_the_closest_case_is_not_called_the_worst(name):
    text = page(sample(name)).lower()
    assert "closest case found" in text
    assert "worst" not in text
    assert "hardest" not in text


def test_usage_stands_beside_its_own_witness_and_names_its_statistic():
    smallest, worst = page(sample("check")).split("Worst witness found")
    assert "how near the limit" not in smallest
    assert "1 − δ quantile of this scenario's runs" in worst


def test_a_narrow_miss_shows_digits_enough_to_be_one():
    (row,) = (line.split() for line in str(sample("format-2/check")).splitlines() if " miss " in line)
    assert float(row[2]) > float(row[3]) > 0.9999 * float(row[2])


def test_a_link_that_one_run_refutes_is_not_put_down_to_statistics():
    assert "one counterexample" in page(sample("format-2/check-psrl"))


def test_a_conditioned_rate_has_no_upper_end():
    text = page(result_of("refuted", worst=measured(sampling="conditioned")))
    assert "2% (at least 1%), counting only the failures that a fitted model predicts" in text
    assert "100%" not in text.partition("<img")[0]


def test_a_sure_claim_shows_no_bet():
    text = page(result_of("refuted", worst=measured(allowed=0)))
    assert "where none is allowed" in text
    assert "e-value" not in text


def test_a_calculated_rate_is_told_from_a_measured_one():
    calculation = Calculation(rate=0.031, allowed=0.05, description="A coin of 0.4.", charts=[CHART])
    text = page(result_of("not_refuted", calculation=calculation))
    assert all(piece in text for piece in ("3.1%, where 5% is allowed", "not measured", CHART.caption))


def test_a_world_needs_no_values_and_no_run():
    rows = [(0, 0, 1, 1.0), (1, 0, 0, 0.25), (1, 0, 1, 0.75)]
    world = WorldRecord(name="mine", transitions=rows, rewards=[[0.5], [1]], bernoulli=[], start=[])
    witness = Witness(description="", world=world, facts={"value": 2.5}, charts=[CHART])
    text = page(result_of("refuted", worst=witness))
    assert all(piece in text for piece in ("The world.", "1 (75%), 0 (25%)", "2.5", CHART.caption))
    assert "V*" not in text
