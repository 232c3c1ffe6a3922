"""The checker against the gallery of learners: python -m benchmarks.gallery [STUDY ...] [--seeds N]

power      every broken learner on 5 seeds, from the shell, at the default budget
subtle     the same for the subtly broken ones
soundness  every correct learner, from the shell, at the default budget
tightness  1,000 checks of exactly tight learners at alpha = 0.05
excess     a failure rate of 1.02 delta, at delta = 0.05 and 1e-9
"""

import argparse
import inspect
import statistics
import subprocess
import sys
import time
from collections import Counter
from itertools import cycle, islice

import kwikcheck
from tests.galleries.learners import BROKEN, CLOSE, CORRECT, SUBTLE, TIGHT, subtle

VERDICTS = ("not_refuted", "refuted", "error", "inconclusive")  # by exit code
TWO_PERCENT_OVER = [subtle.GaussianMeanTwoPercentOver, subtle.ExactIntervalTwoPercentOver]


def from_the_shell(subject, *flags, command="check"):
    """The verdict, and the seconds that it took. `subject` is a class, a function or "FILE.py:NAME"."""
    reference = f"{inspect.getsourcefile(subject)}:{subject.__name__}" if callable(subject) else subject
    started = time.perf_counter()
    words = [sys.executable, "-m", "kwikcheck", command, reference, *map(str, flags)]
    return VERDICTS[subprocess.run(words, capture_output=True).returncode], time.perf_counter() - started


def all_refuted(learners, seeds, *flags, command="check"):
    seconds, missed = [], 0
    for learner in learners:
        runs = [from_the_shell(learner, "--seed", seed, *flags, command=command) for seed in range(seeds)]
        refuted = sum(verdict == "refuted" for verdict, _ in runs)
        seconds, missed = seconds + [taken for _, taken in runs], missed + seeds - refuted
        print(
            f"{learner.__name__:34} refuted {refuted}/{seeds}",
            *(f"{taken:5.1f}" for _, taken in runs),
            flush=True,
        )
    median = statistics.median(seconds)
    print(f"{missed} of {len(seconds)} missed; median {median:.1f} s, most {max(seconds):.1f} s")
    return missed == 0


def power(seeds):
    return all_refuted(BROKEN, seeds or 5)


def subtle_power(seeds):
    return all_refuted([learner for learner in SUBTLE if learner not in TWO_PERCENT_OVER], seeds or 5)


def excess(seeds):
    return all([all_refuted(TWO_PERCENT_OVER, seeds or 5, "--delta", delta) for delta in (0.05, 1e-9)])  # noqa: C419


def soundness(seeds):
    passed = True
    for learner in CORRECT + CLOSE:
        verdicts = [from_the_shell(learner, "--seed", seed)[0] for seed in range(seeds or 1)]
        print(f"{learner.__name__:34}", *verdicts, flush=True)
        passed &= set(verdicts) == {"not_refuted"}
    return passed


def tightness(seeds):
    """The last two fit a model on its probes, and differ from it in real runs."""
    learners = [
        *TIGHT,
        subtle.GaussianMean,
        subtle.ExactInterval,
        subtle.HalfSilentMean,
        subtle.HalfSilentInterval,
    ]
    checks, alpha = seeds or 1000, 0.05
    verdicts = Counter(
        kwikcheck.check(learner, alpha=alpha, budget=20_000, seed=seed, progress=False).verdict
        for seed, learner in enumerate(islice(cycle(learners), checks))
    )
    print(dict(verdicts))
    return verdicts["refuted"] <= checks * alpha


def run_studies(studies, description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("studies", nargs="*", default=list(studies))
    parser.add_argument("--seeds", type=int)
    arguments = parser.parse_args()
    met = [studies[name](arguments.seeds) for name in arguments.studies]
    sys.exit(not all(met))


if __name__ == "__main__":
    studies = {
        "power": power,
        "subtle": subtle_power,
        "soundness": soundness,
        "tightness": tightness,
        "excess": excess,
    }
    run_studies(studies, __doc__)
