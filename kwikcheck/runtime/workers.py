"""The worker processes of one check, on one machine. They never serve another check."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Collection
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue

from kwikcheck.runtime import template
from kwikcheck.runtime.serving import Channel, Reply
from kwikcheck.runtime.surroundings import Surroundings
from kwikcheck.runtime.watchdog import WorkerDied, last_words

_RETRIES = 2


class _Forked:
    def __init__(self, line: socket.socket) -> None:
        self._line, self.channel = line, Channel(line.makefile("rb"), line.makefile("wb"))
        self.pid: int | None = None

    def kill(self) -> None:
        with suppress(OSError):
            if self.pid:
                os.killpg(self.pid, signal.SIGKILL)
        with suppress(OSError):
            self._line.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.channel.close()
        self._line.close()


class _Spawned:
    def __init__(self, scratch: str, surroundings: Surroundings) -> None:
        entry = "kwikcheck.runtime.serving:serve_on_standard_streams"
        self._process = subprocess.Popen(
            template.python_command(entry, (scratch, os.getpid()), surroundings),
            env=surroundings.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self.channel = Channel(self._process.stdout, self._process.stdin)
        self.pid: int | None = None

    def kill(self) -> None:
        import psutil

        with suppress(psutil.Error):
            for child in psutil.Process(self._process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        self._process.kill()

    def close(self) -> None:
        self.channel.close()
        self._process.wait()


_Worker = _Forked | _Spawned


class Workers:
    """Each has a thread here, which hands it tasks. Tasks and outcomes are pickles."""

    def __init__(self, jobs: int, surroundings: Surroundings, modules: tuple[str, ...]) -> None:
        self._surroundings = surroundings
        self._template = (
            template.Template.of_this_thread(modules, surroundings) if template.CAN_FORK else None
        )
        self._scratch = tempfile.mkdtemp(prefix="kwikcheck-")
        self._tasks: SimpleQueue[tuple[bytes, Future[bytes]] | None] = SimpleQueue()
        self._imported: dict[str, None] = {}
        self._lock, self._copying = threading.Lock(), threading.Lock()
        self._living: dict[_Worker, Future[bytes] | None] = {}  # with the task of each
        self._unwanted: set[Future[bytes]] = set()
        self._closed = False
        self._threads = [threading.Thread(target=self._attend, daemon=True) for _ in range(jobs)]
        for thread in self._threads:
            thread.start()

    def submit(self, task: bytes) -> Future[bytes]:
        future: Future[bytes] = Future()
        self._tasks.put((task, future))
        return future

    def stop(self, unwanted: Collection[Future[bytes]]) -> None:
        """Kill the workers that are at these tasks."""
        with self._lock:
            self._unwanted.update(unwanted)
            for worker, future in self._living.items():
                if future in unwanted:
                    worker.kill()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._living:
                worker.kill()
        try:
            for _ in self._threads:
                self._tasks.put(None)
            for thread in self._threads:
                thread.join()
        finally:
            if self._template:
                self._template.release(self._scratch, self._imported)
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _attend(self) -> None:
        worker = None
        with suppress(OSError, WorkerDied):  # the first task will try again, and say why it failed
            worker = self._start(None)
        while job := self._tasks.get():
            task, future = job
            if future.set_running_or_notify_cancel():
                worker = self._perform(worker, task, future)
        if worker:
            self._bury(worker)

    def _perform(self, worker: _Worker | None, task: bytes, future: Future[bytes]) -> _Worker | None:
        """Settle `future`, and give the worker if it lives. One that dies without a word is tried again."""
        for retries in range(_RETRIES, -1, -1):
            try:
                worker = worker or self._start(future)
                future.set_result(self._ask(worker, task, future))
                return worker
            except BaseException as error:
                if worker:
                    self._bury(worker)
                worker = None
                unexplained = isinstance(error, WorkerDied) and error.cause is None
                if not (retries and (unexplained or isinstance(error, ChildProcessError))):
                    future.set_exception(error)
                    break
        return None

    def _start(self, future: Future[bytes] | None) -> _Worker:
        with self._lock:
            self._require_wanted(future)
            worker = (
                _Forked(self._template.fork(self._scratch, self._surroundings))
                if self._template
                else _Spawned(self._scratch, self._surroundings)
            )
            self._living[worker] = future
        return worker

    def _ask(self, worker: _Worker, task: bytes, future: Future[bytes]) -> bytes:
        with self._lock:
            self._require_wanted(future)
            self._living[worker] = future
        try:
            if worker.pid is None:
                worker.pid = worker.channel.receive()
                worker.channel.send(replace(self._surroundings, copies={}))
            worker.channel.send(task)
            while not isinstance(message := worker.channel.receive(), Reply):
                with self._copying:
                    copy = self._surroundings.copy(message)
                worker.channel.send(copy)
        except (EOFError, OSError):
            if worker.pid is None:  # none of the user's code has run in it
                raise ChildProcessError("A worker process could not start.") from None
            raise last_words(self._scratch, worker.pid) from None
        with self._lock:
            self._living[worker] = None
            self._imported.update(dict.fromkeys(message.imported))
        return message.outcome

    def _require_wanted(self, future: Future[bytes] | None) -> None:
        if self._closed or future in self._unwanted:
            raise WorkerDied("Stopped", [], 0)

    def _bury(self, worker: _Worker) -> None:
        with self._lock:
            del self._living[worker]
        worker.kill()
        worker.close()
