"""The one loop that steps an agent through a world, a block at a time, and holds it to `contracts.Agent`."""

import math
import operator
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import monotonic
from typing import Any, NamedTuple, Protocol

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.planning.mdp import Integers
from kwikcheck.runtime.guard import breach
from kwikcheck.runtime.watchdog import watchdog

Hook = Callable[[int, Any, int], None]  # the stage, state and action of a step, before the agent's update

_POLICY_ROUNDING = 1e-5
_FIRST_BLOCK, _LARGEST_BLOCK = 32, 8192  # small at first, so that a run that fails early stops early


class Ending(NamedTuple):
    """The state in which a world ends an episode: a terminal one, or else where its time ran out."""

    state: Any
    terminated: bool = True


class World(Protocol):
    """Each draw is uniform on [0, 1)."""

    def reset(self, draw: float) -> Any:
        """The first state of an episode, or None if there are to be no more."""

    def step(self, state: Any, action: int, move_draw: float, reward_draw: float) -> tuple[float, Any]:
        """The reward, and the next state or an `Ending`."""


@dataclass
class Block:
    """Consecutive steps. What was not read from the agent is None."""

    first: int  # the number of steps before it
    stages: Integers
    states: Any
    actions: Integers
    rewards: Floats
    values: Floats | None = None  # the agent's greatest Q-value in the state
    chances: Floats | None = None  # its policy there
    epsilons: Floats | None = None
    knownness: Floats | None = None

    def __len__(self) -> int:
        return len(self.actions)

    def of_actions(self, rows: Floats) -> Floats:
        """From a row for each step, the entry of the action taken."""
        places = np.arange(len(self)) * rows.shape[1] + self.actions
        return np.asarray(rows.take(places))  # quicker than indexing


@dataclass(frozen=True)
class Reading:
    """What to read from the agent at each step."""

    values: bool = False
    policy: bool = False
    hook: Hook | None = None
    beliefs: bool = False  # the value, epsilon and knownness of the action, if the agent states them
    until: Callable[[], bool] | None = None  # asked after each update; True ends the run
    behaviour: Callable[[Any], int] | None = None  # chooses the actions, in place of the agent


def offers(agent: Any, method: str) -> bool:
    """Many agents keep an array under such a name as `policy`, and that is no offer."""
    return callable(getattr(agent, method, None))


def is_compiled(agent: Any) -> bool:
    """Whether the compiled loop would do just what the agent's methods do."""
    table = sys.modules.get("kwikcheck.agents.finite.table")  # importing it would cost every check numba
    if table is None or not isinstance(agent, table.TableAgent) or not agent.compiled:
        return False
    methods = (getattr(agent, name) for name in ("act", "update", "policy", "q_values", "end_episode"))
    return all(getattr(method, "__module__", "").startswith("kwikcheck.agents.") for method in methods)


def read_q_values(agent: Any, told: dict[str, Any]) -> Any:
    """The agent's table, as (S, A) or with the stage first. It may be the agent's own array."""
    return _checked_table(agent.q_values(), agent, told)


def _checked_table(given: Any, agent: Any, told: dict[str, Any]) -> Any:
    shape, horizon = (told["n_states"], told["n_actions"]), told.get("horizon", 1)
    try:
        table = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise breach(
            f"q_values returned {given!r:.200}, not an array", watchdog.step, agent.q_values
        ) from None
    # Tables often have a last stage of zeros, after the episode's end.
    if table.shape not in (shape, (horizon, *shape), (horizon + 1, *shape)):
        allowed = f"{shape} or {(horizon, *shape)}" if "horizon" in told else str(shape)
        raise breach(f"q_values has shape {table.shape}, not {allowed}", watchdog.step, agent.q_values)
    return table


def _belief_reader(agent: Any) -> Callable[[Any, int], tuple[float, float, float]] | None:
    """In a finite world, an agent may keep (S, A) tables `epsilon` and `knownness` instead."""
    if offers(agent, "last_belief"):
        return lambda state, action: agent.last_belief()
    if all(np.ndim(getattr(agent, name, ())) == 2 for name in ("epsilon", "knownness")):
        return lambda state, action: (np.nan, agent.epsilon[state, action], agent.knownness[state, action])
    return None


