from typing import TYPE_CHECKING, Annotated, Any

import typer

from kwikcheck.cli import options

if TYPE_CHECKING:
    from kwikcheck.results.base import Result


@options.check_command
def command(
    learner: Annotated[
        str,
        typer.Argument(
            help="The learner, as FILE.py:NAME, package.module:NAME, or the name of a built-in one."
        ),
    ],
    family: Annotated[
        str | None,
        typer.Option(
            help="The kind of world that the guarantee is about: tabular, lipschitz, factored, linear, "
            "rkhs, finite, or your own simulator as FILE.py:NAME."
        ),
    ] = None,
    metric: Annotated[
        str | None, typer.Option(help="How an estimate's error is measured: l1, tv, l2, l2-squared or linf.")
    ] = None,
    scope: Annotated[
        str | None,
        typer.Option(
            help="Whether the guarantee holds at each fixed step (step, the default), or at all steps of "
            "a run at once (run)."
        ),
    ] = None,
    inputs: Annotated[
        str | None,
        typer.Option(
            help="Whether inputs may depend on earlier answers and samples (adaptive, the default), or "
            "are chosen in advance (fixed)."
        ),
    ] = None,
    protocol: Annotated[
        str | None,
        typer.Option(
            help="With ckwik (the default), the learner gives an estimate and a confidence radius ε. With "
            "kwik, it must be accurate to eps or abstain."
        ),
    ] = None,
    delta: Annotated[
        float | None,
        typer.Option(help="Test only this failure probability. Default: search from 0.001 to 0.5."),
    ] = None,
    bound: Annotated[
        str | None,
        typer.Option(
            help="Also test a mistake bound B, the most steps at which ε is eps or more. Give a formula "
            "in eps, delta and the world's settings (such as n_states), or O(...) to test only its "
            "order of growth."
        ),
    ] = None,
    fit: options.Fit = None,
    measure_bound: Annotated[
        bool,
        typer.Option(
            "--measure-bound",
            help="Measure how the mistake bound B grows with 1/eps and with the world's size. It needs no "
            "formula.",
        ),
    ] = False,
    settings: options.Settings = None,
    repair: Annotated[
        bool,
        typer.Option(
            "--repair",
            help="If the claim is refuted, find the smallest factor by which ε must be widened to pass.",
        ),
    ] = False,
    **shared: Any,
) -> "Result":
    """Try to refute a learner's guarantee."""
    from kwikcheck.checks.learner.api import check

    claim: dict[str, Any] = {"metric": metric, "scope": scope, "inputs": inputs, "protocol": protocol}
    claim |= {"family": family, "delta": delta, "bound": bound, "settings": options.pairs(settings)}
    return check(learner, **claim, fit=fit, measure_bound=measure_bound, repair=repair, **shared)
