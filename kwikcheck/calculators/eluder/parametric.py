"""Linear, quadratic and generalised linear classes: a witness from below, and the theorems from above."""

import math
from collections.abc import Mapping
from typing import Any

from kwikcheck.bounds.catalogue import formula_of, lookup
from kwikcheck.bounds.dimension.parametric import (
    IDENTITY,
    LINKS,
    Construction,
    linear_sequence,
    quadratic_sequence,
)
from kwikcheck.errors import UsageError, unknown
from kwikcheck.results.eluder import Theorem
from kwikcheck.settings import read_settings

_SHARED = {"dim": 1, "norm_bound": 1.0, "feature_bound": 1.0}
DEFAULTS: dict[str, dict[str, Any]] = {
    "linear": {**_SHARED, "out_dim": 1},
    "quadratic": _SHARED,
    "glm": {**_SHARED, "out_dim": 1, "link": "logistic"},
}
_FORMS = {"linear": "θx", "quadratic": "xᵀθx", "glm": "link(θx)"}
_SMALLEST, _LARGEST = 1e-50, 1e50


class ParametricClass:
    def __init__(self, kind: str, settings: Mapping[str, Any]) -> None:
        self.kind, self.constants = kind, read_settings(settings, DEFAULTS[kind])
        if "dim" not in settings:
            raise UsageError(f"The class {kind!r} needs its number of features: --set dim=N.")
        for name in ("norm_bound", "feature_bound"):
            _check_scale(name, self.constants[name])
        link = self.constants.get("link")
        if link is not None and link not in LINKS:
            raise unknown("link", link, LINKS)
        self._link = LINKS[link] if link else IDENTITY
        self._degree = 2 if kind == "quadratic" else 1
        self._largest_score = self.constants["norm_bound"] * self.constants["feature_bound"] ** self._degree

    def __str__(self) -> str:
        constants = ", ".join(f"{name} = {value}" for name, value in self.constants.items())
        return f"the functions {_FORMS[self.kind]} with {constants}"

    @property
    def diameter(self) -> float:
        """The largest gap in one output."""
        high, low = (self._link.function(sign * self._largest_score) for sign in (1, -1))
        return float(high - low)

    def sequence(self, eps: float) -> Construction:
        _check_scale("eps", eps)
        sizes = (self.constants["dim"], self.constants["norm_bound"], self.constants["feature_bound"], eps)
        return quadratic_sequence(*sizes) if self.kind == "quadratic" else linear_sequence(*sizes, self._link)

    def upper_bound(self, eps: float) -> float | None:
        """None if the theorem's value is beyond any float."""
        across_outputs = math.sqrt(self.constants.get("out_dim", 1)) * self.diameter
        if min(2 * self._link.slope(0) * self._largest_score, across_outputs) <= eps:
            return 0
        value = self._evaluate(f"eluder.{self.kind}", eps=eps)
        return math.floor(value) if math.isfinite(value) else None

    def theorems(self, eps: float, radii: list[float]) -> list[Theorem]:
        eluder, covering = f"eluder.{self.kind}", f"covering.{self.kind}"
        rows = [("eluder dimension", eluder, self._evaluate(eluder, eps=eps))]
        rows += [
            (f"log covering number at {r:g}", covering, self._evaluate(covering, alpha=r)) for r in radii
        ]
        dim = self.constants["dim"]
        parameters = dim * (dim + 1) // 2 if self.kind == "quadratic" else dim * self.constants["out_dim"]
        rows.append(("Kolmogorov dimension", covering, parameters))
        return [
            Theorem(quantity=quantity, name=name, source=lookup(name).source, value=value)
            for quantity, name, value in rows
        ]

    def _evaluate(self, name: str, **values: float) -> float:
        least_slope = max(self._link.slope(self._largest_score), 1e-300)
        return formula_of(name)(
            **self.constants, **values, slope_low=least_slope, slope_high=self._link.slope(0)
        )


def _check_scale(name: str, value: float) -> None:
    if not _SMALLEST <= value <= _LARGEST:
        raise UsageError(f"{name} must lie between {_SMALLEST:g} and {_LARGEST:g}, not {value:g}.")
