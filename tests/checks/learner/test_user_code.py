"""Learners and simulators as users write them: in their own folder, and sometimes wrong."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import kwikcheck
from kwikcheck import UsageError
from tests.galleries.learners import CONTRACT_BREAKERS

EXAMPLE = Path(__file__).parents[3] / "examples" / "my_learner.py"
TEMPLATE = """\
import ctypes, os, sys, time
import numpy as np
class Mine:
    def __init__(self, spec):
        self.law, self.step = np.full(spec.n_states, 1 / spec.n_states), 0
    def predict(self, state, action, delta):
        self.step += 1
        print("chatter")
        if self.step == 3:
            {line}
        return self.law, 2.0
    def update(self, state, action, next_state):
        pass
"""
SIMULATOR = """\
import numpy as np
from hypothesis import strategies as st
class Coin:
    spec = {"n_actions": 1}
    def __init__(self, chance=0.5): self.chance = chance
    def draw_input(self, rng): return "only", 0
    def sample(self, state, action, rng): return float(rng.random() < self.chance)
    def mean(self, state, action): return self.chance
class Coins(Coin):
    worlds = st.floats(0, 1).map(Coin)
class Astray(Coin):
    def valid_input(self, state, action): return state == "other"
class Mean:
    def __init__(self, spec, scale=1): self.n, self.total, self.scale = 0, 0, scale
    def predict(self, state, action, delta):
        if not self.n: return 0.5, 0.5
        return self.total / self.n, self.scale * (np.log(2 / delta) / 2 / self.n) ** 0.5
    def update(self, state, action, label): self.n, self.total = self.n + 1, self.total + label
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shell(*words):
    return subprocess.run([sys.executable, "-m", "kwikcheck", *words], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("line", "cause", "blamed"),
    [
        ("1 / 0", "ZeroDivisionError", 10),
        ("np.zeros(2) @ np.zeros(3)", "ValueError", 10),
        ("sys.exit(0)", "sys.exit(0)", 10),
        ("raise KeyboardInterrupt", "KeyboardInterrupt", 10),
        ("ctypes.string_at(0)", "crashed", 10),
        ("time.sleep(100)", "hung", 10),
        ("9 ** 9 ** 9 ** self.step", "hung", 10),
        ("os._exit(0)", "ended abruptly", None),
        ("return self.law[1:], 1.0", "shape", 6),
        ("return 0.5, 1.0", "shape", 6),
        ("return self.law * np.nan, 1.0", "not finite", 6),
        ("return self.law, float('nan')", "NaN", 6),
        ("return self.law, -1e-12", "negative", 6),
        ("return self.law, self.law", "one number", 6),
        ("return self.law, None", "real numbers", 6),
        ("return self.law", "(estimate, epsilon)", 6),
    ],
)
def test_a_failure_names_its_cause_step_and_line(line, cause, blamed, capfd):
    Path("mine.py").write_text(TEMPLATE.format(line=line))
    result = kwikcheck.check("mine.py:Mine", family="tabular", step_timeout=1.5 if cause == "hung" else 30)
    assert (result.verdict, result.exit_code, result.error.step, result.error.line) == ("error", 2, 3, blamed)
    assert cause in result.summary and "chatter" not in "".join(capfd.readouterr())


@pytest.mark.parametrize("learner", CONTRACT_BREAKERS)
def test_a_class_passed_as_an_object_is_blamed_in_its_own_file(learner):
    assert kwikcheck.check(learner, budget=50_000).error.file.endswith("tabular.py")


