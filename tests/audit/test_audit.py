import json
import re
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

import kwikcheck
from kwikcheck import UsageError
from kwikcheck.audit import classes, methods, run
from kwikcheck.audit.api import examine, select
from kwikcheck.audit.registry import all_statements
from kwikcheck.audit.statement import Finding, Paper, Trial, Twin
from kwikcheck.audit.subjects import FairCoin, RareLiar, TrapLearner
from kwikcheck.bounds.catalogue import lookup
from kwikcheck.bounds.formula import as_formula
from kwikcheck.cli.app import app

FALSE = """
nouri.lemma-15 nouri.lemma-16 nouri.eq-4.4 nouri.eq-4.7 nouri.algorithm-5 nouri.lemma-17 nouri.lemma-27
nouri.theorem-14 nouri.theorem-21 nouri.lemma-25 nouri.lemma-26 nouri.eq-6.3
osband.proposition-4 osband.proposition-5 osband.proposition-6 osband.lipschitz-future-value
russo.width-sum-2013 russo.regret-2013
"""
FALSE_ORDERS = "nouri.theorem-18 nouri.eq-4.21 nouri.proposition-19"
FALSE_STEPS = """
nouri.eq-a.1 nouri.eq-a.1-confidence nouri.eq-4.15 nouri.eq-4.18 nouri.eq-4.23 nouri.eq-a.11
nouri.eq-a.17-to-a.21 nouri.proposition-11 nouri.eq-4.25 nouri.ff-rmax published.psrl-root-sum
"""
UNTESTABLE = "nouri.planning-lower-bound osband.lower-bound nouri.corollary-12"
TRIAL = Trial(seed=1, alpha=1e-8)


def audit(name):
    return examine((all_statements()[name], TRIAL))


audited = cache(audit)


def expected(statement):
    if statement.id in FALSE.split():
        return {"refuted"}
    if statement.id in FALSE_ORDERS.split():
        return {"inconsistent"}
    if statement.id in FALSE_STEPS.split() or statement.role in ("misprint", "misuse"):
        return {"refuted", "inconsistent"}
    return {"inconclusive"} if statement.id in UNTESTABLE.split() else {"proved", "not_refuted", "consistent"}


@pytest.mark.parametrize("name", all_statements())
def test_each_verdict(name):
    found = audited(name)
    assert found.verdict in expected(found), found.evidence
    assert (found.finding.startswith("false statement")) == (name in f"{FALSE} {FALSE_ORDERS}".split())
    assert (found.finding.startswith("false step")) == (name in FALSE_STEPS.split())
    assert (found.finding == "untested") == (name in UNTESTABLE.split())


def test_every_numbered_result_of_the_dissertation_is_there():
    numbered = {
        "observation": [8],
        "theorem": [9, 14, 18, 21, 22, 28],
        "proposition": [11, 19, 20],
        "corollary": [12],
        "lemma": [15, 16, 17, 24, 25, 26, 27],
    }
    assert {
        f"nouri.{kind}-{n}" for kind, numbers in numbered.items() for n in numbers
    } <= all_statements().keys()


def test_every_false_statement_names_a_correction_that_stands():
    for name, statement in all_statements().items():
        if name in f"{FALSE} {FALSE_ORDERS} {FALSE_STEPS}".split() or statement.corrected:
            assert "not_refuted" in expected(all_statements()[statement.corrected]), name


@pytest.mark.parametrize(
    ("name", "figure"),
    [
        ("nouri.lemma-15", "0.960"),
        ("nouri.eq-a.17-to-a.21", "0.012715"),
        ("misuse.hoeffding-stopping", "0.103"),
        ("misuse.gp-two-deviations", "0.83"),
        ("misuse.gp-small-regulariser", "0.958"),
        ("misuse.bernstein-without-2", "0.0177"),
        ("published.psrl-root-sum", "17.48"),
    ],
)
def test_exact_figures(name, figure):
    assert figure in audited(name).evidence


