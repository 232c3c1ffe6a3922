"""Each main job once, through the public commands of the installed package.

`make lowest` and `make newest` run this in environments of their own. The tests load every dependency.
"""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[1]
PROGRAMS = Path(sys.executable).parent


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


def run(line, code=0):
    program, *arguments = line.split()
    done = subprocess.run([PROGRAMS / program, *arguments], capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout


def python(script):
    Path("script.py").write_text(script)
    run("python script.py")


def saved(name):
    return json.loads(Path(name).read_text(encoding="utf-8"))


@pytest.mark.skipif("KWIKCHECK_LOWEST" not in os.environ, reason="only for `make lowest`")
def test_the_floors_themselves_are_installed():
    """A floor that another dependency rules out would never be tested."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = map(Requirement, project["dependencies"] + project["optional-dependencies"]["cluster"])
    floors = {need.name: Version(next(iter(need.specifier)).version) for need in needs}
    assert {name: Version(version(name)) for name in floors} == floors


def test_help_and_a_usage_error():
    assert "--budget" in run("kwikcheck check --help")
    run("kwikcheck check", 2)


def test_a_learner_is_refuted_replayed_and_reported():
    shutil.copy(ROOT / "examples/my_learner.py", "mine.py")
    run("kwikcheck check mine.py:Counts --family tabular --budget 2000000 --json r.json --report r.html", 1)
    assert saved("r.json")["verdict"] == "refuted"
    assert "image/svg+xml" in Path("r.html").read_text(encoding="utf-8")
    run("kwikcheck replay r.json --report r.tex", 1)
    run("kwikcheck report r.json -o r.md")
    assert {figure.suffix for figure in Path("r-figures").iterdir()} == {".pdf", ".svg"}


def test_an_agent_is_refuted():
    claim = "--family episodic --claim regret --bound 1 --budget 2000000"
    assert run(f"kwikcheck check-agent epsilon-greedy {claim} --report r.html", 1).startswith("REFUTED")


def test_a_bound_is_swept_and_drawn():
    run("kwikcheck bound kwik.coin eps=0.01..0.5:5 delta=0.05 --csv s.csv --plot s.png --report s.html")
    assert len(Path("s.csv").read_text().splitlines()) == 6
    assert "<math" in Path("s.html").read_text(encoding="utf-8")


def test_a_log_is_refuted():
    rng = random.Random(0)
    rows = [f"{run};{step};{rng.random()};0.5;a,b\n" for run in range(100) for step in range(3)]
    Path("l.csv.gz").write_bytes(gzip.compress("".join(["run;step;error;epsilon;note\n", *rows]).encode()))
    run("kwikcheck check-log l.csv.gz --delta 0.05 --json l.json", 1)
    assert saved("l.json")["facts"]["rows"] == 300


def test_an_eluder_dimension_is_exact():
    Path("t.jsonl").write_text('{"a": 0, "b": 0}\n{"a": 1, "b": 0}\n{"a": 1, "b": 1}\n')
    run("kwikcheck eluder t.jsonl --eps 0.5 --cover 0.5 --json t.json")
    assert saved("t.json")["dimension"] == 2


def test_a_check_runs_on_a_cluster():
    python(
        """
import kwikcheck
from distributed import LocalCluster

loopback = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
with LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
    result = kwikcheck.check("ckwik-kr-printed", budget=100_000, scheduler=cluster.scheduler_address)
assert result.verdict == "refuted"
"""
    )


def test_lemmas_and_gymnasium():
    python(
        """
import gymnasium
import kwikcheck.worlds.control
import numpy as np
from hypothesis import strategies as st
from kwikcheck.worlds.finite.toy_text import from_gymnasium

assert kwikcheck.check_inequality("(a + b)**2 <= a**2 + b**2", a=(0, 9), b=(0, 9)).verdict == "refuted"
assert kwikcheck.check_inequality(lambda x: (x * x, x), x=st.floats(0, 9)).verdict == "refuted"
assert from_gymnasium("FrozenLake-v1").mdp.n_states == 17
cars = gymnasium.make_vec("kwikcheck/MountainCar-v0", num_envs=3)
cars.reset(seed=0)
assert cars.step(np.full(3, 2))[0].shape == (3, 2)
"""
    )


def test_the_plugin_reports_and_leaves_other_tests_alone():
    Path("test_other.py").write_text("def test_other(): assert 1 + 1 == 2\n")
    assert "1 passed" in run("pytest test_other.py")
    Path("test_mine.py").write_text(
        "import kwikcheck\ndef test_it(): kwikcheck.assert_claim('ckwik-kr-printed')\n"
    )
    assert "1 failed, 1 passed" in run("pytest --kwikcheck-report r.md", 1)
    assert "REFUTED" in Path("r.md").read_text(encoding="utf-8")
