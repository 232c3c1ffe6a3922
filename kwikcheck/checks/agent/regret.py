"""Regret: with high probability and in expectation, episodic and for the average reward.

An episode's regret is V* less the value of its policy, averaged over the start (Osband and Van Roy 2014).
"""

import math
from typing import Any

import numpy as np

from kwikcheck.agents.runner import Block, Reading, read_q_values
from kwikcheck.arrays import Floats
from kwikcheck.checks.agent import sources
from kwikcheck.checks.agent.losses import gaps_taken, sure_losses
from kwikcheck.checks.agent.measure import MARGIN_SHARE, MeanTotal, Measure, Series, Total, freedman_margin
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.planning.exact import evaluate_episode
from kwikcheck.results.check import Mean
from kwikcheck.runtime.guard import breach
from kwikcheck.runtime.watchdog import watchdog

_PLANS_KEPT = 10_000


class Regret(Total):
    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.exposed = True

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        return scenario.stop * scenario.setting.worst_loss

    def _increments(self, block: Block) -> Floats:
        return gaps_taken(self.scenario.setting, block)


class PseudoRegret(Regret):
    """A bandit's regret is the sum of the gaps of the actions taken (Lattimore and Szepesvári 2020).

    A run shows it exactly, whatever the noise, the agent's own draws, and the way that contexts are picked.
    """

    name, quantity = "pseudo", "regret so far"


class PathRegret(Regret):
    """What each episode's path proves of its regret, as losses.py explains."""

    name, quantity, looks_ahead = "path", "regret so far, at least", True

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        setting = scenario.setting
        episode = (setting.world.start * setting.provable_losses[0]).max()
        return float(episode * scenario.stop / len(setting.truth.gaps))

    def _increments(self, block: Block) -> Any:
        setting, self.exposed = self.scenario.setting, not self.randomness.drawn
        chances = self.exposed * (block.stages == 0) * setting.world.start[block.states]
        return chances * sure_losses(setting, block, gaps_taken(setting, block))


class GapRegret(Regret):
    """While regret is within the bound, summed gaps pass it by more than a margin with chance δ′ at most.

    An episode's gaps lie in [0, G] and have its regret as their mean. So both Azuma's inequality and
    Freedman's, with a variance of at most G·bound, apply; the smaller is known before the run.
    """

    name, quantity = "margin", "gaps so far"

    @classmethod
    def allowed(cls, scenario: Scenario) -> float:
        return scenario.delta * (1 + MARGIN_SHARE)

    @classmethod
    def limit(cls, scenario: Scenario) -> float:
        setting, chance = scenario.setting, MARGIN_SHARE * scenario.delta
        largest = float(setting.truth.worst_path[setting.world.start > 0].max())
        azuma = largest * math.sqrt(-math.log(chance) * scenario.stop / len(setting.truth.gaps) / 2)
        return scenario.bound + min(azuma, freedman_margin(largest * scenario.bound, largest, chance))


class PlanRegret(Regret):
    """For an agent that promises to be greedy, all through an episode, in the Q-values of its first step."""

    name, quantity, needs = "plan", "regret so far", (*Measure.needs, "q_values")

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.reading = Reading(hook=self._observe)
        self._regrets: dict[bytes, float] = {}
        self._amounts: list[float] = []

    def _observe(self, stage: int, state: int, action: int) -> None:
        if stage == 0:
            table, shape = read_q_values(self.agent, self.scenario.told), self.truth.gaps.shape
            greedy = ~(table < table.max(axis=-1, keepdims=True))
            self._plan = np.broadcast_to(greedy if table.ndim == 2 else greedy[: shape[0]], shape)
        if not self._plan[stage, state, action]:
            cause = f"keeps_plans is set, but act chose {action}, which was not greedy as the episode began"
            raise breach(cause, watchdog.step, self.agent.act)
        self._amounts.append(0.0 if stage else self._regret_of_plan())

    def _regret_of_plan(self) -> float:
        """Of tied actions the best counts."""
        if (regret := self._regrets.get(key := self._plan.tobytes())) is None:
            losses = self.truth.values[0] - evaluate_episode(self.truth.mdp, self._plan)
            regret = max(float(self.scenario.setting.world.start @ losses) - 2 * self.truth.error, 0.0)
            if len(self._regrets) < _PLANS_KEPT:
                self._regrets[key] = regret
        return regret

    def _increments(self, block: Block) -> Any:
        amounts, self._amounts = self._amounts, []
        return amounts


