"""Mutating an agent's scenario.

A change of one thing often spoils what made the scenario hard. So where theory says how the rest should
follow, it does: lengths follow eps, δ and the horizon, and a gap that was just above eps stays there.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kwikcheck.checks.agent.behaviour import UNIFORM
from kwikcheck.checks.agent.scenario import CountModel, Scenario, Tilt
from kwikcheck.checks.agent.space import HORIZONS, TIES, Space, reach, with_length, within_reach
from kwikcheck.settings import varied

_ANOTHER_CHANGE = 0.4  # the chance that a mutation makes one more change
_JUMP = 0.4  # the chance that a number takes any value of its range
_TIED_SHARE, _HARDENED_SHARE = 0.6, 0.5  # of drawn scenarios
_KEPT_TIE_SHARE, _LOOSEST_TIE = 0.8, 1.06
_REGRET_EXCESS = -1.3, 0.0  # of a gap over eps, as powers of ten
_DOUBTED_SHARE = 0.1  # of variants, which must earn their forecasts anew
_SHORTER_SHARE, _FARTHER_SHARE = 0.3, 0.7  # of rescaled gaps, that widen; of stretches, that move the horizon
_INHERITED_SUPPORT = 4.0  # a variant's runs soon outweigh those to which its parent's tilt was fitted
_LEAST_REACH, _MOST_LENGTHENING = 2.0, 8
_MOST_DOUBLINGS = 3.0  # of a length or a horizon, in one change
_USUAL_UNION, _LEAST_EPS = 8, 1e-6


def samples_needed(scenario: Scenario) -> float:
    """What Hoeffding's inequality asks, but for a constant. Many agents wait so long before they decide."""
    return math.log(_USUAL_UNION / scenario.delta) / max(scenario.eps, _LEAST_EPS) ** 2


