"""Fitting the model of coin.py or comparison.py to an agent, and reporting what it calculates."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from kwikcheck.checks.agent import coin, comparison, wording
from kwikcheck.checks.agent.noise import MOST_RECORDED
from kwikcheck.checks.agent.pacing import in_time
from kwikcheck.checks.agent.run import Run, statistics
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.scenario import CountModel, Scenario
from kwikcheck.checks.agent.space import Space
from kwikcheck.checks.agent.tilt_fitting import Path, given_up
from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.results.check import Calculation, Chart

Curves = dict[str, tuple[list[float], list[float]]]

_TRIAL_RUNS = 2  # each must fail at just the toss that the model says
_DEAR_RUN = 2000  # steps, from which on one trial must do
_SPARSE_SLACK = 1.1
_CALCULATING, _COMPARING = 2, 60  # in steps of a quick Python agent: for each toss, and for all the arms
_FIRST_STRIDE, _SHARPENINGS = 0.01, 14  # in the coin's log odds
_SHIFTS = np.linspace(-1, 1, 10)  # of the coin's log odds, in the chart
_CHART_ALLOWANCE, _CHART_POINTS = 10_000, 200


def modelled(
    scenario: Scenario, factory: Any, seed: int, meter: Meter, allowance: float
) -> tuple[Sampler, list[Run]] | None:
    """The scenario with its model, and the runs that bore it out."""
    scenario = replace(scenario, model=None, tilt=None, statistic=statistics(scenario)[0].name)
    plain, until = Sampler(scenario, factory), meter.spent + allowance
    if statistics(scenario)[0].averaged:
        return None
    if (pair := scenario.setting.coin) is None:
        return _compared(scenario, factory, seed, meter)

    def probe(heads: Sequence[bool]) -> tuple[int, int] | None:
        if meter.spent > until or (run := plain.scripted(heads, meter)).randomness.drawn:
            raise coin.Unaffordable
        return _failure(run)

    if not (found := coin.probed(pair, min(scenario.stop, coin.MOST_TOSSES), probe)):
        return None
    model, last_failure = found
    scenario = replace(scenario, model=model)
    sampler = Sampler(scenario if scenario.claim.bound else scenario.cut(last_failure), factory)
    if not (isinstance(event := sampler.event, coin.FallsBehind) and event.chance > 0):
        return None
    meter.charge(_CALCULATING * len(event.crossing.low))
    runs = []
    for index in range(_TRIAL_RUNS):
        runs.append(run := sampler.run(seed, index, meter))
        heads = np.array(run.steered.draws[0].outcomes if run.steered else [], dtype=bool)
        foreseen, failure = event.crossing.first(heads), _failure(run)
        latest = _SPARSE_SLACK * (foreseen or len(heads))  # a sparse model may be a few tosses off
        if not failure or not (failure[0] == foreseen or (model.is_sparse and failure[0] < latest)):
            return None
    return sampler, runs


def _compared(scenario: Scenario, factory: Any, seed: int, meter: Meter) -> tuple[Sampler, list[Run]] | None:
    """A run on the most misleading tosses shows after how many the agent gives an action up."""
    if not (scenario.claim.guarantee.is_about_actions and (arms := comparison.Arms.of(scenario))):
        return None
    world = arms.world(scenario, comparison.most_misleading(arms, min(scenario.stop, MOST_RECORDED)))
    probe = Run(scenario, factory, seed, 0, lambda _: world).finish(meter, scenario.forecast_at)
    if not (probe.has_failed and (counts := given_up(Path(world, probe.player.done, 0.0)))):
        return None
    sampler, runs = Sampler(replace(scenario, model=CountModel(samples=min(counts))), factory), list[Run]()
    meter.charge(_COMPARING)
    while sampler.calculated and len(runs) < (_TRIAL_RUNS if scenario.stop < _DEAR_RUN else 1):
        runs.append(sampler.run(seed, len(runs), meter))
        if not runs[-1].has_failed:
            return None
    return (sampler, runs) if runs else None


def sharpened(
    found: tuple[Sampler, list[Run]], seed: int, meter: Meter, allowance: float
) -> tuple[Sampler, list[Run]]:
    """Move the coin's chance to where the failure chance peaks, since a greater excess takes fewer runs.

    That peak is at the edge past which one of the counts no longer fails.
    """
    start, stride, growth = found, _FIRST_STRIDE, 2  # strides grow until they have passed the edge
    for _ in range(_SHARPENINGS if _can_move_coin(found[0].scenario) else 0):
        moved = _shifted(found[0], stride, seed, meter, allowance)
        if moved and (moved[0].calculated or 0) > (found[0].calculated or 0):
            found, stride = moved, stride * growth
        else:
            stride, growth = stride / -2, 1 if found is not start else growth
    return found


def _can_move_coin(scenario: Scenario) -> bool:
    return bool(scenario.setting.coin and scenario.claim.assumptions and not scenario.setting.design)


def _shifted(
    sampler: Sampler, log_odds: float, seed: int, meter: Meter, allowance: float
) -> tuple[Sampler, list[Run]] | None:
    pair = sampler.scenario.setting.coin
    assert pair
    moved = Space(sampler.scenario.claim).with_coin(sampler.scenario, pair, log_odds)
    return modelled(moved, sampler.factory, seed, meter, allowance)


def _failure(run: Run) -> tuple[int, int] | None:
    """After how many tosses, and at which step. A condition is read before its step's own toss."""
    assert run.steered
    step = run.measure.failed_at
    is_read_first = not run.scenario.claim.guarantee.is_about_actions
    return (run.steered.draws[0].count_by(step - is_read_first), step) if step else None


