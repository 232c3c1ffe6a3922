"""Naming the user's code, and importing it under its own name."""

import os
import pickle
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import cloudpickle
import pytest

from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import locate

COUNTER = "CALLS = []\ndef first():\n    CALLS.append(1)\ndef second():\n    return len(CALLS)\n"
OWN_POOL = """\
import multiprocessing
def square(n):
    return n * n
def answer():
    with multiprocessing.get_context({method!r}).Pool(1) as pool:
        return pool.map(square, [3])
"""
CACHED = """\
import numba
SCALE = 1
@numba.njit(cache=True)
def kernel():
    return SCALE
def answer():
    return kernel()
"""


def python(*words, **options):
    return subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=120, **options)


def test_a_file_runs_under_its_own_name(project, called):
    project({"mine.py": "def answer(): return __name__"})
    assert called("mine.py:answer") == "mine"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_learner_may_have_its_own_process_pool(method, project, called):
    project({"mine.py": OWN_POOL.format(method=method)})
    assert called("mine.py:answer") == [9]
    assert called(import_module("mine").answer) == [9]


def test_the_users_numba_cache_is_neither_written_nor_believed(project, called):
    folder = project({"mine.py": CACHED})
    assert called("mine.py:answer") == 1 and os.listdir(folder) == ["mine.py"]
    assert python("-c", "import mine; print(mine.answer())").stdout == "1\n"
    import_module("mine").SCALE = 0
    assert called("mine:answer") == 0


def test_subjects_from_one_file_share_its_module(project, called):
    project({"mine.py": COUNTER})
    assert called("mine.py:first", "mine.py:second") == called("mine:first", "mine.py:second") == [None, 1]
    mine = import_module("mine")
    mine.CALLS.append(0)
    assert called(mine.first, mine.second) == called("mine.py:first", mine.second) == [None, 2]


def test_files_of_one_name_in_two_folders_stay_apart(project, called):
    project({"a/model.py": "def answer(): return 1", "b/model.py": "def answer(): return 2"})
    assert called("a/model.py:answer", "b/model.py:answer") == [1, 2]


def test_an_object_of_the_users_class_can_go_from_one_worker_to_another(project):
    project({"sub/mine.py": "class Own: pass"})
    subject = locate("sub/mine.py:Own", {}, "learner")
    with Pool(1) as one, Pool(1) as other:
        (sent,) = one.map(lambda each: cloudpickle.dumps(each.load()()), [subject])
        assert list(other.map(lambda each: each.load() is type(pickle.loads(sent)), [subject])) == [True]


@pytest.mark.parametrize("markers", [["pkg/__init__.py", "pkg/sub/__init__.py"], []])
def test_a_file_in_a_package_may_use_relative_imports(markers, project, called):
    source = "from ..base import ONE\nfrom . import near\ndef answer(): return __name__, ONE + near.TWO"
    files = {"pkg/base.py": "ONE = 1", "pkg/sub/near.py": "TWO = 2", "pkg/sub/m.py": source}
    project({f"src/{name}": text for name, text in (files | dict.fromkeys(markers, "")).items()})
    assert called("src/pkg/sub/m.py:answer") == ("pkg.sub.m", 3)


@pytest.mark.parametrize("name", ["queue", "numpy", "v1.2", "my-learner"])
def test_a_file_may_have_any_name(name, project, called):
    project({f"sub/{name}.py": "import queue, numpy\ndef answer(): return queue.Queue().qsize() + numpy.e"})
    assert called(f"sub/{name}.py:answer") == pytest.approx(2.71828, abs=1e-5)


def test_a_helper_named_like_a_standard_module_is_the_users_own(project, called):
    project({"sub/wave.py": "HEIGHT = 2", "sub/mine.py": "import wave\ndef answer(): return wave.HEIGHT"})
    assert called("sub/mine.py:answer") == 2


def test_files_named_like_standard_modules_do_not_stop_a_check(project):
    names = ("random", "types", "queue", "statistics", "fractions", "signal")
    project({f"{name}.py": "raise SystemExit('shadowed')" for name in names})
    project({"mine.py": (Path(__file__).parents[2] / "examples" / "my_learner.py").read_text()})
    command = "from kwikcheck.cli.app import main; main()"  # as the installed command runs
    done = python("-P", "-c", command, "check", "mine.py:Counts", "--family", "tabular", "--budget", "2000")
    assert done.returncode != 2 and "shadowed" not in done.stdout + done.stderr


def test_loading_in_the_callers_process_leaves_it_as_it_was(project):
    project({"sub/mine.py": "from width import SCALE", "sub/width.py": "SCALE = 1", "held.py": "SCALE = 1"})
    held, path = import_module("held"), sys.path.copy()
    assert locate("sub/mine.py:SCALE", {}, "sampler").load() == 1
    project({"sub/width.py": "SCALE = 2", "held.py": "SCALE = 2"})
    assert [locate(f"{file}:SCALE", {}, "sampler").load() for file in ("sub/mine.py", "held.py")] == [2, 2]
    assert sys.path == path and "width" not in sys.modules and sys.modules["held"] is held


def test_a_reference_is_relative_to_the_current_folder(project):
    folder = project({"sub/mine.py": "X = 1"})
    assert locate(f"{folder}/sub/mine.py:X", {}, "learner").reference == "sub/mine.py:X"
    assert locate("mine.py:X", {}, "learner", str(folder / "sub")).reference == "sub/mine.py:X"


def test_a_reference_does_not_spell_out_the_home_folder(project, monkeypatch):
    folder = project({"alice/mine.py": "X = 1"})
    monkeypatch.setenv("HOME", str(folder / "alice"))
    reference = locate(f"{folder}/alice/mine.py:X", {}, "learner").reference
    assert reference == "~/mine.py:X" and locate(reference, {}, "learner").load() == 1


def test_an_object_on_another_drive_can_be_checked(project, called, monkeypatch):
    def across_drives(*paths):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    project({"mine.py": "def answer(): return 1"})
    monkeypatch.setattr(os.path, "relpath", across_drives)
    assert called(import_module("mine").answer) == 1