def block_sizes(steps: int, horizon: int) -> Iterator[int]:
    """Lengths that add up to `steps`, in whole episodes."""
    size, unit = _FIRST_BLOCK, horizon or 1
    while steps > 0:
        count = min(-(-size // unit) * unit, steps)
        yield count
        steps, size = steps - count, min(2 * size, _LARGEST_BLOCK)


class Player:
    """An agent in a world. Each step takes three uniform draws: its move, its reward and any reset."""

    def __init__(
        self, agent: Any, world: World, told: dict[str, Any], rng: np.random.Generator, reading: Reading
    ) -> None:
        self.agent, self.world, self.told, self.rng, self.reading = agent, world, told, rng, reading
        self.horizon: int = told.get("horizon", 0)
        self.state, self.done = world.reset(rng.random()), 0

    def blocks(self, steps: int, deadline: float = math.inf) -> Iterator[Block]:
        """The next `steps` steps, or fewer if the clock passes `deadline` or the episodes run out."""
        for count in block_sizes(steps, self.horizon):
            yield self.advance(count, deadline)
            if self.state is None or monotonic() > deadline:
                return

    def advance(self, count: int, deadline: float = math.inf) -> Block:
        """The next `count` steps, or fewer for the reasons that `blocks` gives."""
        agent, hook, n_actions, horizon = self.agent, self.reading.hook, self.told["n_actions"], self.horizon
        act, until = self.reading.behaviour or agent.act, self.reading.until
        update, move, beat = agent.update, self.world.step, watchdog.beat
        end_episode = agent.end_episode if offers(agent, "end_episode") else None
        read_belief = _belief_reader(agent) if self.reading.beliefs else None
        chances = np.empty((count, n_actions)) if self.reading.policy else None
        rows = np.empty((count, n_actions)) if self.reading.values else None
        state, stage, step = self.state, self.done % (horizon or 1), self.done
        states, actions, rewards, beliefs = [], [], [], []
        table: Any = None
        reset, draws = self.world.reset, self.rng.random((count, 3)).T.tolist()
        for place, move_draw, reward_draw, reset_draw in zip(range(count), *draws, strict=True):
            step += 1
            now = beat(step)
            if chances is not None:
                self._read_policy(chances, place, state)
            action = act(state)
            if type(action) is not int or not 0 <= action < n_actions:
                action = self._checked_action(action)
            if rows is not None:  # after `act`, in which an agent may plan
                if (given := agent.q_values()) is not table or table is None:  # most agents keep one array
                    table = _checked_table(given, agent, self.told)
                rows[place] = table[state] if table.ndim == 2 else table[stage, state]
            if read_belief:
                beliefs.append(read_belief(state, action))
            if hook:
                hook(stage, state, action)
            reward, following = move(state, action, move_draw, reward_draw)
            states.append(state)
            actions.append(action)
            rewards.append(reward)
            if ended := type(following) is Ending:
                self._update_at_end(state, action, reward, following)
            else:
                update(state, action, reward, following)
            state, stage = following, stage + 1 if horizon else 0
            if ended or (horizon and stage == horizon):
                if end_episode:
                    end_episode()
                state, stage = reset(reset_draw), 0
            if until and until():
                state = None
            if now > deadline or state is None:
                break
        block = Block(
            self.done, self.stages(len(actions)), np.array(states), np.array(actions), np.array(rewards)
        )
        self.state, self.done = state, step
        if beliefs:
            block.values, block.epsilons, block.knownness = np.array(beliefs, dtype=float).T
        if rows is not None:
            block.values = self._checked_values(block, rows[: len(block)])
        block.chances = None if chances is None else self._checked_policy(block, chances[: len(block)])
        return block

    def stages(self, count: int) -> Integers:
        if not self.horizon:
            return np.zeros(count, dtype=np.int64)
        return np.arange(self.done, self.done + count) % self.horizon

    def _update_at_end(self, state: Any, action: int, reward: float, ending: Ending) -> None:
        if ending.terminated and offers(self.agent, "update_terminal"):
            self.agent.update_terminal(state, action, reward, ending.state)
        else:
            self.agent.update(state, action, reward, None if ending.terminated else ending.state)

    def _checked_action(self, action: Any) -> int:
        try:
            if 0 <= (index := operator.index(action)) < self.told["n_actions"]:
                return index
        except TypeError:
            pass
        cause = f"act returned {action!r:.200}, not a whole number from 0 to {self.told['n_actions'] - 1}"
        raise breach(cause, watchdog.step, self.agent.act)

    def _read_policy(self, chances: Floats, place: int, state: Any) -> None:
        given = self.agent.policy(state)
        try:
            if len(given) == chances.shape[1]:
                chances[place] = given
                return
        except (TypeError, ValueError):
            pass
        cause = f"policy returned {given!r:.200}, not the chances of {chances.shape[1]} actions"
        raise breach(cause, watchdog.step, self.agent.policy)

    def _checked_values(self, block: Block, rows: Floats) -> Floats:
        values = rows.max(axis=1)
        if (wrong := np.isnan(values)).any():
            place = int(wrong.argmax())
            cause = f"q_values holds NaN for state {block.states[place]}"
            raise breach(cause, block.first + place + 1, self.agent.q_values)
        return np.asarray(values)

    def _checked_policy(self, block: Block, chances: Floats) -> Floats:
        totals = chances.sum(axis=1, keepdims=True)
        is_law = (chances >= 0).all(axis=1) & (np.abs(totals[:, 0] - 1) <= _POLICY_ROUNDING)
        if (wrong := ~is_law | (block.of_actions(chances) == 0)).any():
            place = int(wrong.argmax())
            fault = (
                f"but act chose {block.actions[place]}"
                if is_law[place]
                else "which are not chances that sum to 1"
            )
            cause = f"policy returned {chances[place].tolist()}, {fault}"
            raise breach(cause, block.first + place + 1, self.agent.policy)
        return np.asarray(chances / totals)
