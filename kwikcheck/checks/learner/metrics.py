"""The five metrics, as functions of estimate less truth."""

import math
from dataclasses import dataclass

import numpy as np

from kwikcheck.arrays import Floats

SINGLE_PRECISION = 1e-6
_ERF = np.frompyfunc(math.erf, 1, 1)


@dataclass(frozen=True)
class Distance:
    metric: str
    deviation: float | None = None  # set when l1 or tv is between Gaussian laws

    def __call__(self, differences: Floats) -> Floats:
        """Along the last axis."""
        if self.metric == "linf":
            return np.asarray(np.abs(differences).max(axis=-1))
        if self.metric in ("l1", "tv") and self.deviation is None:
            return np.asarray(np.abs(differences).sum(axis=-1) * (1 if self.metric == "l1" else 0.5))
        squared = np.einsum("...i,...i->...", differences, differences)
        if self.deviation is None:
            return np.asarray(squared if self.metric == "l2-squared" else np.sqrt(squared))
        # Between Gaussians of deviation σ whose means are r apart, the total variation is erf(r / (2√2 σ)).
        variation = np.asarray(_ERF(np.sqrt(squared / 8) / self.deviation), dtype=float)
        return 2 * variation if self.metric == "l1" else variation

    @property
    def norm(self) -> "Distance":
        """A norm that ranks errors as this metric does."""
        return Distance("l2") if self.deviation or self.metric == "l2-squared" else self

    def in_norm(self, epsilons: Floats) -> Floats:
        """The size, in that norm, of an error that just reaches each epsilon."""
        if self.deviation is None:
            return np.sqrt(epsilons) if self.metric == "l2-squared" else epsilons
        from scipy.special import erfinv

        variation = np.minimum(epsilons / (2 if self.metric == "l1" else 1), 1)
        return np.asarray(math.sqrt(8) * self.deviation * erfinv(variation))


def tolerances(estimates: Floats, truths: Floats, resolution: float) -> Floats:
    """For each row, the error in a coordinate that rounding explains, in the precision that was used."""
    with np.errstate(over="ignore"):
        single = (estimates.astype(np.float32) == estimates).all(axis=-1, keepdims=True)
    size = np.abs(truths).max(axis=-1, keepdims=True)
    return np.asarray(np.where(single, SINGLE_PRECISION, 1e-9) * size + resolution + 1e-12)


def exceeds(errors: Floats, epsilons: Floats) -> Floats:
    """Error over epsilon, which is above 1 just when the step is a miss. Epsilon is rounded too."""
    return np.minimum(errors / (epsilons * (1 + SINGLE_PRECISION) + 1e-200), 1e6)
