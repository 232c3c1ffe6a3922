from typing import Annotated, Any

import typer

from kwikcheck.cli import options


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
    bound: Annotated[str | None, typer.Option(help="A mistake bound in eps, delta and spec's names.")] = None,
    settings: options.Settings = None,
    params: options.Params = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Find the smallest multiple of ε that survives.")
    ] = False,
    budget: options.Budget = "30s",
    seed: options.Seed = 0,
    alpha: options.Alpha = 1e-6,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    step_timeout: options.StepTimeout = 30.0,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Try to refute a learner's guarantee.

    Exits with 0 if it is not refuted, 1 if it is, 2 on an error, and 3 if the check was inconclusive.
    """
    from kwikcheck.checks.learner.api import check

    claim: dict[str, Any] = {"metric": metric, "scope": scope, "inputs": inputs, "protocol": protocol}
    result = check(
        learner,
        family=family,
        **claim,
        delta=delta,
        bound=bound,
        settings=options.pairs(settings),
        params=options.literals(params),
        repair=repair,
        budget=budget,
        seed=seed,
        alpha=alpha,
        jobs=jobs,
        scheduler=scheduler,
        step_timeout=step_timeout,
    )
    options.finish(result, json, report)
