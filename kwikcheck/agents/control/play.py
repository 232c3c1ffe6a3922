"""Run an agent in a Gymnasium environment, and keep a log of every step."""

import math
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from gymnasium import Env
from numpy.typing import ArrayLike, NDArray

from kwikcheck.agents.control.base import ContinuousAgent, Decision
from kwikcheck.agents.control.task import Array, Task
from kwikcheck.agents.runner import Block, Ending, Player, Reading, offers
from kwikcheck.contracts import Agent
from kwikcheck.errors import UsageError
from kwikcheck.prior import Prior

EPISODE_LIMIT = 100_000  # steps; an environment that never ends an episode would otherwise hang


class ControlAgent(Protocol):
    """An agent written with `decide` and no `act`, which `play` adapts to `contracts.Agent`."""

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
    make_agent: Callable[[Task], Agent | ControlAgent],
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
    agent: Any = make_agent(task)
    stepped = _Adapted(task, agent) if offers(agent, "decide") and not offers(agent, "act") else agent
    world = _Episodes(env, seed, episodes, steps)
    unused = np.random.default_rng(seed)  # an environment draws its own random numbers
    player = Player(stepped, world, {"n_actions": task.n_actions}, unused, Reading(beliefs=True))
    blocks = list(player.blocks(math.ceil(steps or sys.maxsize)))
    if player.state is not None and offers(stepped, "end_episode"):  # the last episode was cut short
        stepped.end_episode()
    run = Run(
        agent,
        episode=np.array(world.episode_of_step),
        state=_joined(blocks, "states"),
        action=_joined(blocks, "actions"),
        value=_joined(blocks, "values"),
        epsilon=_joined(blocks, "epsilons"),
        knownness=_joined(blocks, "knownness"),
        reward=_joined(blocks, "rewards"),
        terminated=np.array(world.terminated),
    )
    if misfits := task.misfits(run.state):
        warnings.warn(
            f"Variables {misfits} often lay outside the observation space, or far out where it has no bound. "
            "The agent cannot tell such states apart: set env.observation_space to a Box that fits them.",
            stacklevel=2,
        )
    return run


def _joined(blocks: list[Block], column: str) -> Any:
    if getattr(blocks[0], column) is None:
        return np.full(sum(map(len, blocks)), np.nan)
    return np.concatenate([getattr(block, column) for block in blocks])


class _Episodes:
    """An environment as the runner's `World`, until its episodes or steps run out."""

    def __init__(self, env: Env[Any, Any], seed: int, episodes: int | None, steps: int | None) -> None:
        self._env, self._seed, self._episodes, self._steps = env, seed, episodes, steps
        self._first_action = int(getattr(env.action_space, "start", 0))
        self._episode, self._length = -1, 0
        self.episode_of_step: list[int] = []
        self.terminated: list[bool] = []

    def reset(self, draw: float) -> Array | None:
        self._episode, self._length = self._episode + 1, 0
        if self._episode >= (self._episodes or math.inf) or len(self.terminated) >= (self._steps or math.inf):
            return None
        start, _ = self._env.reset(seed=None if self._episode else self._seed)
        return np.array(start, dtype=float).ravel()

    def step(self, state: Array, action: int, move_draw: float, reward_draw: float) -> tuple[float, Any]:
        self._length += 1
        if self._steps is None and self._length > EPISODE_LIMIT:
            raise UsageError(
                f"An episode has passed {EPISODE_LIMIT:,} steps. Give `steps`, or use a TimeLimit wrapper."
            )
        observation, reward, terminated, truncated, _ = self._env.step(self._first_action + action)
        following, reward = np.array(observation, dtype=float).ravel(), float(reward)
        if not math.isfinite(reward + following.dot(following)):
            raise UsageError(
                f"The environment gave reward {reward} and state {following}; both must be finite."
            )
        self.episode_of_step.append(self._episode)
        self.terminated.append(bool(terminated))
        return reward, Ending(following, bool(terminated)) if terminated or truncated else following


class _Adapted(ContinuousAgent):
    def __init__(self, task: Task, agent: ControlAgent) -> None:
        super().__init__(task)
        self._agent = agent

    def decide(self, state: ArrayLike) -> Decision:
        return self._agent.decide(state)

    def _learn(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, terminated: bool
    ) -> None:
        self._agent.update(state, action, reward, next_state, terminated)

    def end_episode(self) -> None:
        self._agent.end_episode()
