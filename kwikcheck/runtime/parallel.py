"""One ordered parallel map, over local worker processes or a Dask cluster."""

import atexit
import multiprocessing
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future, wait
from importlib import import_module
from itertools import islice
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

import loky

from kwikcheck.errors import UsageError
from kwikcheck.runtime import watchdog

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MOST_JOBS = 1024
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_RETRIES = 2
_kept = threading.local()


class _Processes:
    """Local workers, kept warm from one call to the next."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._start()
        atexit.register(self.kill)

    def _start(self) -> None:
        self._folder = TemporaryDirectory(prefix="kwikcheck-", ignore_cleanup_errors=True)
        self._executor = loky.ProcessPoolExecutor(
            self.jobs,
            timeout=300,
            initializer=watchdog.install,
            initargs=(self._folder.name,),
            env=_ONE_THREAD,
        )

    def submit(self, function: Callable[[Item], Answer], item: Item) -> Future[Answer]:
        try:
            future: Future[Answer] = self._executor.submit(function, item)
        except BrokenExecutor as error:
            future = Future()
            future.set_exception(error)
        return future

    def kill(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self._folder.cleanup()

    def restart(self) -> watchdog.WorkerDied:
        death = watchdog.last_words(self._folder.name)
        self.kill()
        self._start()
        return death

    def release(self, unfinished: list[Future[Any]]) -> None:
        done, running = wait(unfinished, timeout=0.3)
        if running or any(isinstance(future.exception(), BrokenExecutor) for future in done):
            self.restart()

    def close(self) -> None:
        """They stay, for the next caller."""

    @classmethod
    def of_this_thread(cls, jobs: int) -> "_Processes":
        kept: _Processes | None = getattr(_kept, "processes", None)
        if kept is None or kept.jobs != jobs:
            if kept:
                kept.kill()
            kept = _kept.processes = cls(jobs)
        return kept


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

    def submit(self, function: Callable[[Item], Answer], item: Item) -> Future[Answer]:
        future: Future[Answer] = self._executor.submit(_in_child, (function, item))
        return future

    def restart(self) -> watchdog.WorkerDied:
        raise UsageError("The connection to the Dask cluster broke.")

    def release(self, unfinished: list[Future[Any]]) -> None:
        """The scheduler keeps tasks apart."""

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()


def _import_all(modules: tuple[str, ...]) -> None:
    for module in modules:
        import_module(module)


def _in_child(task: tuple[Callable[[Item], Answer], Item]) -> Answer:
    multiprocessing.current_process().daemon = (
        False  # Dask's workers are daemons, which may not have children
    )
    function, item = task
    with Pool(1) as pool:
        return next(pool.map(function, [item]))


class Pool:
    """Worker processes. Functions and items may be closures, or come from a notebook."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs is not None and not 1 <= jobs <= MOST_JOBS:
            raise UsageError(f"jobs must be from 1 to {MOST_JOBS}, not {jobs}.")
        self._workers = (
            _Cluster(scheduler) if scheduler else _Processes.of_this_thread(jobs or loky.cpu_count())
        )
        self.jobs = self._workers.jobs
        self._abandoned: list[Future[Any]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.settle()
        self._workers.close()

    def settle(self) -> None:
        """Make sure that abandoned work cannot disturb what comes next."""
        abandoned, self._abandoned = self._abandoned, []
        self._workers.release(abandoned)

    def preload(self, *modules: str) -> None:
        """Have the workers start importing, without waiting for them."""
        self._abandoned += [self._workers.submit(_import_all, modules) for _ in range(self.jobs)]

    def map(
        self, function: Callable[[Item], Answer], items: Iterable[Item], ahead: int | None = None
    ) -> Generator[Answer, None, None]:
        """Answers in the order of `items`, which may be endless: only `ahead` of them are under way at once.

        Work lost with a killed worker is done again. A crash or a hang raises `WorkerDied`.
        """
        waiting, ahead, retries = iter(items), ahead or 4 * self.jobs, _RETRIES
        running: deque[tuple[Item, Future[Answer]]] = deque()
        try:
            while True:
                for item in islice(waiting, ahead - len(running)):
                    running.append((item, self._workers.submit(function, item)))
                if not running:
                    return
                if isinstance(running[0][1].exception(), BrokenExecutor):
                    death = self._workers.restart()
                    self._abandoned.clear()
                    lost = [item for item, _ in running]
                    running.clear()
                    if death.cause or retries == 0:
                        raise death
                    retries -= 1
                    running.extend((item, self._workers.submit(function, item)) for item in lost)
                else:
                    retries = _RETRIES
                    yield running.popleft()[1].result()
        finally:
            self._abandoned = [future for future in self._abandoned if not future.done()]
            self._abandoned += [future for _, future in running]
