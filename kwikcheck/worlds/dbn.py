"""A dynamic Bayesian network (Nouri 2011, Eq. 3.3), as a simulator for `kwikcheck check --family`."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

State = Sequence[int]


class BayesianNetwork:
    """Each variable's next value depends on `parents[action][variable]` alone.

    The laws are drawn from a Dirichlet distribution: a small `concentration` makes them nearly certain, and
    a large one nearly uniform. The truth is the law of the next state, the first variable varying slowest.
    """

    def __init__(
        self,
        parents: Sequence[Sequence[Sequence[int]]],
        n_values: int = 2,
        concentration: float = 1,
        seed: int = 0,
    ) -> None:
        self._parents, self._n_values = parents, n_values
        self.spec: dict[str, Any] = {
            "n_actions": len(parents),
            "n_factors": len(parents[0]),
            "n_values": n_values,
            "max_parents": max(len(own) for by_variable in parents for own in by_variable),
            "parents": parents,
        }
        rng, prior = np.random.default_rng(seed), np.full(n_values, concentration)
        self._tables = [[rng.dirichlet(prior, (n_values,) * len(own)) for own in sets] for sets in parents]

    def draw_input(self, rng: np.random.Generator) -> tuple[State, int]:
        *values, action = rng.random(self.spec["n_factors"] + 1).tolist()
        return tuple(int(value * self._n_values) for value in values), int(action * len(self._parents))

    def valid_input(self, state: State, action: int) -> bool:
        in_range = all(value in range(self._n_values) for value in state)
        return in_range and len(state) == self.spec["n_factors"] and action in range(len(self._parents))

    def sample(self, state: State, action: int, rng: np.random.Generator) -> State:
        return tuple(
            int(law.cumsum()[:-1].searchsorted(rng.random(), "right")) for law in self._laws(state, action)
        )

    def mean(self, state: State, action: int) -> NDArray[np.float64]:
        return reduce(np.multiply.outer, self._laws(state, action)).ravel()

    def worlds(self) -> st.SearchStrategy["BayesianNetwork"]:
        return st.builds(
            ring,
            n_factors=st.integers(1, 4),
            n_parents=st.integers(0, 2),
            n_actions=st.integers(1, 2),
            n_values=st.integers(2, 3),
            concentration=st.sampled_from([1000, 1, 0.1]),
            seed=st.integers(0, 99),
        )

    def _laws(self, state: State, action: int) -> list[NDArray[np.float64]]:
        tables = zip(self._tables[action], self._parents[action], strict=True)
        return [table[tuple(state[parent] for parent in own)] for table, own in tables]


def ring(n_factors: int, n_parents: int, n_actions: int, **laws: Any) -> BayesianNetwork:
    """Under action a, variable i depends on `n_parents` variables in a row from i + a, round a ring."""
    parents = [
        [
            sorted({(first + action + step) % n_factors for step in range(n_parents)})
            for first in range(n_factors)
        ]
        for action in range(n_actions)
    ]
    return BayesianNetwork(parents, **laws)


RING = ring(n_factors=2, n_parents=1, n_actions=1)
