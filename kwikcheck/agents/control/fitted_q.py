"""Online fitted Q-iteration on trees, with three ways to explore (Nouri 2011, section 6.3.1)."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kwikcheck.agents.control.play import Decision, best_action
from kwikcheck.agents.control.task import Array, Ceiling, Task, require_shares
from kwikcheck.agents.optimism import knownness
from kwikcheck.errors import unknown
from kwikcheck.jit import kernel
from kwikcheck.learners.heuristic.regressor import Indices, Shape, require_positive
from kwikcheck.learners.heuristic.tree import Split, UncertaintyTree

Exploration = Literal["epsilon-greedy", "boolean", "continuous"]

_ITERATIONS = 10  # at each refit, which starts from the last one's values
_DECAY_STEPS, _FINAL_SHARE = 10_000, 0.1  # ε-greedy's schedule, from section 6.4


class _Batch(NamedTuple):
    points: Array
    actions: Indices
    rewards: Array
    successors: Array
    terminated: NDArray[np.bool_]


class FittedQ:
    """Q(·, a) is constant on each leaf of action a's uncertainty tree, whose Eq. 6.6 gives the knownness.

    "continuous" mixes in V_max by the unknown share, "boolean" rounds knownness at `threshold`, and
    "epsilon-greedy" ignores it and acts at random with a chance that falls from `random_share`.
    """

    def __init__(
        self,
        task: Task,
        *,
        exploration: Exploration = "continuous",
        capacity: int = 10,
        split: Split = "midpoint",
        scale: float = 0.01,
        c_t: float = 100.0,
        threshold: float = 0.8,
        random_share: float = 0.3,
        gamma: float = 0.99,
        replan_every: int = 100,
    ) -> None:
        if exploration not in get_args(Exploration):
            raise unknown("exploration", exploration, get_args(Exploration))
        require_shares(threshold=threshold, random_share=random_share, gamma=gamma)
        require_positive(replan_every=replan_every)
        self._task, self._exploration = task, exploration
        self._threshold = threshold if exploration == "boolean" else 0.0
        self._random_share = random_share if exploration == "epsilon-greedy" else 0.0
        self._gamma, self._replan_every, self._steps = gamma, replan_every, 0
        self._ceiling = Ceiling(task, gamma)
        # The trees regress nothing themselves: they give the partition and the knownness.
        shape = Shape(task.dim, 0, task.n_actions)
        self._trees = UncertaintyTree(shape, capacity, "visits", split, scale=scale, c_t=c_t)
        self._q_values = np.zeros(task.n_actions)  # by node of the trees
        self._fresh: list[tuple[Array, int, float, Array, bool]] = []
        self._batch: _Batch | None = None

    def decide(self, state: ArrayLike) -> Decision:
        point, rng = self._task.scale(state)[None], self._task.rng
        q_values = self._q_values[self._trees.leaves(point)[0]]
        action = best_action(q_values, rng)
        progress = min(self._steps / _DECAY_STEPS, 1.0)
        if rng.random() < self._random_share * (1 - progress * (1 - _FINAL_SHARE)):
            action = int(rng.integers(len(q_values)))
        epsilon = self._trees.estimate(point, 0.0)[1][action]
        return Decision(action, q_values[action], epsilon, _knownness(epsilon, self._threshold))

    def update(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, terminated: bool
    ) -> None:
        self._fresh.append(
            (self._task.scale(state), action, reward, self._task.scale(next_state), terminated)
        )
        self._ceiling.observe(reward)
        self._steps += 1
        if self._steps % self._replan_every == 0:
            self._refit()

    def end_episode(self) -> None:
        pass

    def knownness(self, points: Array) -> Array:
        """[point, action], as of the last refit."""
        errors = self._trees.estimate(points, 0.0)[1]
        return np.vectorize(_knownness)(errors, self._threshold).reshape(len(points), -1)

    def _refit(self) -> None:
        fresh = _Batch(*map(np.array, zip(*self._fresh, strict=True)))
        self._fresh = []
        batch = self._batch = (
            _Batch(*map(np.concatenate, zip(self._batch, fresh, strict=True))) if self._batch else fresh
        )
        onward = self._q_values[self._trees.leaves(batch.successors)].max(axis=1)
        for point, action in zip(fresh.points, fresh.actions, strict=True):
            self._trees.add(point, action, np.empty(0))
        pairs = np.arange(len(onward)) * self._task.n_actions + batch.actions
        errors = self._trees.estimate(batch.points, 0.0)[1][pairs]
        self._q_values = _iterate(
            self._trees.n_nodes,
            self._trees.leaves(batch.points).ravel()[pairs],
            self._trees.leaves(batch.successors),
            batch.rewards,
            self._gamma * ~batch.terminated,
            errors if self._exploration != "epsilon-greedy" else np.zeros_like(errors),
            self._threshold,
            self._ceiling.value,
            onward,
        )


@kernel
def _knownness(epsilon: float, threshold: float) -> float:
    """Eq. 6.7, rounded to 0 or 1 if there is a threshold."""
    psi = knownness(epsilon, 0.0)
    return (1.0 if psi >= threshold else 0.0) if threshold else psi


@kernel
def _iterate(
    n_nodes: int,
    leaves: Indices,
    next_leaves: Indices,
    rewards: Array,
    discounts: Array,
    errors: Array,
    threshold: float,
    v_max: float,
    onward: Array,
) -> Array:
    """Eq. 6.9 with optimistic targets. `onward` is the value of each sample's successor."""
    counts = np.bincount(leaves, minlength=n_nodes)
    psi = np.array([_knownness(epsilon, threshold) for epsilon in errors])
    shares = 1 / counts[leaves]
    q_values = np.empty(n_nodes)
    for _ in range(_ITERATIONS):
        q_values[:] = v_max
        for sample, leaf in enumerate(leaves):
            target = rewards[sample] + discounts[sample] * onward[sample]
            q_values[leaf] += shares[sample] * psi[sample] * (target - v_max)
        for sample in range(len(leaves)):
            best = -np.inf
            for action in range(next_leaves.shape[1]):
                best = max(best, q_values[next_leaves[sample, action]])
            onward[sample] = best
    return q_values
