"""Processes that need the same kernel take turns, so that one compiles it and the others load it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_other_work: list[Callable[[], object]] = []


@contextmanager
def while_waiting(work: Callable[[], object]) -> Iterator[None]:
    """If this block has to wait for a turn, it first does that work, once."""
    _other_work.append(work)
    try:
        yield
    finally:
        _other_work.clear()


@contextmanager
def turn(lock: Path | None) -> Iterator[None]:
    """Where no file can be locked, every process goes ahead."""
    with ExitStack() as held:
        if lock and sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                file = held.enter_context(lock.open("a"))
                held.callback(_release, file.fileno())
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    while _other_work:
                        _other_work.pop()()
                    fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _release(descriptor: int) -> None:
    """Closing the file would not do, if a child that was forked meanwhile has it open too."""
    import fcntl

    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_UN)
