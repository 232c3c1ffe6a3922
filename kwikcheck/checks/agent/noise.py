"""Where a finite world leaves something to chance, and a copy whose draws are steered and recorded."""

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.agent import gaussian
from kwikcheck.planning.exact import reached_from
from kwikcheck.worlds.finite.world import FiniteWorld

MOST_RECORDED = 2**16  # draws of one pair
Steering = Callable[
    [int, float], int
]  # from the number of a pair's earlier draws and a uniform one, an outcome


@dataclass(frozen=True)
class RandomPair:
    """A pair with several outcomes."""

    state: int
    action: int
    outcomes: list[tuple[float, int]]  # reward and next state
    chances: Floats
    noise: tuple[float, float] | None = None  # the mean and sd of a Gaussian reward; outcomes are its bins


def random_pairs(world: FiniteWorld, horizon: int | None, most: int) -> list[RandomPair]:
    """The first few of those that a run can reach."""
    mdp, pairs = world.mdp, []
    levels, (low, high) = world.levels, world.reward_range
    tossed = world.noisy & (levels > 0) & (levels < 1)
    is_random = tossed | (mdp.likeliest[1] < 1) | (world.noise_sd > 0)
    for state in reached_from(mdp, world.start, horizon and horizon - 1).tolist():
        for action in np.flatnonzero(is_random[state]).tolist():
            mean, level, law = (
                float(mdp.rewards[state, action]),
                levels[state, action],
                mdp.law(state, action),
            )
            pays = {low: 1 - level, high: level} if tossed[state, action] else {mean: 1.0}
            if (
                noise := (mean, world.noise_sd) if world.noise_sd else None
            ):  # such a world's moves are certain
                pays = dict(zip((mean + noise[1] * gaussian.MIDDLES).tolist(), gaussian.CHANCES, strict=True))
            successors = np.flatnonzero(law).tolist()
            outcomes = [(pay, following) for pay in pays for following in successors]
            chances = np.outer(list(pays.values()), law[successors]).ravel()
            pairs += [RandomPair(state, action, outcomes, chances / chances.sum(), noise)] * (
                len(outcomes) > 1
            )
            if len(pairs) == most:
                return pairs
    return pairs


def thresholds(chances: Floats) -> list[float]:
    """`bisect_right` of these and a uniform draw is an outcome with those chances."""
    return list((np.cumsum(chances)[:-1] / chances.sum()).tolist())


@dataclass
class Draws:
    """One pair's, in one run."""

    pair: RandomPair
    steering: Steering
    outcomes: list[int] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)

    def count_by(self, step: int) -> int:
        return bisect_right(self.steps, step)


class SteeredWorld:
    """Serves one run. A pair's draws after the recorded ones are the world's own."""

    def __init__(self, world: FiniteWorld, draws: list[Draws], last_step: float = math.inf) -> None:
        self.last_step = last_step  # after which the run is abandoned
        self.draws, self.reset, self._step, self._steps = draws, world.reset, world.step, 0
        self._of_pair = {(each.pair.state, each.pair.action): each for each in draws}

    def step(self, state: int, action: int, move_draw: float, reward_draw: float) -> tuple[float, int]:
        self._steps += 1
        draws = self._of_pair.get((state, action))
        if draws is None or (count := len(draws.steps)) == MOST_RECORDED:
            return self._step(state, action, move_draw, reward_draw)
        draws.outcomes.append(outcome := draws.steering(count, move_draw))
        draws.steps.append(self._steps)
        if noise := draws.pair.noise:
            return noise[0] + noise[1] * gaussian.within(outcome, reward_draw), draws.pair.outcomes[outcome][
                1
            ]
        return draws.pair.outcomes[outcome]
