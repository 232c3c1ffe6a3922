"""Edits that make an MDP more like one that a person would write."""

from collections.abc import Callable
from functools import partial

import numpy as np

from kwikcheck.worlds.finite.assumptions import Assumptions
from kwikcheck.worlds.finite.tables import Tables
from kwikcheck.worlds.finite.world import FiniteWorld

Edit = Callable[[Tables], None]

_REWARD_GRIDS = (1, 2, 10, 100, 1000)  # rewards become multiples of one over this
_MOST_REMOVED = 8  # states, or actions, that are tried one by one in a pass


def _round_rewards(grid: int, tables: Tables) -> None:
    tables.rewards = np.round(tables.rewards * grid) / grid


def _round_chances(figures: int, least: float, tables: Tables) -> None:
    """Chances below `least` go, and the greatest of each row takes up the difference."""
    rows = tables.transitions.reshape(-1, tables.n_states)
    greatest = np.arange(len(rows)), rows.argmax(axis=1)
    unit = 10.0 ** (figures - 1 - np.floor(np.log10(np.maximum(rows, 1e-12))))
    rounded = np.where(rows < least, 0.0, np.round(rows * unit) / unit)
    rounded[greatest] = 0.0
    rounded[greatest] = np.round(1 - rounded.sum(axis=1), 12)
    tables.transitions = np.where(rounded[greatest][:, None] > 0, rounded, rows).reshape(
        tables.transitions.shape
    )


def _quieten(tables: Tables) -> None:
    tables.noisy[:] = False


def _same_actions(action: int, tables: Tables) -> None:
    tables.take_actions([action] * tables.n_actions)


def _same_moves(action: int, tables: Tables) -> None:
    tables.transitions[:] = tables.transitions[:, [action]]


def _all_to_start(tables: Tables) -> None:
    tables.transitions[:] = np.arange(tables.n_states) == 0


def _remove_state(state: int, action: int | None, least: int, tables: Tables) -> None:
    if tables.n_states > least:
        tables.remove_state(state, action)


def _remove_action(action: int, least: int, tables: Tables) -> None:
    if tables.n_actions > least:
        tables.take_actions(np.delete(np.arange(tables.n_actions), action))


def clear_unreached(least: int, horizon: int | None, tables: Tables) -> None:
    """States that no run can be in go, or if there must be so many, pay nothing and lead to the start."""
    reached = tables.reachable(horizon and horizon - 1)
    for state in np.setdiff1d(np.arange(tables.n_states), reached)[::-1]:
        tables.transitions[state], tables.rewards[state] = np.arange(tables.n_states) == 0, 0.0
        _remove_state(state, None, least, tables)


def simplifications(world: FiniteWorld, assumed: Assumptions, horizon: int | None) -> list[list[Edit]]:
    """For each aspect, its edits, the boldest first. In this order, none upsets the next one's numbering."""
    states, actions = range(world.mdp.n_states), range(world.mdp.n_actions)
    (least_states, _), (least_actions, _) = assumed.n_states, assumed.n_actions
    ends = (0, actions[-1])
    aspects: list[list[Edit]] = [
        [partial(_same_actions, action) for action in ends],
        [_all_to_start, *(partial(_same_moves, action) for action in ends)],
        [_quieten],
        [partial(_round_rewards, grid) for grid in _REWARD_GRIDS],
        [Tables.make_certain, *(partial(_round_chances, *how) for how in ((1, 0.05), (1, 0.0), (2, 0.0)))],
    ]
    if len(states) > least_states:
        aspects += [
            [partial(_remove_state, state, action, least_states) for action in (None, *ends)]
            for state in states[::-1][:_MOST_REMOVED]
        ]
    if len(actions) > least_actions:
        aspects += [
            [partial(_remove_action, action, least_actions)] for action in actions[::-1][:_MOST_REMOVED]
        ]
    aspects = [[edit for edit in aspect if _changes(edit, world, assumed)] for aspect in aspects]
    return [*aspects, [partial(clear_unreached, least_states, horizon)]]


def _changes(edit: Edit, world: FiniteWorld, assumed: Assumptions) -> bool:
    edit(tables := Tables.of(world))
    before, after = vars(Tables.of(world)), vars(Tables.of(assumed.world(tables)))
    return not all(np.array_equal(before[name], after[name]) for name in before)
