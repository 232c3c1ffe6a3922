"""The calculator from the shell, start-up included. No peer does this job."""

import subprocess
import sys
import time

from benchmarks.harness import Case, Measurement

RMAX = "bound rmax.pac-mdp delta=0.05 n_actions=2"
CASES = [
    Case(job, goal=1, params={"command": command}, absolute=True)
    for job, command in {
        "one bound, from the shell": f"{RMAX} eps=0.1 n_states=10 gamma=0.95 steps=1e6",
        "a sweep of a million points": f"{RMAX} eps=0.01..0.5:1000 gamma=0.5..0.999:1000 n_states=10",
        "the same where floats overflow": f"{RMAX} eps=0.01..0.5:1000 n_states=2..1e6:1000:lin gamma=0.95",
    }.items()
]


def ours(command: str) -> Measurement:
    """The least wall-clock time of three calls."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "kwikcheck", *command.split()], check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    return Measurement(min(seconds))
