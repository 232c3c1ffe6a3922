"""What a scenario's first runs showed, and how that is scored for the search."""

import math
from bisect import bisect
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kwikcheck.checks.agent.run import Run, statistics
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.agent.starting import RARE, SHORT_RUN
from kwikcheck.checks.agent.tilting import UNTILTED_SHARE
from kwikcheck.checks.engine.confirmation import Promise
from kwikcheck.checks.engine.property import Lead, usage_at, usage_of

_UNTESTED_PENALTY, _FAILING_BONUS = 2.0, 0.25
_LUCK = 0.7  # of the largest value, which is taken off
_EXCESS_WEIGHT = 0.2  # for a rate that is too high, but on too few runs to say what a bet would cost
_CALCULATED_BONUS = 0.05  # or the luckiest sampled leads would always rank above it
_DEAR = 1e7  # steps: a refutation that costs this much is worth little more than a near miss
_DOUBT = 6.0  # the log of a rate that rests on n tilted failures may be too low by this over √n
_OTHER_TIMES = 8  # a pilot aims at a condition's first failure, and it may fail at many times and pairs
_ENOUGH_FAILURES = 24  # to fit a tilt
_PAIRS, _HORIZONS, _LENGTH_FACTOR = (4, 12), (2.5, 6, 15, 40), 6  # where one cell ends and the next begins
_SLOW_MIXING = 0.3  # the span of V*, as a share of V_max


@dataclass
class AgentLead(Lead[Scenario]):
    """An agent is often either stuck or far from its bound, so its failure rate is scored as well."""

    least_rate: float = 0.0  # the chance of any scripted luck under which it failed. It counts as one run

    @cached_property
    def usage(self) -> float:
        return usage_of(self.outcomes, self.allowed, averaged=True) if self.averaged else super().usage

    @cached_property
    def nearness(self) -> float:
        """The usage that its failure rate stands for, up to 1."""
        return min(usage_at(self._rate, self.allowed), 1.0) if self._rate else 0.0

    @property
    def _rate(self) -> float:
        if self.averaged:
            return 0.0
        values = [outcome.value for outcome in self.outcomes]
        return self.calculated or (sum(values) - _LUCK * max(values) + self.least_rate) / len(values)

    @cached_property
    def hope(self) -> float:
        failures = sum(outcome.value > 0 and outcome.ratio > 1 for outcome in self.outcomes)
        if self.sampling != "tilted" or self.averaged or failures >= _ENOUGH_FAILURES:
            return 0.0
        rate = (sum(outcome.value for outcome in self.outcomes) + self.least_rate) / len(self.outcomes)
        if self.scenario.claim.guarantee.is_condition and not self.retested:
            rate *= _OTHER_TIMES
        return rate / self.allowed * math.exp(_DOUBT / math.sqrt(max(failures, len(self.outcomes) / 4, 1)))

    @property
    def is_ranked_apart(self) -> bool:
        """A lead that has never failed has no failure rate to be scored by."""
        return not (self.nearness or self.usage > 1)

    @cached_property
    def score(self) -> float:
        """Of those that fail too often, the cheapest to confirm is the best."""
        if not self.tested:
            return super().score - _UNTESTED_PENALTY
        is_telling = len(self.outcomes) > 1 or (self.sees_rare and self.sampling != "tilted")
        cost = Promise.of(self).cost_to_refute(errors=-1) if is_telling else math.inf
        if self.nearness or cost < math.inf:
            excess = _EXCESS_WEIGHT * math.log(max(self._rate / self.allowed, 1))
            bonus = _FAILING_BONUS + _CALCULATED_BONUS * bool(self.calculated)
            return math.log(self.nearness or 1) + bonus + max(math.log1p(_DEAR / cost), excess)
        return min(super().score, _FAILING_BONUS) if self.usage > 1 else self._score_of_usage()

    def _score_of_usage(self) -> float:
        return super().score


@dataclass
class OptimismLead(AgentLead):
    """Any agent uses more of its room as it learns, and sooner at a short horizon.

    So the room that is left is scored against what a correct bonus would leave.
    """

    usual_room: float = 1.0

    def _score_of_usage(self) -> float:
        used = max(self.usage, 1e-9)
        return -math.log1p((1 - used) / math.sqrt(used) / self.usual_room) / 4


