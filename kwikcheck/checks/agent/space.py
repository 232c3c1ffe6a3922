"""The scenarios that a claim covers: how to draw one, change it and simplify it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from kwikcheck.checks.agent.claim import AgentClaim
from kwikcheck.checks.agent.noise import RandomPair
from kwikcheck.checks.agent.run import statistics
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.agent.worlds import Change, Draft, Worlds, worlds_of
from kwikcheck.checks.engine.property import Edit
from kwikcheck.settings import ladder, rounder

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

HORIZONS = ("gamma", "horizon")
_NUMBERS = ("eps", "delta", *HORIZONS)
TIES = (1.001, 1.001, 1.05, 1.5)  # gaps, as multiples of eps
_LEAST_GROWTH = 1.3
_SHORTENINGS = (0.02, 0.06, 0.12, 0.25, 0.4, 0.55, 0.7, 0.85, 0.95)
_strategies: dict[str, "SearchStrategy[Scenario]"] = {}


def reach(scenario: Scenario) -> float:
    return max(kind.reach(scenario) for kind in statistics(scenario))


def within_reach(scenario: Scenario, wanted: float, longest: float) -> Scenario:
    """Lengthen the run, to `longest` at most, until the worst agent would pass the bound `wanted` times."""
    longest = min(longest, scenario.claim.settings["steps"][1])
    length: float = scenario.steps
    while length < longest and 0 < (reached := reach(scenario)) < wanted:
        length = min(length * max(wanted / reached, _LEAST_GROWTH), longest)
        scenario = scenario.lasting(length)
    return scenario


@dataclass(frozen=True)
class Space:
    claim: AgentClaim

    @cached_property
    def worlds(self) -> Worlds:
        return worlds_of(self.claim)

    def strategy(self) -> "SearchStrategy[Scenario]":
        """Scenarios with no length yet, since that depends on the budget."""
        key = repr(self.claim)  # building a strategy takes longer than drawing a few scenarios from it
        if key not in _strategies:
            _strategies.clear()
            _strategies[key] = self._strategy()
        return _strategies[key]

    def _strategy(self) -> "SearchStrategy[Scenario]":
        from hypothesis import strategies as st

        numbers = {name: st.sampled_from(self.ladder(name)) for name in self._ranged}
        return st.builds(self._scenario, self.worlds.strategy(), **numbers)

    def modest(self, steps: int, **chosen: Any) -> Scenario:
        """A plain scenario. Numbers that are not chosen are near the low ends of their ranges."""
        values = {name: sorted(each := self.ladder(name, False))[len(each) // 4] for name in self._ranged}
        values |= {name: chosen.pop(name) for name in _NUMBERS if name in chosen}
        tie = TIES[-1] if self.claim.has_ties else None
        return self.tied(self._scenario(self.worlds.modest(**chosen), **values), tie).lasting(steps)

    def simplifications(self, scenario: Scenario) -> list[Sequence[Edit[Scenario]]]:
        aspects: list[Sequence[Edit[Scenario]]] = [
            [partial(self.revised, **{name: value}) for value in self._simpler(name, scenario.told[name])]
            for name in self.free_numbers
        ]
        for aspect in self.worlds.simplifications(scenario.setting):
            aspects.append([partial(self.changed, change) for change in aspect])
        lengths = dict.fromkeys(max(int(share * scenario.stop), 1) for share in _SHORTENINGS)
        shorter = [partial(with_length, length) for length in (*lengths, scenario.stop)]
        plainer = [
            [partial(replace, **{name: None})]
            for name in ("patience", "tilt", "behaviour")
            if getattr(scenario, name)
        ]
        return [shorter, *aspects, *plainer]

    def with_coin(self, scenario: Scenario, coin: RandomPair, shift: float) -> Scenario:
        """The same world, with the log odds of that pair's second outcome shifted."""
        chance = 1 / (1 + coin.chances[0] / coin.chances[1] * np.exp(-shift))
        return self.revised(scenario, world=self.worlds.with_coin(scenario.setting, coin, chance))

    @property
    def _ranged(self) -> list[str]:
        return [name for name in _NUMBERS if name in self.claim.settings]

    @property
    def free_numbers(self) -> list[str]:
        return [name for name in self._ranged if len(set(self.claim.settings[name])) > 1]

    def ladder(self, name: str, for_search: bool = True) -> list[Any]:
        low, high = self.claim.settings[name]
        if name == "gamma":
            values = [round(1 - rest, 6) for rest in reversed(ladder(name, 1 - high, 1 - low))]
            return [min(max(gamma, low), high) for gamma in values]
        values = ladder(name, low, high) if low or not high else [0.0, *ladder(name, high / 100, high)]
        # A condition is strictest at the least eps. A small delta costs an agent only a logarithm.
        strictest = name == "delta" or (name == "eps" and self.claim.guarantee.is_condition)
        return [low] * (len(values) // 2 if strictest and for_search else 0) + values

    def _simpler(self, name: str, value: float) -> list[Any]:
        low, high = self.claim.settings[name]
        if name == "horizon":
            return [each for each in dict.fromkeys((low, 2, 3, 5, 10, int(value) - 1)) if low <= each < value]
        if name == "gamma":
            rounded = (0.5, 0.9, round(value, 1), round(value, 2))
            return [each for each in dict.fromkeys(rounded) if low <= each <= high and each != value]
        return rounder(value, low, high)

    def _scenario(
        self, world: Draft, eps: float, delta: float, gamma: float | None = None, horizon: int | None = None
    ) -> Scenario:
        return Scenario(self.claim, self.worlds.setting(world, gamma, horizon), eps, delta)

    def revised(self, scenario: Scenario, **changes: Any) -> Scenario:
        """With another world or other numbers, at about the same length."""
        setting = scenario.setting
        values: dict[str, Any] = {"world": setting.draft, "eps": scenario.eps, "delta": scenario.delta}
        values |= {"gamma": setting.gamma, "horizon": setting.horizon}
        values |= changes
        if changes.keys() - {"eps", "delta"}:  # or else the world need not be built and solved again
            setting = self._scenario(**values).setting
        changed = replace(scenario, setting=setting, eps=values["eps"], delta=values["delta"])
        return changed.lasting(scenario.steps).cut(scenario.stop) if scenario.steps else changed

    def changed(self, change: Change, scenario: Scenario) -> Scenario:
        return self.revised(scenario, world=change(scenario.setting))

    def tied(self, scenario: Scenario, tie: float | None) -> Scenario:
        """No action loses more than `tie` times eps, so that mistakes are hardest to notice."""
        gap = (tie or 0) * scenario.eps
        if not (gap and self.worlds.is_free):
            return scenario
        return self.revised(scenario, world=self.worlds.narrowed(scenario.setting, gap))


def with_length(length: float, scenario: Scenario) -> Scenario:
    return scenario.lasting(length).cut(length)
