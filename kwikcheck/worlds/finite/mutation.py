"""Changes to an MDP's tables, at every scale. Any MDP can be reached from any other by a few of them.

A change is made at one pair, or at several that are alike, so that a symmetric world can stay symmetric.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kwikcheck.settings import varied
from kwikcheck.worlds.finite.assumptions import Assumptions
from kwikcheck.worlds.finite.shapes import LADDERS, Design
from kwikcheck.worlds.finite.tables import Tables
from kwikcheck.worlds.finite.world import FiniteWorld

_ANYWHERE = 0.1  # the chance of changing a state whether or not a run can reach it


def nudge(largest: float, rng: np.random.Generator) -> float:
    """Mostly near `largest` in size, and at times down to a ten-thousandth of it."""
    return float(rng.standard_normal() * largest * 10 ** (-4 * rng.random() ** 2.5))


@dataclass
class _Site:
    """Where a change is made."""

    tables: Tables
    rng: np.random.Generator
    state: int
    action: int

    @cached_property
    def pairs(self) -> Any:
        """A mask: this pair, or its state's, its action's, those that pay the same, or all."""
        rewards = self.tables.rewards
        states, actions = np.indices(rewards.shape)
        here, taken = states == self.state, actions == self.action
        alike = rewards == rewards[self.state, self.action]
        masks = [here & taken] * 4 + [here, here, here & ~taken, taken, alike, states >= 0]
        return masks[self.rng.integers(len(masks))]

    def any_state(self) -> int:
        return int(self.rng.integers(self.tables.n_states))

    def successor(self) -> int:
        return int(self.rng.choice(np.flatnonzero(self.tables.transitions[self.state, self.action])))

    def nudge(self, largest: float) -> float:
        return nudge(largest, self.rng)

    def mix_in(self, laws: Any, share: float) -> None:
        transitions = self.tables.transitions
        transitions[self.pairs] = ((1 - share) * transitions + share * laws)[self.pairs]


def _set_reward(site: _Site) -> None:
    site.tables.rewards[site.pairs] = site.rng.choice([0.0, 1.0, 0.5, site.rng.random()])


def _move_reward(site: _Site) -> None:
    site.tables.rewards[site.pairs] += site.nudge(0.4)


def _stretch_rewards(site: _Site) -> None:
    rewards = site.tables.rewards
    centre = rewards[site.state, site.action]
    rewards[:] = centre + (rewards - centre) * np.exp(site.nudge(1.5))


def _shift_rewards(site: _Site) -> None:
    """This leaves the gaps as they were."""
    rewards = site.tables.rewards
    rewards += np.clip(site.nudge(0.4), -rewards.min(), 1 - rewards.max())


def _centre_rewards(site: _Site) -> None:
    make_noisiest(site.tables)


def make_noisiest(tables: Tables) -> None:
    """Rewards become draws, and are shifted so that the better ones are as near as can be to fair coins."""
    tables.rewards += max(0.5 - (tables.rewards.max() + tables.rewards.mean()) / 2, -tables.rewards.min())
    tables.noisy[:] = True


def spread_moves(tables: Tables) -> None:
    """Every move goes anywhere with equal chance, which is the hardest distribution to estimate."""
    tables.transitions[:] = 1 / tables.n_states


def _switch_noise(site: _Site) -> None:
    site.tables.noisy[site.pairs] = not site.tables.noisy[site.state, site.action]


def _copy_pair(site: _Site) -> None:
    states, actions = np.indices(site.pairs.shape)
    site.tables.take(states, np.where(site.pairs, site.rng.integers(site.tables.n_actions), actions))


def _permute_actions(site: _Site) -> None:
    actions = np.indices(site.pairs.shape)[1]
    actions[site.pairs.any(axis=1)] = site.rng.permutation(site.tables.n_actions)
    site.tables.take_actions(actions)


def _rewire(site: _Site) -> None:
    transitions, old = site.tables.transitions, site.successor()
    moved = transitions[site.pairs, old]
    transitions[site.pairs, old] = 0.0
    transitions[site.pairs, site.any_state()] += moved


def _swap_states(site: _Site) -> None:
    states, other = np.arange(site.tables.n_states), site.any_state()
    states[[site.state, other]] = other, site.state
    site.tables.take_states(states)


def _change_chance(site: _Site) -> None:
    transitions = site.tables.transitions
    transitions[site.pairs, site.successor()] *= np.exp(site.nudge(2.5))
    transitions /= transitions.sum(axis=2, keepdims=True)


def _branch(site: _Site) -> None:
    site.mix_in(np.arange(site.tables.n_states) == site.any_state(), min(abs(site.nudge(0.4)), 0.5))


def _linger(site: _Site) -> None:
    """Slow the moves down, which spreads the values of states apart."""
    site.mix_in(np.eye(site.tables.n_states)[:, None], 1 - 10 ** -site.rng.uniform(0.2, 2.5))


def slow_down(factor: float, tables: Tables) -> None:
    """Every move is made so many times less often."""
    tables.transitions += (1 - 1 / factor) * (np.eye(tables.n_states)[:, None] - tables.transitions)


def narrow_gaps(gaps: Any, most: float, any_moves: bool, tables: Tables) -> None:
    """Blend each action with its state's best, or if moves are fixed, pay it more. V* stays as it was."""
    if not any_moves:
        tables.rewards += np.maximum(gaps - most, 0)
        return
    kept, best = most / np.maximum(gaps, most), (np.arange(tables.n_states), gaps.argmin(axis=1))
    tables.rewards = kept * tables.rewards + (1 - kept) * tables.rewards[best][:, None]
    kept = kept[:, :, None]
    tables.transitions = kept * tables.transitions + (1 - kept) * tables.transitions[best][:, None]


