"""The links about confidence sets: they hold the truth, and they are seldom wide."""

from collections.abc import Iterator

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.posterior.study import ROUNDING, Statistic, Study, by_calculation, link
from kwikcheck.function_classes.base import FunctionClass
from kwikcheck.logs.posterior import constants
from kwikcheck.results.check import Part, Witness

_CLASSES = ("rewards", "transitions")
_SHARES_OF_WIDTH = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)


def _unknown_classes(study: Study) -> Iterator[tuple[int, str, FunctionClass]]:
    for index, functions in enumerate(study.system.classes):
        if functions.diameter > 0:
            yield index, _CLASSES[index], functions


def _widths(study: Study, index: int) -> tuple[Floats, Floats]:
    """Of the sets and of the whole class, with a row for each run."""
    sets = [log.sets[index] for log in study.logs]
    return np.array([one.widths.ravel() for one in sets]), np.array([one.full_widths.ravel() for one in sets])


def coverage(study: Study) -> Iterator[Part]:
    """Proposition 5."""
    allowed = 2 * study.delta
    claim = (
        f"With probability {1 - allowed:g}, every confidence set of radius {study.formulas['coverage']} "
        "contains the true function."
    )
    witness = Witness(
        description="Each run draws its true model from the prior.",
        event="the true function falls outside its confidence set",
    )
    wide = (
        "No confidence set was narrower than the whole function class, so the claim was not tested. Run "
        "more episodes."
    )
    for index, about, _ in _unknown_classes(study):
        misses = [(log.sets[index].distance > log.radii[index] + ROUNDING).any() for log in study.logs]
        widths, full_widths = _widths(study, index)
        yield study.by_betting(
            link("coverage", claim, about),
            [Statistic(np.array(misses, float), allowed, witness)],
            study.alpha / len(_CLASSES),
            untested=None if (widths < full_widths).any() else wide,
        )


def width_count(study: Study) -> Iterator[Part]:
    """Lemma 1, at a few values of eps."""
    for index, about, functions in _unknown_classes(study):
        both = np.array(_widths(study, index))
        cases = []
        for eps in np.multiply(_SHARES_OF_WIDTH, both[1].mean() or functions.diameter).tolist():
            count, unlearned = (both > eps * (1 + ROUNDING)).sum(axis=2).max(axis=1)
            bound = study.bound("width-count", _values(study, index, eps))
            cases.append((count > bound, unlearned > bound, count - bound, count, unlearned, bound, eps))
        *_, count, unlearned, bound, eps = max(cases)  # the most telling
        claim = (
            f"In every run, at most {study.formulas['width-count']} steps have a confidence set wider "
            "than eps."
        )
        found = f"At eps = {eps:.3g} the largest count in any run is {count}, and the bound is {bound:.4g}."
        yield by_calculation(
            link("width-count", claim, about), found, *_compared(count, bound, unlearned, functions)
        )


def width_sum(study: Study) -> Iterator[Part]:
    """Proposition 6."""
    for index, about, functions in _unknown_classes(study):
        values = _values(study, index, 1 / study.steps)
        total, unlearned = np.sum(_widths(study, index), axis=2).max(axis=1)
        bound = study.bound("width-sum", values)
        claim = (
            f"In every run, the widths of the confidence sets sum to at most {study.formulas['width-sum']}."
        )
        found = (
            f"The largest sum in any run is {total:.4g}. The bound is {bound:.4g}, with an eluder "
            f"dimension of at most {values['eluder_dim']:g}."
        )
        yield by_calculation(
            link("width-sum", claim, about), found, *_compared(total, bound, unlearned, functions)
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


def _compared(
    observed: float, bound: float, unlearned: float, functions: FunctionClass
) -> tuple[bool, str | None]:
    """Whether the widths refute the bound, and why they could not have."""
    if observed > bound * (1 + ROUNDING):
        return functions.exact_widths, (
            "For this class only upper bounds on the widths are known, so exceeding the bound does not "
            "refute it."
        )
    vacuous = (
        f"Even confidence sets that never shrink would give only {unlearned:.4g}, so the bound could not "
        "have been exceeded. Run more episodes."
    )
    return False, vacuous if bound >= unlearned else None
