"""GitHub's Markdown, with figures as SVG files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from kwikcheck.reports import document as doc
from kwikcheck.reports.formats.files import FigureFolder, Files
from kwikcheck.reports.formats.maths import mathml
from kwikcheck.words import powers_of_ten, printable

# An underscore inside a word is safe. The last two start a list at the head of a line.
_MARKUP = re.compile(r"[\\`*\[\]<>|#$~&]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|^\d+[.)](?= |$)")


def markdown_files(document: doc.Document, path: Path) -> Files:
    figures = FigureFolder(path)
    verdict = f"**{_text(document.badge).upper()}.** " if document.badge else ""
    pieces = [
        f"# {_text(document.kind)}: {_text(document.title)}",
        f"> {verdict}{_text(document.summary)}",
        *_blocks(document.blocks, 2, figures),
    ]
    return figures.files | {path: "\n\n".join(pieces) + "\n"}


def _blocks(blocks: doc.Blocks, level: int, figures: FigureFolder) -> Iterator[str]:
    for block in doc.shown(blocks):
        match block:
            case doc.Section():
                yield f"{'#' * level} {_text(block.title)}" + (
                    f": {_text(block.badge)}" if block.badge else ""
                )
                yield from _blocks(block.blocks, level + 1, figures)
            case doc.Paragraph():
                yield (block.lead and f"**{_text(block.lead)}** ") + _text(block.text)
            case doc.Bullets():
                yield "\n".join(f"- {_text(item)}" for item in block.items)
            case doc.Facts():
                yield "\n".join(f"- **{_text(name)}**: {_text(item)}" for name, item in block.rows)
            case doc.Table():
                yield from _caption(block.caption)
                rule = "|" + "".join("---:|" if it else "---|" for it in doc.numeric_columns(block.rows))
                yield "\n".join([_row(block.columns), rule, *map(_row, block.rows)])
            case doc.Formula():
                yield _fenced(block.latex, "math" if mathml(block.latex) else "text")
                yield from _caption(block.source)
            case doc.Code():
                yield _fenced(block.text, "text")
            case doc.Figure():
                yield f"![{_text(block.caption)}]({figures.add(block)})"
                yield from _caption(block.caption)


def _text(cell: doc.Cell) -> str:
    """One line in which nothing is markup."""
    if isinstance(cell, doc.Symbol) and mathml(cell.latex) and not set("|`") & set(cell.latex):
        return f"$`{cell.latex}`$ ({_text(cell.name)})"
    line = " ".join(printable(cell).split())
    return _MARKUP.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", line)


def _caption(text: str) -> list[str]:
    return [f"*{_text(text)}*"] if text else []


def _row(cells: Sequence[doc.Cell]) -> str:
    return f"| {' | '.join(_text(powers_of_ten(it) if isinstance(it, str) else it) for it in cells)} |"


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text)}\n{fence}"
