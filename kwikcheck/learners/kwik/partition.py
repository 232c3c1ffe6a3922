"""A learner for each part of the inputs (Li 2009, Theorem 14), and tables of coins and dice."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from kwikcheck.contracts import Learner, Spec
from kwikcheck.errors import UsageError
from kwikcheck.learners.kwik.claims import kwik_claim
from kwikcheck.learners.kwik.sampling import Coin, Die
from kwikcheck.learners.parts import Answer, Factory, narrowed
from kwikcheck.learners.products import L1, CrossProduct


class Partition:
    """`part_of(state, action)` names one of at most `n_parts` parts, which share delta equally."""

    def __init__(
        self,
        spec: Spec,
        learner: Factory,
        n_parts: int,
        part_of: Callable[[Any, int], Hashable] = lambda state, action: (state, action),
    ) -> None:
        self._n_parts, self._part_of = n_parts, part_of
        self._new_part = partial(learner, narrowed(spec, delta=spec.delta / n_parts))
        self._parts: defaultdict[Hashable, Learner] = defaultdict(self._open_part)

    def _open_part(self) -> Learner:
        if len(self._parts) >= self._n_parts:  # one more would overspend delta
            raise UsageError(f"part_of has named more than n_parts={self._n_parts} parts.")
        return self._new_part()

    def predict(self, state: Any, action: int, delta: float) -> Answer:
        return self._parts[self._part_of(state, action)].predict(state, action, delta / self._n_parts)

    def update(self, state: Any, action: int, next_state: Any) -> None:
        self._parts[self._part_of(state, action)].update(state, action, next_state)


class Coins(Partition):
    """A coin for each state and action."""

    claim = kwik_claim("finite", "linf", "partition.abstentions", noise="bernoulli")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, Coin, spec.n_states * spec.n_actions)


class Dice(Partition):
    """A die for each state and action: Rmax's model (Nouri 2011, Observation 8)."""

    claim = kwik_claim("tabular", "l1", "dice.abstentions")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, Die, spec.n_states * spec.n_actions)


class FactoredCounts(CrossProduct):
    """Factored-Rmax's model (Nouri 2011, Eq. 3.3): a die for each variable, action and value of its parents.

    A state is `n_factors` whole numbers below `n_values`. The estimate is the law of the next state, the
    first variable varying slowest; its L1 error is at most the sum of the variables' errors.
    """

    claim = kwik_claim("kwikcheck.worlds.dbn:RING", "l1", "factored-counts.abstentions")

    def __init__(self, spec: Spec) -> None:
        n_rows = spec.n_actions * spec.n_values**spec.max_parents
        table = partial(Partition, learner=Die, n_parts=n_rows)
        views = [partial(_parent_values, by_action) for by_action in zip(*spec.parents, strict=True)]
        super().__init__(narrowed(spec, n_states=spec.n_values), [table] * len(views), views, L1)

    def join(self, estimates: Sequence[Any]) -> Any:
        return reduce(np.multiply.outer, estimates).ravel()


def _parent_values(parents: Sequence[Sequence[int]], state: Sequence[int], action: int) -> tuple[int, ...]:
    return tuple(state[parent] for parent in parents[action])
