"""Whether an agent has drawn random numbers."""

import random
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from types import BuiltinMethodType, MethodType, ModuleType
from typing import Any

import numpy as np

GENERATORS = np.random.Generator | np.random.RandomState | random.Random
_DEPTH = 4  # as in agent.learner.explorer.rng
_ITEMS = 4  # of a list or dict, which may be a large table


class Randomness:
    """Watches `spec.rng` and the global generators from now on, and any that `watch` finds in the agent."""

    def __init__(self, rng: np.random.Generator) -> None:
        shared: list[Any] = [rng, np.random, random]
        if torch := sys.modules.get("torch"):
            shared.append(torch.default_generator)
        self._watched = {id(source): (source, _state(source)) for source in shared}

    def watch(self, agent: Any) -> None:
        for source in _generators_in(agent, _DEPTH):
            if id(source) not in self._watched:
                self._watched[id(source)] = source, _state(source)

    def keep_to(self, rng: np.random.Generator) -> None:
        """Where only it can be drawn from any more. The global generators are slow to read."""
        self._watched = {
            key: (source, before)
            for key, (source, before) in self._watched.items()
            if source is rng or _state(source) != before
        }

    @property
    def drawn(self) -> bool:
        return any(_state(source) != before for source, before in self._watched.values())


def _generators_in(thing: Any, depth: int) -> Iterator[Any]:
    if isinstance(thing, GENERATORS):
        yield thing
    elif depth and not isinstance(thing, int | float | np.ndarray | type | ModuleType):
        for part in _parts(thing):
            yield from _generators_in(part, depth - 1)


def _parts(thing: Any) -> Iterable[Any]:
    if isinstance(thing, MethodType | BuiltinMethodType):
        return [thing.__self__]
    if isinstance(thing, list | tuple | dict):
        return islice(thing.values() if isinstance(thing, dict) else thing, _ITEMS)
    return getattr(thing, "__dict__", {}).values()


def _state(source: Any) -> Any:
    if isinstance(source, np.random.Generator):
        bits = source.bit_generator
        return str(bits.state), getattr(bits.seed_seq, "n_children_spawned", 0)
    if hasattr(source, "getstate"):
        return source.getstate()
    state = source.get_state()
    if isinstance(state, tuple):
        _, key, *place = state
        return key.tobytes(), place
    return state.numpy().tobytes()  # PyTorch's
