"""No output replaces an input, another output, a read-only file or a special file."""

import errno
import os
import shutil
import stat
from pathlib import Path

import pytest
from typer.testing import CliRunner

import kwikcheck
from kwikcheck.cli.app import app
from kwikcheck.errors import UsageError

ROOT = Path(__file__).parents[2]
SWEEP = "bound kwik.coin eps=0.01..0.5:5 delta=0.05"
LOG = "check-log l.csv --delta 0.05"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("l.csv").write_text("run,step,error,epsilon\n1,1,0,1\n")
    Path("t.csv").write_text("a,b\n0,1\n1,1\n")
    Path("m.py").write_text("open('imported', 'w')\n")
    Path("locked.json").write_text("mine")
    Path("locked.json").chmod(0o444)
    shutil.copy(ROOT / "tests/reports/samples/check.json", "r.json")
    Path("soft.html").symlink_to("l.csv")
    Path("code.json").symlink_to("m.py")
    Path("loop.json").symlink_to("loop.json")
    os.link("l.csv", "hard.md")
    os.link("m.py", "learner.json")
    os.link("r.json", "r.html")
    os.mkfifo("fifo.json")
    Path("old-figures").mkdir()
    os.link("l.csv", "old-figures/figure-2.svg")


def state():
    return {path: (path.lstat().st_ino, path.lstat().st_mtime_ns) for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"{LOG} --json l.csv", "an input"),
        (f"{LOG} --json old-figures/../l.csv", "an input"),
        (f"{LOG} --report soft.html", "an input"),
        (f"{LOG} --report hard.md", "an input"),
        (f"{LOG} --report old.md", "an input"),
        ("eluder t.csv --eps 0.5 --json t.csv", "an input"),
        ("replay r.json --json r.json", "an input"),
        ("report r.json -o r.html", "an input"),
        ("check m.py:L --family tabular --json learner.json", "an input"),
        (f"{SWEEP} --csv m.py", "Python code"),
        (f"{SWEEP} --json code.json", "Python code"),
        (f"{SWEEP} --csv a.png --plot ./a.png", "each other"),
        (f"{SWEEP} --csv a --json a/b.json", "each other"),
        (f"{SWEEP} --report a.md --json a-figures", "each other"),
        (f"{SWEEP} --report a.tex --plot a-figures/figure-3.pdf", "each other"),
        ("check-agent m.py:A --json locked.json", "read-only"),
        ("audit nouri.lemma-16 --json fifo.json", "not a regular file"),
        ("reproduce fig-4.1 --quick --json .", "a folder"),
        (f"{LOG} --json /", "a folder"),
        (f"{LOG} --json l.csv/a.json", "Not a directory"),
        (f"{LOG} --json loop.json", "symbolic links"),
        (f"{LOG} --json new/{'x' * 300}", "at most 255"),
    ],
    ids=lambda text: text[:70],
)
def test_a_command_refuses_before_it_works(command, cause):
    before = state()
    outcome = CliRunner().invoke(app, command.split())
    assert isinstance(outcome.exception, UsageError)
    assert cause in str(outcome.exception)
    assert (outcome.output, state()) == ("", before)


def test_the_python_functions_refuse_too():
    log, table = kwikcheck.check_log("l.csv", delta=0.05), kwikcheck.eluder("t.csv", 0.5)
    before = state()
    for write, cause in [
        (lambda: kwikcheck.save(log, "l.csv"), "an input"),
        (lambda: kwikcheck.save(table, Path("t.csv").absolute()), "an input"),
        (lambda: kwikcheck.report([table, log], "soft.html"), "an input"),
        (lambda: kwikcheck.report("r.json", "r.html"), "an input"),
        (lambda: kwikcheck.save(log, "m.py"), "Python code"),
        (lambda: kwikcheck.save(log, "locked.json"), "read-only"),
        (lambda: kwikcheck.save(log, "fifo.json"), "not a regular file"),
        (lambda: kwikcheck.save(log, Path.cwd().anchor), "a folder"),
        (lambda: kwikcheck.bound("1/x", x="1..2", csv="locked.json"), "read-only"),
    ]:
        with pytest.raises(UsageError, match=cause):
            write()
    assert state() == before


def test_a_replay_is_not_saved_over_the_result_that_it_repeats():
    learner = f"{ROOT}/examples/my_learner.py:Counts"
    kwikcheck.save(kwikcheck.check(learner, family="tabular", budget=20_000, jobs=1), "found.json")
    with pytest.raises(UsageError, match="an input"):
        kwikcheck.save(kwikcheck.replay("found.json", learner, jobs=1), "found.json")


def test_an_earlier_output_is_replaced_and_stays_private():
    Path("out.json").write_text("earlier")
    Path("out.json").chmod(0o600)
    kwikcheck.save(kwikcheck.load("r.json"), "out.json")
    kwikcheck.save(kwikcheck.load("out.json"), "out.json")
    assert kwikcheck.load("out.json") == kwikcheck.load("r.json")
    assert stat.S_IMODE(Path("out.json").stat().st_mode) == 0o600


def test_a_name_may_be_as_long_as_the_file_system_allows():
    stem = "x" * 250
    outcome = CliRunner().invoke(app, [*SWEEP.split(), "--json", f"{stem}.json", "--report", f"{stem}.md"])
    assert outcome.exit_code == 0
    assert kwikcheck.load(f"{stem}.json").kind == "bound"
    assert len(list(Path().glob("x*-figures/*.svg"))) == 1


def test_reports_with_like_names_keep_their_own_figures():
    for name, formula in (("run (a).md", "1/x"), ("run [a].md", "x**2")):
        kwikcheck.report(kwikcheck.bound(formula, x="1..9"), name)
    assert len({figure.read_bytes() for figure in Path().glob("run*/*.svg")}) == 2


def test_a_full_disk_leaves_the_earlier_file_and_shows_the_verdict(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = state()
    monkeypatch.setattr(Path, "write_bytes", full)
    outcome = CliRunner().invoke(app, [*LOG.split(), "--json", "r.json"])
    assert "No space left" in str(outcome.exception)
    assert "INCONCLUSIVE" in outcome.output
    assert state() == before
