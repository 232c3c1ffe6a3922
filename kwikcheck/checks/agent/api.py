"""`kwikcheck.check_agent`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from kwikcheck.agents.registry import AGENTS
from kwikcheck.runtime.outputs import keeps_its_inputs
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import locate

if TYPE_CHECKING:
    from kwikcheck.results.check import CheckResult


@keeps_its_inputs
def check_agent(
    agent: Any,
    *,
    family: str | None = None,
    claim: str | None = None,
    bound: str | float | None = None,
    fit: str | None = None,
    over: str | None = None,
    prior: Any = None,
    eps: float | None = None,
    delta: float | None = None,
    settings: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
    budget: str | float = "30s",
    seed: int = 0,
    alpha: float = 1e-6,
    jobs: int | None = None,
    scheduler: str | None = None,
    step_timeout: float = 30.0,
    progress: bool = True,
) -> "CheckResult":
    """Try to refute an agent's claim.

    `agent` is a callable that takes `spec`, a built-in's name, "FILE.py:NAME" or "package.module:NAME".
    `family` is "discounted", "episodic", "average", "bandit", "linear-bandit", "logistic-bandit",
    "linear-mdp", "mixture-mdp" or "model-class". `claim` is "optimism", "pac-mdp", "regret", "best-policy" or
    "pessimism"; or, for an agent that shows its model, "accuracy", "surprises" or "certificates". What is
    left out comes from the agent's `claim` attribute. Regret is bounded `over` a "run", in "expectation", or
    under a "prior", which is a function from a numpy Generator to a world. `settings` narrow or widen the
    search, as in {"n_states": (2, 3), "gamma": 0.9} or {"world": "riverswim"}, and `params` go to the agent's
    constructor. `fit` names a constant in `bound`, whose least valid value is put in the result's `fitted`.

    A failure of the agent is the verdict "error". A mistake in these arguments raises `UsageError`.
    """
    subject = locate(agent, AGENTS, "agent")
    asked = {"family": family, "claim": claim, "bound": bound, "over": over, "prior": prior}
    asked |= {"eps": eps, "delta": delta, "settings": settings}
    with Pool(jobs, scheduler) as pool:
        # The workers import while this process does.
        pool.preload("kwikcheck.checks.agent.check", "kwikcheck.checks.engine.warm_up")
        from kwikcheck.checks.agent.check import AgentCheck
        from kwikcheck.checks.engine.check import run
        from kwikcheck.checks.engine.session import Options

        options = Options(budget, seed, alpha, step_timeout, progress)
        return run(AgentCheck(subject, asked, params or {}, options, fit=fit), pool)
