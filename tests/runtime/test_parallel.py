from pathlib import Path

from distributed import LocalCluster

import kwikcheck
from kwikcheck.runtime.parallel import Pool

# The first worker to reach the fault kills a process once, as lack of memory or a lost machine would.
LEARNER = (
    (Path(__file__).parents[2] / "examples" / "my_learner.py").read_text()
    + """

class Killer(Counts):
    def __init__(self, spec, marker, parent):
        super().__init__(spec)
        if spec.steps > 100 and spec.n_actions == 4:
            import os
            try:
                os.remove(marker)
            except OSError:
                return
            parent and os.kill(os.getppid(), 9)
            os.kill(os.getpid(), 9)
"""
)


def check(folder, kill=None, **options):
    (folder / "mine.py").write_text(LEARNER)
    if kill:
        (folder / "armed").touch()
    params = {"marker": str(folder / "armed"), "parent": kill == "dask worker"}
    options |= {"family": "tabular", "inputs": "fixed", "budget": 60_000, "params": params}
    result = kwikcheck.check(f"{folder}/mine.py:Killer", **options)
    assert not (folder / "armed").exists()
    return result.verdict, result.parts, result.covered, result.effort.steps


def test_answers_come_in_order_from_endless_items():
    with Pool(2) as pool:
        answers = pool.map(lambda n: n * n, iter(range(10**18)))
        assert [next(answers) for _ in range(20)] == [n * n for n in range(20)]


def test_a_killed_worker_changes_nothing(tmp_path):
    assert check(tmp_path, kill="process", jobs=2) == check(tmp_path, jobs=2)


def test_a_cluster_gives_the_same_result_even_if_it_loses_a_worker(tmp_path):
    expected = check(tmp_path, jobs=2)
    assert expected[0] == "not_refuted"
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert check(tmp_path, kill="dask worker", scheduler=cluster.scheduler_address) == expected
        (tmp_path / "crash.py").write_text("import ctypes\ndef Mine(spec):\n    ctypes.string_at(0)\n")
        crashed = kwikcheck.check(
            f"{tmp_path}/crash.py:Mine", family="tabular", scheduler=cluster.scheduler_address
        )
        assert (crashed.verdict, crashed.error.line) == ("error", 3)


def test_the_learners_file_travels_with_the_task(tmp_path):
    from kwikcheck.runtime.subject import locate

    (tmp_path / "gone.py").write_text("ANSWER = 42\n")
    subject = locate(f"{tmp_path}/gone.py:ANSWER", {}, "learner")
    (tmp_path / "gone.py").unlink()
    with Pool(2) as pool:
        assert list(pool.map(type(subject).load, [subject])) == [42]
