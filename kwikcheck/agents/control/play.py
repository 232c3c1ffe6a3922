"""Run an agent in a Gymnasium environment, and keep a log of every step."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium import Env
from numpy.typing import ArrayLike, NDArray

from kwikcheck.agents.control.task import Array, Task
from kwikcheck.errors import UsageError
from kwikcheck.prior import Prior

EPISODE_LIMIT = 100_000  # steps; an environment that never ends an episode would otherwise hang


class Decision(NamedTuple):
    """An action, and what the agent believed of it. NaN stands for a quantity that it does not have."""

    action: int
    value: float = np.nan
    epsilon: float = np.nan
    knownness: float = np.nan


class ControlAgent(Protocol):
    def decide(self, state: ArrayLike) -> Decision: ...

    def update(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, terminated: bool
    ) -> None: ...

    def end_episode(self) -> None: ...


@dataclass(frozen=True)
class Run:
    """The trained agent, and arrays with one entry a step."""

    agent: Any
    episode: NDArray[np.int64]
    state: Array
    action: NDArray[np.int64]
    value: Array
    epsilon: Array
    knownness: Array
    reward: Array
    terminated: NDArray[np.bool_]

    @property
    def returns(self) -> Array:
        """The undiscounted return of each episode."""
        return np.asarray(np.bincount(self.episode, self.reward), dtype=float)


def play(
    make_agent: Callable[[Task], ControlAgent],
    env: Env[Any, Any],
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    prior: Prior | None = None,
) -> Run:
    """Train a new agent until `episodes` or `steps` run out. It is told only the spaces and `prior`."""
    limits = [limit for limit in (episodes, steps) if limit is not None]
    if not limits or min(limits) < 1:
        raise UsageError(f"Give episodes or steps, at least 1; got episodes={episodes}, steps={steps}.")
    if seed < 0:
        raise UsageError(f"seed must not be negative, as {seed} is.")
    task = Task.of(env, np.random.default_rng([seed, 1]), prior)
    agent = make_agent(task)
    log: list[tuple[Any, ...]] = []
    episode = 0
    while episode < (episodes or np.inf) and len(log) < (steps or np.inf):
        start, _ = env.reset(seed=None if episode else seed)
        steps_left = steps - len(log) if steps else None
        log += [(episode, *step) for step in _episode(agent, env, start, steps_left)]
        episode += 1
    run = Run(agent, *map(np.array, zip(*log, strict=True)))
    if misfits := task.misfits(run.state):
        warnings.warn(
            f"Variables {misfits} often lay outside the observation space, or far out where it has no bound. "
            "The agent cannot tell such states apart: set env.observation_space to a Box that fits them.",
            stacklevel=2,
        )
    return run


def _episode(
    agent: ControlAgent, env: Env[Any, Any], start: Any, steps_left: int | None
) -> list[tuple[Any, ...]]:
    first_action = int(getattr(env.action_space, "start", 0))
    state = np.array(start, dtype=float).ravel()
    log: list[tuple[Any, ...]] = []
    while len(log) != steps_left:
        if steps_left is None and len(log) == EPISODE_LIMIT:
            raise UsageError(
                f"An episode has passed {EPISODE_LIMIT:,} steps. Give `steps`, or use a TimeLimit wrapper."
            )
        decision = agent.decide(state)
        observation, reward, terminated, truncated, _ = env.step(first_action + decision.action)
        following, reward = np.array(observation, dtype=float).ravel(), float(reward)
        if not np.isfinite(reward + following.dot(following)):
            raise UsageError(
                f"The environment gave reward {reward} and state {following}; both must be finite."
            )
        agent.update(state, decision.action, reward, following, bool(terminated))
        log.append((state, *decision, reward, bool(terminated)))
        state = following
        if terminated or truncated:
            break
    agent.end_episode()
    return log


def best_action(q_values: Array, rng: np.random.Generator) -> int:
    """Ties are broken at random."""
    values = q_values.tolist()  # for a handful of actions, lists are quicker than arrays
    top = max(values)
    tied = [action for action, value in enumerate(values) if value == top]
    return tied[int(rng.random() * len(tied))]
