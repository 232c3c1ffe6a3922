"""A worker's side of its conversation with the caller.

The worker says its process id, and is sent the surroundings. It then answers one task at a time, and
meanwhile may ask for a copy of one of the user's modules, by name.
"""

import os
import pickle
import shutil
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import IO, Any

from kwikcheck.runtime.garbage import uncollected
from kwikcheck.runtime.importing import Copy
from kwikcheck.runtime.pickling import dumps
from kwikcheck.runtime.watchdog import watchdog


@dataclass(frozen=True)
class Channel:
    reader: IO[bytes]
    writer: IO[bytes]

    def send(self, message: object) -> None:
        pickle.dump(message, self.writer, pickle.HIGHEST_PROTOCOL)
        self.writer.flush()

    def receive(self) -> Any:
        try:
            return pickle.load(self.reader)
        except pickle.UnpicklingError:  # the sender died in mid-message
            raise EOFError from None

    def close(self) -> None:
        for file in (self.reader, self.writer):
            with suppress(OSError):
                file.close()


@dataclass(frozen=True)
class Reply:
    outcome: bytes  # for `answer_in`
    imported: list[str]  # the modules that are new since the last reply


class WorkerTraceback(Exception):
    """Shown as the cause of an exception that a worker raised."""


def answer_in(outcome: bytes) -> Any:
    with uncollected():
        answer, trace = pickle.loads(outcome)
    if trace is not None:
        raise answer from WorkerTraceback(f"\n{trace}")
    return answer


def import_all(modules: tuple[str, ...]) -> None:
    for module in modules:
        import_module(module)


def disconnect_in_forks(descriptors: Callable[[], list[int]]) -> None:
    """A fork that kept one of these open would hide this process's death from the other end."""

    def disconnect() -> None:
        with open(os.devnull, "r+b") as nothing:
            for descriptor in descriptors():
                os.dup2(nothing.fileno(), descriptor, inheritable=False)

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=disconnect)


def serve(channel: Channel, scratch: str) -> None:
    """Answer tasks until the caller hangs up."""
    disconnect_in_forks(lambda: [channel.reader.fileno(), channel.writer.fileno()])
    try:
        watchdog.install(scratch)
    except FileNotFoundError:  # the check ended before this worker could start
        return
    pid, known = os.getpid(), set(sys.modules)
    turn = threading.Lock()  # free only during a task, so that the user's threads cannot talk over this one

    def fetch(name: str) -> Copy | None:
        if os.getpid() != pid:
            return None
        with turn:
            channel.send(name)
            copy: Copy | None = channel.receive()
            return copy

    with suppress(EOFError, OSError):
        turn.acquire()
        channel.send(pid)
        finder = channel.receive().adopt(scratch, fetch)
        while True:
            task = channel.receive()
            turn.release()
            outcome = _perform(task, finder.from_files)
            turn.acquire()
            imported = (
                [] if len(sys.modules) == len(known) else [n for n in list(sys.modules) if n not in known]
            )
            known.update(imported)
            channel.send(Reply(outcome, imported))


def _perform(task: bytes, unknown_to_caller: set[str]) -> bytes:
    def pickled(thing: Any, trace: str | None) -> bytes:
        return dumps((thing, trace), by_value=lambda module: module.__name__ in unknown_to_caller)

    try:
        function, item = pickle.loads(task)
        return pickled(function(item), None)
    except BaseException as error:
        trace = traceback.format_exc()
        try:
            pickle.loads(outcome := pickled(error, trace))
        except Exception:
            return pickled(RuntimeError(repr(error)), trace)
        return outcome


def serve_on_standard_streams(scratch: str, caller: int) -> None:
    """For a worker that was spawned. It has no template to end it, so it watches the caller itself."""
    import psutil

    def end_with_caller() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(caller)
            while process.status() != psutil.STATUS_ZOMBIE and not stopped.wait(0.2):
                pass
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)

    stopped = threading.Event()
    watcher = threading.Thread(target=end_with_caller)
    watcher.start()
    try:
        serve(Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")), scratch)
    finally:
        stopped.set()
        watcher.join()
