"""`check_inequality`."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kwikcheck.bounds.inequality import Inequality
from kwikcheck.checks.engine.bracketing import rounded
from kwikcheck.checks.lemma.constants import Demand, demand_at, require_constant, with_fit
from kwikcheck.checks.lemma.domains import Domain, Point, pinned, read_domains
from kwikcheck.checks.lemma.link import LinkSearch
from kwikcheck.checks.lemma.records import OUTSIDE, domain_facts, term_record
from kwikcheck.checks.lemma.runner import Runner
from kwikcheck.checks.lemma.sides import Code, Formulas, links_in
from kwikcheck.checks.lemma.terms import Assumptions, Conditions
from kwikcheck.errors import UsageError
from kwikcheck.results.base import overall
from kwikcheck.results.check import CheckResult, SubjectRecord

Claim = str | Inequality | Callable[..., Sequence[float]]

_FITTING_ROUNDS = 8
_PRECISION = 1e-9  # of a fitted constant


def check_inequality(
    claim: Claim,
    /,
    domains: Mapping[str, Any] | None = None,
    *,
    assuming: Conditions = (),
    fit: str | None = None,
    points: int | None = None,
    tolerance: float = 1e-9,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    step_timeout: float = 30.0,
    **more_domains: Any,
) -> CheckResult:
    """Search for a point at which an inequality fails.

    `claim` is text such as "log(1 + x) <= x", or a function of the variables that returns (small, large).
    Either may be a longer chain. A domain is a number, (low, high), an interval such as "(0, 1]", a range of
    whole numbers, a list, one of `kwikcheck.domains`, or a Hypothesis strategy. `assuming` holds further
    conditions, as text or functions. `fit` names a constant, whose least valid value is sought and put in the
    result's `fitted`. `tolerance` is for a function only; text is decided in interval arithmetic.

    With `jobs` or `scheduler`, your functions are called in worker processes, where a call that takes longer
    than `step_timeout` seconds counts as a hang. The result is the same as without them.
    """
    given = {**(domains or {}), **more_domains}
    if points is not None and not 1 <= points <= 10**7:
        raise UsageError(f"points must be from 1 to 10,000,000, not {points}.")
    with Runner(jobs, scheduler, step_timeout) as runner:
        return _check(Chain(claim, assuming, tolerance, seed, points, runner), given, fit)


def _check(chain: "Chain", given: dict[str, Any], fit: str | None) -> CheckResult:
    if fit is None:
        return chain.result(chain.search(read_domains(given)))
    ranges = read_domains(given if fit in given else given | {fit: 1.0})
    require_constant(fit, {name for link in chain.links(ranges) for name in link.lemma.names}, ranges)
    demand, constant, links = _fit(chain, ranges, fit)
    if fit not in given:
        is_final = any(_is_beyond_repair(link, fit, demand) for link in links)
        return with_fit(chain.result(links), fit, demand, constant, is_final)
    links = chain.search(ranges)
    for link in links:
        link.judge([demand.point | {fit: ranges[fit].ladder[0]}] if demand else [])
    return with_fit(chain.result(links), fit, demand, None)


@dataclass
class Chain:
    """Each link has a search of its own, or one that is tight would draw the search away from the others."""

    claim: Claim
    assuming: Conditions
    tolerance: float
    seed: int
    points: int | None = None
    runner: Runner = field(default_factory=Runner)

    def links(self, domains: Mapping[str, Domain]) -> Iterator[LinkSearch]:
        """Use a function's first link before asking for the next, as its answer gives their number."""
        assumptions = Assumptions(self.assuming, domains, self.runner.each)
        if isinstance(self.claim, str | Inequality):
            for link in links_in(self.claim, domains) if isinstance(self.claim, str) else [self.claim]:
                yield LinkSearch(Formulas(link, domains), domains, assumptions, self.seed)
            return
        first = Code(self.claim, domains, self.tolerance, 0, self.runner)
        yield LinkSearch(first, domains, assumptions, self.seed)
        for index in range(1, first.links or 1):
            yield LinkSearch(
                Code(self.claim, domains, self.tolerance, index, self.runner), domains, assumptions, self.seed
            )

    def search(self, domains: Mapping[str, Domain], stop_at_failure: bool = True) -> list[LinkSearch]:
        searched = []
        for link in self.links(domains):
            link.explore(int(self.points or link.lemma.default_points), stop_at_failure)
            searched.append(link)
        return searched

    def revisit(self, domains: Mapping[str, Domain], points: Sequence[Point]) -> list[LinkSearch]:
        visited = []
        for link in self.links(domains):
            link.revisit(points)
            visited.append(link)
        return visited

    def result(self, links: Sequence[LinkSearch]) -> CheckResult:
        is_chain = len(links) > 1
        parts = [
            link.part(f"Link {number} of {len(links)}" if is_chain else "Inequality")
            for number, link in enumerate(links, 1)
        ]
        verdict = overall([part.verdict for part in parts])
        sentences = [
            f"{part.title}, {link.lemma.text}: {part.summary}"
            if link.lemma.latex and verdict == "refuted"
            else f"{part.title}: {part.summary}"
            for part, link in zip(parts, links, strict=True)
            if part.verdict == verdict
        ]
        return CheckResult(
            kind="lemma",
            verdict=verdict,
            summary="\n".join(sentences) if is_chain else parts[0].summary,
            subject=SubjectRecord(name="Chain of inequalities" if is_chain else "Inequality"),
            options={
                "claim": term_record(self.claim),
                "assuming": term_record(links[0].assumptions.given),
                "tolerance": self.tolerance,
            },
            parts=parts,
            not_tested=[OUTSIDE],
            facts=domain_facts(links[0].domains) | {"points tried": sum(it.points_tried for it in links)},
            seed=self.seed,
        )


