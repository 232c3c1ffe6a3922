"""A scenario in words, and one of its runs in full."""

from typing import Any

import numpy as np

from kwikcheck.checks.learner import storage
from kwikcheck.checks.learner.adversaries import DESCRIPTIONS
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.scenario import FIXED
from kwikcheck.checks.learner.simulator import Simulated
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.results.check import Witness
from kwikcheck.results.encoding import plain
from kwikcheck.results.traces import LearnerTrace, Profile
from kwikcheck.runtime.garbage import uncollected
from kwikcheck.words import series
from kwikcheck.worlds.families.base import Indexes, World, numbers
from kwikcheck.worlds.families.continuous import Continuous

_INPUTS_LISTED, _TRUTHS_LISTED = 5, 3
_PROFILE_POINTS = 401
_MOST_NUMBERS, _FEWEST_KEPT = 10**6, 200  # in the estimates of a trace; and steps, enough for its figure
_TIMES = {1: "once", 2: "twice"}
_MIXED = {
    "cycle": "These visits are spread evenly among one another.",
    "shuffle": "These visits come in a shuffled order, which is the same in every run.",
}


@uncollected()
def record(run: Run, event: str, eps: float | None = None, mistakes: int | None = None) -> Witness:
    stage, scenario = run.stage, run.stage.scenario
    truths, abstained, steps = run.means.tolist(), set(run.abstained), range(len(run.places))
    columns = {
        "states": [run.states[place] for place in run.places],
        "actions": [run.actions[place] for place in run.places],
        "deltas": [stage.told["delta"] if step < scenario.switch else scenario.delta for step in steps],
        "samples": [run.samples.get(step) for step in steps],
        "epsilons": run.epsilons,
        "errors": run.errors,
        "misses": run.ratios > 1,
    }
    trace = LearnerTrace(
        **plain(columns),
        truths=[],
        estimates=[],
        scored=(scenario.first + 1, scenario.length),
        profile=_profile(stage, run.actions[run.places[-1]]),
        eps=eps,
        mistakes=mistakes,
    )
    kept, focus = max(_MOST_NUMBERS // run.estimates.shape[1], _FEWEST_KEPT), trace.focus
    for step, place in enumerate(run.places):
        is_kept = len(steps) <= kept or focus - kept < step <= focus
        trace.truths.append(truths[place] if is_kept else [])
        trace.estimates.append(None if step in abstained else run.estimates[step].tolist() if is_kept else [])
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
    settings = [
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in stage.told.items()
        if name not in ("delta", "steps") and str(value) != "gaussian" and len(str(value)) < 60
    ]
    sentences = [f"The learner is told {series(settings)}.", _plan(stage), _truth(stage)]
    if scenario.rule in DESCRIPTIONS:
        sentences.append(DESCRIPTIONS[scenario.rule])
        if scenario.rule == "worst samples" and stage.problem.claim.family == "linear":
            sentences.append("That may be a new state, built from the noise in those samples.")
    if scenario.opening_delta is None:
        return " ".join([*sentences, f"Every call has δ = {scenario.delta:g}."])
    change = (
        f"The learner is built with spec.delta = {scenario.opening_delta:g}, but from step "
        f"{scenario.switch + 1:,} on its calls have δ = {scenario.delta:g}. "
        "(--delta keeps one δ for a whole run.)"
    )
    return " ".join([*sentences, change])


def _visited(stage: Stage, steps: Indexes) -> tuple[World, Indexes]:
    """The inputs of these steps, with their visits. Neighbours that are the same input count as one."""
    counts = np.bincount(steps, minlength=len(stage.world))
    places = np.flatnonzero(counts)
    starts = np.flatnonzero(np.diff(stage.first_equal[places], prepend=-1))
    return stage.world.take(places[starts]), np.add.reduceat(counts[places], starts)


def _plan(stage: Stage) -> str:
    """Where only the last answer is scored, its own sample does not matter, and it is told apart."""
    scenario, order = stage.scenario, stage.order
    if scenario.first + 1 < scenario.length:
        return _visits(stage, order)
    question = f"Step {len(order):,} asks about {_inputs(stage.world)[order[-1]]}."
    if len(order) == 1:
        return question
    return _visits(stage, order[:-1]) + f" {question}" * (scenario.rule == FIXED)


def _visits(stage: Stage, steps: Indexes) -> str:
    world, counts = _visited(stage, steps)
    verb = "sampled" if stage.scenario.eps is None else "visited"  # a KWIK learner's answer gets no sample
    visits = [
        f"{name} is {verb} {_TIMES.get(count, f'{count:,} times')}"
        for name, count in zip(_inputs(world), counts.tolist(), strict=True)
    ]
    if len(visits) > _INPUTS_LISTED:
        more = counts[_INPUTS_LISTED - 2 : -1]
        visits[_INPUTS_LISTED - 2 : -1] = [
            f"{len(more):,} other inputs are {verb} {more.sum():,} times in all"
        ]
    if stage.scenario.order == "blocks" or len(visits) == 1 or counts.max() == 1:
        sentence = ", then ".join(visits) + "."
    else:
        sentence = f"{series(visits)}. {_MIXED[stage.scenario.order]}"
    if stage.scenario.rule in ("hunt", "least known"):  # these may leave the plan at any step
        return f"The plan is that {sentence}"
    return sentence[0].upper() + sentence[1:]


def _truth(stage: Stage) -> str:
    """A list of many truths cannot be read, and a report has a table of them."""
    world, _ = _visited(stage, stage.order)
    is_short = len(world) <= _TRUTHS_LISTED or not np.ptp(world.means, axis=0).any()
    if is_short or isinstance(stage.family, Simulated):
        return stage.family.describe(world)
    last = stage.family.describe(world.take([-1]))
    return f"At {_inputs(world)[-1]}, {last[0].lower()}{last[1:]}"


def _inputs(world: World) -> list[str]:
    actions = [f" with action {action}" * (world.spec["n_actions"] > 1) for action in world.actions]
    return [state + action for state, action in zip(_states(world.states), actions, strict=True)]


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
