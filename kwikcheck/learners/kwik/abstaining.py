"""A KWIK learner from a CKWIK one (Nouri 2011, Proposition 11), and the built-in ones made so."""

from typing import Any

from kwikcheck.contracts import Spec
from kwikcheck.learners.counts import Counts
from kwikcheck.learners.kwik.claims import kwik_claim
from kwikcheck.learners.parts import Answer, Factory
from kwikcheck.learners.products import L2, OutputCombination
from kwikcheck.learners.ridge import Ridge


class Abstaining:
    """Abstains where `learner` states more than `spec.eps`, and so inherits its mistake bound.

    The learner's claim must be about whole runs: no sample follows an answer, so a rare error would stay.
    """

    def __init__(self, spec: Spec, learner: Factory) -> None:
        self._eps, self._learner = spec.eps, learner(spec)

    def predict(self, state: Any, action: int, delta: float) -> Answer:
        answer = self._learner.predict(state, action, delta)
        return answer if answer and answer[1] <= self._eps else None

    def update(self, state: Any, action: int, next_state: Any) -> None:
        self._learner.update(state, action, next_state)


class KwikCounts(Abstaining):
    claim = kwik_claim("tabular", "l1", "counts.mistakes")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, Counts)


class KwikRidge(Abstaining):
    """KWIK linear regression with an explicit rule and bound."""

    claim = kwik_claim("linear", "l2", "kwik-lr.abstentions")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, Ridge)


class RidgeForEachOutput(OutputCombination):
    """The linear model of Nouri 2011, section 3.1.2."""

    claim = kwik_claim("linear", "l2", "output-combination.abstentions")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, [KwikRidge] * spec.out_dim, L2)
