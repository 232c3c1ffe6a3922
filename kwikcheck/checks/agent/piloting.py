"""Trying a scenario for the first time, with as few runs as will show how near it comes to failing."""

from dataclasses import replace
from typing import Any

import numpy as np

from kwikcheck.checks.agent import calculation
from kwikcheck.checks.agent.leads import AgentLead, is_random, lead_of, scripted_lead, size_of
from kwikcheck.checks.agent.luck import BadLuck
from kwikcheck.checks.agent.pilot_runs import PilotRuns
from kwikcheck.checks.agent.run import Run
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.scenario import Scenario, Tilt
from kwikcheck.checks.agent.space import reach, within_reach
from kwikcheck.checks.agent.starting import LENGTHENING, SOLVING
from kwikcheck.checks.agent.tilt_fitting import Path, given_up, towards
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.property import Lead, usage_of

# Lengths and costs are in steps of a quick Python agent.
_LONG_RUN, _TOKEN_RUN = 100_000, 8
_SPARE_LENGTH = 3  # times the step at which the pilot failed
_PRIOR_RUNS, _PLAIN_RUNS, _TILTED_RUNS, _FORECASTS, _FITTINGS = 32, 6, 4, 16, 2
_PILOT_SHARE = 0.4  # of a task's allowance
_REFITTING_SHARE = 0.6  # of a pilot's allowance, after which too few runs would follow a new fit
_QUICK_PILOT = 600  # the most that is spent on tilted runs while none has failed
_FORECASTING = 30_000  # what a pilot may spend on forecasts, even in the smallest task
_SCRIPTED_SHARE = 0.8  # of the pilots that could be. Scripted luck has no bursts, which some faults need
_PROBES, _LEAST_PROBING = 25, 2000
_NEAR, _WORTH_FITTING = 0.9, 0.7  # shares of the limit that a lead must use, to be retested or refitted
_WORTH_LENGTHENING, _CHEAPEST_EXCESS = 0.6, 1.7  # a mean is confirmed in the fewest steps at this ratio


def pilot(scenario: Scenario, factory: Any, seed: int, meter: Meter) -> Lead[Scenario]:
    if (reached := reach(scenario)) <= 1:  # no agent could fail here, so a token run will do
        token = Sampler(replace(scenario.cut(_TOKEN_RUN), patience=None, tilt=None, model=None), factory)
        lead = lead_of(token, [token.run(seed, 0, meter)])
        return replace(lead, tested=False, known_usage=reached, cell=None)
    calculated = _calculated(scenario, factory, seed, meter) if scenario.model else None
    if calculated:
        return calculated
    lead = _Pilot(replace(scenario, model=None), factory, seed, meter).lead()
    may_compare = scenario.can_be_steered and not (
        scenario.model or scenario.statistic or scenario.setting.coin
    )
    if may_compare and lead.nearness and _half_the_time(seed):  # a model may say how often bad luck fails it
        return _calculated(scenario, factory, seed, meter) or lead
    return lead


def _calculated(scenario: Scenario, factory: Any, seed: int, meter: Meter) -> AgentLead | None:
    allowance = min(max(_PROBES * scenario.stop, _LEAST_PROBING), 2 * meter.allowance)
    if not (found := calculation.modelled(scenario, factory, seed, meter, allowance)):
        return None
    lead = lead_of(*found)
    least = 1 if _half_the_time(seed) else _WORTH_FITTING
    is_slight = least < (lead.calculated or 0) / lead.allowed < _CHEAPEST_EXCESS
    is_short = lead.scenario.model and not lead.scenario.model.is_sparse
    if is_slight and is_short and not scenario.statistic:
        return lead_of(*calculation.sharpened(found, seed, meter, allowance))
    return lead


def _half_the_time(seed: int) -> bool:
    """A toss of a coin that takes no draw from the pilot's generators."""
    return seed % 2 == 1


