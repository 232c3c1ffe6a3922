"""Where a lemma's own code runs: in this process, or in workers that notice a hang or a crash."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from time import process_time
from typing import Any

from kwikcheck.checks.engine.in_process import ThisProcess
from kwikcheck.checks.engine.session import Workers
from kwikcheck.checks.lemma.domains import Point
from kwikcheck.checks.lemma.search import Batch
from kwikcheck.checks.lemma.terms import Answer, Function, ask_each, in_words
from kwikcheck.errors import UsageError
from kwikcheck.runtime.guard import Fault, check_timeout, death_fault, guarded, load_guarded
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import Subject, locate
from kwikcheck.runtime.watchdog import WorkerDied, watchdog

_SHORTEST_TASK = 0.003  # seconds; less work than this is not worth sending to a further worker


class Runner(ExitStack):
    """It has workers only if `jobs` or `scheduler` is given. The answers are the same either way."""

    def __init__(
        self, jobs: int | None = None, scheduler: str | None = None, step_timeout: float = 30.0
    ) -> None:
        super().__init__()
        self.step_timeout = check_timeout(step_timeout)
        self._pool = self.enter_context(Pool(jobs, scheduler)) if jobs is not None or scheduler else None
        self._packed: dict[int, Subject] = {}
        self._seconds_a_call = math.inf

    @contextmanager
    def workers(self) -> Iterator[Workers]:
        """For the engine."""
        if self._pool:
            yield self._pool
            self._pool.settle()
        else:
            with ThisProcess() as here:
                yield here

    def require_sendable(self, function: Callable[..., Any]) -> None:
        if self._pool and id(function) not in self._packed:
            self._packed[id(function)] = locate(function, {}, "lemma's function")

    def perform(self, work: Callable[[], Answer]) -> Answer:
        if not self._pool:
            return work()
        with self._explaining_failures():
            (answer,) = self._pool.map(_perform, [(work, self.step_timeout)])
        return answer

    def each(
        self, ask: Callable[[Function, Point], Answer], function: Function, batch: Batch
    ) -> list[Answer]:
        """`ask(function, point)` at every point, in order."""
        if not (self._pool and batch.size):
            return ask_each(ask, function, batch)
        self.require_sendable(function.function)
        worthwhile = batch.size * self._seconds_a_call / _SHORTEST_TASK
        size = math.ceil(batch.size / max(int(min(worthwhile, self._pool.jobs)), 1))
        shared = ask, self._packed[id(function.function)], function.names, self.step_timeout
        tasks = ((*shared, piece) for piece in batch.pieces(size))
        answers: list[Answer] = []
        with self._explaining_failures(lambda call: batch.point(len(answers) + call)):
            for found, seconds in self._pool.map(_ask_in_worker, tasks):
                answers += found
                self._seconds_a_call = seconds / len(found)
        return answers

    @contextmanager
    def _explaining_failures(self, point_of: Callable[[int], Point] | None = None) -> Iterator[None]:
        try:
            yield
        except (Fault, WorkerDied) as failure:
            fault = failure if isinstance(failure, Fault) else death_fault(failure, self.step_timeout)
            where = f" The point was {in_words(point_of(fault.step - 1))}." if point_of and fault.step else ""
            raise UsageError(f"{replace(fault, step=None)}{where}") from None


def _ask_in_worker(task: tuple[Any, ...]) -> tuple[list[Any], float]:
    ask, packed, names, step_timeout, batch = task
    function, began = Function(load_guarded(packed, step_timeout), names), process_time()

    def watched(function: Function, point: Point) -> Any:
        watchdog.beat(watchdog.step + 1)
        return ask(function, point)

    with guarded(step_timeout):
        return ask_each(watched, function, batch), process_time() - began


def _perform(task: tuple[Callable[[], Answer], float]) -> Answer:
    work, step_timeout = task
    with guarded(step_timeout):
        return work()
