import json

import pytest
from typer.testing import CliRunner

from kwikcheck import UsageError
from kwikcheck.audit import methods, run
from kwikcheck.audit.api import examine, select
from kwikcheck.audit.registry import all_statements
from kwikcheck.audit.statement import Trial
from kwikcheck.bounds.catalogue import lookup
from kwikcheck.bounds.formula import as_formula
from kwikcheck.cli.app import app

FALSE = """
nouri.lemma-15 nouri.lemma-16 nouri.eq-4.4 nouri.eq-4.7 nouri.algorithm-5 nouri.lemma-17 nouri.lemma-27
nouri.theorem-14 nouri.theorem-21 nouri.lemma-25 nouri.lemma-26 nouri.eq-6.3 nouri.proposition-11
osband.proposition-4 osband.proposition-5 osband.proposition-6 osband.lipschitz-future-value
russo.linear-dimension russo.glm-dimension russo.width-sum-2013 russo.regret-2013 published.agrawal-jia
"""
FALSE_ORDERS = "nouri.theorem-18 nouri.eq-4.21 nouri.eq-4.25 nouri.proposition-19 nouri.ff-rmax"
FALSE_STEPS = """
nouri.eq-a.1 nouri.eq-a.1-confidence nouri.eq-4.15 nouri.eq-4.18 nouri.eq-4.23 nouri.eq-a.11
nouri.eq-a.17-to-a.21 published.dirichlet-deviation published.psrl-root-sum
"""
UNTESTABLE = "nouri.planning-lower-bound osband.lower-bound"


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
    found = examine((name, Trial(seed=1, alpha=1e-8)))
    assert found.verdict in expected(found), found.evidence
    assert (found.finding.startswith("false statement")) == (name in f"{FALSE} {FALSE_ORDERS}".split())
    assert (found.finding.startswith("false step")) == (name in FALSE_STEPS.split())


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
        ("published.bernstein-without-2", "0.0177"),
        ("published.psrl-root-sum", "17.48"),
    ],
)
def test_exact_figures(name, figure):
    assert figure in examine((name, Trial(0, 1e-8))).evidence


@pytest.mark.parametrize(
    ("name", "entry", "factor", "verdict"),
    [
        ("nouri.lemma-24", "nouri.lemma-24", "0.2", "refuted"),
        ("nouri.eq-4.6", "nouri.eq-4.6", "0.79", "refuted"),
        ("nouri.lemma-16-corrected", "nouri.lemma-16-corrected", "0.3", "refuted"),
        ("osband.lemma-1", "osband.width-count", "0.5", "refuted"),
        ("published.weissman", "weissman.radius", "0.7", "refuted"),
        ("nouri.theorem-9", "nouri.theorem-9", "eps", "inconsistent"),
        ("nouri.eq-4.7", "nouri.eq-4.7", "1e30", "not_refuted"),
    ],
)
def test_a_verdict_follows_the_formula(monkeypatch, name, entry, factor, verdict):
    for part in ("written", "formula"):
        changed = as_formula(f"({getattr(lookup(entry), part)})*{factor}")
        monkeypatch.setitem(vars(lookup(entry)), part, changed)
    if name == "nouri.theorem-9":  # composition starts from the entry's text
        monkeypatch.setitem(vars(lookup(entry)), "text", lookup(entry).written)
    assert examine((name, Trial(0, 1e-8))).verdict == verdict


def test_algebra_proves_only_what_is_true():
    assert (
        methods.identity(methods.algebra("(a + b)**2"), methods.algebra("a**2 + b**2")).verdict == "refuted"
    )
    assert methods.never_negative(methods.algebra("a - b")).verdict == "inconclusive"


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
    assert "false statement" in (tmp_path / "a.html").read_text().lower()
