"""Processes that need the same kernel take turns, so that one compiles it and the others load it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from time import monotonic, sleep

_PAUSE, _LONGEST_WAIT = 0.01, 20.0  # seconds; the process whose turn it is may have been suspended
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
            with suppress(OSError):
                file = held.enter_context(lock.open("a"))
                held.callback(_release, file.fileno())
                give_up = monotonic() + _LONGEST_WAIT
                while not _is_taken(file.fileno()) and monotonic() < give_up:
                    while _other_work:
                        _other_work.pop()()
                    sleep(_PAUSE)
        yield


def _is_taken(descriptor: int) -> bool:
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _release(descriptor: int) -> None:
    """Closing the file would not do, if a child that was forked meanwhile has it open too."""
    import fcntl

    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_UN)
