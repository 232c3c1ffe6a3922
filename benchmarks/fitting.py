"""Fitted constants over the best ones, which are known: python -m benchmarks.fitting [--seeds N --budget B]

A ratio above 1 is an error, which each fit may make with a chance of at most --alpha.
"""

import argparse
from collections import Counter

import kwikcheck
from tests.galleries.fitting import AGENTS, LEARNERS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--budget", default="500000")
    parser.add_argument("--alpha", type=float, default=1e-6)
    parser.add_argument("--jobs", type=int)
    options = vars(parser.parse_args())
    seeds = range(options.pop("seeds"))
    for check, cases in ((kwikcheck.check, LEARNERS), (kwikcheck.check_agent, AGENTS)):
        for name, (subject, claim, best) in cases.items():
            results = [check(subject, fit="C", seed=it, progress=False, **claim, **options) for it in seeds]
            ratios = sorted(result.fitted.get("C", 0) / best for result in results)
            verdicts = dict(Counter(result.verdict for result in results))
            print(f"{name}: {ratios[0]:.4f} to {ratios[-1]:.4f} of the best, {verdicts}", flush=True)


if __name__ == "__main__":
    main()
