"""A frozen scenario in words, and one of its runs in full."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from kwikcheck.checks.budget import Meter
from kwikcheck.checks.learner import mistakes
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.adversaries import DESCRIPTIONS
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.scenario import Scenario
from kwikcheck.checks.learner.stage import Stage, staged
from kwikcheck.checks.learner.vet import unrepeatable
from kwikcheck.worlds.families.base import Inputs
from kwikcheck.worlds.families.continuous import Continuous

_CURVE_POINTS = 40


def record(
    task: tuple[Accuracy | mistakes.Mistakes, Scenario, int, int, float],
) -> tuple[dict[str, Any], list[Any]]:
    """In a worker: the fields of a witness, and the run's mistakes at several eps.

    The run must give the `value` that it gave the bet. If not, runs were not independent and the bet is void.
    """
    target, scenario, seed, index, value = task
    (outcome,) = target.run(scenario, seed, range(index, index + 1), Meter(timed=False))
    with staged(target.problem, scenario) as stage:
        if not math.isclose(outcome.value, value, rel_tol=1e-6):
            raise unrepeatable(stage, None)
        run = Run(stage, seed, index, keep_samples=True)
        fields = {
            "description": describe(stage) + (_caution(run) if value else ""),
            "steps": scenario.stop,
            "scored": (scenario.first + 1, scenario.stop),
            "spec": stage.told,
            "scenario": asdict(scenario),
            "trace": _trace(run),
            "profile": _profile(stage, stage.actions[run.places[-1]]),
        }
    if (eps := scenario.counted_eps) is None:
        return fields, []
    curve = [
        {
            "eps": level,
            "mistakes": int(mistakes.count_at(run, level)),
            "bound": mistakes.bound_at(stage, level),
        }
        for level in sorted({eps, *mistakes.levels(run, _CURVE_POINTS).tolist()})
    ]
    return fields | next(point for point in curve if point["eps"] == eps), curve


def _caution(run: Run) -> str:
    stage = run.stage
    return stage.family.caution(stage.scenario.world, stage.inputs, stage.means, run.places[-1])


def describe(stage: Stage) -> str:
    scenario, family, inputs = stage.scenario, stage.family, stage.inputs
    settings = ", ".join(
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in stage.told.items()
        if name not in ("delta", "steps") and str(value) != "gaussian" and len(str(value)) < 60
    )
    others = family.describe_input(inputs, 1)
    if (more := len(set(stage.first_equal[1:-1].tolist())) - 1) > 0:
        others += f" and {more} more inputs"
    count = len(set(stage.first_equal.tolist()))
    plan = DESCRIPTIONS[scenario.rule].format(
        query=family.describe_input(inputs, 0), others=others, count=count
    )
    if scenario.stop == 1:
        first = 0 if stage.order is None else stage.order[0]
        plan = f"The very first step asks about {family.describe_input(inputs, first)}."
    elif scenario.stop < scenario.length:
        plan += f" Of {scenario.length} steps so planned, the first {scenario.stop} are run."
    delta = f"δ is {scenario.delta:g}"
    if scenario.opening_delta != scenario.delta:
        delta += f" from step {stage.switch + 1} on; spec.delta and any earlier calls have "
        delta += f"{scenario.opening_delta:g} (--delta pins one δ for the whole run)"
    return f"With {settings}, {family.describe(scenario.world)}. {plan} {delta}."


def _trace(run: Run) -> dict[str, Any]:
    stage, scenario = run.stage, run.stage.scenario
    truths, abstained = stage.means[run.places], set(run.abstained)
    return {
        "states": [stage.states[place] for place in run.places],
        "actions": [stage.actions[place] for place in run.places],
        "deltas": [scenario.opening_delta] * min(stage.switch, scenario.stop)
        + [scenario.delta] * (scenario.stop - stage.switch),
        "truths": truths,
        "estimates": [None if step in abstained else row for step, row in enumerate(run.estimates.tolist())],
        "samples": [run.samples.get(step) for step in range(scenario.stop)],
        "epsilons": run.epsilons,
        "errors": stage.distance(run.estimates - truths),
        "misses": run.ratios() > 1,
    }


def _profile(stage: Stage, action: int) -> dict[str, Any] | None:
    world = stage.scenario.world
    if not isinstance(stage.family, Continuous) or world.spec["dim"] > 1:
        return None
    states = np.unique(stage.family.confine(np.linspace(-1, 1, 401)[:, None]))
    return {
        "states": states,
        "means": stage.family.means(world, Inputs(states[:, None], [action] * len(states)))[:, 0],
    }
