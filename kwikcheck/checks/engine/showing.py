"""A scenario that is a user's own data, for a reader: in words, and with any MDP in it as a world."""

import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from kwikcheck.planning.mdp import MDP, ROW_SUM_TOLERANCE
from kwikcheck.results.check import Witness
from kwikcheck.results.encoding import decode, state_of
from kwikcheck.results.traces import WorldRecord
from kwikcheck.runtime.paths import is_users
from kwikcheck.words import count
from kwikcheck.worlds.finite.world import FiniteWorld

_LONGEST = 300  # characters for one value
_DEEPEST = 6


def parts_of(value: Any, depth: int = _DEEPEST) -> Iterator[Any]:
    """The value, and then all that it holds."""
    yield value
    if depth and not isinstance(value, int | float | str | np.ndarray):
        held = value if isinstance(value, Mapping | list | tuple | set | frozenset) else state_of(value) or ()
        for part in held.values() if isinstance(held, Mapping) else held:
            yield from parts_of(part, depth - 1)


def readable(value: Any, depth: int = _DEEPEST) -> str:
    """On one line, and with no address in memory."""
    state = state_of(value) if depth else None
    if isinstance(value, FiniteWorld | MDP):
        n_states, n_actions = (value if isinstance(value, MDP) else value.mdp).rewards.shape
        shape = f" ({value.name})" if isinstance(value, FiniteWorld) else ""
        text = f"an MDP{shape} with {count(n_states, 'state')} and {count(n_actions, 'action')}"
    elif isinstance(value, np.ndarray | np.generic):
        text = str(value.tolist())
    elif isinstance(value, dict) and depth:
        text = f"{{{assignments(value, depth - 1)}}}"
    elif type(value) in (list, tuple) and depth:
        items = ", ".join(readable(item, depth - 1) for item in value)
        text = f"[{items}]" if isinstance(value, list) else f"({items})"
    elif state is not None and " at 0x" in repr(value):
        text = f"{type(value).__name__}({assignments(state, depth - 1)})"
    else:
        text = getattr(value, "__name__", None) or re.sub(r" at 0x\w+", "", " ".join(repr(value).split()))
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def assignments(values: Mapping[Any, Any], depth: int = _DEEPEST) -> str:
    return ", ".join(f"{name} = {readable(value, depth)}" for name, value in values.items())


def restored(witness: Witness, *modules: str) -> Any:
    """Its scenario, whose classes may be ours, the user's, or those of these modules."""
    users = [name for name, each in list(sys.modules.items()) if is_users(getattr(each, "__file__", None))]
    return decode(witness.scenario, (*modules, "kwikcheck", "__main__", *users))


def world_in(scenario: Any) -> WorldRecord | None:
    """The first MDP in it. That may be plain arrays: chances (S, A, S) beside rewards (S, A)."""
    parts = list(parts_of(scenario))
    for part in parts:
        if isinstance(part, FiniteWorld):
            return world_record(part.mdp, part.name, part.noisy, part.start)
        if mdp := part if isinstance(part, MDP) else _from_arrays(part, parts):
            return world_record(
                mdp, "custom", np.zeros(mdp.rewards.shape, bool), np.arange(mdp.n_states) == 0
            )
    return None


def _from_arrays(chances: Any, others: list[Any]) -> MDP | None:
    if not (_is_table(chances, 3) and len(chances) == chances.shape[2] and chances.min() >= 0):
        return None
    if np.abs(chances.sum(axis=2) - 1).max() > ROW_SUM_TOLERANCE:
        return None
    tables = (each for each in others if _is_table(each, 2) and each.shape == chances.shape[:2])
    return next((MDP(chances, rewards) for rewards in tables), None)


def _is_table(value: Any, axes: int) -> bool:
    is_numbers = isinstance(value, np.ndarray) and value.dtype.kind in "iuf"
    return is_numbers and value.ndim == axes and value.size > 0 and bool(np.isfinite(value).all())


def world_record(mdp: MDP, name: str, bernoulli: np.ndarray, start: np.ndarray) -> WorldRecord:
    starts, successors, chances = mdp.rows
    states, actions = np.divmod(np.repeat(np.arange(len(starts) - 1), np.diff(starts)), mdp.n_actions)
    columns = (column.tolist() for column in (states, actions, successors, chances))
    return WorldRecord(
        name=name,
        transitions=list(zip(*columns, strict=True)),
        rewards=mdp.rewards.tolist(),
        bernoulli=bernoulli.tolist(),
        start=start.astype(float).tolist(),
    )
