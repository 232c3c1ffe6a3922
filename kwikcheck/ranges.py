"""The one syntax for the values of a setting or a variable.

    0.1            one value
    2,6,20         those values
    0.01..0.5      a range with both its ends; a sweep may add :POINTS, and :lin or :log
    (0, 1]         a range, in which a square bracket includes its end

Each value stays text, since the caller chooses the arithmetic: 1e-400 is no float.
"""

import re
from dataclasses import dataclass

from kwikcheck.errors import UsageError

_DOTS = re.compile(r"(?P<low>[^:]+?)\.\.(?P<high>[^:]+)(:(?P<points>\d+(e\d)?))?(:(?P<spacing>lin|log))?")


@dataclass(frozen=True)
class Span:
    """A range as it was written."""

    low: str
    high: str
    brackets: str = "[]"
    points: float | None = None
    spacing: str | None = None  # "lin" or "log"

    @property
    def is_closed(self) -> bool:
        return self.brackets == "[]"

    @property
    def is_grid(self) -> bool:
        """Whether it says which points to take, as only a sweep may."""
        return self.points is not None or self.spacing is not None


def parse_values(name: str, text: str) -> str | list[str] | Span:
    """One value, a list of values, or a range."""
    text = text.strip().replace("∞", "inf")
    if ".." in text:
        if not (parts := _DOTS.fullmatch(text)):
            raise UsageError(f"Write a range as LOW..HIGH or LOW..HIGH:POINTS, not {name}={text}.")
        points = float(parts["points"]) if parts["points"] else None
        return Span(parts["low"].strip(), parts["high"].strip(), points=points, spacing=parts["spacing"])
    if text.startswith(("(", "[")) and text.endswith((")", "]")) and len(ends := _items(text[1:-1])) == 2:
        return Span(ends[0], ends[1], brackets=text[0] + text[-1])
    items = _items(text)
    return items if len(items) > 1 else text


def _items(text: str) -> list[str]:
    """Split at the commas outside brackets, so that max(1, 2) stays whole. So does unbalanced text."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if depth < 0:
            return [text]
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items]