@dataclass(frozen=True)
class Variation:
    space: Space
    rng: np.random.Generator

    def of_drawn(self, scenario: Scenario) -> Scenario:
        """A drawn scenario after a few changes or none, since Hypothesis often draws the same ones."""
        space, claim = self.space, scenario.claim
        for name in space.free_numbers:
            if self._by_chance(_JUMP):
                scenario = space.revised(scenario, **{name: self.rng.choice(space.ladder(name)).item()})
        while claim.is_searched and self._by_chance(_ANOTHER_CHANGE):
            scenario = self._world(scenario)
        if claim.has_ties and self._by_chance(_TIED_SHARE):
            tie = self._any_tie()
            eps = min(scenario.eps, float(scenario.setting.truth.gaps.max()) / tie)
            scenario = space.tied(space.revised(scenario, eps=self._within("eps", eps)), tie)
        if self._by_chance(_HARDENED_SHARE):
            scenario = self._harder_world(scenario)
        while claim.guarantee.is_offline and self._by_chance(_ANOTHER_CHANGE):
            scenario = self._behaviour(scenario)
        return scenario

    def varied(self, parent: Scenario) -> Scenario:
        """One change or a few. The pilot chooses the statistic anew."""
        changes, weights = zip(*self._changes(parent), strict=True)
        forecast_at = None if self._by_chance(_DOUBTED_SHARE) else parent.forecast_at
        tilt = parent.tilt and replace(parent.tilt, support=min(parent.tilt.support, _INHERITED_SUPPORT))
        scenario = replace(parent, statistic="", forecast_at=forecast_at, tilt=tilt)
        count = self.rng.geometric(1 - _ANOTHER_CHANGE)
        for chosen in self.rng.choice(len(changes), count, p=np.divide(weights, sum(weights))):
            scenario = changes[chosen](scenario)
        if parent.claim.has_ties and self.space.worlds.is_free and self._by_chance(_KEPT_TIE_SHARE):
            scenario = self._tied_like(parent, scenario)
        if parent.claim.guarantee.is_about_policy:  # each pair gets as many steps as before
            pairs, before = (each.setting.world.mdp.rewards.size for each in (scenario, parent))
            scenario = scenario if pairs == before else _lengthened(pairs / before, scenario)
        wanted = min(max(reach(parent), _LEAST_REACH), _LEAST_REACH**2)
        return within_reach(scenario, wanted, _MOST_LENGTHENING * parent.stop)

    def stretched(self, parent: Scenario, longest: int) -> Scenario:
        """A far longer run, and mostly a longer horizon, since some faults need values that lie far apart."""
        scenario = self.space.changed(self.space.worlds.trimmed, replace(parent, statistic=""))
        if _is_worth_modelling(scenario) and self._by_chance(0.5):
            scenario = self._modelled(scenario)
        doublings = max(math.log2(longest / scenario.stop), 1.0)
        if self._horizons and self._by_chance(_FARTHER_SHARE):
            return self._horizon(scenario, 1, min(max(doublings / 1.5, 1), _MOST_DOUBLINGS))
        return with_length(scenario.stop * 2 ** self.rng.uniform(1, doublings), scenario)

    def crossed(self, parent: Scenario, drawn: Scenario) -> Scenario:
        """The drawn world, with the parent's numbers and length, at which the agent is known to learn."""
        plain = Scenario(parent.claim, parent.setting, parent.eps, parent.delta, parent.steps, parent.stop)
        scenario = self.space.revised(plain, world=drawn.setting.draft)
        scenario = replace(scenario, patience=parent.patience, tilt=Tilt() if drawn.can_be_steered else None)
        if parent.claim.has_ties and self._by_chance(_TIED_SHARE):
            scenario = self.space.tied(scenario, self._any_tie())
        return within_reach(scenario, _LEAST_REACH, _MOST_LENGTHENING * parent.stop)

    def _changes(self, scenario: Scenario) -> list[tuple[Callable[[Scenario], Scenario], int]]:
        """Each with its weight, which is 0 where it does not apply."""
        claim, worlds, has_model = scenario.claim, self.space.worlds, bool(scenario.model)
        return [
            *((partial(self._number, name), 1) for name in self.space.free_numbers),
            (self._length, 5 if has_model else 2),
            (self._horizon, 2 * bool(self._horizons)),
            (self._world, 7 * claim.is_searched),
            (self._harder, (3 if worlds.is_free else 1) + 3 * has_model),
            (self._tie, 2 * claim.has_ties),
            (self._gaps, 4 * (claim.claim == "regret" and worlds.is_free)),
            (self._behaviour, 4 * (claim.guarantee.is_offline)),
            (_switch_tilt, scenario.can_be_steered),
            (self._modelled, 3 * _is_worth_modelling(scenario)),
            (self._coin, 10 * bool(has_model and worlds.can_move_coin and scenario.setting.coin)),
        ]

    def _number(self, name: str, scenario: Scenario) -> Scenario:
        (low, high), value = scenario.claim.settings[name], scenario.told[name]
        if self._by_chance(_JUMP):
            value = self.rng.choice(self.space.ladder(name)).item()
        elif name == "gamma":
            value = round(1 - varied(name, 1 - value, 1 - high, 1 - low, self.rng), 6)
        else:
            value = varied(name, value, low, high, self.rng)
        changed = self.space.revised(scenario, **{name: self._within(name, value)})
        return (
            _waiting_like(scenario, changed) if scenario.claim.has_ties or self._by_chance(0.5) else changed
        )

    def _length(self, scenario: Scenario) -> Scenario:
        patience = scenario.patience and int(scenario.patience * 2 ** self.rng.uniform(-1, 2))
        length = scenario.stop * 2 ** self.rng.uniform(-2, _MOST_DOUBLINGS)
        return replace(with_length(length, scenario), patience=patience)

    def _horizon(self, scenario: Scenario, least: float = -1, most: float = _MOST_DOUBLINGS) -> Scenario:
        """The horizon h is doubled so many times. Learning takes about h² steps, so moves slow down too."""
        (name,), before, worlds = self._horizons, scenario.setting.effective_horizon, self.space.worlds
        horizon = before * 2 ** self.rng.uniform(least, most)
        value = round(1 - 1 / horizon, 3) if name == "gamma" else round(horizon)
        changed = self.space.revised(scenario, **{name: self._within(name, value)})
        factor = changed.setting.effective_horizon / before
        if worlds.can_slow and factor > 1 and self._by_chance(0.5):
            slowed = worlds.slowed(changed.setting, factor ** self.rng.uniform(1, 2))
            changed = self.space.revised(changed, world=slowed)
        return with_length(factor ** self.rng.uniform(1, 2) * scenario.stop, changed)

    def _world(self, scenario: Scenario) -> Scenario:
        return self.space.revised(scenario, world=self.space.worlds.mutated(scenario.setting, self.rng))

    def _harder(self, scenario: Scenario) -> Scenario:
        """Some of the changes that make learning harder for nearly any agent, and seldom come together."""
        scenario = self._harder_world(scenario)
        if self._by_chance(0.5):
            return scenario
        return _waiting_like(
            scenario, self.space.revised(scenario, delta=scenario.claim.settings["delta"][0])
        )

    def _harder_world(self, scenario: Scenario) -> Scenario:
        worlds, rivals_matter = self.space.worlds, scenario.claim.guarantee.is_about_actions
        chances = {worlds.trimmed: 0.5, worlds.noisiest: 0.5, worlds.crowded: 0.5 if rivals_matter else 0.25}
        chances[worlds.spread] = 0.0 if rivals_matter else 0.25  # it would close the gaps that moves make
        for change, chance in chances.items():
            if worlds.is_free and self._by_chance(chance):
                scenario = self.space.changed(change, scenario)
        return scenario

    def _tie(self, scenario: Scenario) -> Scenario:
        """Bring eps to just below one of the world's gaps, or the gaps to just above a smaller eps."""
        (low, high), tie = scenario.claim.settings["eps"], self._any_tie()
        gaps = scenario.setting.truth.gaps / tie
        if self._by_chance(0.5) and len(fitting := gaps[(gaps >= low) & (gaps <= high)]):
            return self.space.revised(scenario, eps=float(self.rng.choice(fitting)))
        eps = float(f"{scenario.eps * self.rng.choice([1.0, 0.7, 0.4]):.3g}")
        return self.space.tied(self.space.revised(scenario, eps=self._within("eps", eps)), tie)

    def _tied_like(self, parent: Scenario, scenario: Scenario) -> Scenario:
        before, now = _nearest_gap(parent), _nearest_gap(scenario)
        if not (1 < before < _LOOSEST_TIE and now > 0) or math.isclose(before, now):
            return scenario
        return self.space.revised(scenario, world=self.space.worlds.scaled(scenario.setting, before / now))

    def _gaps(self, scenario: Scenario) -> Scenario:
        """Gaps are as hard to tell as before if they fall as the root of the run's length."""
        setting, worlds = scenario.setting, self.space.worlds
        if self._by_chance(_SHORTER_SHARE):
            factor = 2 ** -self.rng.uniform(0.5, 2)
            return _lengthened(
                factor, self.space.revised(scenario, world=worlds.scaled(setting, factor**-0.5))
            )
        factor, widest = 2 ** self.rng.uniform(0.5, _MOST_DOUBLINGS), setting.truth.gaps[0].max()
        if not widest > 0:
            return scenario
        narrowed = self.space.revised(scenario, world=worlds.narrowed(setting, widest / factor**0.5))
        return with_length(factor * scenario.stop, narrowed)

    def _behaviour(self, scenario: Scenario) -> Scenario:
        n_states, n_actions = scenario.setting.world.mdp.rewards.shape
        return replace(
            scenario, behaviour=(scenario.behaviour or UNIFORM).varied(n_states, n_actions, self.rng)
        )

    def _modelled(self, scenario: Scenario) -> Scenario:
        """With one noisy reward at most, so that the failure chance may be calculated."""
        quiet = (
            scenario if scenario.setting.coin else self.space.changed(self.space.worlds.quietened, scenario)
        )
        return replace(quiet, model=CountModel()) if quiet.can_be_steered and quiet.setting.coin else scenario

    def _coin(self, scenario: Scenario) -> Scenario:
        shift = self.rng.standard_normal() * 10 ** self.rng.uniform(-3.5, 0)
        return self.space.with_coin(scenario, coin, shift) if (coin := scenario.setting.coin) else scenario

    @property
    def _horizons(self) -> list[str]:
        return [name for name in self.space.free_numbers if name in HORIZONS]

    def _by_chance(self, chance: float) -> bool:
        return self.rng.random() < chance

    def _any_tie(self) -> float:
        """Regret passes a bound with a term eps·T only by what the gap is over eps, so that is not slight."""
        if self.space.claim.guarantee.has_ties:
            return TIES[self.rng.integers(len(TIES))]
        return float(1 + 10 ** self.rng.uniform(*_REGRET_EXCESS))

    def _within(self, name: str, value: float) -> float:
        low, high = self.space.claim.settings[name]
        within: float = min(max(value, low), high)
        return within


