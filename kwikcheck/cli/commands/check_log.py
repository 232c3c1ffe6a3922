from pathlib import Path
from typing import Annotated

import typer

from kwikcheck.cli import options


def command(
    file: Annotated[Path, typer.Argument(help="A CSV, TSV, JSON Lines or Parquet file.")],
    scope: Annotated[
        str,
        typer.Option(
            help="Whether delta bounds the probability of a failure at each fixed step (step), or of any "
            "failure in a whole run (run)."
        ),
    ] = "step",
    delta: Annotated[
        float | None, typer.Option(help="The failure probability that is claimed. Default: the delta column.")
    ] = None,
    alpha: options.Alpha = 1e-6,
    confidence: Annotated[
        float,
        typer.Option(help="The confidence level of the lower and of the upper bound on the failure rate."),
    ] = 0.95,
    exact: Annotated[
        bool, typer.Option("--exact", help="Declare that no number in the log was rounded.")
    ] = False,
    independent: Annotated[
        bool,
        typer.Option(
            "--independent", help="Declare that identical runs are identical by chance, and are not copies."
        ),
    ] = False,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Test the claim in a log of runs, from a learner in any language.

    The columns are run, step, error, epsilon and optionally delta. A row fails if its error is above its
    epsilon. If the log has the columns estimate and observed in place of error, the claim tested is that
    the noisy observation lies within epsilon of the estimate.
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
