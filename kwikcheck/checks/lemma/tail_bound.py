"""A tail bound as a property on the engine, whose runs are blocks of draws."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.bounds.formula import Formula
from kwikcheck.bounds.precise import Undefined
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.check import Check, run
from kwikcheck.checks.engine.comparing import LARGEST_RATIO, Limit
from kwikcheck.checks.engine.property import SURE, Edit, Lead, Outcome, Property, Statement
from kwikcheck.checks.engine.session import Options, Workers
from kwikcheck.checks.lemma.arrays import arrays_in, conformed, varied, with_random_arrays
from kwikcheck.checks.lemma.domains import Domain, Point, is_same
from kwikcheck.checks.lemma.records import OUTSIDE, domain_facts, point_of, term_record, witness_at
from kwikcheck.checks.lemma.runner import Runner
from kwikcheck.checks.lemma.search import Batch, scatter, simpler_values
from kwikcheck.checks.lemma.terms import Assumptions, Conditions, Function, in_words, read_term, value_at
from kwikcheck.errors import UsageError
from kwikcheck.results.check import CheckResult, Part, Witness
from kwikcheck.runtime.guard import run_generators
from kwikcheck.runtime.subject import Subject, reference_to
from kwikcheck.runtime.watchdog import watchdog

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Term = str | float | Formula | Callable[..., float]

_USUAL_BLOCK, _LARGEST_BLOCK = 400, 20_000  # draws
_FEWEST_BLOCKS, _MOST_BLOCKS = 400, 2500  # enough for a search, and few enough for the engine to cost little
_WORK_OF_A_BLOCK = 100  # to the engine's schedule, in steps of a quick Python subject
_NEAR_MISS = 0.01  # the most that a block without a miss scores, as a share of what one miss would
_CAUTION = 2  # standard errors
_STEP_DECADES = -1.7, -0.5  # a variation's step, as a share of the ladder
_MOVING, _LEAPING, _ROUNDING_OFF = 0.7, 0.2, 0.12  # chances
_ROUND_VALUES = 8  # the simplest of a domain
_ROUNDING = 1e-12  # of the usual threshold
_USUAL_OF = 15  # points, over which the usual threshold is the median
_SEED_BITS = 12
_ARRAY_EDITS = 12  # tried for each array in shrinking, where every try costs draws


class TailBound(Property[Point]):
    def __init__(
        self,
        sampler: Callable[..., Any],
        threshold: Term,
        probability: Term,
        assuming: Conditions,
        domains: Mapping[str, Domain],
        draws: int | None,
        rounding: float | None = None,
        runner: Runner | None = None,
    ) -> None:
        self.sampler, self.domains = Function(sampler, [*domains, "rng", "size"]), domains
        if "rng" not in self.sampler.names:
            raise UsageError("The sampler must take `rng`, a numpy Generator, and draw from it alone.")
        self.threshold, self.probability = read_term(threshold, domains), read_term(probability, domains)
        self.assumptions = Assumptions(assuming, domains)
        self.draws = int(draws or (1_000_000 if "size" in self.sampler.names else 100_000))
        if not 1_000 <= self.draws <= 10**8:
            raise UsageError(f"draws must be from 1,000 to 1e8, not {draws}.")
        self.block = min(
            max(self.draws // _MOST_BLOCKS, _USUAL_BLOCK), self.draws // _FEWEST_BLOCKS, _LARGEST_BLOCK
        )
        self.varies = all(domain.strategy is None for domain in domains.values())
        self.rounding = rounding or _ROUNDING * (runner or Runner()).perform(self._usual_threshold)
        terms: dict[str, Any] = {"sampler": sampler, "threshold": threshold, "probability": probability}
        terms["assuming"] = self.assumptions.given
        self.keywords = {name: term_record(term) for name, term in terms.items()}
        self.keywords |= {"draws": self.draws, "rounding": self.rounding}

    @property
    def subject(self) -> Any:
        return self.sampler.function

    def statement(self) -> Statement:
        bound = f"P(X > {self.threshold}) ≤ {self.probability}{self.assumptions}"
        claim = f"{bound}, for X drawn by {self.sampler.name}."
        part = Part(name="tail-bound", title="Tail bound", claim=claim)
        if isinstance(self.threshold, Formula) and isinstance(self.probability, Formula):
            part.formula = rf"P\left(X > {self.threshold.latex()}\right) \leq {self.probability.latex()}"
        interval = self.domains["delta"].interval if str(self.probability) == "delta" else None
        ranges = {"delta": tuple(self.domains["delta"].ladder[[0, -1]].tolist())} if interval else {}
        return Statement(part, ranges, [OUTSIDE], scale=self.block / _WORK_OF_A_BLOCK, more="more draws")

    def scenarios(self) -> "SearchStrategy[Point]":
        return self._points

    @cached_property
    def _points(self) -> "SearchStrategy[Point]":
        from hypothesis import strategies as st

        values = st.tuples(*(domain.values(coarse=self.varies) for domain in self.domains.values()))
        points = values.map(lambda each: dict(zip(self.domains, each, strict=True)))
        if not arrays_in(self.domains):
            return points
        seeds = st.tuples(*[st.booleans()] * _SEED_BITS).map(
            lambda bits: np.random.default_rng([*map(int, bits), 1])
        )
        return st.builds(partial(with_random_arrays, self.domains), points, seeds)

    def vary(self, scenario: Point, rng: np.random.Generator) -> Point:
        """Most variables take a step along their ladders. One may leap, so that no lesser peak is a trap.

        Any may take a round value, as bounds often fail only at such points as n = 2 and p = 1/2.
        """
        arrays = arrays_in(self.domains)
        numbers = {name: value for name, value in scenario.items() if name not in arrays}
        point = conformed(self.domains, scenario | self._varied_numbers(numbers, rng))
        for name, array in arrays.items():
            if rng.random() < _MOVING:
                point[name] = varied(array, point[name], point, 10 ** rng.uniform(*_STEP_DECADES), rng)
        return point

    def _varied_numbers(self, scenario: Point, rng: np.random.Generator) -> Point:
        count = len(scenario)
        steps = rng.standard_normal(count) * 10 ** rng.uniform(*_STEP_DECADES) * (rng.random(count) < _MOVING)
        moved = {
            name: self.domains[name].near(value, step) if step else value
            for (name, value), step in zip(scenario.items(), steps, strict=True)
        }
        if count and rng.random() < _LEAPING:
            name = list(scenario)[rng.integers(count)]
            moved[name] = self.domains[name].scattered(rng.random())
        for name in compress(scenario, rng.random(count) < _ROUNDING_OFF):
            values = [*islice(self.domains[name].simpler_than(moved[name]), _ROUND_VALUES)] or [moved[name]]
            moved[name] = values[rng.integers(len(values))]
        return moved

    def simplifications(self, scenario: Point) -> Sequence[Sequence[Edit[Point]]]:
        return [list(self._simpler(name, value)) for name, value in scenario.items()]

    def _simpler(self, name: str, value: Any) -> Iterator[Edit[Point]]:
        domain = self.domains[name]
        for simpler in islice(simpler_values(domain, value), _ARRAY_EDITS if domain.array else None):
            if simpler == value if domain.interval else not domain.array and is_same(simpler, value):
                return
            yield partial(_with, self.domains, name, simpler)

    def pilot(self, scenario: Point, seed: int, meter: Meter) -> Lead[Point]:
        limits = self.limits(scenario)
        if limits is None:
            meter.count_run(0)
            return Lead(scenario, 1.0, [Outcome(0.0, 0.0)], tested=False, trials=self.block)
        limit, allowed = limits
        outcome = self._block(scenario, limit, allowed, run_generators(seed, 0)[1], meter)
        return Lead(
            scenario,
            allowed,
            [outcome],
            tested=limit.is_testable or outcome.value > 0,
            covered={"delta": allowed} if str(self.probability) == "delta" else {},
            averaged=True,
            known_usage=_cautious(outcome, allowed, self.block),
            sees_rare=allowed == SURE,
            trials=self.block,
        )

    def runs(self, scenario: Point, seed: int, indexes: range, meter: Meter) -> Iterator[Outcome]:
        limits = self.limits(scenario)
        for index in indexes:
            if limits:
                yield self._block(scenario, *limits, run_generators(seed, index)[1], meter)
            else:
                meter.count_run(self.block)
                yield Outcome(0.0, 0.0)

    def sample_run(self, scenario: Point, index: int, meter: Meter) -> Floats:
        meter.count_run(self.block)
        return self._draw(scenario, run_generators(0, index)[1]) if self.limits(scenario) else np.empty(0)

    def witness(self, scenario: Point, seed: int, index: int) -> Witness:
        limits = self.limits(scenario)
        facts = {"threshold": limits[0].amount} if limits else {}
        return witness_at(
            scenario, event=f"at {in_words(scenario, rounded=True)}, X exceeds its threshold", facts=facts
        )

    def restore(self, witness: Witness) -> Point:
        return point_of(witness)

    def untested(self, closest: Witness) -> str:
        return (
            "No point meets the assumptions with a probability below 1, "
            "and a threshold that is finite and can be told from rounding."
        )

    def _terms(self, point: Point) -> tuple[float, float] | None:
        """The threshold and the probability, if the claim says anything here."""
        if not self.assumptions.hold(point):
            return None
        try:
            threshold, allowed = value_at(self.threshold, point), value_at(self.probability, point)
        except Undefined:
            return None
        return (threshold, max(allowed, SURE)) if threshold < math.inf and allowed < 1 else None

    def limits(self, point: Point) -> tuple[Limit, float] | None:
        if (terms := self._terms(point)) is None:
            return None
        inputs = [point[name] for name in self.sampler.names if name in point]
        return Limit.of(terms[0], inputs, self.rounding if terms[0] else _ROUNDING), terms[1]

    def _usual_threshold(self) -> float:
        """The scale of the claim, at most 1. A threshold far below it is taken to be lost in rounding."""
        if not self.varies or arrays_in(self.domains):
            return 1.0
        points = Batch.at(self.domains, scatter(self.domains, np.random.default_rng(0), _USUAL_OF)).points()
        sizes = [abs(terms[0]) for terms in map(self._terms, points) if terms and terms[0]]
        return min(float(np.median(sizes or 1.0)), 1.0)

    def _block(
        self, point: Point, limit: Limit, allowed: float, rng: np.random.Generator, meter: Meter
    ) -> Outcome:
        """Its ratio is the share of the probability used or, with no miss, says how near one came."""
        draws = self._draw(point, rng)
        meter.count_run(self.block)
        share = np.count_nonzero(limit.is_passed_by(draws)) / self.block
        nearness = _NEAR_MISS * limit.ratio(float(draws.max())) / self.block
        return Outcome(share, min(share / allowed, LARGEST_RATIO) or nearness)

    def sample(self, point: Point, count: int, rng: np.random.Generator) -> Floats:
        """At least so many draws, or none where the assumptions fail."""
        blocks = math.ceil(count / self.block) if self.assumptions.hold(point) else 0
        return np.concatenate([np.empty(0), *(self._draw(point, rng) for _ in range(blocks))])

    def _draw(self, point: Point, rng: np.random.Generator) -> Floats:
        if "size" in self.sampler.names:
            answer = self._call(point | {"rng": rng, "size": self.block})
        else:
            answer = [self._call(point | {"rng": rng}) for _ in range(self.block)]
        draws = np.asarray(answer, dtype=float)
        if draws.shape != (self.block,) or np.isnan(draws).any():
            found = "NaN" if draws.shape == (self.block,) else f"shape {draws.shape} for {self.block} draws"
            raise UsageError(
                f"The sampler must give one number a draw, but gave {found} at {in_words(point)}."
            )
        return draws

    def _call(self, arguments: Point) -> Any:
        watchdog.beat(0)
        return self.sampler(arguments)


def _cautious(outcome: Outcome, allowed: float, draws: int) -> float:
    """A block's ratio by Wilson's lower limit. Where δ is small, a lucky miss would outrank all else."""
    misses, z = outcome.value * draws, _CAUTION
    spread = z * math.sqrt(misses * (1 - outcome.value) + z**2 / 4)
    return (misses + z**2 / 2 - spread) / (draws + z**2) / allowed if misses else outcome.ratio


def _with(domains: Mapping[str, Domain], name: str, value: Any, point: Point) -> Point:
    return conformed(domains, point | {name: value})


@dataclass
class _TailCheck(Check):
    kind = "lemma"
    claim: TailBound = field(kw_only=True)

    def declared(self, pool: Workers) -> Mapping[str, Any]:
        return {}

    def plan(self, declared: Mapping[str, Any]) -> tuple[dict[str, Any], list[Property[Any]]]:
        return self.claim.keywords, [self.claim]


def check_once(
    claim: TailBound, runner: Runner, seed: int, alpha: float, stored: CheckResult | None = None
) -> CheckResult:
    """A failure of the user's code is raised, as from any other function, and does not become a verdict."""
    subject = Subject(claim.sampler.name, reference_to(claim.subject))
    options = Options(claim.draws, seed, alpha, runner.step_timeout, progress=False)
    with runner.workers() as workers:
        result = run(_TailCheck(subject, options=options, claim=claim), workers, stored)
    if result.error:
        raise UsageError(result.summary)
    if result.effort and result.effort.interrupted:
        raise KeyboardInterrupt
    result.command, result.facts = "", domain_facts(claim.domains)
    return result