def report(scenario: Scenario, factory: Any, meter: Meter) -> Calculation:
    sampler = Sampler(scenario, factory)
    event = sampler.event
    assert event
    curves, where = (
        _of_coin(sampler, event, meter) if isinstance(event, coin.FallsBehind) else _of_arms(event)
    )
    charts = [
        Chart(
            caption=f"The calculated failure probability against {label}.",
            x_label=label,
            y_label="failure probability",
            curves={"calculated": (x, y), "allowed": ([x[0], x[-1]], [scenario.delta] * 2)},
        )
        for label, (x, y) in curves.items()
    ]
    description = f"{wording.description(scenario)} {where}"
    return Calculation(
        rate=sampler.calculated or 0.0, allowed=scenario.delta, description=description, charts=charts
    )


def _of_coin(sampler: Sampler, event: coin.FallsBehind, meter: Meter) -> tuple[Curves, str]:
    crossing, pair = event.crossing, event.coin
    tosses = np.unique(np.linspace(0, len(crossing.first_at) - 1, _CHART_POINTS).astype(int))
    curves = {"n, the most tosses": (tosses.tolist(), np.cumsum(crossing.first_at)[tosses].tolist())}
    if _can_move_coin(sampler.scenario):
        with suppress(OutOfTime), in_time(meter):
            found = [_shifted(sampler, shift, 0, meter, _CHART_ALLOWANCE) for shift in _SHIFTS]
            events = [event, *(each[0].event for each in found if each)]
            rates = {each.crossing.p: each.chance for each in events if isinstance(each, coin.FallsBehind)}
            curves["p, the coin's chance"] = sorted(rates), [rates[chance] for chance in sorted(rates)]
    where = f"Its only noise is a coin of chance {crossing.p:.6g}: state {pair.state}, action {pair.action}."
    return curves, where


def _of_arms(event: comparison.BadArmLeads) -> tuple[Curves, str]:
    counts = np.unique(np.linspace(1, 2 * event.samples, _CHART_POINTS).astype(int)).tolist()
    curves = {"n, the samples of each action": (counts, [replace(event, samples=n).chance for n in counts])}
    return curves, f"The agent keeps to the action that looks best after {event.samples:,} samples of each."
