"""Making bad luck common, and weighting each run back by its exact likelihood ratio.

A run follows one *lean*: the first few draws of some pairs favour outcomes that are worth less, or more. A
lean has an aim (which pairs, and which way), a window (how many draws of each), and a strength (how unlikely
the luck is, as a share of log(1/δ)). The weight is the path's true chance over its chance under the mixture
of all leans and of no lean, so the weighted mean of any statistic is its true mean. The agent's own draws are
never tilted.

A lean may also have a last step, after which its run is abandoned. The mixture at a step then holds only the
leans that last so long, which keeps the weights exact and makes most runs short.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.agent.noise import (
    MOST_RECORDED,
    Draws,
    RandomPair,
    SteeredWorld,
    random_pairs,
    thresholds,
)
from kwikcheck.checks.agent.scenario import Scenario, Tilt
from kwikcheck.planning.mdp import Integers

UNTILTED_SHARE = 0.05  # so no weight is above 20
_WINDOWS = 2 ** np.arange(MOST_RECORDED.bit_length())
STRENGTHS = np.array([0.15, 0.3, 0.6, 1.1, 2.0, 4.0])
_STARTING_STRENGTHS = np.array(
    [0.5, 0.5, 1, 2, 3, 3]
)  # a failure under a strong lean shows the way to likelier ones
_LEAST_NATS = 3.0
_SLOPES = np.append(0, np.geomspace(0.003, 100, 160))  # the exponents on offer, for worths from 0 to 1
_SLOPES = np.array([-_SLOPES, _SLOPES])
_MOST_PAIRS, _MOST_OUTCOMES = 24, 2000
_ANY_AIM_SHARE = 0.15  # an agent may fail in a way that no theory foresees
# The way that optimal pairs and the others lean, in each aim that covers many pairs.
_JOINT_AIMS = np.array([(-1, -1), (1, 1), (-1, 0), (-1, 1), (0, 1)])
# By claim, the starting shares: of those, of lone pairs as (optimal, other) × (down, up), and of duels.
_STARTING_SHARES = {
    "optimism": ((3, 0, 3, 0, 0), ((3, 0), (0.5, 0)), 0),
    "accuracy": ((0, 3, 0, 0, 1), ((0, 3), (0, 3)), 0),
    "pessimism": ((0, 3, 0, 0.5, 2), ((0, 2), (0, 3)), 0),
    "certificates": ((0.2, 0.2, 0, 0, 0), ((3, 3), (3, 3)), 0),
}
_SHARES_FOR_TOTALS = ((0.3, 0.3, 2, 1.5, 0.5), ((2, 0), (0, 1)), 4)
_ALONE, _IN_DUEL = slice(-4, -2), slice(-2, None)  # each is a layer that leans down and one that leans up


@dataclass(frozen=True)
class Leans:
    """All that a scenario offers. The arrays are (layer, pair, window, strength).

    The aims are the joint ones, each with a layer of its own; each pair alone, down and then up; and the
    duels, in each of which a pair leans up and the optimal pair of its state leans down.
    """

    pairs: list[RandomPair]
    worths: list[Floats]
    duels: Integers  # (2, duel): the optimal pair and the other
    kinds: Integers  # for each aim, a number that it shares with those like it
    powers: Integers  # the windows that are powers of two
    windows: Integers  # those, and then the tilt's own
    slopes: Floats
    log_norms: Floats
    marginals: tuple[Floats, ...]  # the shares of aims, windows and strengths, which are drawn independently
    unit: float  # the nats in a strength of 1
    pace: float | None

    @classmethod
    def of(cls, scenario: Scenario) -> "Leans | None":
        setting, tilt = scenario.setting, scenario.tilt or Tilt()
        most = min(_MOST_PAIRS, max(_MOST_OUTCOMES // scenario.told["n_states"], 1))
        found = [
            (pair, _worths(scenario, pair)) for pair in random_pairs(setting.world, setting.horizon, most)
        ]
        if not (found := [(pair, worth) for pair, worth in found if worth.max() == 1]):
            return None
        pairs, worths = map(list, zip(*found, strict=True))
        is_worse = np.array(
            [setting.truth.gaps[0, pair.state, pair.action] > 1e-9 for pair in pairs], dtype=int
        )
        ways = np.vstack([_JOINT_AIMS[:, is_worse], np.repeat([[-1], [1]] * 2, len(pairs), axis=1)])
        sharing = np.append(np.maximum(np.abs(ways[: len(_JOINT_AIMS)]).sum(axis=1), 1), (1, 1, 2, 2))
        powers = _WINDOWS[: scenario.stop.bit_length()]
        windows = np.array([*powers, *(min(window, MOST_RECORDED) for window, _ in tilt.exact)])
        unit = max(-math.log(scenario.delta) * (scenario.claim.over == "run"), _LEAST_NATS)
        nats = unit * STRENGTHS / windows[:, None] / sharing[:, None, None]
        slopes, log_norms = np.empty((2, *ways.shape, *nats.shape[1:]))
        for place, (pair, worth) in enumerate(found):
            slopes[:, place], log_norms[:, place] = _slopes(pair.chances, worth, ways[:, place], nats)
        # Only a failure that is settled at one step can be weighted by the leans that last until then.
        pace = tilt.pace if scenario.claim.guarantee.is_condition else None
        duels = _duels(pairs, is_worse)
        kinds, aims = _starting_aims(scenario.claim.claim, is_worse, duels.shape[1])
        by_power = [*tilt.windows, *[1 / len(powers)] * len(powers)][: len(powers)]
        marginals = (
            np.array(tilt.aims) if len(tilt.aims) == len(aims) else aims,
            np.array([*by_power, *(share for _, share in tilt.exact)]),
            np.array(tilt.strengths or _STARTING_STRENGTHS),
        )
        shares = tuple(each / each.sum() for each in marginals)
        return cls(pairs, worths, duels, kinds, powers, windows, slopes, log_norms, shares, unit, pace)

    def world(self, scenario: Scenario, rng: np.random.Generator) -> SteeredWorld:
        """For one run."""
        untilted, *uniforms = rng.random(4)
        aim, window, strength = map(bisect_right, map(thresholds, self.marginals), uniforms)
        slopes, last_step = np.zeros(len(self.pairs)), math.inf
        if untilted >= UNTILTED_SHARE:
            slopes, last_step = self.slopes_of(aim)[:, window, strength], self._last_steps[window]
        draws = []
        for pair, worth, slope in zip(self.pairs, self.worths, slopes, strict=True):
            laws = thresholds(pair.chances * np.exp(slope * worth)), thresholds(pair.chances)
            draws.append(Draws(pair, partial(_steer, int(self.windows[window]), *laws)))
        return SteeredWorld(scenario.setting.world, draws, last_step)

    def slopes_of(self, aim: int) -> Floats:
        """By pair, window and strength."""
        slopes, (layers, leaning) = np.zeros(self.slopes.shape[1:]), self._leaning(aim)
        slopes[leaning] = self.slopes[layers, leaning]
        return slopes

    def log_ratios(self, world: SteeredWorld, step: int) -> Floats:
        """By aim, window and strength: the path's chance under that lean over its true one, up to `step`."""
        counts = np.minimum(np.array([draws.count_by(step) for draws in world.draws])[:, None], self.windows)
        sums = np.array(
            [
                np.append(0, np.cumsum(worth[draws.outcomes[: each.max()]]))[each]
                for worth, draws, each in zip(self.worths, world.draws, counts, strict=True)
            ]
        )
        logs = self.slopes * sums[:, :, None] - self.log_norms * counts[:, :, None]
        (down, up), (optimal, other) = logs[_IN_DUEL], self.duels
        return np.concatenate(
            [logs[: len(_JOINT_AIMS)].sum(axis=1), *logs[_ALONE], down[optimal] + up[other]]
        )

    def weight(self, world: SteeredWorld, step: int) -> float:
        """The path's true chance over its chance under the mixture."""
        aims, windows, strengths = self.marginals
        ratios = np.exp(np.minimum(self.log_ratios(world, step), 690))
        tilted = aims @ (ratios @ strengths) @ (windows * (self._last_steps >= step))
        return 1 / (UNTILTED_SHARE + (1 - UNTILTED_SHARE) * float(tilted))

    @property
    def _last_steps(self) -> Floats:
        return np.asarray(np.ceil((self.pace or math.inf) * self.windows))

    def _leaning(self, aim: int) -> tuple[Any, Any]:
        """The layers and the pairs of an aim's slopes."""
        up, lone = divmod(aim - len(_JOINT_AIMS), len(self.pairs))
        if aim < len(_JOINT_AIMS):
            return aim, slice(None)
        if up < 2:
            return _ALONE.start + up, lone
        return _IN_DUEL.start + np.arange(2), self.duels[:, aim - len(_JOINT_AIMS) - 2 * len(self.pairs)]


