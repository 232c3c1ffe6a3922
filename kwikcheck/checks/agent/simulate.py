"""One run of an agent in a finite world, logged in bounded memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kwikcheck.checks.agent import truth as truths
from kwikcheck.checks.agent.play import Block, Player, Reading, is_compiled, offers
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.planning.mdp import Floats, Integers
from kwikcheck.worlds.finite.world import FiniteWorld

_FIRST_BLOCK, _LARGEST_BLOCK = 32, 8192  # small at first, so that a run that fails early stops early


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


def new_player(
    agent: Any, world: Any, told: dict[str, Any], rng: np.random.Generator, reading: Reading
) -> Player:
    if reading.hook is None and is_compiled(agent):
        from kwikcheck.checks.agent.compiled import CompiledPlayer

        return CompiledPlayer(agent, world, told, rng, reading)
    return Player(agent, world, told, rng, reading)


def block_sizes(steps: int, horizon: int) -> Iterator[int]:
    """Lengths that add up to `steps`, in whole episodes."""
    size, unit = _FIRST_BLOCK, horizon or 1
    while steps > 0:
        count = min(-(-size // unit) * unit, steps)
        yield count
        steps, size = steps - count, min(2 * size, _LARGEST_BLOCK)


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
    mdp, truth = world.mdp, truths.solve(world.mdp, gamma, horizon)
    told = world.told | {"eps": eps, "delta": delta, "steps": steps}
    extras = {"gamma": gamma, "horizon": horizon, "rewards": mdp.rewards.copy() if known_rewards else None}
    told |= {name: value for name, value in extras.items() if value is not None}
    world_rng, own_rng = np.random.default_rng(seed).spawn(2)
    agent = factory(Spec(**told, rng=own_rng), **params)
    ends = np.append(np.arange(window, steps, window), steps)
    sums = np.zeros((6, len(ends)))
    for block in _logged_blocks(agent, world, told, world_rng):
        gaps = truth.gaps_at(block.stages, block.states)
        mistakes = mean_gaps(block, gaps) >= eps
        logged = (
            block.rewards,
            block.of_actions(gaps),
            mistakes,
            block.values,
            block.epsilons,
            block.knownness,
        )
        first = block.first // window
        cuts = np.maximum(np.arange(first * window - block.first, len(block), window), 0)
        for row, column in zip(sums, logged, strict=True):
            row[first : first + len(cuts)] += np.nan if column is None else np.add.reduceat(column, cuts)
    return Log(ends, *(sums / np.diff(ends, prepend=0)))


def _logged_blocks(
    agent: Any, world: FiniteWorld, told: dict[str, Any], rng: np.random.Generator
) -> Iterator[Block]:
    """The compiled loop logs an agent's tables `epsilon` and `knownness` itself. Other agents need a hook."""
    notes: list[tuple[float, float]] = []

    def note(stage: int, state: int, action: int) -> None:
        notes.append((agent.epsilon[state, action], agent.knownness[state, action]))

    hook = (
        note if hasattr(agent, "knownness") and hasattr(agent, "epsilon") and not is_compiled(agent) else None
    )
    player = new_player(
        agent, world, told, rng, Reading(offers(agent, "q_values"), offers(agent, "policy"), hook)
    )
    for count in block_sizes(told["steps"], player.horizon):
        block = player.advance(count)
        if hook:
            block.epsilons, block.knownness = np.transpose(notes)
            notes.clear()
        yield block
