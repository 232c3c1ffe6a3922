"""One run of an agent in a finite world, logged in bounded memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kwikcheck.agents.players import new_player
from kwikcheck.agents.runner import Block, Player, Reading, offers
from kwikcheck.arrays import Floats
from kwikcheck.checks.agent import truth as truths
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.planning.mdp import Integers
from kwikcheck.worlds.finite.world import FiniteWorld


@dataclass(frozen=True)
class Log:
    """Means over consecutive windows of steps. What the agent does not state is NaN."""

    steps: Integers  # the last step of each window
    reward: Floats
    gap: Floats  # V* − Q* of the action taken
    mistake: Floats  # whether the policy's mean gap was eps or more
    value: Floats  # the agent's greatest Q-value
    epsilon: Floats
    knownness: Floats

    def total(self, name: str) -> Floats:
        """A quantity summed up to the end of each window: total("gap") estimates regret."""
        return np.asarray(np.cumsum(getattr(self, name) * np.diff(self.steps, prepend=0)))


def mean_gaps(block: Block, gaps: Floats) -> Floats:
    """The mean of V* − Q* under the agent's policy. V* − V of the agent is at least this."""
    return block.of_actions(gaps) if block.chances is None else np.einsum("ij,ij->i", block.chances, gaps)


def simulate(
    factory: Callable[..., Any],
    world: FiniteWorld,
    *,
    steps: int,
    gamma: float | None = None,
    horizon: int | None = None,
    eps: float = 0.1,
    delta: float = 0.05,
    seed: int = 0,
    window: int | None = None,
    known_rewards: bool = False,
    **params: Any,
) -> Log:
    """Run `factory(spec, **params)`: discounted with `gamma`, episodic with `horizon`, or else on average.

    `window` is the number of steps that one entry of the log covers. By default there are 1,000 entries.
    """
    window = -(-steps // 1000) if window is None else window
    if steps < 1 or window < 1 or (gamma is not None and horizon is not None):
        raise UsageError("steps and window must be at least 1, and only one of gamma and horizon given.")
    mdp, truth = world.mdp, truths.solve(world.mdp, gamma, horizon, world.reward_range)
    told = world.told | {"eps": eps, "delta": delta, "steps": steps}
    extras = {"gamma": gamma, "horizon": horizon, "rewards": mdp.rewards.copy() if known_rewards else None}
    told |= {name: value for name, value in extras.items() if value is not None}
    world_rng, own_rng = np.random.default_rng(seed).spawn(2)
    agent = factory(Spec(**told, rng=own_rng), **params)
    ends = np.append(np.arange(window, steps, window), steps)
    sums = np.zeros((6, len(ends)))
    reading = Reading(offers(agent, "q_values"), offers(agent, "policy"), beliefs=True)
    player = (new_player if world.is_plain else Player)(agent, world, told, world_rng, reading)
    for block in player.blocks(steps):
        gaps = truth.gaps_at(block.stages, block.states)
        mistakes = mean_gaps(block, gaps) >= eps
        stated = block.values, block.epsilons, block.knownness
        logged = block.rewards, block.of_actions(gaps), mistakes, *stated
        first = block.first // window
        cuts = np.maximum(np.arange(first * window - block.first, len(block), window), 0)
        for row, column in zip(sums, logged, strict=True):
            row[first : first + len(cuts)] += np.nan if column is None else np.add.reduceat(column, cuts)
    return Log(ends, *(sums / np.diff(ends, prepend=0)))
