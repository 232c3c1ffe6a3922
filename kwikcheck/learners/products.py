"""Learners made of one learner for each output (Li 2009, Theorems 15 and 16; Nouri 2011, Algorithm 7)."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.contracts import Learner, Spec
from kwikcheck.learners.parts import Answer, Factory, as_answer, narrowed

Projection = Callable[[Any, int], Any]  # (state, action) -> the state that one output's learner sees


class Norm(NamedTuple):
    """How the outputs' errors add up."""

    power: float

    def total(self, errors: Sequence[float]) -> float:
        if self.power == math.inf:
            return max(errors)
        return math.pow(sum(error**self.power for error in errors), 1 / self.power)

    def share(self, eps: float, n_outputs: int) -> float:
        return eps / math.pow(n_outputs, 1 / self.power)


L1, L2, LINF = Norm(1), Norm(2), Norm(math.inf)


class CrossProduct:
    """Each output has its own learner and its own view of the state, and an equal share of eps and delta.

    It abstains if any of them does, and then only those that abstained see the sample.
    """

    def __init__(
        self, spec: Spec, learners: Sequence[Factory], projections: Sequence[Projection], norm: Norm
    ) -> None:
        shares = {"delta": spec.delta / len(learners), "out_dim": 1}
        if hasattr(spec, "eps"):
            shares["eps"] = norm.share(spec.eps, len(learners))
        self._parts: list[Learner] = [learner(narrowed(spec, **shares)) for learner in learners]
        self._projections, self._norm = projections, norm
        self._part_eps = shares.get("eps", math.inf)
        self._abstained: list[int] = []

    def predict(self, state: Any, action: int, delta: float) -> Answer:
        answers = [
            as_answer(part.predict(project(state, action), action, delta / len(self._parts)), self._part_eps)
            for part, project in zip(self._parts, self._projections, strict=True)
        ]
        self._abstained = [output for output, answer in enumerate(answers) if answer is None]
        if self._abstained:
            return None
        estimates, errors = zip(*filter(None, answers), strict=True)
        return self.join(estimates), self._norm.total(errors)

    def update(self, state: Any, action: int, next_state: Any) -> None:
        outputs = np.atleast_1d(next_state).tolist()
        for output in self._abstained or range(len(self._parts)):
            self._parts[output].update(self._projections[output](state, action), action, outputs[output])
        self._abstained = []

    def join(self, estimates: Sequence[Any]) -> Any:
        return np.concatenate(estimates, axis=None)


class OutputCombination(CrossProduct):
    """A cross product whose learners all see the whole state."""

    def __init__(self, spec: Spec, learners: Sequence[Factory], norm: Norm) -> None:
        super().__init__(spec, learners, [lambda state, action: state] * len(learners), norm)
