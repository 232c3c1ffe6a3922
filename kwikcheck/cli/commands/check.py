from typing import TYPE_CHECKING, Annotated, Any

import typer

from kwikcheck.cli import options

if TYPE_CHECKING:
    from kwikcheck.results.base import Result


@options.check_command
def command(
    learner: Annotated[str, typer.Argument(help="FILE.py:NAME, package.module:NAME, or a built-in's name.")],
    family: Annotated[
        str | None,
        typer.Option(
            help="tabular, lipschitz, factored, linear, rkhs, finite, or a simulator's FILE.py:NAME."
        ),
    ] = None,
    metric: Annotated[str | None, typer.Option(help="l1, tv, l2, l2-squared or linf.")] = None,
    scope: Annotated[str | None, typer.Option(help="step (the default) or run.")] = None,
    inputs: Annotated[str | None, typer.Option(help="adaptive (the default) or fixed.")] = None,
    protocol: Annotated[str | None, typer.Option(help="ckwik (the default) or kwik.")] = None,
    delta: Annotated[float | None, typer.Option(help="Pin delta. Default: 0.001 to 0.5.")] = None,
    bound: Annotated[
        str | None,
        typer.Option(
            help="B, the most steps with ε ≥ eps: a formula in eps, delta and spec's names, or O(...)."
        ),
    ] = None,
    fit: options.Fit = None,
    measure_bound: Annotated[
        bool,
        typer.Option("--measure-bound", help="What is B? Measure how it grows with 1/eps and each size."),
    ] = False,
    settings: options.Settings = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Find the smallest multiple of ε that survives.")
    ] = False,
    **shared: Any,
) -> "Result":
    """Try to refute a learner's guarantee."""
    from kwikcheck.checks.learner.api import check

    claim: dict[str, Any] = {"metric": metric, "scope": scope, "inputs": inputs, "protocol": protocol}
    claim |= {"family": family, "delta": delta, "bound": bound, "settings": options.pairs(settings)}
    return check(learner, **claim, fit=fit, measure_bound=measure_bound, repair=repair, **shared)
