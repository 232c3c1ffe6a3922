"""Running a check in the caller's own process, for code that is quick and need not be watched."""

import random
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any, Self

import numpy as np


class ThisProcess(ExitStack):
    """In place of a pool of workers. Runs seed the global generators, so these are put back at the end."""

    jobs = 1

    def __enter__(self) -> Self:
        self.callback(random.setstate, random.getstate())
        self.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            self.enter_context(torch.random.fork_rng())
        return self

    def map(self, function: Any, items: Iterable[Any], ahead: int | None = None) -> Iterator[Any]:
        """It reads items as far ahead of their answers as a pool does, and so gets the same tasks."""
        waiting: deque[Any] = deque()
        for item in items:
            waiting.append(item)
            if len(waiting) >= (ahead or 1):
                yield function(waiting.popleft())
        yield from map(function, waiting)

    def settle(self) -> None:
        """No work is ever left under way."""
