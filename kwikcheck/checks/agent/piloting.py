"""Trying a scenario for the first time: how long to run it, which statistic to bet on, and what it showed."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kwikcheck.checks.agent.claim import BOUNDED
from kwikcheck.checks.agent.run import Run, statistics
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.agent.space import reach, within_reach
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.property import Lead, usage_of

_SHORT_RUN = 100  # steps of a quick Python agent
_LENGTHENING = 30  # a run whose bound is far off may be so many times longer, since most are abandoned
_TOKEN_RUN = 8
_SOLVING = 60  # a world, in steps of a quick Python agent
_PRIOR_RUNS, _PILOT_SHARE = 32, 0.5  # an agent may get stuck in only a few of a prior's worlds
_SPARE_LENGTH = 3  # times the step at which the pilot came closest to failing
_SLOW_MIXING = 0.3  # the span of V*, as a share of V_max


def sized(scenario: Scenario, rng: np.random.Generator, meter: Meter) -> Scenario:
    """A drawn scenario gets a length, such that each tenfold range of lengths gets about the same work."""
    if not scenario.steps:
        length = min(_SHORT_RUN * meter.scale / (1 - rng.random()), meter.longest)
        scenario = scenario.lasting(length)
        if scenario.claim.claim in BOUNDED:
            wanted, longest = 2 ** rng.uniform(1, 5), min(_LENGTHENING * length, meter.longest)
            patience = None if rng.random() < 0.2 and scenario.stop > length else int(length)
            scenario = replace(within_reach(scenario, wanted, longest), patience=patience)
    return scenario.lasting(meter.longest).cut(meter.longest) if scenario.stop > meter.longest else scenario


def pilot(scenario: Scenario, factory: Any, seed: int, meter: Meter) -> Lead[Scenario]:
    meter.charge(_SOLVING)
    if (reached := reach(scenario)) <= 1:  # no agent could fail here, so a token run will do
        token = replace(scenario.cut(_TOKEN_RUN), patience=None)
        lead = lead_of(token, [Run(token, factory, seed, 0).finish(meter)])
        return replace(lead, tested=False, known_usage=reached, cell=None)
    spent, runs = meter.spent, [Run(scenario, factory, seed, 0).finish(meter)]
    while scenario.claim.prior and len(runs) < _PRIOR_RUNS and not meter.exhausted:
        if meter.spent - spent > _PILOT_SHARE * meter.allowance:
            break
        runs.append(Run(scenario, factory, seed, len(runs)).finish(meter))
    lead = lead_of(scenario, runs)
    if lead.tested and scenario.claim.claim not in BOUNDED:
        peak = max(run.measure.peak_at for run in runs) or scenario.stop
        lead.scenario = lead.scenario.cut(peak if lead.known_usage else _SPARE_LENGTH * peak)
        lead.size = _size(lead.scenario)
    return lead


def lead_of(scenario: Scenario, runs: Sequence[Run]) -> Lead[Scenario]:
    which = _most_telling(scenario, runs)
    kind, outcomes = statistics(scenario)[which], [run.outcome(which) for run in runs]
    scenario = replace(scenario, statistic=kind.name)
    is_certain = not (_is_random(scenario) or any(run.randomness.drawn for run in runs))
    covered = scenario.numbers | {"steps": max(run.player.done for run in runs)}
    return Lead(
        scenario,
        kind.allowed(scenario),
        outcomes,
        tested=_is_tested(scenario, runs, which),
        cell=_cell(scenario),
        size=_size(scenario),
        covered=covered,
        averaged=kind.averaged,
        known_usage=outcomes[0].ratio if is_certain else None,
        sees_rare=is_certain or (kind.averaged and scenario.bound == 0),
    )


def _is_tested(scenario: Scenario, runs: Sequence[Run], which: int) -> bool:
    measures = [run.measures[which] for run in runs]
    could_fail = measures[0].reach(scenario) > 1 and any(each.exposed for each in measures)
    return could_fail or any(each.failed_at for each in measures)


def _most_telling(scenario: Scenario, runs: Sequence[Run]) -> int:
    """The first statistic that went against the claim, or else the one that came closest, but for a mean."""
    kinds = statistics(scenario)

    def merit(which: int) -> tuple[Any, ...]:
        kind, outcomes = kinds[which], [run.outcome(which) for run in runs]
        usage = usage_of(outcomes, kind.allowed(scenario), kind.averaged)
        fails = usage > 1 if kind.averaged else any(outcome.value for outcome in outcomes)
        return _is_tested(scenario, runs, which), fails, not kind.averaged, 0 if fails else usage

    return max(range(len(kinds)), key=merit) if len(kinds) > 1 else 0


def _is_random(scenario: Scenario) -> bool:
    world = scenario.setting.world
    if scenario.claim.prior or not hasattr(world, "mdp"):
        return True
    return bool(world.is_random or np.count_nonzero(world.start) > 1)


def _cell(scenario: Scenario) -> Hashable:
    """Scenarios compete only with those of about their size, horizon, length and kind of world."""
    told, truth = scenario.told, scenario.setting.truth
    length = int(math.log(max(scenario.stop / _SHORT_RUN, 1), 6))
    if "n_states" not in told:
        return length
    horizon = truth.ceilings[0] if scenario.claim.family != "average" else told["n_states"]
    is_slow = np.ptp(truth.values[0]) > max(_SLOW_MIXING * horizon, 1)
    size = int(np.digitize(told["n_states"] * told["n_actions"], (5, 13)))
    return size, int(np.digitize(horizon, (3.5, 15))), length, _is_random(scenario), bool(is_slow)


def _size(scenario: Scenario) -> float:
    """Steps, and a little for each pair and each transition."""
    world = scenario.setting.world
    return scenario.stop + (
        world.mdp.rewards.size + len(world.mdp.rows.chances) / 100 if hasattr(world, "mdp") else 0
    )
