"""An agent's bound, whose constant or order of growth is sought, and hard worlds that show that growth."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from time import time
from typing import Any, Self

import numpy as np

from kwikcheck.checks.agent.claim import AgentClaim
from kwikcheck.checks.agent.measure import Total
from kwikcheck.checks.agent.pacing import in_time
from kwikcheck.checks.agent.property import AgentProperty
from kwikcheck.checks.agent.run import Run, statistics
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.agent.space import with_length
from kwikcheck.checks.engine.bounded import Bounded
from kwikcheck.checks.engine.budget import Meter, OutOfTime, new_seed
from kwikcheck.checks.engine.growth import Sample, Sweep
from kwikcheck.checks.engine.session import Session
from kwikcheck.runtime.budget import Budget

VARIABLES = ("steps", "eps", "n_states", "n_actions", "dim")
_POINTS, _SEEDS = 5, 6
_SHORTEST = 32  # steps, for the longest run of a sweep
_OVERRUN = 2  # times its share of the time, after which a slow agent's sweep is cut short
_STEPS_SPAN = 64  # from the shortest run of a sweep to the longest
# The worst gap shrinks as runs grow, so bandits come with several.
_WORLDS = [{"shape": "ring", "gap": gap} for gap in (1.0, 0.3, 0.1, 0.03)] + [
    {"shape": "river", "gap": 0.5},
    {"shape": "lock", "gap": 1.0},
]
_QUANTITIES = {"pac-mdp": "mistakes", "best-policy": "steps to a recommendation"}


class BoundedAgent(AgentProperty, Bounded[Scenario]):
    def with_bound(self, bound: str) -> Self:
        claim = replace(self.claim, bound=bound)
        claim.formula()  # so that a slip in it shows now
        return replace(self, claim=claim)

    def adopted(self, scenario: Scenario, in_full: bool = False) -> Scenario:
        return replace(scenario, claim=self.claim, patience=None if in_full else scenario.patience)

    def shortened(self, scenario: Scenario, share: float) -> Scenario | None:
        shorter = with_length(share * scenario.stop, replace(scenario, model=None))
        return shorter if shorter.stop < scenario.stop else None

    def limit(self, scenario: Scenario) -> float:
        kind = statistics(scenario)[0]
        return kind.limit(scenario) if scenario.statistic and issubclass(kind, Total) else scenario.bound


def sweeps(
    session: Session, subject: AgentProperty, budget: Budget, names: Collection[str], in_step: bool = False
) -> list[Sweep]:
    """Of those of these variables that the settings leave free.

    `in_step`, runs grow in proportion to each size of the world. At a fixed length, larger worlds would only
    be further from the end of the agent's burn-in, which looks like growth that no constant can cover.
    """
    claim = subject.claim
    worlds = _WORLDS if claim.is_searched else [{}]
    free = [name for name in VARIABLES if name in names and _values(claim, name, np.inf)]
    found = []
    for name in free:
        # Most of the runs are short, where their length is varied.
        runs = len(free) * (2 if name == "steps" or in_step else _POINTS) * len(worlds) * _SEEDS
        longest = min(max(int(session.steps_in(budget) / runs), _SHORTEST), claim.settings["steps"][1])
        values, seed = _values(claim, name, longest), new_seed(session.rng)
        grows = in_step and name != "steps"
        sweep = Sweep("1/eps" if name == "eps" else name, _QUANTITIES.get(claim.claim, claim.claim))
        sweep.held = "steps in proportion" if grows else "" if name == "steps" else f"steps={longest}"
        share = budget.seconds / len(free)
        end, deadline = time() + share, time() + _OVERRUN * share
        for value in values:
            steps = longest * value / values[-1] if grows else longest
            tasks = [({"steps": steps, **world, name: value}, seed, end) for world in worlds]
            if not all(samples := session.ask(_measure, subject, *tasks)):
                break
            sweep.add(value, samples)
            if time() > deadline:
                break
        is_whole = name != "steps" or longest == claim.settings["steps"][1]
        sweep.reaches_end = is_whole and len(sweep.sizes) == len(values)
        found += [sweep] * bool(sweep.sizes)
    return found


def _values(claim: AgentClaim, name: str, longest: float) -> list[Any]:
    """The easiest first."""
    low, high = claim.settings.get(name, (1, 1))
    if name == "steps":
        high = min(high, longest)
        low = max(low, high / _STEPS_SPAN)
    if not 0 < low < high:
        return []
    values = np.geomspace(low, high, _POINTS)
    return list(values[::-1].tolist() if name == "eps" else np.unique(values.round().astype(int)).tolist())


def _measure(
    subject: AgentProperty, meter: Meter, chosen: dict[str, Any], seed: int, end: float
) -> Sample | None:
    """None if the worlds may be large and the time is up, since then one point may outlast the budget."""
    if subject.may_meet_large_worlds:
        meter.deadline = end
    with suppress(OutOfTime), in_time(meter):
        return _sample(subject, meter, chosen, seed)
    return None


def _sample(subject: AgentProperty, meter: Meter, chosen: dict[str, Any], seed: int) -> Sample:
    scenario = subject.space.modest(**chosen)
    # With no bound, no run ends early. Summed gaps have the mean of regret.
    statistic = "gaps" if scenario.claim.claim == "pac-mdp" else "margin"
    unbounded = replace(scenario, claim=replace(scenario.claim, bound=None), statistic=statistic)
    runs = (Run(unbounded, subject.factory, seed, index).finish(meter) for index in range(_SEEDS))
    return Sample(scenario, [run.measure.amount for run in runs])
