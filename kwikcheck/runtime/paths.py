"""Whose file a path is, and how to show one without saying where the user's folders are."""

import os
import re
import sysconfig
from pathlib import Path
from typing import TypeGuard

import cloudpickle

PACKAGE = str(Path(__file__).parents[1]) + os.sep
STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_INSTALLED = (PACKAGE, STANDARD_LIBRARY, str(Path(cloudpickle.__file__).parents[1]) + os.sep, "<frozen")
_LIBRARY_FOLDER = re.compile(r".*[\\/](?:site|dist)-packages[\\/]")
_ROOT = r"(?:/|[A-Za-z]:[\\/]|\\\\(?=\w+\\))"
_QUOTED_PATH = re.compile(rf"""(?<=['"]){_ROOT}[^'"\n]*[^'"\s](?=['"])""")
_BARE_PATH = re.compile(rf"""(?:(?<=file://)|(?<![\w.~/\\)\]<])(?!//)){_ROOT}[^\s'"():,;<>\[\]]+""")


def is_users(file: object) -> TypeGuard[str]:
    return (
        isinstance(file, str)
        and not file.startswith(_INSTALLED)
        and "site-packages" not in file
        and "dist-packages" not in file
    )


def relative(path: str | os.PathLike[str], folder: str | None = None) -> str:
    """A way to `path` from `folder`, or from `~` if that way would spell out the home folder.

    There is no way to another drive, and then it is the file's name alone.
    """
    target, start, home = Path(path), Path(folder or os.getcwd()), Path(os.path.expanduser("~"))
    for each in (home, home.resolve()):
        if target.is_relative_to(each) and not start.is_relative_to(each):
            return Path("~", target.relative_to(each)).as_posix()
    try:
        return Path(os.path.relpath(target, start)).as_posix()
    except ValueError:
        return target.name


def shown(path: str, folder: str) -> str:
    """`path` for a message: from `folder`, from `~` or from its library, and otherwise just its name."""
    if library := _LIBRARY_FOLDER.match(path):
        return path[library.end() :]
    if path.startswith((PACKAGE, STANDARD_LIBRARY)):
        return relative(path, str(Path(PACKAGE).parent) if path.startswith(PACKAGE) else STANDARD_LIBRARY)
    if os.path.isabs(path):
        way = relative(path, folder)
        if Path(path).parts[1:2] == Path(folder).parts[1:2] or way.startswith("~"):
            return way
    elif not re.match(_ROOT, path):
        return path
    return re.split(r"[\\/]", path.rstrip("\\/"))[-1] or path


def without_paths(text: str, folder: str) -> str:
    """`text`, with each absolute path in it as `shown` gives it."""

    def shorten_bare(match: re.Match[str]) -> str:
        is_division = match[0].startswith("/") and not os.path.exists("/" + match[0].split("/")[1])
        return match[0] if is_division else shown(match[0], folder)

    text = _QUOTED_PATH.sub(lambda match: shown(match[0], folder), text)
    # These two are known, so they are found even with a space in them, or in the middle of a word.
    for known, short in ((folder, "."), (os.path.expanduser("~"), "~")):
        if len(Path(known).parts) > 1:
            start = "" if len(Path(known).parts) > 2 else r"(?<![\w.])"
            text = re.sub(rf"{start}{re.escape(known)}(?![\w-]|\.\w)", short, text)
    return _BARE_PATH.sub(shorten_bare, text)
