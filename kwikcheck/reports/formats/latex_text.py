"""Any text as LaTeX that pdflatex sets with its standard fonts, and in which nothing is a command."""

import re
import unicodedata
from functools import cache

from pylatexenc.latexencode import unicode_to_latex

from kwikcheck.words import SCIENTIFIC, printable

# The encoder knows more characters than these, but writes them with commands that need other packages.
_SETTABLE = re.compile(
    "[ -\u0148\u014a-\u017f"  # Latin
    "\u0391-\u03a1\u03a3-\u03a9\u03b1-\u03c9"  # Greek
    "\u2010-\u2016\u2018-\u201e\u2020-\u2022\u2026\u2032\u2113"  # punctuation
    "\u2190-\u2194\u21d2\u21d4\u2200-\u221e\u2227-\u222b\u2248\u2260-\u2265\u2282-\u2287\u2308-\u230b]"
)
_SHIFTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript", "<font>": r"\textit"}
_HAT = "\u0302"
_LONGEST_UNBROKEN = 20  # characters
_BREAK = r"(?<=[/*+=_)])|(?<=[.,-])(?=[^\d-])|$"  # after a sign, but not inside a number
_PIECE = re.compile(rf".{{1,{_LONGEST_UNBROKEN}}}?(?:{_BREAK})|.{{{_LONGEST_UNBROKEN}}}")
ALLOW_BREAK = r"\allowbreak{}"


def escape(text: object) -> str:
    """A word too long for a line or a column may break."""
    words = unicodedata.normalize("NFC", printable(text)).split()
    return " ".join(ALLOW_BREAK.join(map(_escaped, pieces_of(word))) for word in words)


def prose(text: object) -> str:
    """As `escape`, with 2.5e-6 typeset as a power of ten."""
    pieces, end, line = [], 0, " ".join(printable(text).split())
    for found in SCIENTIFIC.finditer(line):
        before, (mantissa, sign, exponent) = line[end : found.start()], found.groups()
        factor = "" if mantissa == "1" else rf"{mantissa}\times"
        pieces += [_spaced(before), rf"${factor}10^{{{sign}{exponent}}}$"]
        end = found.end()
    return "".join([*pieces, _spaced(line[end:])])


def _spaced(text: str) -> str:
    return " ".join(map(escape, text.split(" ")))


def pieces_of(word: str) -> list[str]:
    """The parts between which a line may break."""
    if not word.isascii() and sum(map(is_unknown, word)) > 1:
        return list(word)
    return _PIECE.findall(word) if len(word) > _LONGEST_UNBROKEN else [word]


def is_unknown(character: str) -> bool:
    """Whether it is shown as its code point, which is wide."""
    return character != _HAT and _character(character).startswith("<U+")


def _escaped(piece: str) -> str:
    escaped = re.sub(f"(.)({_HAT}?)", lambda found: _hatted(_character(found[1]), bool(found[2])), piece)
    escaped = re.sub(r"(?<=-)(?=-)|(?<=,)(?=,)|^(?=[\[*])", "{}", escaped)  # ligatures and optional arguments
    return re.sub(r"(?<=\de)-(?=\d)", r"\\mbox{-}", escaped)  # 1e-6 must not break


def _hatted(letter: str, hat: bool) -> str:
    return rf"$\hat{{\text{{{letter}}}}}$" if hat else letter


@cache
def _character(character: str) -> str:
    if _SETTABLE.match(character):
        return str(
            unicode_to_latex(
                character,
                replacement_latex_protection="braces-all",
                unknown_char_policy="unihex",
                unknown_char_warning=False,
            )
        )
    shift, _, _ = unicodedata.decomposition(character).partition(" ")
    if shift in _SHIFTS:
        return f"{_SHIFTS[shift]}{{{escape(unicodedata.normalize('NFKC', character))}}}"
    return f"<U+{ord(character):04X}>"
