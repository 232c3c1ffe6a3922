"""A few short runs before the search: is the agent repeatable, how fast is it, and can it be scored?"""

from dataclasses import replace
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.agents.runner import is_compiled
from kwikcheck.checks.agent import scenario as scenarios
from kwikcheck.checks.agent.claim import Problem
from kwikcheck.checks.agent.run import Run, staged, unrepeatable
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.budget import Meter

_STEPS = 64
_TIMED_STEPS, _TIMED_COMPILED_STEPS, _TIMED_SECONDS = 2000, 100_000, 0.1


class Vetting(NamedTuple):
    step_seconds: float
    unscorable: bool
    meter: Meter


def vet(task: tuple[Problem, bool]) -> Vetting:
    """The second item says whether to time the agent."""
    (problem, timed), meter = task, Meter(timed=True)
    genes = scenarios.genes(problem)
    values = scenarios.modest(genes)
    values |= {name: genes[name][-1] for name in ("shape", "reward_noise") if name in genes}
    with staged(problem) as factory:
        scenario = scenarios.build(problem, values)
        short = _of_length(problem, scenario, _STEPS)
        # State that leaks from run to run shows when another run comes between two equal ones.
        runs = [Run(problem, short, factory, 0, 0)]
        first = _record(runs[0], problem.run_seconds, meter)
        runs.append(Run(problem, short, factory, 0, 1))
        _record(runs[1], problem.run_seconds, meter)
        again = _record(Run(problem, short, factory, 0, 0), problem.run_seconds, meter)
        both = min(len(first), len(again))
        if not (same := np.isclose(first[:both], again[:both], rtol=1e-5).all(axis=1)).all():
            raise unrepeatable(factory, int(same.argmin()) + 1)
        unscorable = any(run.measure.unscorable for run in runs)
        pace = _pace(problem, scenario, factory, is_compiled(runs[0].agent)) if timed else 1.0
    return Vetting(pace, unscorable, meter)


def _of_length(problem: Problem, scenario: Scenario, steps: int) -> Scenario:
    """A run of about that length, which no bound or loss of optimism ends early."""
    sized = scenarios.sized(
        replace(problem, longest=steps), scenario.setting, scenario.eps, scenario.delta, steps
    )
    return replace(sized, bound=np.inf, slack=1e300)


def _record(run: Run, seconds: float, meter: Meter) -> Any:
    rows = [
        np.column_stack([block.actions, block.rewards if block.values is None else block.values])
        for block, _ in run.blocks(seconds / 2)
    ]
    meter.count_run(run.player.done)
    return np.concatenate(rows)


def _pace(problem: Problem, scenario: Scenario, factory: Any, compiled: bool) -> float:
    """The quickest block's seconds a step. Early steps replan most, and a slow pilot is cut short anyway."""
    timed = _of_length(problem, scenario, _TIMED_COMPILED_STEPS if compiled else _TIMED_STEPS)
    paces, run, last = [], Run(problem, timed, factory, 0, 0), monotonic()
    for block, _ in run.blocks(_TIMED_SECONDS):
        paces.append((monotonic() - last) / len(block))
        last = monotonic()
    return min(paces)
