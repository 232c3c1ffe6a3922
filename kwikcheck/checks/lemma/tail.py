"""`check_tail_bound`."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from kwikcheck.bounds.formula import Formula
from kwikcheck.bounds.precise import Undefined
from kwikcheck.checks.engine import betting
from kwikcheck.checks.engine.betting import Floats
from kwikcheck.checks.lemma.domains import Domain, read_domains
from kwikcheck.checks.lemma.search import Batch, Point, climb, in_words, shown
from kwikcheck.checks.lemma.terms import Assumptions, Conditions, Function, read_term, value_at
from kwikcheck.errors import UsageError
from kwikcheck.results.check import Rate
from kwikcheck.results.lemma import LemmaResult

_MOST_POINTS = 1200
_FIRST_DRAWS, _MOST_AT_ONCE = 200, 20_000
_ROUNDING = 1e-12


class _TailBound:
    def __init__(
        self, sampler: Callable[..., Any], threshold: Any, probability: Any, names: list[str]
    ) -> None:
        self.sampler = Function(sampler, [*names, "rng", "size"])
        if "rng" not in self.sampler.names:
            raise UsageError("The sampler must take `rng`, a numpy Generator, and draw from it alone.")
        self.threshold, self.probability = read_term(threshold, names), read_term(probability, names)

    def draw(self, point: Point, rng: np.random.Generator, count: int) -> Floats:
        if "size" in self.sampler.names:
            answer = self.sampler(point | {"rng": rng, "size": count})
        else:
            answer = [self.sampler(point | {"rng": rng}) for _ in range(count)]
        draws = np.asarray(answer, dtype=float)
        if draws.shape != (count,) or np.isnan(draws).any():
            found = "NaN" if draws.shape == (count,) else f"shape {draws.shape} for {count} draws"
            raise UsageError(
                f"The sampler must give one number a draw, but gave {found} at {in_words(point)}."
            )
        return draws

    def limits(self, point: Point) -> tuple[float, float] | None:
        """The threshold and the probability, if the claim can fail there."""
        try:
            threshold, allowed = value_at(self.threshold, point), value_at(self.probability, point)
        except Undefined:
            return None
        if not (threshold < math.inf and allowed < 1):
            return None
        return threshold + _ROUNDING * abs(threshold), max(allowed, 1e-300)

    def promise(self, point: Point, rng: np.random.Generator, count: int) -> float:
        """How much of its probability the claim uses here; with no miss, below 0 by how near one came."""
        if not (limits := self.limits(point)):
            return math.nan
        threshold, allowed = limits
        draws = self.draw(point, rng, count)
        misses = int((draws > threshold).sum())
        if not misses:
            return float(draws.max() - threshold) / (abs(float(draws.max())) + abs(threshold) or 1)
        used = (misses - math.sqrt(misses * (1 - misses / count))) / (
            count * allowed
        )  # less a standard error
        return (
            used if used <= 1 else 1 + max(betting.log_wealth(draws > threshold, allowed), 0) + misses / count
        )

    def confirm(self, point: Point, rng: np.random.Generator, most: int, alpha: float) -> tuple[Rate, bool]:
        threshold, allowed = self.limits(point) or (math.inf, 1)
        misses, refuted = np.empty(0, dtype=bool), False
        while len(misses) < most and not refuted:
            count = min(max(len(misses), _FIRST_DRAWS), _MOST_AT_ONCE, most - len(misses))
            misses = np.append(misses, self.draw(point, rng, count) > threshold)
            refuted = misses.mean() > allowed and betting.log_wealth(misses, allowed) >= -math.log(alpha)
        rate = Rate(
            allowed=allowed,
            estimate=float(misses.mean()),
            lower=betting.lower_bound(misses),
            upper=betting.upper_bound(misses),
            runs=len(misses),
            failures=int(misses.sum()),
        )
        return rate, bool(refuted)


def check_tail_bound(
    sampler: Callable[..., Any],
    /,
    threshold: str | float | Formula | Callable[..., float],
    probability: str | float | Formula | Callable[..., float] = "delta",
    domains: Mapping[str, Any] | None = None,
    *,
    assuming: Conditions = (),
    draws: int | None = None,
    alpha: float = 1e-6,
    seed: int = 0,
    **more_domains: Any,
) -> LemmaResult:
    """Try to refute P(X > threshold) ≤ probability, at every point of the domains.

    `sampler` takes `rng` and any of the variables, and returns one X; if it also takes `size`, that many
    independent ones. `threshold` and `probability` are formulas, catalogue entries or functions. Domains and
    `assuming` are those of `check_inequality`. Half of `draws` go to the search, and half to a test on fresh
    draws, which refutes a true claim with chance `alpha` at most.
    """
    ranges = read_domains({**(domains or {}), **more_domains})
    claim, assumptions = (
        _TailBound(sampler, threshold, probability, list(ranges)),
        Assumptions(assuming, ranges),
    )
    draws = int(draws or (1_000_000 if "size" in claim.sampler.names else 100_000))
    if not isinstance(alpha, float):
        raise UsageError("alpha is the test's level. Give a variable of that name in the mapping of domains.")
    if not (0 < alpha < 1 and 1_000 <= draws <= 10**8):
        raise UsageError(
            f"alpha must be in (0, 1) and draws from 1,000 to 1e8; they are {alpha} and {draws}."
        )
    searching, confirming = np.random.default_rng(seed).spawn(2)
    point, tried = _hardest(claim, ranges, assumptions, searching, draws // 2)
    words = (
        f"{it.name}(…)" if isinstance(it, Function) else str(it)
        for it in (claim.threshold, claim.probability)
    )
    result = LemmaResult(
        claim="P(X > {}) ≤ {}".format(*words) + f"{assumptions}, for X drawn by {claim.sampler.name}.",
        latex=_latex(claim),
        verdict="inconclusive",
        summary="No point meets the assumptions with a finite threshold and a probability below 1.",
        domains={name: domain.text for name, domain in ranges.items()},
        alpha=alpha,
        points_tried=tried,
        seed=seed,
    )
    if point is not None:
        result.point = shown(point)
        result.rate, refuted = claim.confirm(point, confirming, draws // 2, alpha)
        _judge(result, result.rate, refuted, in_words(point, rounded=True))
    return result


def _latex(claim: _TailBound) -> str | None:
    if isinstance(claim.threshold, Function) or isinstance(claim.probability, Function):
        return None
    return rf"P\left(X > {claim.threshold.latex()}\right) \leq {claim.probability.latex()}"


def _hardest(
    claim: _TailBound,
    domains: Mapping[str, Domain],
    assumptions: Assumptions,
    rng: np.random.Generator,
    draws: int,
) -> tuple[Point | None, int]:
    """A high score is partly luck, so the best few points are scored again on more draws."""

    points = min(max(draws // (2 * _FIRST_DRAWS), 48), _MOST_POINTS)
    count = min(draws // (2 * points), _MOST_AT_ONCE)

    def score(batch: Batch) -> Floats:
        return np.array(
            [claim.promise(it, rng, count) if assumptions.hold(it) else math.nan for it in batch.points()]
        )

    best, tried = climb(domains, score, rng, points)
    if len(best) < 2:
        return next(iter(best), None), tried
    return max(best, key=lambda point: claim.promise(point, rng, min(draws // 12, 5 * _MOST_AT_ONCE))), tried


def _judge(result: LemmaResult, rate: Rate, refuted: bool, where: str) -> None:
    measured = (
        f"{rate.failures:,} of {rate.runs:,} fresh draws missed, with a share {rate.allowed:.3g} allowed"
    )
    if refuted:
        result.verdict = "refuted"
        result.summary = f"Refuted at {where}: {measured}. The chance is at least {rate.lower:.3g}."
    elif rate.lower > rate.allowed:
        result.summary = (
            f"Suspect at {where}: {measured}, which is not yet proof at α. More draws would decide it."
        )
    elif rate.allowed * rate.runs < 1:
        result.summary = (
            f"At {where}, {measured}, and its chance is at most {rate.upper:.3g}. "
            f"A probability that small needs about {20 / rate.allowed:.0e} draws."
        )
    else:
        result.verdict = "not_refuted"
        result.summary = (
            f"Not refuted. At the hardest point of {result.points_tried:,}, {where}, {measured}; "
            f"the chance is at most {rate.upper:.3g}."
        )
