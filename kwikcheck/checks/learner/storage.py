"""A scenario as a result holds it, and the way back."""

from dataclasses import replace
from typing import Any

import numpy as np

from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.checks.learner.claim import Problem
from kwikcheck.checks.learner.models import MODELS
from kwikcheck.checks.learner.scenario import FIXED, Scenario
from kwikcheck.checks.learner.simulator import Simulated
from kwikcheck.results.check import Witness
from kwikcheck.results.encoding import Unreadable, decode, encode
from kwikcheck.results.traces import LearnerTrace
from kwikcheck.worlds.families.base import World, first_equal


def stored(scenario: Scenario) -> Any:
    world, model = vars(scenario.world), scenario.model
    if isinstance(world["source"], Sealed):  # its spec and means are asked for again
        world = world | {"source": world["source"].value, "spec": {}, "states": list(world["states"])}
    parts = {"world": world, "model": model and {"kind": type(model).__name__, **model.fields()}}
    return encode(vars(scenario) | parts)


def restore(problem: Problem, witness: Witness) -> Scenario:
    if "layout" in witness.scenario:
        return _from_format_1(problem, witness)
    family = problem.family
    fields = decode(witness.scenario, family.modules if isinstance(family, Simulated) else ())
    world, model = World(**fields["world"]), fields["model"]
    world = family.restored(world) if isinstance(family, Simulated) else world
    return Scenario(**fields | {"world": world, "model": model and MODELS[model.pop("kind")](**model)})


def _from_format_1(problem: Problem, witness: Witness) -> Scenario:
    """That format names a world by the shape that built it, but its trace has each input with its truth."""
    old, trace = witness.scenario, witness.trace
    if not isinstance(trace, LearnerTrace) or not isinstance(problem.claim.family, str):
        raise Unreadable("format 1 stores a simulator's world by its place in a list")
    spec, truth, means = dict(old["world"]["spec"]), old["world"]["truth"], np.array(trace.truths)
    if "hypotheses" in spec:
        spec["hypotheses"] = np.array(spec["hypotheses"])
    world = World(
        spec, np.array(trace.states), np.array(trace.actions), means, means, source=truth.get("hypothesis")
    )
    if spec.get("noise") == "bounded":
        state, action = truth["query"]
        at_query = (world.states == state).all(axis=1) & (world.actions == action)
        loud = {"none": True, "query": ~at_query, "others": at_query}[truth["quiet"]]
        world = replace(world, skews=np.full(len(world), truth["noise_sign"] * truth["noise_chance"]) * loud)
    starts = np.flatnonzero(np.diff(first_equal(world), prepend=-1))
    changes = old["opening_delta"] != old["delta"]
    return Scenario(
        world.take(starts),
        np.diff(starts, append=len(world)),
        old["steps"],
        old["delta"],
        rule=old["rule"] if old["rule"] in ("worst samples", "worst answer", "hunt") else FIXED,
        opening_delta=old["opening_delta"] if changes else None,
        switch=old["length"] // 2 * changes,
        **{name: old[name] for name in ("eps", "tilt", "tilted_share", "first", "counted_eps")},
    )
