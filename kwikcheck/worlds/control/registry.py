"""The continuous worlds by name, each registered with Gymnasium as kwikcheck/NAME-v0."""

from functools import partial
from typing import Any

import gymnasium

from kwikcheck.errors import unknown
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


for _name, _world in WORLDS.items():
    gymnasium.register(
        f"kwikcheck/{_name}-v0",
        entry_point=f"{_world.__module__}:{_name}",
        vector_entry_point=partial(Batch, _world),
    )
