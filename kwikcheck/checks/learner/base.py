"""What the two claims about a learner, accuracy and the mistake bound, share."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.property import Edit, Lead, Outcome, Property, Statement
from kwikcheck.checks.engine.randomness import Randomness
from kwikcheck.checks.learner import storage, wording
from kwikcheck.checks.learner.claim import Problem
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.scenario import FIXED, Scenario
from kwikcheck.checks.learner.simplifying import simplifications
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.checks.learner.variation import Space
from kwikcheck.results.check import Part, Sampling, Witness
from kwikcheck.worlds.families.noise import UNTILTED_SHARE

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_BANDS = (16, 150, 1000, math.inf)
_SAMPLE_VISITS = (8, 8)
_RARE = 1e-3  # plain runs are too few to show a failure of smaller chance


@dataclass(frozen=True)
class LearnerProperty(Property[Scenario]):
    problem: Problem
    varies, rng_name = True, "spec.rng"

    @property
    @abstractmethod
    def space(self) -> Space: ...

    @abstractmethod
    def outcome(self, run: Run) -> Outcome: ...

    @abstractmethod
    def answers(self, run: Run) -> bool:
        """For a replay: whether the learner claimed anything in what this run scores."""

    @property
    def subject(self) -> Any:
        return self.problem.factory

    @property
    def entries(self) -> int:
        return self.problem.family.entries(self.problem.claim.settings)

    def stating(self, part: Part) -> Statement:
        settings = self.problem.claim.settings
        ranges = self.problem.family.searched(settings) | {
            name: settings[name] for name in ("delta", "steps")
        }
        if self.problem.claim.protocol == "kwik":
            ranges["eps"] = settings["eps"]
        return Statement(part, ranges, wording.not_tested(self.problem), bands=_BANDS)

    def scenarios(self) -> "SearchStrategy[Scenario]":
        return self.space.strategy()

    def vary(self, scenario: Scenario, rng: np.random.Generator) -> Scenario:
        return self.space.vary(scenario, rng)

    def stretched(self, scenario: Scenario, longest: int, rng: np.random.Generator) -> Scenario:
        return self.space.stretched(scenario, longest, rng)

    def simplifications(self, scenario: Scenario) -> Sequence[Sequence[Edit[Scenario]]]:
        return simplifications(self.space, scenario)

    def runs(self, scenario: Scenario, seed: int, indexes: range, meter: Meter) -> Iterator[Outcome]:
        stage = Stage(self.problem, scenario)
        return (self.outcome(Run(stage, seed, index, meter).play()) for index in indexes)

    def first_run(self, stage: Stage, seed: int, meter: Meter) -> tuple[Run, bool]:
        """Run 0, and whether the learner is known to have drawn no random numbers in it.

        Watching is dear, so it is done only where the answer matters.
        """
        run = Run(stage, seed, 0, meter)
        if stage.scenario.delta >= _RARE and stage.family.is_random(stage.world):
            return run.play(), False
        randomness = Randomness(run.own_rng)
        randomness.watch(learner := stage.new_learner(run.own_rng))
        return run.play(learner), not randomness.drawn

    def lead(
        self, stage: Stage, outcomes: list[Outcome], draws_nothing: bool, **findings: Any
    ) -> Lead[Scenario]:
        scenario = stage.scenario
        sampling: Sampling = "conditioned" if scenario.model else "tilted" if stage.tilt else "plain"
        numbers = {name: value for name, value in stage.told.items() if type(value) in (int, float)}
        return Lead(
            scenario,
            scenario.delta,
            outcomes,
            size=scenario.length,
            covered=numbers
            | {"delta": scenario.delta, "steps": scenario.length}
            | findings.pop("covered", {}),
            sampling=sampling,
            ceiling=1 / UNTILTED_SHARE if stage.tilt else 1.0,
            sees_rare=draws_nothing and (sampling != "plain" or not stage.family.is_random(stage.world)),
            **findings,
        )

    def revisit(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        run, draws_nothing = self.first_run(Stage(self.problem, scenario), seed, meter)
        return self.lead(run.stage, [self.outcome(run)], draws_nothing, tested=self.answers(run))

    def restore(self, witness: Witness) -> Scenario:
        return storage.restore(self.problem, witness)

    def sample_scenario(self) -> Scenario:
        """Two inputs, with noise if the family has any."""
        from kwikcheck.checks.engine.drawing import examples_of

        drawn = examples_of(self.scenarios(), 4)
        scenario = next((each for each in drawn if self.problem.family.is_random(each.world)), drawn[0])
        return self.space.legal(replace(scenario.take([0, -1], _SAMPLE_VISITS), rule=FIXED, order="cycle"))

    def sample_run(self, scenario: Scenario, index: int, meter: Meter) -> np.ndarray:
        run = Run(Stage(self.problem, scenario), 0, index, meter).play()
        return np.column_stack([run.estimates, run.epsilons])
