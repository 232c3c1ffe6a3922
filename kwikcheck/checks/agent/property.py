"""An agent's claim, as the engine sees it."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from time import monotonic
from typing import TYPE_CHECKING, Any

import numpy as np

from kwikcheck.agents.runner import Player
from kwikcheck.checks.agent import calculation, piloting, starting, witness, wording
from kwikcheck.checks.agent.claim import AgentClaim, resolve
from kwikcheck.checks.agent.leads import lead_of
from kwikcheck.checks.agent.pacing import VETTING_SHARE, CostedStatement, in_time
from kwikcheck.checks.agent.run import SETTING_UP, Run, statistics
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.agent.space import Space
from kwikcheck.checks.agent.variation import Variation
from kwikcheck.checks.engine.budget import RUN_OVERHEAD, Meter
from kwikcheck.checks.engine.growth import BIG_O
from kwikcheck.checks.engine.property import Edit, Lead, Outcome, Property, Statement
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.planning.mdp import NotConverged, without_caches
from kwikcheck.results.check import Calculation, Witness
from kwikcheck.runtime.subject import Subject
from kwikcheck.runtime.turns import while_waiting
from kwikcheck.runtime.watchdog import watchdog
from kwikcheck.worlds.finite.shapes import MOST_DENSE

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_SAMPLE_STEPS = 64
_LONG_RUN = 4000  # longer runs are searched in a band of their own
_MOST_SPARSE = 10**6  # about the numbers in the largest world that is kept sparse, with its sampling tables
_RUNS_A_FIT = 24
_COMPILED_SCALE = 10.0


@dataclass
class AgentProperty(Property[Scenario]):
    agent: Subject
    params: Mapping[str, Any]
    claim: AgentClaim
    world_is_lost: bool = False  # in a replay, it was an object with no file, and only the witness has it
    seconds: float = math.inf  # of the search's budget

    varies, rng_name = True, "spec.rng"

    def __getstate__(self) -> dict[str, Any]:
        return without_caches(self)

    @property
    def subject(self) -> Any:
        return self.agent.load()

    @property
    def space(self) -> Space:
        return Space(self.claim)

    @property
    def entries(self) -> int:
        claim = self.claim
        if not claim.is_searched:
            return 1
        if claim.kind.blueprint:
            return claim.kind.blueprint.largest_array(claim.settings)[0]
        return int(min(claim.settings["n_states"][1] ** 2 * claim.settings["n_actions"][1], _MOST_SPARSE))

    @property
    def may_meet_large_worlds(self) -> bool:
        return self.entries > MOST_DENSE if self.claim.is_searched else self._sample.setting.is_large

    def factory(self, spec: Spec) -> Any:
        return self.subject(spec, **copy.deepcopy(dict(self.params)))

    def statement(self) -> Statement:
        claim, costs = self.claim, self._costs()
        is_compiled = self._warm_up()
        scale = _COMPILED_SCALE if is_compiled else 1.0
        names = [*claim.kind.ranges, "eps", *["delta"] * (claim.over == "run")]
        names += ["steps"] * (claim.claim != "best-policy")  # there the agent says when a run ends
        return CostedStatement(
            wording.statement(claim),
            ranges={name: claim.settings[name] for name in names if name in claim.settings},
            not_tested=wording.not_tested(claim),
            untestable=BIG_O if claim.big_o else None,
            scale=scale,
            bands=(_LONG_RUN * scale, math.inf) if claim.guarantee.is_condition else (math.inf,),
            **costs,
        )

    def _costs(self) -> dict[str, Any]:
        """For a `CostedStatement`. The first world is timed as it is built and solved."""
        began, sample = monotonic(), self.sample_scenario()
        setting, _ = sample.setting, sample.setting.truth
        if not setting.is_large:
            return {}
        return {
            "world_seconds": monotonic() - began,
            "stored": witness.numbers_in(setting.world),
            "run_work": statistics(sample)[0].length(sample) + RUN_OVERHEAD + SETTING_UP,
        }

    def _warm_up(self) -> bool:
        """Compile what is needed before the clock starts. True if the agent has a compiled loop."""
        sample = self.sample_scenario()
        player = Run(sample, self.factory, 0, 0).player
        if is_compiled := type(player) is not Player:
            # While one worker compiles the loop, another compiles the methods, which tilted runs call.
            with while_waiting(partial(Player.advance, player, 1)):
                player.advance(1)
        elif sample.setting.is_large:  # or else compiling would be taken for slowness
            player.advance(1)
        with watchdog.watching(0):
            _ = replace(sample, claim=self.claim).computed  # an eluder dimension, perhaps
        return is_compiled

    def scenarios(self) -> "SearchStrategy[Scenario]":
        if self.world_is_lost:
            raise UsageError(f"The world {self.claim.settings['world']} has no file. Run the check again.")
        return self.space.strategy()

    def vary(self, scenario: Scenario, rng: np.random.Generator) -> Scenario:
        return self._mutated(Variation.varied, rng, scenario)

    def stretched(self, scenario: Scenario, longest: int, rng: np.random.Generator) -> Scenario:
        return self._mutated(Variation.stretched, rng, scenario, longest)

    def crossed(self, drawn: Scenario, parent: Scenario, rng: np.random.Generator) -> Scenario:
        return self._mutated(Variation.crossed, rng, parent, drawn) if self.claim.is_searched else drawn

    def _mutated(
        self, how: Callable[..., Scenario], rng: np.random.Generator, parent: Scenario, *more: Any
    ) -> Scenario:
        try:
            return how(Variation(self.space, rng), parent, *more)
        except NotConverged:  # the new world mixes too slowly for its values to be found
            return parent

    def loosened(self, scenario: Scenario) -> Scenario:
        return replace(scenario, delta=self.claim.settings["delta"][1], model=None)

    def simplifications(self, scenario: Scenario) -> Sequence[Sequence[Edit[Scenario]]]:
        return self.space.simplifications(scenario)

    def pilot(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        with in_time(meter):
            lead = piloting.pilot(self._prepared(scenario, seed, meter), self.factory, seed, meter)
            if (setting := lead.scenario.setting).is_large:  # a task keeps many leads
                lead.scenario = replace(lead.scenario, setting=setting.bare())
        return lead

    def _prepared(self, scenario: Scenario, seed: int, meter: Meter) -> Scenario:
        rng = np.random.default_rng(seed)
        try:
            return starting.prepared(scenario, rng, meter)
        except NotConverged:  # the search made a world that mixes too slowly for its values to be found
            if not self.claim.is_searched:
                raise
            return starting.prepared(self.space.modest(_SAMPLE_STEPS), rng, meter)

    def revisit(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        sampler = Sampler(scenario, self.factory)
        lead = lead_of(sampler, [sampler.run(seed, 0, meter)])
        # A witness ends where optimism was lost. An agent that is still at V_max there has passed that test.
        return replace(lead, tested=lead.tested or self.claim.claim == "optimism")

    def runs(self, scenario: Scenario, seed: int, indexes: range, meter: Meter) -> Iterator[Outcome]:
        sampler = Sampler(scenario, self.factory)
        for index in indexes:
            yield sampler.outcome(sampler.run(seed, index, meter))

    def retest(
        self, scenario: Scenario, seed: int, indexes: range, meter: Meter
    ) -> tuple[Scenario, list[Outcome]]:
        outcomes = []
        for first in range(0, len(indexes), _RUNS_A_FIT):
            sampler = Sampler(scenario, self.factory)
            runs = [sampler.run(seed, index, meter) for index in indexes[first : first + _RUNS_A_FIT]]
            outcomes += (latest := [sampler.outcome(run) for run in runs])
            scenario = replace(scenario, tilt=sampler.fitted(runs, latest) or scenario.tilt)
        return scenario, outcomes

    def witness(self, scenario: Scenario, seed: int, index: int) -> Witness:
        return witness.record(Sampler(scenario, self.factory), seed, index, self.unrepeatable)

    def calculation(self, lead: Lead[Scenario], meter: Meter) -> Calculation:
        return calculation.report(lead.scenario, self.factory, meter)

    def restore(self, stored: Witness) -> Scenario:
        return witness.restore(self.claim, stored)

    def untested(self, closest: Witness) -> str:
        return wording.untested(self.claim, closest)

    def sample_scenario(self) -> Scenario:
        return self._sample

    @cached_property
    def _sample(self) -> Scenario:
        """No bound or loss of optimism ends its runs early."""
        claim = self.claim
        if self.world_is_lost:
            settings = {name: value for name, value in claim.settings.items() if name != "world"}
            claim = resolve({}, vars(claim) | {"settings": settings})
        scenario = Space(claim).modest(_SAMPLE_STEPS).cut(_SAMPLE_STEPS)
        lenient = replace(claim, bound=None, settings={**claim.settings, "slack": (1e300,)})
        return replace(scenario, claim=lenient)

    def sample_run(self, scenario: Scenario, index: int, meter: Meter) -> np.ndarray:
        """Whatever the claim, this also holds `policy` to the contract."""
        deadline = meter.run_deadline()
        if scenario.setting.is_large and not meter.runs:  # an agent that is not vetted is not searched
            deadline = min(deadline, monotonic() + VETTING_SHARE * self.seconds)
        run = Run(scenario, self.factory, 0, index, read_policy=True)
        rows = [
            np.column_stack([block.actions, block.rewards, series.measured])
            for block, (series, *_) in run.blocks(deadline)
        ]
        run.count(meter)
        return np.concatenate(rows)
