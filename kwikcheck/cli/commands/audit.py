from typing import Annotated

import typer

from kwikcheck.cli import options


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...", help="Statements (nouri.lemma-16), papers (nouri) or patterns. Default: all."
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
    """Check published statements, one by one."""
    from kwikcheck.audit.api import run, select

    if listing:
        print("\n".join(f"{statement.id}: {statement.claim}" for statement in select(names or [])))
        return
    options.finish(run(*names or [], seed=seed, alpha=alpha, jobs=jobs, scheduler=scheduler), json, report)
