"""A scenario in words, and one of its runs in full."""

from typing import Any

import numpy as np

from kwikcheck.checks.learner import storage
from kwikcheck.checks.learner.adversaries import DESCRIPTIONS
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.scenario import Order
from kwikcheck.checks.learner.simulator import Simulated
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.results.check import Witness
from kwikcheck.results.encoding import plain
from kwikcheck.results.traces import LearnerTrace, Profile
from kwikcheck.worlds.families.base import Indexes, World, numbers
from kwikcheck.worlds.families.continuous import Continuous

_INPUTS_LISTED = 6
_PROFILE_POINTS = 401
_ORDERS = {
    "blocks": "The steps go to {}.",
    "cycle": "The steps take these inputs in turn: {}.",
    "shuffle": "The steps visit these inputs in a mixed order, fixed beforehand: {}.",
}


def record(run: Run, event: str, eps: float | None = None, mistakes: int | None = None) -> Witness:
    stage, scenario = run.stage, run.stage.scenario
    truths, abstained, steps = run.means[run.places], set(run.abstained), range(len(run.places))
    columns = {
        "states": [run.states[place] for place in run.places],
        "actions": [run.actions[place] for place in run.places],
        "deltas": [stage.told["delta"] if step < scenario.switch else scenario.delta for step in steps],
        "truths": truths,
        "estimates": [None if step in abstained else row for step, row in enumerate(run.estimates.tolist())],
        "samples": [run.samples.get(step) for step in steps],
        "epsilons": run.epsilons,
        "errors": stage.distance(run.estimates - truths),
        "misses": run.ratios > 1,
    }
    trace = LearnerTrace(
        **plain(columns),
        scored=(scenario.first + 1, scenario.length),
        profile=_profile(stage, run.actions[run.places[-1]]),
        eps=eps,
        mistakes=mistakes,
    )
    family, missed = stage.family, trace.misses[-1]
    caution = family.caution(stage.world, run.places[-1]) if missed and isinstance(family, Simulated) else ""
    return Witness(
        description=describe(stage) + caution,
        event=event,
        steps=scenario.length,
        spec=plain(stage.told),
        scenario=storage.stored(scenario),
        trace=trace,
    )


def describe(stage: Stage) -> str:
    scenario = stage.scenario
    settings = ", ".join(
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in stage.told.items()
        if name not in ("delta", "steps") and str(value) != "gaussian" and len(str(value)) < 60
    )
    world, counts = _visited(stage)
    sentences = [
        f"The learner is told {settings}.",
        _plan(world, counts, scenario.order),
        stage.family.describe(world),
    ]
    if scenario.rule in DESCRIPTIONS:
        sentences.append(DESCRIPTIONS[scenario.rule])
        if scenario.rule == "worst samples" and stage.problem.claim.family == "linear":
            sentences.append("That may be a new state, built from the noise in those samples.")
    if scenario.opening_delta is None:
        return " ".join([*sentences, f"δ is {scenario.delta:g}."])
    change = (
        f"δ is {scenario.delta:g} from step {scenario.switch + 1} on; spec.delta and any earlier calls have "
        f"{scenario.opening_delta:g} (--delta pins one δ for the whole run)."
    )
    return " ".join([*sentences, change])


def _visited(stage: Stage) -> tuple[World, Indexes]:
    """The inputs that the run comes to, with their visits. Neighbours that are the same input count
    as one.
    """
    counts = np.bincount(stage.order, minlength=len(stage.world))
    places = np.flatnonzero(counts)
    starts = np.flatnonzero(np.diff(stage.first_equal[places], prepend=-1))
    return stage.world.take(places[starts]), np.add.reduceat(counts[places], starts)


def _plan(world: World, counts: Indexes, order: Order) -> str:
    actions = [f", action {action}" * (world.spec["n_actions"] > 1) for action in world.actions]
    times = ["once" if count == 1 else f"{count:,} times" for count in counts]
    visits = ["{}{} ({})".format(*each) for each in zip(_states(world.states), actions, times, strict=True)]
    if len(visits) > _INPUTS_LISTED:
        visits[_INPUTS_LISTED - 2 : -1] = [f"{len(visits) - _INPUTS_LISTED + 1:,} more inputs"]
    order = order if len(visits) > 1 and counts.max() > 1 else "blocks"
    return _ORDERS[order].format(("; then " if order == "blocks" else "; ").join(visits))


def _states(states: Any) -> list[str]:
    """With enough digits to tell them apart."""
    if states.ndim == 1:
        return [f"state {state!r:.60}" for state in states.tolist()]
    distinct = len(np.unique(states[:, :6], axis=0))
    shown = ([f"state {numbers(state, digits=digits)}" for state in states] for digits in (4, 6, 9, 17))
    return next(each for each in shown if len(set(each)) >= distinct)


def _profile(stage: Stage, action: int) -> Profile | None:
    family, world = stage.family, stage.world
    if not isinstance(family, Continuous) or world.spec["dim"] > 1:
        return None
    if not np.allclose(family.truth_at(world, world.states, world.actions), world.means):
        return None  # the truth is known at the inputs alone
    states = np.unique(family.confine(np.linspace(-1, 1, _PROFILE_POINTS)[:, None]))
    means = family.truth_at(world, states[:, None], np.full(len(states), action))
    return Profile(states=states.tolist(), means=means[:, 0].tolist())
