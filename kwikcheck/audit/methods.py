"""The ways to reach a verdict, from the strongest down."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

import kwikcheck
from kwikcheck.audit.statement import Finding, Trial, Undecided
from kwikcheck.bounds.comparison import powers, scale_of
from kwikcheck.bounds.formula import Formula
from kwikcheck.bounds.reading import parse_formula
from kwikcheck.checks.lemma import check_inequality, check_tail_bound
from kwikcheck.results.audit import AuditVerdict, Method
from kwikcheck.results.check import CheckResult

SEEDS = range(10**6)  # the domain of a variable that picks a random instance
_STEPS = 40_000  # the budget of a check of a learner or an agent
_ROUNDING = 1e-9
_LOGARITHMS = 0.25  # what logarithms and terms of lower order may add to an exponent fitted at finite sizes


def algebra(text: str, **substitutions: Any) -> Any:
    """A formula in sympy, with positive variables."""
    return parse_formula(text).substitute(substitutions).sympy(positive=True)


def identity(left: Any, right: Any) -> Finding:
    import sympy

    difference = sympy.simplify(left - right)
    if difference == 0:
        return Finding("proved", "symbolic", f"The two sides simplify to the same: {sympy.simplify(right)}.")
    point = {symbol: sympy.Rational(1, 2) for symbol in difference.free_symbols}
    verdict: AuditVerdict = "refuted" if difference.subs(point).is_nonzero else "inconclusive"
    return Finding(verdict, "symbolic", f"It comes to {sympy.simplify(left)}, not {right}.")


def never_negative(slack: Any) -> Finding:
    import sympy

    factored = sympy.factor(sympy.simplify(slack))
    if factored.is_nonnegative:
        return Finding("proved", "symbolic", f"The slack is {factored}, which is never negative.")
    symbols = sorted(factored.free_symbols, key=str)
    for values in product((sympy.Rational(1, 10), 1, 10), repeat=len(symbols)):
        point = dict(zip(symbols, values, strict=True))
        if all(_admits(*it) for it in point.items()) and factored.subs(point).is_negative:
            return Finding("refuted", "symbolic", f"The slack, {factored}, is negative at {point}.")
    return Finding("inconclusive", "symbolic", f"The sign of the slack, {factored}, could not be decided.")


def _admits(symbol: Any, value: Any) -> bool:
    from sympy.core.assumptions import check_assumptions

    return bool(check_assumptions(value, symbol))


def calculated(cases: Iterable[tuple[str, float, float]]) -> Finding:
    """Each case is (a description, the true amount, the most that the statement allows)."""
    listed = list(cases)
    case, amount, most = max(listed, key=lambda it: (it[1] - it[2]) / (abs(it[1]) + abs(it[2]) or 1))
    if amount > most + _ROUNDING * max(1, abs(most)):
        return Finding(
            "refuted", "exact calculation", f"{case} is {amount:.6g}, above the {most:.6g} allowed."
        )
    closest = f"In the closest of {len(listed)} cases: " if len(listed) > 1 else ""
    return Finding("not_refuted", "exact calculation", f"{closest}{case} is {amount:.6g}, within {most:.6g}.")


def inequality(trial: Trial, claim: str | Callable[..., Any], points: int = 600, **domains: Any) -> Finding:
    budget = 20_000 if isinstance(claim, str) else points
    return _from_lemma(check_inequality(claim, domains, points=budget, seed=trial.seed), "property test")


def tail(
    trial: Trial, sampler: Callable[..., Any], threshold: Any, draws: int = 200_000, **domains: Any
) -> Finding:
    """P(X > threshold) ≤ delta."""
    result = check_tail_bound(
        sampler, threshold, "delta", domains, draws=draws, seed=trial.seed, alpha=trial.alpha
    )
    return _from_lemma(result, "simulation")


def _from_lemma(result: CheckResult, method: Method) -> Finding:
    assert result.verdict != "error"  # a lemma's faults are raised
    domains = {
        fact.removeprefix("domain of "): text for fact, text in result.facts.items() if "domain" in fact
    }
    covered = "; ".join(f"{name}: {domain}" for name, domain in domains.items() if name != "instance")
    evidence = result.summary + (f" Covered: {covered}." if result.verdict == "not_refuted" else "")
    return Finding(result.verdict, method, evidence, result.parts[0].formula or None)


def learner_runs(trial: Trial, learner: Any, budget: int = _STEPS, **claim: Any) -> Finding:
    """`kwikcheck.check`, which takes the same options."""
    return _from_runs(kwikcheck.check, trial, learner, budget, claim)


def agent_runs(trial: Trial, agent: Any, budget: int = _STEPS, **claim: Any) -> Finding:
    """`kwikcheck.check_agent`, which takes the same options."""
    return _from_runs(kwikcheck.check_agent, trial, agent, budget, claim)


def _from_runs(
    check: Callable[..., Any], trial: Trial, subject: Any, budget: int, claim: dict[str, Any]
) -> Finding:
    # One worker, because the audit already spreads its statements over the cores.
    result = check(
        subject, budget=budget, seed=trial.seed, alpha=trial.alpha, jobs=1, progress=False, **claim
    )
    if result.verdict == "error":
        raise Undecided(f"The runs ended in an error. {result.summary}")
    return Finding(result.verdict, "simulation", result.summary)


def described(case: str, found: Finding) -> Finding:
    """The finding, after a sentence that says what it was tried on."""
    return found._replace(evidence=f"{case} {found.evidence}")


def both(first: Finding, second: Finding) -> Finding:
    """Two checks of one statement, which decide it only if they agree."""
    verdict = first.verdict if first.verdict == second.verdict else "inconclusive"
    return first._replace(verdict=verdict, evidence=f"{first.evidence} {second.evidence}")


def fitted(
    what: str, scale: str, sizes: Sequence[float], amounts: Sequence[float], claimed: float
) -> Finding:
    """Whether measured amounts grow no faster than size**claimed."""
    (slope, _), covariance = np.polyfit(np.log(sizes), np.log(amounts), 1, cov=True)
    margin = 2 * float(np.sqrt(covariance[0, 0]))
    verdict: AuditVerdict = "inconsistent" if slope - margin > claimed + _LOGARITHMS else "consistent"
    evidence = (
        f"{what} grows in {scale} with exponent {slope:.2f} ± {margin:.2f}, "
        f"over {min(sizes):.3g} to {max(sizes):.3g}; the statement has {claimed:g}."
    )
    return Finding(verdict, "fitted exponent", evidence)


def exponent(formula: Formula, name: str, **values: Any) -> float:
    return powers(formula, name, values)[0]


def same_order(what: str, found: Formula, claimed: Formula, names: Sequence[str], **values: Any) -> Finding:
    """Whether a formula's exponents, logarithms aside, are within those of the claimed order."""
    pairs = {name: (exponent(found, name, **values), exponent(claimed, name, **values)) for name in names}
    verdict: AuditVerdict = "inconsistent" if any(a > b for a, b in pairs.values()) else "consistent"
    listed = "; ".join(f"in {scale_of(name)}, {a:g} against {b:g}" for name, (a, b) in pairs.items())
    return Finding(
        verdict,
        "fitted exponent",
        f"Exponents of {what}, against the statement's: {listed}.",
        claimed.latex(),
    )


def untestable(reason: str) -> Finding:
    return Finding("inconclusive", "none", reason)
