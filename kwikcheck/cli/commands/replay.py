from pathlib import Path
from typing import Annotated

import typer

from kwikcheck.cli import options


def command(
    result: Annotated[Path, typer.Argument(help="A file written by --json.")],
    subject: Annotated[
        str | None,
        typer.Argument(
            help="Run the witnesses on this learner, agent or property instead, such as a corrected version."
        ),
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="FILE.py", help="Also write the witness as a script in plain numpy."),
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    step_timeout: options.StepTimeout = 30.0,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Run a saved result's witnesses again, with no new search. This imports the code that it names."""
    from kwikcheck.checks.replay import replay

    again = replay(result, subject, export=export, jobs=jobs, scheduler=scheduler, step_timeout=step_timeout)
    options.finish(again, json, report)
