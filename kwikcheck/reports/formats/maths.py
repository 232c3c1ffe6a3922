"""LaTeX formulas as MathML. A result file may come from anyone, so only plain mathematics is typeset."""

import re
from html import unescape
from itertools import accumulate
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

_NOT_MATHEMATICS = ("^^", "$", "\\href", "\\style", "\\class", "\\def", "command", "environment")


def mathml(latex: str, display: str = "block") -> str | None:
    """None if `latex` is anything but plain mathematics; each format then shows it as text."""
    if any(mark in latex for mark in _NOT_MATHEMATICS) or not _braces_match(latex):
        return None
    try:
        root = convert_to_element(latex, display=display)
    except Exception:  # the converter's errors share no narrower class
        return None
    for element in root.iter():
        element.text = unescape(element.text or "").replace("\\_", "_")
        if "\\" in element.text:  # a command that the converter does not know
            return None
    del root.attrib["xmlns"]
    return tostring(root, encoding="unicode")


def _braces_match(latex: str) -> bool:
    """The converter forgives a stray brace, and TeX does not."""
    changes = [{"{": 1, "}": -1}.get(token, 0) for token in re.findall(r"\\.|[{}]", latex)]
    return sum(changes) == 0 and min(accumulate(changes), default=0) >= 0
