"""Where a check's worlds come from: the search's own shapes, a name, the user's file, or a prior."""

import inspect
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

import numpy as np

from kwikcheck.checks.agent.claim import Problem
from kwikcheck.errors import UsageError, unknown
from kwikcheck.runtime.guard import IMPORT_TIMEOUT, guarded, load_guarded
from kwikcheck.runtime.subject import Subject
from kwikcheck.runtime.watchdog import watchdog
from kwikcheck.settings import ladder
from kwikcheck.worlds.finite import shapes
from kwikcheck.worlds.finite.registry import WORLDS
from kwikcheck.worlds.finite.world import FiniteWorld

CONTINUOUS = ("MountainCar", "PuddleWorld")
_DRAWN = 128  # examples taken from a user's strategy
_SIZE_PARAMETERS = ("n_states", "size", "n_factors")


def is_searched(problem: Problem) -> bool:
    return problem.claim.prior is None and "world" not in problem.claim.settings


def world_genes(problem: Problem) -> dict[str, Any]:
    settings = problem.claim.settings
    sizes = {
        name: ladder(name, *settings[name]) for name in ("n_states", "n_actions", "size") if name in settings
    }
    if not is_searched(problem):
        given = settings.get("world")
        count = len(_users_worlds(given, problem.step_timeout)) if isinstance(given, Subject) else 8
        return sizes | {"layout": range(count)}
    pinned = {name: (settings[name],) for name in shapes.LADDERS if name in settings}
    return sizes | shapes.LADDERS | pinned


def world_for(problem: Problem, values: Mapping[str, Any]) -> FiniteWorld:
    claim, given = problem.claim, problem.claim.settings.get("world")
    if claim.prior:
        return draw_from_prior(problem, np.random.default_rng(0))
    if given is None:
        design = shapes.Design(**{each.name: values[each.name] for each in fields(shapes.Design)})
        lone = replace(design, shape="bandit") if design.n_states == 1 else design
        return shapes.build(lone, communicating=claim.family == "average")
    if isinstance(given, Subject):
        return _with_noise(problem, _users_worlds(given, problem.step_timeout)[values["layout"]])
    return _with_noise(problem, _named(given, values.get("size"), values["layout"]))


def draw_from_prior(problem: Problem, rng: np.random.Generator) -> FiniteWorld:
    assert problem.claim.prior
    return _with_noise(problem, world_of_prior(problem.claim.prior, problem.step_timeout, rng))


def world_of_prior(prior: Subject, step_timeout: float, rng: np.random.Generator) -> FiniteWorld:
    if not callable(draw := load_guarded(prior, step_timeout)):
        raise UsageError(f"The prior {prior.name} must be a function from a numpy Generator to a world.")
    watchdog.beat(0)
    return as_world(draw(rng))


def as_world(thing: Any) -> FiniteWorld:
    """A world, a toy-text environment, or `transitions`, `rewards` and `start` in a tuple, dict or object."""
    if isinstance(thing, FiniteWorld):
        return thing
    if hasattr(thing, "unwrapped"):
        from kwikcheck.worlds.finite.toy_text import from_gymnasium

        return from_gymnasium(thing)
    names = ("transitions", "rewards", "start")
    if isinstance(thing, tuple | list):
        parts = dict(zip(names, thing, strict=False))
    else:
        parts = (
            thing if isinstance(thing, dict) else {n: getattr(thing, n) for n in names if hasattr(thing, n)}
        )
    if not {"transitions", "rewards"} <= parts.keys():
        raise UsageError(
            f"A world is (transitions (S, A, S), rewards (S, A)) or a FiniteWorld, not {thing!r:.100}."
        )
    return FiniteWorld.of(*(parts[name] for name in names if name in parts), bernoulli=True)


def _with_noise(problem: Problem, world: FiniteWorld) -> FiniteWorld:
    noise = problem.claim.settings.get("reward_noise")
    return world if noise is None else replace(world, bernoulli=noise != "none")


@lru_cache(maxsize=32)
def _named(name: str, size: int | None, seed: int) -> FiniteWorld:
    if name not in WORLDS and "-v" not in name:
        raise unknown("world", name, [*WORLDS, *CONTINUOUS, "FrozenLake-v1"])
    parameters = list(inspect.signature(WORLDS[name]).parameters) if name in WORLDS else []
    options = {parameter: size for parameter in parameters if parameter in _SIZE_PARAMETERS and size}
    if size and not options:
        raise UsageError(f"The world {name} has no size to set.")
    if name in WORLDS:
        return WORLDS[name](**options, **({"seed": seed} if "seed" in parameters else {}))
    from kwikcheck.worlds.finite.toy_text import from_gymnasium

    return from_gymnasium(name)


@lru_cache(maxsize=2)
def _users_worlds(subject: Subject, step_timeout: float) -> list[FiniteWorld]:
    """The subject is a world, a Hypothesis strategy of worlds, or a function that returns either."""
    from hypothesis.strategies import SearchStrategy

    from kwikcheck.checks.engine.drawing import examples_of

    with guarded(max(step_timeout, IMPORT_TIMEOUT)):
        given = subject.load()
        given = given() if callable(given) else given
        return [
            as_world(each)
            for each in (examples_of(given, _DRAWN) if isinstance(given, SearchStrategy) else [given])
        ]
