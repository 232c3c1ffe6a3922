"""The constants of a class, as the user gives them."""

import math
from collections.abc import Mapping
from typing import Any

from kwikcheck.errors import UsageError, unknown


def positive(name: str, given: Any) -> float:
    try:
        number = float(given)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 < number < math.inf:
        raise UsageError(f"{name} must be a finite number above 0, not {given!r}.")
    return number


def read_settings(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Each setting takes the type of its default. Numbers must be positive."""
    values = dict(defaults)
    for name, value in given.items():
        if name not in defaults:
            raise unknown("setting", name, defaults)
        kind = type(defaults[name])
        if kind is not str:
            value = positive(name, value)
        if kind is int and value % 1:
            raise UsageError(f"{name} must be a whole number, not {value:g}.")
        values[name] = kind(value)
    return values
