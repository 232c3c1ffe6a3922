"""A learner whose answer at an input depends on how many of its samples there were heads.

Probes give each step's answer at a few counts, and so the counts beyond which it misses. Binomial sums then
give the failure chance at one step, and `Crossing` gives it over a whole run.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine.crossing import Counts, Crossing, pick
from kwikcheck.checks.engine.property import usage_at
from kwikcheck.checks.learner.models.answers import AnswerTable, earlier
from kwikcheck.checks.learner.models.probing import WORTH_REFINING, Fit, Prober, cheapest_failure
from kwikcheck.checks.learner.scenario import Scenario
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.results.check import Chart
from kwikcheck.worlds.families.base import Indexes, Labels

_REFINEMENTS, _RESCANS = 3, 1
_MOST_STEPS_SCANNED, _LONGEST_RUN = 300, 20_000
_NEARLY_FAILING = 0.8  # of delta: exact bounds over a whole run take many probes
_ONE_TAIL, _CLEAR_EXCESS = 0.5, 1.01  # of delta
_TABLE_SHARE, _LARGEST_TABLE = 3, 25_000  # steps for all of its answers: of a task's allowance, and at most
_NEGLIGIBLE = 1e-9  # of delta
_CHART_PATHS, _CHART_POINTS = 21, 400
# What the sums cost, in steps of a quick learner.
_WORK_A_TOSS, _WORK_A_ROUND, _WORK_A_SCANNED_STEP = 0.7, 60, 1.0


@dataclass(frozen=True, eq=False)
class CountsCross:
    """It fails at step t if the heads among the earlier samples at that input are at most `low[t]`
    or at least `high[t]`.
    """

    inputs: Indexes  # of each step, with equal inputs as one
    sampled: Any  # which steps give the learner a sample
    low: Counts
    high: Counts
    chances: Floats  # of heads, at each input
    negligible: float

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __getstate__(self) -> dict[str, Any]:
        return self.fields()  # the tables are large, and quick to make again

    @cached_property
    def tosses(self) -> Counts:
        return earlier(self.inputs, self.sampled)

    @cached_property
    def crossings(self) -> dict[int, Crossing]:
        made: dict[Any, Crossing] = {}
        found = {}
        for place in np.unique(self.inputs[(self.low >= 0) | (self.high <= self.tosses)]).tolist():
            steps, p = self.inputs == place, float(self.chances[place])
            size = int(self.tosses[steps][-1]) + 1
            low, high = np.full(size, -1), np.full(size, size)
            np.maximum.at(low, self.tosses[steps], self.low[steps])
            np.minimum.at(high, self.tosses[steps], self.high[steps])
            if 0 < p < 1:
                key = p, low.tobytes(), high.tobytes()
                found[place] = made[key] = made.get(key) or Crossing(p, low, high, self.negligible)
        return found

    def rate_by_step(self) -> Floats:
        """The chance of a failure at or before each step."""
        log_survival = np.zeros(len(self.inputs))
        for place, crossing in self.crossings.items():
            steps = np.flatnonzero(self.inputs == place)
            so_far = np.log1p(-np.minimum(np.cumsum(crossing.first_at), 1 - 1e-12))[self.tosses[steps]]
            log_survival[steps] = np.diff(so_far, prepend=0)
        return np.asarray(-np.expm1(np.cumsum(log_survival)))

    def draw(self, stage: Stage, rng: np.random.Generator) -> tuple[Labels, float, int]:
        """Inputs fail independently. So pick the first of them that does, and keep those before it
        from failing.
        """
        chances = np.array([crossing.chance for crossing in self.crossings.values()])
        firsts = chances * np.append(1, np.cumprod(1 - chances[:-1]))
        heads, chosen = rng.random(len(self.inputs)) < self.chances[self.inputs], pick(firsts, rng)
        for turn, (place, crossing) in enumerate(list(self.crossings.items())[: chosen + 1]):
            own = (self.inputs == place) & self.sampled
            if turn == chosen:
                heads[own] = crossing.draw(rng, int(own.sum()))
            while turn < chosen and crossing.first(heads[own]) is not None:
                heads[own] = rng.random(int(own.sum())) < crossing.p
        counts = earlier(self.inputs, heads & self.sampled)
        failing = (counts <= self.low) | (counts >= self.high)
        return stage.coin.labels[stage.order, heads.astype(int)], float(firsts.sum()), int(failing.argmax())


def fit(prober: Prober, scenario: Scenario) -> Fit | None:
    if scenario.length > _LONGEST_RUN:
        return None
    table = AnswerTable(prober, prober.stage(scenario))
    mean = table.tosses * table.chances
    spread = -NormalDist().inv_cdf(scenario.delta / 2) * np.sqrt(mean * (1 - table.chances))
    for side in (-1, 1):
        table.probe(np.rint(mean + side * spread).astype(int), most=side > 0)
    found = (_any_step if prober.counts_any_step(scenario) else _one_step)(table, scenario)
    if _deserves_every_count(table, scenario, found[1]):
        for count in range(1, int(table.tosses.max())):
            table.probe(np.minimum(table.tosses, count))
        found = _one_step(table, scenario)
    scenario, rate, refined = found
    if not rate > 0:
        return None
    usage = usage_at(rate, scenario.delta)
    return (
        Fit(scenario, usage, rate, "coin")
        if refined
        else Fit(replace(scenario, model=None), usage, None, "coin")
    )


def _deserves_every_count(table: AnswerTable, scenario: Scenario, rate: float) -> bool:
    """Where a bound is nearly exact, only a few (n, p) fail, and interpolation cannot tell which."""
    prober, cost = table.prober, table.tosses.max() * len(table.tosses)
    is_near = _ONE_TAIL < rate / scenario.delta < _CLEAR_EXCESS
    is_affordable = cost <= min(_TABLE_SHARE * prober.meter.allowance, _LARGEST_TABLE)
    return bool(table.is_law and is_near and is_affordable and not prober.counts_any_step(scenario))


def _model(table: AnswerTable, scenario: Scenario, low: Counts, high: Counts, chances: Floats) -> CountsCross:
    length = len(low)
    return CountsCross(
        table.inputs[:length], table.sampled[:length], low, high, chances, _NEGLIGIBLE * scenario.delta
    )


def _any_step(table: AnswerTable, scenario: Scenario) -> tuple[Scenario, float, bool]:
    """Probes run along the bounds, and just inside them, until the bounds stay where they are."""
    for refinement in range(_REFINEMENTS + 1):
        low, high = table.bounds(table.truths)
        rates = _model(table, scenario, low, high, table.coin.chances).rate_by_step()
        table.prober.meter.charge(_WORK_A_ROUND + _WORK_A_TOSS * len(rates))
        if rates[-1] < (WORTH_REFINING if refinement else _NEARLY_FAILING) * scenario.delta:
            return scenario, float(rates[-1]), False
        paths = ((high, True), (high - 1, True), (low, False), (low + 1, False))
        if refinement == _REFINEMENTS or not sum(table.probe(*path) for path in paths):
            break
    stop = (
        len(rates)
        if rates[-1] <= scenario.delta
        else cheapest_failure(rates, 1 + np.arange(len(rates)), scenario.delta) + 1
    )
    scenario = replace(scenario, model=_model(table, scenario, low[:stop], high[:stop], table.coin.chances))
    return scenario.scoring((stop - 1) * (scenario.rule == "hunt"), stop), float(rates[stop - 1]), True


def _one_step(table: AnswerTable, scenario: Scenario) -> tuple[Scenario, float, bool]:
    """Every step is tried, and for a law every truth near an answer's end. The best is then probed
    exactly.
    """
    steps = np.arange(len(table.inputs))
    if len(steps) > _MOST_STEPS_SCANNED:
        steps = np.append(
            np.random.default_rng(table.prober.seed).choice(steps, _MOST_STEPS_SCANNED), steps[-1]
        )
    for refinement in range(_RESCANS + 2 * _REFINEMENTS):
        truths = np.vstack([table.truths[steps], *([table.ends(steps)] if table.is_law else [])])
        chances = truths if table.is_law else table.chances[steps][None]
        rates = table.single_rates(truths, chances, steps)
        table.prober.meter.charge(_WORK_A_ROUND + _WORK_A_SCANNED_STEP * len(steps))
        # The truth as it is comes first, so it stays unless another is clearly worse.
        rows = (rates * np.where(np.arange(len(rates))[:, None], 1, 1.01)).argmax(axis=0)
        column = cheapest_failure(rates[rows, np.arange(len(steps))], steps + 1, scenario.delta)
        step, at = int(steps[column]), (rows[column], column)
        low, high = (int(each[0]) for each in table.bounds(truths[at][None], [step]))
        hopeless = rates[at] < WORTH_REFINING * scenario.delta
        targets = [count for count in (low, low + 1, high - 1, high) if not table.knows(step, count)]
        if hopeless or not targets:
            break
        for count in targets:
            table.probe(np.rint(count * table.tosses / table.tosses[step]).astype(int))
        steps = steps if refinement < _RESCANS else np.array([step])
    lows, highs = np.full(step + 1, -1), table.tosses[: step + 1] + 1
    lows[step], highs[step] = low, high
    own, heads = table.stage.first_equal == table.inputs[step], table.coin.chances.copy()
    if table.is_law and rates[at] > 0:
        heads[own], wanted = chances[at], scenario.world.wanted.copy()
        wanted[np.ix_(own, table.coin.labels[table.inputs[step]])] = 1 - chances[at], chances[at]
        scenario = replace(scenario, world=table.stage.family.legal(replace(scenario.world, wanted=wanted)))
    scenario = replace(scenario, model=_model(table, scenario, lows, highs, heads))
    return scenario.scoring(step, step + 1), float(rates[at]), not (hopeless or targets)


def charts(prober: Prober, scenario: Scenario) -> list[Chart]:
    """The calculated failure chance along the run and, for one step of a law, against the truth."""
    table = AnswerTable(prober, prober.stage(scenario))
    steps, delta = np.arange(len(table.inputs)), scenario.delta

    def chart(caption: str, x_label: str, x: Any, rates: Floats) -> Chart:
        curves = {"calculated": (x.tolist(), rates.tolist()), "δ": ([x[0], x[-1]], [delta, delta])}
        return Chart(caption=caption, x_label=x_label, y_label="failure probability", curves=curves)

    if prober.counts_any_step(scenario):
        return [
            chart(
                "The probability of a miss so far, by the model.",
                "step",
                steps + 1.0,
                scenario.model.rate_by_step(),
            )
        ]
    for share in [
        *np.linspace(0, 1, _CHART_PATHS),
        *(
            np.add([scenario.model.low[-1:], scenario.model.high[-1:] - 1], [0, 1]).ravel()
            / max(table.tosses[-1], 1)
        ),
    ]:
        table.probe(np.rint(share * table.tosses).astype(int))
    own = steps[table.inputs == table.inputs[-1]]
    between = " Answers between the counts that were probed are interpolated."
    by_n = table.single_rates(table.truths[own], table.chances[own], own)
    found = [
        chart(
            f"At this truth, against the number of samples.{between}",
            "samples n",
            1.0 * table.tosses[own],
            by_n,
        )
    ]
    if table.is_law:
        truths = np.union1d(np.linspace(0, 1, _CHART_POINTS), table.truths[-1:])[:, None]
        by_p = table.single_rates(truths, truths, steps[-1:])[:, 0]
        found.append(
            chart(
                f"At n = {table.tosses[-1]:,}, against the truth.{between}",
                "probability p",
                truths[:, 0],
                by_p,
            )
        )
    return found
