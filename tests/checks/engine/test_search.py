"""The search and the shrinker, on properties whose answers are known."""

import math
import shlex
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pytest
from hypothesis import strategies as st

import kwikcheck
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.check import Check, run
from kwikcheck.checks.engine.exploring import Explorer
from kwikcheck.checks.engine.in_process import ThisProcess
from kwikcheck.checks.engine.session import Options, Session
from kwikcheck.checks.engine.simple import SimpleProperty
from kwikcheck.results.encoding import decode
from kwikcheck.runtime.subject import Subject

PLACES = st.integers(0, 99)


@dataclass
class ToyCheck(Check):
    kind = "falsify"
    toy: SimpleProperty = field(kw_only=True)

    def declared(self, pool):
        return {}

    def plan(self, declared):
        return {}, [self.toy]


def checked(toy, budget, seed=0):
    with ThisProcess() as here:
        return run(ToyCheck(Subject("toy", None), options=Options(budget, seed), toy=toy), here)


class Needle(SimpleProperty):
    """It fails within 0.01 of a point that the strategy, whose values are whole numbers, cannot draw."""

    varies = True
    POINT = (61.37, 27.71)

    def scenarios(self):
        return st.tuples(PLACES, PLACES)

    def allowed(self, scenario):
        return 0

    def run(self, scenario, rng):
        return 0.01, math.dist(scenario, self.POINT) + 1e-9

    def vary(self, scenario, rng):
        return tuple((scenario + rng.normal(0, 10 ** rng.uniform(-2.5, 1), 2)).tolist())


class NeedleBesideATie(Needle):
    """Where x < 30 the value equals its limit, and so outranks every scenario on the way to the needle."""

    def run(self, scenario, rng):
        return (1.0, 1.0) if scenario[0] < 30 else super().run(scenario, rng)

    def pilot(self, scenario, seed, meter):
        return replace(super().pilot(scenario, seed, meter), cell=scenario[0] < 30)


@pytest.mark.parametrize("toy", [Needle, NeedleBesideATie])
@pytest.mark.parametrize("seed", range(2))
def test_varying_reaches_a_needle(toy, seed):
    result = checked(toy(), 60_000, seed)
    assert result.verdict == "refuted"
    assert math.dist(decode(result.worst.scenario), Needle.POINT) < 0.01


class Unfailing(Needle):
    def run(self, scenario, rng):
        return 0.0, math.inf


class Unbroken(Needle):
    def run(self, scenario, rng):
        return 0.0, 1.0


def test_the_search_gives_up_early_only_if_no_run_could_fail():
    unfailing, unbroken = checked(Unfailing(), 40_000), checked(Unbroken(), 40_000)
    assert (unfailing.verdict, unbroken.verdict) == ("inconclusive", "not_refuted")
    assert unfailing.effort.scenarios < unbroken.effort.scenarios / 4


class Ridge(SimpleProperty):
    """7 of its million scenarios fail, and it has no `vary`."""

    def scenarios(self):
        return st.tuples(PLACES, PLACES, PLACES)

    def allowed(self, scenario):
        return 0

    def run(self, scenario, rng):
        return 2, int(np.abs(np.subtract(scenario, (61, 27, 45))).sum())


def test_hypothesis_climbs_where_there_is_no_vary():
    result = checked(Ridge(), 30_000)
    assert result.verdict == "refuted" and result.effort.scenarios < 4000


class Decoys(SimpleProperty):
    """All are within the claim, but 7 uses most of it. In a short pilot many others look worse, by luck."""

    varies = True

    def scenarios(self):
        return st.integers(0, 19)

    def allowed(self, scenario):
        return 0.2

    def run(self, scenario, rng):
        return bool(rng.random() < (0.19 if scenario == 7 else 0.05))

    def vary(self, scenario, rng):
        return int(rng.integers(20))

    def pilot(self, scenario, seed, meter):
        return replace(super().pilot(scenario, seed, meter), cell=scenario)


@pytest.mark.parametrize("seed", range(2))
def test_a_lucky_lead_is_dropped(seed):
    result = checked(Decoys(), 12_000, seed)
    assert (result.verdict, result.worst.scenario) == ("not_refuted", 7)


