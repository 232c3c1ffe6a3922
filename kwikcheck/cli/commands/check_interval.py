from typing import TYPE_CHECKING, Annotated, Any

import typer

from kwikcheck.cli import options

if TYPE_CHECKING:
    from kwikcheck.results.base import Result


@options.check_command
def command(
    interval: Annotated[
        str,
        typer.Argument(
            help="The interval, as FILE.py:NAME or package.module:NAME. It is a function f(samples, "
            "delta) that returns (low, high), or a class with update(sample) and interval(delta)."
        ),
    ],
    data: Annotated[
        str | None,
        typer.Option(
            help="The kind of samples: bernoulli, bounded, gaussian, weighted, or your own sampler as "
            "FILE.py:NAME."
        ),
    ] = None,
    scope: Annotated[
        str | None,
        typer.Option(
            help="Whether the interval is valid at each fixed sample size n (step, the default), or at all n "
            "at once, as a confidence sequence is (run)."
        ),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(
            help="What the interval should contain: the mean (mean, the default), or the next sample (next)."
        ),
    ] = None,
    delta: Annotated[
        float | None,
        typer.Option(help="Test only this failure probability. Default: search from 0.001 to 0.5."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="K=V",
            help="Fix a setting (noise_sd=1), or give the range to search (n=30..500). Repeat it for several "
            "settings.",
        ),
    ] = None,
    **shared: Any,
) -> "Result":
    """Try to refute a confidence interval, a confidence sequence or a prediction interval."""
    from kwikcheck.checks.interval.api import check_interval

    claim: dict[str, Any] = {"data": data, "scope": scope, "target": target, "delta": delta}
    return check_interval(interval, **claim, settings=options.pairs(settings), **shared)