def _duels(pairs: list[RandomPair], is_worse: Integers) -> Integers:
    optimal = {pair.state: place for place, pair in enumerate(pairs) if not is_worse[place]}
    rivals = [(optimal.get(pairs[place].state), place) for place in np.flatnonzero(is_worse).tolist()]
    return np.array([both for both in rivals if both[0] is not None], dtype=int).reshape(-1, 2).T


def _starting_aims(claim: str, is_worse: Integers, duels: int) -> tuple[Integers, Floats]:
    """The kind of each aim, and its share."""
    joint, lone, duel = _STARTING_SHARES.get(claim, _SHARES_FOR_TOTALS)
    by_kind = np.array(
        [*np.array(joint) * _JOINT_AIMS[:, is_worse].any(axis=1), *np.transpose(lone).ravel(), duel]
    )
    after = len(joint)
    kinds = np.array([*range(after), *after + is_worse, *after + 2 + is_worse, *[after + 4] * duels])
    aims = by_kind[kinds] / np.bincount(kinds)[kinds]
    return kinds, aims + _ANY_AIM_SHARE * aims.sum() / len(aims)


def _steer(window: int, tilted: list[float], true: list[float], count: int, draw: float) -> int:
    return bisect_right(tilted if count < window else true, draw)


def returns(scenario: Scenario, pair: RandomPair) -> Floats:
    """Of each outcome, r + γ·V*. In an episode, V* is averaged over the stages."""
    (rewards, states), setting = np.array(pair.outcomes).T, scenario.setting
    values = setting.truth.values
    onward = values[1:].sum(axis=0) / len(values) if setting.horizon else (setting.gamma or 1) * values[0]
    return np.asarray(rewards + onward[states.astype(int)])