def _switch_tilt(scenario: Scenario) -> Scenario:
    return replace(scenario, tilt=None if scenario.tilt else Tilt(), model=None)


def _is_worth_modelling(scenario: Scenario) -> bool:
    """Whether bad luck has been seen to make the agent fail."""
    return bool(scenario.tilt and scenario.tilt.support) and scenario.claim.over == "run"


def _nearest_gap(scenario: Scenario) -> float:
    """Of the start state's gaps, the one nearest to eps, as a multiple of it. 0 if there is none."""
    gaps = scenario.setting.truth.gaps[0, 0] / max(scenario.eps, _LEAST_EPS)
    return float(min(gaps[gaps > _LEAST_EPS], key=lambda gap: abs(math.log(gap)), default=0.0))


def _waiting_like(before: Scenario, scenario: Scenario) -> Scenario:
    """The run lasts as much longer as Hoeffding's inequality would now have an agent wait."""
    factor = min(samples_needed(scenario) / samples_needed(before), _MOST_LENGTHENING)
    return _lengthened(factor, scenario) if scenario.claim.over == "run" else scenario


def _lengthened(factor: float, scenario: Scenario) -> Scenario:
    patience = scenario.patience and math.ceil(factor * scenario.patience)
    return replace(with_length(math.ceil(factor * scenario.stop), scenario), patience=patience)