class Corner(SimpleProperty):
    """It fails with chance `rate` where x ≥ 17 and y ≥ 42."""

    def __init__(self, rate, allowed):
        self.rate, self.chance = rate, allowed

    def scenarios(self):
        return st.tuples(PLACES, PLACES)

    def allowed(self, scenario):
        return self.chance

    def run(self, scenario, rng):
        return scenario[0] >= 17 and scenario[1] >= 42 and bool(rng.random() < self.rate)


class CornerByEdits(Corner):
    """Its strategy has only the far corner, so nothing but the edits can shrink it."""

    varies = True

    def scenarios(self):
        return st.just((90, 90))

    def vary(self, scenario, rng):
        return scenario

    def simplifications(self, scenario):
        def lowered(axis, value, point):
            return (value, point[1]) if axis == 0 else (point[0], value)

        return [[partial(lowered, axis, value) for value in range(scenario[axis])] for axis in (0, 1)]


@pytest.mark.parametrize("toy", [Corner, CornerByEdits])
@pytest.mark.parametrize(("rate", "allowed"), [(1, 0), (0.95, 0.05)])
def test_shrinking_reaches_the_smallest_failing_scenario(toy, rate, allowed):
    result = checked(toy(rate, allowed), 40_000)
    assert decode(result.smallest.scenario) == (17, 42)


class Slope:
    scenarios = st.tuples(PLACES, PLACES)
    allowed = 0.1

    def __init__(self, height=0.3):
        self.height = height

    def run(self, scenario, rng):
        return bool(rng.random() < self.height * sum(scenario) / 198)


@pytest.mark.parametrize("height", [0.09, 0.3])
def test_one_seed_gives_one_result_on_any_number_of_workers(height):
    one, two = (kwikcheck.falsify(Slope(height), budget=5000, seed=3, jobs=jobs) for jobs in (1, 2))
    assert one.parts == two.parts and one.effort.runs == two.effort.runs


def test_the_command_of_a_timed_check_gives_the_same_refutation():
    timed = kwikcheck.falsify(Slope, budget="60s", jobs=1)
    steps = int(shlex.split(timed.command)[-1])
    again = kwikcheck.falsify(Slope, budget=steps, jobs=1)
    assert timed.verdict == again.verdict == "refuted"
    assert {again.worst.description, again.smallest.description} & {
        timed.worst.description,
        timed.smallest.description,
    }


def test_a_search_that_slows_down_leaves_time_for_the_runs_that_a_pass_needs(monkeypatch):
    clock = [0.0]
    for module in ("budget", "check", "exploring", "session"):
        monkeypatch.setattr(f"kwikcheck.checks.engine.{module}.time", lambda: clock[0])

    class SlowsDown(Needle):
        def run(self, scenario, rng):
            return 0.5, 1.0

        def pilot(self, scenario, seed, meter):
            clock[0] += 5 if clock[0] < 700 else 40
            return super().pilot(scenario, seed, meter)

    assert checked(SlowsDown(), "1000s").verdict == "not_refuted"


@pytest.mark.parametrize(("elapsed", "steps"), [(0, 100), (20, 700), (29, 100), (40, 50)])
def test_what_follows_a_verdict_is_held_to_the_users_wait(monkeypatch, elapsed, steps):
    clock = [0.0]
    monkeypatch.setattr("kwikcheck.checks.engine.session.time", lambda: clock[0])
    timed, counted = (Session(ThisProcess(), Options(budget), print) for budget in ("30s", 1000))
    timed.total.pace = counted.total.pace = 0.005
    clock[0] = elapsed
    assert timed.after_verdict(10_000, 0.5) == pytest.approx(steps)
    assert counted.after_verdict(10_000, 0.5) == 10_000


def test_a_task_with_starting_scenarios_draws_no_others():
    """Its runs have no limit on their length."""
    tried = []

    class Watched(Needle):
        def run(self, scenario, rng):
            tried.append(scenario)
            return super().run(scenario, rng)

    Explorer(Watched(), 0, Meter(5000)).explore([(1, 2), (3, 4)], [], [], {})
    assert set(tried) == {(1, 2), (3, 4)}
