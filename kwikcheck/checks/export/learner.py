"""What the script of a learner's witness needs."""

from typing import Any

import numpy as np

from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.export.fresh_runs import FreshRuns, for_a_rate
from kwikcheck.checks.learner.base import LearnerProperty
from kwikcheck.checks.learner.mistakes import Mistakes, bound_at
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.scenario import FIXED, Scenario
from kwikcheck.checks.learner.simulator import Simulated
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.results.check import Evidence

_ADAPTIVE = (
    "An adversary chose these inputs from the samples, and the script holds only the choices that it made in "
    "this run. `kwikcheck replay` measures the rate."
)
_FROM_A_STRATEGY = "The simulator came from a strategy, so the script cannot draw new samples from it."


def values(claim: LearnerProperty, scenario: Scenario, evidence: Evidence) -> dict[str, Any]:
    problem, stage = claim.problem, Stage(claim.problem, scenario)
    run, world = Run(stage, evidence.seed, evidence.shown_run, Meter()).play(), stage.world
    used, order = np.unique(run.places, return_inverse=True)
    starts = np.flatnonzero(np.diff(order, prepend=-1))
    stretches = np.column_stack([order[starts], np.diff(starts, append=len(order))])
    simulator = problem.claim.family if isinstance(stage.family, Simulated) else None
    why_none = _ADAPTIVE if scenario.rule != FIXED else ""
    if isinstance(stage.family, Simulated) and not stage.family.is_alone:
        simulator, why_none = None, _FROM_A_STRATEGY
    fresh = (
        FreshRuns(why_none=why_none) if why_none else for_a_rate(claim, scenario, evidence, scenario.length)
    )
    states = [run.states[place] for place in used]
    return {
        "subject": problem.learner,
        "params": dict(problem.params),
        "spec": stage.told,
        "scenario": scenario,
        "scope": problem.claim.scope,
        "states": states if isinstance(stage.family, Simulated) else np.array(states),
        "actions": np.array(run.actions)[used],
        "truths": run.means[used],
        "order": order,
        "stretches": stretches if stretches.size < order.size else None,
        "samples": _samples(run),
        "noise": "simulator" if simulator else "table" if stage.family.name == "tabular" else _noise(stage),
        "simulator": simulator,
        "skews": np.resize(world.skews, len(run.means))[used],
        "distance": stage.distance,
        "resolution": stage.resolution,
        "bound": bound_at(stage, scenario.counted_eps or 0.0) if isinstance(claim, Mistakes) else None,
        "formula": problem.claim.bound,
        "fresh": fresh,
    }


def _noise(stage: Stage) -> str:
    if not stage.family.is_random(stage.world):
        return "none"
    return "coin" if stage.family.name == "finite" else str(stage.world.spec.get("noise"))


def _samples(run: Run) -> Any:
    """One for every step, since a mended learner may abstain, and so ask for one, where this did not."""
    stage, rng = run.stage, np.random.default_rng(0)
    spares = stage.family.draw(stage.world, np.minimum(run.places, len(stage.world) - 1), rng)
    samples = [run.samples.get(step, spare) for step, spare in enumerate(spares)]
    is_numbers = all(type(each) in (int, float, np.ndarray) for each in samples)
    if isinstance(stage.family, Simulated) and not (
        is_numbers and len({(type(each), np.shape(each)) for each in samples}) == 1
    ):
        return samples
    return np.array(samples)
