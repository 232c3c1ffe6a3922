"""Section 5.6's experiments without exploration: what DRE and its rivals make of the same samples."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.agents.control.task import Array, Task
from kwikcheck.contracts import Agent
from kwikcheck.experiments.design import Arm, Comparison, Experiment, Maps, Measure, Score, Sweep
from kwikcheck.experiments.rivals import (
    CONTROL_DEPARTURES,
    SHARED_PLANNER,
    TUNED,
    beats,
    matches,
    on_two_variables,
)
from kwikcheck.experiments.trials import AGENTS, knownness_map
from kwikcheck.learners.metric_learning import fit_subspace
from kwikcheck.worlds.control.base import ControlWorld
from kwikcheck.worlds.control.mountain_car import MountainCar

_WALKS, _WALK_LENGTH, _TEST_STARTS = 100, 5, 25
_CARS = (1, 2, 3, 4)
_WIDTHS = [{"width": width} for width in (0.3, 0.1, 0.2, 0.45)]
_KNOWNNESS = Measure("knownness")


def learn_offline(seed: int, agent: str, n: int, **settings: Any) -> dict[str, ArrayLike]:
    """The returns in n-MountainCar of the policy that is best for a model of 500 random transitions."""
    world_rng, agent_rng = np.random.default_rng(seed).spawn(2)
    env = MountainCar(n=n, layout=seed)
    task = Task.of(env, agent_rng, env.prior)
    states, test_starts = _anywhere(env, _WALKS, world_rng), _anywhere(env, _TEST_STARTS, world_rng)
    if agent == "random":
        return {"return": _returns(AGENTS[agent](task), env, test_starts, world_rng)}
    resolution = on_two_variables(env.dim)
    learner = AGENTS[agent](task, exploring=False, resolution=resolution, replan_every=10**6, **settings)
    for _ in range(_WALK_LENGTH):
        actions = world_rng.integers(env.n_actions, size=_WALKS)
        following, rewards, ended = env.simulate(states, actions, world_rng)
        for transition in zip(states, actions, rewards, following, ended, strict=True):
            learner.update(*transition)
        states = np.where(ended[:, None], _anywhere(env, _WALKS, world_rng), following)
    learner.replan(max_round_trips=1000)
    return {"return": _returns(learner, env, test_starts, world_rng)}


def _anywhere(env: ControlWorld, count: int, rng: np.random.Generator) -> Array:
    return rng.uniform(env.low, env.high, (count, env.dim))


def _returns(agent: Agent, env: ControlWorld, states: Array, rng: np.random.Generator) -> Array:
    totals, running = np.zeros(len(states)), np.arange(len(states))
    for _ in range(env.cap):
        states, rewards, ended = env.simulate(states, [agent.act(state) for state in states], rng)
        totals[running] += rewards
        states, running = states[~ended], running[~ended]
        if not len(running):
            break
    return totals


def dre_knownness(seed: int, **settings: Any) -> dict[str, ArrayLike]:
    """As in the text, the metric is learned for the next x. Its change is constant, and needs no input."""

    def learn_metric(inputs: Array, changes: Array) -> Array:
        return fit_subspace(inputs, inputs[:, 0] + changes)

    return knownness_map(seed, "DRE", learn_metric=learn_metric, **settings)


_LOSS = {"world": "PuddleWorld", "width": 0.3, "known_below": 0.5}
_KERNEL_SUM = {"world": "PuddleWorld", "width": 0.1, "threshold": 4.0}

EXPERIMENTS = (
    Experiment(
        "fig-5.5",
        "Learning n-MountainCar from 500 random transitions",
        arms=[
            Arm(agent, learn_offline, {"agent": agent, "n": n, **settings}, n, candidates)
            for agent, settings, candidates in (
                ("DRE", {}, _WIDTHS),
                ("fitted-Rmax", {"threshold": 1e-300}, _WIDTHS),
                ("random", {}, []),
            )
            for n in _CARS
        ],
        comparisons=[
            Comparison(
                "Fitted-Rmax loses over 15 steps from 1 car to 4.",
                Score("fitted-Rmax", x=1),
                Score("fitted-Rmax", x=4),
                above=15,
            ),
            matches(
                "With 3 cars it is within 15 steps of a random policy.",
                Score("fitted-Rmax", x=3),
                Score("random", x=3),
                15,
            ),
            matches("DRE loses under 15 steps from 1 car to 4.", Score("DRE", x=1), Score("DRE", x=4), 15),
            beats("With 4 cars DRE beats fitted-Rmax.", "DRE", "fitted-Rmax", x=4),
        ],
        displays=[Sweep("n-MountainCar, offline", "cars")],
        departures=[
            *CONTROL_DEPARTURES[1:],
            TUNED,
            SHARED_PLANNER,
            "Both agents trust every estimate. Policies are tested from 25 uniform starts, not 100.",
            "Hitting the wall makes an outlier of the change of velocity. On some seeds that misleads MLKR, "
            "which widens DRE's intervals.",
        ],
    ),
    Experiment(
        "fig-5.7",
        "The knownness of fitted-Rmax, CF-Rmax and DRE",
        arms=[
            Arm("fitted-Rmax", knownness_map, {"agent": "fitted-Rmax", **_KERNEL_SUM}),
            Arm("CF-Rmax", knownness_map, {"agent": "CF-Rmax", **_LOSS}),
            Arm("DRE", dre_knownness, _LOSS),
        ],
        comparisons=[
            beats(
                "DRE finds that y is irrelevant, and knows more than CF-Rmax.", "DRE", "CF-Rmax", _KNOWNNESS
            ),
            beats("CF-Rmax knows more than fitted-Rmax.", "CF-Rmax", "fitted-Rmax", _KNOWNNESS),
        ],
        displays=[Maps("Knownness after 50 samples")],
        departures=["The samples and the parameters are those of Figures 4.4 and 4.9."],
    ),
)
