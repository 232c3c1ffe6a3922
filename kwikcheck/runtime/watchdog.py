"""Lets a worker process say where it crashed or hung, and keeps what it prints off the terminal.

faulthandler does the watching from a C thread, so a hang is caught even while it holds the interpreter.
"""

import faulthandler
import mmap
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

_OUTPUT_READ = 20_000
_ESCAPE = re.compile(r"\\(x[89a-f][0-9a-f]|u(?!00)[0-9a-f]{4}|U000[1-9a-f][0-9a-f]{4})")
_GRACE = 0.1  # restarting the timer is slow, so it runs this share longer and is restarted that often


@dataclass
class WorkerDied(Exception):
    """A worker process ended while it had work."""

    cause: str | None  # faulthandler's first line, if it wrote one
    frames: list[tuple[str, int]]  # innermost first
    step: int

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return WorkerDied, (self.cause, self.frames, self.step)


class _Watchdog:
    """Does nothing until `install` has made this process a worker."""

    def __init__(self) -> None:
        self._notes: Path | None = None
        self._step = memoryview(bytearray(8)).cast("q")
        self._timeout = 0.0
        self._restart_at = float("inf")

    def install(self, folder: str) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
        self._notes = Path(folder, str(os.getpid()))
        self._trace = self._notes.with_suffix(".trace").open("w")
        faulthandler.enable(self._trace, all_threads=False)
        self._notes.with_suffix(".step").write_bytes(bytes(8))
        with self._notes.with_suffix(".step").open("r+b") as file:
            self._step = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")
        with self._notes.with_suffix(".out").open("ab") as output, open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)

    @contextmanager
    def watching(self, timeout: float) -> Iterator[None]:
        """End the process if `timeout` seconds pass between two beats. An outer watch goes on afterwards."""
        outer = self._timeout, self.step if self._timeout else 0
        if self._notes and not self._timeout:
            os.ftruncate(1, 0)
        self._watch(timeout, 0)
        try:
            yield
        finally:
            self._watch(*outer)

    def _watch(self, timeout: float, step: int) -> None:
        """A timeout of 0 stops the timer."""
        if self._notes:
            self._timeout, self._restart_at = timeout, 0.0 if timeout else float("inf")
            faulthandler.cancel_dump_traceback_later()
        self.beat(step)

    def beat(self, step: int) -> float:
        """Note that `step` is under way, and give the time."""
        self._step[0] = step
        now = monotonic()
        if now > self._restart_at:
            self._restart_at = now + _GRACE * self._timeout
            faulthandler.dump_traceback_later((1 + _GRACE) * self._timeout, file=self._trace, exit=True)
        return now

    @property
    def step(self) -> int:
        return self._step[0]

    def output(self) -> str:
        if not self._notes:
            return ""
        with suppress(OSError, ValueError):  # the user's code may have closed it
            sys.stdout.flush()
        return self._notes.with_suffix(".out").read_bytes()[-_OUTPUT_READ:].decode(errors="replace")


watchdog = _Watchdog()


def last_words(folder: str, pid: int | None) -> WorkerDied:
    """What a worker left behind."""
    try:
        text = Path(folder, f"{pid}.trace").read_text(errors="replace")
        step = int.from_bytes(Path(folder, f"{pid}.step").read_bytes(), sys.byteorder)
    except OSError:
        return WorkerDied(None, [], 0)
    frames = [(_unescaped(file), int(line)) for file, line in re.findall(r'File "(.*)", line (\d+)', text)]
    return WorkerDied(text.partition("\n")[0] or None, frames, step)


def _unescaped(file: str) -> str:
    """faulthandler escapes what is not ASCII, but not a backslash, and Windows paths are full of those."""
    return file if os.path.exists(file) else _ESCAPE.sub(lambda escape: chr(int(escape[1][1:], 16)), file)
