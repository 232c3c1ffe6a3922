"""A check sees the caller's code and state as they are at the call, and nothing of an earlier check."""

import os
import subprocess
import sys
import threading
from importlib import import_module
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from distributed import LocalCluster

import kwikcheck

LAZY = "def answer():\n    import width\n    return width.SCALE\n"
CONFIG = """\
import dataclasses, enum, functools, threading
SCALE = 1
FAST, SLOW, UNSET = object(), object(), object()
TABLE = {"scale": 1}
LOCK = threading.Lock()
HANDLE = None
class Mode(enum.Enum):
    ONE = 1
    ZERO = 0
MODE = Mode.ONE
@dataclasses.dataclass
class Settings:
    scale: float = 1
    lock: object = dataclasses.field(default_factory=threading.Lock)
SETTINGS = Settings()
def scale(given=UNSET):
    return 1 if given is UNSET else 7
@functools.cache
def cached():
    return 1
"""
MINE = """\
import os
import config
from config import TABLE
OWN, SPEED = 1, config.FAST
class Base:
    def factor(self):
        return 1
class Mine(Base):
    scale = 1
    def factor(self):
        return super().factor() * self.scale
def answer():
    assert isinstance(config.SETTINGS, config.Settings)
    return (
        OWN * config.SCALE * TABLE["scale"] * config.MODE.value * config.SETTINGS.scale * config.scale()
        * config.cached() * Mine().factor() * (SPEED is config.FAST) * int(os.environ.get("WIDTH", 1))
    )
"""
PATCHES = {
    "a helper's constant": lambda patch, mine: patch.setattr(mine.config, "SCALE", 0),
    "its own constant": lambda patch, mine: patch.setattr(mine, "OWN", 0),
    "an item": lambda patch, mine: patch.setitem(mine.TABLE, "scale", 0),
    "an enum": lambda patch, mine: patch.setattr(mine.config, "MODE", mine.config.Mode.ZERO),
    "a sentinel": lambda patch, mine: patch.setattr(mine, "SPEED", mine.config.SLOW),
    "a field beside a lock": lambda patch, mine: patch.setattr(mine.config.SETTINGS, "scale", 0),
    "a function": lambda patch, mine: patch.setattr(mine.config, "scale", lambda: 0),
    "a mock": lambda patch, mine: patch.setattr(mine.config, "scale", MagicMock(return_value=0)),
    "a cached function": lambda patch, mine: patch.setattr(mine.config, "cached", zero),
    "a class attribute": lambda patch, mine: patch.setattr(mine.Mine, "scale", 0),
    "an inherited method": lambda patch, mine: patch.setattr(mine.Base, "factor", zero),
    "the environment": lambda patch, mine: patch.setenv("WIDTH", "0"),
}


def zero(*arguments):
    return 0


@pytest.fixture
def mine(project):
    project({"config.py": CONFIG, "mine.py": MINE})
    return import_module("mine")


def test_two_folders_with_a_helper_of_one_name_get_their_own(project, called):
    project({"a/mine.py": LAZY, "a/width.py": "SCALE = 1", "b/mine.py": LAZY, "b/width.py": "SCALE = 2"})
    assert [called("a/mine.py:answer"), called("b/mine.py:answer")] == [1, 2]
    project({"width.py": "SCALE = 3"})
    import_module("width")
    assert called("a/mine.py:answer") == 1


