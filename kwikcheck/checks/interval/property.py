"""The claim that an interval misses with probability at most δ, as a property for the engine."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.cells import size_class
from kwikcheck.checks.engine.property import Edit, Lead, Outcome, Property, Statement, usage_at
from kwikcheck.checks.interval import witness, wording
from kwikcheck.checks.interval.fitting import fit_model
from kwikcheck.checks.interval.run import IntervalRun, Runner
from kwikcheck.checks.interval.scenario import Scenario
from kwikcheck.checks.interval.space import Space
from kwikcheck.checks.interval.stage import IntervalProblem, Stage
from kwikcheck.results.check import Calculation, Sampling, Witness
from kwikcheck.results.encoding import decode
from kwikcheck.runtime.guard import Fault
from kwikcheck.worlds.families.noise import UNTILTED_SHARE

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_BANDS = (16, 150, math.inf)
_FUNCTION_SCALE = 0.25  # a call on an array takes about four steps of a quick subject
_PILOT_STEPS, _FEWEST_PILOT_RUNS, _MOST_PILOT_RUNS = 200, 2, 6
_SAMPLE_SIZE, _SAMPLE_CALLS = 12, 3
_FIRST_REACH = 64  # the engine's first limit on the steps of a run
_SMALL_DELTA = 0.02


@dataclass(frozen=True)
class Coverage(Property[Scenario]):
    problem: IntervalProblem
    varies = True

    @cached_property
    def space(self) -> Space:
        return Space(self.problem)

    @property
    def subject(self) -> Any:
        return self.problem.interface.subject

    def statement(self) -> Statement:
        claim = self.problem.claim
        scales = {name: ends for name, ends in claim.ranges.items() if claim.is_logarithmic(name)}
        return Statement(
            wording.part(claim),
            # The smallest n is always tried, and an interval that says nothing there leaves no gap.
            {"n": (0, claim.sizes[1]), "delta": claim.deltas, **scales},
            wording.not_tested(claim),
            scale=1.0 if self.problem.interface.is_class else _FUNCTION_SCALE,
            bands=(*(band for band in _BANDS[:-1] if claim.sizes[0] <= band < claim.sizes[1]), math.inf),
        )

    def scenarios(self) -> "SearchStrategy[Scenario]":
        return self.space.strategy()

    def vary(self, scenario: Scenario, rng: np.random.Generator) -> Scenario:
        return self.space.vary(scenario, rng)

    def loosened(self, scenario: Scenario) -> Scenario:
        return replace(scenario, delta=self.problem.claim.deltas[1], method="plain", model=None)

    def stretched(self, scenario: Scenario, longest: int, rng: np.random.Generator) -> Scenario:
        return self.space.stretched(scenario, self._largest_n(longest), rng)

    def simplifications(self, scenario: Scenario) -> Sequence[Sequence[Edit[Scenario]]]:
        return self.space.simplifications(scenario)

    def _largest_n(self, longest: float) -> int:
        """One call on many samples is cheap for most functions, so there n may grow faster."""
        is_one_call = self.problem.claim.scope == "step" and not self.problem.interface.is_class
        return int(max(longest, is_one_call * longest**2 / _FIRST_REACH))

    def runs(self, scenario: Scenario, seed: int, indexes: range, meter: Meter) -> Iterator[Outcome]:
        runner = Runner(Stage(self.problem, scenario), meter)
        return (runner.play(seed, index).outcome for index in indexes)

    def pilot(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        scenario = self.space.legal(replace(scenario, n=min(scenario.n, self._largest_n(meter.longest))))
        stage = Stage(self.problem, scenario)
        if scenario.method in ("model", "studentised"):
            if fit := fit_model(stage, seed, meter):
                lead = self._lead(fit.stage, fit.runs, fit.is_calculated)
                lead.known_usage = None if fit.rate is None else usage_at(fit.rate, scenario.delta)
                lead.calculated = fit.rate if fit.is_calculated else None
                lead.covered = {**lead.covered, "n": scenario.n}  # all were looked at, wherever it was cut
                return lead
            stage = Stage(self.problem, replace(scenario, method="tilted"))
        runner, spent = Runner(stage, meter), meter.steps
        runs = [runner.play(seed, 0, watch=stage.tilt is not None)]
        count = min(max(_PILOT_STEPS // (meter.steps - spent), _FEWEST_PILOT_RUNS), _MOST_PILOT_RUNS)
        return self._lead(stage, runs + [runner.play(seed, index) for index in range(1, count)])

    def revisit(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        stage = Stage(self.problem, scenario)
        run = Runner(stage, meter).play(seed, 0, watch=True)
        # A mended interval is often wide on a witness's few samples, and is then rightly no miss.
        run.could_fail |= any(math.isfinite(end) for ends in run.ends for end in ends)
        return self._lead(stage, [run])

    def _lead(self, stage: Stage, runs: list[IntervalRun], is_calculated: bool = False) -> Lead[Scenario]:
        scenario = stage.scenario
        sampling: Sampling = "conditioned" if scenario.model else "tilted" if stage.tilt else "plain"
        shape = len(scenario.atoms) > 2 or any(atom.spread for atom in scenario.atoms)
        return Lead(
            scenario,
            scenario.delta,
            [run.outcome for run in runs],
            tested=any(run.could_fail for run in runs),
            cell=(sampling, is_calculated, size_class(scenario.n, 5), shape, scenario.delta < _SMALL_DELTA),
            size=scenario.n,
            covered={"n": scenario.n, "delta": scenario.delta, **scenario.settings},
            averaged=stage.is_averaged,
            sampling=sampling,
            ceiling=1 / UNTILTED_SHARE if stage.tilt else 1.0,
            sees_rare=sampling != "plain" and not runs[0].is_random,
        )

    def witness(self, scenario: Scenario, seed: int, index: int) -> Witness:
        return witness.record(Stage(self.problem, scenario), seed, index)

    def calculation(self, lead: Lead[Scenario], meter: Meter) -> Calculation:
        stage = Stage(self.problem, lead.scenario)
        return Calculation(
            rate=lead.calculated or 0.0,
            allowed=lead.allowed,
            description=witness.describe(stage),
            charts=witness.calculated(stage, lead.seed)[1],
        )

    def restore(self, witness: Witness) -> Scenario:
        scenario = decode(witness.scenario, ("kwikcheck.checks.interval",))
        if not isinstance(scenario, Scenario):
            raise TypeError("it is not one of an interval")
        legal = self.space.legal(scenario)
        stored, nearest = (
            [it.n, it.delta, *it.settings.values(), *np.ravel(it.atoms)] for it in (scenario, legal)
        )
        if len(stored) != len(nearest) or not np.allclose(stored, nearest, rtol=1e-9, atol=1e-8):
            raise ValueError("it lies outside the claim")
        return scenario

    def untested(self, closest: Witness) -> str:
        return (
            "No interval that it gave could have missed: each was infinite or NaN, or held every "
            "possible value. More samples (--set n=..., with a larger --budget) or a larger δ may decide "
            "it."
        )

    def sample_scenario(self) -> Scenario:
        return self.space.typical(_SAMPLE_SIZE)

    def sample_run(self, scenario: Scenario, index: int, meter: Meter) -> np.ndarray:
        stage = Stage(self.problem, scenario)
        with stage.run(0, index, meter) as (caller, rng):
            drawn = [stage.law.draw(rng, scenario.n) for _ in range(_SAMPLE_CALLS)]
            return np.array([[*caller.ends(samples), samples.sum(), truth] for samples, truth in drawn])

    def unrepeatable(self) -> Fault:
        return self.problem.interface.breach(
            "Two runs with the same seeds differed. Either state is kept from one call to the next, or a "
            "generator could not be seeded. A parameter named rng is given a seeded numpy Generator"
        )
