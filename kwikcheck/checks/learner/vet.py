"""A few short runs before the search: is the learner repeatable, and how fast is it?"""

from time import monotonic
from typing import NamedTuple

import numpy as np

from kwikcheck.checks.budget import Meter
from kwikcheck.checks.learner import scenario as scenarios
from kwikcheck.checks.learner.claim import Problem
from kwikcheck.checks.learner.mistakes import bound_formula, numeric_names
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.stage import Stage, staged
from kwikcheck.runtime.guard import Fault, breach

_STEPS = 16


class Vetting(NamedTuple):
    step_seconds: float
    meter: Meter


def vet(problem: Problem) -> Vetting:
    genes = scenarios.genes(problem, counting=True)
    values = {name: ladder[len(ladder) // 2] for name, ladder in genes.items()} | {
        "rule": "cycle",
        "others": 1,
    }
    short = problem.with_longest(min(_STEPS, problem.longest))
    meter = Meter(timed=True)
    with staged(short, lambda: scenarios.build(short, values)) as stage:
        if problem.claim.bound:
            bound_formula(problem.claim.bound, numeric_names(stage.told))
        # State that leaks from run to run shows when another run comes between two equal ones.
        runs, paces = [], []
        for index in (0, 1, 0):
            started = monotonic()
            runs.append(Run(stage, 0, index, problem.run_seconds / 2))
            paces.append((monotonic() - started) / len(runs[-1].places))
            meter.count_run(len(runs[-1].places))
        both = min(len(runs[0].places), len(runs[2].places))
        first, again = (np.column_stack([run.estimates, run.epsilons])[:both] for run in runs[::2])
        same = np.isclose(first, again, rtol=1e-5, atol=1e-9).all(axis=1)
        if not same.all():
            raise unrepeatable(stage, int(same.argmin()) + 1)
    return Vetting(min(paces), meter)


def unrepeatable(stage: Stage, step: int | None) -> Fault:
    cause = (
        "Two runs with the same inputs and seeds gave different answers. Either state is kept on the class "
        "or module (keep it on self, set in __init__), or a generator is not seeded (use spec.rng, or a "
        "simulator's rng)"
    )
    return breach(cause, step, stage.factory)
