"""Calculated failure chances, where a world's only noise is one coin and the agent depends on its count.

The model is that a run fails once the count of heads, or of tails, falls too far behind the tosses. Probes on
scripted tosses find those bounds, and `Crossing` gives the chance of meeting them. Confirming runs are drawn
given that event, and a real failure counts for the event's chance. So the mean is at most the real failure
rate, whatever the agent does.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from kwikcheck.checks.agent.noise import Draws, RandomPair, SteeredWorld, random_pairs
from kwikcheck.checks.agent.scenario import CountModel, Scenario
from kwikcheck.checks.engine.crossing import Crossing

# From the tosses to play, the number after which the run failed, and its step; or None if it did not.
Probe = Callable[[Sequence[bool]], tuple[int, int] | None]

MOST_TOSSES = 4096


class Unaffordable(Exception):
    """A probe raises this to end the probing."""


def only_coin(scenario: Scenario) -> RandomPair | None:
    world = scenario.setting.world
    pairs = random_pairs(world, scenario.setting.horizon, 2)
    is_alone = len(pairs) == 1 and np.count_nonzero(world.start) == 1
    return pairs[0] if is_alone and len(pairs[0].outcomes) == 2 else None


def scripted(scenario: Scenario, coin: RandomPair, heads: Sequence[bool]) -> SteeredWorld:
    """Heads is the coin's second outcome. After these tosses it falls as it will."""
    return SteeredWorld(scenario.setting.world, [Draws(coin, partial(_toss, heads, float(coin.chances[1])))])


def _toss(heads: Sequence[bool], chance: float, count: int, draw: float) -> int:
    return heads[count] if count < len(heads) else draw < chance


@lru_cache(maxsize=16)
def crossing(model: CountModel, chance: float) -> Crossing:
    tosses = np.arange(max(n for n, _ in model.few_heads + model.few_tails) + 1)
    low, high = np.full(len(tosses), -1), tosses + 1
    for n, count in model.few_heads:
        low[n] = count
    for n, count in model.few_tails:
        high[n] = n - count
    return Crossing(chance, low, high)


def probed(coin: RandomPair, tosses: int, probe: Probe) -> tuple[CountModel, int] | None:
    """The model, and the step by which every failure in it has come. None if no probe failed."""
    sides: list[dict[int, tuple[int, int]]] = [{}, {}]
    try:
        for is_heads, failures in zip((True, False), sides, strict=True):
            _probe_side(is_heads, float(coin.chances[int(is_heads)]), tosses, probe, failures)
    except Unaffordable:
        pass
    steps = [step for failures in sides for _, step in failures.values()]
    bounds = ({n: count for count, (n, _) in sorted(failures.items())} for failures in sides)
    return (CountModel(*(tuple(each.items()) for each in bounds)), max(steps)) if steps else None


def _probe_side(
    face: bool, chance: float, tosses: int, probe: Probe, failures: dict[int, tuple[int, int]]
) -> None:
    """For each count: the face comes at its usual rate until it has that count, and then never again."""
    usual = np.floor(chance * np.arange(tosses + 1) + 0.5)
    seen: dict[int, tuple[int, int] | None] = {}

    def tosses_to_fail(count: int) -> int | None:
        if count not in seen:
            failure = probe(((np.diff(np.minimum(usual, count)) > 0) == face).tolist())
            seen[count] = failure if failure and failure[0] <= tosses and usual[failure[0]] > count else None
        return (seen[count] or (None,))[0]

    count = 0
    while (n := tosses_to_fail(count)) is not None:
        # An agent that looks only now and then fails at one toss for many counts, so gallop to the last.
        stride = 1
        while stride:
            is_same = tosses_to_fail(count + stride) == n
            count, stride = count + stride * is_same, 2 * stride if is_same else stride // 2
        failures[count], count = seen[count] or (0, 0), count + 1
