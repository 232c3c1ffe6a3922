"""Calculated failure chances, where an agent tries each action a set number of times and keeps the best.

The model is that a run fails if, after that many samples of each action in the start state, one that loses
too much has the greatest mean. A probe finds the number, and binomial sums give the chance. As in coin.py,
confirming runs are drawn given that event, so the mean is at most the real failure rate, whatever the agent
does.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.agent.coin import toss
from kwikcheck.checks.agent.noise import Draws, RandomPair, SteeredWorld, random_pairs
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.checks.agent.tilting import returns
from kwikcheck.checks.engine.crossing import SAFETY, binomial_chances, pick

_DIGITS = 9  # means that agree so far are a tie, which the first action wins


@dataclass(frozen=True)
class Arms:
    """The actions of the start state, each of which is a coin or is certain."""

    coins: dict[int, RandomPair]  # by action
    values: Floats  # Q*
    spreads: Floats  # the return of heads, which is a coin's second outcome, less that of tails
    is_bad: Floats  # whether an agent that keeps to it should fail

    @classmethod
    def of(cls, scenario: Scenario) -> "Arms | None":
        """None unless several are coins, and some action is bad."""
        setting, state = scenario.setting, int(scenario.setting.world.start.argmax())
        gaps = setting.truth.gaps[0, state]
        pairs = random_pairs(setting.world, 1, len(gaps))
        coins = {pair.action: pair for pair in pairs if pair.state == state}
        is_bad = gaps > (scenario.eps if scenario.claim.has_ties else 10.0**-_DIGITS)
        if len(coins) < 2 or not is_bad.any() or any(len(pair.outcomes) > 2 for pair in coins.values()):
            return None
        spreads = np.zeros(len(gaps))
        spreads[list(coins)] = [np.diff(returns(scenario, pair))[0] for pair in coins.values()]
        return cls(coins, setting.truth.q_values[0, state], spreads, is_bad)

    def world(self, scenario: Scenario, tosses: dict[int, list[bool]]) -> SteeredWorld:
        draws = [
            Draws(pair, partial(toss, tosses[action], float(pair.chances[1])))
            for action, pair in self.coins.items()
        ]
        return SteeredWorld(scenario.setting.world, draws)


@dataclass(frozen=True)
class BadArmLeads:
    """The event that, after `samples` of each arm, a bad one has the greatest mean."""

    arms: Arms
    samples: int

    cost_per_step = 0.0

    @classmethod
    def of(cls, scenario: Scenario) -> "BadArmLeads | None":
        samples = scenario.model and scenario.model.samples
        return cls(arms, samples) if samples and (arms := Arms.of(scenario)) else None

    @cached_property
    def _laws(self) -> list[tuple[Floats, Floats]]:
        """For each arm, by its count of heads: its mean, and the chance of that."""
        laws = []
        for action, (value, spread) in enumerate(zip(self.arms.values, self.arms.spreads, strict=True)):
            if coin := self.arms.coins.get(action):
                excess = np.arange(self.samples + 1) / self.samples - (p := float(coin.chances[1]))
                laws.append((np.round(value + spread * excess, _DIGITS), binomial_chances(self.samples, p)))
            else:
                laws.append((np.round([value], _DIGITS), np.ones(1)))
        return laws

    @cached_property
    def _wins(self) -> dict[int, Floats]:
        """For each bad arm, by its count of heads: the chance that it has that count and leads."""
        wins = {}
        for leader in np.flatnonzero(self.arms.is_bad).tolist():
            levels, chances = self._laws[leader]
            for action, (means, own) in enumerate(self._laws):
                if action != leader:
                    order = means.argsort()
                    behind = means[order].searchsorted(levels, "right" if leader < action else "left")
                    chances = chances * np.append(0, own[order].cumsum())[behind]
            wins[leader] = chances
        return wins

    @cached_property
    def chance(self) -> float:
        return SAFETY * float(sum(each.sum() for each in self._wins.values()))

    def world(self, scenario: Scenario, rng: np.random.Generator) -> SteeredWorld:
        return self.arms.world(scenario, self.draw(rng))

    def draw(self, rng: np.random.Generator) -> dict[int, list[bool]]:
        """The first tosses of each coin, given the event."""
        leader = list(self._wins)[pick(np.array([each.sum() for each in self._wins.values()]), rng)]
        heads = {leader: pick(self._wins[leader], rng)}
        level = self._laws[leader][0][heads[leader]]
        for action in self.arms.coins.keys() - {leader}:
            means, chances = self._laws[action]
            heads[action] = pick(chances * (means <= level if leader < action else means < level), rng)
        return {
            action: (rng.permutation(self.samples) < heads[action]).tolist() for action in self.arms.coins
        }


def most_misleading(arms: Arms, steps: int) -> dict[int, list[bool]]:
    """Tosses on which the least bad arm always does well, and every other arm badly."""
    lucky = int(np.where(arms.is_bad, arms.values, -np.inf).argmax())
    return {action: [(action == lucky) == bool(arms.spreads[action] > 0)] * steps for action in arms.coins}
