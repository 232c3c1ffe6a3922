"""The trials that the control experiments of chapters 4 to 6 share."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.agents.control import rmax_family
from kwikcheck.agents.control.cmac import CmacQLearning, RandomAgent
from kwikcheck.agents.control.fitted_q import FittedQ
from kwikcheck.agents.control.play import Run, play
from kwikcheck.agents.control.task import Array, Task
from kwikcheck.prior import Prior
from kwikcheck.worlds.control.bumbleball import COLLISION_COST
from kwikcheck.worlds.control.registry import WORLDS, make_world

AGENTS: dict[str, Callable[..., Any]] = {
    "fitted-Rmax": rmax_family.fitted_rmax,
    "CF-Rmax": rmax_family.cf_rmax,
    "FF-Rmax": rmax_family.ff_rmax,
    "DRE": rmax_family.dre,
    "MRE": rmax_family.mre,
    "cells": rmax_family.cell_rmax,
    "fitted Q": FittedQ,
    "CMAC": CmacQLearning,
    "random": RandomAgent,
}

_MAP_SIDE = 40


def train(
    seed: int,
    agent: str,
    world: str,
    n: int | None = None,
    episodes: int | None = None,
    steps: int | None = None,
    graph: str | None = None,
    **settings: Any,
) -> Run:
    """In one of our worlds the agent is told the reward. Any other name is Gymnasium's, and tells it nothing.

    `graph` gives FF-Rmax n-MountainCar's "conservative" or "wrong" graph, or the "diagonal" one.
    """
    if world not in WORLDS:
        return play(partial(AGENTS[agent], **settings), gymnasium.make(world), episodes=episodes, seed=seed)
    size: dict[str, Any] = {} if n is None else {"n": n}
    env = make_world(world, **size, **({"layout": seed} if world == "MountainCar" else {}))
    if graph:
        diagonal = [[[variable] for variable in range(env.dim)]] * env.n_actions
        settings["parents"] = diagonal if graph == "diagonal" else getattr(env, f"{graph}_parents")
    make_agent = partial(AGENTS[agent], **settings)
    return play(make_agent, env, episodes=episodes, steps=steps, seed=seed, prior=env.prior)


def learn(seed: int, episodes: int = 50, **settings: Any) -> dict[str, ArrayLike]:
    return {"return": train(seed, episodes=episodes, **settings).returns}


def bumbleball(seed: int, **settings: Any) -> dict[str, ArrayLike]:
    """The three measures of Tables 4.1 and 5.1, over 3,000 steps."""
    run = train(seed, world="Bumbleball", steps=3000, **settings)
    episodes_over = run.episode[-1] + run.terminated[-1]  # the last one may have been cut short
    return {
        "return": run.reward.sum(),
        "collisions": np.count_nonzero(run.reward <= -COLLISION_COST),
        "finished": 100 * run.terminated.sum() / episodes_over,
    }


def knownness_map(seed: int, agent: str, world: str, **settings: Any) -> dict[str, ArrayLike]:
    """Knownness over the unit square after 50 samples of one output of a world's transition.

    In PuddleWorld that is the next x, which ignores y; in MountainCar, the next velocity.
    """
    rng = np.random.default_rng(seed)
    points = rng.normal(0.5, 0.15, (50, 2)).clip(0, 1)
    env = make_world(world)
    action, output = (1, 1) if world == "MountainCar" else (0, 0)
    states = env.low + points * (env.high - env.low)
    following = env.simulate(states, np.full(len(states), action), rng)[0]
    task = Task(env.low, env.high, 1, rng, Prior(env.outcome, parents=[[env.parents[action][output]] * 2]))
    learner = AGENTS[agent](task, resolution=2, **settings)
    for point, reached in zip(points, following, strict=True):
        learner.model.add(point, 0, np.array([reached[output], 0.0]))
    knownness = as_map(learner.knownness(map_points()))
    return {
        "knownness": knownness,
        "points": points,
        "fully known": np.mean(knownness == 1),
        "partly known": np.mean((knownness > 0) & (knownness < 1)),
    }


def map_points() -> Array:
    """The centres of a map's pixels, row by row from y = 0."""
    centres = (np.arange(_MAP_SIDE) + 0.5) / _MAP_SIDE
    return np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)


def as_map(values: Array) -> Array:
    return values.reshape(_MAP_SIDE, _MAP_SIDE)
