"""The links about confidence sets: they hold the truth, and they are seldom wide."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from kwikcheck.checks.engine.betting import Bet, runs_needed, upper_bound
from kwikcheck.checks.leaning import leans_against
from kwikcheck.checks.posterior.log import constants
from kwikcheck.checks.posterior.study import LEANING, ROUNDING, Study, verdict_of
from kwikcheck.function_classes.base import FunctionClass
from kwikcheck.planning.mdp import Floats
from kwikcheck.results.base import Verdict
from kwikcheck.results.posterior import Link

Part = Literal["rewards", "transitions"]
_PARTS: tuple[Part, Part] = ("rewards", "transitions")
_SHARES_OF_WIDTH = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)


def _unknown_classes(study: Study) -> Iterator[tuple[int, Part, FunctionClass]]:
    for index, functions in enumerate(study.system.classes):
        if functions.diameter > 0:
            yield index, _PARTS[index], functions


def _widths(study: Study, index: int) -> tuple[Floats, Floats]:
    """Of the sets and of the whole class, with a row for each run."""
    sets = [log.sets[index] for log in study.logs]
    return np.array([one.widths.ravel() for one in sets]), np.array([one.full_widths.ravel() for one in sets])


def coverage(study: Study) -> Iterator[Link]:
    """Proposition 5."""
    allowed, alpha, runs = 2 * study.delta, study.alpha / len(_PARTS), len(study.logs)
    for index, part, _ in _unknown_classes(study):
        misses = [float((log.sets[index].distance > log.radii[index] + ROUNDING).any()) for log in study.logs]
        bet = Bet(allowed, alpha)
        bet.add(misses)
        widths, full_widths = _widths(study, index)
        excludes = bool((widths < full_widths).any())
        evidence = (
            f"The truth left its set in {sum(misses):.0f} of {runs} runs; "
            f"with 95% confidence the rate is at most {upper_bound(misses):.3g}."
        )
        if not excludes:
            evidence += " No set was narrower than its class; more episodes would decide it."
        if runs < runs_needed(allowed, alpha):
            evidence += f" A refutation needs at least {runs_needed(allowed, alpha)} runs."
        if leaning := not bet.refuted and leans_against([bet]):
            evidence += LEANING
        yield Link(
            name="coverage",
            part=part,
            claim=f"With probability {1 - allowed:g}, "
            f"every set of radius {study.formulas['coverage']} holds the truth.",
            verdict=verdict_of(bet.refuted, excludes and runs >= runs_needed(allowed, alpha) and not leaning),
            evidence=evidence,
        )


def width_count(study: Study) -> Iterator[Link]:
    """Lemma 1, at a few values of eps."""
    for index, part, functions in _unknown_classes(study):
        both = np.array(_widths(study, index))
        cases = []
        for eps in np.multiply(_SHARES_OF_WIDTH, both[1].mean() or functions.diameter).tolist():
            count, unlearned = (both > eps * (1 + ROUNDING)).sum(axis=2).max(axis=1)
            bound = study.bound("width-count", _values(study, index, eps))
            cases.append((count > bound, unlearned > bound, count - bound, count, unlearned, bound, eps))
        *_, count, unlearned, bound, eps = max(cases)  # the most telling
        verdict, caveat = _judge(count, bound, unlearned, functions)
        yield Link(
            name="width-count",
            part=part,
            claim=f"In every run, at most {study.formulas['width-count']} steps have a width above eps.",
            verdict=verdict,
            evidence=f"At eps = {eps:.3g} the largest count is {count}, against {bound:.4g}.{caveat}",
        )


def width_sum(study: Study) -> Iterator[Link]:
    """Proposition 6."""
    for index, part, functions in _unknown_classes(study):
        values = _values(study, index, 1 / study.steps)
        total, unlearned = np.sum(_widths(study, index), axis=2).max(axis=1)
        bound = study.bound("width-sum", values)
        verdict, caveat = _judge(total, bound, unlearned, functions)
        yield Link(
            name="width-sum",
            part=part,
            claim=f"In every run, the widths sum to at most {study.formulas['width-sum']}.",
            verdict=verdict,
            evidence=f"The largest sum is {total:.4g}, against {bound:.4g} "
            f"with an eluder dimension of at most {values['eluder_dim']:g}.{caveat}",
        )


def _values(study: Study, index: int, eps: float) -> dict[str, float]:
    functions = study.system.classes[index]
    return constants(functions, study.steps) | {
        "eps": eps,
        "eluder_dim": functions.eluder_dim(eps),
        "beta": float(study.logs[0].radii[index][-1]),
        "horizon": study.system.horizon,
        "steps": study.steps,
    }


def _judge(observed: float, bound: float, unlearned: float, functions: FunctionClass) -> tuple[Verdict, str]:
    """These lemmas hold surely, so one run can refute them."""
    if observed > bound * (1 + ROUNDING):
        if functions.exact_widths:
            return "refuted", ""
        return "inconclusive", " This class's widths are only upper bounds, so that refutes nothing."
    if bound >= unlearned:
        return "inconclusive", f" Sets that never shrink give only {unlearned:.4g}; run more episodes."
    return "not_refuted", ""