@pytest.mark.parametrize(
    ("name", "entry", "factor", "verdict"),
    [
        ("nouri.lemma-24", "nouri.lemma-24", "0.2", "refuted"),
        ("nouri.eq-4.6", "nouri.eq-4.6", "0.79", "refuted"),
        ("nouri.lemma-16-corrected", "nouri.lemma-16-corrected", "0.3", "refuted"),
        ("osband.lemma-1", "osband.width-count", "0.5", "refuted"),
        ("published.weissman", "weissman.radius", "0.7", "refuted"),
        ("nouri.theorem-9", "nouri.theorem-9", "eps", "inconsistent"),
        ("nouri.eq-4.7", "nouri.eq-4.7", "1e30", "inconclusive"),
    ],
)
def test_a_verdict_follows_the_formula(monkeypatch, name, entry, factor, verdict):
    for part in ("written", "formula"):
        changed = as_formula(f"({getattr(lookup(entry), part)})*{factor}")
        monkeypatch.setitem(vars(lookup(entry)), part, changed)
    if name == "nouri.theorem-9":  # composition starts from the entry's text
        monkeypatch.setitem(vars(lookup(entry)), "text", lookup(entry).written)
    assert audit(name).verdict == verdict


def test_algebra_proves_only_what_is_true():
    assert (
        methods.identity(methods.algebra("(a + b)**2"), methods.algebra("a**2 + b**2")).verdict == "refuted"
    )
    assert methods.never_negative(methods.algebra("a - b")).verdict == "refuted"
    assert methods.never_negative(methods.algebra("a - b + 1000")).verdict == "inconclusive"


def lemma(most, twin):
    paper = Paper("mine", "My draft")

    @paper.states("lemma", "Lemma 1", "One is small.", twin=twin)
    def check(trial, most=most):
        return methods.calculated([("One", 1, most)])

    return examine((paper.statements[0], TRIAL))


@pytest.mark.parametrize(
    ("most", "twin", "verdict", "finding"),
    [
        (2, Twin("half", most=0.5), "not_refuted", "stands"),
        (2, Twin("still true", most=1.5), "inconclusive", "untested"),
        (2, None, "inconclusive", "untested"),
        (0.5, None, "refuted", "false statement"),
    ],
)
def test_a_pass_counts_only_if_the_twin_is_refuted(most, twin, verdict, finding):
    found = lemma(most, twin)
    assert (found.verdict, found.finding) == (verdict, finding)


@pytest.mark.parametrize(
    ("twin", "words"), [(Twin("same"), "changes nothing"), (Twin("slip", mots=0), "mots")]
)
def test_a_twin_must_fit_its_check(twin, words):
    with pytest.raises(UsageError, match=words):
        lemma(2, twin)


def test_two_checks_decide_only_if_they_agree():
    falls, stands = (Finding(verdict, "simulation", "") for verdict in ("refuted", "not_refuted"))
    assert methods.both(falls, stands).verdict == methods.both(stands, falls).verdict == "inconclusive"


@pytest.mark.parametrize(
    "name",
    [
        "osband.proposition-2",
        "osband.proposition-3",
        "osband.proposition-4",
        "osband.proposition-4-corrected",
        "osband.linear-order",
        "russo.dimension-corrected",
    ],
)
def test_a_rejected_witness_decides_nothing(monkeypatch, name):
    monkeypatch.setattr(classes, "is_independent", lambda values, witness: False)
    found = audit(name)
    assert (found.verdict, found.finding) == ("inconclusive", "untested")
    assert "not independent" in found.evidence


@pytest.mark.parametrize(
    ("name", "check"),
    [
        *(
            (f"nouri.{it}", "check")
            for it in ("algorithm-3-corrected", "algorithm-5", "proposition-11-corrected")
        ),
        *(
            (f"nouri.{it}", "check")
            for it in ("observation-8", "theorem-18-corrected", "proposition-19-corrected")
        ),
        *(
            (it, "check_agent")
            for it in ("nouri.theorem-14", "nouri.lemma-25", "nouri.lemma-26", "russo.regret")
        ),
    ],
)
def test_learners_and_agents_get_the_verdict_of_the_users_check(monkeypatch, name, check):
    calls = []

    def crashed(subject, **options):
        calls.append(options)
        return SimpleNamespace(verdict="error", summary="It crashed.")

    monkeypatch.setattr(kwikcheck, check, crashed)
    found = audit(name)
    assert found.verdict == "inconclusive" and "It crashed." in found.evidence
    assert [(it["seed"], it["alpha"], type(it["budget"])) for it in calls] == [(*TRIAL, int)]


