"""Exported scripts are run as a user would run them, on a broken subject and then on its mended twin."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kwikcheck
from kwikcheck import UsageError, domains
from kwikcheck.checks.export.script import Script

QUICK = {"budget": 30_000, "jobs": 1, "progress": False}
COINS = {"family": "bandit", "delta": 0.05, "settings": {"world": "mine.py:two_coins", "steps": (2, 130)}}
# The second item stops any import of kwikcheck.
WITHOUT_KWIKCHECK = (
    "import runpy, sys; sys.modules['kwikcheck'] = None; runpy.run_path(sys.argv[1], None, '__main__')"
)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).with_name("subjects.py"), tmp_path / "mine.py")
    monkeypatch.chdir(tmp_path)


def export(result, name="out/witness.py", **more):
    kwikcheck.replay(result, export=name, jobs=1, progress=False, **more)
    return Path(name).absolute()


def run(script):
    command = [sys.executable, "-c", WITHOUT_KWIKCHECK, script]
    done = subprocess.run(command, capture_output=True, text=True, cwd=script.anchor, timeout=100)
    assert not done.stderr
    return done.returncode, done.stdout


def edit(old="MENDED = False", new="MENDED = True", file=Path("mine.py")):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def lemma(claim, **variables):
    return kwikcheck.check_inequality(claim, points=300, **variables)


CHECKS = {
    "learner": lambda: kwikcheck.check("mine.py:Counts", params={"note": '"""\nx'}, **QUICK),
    "interval": lambda: kwikcheck.check_interval("mine.py:hoeffding", data="bernoulli", delta=0.1, **QUICK),
    "property": lambda: kwikcheck.falsify("mine.py:Extremes", **QUICK),
    "optimism": lambda: kwikcheck.check_agent("mine.py:Arms", claim="optimism", eps=0.1, **COINS, **QUICK),
}


@pytest.mark.parametrize("kind", CHECKS)
def test_a_script_shows_the_failure_and_its_rate_until_the_subject_is_mended(kind):
    result = CHECKS[kind]()
    code, said = run(script := export(result))
    assert code == 1
    assert "The recorded run fails." in said
    assert "One failing run proves nothing" in said
    runs, failures = map(int, re.search(r"Of (\d+) fresh runs, (\d+) fail", said).groups())
    rate, noise = result.smallest.evidence.rate, 2 / np.sqrt(runs)
    assert rate.lower - noise < failures / runs < rate.upper + noise
    assert str(Path.cwd()) not in script.read_text()
    edit()
    assert run(script)[0] == 0


def test_a_long_run_goes_into_a_data_file_and_a_changed_bound_is_noticed():
    result = kwikcheck.check("mine.py:Forgetful", **QUICK | {"budget": 60_000})  # long runs need more
    script = export(result)
    assert result.smallest.steps > 480
    assert script.stat().st_size < 10_000
    code, said = run(script)
    assert (code, "is mistake 481" in said) == (1, True)
    edit()
    assert run(script)[0] == 0
    edit('"n_states * n_actions"', '"2 * n_states * n_actions"')
    assert run(script)[0] == 2


def test_a_chain_in_a_function_is_exported_at_the_link_that_fails(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    script = export(lemma(__import__("mine").norms, x=domains.vector(2, 0, 1)))
    del sys.modules["mine"]
    assert run(script)[0] == 1
    edit()
    assert run(script)[0] == 0


def test_a_formula_becomes_python():
    script = export(lemma("0 <= sum(1/k, k, 1, n) <= log(n) + 1/2", n=range(1, 50)))
    code, said = run(script)
    assert (code, "is 1.0, and the other is 0.5" in said) == (1, True)
    edit("log(n) + 1/2,", "log(n) + 1,", script)
    assert run(script)[0] == 0


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        (lambda: lemma("x <= x + 1", x=(0, 1)), "the verdict was not_refuted"),
        (lambda: lemma("1 + x <= 1", x=1e-30), "exact arithmetic"),
        (lambda: lemma("normal_quantile(x) <= 0", x=0.9), "uses normal_quantile"),
        (lambda: kwikcheck.falsify("mine.py:OfObjects", **QUICK), "its scenario holds a Thing"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(check, cause):
    with pytest.raises(UsageError, match=f"cannot be exported: .*{cause}"):
        export(check())
    assert not Path("out").exists()


def test_only_an_earlier_export_is_overwritten():
    result, code = lemma("x <= 1", x=(0, 2)), Path("mine.py").read_text()
    Path("link.py").symlink_to("mine.py")
    for name in ("mine.py", "link.py"):
        with pytest.raises(UsageError, match="would overwrite Python code"):
            export(result, name)
    with pytest.raises(UsageError, match=r"must end in \.py"):
        export(result, "witness.txt")
    assert Path("mine.py").read_text() == code
    first = export(result).read_text()
    assert export(lemma("x <= 0", x=(0, 2))).read_text() != first


@pytest.mark.parametrize(
    "value",
    [
        {"a\n'": (1,), 2: [None, True, -np.inf, 0.1 + 0.2, b"\x00"], "set": frozenset({1})},
        np.arange(60.0).reshape(3, 4, 5) / 7,
        np.zeros((0, 3), np.float32),
        tuple(range(100)),
    ],
)
def test_a_literal_gives_the_value_again(value):
    again = eval(Script(Path("witness.py")).literal(value), {"np": np})
    np.testing.assert_equal(again, value)
    assert (type(again), np.asarray(again).dtype) == (type(value), np.asarray(value).dtype)
