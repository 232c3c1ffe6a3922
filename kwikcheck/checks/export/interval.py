"""What the script of an interval's witness needs."""

from typing import Any

import numpy as np

from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.export.fresh_runs import for_a_rate
from kwikcheck.checks.interval.calling import ROUNDING, Routine
from kwikcheck.checks.interval.laws import Mixture
from kwikcheck.checks.interval.property import Coverage
from kwikcheck.checks.interval.run import IntervalRun, Runner
from kwikcheck.checks.interval.scenario import Scenario
from kwikcheck.checks.interval.stage import Stage
from kwikcheck.results.check import Evidence

_LOOKS_FOR_A_MISS = 100_000  # draws, among which the next one of the recorded run is chosen


def values(claim: Coverage, scenario: Scenario, evidence: Evidence) -> dict[str, Any]:
    problem, stage = claim.problem, Stage(claim.problem, scenario)
    run, interface = Runner(stage, Meter()).play(evidence.seed, evidence.shown_run), problem.interface

    def keywords(routine: Routine | None) -> dict[str, Any]:
        named = routine.named if routine else []
        return {"told": {name: stage.told[name] for name in named if name != "rng"}, "rng": "rng" in named}

    return {
        "subject": problem.subject,
        "params": dict(problem.params),
        "stage": stage,
        "is_next": problem.claim.target == "next",
        "is_class": interface.is_class,
        "building": keywords(interface.building) if interface.building else None,
        "answering": keywords(interface.answering),
        "delta_by_position": interface.answering.delta_by_position,
        "samples": _with_a_miss(stage, run) if stage.is_averaged else run.samples,
        "truth": run.truth,
        "atoms": np.array(stage.law.atoms, dtype=float) if isinstance(stage.law, Mixture) else None,
        "has_rows": problem.claim.data == "weighted",
        "sampler": problem.sampler and problem.claim.data,
        "rng_first": problem.sampler and problem.sampler.takes_rng_first,
        "settings": dict(scenario.settings),
        "rounding": ROUNDING,
        "fresh": for_a_rate(claim, scenario, evidence, stage.n if interface.is_class or stage.is_run else 1),
    }


def _with_a_miss(stage: Stage, run: IntervalRun) -> np.ndarray:
    """The run's samples, and one more that its interval misses. The check needed only the chance of that."""
    later = run.samples[stage.n :]
    if not stage.problem.sampler:
        later, _ = stage.law.draw(np.random.default_rng(0), _LOOKS_FOR_A_MISS)
    (low, high), numbers = run.ends[0], np.asarray(stage.law.values(later))
    return np.concatenate([run.samples[: stage.n], later[[((numbers < low) | (numbers > high)).argmax()]]])
