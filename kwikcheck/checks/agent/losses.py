"""What one path proves of the agent's loss, V* less the value of its own policy.

That loss is the mean of the discounted gaps still to come. Gaps are never negative, so the path that was
taken, weighted by its chance, gives a lower bound. It needs an agent that has drawn no random numbers, since
only then is that chance known. In a world without noise the bound is the loss itself.
"""

from typing import Any

import numpy as np

from kwikcheck.agents.runner import Block
from kwikcheck.arrays import Floats
from kwikcheck.checks.agent.scenario import Setting

_NEGLIGIBLE = 1e-6  # a weight on later gaps


def gaps_taken(setting: Setting, block: Block) -> Floats:
    """V* − Q* of each action taken, less the most by which the values could be wrong."""
    gaps = block.of_actions(setting.truth.gaps_at(block.stages, block.states))
    return np.asarray(np.maximum(gaps - 2 * setting.truth.error, 0))


def sure_losses(setting: Setting, block: Block, gaps: Floats) -> Floats:
    """L(t) = gap(t) + γ·P(the reward and move of step t)·L(t + 1), up to the end of the block or episode."""
    world, pairs = setting.world, (block.states[:-1], block.actions[:-1])
    levels, is_high = world.levels[pairs], block.rewards[:-1] > world.reward_range[0]
    paid = np.where(world.noisy[pairs], np.where(is_high, levels, 1 - levels), 1.0)
    onward: Any = block.stages[1:] > 0 if setting.horizon else setting.gamma
    weights = onward * paid * world.mdp.chances(*pairs, block.states[1:])
    losses, span = gaps.copy(), 1
    while len(weights) and weights.max() > _NEGLIGIBLE:  # each pass doubles the steps that are summed
        losses[:-span] += weights * losses[span:]
        weights, span = weights[:-span] * weights[span:], 2 * span
    return losses
