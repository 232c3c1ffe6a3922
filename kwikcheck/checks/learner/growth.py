"""Measuring B, the number of steps with ε ≥ eps, against 1/eps and each size of the family.

The inputs sweep the whole domain, and stay at each place until the learner is sure of it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import time
from typing import Any

import numpy as np

from kwikcheck.checks.engine.budget import Meter, OutOfTime, new_seed
from kwikcheck.checks.engine.growth import Sample, Sweep, in_words
from kwikcheck.checks.engine.session import Session
from kwikcheck.checks.learner.base import LearnerProperty
from kwikcheck.checks.learner.claim import Problem
from kwikcheck.checks.learner.mistakes import counted
from kwikcheck.checks.learner.packing import Packer
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.scenario import Scenario
from kwikcheck.checks.learner.simulator import Simulated
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.results.check import Exponent
from kwikcheck.runtime.budget import Budget
from kwikcheck.settings import WHOLE
from kwikcheck.worlds.families.base import Start, World
from kwikcheck.worlds.families.pairs import Pairs

_SIZES = ("n_states", "n_actions", "dim", "n_hypotheses")
_USUAL = {"n_states": 4, "n_actions": 1, "dim": 2, "out_dim": 1, "n_hypotheses": 8, "delta": 0.05}
_WORLDS, _SEEDS, _POINTS = 3, 3, 6
_EPS_RANGE, _EPS_STEP = (0.002, 1.0), 2**0.5
_EPS_SHARE = 0.4  # of the budget, if there are sizes to vary as well
_COST_OF_A_SWEEP = 35  # in runs of its longest length
_SHORTEST_LIMIT = 64
_ROOM_FOR_SIZES = 40  # they are varied at an eps where B is so many times less than the longest run
_FIRST_CANDIDATES, _CANDIDATES_A_VISIT, _MOST_CANDIDATES = 128, 8, 100_000
_INPUTS = 120  # that a world starts with


def sweeps(session: Session, claim: LearnerProperty, budget: Budget) -> list[Sweep]:
    settings = claim.problem.claim.settings
    ranges = {name: ends for name, ends in settings.items() if name not in ("noise", "steps", "eps")}
    if settings.get("noise") == "none" or "noise_bound" in settings:
        ranges.pop("noise_sd", None)
    usual = {name: min(max(_usual(name, *ends), ends[0]), ends[1]) for name, ends in ranges.items()}
    if "n_hypotheses" in ranges:  # it takes as many inputs to rule them out one by one
        usual["n_states"] = min(max(ranges["n_hypotheses"][1], ranges["n_states"][0]), ranges["n_states"][1])
    sizes = [name for name in _SIZES if name in ranges and ranges[name][0] < ranges[name][1]]
    low, high = settings.get("eps", _EPS_RANGE)
    first = _Sweeper(session, claim, budget * (_EPS_SHARE if sizes else 1), new_seed(session.rng))
    values = _falling(low, high)
    by_eps = first.sweep("eps", values, usual)
    smallest = usual | {name: ranges[name][0] for name in sizes}
    if len(by_eps.sizes) < min(len(values), _POINTS // 2) and smallest != usual:
        by_eps, usual = first.sweep("eps", values, smallest), smallest
    by_eps.reaches_end &= "eps" in settings
    if not by_eps.sizes:
        return []
    worst = by_eps.totals.mean(axis=2).max(axis=1)
    rest = replace(first, budget=budget * ((1 - _EPS_SHARE) / max(len(sizes), 1)))
    most = max(rest.longest / _ROOM_FOR_SIZES, worst[worst > 0].min(initial=math.inf))
    usual["eps"] = by_eps.samples[np.flatnonzero(worst <= most)[-1]][0].scenario.counted_eps
    # The smallest eps say most about the limit.
    by_eps.sizes, by_eps.samples = by_eps.sizes[-_POINTS:], by_eps.samples[-_POINTS:]
    return [by_eps, *(rest.sweep(name, _rising(*ranges[name]), usual) for name in sizes)]


def findings(problem: Problem, found: list[Sweep], exponents: list[Exponent]) -> str:
    """What was measured, in words."""
    mistakes = "abstentions" if problem.claim.protocol == "kwik" else "steps with ε ≥ eps"
    longer = "Allow longer runs (a larger --budget, or --set steps=...), or a larger eps (--set eps=...)."
    if not found:
        return (
            f"B could not be measured: the {mistakes} did not come to an end in the runs afforded. {longer}"
        )
    by_eps = found[0]
    most = by_eps.totals.mean(axis=2)[-1].max()
    sentence = (
        f"B, the number of {mistakes} in the worst case found, was {most:,.0f} at "
        f"eps={1 / by_eps.sizes[-1]:.3g}, {by_eps.held}. {in_words(exponents)}"
    )
    fitted = {each.variable for each in exponents}
    if short := [each.variable for each in found if each.variable not in fitted and not each.reaches_end]:
        sentence += f" Too few values of {' and '.join(short)} could be measured. {longer}"
    return sentence


def _usual(name: str, low: float, high: float) -> float:
    middle = math.sqrt(low * high)
    return _USUAL.get(name, round(middle) if name in WHOLE else float(f"{middle:.2g}"))


def _rising(low: int, high: int) -> list[int]:
    return sorted({round(each) for each in np.geomspace(low, high, _POINTS).tolist()})


def _falling(low: float, high: float) -> list[float]:
    count = max(math.ceil(math.log(high / low, _EPS_STEP)) + 1, _POINTS) if low < high else 1
    return sorted({min(max(float(f"{it:.3g}"), low), high) for it in np.geomspace(high, low, count)})[::-1]


@dataclass
class _Sweeper:
    session: Session
    claim: LearnerProperty
    budget: Budget  # for one sweep
    seed: int

    @property
    def longest(self) -> int:
        afforded = max(self.session.steps_in(self.budget) / _COST_OF_A_SWEEP, _SHORTEST_LIMIT)
        return int(min(afforded, self.claim.problem.claim.settings["steps"][1]))

    def sweep(self, name: str, values: list[Any], usual: Mapping[str, Any]) -> Sweep:
        """As far as the budget goes, and as long as the mistakes come to an end within a run."""
        session, longest, began = self.session, self.longest, self.session.spending()
        held = ", ".join(f"{other}={value:g}" for other, value in usual.items() if other != name)
        sweep = Sweep("1/eps" if name == "eps" else name, "mistakes", held)
        deadline = time() + 2 * self.budget.seconds
        for value in values:
            tasks = [({**usual, name: value}, k, self.seed + k, longest, deadline) for k in range(_WORLDS)]
            if None in (samples := session.ask(_measure, self.claim, *tasks)):
                break
            sweep.add(value, samples)
            if session.share_since(began, self.budget) >= 1:
                break
        sweep.reaches_end = len(sweep.sizes) == len(values)
        return sweep


def _measure(
    claim: LearnerProperty,
    meter: Meter,
    values: dict[str, Any],
    which: int,
    seed: int,
    longest: int,
    deadline: float,
) -> Sample | None:
    """None if the count was cut short, by the length of a run, by the number of candidates or by time."""
    problem, eps, meter.deadline = claim.problem, values["eps"], deadline
    told = max(longest, problem.claim.settings["steps"][0])
    promised = eps if problem.claim.protocol == "kwik" else None
    candidates = _FIRST_CANDIDATES
    while True:
        pool = _pool(claim, values, which, candidates, np.random.default_rng(seed))
        scenario = Scenario(
            pool.take([0]), np.ones(1, int), told, values["delta"], eps=promised, counted_eps=eps
        )
        packer = Packer(Stage(problem, scenario), pool, eps, seed, meter)
        scenario = packer.packed(longest, tightly=False) or scenario
        visited = len(set(packer.places))
        if len(packer.places) == longest or time() > deadline:
            return None
        is_whole_domain = len(pool) <= candidates - pool.spec["n_actions"]
        if is_whole_domain or visited * _CANDIDATES_A_VISIT <= len(pool):
            break
        if (candidates := max(2 * _CANDIDATES_A_VISIT * visited, 2 * candidates)) > _MOST_CANDIDATES:
            return None
    stage = Stage(problem, scenario)
    try:
        runs = [Run(stage, seed, index, meter).play() for index in range(_SEEDS)]
    except OutOfTime:
        return None
    return Sample(scenario, [float(counted(run, eps).sum()) for run in runs])


def _pool(
    claim: LearnerProperty, values: dict[str, Any], which: int, candidates: int, rng: np.random.Generator
) -> World:
    family = claim.problem.family
    values = values | {"noise": claim.problem.claim.settings.get("noise")}
    truths, inputs = list(dict.fromkeys(family.truths)), _INPUTS if isinstance(family, Pairs) else 1
    if isinstance(family, Simulated):  # its domain is known only from the inputs that it draws
        from kwikcheck.checks.engine.drawing import examples_of

        values["simulator"], inputs = examples_of(family.simulators, which + 1)[-1], candidates
    world = family.start(values, Start(inputs, "evenly", "in turn", truths[which % len(truths)]), rng)
    return family.everywhere(world, candidates, rng)
