"""Filling in a template. What comes from a user or a result becomes a literal or a comment, never code."""

import math
import os
import sys
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from kwikcheck.errors import UsageError
from kwikcheck.runtime.importing import root_and_name
from kwikcheck.runtime.subject import Subject, locate

FIRST_LINE = "# A witness exported by kwikcheck. Another export to this file will replace it."
_WIDTH = 100
_MOST_NUMBERS = 400  # in an array that is written out; a larger one goes in the data file
_LONGEST = 100_000  # characters


class NotExportable(UsageError):
    """Its argument is the cause."""

    def __str__(self) -> str:
        return f"This witness cannot be exported: {self.args[0]}."


def data_file(path: Path) -> Path:
    return path.with_name(f"{path.stem}-data.npz")


@dataclass
class Script:
    path: Path  # absolute
    arrays: dict[str, np.ndarray] = field(default_factory=dict)  # for the data file

    def files(self, template: str, values: Mapping[str, Any]) -> dict[Path, str | bytes]:
        from jinja2 import Environment, PackageLoader, StrictUndefined

        environment = Environment(
            loader=PackageLoader(__package__, "templates"),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters.update(literal=self.literal, comment=_comment, loaded=self.loaded, lines=_lines)
        fill = environment.get_template(f"{template}.py.jinja").render
        given = {**values, "first_line": FIRST_LINE}
        text = fill(given, data_file=None)
        if self.arrays:  # which is known only now
            self.arrays.clear()
            text = fill(given, data_file=data_file(self.path).name)
        if len(text) > _LONGEST:
            raise NotExportable(
                f"its values are not arrays, and would take {len(text):,} characters to write"
            )
        if not self.arrays:
            return {self.path: text}
        np.savez_compressed(data := BytesIO(), **self.arrays)  # type: ignore[arg-type]
        return {data_file(self.path): data.getvalue(), self.path: text}

    def literal(self, value: Any, what: str = "it", indent: str = "") -> str:
        """Python that gives this value again, to the last digit."""
        inner = indent + "    "
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = value.item()
        if type(value) is float and not math.isfinite(value):
            return "-" * (value < 0) + ("np.nan" if math.isnan(value) else "np.inf")
        if value is None or type(value) in (bool, int, float, str, bytes, range):
            return repr(value)
        if isinstance(value, Path):
            return f"HERE / {self._way_to(value)!r}"
        if type(value) is np.ndarray and value.dtype.kind in "biuf":
            return self._array(value, indent)
        if type(value) is dict:
            pairs = [(self.literal(key, what), self.literal(it, what, inner)) for key, it in value.items()]
            return _bracketed("{", [f"{key}: {it}" for key, it in pairs], "}", indent)
        if type(value) in (list, tuple, set, frozenset):
            items = [self.literal(each, what, inner) for each in value]
            if type(value) is tuple:
                return _bracketed("(", items, ",)" if len(items) == 1 else ")", indent)
            listed = _bracketed("[", items, "]", indent)
            return listed if type(value) is list else f"{type(value).__name__}({listed})"
        raise NotExportable(
            f"{what} holds a {type(value).__name__}, and a script can hold only numbers, text, arrays, "
            "and lists, tuples, sets and dicts of those"
        )

    def _array(self, array: np.ndarray, indent: str) -> str:
        if array.size > _MOST_NUMBERS:
            self.arrays[name := f"array_{len(self.arrays)}"] = array
            return f"DATA[{name!r}]"
        is_usual = array.dtype in (np.dtype(bool), np.dtype(int), np.dtype(float)) and array.size
        text = f"np.array({self.literal(array.tolist(), indent=indent)}"
        text += ")" if is_usual else f", dtype={array.dtype.name!r})"
        return text if array.size else f"{text}.reshape{array.shape}"

    def loaded(self, subject: Subject) -> str:
        """A call of the script's `load`, which finds the user's code by its way from the script."""
        if subject.target is None and subject.reference:  # it was passed as an object
            subject = locate(subject.reference, {}, "subject")
        if subject.target is None:
            raise NotExportable(f"{subject.name} is not defined at the top level of a file")
        module, _, name = subject.target.rpartition(":")
        folder = Path(subject.folder)
        if subject.content is not None:
            file = Path(module)
            folder, module = root_and_name(file, subject.content)
            if "." in file.stem or module.partition(".")[0] in {*sys.stdlib_module_names, "numpy"}:
                raise NotExportable(f"a script could not import {file.name} by that name, so rename the file")
        is_built_in = module.startswith("kwikcheck.")
        return f"load({module!r}, {name!r}" + (")" if is_built_in else f", {self._way_to(folder)!r})")

    def _way_to(self, place: Path) -> str:
        return Path(os.path.relpath(place.resolve(), self.path.resolve().parent)).as_posix()


def _bracketed(opening: str, items: Iterable[str], closing: str, indent: str) -> str:
    """On one line if it fits, and else on as few as hold it."""
    items, inner = list(items), indent + "    "
    line = opening + ", ".join(items) + closing
    if len(indent + line) <= _WIDTH - 20 and "\n" not in line:
        return line
    lines = [inner + items[0] + ","]
    for item in items[1:]:
        if len(lines[-1] + item) + 2 <= _WIDTH and "\n" not in lines[-1] + item:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{inner}{item},")
    return "\n".join([opening, *lines, indent + closing.lstrip(",")])


def _lines(text: str) -> str:
    """As the argument of a call of `print`, inside a function."""
    return "\n        ".join(map(repr, textwrap.wrap(text, _WIDTH - 12, drop_whitespace=False)))


def _comment(text: object) -> str:
    plain = "".join(each if each.isprintable() else " " for each in str(text))
    return textwrap.fill(plain, _WIDTH, initial_indent="# ", subsequent_indent="# ") or "#"
