"""What mutating the best scenarios is worth: python -m benchmarks.guided_search [--budget STEPS] [--seeds N]

Each false learner of set3 is checked twice. The random search takes a fresh draw wherever the guided one
mutates a lead. Tilting, models, retests, the schedule and the bet are the same in both. Its extra draws
are not charged in steps, so compare the CPU times too.
"""

import argparse
import math
import statistics
import time
from dataclasses import dataclass, field

from benchmarks.claims.set3.learners import FALSE
from kwikcheck.checks.engine import schedule
from kwikcheck.checks.engine.check import run
from kwikcheck.checks.engine.drawing import examples_of
from kwikcheck.checks.engine.in_process import ThisProcess
from kwikcheck.checks.engine.session import Options
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.check import LearnerCheck
from kwikcheck.checks.learner.mistakes import Mistakes
from kwikcheck.runtime.subject import locate

DRAWN_AT_ONCE = 9  # as in the search: a larger batch is mostly near copies


@dataclass(frozen=True)
class FreshDraws:
    unused: list = field(default_factory=list, kw_only=True, compare=False)

    def vary(self, scenario, rng):
        if not self.unused:  # Hypothesis begins with the simplest example, whatever its seed
            self.unused.extend(examples_of(self.scenarios(), DRAWN_AT_ONCE, int(rng.integers(2**62)))[1:])
        return self.unused.pop()

    def stretched(self, scenario, longest, rng):
        return self.vary(scenario, rng)


@dataclass(frozen=True)
class RandomAccuracy(FreshDraws, Accuracy):
    pass


@dataclass(frozen=True)
class RandomMistakes(FreshDraws, Mistakes):
    pass


class Guided(LearnerCheck):
    """It stops at the verdict, since shrinking and explaining a witness also mutate."""

    def decide(self, session, searches):
        schedule.run_searches(session, searches)
        self.spent = session.total.spent
        for search in searches:
            search.smallest = search.refutation

    def follow_up(self, session, search, part):
        pass

    def variations(self):
        return None


class Random(Guided):
    def plan(self, declared):
        options, claims = super().plan(declared)
        kinds = {Accuracy: RandomAccuracy, Mistakes: RandomMistakes}
        return options, [kinds[type(claim)](claim.problem) for claim in claims]


def cost_to_refute(kind, learner, options):
    """In steps and in CPU seconds. Both are infinite if it was not refuted."""
    check, began = kind(locate(learner, {}, "learner"), options=options), time.process_time()
    with ThisProcess() as pool:
        result = run(check, pool)
    if result.verdict == "error":
        raise RuntimeError(result.summary)
    return (check.spent, time.process_time() - began) if result.verdict == "refuted" else (math.inf, math.inf)


def medians(costs):
    steps, seconds = map(statistics.median, zip(*costs, strict=True))
    refuted = sum(each < math.inf for each, _ in costs)
    return f"{refuted:3} of {len(costs)} {steps:8,.0f} steps {seconds:5.2f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=150_000)
    parser.add_argument("--seeds", type=int, default=3)
    given, costs = parser.parse_args(), {Guided: [], Random: []}
    options = [Options(given.budget, seed, progress=False) for seed in range(given.seeds)]
    print(f"{'refuted, and median cost':32} {'guided':31} random")
    for learner in FALSE:
        for kind, found in costs.items():
            found += [cost_to_refute(kind, learner, each) for each in options]
        print(
            f"{learner.__name__:30}", *(medians(each[-given.seeds :]) for each in costs.values()), flush=True
        )
    print(f"{'all':29}", *map(medians, costs.values()))


if __name__ == "__main__":
    main()
