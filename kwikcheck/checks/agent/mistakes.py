"""PAC-MDP mistakes (Nouri 2011, Definition 4): steps at which the agent's loss, V* − V, is eps or more.

A run does not show that loss, so there are four statistics. Two count the steps that are surely mistakes. The
other two add up the losses, which a true claim limits as well.
"""

from typing import Any

import numpy as np

from kwikcheck.agents.runner import Block
from kwikcheck.arrays import Floats
from kwikcheck.checks.agent.losses import gaps_taken, sure_losses
from kwikcheck.checks.agent.measure import (
    MARGIN_SHARE,
    ROUNDING,
    MeanTotal,
    Series,
    Total,
    freedman_margin,
    with_rounding,
)
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.agent.simulate import mean_gaps

_STEPS_KEPT = 512  # so many steps may yet be shown to be mistakes by the next block
_PATH = ("stages", "states", "actions", "rewards")


class GapMistakes(Total):
    """Whatever the agent does later, its loss is at least the mean gap under its policy now."""

    name, quantity = "gaps", "mistakes so far"

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        return scenario.stop if scenario.setting.truth.gaps.max() >= _least_gap(scenario) else 0

    def _increments(self, block: Block) -> Any:
        if block.chances is None and self.randomness.drawn:
            self.exposed = False  # a bad action need not be a mistake: its policy may give it little chance
            return np.zeros(len(block), dtype=bool)
        gaps, least = self.truth.gaps_at(block.stages, block.states), _least_gap(self.scenario)
        if not self.exposed:  # this policy could have lost most with its likeliest actions the worst
            worst = gaps if block.chances is None else (np.sort(block.chances) * np.sort(gaps)).sum(axis=1)
            self.exposed = bool(worst.max() >= least)
        return mean_gaps(block, gaps) >= least


def _least_gap(scenario: Scenario) -> float:
    return float(scenario.eps + 2 * scenario.setting.truth.error + ROUNDING)


class PathMistakes(GapMistakes):
    """Also the steps from which the path goes on to lose eps, as losses.py explains."""

    name, looks_ahead = "path", True
    _looked_ahead = False

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self._kept: list[Any] = []  # the latest steps' columns, and then their gaps and whether they counted

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        return scenario.stop if scenario.setting.truth.worst_losses.max() >= _least_gap(scenario) else 0

    def _increments(self, block: Block) -> Any:
        setting, least = self.scenario.setting, self.scenario.eps + ROUNDING
        if self.randomness.drawn:
            self.exposed = self.exposed and not self._looked_ahead
            self._looked_ahead = False
            return super()._increments(block)
        self._looked_ahead = True
        self.exposed = self.exposed or setting.provable_losses[block.stages, block.states].max() >= least
        columns: list[Any] = [*(getattr(block, name) for name in _PATH), gaps_taken(setting, block)]
        columns.append(np.zeros(len(block), dtype=bool))
        if self._kept:
            columns = [np.concatenate(both) for both in zip(self._kept, columns, strict=True)]
        *path, gaps, counted = columns
        if not gaps.any():
            self._kept = []
            return np.zeros(len(block))
        mistaken = counted | (sure_losses(setting, Block(0, *path), gaps) >= least)
        self._kept = [] if setting.horizon else [each[-_STEPS_KEPT:] for each in (*path, gaps, mistaken)]
        new = 1.0 * (mistaken & ~counted)
        new[-len(block)] += new[: -len(block)].sum()
        return new[-len(block) :]


class _Losses(Total):
    """The sum over steps t of the discounted gaps from t on. Its mean is at most the sum of the losses.

    If n of T steps are mistakes and no policy loses more than W, that sum is at most eps·T + n·(W − eps).
    """

    is_beyond_eps = False  # whether eps is taken off at each step
    _possible = 0.0  # what the worst policy would lose from the states visited

    @classmethod
    def _excess(cls, scenario: Scenario) -> float:
        """W − eps."""
        return max(float(scenario.setting.truth.worst_losses.max()) - scenario.eps, 0.0)

    def _increments(self, block: Block) -> Floats:
        free = self.scenario.eps if self.is_beyond_eps else 0.0
        scenario, gamma, done = self.scenario, self.scenario.setting.gamma, block.first + len(block)
        self._possible += float(self.truth.worst_losses[block.stages, block.states].sum())
        self.exposed = self.exposed or self._possible / done - free > self.limit(scenario) / scenario.stop
        # A gap counts once for each earlier step that looks ahead to it.
        steps = np.arange(block.first + 1, done + 1)
        weights = block.stages + 1 if gamma is None else (1 - gamma**steps) / (1 - gamma)
        return np.asarray(weights * gaps_taken(scenario.setting, block) - free)


class RunLosses(_Losses):
    """The sum passes what F mistakes allow by more than luck explains.

    With D(t) the loss, gap(t) + γ·D(t + 1) has mean D(t), and lies from 0 to some Z. The sum is at most ΣD
    plus a martingale of those differences, each weighted by at most h, the horizon. Its variance is at most
    h²·Z·ΣD. Each block of steps has a margin, and a share of the chance, of its own.
    """

    name, quantity, is_beyond_eps = "margin", "losses so far, beyond eps a step", True
    _blocks = 0

    @classmethod
    def allowed(cls, scenario: Scenario) -> float:
        return scenario.delta * (1 + MARGIN_SHARE)

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        return scenario.stop * cls._excess(scenario)

    @classmethod
    def limit(cls, scenario: Scenario) -> float:
        return cls._limit_at(scenario, scenario.stop, scenario.stop.bit_length())

    @classmethod
    def _limit_at(cls, scenario: Scenario, steps: int, look: int) -> float:
        truth, excess = scenario.setting.truth, min(scenario.bound, scenario.stop) * cls._excess(scenario)
        horizon = float(truth.steps_left[0])
        largest = float(truth.gaps.max() + truth.worst_losses.max() + 2 * truth.error)
        chance = MARGIN_SHARE * scenario.delta / (look * (look + 1))
        variance = horizon**2 * largest * (excess + scenario.eps * steps)
        return excess + freedman_margin(variance, horizon * largest, chance)

    def _measure(self, block: Block) -> Series:
        self._blocks += 1
        limit = self._limit_at(self.scenario, block.first + len(block), self._blocks)
        return Series(super()._measure(block).measured, np.full(len(block), with_rounding(limit)))


class MeanLosses(MeanTotal, _Losses):
    """A true claim makes at most F mistakes, except with chance δ, when all T steps may be mistakes."""

    quantity, meaning = "losses so far", "the mean of the summed losses"

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        return scenario.stop * (scenario.eps + cls._excess(scenario))

    @classmethod
    def limit(cls, scenario: Scenario) -> float:
        bound = min(scenario.bound, scenario.stop)
        mistakes = bound + scenario.delta * (scenario.stop - bound)
        return scenario.eps * scenario.stop + mistakes * cls._excess(scenario)

    @classmethod
    def scale(cls, scenario: Scenario) -> float:
        return 2 * max(cls.most(scenario), ROUNDING)
