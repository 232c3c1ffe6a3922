import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import strategies as st
from typer.testing import CliRunner

import kwikcheck
from kwikcheck.cli.app import app

CODE = """
import numpy as np
from hypothesis import strategies as st

from truth import BROKEN


class Learner:
    claim = {"metric": "linf", "delta": 0.1}

    def __init__(self, spec, cap=2, notes=None):
        self.epsilon = min(cap, 0.1 if BROKEN else 0.75)

    def predict(self, state, action, delta):
        return [0.0], self.epsilon

    def update(self, state, action, sample):
        pass


class Agent:
    claim = {"family": "episodic", "claim": "regret", "bound": "T/2", "delta": 0.1}

    def __init__(self, spec):
        pass

    def act(self, state):
        return int(not BROKEN)

    def update(self, state, action, reward, next_state):
        pass


class Property:
    scenarios = st.integers(0, 50)
    allowed = 0.1

    def run(self, scenario, rng):
        return BROKEN
"""
WORLDS = """
import numpy as np

ARMS = (np.ones((1, 2, 1)), [[0.0, 1.0]], 0)


class Constant:
    spec = {"n_actions": 1}

    def draw_input(self, rng):
        return 0, 0

    def sample(self, state, action, rng):
        return 0.5

    def mean(self, state, action):
        return 0.5
"""
# For each kind: its command, with absolute paths, and an edit that changes the claim.
CHECKS = {
    "learner": (
        "check {0}/mine.py:Learner --family {0}/worlds.py:Constant "
        "--param cap=inf --param notes={0}/truth.py",
        ('"linf", "delta": 0.1', '"linf", "delta": 0.2'),
    ),
    "agent": ("check-agent {0}/mine.py:Agent --set world={0}/worlds.py:ARMS --set horizon=1", ("T/2", "T/3")),
    "property": ("falsify {0}/mine.py:Property", ("(0, 50)", "(10, 50)")),
}


@pytest.fixture(scope="module", params=CHECKS)
def original(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    for name, text in {"mine.py": CODE, "worlds.py": WORLDS, "truth.py": "BROKEN = True"}.items():
        (folder / name).write_text(text)
    words = f"{CHECKS[request.param][0]} --budget 50000 --jobs 1 --json results/r.json".format(folder).split()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        outcome = CliRunner().invoke(app, words)
    assert outcome.exit_code == 1, outcome
    return request.param, folder


@pytest.fixture
def copy(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copytree(original[1], "copy"))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_result_holds_no_absolute_path_and_replays_from_elsewhere(original, copy, tmp_path):
    replayed = kwikcheck.replay(copy / "results/r.json", jobs=1)
    assert replayed.verdict == "refuted" and "is in copy/mine.py" in replayed.summary
    for text in ((copy / "results/r.json").read_text(), replayed.model_dump_json()):
        assert f"{original[1]}" not in text and f"{tmp_path}" not in text


def test_a_replay_runs_the_copys_code(copy):
    edit(copy / "truth.py", "True", "False")
    assert kwikcheck.replay(copy / "results/r.json", jobs=1).verdict in ("not_refuted", "inconclusive")


def test_a_replay_runs_the_copys_world(original, copy):
    (copy / "worlds.py").write_text("raise RuntimeError('the copy')")
    expected = "Reproduced" if original[0] == "property" else "the copy"
    assert expected in kwikcheck.replay(copy / "results/r.json", jobs=1).summary


def test_a_changed_claim_is_noticed(original, copy):
    edit(copy / "mine.py", *CHECKS[original[0]][1])
    with pytest.raises(kwikcheck.UsageError, match="has changed"):
        kwikcheck.replay(copy / "results/r.json", jobs=1)


def test_a_script_can_replay_what_it_defines(tmp_path):
    script = """
import kwikcheck
print("started")
def uniform(rng):
    return rng.random()
print(kwikcheck.replay(kwikcheck.check_tail_bound(uniform, 0.5, 0.1, draws=2000)).verdict)
"""
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert done.stdout.split() == ["started", "refuted"], done.stderr


class Always:
    scenarios = st.integers(0, 50)
    allowed = 0

    def run(self, scenario, rng):
        return True


def test_a_replay_does_not_depend_on_how_hypothesis_prints_a_strategy():
    class PrintedAnew(Always):
        pass

    result = kwikcheck.falsify(Always(), budget=500, jobs=1)
    PrintedAnew.scenarios = st.integers(0, 50).map(int)
    assert "Reproduced" in kwikcheck.replay(result, PrintedAnew(), jobs=1).summary
    assert "Reproduced" in kwikcheck.replay(kwikcheck.falsify(Always, budget=500, jobs=1), jobs=1).summary


def test_a_file_given_as_a_param_is_found_from_another_folder(tmp_path, monkeypatch):
    (tmp_path / "project" / "data").mkdir(parents=True)
    (tmp_path / "project" / "data" / "limit.txt").write_text("3")
    (tmp_path / "project" / "reads.py").write_text(
        "from hypothesis import strategies as st\n"
        "class Reads:\n"
        "    scenarios, allowed = st.integers(0, 9), 0\n"
        "    def __init__(self, files): self.limit = int(files[0].read_text())\n"
        "    def run(self, scenario, rng): return scenario, self.limit\n"
    )
    monkeypatch.chdir(tmp_path / "project")
    params = {"files": [tmp_path / "project" / "data" / "limit.txt"]}
    kwikcheck.save(kwikcheck.falsify("reads.py:Reads", params=params, budget=2000, jobs=1), "r.json")
    monkeypatch.chdir(tmp_path)
    assert str(tmp_path) not in (tmp_path / "project" / "r.json").read_text()
    assert kwikcheck.replay("project/r.json", jobs=1).verdict == "refuted"
