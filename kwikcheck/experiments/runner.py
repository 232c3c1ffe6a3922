"""The one way that experiments are run: tune, measure on other seeds, judge."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kwikcheck.experiments import displays
from kwikcheck.experiments.design import Arm, Columns, Curves, Experiment, Maps, Measure, Settings, Sweep
from kwikcheck.experiments.judging import arm_name, judge, measured
from kwikcheck.experiments.runs import Run, Runner
from kwikcheck.results.reproduce import ExperimentResult, Tuned


@dataclass(frozen=True)
class Seeds:
    """Every arm meets the same seeds, and no seed is used both to tune and to report."""

    reported: Sequence[int]
    tuning: Sequence[int]

    @classmethod
    def derive(cls, seed: int, n_reported: int, n_tuning: int) -> "Seeds":
        first = int(np.random.SeedSequence(seed).generate_state(1)[0]) // 2
        return cls(range(first, first + 2 * n_reported, 2), range(first + 1, first + 2 * n_tuning, 2))


def run_experiment(experiment: Experiment, seeds: Seeds, runner: Runner, label: str) -> ExperimentResult:
    tuning = [_tuning_runs(arm, seeds) for arm in experiment.arms]
    tried = [run for candidates in tuning for runs in candidates for run in runs]
    runner.complete(tried, f"{label}, tuning")

    reported, tuned = {}, []
    for arm, candidates in zip(experiment.arms, tuning, strict=True):
        chosen, account = _choose(arm, candidates, experiment.tune_for, runner)
        tuned += [account] if account else []
        reported[arm.label, arm.x] = [Run(arm.trial, {**arm.settings, **chosen}, s) for s in seeds.reported]
    measuring = [run for runs in reported.values() for run in runs]
    runner.complete(measuring, label)

    observed = {place: [runner[run] for run in runs] for place, runs in reported.items()}
    shown = experiment.displays
    return ExperimentResult(
        name=experiment.name,
        title=experiment.title,
        findings=[judge(comparison, observed) for comparison in experiment.comparisons],
        charts=[displays.curves(each, observed) for each in shown if isinstance(each, Curves)]
        + [displays.sweep(each, observed) for each in shown if isinstance(each, Sweep)],
        heat_maps=[displays.heat_maps(each, observed) for each in shown if isinstance(each, Maps)],
        tables=[displays.table(each, observed) for each in shown if isinstance(each, Columns)],
        tuned=tuned,
        departures=list(experiment.departures),
        cpu_seconds=sum({run.key: runner[run].cpu_seconds for run in tried + measuring}.values()),
    )


def _tuning_runs(arm: Arm, seeds: Seeds) -> list[list[Run]]:
    """One list of runs for each candidate."""
    return [
        [Run(arm.trial, {**arm.settings, **arm.tune_on, **candidate}, seed) for seed in seeds.tuning]
        for candidate in arm.candidates
        if seeds.tuning
    ]


def _choose(arm: Arm, tried: list[list[Run]], goal: Measure, runner: Runner) -> tuple[Settings, Tuned | None]:
    if not tried:
        return arm.candidates[0] if arm.candidates else {}, None
    scores = [float(measured([runner[run] for run in runs], goal).mean()) for runs in tried]
    names = [", ".join(f"{key}={value}" for key, value in each.items()) for each in arm.candidates]
    best = int(np.argmax(scores))
    account = Tuned(label=arm_name(arm.label, arm.x), candidates=names, scores=scores, chosen=names[best])
    return arm.candidates[best], account
