"""`check_tail_bound`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from kwikcheck.checks.lemma.constants import require_constant
from kwikcheck.checks.lemma.domains import read_domains
from kwikcheck.checks.lemma.runner import Runner
from kwikcheck.checks.lemma.tail_bound import TailBound, Term, check_once
from kwikcheck.checks.lemma.tail_fit import check_and_fit
from kwikcheck.checks.lemma.terms import Conditions
from kwikcheck.errors import UsageError
from kwikcheck.results.check import CheckResult


def check_tail_bound(
    sampler: Callable[..., Any],
    /,
    threshold: Term,
    probability: Term = "delta",
    domains: Mapping[str, Any] | None = None,
    *,
    assuming: Conditions = (),
    fit: str | None = None,
    draws: int | None = None,
    alpha: float = 1e-6,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    step_timeout: float = 30.0,
    **more_domains: Any,
) -> CheckResult:
    """Try to refute P(X > threshold) ≤ probability, at every point of the domains.

    `sampler` takes `rng` and any of the variables, and returns one X; if it also takes `size`, that many
    independent ones. `threshold` and `probability` are formulas, catalogue entries or functions. Domains,
    `assuming`, `fit`, `jobs`, `scheduler` and `step_timeout` are those of `check_inequality`. About `draws`
    are made in all. A refutation rests on fresh draws, and a true claim gets one with chance `alpha` at most.
    """
    given = {**(domains or {}), **more_domains}
    ranges = read_domains(given if fit is None or fit in given else given | {fit: 1.0})
    if not isinstance(alpha, float):
        raise UsageError("alpha is the test's level. Give a variable of that name in the mapping of domains.")
    with Runner(jobs, scheduler, step_timeout) as runner:
        runner.require_sendable(sampler)
        claim_over = partial(TailBound, sampler, threshold, probability, assuming, draws=draws, runner=runner)
        claim = claim_over(ranges)
        if fit is None:
            return check_once(claim, runner, seed, alpha)
        require_constant(fit, {*claim.threshold.names, *claim.probability.names}, ranges)
        if fit in claim.sampler.names:
            raise UsageError(f"{fit} is the constant to fit, so the sampler must not take it.")
        result = check_and_fit(claim_over, ranges, fit, fit in given, runner, seed, alpha)
    result.alpha = alpha
    return result
