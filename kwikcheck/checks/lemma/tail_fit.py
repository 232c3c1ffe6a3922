"""The constant that a tail bound demands: a search on small samples, then a test on fresh draws."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine.bracketing import LARGEST, Bracket
from kwikcheck.checks.lemma.constants import Demand, demand_at, with_fit
from kwikcheck.checks.lemma.domains import Domain, Point, pinned
from kwikcheck.checks.lemma.records import point_of
from kwikcheck.checks.lemma.runner import Runner
from kwikcheck.checks.lemma.tail_bound import TailBound, check_once
from kwikcheck.results.check import CheckResult

_FITTING_ROUNDS = 4
_DOUBT = 1e-3  # that the constant checked after a fit is too small for the point that was measured
_FIRST_POINTS, _VARIATIONS, _PARENTS, _FINALISTS = 100, 300, 6, 12
_SEARCH_LEVEL = 0.05  # of the test that ranks points, so that luck at a small probability does not lead
_PRECISION = 1e-4


def check_and_fit(
    claim_over: Callable[[Mapping[str, Domain]], TailBound],
    domains: Mapping[str, Domain],
    name: str,
    is_stated: bool,
    runner: Runner,
    seed: int,
    alpha: float,
) -> CheckResult:
    """Measure what the hardest point demands, and check the bound just above that, or as it was stated.

    If that is refuted, its witness is measured in turn. Every measurement and check has a share of alpha.
    """
    claim, rng, share = claim_over(domains), np.random.default_rng(seed), alpha / (2 * _FITTING_ROUNDS + 1)
    best: Demand | None = None
    bracket, guess = Bracket(refuted=-LARGEST), 1.0

    def measure(point: Point | None) -> None:
        nonlocal best, guess
        if not point:
            return
        demand, enough = runner.perform(partial(_demands, claim, point, name, share, _child_of(rng)))
        if demand and (best is None or demand.fails > best.fails):
            best = demand
            if demand.holds < math.inf:
                guess = min((enough or demand).holds, 2 * abs(demand.holds))

    measure(runner.perform(partial(_most_demanding, claim, name, _child_of(rng))))
    for attempt in range(1 if is_stated else _FITTING_ROUNDS):
        tried = None if is_stated else bracket.following(guess)
        checked = claim if is_stated else claim_over(pinned(domains, {name: tried}))
        result = check_once(checked, runner, seed + attempt, share)
        if result.verdict == "refuted" and result.worst:
            measure(point_of(result.worst))
        if result.verdict != "refuted" or tried is None or best is None or best.holds == math.inf:
            break
        bracket.note(tried, is_refuted=True)
    value = domains[name].ladder[0] if tried is None else tried
    if result.verdict != "refuted" and best and best.fails >= value:  # the check missed what was measured
        at_best = claim_over(pinned(domains, best.point | {name: value}))
        facts, result = result.facts, check_once(at_best, runner, seed + _FITTING_ROUNDS, share)
        result.facts = facts
        if result.verdict != "refuted":
            result.verdict = result.parts[0].verdict = "inconclusive"
            result.summary = "One measurement found the constant too small. Check it with more draws."
    return with_fit(result, name, best, tried)


def _child_of(rng: np.random.Generator) -> np.random.Generator:
    """Draws from a generator in a worker would not advance it here."""
    return np.random.default_rng(rng.integers(2**63))


def _demands(
    claim: TailBound, point: Point, name: str, alpha: float, rng: np.random.Generator
) -> tuple[Demand | None, Demand | None]:
    """From fresh draws: the constant that the point surely needs, and one that is surely enough for it."""
    draws = claim.sample(point, claim.draws, rng)
    return _demand_of(claim, point, name, draws, alpha), _demand_of(claim, point, name, draws, 1 - _DOUBT)


def _demand_of(claim: TailBound, point: Point, name: str, draws: Floats, level: float) -> Demand | None:
    """The largest constant that an exact binomial test rejects at this level.

    A smaller constant has more misses, so the tests are nested, and together err with chance `level` at most.
    """
    from scipy.special import bdtrc

    def fails(at: Point) -> bool:
        if (limits := claim.limits(at)) is None:
            return False
        misses = np.count_nonzero(limits[0].is_passed_by(draws))
        return bool(misses and bdtrc(misses - 1, len(draws), limits[1]) < level)

    return demand_at(point, name, fails, _PRECISION)


def _most_demanding(claim: TailBound, name: str, rng: np.random.Generator) -> Point | None:
    from kwikcheck.checks.engine.drawing import examples_of

    def ranked(points: Sequence[Point], draws: int) -> list[Demand]:
        found = (_demand_of(claim, it, name, claim.sample(it, draws, rng), _SEARCH_LEVEL) for it in points)
        return sorted(filter(None, found), key=lambda demand: -demand.fails)

    total = _FIRST_POINTS + _VARIATIONS
    draws = math.ceil(claim.draws / total)
    count, seed = _FIRST_POINTS if claim.varies else total, int(rng.integers(2**31))
    best = ranked(examples_of(claim.scenarios(), count, seed), draws)
    for _ in range(_VARIATIONS // _PARENTS if claim.varies else 0):
        best += ranked([claim.vary(parent.point, rng) for parent in best[:_PARENTS]], draws)
        best.sort(key=lambda demand: -demand.fails)
    finalists = ranked([demand.point for demand in best[:_FINALISTS]], claim.draws // _FINALISTS)
    return finalists[0].point if finalists else None
