"""Online fitted Q-iteration on trees, with three ways to explore (Nouri 2011, section 6.3.1)."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kwikcheck.agents.control import leaf_planes
from kwikcheck.agents.control.base import ContinuousAgent, Decision, best_action
from kwikcheck.agents.control.task import Array, Ceiling, Task, first_given, require_shares
from kwikcheck.contracts import Spec
from kwikcheck.errors import unknown
from kwikcheck.learners.heuristic.regressor import Indices, Shape, require_positive
from kwikcheck.learners.heuristic.tree import UncertaintyTree
from kwikcheck.planning.sweeps import maximise

Exploration = Literal["epsilon-greedy", "boolean", "continuous"]

_GAMMA = 0.99
_ITERATIONS = 20  # at each refit, which starts from the last one's values
_DECAY_STEPS, _FINAL_SHARE = 10_000, 0.1  # ε-greedy's schedule, from section 6.4


class _Batch(NamedTuple):
    points: Array
    actions: Indices
    rewards: Array
    successors: Array
    terminated: NDArray[np.bool_]


class FittedQ(ContinuousAgent):
    """Q(·, a) is linear on each leaf of action a's uncertainty tree, whose Eq. 6.6 gives the knownness.

    "continuous" mixes in V_max by the unknown share, "boolean" rounds knownness at `threshold`, and
    "epsilon-greedy" ignores it and acts at random with a chance that falls from `random_share`.
    """

    def __init__(
        self,
        task: Task | Spec,
        *,
        exploration: Exploration = "continuous",
        capacity: int = 50,
        scale: float = 1e-4,
        c_t: float = 100.0,
        threshold: float = 0.999,
        random_share: float = 0.3,
        gamma: float | None = None,
        replan_every: int = 200,
    ) -> None:
        super().__init__(task)
        task = self.task
        gamma = first_given(gamma, task.gamma, _GAMMA)
        if exploration not in get_args(Exploration):
            raise unknown("exploration", exploration, get_args(Exploration))
        require_shares(threshold=threshold, random_share=random_share, gamma=gamma)
        require_positive(replan_every=replan_every)
        self._exploration, self._threshold = exploration, threshold
        self._random_share = random_share if exploration == "epsilon-greedy" else 0.0
        self._gamma, self._replan_every, self._steps = gamma, replan_every, 0
        self._ceiling = Ceiling(task, gamma)
        # The trees regress nothing themselves: they give the partition and the knownness.
        shape = Shape(task.dim, 0, task.n_actions)
        self._trees = UncertaintyTree(shape, capacity, "visits", scale=scale, c_t=c_t)
        self._planes = leaf_planes.Planes(
            np.zeros((task.n_actions, 1 + task.dim)), *np.zeros((2, task.n_actions))
        )
        self._fresh: list[tuple[Array, int, float, Array, bool]] = []
        self._batch: _Batch | None = None

    def decide(self, state: ArrayLike) -> Decision:
        point, rng = self.task.scale(state)[None], self.task.rng
        q_values = leaf_planes.evaluate(self._planes, self._trees.leaves(point), point)[0]
        action = best_action(q_values, rng)
        progress = min(self._steps / _DECAY_STEPS, 1.0)
        if rng.random() < self._random_share * (1 - progress * (1 - _FINAL_SHARE)):
            action = int(rng.integers(len(q_values)))
        errors = self._errors(point)[0]
        return Decision(action, q_values[action], errors[action], self._knownness(errors)[action])

    def _learn(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, terminated: bool
    ) -> None:
        scale = self.task.scale
        self._fresh.append((scale(state), action, reward, scale(next_state), terminated))
        self._ceiling.observe(reward, terminated)
        self._steps += 1
        # A refit costs time in proportion to all the samples, so in a long run they grow rarer.
        if len(self._fresh) >= max(self._replan_every, self._steps // 100):
            self._refit()

    def knownness(self, points: ArrayLike) -> Array:
        """ψ [point, action] at rows of points of the unit cube, as of the last refit."""
        return self._knownness(self._errors(self.task.rows(points)))

    def _errors(self, points: Array) -> Array:
        return self._trees.estimate(points, delta=0.0)[1].reshape(len(points), -1)

    def _knownness(self, errors: Array) -> Array:
        if self._exploration == "epsilon-greedy":
            return np.ones_like(errors)
        psi = np.maximum(1 - errors, 0.0)  # Eq. 6.7
        return (psi >= self._threshold).astype(float) if self._exploration == "boolean" else psi

    def _refit(self) -> None:
        batch = fresh = _Batch._make(map(np.array, zip(*self._fresh, strict=True)))
        if self._batch:
            batch = _Batch._make(map(np.concatenate, zip(self._batch, fresh, strict=True)))
        self._batch, self._fresh = batch, []
        next_q_values = leaf_planes.evaluate(
            self._planes, self._trees.leaves(batch.successors), batch.successors
        )
        for point, action in zip(fresh.points, fresh.actions, strict=True):
            self._trees.add(point, action, np.empty(0))
        self._iterate(batch, next_q_values)

    def _iterate(self, batch: _Batch, next_q_values: Array) -> None:
        """Eq. 6.9, with each target moved towards V_max by its unknown share."""
        taken = np.arange(len(batch.actions)), batch.actions
        leaves, next_leaves = self._trees.leaves(batch.points)[taken], self._trees.leaves(batch.successors)
        n_leaves, psi, v_max = self._trees.n_nodes, self.knownness(batch.points)[taken], self._ceiling.value
        influences = leaf_planes.influences(leaves, batch.points, n_leaves)
        immediate, discounts = psi * batch.rewards + (1 - psi) * v_max, psi * self._gamma * ~batch.terminated
        for _ in range(_ITERATIONS):
            targets = immediate + discounts * maximise(next_q_values)[0]
            self._planes = leaf_planes.fit(leaves, influences, targets, n_leaves, v_max)
            next_q_values = leaf_planes.evaluate(self._planes, next_leaves, batch.successors)
