"""Whether an exception is the subject's or ours.

It is the subject's if it passed through the subject's code, whatever that went on to call. That code is the
user's files, whatever runs while a subject loads, a loaded subject's definitions, and the methods of any
learner or agent. Everything else is ours, wherever it lives.
"""

import gc
import re
import sys
import traceback
from types import FrameType, FunctionType
from typing import Any

from kwikcheck.runtime.paths import is_users
from kwikcheck.runtime.subject import Subject
from kwikcheck.runtime.surroundings import this_worker

# Python refuses such a call in the caller's frame, and names what was called.
_REFUSED_CALL = re.compile(
    r"(\S+)\(\) (?:takes|missing|got) .*|Can't instantiate abstract class (\w+) .*"
    r"|'(\w+)' object is not callable"
)


def subjects_frames(error: BaseException) -> list[tuple[str, int]] | None:
    """The files and lines to choose the culprit from, innermost first, or None if the error is ours."""
    # The first frame is the guard's own, and the next is that of the code that does the checking.
    frames = list(traceback.walk_tb(error.__traceback__))[1:]
    checker = _subpackage(frames[0][0].f_globals.get("__name__")) if frames else ""
    for depth, (frame, _) in enumerate(frames):
        if _runs_subject(frame, checker):
            places = [(each.f_code.co_filename, line) for each, line in reversed(frames[depth:])]
            if isinstance(error, SyntaxError) and error.filename and error.lineno:
                places.insert(0, (error.filename, error.lineno))
            return places
    if isinstance(error, TypeError) and (refusal := _REFUSED_CALL.fullmatch(str(error))):
        return _definition(next(filter(None, refusal.groups())), checker)
    # A compiler's frames hold none of the code that it refuses.
    place = getattr(error, "loc", None) if type(error).__module__.startswith("numba.") else None
    file = getattr(place, "filename", None)
    return [(file, place.line)] if place and is_users(file) and file.endswith(".py") else None


def _runs_subject(frame: FrameType, checker: str) -> bool:
    code = frame.f_code
    is_users_file = is_users(code.co_filename) and not code.co_filename.startswith("<string")
    if is_users_file or code is Subject.load.__code__:
        return True
    owner = frame.f_locals.get("self")
    return _is_subjects_module(frame.f_globals.get("__name__")) or _is_player(type(owner), checker)


def _is_player(kind: type, checker: str) -> bool:
    """Whether it is a learner or an agent, other than a wrapper of the checker's."""
    plays = hasattr(kind, "update") and (hasattr(kind, "predict") or hasattr(kind, "act"))
    return plays and _subpackage(kind.__module__) != checker


def _is_subjects_module(name: Any) -> bool:
    """Whether it defines a loaded subject. For one from another library, that is the whole library."""
    for loaded in this_worker.loaded.values():
        home = str(getattr(getattr(loaded, "func", loaded), "__module__", "builtins"))
        library = home.partition(".")[0]
        if library in sys.stdlib_module_names or library == "hypothesis":  # a list of worlds, or a strategy
            continue
        if name == home or str(name).partition(".")[0] == library != "kwikcheck":
            return True
    return False


def _definition(name: str, checker: str) -> list[tuple[str, int]] | None:
    """Where the subject defines the function or class of this qualified name, if it does."""
    owner = name.rpartition(".")[0]
    for thing in gc.get_objects():
        if type(thing) is FunctionType and thing.__qualname__ == name:
            if is_users(thing.__globals__.get("__file__")) or _is_subjects_module(thing.__module__):
                return [(thing.__code__.co_filename, thing.__code__.co_firstlineno)]
        elif issubclass(type(thing), type) and thing.__qualname__ in (name, owner):
            in_users_file = is_users(getattr(sys.modules.get(thing.__module__), "__file__", None))
            if in_users_file or _is_subjects_module(thing.__module__) or _is_player(thing, checker):
                code = getattr(vars(thing).get(name.rpartition(".")[2]), "__code__", None)
                return [(code.co_filename, code.co_firstlineno)] if code else []
    return None


def _subpackage(module: Any) -> str:
    return ".".join(str(module).split(".")[:2])
