"""Fitted exponents for a big-O claim: how the worst mean over a few hard worlds grows with each variable."""

from dataclasses import replace
from typing import Any

import numpy as np

from kwikcheck.checks.agent import scenario as scenarios
from kwikcheck.checks.agent.claim import Problem
from kwikcheck.checks.agent.measure import Total
from kwikcheck.checks.agent.run import Run, staged
from kwikcheck.checks.budget import Meter
from kwikcheck.checks.session import Session
from kwikcheck.planning.mdp import Floats
from kwikcheck.results.agent import Exponent

_POINTS, _SEEDS, _RESAMPLES = 5, 6, 1000
_PLAIN = {"level": 0.7, "chance": 0.3, "leave": 1.0, "reward_noise": "bernoulli", "order": "shuffled"}
# The worst gap shrinks as runs grow, so bandits come with several.
_WORLDS = [{"shape": "ring", "gap": gap} for gap in (1.0, 0.3, 0.1, 0.03)] + [
    {"shape": "river", "gap": 0.5},
    {"shape": "lock", "gap": 1.0},
]


def fit_exponents(session: Session, problem: Problem) -> list[Exponent]:
    sweeps = _sweeps(problem)
    worlds = _WORLDS if "n_states" in problem.claim.settings else [{}]
    runs = max(len(sweeps), 1) * _POINTS * len(worlds) * _SEEDS
    longest = max(int(0.8 * session.account.left / runs / session.campaign.pace), 2**_POINTS)
    problem = replace(problem, longest=min(longest, problem.claim.settings["steps"][1]))
    exponents = []
    for name, points in _sweeps(problem).items():
        seed, timed = session.campaign.fresh_seed(), session.account.timed
        tasks = [(problem, world | {name: point}, seed, timed) for point in points for world in worlds]
        answers = []
        for totals, claimed, meter in session.pool.map(_measure, tasks):
            session.account.charge(meter)
            session.campaign.report(f"growth with {name}")
            answers.append([claimed, *totals])
        table = np.reshape(answers, (len(points), len(worlds), 1 + _SEEDS))
        sizes = 1 / np.array(points) if name == "eps" else np.array(points, dtype=float)
        exponents += _fit(
            "1/eps" if name == "eps" else name, sizes, table[:, :, 1:], table[:, :, 0].max(axis=1)
        )
    return exponents


def _sweeps(problem: Problem) -> dict[str, list[Any]]:
    """Values of each variable that the formula uses and the settings leave free."""
    settings, used = problem.claim.settings, problem.claim.formula().names
    sweeps: dict[str, list[Any]] = {}
    for name in ("steps", "eps", "n_states"):
        low, high = settings.get(name, (1, 1))
        if name == "steps":
            high = min(high, problem.longest)
            low = max(low, high / 4 ** (_POINTS - 2))
        if 0 < low < high and (name in used or (name == "steps" and "episodes" in used)):
            points = np.geomspace(low, high, _POINTS)
            sweeps[name] = np.unique(points if name == "eps" else points.round().astype(int)).tolist()
    return sweeps


def _measure(task: tuple[Problem, dict[str, Any], int, bool]) -> tuple[list[float], float, Meter]:
    """Each run's total, and the formula's value. Variables not swept are near the low end of their ranges."""
    problem, chosen, seed, timed = task
    genes, meter, totals = scenarios.genes(problem), Meter(timed), []
    values = scenarios.modest(genes)
    values |= {name: value for name, value in _PLAIN.items() if value in genes.get(name, ())}
    values |= {"steps": problem.longest, "stretch": 1, "tie": 1.5 if "tie" in genes else None} | chosen
    with staged(problem) as factory:
        scenario = scenarios.build(problem, values)
        for index in range(_SEEDS):
            run = Run(problem, replace(scenario, bound=np.inf), factory, seed, index)
            run.finish()
            meter.count_run(run.player.done)
            assert isinstance(run.measure, Total)
            totals.append(run.measure.total)
    return totals, scenario.bound, meter


def _fit(variable: str, sizes: Floats, totals: Floats, claimed: Floats) -> list[Exponent]:
    """`totals` is (points, worlds, seeds). The interval comes from resampling seeds."""
    worst = totals.mean(axis=2).max(axis=1)
    usable = (worst > 0) & (claimed > 0) & np.isfinite(claimed)
    if usable.sum() < 3:
        return []
    sizes, totals, worst = sizes[usable], totals[usable], worst[usable]
    picks = np.random.default_rng(0).integers(_SEEDS, size=(_RESAMPLES, _SEEDS))
    resampled = np.maximum(totals[:, :, picks].mean(axis=3).max(axis=1), worst.min() / _SEEDS)
    slopes = np.polyfit(np.log(sizes), np.log(np.column_stack([claimed[usable], worst, resampled])), 1)[0]
    lower, upper = np.quantile(slopes[2:], [0.025, 0.975])
    ends = {"lower": min(lower, slopes[1]), "upper": max(upper, slopes[1])}
    series = {"values": sizes.tolist(), "measured": worst.tolist()}
    return [Exponent(variable=variable, claimed=slopes[0], fitted=slopes[1], **ends, **series)]
