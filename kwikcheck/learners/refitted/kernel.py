"""Kernel regression in a learned space: MLKR, FMLKR and unsupervised reduction (Nouri 2011, chapter 5)."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, Literal, Protocol

import numpy as np

from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.contracts import Claim, Spec
from kwikcheck.errors import UsageError
from kwikcheck.learners.metric_learning import fit_subspace, mlkr, principal_rows
from kwikcheck.learners.refitted.base import Array, EachOutput, Model, Refitted, thinned

Rank = int | Literal["auto", "full"]

_METRIC_SAMPLES = 400  # fitting a metric is quadratic in these; predictions use every sample
_LEAST_SAMPLES = 10  # fewer say nothing about which directions matter
_WIDTH = 0.1


class Transformer(Protocol):
    """As in scikit-learn: PCA, Isomap, a Pipeline."""

    def fit(self, inputs: Array, /) -> object: ...

    def transform(self, inputs: Array, /) -> Any: ...


class Mlkr(Refitted):
    """Algorithm 9, or with a `rank` (a number, or "auto" to choose it from the data), Algorithm 10."""

    claim = Claim("lipschitz", metric="l2", heuristic=True)

    def __init__(self, spec: Spec, rank: Rank = "full", growth: float = 2.0) -> None:
        super().__init__(spec, partial(_fit_mlkr, spec, rank), growth)


class Fmlkr(Refitted):
    """Section 5.2.2: one MLKR for each output."""

    claim = Claim("factored", metric="l2", heuristic=True)

    def __init__(self, spec: Spec, rank: Rank = "auto", growth: float = 2.0) -> None:
        super().__init__(spec, partial(EachOutput.fit, partial(_fit_mlkr, spec, rank)), growth)


class UnsupervisedReduction(Refitted):
    """Algorithm 12: kernel regression after `transformer`, by default the first `rank` principal components.

    The transformer is first fitted once an action has `least_samples`.
    """

    claim = Claim("lipschitz", metric="l2", heuristic=True)

    def __init__(
        self,
        spec: Spec,
        transformer: Transformer | None = None,
        rank: int = 2,
        width: float = _WIDTH,
        least_samples: int = _LEAST_SAMPLES,
        growth: float = 2.0,
    ) -> None:
        if not width > 0:
            raise UsageError(f"width must be positive, not {width}.")

        def fit(inputs: Array, outputs: Array) -> Model:
            if transformer is None:
                rows = principal_rows(np.eye(spec.dim), inputs, min(rank, spec.dim))
                return _KernelAverage(spec, lambda x: x @ rows.T, width, inputs, outputs)
            fitted = deepcopy(transformer)
            fitted.fit(inputs)
            return _KernelAverage(spec, fitted.transform, width, inputs, outputs)

        super().__init__(spec, fit, growth, least_samples)


def _fit_mlkr(spec: Spec, rank: Rank, inputs: Array, outputs: Array) -> Model:
    if rank not in ("auto", "full"):
        if not isinstance(rank, int) or rank < 1:
            raise UsageError(f"rank must be auto, full or a whole number from 1, not {rank!r}.")
        rank = min(rank, spec.dim)  # a check visits worlds of every dimension
    if len(inputs) < _LEAST_SAMPLES:
        return _KernelAverage(spec, lambda points: points, _WIDTH, inputs, outputs)
    x, y = thinned(inputs, outputs, _METRIC_SAMPLES)
    matrix = fit_subspace(x, y) if rank == "auto" else mlkr(x, y, None if rank == "full" else rank).matrix
    # Scaled so that no distance grows, which keeps the Lipschitz constant meaningful.
    stretch = float(np.linalg.norm(matrix, 2)) if matrix.any() else 1.0
    return _KernelAverage(spec, lambda points: points @ matrix.T / stretch, 1 / stretch, inputs, outputs)


class _KernelAverage(Model):
    """Eq. 5.1 after a map. Its width is the corrected Lemma 16, as if the map lost nothing and were given."""

    def __init__(
        self, spec: Spec, transform: Callable[[Array], Array], width: float, inputs: Array, outputs: Array
    ) -> None:
        self._transform, self._width = transform, width
        self._points, self._outputs = transform(inputs), outputs
        self._squared_error = partial(
            formula_of("nouri.lemma-16-corrected"),
            noise_sd=spec.noise_sd,
            lipschitz=spec.lipschitz,
            out_dim=outputs.shape[1],
        )

    def predict(self, point: Array, delta: float) -> tuple[Array, float]:
        distances = ((self._points - self._transform(point[None])) ** 2).sum(axis=1)
        weights = np.exp((distances.min() - distances) / self._width**2)
        weights /= weights.sum()
        loss = self._squared_error(
            weight_squares=weights @ weights, mean_square_distance=weights @ distances, delta=delta
        )
        return weights @ self._outputs, float(np.sqrt(loss))

    def add(self, point: Array, sample: Array) -> None:
        self._points = np.vstack([self._points, self._transform(point[None])])
        self._outputs = np.vstack([self._outputs, sample])
