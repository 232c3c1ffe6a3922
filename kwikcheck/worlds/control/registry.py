"""The continuous worlds by name, each registered with Gymnasium as kwikcheck/NAME-v0."""

from typing import Any

import gymnasium

from kwikcheck.errors import UsageError, unknown
from kwikcheck.worlds.control.base import ControlWorld
from kwikcheck.worlds.control.batch import Batch
from kwikcheck.worlds.control.bumbleball import Bumbleball
from kwikcheck.worlds.control.mountain_car import MountainCar
from kwikcheck.worlds.control.puddle import PuddleWorld, WarpedWorld

WORLDS: dict[str, type[ControlWorld]] = {
    world.__name__: world for world in (MountainCar, PuddleWorld, WarpedWorld, Bumbleball)
}


def make_world(name: str, **settings: Any) -> ControlWorld:
    """A bare world, without Gymnasium's wrappers. It truncates its own episodes."""
    if name not in WORLDS:
        raise unknown("world", name, WORLDS)
    return WORLDS[name](**settings)


def _for_gymnasium(name: str, render_mode: str | None = None, **settings: Any) -> ControlWorld:
    """Scripts commonly pass `render_mode=None` to every environment."""
    if render_mode is not None:
        raise UsageError(f"{name} draws no pictures, so render_mode must be None, not {render_mode!r}.")
    return make_world(name, **settings)


def _batch(num_envs: int = 1, **settings: Any) -> Batch:
    return Batch(_for_gymnasium(**settings), num_envs)


for _name in WORLDS:
    gymnasium.register(
        f"kwikcheck/{_name}-v0",
        entry_point=f"{__name__}:_for_gymnasium",
        vector_entry_point=_batch,
        kwargs={"name": _name},
    )
