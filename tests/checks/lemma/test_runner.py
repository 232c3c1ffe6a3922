import os
import threading
import time

import numpy as np
import pytest
from hypothesis import strategies as st

from kwikcheck import UsageError, check_inequality, check_tail_bound
from kwikcheck.checks.lemma import runner
from kwikcheck.domains import vector


def norms(v, c):
    return np.abs(v).sum(), c * np.linalg.norm(v)


def coin_error(rng, size, n, p):
    return np.abs(rng.binomial(n, p, size) / n - p)


COIN = {"n": range(1, 99), "p": [0.1, 0.3, 0.5], "delta": (0.05, 0.5), "draws": 20_000}
CHECKS = {
    "arrays": lambda **how: check_inequality(
        norms, v=vector(3, -1, 1), c=1.5, fit="c", assuming=lambda v: v[0] < 0.9, points=200, **how
    ),
    "strategy": lambda **how: check_inequality(norms, v=st.tuples(st.floats(0, 1)), c=2, points=30, **how),
    "tail": lambda **how: check_tail_bound(coin_error, "hoeffding.radius", **COIN, **how),
    "fitted tail": lambda **how: check_tail_bound(coin_error, "c/sqrt(n)", **COIN, c=0.3, fit="c", **how),
}


@pytest.mark.parametrize("check", CHECKS.values(), ids=CHECKS)
def test_one_seed_gives_one_result_on_any_number_of_workers(check, monkeypatch):
    monkeypatch.setattr(runner, "_SHORTEST_TASK", 1e-9)
    here, shared = (
        check(jobs=jobs).model_dump(exclude={"provenance": True, "effort": {"seconds"}}) for jobs in (None, 2)
    )
    assert here == shared


def test_slow_calls_are_shared_between_the_workers(tmp_path):
    def slow(x):
        (tmp_path / str(os.getpid())).touch()
        time.sleep(0.002)
        return x, 2

    assert check_inequality(slow, x=(0, 1), points=20, jobs=2).verdict == "not_refuted"
    callers = {int(file.name) for file in tmp_path.iterdir()}
    assert len(callers) == 2 and os.getpid() not in callers


def hangs(x):
    time.sleep(99 * (x == 3))
    return x, 9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda **how: check_inequality(hangs, x=[1, 2, 3, 4], **how), r"hung.*line \d+.*point was x = 3"),
        (lambda **how: check_tail_bound(lambda rng: hangs(3), 1, 0.1, **how), "hung"),
        (lambda **how: check_inequality(lambda x: (1 / x, 1), x=0, **how), "ZeroDivisionError.* at x = 0"),
        (lambda **how: check_inequality(lambda _=threading.Lock(): (0, 1), **how), "cannot be sent"),  # noqa: B008
    ],
)
def test_a_failure_in_a_worker_names_its_cause(call, message):
    with pytest.raises(UsageError, match=message):
        call(jobs=1, step_timeout=0.5)
