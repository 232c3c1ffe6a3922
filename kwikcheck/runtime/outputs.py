"""Which files may be written. Everything that writes one asks here, and commands ask before they work."""

import os
import stat
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from itertools import combinations
from pathlib import Path
from typing import ParamSpec, TypeVar

from kwikcheck.errors import UsageError

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")

_LONGEST_NAME = 255  # bytes, on all common file systems
_ANY_WRITER = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_STREAMS = ("standard input", "standard output", "standard error")
_inputs_by_result: dict[int, list[Path]] = {}  # not a field, since a saved result holds no absolute path


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = (), script_marker: str = "") -> None:
    """Refuse outputs that cannot be written, or that would replace an input or one another.

    Python code is written only with a `script_marker`, and replaces only a file that begins with it.
    """
    outputs, inputs = list(outputs), list(inputs)
    for output in outputs:
        try:
            obstacle = _obstacle(output, inputs, script_marker)
        except OSError as error:
            obstacle = error.strerror
        if obstacle:
            raise UsageError(f"Cannot write {output}: {obstacle}.")
    for one, other in combinations(outputs, 2):
        if _same_file(one, other) or _contains(one, other) or _contains(other, one):
            raise UsageError(f"The outputs {one} and {other} would overwrite each other. Name them apart.")


def named_files(arguments: Iterable[object]) -> list[Path]:
    """The files among a call's arguments, which may be paths, FILE:NAME, KEY=FILE, or lists of those."""
    found: list[Path] = []
    for argument in arguments:
        if isinstance(argument, list | tuple):
            found += named_files(argument)
        elif isinstance(argument, str | os.PathLike):
            text = os.fspath(argument)
            spellings = (text, text.rpartition(":")[0], text.partition("=")[2])
            found += [Path(each).absolute() for each in spellings if os.path.isfile(each)]
    return found


def keeps_its_inputs(make: Callable[Arguments, Made]) -> Callable[Arguments, Made]:
    """For a function from files to a result: the result can then not be saved over those files."""

    @wraps(make)
    def remembering(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Made:
        result = make(*args, **kwargs)
        given = [each for each in (*args, *kwargs.values()) if isinstance(each, str | os.PathLike)]
        _inputs_by_result[id(result)] = named_files(given)
        weakref.finalize(result, _inputs_by_result.pop, id(result), None)
        return result

    return remembering


def inputs_of(result: object) -> list[Path]:
    return _inputs_by_result.get(id(result), [])


def _obstacle(output: Path, inputs: list[Path], script_marker: str) -> str | None:
    target = _resolved(output)
    if any(len(os.fsencode(part)) > _LONGEST_NAME for part in target.parts):
        return f"a name may have at most {_LONGEST_NAME} bytes"
    if any(_same_file(output, file) for file in inputs):
        return "that would overwrite an input. Give the output a name of its own"
    is_code = ".py" in (output.suffix.lower(), target.suffix.lower())
    if is_code and not script_marker:
        return "that could overwrite Python code. Give the output another suffix"
    with suppress(FileNotFoundError):
        if problem := _unfit_to_replace(output):
            return problem
        if is_code and (code := output.read_bytes()) and not code.startswith(script_marker.encode()):
            return "that would overwrite Python code that is not an exported witness. Give another name"
    folder = next(parent for parent in target.parents if parent.exists())
    return None if os.access(folder, os.W_OK | os.X_OK) else "its folder cannot be written to"


def _unfit_to_replace(output: Path) -> str | None:
    status = output.stat()
    if stat.S_ISDIR(status.st_mode):
        return "it is a folder"
    if not stat.S_ISREG(status.st_mode) or _resolved(output.parent).match("/proc/*/fd"):
        return "it is not a regular file"
    if not status.st_mode & _ANY_WRITER or not os.access(output, os.W_OK):  # root passes the second test
        return "it is read-only"
    for descriptor, stream in enumerate(_STREAMS):
        with suppress(OSError):  # the stream is closed
            if os.path.samestat(status, os.fstat(descriptor)):
                return f"that would overwrite the file that is open as {stream}"
    return None


def _same_file(one: Path, other: Path) -> bool:
    return _resolved(one) == _resolved(other) or (one.exists() and other.exists() and one.samefile(other))


def _contains(folder: Path, file: Path) -> bool:
    return _resolved(folder) in _resolved(file).parents


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links
