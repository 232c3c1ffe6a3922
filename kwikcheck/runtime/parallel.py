"""One ordered parallel map, over local worker processes or a Dask cluster."""

import pickle
import threading
import weakref
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable
from concurrent.futures import Future, wait
from itertools import islice
from typing import Any, Self, TypeVar

from kwikcheck.errors import UsageError
from kwikcheck.runtime.packing import ClusterPayload
from kwikcheck.runtime.pickling import dumps
from kwikcheck.runtime.serving import answer_in, import_all
from kwikcheck.runtime.surroundings import Surroundings
from kwikcheck.runtime.workers import Workers

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MOST_JOBS = 1024
_SETTLING_SECONDS = 0.3  # how long abandoned work may go on before its worker is killed


class _Visit:
    """One check on one Dask worker. Dask drops it once the caller has gone, which ends its children."""

    def __init__(self, surroundings: bytes, modules: tuple[str, ...]) -> None:
        self._arguments = surroundings, modules
        self._children: dict[int, Workers] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Visit, self._arguments

    def __sizeof__(self) -> int:
        return len(self._arguments[0])

    def perform(self, task: bytes) -> bytes:
        if (thread := threading.get_ident()) not in self._children:
            surroundings, modules = self._arguments
            self._children[thread] = Workers(1, pickle.loads(surroundings).on_this_machine(), modules)
            weakref.finalize(self, self._children[thread].close)
        return self._children[thread].submit(task).result()


class _Cluster:
    """Dask workers. Each hands its tasks to a child process, which can be watched, seeded and killed."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise UsageError('A scheduler needs Dask. In a clone, run: pip install ".[cluster]"') from error
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        self.jobs: int = sum(self._client.nthreads().values())
        if self.jobs == 0:
            self._client.close()
            raise UsageError(f"The Dask scheduler at {address} has no workers.")
        self._executor = self._client.get_executor(pure=False)

    def start(self, surroundings: Surroundings, modules: tuple[str, ...]) -> Self:
        self._payload, self._modules = ClusterPayload(surroundings), modules
        self._visit: Any = None
        return self

    def submit(self, task: bytes) -> Future[bytes]:
        if self._payload.pack_for(task) or self._visit is None:  # a child takes on its surroundings only once
            packed = pickle.dumps(self._payload.packed)
            self._visit = self._client.submit(_Visit, packed, self._modules, pure=False)
        future: Future[bytes] = self._executor.submit(_Visit.perform, self._visit, task)
        return future

    def stop(self, unwanted: Collection[Future[bytes]]) -> None:
        """The scheduler keeps tasks apart."""

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()


def _cores() -> int:
    import loky  # here, since every worker imports this module and none needs loky

    return int(loky.cpu_count())  # unlike os.cpu_count, it knows a container's limit


class Pool:
    """Worker processes for one check. Functions and items may be closures, or come from a notebook.

    They see the folder, the environment, `sys.path` and the user's modules as the caller has them.
    """

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs is not None and not 1 <= jobs <= MOST_JOBS:
            raise UsageError(f"jobs must be from 1 to {MOST_JOBS}, not {jobs}.")
        self._surroundings = Surroundings.here()
        self._cluster = _Cluster(scheduler) if scheduler else None
        self.jobs: int = self._cluster.jobs if self._cluster else jobs or _cores()
        self._workers: Workers | _Cluster | None = None
        self._abandoned: list[Future[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if workers := self._workers or self._cluster:
            workers.close()

    def settle(self) -> None:
        """Make sure that abandoned work cannot disturb what comes next."""
        abandoned, self._abandoned = self._abandoned, []
        if self._workers:
            self._workers.stop(wait(abandoned, timeout=_SETTLING_SECONDS).not_done)

    def preload(self, *modules: str) -> None:
        """Have the workers start importing these modules of kwikcheck, without waiting for them.

        If it comes before any work, later checks that name the same modules find them imported.
        """
        workers = self._started(modules)
        for _ in range(self.jobs):
            workers.submit(dumps((import_all, modules)))

    def map(
        self, function: Callable[[Item], Answer], items: Iterable[Item], ahead: int | None = None
    ) -> Generator[Answer, None, None]:
        """Answers in the order of `items`, which may be endless: only `ahead` of them are under way at once.

        Work lost with a killed worker is done again. A crash or a hang raises `WorkerDied`.
        """
        workers, waiting, ahead = self._started(()), iter(items), ahead or 4 * self.jobs
        running: deque[Future[bytes]] = deque()
        try:
            while True:
                for item in islice(waiting, ahead - len(running)):
                    running.append(workers.submit(dumps((function, item))))
                if not running:
                    return
                answer = answer_in(running[0].result())
                running.popleft()
                yield answer
        finally:
            under_way = [future for future in running if not future.cancel()]
            self._abandoned = [future for future in self._abandoned + under_way if not future.done()]

    def _started(self, modules: tuple[str, ...]) -> Workers | _Cluster:
        if self._workers is None:
            self._workers = (
                self._cluster.start(self._surroundings, modules)
                if self._cluster
                else Workers(self.jobs, self._surroundings, modules)
            )
        return self._workers
