"""The checker against the gallery of learners: python -m benchmarks.gallery [STUDY ...]

power      every broken learner on 5 seeds, from the shell, at the default budget
soundness  every correct learner, from the shell, at the default budget
tightness  400 checks of exactly tight learners at alpha = 0.05
guidance   learner steps to a refutation, against scenarios drawn at random
"""

import argparse
import inspect
import math
import random
import statistics
import subprocess
import sys
import time
from itertools import cycle, islice

import kwikcheck
from kwikcheck.checks.engine.betting import AlphaBudget, Bet
from kwikcheck.checks.budget import Account, Meter
from kwikcheck.checks.campaign import Attack, Campaign
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.claim import Problem, resolve
from kwikcheck.checks.learner.mistakes import Mistakes
from kwikcheck.runtime.budget import Budget
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import locate
from tests.galleries.learners import BROKEN, CORRECT, TIGHT

MOST_STEPS = 2_000_000


def from_the_shell(learner, seed):
    reference = f"{inspect.getsourcefile(learner)}:{learner.__name__}"
    started = time.perf_counter()
    command = [sys.executable, "-m", "kwikcheck", "check", reference, "--seed", str(seed)]
    return subprocess.run(command, capture_output=True).returncode, time.perf_counter() - started


def power(seeds):
    seconds, missed = [], 0
    for learner in BROKEN:
        codes, times = zip(*(from_the_shell(learner, seed) for seed in range(seeds or 5)), strict=True)
        seconds += times
        missed += len(codes) - codes.count(1)
        print(f"{learner.__name__:34} refuted {codes.count(1)}/{len(codes)}", *(f"{t:5.1f}" for t in times))
    median = statistics.median(seconds)
    print(f"{missed} of {len(seconds)} missed; median {median:.1f} s, most {max(seconds):.1f} s")
    return missed == 0 and median <= 3


def soundness(seeds):
    passed = True
    for learner in CORRECT:
        codes = [from_the_shell(learner, seed)[0] for seed in range(seeds or 1)]
        print(f"{learner.__name__:34} exit codes {codes}")
        passed &= not any(codes)
    return passed


def tightness(seeds):
    checks, alpha = seeds or 400, 0.05
    verdicts = [
        kwikcheck.check(learner, alpha=alpha, budget=20_000, seed=seed, progress=False).verdict
        for seed, learner in enumerate(islice(cycle(TIGHT), checks))
    ]
    print({verdict: verdicts.count(verdict) for verdict in set(verdicts)})
    return verdicts.count("refuted") <= checks * alpha + 2 * math.sqrt(checks * alpha * (1 - alpha))


def targets_of(learner):
    problem = Problem(locate(learner, {}, "learner"), {}, resolve(learner.claim, {}), step_timeout=30)
    return [Accuracy(problem), *([Mistakes(problem)] if problem.claim.bound else [])]


def guided_steps(pool, learner, seed):
    account = Account(Budget(MOST_STEPS, timed=False), pool.jobs)
    attacks = [Attack(target) for target in targets_of(learner)]
    Campaign(pool, account, seed, 1e-6, lambda note: None).attack(attacks, account.left)
    return account.steps


def unguided_steps(task):
    """Every gene drawn evenly, no tilt, and a bet on each scenario that misses, kept up while it is ahead."""
    targets, seed = task
    rng, meter, alphas = random.Random(seed), Meter(timed=False), AlphaBudget(1e-6)
    while meter.steps < MOST_STEPS:
        target = rng.choice(targets)
        values = {name: rng.choice(ladder) for name, ladder in target.genes().items()} | {"tilt": 0.0}
        lead = target.probe(values, rng.getrandbits(52), 4, meter)
        if statistics.fmean(lead.values) > lead.allowed:
            bet, fresh = Bet(lead.allowed, alphas.take()), rng.getrandbits(52)
            while not bet.refuted and meter.steps < MOST_STEPS:
                runs = range(len(bet.values), len(bet.values) + 8)
                bet.add([outcome.value for outcome in target.run(lead.frozen, fresh, runs, meter)])
                if statistics.fmean(bet.values) <= lead.allowed:
                    break
            if bet.refuted:
                return meter.steps
    return MOST_STEPS


def guidance(seeds):
    tasks = [(learner, seed) for learner in BROKEN for seed in range(seeds or 1)]
    with Pool() as pool:
        guided = [guided_steps(pool, *task) for task in tasks]
        unguided = list(pool.map(unguided_steps, [(targets_of(learner), seed) for learner, seed in tasks]))
    for (learner, _), ours, theirs in zip(tasks, guided, unguided, strict=True):
        print(f"{learner.__name__:34} {ours:>10,} {theirs:>10,}")
    ratio = statistics.median(theirs / ours for ours, theirs in zip(guided, unguided, strict=True))
    print(
        f"Unguided needs {ratio:.1f} times the steps at the median, {sum(unguided) / sum(guided):.1f} in all;"
    )
    print(f"it gave up at {MOST_STEPS:,} steps {unguided.count(MOST_STEPS)} times.")
    return ratio >= 10


if __name__ == "__main__":
    studies = {study.__name__: study for study in (power, soundness, tightness, guidance)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("studies", nargs="*", default=list(studies))
    parser.add_argument("--seeds", type=int)
    arguments = parser.parse_args()
    met = [studies[name](arguments.seeds) for name in arguments.studies]
    sys.exit(not all(met))
