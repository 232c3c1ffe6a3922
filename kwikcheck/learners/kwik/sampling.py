"""KWIK learners of one law, which abstain until they have a fixed number of samples and ignore the input."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.contracts import Spec
from kwikcheck.learners.kwik.claims import kwik_claim
from kwikcheck.learners.parts import Answer, narrowed


class _Average(ABC):
    """`samples` names the catalogue's formula for how many are enough."""

    samples: str

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._n = 0
        self._total: Any = 0.0
        self._enough = {spec.delta: formula_of(self.samples).evaluate(vars(spec))}

    def predict(self, state: Any, action: int, delta: float) -> Answer:
        if delta not in self._enough:
            self._enough[delta] = formula_of(self.samples).evaluate(vars(self._spec) | {"delta": delta})
        return (self._total / self._n, self._spec.eps) if self._n >= self._enough[delta] else None

    def update(self, state: Any, action: int, next_state: Any) -> None:
        self._total += self._encode(next_state)
        self._n += 1

    @abstractmethod
    def _encode(self, sample: Any) -> Any: ...


class Coin(_Average):
    """The mean of labels in [0, 1] (Li 2009, Theorem 9)."""

    claim = kwik_claim("finite", "linf", "kwik.coin", noise="bernoulli", n_states=1, n_actions=1)
    samples = "kwik.coin"

    def _encode(self, sample: float) -> float:
        return sample


class Die(_Average):
    """A law over `spec.n_states` faces, within eps in L1. Weissman's count improves on Li's Theorem 10."""

    samples = "weissman.samples"

    def __init__(self, spec: Spec) -> None:
        super().__init__(narrowed(spec, n_states=max(spec.n_states, 2)))  # Weissman's count starts at 2
        self._n_faces = spec.n_states

    def _encode(self, sample: int) -> Any:
        indicator = np.zeros(self._n_faces)
        indicator[sample] = 1
        return indicator
