from typing import TYPE_CHECKING, Annotated, Any

import typer

from kwikcheck.cli import options

if TYPE_CHECKING:
    from kwikcheck.results.base import Result

_FAMILIES = (
    "The kind of world that the guarantee is about: discounted, episodic, average, bandit, "
    "linear-bandit, logistic-bandit, linear-mdp, mixture-mdp or model-class."
)
_CLAIMS = (
    "The guarantee to test: optimism, pac-mdp, regret, best-policy or pessimism. An agent that exposes "
    "its model can also be tested for accuracy, surprises or certificates."
)


@options.check_command
def command(
    agent: Annotated[
        str,
        typer.Argument(
            help="The agent, as FILE.py:NAME, package.module:NAME, or the name of a built-in one."
        ),
    ],
    family: Annotated[str | None, typer.Option(help=_FAMILIES)] = None,
    claim: Annotated[str | None, typer.Option(help=_CLAIMS)] = None,
    bound: Annotated[
        str | None,
        typer.Option(
            help="The claimed bound, as a formula in the world's settings (such as n_states). Write "
            "O(...) to test only its order of growth."
        ),
    ] = None,
    fit: options.Fit = None,
    over: Annotated[
        str | None,
        typer.Option(
            help="Whether a regret bound holds with high probability (run, the default), in expectation "
            "(expectation), or on average over worlds drawn from --prior (prior)."
        ),
    ] = None,
    prior: Annotated[
        str | None,
        typer.Option(help="A function that takes a random generator and returns a world, as FILE.py:NAME."),
    ] = None,
    eps: Annotated[
        float | None, typer.Option(help="Test only this accuracy. Default: search from 0.01 to 1.")
    ] = None,
    delta: Annotated[
        float | None,
        typer.Option(help="Test only this failure probability. Default: search from 0.001 to 0.5."),
    ] = None,
    settings: options.Settings = None,
    **shared: Any,
) -> "Result":
    """Try to refute an agent's guarantee: optimism, mistakes, regret, a best policy or pessimism."""
    from kwikcheck.checks.agent.api import check_agent

    asked: dict[str, Any] = {"family": family, "claim": claim, "bound": bound, "over": over, "prior": prior}
    asked["fit"] = fit
    return check_agent(agent, **asked, eps=eps, delta=delta, settings=options.pairs(settings), **shared)
