"""Workers start from anywhere, and end with whoever started them."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from kwikcheck.runtime.parallel import Pool

BUSY = """\
import os, subprocess, sys
from kwikcheck.runtime.parallel import Pool
{prelude}
def work(item):
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    open("busy", "w").close()
    {work}
with Pool(1) as pool:
    list(pool.map(work, [9]))
"""
SPAWNING = "from kwikcheck.runtime import template; template.CAN_FORK = False"


def eventually(condition, seconds=5):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def all_end(processes):
    ended = eventually(lambda: not any(map(is_alive, processes)))
    for process in filter(is_alive, processes):
        process.kill()
    return ended


@pytest.mark.parametrize(
    ("stop", "prelude", "work"),
    [
        (signal.SIGTERM, "", "item ** 9 ** 9"),  # this holds the interpreter's lock
        (signal.SIGKILL, "", "item ** 9 ** 9"),
        (signal.SIGKILL, SPAWNING, "import time; time.sleep(60)"),
    ],
    ids=["terminated", "killed", "killed without fork"],
)
def test_workers_and_their_folder_go_with_the_caller(stop, prelude, work, project):
    folder = project({"script.py": BUSY.format(prelude=prelude, work=work), "temporary/kept": ""})
    caller = subprocess.Popen(
        [sys.executable, "script.py"], env=os.environ | {"TMPDIR": f"{folder}/temporary"}
    )
    assert eventually(Path("busy").exists, 60)
    descendants = psutil.Process(caller.pid).children(recursive=True)
    caller.send_signal(stop)
    caller.wait()
    assert all_end(descendants) and eventually(lambda: os.listdir("temporary") == ["kept"])


def test_nothing_outlasts_the_thread_that_checked():
    before, started = set(psutil.Process().children(recursive=True)), []

    def check():
        with Pool(1) as pool:
            list(pool.map(abs, [1]))
            started.extend(set(psutil.Process().children(recursive=True)) - before)

    thread = threading.Thread(target=check)
    thread.start()
    thread.join()
    assert started and all_end(started)


def test_a_clusters_children_end_with_the_check_and_with_the_cluster():
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster:
        with Pool(scheduler=cluster.scheduler_address) as pool:
            child, parent = map(psutil.Process, *pool.map(lambda _: (os.getpid(), os.getppid()), [0]))
        assert all_end([child])
    assert all_end([parent])


@pytest.mark.parametrize("prelude", ["", SPAWNING], ids=["forked", "spawned"])
def test_a_thread_that_never_ends_does_not_hold_up_the_caller(prelude, project):
    work = "import threading, time; threading.Thread(target=time.sleep, args=[600]).start()"
    project({"script.py": BUSY.format(prelude=prelude, work=work)})
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("file", ["experiment.py", "experiment/__init__.py"])
def test_a_check_may_run_while_its_module_is_imported(file, project):
    source = """\
import helper
from kwikcheck.runtime.parallel import Pool
def work(item):
    import experiment
    return helper.Own.size * experiment.SCALE
SCALE, helper.Own.size = 2, 3
with Pool(1) as pool:
    print(*pool.map(work, [0]))
"""
    project({file: source, "helper.py": "class Own: size = 1"})
    done = subprocess.run([sys.executable, "-c", "import experiment"], capture_output=True, timeout=60)
    assert done.stdout == b"6\n"


def test_settling_stops_abandoned_work():
    with Pool(1) as pool:
        answers = pool.map(time.sleep, [0, 600, 600])
        next(answers)
        answers.close()
        pool.settle()
        assert list(pool.map(abs, [-1])) == [1]


def test_a_worker_that_cannot_start_is_not_the_users_crash(monkeypatch):
    monkeypatch.setenv("PYTHONHOME", os.devnull)
    with Pool(1) as pool, pytest.raises(ChildProcessError):
        list(pool.map(abs, [1]))
