"""Check every agent of the gallery on several seeds, and fail on any wrong verdict.

python -m benchmarks.agent_gallery [NAME ...] [--seeds 5] [--budget 30s] [--jobs N] [--only broken|correct]
"""

import argparse
import statistics
import sys

import kwikcheck
from tests.galleries.agents import BROKEN, CORRECT


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--budget", default="30s")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--only", choices=("broken", "correct"))
    given = parser.parse_args()
    agents = {"broken": BROKEN, "correct": CORRECT, None: BROKEN + CORRECT}[given.only]
    wrong, checks = 0, 0
    for agent in agents:
        if given.names and agent.__name__ not in given.names:
            continue
        expected = "refuted" if agent in BROKEN else "not_refuted"
        results = [
            kwikcheck.check_agent(agent, seed=seed, budget=given.budget, jobs=given.jobs, progress=False)
            for seed in range(given.seeds)
        ]
        others = [result for result in results if result.verdict != expected]
        wrong, checks = wrong + len(others), checks + len(results)
        seconds = [result.effort.seconds for result in results]
        print(
            f"{agent.__name__:28} {expected} on {len(results) - len(others)} of {len(results)} seeds, "
            f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s, "
            f"median {statistics.median(result.effort.steps for result in results):,.0f} steps",
            flush=True,
        )
        for result in others:
            print(f"    seed {result.seed}: {result.verdict}. {result.summary}")
    print(f"{checks - wrong} of {checks} verdicts are right.")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