def _fit(
    chain: Chain, domains: Mapping[str, Domain], name: str
) -> tuple[Demand | None, float, list[LinkSearch]]:
    """Dinkelbach's iteration: find the worst point, move the constant to what that demands, and search again.

    It gives the greatest demand, the last constant tried, and the search at that constant.
    """
    best, following = None, 1.0
    for _ in range(_FITTING_ROUNDS):
        constant = following
        links = chain.search(pinned(domains, {name: constant}), stop_at_failure=False)
        demands = [(demand, link) for link in links if (demand := _demand_of(link, name))]
        finite = [(demand, link) for demand, link in demands if demand.holds < math.inf]
        if not finite:
            _require_weakening(links, name)
            return (demands[0][0] if demands else best), constant, links
        demand, link = max(finite, key=lambda found: found[0].fails)
        if best is None or demand.fails > best.fails:
            best, following = demand, rounded(demand.fails, 3, up=True)
            if link.fails(demand.point | {name: following}):
                following = rounded(demand.holds, 3, up=True)
        if following == constant:
            break
    return best, constant, links


def _demand_of(link: LinkSearch, name: str) -> Demand | None:
    if link.worst is None or name not in link.lemma.names:
        return None
    return demand_at(link.worst[0], name, link.fails, _PRECISION)


def _require_weakening(links: Sequence[LinkSearch], name: str) -> None:
    if any(link.worst_fails_with(name, 1e9) and not link.worst_fails_with(name, 1e-9) for link in links):
        raise UsageError(
            f"fit finds the least valid constant, but this claim gets stronger as {name} grows. "
            f"Write it with 1/{name} in its place."
        )


def _is_beyond_repair(link: LinkSearch, name: str, demand: Demand | None) -> bool:
    """Whether it fails with the least constant that the chain could have, and no larger one helps."""
    if not link.worst_fails_with(name, demand.fails if demand else 1.0):
        return False
    return (own := _demand_of(link, name)) is None or own.holds == math.inf
