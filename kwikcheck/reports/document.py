"""The neutral document that each kind of result maps to, and that each format draws.

Every string is plain text, but for those named `latex`. Escaping is the formats' job.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

Tone = Literal["bad", "good", "broken", "open"]
_TONES: dict[str, Tone] = {
    **dict.fromkeys(("refuted", "inconsistent", "not reproduced", "miss", "false as printed"), "bad"),
    **dict.fromkeys(("not refuted", "proved", "consistent", "reproduced", "exact", "explicit"), "good"),
    "error": "broken",
}
_NUMBER = re.compile(r"[-−]?(∞|[\d,.]+(e[-+]?\d+)?%?)")


@dataclass(frozen=True)
class Badge:
    """A verdict or status, shown as a word so that colour is never the only sign."""

    word: str

    def __str__(self) -> str:
        return self.word.replace("_", " ")

    @property
    def tone(self) -> Tone:
        return _TONES.get(str(self), "open")


@dataclass(frozen=True)
class Link:
    """The title of a section, which HTML links to."""

    title: str

    def __str__(self) -> str:
        return self.title


@dataclass(frozen=True)
class Symbol:
    """A variable's name, with the sign that formulas use for it."""

    name: str
    latex: str

    def __str__(self) -> str:
        return self.name


Cell = str | Badge | Link | Symbol


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""  # a few words in bold before the text


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    in_brief: int | None = None  # the terminal shows only this many


@dataclass(frozen=True)
class Facts:
    """Names with their values."""

    rows: Sequence[tuple[str, Cell]]
    in_brief: int | None = None  # the terminal shows only this many


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""


@dataclass(frozen=True)
class Formula:
    latex: str
    source: str = ""
    text: str = ""  # shown in the terminal


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Figure:
    caption: str
    draw: Callable[["Canvas"], None]
    inches: tuple[float, float] = (4.6, 3.1)

    @property
    def wide(self) -> bool:
        return self.inches[0] > 6


@dataclass(frozen=True)
class Section:
    title: str
    blocks: "Blocks"
    badge: Badge | None = None


@dataclass(frozen=True)
class Detail:
    """Blocks that a report has and the terminal leaves out."""

    blocks: "Blocks"


Block = Paragraph | Bullets | Facts | Table | Formula | Code | Figure | Section
Blocks = Sequence[Block | Detail | None]  # None stands for a block that this result does not have


@dataclass(frozen=True)
class Document:
    kind: str  # in words, such as "Check of a learner"
    title: str
    summary: str
    blocks: Blocks
    badge: Badge | None = None


def numeric_columns(rows: Sequence[Sequence[Cell]]) -> list[bool]:
    """Which columns hold only numbers, and so are aligned on the right."""
    columns = ([str(cell) for cell in column if cell] for column in zip(*rows, strict=True))
    return [bool(cells) and all(map(_NUMBER.fullmatch, cells)) for cells in columns]


def shown(blocks: Iterable[Block | Detail | None], brief: bool = False) -> Iterator[Block]:
    """The blocks that have something to show. `brief` leaves out what a terminal does not show."""
    for block in blocks:
        match block:
            case None | Paragraph(text="") | Code(text="") | Formula(latex=""):
                pass
            case Bullets(items=[]) | Facts(rows=[]) | Table(rows=[]):
                pass
            case Detail() | Formula(text="") | Figure() if brief:
                pass
            case Detail():
                yield from shown(block.blocks)
            case Section() if not any(shown(block.blocks, brief)):
                pass
            case _:
                yield block
