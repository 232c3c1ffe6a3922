import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import kwikcheck
from kwikcheck import Paper, UsageError
from kwikcheck.audit import run
from kwikcheck.audit.api import select_from
from kwikcheck.cli.app import app
from kwikcheck.testing import audit_statement

DRAFT = '''
import kwikcheck
from kwikcheck.domains import vector

paper = kwikcheck.Paper("On <b>sums</b>")
paper.lemma("Lemma 12", "x <= 2*x", x=(0, 1), points=99, about="It <script>holds</script>.")

@paper.lemma("Lemma 1 (sums)", v=vector(3, 0, 1), c=2, fit="c", points=500)
def sums(v, c):
    """A sum is at most
    twice the largest term."""
    return v.sum(), c * v.max()

paper.lemma("Slip", lambda x: 1 / 0, x=1)
paper.tail_bound("Tail", lambda rng, size: rng.random(size), 0.5, 0.1, draws=2000)
paper.bound("Corollary", "2*n", n=21)
'''
VERDICTS = ["not_refuted", "refuted", "error", "refuted", "calculated"]


@pytest.fixture
def draft(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "draft.py").write_text(DRAFT)
    return tmp_path / "draft.py"


def test_a_draft_is_reported_in_its_own_order_and_words(draft):
    files = ["--json", "r.json", "--report", "r.html"]
    outcome = CliRunner().invoke(app, ["audit", "draft.py", "--jobs", "1", "--alpha", "0.001", *files])
    assert outcome.exit_code == 1, outcome.output
    statements = kwikcheck.load("r.json").statements
    assert [it.verdict for it in statements] == VERDICTS
    assert statements[3].result.alpha == 0.001 / 5
    assert statements[1].result.fitted["c"] == pytest.approx(3, abs=1e-3)
    assert kwikcheck.replay(statements[1].result).verdict == "refuted"
    page = draft.with_name("r.html").read_text()
    places = [page.index(f"<h2>{it.id} ") for it in statements]
    assert places == sorted(places) and "A sum is at most twice the largest term." in page
    assert statements[1].code == "def sums(v, c):\n    return (v.sum(), c * v.max())"
    assert "<script>" not in page and "<b>" not in page and "&lt;script&gt;holds" in page


def test_a_draft_runs_as_pytest_cases_with_one_report(draft):
    command = [sys.executable, "-m", "pytest", "draft.py", "-v", "--kwikcheck-report", "r.md"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    assert "3 failed, 2 passed" in output and "paper[Lemma 12] PASSED" in output
    assert "5 statements: 1 not refuted, 2 refuted" in draft.with_name("r.md").read_text()


def test_titles_pick_statements(draft):
    assert [it.id for it in select_from([draft, "Tail", "Lemma 1"])[2]] == ["Lemma 1 (sums)", "Tail"]


def test_a_paper_in_memory_gets_the_same_verdict_in_a_worker_as_alone():
    paper = Paper("Mine")
    paper.lemma("Untested", "x <= 1", x=(0, 1), assuming="x > 2", points=99)
    paper.lemma("True", lambda x: (x, 2), x=(0, 1), points=99)
    result = run(paper, jobs=1, progress=False)
    assert (result.verdict, result.exit_code) == ("inconclusive", 3)
    alone = audit_statement(paper, "True")
    assert (alone.exit_code, alone.statements[0].evidence) == (0, result.statements[1].evidence)


def test_a_statement_without_its_subject_is_an_error():
    paper = Paper("Mine")
    paper.learner("Theorem 1", family="tabular")
    result = audit_statement(paper, "Theorem 1")
    assert result.exit_code == 2 and "learner" in result.statements[0].evidence


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1", "no paper in draft.py"),
        ("import kwikcheck\npaper = kwikcheck.Paper('P')", "no statements"),
        (DRAFT + "other = kwikcheck.Paper('Q')", "Name one"),
        (DRAFT + "paper.lemma('Tail', 'x <= 1')", "already has"),
        (DRAFT + "paper.learner('T', 'counts', alpha=0.1)", "whole audit"),
        ("x = 1\ny = z", "draft.py, line 2: NameError"),
    ],
)
def test_refusals(draft, text, message):
    draft.write_text(text)
    with pytest.raises(UsageError, match=message):
        run("draft.py")


def test_a_lemma_that_hangs_is_an_error_and_the_others_are_still_checked(draft):
    draft.write_text(
        "import time, kwikcheck\n"
        "paper = kwikcheck.Paper('P')\n"
        "paper.lemma('Hangs', lambda x: time.sleep(99), x=1, step_timeout=0.2)\n"
        "paper.lemma('False', lambda x: (x, 0), x=1)\n"
    )
    hung, refuted = run("draft.py", jobs=1, progress=False).statements
    assert (hung.verdict, refuted.verdict) == ("error", "refuted")
    assert "hung" in hung.evidence and "draft.py, line 3" in hung.evidence


def test_the_example_draft_loads_and_its_wrong_tail_bound_and_agent_are_refuted():
    example = Path(__file__).parents[2] / "examples" / "draft.py"
    assert len(select_from([example])[2]) == 8
    result = run(example, "Lemma 4", "Theorem 7", "Corollary 8", jobs=1, progress=False)
    assert [it.verdict for it in result.statements] == ["refuted", "refuted", "calculated"]
