"""One seeded run of a scenario, under the guard."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from time import monotonic
from typing import Any

import numpy as np

from kwikcheck.agents.players import new_player
from kwikcheck.agents.runner import Block, offers
from kwikcheck.checks.agent import conditions, regret, sources
from kwikcheck.checks.agent.claim import AgentClaim, Problem
from kwikcheck.checks.agent.measure import Measure, Series
from kwikcheck.checks.agent.mistakes import Mistakes
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.engine.randomness import Randomness
from kwikcheck.checks.target import Outcome
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.runtime.guard import Fault, breach, guarded, load_guarded, run_generators
from kwikcheck.runtime.watchdog import watchdog

_MEASURES: dict[str, type[Measure]] = {
    "optimism": conditions.Optimism,
    "accuracy": conditions.Accuracy,
    "surprises": conditions.Surprises,
    "certificates": conditions.Certificates,
    "pac-mdp": Mistakes,
}
_REGRETS: dict[tuple[str, str], type[Measure]] = {
    ("episodic", "run"): regret.EpisodicRegret,
    ("episodic", "expectation"): regret.ExpectedRegret,
    ("episodic", "prior"): regret.PriorRegret,
    ("average", "run"): regret.AverageRegret,
    ("average", "expectation"): regret.ExpectedRegret,
    ("average", "prior"): regret.AveragePriorRegret,
}


def measure_of(claim: AgentClaim, scenario: Scenario) -> type[Measure]:
    if claim.prior and scenario.told["n_states"] == 1:
        return regret.PriorRegret  # a bandit has no relative values, and a bet on gaps needs far fewer runs
    return _REGRETS[claim.family, claim.over] if claim.claim == "regret" else _MEASURES[claim.claim]


@contextmanager
def staged(problem: Problem) -> Iterator[Callable[..., Any]]:
    """The agent's factory, with the user's code under guard for as long as the block lasts."""
    factory = load_guarded(problem.agent, problem.step_timeout)
    if problem.claim.prior:
        load_guarded(problem.claim.prior, problem.step_timeout)
    with guarded(problem.step_timeout), np.errstate(all="ignore"):
        yield factory


def unrepeatable(factory: Any, step: int | None) -> Fault:
    cause = (
        "Two runs with the same world and seeds differed. Either state is kept on the class or module "
        "(keep it on self, set in __init__), or a generator is not seeded (use spec.rng)"
    )
    return breach(cause, step, factory)


class Run:
    """Run `index` depends on the scenario, `seed` and `index` alone."""

    def __init__(self, problem: Problem, scenario: Scenario, factory: Any, seed: int, index: int) -> None:
        world_rng, self.own_rng = run_generators(seed, index)
        watchdog.beat(0)
        self.scenario = _with_drawn_world(problem, scenario, world_rng) if problem.claim.prior else scenario
        kind, told = measure_of(problem.claim, scenario), self.scenario.told
        randomness = Randomness(self.own_rng)
        spec = Spec(**copy.deepcopy(told), rng=self.own_rng)
        self.agent = factory(spec, **copy.deepcopy(dict(problem.params)))
        for method in ("act", "update", *kind.needs):
            if not offers(self.agent, method):
                why = f", which the claim {problem.claim.claim} needs" if method in kind.needs else ""
                raise breach(
                    f"The agent ({type(self.agent).__name__}) has no {method} method{why}", None, factory
                )
        randomness.watch(self.agent)
        self.measure = kind(self.scenario, self.agent, randomness)
        self.player = new_player(
            self.agent, self.scenario.setting.world, told, world_rng, self.measure.reading
        )

    def blocks(self, seconds: float = math.inf) -> Iterator[tuple[Block, Series]]:
        """Play until the scenario's end, the claim's failure, or `seconds` have passed."""
        for block in self.player.blocks(self.scenario.stop, monotonic() + seconds):
            yield block, self.measure.add(block)
            if self.measure.failed_at:
                return

    def finish(self, seconds: float = math.inf) -> Outcome:
        for _ in self.blocks(seconds):
            pass
        return Outcome(self.measure.value, self.measure.ratio)


def _with_drawn_world(problem: Problem, scenario: Scenario, rng: np.random.Generator) -> Scenario:
    world, first = sources.draw_from_prior(problem, rng), scenario.setting.world
    if world.mdp.rewards.shape != first.mdp.rewards.shape:
        raise UsageError("Every world of a prior must have the same numbers of states and actions.")
    return replace(scenario, setting=replace(scenario.setting, world=world))
