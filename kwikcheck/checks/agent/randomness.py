"""Whether an agent has drawn random numbers."""

import random
from typing import Any

import numpy as np


class Randomness:
    """Watches `spec.rng` and the global generators from now on, and any that `watch` finds on the agent."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._watched: list[tuple[Any, Any]] = [
            (source, _state(source)) for source in (rng, np.random, random)
        ]

    def watch(self, agent: Any) -> None:
        kinds = np.random.Generator | np.random.RandomState | random.Random
        own = [each for each in getattr(agent, "__dict__", {}).values() if isinstance(each, kinds)]
        self._watched += [(source, _state(source)) for source in own]

    @property
    def drawn(self) -> bool:
        return any(_state(source) != before for source, before in self._watched)


def _state(source: Any) -> Any:
    if isinstance(source, np.random.Generator):
        bits = source.bit_generator
        return str(bits.state), getattr(bits.seed_seq, "n_children_spawned", 0)
    if hasattr(source, "get_state"):
        _, key, *place = source.get_state()
        return key.tobytes(), place
    return source.getstate()
