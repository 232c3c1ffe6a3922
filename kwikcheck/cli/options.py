"""Options that several commands share, and the way a command ends."""

from ast import literal_eval
from collections.abc import Callable
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from kwikcheck.errors import UsageError
from kwikcheck.runtime.outputs import check_outputs, named_files

if TYPE_CHECKING:
    from kwikcheck.results.base import Result

_OUTPUTS = ("json", "report", "output", "csv", "plot")  # the parameters of commands that name a file to write
_EXIT_CODES = (
    "The exit code is 0 if the claim is not refuted, 1 if it is refuted, 2 on an error, and 3 if the "
    "check is inconclusive."
)

Json = Annotated[
    Path | None,
    typer.Option("--json", help="Save the result in this JSON file, which replay and report can read."),
]
Report = Annotated[
    Path | None,
    typer.Option("--report", help="Write a report to this file, which must end in .html, .md or .tex."),
]
Seed = Annotated[int, typer.Option(help="The seed for all random choices.")]
Jobs = Annotated[int | None, typer.Option(help="The number of worker processes. Default: one for each core.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on the Dask cluster whose scheduler has this address."),
]
Alpha = Annotated[
    float, typer.Option(help="The significance level: a true claim is refuted with at most this probability.")
]
Budget = Annotated[
    str,
    typer.Option(
        help="How long to search, as a time (30s) or a number of steps (500000). For falsify, each run "
        "counts as one step."
    ),
]
StepTimeout = Annotated[
    float, typer.Option(help="Report an error if one call to your code takes more than this many seconds.")
]
Fit = Annotated[
    str | None,
    typer.Option(
        metavar="C",
        help="Find how large this constant in --bound must be. With --fit C=2, the value 2 is tested as "
        "well.",
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="K=V",
        help="Fix a setting (dim=2), or give the range to search (steps=1..100). Repeat it for several "
        "settings.",
    ),
]
Params = Annotated[
    list[str] | None,
    typer.Option(
        "--param",
        metavar="K=V",
        help="Pass this keyword argument to your class or function. Repeat it for several.",
    ),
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


def _of_every_check(
    params: Params = None,
    budget: Budget = "30s",
    seed: Seed = 0,
    alpha: Alpha = 1e-6,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    step_timeout: StepTimeout = 30.0,
    json: Json = None,
    report: Report = None,
) -> None:
    """Only its signature is used."""


def check_command(check: Callable[..., "Result"]) -> Callable[..., None]:
    """Give a command the options that every check has. It takes them as `**shared`, and returns a result."""

    def command(json: Path | None, report: Path | None, params: list[str] | None, **arguments: Any) -> None:
        finish(check(params=literals(params), **arguments), json, report)

    *own, _ = signature(check).parameters.values()
    parameters = [*own, *signature(_of_every_check).parameters.values()]
    vars(command)["__signature__"] = Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    command.__doc__ = f"{check.__doc__}\n\n{_EXIT_CODES}"
    return command


def checking_outputs(command: Callable[..., None]) -> Callable[..., None]:
    """Refuse a command's outputs before its work. Each file that another argument names is an input."""

    @wraps(command)
    def checked(**arguments: Any) -> None:
        outputs = [arguments[name] for name in _OUTPUTS if arguments.get(name)]
        if report := arguments.get("report"):
            from kwikcheck.reports.api import figure_paths

            outputs += figure_paths(report, outputs)
        check_outputs(
            outputs, named_files(value for name, value in arguments.items() if name not in _OUTPUTS)
        )
        command(**arguments)

    return checked


def finish(result: "Result", json: Path | None, report: Path | None) -> NoReturn:
    """Print the summary, write the files asked for, and exit with the result's code."""
    from kwikcheck.reports.terminal import show
    from kwikcheck.results.files import save

    try:
        if json:
            save(result, json)
    finally:  # a full disk must not cost the verdict too
        show(result)
    if report:
        from kwikcheck.reports.api import report as write_report

        write_report(result, report)
    raise typer.Exit(result.exit_code)
