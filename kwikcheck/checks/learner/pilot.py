"""Pilot runs, which rank scenarios and choose what to freeze. They never enter a bet."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from kwikcheck.checks.budget import Meter
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.scenario import Scenario
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.checks.target import Lead, Outcome
from kwikcheck.worlds.families.noise import UNTILTED_SHARE

_MOST_KEPT = 10**7  # numbers


def pilot_runs(stage: Stage, seed: int, runs: int, meter: Meter) -> Iterator[Run]:
    for index in range(min(runs, 1 + _MOST_KEPT // (stage.scenario.stop * stage.means.shape[1]))):
        run = Run(
            stage,
            seed,
            index,
            min(stage.problem.run_seconds, 5 * meter.allowance) if meter.timed else math.inf,
        )
        meter.count_run(len(run.places))
        yield run
        # A few runs past the allowance are better than a score made from one.
        if meter.spent >= meter.allowance * (1 if index >= 3 else 1.5):
            return


def covered(stage: Stage, length: int) -> dict[str, float]:
    numeric = {name: value for name, value in stage.told.items() if type(value) in (int, float)}
    return numeric | {"delta": stage.scenario.delta, "steps": length}


def new_lead(stage: Stage, frozen: Scenario, outcomes: list[Outcome], **findings: Any) -> Lead:
    if stage.tilt:
        findings |= {"untilted": replace(frozen, tilt=0.0), "ceiling": 1 / UNTILTED_SHARE}
    return Lead(frozen, frozen.delta, [outcome.value for outcome in outcomes], **findings)
