"""Running the user's code: seeded, watched, and with any failure traced to the user's own line."""

import inspect
import linecache
import os
import random
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from kwikcheck.errors import UsageError
from kwikcheck.runtime.subject import PACKAGE, Subject, is_users
from kwikcheck.runtime.watchdog import WorkerDied, watchdog

_HARNESS = (os.path.join(PACKAGE, "checks", "learner"), os.path.join(PACKAGE, "worlds", "families"))
IMPORT_TIMEOUT = 20.0  # the least time allowed for an import, whatever the step timeout


@dataclass
class Fault(Exception):
    """The user's code broke the contract, raised, crashed or hung."""

    cause: str
    step: int | None = None
    file: str | None = None
    line: int | None = None
    code: str | None = None
    output: str = ""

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
    message = error.msg if isinstance(error, SyntaxError) else str(error)[:500]
    return f"{type(error).__name__}: {message}".rstrip(": .")


@contextmanager
def guarded(timeout: float) -> Iterator[None]:
    """Turn whatever the user's code raises into a `Fault`. Call `watchdog.beat(step)` before each call."""
    with watchdog.watching(timeout):
        try:
            yield
        except (Fault, UsageError):
            raise
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and not watchdog.step:
                raise
            frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)][
                ::-1
            ]
            if frames[0][0].startswith(_HARNESS) and not isinstance(error, TypeError):
                raise  # ours; a call with the wrong arguments, though, fails in the caller's frame
            if isinstance(error, SyntaxError) and error.filename and error.lineno:
                frames.insert(0, (error.filename, error.lineno))
            outside = [frame for frame in frames if frame[0] != contextmanager.__code__.co_filename]
            raise _fault(_explain(error), watchdog.step, outside) from None


@lru_cache(maxsize=2)
def load_guarded(subject: Subject, step_timeout: float) -> Any:
    with guarded(max(step_timeout, IMPORT_TIMEOUT)):
        return subject.load()


def run_generators(seed: int, run: int) -> tuple[np.random.Generator, np.random.Generator]:
    """Independent generators for the world and for the user's code, whose global ones are seeded too."""
    world, own = np.random.default_rng((seed, run, 0)), np.random.default_rng((seed, run, 1))
    shared = int(own.bit_generator.random_raw())
    np.random.seed(shared >> 32)
    random.seed(shared)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(shared)
    return world, own


def check_timeout(timeout: float) -> float:
    if not 0 < timeout <= 1e6:
        raise UsageError(f"The step timeout must be from 0 to 1e6 seconds, not {timeout}.")
    return timeout