def lead_of(sampler: Sampler, runs: Sequence[Run]) -> AgentLead:
    which = _most_telling(sampler, runs)
    kind, outcomes = statistics(sampler.scenario)[which], [sampler.outcome(run, which) for run in runs]
    scenario = replace(
        sampler.scenario, statistic=kind.name, tilt=sampler.scenario.tilt if sampler.leans else None
    )
    has_drawn = any(run.randomness.drawn for run in runs)
    is_certain = not (has_drawn or is_random(scenario))
    is_tested, has_failed = _is_tested(scenario, runs, which), any(run.has_failed for run in runs)
    has_power = has_drawn and scenario.delta > RARE  # a random agent can pass only where failures are common
    lead = (OptimismLead if scenario.claim.guarantee.is_about_value else AgentLead)(
        scenario,
        kind.allowed(scenario),
        outcomes,
        tested=is_tested,
        cell=(_cell(scenario, runs[0]), sampler.sampling, has_failed, has_power) if is_tested else None,
        size=size_of(scenario),
        covered=scenario.numbers | {"steps": max(run.player.done for run in runs)},
        averaged=kind.averaged,
        known_usage=outcomes[0].ratio if is_certain else None,
        sampling=sampler.sampling,
        ceiling=1 / UNTILTED_SHARE if sampler.leans else 1.0,
        sees_rare=is_certain or (sampler.sampling != "plain" and not has_drawn),
    )
    lead.sees_rare |= kind.averaged and scenario.bound == 0  # any regret at all would refute it
    if isinstance(lead, OptimismLead):
        lead.usual_room = (scenario.setting.effective_horizon + 2 * _span(runs[0])) / math.sqrt(scenario.stop)
    if sampler.calculated:
        lead.calculated = sampler.calculated
        lead.known_usage = lead.nearness * max(lead.calculated / lead.allowed, 1) ** 0.1
    return lead


def scripted_lead(sampler: Sampler, run: Run) -> AgentLead:
    """A run under scripted luck is no draw of any law, so it gives a usage and has no value."""
    lead = lead_of(Sampler(replace(sampler.scenario, tilt=None), sampler.factory), [run])
    return replace(
        lead,
        scenario=replace(lead.scenario, tilt=sampler.scenario.tilt),
        outcomes=[lead.outcomes[0]._replace(value=0.0)],
        cell=lead.cell and (lead.cell, "scripted"),
        known_usage=lead.outcomes[0].ratio,
        sampling=sampler.sampling,
        ceiling=1 / UNTILTED_SHARE,
        is_guess=True,
    )


def _is_tested(scenario: Scenario, runs: Sequence[Run], which: int) -> bool:
    measures = [run.measures[which] for run in runs]
    could_fail = measures[0].reach(scenario) > 1 and any(each.exposed for each in measures)
    return could_fail or any(each.failed_at for each in measures)


def _most_telling(sampler: Sampler, runs: Sequence[Run]) -> int:
    """The first statistic that went against the claim, or else the closest. A mean is the last resort."""
    scenario, kinds = sampler.scenario, statistics(sampler.scenario)
    path_tells_all = scenario.setting.horizon == 1 or not is_random(scenario)
    if len(kinds) == 1 or (path_tells_all and _is_tested(scenario, runs, 0) and not runs[0].randomness.drawn):
        return 0

    def merit(which: int) -> tuple[Any, ...]:
        kind, measures = kinds[which], [run.measures[which] for run in runs]
        if kind.averaged:
            usage = usage_of([sampler.outcome(run, which) for run in runs], kind.allowed(scenario), True)
        else:
            usage = max(measure.ratio for measure in measures)
        return _is_tested(scenario, runs, which), usage > 1, not kind.averaged, min(usage, 1)

    return max(range(len(kinds)), key=merit)


def is_random(scenario: Scenario) -> bool:
    world = scenario.setting.world
    if scenario.claim.prior or not hasattr(world, "mdp"):
        return True
    return bool(world.is_random or np.count_nonzero(world.start) > 1)


def _cell(scenario: Scenario, run: Run) -> Hashable:
    """Scenarios compete only with those of about their size, horizon, length and kind of world."""
    told, horizon = scenario.told, scenario.setting.effective_horizon
    length = int(math.log(max(scenario.stop / SHORT_RUN, 1), _LENGTH_FACTOR))
    if "n_states" not in told:
        return length
    size = bisect(_PAIRS, told["n_states"] * told["n_actions"] - 1)
    is_slow = _span(run) > max(_SLOW_MIXING * horizon, 1)
    return size, bisect(_HORIZONS, horizon), length, is_random(scenario), is_slow


def _span(run: Run) -> float:
    """Of V*, over the states that the run was in."""
    return float(np.ptp(run.scenario.setting.truth.values[0, run.visited]))


def size_of(scenario: Scenario) -> float:
    """Steps, and a little for each pair and each transition."""
    mdp = getattr(scenario.setting.world, "mdp", None)
    return scenario.stop + (mdp.rewards.size + len(mdp.rows.chances) / 100 if mdp else 0)
