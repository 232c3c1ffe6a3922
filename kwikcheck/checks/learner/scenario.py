"""A scenario: a world, a plan of visits to its inputs, an adversary who may depart from the plan, and a δ."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from kwikcheck.worlds.families.base import Indexes, World

Order = Literal["blocks", "cycle", "shuffle"]
# How a pilot scores it: by runs, by one run without noise, by a model of the learner, or after choosing
# inputs wherever epsilon is still large.
Method = Literal["sample", "quiet", "model", "pack"]
Rule = Literal["fixed", "worst samples", "worst answer", "hunt", "least known"]  # see adversaries.py
FIXED: Rule = "fixed"


@dataclass(frozen=True, eq=False)
class Scenario:
    world: World
    counts: Indexes  # the visits planned to each input. The last step is planned for the query
    steps: int  # spec.steps
    delta: float
    order: Order = "blocks"
    rule: Rule = FIXED
    opening_delta: float | None = None  # spec.delta, and that of the calls before step `switch`
    switch: int = 0
    eps: float | None = None  # spec.eps, under the KWIK protocol
    tilt: float = 0.0  # 1 aims the noise at its own 1 - delta quantile
    tilted_share: float = 1.0  # of the samples that bear on the query, the last ones
    method: Method = "sample"
    steady: bool | None = None  # whether epsilon is known to ignore the samples
    # A pilot sets the rest. The steps scored are first <= t < stop, counted from 0.
    first: int = 0
    stop: int | None = None
    counted_eps: float | None = None  # for a mistake bound
    model: Any = None  # a `stage.Model`, given whose failure the noise is drawn

    @property
    def length(self) -> int:
        return int(self.counts.sum()) if self.stop is None else self.stop

    def planned(self) -> Indexes:
        """The input of each step."""
        places = np.repeat(np.arange(len(self.counts)), self.counts)
        before = places[:-1]
        if self.order == "cycle":
            visits = np.arange(len(before)) - (np.cumsum(self.counts) - self.counts)[before]
            before[:] = before[np.argsort((visits + 0.5) / self.counts[before], kind="stable")]
        elif self.order == "shuffle":
            np.random.default_rng(len(places)).shuffle(before)
        return places[: self.stop]

    def take(self, places: Any, counts: Any = None) -> "Scenario":
        """The scenario at these inputs alone."""
        counts = self.counts[places] if counts is None else np.asarray(counts)
        return replace(self, world=self.world.take(places), counts=counts)

    def shortened(self, length: float) -> "Scenario":
        """With fewer visits to each input, in proportion, if it is longer than that."""
        total = int(self.counts.sum())
        if total <= length:
            return self
        kept = self.take(slice(-int(length), None)) if len(self.counts) > length else self
        # Running totals are rounded, since rounding each count down could lose half of the length.
        spare, room = np.cumsum(kept.counts - 1), int(length) - len(kept.counts)
        counts = 1 + np.diff(spare * room // max(spare[-1], room, 1), prepend=0)
        told = int(counts.sum()) if self.steps == total else self.steps
        return replace(kept, counts=counts, steps=told)

    def scoring(self, first: int, stop: int) -> "Scenario":
        """Ended after `stop` steps. Inputs that it then never comes to are dropped."""
        if stop == self.counts.sum():
            return replace(self, first=first, stop=None)
        if self.order != "blocks" or self.rule != FIXED:
            return replace(self, first=first, stop=stop)
        counts = np.bincount(self.planned()[:stop])
        return replace(self.take(slice(len(counts)), counts), first=first, stop=None)

    def without_adversary(self) -> "Scenario":
        """The planned steps, but that the last asks about the most sampled input, as an adversary would."""
        if self.rule == FIXED or self.length < 2:
            return replace(self, rule=FIXED)
        counts = np.bincount(self.planned()[:-1])
        places = np.flatnonzero(counts)
        fixed = self.take(np.append(places, counts.argmax()), np.append(counts[places], 1))
        return replace(fixed, rule=FIXED, stop=None, model=None)
