from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

import kwikcheck
from kwikcheck.cli.app import app
from kwikcheck.errors import UsageError
from kwikcheck.experiments.design import (
    Arm,
    Columns,
    Comparison,
    Curves,
    Experiment,
    Maps,
    Measure,
    Score,
    Sweep,
)
from kwikcheck.experiments.registry import select
from kwikcheck.experiments.runner import Seeds, run_experiment
from kwikcheck.experiments.runs import Runner

SEEDS = Seeds.derive(0, 20, 3)


def noisy(seed, level, wobble=0.0):
    """All arms share a large noise, which only pairing removes."""
    shared, own = np.random.default_rng(seed).normal(size=2)
    return {"return": 100 * shared + level + wobble * own + np.arange(4), "knownness": np.eye(2) * level}


class CountingPool:
    def __init__(self, interrupt_at=None):
        self.runs, self.interrupt_at = [], interrupt_at

    def map(self, function, runs):
        for run in runs:
            if len(self.runs) == self.interrupt_at:
                raise KeyboardInterrupt
            self.runs.append(run)
            yield function(run)


def experiment(*comparisons, arms=None, displays=()):
    arms = arms or [Arm("a", noisy, {"level": 1.0, "wobble": 0.5}), Arm("b", noisy, {"level": 0.0})]
    return Experiment("fig-0.1", "A test", arms, comparisons, displays)


def run(design, pool=None, folder=None, seeds=SEEDS):
    return run_experiment(design, seeds, Runner(pool or CountingPool(), folder, progress=False), "")


def test_the_interval_is_the_paired_t_interval():
    (finding,) = run(experiment(Comparison("", Score("a"), Score("b"), above=0))).findings
    a, b = ([noisy(s, *arm)["return"].mean() for s in SEEDS.reported] for arm in [(1, 0.5), (0,)])
    assert (finding.estimate.low, finding.estimate.high) == pytest.approx(
        stats.ttest_rel(a, b).confidence_interval()
    )


@pytest.mark.parametrize(
    ("minus", "claimed", "outcome"),
    [
        ("b", {"above": 0}, "reproduced"),
        ("b", {"above": 0, "below": 2}, "reproduced"),
        ("b", {"below": 0}, "not reproduced"),
        ("b", {"above": 2}, "not reproduced"),
        ("b", {"above": 0.999, "below": 1.001}, "unclear"),
        ("a", {"above": 0}, "not reproduced"),
    ],
)
def test_the_outcome_follows_the_rule(minus, claimed, outcome):
    (finding,) = run(experiment(Comparison("", Score("a"), Score(minus), **claimed))).findings
    assert finding.outcome == outcome


def test_tuning_picks_the_best_candidate_on_other_seeds_and_once_for_a_sweep():
    candidates, pool = [{"level": 1}, {"level": 5}, {"level": 2}], CountingPool()
    arms = [Arm("a", noisy, {"wobble": x}, x, candidates, tune_on={"wobble": 0}) for x in (1, 2)]
    result = run(experiment(arms=arms), pool)
    tuning, reported = pool.runs[:9], pool.runs[9:]
    assert [each.chosen for each in result.tuned] == ["level=5"] * 2
    assert [each.settings["level"] for each in reported] == [5] * 40
    assert not {each.seed for each in tuning} & {each.seed for each in reported}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"arms": [Arm("a", noisy, candidates=[{}]), Arm("b", noisy, candidates=[{}, {}])]}, "same number"),
        ({"arms": [Arm("a", noisy), Arm("a", noisy)]}, "same label"),
        ({"comparisons": [Comparison("", Score("a"))]}, "needs `above`"),
        ({"comparisons": [Comparison("", Score("c"), above=0)]}, "no arm"),
    ],
)
def test_an_unfair_or_empty_design_is_refused(change, cause):
    with pytest.raises(UsageError, match=cause):
        replace(experiment(), **change)


def test_an_interrupted_run_resumes_and_a_damaged_record_is_redone(tmp_path):
    design, pool = experiment(Comparison("", Score("a"), Score("b"), above=0)), CountingPool()
    with pytest.raises(KeyboardInterrupt):
        run(design, CountingPool(interrupt_at=25), tmp_path)
    next(tmp_path.rglob("*.json")).write_text('{"values"')
    assert run(design, pool, tmp_path).findings == run(design).findings
    assert len(pool.runs) == 40 - 25 + 1


def test_a_run_that_is_not_finite_is_never_averaged():
    with pytest.raises(ArithmeticError, match="not finite"):
        run(experiment(arms=[Arm("a", noisy, {"level": float("nan")})]))


def test_displays_show_the_measured_numbers():
    arms = [Arm("a", noisy, {"level": level}, x=level) for level in (0, 7)]
    last = Measure(start=-1)
    shown = [Curves("", smooth=2), Sweep("", "", measure=last), Maps(""), Columns("", {"last": last})]
    result = run(experiment(arms=arms, displays=shown))
    base = np.mean([noisy(seed, 0)["return"][0] for seed in SEEDS.reported])
    assert result.charts[0].series[0].mean == pytest.approx(base + np.array([0, 0.5, 1.5, 2.5]))
    assert result.charts[1].series[0].mean == pytest.approx([base + 3, base + 10])
    assert result.heat_maps[0].panels[1].values == [[7, 0], [0, 7]]
    assert result.tables[0].rows["a at 7"][0].mean == pytest.approx(base + 10)


@pytest.mark.parametrize("typed", ["fig-5.3", "5.3", "Figure-5.3"])
def test_names_have_the_usual_spellings(typed):
    assert [each.name for each in select([typed, typed])] == ["fig-5.3"]


@pytest.mark.parametrize(
    ("names", "options", "cause"),
    [
        (["fig5.3"], {}, "fig-5.3"),
        (["5.2"], {"n_seeds": 1}, "between 2"),
        (["5.2"], {"seed": -1}, "negative"),
    ],
)
def test_bad_requests_are_refused(names, options, cause):
    with pytest.raises(UsageError, match=cause):
        kwikcheck.reproduce(*names, **options, cache=None)


def test_the_command_gives_one_result_for_any_number_of_workers(tmp_path):
    saved = tmp_path / "result.json"
    arguments = ["reproduce", "5.2", "--jobs", "2", "--cache", str(tmp_path), "--json", str(saved)]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    (parallel,) = kwikcheck.load(saved).experiments
    serial = run(*select(["5.2"]))
    assert (parallel.findings, parallel.charts) == (serial.findings, serial.charts)