def test_a_syntax_error_is_the_users_line_and_not_our_traceback():
    Path("mine.py").write_text("x = 1\ndef (:\n")
    done = shell("check", "mine.py:Mine", "--family", "tabular")
    assert done.returncode == 2 and "line 2" in done.stdout and "Traceback" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "tabluar"}, "Did you mean 'tabular'"),
        ({"family": "linear"}, "--metric"),
        ({}, "--family"),
        ({"family": "tabular", "settings": {"dim": 2}}, "Unknown setting"),
        ({"family": "tabular", "settings": {"n_states": "9..3"}}, "backwards"),
        ({"family": "tabular", "settings": {"steps": 1e12}}, "steps must be from 1 to"),
        ({"family": "tabular", "delta": 0}, "delta must be"),
        ({"family": "tabular", "bound": "n_state / eps"}, "Did you mean 'n_states'"),
        ({"family": "tabular", "bound": "__import__('os')"}, "formula|Unknown"),
        ({"family": "tabular", "budget": "soon"}, "budget"),
        ({"family": "linear", "metric": "l1", "settings": {"noise": "bounded"}}, "Gaussian"),
    ],
)
def test_bad_usage_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        kwikcheck.check(f"{EXAMPLE}:Counts", **options)


def test_a_witness_replays_in_a_new_process_until_the_learner_is_mended():
    Path("mine.py").write_text(EXAMPLE.read_text())
    done = shell("check", "mine.py:Counts", "--family", "tabular", "--budget", "2000000", "--json", "r.json")
    assert done.returncode == 1 and json.loads(Path("r.json").read_text())["verdict"] == "refuted"
    again = shell("replay", "r.json", "--report", "r.html")
    assert again.returncode == 1 and "Reproduced exactly" in Path("r.html").read_text()
    Path("mine.py").write_text(EXAMPLE.read_text().replace("np.sqrt(2 *", "np.sqrt(20 *"))
    assert kwikcheck.replay("r.json").verdict == "not_refuted"


def test_an_edited_helper_module_is_read_again():
    Path("mine.py").write_text("from helper import Mine\n")
    for line, cause in (("1 / 0", "ZeroDivisionError"), ("{}['key']", "KeyError")):
        Path("helper.py").write_text(TEMPLATE.format(line=line))
        assert cause in kwikcheck.check("mine.py:Mine", family="tabular").summary


def test_a_simulator_stands_in_for_a_family():
    Path("sim.py").write_text(SIMULATOR)
    options = {"metric": "linf", "inputs": "fixed", "budget": 60_000}
    assert kwikcheck.check("sim.py:Mean", family="sim.py:Coin", **options).verdict == "not_refuted"
    assert (
        kwikcheck.check("sim.py:Mean", family="sim.py:Coin", delta=1e-9, **options).verdict == "inconclusive"
    )
    broken = kwikcheck.check("sim.py:Mean", family="sim.py:Coins", params={"scale": 0.4}, **options)
    kwikcheck.save(broken, "r.json")
    assert broken.verdict == "refuted" and "Reproduced exactly" in kwikcheck.replay("r.json").summary
    astray = kwikcheck.check("sim.py:Mean", family="sim.py:Astray", params={"scale": 0}, **options)
    assert astray.verdict == "error" and "valid_input" in astray.summary


def test_ctrl_c_keeps_what_was_found():
    marking = "def __init__(self, spec):\n        spec.steps == 5000 and open('long', 'w').close()\n"
    Path("mine.py").write_text(TEMPLATE.format(line="pass").replace("def __init__(self, spec):\n", marking))
    words = ["check", "mine.py:Mine", "--family", "tabular", "--budget", "5m", "--json", "r.json"]
    process = subprocess.Popen([sys.executable, "-m", "kwikcheck", *words], start_new_session=True)
    while not Path("long").exists() and process.poll() is None:
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) == 3
    effort = kwikcheck.load("r.json").effort
    assert effort.interrupted and effort.scenarios > 0


