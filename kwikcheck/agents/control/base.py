"""What the built-in continuous agents share: the agent contract, over a subclass's `decide` and `_learn`."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.agents.control.task import Array, Task, as_task
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError


class Decision(NamedTuple):
    """An action, and what the agent believed of it. NaN stands for a quantity that it does not have."""

    action: int
    value: float = np.nan
    epsilon: float = np.nan
    knownness: float = np.nan


class ContinuousAgent(ABC):
    _last = Decision(0)

    def __init__(self, task: Task | Spec) -> None:
        self.task = as_task(task)

    @abstractmethod
    def decide(self, state: ArrayLike) -> Decision: ...

    @abstractmethod
    def _learn(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, terminated: bool
    ) -> None: ...

    def act(self, state: ArrayLike) -> int:
        self._last = self.decide(state)
        return self._last.action

    def last_belief(self) -> tuple[float, float, float]:
        return self._last[1:]

    def update(
        self,
        state: ArrayLike,
        action: int,
        reward: float,
        next_state: ArrayLike | None,
        terminated: bool = False,
    ) -> None:
        """`terminated` serves a batch of samples. An unseen terminal state is taken to be `state`."""
        if next_state is None:
            if self.task.prior.outcome:
                raise UsageError(
                    "With the prior's outcome, the agent must see the state that ends an episode: "
                    "pass it to update_terminal."
                )
            next_state, terminated = state, True
        self._learn(state, action, reward, next_state, terminated)

    def update_terminal(self, state: ArrayLike, action: int, reward: float, last_state: ArrayLike) -> None:
        self.update(state, action, reward, last_state, True)

    def end_episode(self) -> None:  # noqa: B027, most agents have nothing to forget
        pass


def best_actions(q_values: Array) -> list[int]:
    values = q_values.tolist()  # for a handful of actions, lists are quicker than arrays
    top = max(values)
    return [action for action, value in enumerate(values) if value == top]


def best_action(q_values: Array, rng: np.random.Generator) -> int:
    """Ties are broken at random."""
    tied = best_actions(q_values)
    return tied[int(rng.random() * len(tied))]
