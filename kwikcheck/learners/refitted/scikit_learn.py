"""Any regressor with scikit-learn's `predict(X, return_std=True)` as a learner."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from kwikcheck.contracts import Claim, Spec
from kwikcheck.errors import UsageError
from kwikcheck.learners.refitted.base import Array, EachOutput, Model, Refitted

Multiplier = float | Callable[[float], float]
_ENOUGH_SAMPLES = 20  # from here on, a regressor that refuses to fit is at fault


class SklearnLearner(Refitted):
    """States `multiplier` times the regressor's deviation, with a copy of it for each action and output.

    `multiplier` is a number, or a function of the chance of failure allowed to one output. The outputs'
    widths combine as `metric` says. `growth=1` refits after every sample.
    """

    def __init__(
        self,
        spec: Spec,
        regressor: Any,
        multiplier: Multiplier = 2.0,
        metric: str = "l2",
        growth: float = 1.05,
    ) -> None:
        if isinstance(regressor, type):
            raise UsageError(f"{regressor.__name__} is a class. Call it: {regressor.__name__}().")
        if not (hasattr(regressor, "fit") and hasattr(regressor, "predict")):
            raise UsageError(f"A regressor needs `fit` and `predict`, which {regressor!r} lacks.")
        if not callable(multiplier) and not 0 < multiplier < math.inf:
            raise UsageError(f"multiplier must be positive and finite, not {multiplier}.")
        if metric not in ("l2", "linf"):
            raise UsageError(f"A band of deviations bounds the metric l2 or linf, not {metric!r}.")

        def fit_one(inputs: Array, outputs: Array) -> Model:
            fitted = deepcopy(regressor)
            try:
                fitted.fit(inputs, outputs[:, 0])
            except ValueError:  # ARDRegression needs two samples, and cross-validation one for each fold
                if len(inputs) >= _ENOUGH_SAMPLES:
                    raise
                return _Abstention()
            return _Band(fitted, multiplier)

        order = 2 if metric == "l2" else math.inf
        super().__init__(spec, partial(EachOutput.fit, fit_one, order=order), growth)


def from_sklearn(
    regressor: Any, multiplier: Multiplier = 2.0, **options: Any
) -> Callable[..., SklearnLearner]:
    """What `kwikcheck.check` takes. `regressor` may also be a function from `spec` to a regressor."""

    def learner(spec: Spec, **params: Any) -> SklearnLearner:
        is_recipe = callable(regressor) and not hasattr(regressor, "fit")
        settings = {"multiplier": multiplier, **options, **params}
        return SklearnLearner(spec, regressor(spec) if is_recipe else regressor, **settings)

    return learner


class SklearnGaussianProcess(SklearnLearner):
    """scikit-learn's own process, given the true kernel and noise, with the usual band of two deviations."""

    claim = Claim("rkhs", metric="l2", delta=0.05, settings={"out_dim": 1}, heuristic=True)

    def __init__(self, spec: Spec, multiplier: Multiplier = 2.0, growth: float = 1.05) -> None:
        try:
            from sklearn.gaussian_process import GaussianProcessRegressor, kernels
        except ModuleNotFoundError as error:
            raise UsageError("This learner needs scikit-learn: pip install scikit-learn.") from error
        noise = max(spec.noise_sd**2, 1e-10)
        regressor = GaussianProcessRegressor(kernels.RBF(spec.lengthscale), alpha=noise, optimizer=None)
        super().__init__(spec, regressor, multiplier, growth=growth)


class _Abstention(Model):
    def predict(self, point: Array, delta: float) -> tuple[Array, float]:
        return np.zeros(1), math.inf


@dataclass(frozen=True)
class _Band(Model):
    regressor: Any
    multiplier: Multiplier

    def predict(self, point: Array, delta: float) -> tuple[Array, float]:
        try:
            mean, deviation = self.regressor.predict(point[None], return_std=True)
        except TypeError as error:
            name = type(self.regressor).__name__
            raise UsageError(f"{name}.predict must accept return_std=True ({error}).") from error
        multiplier = self.multiplier(delta) if callable(self.multiplier) else self.multiplier
        return np.ravel(mean), multiplier * float(np.ravel(deviation)[0])
