"""An interval's witness with one thing changed at a time, and what its misses have in common."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from kwikcheck.checks.engine.budget import RUN_OVERHEAD, Meter
from kwikcheck.checks.engine.property import LARGEST_TILTED_DELTA
from kwikcheck.checks.engine.variations import (
    COMMON_FAILURE,
    Calculated,
    Case,
    Measurement,
    Setting,
    Switch,
    Variations,
    around,
    lengths_around,
)
from kwikcheck.checks.interval.fitting import fit_line, fit_model
from kwikcheck.checks.interval.property import Coverage
from kwikcheck.checks.interval.run import IntervalRun, Runner
from kwikcheck.checks.interval.scenario import Method, Scenario
from kwikcheck.checks.interval.space import with_setting
from kwikcheck.checks.interval.stage import IntervalProblem, Stage
from kwikcheck.results.diagnosis import Finding
from kwikcheck.words import number

_FEWEST_MISSES, _ENOUGH_MISSES = 5, 20
_NARROW = 0.6  # of the usual width


class _IntervalCase(Case):
    def __init__(self, problem: IntervalProblem, scenario: Scenario, keeps_law: bool = False) -> None:
        self._stage = stage = Stage(problem, scenario)
        self._keeps_law, self.allowed, self.is_plain = keeps_law, scenario.delta, stage.tilt is None
        self.is_mean = stage.is_averaged
        self.steps = RUN_OVERHEAD + (scenario.n if stage.is_run else problem.interface.steps(scenario.n))

    def runs(self, seed: int, meter: Meter) -> Iterator[Measurement]:
        runner = Runner(self._stage, meter)
        for run in (runner.play(seed, index) for index in count()):
            (value, ratio, weight), (low, high), stage = run.outcome, run.ends[-1], self._stage
            limit = self.allowed if self.is_mean else None
            if stage.claim.target == "mean" and stage.first == stage.n and high - low < math.inf:
                limit = (high - low) / 2
                ratio = abs(run.truth - (low + high) / 2) / max(limit, 1e-100)
            yield Measurement(value, ratio, weight, limit, run.could_fail)

    def calculated(self, seed: int, meter: Meter) -> Calculated | None:
        """For a coin a model picks the worst p, unless that is the thing which is changed."""
        stage = Stage(self._stage.problem, replace(self._stage.scenario, method="model"))
        if not stage.law.noise or stage.claim.target == "next":
            return None
        meter.longest = int(meter.allowance)
        fit = (fit_line if self._keeps_law and not stage.is_run else fit_model)(stage, seed, meter)
        if not (fit and fit.rate):
            return None
        fails = fit.rate > self.allowed * (1 + 1e-6)
        return Calculated(fails, fit.rate) if fit.is_calculated else None


def variations(claim: Coverage, scenario: Scenario, rate: float) -> Variations:
    problem, space, ranges = claim.problem, claim.space, claim.problem.claim

    def case(changed: Scenario, keeps_law: bool = False, problem: IntervalProblem = problem) -> Case:
        is_rare = rate * changed.delta / scenario.delta < COMMON_FAILURE
        method: Method = "tilted" if is_rare and changed.delta <= LARGEST_TILTED_DELTA else "plain"
        return _IntervalCase(problem, space.legal(replace(changed, method=method)), keeps_law)

    def of_setting(name: str, value: float) -> Case | None:
        changed = with_setting(name, value, scenario)
        return case(changed, keeps_law=True) if space.legal(changed).settings[name] == value else None

    typical = space.typical(scenario.n)
    sizes, deltas = lengths_around(scenario.n, *ranges.sizes), around(scenario.delta, *ranges.deltas)
    settings = [
        Setting("n", scenario.n, sizes, lambda n: case(replace(scenario, n=int(n))), is_expected=True),
        Setting("delta", scenario.delta, deltas, lambda it: case(replace(scenario, delta=it)), "δ", True),
    ]
    for name, value in scenario.settings.items():
        others = sorted({*around(value, *ranges.ranges[name]), typical.settings[name]} - {value})
        settings.append(Setting(name, value, others, partial(of_setting, name)))
    switches = []
    if scenario.atoms and scenario.atoms != typical.atoms:
        change = f"with samples from {Stage(problem, typical).law.describe()}"
        plain = partial(case, replace(scenario, atoms=typical.atoms), keeps_law=True)
        switches.append(Switch("distribution", "this shape of distribution", change, plain))
    if ranges.scope == "run" and scenario.n > ranges.sizes[0]:
        once = partial(case, scenario, True, replace(problem, claim=replace(ranges, scope="step")))
        hint = "Look at how δ is shared among the sample sizes."
        switches.append(Switch("scope", "repeated looks", "with one look, at the last n", once, hint, True))
    base = case(scenario)
    names = ("the chance of falling outside", "δ") if base.is_mean else ("the error", "the half-width")
    return Variations(base, settings, switches, partial(_causes, Stage(problem, scenario)), *names)


def _width(stage: Stage, run: IntervalRun) -> float:
    """Within the values that the truth may have."""
    return float(np.ptp(np.clip(run.ends[-1], *stage.limits)))


def _causes(stage: Stage, seed: int, meter: Meter) -> Iterator[Finding]:
    """The runs are drawn as the witness's were, since those miss often."""
    if stage.claim.target == "next":
        return
    runner, misses = Runner(stage, meter), []
    for index in count():
        misses += [run] if (run := runner.play(seed, index)).missed else []
        if meter.exhausted or len(misses) == _ENOUGH_MISSES:
            break
    if len(misses) < _FEWEST_MISSES:
        return
    seen = f"In all {len(misses)} misses that were looked at"
    if len(sides := {run.truth > run.ends[-1][1] for run in misses}) == 1:
        side = "above the upper" if sides.pop() else "below the lower"
        yield Finding(about="side", text=f"{seen}, the truth was {side} end.")
    if stage.n > stage.first:
        sizes = [stage.first + len(run.ends) - 1 for run in misses]
        when = f"from n = {min(sizes):,} to {max(sizes):,}, and typically at {int(np.median(sizes)):,}"
        when = when if min(sizes) < max(sizes) else f"at n = {sizes[0]:,}"
        yield Finding(about="when", text=f"{seen}, the first miss came {when}.")
        return
    plain = Runner(Stage(stage.problem, replace(stage.scenario, method="plain", model=None)), meter)
    usual = float(np.mean([_width(stage, plain.play(seed, index)) for index in range(_FEWEST_MISSES * 2)]))
    if stage.n > 1 and all((run.samples == run.samples[0]).all() for run in misses):
        text = f"{seen}, the samples were all equal, and the width was {number(_width(stage, misses[0]), 3)}."
        yield Finding(about="equal samples", text=f"{text} Look at what covers a value not yet seen.")
    elif (narrow := float(np.median([_width(stage, run) for run in misses]))) < _NARROW * usual:
        widths = f"about {number(narrow, 3)} in a miss, against {number(usual, 3)} on average"
        yield Finding(
            about="random width", text=f"It misses when the samples make it narrow: it is {widths}."
        )
