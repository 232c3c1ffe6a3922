"""Finding the code that a result names, in whichever copy of the project the result now lies."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kwikcheck.runtime.paths import relative
from kwikcheck.runtime.subject import Subject, locate

_FILE_NAME = re.compile(r".*\w(/.+|\.[A-Za-z]\w*)|[~.]+/.+")  # with a folder or a suffix


class Project:
    """Finds a result's files: beside it, or else in the current folder, or else in a folder above it."""

    def __init__(self, beside: Path) -> None:
        self._folders = [beside.resolve(), Path.cwd(), *beside.resolve().parents]
        self.used: list[str] = []

    def find(self, reference: str, built_in: Mapping[str, str]) -> Subject:
        place, _, name = reference.rpartition(":")
        if not place.endswith(".py"):
            module = Path(*place.split("."))
            files = [Path(f"{module}.py"), module / "__init__.py"] if place else []
            homes = (folder for folder in self._folders for file in files if (folder / file).is_file())
            return locate(reference, built_in, "subject", str(next(homes, ".")))
        folder, file = self._place(place)
        script = sys.modules["__main__"]
        if Path(getattr(script, "__file__", "")).resolve() == folder / file and hasattr(script, name):
            return self.note(locate(getattr(script, name), {}, "subject"))  # importing it would replay again
        return self.note(locate(f"{file}:{name}", {}, "subject", str(folder)))

    def note(self, subject: Subject) -> Subject:
        place = (subject.reference or "").rpartition(":")[0]
        if place.endswith(".py"):
            self.used.append(place)
        return subject

    def moved(self, option: Any) -> Any:
        """With each FILE.py:NAME in it, such as a simulator's, a prior's or a world's, found from here."""
        if isinstance(option, dict):
            return {name: self.moved(each) for name, each in option.items()}
        if isinstance(option, list):
            return [self.moved(each) for each in option]
        place, _, name = option.rpartition(":") if isinstance(option, str) else ("", "", "")
        if not place.endswith(".py"):
            return option
        path = Path(*self._place(place))
        self.used.append(relative(path))
        return f"{path}:{name}"

    def with_files_found(self, param: Any) -> Any:
        """With each path in it, as the check wrote it from its own folder, found from here."""
        if type(param) is dict:
            return {name: self.with_files_found(each) for name, each in param.items()}
        if type(param) in (list, tuple):
            return type(param)(map(self.with_files_found, param))
        if not (isinstance(param, str | Path) and _FILE_NAME.fullmatch(str(param))):
            return param
        places = (folder / os.path.expanduser(param) for folder in self._folders)
        return next((type(param)(place) for place in places if os.path.exists(place)), param)

    def _place(self, place: str) -> tuple[Path, Path]:
        """Format 1 may hold an absolute path, which is followed only if no end of it fits the project."""
        file = Path(os.path.expanduser(place))
        ends = [Path(*file.parts[cut:]) for cut in range(1, len(file.parts))] if os.path.isabs(place) else []
        found = (
            (folder, end) for folder in self._folders for end in ends or [file] if (folder / end).is_file()
        )
        return next(found, (Path.cwd(), file))
