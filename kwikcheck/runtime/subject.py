"""The user's learner, agent or simulator, packed so that a worker on any machine can load it."""

import inspect
import os
import pickle
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any
from uuid import uuid4

from kwikcheck.errors import UsageError, unknown
from kwikcheck.runtime.importing import users_imports
from kwikcheck.runtime.paths import is_users, relative
from kwikcheck.runtime.pickling import cannot_run_again, dumps
from kwikcheck.runtime.surroundings import this_worker


@dataclass(frozen=True)
class Subject:
    name: str
    reference: str | None  # as the user would type it in the current folder
    target: str | None = None  # "module:NAME", or "/path/file.py:NAME" when `content` is that file
    content: bytes | None = field(
        default=None, repr=False
    )  # a file's text, or a pickle if there is no target
    folder: str = field(default_factory=os.getcwd)  # where its code runs
    module: str = ""  # the one that defines it, unless it was named by its file
    token: str = field(default_factory=lambda: uuid4().hex)

    def load(self) -> Any:
        """Import it. This runs the user's code, so it belongs in a worker, under `guarded`.

        A worker loads it once. Any other process keeps none of its modules, unless inside `users_imports`.
        """
        if this_worker.folder is None:
            return self._import()
        if self.token not in this_worker.loaded:
            if self.folder != this_worker.folder:
                with suppress(OSError):  # the folder need not exist on a cluster
                    os.chdir(self.folder)
            this_worker.loaded[self.token] = self._import()
        return this_worker.loaded[self.token]

    def _import(self) -> Any:
        with users_imports() as finder:
            if self.folder not in sys.path:
                sys.path.append(self.folder)
            finder.hold(self.module)
            if self.target is None:
                return pickle.loads(self.content or b"")
            place, _, name = self.target.rpartition(":")
            module = import_module(place) if self.content is None else finder.import_file(place, self.content)
            if not hasattr(module, name):
                names = [each for each in vars(module) if not each.startswith("_")]
                raise unknown(f"name in {Path(place).name}:", name, names)
            return getattr(module, name)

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
    folder = os.path.abspath(folder or os.getcwd())
    if not place.endswith(".py"):
        if hasattr(module := sys.modules.get(place), name) and module and cannot_run_again(module):
            return Subject(name, given, content=_pickled(getattr(module, name), what), folder=folder)
        return Subject(name, given, given, folder=folder, module=place)
    typed = Path(folder, os.path.expanduser(place))
    path = typed.resolve()
    # A link inside the project keeps its own name, so that a copy of the project follows its own link.
    inside = typed.is_relative_to(os.getcwd()) and ".." not in typed.parts
    reference = f"{relative(typed if inside else path)}:{name}"
    try:
        return Subject(name, reference, f"{path}:{name}", path.read_bytes(), folder)
    except OSError as error:
        raise UsageError(f"Cannot read {place}: {error.strerror}.") from error


def _pack(thing: Any, what: str) -> Subject:
    named = thing if hasattr(thing, "__qualname__") else getattr(thing, "func", type(thing))
    module = inspect.getmodule(named)
    name, home = getattr(named, "__name__", what), module.__name__ if module else ""
    return Subject(name, reference_to(thing), content=_pickled(thing, what), module=home)


def reference_to(thing: Any) -> str | None:
    """What `locate` would take for a class or a function, if a file defines it at its top level."""
    module, name = inspect.getmodule(thing), getattr(thing, "__name__", "")
    file = getattr(module, "__file__", None)
    if not (module and file and getattr(module, name, None) is thing):
        return None
    return f"{relative(os.path.abspath(file)) if is_users(file) else module.__name__}:{name}"


def _pickled(thing: Any, what: str) -> bytes:
    try:
        return dumps(thing)
    except Exception as error:
        raise UsageError(f"The {what} cannot be sent to a worker process: {error}.") from error
