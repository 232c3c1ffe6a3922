"""Fitting a model of the subject to a scenario, which turns the search for its worst case into a calculation.

No refutation rests on a model. The real subject is run on samples drawn given that the model fails, and
each miss counts for the chance of that.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.interval.boundaries import find_boundaries
from kwikcheck.checks.interval.counting import depends_on_count, table_of, worst_chance
from kwikcheck.checks.interval.laws import Atom, Mixture, Normal
from kwikcheck.checks.interval.run import IntervalRun, Runner
from kwikcheck.checks.interval.scenario import Scenario, Tails
from kwikcheck.checks.interval.stage import Stage
from kwikcheck.checks.interval.tails import weights_of_samples, widened

LARGEST_TABLE = 3000  # samples
_TABLE_SHARE = 0.5  # of a task's allowance
_TRIES, _MOST_RUNS = 2, 5
_AGREEMENT = 1e-5


class ModelFit(NamedTuple):
    stage: Stage  # with the model, and with the worst truth that the model knows of
    runs: list[IntervalRun]
    rate: float | None  # None if only many runs could tell
    is_calculated: bool = False  # or else the rate is an estimate


def fit_model(stage: Stage, seed: int, meter: Meter) -> ModelFit | None:
    """None if there is no model for such a scenario, or the real subject does not miss where it does."""
    if stage.is_run:
        fit = _boundaries(stage, seed, meter)
    else:
        fit = _table(stage, seed, meter) if has_table(stage) and _can_probe_each(stage, meter) else None
        fit = fit or (fit_line(stage, seed, meter) if stage.law.noise else None)
    return fit if fit and any(run.outcome.value for run in fit.runs) else None


def has_table(stage: Stage) -> bool:
    """Whether the law has two values, whose chances are free to change."""
    law = stage.law
    is_coin = isinstance(law, Mixture) and law.faces is not None and all(it.weight == 1 for it in law.atoms)
    return is_coin and stage.n <= LARGEST_TABLE and not stage.is_run and stage.claim.target == "mean"


def _can_probe_each(stage: Stage, meter: Meter) -> bool:
    """Whether n answers are affordable: one for each count, or for each sample."""
    steps = stage.n * stage.problem.interface.steps(stage.n)
    return stage.n <= LARGEST_TABLE and steps <= _TABLE_SHARE * max(meter.longest, meter.allowance)


def _restaged(stage: Stage, **changes: object) -> Stage:
    return Stage(stage.problem, replace(stage.scenario, **changes))  # type: ignore[arg-type]


def with_chance(scenario: Scenario, p: float) -> Scenario:
    """Of the higher of its two values."""
    if not scenario.atoms:
        return replace(scenario, settings={"p": p})
    lower, higher = sorted(atom.value for atom in scenario.atoms)
    return replace(scenario, atoms=(Atom(lower, 1 - p), Atom(higher, p)))


def _table(stage: Stage, seed: int, meter: Meter) -> ModelFit | None:
    if (table := table_of(stage, seed, meter)) is None:
        return None
    p, rate = worst_chance(table, *stage.claim.ranges.get("p", (0.0, 1.0)), stage.delta)
    stage = Stage(stage.problem, with_chance(stage.scenario, p))
    if stage.law.noise:  # else the samples are certain
        stage = _restaged(stage, model=Tails(tuple(table.missing(p))))
    run = Runner(stage, meter).play(seed, 0, watch=True)
    return ModelFit(stage, [run], rate, is_calculated=True)


def fit_line(stage: Stage, seed: int, meter: Meter, direction: np.ndarray | None = None) -> ModelFit:
    runner = Runner(stage := _restaged(stage, model=Tails(direction=direction)), meter)
    runs = [runner.play(seed, index, watch=not index) for index in range(_TRIES)]
    values, law = [run.outcome.value for run in runs], stage.law
    if runs[0].is_random:
        if isinstance(law, Mixture) and law.faces is not None and any(run.region for run in runs):
            region = widened([run.region for run in runs if run.region], stage.n)
            runner = Runner(stage := _restaged(stage, model=Tails(region)), meter)
            return ModelFit(stage, [runner.play(seed, index) for index in range(_MOST_RUNS)], None)
    elif values[0] > 0 and math.isclose(*values, rel_tol=_AGREEMENT) and _has_one_region(stage, seed, meter):
        return ModelFit(_restaged(stage, model=Tails(runs[0].region, direction)), runs, values[0], True)
    elif isinstance(law, Normal) and direction is None and _can_probe_each(stage, meter):
        with stage.run(seed, 0, meter) as (caller, rng):
            direction = weights_of_samples(stage, caller, rng)
        if direction is not None:
            meter.runs += stage.n
            return fit_line(stage, seed, meter, direction)
    while len(runs) < _MOST_RUNS and max(values) > stage.delta / 4 and not meter.exhausted:
        runs.append(runner.play(seed, len(runs)))
    return _estimated(stage, runs)


def _estimated(stage: Stage, runs: list[IntervalRun]) -> ModelFit:
    return ModelFit(stage, runs, float(np.mean([run.outcome.value for run in runs])))


def _has_one_region(stage: Stage, seed: int, meter: Meter) -> bool:
    """Whether two runs that found the same region show that all would. Counts may agree by luck."""
    law = stage.law
    if not isinstance(law, Mixture) or law.faces is None:
        return isinstance(law, Normal)
    with stage.run(seed, 0, meter) as (caller, rng):
        return depends_on_count(caller, law.faces, stage.n, rng)


def _boundaries(stage: Stage, seed: int, meter: Meter) -> ModelFit | None:
    with stage.run(seed, 0, meter) as (caller, rng):
        model = find_boundaries(stage, caller, rng)
    if model is None:
        return None
    runner = Runner(stage := _restaged(stage, model=model), meter)
    if not runner.crossings.is_possible:
        return None
    runs = [runner.play(seed, index, watch=not index) for index in range(_TRIES)]
    holds = all(run.missed for run in runs) and not runs[0].is_random
    is_calculated = holds and isinstance(stage.law, Mixture) and _has_one_region(stage, seed, meter)
    return _estimated(stage, runs)._replace(is_calculated=is_calculated)
