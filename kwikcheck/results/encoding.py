"""Scenarios and parameters as readable JSON, and back. Decoding imports nothing that the data names."""

import dataclasses
import enum
import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from kwikcheck.planning.mdp import MDP

_MOST_NESTED = 10_000  # entries; nobody reads a larger array, and its many short rows are slow to send


class Unreadable(Exception):
    """Stored data does not say enough to build the value again."""


def encode(value: Any) -> Any:
    """What JSON lacks becomes a dict with a "$" key, which names the type."""
    match value:
        case enum.Enum():
            return {"$": "enum", "class": type(value).__qualname__, "name": value.name}
        case np.generic():
            return encode(value.item())
        case None | bool() | int() | str():
            return value
        case float() if math.isfinite(value):
            return value
        case float() | complex() | Fraction():
            return {"$": type(value).__name__, "text": str(value)}
        case Path():
            return {"$": "Path", "text": value.as_posix()}
        case bytes():
            return {"$": "bytes", "text": value.hex()}
        case np.ndarray():
            is_plain = value.dtype.kind in "biu" or (value.dtype == float and np.isfinite(value).all())
            listed = (value.ravel() if value.size > _MOST_NESTED else value).tolist()
            items = listed if is_plain else encode(listed)
            return {"$": "array", "dtype": str(value.dtype), "shape": list(value.shape), "items": items}
        case MDP():
            return {"$": "MDP", "transitions": value.transitions.tolist(), "rewards": value.rewards.tolist()}
        case list():
            return [encode(item) for item in value]
        case dict() if all(isinstance(key, str) and key != "$" for key in value):
            return {key: encode(item) for key, item in value.items()}
        case dict():
            return {"$": "dict", "items": encode([list(pair) for pair in value.items()])}
        case tuple() | set() | frozenset() if type(value).__module__ == "builtins":
            return {"$": type(value).__name__, "items": encode(list(value))}
    if (state := state_of(value)) is None:
        return {"$": "unreadable", "class": type(value).__qualname__}
    return {"$": "object", "class": type(value).__qualname__, "state": encode(state)}


def state_of(value: Any) -> dict[str, Any] | None:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return dict(value._asdict())
    return vars(value) if hasattr(value, "__dict__") and not callable(value) else None


_FROM_TEXT: dict[str, Any] = {
    "float": float,
    "complex": complex,
    "Fraction": Fraction,
    "Path": Path,
    "bytes": bytes.fromhex,
}
_FROM_ITEMS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset, "dict": dict}


def decode(data: Any, modules: tuple[str, ...] = ()) -> Any:
    """An object's class is looked for among those that `modules`, or their submodules, have defined."""
    if isinstance(data, list):
        return [decode(item, modules) for item in data]
    if not isinstance(data, dict):
        return data
    fields = {key: decode(item, modules) for key, item in data.items()}
    match fields.get("$"):
        case None:
            return fields
        case tag if tag in _FROM_TEXT:
            return _FROM_TEXT[tag](fields["text"])
        case tag if tag in _FROM_ITEMS:
            return _FROM_ITEMS[tag](fields["items"])
        case "array":
            return np.array(fields["items"], dtype=fields["dtype"]).reshape(fields["shape"])
        case "MDP":
            return MDP(np.array(fields["transitions"]), fields["rewards"], terminating=True)
        case "enum":
            return _loaded_class(fields["class"], modules)[fields["name"]]
        case "object":
            return _object(_loaded_class(fields["class"], modules), fields["state"])
    raise Unreadable(f"a {fields.get('class')} cannot be stored in a result")


def _object(kind: Any, state: dict[str, Any]) -> Any:
    if issubclass(kind, tuple):
        return kind(**state)
    built = object.__new__(kind)
    for name, value in state.items():
        object.__setattr__(built, name, value)  # a frozen dataclass refuses setattr
    return built


def _loaded_class(name: str, modules: tuple[str, ...]) -> Any:
    for module in modules:
        for kind in _subclasses(object):
            if kind.__qualname__ == name and f"{kind.__module__}.".startswith(f"{module}."):
                return kind
    raise Unreadable(f"the class {name} is no longer defined")


def _subclasses(parent: type) -> Iterator[type]:
    """The latest first. This finds classes that no module holds, such as a notebook's."""
    children: list[type] = type.__subclasses__(parent)
    for child in reversed(children):
        yield child
        yield from _subclasses(child)


def plain(value: Any) -> Any:
    """For showing, not for decoding: arrays and tuples become lists, and anything foreign its repr."""
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, fallback=lambda x: x.tolist() if hasattr(x, "tolist") else repr(x))
