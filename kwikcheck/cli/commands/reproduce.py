from pathlib import Path
from typing import Annotated

import typer

from kwikcheck.cli import options


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...",
            help="The experiments to run, such as fig-5.3, table-4.1 or chapter-6. Default: all.",
        ),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Use 3 seeds and skip tuning.")] = False,
    seeds: Annotated[int | None, typer.Option(help="The number of paired seeds. Default: 20.")] = None,
    cache: Annotated[
        Path,
        typer.Option(help="The folder that keeps finished runs, so that an interrupted command can resume."),
    ] = Path(".kwikcheck-cache"),
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Do not save runs, and do not reuse saved ones.")
    ] = False,
    list_only: Annotated[
        bool, typer.Option("--list", help="List the experiments without running them.")
    ] = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Repeat the experiments of Nouri's 2011 dissertation, and say which of its findings hold."""
    from kwikcheck.experiments.api import reproduce
    from kwikcheck.experiments.registry import select

    if list_only:
        for experiment in select(names or []):
            print(f"{experiment.name:<11}{experiment.title}")
        return
    result = reproduce(
        *names or [],
        quick=quick,
        n_seeds=seeds,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        cache=None if no_cache else cache,
    )
    options.finish(result, json, report)
