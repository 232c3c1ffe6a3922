"""Choosing between the plain loop and the compiled one."""

from typing import Any

import numpy as np

from kwikcheck.agents.runner import Player, Reading, World, is_compiled
from kwikcheck.contracts import Agent


def new_player(
    agent: Agent, world: World, told: dict[str, Any], rng: np.random.Generator, reading: Reading
) -> Player:
    """The compiled player where it would give the same run, and else the plain one."""
    if reading.hook is None and is_compiled(agent):
        from kwikcheck.agents.finite.compiled import CompiledPlayer

        return CompiledPlayer(agent, world, told, rng, reading)
    return Player(agent, world, told, rng, reading)
