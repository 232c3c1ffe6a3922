"""How soon a user's own learner is refuted: python -m benchmarks.time_to_answer SET [--step SECONDS]

Each false learner of a set in benchmarks/claims is slowed to that much CPU time a step, and is checked once,
from the shell, at the default budget. The time is that of the whole command.
"""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.gallery import from_the_shell

LIMITS = (1, 3, 10, 30)


def timed(learner, seconds, seed):
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "slowed_learner.py")).write_text(
            f"import sys\nsys.path.append({str(Path(__file__).parents[1])!r})\n"
            "from benchmarks.slowing import slowed\n"
            f"from {learner.__module__} import {learner.__name__}\n"
            f"Learner = slowed({learner.__name__}, {seconds})\n"
        )
        return from_the_shell(f"{file}:Learner", "--seed", seed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", help="a folder of benchmarks/claims, such as set3")
    parser.add_argument("--step", type=float, default=50e-6, help="seconds a step")
    parser.add_argument("--seed", type=int, default=0)
    given, refuted_in = parser.parse_args(), []
    learners = import_module(f"benchmarks.claims.{given.set}.learners").FALSE
    for learner in learners:
        verdict, seconds = timed(learner, given.step, given.seed)
        refuted_in += [seconds] * (verdict == "refuted")
        print(f"{learner.__name__:34} {verdict:13} {seconds:5.1f} s", flush=True)
    counts = (f"{sum(each <= limit for each in refuted_in)} within {limit} s" for limit in LIMITS)
    print(f"Of {len(learners)}, {len(refuted_in)} were refuted:", ", ".join(counts))


if __name__ == "__main__":
    main()
