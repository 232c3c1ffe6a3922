"""Running the user's code: seeded, watched, and with any failure traced to the user's own line."""

import inspect
import linecache
import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from kwikcheck.errors import UsageError
from kwikcheck.runtime import blame
from kwikcheck.runtime.paths import PACKAGE, is_users, shown, without_paths
from kwikcheck.runtime.subject import Subject
from kwikcheck.runtime.surroundings import this_worker
from kwikcheck.runtime.watchdog import WorkerDied, watchdog

_MESSAGE_KEPT, _OUTPUT_KEPT = 500, 2000
IMPORT_TIMEOUT = 20.0  # the least time allowed for an import, whatever the step timeout


@dataclass
class Fault(Exception):
    """The user's code broke the contract, raised, crashed or hung. It holds no absolute path."""

    cause: str
    step: int | None = None
    file: str | None = None
    line: int | None = None
    code: str | None = None
    output: str = ""

    def __post_init__(self) -> None:
        folder = this_worker.folder or os.getcwd()
        self.cause, self.file = without_paths(self.cause, folder), self.file and shown(self.file, folder)
        self.code = self.code and without_paths(self.code, folder)
        self.output = without_paths(self.output, folder)[-_OUTPUT_KEPT:]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Fault, astuple(self)

    def __str__(self) -> str:
        step = f" at step {self.step}" if self.step else ""
        place = f" ({self.file}, line {self.line})" if self.file else ""
        return f"{self.cause}{step}{place}."


def _fault(cause: str, step: int | None, frames: list[tuple[str, int]]) -> Fault:
    """`frames` are innermost first. The user's own is blamed, and an installed learner's for want of one."""
    own = [frame for frame in frames if is_users(frame[0]) and not frame[0].startswith("<string")]
    installed = [frame for frame in frames if not frame[0].startswith((PACKAGE, "<"))]
    file, line = (own or installed[-1:] or [("", 0)])[0]
    linecache.checkcache(file)
    code = linecache.getline(file, line).strip()
    return Fault(cause, step or None, file or None, line or None, code or None, watchdog.output())


def breach(cause: str, step: int | None, culprit: Any) -> Fault:
    """A broken contract, laid at the definition of `culprit`, a function or a class."""
    function = culprit.__init__ if inspect.isclass(culprit) else culprit
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    return _fault(cause, step, [(code.co_filename, code.co_firstlineno)] if code else [])


def death_fault(death: WorkerDied, timeout: float) -> Fault:
    if death.cause is None:
        cause = (
            "The process running the code ended abruptly three times (os._exit, a kill, or lack of memory)"
        )
    elif death.cause.startswith("Timeout"):
        cause = f"A call hung: it ran past the step timeout of {timeout:g} s"
    else:
        cause = f"The code crashed its process: {death.cause.removeprefix('Fatal Python error: ')}"
    return _fault(cause, death.step, [frame for frame in death.frames if is_users(frame[0])])


def _explain(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"The code called sys.exit({error.code!r})"
    if isinstance(error, AttributeError) and type(error.obj).__name__ == "Spec":
        hint = "; spec.eps comes with --protocol kwik" if error.name == "eps" else ""
        names = ", ".join(vars(error.obj))
        return f"AttributeError: spec has no {error.name!r} in this family, only {names}{hint}"
    message = error.msg if isinstance(error, SyntaxError) else str(error)[: 10 * _MESSAGE_KEPT]
    message = without_paths(message, this_worker.folder or os.getcwd())[:_MESSAGE_KEPT]
    return f"{type(error).__name__}: {message}".rstrip(": .")


@contextmanager
def guarded(timeout: float) -> Iterator[None]:
    """Turn whatever the subject's code raises into a `Fault`. Call `watchdog.beat(step)` before each call.

    An exception that never passed through the subject's code is ours, and is raised as it is.
    """
    with watchdog.watching(timeout):
        try:
            yield
        except (Fault, UsageError):
            raise
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and not watchdog.step:
                raise
            frames = blame.subjects_frames(error)
            if frames is None:
                raise
            raise _fault(_explain(error), watchdog.step, frames) from None


def load_guarded(subject: Subject, step_timeout: float) -> Any:
    if subject.token in this_worker.loaded:
        return subject.load()
    with guarded(max(step_timeout, IMPORT_TIMEOUT)):
        return subject.load()


def run_generators(seed: int, run: int) -> tuple[np.random.Generator, np.random.Generator]:
    """Independent generators for the world and for the user's code, whose global ones are seeded too."""
    world, own = _generator(seed, run, 0), _generator(seed, run, 1)
    shared = int(own.bit_generator.random_raw())
    np.random.seed(shared >> 32)
    random.seed(shared)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(shared)
    return world, own


def _generator(seed: int, run: int, stream: int) -> np.random.Generator:
    """`default_rng((seed, run, stream))`, without its slow conversion of each number to 32-bit words."""
    key = (seed, run, stream)
    fits = 0 <= seed < 2**32 and 0 <= run < 2**32
    return np.random.Generator(np.random.PCG64(np.array(key, np.uint32) if fits else key))


def check_timeout(timeout: float) -> float:
    if not 0 < timeout <= 1e6:
        raise UsageError(f"The step timeout must be from 0 to 1e6 seconds, not {timeout}.")
    return timeout
