"""Where a learner's scenarios come from: Hypothesis draws them, and `vary` mutates them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kwikcheck.checks.learner.claim import Problem
from kwikcheck.checks.learner.scenario import FIXED, Method, Order, Rule, Scenario
from kwikcheck.checks.learner.simulator import Simulated
from kwikcheck.settings import ladder, varied
from kwikcheck.worlds.families.base import (
    ACTIONS,
    SPREADS,
    Range,
    Start,
    World,
    any_scale,
    with_row,
)
from kwikcheck.worlds.families.continuous import Continuous

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Rng = np.random.Generator

_INPUTS = (1, 1, 1, 2, 2, 2, 3, 4, 4, 6, 8, 9, 16, 40, 120)
_ORDERS: tuple[Order, ...] = ("blocks", "blocks", "blocks", "cycle", "cycle", "shuffle")
_TILTS = (0.0, 1.0, 1.0, 1.0, 0.75)
_TILTED_SHARES = (1.0, 1.0, 1.0, 1.0, 0.3, 0.05)
_EXTRA_ENDS = 8  # a bound is tightest at an end of a setting's range, so each end is drawn one time in three
_MOST_ADDED, _MOST_MOVES = 8, 8
_ANOTHER_MOVE = 0.35  # the chance that a mutation makes one more change
_CLUSTER_WIDTHS = -2.0, -0.5  # as powers of ten of the distance to the query
_MOST_COPIES, _MOST_WIDENED = 16, 128
_FINE_WEIGHT, _LONG_RUN = 5, 200


def world_strategy(family: Any, settings: Mapping[str, Any]) -> "SearchStrategy[World]":
    """Hypothesis draws the settings and the kind of world. A seed that it draws fills in the arrays."""
    from hypothesis import strategies as st

    values = {
        name: st.sampled_from(ladder(name, *ends) + list(ends) * _EXTRA_ENDS)
        for name, ends in family.searched(settings).items()
    }
    values["noise"] = st.just(settings.get("noise"))
    if isinstance(family, Simulated):
        values["simulator"] = family.simulators
    kinds = st.tuples(*map(st.sampled_from, (_INPUTS, SPREADS, ACTIONS, family.truths)))
    seeds = st.tuples(st.integers(0, 99), st.integers(0, 99))
    return st.tuples(st.fixed_dictionaries(values), kinds, seeds).map(
        lambda drawn: family.start(drawn[0], Start(*drawn[1]), np.random.default_rng(drawn[2]))
    )


@dataclass(frozen=True)
class Space:
    """The scenarios that bear on one claim."""

    problem: Problem
    rules: tuple[Rule, ...]  # repeating a choice makes it likelier
    methods: tuple[Method, ...]
    delta_may_change: bool = False  # in the middle of a run

    @cached_property
    def searched(self) -> dict[str, Range]:
        return self.problem.family.searched(self.problem.claim.settings)

    def claimed(self, name: str) -> Range:
        low, high = self.problem.claim.settings[name]
        return low, high

    def strategy(self) -> "SearchStrategy[Scenario]":
        from hypothesis import strategies as st

        claim = self.problem.claim
        # Short runs are cheap, so they are drawn more often.
        lengths = [
            n for n in ladder("steps", 1, self.claimed("steps")[1]) for _ in range(1 + (n <= 300) + (n <= 30))
        ]
        choices: dict[str, Any] = {
            "length": [*lengths[:: 1 + len(lengths) // 95], lengths[-1]],
            "delta": ladder("delta", *self.claimed("delta"))[::-1],
            "eps": ladder("eps", *self.claimed("eps")) if claim.protocol == "kwik" else [None],
            "visits": ("even", "even", "query once", "query once", "uneven"),
            "order": _ORDERS,
            "rule": self.rules,
            "method": self.methods,
            "tilt": _TILTS,
            "opening": (None,) * 5 + self.claimed("delta") * self.delta_may_change,
        }
        drawn = {name: st.sampled_from(values) for name, values in choices.items()}
        drawn["world"] = world_strategy(self.problem.family, claim.settings)
        return st.fixed_dictionaries(drawn).map(lambda values: self._start(**values))

    def _start(
        self, world: World, length: int, visits: str, opening: float | None, **fields: Any
    ) -> Scenario:
        shares = np.ones(len(world))
        if visits == "uneven":
            shares = np.random.default_rng(length).exponential(size=len(world)) ** 2
        elif visits == "query once" and len(world) > 1:
            shares[-1] = 0
        counts = np.maximum((length * shares / shares.sum()).astype(int), 1)
        return self.afresh(Scenario(world, counts, 0, opening_delta=opening, **fields))

    def afresh(self, scenario: Scenario, longest: float = math.inf) -> Scenario:
        """Within the claim, and without what a pilot set. By default spec.steps is just the length run."""
        low, high = self.claimed("steps")
        if scenario.stop is not None:
            counts = np.bincount(scenario.planned(), minlength=len(scenario.counts))
            counts[-1] += scenario.rule == "hunt" and not counts[-1]  # somewhere to wait
            scenario = scenario.take(counts > 0, counts[counts > 0])
        scenario = scenario.shortened(min(high, longest))
        length = int(scenario.counts.sum())
        changes = (
            self.delta_may_change and scenario.opening_delta not in (None, scenario.delta) and length > 1
        )
        return replace(
            scenario,
            steps=int(min(max(scenario.steps, length, low), high)),
            opening_delta=scenario.opening_delta if changes else None,
            switch=length // 2 * changes,
            rule=scenario.rule if scenario.rule in self.rules and len(scenario.world) > 1 else FIXED,
            order=scenario.order if len(scenario.world) > 1 else "blocks",
            first=0,
            stop=None,
            model=None,
        )

    def legal(self, scenario: Scenario) -> Scenario:
        scenario = self.afresh(scenario)
        return replace(scenario, world=self.problem.family.legal(scenario.world))

    def vary(self, scenario: Scenario, rng: Rng) -> Scenario:
        # Few long runs can be afforded, so their changes are mostly of the coarse kinds.
        fine = _FINE_WEIGHT if scenario.length <= _LONG_RUN else 1
        moves = (
            *[self._setting] * 5,
            *[self._input] * (fine if isinstance(self.problem.family, Continuous) else 1),
            *[self._truth] * fine,
            *[_visits] * max(fine, 3),
            *[self._more_inputs] * 3,
            *[self._clustered] * (2 if isinstance(self.problem.family, Continuous) else 0),
            *[self._widened] * (1 + self._union_matters),
            *[self._delta] * 3,
            *[self._handling] * 2,
            _fewer_inputs,
            _reordered,
        )
        start = scenario = self.afresh(scenario)
        for _ in range(_MOST_MOVES):
            scenario = self.legal(moves[rng.integers(len(moves))](scenario, rng))
            if rng.random() > _ANOTHER_MOVE and _essence(scenario) != _essence(start):
                break
        retold = scenario.length != start.length and rng.random() < 0.8
        return self.afresh(replace(scenario, steps=0)) if retold else scenario

    def with_setting(self, name: str, value: float, scenario: Scenario) -> Scenario:
        settings = self.problem.claim.settings
        return replace(
            scenario, world=self.problem.family.with_setting(scenario.world, name, value, settings)
        )

    def _setting(self, scenario: Scenario, rng: Rng) -> Scenario:
        free = [name for name, (low, high) in self.searched.items() if low < high]
        if not free:
            return self._truth(scenario, rng)
        name = free[rng.integers(len(free))]
        return self.with_setting(
            name, varied(name, scenario.world.spec[name], *self.searched[name], rng), scenario
        )

    def _delta(self, scenario: Scenario, rng: Rng) -> Scenario:
        low, high = self.claimed("delta")
        if scenario.eps is not None and (low == high or rng.random() < 0.6):
            return replace(scenario, eps=varied("eps", scenario.eps, *self.claimed("eps"), rng))
        if low == high:
            return _visits(scenario, rng)
        # A small delta shows a wrong tail, and a large one a missing union.
        ends = [end for end in (low, high) if end != scenario.delta]
        delta = (
            float(rng.choice(ends)) if rng.random() < 0.4 else varied("delta", scenario.delta, low, high, rng)
        )
        return replace(scenario, delta=delta)

    def _input(self, scenario: Scenario, rng: Rng) -> Scenario:
        place = len(scenario.world) - 1 if rng.random() < 0.3 else int(rng.integers(len(scenario.world)))
        return replace(scenario, world=self.problem.family.moved(scenario.world, place, rng))

    def _truth(self, scenario: Scenario, rng: Rng) -> Scenario:
        return replace(scenario, world=self.problem.family.with_other_truth(scenario.world, rng))

    def _more_inputs(self, scenario: Scenario, rng: Rng) -> Scenario:
        """Copies of an input, which mostly go somewhere else, and keep its visits or have one each."""
        count = len(scenario.world)
        added = 1 if rng.random() < 0.5 else int(rng.integers(1, _MOST_ADDED + 1))
        at = int(rng.integers(count))
        scenario = scenario.take(np.insert(np.arange(count), at, [_by_visits(scenario, rng)] * added))
        world = scenario.world
        for place in range(at, at + added) if rng.random() < 0.85 else ():
            world = self.problem.family.moved(world, place, rng)
        counts = (
            with_row(scenario.counts, slice(at, at + added), 1) if rng.random() < 0.3 else scenario.counts
        )
        return replace(scenario, world=world, counts=counts)

    def _clustered(self, scenario: Scenario, rng: Rng) -> Scenario:
        """A learner may read a slope from a cluster, and a model finds the truth that this misleads most."""
        return replace(
            _spread_out(scenario, rng), method="model" if "model" in self.methods else scenario.method
        )

    @property
    def _union_matters(self) -> bool:
        claim = self.problem.claim
        return claim.scope == "run" or claim.inputs == "adaptive"

    def _widened(self, scenario: Scenario, rng: Rng) -> Scenario:
        """The same again at many more inputs, each of which is another chance to fail."""
        if "n_actions" in self.searched:
            scenario = self.with_setting("n_actions", self.searched["n_actions"][1], scenario)
        copies = max(min(int(2 * _MOST_COPIES ** rng.random()), _MOST_WIDENED // len(scenario.world)), 1)
        world = self.problem.family.copied(self.legal(scenario).world, copies, rng)
        rule = self.rules[rng.integers(len(self.rules))] if scenario.rule == FIXED else scenario.rule
        return replace(scenario, world=world, counts=np.resize(scenario.counts, len(world)), rule=rule)

    def stretched(self, scenario: Scenario, longest: int, rng: Rng) -> Scenario:
        """Half of the time to the full length, since drift and overflow show in the longest runs alone."""
        scenario = self.afresh(scenario)
        if self._union_matters and rng.random() < 0.5:
            scenario = self.legal(self._widened(scenario, rng))
        factor = max(min(self.claimed("steps")[1], longest) / scenario.length, 1) ** min(
            0.5 + rng.random(), 1
        )
        grows = (scenario.counts > 1) | (scenario.counts.max() == 1) | (rng.random() < 0.3)
        counts = np.where(grows, scenario.counts * factor + 1, 1).astype(int)
        return replace(scenario, counts=counts, steps=0)

    def _handling(self, scenario: Scenario, rng: Rng) -> Scenario:
        """How the scenario is played and scored."""
        choices: list[tuple[str, Any]] = [
            ("order", _ORDERS),
            ("rule", self.rules),
            ("method", self.methods),
            ("method", self.methods),
            ("tilt", _TILTS),
            ("tilted_share", _TILTED_SHARES),
            ("steps", (0, 0, 3 * scenario.steps, self.claimed("steps")[1])),
            *[("opening_delta", (None, *self.claimed("delta")))] * self.delta_may_change,
        ]
        name, values = choices[rng.integers(len(choices))]
        return replace(scenario, **{name: values[rng.integers(len(values))]})


def _essence(scenario: Scenario) -> Any:
    """Equal for scenarios that would be scored alike."""
    world, is_sampled = scenario.world, scenario.method == "sample"
    arrays = (world.states, world.actions, world.means, world.skews, scenario.planned(), *world.spec.values())
    tilt = (
        (scenario.tilt, scenario.tilt and scenario.tilted_share, scenario.opening_delta)
        if is_sampled
        else None
    )
    settings = scenario.steps, scenario.delta, scenario.eps, scenario.rule, scenario.method, tilt
    return settings, [each.tobytes() if isinstance(each, np.ndarray) else each for each in arrays]


def _visits(scenario: Scenario, rng: Rng) -> Scenario:
    counts = scenario.counts.astype(float)
    places = (-1, rng.integers(len(counts)), slice(-1), slice(None), slice(None))[rng.integers(5)]
    match rng.integers(7):
        case 0 | 1:
            counts[places] += rng.choice((-1, 1))
        case 2:
            counts[places] = (1, 2, counts.max(), counts.mean())[rng.integers(4)]
        case _:
            counts[places] *= math.exp(1.2 * rng.standard_normal() * any_scale(rng) ** 0.15)
    rounded = np.floor(counts + rng.random())
    return replace(scenario, counts=np.clip(rounded, 1, 1e7).astype(int))


def _spread_out(scenario: Scenario, rng: Rng) -> Scenario:
    """An input's visits are shared among copies around it, which lie closer together than to the query."""
    world, place = scenario.world, _by_visits(scenario, rng)
    visits = int(scenario.counts[place])
    if visits == 1:
        return _visits(scenario, rng)
    copies = int(rng.integers(2, min(visits, _MOST_ADDED) + 1))
    places = np.insert(np.arange(len(world)), place, [place] * (copies - 1))
    cluster, distance = slice(place, place + copies), np.linalg.norm(world.states[place] - world.states[-1])
    shares = np.bincount(np.arange(visits) % copies)
    spread = scenario.take(places, with_row(scenario.counts[places], cluster, shares))
    width = (distance or 1.0) * 10 ** rng.uniform(*_CLUSTER_WIDTHS)
    states = world.states[place] + width * rng.standard_normal((copies, world.states.shape[1]))
    return replace(spread, world=replace(spread.world, states=with_row(spread.world.states, cluster, states)))


def _by_visits(scenario: Scenario, rng: Rng) -> int:
    """An input, the likelier the more it is visited."""
    return int(np.cumsum(scenario.counts).searchsorted(rng.integers(scenario.counts.sum()), side="right"))


def _fewer_inputs(scenario: Scenario, rng: Rng) -> Scenario:
    count = len(scenario.world)
    dropped = rng.permutation(count)[: 1 if rng.random() < 0.7 else count // 2]
    return scenario.take(np.delete(np.arange(count), dropped)) if count > 1 else _visits(scenario, rng)


def _reordered(scenario: Scenario, rng: Rng) -> Scenario:
    """Another input becomes the query, or is asked about once more at the end, or all change places."""
    places, chosen = np.arange(len(scenario.world)), rng.integers(len(scenario.world))
    match rng.integers(3):
        case 0:
            return scenario.take(np.append(np.delete(places, chosen), chosen))
        case 1:
            return scenario.take(np.append(places, chosen), np.append(scenario.counts, 1))
    return scenario.take(np.append(rng.permutation(places[:-1]), places[-1]))
