from typing import Annotated

import typer

from kwikcheck.cli import options

_CLAIMS = (
    "optimism, pac-mdp or regret; for an agent that shows its model, accuracy, surprises or certificates."
)


def command(
    agent: Annotated[str, typer.Argument(help="FILE.py:NAME, package.module:NAME, or a built-in's name.")],
    family: Annotated[str | None, typer.Option(help="discounted, episodic or average.")] = None,
    claim: Annotated[str | None, typer.Option(help=_CLAIMS)] = None,
    bound: Annotated[
        str | None, typer.Option(help="A formula in spec's names; O(...) fits exponents.")
    ] = None,
    over: Annotated[
        str | None, typer.Option(help="For regret: run (the default), expectation or prior.")
    ] = None,
    prior: Annotated[str | None, typer.Option(help="FILE.py:NAME of a function from rng to a world.")] = None,
    eps: Annotated[float | None, typer.Option(help="Pin eps. Default: 0.01 to 1.")] = None,
    delta: Annotated[float | None, typer.Option(help="Pin delta. Default: 0.001 to 0.5.")] = None,
    settings: options.Settings = None,
    params: options.Params = None,
    budget: options.Budget = "30s",
    seed: options.Seed = 0,
    alpha: options.Alpha = 1e-6,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    step_timeout: options.StepTimeout = 30.0,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Try to refute an agent's guarantee: optimism, PAC-MDP mistakes or regret.

    Exits with 0 if it is not refuted, 1 if it is, 2 on an error, and 3 if the check was inconclusive.
    """
    from kwikcheck.checks.agent.api import check_agent

    result = check_agent(
        agent,
        family=family,
        claim=claim,
        bound=bound,
        over=over,
        prior=prior,
        eps=eps,
        delta=delta,
        settings=options.pairs(settings),
        params=options.literals(params),
        budget=budget,
        seed=seed,
        alpha=alpha,
        jobs=jobs,
        scheduler=scheduler,
        step_timeout=step_timeout,
    )
    options.finish(result, json, report)
