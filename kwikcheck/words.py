"""Numbers and values as short text."""

import re
from collections.abc import Mapping, Sequence
from math import isinf

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_TELLING = ("text", "items", "name", "class")


def number(value: float, digits: int = 4) -> str:
    if isinf(value):
        return "∞" if value > 0 else "-∞"
    if 10**digits <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return tidy_exponent(f"{value:.{digits}g}")


def apart(first: float, second: float) -> tuple[str, str]:
    """Two numbers that are compared, with digits enough to show that they differ."""
    digits = next((n for n in range(4, 18) if number(first, n) != number(second, n)), 4)
    return number(first, digits), number(second, digits)


def tidy_exponent(text: str) -> str:
    """1e-06 as 1e-6, and 1e+20 as 1e20."""
    return re.sub(r"e\+?(-?)0*", r"e\1", text)


def chance(value: float) -> str:
    """A percentage, unless it is too small to read as one."""
    return f"{number(100 * value, 3)}%" if value >= 1e-4 or value == 0 else number(value, 2)


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def span(low: float, high: float) -> str:
    return number(low) if low == high else f"{number(low)} to {number(high)}"


def value(item: object, most: int = 6) -> str:
    """Any JSON value, with lists cut after `most` entries."""
    match item:
        case None:
            return "none"
        case bool():
            return "yes" if item else "no"
        case int():
            return f"{item:,}"
        case float():
            return number(item)
        case {"$": tag, **stored}:  # as `results.encoding` writes what JSON lacks
            return value(next((stored[key] for key in _TELLING if key in stored), tag), most)
        case {**named}:
            return f"({', '.join(f'{name} = {value(entry, most)}' for name, entry in named.items())})"
        case [only]:
            return value(only, most)
        case [*entries]:
            return f"({listing(entries, most)})"
    return str(item)


def listing(entries: Sequence[object], most: int) -> str:
    return ", ".join(
        [value(entry, most) for entry in entries[:most]] + (["…"] if len(entries) > most else [])
    )


def series(items: Sequence[str]) -> str:
    """As in a sentence: "a, b and c"."""
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def assignments(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {value(item)}" for name, item in values.items())


def printable(text: object) -> str:
    """Control characters would drive a terminal, and are not allowed in XML or TeX."""
    return _CONTROL.sub("\ufffd", str(text))
