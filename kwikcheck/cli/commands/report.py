from pathlib import Path
from typing import Annotated

import typer


def command(
    results: Annotated[list[Path], typer.Argument(help="Result files, as written by --json.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write, which must end in .html, .md or .tex.")
    ] = Path("report.html"),
) -> None:
    """Write one report from saved results."""
    from kwikcheck.reports.api import report

    print(f"Wrote {report(results, output)}")
