"""One seeded run of a scenario, and the statistics by which each claim is scored."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from kwikcheck.agents.players import new_player
from kwikcheck.agents.runner import Block, Player, block_sizes, offers
from kwikcheck.arrays import Floats
from kwikcheck.checks.agent import conditions, decisions, mistakes, regret, sources
from kwikcheck.checks.agent.measure import Measure, Series, Total
from kwikcheck.checks.agent.noise import SteeredWorld
from kwikcheck.checks.agent.pacing import next_block
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.randomness import Randomness
from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.planning.deadline import require_time
from kwikcheck.runtime.guard import breach, run_generators
from kwikcheck.runtime.watchdog import watchdog

_ONLY_MEASURE: dict[str, type[Measure]] = {
    "optimism": conditions.Optimism,
    "accuracy": conditions.Accuracy,
    "surprises": conditions.Surprises,
    "certificates": conditions.Certificates,
    "best-policy": decisions.BestPolicy,
    "pessimism": decisions.Pessimism,
}
_STATES_NOTED = 16
_EXPLORERS_PATIENCE = 10
_ABOUT_RIGHT = 0.25
SETTING_UP = 40  # a run, in steps of a quick Python agent, beyond what the meter charges for any


def statistics(scenario: Scenario) -> list[type[Measure]]:
    """The scenario's own, or until a pilot has chosen, all that could refute its claim, the surest first."""
    if scenario.statistic == mistakes.GapMistakes.name:
        return [mistakes.GapMistakes]
    offered = _offered(scenario)
    return [kind for kind in offered if kind.name == scenario.statistic] or offered


def _offered(scenario: Scenario) -> list[type[Measure]]:
    claim, setting = scenario.claim, scenario.setting
    if claim.claim in _ONLY_MEASURE:
        return [_ONLY_MEASURE[claim.claim]]
    if claim.claim == "pac-mdp":
        if claim.settings.get("world") in sources.CONTINUOUS:
            return [mistakes.GapMistakes]
        return [mistakes.PathMistakes, mistakes.RunLosses, mistakes.MeanLosses]
    if claim.prior:  # a bandit has no relative values, and a bet on gaps needs far fewer runs
        on_gaps = setting.horizon or scenario.told["n_states"] == 1
        return [regret.PriorRegret if on_gaps else regret.AveragePriorRegret]
    if claim.over == "expectation":
        return [regret.ExpectedRegret]
    if claim.kind.is_bandit:
        return [regret.PseudoRegret]
    if not setting.horizon:
        return [regret.AverageRegret]
    return [regret.PlanRegret] if claim.says("keeps_plans") else [regret.PathRegret, regret.GapRegret]


class _Randomness(Randomness):
    """An agent whose `policy` leaves something to chance is random, even if its generator is never found."""

    is_stated = False

    @property
    def drawn(self) -> bool:
        return self.is_stated or super().drawn


class _Pace(NamedTuple):
    """How a run went in one block."""

    step: int
    projected: float  # the sum at the run's end, at this pace
    shares: Floats  # of the actions

    def is_like(self, other: "_Pace") -> bool:
        acts_alike = np.abs(self.shares - other.shares).sum() / 2 < _ABOUT_RIGHT
        return acts_alike and math.isclose(self.projected, other.projected, rel_tol=_ABOUT_RIGHT)


