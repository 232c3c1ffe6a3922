"""KWIK learners for a truth that lies in one of several classes (Li 2009, Theorems 17 and 18)."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.contracts import Spec
from kwikcheck.learners.kwik.claims import kwik_claim
from kwikcheck.learners.kwik.exact import Enumeration
from kwikcheck.learners.parts import Answer, Factory, as_answer, narrowed


class Member(NamedTuple):
    """The learner of one class. If it abstains over `bound` times, the truth is not in that class."""

    learner: Factory
    bound: float


class _Committee:
    """Abstains while a live member does or the members differ by more than eps. Outputs are numbers."""

    def __init__(self, spec: Spec, members: Sequence[Member], eps_share: float, delta_share: float) -> None:
        self._eps, self._delta_share = spec.eps, delta_share
        own = narrowed(spec, eps=spec.eps * eps_share, delta=spec.delta * delta_share)
        self._live = {index: member.learner(own) for index, member in enumerate(members)}
        self._abstentions_left = [member.bound for member in members]
        self._estimates: dict[int, float] = {}

    def predict(self, state: Any, action: int, delta: float) -> Answer:
        self._estimates = {}
        for index, learner in list(self._live.items()):
            if answer := as_answer(learner.predict(state, action, delta * self._delta_share), self._eps):
                self._estimates[index] = float(np.squeeze(answer[0]))
            elif self._abstentions_left[index] < 1:
                del self._live[index]
        if not self._estimates or len(self._estimates) < len(self._live):
            return None
        low, high = min(self._estimates.values()), max(self._estimates.values())
        return ((low + high) / 2, self._eps) if high - low <= self._eps else None

    def _train_abstainers(self, state: Any, action: int, label: float) -> bool:
        abstainers = [index for index in self._live if index not in self._estimates]
        for index in abstainers:
            self._live[index].update(state, action, label)
            self._abstentions_left[index] -= 1
        return bool(abstainers)


class Union(_Committee):
    """For labels without noise. Members run at eps/2, and one that misses a label by more is dropped."""

    def __init__(self, spec: Spec, members: Sequence[Member]) -> None:
        super().__init__(spec, members, 1 / 2, 1 / len(members))

    def update(self, state: Any, action: int, next_state: float) -> None:
        self._train_abstainers(state, action, next_state)
        for index, estimate in self._estimates.items():
            if abs(estimate - next_state) > self._eps / 2 + 1e-12:
                del self._live[index]


class NoisyUnion(_Committee):
    """For 0/1 labels. Members run at eps/8, and of two that often disagree, the worse is dropped."""

    def __init__(self, spec: Spec, members: Sequence[Member]) -> None:
        super().__init__(spec, members, 1 / 8, 1 / (len(members) + 1))
        self._delta = spec.delta
        self._enough = formula_of("noisy-union.samples")(eps=spec.eps, delta=spec.delta, k=len(members))
        self._disagreements: Counter[tuple[int, int]] = Counter()
        self._excess_loss: defaultdict[tuple[int, int], float] = defaultdict(float)

    def predict(self, state: Any, action: int, delta: float) -> Answer:
        answer = super().predict(state, action, delta)
        return answer if delta >= self._delta else None  # members were dropped at the spec's delta

    def update(self, state: Any, action: int, next_state: float) -> None:
        if self._train_abstainers(state, action, next_state):
            return
        for (first, one), (second, other) in combinations(self._estimates.items(), 2):
            if abs(one - other) < self._eps / 2:
                continue
            self._disagreements[first, second] += 1
            self._excess_loss[first, second] += (one - next_state) ** 2 - (other - next_state) ** 2
            if self._disagreements[first, second] == self._enough:
                self._live.pop(first if self._excess_loss[first, second] > 0 else second, None)


def _enumerations(spec: Spec, n_classes: int) -> list[Member]:
    def member(hypotheses: Any) -> Member:
        return Member(lambda own: Enumeration(narrowed(own, hypotheses=hypotheses)), len(hypotheses) - 1)

    return [member(spec.hypotheses[start::n_classes]) for start in range(n_classes)]


class UnionOfHalves(Union):
    """Enumerates each half of the hypotheses."""

    claim = kwik_claim("finite", "linf", "kwik.enumeration", noise="none")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, _enumerations(spec, min(2, spec.n_hypotheses)))


class NoisyEnumeration(NoisyUnion):
    """Each hypothesis is a class of its own."""

    claim = kwik_claim("finite", "linf", "noisy-union.abstentions", noise="bernoulli")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, _enumerations(spec, spec.n_hypotheses))