class _Pilot:
    def __init__(self, scenario: Scenario, factory: Any, seed: int, meter: Meter) -> None:
        self._runs, self._meter = PilotRuns(scenario, factory, seed, meter), meter
        self._rng, self._allowance = np.random.default_rng((seed, 1)), _PILOT_SHARE * meter.allowance
        self._least_rate = 0.0

    def lead(self) -> AgentLead:
        scenario, scripted = self._runs.scenario, self._scripted_run()
        if scripted and not scripted.has_failed:
            runs, lead = [scripted], scripted_lead(self._runs.sampler, scripted)
        else:
            runs, lead = self._sampled()
        if scenario.claim.guarantee.limits_total:
            return lead
        if not lead.tested:  # the agent has said nothing yet, so longer is closer
            return replace(lead, known_usage=scenario.stop / (scenario.stop + _LONG_RUN))
        is_paced = lead.scenario.tilt and lead.scenario.tilt.pace  # then few of its runs are long anyway
        if _any_failed(runs) and not is_paced:
            peak = max(run.measure.peak_at for run in runs)
            lead.scenario = lead.scenario.cut(_SPARE_LENGTH * peak if _is_noisy(runs[0]) else peak)
            lead.size = size_of(lead.scenario)
        return lead

    def _scripted_run(self) -> Run | None:
        """One run under the worst plausible luck. If it fails, the tilt is aimed at the mildest that does."""
        scenario, leans = self._runs.scenario, self._runs.sampler.leans
        is_new = scenario.tilt and not (scenario.tilt.support or scenario.statistic)
        if not (leans and is_new and self._rng.random() < _SCRIPTED_SHARE):
            return None
        self._meter.charge(SOLVING)
        run = self._runs.under(luck := BadLuck.drawn(leans, self._rng))
        if not run.has_failed:
            return run
        while (milder := luck.milder) and (again := self._runs.under(milder)).has_failed:
            luck, run = milder, again
        path, self._least_rate = _whole_path(run), min(luck.chance, scenario.delta)
        counts = luck.counts(path.counts) if scenario.claim.guarantee.is_condition else given_up(path)
        self._runs.retilt(towards(leans, luck.tilt, counts))
        return run

    def _sampled(self) -> tuple[list[Run], AgentLead]:
        is_chosen = bool(self._runs.scenario.statistic)
        while True:
            lead = self._runs.lead(runs := self._telling_runs())
            if not self._runs.is_misled(lead, runs, self._allowance):
                break
            self._runs.forecast_later()
        tilt, forecast_at = self._runs.fitted(lead, runs) or lead.scenario.tilt, self._runs.forecast_at
        has_failed = not tilt and _any_failed(runs)
        scenario = replace(lead.scenario, tilt=tilt, forecast_at=forecast_at, has_failed=has_failed)
        lead = replace(lead, scenario=scenario, least_rate=self._least_rate)
        if forecast_at:
            lead.is_guess, lead.run_cost = True, float(np.mean([_full_length(run) for run in runs]))
        usage = lead.known_usage or usage_of(lead.outcomes, lead.allowed, lead.averaged)
        if not (is_chosen or lead.nearness > _NEAR or usage > (1 if tilt else _NEAR)):
            lead.known_usage = usage  # runs tell more if spent on other scenarios than on this one again
        return runs, lead

    def _telling_runs(self) -> list[Run]:
        scenario = self._runs.scenario
        runs = self._runs.make(_PRIOR_RUNS if scenario.claim.prior else 1, self._allowance)
        if self._runs.sampler.leans:
            self._meter.charge(SOLVING)
            runs = self._tilted(runs)
        elif scenario.has_failed and _is_noisy(runs[0]) and self._runs.affords(self._allowance):
            runs += self._runs.make(_PLAIN_RUNS - 1, self._allowance)
        if self._runs.forecast_at and _is_noisy(runs[0]) and (self._least_rate or _any_failed(runs)):
            runs = self._forecasts()
        return runs

    def _tilted(self, runs: list[Run]) -> list[Run]:
        """Runs under a mixture that has been fitted, if some failed, to those that did."""
        leans, scenario, first = self._runs.sampler.leans, self._runs.scenario, runs[0]
        assert leans and scenario.tilt
        if (self._runs.forecast_at and first.has_failed) or not any(each.exposed for each in first.measures):
            return runs
        tilt, counts = scenario.tilt, given_up(_whole_path(first))
        allowance = (
            self._allowance if tilt.support or self._least_rate else min(self._allowance, _QUICK_PILOT)
        )
        has_moved = tilt.support and tilt.exact and not {window for window, _ in tilt.exact} & set(counts)
        if has_moved and counts and not scenario.claim.guarantee.is_condition:
            self._runs.retilt(towards(leans, tilt, counts))
            runs = self._runs.make(_TILTED_RUNS, allowance)
        elif self._runs.affords(allowance):
            runs += self._runs.make(_TILTED_RUNS - 1, allowance)
        return self._refitted(runs, _TILTED_RUNS, self._allowance, _NEAR if tilt.support else 0.0)

    def _forecasts(self) -> list[Run]:
        """They cost little beside the runs that they stand for, so the tilt is fitted well."""
        allowance = self._runs.spent + max(self._meter.allowance, _FORECASTING)
        if self._runs.scenario.can_be_steered and not self._runs.scenario.tilt:
            self._runs.retilt(Tilt())
        runs = self._refitted(self._runs.make(_FORECASTS, allowance), _FORECASTS, allowance, _WORTH_FITTING)
        lead = self._runs.lead(runs)
        if lead.averaged and _WORTH_LENGTHENING < lead.usage < _CHEAPEST_EXCESS:
            scenario = replace(self._runs.scenario, statistic=lead.scenario.statistic)
            wanted = reach(scenario) * _CHEAPEST_EXCESS / lead.usage
            longer = within_reach(scenario, wanted, LENGTHENING * scenario.stop)
            if reach(longer) >= wanted:
                self._runs.switch_to(longer)
                runs = self._runs.make(_FORECASTS, 2 * allowance)
        return runs

    def _refitted(self, runs: list[Run], count: int, allowance: float, nearness: float) -> list[Run]:
        """New runs under a tilt that is fitted to the last ones, for as long as those come so near."""
        for _ in range(_FITTINGS):
            lead = self._runs.lead(runs)
            is_worth_it = (lead.averaged or lead.nearness >= nearness) and self._runs.affords(
                _REFITTING_SHARE * allowance
            )
            if not (is_worth_it and (tilt := self._runs.fitted(lead, runs))):
                break
            self._runs.retilt(tilt)
            runs, nearness = self._runs.make(count, allowance), max(nearness, _WORTH_FITTING)
        return runs


def _any_failed(runs: list[Run]) -> bool:
    return any(run.has_failed for run in runs)


def _whole_path(run: Run) -> Path:
    assert run.steered
    return Path(run.steered, run.player.done, 0.0)


def _is_noisy(run: Run) -> bool:
    return run.randomness.drawn or is_random(run.scenario)


def _full_length(run: Run) -> int:
    return run.measure.failed_at or (run.scenario.stop if run.has_failed else run.player.done)
