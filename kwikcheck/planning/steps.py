"""What each iterative method does between two full backups: from one backup to the next values."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.planning import sweeps
from kwikcheck.planning.mdp import MDP, Integers, Rows, rounding_error

_SLOW_MIXING = 0.95  # a sweep that leaves more than this times γ of the span marks a chain that mixes slowly
_ALIGNED = 0.999  # the cosine above which two changes count as one mode
_ORDERED_SWEEPS = 30


class Backup(NamedTuple):
    before: Floats
    after: Floats
    policy: Integers
    lowest: float  # V* is at least `after` plus this
    shortfall: float  # the tolerance over the error bound


Step = Callable[[Backup], Floats]


class Evaluation:
    """Synchronous sweeps under the greedy policy: few while it keeps changing, and more as it settles.

    They carry the change in the values, in single precision, which moves fewer bytes. Rounding is then in
    proportion to that change, so it fades as they converge. The error bound comes from full backups alone.
    """

    def __init__(self, mdp: MDP, gamma: float, max_sweeps: int) -> None:
        self._mdp, self._gamma, self._max_sweeps = mdp, gamma, max_sweeps
        self._policy = np.full(mdp.n_states, -1)
        self._terminates = mdp.row_sum_range[0] < 1 - 1e-6
        self._patience = 1 if mdp.sparse else 3  # a dense chain mixes in a few sweeps
        self._chain: Any = None if mdp.sparse else np.empty((mdp.n_states, mdp.n_states), np.float32)
        self.mixes_slowly = False

    def __call__(self, backup: Backup) -> Floats:
        changed = np.flatnonzero(backup.policy != self._policy)
        if len(changed):
            self._adopt(backup.policy, changed)
        values, change = backup.after, backup.after - backup.before
        last = span = self._span(change)
        enough = span * max(min(len(changed) / len(values), 0.3) ** self._patience, backup.shortfall / 2)
        # Each sweep's change is offset + scale·shape. A chain that never stops keeps a constant as it is.
        offset, scale = 0.0 if self._terminates else float(change.mean()), span or 1.0
        shape = ((change - offset) / scale).astype(np.float32)
        for _ in range(self._max_sweeps):
            offset, scale, shape = self._gamma * offset, self._gamma * scale, self._onward(shape)
            sweeps.add_scaled(values, offset, scale, shape)
            last, span = span, scale * self._span(shape)
            if span <= enough:
                return values
        self.mixes_slowly = span > _SLOW_MIXING * self._gamma * last
        return values

    def _span(self, change: Floats | sweeps.Singles) -> float:
        """How far the change is from a constant that the error bound could absorb."""
        least, most = float(change.min()), float(change.max())
        return max(most, 0) - min(least, 0) if self._terminates else most - least

    def _adopt(self, policy: Integers, changed: Integers) -> None:
        mdp, self._policy = self._mdp, policy
        pairs = np.arange(0, mdp.rewards.size, mdp.n_actions) + policy
        if not mdp.sparse:
            sweeps.replace_dense_rows(mdp.matrix, pairs, changed, self._chain)
        elif self._chain is None or not sweeps.replace_rows(mdp.rows, pairs, changed, self._chain):
            usual = round(len(mdp.rows.chances) / mdp.rewards.size)
            self._chain = sweeps.select(mdp.rows, pairs, np.float32, room=usual)

    def _onward(self, shape: sweeps.Singles) -> sweeps.Singles:
        if not self._mdp.sparse:
            return np.asarray(self._chain @ shape)
        onward = np.empty_like(shape)
        sweeps.multiply(self._chain, shape, onward)
        return onward


class GaussSeidel:
    """Sweeps in place. With `ordered`, most are under the greedy policy, from the best state to the worst."""

    def __init__(self, mdp: MDP, gamma: float, ordered: bool = False) -> None:
        self._mdp, self._gamma, self._ordered = mdp, gamma, ordered
        self._round_trip = partial(sweeps.gauss_seidel, mdp.rows, mdp.rewards, gamma)
        self._started = False

    def __call__(self, backup: Backup) -> Floats:
        mdp, values = self._mdp, backup.after
        if not self._started:
            # From below, a sweep follows the actions that lead to fresh values; from above it avoids them.
            floor = min(float(mdp.rewards.min()), 0.0) / (1 - self._gamma)
            values, self._started = np.maximum(values + backup.lowest, floor), True
        elif self._ordered:
            self._follow(backup.policy, values)
            return self._repeat(self._round_trip, values, 1)
        return self._repeat(self._round_trip, values, 3)

    def _follow(self, policy: Integers, values: Floats) -> None:
        """The states are renumbered from best to worst, so that a sweep reads memory in order."""
        mdp, order = self._mdp, np.argsort(-values)
        ranks = np.empty(len(order), dtype=np.uint32)
        ranks[order] = np.arange(len(order))
        pairs = order * mdp.n_actions + policy[order]
        starts, successors, chances = sweeps.select(mdp.rows, pairs)
        chain, rewards = Rows(starts, ranks.take(successors), chances), mdp.rewards.ravel()[pairs]
        sweeps.solve_loops(chain, rewards, self._gamma)

        def sweep(ranked: Floats) -> None:
            sweeps.backup(chain, rewards, self._gamma, ranked, ranked)

        values[order] = self._repeat(sweep, values[order], _ORDERED_SWEEPS)

    def _repeat(self, sweep: Callable[[Floats], None], values: Floats, count: int) -> Floats:
        """News travels fast in place, so soon one slow mode is left. Aitken's sum then skips to its end."""
        change = np.zeros_like(values)
        for _ in range(count):
            before, previous = values.copy(), change
            sweep(values)
            change = values - before
            overlap, earlier = change @ previous, previous @ previous
            if overlap > _ALIGNED * np.sqrt(earlier * (change @ change)) and overlap < self._gamma * earlier:
                values += change * (overlap / (earlier - overlap))
                change[:] = 0
        return values


def adaptive(mdp: MDP, gamma: float) -> Step:
    evaluation = Evaluation(mdp, gamma, 20)
    if not mdp.sparse:
        return evaluation
    gauss_seidel = GaussSeidel(mdp, gamma, ordered=True)
    return lambda backup: gauss_seidel(backup) if evaluation.mixes_slowly else evaluation(backup)


def prioritised(mdp: MDP, gamma: float) -> Step:
    starts, successors, chances = mdp.rows
    order = np.argsort(successors, kind="stable")
    pairs = np.repeat(np.arange(mdp.rewards.size, dtype=np.uint32), np.diff(starts))
    columns = np.searchsorted(successors[order], np.arange(mdp.n_states + 1))
    sources = Rows(columns.astype(np.uint32), pairs[order], chances[order])

    def step(backup: Backup) -> Floats:
        urgency = np.abs(backup.after - backup.before)
        floor = max(urgency.max() / 100, rounding_error(backup.after))
        sweeps.prioritised(mdp.rows, sources, mdp.rewards, gamma, backup.before, urgency, floor)
        return backup.before

    return step
