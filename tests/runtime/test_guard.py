"""Who is blamed for an exception, and what the blame gives away."""

import os
import random
from dataclasses import astuple

import numpy as np
import pytest

import kwikcheck
from kwikcheck.runtime.guard import Fault, guarded, load_guarded, run_generators
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import locate

MINE = """\
from kwikcheck.learners.registry import LEARNERS
from kwikcheck.planning.mdp import MDP
class Mine:
    def predict(self, state):
        return state
def misuse():
    return MDP()
"""


def checking_code(body, given="mine.py:Mine"):
    """Run `body` under the guard, as if it were in a folder of kwikcheck that does not exist yet."""
    file = os.path.join(os.path.dirname(kwikcheck.__file__), "checks", "novel", "run.py")
    source = (
        f"def run(subject):\n    made = load_guarded(subject, 30)\n    with guarded(30):\n        {body}\n"
    )

    def in_worker(subject):
        names = {"__name__": "kwikcheck.checks.novel.run", "guarded": guarded, "load_guarded": load_guarded}
        exec(compile(source, file, "exec"), names)
        names["run"](subject)

    from kwikcheck.learners.registry import LEARNERS

    with Pool(1) as pool:
        pool.preload("kwikcheck.runtime.guard")
        list(pool.map(in_worker, [locate(given, LEARNERS, "learner")]))


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("1 / 0", ZeroDivisionError),
        ("made().predict(1) + len(None)", TypeError),
        ("guarded()", TypeError),
        ("import numpy; numpy.linalg.inv(numpy.zeros((2, 2)))", np.linalg.LinAlgError),
    ],
)
def test_our_own_exception_is_never_the_users(body, error, project):
    project({"mine.py": MINE})
    with pytest.raises(error):
        checking_code(body)


@pytest.mark.parametrize(
    ("body", "given", "cause", "line"),
    [
        ("made().predict(1, 2, 3)", "mine.py:Mine", "takes 2 positional", 4),
        ("made(None)", "mine.py:Mine", "takes no arguments", None),
        ("made()", "mine.py:misuse", "missing", 7),
        ("made(None)", "counts", "AttributeError", None),
        ("made(None, colour=1)", "counts", "unexpected keyword", None),
    ],
)
def test_the_subjects_exception_is_the_subjects(body, given, cause, line, project):
    project({"mine.py": MINE})
    with pytest.raises(Fault, match=cause) as caught:
        checking_code(body, given)
    assert caught.value.line == line


def test_a_built_in_learner_from_the_users_factory_is_the_subject(project):
    factory = "import types\nfrom kwikcheck.learners.counts import Counts\n"
    project({"mine.py": factory + "def make(): return Counts.__new__(Counts)"})
    with pytest.raises(Fault, match="AttributeError"):
        checking_code("made().predict(0, 0, 0.1)", "mine.py:make")


def test_a_fault_holds_no_absolute_path(project, called, monkeypatch, tmp_path):
    home = tmp_path / "Alice Liddell"
    monkeypatch.setenv("HOME", str(home))
    source = f"""\
import os, numpy
def answer():
    print(os.getcwd(), numpy.__file__, {str(home / "notes.txt")!r}, "/usr/lib/x.so", "6 /n/2", flush=True)
    open({str(home / "data" / "x.csv")!r})
"""
    folder = project({"sub/mine.py": source})
    with pytest.raises(Fault) as caught:
        called(f"{folder}/sub/mine.py:answer")
    fault = caught.value
    assert (fault.file, fault.code) == ("sub/mine.py", "open('~/data/x.csv')")
    assert fault.output == ". numpy/__init__.py ~/notes.txt x.so 6 /n/2\n"
    assert "'~/data/x.csv'" in fault.cause and str(tmp_path) not in repr(astuple(fault))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (r"No such file: 'C:\\Users\\bob\\x.csv'", "No such file: 'x.csv'"),
        ("cannot open '/no/such place/x.csv'", "cannot open 'x.csv'"),
        ("operand type(s) for /: 'int' and 'str'", None),
        ("see https://example.org/usr/page, a/b, x // 2, '/' and 1 /2", None),
    ],
)
def test_only_paths_are_shortened(text, kept):
    assert Fault(text).cause == (kept or text)


@pytest.mark.parametrize(("seed", "run"), [(0, 0), (7, 12345), (2**32 - 1, 2**32), (2**70, 3)])
def test_a_runs_streams_are_those_that_stored_witnesses_used(seed, run):
    world, own = np.random.default_rng((seed, run, 0)), np.random.default_rng((seed, run, 1))
    shared = int(own.bit_generator.random_raw())
    expected = [world.random(), own.random(), own.spawn(1)[0].random()]
    expected += [np.random.RandomState(shared >> 32).random(), random.Random(shared).random()]
    world, own = run_generators(seed, run)
    found = [world.random(), own.random(), own.spawn(1)[0].random(), np.random.random(), random.random()]
    assert found == expected
