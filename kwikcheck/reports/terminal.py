"""A result as terminal text: its document, less details and figures."""

from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from kwikcheck.reports import document as doc
from kwikcheck.reports.layouts.registry import lay_out
from kwikcheck.results.base import Result
from kwikcheck.words import printable

_COLOURS = {"bad": "red", "good": "blue", "broken": "magenta", "open": "yellow"}
_PIPE_WIDTH = 160  # of tables; prose is not wrapped in a pipe, so that it can be searched


def show(result: Result) -> None:
    console = Console()
    if console.is_terminal:
        _print(lay_out(result), console)
    else:
        print(text(result))


def text(result: Result) -> str:
    page = StringIO()
    _print(lay_out(result), Console(file=page, width=_PIPE_WIDTH, force_terminal=False, force_jupyter=False))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def _print(document: doc.Document, console: Console) -> None:
    verdict = _text(document.badge, "reverse", upper=True) + "  " if document.badge else ""
    _prose(console, verdict, _text(document.title, "bold"))
    _prose(console, _text(document.summary))
    _print_blocks(document.blocks, console)


def _print_blocks(blocks: doc.Blocks, console: Console) -> None:
    for block in doc.shown(blocks, brief=True):
        match block:
            case doc.Section():
                verdict = Text(": ") + _text(block.badge) if block.badge else ""
                _prose(console, "\n", _text(block.title, "bold"), verdict)
                _print_blocks(block.blocks, console)
            case doc.Paragraph():
                _prose(console, _text(block.lead and f"{block.lead} ", "bold"), _text(block.text))
            case doc.Bullets():
                for item in block.items[: block.in_brief]:
                    _prose(console, "- ", _text(item))
            case doc.Code() | doc.Formula():
                console.print(_text(f"  {block.text}"), soft_wrap=True)
            case doc.Facts():
                console.print(_facts(block))
            case doc.Table():
                _print_blocks([doc.Paragraph(block.caption)], console)
                console.print(_table(block))


def _text(cell: doc.Cell, style: str = "", upper: bool = False) -> Text:
    """Never parsed as markup."""
    if isinstance(cell, doc.Badge):
        style = f"bold {_COLOURS[cell.tone]} {style}"
    return Text(printable(cell).upper() if upper else printable(cell), style)


def _prose(console: Console, *pieces: Text | str) -> None:
    console.print(Text.assemble(*pieces), soft_wrap=not console.is_terminal)


def _facts(facts: doc.Facts) -> RichTable:
    grid = RichTable.grid(padding=(0, 0, 0, 2), pad_edge=True)
    grid.add_column(style="dim", overflow="fold")
    grid.add_column(overflow="fold")
    for row in facts.rows[: facts.in_brief]:
        grid.add_row(*map(_text, row))
    return grid


def _table(table: doc.Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False)
    for column, is_numeric in zip(table.columns, doc.numeric_columns(table.rows), strict=True):
        drawn.add_column(_text(column), justify="right" if is_numeric else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*map(_text, row))
    return drawn
