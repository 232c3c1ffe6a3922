"""The MDPs that the setting `shape` names, each built from a few numbers.

Every shape starts in state 0, and is written with action 0 as the one worth finding.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.planning.exact import communicates
from kwikcheck.planning.mdp import MDP, from_successors
from kwikcheck.worlds.finite.world import FiniteWorld

_Arrays = tuple[Any, Floats]  # transitions, dense or sparse, and rewards

MOST_DENSE = 100_000  # entries of a table of transitions; a larger world is sparse
_LEAK = 0.1
_SUCCESSORS = 3  # of a pair in a large random world


@dataclass(frozen=True)
class Design:
    shape: str
    n_states: int
    n_actions: int
    level: float  # the best reward of a bandit, and how much a decoy pays
    gap: float  # how much worse the other actions are, as a share
    chance: float  # of the transition that matters
    leave: float  # the chance of going back to the start from a state that is very good or very bad
    reward_noise: str  # "none", "bernoulli", or "mixed": noise on action 0 alone
    order: str  # where action 0 ends up: "last", "first" or "shuffled"
    layout: int  # a seed

    @property
    def decoy(self) -> float:
        return self.level * (1 - self.gap)

    @property
    def is_large(self) -> bool:
        return self.n_states**2 * self.n_actions > MOST_DENSE

    def blank(self) -> _Arrays:
        """Every action leads to state 0, and pays nothing."""
        transitions = np.zeros((self.n_states, self.n_actions, self.n_states))
        transitions[:, :, 0] = 1.0
        return transitions, np.zeros((self.n_states, self.n_actions))

    def between(self, state: int, other: int, chance: float) -> Floats:
        """The law that gives `state` this chance, and `other` the rest."""
        return np.bincount([state, other], [chance, 1 - chance], self.n_states).astype(np.float64)


def _bandit(design: Design) -> _Arrays:
    transitions, rewards = design.blank()
    rewards[:], rewards[:, 0] = design.decoy, design.level
    return transitions, rewards


def _ring(design: Design) -> _Arrays:
    """A bandit in each state of a cycle."""
    transitions, rewards = _bandit(design)
    transitions[:] = np.roll(np.eye(design.n_states), 1, axis=1)[:, None]
    return transitions, rewards


def _lock(design: Design) -> _Arrays:
    transitions, rewards = design.blank()
    last = design.n_states - 1
    for state in range(design.n_states):
        transitions[state, 0] = design.between(min(state + 1, last), state, max(design.leave, 0.3))
    rewards[:, 1:], rewards[last, 0] = design.decoy / 4, 1.0
    return transitions, rewards


def _river(design: Design) -> _Arrays:
    transitions, rewards = design.blank()
    last, swim = design.n_states - 1, max(design.chance, 0.1)
    for state in range(design.n_states):
        down = design.between(max(state - 1, 0), state, 1.0)
        transitions[state] = down
        transitions[state, 0] = 0.95 * design.between(min(state + 1, last), state, swim) + 0.05 * down
    rewards[0, 1:], rewards[last, 0] = design.decoy / 4, 1.0
    return transitions, rewards


def _sticky(design: Design, pay: Any) -> _Arrays:
    """States other than 0 pay `pay`, whatever the action, until they are left."""
    transitions, rewards = design.blank()
    for state in range(1, design.n_states):
        transitions[state] = design.between(0, state, design.leave)
    rewards[1:] = pay
    return transitions, rewards


def _jackpot(design: Design) -> _Arrays:
    """A rare transition is the only way to high rewards, and the other actions pay a little at once."""
    transitions, rewards = _sticky(design, 1.0)
    transitions[0, 0], rewards[0, 1:] = design.between(1, 0, design.chance), design.decoy / 2
    return transitions, rewards


def _cliff(design: Design) -> _Arrays:
    """The start pays the most possible, but its actions differ in a small chance of falling."""
    transitions, rewards = _sticky(design, 0.0)
    transitions[0], rewards[0] = design.between(1, 0, design.chance), 1.0
    transitions[0, 0] = design.between(1, 0, design.chance * (1 - design.gap))
    return transitions, rewards


def _fork(design: Design) -> _Arrays:
    """The start leads to many states, of which half pay, so that next values vary as much as they can."""
    pays = np.arange(design.n_states) % 2 == 1
    transitions, rewards = _sticky(design, pays[1:, None])
    barren = ~pays & (np.arange(design.n_states) > 0) if design.n_states > 2 else ~pays
    for action in range(design.n_actions):
        lucky = design.decoy if action else design.level
        transitions[0, action] = lucky * pays / pays.sum() + (1 - lucky) * barren / barren.sum()
    return transitions, rewards


def _random(design: Design) -> _Arrays:
    rng, shape = np.random.default_rng(design.layout), (design.n_states, design.n_actions)
    if design.is_large:
        chances = rng.dirichlet(np.ones(_SUCCESSORS), size=shape)
        return _scattered(chances, rng), rng.random(shape) ** (1 / design.level)
    transitions = rng.dirichlet(np.full(design.n_states, max(2 * design.chance, 0.1)), size=shape)
    transitions[transitions < 1e-3] = 0.0
    return transitions / transitions.sum(axis=2, keepdims=True), rng.random(shape) ** (1 / design.level)


def _maze(design: Design) -> _Arrays:
    rng, shape = np.random.default_rng(design.layout), (design.n_states, design.n_actions)
    rewards = np.where(rng.random(shape) < 0.3, 1.0, design.decoy * rng.integers(2, size=shape))
    if design.is_large:
        return _scattered(np.ones((*shape, 1)), rng), rewards
    return np.eye(design.n_states)[rng.integers(design.n_states, size=shape)], rewards


def _scattered(chances: Floats, rng: np.random.Generator) -> Any:
    """Successors are random, but the last action can go round all the states, so that they communicate."""
    successors = rng.integers(len(chances), size=chances.shape)
    successors[:, -1, 0] = np.roll(np.arange(len(chances)), -1)
    return from_successors(successors, chances)


SHAPES: dict[str, Callable[[Design], _Arrays]] = {
    "bandit": _bandit,
    "cliff": _cliff,
    "jackpot": _jackpot,
    "fork": _fork,
    "lock": _lock,
    "ring": _ring,
    "river": _river,
    "maze": _maze,
    "random": _random,
}

# The values from which a search starts, simplest first. Repeating one makes it likelier.
LADDERS: dict[str, tuple[Any, ...]] = {
    "shape": tuple(SHAPES),
    "level": (1.0, 0.9, 0.7, 0.5, 0.5, 0.3, 0.1),
    "gap": (1.0, 1.0, 0.7, 0.5, 0.3, 0.1, 0.03),
    "chance": (0.5, 0.3, 0.1, 0.05, 0.02, 0.005),
    "leave": (1.0, 1.0, 0.3, 0.1, 0.03, 0.0),
    "reward_noise": ("none", "bernoulli", "mixed"),
    "order": ("last", "first", "shuffled"),
    "layout": tuple(range(32)),
}


def build(design: Design, communicating: bool = False) -> FiniteWorld:
    """With `communicating`, one action leaks to every state if some state could not reach another."""
    world = _unordered(design, communicating)
    actions = np.tile(np.arange(design.n_actions), (design.n_states, 1))
    if design.order == "shuffled":
        actions = np.random.default_rng(design.layout).permuted(actions, axis=1)
    elif design.order == "last":
        actions = actions[:, ::-1]
    noisy = actions == 0 if design.reward_noise == "mixed" else design.reward_noise == "bernoulli"
    return replace(world.with_actions(actions), bernoulli=noisy)


def _unordered(design: Design, communicating: bool) -> FiniteWorld:
    """Most shapes differ only in their first and last actions, so a large one is built with three."""
    is_repeated = design.is_large and design.shape not in ("random", "maze")
    core = replace(design, n_actions=min(design.n_actions, 3)) if is_repeated else design
    transitions, rewards = SHAPES[design.shape if design.n_states > 1 else "bandit"](core)
    if communicating and not communicates(MDP(transitions, rewards)):
        transitions[:, -1] = (1 - _LEAK) * transitions[:, -1] + _LEAK / design.n_states
    world = FiniteWorld.of(transitions, rewards, name=design.shape)
    if not is_repeated:
        return world
    actions = np.minimum(np.arange(design.n_actions), 1)
    actions[-1] = core.n_actions - 1
    return world.with_actions(actions, sparse=True)