def test_an_edit_is_seen_even_if_bytecode_would_hide_it(project, called):
    folder = project({"mine.py": LAZY, "width.py": "SCALE = 1"})
    subprocess.run([sys.executable, "-m", "compileall", "-q", "width.py"], check=True)
    before = (folder / "width.py").stat()
    assert called("mine.py:answer") == 1
    project({"width.py": "SCALE = 2"})
    os.utime(folder / "width.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert called("mine.py:answer") == 2


def test_what_one_check_does_to_its_process_does_not_reach_the_next(project, called):
    code = "import math, os\ndef answer():\n    seen = hasattr(math, 'mark'), 'MARK' in os.environ\n"
    project({"mine.py": code + "    math.mark = os.environ['MARK'] = '1'\n    return seen\n"})
    assert called("mine.py:answer") == called("mine.py:answer") == (False, False)


@pytest.mark.parametrize("patched", PATCHES)
def test_a_patch_is_seen_for_as_long_as_it_lasts(patched, mine, called):
    with pytest.MonkeyPatch.context() as patch:
        PATCHES[patched](patch, mine)
        assert called(mine.answer) == called("mine:answer") == mine.answer() == 0
    assert called(mine.answer) == mine.answer() == 1


def test_two_names_for_one_patched_object_stay_so(mine, called):
    mine.TABLE["scale"] = 0
    assert called(lambda: mine.TABLE is mine.config.TABLE and mine.TABLE) == {"scale": 0}


def test_modules_that_import_each_other_are_patched(project, called):
    one = "import two\nfrom two import UNSET, Part\ndef answer(): return Part().size(UNSET)"
    two = "import one\nUNSET = object()\nclass Part:\n    n = 1\n"
    two += "    def size(s, x=UNSET): return s.n * (x is UNSET)"
    project({"one.py": one, "two.py": two})
    import_module("one").Part.n = 2
    assert called("one:answer") == 2


def test_a_function_of_a_global_generator_stays_bound_to_it(project, called):
    source = """\
import functools, random, numpy
from random import random as uniform
NOISE = functools.partial(numpy.random.normal, 0)
def answer():
    random.seed(1), numpy.random.seed(1)
    return uniform(), NOISE()
"""
    project({"mine.py": source})
    mine = import_module("mine")
    assert called(mine.answer) == mine.answer()


def test_a_patch_is_seen_by_an_import_inside_a_call(project, called):
    project({"mine.py": LAZY, "width.py": "SCALE = 1"})
    import_module("width").SCALE = 0
    assert called("mine.py:answer") == 0


def test_a_patched_learner_is_refuted(project):
    source = (Path(__file__).parents[2] / "examples" / "my_learner.py").read_text()
    scaled = "import config\n" + source.replace("np.sqrt(2 *", "config.SCALE * np.sqrt(2 *")
    project({"config.py": "SCALE = 9", "mine.py": scaled})
    mine = import_module("mine")
    mine.config.SCALE = 0
    assert kwikcheck.check(mine.Counts, family="tabular", budget=20_000).verdict == "refuted"


@pytest.mark.parametrize("text", [None, "def (:", CONFIG.replace("return 1", "return 5") + "SCALE = 5\n"])
def test_the_object_in_hand_outlasts_its_file(text, mine, called):
    Path("mine.py").write_text(MINE.replace("return 1", "return 5") + "def answer(): return 5\n")
    if text is None:
        Path("mine.py").unlink()
    else:
        Path("config.py" if "SCALE" in text else "mine.py").write_text(text)
    assert called(mine.answer) == 1


def test_a_file_is_read_as_it_is_now(mine, called):
    Path("mine.py").write_text(MINE + "OWN = 5\n")
    assert called("mine.py:answer") == 5


def test_a_patch_that_cannot_be_sent_is_refused_and_an_open_file_is_not(mine, called):
    with open(os.devnull, "w") as mine.config.HANDLE:
        assert called(mine.answer) == 1
    mine.config.scale = MagicMock(return_value=0, lock=threading.Lock())
    with pytest.raises(kwikcheck.UsageError, match=r"config\.scale has changed"):
        called(mine.answer)


def test_the_folder_and_the_import_path_are_the_callers(project, called, monkeypatch):
    folder = project({"mine.py": LAZY, "a/width.py": "SCALE = 1", "b/width.py": "SCALE = 2"})
    for name, scale in (("a", 1), ("b", 2)):
        monkeypatch.syspath_prepend(folder / name)
        assert called("mine.py:answer") == scale
    monkeypatch.chdir("a")
    assert called(lambda: os.getcwd()) == str(folder / "a")


def test_a_check_leaves_nothing_in_the_folder_or_in_the_caller(project, called):
    drawing = "from hypothesis import given, strategies\n@given(strategies.integers())\ndef draw(n): pass\n"
    source = drawing + "import width\nclass Own: size = 4\ndef answer():\n    draw()\n    return Own\n"
    folder = project({"mine.py": source, "width.py": ""})
    assert called("mine.py:answer").size == 4
    assert sorted(os.listdir(folder)) == ["mine.py", "width.py"] and "mine" not in sys.modules


def test_a_cluster_sees_patches_and_keeps_checks_apart(mine, called, monkeypatch):
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster:
        address = cluster.scheduler_address
        mine.config.SCALE = 2
        monkeypatch.setenv("WIDTH", "3")
        assert called(mine.answer, scheduler=address) == 6
        assert called(lambda: "mine" in sys.modules, scheduler=address) is False


def test_a_cluster_is_sent_only_the_variables_and_modules_that_the_code_names(project, called, monkeypatch):
    reader = "def read():\n    from kit import deep\n    return deep.environment()  # needs no UNREAD\n"
    deep = "import os\ndef environment():\n    return {'WIDTH': None} | dict(os.environ)\n"
    upload = "import os\nKEY = os.environ['UPLOAD_KEY']\n"
    project({"reader.py": reader, "kit/__init__.py": "", "kit/deep.py": deep, "uploading.py": upload})
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster:
        for name in ("WIDTH", "WID", "UNREAD", "UPLOAD_KEY", "DEPTH"):
            monkeypatch.setenv(name, f"value of {name}")
        for module in ("kit.deep", "uploading"):
            import_module(module)
        script = {"__name__": "script"}  # whose functions travel compiled
        exec("import os\ndef depth():\n    return os.getenv('DEPTH')\n", script)
        environment, depth = called("reader.py:read", script["depth"], scheduler=cluster.scheduler_address)
    assert {name for name, text in environment.items() if text == f"value of {name}"} == {"WIDTH", "DEPTH"}
    assert depth == "value of DEPTH"
