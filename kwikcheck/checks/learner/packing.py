"""Inputs that keep a learner unsure for as long as can be: each goes where epsilon is only just eps or more.

To find such places a learner is asked several times between updates, which is outside its contract. So this
only proposes a fixed list of inputs, and whatever goes wrong here is not held against the learner.
"""

import copy
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.learner.scenario import FIXED, Scenario
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.runtime.guard import run_generators
from kwikcheck.runtime.watchdog import watchdog
from kwikcheck.worlds.families.base import World, first_equal

_HALVINGS, _NEAREST = 11, 1e-4  # of the way to a candidate, on a log scale
_CANDIDATES = (30, 8000)  # the fewest and the most
_FINEST = 60  # candidates a step. A fine sweep packs inputs more densely than a cubic grid does
_MARGIN = 1 + 1e-4  # so that each epsilon is surely counted
_ASKING_SHARE = 0.6  # of the work of a whole step


class Packer:
    def __init__(self, stage: Stage, pool: World, eps: float, seed: int, meter: Meter) -> None:
        self.stage, self.pool, self.eps, self.meter = stage, pool, eps, meter
        self.rng, own_rng = run_generators(seed, 0)
        self.learner, self.deadline = stage.new_learner(own_rng), meter.run_deadline()
        self.places: list[int] = []
        self.states: list[Any] = []
        self.asked = 0

    def is_unsure(self, state: Any, action: int) -> bool:
        self.asked += 1
        if watchdog.beat(len(self.places) + 1) > self.deadline:
            raise TimeoutError
        answer = self.learner.predict(copy.copy(state), action, self.stage.scenario.delta)
        return answer is None or (self.stage.scenario.eps is None and bool(answer[1] >= _MARGIN * self.eps))

    def only_just(self, state: Any, action: int) -> Any:
        """The first state at which the learner is unsure, on the way to this one from where it knows more."""
        same_action = self.places and self.pool.actions[self.places[-1]] == action
        if (start := self.stage.family.better_known(state, self.states[-1] if same_action else None)) is None:
            return state
        if same_action and self.is_unsure(self.states[-1], action):
            return self.states[-1]
        low, high = _NEAREST, 1.0
        for _ in range(_HALVINGS):
            middle = (low * high) ** 0.5
            low, high = (
                (low, middle) if self.is_unsure(start + middle * (state - start), action) else (middle, high)
            )
        return start + high * (state - start)

    def packed(self, length: int, tightly: bool) -> Scenario | None:
        """The stage's scenario with at most so many such inputs, or None if there is none."""
        with suppress(Exception):
            self.pack(length, tightly)
        self.meter.count_run(int(_ASKING_SHARE * self.asked) + len(self.places))
        if not self.places:
            return None
        world = self.pool.take(self.places)
        world = replace(world, states=np.array(self.states)) if self.pool.states.ndim > 1 else world
        starts = np.flatnonzero(np.diff(first_equal(world), prepend=-1))
        world, counts = self.stage.family.legal(world.take(starts)), np.diff(starts, append=len(world))
        return replace(self.stage.scenario, world=world, counts=counts, order="blocks", rule=FIXED)

    def pack(self, length: int, tightly: bool) -> None:
        """Sweep the candidates, and stay with each until the learner is sure of it."""
        pool, family = self.pool, self.stage.family
        candidates = pool.states.tolist() if pool.states.ndim == 1 else pool.states
        for place, (candidate, action) in enumerate(zip(candidates, pool.actions.tolist(), strict=True)):
            while len(self.places) < length and self.is_unsure(candidate, action):
                state = self.only_just(candidate, action) if tightly else candidate
                (label,) = family.draw(pool, np.array([place]), self.rng)
                self.learner.update(
                    copy.copy(state), action, label.item() if isinstance(label, np.generic) else label
                )
                self.places.append(place)
                self.states.append(state)


def packed(stage: Stage, eps: float, seed: int, meter: Meter) -> Scenario:
    """A scenario of such inputs, or the same one if none were found."""
    scenario, rng = stage.scenario, np.random.default_rng(seed)
    length = int(
        min(max(4 * scenario.length, _CANDIDATES[0]), meter.longest, stage.problem.claim.settings["steps"][1])
    )
    scenario = replace(scenario, steps=max(scenario.steps, length))
    pool = stage.family.everywhere(
        scenario.world, int(np.clip(length * _FINEST ** rng.random() ** 3, *_CANDIDATES)), rng
    )
    packer = Packer(Stage(stage.problem, scenario), pool, eps, seed, meter)
    return packer.packed(length, tightly=rng.random() < 0.6) or stage.scenario
