from typing import Annotated

import typer

from kwikcheck.cli import options


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DRAFT.py] [NAME]...",
            help="A Python file that lists your paper's statements, optionally followed by the titles of "
            "those to check. Without a file, name built-in published statements (nouri.lemma-16), "
            "whole papers (nouri) or patterns. Default: all of them.",
        ),
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the statements, and check nothing.")] = False,
    seed: options.Seed = 0,
    alpha: options.Alpha = 1e-6,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Check every statement of your own draft, or of published papers."""
    from kwikcheck.audit.api import run, select_from

    if listing:
        print("\n".join(f"{statement.id}: {statement.claim}" for statement in select_from(names or [])[2]))
        return
    options.finish(run(*names or [], seed=seed, alpha=alpha, jobs=jobs, scheduler=scheduler), json, report)
