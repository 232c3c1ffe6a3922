"""These regressors as learners on the learner contract, for the `lipschitz` family."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.contracts import Claim, Spec
from kwikcheck.learners.heuristic.cell_averager import CellAverager
from kwikcheck.learners.heuristic.kernel_sum import KernelSum
from kwikcheck.learners.heuristic.regressor import Array, Regressor, Shape
from kwikcheck.learners.heuristic.tree import UncertaintyTree


def _shape(spec: Spec) -> Shape:
    return Shape(spec.dim, spec.out_dim, spec.n_actions)


class _Learner:
    def __init__(self, regressor: Regressor) -> None:
        self._regressor = regressor

    def predict(self, state: ArrayLike, action: int, delta: float) -> tuple[Array, float] | None:
        means, errors = self._regressor.estimate(np.array([state], dtype=float), delta)
        return means[action], float(errors[action])

    def update(self, state: ArrayLike, action: int, next_state: ArrayLike) -> None:
        self._regressor.add(np.array(state, dtype=float), action, np.array(next_state, dtype=float, ndmin=1))


class KernelSumLearner(_Learner):
    """Fitted-Rmax's model (Nouri 2011, Eq. 3.8): it abstains until the kernel sum passes `threshold`."""

    claim = Claim("lipschitz", "l2", scope="run", protocol="kwik", heuristic=True)

    def __init__(
        self, spec: Spec, width: float = 0.1, threshold: float = 5, radius: float | None = None
    ) -> None:
        super().__init__(KernelSum(_shape(spec), width, threshold, radius))
        self._eps = spec.eps

    def predict(self, state: ArrayLike, action: int, delta: float) -> tuple[Array, float] | None:
        answer = super().predict(state, action, delta)
        return (answer[0], self._eps) if answer and answer[1] == 0 else None


class BallLearner(KernelSumLearner):
    """Eq. 3.10: it abstains until more than `threshold` samples lie within `radius`."""

    def __init__(self, spec: Spec, width: float = 0.1, threshold: float = 5, radius: float = 0.1) -> None:
        super().__init__(spec, width, threshold, radius)


class CellLearner(_Learner):
    """Eq. 6.1 with the corrected Eq. 6.3, which needs noise no wider than that of a number in [0, 1]."""

    claim = Claim("lipschitz", "l2-squared", inputs="fixed", settings={"noise_sd": (0.001, 0.5)})
    _printed = False

    def __init__(self, spec: Spec, side: float = 0.1) -> None:
        super().__init__(CellAverager(_shape(spec), side, spec.lipschitz**2, self._printed))


class PrintedCellLearner(CellLearner):
    """Eq. 6.3 as printed, which is false."""

    _printed = True


class TreeLearner(_Learner):
    """An uncertainty tree (section 6.1.1). Its ε is meant to steer exploration, and bounds nothing."""

    claim = Claim("lipschitz", "l2-squared", heuristic=True)

    def __init__(self, spec: Spec, **settings: Any) -> None:
        super().__init__(UncertaintyTree(_shape(spec), **{"c_t": spec.lipschitz**2, **settings}))
