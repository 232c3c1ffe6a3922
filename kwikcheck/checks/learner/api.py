"""`kwikcheck.check`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from kwikcheck.contracts import Inputs, LearnerProtocol, Metric, Scope
from kwikcheck.learners.registry import LEARNERS
from kwikcheck.runtime.outputs import keeps_its_inputs
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import locate

if TYPE_CHECKING:
    from kwikcheck.results.check import CheckResult


@keeps_its_inputs
def check(
    learner: Any,
    *,
    family: Any = None,
    metric: Metric | None = None,
    scope: Scope | None = None,
    inputs: Inputs | None = None,
    protocol: LearnerProtocol | None = None,
    delta: float | None = None,
    bound: str | float | None = None,
    fit: str | None = None,
    measure_bound: bool = False,
    settings: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
    repair: bool = False,
    budget: str | float = "30s",
    seed: int = 0,
    alpha: float = 1e-6,
    jobs: int | None = None,
    scheduler: str | None = None,
    step_timeout: float = 30.0,
    progress: bool = True,
) -> "CheckResult":
    """Try to refute a learner's claim.

    `learner` is a callable that takes `spec`, a built-in's name, "FILE.py:NAME" or "package.module:NAME".
    What is left out of the claim comes from the learner's `claim` attribute, and then from the defaults.
    `settings` narrow or widen the family's ranges, as in {"dim": 2, "noise_sd": (0.01, 0.1)}, and `params`
    go to the learner's constructor. `budget` is a time ("30s") or a number of steps. `repair` also looks for
    the smallest multiple of epsilon that survives, which takes up to about twice the budget again.

    `bound` limits the number of steps with epsilon ≥ eps. `fit` names a constant in it, whose least valid
    value is sought and put in the result's `fitted`. `measure_bound` needs no formula: it measures how that
    number grows, and puts the result in `exponents`, as a bound written "O(...)" also does.

    A failure of the learner is the verdict "error". A mistake in these arguments raises `UsageError`.
    """
    subject = locate(learner, LEARNERS, "learner")
    asked = {
        "family": family,
        "metric": metric,
        "scope": scope,
        "inputs": inputs,
        "protocol": protocol,
        "delta": delta,
        "bound": bound,
        "settings": settings,
    }
    with Pool(jobs, scheduler) as pool:
        # The workers import while this process does.
        pool.preload("kwikcheck.checks.learner.check", "kwikcheck.checks.engine.warm_up")
        from kwikcheck.checks.engine.check import run
        from kwikcheck.checks.engine.session import Options
        from kwikcheck.checks.learner.check import LearnerCheck

        options = Options(budget, seed, alpha, step_timeout, progress)
        return run(LearnerCheck(subject, asked, params or {}, options, repair, measure_bound, fit=fit), pool)
