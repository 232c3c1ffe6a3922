"""Regret: with high probability and in expectation, episodic and for the average reward."""

import math
from typing import Any

import numpy as np

from kwikcheck.agents.runner import Block, Reading, is_compiled, offers, read_q_values
from kwikcheck.checks.agent.measure import ROUNDING, Series, Total
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.planning.exact import evaluate_episode
from kwikcheck.planning.mdp import Floats

MARGIN_SHARE = 0.1  # the margin on summed gaps fails with this share of delta
_LONGEST_READ = 2000  # a longer run of a compiled agent keeps to the compiled loop, and is scored by its gaps
_PLANS_KEPT = 10_000


class _Regret(Total):
    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.exposed = True

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        return scenario.stop * scenario.setting.worst_loss

    def _gaps(self, block: Block) -> Floats:
        gaps = block.of_actions(self.truth.gaps_at(block.stages, block.states))
        return np.asarray(np.maximum(gaps - 2 * self.truth.error, 0))


class EpisodicRegret(_Regret):
    """Σ (V* − V^π) over episodes: exact while the agent keeps to the plan it shows, else from its gaps."""

    quantity = "regret so far, at least"

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self._margin, self._exact_total = margin(self.scenario), 0.0
        self._regrets: dict[bytes, Floats] = {}
        self._amounts: list[float] = []
        self._allowed: list[Any] = []
        compiled = is_compiled(self.agent) and self.scenario.stop > _LONGEST_READ
        self._follows_plan = offers(self.agent, "q_values") and not compiled
        if self._follows_plan:
            self.reading = Reading(policy=offers(self.agent, "policy"), hook=self._observe)

    @classmethod
    def allowed(cls, scenario: Scenario) -> float:
        return scenario.delta * (1 + MARGIN_SHARE)

    def _observe(self, stage: int, state: int, action: int) -> None:
        if not self._follows_plan:
            return
        if stage == 0:
            plan = self._plan()
            if (regrets := self._regrets.get(key := plan.tobytes())) is None:
                regrets = self.truth.values[0] - evaluate_episode(self.truth.mdp, plan) - 2 * self.truth.error
                if len(self._regrets) < _PLANS_KEPT:
                    self._regrets[key] = regrets
            self._amounts.append(regrets[state])
            self._allowed.append(plan)
        elif stage == len(self.truth.gaps) - 1:  # a plan that changed on the way was not the episode's policy
            self._follows_plan = self._plan()[stage].tobytes() == self._allowed[-1][stage].tobytes()

    def _plan(self) -> Any:
        """The greedy actions, as a mask (horizon, S, A). Of tied actions, the best will count."""
        table, shape = read_q_values(self.agent, self.scenario.told), self.truth.gaps.shape
        greedy = ~(table < table.max(axis=-1, keepdims=True))
        return greedy[None].repeat(shape[0], axis=0) if table.ndim == 2 else greedy[: shape[0]]

    def _keeps_to_plans(self, block: Block) -> bool:
        episodes = np.arange(len(block)) // len(self.truth.gaps)
        allowed = np.array(self._allowed)[episodes, block.stages, block.states]
        if block.chances is not None:
            return not block.chances[~allowed].any()
        return bool(block.of_actions(allowed).all()) and not self.randomness.drawn

    def _measure(self, block: Block) -> Series:
        gaps = self._accumulate(self._gaps(block))
        certain = not self.scenario.setting.world.is_random and not self.randomness.drawn
        sums = (
            gaps if certain else gaps - self._margin
        )  # with nothing random, an episode's gaps are its regret
        self._follows_plan = self._follows_plan and self._keeps_to_plans(block)
        if self._follows_plan:
            exact = self._exact_total + np.cumsum(self._amounts)
            self._exact_total = float(exact[-1])
            sums = np.maximum(sums, exact[np.arange(len(block)) // len(self.truth.gaps)])
        self._amounts, self._allowed = [], []
        series = self._against_bound(np.maximum(sums, 0))
        if not self._follows_plan and not certain:
            self.ratio = self.total / max(self.scenario.bound + self._margin, 0.5)
            self.exposed = self.most(self.scenario) > self.scenario.bound + self._margin
        return series


def margin(scenario: Scenario) -> float:
    """While regret is within the bound, summed gaps pass the bound by this with chance δ′ at most.

    An episode's gaps lie in [0, G] and have its regret as their mean. So both Azuma's inequality and
    Freedman's, with a variance of at most G·bound, apply; the smaller is known before the run.
    """
    setting, log = scenario.setting, -math.log(MARGIN_SHARE * scenario.delta)
    largest = float(setting.truth.worst_path[setting.world.start > 0].max())
    azuma = largest * math.sqrt(scenario.stop / len(setting.truth.gaps) * log / 2)
    if math.isinf(scenario.bound):
        return float(azuma)
    return float(min(azuma, math.sqrt(2 * largest * scenario.bound * log) + 2 * largest * log / 3))


class AverageRegret(_Regret):
    """Steps times the optimal gain, less the rewards. It can fall, by 1 − gain a step at most."""

    quantity = "regret so far"

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        gain: float = scenario.setting.truth.gain
        return super().most(scenario) - (scenario.steps - scenario.stop) * (1 - gain)

    def _measure(self, block: Block) -> Series:
        gain = self.truth.gain - self.truth.error
        series = self._against_bound(self._accumulate(gain - block.rewards))
        left = self.scenario.steps - np.arange(block.first + 1, block.first + len(block) + 1)
        return Series(series.measured, series.limits + left * (1 - gain))


class ExpectedRegret(_Regret):
    """Summed gaps have the mean of regret, and are never negative, so one can bet on them."""

    quantity = "gaps so far"
    _extra = 0.0

    @classmethod
    def scale(cls, scenario: Scenario) -> float:
        """Values are gaps over this, cut off at 1. Cutting only lowers their mean."""
        return 2.0 * (scenario.stop + _start_bias(scenario))

    @classmethod
    def allowed(cls, scenario: Scenario) -> float:
        share = (scenario.bound + _start_bias(scenario)) / cls.scale(scenario)
        return min(max(share, ROUNDING) * (1 + ROUNDING), 0.9)

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        return min(super().most(scenario), scenario.stop)

    @property
    def value(self) -> float:
        if self.scenario.bound >= self.scenario.stop:
            return 0.0
        return min((self.total + self._extra) / self.scale(self.scenario), 1.0)

    def add(self, block: Block) -> Series:
        return self._measure(block)  # no single run fails

    def _measure(self, block: Block) -> Series:
        series = self._against_bound(self._accumulate(self._gaps(block)))
        if not self.scenario.setting.horizon and block.first + len(block) == self.scenario.steps:
            # E regret = E Σ gaps + E h(last state) − h(first state), for relative values h ≥ 0.
            chain_row = self.truth.mdp.transitions[block.states[-1], block.actions[-1]]
            self._extra = float(chain_row @ _bias(self.scenario))
        self.ratio = (self.total + self._extra) / max(self.scenario.bound + _start_bias(self.scenario), 0.5)
        return series


class PriorRegret(ExpectedRegret):
    """The bet may not depend on a run's own world. One on gaps in episodes, or in one state, does not."""

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        return scenario.stop * scenario.setting.prior_loss


class AveragePriorRegret(PriorRegret):
    """Gaps would need a constant of the world's, so the bet is on regret plus steps, never negative."""

    quantity = "regret so far"

    @classmethod
    def scale(cls, scenario: Scenario) -> float:
        return 2.0 * scenario.steps

    @classmethod
    def allowed(cls, scenario: Scenario) -> float:
        return min((scenario.bound + scenario.steps) / cls.scale(scenario), 1 - 1e-3)

    @property
    def value(self) -> float:
        scenario = self.scenario
        if scenario.bound > 0.99 * scenario.steps:
            return 0.0
        return max(self.total + self._played, 0) / self.scale(scenario)  # steps not run count as −1 each

    def _measure(self, block: Block) -> Series:
        self._played = block.first + len(block)
        return self._against_bound(self._accumulate(self.truth.gain - self.truth.error - block.rewards))


def _bias(scenario: Scenario) -> Floats:
    values = scenario.setting.truth.values[0]
    return np.asarray(values - values.min())


def _start_bias(scenario: Scenario) -> float:
    return 0.0 if scenario.setting.horizon else float(scenario.setting.world.start @ _bias(scenario))
