"""The constant that one case demands. The claim must get weaker as its constant grows."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from kwikcheck.checks.engine.bracketing import LARGEST, judged_with_fit, threshold
from kwikcheck.checks.lemma.domains import Domain, Point
from kwikcheck.checks.lemma.terms import in_words
from kwikcheck.errors import UsageError
from kwikcheck.results.check import CheckResult


class Demand(NamedTuple):
    """At `point` the claim fails with one constant, and holds with another that is barely larger."""

    fails: float
    holds: float
    point: Point


def require_constant(name: object, used: Collection[str], domains: Mapping[str, Domain]) -> None:
    if name not in used:
        raise UsageError(
            f"fit={name!r} must name a constant of the claim, which uses {', '.join(sorted(used))}."
        )
    if len(domains[str(name)].ladder) != 1:
        raise UsageError(f"{name} is the constant to fit, so give it one number, or no domain at all.")


def demand_at(point: Point, name: str, fails: Callable[[Point], bool], precision: float) -> Demand | None:
    """By bisection. None if the point holds with every constant, and `holds` is infinite if with none."""

    def fails_with(constant: float) -> bool:
        try:
            return fails(point | {name: constant})
        except UsageError:
            if constant > 0:
                raise
            return False  # the claim may take the constant's root or logarithm

    found = threshold(fails_with, precision)
    return found and Demand(*found, point)


def with_fit(
    result: CheckResult, name: str, demand: Demand | None, tried: float | None, is_final: bool = False
) -> CheckResult:
    """`tried` and `is_final` are as for `judged_with_fit`."""
    if demand and demand.fails < LARGEST:
        case = {key: value for key, value in demand.point.items() if key != name}
        result.fitted = {name: demand.fails}
        result.facts[f"the case that demands most of {name}"] = in_words(case, rounded=True)
    verdict, result.summary = judged_with_fit(
        name, demand.fails if demand else None, tried, result.verdict, result.summary, is_final
    )
    for part in result.parts:
        part.verdict = verdict if part.verdict == result.verdict else part.verdict
    result.verdict = verdict
    return result
