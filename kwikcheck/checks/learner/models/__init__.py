"""Models of a learner, which turn the search for its worst case into a calculation.

A model is fitted by probing the real learner with chosen samples. The verdict never rests on it: the real
learner is then run on noise drawn given that the model fails, and each miss counts for the chance of that.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from kwikcheck.checks.engine.budget import OutOfTime
from kwikcheck.checks.learner.models import coin, gaussian, linear
from kwikcheck.checks.learner.models.probing import Fit, Prober
from kwikcheck.checks.learner.scenario import FIXED, Scenario
from kwikcheck.results.check import Chart
from kwikcheck.worlds.families.continuous import Continuous

__all__ = ["MODELS", "Fit", "Prober", "charts_of", "fit_model"]

MODELS: dict[str, Any] = {
    each.__name__: each for each in (coin.CountsCross, gaussian.LastStepMisses, gaussian.SomeStepMisses)
}


def fit_model(prober: Prober, scenario: Scenario) -> Fit:
    """With a model, the best that an adaptive adversary can do is to stop at the first answer that
    would miss.
    """
    family = prober.problem.family
    hunts = scenario.rule != FIXED and prober.problem.claim.scope == "step" and len(scenario.world) > 1
    fit = Fit(replace(scenario, rule="hunt" if hunts else FIXED, opening_delta=None, switch=0))
    if isinstance(family, Continuous):
        fit = linear.fit(prober, fit.scenario)
    if fit.usage is None and (tossed := family.coin(fit.scenario.world)):
        fit = coin.fit(prober, replace(fit.scenario, world=tossed.world)) or fit
    return fit


def charts_of(prober: Prober, scenario: Scenario) -> list[Chart]:
    with suppress(OutOfTime):
        if isinstance(scenario.model, coin.CountsCross):
            return coin.charts(prober, scenario)
    return []
