"""PAC-MDP mistakes (Nouri 2011, Definition 4), counted from below.

Whatever the agent does later, its value is at most the mean of Q* under its policy now. So a step at which
that mean is eps below V* is surely a mistake.
"""

from typing import Any

from kwikcheck.agents.runner import Block, Reading, offers
from kwikcheck.checks.agent.measure import ROUNDING, Series, Total
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.agent.simulate import mean_gaps


def least_mistake(scenario: Scenario) -> float:
    return float(scenario.eps + 2 * scenario.setting.truth.error + ROUNDING)


class Mistakes(Total):
    quantity = "mistakes so far"

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.reading = Reading(policy=offers(self.agent, "policy"))

    @classmethod
    def most(cls, scenario: Scenario) -> float:
        return scenario.stop if scenario.setting.truth.gaps.max() >= least_mistake(scenario) else 0

    @property
    def value(self) -> float:
        return float(self.failed_at is not None and not self.unscorable)

    def _measure(self, block: Block) -> Series:
        gaps, least = self.truth.gaps_at(block.stages, block.states), least_mistake(self.scenario)
        # A random agent's bad action need not be a mistake: its policy may give it little chance.
        self.unscorable = not self.reading.policy and self.randomness.drawn
        self.exposed = self.exposed or bool(gaps.max() >= least)
        return self._against_bound(self._accumulate(mean_gaps(block, gaps) >= least))
