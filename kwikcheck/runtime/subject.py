"""The user's learner, agent or simulator, packed so that a worker on any machine can load it."""

import inspect
import io
import marshal
import os
import sys
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any
from uuid import uuid4

import cloudpickle

import kwikcheck
from kwikcheck.errors import UsageError, unknown

PACKAGE = str(Path(kwikcheck.__file__).parent) + os.sep
_INSTALLED = (PACKAGE, "<frozen", *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))
_imported_by_subjects: set[str] = set()


def is_users(file: str | None) -> bool:
    return file is not None and not file.startswith(_INSTALLED) and "site-packages" not in file


@dataclass(frozen=True)
class Subject:
    name: str
    reference: str | None  # as the user would type it
    target: str | None = None  # "module:NAME", or "/path/file.py:NAME" when `content` is that file
    content: bytes | None = field(
        default=None, repr=False
    )  # a file's text, or a pickle if there is no target
    folder: str = field(default_factory=os.getcwd)
    import_path: tuple[str, ...] = field(default_factory=lambda: tuple(sys.path), repr=False)
    token: str = field(default_factory=lambda: uuid4().hex)  # so that no check sees an earlier one's state

    def load(self) -> Any:
        """Import it. This runs the user's code, so it belongs in a worker, under `guarded`."""
        return _load(self)

    def __hash__(self) -> int:
        return hash(self.token)


def locate(given: Any, built_in: Mapping[str, str], what: str, folder: str | None = None) -> Subject:
    """`given` is an object, a built-in's name, "FILE.py:NAME" or "package.module:NAME"."""
    if isinstance(given, Subject):
        return given
    if not isinstance(given, str):
        return _pack(given, what)
    if given in built_in:
        return Subject(given, given, built_in[given])
    place, colon, name = given.rpartition(":")
    if given.endswith(".py"):
        raise UsageError(f"Name the {what} in that file: {given}:NAME.")
    if not colon:
        raise unknown(what, given, built_in)
    folder = folder or os.getcwd()
    if not place.endswith(".py"):
        return Subject(name, given, given, folder=folder)
    path = Path(folder, place).resolve()
    try:
        return Subject(name, given, f"{path}:{name}", path.read_bytes(), folder)
    except OSError as error:
        raise UsageError(f"Cannot read {place}: {error.strerror}.") from error


class _PicklerKeepingLines(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle drops the file names of code, without which an error could not name the user's line."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):
            return marshal.loads, (marshal.dumps(thing),)
        return super().reducer_override(thing)


def _pack(thing: Any, what: str) -> Subject:
    named = thing if hasattr(thing, "__qualname__") else getattr(thing, "func", type(thing))
    module = inspect.getmodule(named)
    file = getattr(module, "__file__", None)
    # By value, what is checked is the object in hand, even if its file has changed or cannot be imported.
    content = io.BytesIO()
    by_value = module if module and is_users(file) else None
    try:
        if by_value:
            cloudpickle.register_pickle_by_value(by_value)
        _PicklerKeepingLines(content).dump(thing)
    except Exception as error:
        raise UsageError(f"The {what} cannot be sent to a worker process: {error}.") from error
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(by_value)
    name = getattr(named, "__name__", what)
    reference = None
    if module and file and getattr(module, name, None) is thing:
        reference = f"{os.path.relpath(file) if by_value else module.__name__}:{name}"
    return Subject(name, reference, content=content.getvalue())


@lru_cache(maxsize=4)
def _load(subject: Subject) -> Any:
    # A warm worker may hold the user's helper modules as they were before an edit.
    while _imported_by_subjects:
        sys.modules.pop(_imported_by_subjects.pop(), None)
    before = set(sys.modules)
    with suppress(OSError):  # the folder need not exist on a cluster
        os.chdir(subject.folder)
    sys.path[:] = dict.fromkeys([*subject.import_path, *sys.path, subject.folder])
    try:
        return _import(subject)
    finally:
        fresh = set(sys.modules) - before
        _imported_by_subjects.update(n for n in fresh if is_users(getattr(sys.modules[n], "__file__", None)))


def _import(subject: Subject) -> Any:
    if subject.target is None:
        return cloudpickle.loads(subject.content)
    place, _, name = subject.target.rpartition(":")
    if subject.content is None:
        module = import_module(place)
    else:
        module = ModuleType(f"kwikcheck_subject_{Path(place).stem}")
        module.__file__ = place
        sys.modules[module.__name__] = module
        sys.path.insert(0, str(Path(place).parent))
        exec(compile(subject.content, place, "exec"), vars(module))
    if not hasattr(module, name):
        raise unknown(
            f"name in {Path(place).name}:", name, [n for n in vars(module) if not n.startswith("_")]
        )
    return getattr(module, name)
