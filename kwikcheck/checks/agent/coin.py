"""Calculated failure chances, where a world's only noise is one coin and the agent depends on its count.

The model is that a run fails once the count of heads, or of tails, falls too far behind the tosses. Probes on
scripted tosses find those bounds, and `Crossing` gives the chance of meeting them. Confirming runs are drawn
given that event, and a real failure counts for the event's chance. So the mean is at most the real failure
rate, whatever the agent does.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from kwikcheck.checks.agent.noise import Draws, RandomPair, SteeredWorld
from kwikcheck.checks.agent.scenario import CountModel, Scenario
from kwikcheck.checks.engine.crossing import Crossing

# From the tosses to play, the number after which the run failed, and its step; or None if it did not.
Probe = Callable[[Sequence[bool]], tuple[int, int] | None]

MOST_TOSSES = 2**15
_EXACT_COUNTS, _SPARSE_GROWTH = 48, 1.25  # beyond so many, a smooth bound is probed at a few counts only
_MOST_EXACT_TOSSES, _NEGLIGIBLE = 1000, 1e-9  # beyond so many, counts that add under this share are left out


class Unaffordable(Exception):
    """A probe raises this to end the probing."""


@dataclass(frozen=True)
class FallsBehind:
    """The event that the coin's count meets one of the model's bounds."""

    coin: RandomPair
    crossing: Crossing

    cost_per_step = 0.5  # of drawing a run given the event, in steps of a quick Python agent

    @classmethod
    def of(cls, scenario: Scenario) -> "FallsBehind | None":
        if not (scenario.model and (coin := scenario.setting.coin)):
            return None
        return cls(coin, crossing(scenario.model, float(coin.chances[1]), scenario.delta))

    @property
    def chance(self) -> float:
        return self.crossing.chance

    def world(self, scenario: Scenario, rng: np.random.Generator) -> SteeredWorld:
        return scripted(scenario, self.coin, self.crossing.draw(rng, len(self.crossing.low) - 1).tolist())


def scripted(scenario: Scenario, coin: RandomPair, heads: Sequence[bool]) -> SteeredWorld:
    """Heads is the coin's second outcome. After these tosses it falls as it will."""
    return SteeredWorld(scenario.setting.world, [Draws(coin, partial(toss, heads, float(coin.chances[1])))])


def toss(heads: Sequence[bool], chance: float, count: int, draw: float) -> int:
    return heads[count] if count < len(heads) else draw < chance


@lru_cache(maxsize=3)
def crossing(model: CountModel, chance: float, delta: float) -> Crossing:
    tosses = np.arange(max(n for n, _ in model.few_heads + model.few_tails) + 1)
    low, high = np.full(len(tosses), -1), tosses + 1
    for n, count in _filled(model.few_heads, model.is_sparse):
        low[n] = count
    for n, count in _filled(model.few_tails, model.is_sparse):
        high[n] = n - count
    return Crossing(chance, low, high, _NEGLIGIBLE * delta * (len(tosses) > _MOST_EXACT_TOSSES))


def _filled(bounds: Sequence[tuple[int, int]], is_sparse: bool) -> Iterable[tuple[int, int]]:
    """With the counts between sparse probes, each failing no sooner than a straight line says."""
    if not (is_sparse and bounds):
        return bounds
    tosses, counts = np.array(bounds).T
    every = np.arange(counts[0], counts[-1] + 1)
    return zip(np.ceil(np.interp(every, counts, tosses)).astype(int).tolist(), every.tolist(), strict=True)


def probed(coin: RandomPair, tosses: int, probe: Probe) -> tuple[CountModel, int] | None:
    """The model, and the step by which every failure in it has come. None if no probe failed."""
    sides = [_Side(face, float(coin.chances[int(face)]), tosses, probe) for face in (True, False)]
    with suppress(Unaffordable):
        for side in sides:
            side.follow()
    steps = [step for side in sides for _, step in side.failures.values()]
    heads, tails = (tuple({n: count for count, (n, _) in side.failures.items()}.items()) for side in sides)
    return (CountModel(heads, tails, any(side.is_sparse for side in sides)), max(steps)) if steps else None


class _Side:
    """For each count: the face comes at its usual rate until it has that count, and then never again."""

    def __init__(self, face: bool, chance: float, tosses: int, probe: Probe) -> None:
        self._face, self._tosses, self._probe = face, tosses, probe
        self._usual = np.floor(chance * np.arange(tosses + 1) + 0.5)
        self._seen: dict[int, tuple[int, int] | None] = {}
        self.failures: dict[int, tuple[int, int]] = {}  # by count, in rising order: the toss and the step
        self.is_sparse = False

    def follow(self) -> None:
        count = 0
        while (n := self._tosses_to_fail(count)) is not None:
            # An agent that looks only now and then fails at one toss for many counts, so gallop to the last.
            stride = 0 if self.is_sparse else 1
            while stride:
                is_same = self._tosses_to_fail(count + stride) == n
                count, stride = count + stride * is_same, 2 * stride if is_same else stride // 2
            self.failures[count] = self._seen[count] or (0, 0)
            self.is_sparse |= (
                count >= _EXACT_COUNTS and len(self.failures) == count + 1 and n < self._tosses / 2
            )
            count = int(_SPARSE_GROWTH * count) if self.is_sparse else count + 1

    def _tosses_to_fail(self, count: int) -> int | None:
        if count not in self._seen:
            failure = self._probe(((np.diff(np.minimum(self._usual, count)) > 0) == self._face).tolist())
            is_in_reach = failure and failure[0] <= self._tosses and self._usual[failure[0]] > count
            self._seen[count] = failure if is_in_reach else None
        return (self._seen[count] or (None,))[0]