class Run:
    """Run `index` depends on the scenario, `seed` and `index` alone. `factory` takes a `Spec`."""

    def __init__(
        self,
        scenario: Scenario,
        factory: Any,
        seed: int,
        index: int,
        steer: Callable[[np.random.Generator], SteeredWorld] | None = None,
        read_policy: bool = False,
    ) -> None:
        require_time()
        world_rng, self.own_rng = run_generators(seed, index)
        watchdog.beat(0)
        self.index, self.is_forecast = index, False
        self.scenario = _with_drawn_world(scenario, world_rng) if scenario.claim.prior else scenario
        kinds, told = statistics(scenario), self.scenario.told
        self.randomness = _Randomness(self.own_rng)
        self.agent = factory(Spec(**copy.deepcopy(told), rng=self.own_rng))
        _require(self.agent, kinds[0].needs, scenario.claim.claim)
        self.randomness.watch(self.agent)
        self.measures = [kind(self.scenario, self.agent, self.randomness) for kind in kinds]
        reading, world = self.measure.reading, self.scenario.setting.world
        if (read_policy or scenario.claim.guarantee.limits_total) and not reading.behaviour:
            reading = replace(reading, policy=offers(self.agent, "policy"))
        self._states: list[Any] = []
        self._tried = np.zeros((told.get("n_states", 0), told["n_actions"]), dtype=bool)
        self._paces: list[_Pace] = []
        self.steered = steer(world_rng) if steer else None
        stepping = self.steered or world
        if world.adversary:
            stepping = world.adversary.playing(world, stepping)
        is_plain = world.is_plain and not (steer or reading.until or reading.behaviour)
        self.player = (new_player if is_plain else Player)(self.agent, stepping, told, world_rng, reading)
        if type(self.player) is not Player:  # none of the agent's Python is called again
            self.randomness.keep_to(self.agent.rng)

    @property
    def measure(self) -> Measure:
        return self.measures[0]

    @property
    def has_failed(self) -> bool:
        """Or, for a claim about a mean, has passed the bound on it."""
        return any(measure.failed_at or measure.ratio > 1 for measure in self.measures)

    @property
    def visited(self) -> Any:
        """The states of a few steps from each block."""
        return np.concatenate(self._states)

    @property
    def settled_at(self) -> int:
        """The step from which on it went much as it did at the end."""
        settled = self.player.done
        for pace in reversed(self._paces):
            if not pace.is_like(self._paces[-1]):
                break
            settled = pace.step
        return settled

    def blocks(self, deadline: float = math.inf) -> Iterator[tuple[Block, Sequence[Series]]]:
        """Play until the scenario's end, a failure, or the end of hope for one."""
        stop = min(self.measure.length(self.scenario), self.steered.last_step if self.steered else math.inf)
        for count in block_sizes(int(stop), self.player.horizon):
            block = next_block(self.player, count, self.scenario.setting.entries, deadline)
            if block.chances is not None and block.of_actions(block.chances).min() < 1:
                self.randomness.is_stated = True
            noted = block.states[:: -(-len(block) // _STATES_NOTED)]
            self._states.append(noted.copy())  # a view would keep the whole block
            yield block, [measure.add(block) for measure in self.measures]
            if self.player.state is None or any(measure.failed_at for measure in self.measures):
                return
            if self._has_had_its_chance(block) and all(each.is_hopeless(block) for each in self.measures):
                return

    def _has_had_its_chance(self, block: Block) -> bool:
        """An agent that has yet to try some action, or has just done so, may explore one at a time."""
        patience, done, tried = self.scenario.patience, self.player.done, self._tried
        if patience and done < _EXPLORERS_PATIENCE * patience and block.states.ndim == 1:
            is_new = not tried[block.states, block.actions].all()
            tried[block.states, block.actions] = True
            if is_new or (tried.any(axis=1) != tried.all(axis=1)).any():
                return False
        return done >= (patience or math.inf)

    def finish(self, meter: Meter, forecast_at: int | None = None) -> "Run":
        """The agent is then let go: finished runs are kept by the dozen, and its model may be huge."""
        forecast_at = forecast_at if isinstance(self.measure, Total) else None
        try:
            for block, _ in self.blocks(meter.run_deadline()):
                counted = next((each for each in self.measures if each.ratio), self.measure)
                if isinstance(counted, Total):
                    shares = np.bincount(block.actions, minlength=self._tried.shape[1]) / len(block)
                    self._paces.append(_Pace(self.player.done, counted.projected(block), shares))
                if forecast_at and self.player.done >= forecast_at and not self.has_failed:
                    for measure in self.measures:
                        cast(Total, measure).forecast(block)
                    self.is_forecast = self.player.done < self.scenario.stop
                    break
        finally:
            self.count(meter)
            self.agent = self.player.agent = None
            for measure in self.measures:
                measure.agent = None
        return self

    def count(self, meter: Meter) -> None:
        meter.count_run(self.player.done)
        is_slowed = meter.scale > 1 and type(self.player) is Player  # a compiled agent, out of its own loop
        meter.charge(SETTING_UP + is_slowed * self.player.done)


def _require(agent: Any, needs: tuple[str, ...], claim: str) -> None:
    for method in needs:
        if not offers(agent, method):
            why = f", which the claim {claim} needs" if method not in Measure.needs else ""
            raise breach(f"The agent ({type(agent).__name__}) has no {method} method{why}", None, type(agent))


def _with_drawn_world(scenario: Scenario, rng: np.random.Generator) -> Scenario:
    world = sources.draw_from_prior(scenario.claim, rng)
    drawn = replace(scenario, setting=replace(scenario.setting, sealed=Sealed(world)))
    own, usual = drawn.told | drawn.computed, scenario.told | scenario.computed
    for name in (*scenario.numbers, *scenario.computed, "reward_range"):
        if own[name] != usual[name]:
            raise UsageError(f"Every world of a prior must have the same {name}.")
    return drawn