class AverageRegret(Regret):
    """Steps times the optimal gain, less the rewards. It can fall, by the top reward less the gain a step."""

    name, quantity = "rewards", "regret so far"

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        truth = scenario.setting.truth
        fall: float = truth.reward_range[1] - truth.gain
        return super().most(scenario) - (scenario.steps - scenario.stop) * fall

    def _increments(self, block: Block) -> Any:
        return self.truth.gain - self.truth.error - block.rewards

    def _measure(self, block: Block) -> Series:
        gain, series = self.truth.gain - self.truth.error, super()._measure(block)
        left = self.scenario.steps - np.arange(block.first + 1, block.first + len(block) + 1)
        self.ratio = self.total / series.limits[0] if self.total < series.limits[0] else self.ratio
        return Series(series.measured, series.limits + left * (self.truth.reward_range[1] - gain))


class ExpectedRegret(MeanTotal, Regret):
    """Summed gaps have the mean of regret, and are never negative, so one can bet on them.

    On average, E regret = E Σ gaps + E h(last state) − h(first state), for relative values h ≥ 0.
    """

    quantity, meaning = "gaps so far", "mean regret"

    @classmethod
    def limit(cls, scenario: Scenario) -> float:
        return scenario.bound + _start_bias(scenario)

    @classmethod
    def scale(cls, scenario: Scenario) -> float:
        return 2.0 * (scenario.stop * _span(scenario) + _start_bias(scenario))

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        return super().most(scenario) + _start_bias(scenario)

    @classmethod
    def mean(cls, scenario: Scenario) -> Mean | None:
        mean = super().mean(scenario)
        return mean and mean.model_copy(update={"limit": scenario.bound})

    def _increments(self, block: Block) -> Any:
        gaps = super()._increments(block)
        if not self.scenario.setting.horizon and block.first + len(block) == self.scenario.steps:
            gaps[-1] += self.truth.mdp.law(block.states[-1], block.actions[-1]) @ _bias(self.scenario)
        return gaps


class PriorRegret(ExpectedRegret):
    """The bet may not depend on a run's own world. One on gaps in episodes, or in one state, does not."""

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        return scenario.stop * sources.mean_worst_loss(scenario.claim, scenario.setting.horizon)


class AveragePriorRegret(PriorRegret):
    """Gaps would need a constant of the world's, so the bet is on regret plus steps, never negative."""

    quantity = "regret so far, plus steps"

    @classmethod
    def limit(cls, scenario: Scenario) -> float:
        return scenario.bound + scenario.steps * _span(scenario)

    @classmethod
    def scale(cls, scenario: Scenario) -> float:
        return 2.0 * scenario.steps * _span(scenario)

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        return super().most(scenario) + scenario.stop * _span(scenario)

    @property
    def amount(self) -> float:
        return self.total - self.scenario.stop * _span(self.scenario)

    def is_hopeless(self, block: Block) -> bool:
        return False

    def _increments(self, block: Block) -> Any:
        regrets = max(self.truth.gain - self.truth.error, self.truth.reward_range[0]) - block.rewards
        return np.maximum(_span(self.scenario) + regrets, 0)


def _span(scenario: Scenario) -> float:
    return float(scenario.setting.world.reward_span)


def _bias(scenario: Scenario) -> Floats:
    values = scenario.setting.truth.values[0]
    return np.asarray(values - values.min())


def _start_bias(scenario: Scenario) -> float:
    return 0.0 if scenario.setting.horizon else float(scenario.setting.world.start @ _bias(scenario))
