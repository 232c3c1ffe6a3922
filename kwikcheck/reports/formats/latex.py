"""A whole LaTeX document, with figures as PDF files. Its tables can be pasted into a paper."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kwikcheck.reports import document as doc
from kwikcheck.reports.formats.files import FigureFolder, Files
from kwikcheck.reports.formats.latex_tables import environment, tabulars
from kwikcheck.reports.formats.latex_text import escape, prose
from kwikcheck.reports.formats.maths import mathml

_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2.2cm]{geometry}
\usepackage{lmodern,amsmath,amssymb,array,booktabs,longtable,graphicx,parskip}
\setcounter{secnumdepth}{0}
\setlength{\LTpre}{\parskip}
\setlength{\LTpost}{0pt}
\sloppy
\setlength{\emergencystretch}{\linewidth}
% Shrinks a formula that is wider than the page.
\newcommand{\fitted}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{$\displaystyle #1$}}
\begin{document}"""
_HEADINGS = ("section", "subsection", "subsubsection", "paragraph")


def latex_files(document: doc.Document, path: Path) -> Files:
    figures = FigureFolder(path)
    verdict = rf"\textbf{{{prose(str(document.badge).upper())}.}} " if document.badge else ""
    pieces = [
        _PREAMBLE,
        rf"{{\raggedright\LARGE\bfseries {prose(document.kind)}: {prose(document.title)}\par}}\medskip",
        verdict + _lines(document.summary),
        *_blocks(document.blocks, 0, figures),
        r"\end{document}",
    ]
    return figures.files | {path: "\n\n".join(pieces) + "\n"}


def _blocks(blocks: doc.Blocks, level: int, figures: FigureFolder) -> Iterator[str]:
    for block in doc.shown(blocks):
        match block:
            case doc.Section():
                title = f"{block.title}: {block.badge}" if block.badge else block.title
                yield rf"\{_HEADINGS[level]}{{{prose(title)}}}"
                yield from _blocks(block.blocks, level + 1, figures)
            case doc.Paragraph():
                yield (block.lead and rf"\textbf{{{prose(block.lead)}}} ") + _lines(block.text)
            case doc.Bullets():
                yield environment("itemize", *(rf"\item {prose(item)}" for item in block.items))
            case doc.Facts():
                yield _table([], block.rows)
            case doc.Table():
                yield _table(block.columns, block.rows, block.caption)
            case doc.Formula():
                typeset = rf"\[\fitted{{{block.latex}}}\]" if mathml(block.latex) else _code(block.latex)
                yield f"{typeset}\n{_caption(block.source)}"
            case doc.Code():
                yield _code(block.text)
            case doc.Figure():
                size = rf"width={1 if block.wide else 0.6}\linewidth,height=0.8\textheight,keepaspectratio"
                image = rf"\includegraphics[{size}]{{{figures.add(block)}}}\\*"
                yield environment("center", image, _caption(block.caption))


def _lines(text: str) -> str:
    return "\n\n".join(map(prose, text.splitlines()))


def _caption(text: str) -> str:
    return text and rf"{{\small\itshape {prose(text)}\par}}" + "\n"


def _code(text: str) -> str:
    lines = (
        rf"\hspace*{{{min(len(line) - len(line.lstrip()), 40) / 2}em}}{escape(line)}\par"
        for line in text.splitlines()
    )
    return environment("flushleft", r"\smallskip\small\ttfamily\setlength{\parskip}{0pt}", *lines)


def _table(header: Sequence[str], rows: Sequence[Sequence[doc.Cell]], caption: str = "") -> str:
    above = _caption(caption) and _caption(caption) + "\\nopagebreak\n"
    return above + environment("small", "\n\n".join(tabulars(header, rows)) + r"\par")
