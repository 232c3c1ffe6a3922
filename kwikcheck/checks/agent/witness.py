"""A frozen scenario as plain data, with one of its runs; and the way back, for a replay."""

import math
from typing import Any

import numpy as np

from kwikcheck.checks.agent import scenario as scenarios
from kwikcheck.checks.agent.claim import Problem
from kwikcheck.checks.agent.other_counts import other_counts
from kwikcheck.checks.agent.regret import ExpectedRegret
from kwikcheck.checks.agent.run import Run, staged, unrepeatable
from kwikcheck.checks.agent.scenario import Scenario, Setting
from kwikcheck.errors import UsageError
from kwikcheck.results.agent import AgentWitness, WorldRecord
from kwikcheck.worlds.finite.world import FiniteWorld

_TRACE_POINTS = 400
_SHAPES = {
    "bandit": "a bandit: every action stays in state 0",
    "ring": "a cycle of states with a bandit in each",
    "lock": "a combination lock: one action advances and the others go back to the start",
    "river": "a river: the pay is upstream, against a current",
    "jackpot": "a jackpot: one action reaches a paying state by a rare transition",
    "cliff": "a cliff: state 0 pays 1, and its actions differ in their chance of falling",
    "fork": "a fork: state 0 leads to states of which half pay",
    "maze": "a maze of certain moves",
    "random": "a random MDP",
}


def record(task: tuple[Problem, Scenario, int, int, float]) -> dict[str, Any]:
    """In a worker: the fields of a witness, but for its evidence.

    The run must give the `value` that it gave the bet. If not, runs were not independent and the bet is void.
    """
    problem, frozen, seed, index, value = task
    with staged(problem) as factory:
        run = Run(problem, frozen, factory, seed, index)
        if not math.isclose(run.finish().value, value, rel_tol=1e-6):
            raise unrepeatable(factory, None)
        scenario, measure, steps = run.scenario, run.measure, run.measure.failed_at or frozen.stop
        trace = _trace(again := Run(problem, frozen, factory, seed, index), steps)
        if again.measure.failed_at != measure.failed_at:
            raise unrepeatable(factory, None)
        counts = other_counts(problem, frozen, factory, seed, index, steps)
    world, truth = scenario.setting.world, scenario.setting.truth
    return {
        "description": _describe(problem, scenario),
        "steps": steps,
        "stop": frozen.stop,
        "spec": scenario.told,
        "world": _world_record(world, truth) if isinstance(world, FiniteWorld) else None,
        "bound": scenario.bound if problem.claim.bound else None,
        "value_error": truth.error,
        "regret_scale": measure.scale(frozen) if isinstance(measure, ExpectedRegret) else None,
        "trace": trace,
        "counts": counts,
    }


def _trace(run: Run, steps: int) -> dict[str, Any]:
    stride, truth, parts = -(-steps // _TRACE_POINTS), run.scenario.setting.truth, []
    for block, series in run.blocks():
        numbers = np.arange(block.first + 1, block.first + len(block) + 1)
        kept = ((numbers % stride == 0) & (numbers < steps)) | (numbers == steps)
        gaps = block.of_actions(truth.gaps_at(block.stages, block.states))
        parts.append(
            [column[kept] for column in (numbers, block.states, block.actions, block.rewards, gaps, *series)]
        )
    names = ("steps", "states", "actions", "rewards", "gaps", "measured", "limits")
    columns = map(np.concatenate, zip(*parts, strict=True))
    return dict(zip(names, columns, strict=True)) | {"quantity": run.measure.quantity}


def _describe(problem: Problem, scenario: Scenario) -> str:
    name = scenario.setting.world.name
    searched = _SHAPES.get(name) if "world" not in problem.claim.settings else None
    what = "drawn from the prior for each run" if problem.claim.prior else searched or name
    told = ", ".join(
        f"{key}={value:g}" for key, value in scenario.told.items() if type(value) in (int, float)
    )
    cut = f" The first {scenario.stop:,} steps are run." if scenario.stop < scenario.steps else ""
    return (
        f"The world is {what}. The agent is told {told}{', and the rewards' * scenario.known_rewards}.{cut}"
    )


def _world_record(world: FiniteWorld, truth: Any) -> dict[str, Any]:
    starts, successors, chances = world.mdp.rows
    states, actions = np.divmod(np.repeat(np.arange(len(starts) - 1), np.diff(starts)), world.mdp.n_actions)
    return {
        "name": world.name,
        "transitions": list(zip(*(c.tolist() for c in (states, actions, successors, chances)), strict=True)),
        "rewards": world.mdp.rewards,
        "bernoulli": world.noisy,
        "start": world.start,
        "optimal_values": truth.values[0],
        "gaps": truth.gaps[0],
    }


def restore(problem: Problem, witness: AgentWitness) -> Scenario:
    told, settings = witness.spec, problem.claim.settings
    try:
        world = _world(witness.world, told) if witness.world else scenarios.continuous_world(problem)
        setting = Setting(world, told.get("gamma"), told.get("horizon"))
        bound = math.inf if witness.bound is None else witness.bound
        slack = settings.get("slack", (1.0,))[-1]
        return Scenario(
            setting, told["eps"], told["delta"], told["steps"], witness.stop, bound, "rewards" in told, slack
        )
    except (KeyError, IndexError, ValueError) as error:
        raise UsageError(f"The witness's world is damaged: {error}") from None


def _world(stored: WorldRecord, told: dict[str, Any]) -> FiniteWorld:
    transitions = np.zeros((*np.shape(stored.rewards), len(stored.rewards)))
    for state, action, successor, chance in stored.transitions:
        transitions[state, action, successor] += chance
    structure = {name: told[name] for name in ("factor_sizes", "parents") if name in told}
    details = {"bernoulli": np.array(stored.bernoulli), "name": stored.name, "structure": structure}
    return FiniteWorld.of(transitions, stored.rewards, stored.start, **details)
