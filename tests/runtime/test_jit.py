import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

import kwikcheck
from kwikcheck.runtime.jit import kernel
from kwikcheck.runtime.turns import turn, while_waiting

MINE = """\
from typing import NamedTuple
import numpy as np
from kwikcheck import Spec
from kwikcheck.agents.finite.table import TableAgent
class Memory(NamedTuple):
    q: np.ndarray
    def learn(self, stage, state, action, reward, next_state):
        self.q[stage, state, action] = {value}
q = np.zeros((1, 1, 1))
TableAgent(Spec(rng=None), Memory(q), q).update(0, 0, 0.0, 0)
print(q.item())
"""


def test_a_users_table_agent_stays_out_of_our_cache(project):
    folder = project({})

    def run(code):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
        return subprocess.run([sys.executable, "-Bc", code], capture_output=True, env=environment).stdout

    for value in (1.0, 2.0):
        project({"mine.py": MINE.format(value=value)})
        assert float(run("import mine")) == value
    run("import numpy; from kwikcheck.agents.finite.table import greedy; greedy(numpy.ones((1, 1, 1)), 0, 0)")
    assert [index.name.split("-")[0] for index in folder.rglob("*.nbi")] == ["table.greedy"]


def test_a_callee_is_compiled_once_whatever_constants_it_is_given():
    @kernel
    def doubled(number):
        return 2 * number

    @kernel
    def caller(number):
        return doubled(1) + doubled(2) + doubled(number)

    assert (caller(3), doubled(0.25)) == (12, 0.5)
    assert len(doubled._callee.signatures) == 1


SLOW_TO_COMPILE = """
import time
from numba.extending import overload
from kwikcheck.runtime.jit import kernel

def one(): ...

@overload(one)
def typing():
    time.sleep(1.5)
    return lambda: 1.0

@kernel
def compiled():
    return one()

class Sure:
    from hypothesis import strategies as st
    scenarios, allowed = st.just(0), 0
    def run(self, scenario, rng):
        return compiled(), 0.5
"""


def test_compiling_is_not_taken_for_a_hang(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_TO_COMPILE)
    result = kwikcheck.falsify(f"{tmp_path}/slow.py:Sure", budget=500, jobs=1, step_timeout=1)
    assert result.verdict == "refuted"


def test_a_callee_can_raise_and_call_itself():
    @kernel
    def factorial(number):
        if number < 0:
            raise ValueError("negative", number)
        return number * factorial(number - 1) if number else 1

    @kernel
    def caller(number):
        return factorial(number)

    assert caller(5) == 120
    with pytest.raises(ValueError, match="-2"):
        caller(-2)


@pytest.mark.skipif(sys.platform == "win32", reason="files are not locked there")
def test_other_work_is_done_only_while_a_turn_is_awaited(tmp_path):
    lock, done = tmp_path / "lock", []
    with while_waiting(lambda: done.append("needlessly")), turn(lock):
        pass
    with ExitStack() as rival:
        rival.enter_context(turn(lock))
        with while_waiting(lambda: done.append(rival.close())), turn(lock):
            assert done == [None]
