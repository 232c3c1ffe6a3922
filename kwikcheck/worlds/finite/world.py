"""A finite world: an MDP with bounded rewards, where it starts, and how it is sampled."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from statistics import NormalDist
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.arrays import Floats
from kwikcheck.errors import UsageError
from kwikcheck.planning.mdp import MDP, ROW_SUM_TOLERANCE, Integers, Rows, without_caches
from kwikcheck.settings import Range

UNIT: Range = (0.0, 1.0)
_MOST_LISTED = 10_000
_normal_quantile = NormalDist().inv_cdf


@dataclass(frozen=True, eq=False)
class FiniteWorld:
    """A published reward is `reward_scale * reward + reward_shift`, where `reward` is the one paid here."""

    mdp: MDP
    start: Floats  # the chance of starting in each state
    bernoulli: Any = False  # whether all pairs, or which, pay an end of the range, and not their mean
    name: str = "custom"
    horizon: int | None = None  # the episode length that the world was designed for
    reward_scale: float = 1.0
    reward_shift: float = 0.0
    structure: dict[str, Any] = field(default_factory=dict)  # what else an agent's `spec` is told
    reward_range: Range = UNIT  # of the means, and of the rewards paid unless there is Gaussian noise
    noise_sd: float = 0.0  # of Gaussian noise on every reward
    adversary: Any = None  # in a check, it picks each episode's start in place of `start`
    hidden: Mapping[str, Any] | None = None  # the parameters that an agent must learn, for a reader

    def __post_init__(self) -> None:
        rewards, (low, high) = self.mdp.rewards, self.reward_range
        if rewards.min() < low or rewards.max() > high:
            raise UsageError(
                f"Rewards must lie in [{low:g}, {high:g}], not in [{rewards.min():g}, {rewards.max():g}]. "
                "In check-agent, --set rewards=LOW..HIGH gives another range."
            )
        if self.mdp.row_sum_range[0] < 1 - ROW_SUM_TOLERANCE:
            raise UsageError("A world never stops: send terminal transitions to an absorbing state.")
        is_law = self.start.min() >= 0 and abs(self.start.sum() - 1) <= ROW_SUM_TOLERANCE
        if self.start.shape != (self.mdp.n_states,) or not is_law:
            raise UsageError(f"start must be a state, or the chances of {self.mdp.n_states} states.")

    def __getstate__(self) -> dict[str, Any]:
        return without_caches(self)

    @classmethod
    def of(cls, transitions: Any, rewards: ArrayLike, start: ArrayLike = 0, **details: Any) -> Self:
        """From transitions (S, A, S), mean rewards (S, A), and a start state or a law over states."""
        mdp = MDP(transitions, rewards)
        law = np.arange(mdp.n_states) == start if np.ndim(start) == 0 else start
        return cls(mdp, np.asarray(law, dtype=np.float64), **details)

    def rescaled(self, reward_range: Range) -> Self:
        """The same world, with its rewards stretched and shifted to fill another range."""
        if reward_range == self.reward_range:
            return self
        move, structure = partial(_moved, old=self.reward_range, new=reward_range), dict(self.structure)
        if "rewards" in structure:
            structure["rewards"] = move(structure["rewards"])
        if "models" in structure:
            structure["models"] = [(laws, move(rewards)) for laws, rewards in structure["models"]]
        mdp = self.mdp.with_rewards(move(self.mdp.rewards))
        return replace(self, mdp=mdp, reward_range=reward_range, structure=structure)

    def with_actions(self, actions: Integers, sparse: bool = False) -> Self:
        """Each state has the old actions that its row lists. With `sparse`, so are the transitions made."""
        pairs, matrix = np.arange(self.mdp.n_states)[:, None] * self.mdp.n_actions + actions, self.mdp.matrix
        if sparse or self.mdp.sparse:
            from scipy.sparse import csr_array

            transitions = csr_array(matrix)[pairs.ravel()]
        else:
            transitions = matrix[pairs]
        return replace(
            self, mdp=MDP(transitions, self.mdp.rewards.take(pairs)), bernoulli=self.noisy.take(pairs)
        )

    @property
    def entries(self) -> int:
        """Of the largest table that an agent may work through: a model of the world, or what it is told."""
        model = self.mdp.rewards.size * self.mdp.n_states * self.structure.get("n_models", 1)
        return max(int(model), np.size(self.structure.get("features", ())))

    @property
    def reward_span(self) -> float:
        return self.reward_range[1] - self.reward_range[0]

    @cached_property
    def levels(self) -> Floats:
        """Each mean reward's place in the range, from 0 to 1. It is a noisy pair's chance of the high end."""
        return _moved(self.mdp.rewards, self.reward_range, UNIT)

    @property
    def is_plain(self) -> bool:
        """Whether the compiled loop can play it. An adversary is Python code."""
        return not self.adversary

    @cached_property
    def cumulative(self) -> Rows:
        """The MDP's rows and then the start law as one more, each with its chances summed along it."""
        starts, successors, chances = self.mdp.rows
        first = np.flatnonzero(self.start)
        starts = np.append(starts, starts[-1] + len(first)).astype(np.uint32)
        totals = np.cumsum(np.append(chances, self.start[first]))
        totals -= np.repeat(np.append(0.0, totals)[starts[:-1]], np.diff(starts))
        totals[starts[1:] - 1] = 1.0  # so that rounding cannot carry a draw past a row's end
        return Rows(starts, np.append(successors, first).astype(np.uint32), totals)

    @cached_property
    def noisy(self) -> Any:
        """`bernoulli` for each pair."""
        return np.full(self.mdp.rewards.shape, self.bernoulli, dtype=bool)

    @property
    def told(self) -> dict[str, Any]:
        """What an agent's `spec` says of this world."""
        sizes = {"n_states": self.mdp.n_states, "n_actions": self.mdp.n_actions}
        return {**sizes, "reward_range": self.reward_range, **self.structure}

    @cached_property
    def is_random(self) -> bool:
        """Whether any move or reward is left to chance."""
        uncertain = self.noisy & (self.levels > 0) & (self.levels < 1)
        return bool(self.noise_sd or uncertain.any()) or len(self.mdp.rows.chances) > self.mdp.rewards.size

    @cached_property
    def _lists(self) -> list[Any]:
        """Python reads a list soonest, and a view of an array in an eighth of the memory."""
        arrays = *self.cumulative, self.mdp.rewards, self.noisy, self.levels
        return [each.ravel().tolist() if each.size <= _MOST_LISTED else each.ravel().data for each in arrays]

    def reset(self, draw: float) -> int:
        """The start state, for a uniform `draw` from [0, 1)."""
        starts, successors, totals, _, _, _ = self._lists
        return int(successors[bisect_right(totals, draw, starts[-2], starts[-1])])

    def step(self, state: int, action: int, move_draw: float, reward_draw: float) -> tuple[float, int]:
        """(reward, next state), for two uniform draws from [0, 1)."""
        starts, successors, totals, rewards, noisy, levels = self._lists
        row = state * self.mdp.n_actions + action
        reward = self.reward_range[1 if reward_draw < levels[row] else 0] if noisy[row] else rewards[row]
        if self.noise_sd:
            reward += self.noise_sd * _normal_quantile(reward_draw or 2**-54)
        return reward, successors[bisect_right(totals, move_draw, starts[row], starts[row + 1])]


def _moved(rewards: Floats, old: Range, new: Range) -> Floats:
    if old == new:
        return rewards
    levels = (rewards - old[0]) / (old[1] - old[0])
    return np.clip((1 - levels) * new[0] + levels * new[1], *new)  # exact at both ends
