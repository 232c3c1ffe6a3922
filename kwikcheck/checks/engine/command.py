"""A check's arguments as they would be typed, with no absolute path among them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kwikcheck.runtime.paths import relative
from kwikcheck.runtime.subject import Subject


def flags_of(asked: Mapping[str, Any], params: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in asked.items():
        if value is not None and name != "settings":
            words += [f"--{name}", typed(value)]
    for name, value in (asked.get("settings") or {}).items():
        ends = value if isinstance(value, tuple | list) else [value]
        words += ["--set", f"{name}={'..'.join(map(typed, ends))}"]
    for name, value in portable(dict(params)).items():
        words += ["--param", f"{name}={value}"]
    return words


def portable(value: Any) -> Any:
    """With each absolute path to a file, or to a name in one, as the way there from here."""
    if type(value) is dict:
        return {name: portable(each) for name, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(portable, value))
    if isinstance(value, Path):
        return Path(portable(str(value)))
    if not (isinstance(value, str) and os.path.isabs(value)):
        return value
    file = value.rpartition(":")[0] if ".py:" in value else value
    return relative(file) + value[len(file) :] if os.path.exists(file) and os.path.basename(file) else value


def typed(value: Any) -> str:
    if isinstance(value, Subject):
        return value.reference or value.name
    if isinstance(value, str | int | float | Path):
        return str(portable(value))
    return str(getattr(value, "__name__", type(value).__name__))
