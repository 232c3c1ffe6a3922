"""Options that several commands share, and the way a command ends."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from kwikcheck.errors import UsageError

if TYPE_CHECKING:
    from kwikcheck.results.base import Result

Json = Annotated[Path | None, typer.Option("--json", help="Write the result to this file.")]
Report = Annotated[Path | None, typer.Option("--report", help="Write a report: .html, .md or .tex.")]
Seed = Annotated[int, typer.Option(help="Seed of every random choice.")]
Jobs = Annotated[int | None, typer.Option(help="Worker processes. Default: one for each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Alpha = Annotated[float, typer.Option(help="The chance allowed for a false refutation.")]
Budget = Annotated[str, typer.Option(help="Seconds (30s) or learner steps (500000).")]


def pairs(texts: list[str] | None) -> dict[str, str]:
    """NAME=VALUE arguments as a dict of text."""
    found: dict[str, str] = {}
    for text in texts or []:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals and value):
            raise UsageError(f"Expected NAME=VALUE, not {text!r}.")
        if name in found:
            raise UsageError(f"{name} is given twice.")
        found[name] = value
    return found


def finish(result: "Result", json: Path | None, report: Path | None) -> NoReturn:
    """Print the summary, write the files asked for, and exit with the result's code."""
    from kwikcheck.reports.terminal import show
    from kwikcheck.results.files import save

    show(result)
    if json:
        save(result, json)
    if report:
        from kwikcheck.reports.api import report as write_report

        write_report(result, report)
    raise typer.Exit(result.exit_code)
