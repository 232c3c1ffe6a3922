"""Two other readings of "mistake", shown beside the sure count. No verdict rests on them."""

import copy
import math
from contextlib import suppress
from typing import Any

import numpy as np

from kwikcheck.agents.runner import Player, Reading, read_q_values
from kwikcheck.checks.agent.run import Run
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.planning.exact import evaluate_policy
from kwikcheck.worlds.finite.world import FiniteWorld

_MOST_STEPS = 5000
_PLACES, _ROLLOUTS, _MOST_ROLLED_OUT = 20, 5, 10_000


def other_counts(sampler: Sampler, seed: int, index: int, steps: int) -> dict[str, float]:
    claim, world = sampler.scenario.claim, sampler.scenario.setting.world
    if claim.claim != "pac-mdp" or claim.kind.criterion != "discounted" or not isinstance(world, FiniteWorld):
        return {}
    if sampler.scenario.setting.is_large:  # these solve the world, and copy the agent, many times
        return {}
    steps, counts = min(steps, _MOST_STEPS), {}
    run = sampler.start(seed, index)
    with suppress(Exception):  # the claim does not need q_values, so it may be missing or unfinished
        counts[f"steps whose greedy policy was eps-suboptimal, of the first {steps:,}"] = _greedy(run, steps)
    estimate = _rolled_out(sampler.start(seed, index), steps)
    if estimate is not None:
        counts[f"Definition 4's mistakes in the first {steps:,} steps, estimated by rollouts of a copy"] = (
            estimate
        )
    return counts


def _greedy(run: Run, steps: int) -> float:
    scenario, truth = run.scenario, run.scenario.setting.truth
    losses: dict[bytes, Any] = {}
    found = []

    def observe(stage: int, state: int, action: int) -> None:
        policy = read_q_values(run.agent, scenario.told).argmax(axis=-1).ravel()
        if (key := policy.tobytes()) not in losses:
            losses[key] = truth.values[0] - evaluate_policy(truth.mdp, policy, scenario.told["gamma"])
        found.append(losses[key][state] >= scenario.eps)

    _python_player(run, Reading(hook=observe)).advance(steps)
    return float(sum(found))


def _rolled_out(run: Run, steps: int) -> float | None:
    """V* − V of the agent is the mean of its discounted gaps. None if that is too dear, or it has no copy."""
    scenario, truth, gamma = run.scenario, run.scenario.setting.truth, run.scenario.told["gamma"]
    widest = truth.ceilings[0] - truth.floors[0]
    depth = math.ceil(math.log(max(10 * widest / max(scenario.eps, 1e-3), 2)) / (1 - gamma))
    stride, player, rng = -(-steps // _PLACES), _python_player(run, Reading()), np.random.default_rng(0)
    if _PLACES * _ROLLOUTS * depth > _MOST_ROLLED_OUT:
        return None
    mistaken = []
    for _ in range(steps // stride):
        loss = 0.0
        for own_rng in rng.spawn(_ROLLOUTS):
            try:
                twin = copy.deepcopy(run.agent, {id(run.own_rng): own_rng})
            except Exception:
                return None
            rollout = Player(twin, scenario.setting.world, scenario.told, rng, Reading())
            rollout.state = player.state
            block = rollout.advance(depth)
            loss += block.of_actions(truth.gaps_at(block.stages, block.states)) @ gamma ** np.arange(depth)
        mistaken.append(loss / _ROLLOUTS >= scenario.eps)
        player.advance(stride)
    return float(round(steps * np.mean(mistaken)))


def _python_player(run: Run, reading: Reading) -> Player:
    """A player that goes on from where the run's own, still unused, stands."""
    player = Player(run.agent, run.player.world, run.scenario.told, np.random.default_rng(0), reading)
    player.rng, player.state = run.player.rng, run.player.state
    return player
