"""Every command from the shell: python -m benchmarks.commands [STUDY ...]

startup  wall time cold (nothing compiled) and warm, and the peak memory of all its processes
growth   the same job at one and at ten times a size
cores    a long check on one worker and on two
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

COMMANDS = [
    "--help",
    "check mine.py:Counts --family tabular --json check.json",
    "check ckwik-kr-printed",
    "check ckwik-kr --bound 1",
    "replay check.json",
    "replay check.json --export witness.py",
    "report check.json -o check.html",
    "check-agent ckwik-rmax-printed",
    "check-agent idle.py:Idle --family discounted --claim optimism",
    "check-interval wald.py:wald --data bernoulli",
    "falsify false_positives.py:PooledTTest --param spread=4",
    "audit draft.py --report draft.html",
    "check-log log.csv",
    "bound rmax.pac-mdp eps=0.1 delta=0.05 n_states=10 n_actions=2 gamma=0.95 steps=1e6",
    "eluder class.csv --eps 0.5",
    "audit --report audit.html",
]
# A command, and the usual value of what grows.
GROWTH = [
    ("check counts --bound none --budget {}", 200_000),
    ("check counts --bound none --set steps={0} --budget {0}00", 5_000),
    ("check counts --bound none --set n_states={} --budget 200000", 30),
    ("check-agent rmax --claim optimism --budget {}", 20_000_000),
]
WALD = """
from statistics import NormalDist

def wald(samples, delta):
    radius = -NormalDist().inv_cdf(delta / 2) * samples.std() / len(samples) ** 0.5
    return samples.mean() - radius, samples.mean() + radius
"""
# It never leaves V_max, so its claim cannot fail.
IDLE = """
import numpy as np

class Idle:
    def __init__(self, spec):
        self.table = np.full((spec.n_states, spec.n_actions), 1 / (1 - spec.gamma))
    def act(self, state):
        return 0
    def update(self, *step):
        pass
    def q_values(self):
        return self.table
"""
LONG_CHECK = "check counts --bound none --budget 4000000 --jobs {}"


def run(command, folder, cache):
    """Wall seconds, and peak megabytes with shared pages counted once."""
    words = [sys.executable, "-m", "kwikcheck", *shlex.split(command)]
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(words, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.2)
    if process.returncode == 2:
        raise RuntimeError(f"kwikcheck {command} failed")
    return time.perf_counter() - started, peak / 1e6


def write_inputs(folder):
    rng = np.random.default_rng(0)
    examples = Path(__file__).parents[1] / "examples"
    shutil.copy(examples / "my_learner.py", folder / "mine.py")
    for name in ("false_positives.py", "draft.py"):
        shutil.copy(examples / name, folder)
    (folder / "wald.py").write_text(WALD)
    (folder / "idle.py").write_text(IDLE)
    names = ",".join(f"x{column}" for column in range(20))
    np.savetxt(folder / "class.csv", rng.integers(3, size=(48, 20)), "%d", ",", header=names, comments="")
    runs, steps = np.divmod(np.arange(100_000), 100)
    log = np.column_stack(
        [runs, steps, np.abs(rng.standard_normal(len(runs))), np.full((len(runs), 2), (2, 0.05))]
    )
    np.savetxt(folder / "log.csv", log, "%g", ",", header="run,step,error,epsilon,delta", comments="")


def startup(folder):
    for number, command in enumerate(COMMANDS):
        (cold, _), (warm, memory) = (run(command, folder, f"{folder}/cache{number}") for _ in range(2))
        print(f"| `{command}` | {cold:.2f} | {warm:.2f} | {memory:.0f} |", flush=True)


def growth(folder):
    for command, size in GROWTH:
        _, usual, larger = (
            run(command.format(n), folder, f"{folder}/cache") for n in (size, size, 10 * size)
        )
        shown = " | ".join(f"{seconds:.1f} s, {memory:.0f} MB" for seconds, memory in (usual, larger))
        print(f"| `{command.format('N')}` | {size:,} | {shown} |", flush=True)


def cores(folder):
    one, two = (run(LONG_CHECK.format(jobs), folder, f"{folder}/cache")[0] for jobs in (1, 2))
    print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times")


if __name__ == "__main__":
    studies = {study.__name__: study for study in (startup, growth, cores)}
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(Path(scratch))
        for name in sys.argv[1:] or studies:
            studies[name](scratch)
