from pathlib import Path
from typing import Annotated

import typer

from kwikcheck.cli import options


def command(
    file: Annotated[Path, typer.Argument(help="A CSV, TSV, JSON Lines or Parquet file.")],
    scope: Annotated[
        str, typer.Option(help="step: each step misses with chance delta. run: any step does.")
    ] = "step",
    delta: Annotated[
        float | None, typer.Option(help="The chance claimed. Default: the delta column.")
    ] = None,
    alpha: options.Alpha = 1e-6,
    confidence: Annotated[
        float, typer.Option(help="The confidence of each end of the reported rate.")
    ] = 0.95,
    exact: Annotated[bool, typer.Option("--exact", help="No number in the log was rounded.")] = False,
    independent: Annotated[
        bool, typer.Option("--independent", help="Equal runs are equal by chance, and not copies.")
    ] = False,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Test the claim in a log of runs, from a learner in any language.

    The columns are run, step, error, epsilon and optionally delta. With estimate and observed in place of
    error, it tests coverage of the noisy observation instead.
    """
    from kwikcheck.checks.log.api import check_log

    result = check_log(
        file,
        scope=scope,
        delta=delta,
        alpha=alpha,
        confidence=confidence,
        exact=exact,
        independent=independent,
    )
    options.finish(result, json, report)
