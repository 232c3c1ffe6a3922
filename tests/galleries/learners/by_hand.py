"""A plain simulator for worlds and inputs written out in full. It shares nothing with the checker."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

DISTANCES = {
    "l1": lambda gap: np.abs(gap).sum(),
    "tv": lambda gap: np.abs(gap).sum() / 2,
    "l2": lambda gap: math.sqrt(gap @ gap),
    "l2-squared": lambda gap: gap @ gap,
    "linf": lambda gap: np.abs(gap).max(),
}


@dataclass
class Case:
    spec: dict
    truth: Callable  # (state, action) -> the law or the mean
    inputs: list  # each is (state, action), or a function from the errors so far to one
    runs: int = 20
    asked_delta: float | None = None  # if the calls ask for another than the spec's

    @property
    def delta(self):
        return self.asked_delta or self.spec["delta"]


def distance(claim, spec, gap):
    if claim["family"] != "tabular" and claim["metric"] in ("l1", "tv"):
        total_variation = math.erf(math.sqrt(gap @ gap / 8) / spec.noise_sd)
        return total_variation * (2 if claim["metric"] == "l1" else 1)
    return DISTANCES[claim["metric"]](gap)


def draw(family, spec, truth, rng):
    if family == "tabular":
        return int(np.searchsorted(truth.cumsum(), rng.random()))
    if family == "finite":
        return truth[0]
    if spec.noise == "bounded":
        return truth + spec.noise_bound * rng.choice([-1, 1], len(truth))
    return truth + spec.noise_sd * rng.standard_normal(len(truth))


def run(learner_class, case, rng):
    """(error, epsilon) at each step. An abstention has no error and an infinite epsilon."""
    claim = learner_class.claim
    spec = SimpleNamespace(**case.spec, steps=len(case.inputs), rng=rng)
    learner, steps = learner_class(spec), []
    for chosen in case.inputs:
        state, action = chosen([error for error, _ in steps]) if callable(chosen) else chosen
        truth = np.atleast_1d(case.truth(state, action))
        answer = learner.predict(state, action, case.delta)
        if answer is None:
            steps.append((0.0, math.inf))
        else:
            estimate, epsilon = answer if isinstance(answer, tuple) else (answer, spec.eps)
            steps.append((distance(claim, spec, estimate - truth), epsilon))
        if answer is None or claim.get("protocol") != "kwik":
            learner.update(state, action, draw(claim["family"], spec, truth, rng))
    return steps


def failures(learner_class, case):
    """The runs that miss: at any step under run scope, and at the last under step scope."""
    rng = np.random.default_rng(0)
    random.seed(0)
    scored = slice(None) if learner_class.claim["scope"] == "run" else slice(-1, None)
    return sum(
        any(error > epsilon + 1e-12 for error, epsilon in run(learner_class, case, rng)[scored])
        for _ in range(case.runs)
    )


def mistakes_and_bound(learner_class, case, eps):
    """For learners whose epsilon does not depend on the noise, so that one run gives the count for all."""
    steps = run(learner_class, case, np.random.default_rng(0))
    kwik = learner_class.claim.get("protocol") == "kwik"
    mistakes = sum(epsilon == math.inf if kwik else epsilon >= eps for _, epsilon in steps)
    return mistakes, eval(learner_class.claim["bound"], vars(math) | case.spec | {"eps": eps})