def _scatter(site: _Site) -> None:
    weights = np.full(site.tables.n_states, site.rng.choice([0.3, 1.0, 1e4]))
    site.mix_in(site.rng.dirichlet(weights, site.pairs.shape), site.rng.choice([1.0, site.rng.random()]))


def _make_certain(site: _Site) -> None:
    site.tables.make_certain(site.pairs)


def _add_state(site: _Site) -> None:
    """A copy of this state, to which this action now leads, or which shares the moves into this one."""
    tables = site.tables
    tables.take_states([*range(tables.n_states), site.state])
    if site.rng.random() < 0.5:
        tables.transitions[:, :, [site.state, -1]] /= 2
    else:
        tables.transitions[:, :, -1] = 0.0
        tables.transitions[site.state, site.action] = np.eye(tables.n_states)[-1]


def _remove_state(site: _Site) -> None:
    site.tables.remove_state(site.any_state(), site.action)


def _add_action(site: _Site) -> None:
    count = site.tables.n_actions
    site.tables.take_actions(np.insert(np.arange(count), site.rng.integers(count + 1), site.action))


def _remove_action(site: _Site) -> None:
    site.tables.take_actions(np.delete(np.arange(site.tables.n_actions), site.action))


def _changes(tables: Tables, assumed: Assumptions, moves_matter: bool) -> list[Callable[[_Site], None]]:
    """Those that the assumptions leave room for. Repeating one makes it likelier."""
    changes: list[Callable[[_Site], None]] = [
        _set_reward,
        *[_move_reward] * 3,
        _stretch_rewards,
        _shift_rewards,
        _centre_rewards,
    ]
    changes += [_copy_pair, _permute_actions]
    changes += [_switch_noise] * (assumed.reward_noise in (None, "mixed"))
    changes += [_rewire, _rewire, _swap_states] * moves_matter
    if moves_matter and assumed.any_moves:
        changes += [*[_change_chance] * 3, _branch, _linger, _linger, _scatter, _make_certain]
    changes += [_add_state] * (tables.n_states < assumed.n_states[1]) * (1 + moves_matter)
    changes += [_remove_state] * (tables.n_states > assumed.n_states[0])
    changes += [_add_action] * 2 * (tables.n_actions < assumed.n_actions[1])
    return changes + [_remove_action] * (tables.n_actions > assumed.n_actions[0])


def mutated(
    world: FiniteWorld, assumed: Assumptions, rng: np.random.Generator, horizon: int | None = None
) -> FiniteWorld:
    tables = Tables.of(world)
    states = tables.reachable(horizon and horizon - 1)
    moves_matter = assumed.shape != "bandit" and horizon != 1
    if assumed.shape == "bandit":
        states = states[:1]
    elif rng.random() < _ANYWHERE:
        states, moves_matter = np.arange(tables.n_states), True
    changes = _changes(tables, assumed, moves_matter)
    site = _Site(tables, rng, int(rng.choice(states)), int(rng.integers(tables.n_actions)))
    changes[rng.integers(len(changes))](site)
    return assumed.world(tables)


def scale_gaps(factor: float, tables: Tables) -> None:
    """By that factor, as far as the range of rewards allows."""
    least, spread = tables.rewards.min(), np.ptp(tables.rewards)
    factor = min(factor, 1 / max(spread, 1e-9))
    lowest = np.clip(least - (factor - 1) * spread / 2, 0, 1 - factor * spread)
    tables.rewards = lowest + factor * (tables.rewards - least)


def quieten_others(action: int, tables: Tables) -> None:
    """Noisy rewards become 0, but for this action's in state 0. A claim may rule out other constants."""
    is_other = np.ones_like(tables.noisy)
    is_other[0, action] = False
    tables.rewards[is_other & tables.noisy] = 0.0


def add_rivals(gaps: Any, n_actions: int, tables: Tables) -> None:
    """Each state keeps its best action, and the rest of so many are copies of its second best."""
    best, *others = np.argsort(gaps, axis=1, kind="stable").T
    places = np.arange(n_actions) == np.where(best < tables.n_actions - 1, best, n_actions - 1)[:, None]
    tables.take_actions(np.where(places, best[:, None], (others or [best])[0][:, None]))


def mutated_design(design: Design, assumed: Assumptions, rng: np.random.Generator) -> Design:
    """Another world of the same shape."""
    fixed = ("shape", "order" if assumed.order else "", "reward_noise" if assumed.reward_noise else "")
    name = str(rng.choice(["n_states", "n_actions", *(each for each in LADDERS if each not in fixed)]))
    value = getattr(design, name)
    if name not in LADDERS:
        low, high = getattr(assumed, name)
        value = varied(name, value, low, high, rng)
    elif isinstance(value, float):
        value = varied(name, value, min(LADDERS[name]), max(LADDERS[name]), rng)
    else:
        value = LADDERS[name][rng.integers(len(LADDERS[name]))]
    return replace(design, **{name: value})
