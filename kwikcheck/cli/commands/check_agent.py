from typing import TYPE_CHECKING, Annotated, Any

import typer

from kwikcheck.cli import options

if TYPE_CHECKING:
    from kwikcheck.results.base import Result

_FAMILIES = (
    "discounted, episodic, average, bandit, linear-bandit, logistic-bandit, linear-mdp, mixture-mdp or "
    "model-class."
)
_CLAIMS = (
    "optimism, pac-mdp, regret, best-policy or pessimism; for an agent that shows its model, accuracy, "
    "surprises or certificates."
)


@options.check_command
def command(
    agent: Annotated[str, typer.Argument(help="FILE.py:NAME, package.module:NAME, or a built-in's name.")],
    family: Annotated[str | None, typer.Option(help=_FAMILIES)] = None,
    claim: Annotated[str | None, typer.Option(help=_CLAIMS)] = None,
    bound: Annotated[
        str | None, typer.Option(help="A formula in spec's names; O(...) fits exponents.")
    ] = None,
    fit: options.Fit = None,
    over: Annotated[
        str | None, typer.Option(help="For regret: run (the default), expectation or prior.")
    ] = None,
    prior: Annotated[str | None, typer.Option(help="FILE.py:NAME of a function from rng to a world.")] = None,
    eps: Annotated[float | None, typer.Option(help="Pin eps. Default: 0.01 to 1.")] = None,
    delta: Annotated[float | None, typer.Option(help="Pin delta. Default: 0.001 to 0.5.")] = None,
    settings: options.Settings = None,
    **shared: Any,
) -> "Result":
    """Try to refute an agent's guarantee: optimism, mistakes, regret, a best policy or pessimism."""
    from kwikcheck.checks.agent.api import check_agent

    asked: dict[str, Any] = {"family": family, "claim": claim, "bound": bound, "over": over, "prior": prior}
    asked["fit"] = fit
    return check_agent(agent, **asked, eps=eps, delta=delta, settings=options.pairs(settings), **shared)
