"""One ordered parallel map, over local worker processes or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from itertools import islice
from typing import Self, TypeVar

import loky

from kwikcheck.errors import UsageError

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Pool:
    """Worker processes. Functions and items may be closures, or come from a notebook."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError(f"jobs must be at least 1, not {jobs}.")
        self.jobs: int = jobs or loky.cpu_count()
        self._executor: Executor = loky.get_reusable_executor(self.jobs, env=_ONE_THREAD)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def map(self, function: Callable[[Item], Answer], items: Iterable[Item]) -> Generator[Answer, None, None]:
        """Answers in the order of `items`, which are read only a little ahead and may be endless."""
        waiting = iter(items)
        running: deque[Future[Answer]] = deque()
        while True:
            running.extend(
                self._executor.submit(function, item)
                for item in islice(waiting, 4 * self.jobs - len(running))
            )
            if not running:
                return
            yield running.popleft().result()
