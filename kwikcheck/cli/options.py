"""Options that several commands share, and the way a command ends."""

import os
from ast import literal_eval
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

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
StepTimeout = Annotated[float, typer.Option(help="Seconds after which one call counts as a hang.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="K=V", help="Narrow or widen a range: dim=2, steps=1..100."),
]
Params = Annotated[
    list[str] | None, typer.Option("--param", metavar="K=V", help="A keyword for the constructor.")
]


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


def literals(texts: list[str] | None) -> dict[str, Any]:
    """NAME=VALUE arguments, each value a Python literal such as 0.5 or [1, 2], or else text."""

    def value(text: str) -> Any:
        try:
            return literal_eval({"true": "True", "false": "False", "inf": "1e999"}.get(text, text))
        except (ValueError, SyntaxError):
            return text

    return {name: value(text) for name, text in pairs(texts).items()}


def check_destinations(json: Path | None, report: Path | None) -> None:
    """Refuse now, and not after a long run, a file that cannot be written or that would replace code."""
    if report:
        from kwikcheck.reports.api import report_path

        report_path(report)
    if json and (json.suffix == ".py" or json == report):
        raise UsageError(f"--json would overwrite {json}; give it a name of its own, such as result.json.")
    for path in filter(None, (json, report)):
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
            raise UsageError(f"Cannot write {path}: it is a folder, or its folder cannot be written to.")


def finish(result: "Result", json: Path | None, report: Path | None) -> NoReturn:
    """Print the summary, write the files asked for, and exit with the result's code."""
    from kwikcheck.reports.terminal import show
    from kwikcheck.results.files import save

    if json:
        save(result, json)
    with suppress(BrokenPipeError, SystemExit):  # a reader such as `head` has left; rich exits then
        show(result)
    if report:
        from kwikcheck.reports.api import report as write_report

        write_report(result, report)
    raise typer.Exit(result.exit_code)
