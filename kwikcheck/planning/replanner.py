"""Fitted value iteration on a Kuhn grid, for a model that keeps changing."""

import numpy as np

from kwikcheck.planning.grid import Array, Grid, Indices
from kwikcheck.planning.mdp import Rows
from kwikcheck.planning.sweeps import gauss_seidel


class Replanner:
    """Each pair (grid point, action) has a reward, and goes on to one successor with some chance.

    Improving starts from the last values, so a small change of model costs a few sweeps.
    """

    def __init__(self, grid: Grid, n_actions: int, gamma: float) -> None:
        self.grid, self._gamma = grid, gamma
        self.values = np.zeros(grid.size)
        self._rewards_shape = (grid.size, n_actions)
        self._corners = np.zeros((grid.size * n_actions, grid.n_corners), dtype=np.uint32)
        self._chances = np.zeros(self._corners.shape)
        starts = np.arange(0, self._corners.size + 1, grid.n_corners, dtype=np.uint32)
        self._rows = Rows(starts, self._corners.ravel(), self._chances.ravel())

    def redirect(self, pairs: Indices, successors: Array, chances: Array) -> None:
        self._corners[pairs], weights = self.grid.simplices(successors)
        self._chances[pairs] = weights * chances[:, None]

    def improve(self, rewards: Array, tolerance: float, max_round_trips: int) -> None:
        """Sweep until no value moves by more than `tolerance` of their range, or the effort is spent.

        This is for an agent that will call again soon. `solve` is the planner that bounds its error.
        """
        for _ in range(max_round_trips):
            before = self.values.copy()
            gauss_seidel(self._rows, rewards.reshape(self._rewards_shape), self._gamma, self.values)
            if np.abs(self.values - before).max() <= tolerance * np.ptp(self.values):
                return
