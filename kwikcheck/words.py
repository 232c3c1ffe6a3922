"""Numbers and values as short text."""

import re
from collections.abc import Mapping, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from math import isinf

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
SCIENTIFIC = re.compile(r"(?<![\w./=^])(?<!\w-)(\d(?:\.\d+)?)e\+?(-?)0*(\d+)(?![\w/]|\.\w)")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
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


def powers_of_ten(text: str) -> str:
    """Each 2.5e-6 in it as 2.5×10⁻⁶, and 1e9 as 10⁹."""

    def power(found: re.Match[str]) -> str:
        mantissa, sign, exponent = found.groups()
        return f"{'' if mantissa == '1' else f'{mantissa}×'}10{(sign + exponent).translate(_RAISED)}"

    return SCIENTIFIC.sub(power, text)


def significant(decimal: str, digits: int = 3) -> str:
    """A decimal string of any size, to a few figures. Below a million, no whole digit is dropped."""
    exact = Decimal(decimal)
    if exact.is_finite() and 10 ** (digits - 1) <= exact.copy_abs() < 999_999.5:
        return f"{exact:,.0f}"
    context = Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX)
    rounded = context.create_decimal(exact)
    shortest = rounded.normalize(context) if rounded == exact else rounded
    return format(shortest, ",f" if -3 <= shortest.adjusted() < 6 else "e").replace("e+", "e")


def brief_decimal(decimal: str) -> str:
    """To six figures, unless it would then read as 1, as a discount of 0.9999999 would."""
    return decimal if (short := significant(decimal, 6)) == "1.00000" else short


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
