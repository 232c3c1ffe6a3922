"""Runs that are too slow to finish, or too large to handle at once."""

import time

import numpy as np
import pytest

from kwikcheck import arrays
from kwikcheck.checks import engine
from kwikcheck.checks.engine.check import run
from kwikcheck.checks.engine.in_process import ThisProcess
from kwikcheck.checks.engine.session import Options
from kwikcheck.checks.learner import witness
from kwikcheck.checks.learner.check import LearnerCheck
from kwikcheck.checks.learner.scenario import Scenario
from kwikcheck.reports.layouts.learner_run import learner_run
from kwikcheck.runtime.subject import locate
from kwikcheck.worlds.families.base import World


class Counts:
    """Right by Weissman's inequality, for inputs that are fixed."""

    factor = 1.0

    def __init__(self, spec):
        self.counts = np.zeros((spec.n_states, spec.n_actions, spec.n_states))

    def predict(self, state, action, delta):
        counts = self.counts[state, action]
        n = max(counts.sum(), 1)
        return counts / n, self.factor * np.sqrt(2 * (len(counts) * np.log(2) - np.log(delta)) / n)

    def update(self, state, action, next_state):
        self.counts[state, action, next_state] += 1


class WrongLate(Counts):
    def update(self, *sample):
        super().update(*sample)
        self.factor = 1e-3 if self.counts.sum() >= 300 else 1.0


class Clock:
    skipped = quick_runs = 0

    def __call__(self):
        return time.monotonic() + self.skipped


class Stalls(Counts):
    """After a few quick runs, step 30 moves the test's clock on."""

    def update(self, *sample):
        super().update(*sample)
        clock = engine.budget.monotonic  # a check works on copies of this class, so it can keep nothing
        clock.quick_runs += self.counts.sum() == 90
        if self.counts.sum() == 30 and clock.quick_runs > 3:
            clock.skipped += 100


def checked(learner, budget, steps, **asked):
    asked |= {"family": "tabular", "settings": {"steps": steps}}
    with ThisProcess() as pool:
        return run(
            LearnerCheck(locate(learner, {}, "learner"), asked, {}, Options(budget, progress=False)), pool
        )


def test_quick_runs_give_no_pass_where_a_slow_one_was_stopped(monkeypatch):
    clock = Clock()
    for module in ("runtime.watchdog", "checks.engine.budget"):
        monkeypatch.setattr(f"kwikcheck.{module}.monotonic", clock)
    result = checked(Stalls, "3s", (1, 100), inputs="fixed")
    assert result.verdict == "inconclusive"
    assert "A run was stopped at steps = 30" in result.summary
    assert result.covered["steps"][1] == 30


@pytest.mark.parametrize("asked", [{"inputs": "adaptive"}, {"inputs": "fixed", "delta": 1e-6}])
def test_working_in_pieces_changes_no_result(monkeypatch, asked):
    whole = checked(Counts, 15_000, (1, 60), **asked)
    monkeypatch.setattr(arrays, "_ENTRIES_AT_ONCE", 100)
    in_pieces = checked(Counts, 15_000, (1, 60), **asked)
    assert (in_pieces.summary, in_pieces.effort.steps) == (whole.summary, whole.effort.steps)
    assert in_pieces.parts[0].worst.trace == whole.parts[0].worst.trace


def test_a_huge_trace_keeps_what_its_report_draws(monkeypatch):
    def refuted():
        return checked(WrongLate, 300_000, (400, 400), inputs="fixed", scope="run").parts[0].worst

    whole = refuted().trace
    monkeypatch.setattr(witness, "_MOST_NUMBERS", 1)
    trace = (thinned := refuted()).trace
    kept = [step for step, row in enumerate(trace.estimates) if row]
    assert kept == list(range(trace.focus - 199, trace.focus + 1))
    assert [trace.estimates[step] for step in kept] == [whole.estimates[step] for step in kept]
    assert (trace.errors, trace.focus) == (whole.errors, whole.focus)
    assert "not kept" in repr(learner_run(thinned, trace, {"family": "tabular"}, listed=True))


@pytest.mark.parametrize("counts", [[2] * 78, [1, 500, 3, 7], [3] * 150])
def test_a_shortened_plan_has_just_the_length_asked_for(counts):
    counts = np.array(counts)
    world = World({}, np.arange(len(counts)), np.zeros(len(counts), int), np.ones((len(counts), 1)))
    shortened = Scenario(world, counts, int(counts.sum()), 0.1).shortened(100)
    assert shortened.length == shortened.steps == 100
    assert (shortened.counts >= 1).all() and (shortened.counts <= counts[-100:]).all()
