"""An agent's witness with one thing changed at a time. causes.py says what its own runs show."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from kwikcheck.checks.agent import calculation, causes
from kwikcheck.checks.agent.families import SIZES
from kwikcheck.checks.agent.leads import is_random
from kwikcheck.checks.agent.measure import Total
from kwikcheck.checks.agent.property import AgentProperty
from kwikcheck.checks.agent.run import statistics
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.scenario import Scenario, Tilt
from kwikcheck.checks.agent.space import Space, reach, with_length, within_reach
from kwikcheck.checks.agent.worlds import FeaturedWorlds, TabularWorlds
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.variations import (
    Calculated,
    Case,
    Measurement,
    Setting,
    Switch,
    Variations,
    around,
)
from kwikcheck.planning.mdp import NotConverged
from kwikcheck.worlds.finite import mutation
from kwikcheck.worlds.finite.tables import Tables

_SETTING_UP = 100  # a run, in steps
_LEAST_REACH, _MOST_LENGTHENING, _SPARE_LENGTH = 1.5, 8, 2
_PROBES = 12
_AMOUNTS = {"regret": "the regret", "pac-mdp": "the count of mistakes"}


class _AgentCase(Case):
    def __init__(self, factory: Any, scenario: Scenario, is_comparable: bool = True) -> None:
        self._is_comparable = is_comparable  # a total over a longer run cannot be set beside the witness's
        tilt = (scenario.tilt or (scenario.model and Tilt())) if scenario.can_be_steered else None
        scenario = replace(scenario, model=None, tilt=tilt or None, patience=None, forecast_at=None)
        self._sampler, self._kind = Sampler(scenario, factory), statistics(scenario)[0]
        self.allowed, self.steps = self._kind.allowed(scenario), scenario.stop + _SETTING_UP
        self.is_mean, self.is_plain = self._kind.averaged, self._sampler.sampling == "plain"

    def runs(self, seed: int, meter: Meter) -> Iterator[Measurement]:
        sampler, scenario, kind = self._sampler, self._sampler.scenario, self._kind
        limit = kind.limit(scenario) if issubclass(kind, Total) and self._is_comparable else None
        unbounded = Sampler(replace(scenario, claim=replace(scenario.claim, bound=None)), sampler.factory)
        for index in count():
            run = sampler.run(seed, index, meter)
            self.is_certain = not (is_random(scenario) or run.randomness.drawn)
            (value, ratio, weight), failed_at = sampler.outcome(run), run.measure.failed_at
            if limit and failed_at and failed_at < scenario.stop:  # it was stopped as it passed its bound
                ratio = max(ratio, unbounded.run(seed, index, meter).measure.amount / limit)
            could_fail = bool(failed_at) or (run.measure.exposed and kind.reach(scenario) > 1)
            yield Measurement(value, ratio, weight, limit, could_fail)

    def calculated(self, seed: int, meter: Meter) -> Calculated | None:
        scenario, factory = self._sampler.scenario, self._sampler.factory
        if not scenario.can_be_steered:
            return None
        found = calculation.modelled(scenario, factory, seed, meter, _PROBES * self.steps)
        if not (found and (chance := found[0].calculated)):
            return None
        return Calculated(chance > self.allowed, chance)


def variations(claim: AgentProperty, scenario: Scenario, rate: float) -> Variations:
    space, is_total = claim.space, issubclass(statistics(scenario)[0], Total)

    def case(change: Callable[[], Scenario]) -> Case | None:
        """A witness ends as soon as it can, so a changed one is given longer to fail."""
        try:
            changed = change()
            if is_total and reach(changed) <= 1:
                wanted = max(reach(scenario), _LEAST_REACH)
                longer = within_reach(changed, wanted, _MOST_LENGTHENING * scenario.stop)
                return _AgentCase(claim.factory, longer, is_comparable=False)
            if not (is_total or scenario.claim.guarantee.is_about_policy):
                changed = replace(changed, stop=changed.lasting(changed.steps).stop)
                changed = changed.cut(_SPARE_LENGTH * scenario.stop)
            return _AgentCase(claim.factory, changed)
        except NotConverged:
            return None

    def in_world(draft: Callable[[], Any]) -> Case | None:
        return case(lambda: space.revised(scenario, world=draft()))

    def of_number(name: str, value: float) -> Case | None:
        return case(partial(space.revised, scenario, **{name: value}))

    def of_length(steps: float) -> Case:
        return _AgentCase(claim.factory, with_length(steps, scenario))

    settings = [
        Setting(name, scenario.told[name], _values(scenario, name), partial(of_number, name), *words)
        for name in space.free_numbers
        for words in [("δ", True) if name == "delta" else ("", name == "eps")]
    ]
    if scenario.claim.claim != "best-policy":  # there the agent says when a run ends
        factors = (0.5, 2, 8) if is_total else (0.5,)
        lengths = sorted({with_length(by * scenario.stop, scenario).stop for by in factors} - {scenario.stop})
        settings.append(Setting("steps", scenario.stop, lengths, of_length, "the number of steps", True))
    settings += _sizes(space, scenario, in_world)
    if is_total and space.worlds.is_free and (gap := float(scenario.setting.truth.gaps[0].max())) > 0:

        def with_gap(wanted: float) -> Case | None:
            changed = space.revised(scenario, world=space.worlds.scaled(scenario.setting, wanted / gap))
            is_reached = math.isclose(changed.setting.truth.gaps[0].max(), wanted, rel_tol=0.05)
            return case(lambda: changed) if is_reached else None

        settings.append(Setting("gap", gap, [gap / 2, 2 * gap], with_gap, "the largest gap between actions"))
    amount = _AMOUNTS.get(scenario.claim.claim, "the count")
    names = (amount, "the bound") if is_total else ("the error", "the agent's claim")
    switches = list(_switches(space, scenario, in_world))
    explain = partial(causes.of_witness, Sampler(scenario, claim.factory))
    return Variations(_AgentCase(claim.factory, scenario), settings, switches, explain, *names)


def _values(scenario: Scenario, name: str) -> list[float]:
    """The far ends of these ranges need far longer runs, so only δ is taken to them."""
    (low, high), value = scenario.claim.settings[name], scenario.told[name]
    if name == "delta":
        return sorted({low, high} - {value})
    if name == "gamma":
        return sorted({min(max(round(1 - (1 - value) * by, 6), low), high) for by in (0.5, 2, 4)} - {value})
    half = value // 2 if name == "horizon" else value / 2
    return around(value, max(low, half), min(high, 2 * value), whole=name == "horizon")


def _sizes(space: Space, scenario: Scenario, in_world: Callable[..., Case | None]) -> Iterator[Setting]:
    worlds, setting = space.worlds, scenario.setting

    def resized(name: str, size: Any) -> Any:
        if isinstance(worlds, FeaturedWorlds):
            return setting.design.taken(name, (np.arange(size) % setting.design.sizes[name]).tolist())
        if setting.design:
            return replace(setting.design, **{name: size})
        assert isinstance(worlds, TabularWorlds)
        tables = Tables.of(setting.world)
        (_with_states if name == "n_states" else partial(_with_actions, setting.truth.gaps[0]))(size, tables)
        return worlds.assumed.world(tables)

    if isinstance(worlds, FeaturedWorlds):
        sizes = setting.design.sizes
    elif isinstance(worlds, TabularWorlds) and setting.world.mdp.sparse and not setting.design:
        sizes = {}  # a replay of a world that is too large to edit
    else:
        sizes = {name: scenario.told[name] for name in SIZES if scenario.claim.is_searched}
    for name, size in sizes.items():
        low, high = scenario.claim.settings[name]
        others = sorted({max(size - 1, low), min(2 * size, high)} - {size})
        yield Setting(name, size, others, lambda it, name=name: in_world(partial(resized, name, it)))  # type: ignore[misc]


def _with_states(size: int, tables: Tables) -> None:
    """A new state copies an old one, and the two share the moves into it, so that no value changes."""
    while tables.n_states > size:
        tables.remove_state(tables.n_states - 1)
    originals = np.arange(size) % tables.n_states
    tables.take_states(originals)
    tables.transitions = tables.transitions / np.bincount(originals)[originals]


def _with_actions(gaps: Any, size: int, tables: Tables) -> None:
    """The worst actions go, or copies of the second best come."""
    if size < tables.n_actions:
        tables.take_actions(np.sort(np.argsort(gaps, axis=1, kind="stable")[:, :size], axis=1))
    else:
        mutation.add_rivals(gaps, size, tables)


def _without_reward_noise(tables: Tables) -> None:
    tables.noisy[:] = False


def _reversed_actions(tables: Tables) -> None:
    tables.take_actions(np.arange(tables.n_actions)[::-1])


def _switches(space: Space, scenario: Scenario, in_world: Callable[..., Case | None]) -> Iterator[Switch]:
    """Only those that the claim's assumptions leave room for."""
    if not isinstance(worlds := space.worlds, TabularWorlds) or scenario.setting.world.mdp.sparse:
        return
    edits: list[tuple[Callable[[Tables], None], str, str, str, str]] = [
        (
            _without_reward_noise,
            "reward noise",
            "noisy rewards",
            "with every reward at its mean",
            "Look at what covers the error in a mean reward.",
        ),
        (
            Tables.make_certain,
            "move noise",
            "random moves",
            "with every move made certain",
            "Look at what covers the error in the next state's value.",
        ),
    ]
    if not (worlds.assumed.order in ("first", "last") or scenario.behaviour):
        edits.append(
            (_reversed_actions, "order", "this order of actions", "with the actions in reverse order", "")
        )
    before = vars(Tables.of(scenario.setting.world))
    for edit, name, needs, change, hint in edits:
        edit(tables := Tables.of(scenario.setting.world))
        wanted = {key: table.copy() for key, table in vars(tables).items()}
        world = worlds.assumed.world(tables)
        if _are_equal(wanted, vars(Tables.of(world))) and not _are_equal(wanted, before):
            yield Switch(name, needs, change, partial(in_world, lambda world=world: world), hint, bool(hint))


def _are_equal(first: dict[str, Any], second: dict[str, Any]) -> bool:
    return all(np.allclose(first[name], second[name], rtol=0, atol=1e-12) for name in first)
