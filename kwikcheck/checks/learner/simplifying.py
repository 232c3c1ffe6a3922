"""Edits that make a learner's scenario simpler, among which the shrinker chooses."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kwikcheck.checks.learner.scenario import FIXED, Scenario
from kwikcheck.checks.learner.variation import Space
from kwikcheck.settings import WHOLE, rounder
from kwikcheck.worlds.families.base import World, first_equal

Edit = Callable[[Scenario], Scenario]

_MOST_DROPPED_SINGLY = 8


def simplifications(space: Space, scenario: Scenario) -> list[list[Edit]]:
    scenario = space.afresh(scenario)

    def on_world(edit: Callable[[World], World]) -> Edit:
        return lambda it: replace(it, world=edit(it.world))

    def setting(name: str, low: float, high: float) -> list[Edit]:
        value = scenario.world.spec[name]
        whole = sorted({max(n, int(low)) for n in (0, 2, value // 2, value - 1)} - {value})
        simpler = [n for n in whole if n < value] if name in WHOLE else rounder(value, low, high)
        return [partial(space.with_setting, name, each) for each in simpler]

    def changed(**fields: Any) -> list[Edit]:
        same = all(getattr(scenario, name) == value for name, value in fields.items())
        return [] if same else [partial(replace, **fields)]

    deltas = dict.fromkeys([space.claimed("delta")[1], *rounder(scenario.delta, *space.claimed("delta"))])
    aspects = [
        [edit for delta in deltas for edit in changed(delta=delta)],  # a large one fails soonest
        *_shortenings(scenario),
        *(setting(name, *ends) for name, ends in space.searched.items()),
        changed(order="blocks"),
        changed(rule=FIXED),
        changed(opening_delta=None),
        changed(tilt=0.0),
        *([on_world(edit) for edit in edits] for edits in space.problem.family.simpler(scenario.world)),
    ]
    return [[partial(_edited, space, edit) for edit in edits] for edits in aspects]


def _edited(space: Space, edit: Edit, scenario: Scenario) -> Scenario:
    """An edit keeps the truth at each input, as far as that stays legal."""
    edited = edit(scenario := space.afresh(scenario))
    return space.legal(replace(edited, steps=0) if edited.counts.sum() != scenario.counts.sum() else edited)


def _merged(scenario: Scenario) -> Scenario:
    """With each input listed once, where it was last listed."""
    firsts = first_equal(scenario.world)
    lasts = sorted({first: place for place, first in enumerate(firsts.tolist())}.values())
    return scenario.take(lasts, np.bincount(firsts, scenario.counts).astype(int)[firsts[lasts]])


def _shortenings(scenario: Scenario) -> list[list[Edit]]:
    """Fewer visits to each input, fewer inputs, and one input less."""
    count, most = len(scenario.world), int(scenario.counts.max())

    def capped(cap: int) -> Edit:
        return lambda it: replace(it, counts=np.minimum(it.counts, cap))

    def keeping(first: int, last: int) -> Edit:
        return lambda it: it.take(
            np.union1d(np.arange(len(it.world))[:first], np.arange(len(it.world))[-last:])
        )

    def without(place: int) -> Edit:
        return lambda it: (
            it.take(np.delete(np.arange(len(it.world)), place)) if place < len(it.world) - 1 else it
        )

    caps = sorted({min(cap, most - 1) for cap in (1, 2, 4, 6, 10, most // 8, most // 3, 2 * most // 3, most)})
    sizes = sorted({min(size, count - 1) for size in (1, 2, 4, 8, count // 2)} - {0})
    return [
        [capped(cap) for cap in caps if cap > 0],
        [_merged] if len(set(first_equal(scenario.world).tolist())) < count else [],
        [keeping(0, size) for size in sizes],
        [keeping(size - 1, 1) for size in sizes if size > 1],
        *([without(place)] for place in range(count - 2, -1, -1) if count <= _MOST_DROPPED_SINGLY),
    ]
