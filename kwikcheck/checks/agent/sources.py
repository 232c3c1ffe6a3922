"""Worlds that the search does not make: those with a name, the user's own, and a prior's."""

import inspect
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from kwikcheck.checks.agent.claim import AgentClaim
from kwikcheck.checks.agent.scenario import Setting
from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.errors import UsageError, unknown
from kwikcheck.runtime.subject import Subject
from kwikcheck.runtime.watchdog import watchdog
from kwikcheck.settings import ladder
from kwikcheck.worlds.finite.registry import WORLDS
from kwikcheck.worlds.finite.world import FiniteWorld

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

CONTINUOUS = ("MountainCar", "PuddleWorld")
_SIZE_PARAMETERS = ("n_states", "size", "n_factors")
_LAYOUTS = 8  # of a named world that takes a seed
_PRIOR_DRAWS = 64


def given_worlds(claim: AgentClaim) -> "SearchStrategy[Any]":
    """Under a prior, one of its worlds stands for those that the runs draw."""
    from hypothesis import strategies as st

    given = claim.settings.get("world")
    if claim.prior:
        return st.just(draw_from_prior(claim, np.random.default_rng(0)))
    if given in CONTINUOUS:
        return st.just(continuous_world(claim))
    if isinstance(given, Subject):
        own = _users(given)
        worlds = own.map(as_world) if isinstance(own, st.SearchStrategy) else st.just(as_world(own))
    else:
        sizes = ladder("size", *claim.settings["size"]) if "size" in claim.settings else [None]
        worlds = st.builds(_named, st.just(given), st.sampled_from(sizes), st.integers(0, _LAYOUTS - 1))
    return worlds.map(lambda world: _with_noise(claim, world))


def is_named(name: str) -> bool:
    return name in WORLDS or name in CONTINUOUS or "-v" in name


def continuous_world(claim: AgentClaim) -> Any:
    from kwikcheck.checks.agent.continuous import gridded  # it needs Gymnasium and numba

    return gridded(claim.settings["world"], claim)


def draw_from_prior(claim: AgentClaim, rng: np.random.Generator) -> FiniteWorld:
    assert claim.prior
    return _with_noise(claim, _world_of_prior(claim.prior, rng))


@lru_cache(maxsize=64)
def mean_worst_loss(prior: Subject, horizon: int | None) -> float:
    """An estimate. It decides whether a bound could be passed, and never that it was."""
    rng = np.random.default_rng(0)
    worlds = (_world_of_prior(prior, rng) for _ in range(_PRIOR_DRAWS))
    return float(np.mean([Setting(Sealed(world), None, horizon).worst_loss for world in worlds]))


def _world_of_prior(prior: Subject, rng: np.random.Generator) -> FiniteWorld:
    if not callable(draw := prior.load()):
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


def _with_noise(claim: AgentClaim, world: FiniteWorld) -> FiniteWorld:
    noise = claim.settings.get("reward_noise")
    return world if noise is None else replace(world, bernoulli=noise != "none")


@lru_cache(maxsize=32)
def _named(name: str, size: int | None, seed: int) -> FiniteWorld:
    if not is_named(name):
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
def _users(subject: Subject) -> Any:
    """The subject is a world, a Hypothesis strategy of worlds, or a function that returns either."""
    given = subject.load()
    return given() if callable(given) else given