def test_the_learners_of_the_counterexamples_are_valid():
    """Otherwise those counterexamples would be outside the statements' hypotheses."""
    options = {"family": FairCoin, "metric": "l1", "inputs": "fixed", "bound": "none", "delta": 0.1}
    assert methods.learner_runs(TRIAL, RareLiar, settings={"steps": 40}, **options).verdict == "not_refuted"
    trap = {"world": "optimism-trap", "known_rewards": True, "gamma": 0.5, "steps": 60}
    options = {"family": "discounted", "claim": "certificates", "delta": 0.2, "settings": trap}
    params = {"learner": TrapLearner}
    assert methods.agent_runs(TRIAL, "ckwik-rmax", 20_000, params=params, **options).verdict == "not_refuted"


def test_only_authors_whose_text_was_read_are_said_to_be_wrong():
    read = (
        "Nouri 2011",
        "Osband and Van Roy 2014",
        "Russo and Van Roy",
        "Osband, Russo and Van Roy",
        "Li 2009",
    )
    for statement in all_statements().values():
        if statement.role == "misuse":
            assert not re.search(r"\d{4}", statement.source), statement.id
        elif expected(statement) & {"refuted", "inconsistent"}:
            assert statement.source.startswith(read), statement.id


def test_authors_are_charged_only_with_what_they_claim():
    known = all_statements()
    assert known["nouri.proposition-11"].role == "proof step"
    assert known["russo.linear-dimension"].role == known["russo.glm-dimension"].role == "misprint"
    assert not {"nouri.eq-6.4", "nouri.eq-6.6", "nouri.proposition-20-any-width"} & known.keys()


def test_an_audit_file_without_twins_opens_whole():
    path = Path(__file__).parents[1] / "reports" / "samples" / "audit.json"
    stored, opened = json.loads(path.read_text()), kwikcheck.load(path)
    assert [it.model_dump(exclude={"twin", "code", "result"}) for it in opened.statements] == stored[
        "statements"
    ]


def test_a_learner_is_checked_from_inside_a_worker():
    (in_worker,) = run("nouri.proposition-11", jobs=1, progress=False).statements
    assert (in_worker.verdict, in_worker.method) == ("refuted", "simulation")


def test_names():
    assert [it.id for it in select(["nouri.lemma-16", "NOURI.lemma-16"])] == ["nouri.lemma-16"]
    assert {it.id.partition(".")[0] for it in select(["russo"])} == {"russo"}
    with pytest.raises(UsageError, match=r"Did you mean 'nouri\.lemma-16'"):
        run("nouri.lemma16")


def test_the_command_exits_with_0_and_is_the_same_alone_or_together(tmp_path):
    files = ["--json", str(tmp_path / "a.json"), "--report", str(tmp_path / "a.html")]
    outcome = CliRunner().invoke(app, ["audit", "nouri.eq-4.6", "nouri.lemma-16", "--jobs", "1", *files])
    assert outcome.exit_code == 0, outcome.output
    statements = json.loads((tmp_path / "a.json").read_text())["statements"]
    assert [(it["id"], it["verdict"]) for it in statements] == [
        ("nouri.eq-4.6", "not_refuted"),
        ("nouri.lemma-16", "refuted"),
    ]
    assert run("nouri.lemma-16", jobs=1).statements[0].evidence == statements[1]["evidence"]
    page = (tmp_path / "a.html").read_text().lower()
    assert (
        "false statement" in page and "made false on purpose (three quarters of the bound): refuted" in page
    )