def _worths(scenario: Scenario, pair: RandomPair) -> Floats:
    """Of each outcome, from 0 to 1: its return, or else its chance. For certificates, states alternate."""
    worths = returns(scenario, pair)
    if scenario.claim.claim == "certificates":
        worths = np.unique([state for _, state in pair.outcomes], return_inverse=True)[1].astype(float) % 2
    elif np.ptp(worths) < 1e-9 and scenario.setting.horizon != 1:
        worths = pair.chances
    return np.asarray((worths - worths.min()) / max(np.ptp(worths), 1e-9))


def _slopes(chances: Floats, worths: Floats, ways: Floats, nats: Floats) -> tuple[Floats, Floats]:
    """For each layer, the steepest exponential tilts within these divergences, and their log norms."""
    tilted = chances * np.exp(_SLOPES[:, :, None] * worths)
    log_norms = np.log(tilted.sum(axis=2))
    divergences = _SLOPES * (tilted @ worths) / tilted.sum(axis=2) - log_norms
    down, up = (np.searchsorted(np.maximum.accumulate(each)[1:], nats) for each in divergences)
    ways = ways[:, None, None]
    chosen = 1 * (ways > 0), np.where(ways > 0, up, down * (ways < 0))
    return _SLOPES[chosen], log_norms[chosen]