def test_pytest_assertions_save_their_witness_and_write_a_report():
    Path("test_mine.py").write_text(
        textwrap.dedent("""\
        import kwikcheck
        def test_sound(): kwikcheck.assert_claim("counts", bound="none", budget=20_000)
        def test_broken(): kwikcheck.assert_claim("ckwik-kr-printed")
        """)
    )
    command = [sys.executable, "-m", "pytest", "--kwikcheck-report", "r.md"]
    first, second = (subprocess.run(command, capture_output=True, text=True).stdout for _ in range(2))
    assert "1 failed, 1 passed" in first and "1 failed, 1 passed" in second
    assert "Reproduced exactly" in second and "Reproduced exactly" not in first
    assert all(name in Path("r.md").read_text().replace("\\", "") for name in ("counts", "ckwik-kr-printed"))


def test_a_simulator_is_not_passed_on_a_blind_guess_or_trusted_blindly():
    extras = """
class Blind(Mean):
    def predict(self, state, action, delta): return 0.5, 0.5
class Mislabelled(Coin):
    def mean(self, state, action): return 0.9
"""
    Path("sim.py").write_text(SIMULATOR + extras)
    options = {"metric": "linf", "inputs": "fixed", "budget": 20_000}
    assert kwikcheck.check("sim.py:Blind", family="sim.py:Coin", **options).verdict == "inconclusive"
    blamed = kwikcheck.check("sim.py:Mean", family="sim.py:Mislabelled", **options)
    assert "simulator may be at fault" in blamed.parts[0].smallest.description


def test_a_witness_is_not_replayed_against_another_claim():
    learner = TEMPLATE.format(line="pass") + "    claim = {'family': 'tabular', 'bound': '1'}\n"
    Path("mine.py").write_text(learner)
    result = kwikcheck.check("mine.py:Mine", budget=20_000)
    Path("mine.py").write_text(learner.replace("'1'", "'steps'"))
    with pytest.raises(UsageError, match="has changed"):
        kwikcheck.replay(result)


def test_a_closed_or_narrow_terminal_loses_nothing():
    words = [sys.executable, "-m", "kwikcheck", "check", "ckwik-kr-printed", "--report", "r.md"]
    process = subprocess.Popen(words, stdout=subprocess.PIPE, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    process.stdout.close()
    assert process.wait() == 1 and Path("r.md").exists()


@pytest.mark.parametrize("drift", ["0.5 + 0.4 * (self.clock > 3)", "0.5 + 0.4 * (self.clock % 2)"])
def test_a_simulator_whose_mean_changes_with_a_clock_is_an_error(drift):
    extras = f"""
class Drifting(Coin):
    clock = 0
    def mean(self, state, action): return {drift}
    def sample(self, state, action, rng):
        self.clock += 1
        return float(rng.random() < self.mean(state, action))
"""
    Path("sim.py").write_text(SIMULATOR + extras)
    result = kwikcheck.check("sim.py:Mean", family="sim.py:Drifting", metric="linf", budget=20_000)
    assert (result.verdict, "mean at one input changed" in result.summary) == ("error", True)


SOMETIMES_WRONG = """
import numpy as np

class Guess:
    def __init__(self, spec):
        self.size, self.is_wrong = spec.n_states, spec.rng.random() < {chance}

    def predict(self, state, action, delta):
        return (np.eye(self.size)[0], 1e-3) if self.is_wrong else (np.ones(self.size) / self.size, 2.0)

    def update(self, state, action, next_state):
        pass
"""


@pytest.mark.parametrize(("delta", "verdict"), [(1e-3, "refuted"), (1e-12, "inconclusive")])
def test_a_replay_does_not_pass_on_runs_too_few_for_its_delta(delta, verdict, tmp_path):
    source, stored = tmp_path / "guess.py", tmp_path / "result.json"
    source.write_text(SOMETIMES_WRONG.format(chance=1))
    kwikcheck.save(kwikcheck.check(f"{source}:Guess", family="tabular", delta=delta, budget=100_000), stored)
    source.write_text(SOMETIMES_WRONG.format(chance=20 * delta))
    assert kwikcheck.replay(stored, f"{source}:Guess").verdict == verdict
