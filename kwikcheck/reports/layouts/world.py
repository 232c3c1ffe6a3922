"""A finite MDP as a graph and tables, with its features or its class of models if it has any."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from kwikcheck import words
from kwikcheck.reports.document import Blocks, Cell, Facts, Table
from kwikcheck.reports.plots.mdp import graph
from kwikcheck.results.traces import AgentTrace, Trace, WorldRecord

_STATES_DRAWN = 10
_PAIRS_LISTED = 12
_OUTCOMES_LISTED = 3
_COORDINATES_LISTED = 12


def world_blocks(world: WorldRecord, spec: Mapping[str, Any], trace: Trace | None) -> tuple[Blocks, Blocks]:
    """What is always shown, and what is detail.

    A large world is cut down to where the agent lost most, and then to where it went most.
    """
    steps = (
        [*zip(trace.states, trace.actions, trace.gaps, strict=True)] if isinstance(trace, AgentTrace) else []
    )
    taken = Counter((state, action) for state, action, _ in steps)
    has_moves = spec.get("horizon") != 1
    reached = _reachable(world) if has_moves and steps else range(len(world.rewards))
    pairs = [(state, action) for state in reached for action in range(len(world.rewards[state]))]
    losses = {(s, a): taken[s, a] * (world.gaps[s][a] if world.gaps else 0) for s, a in pairs}
    pairs.sort(key=lambda pair: (losses[pair], taken[pair]), reverse=True)
    states = sorted([*dict.fromkeys(state for state, _ in pairs)][:_STATES_DRAWN])
    # In an episode a gap changes with the step, and the world records only the first step's.
    at_a_loss = {(state, action) for state, action, gap in steps if gap > 0}
    which = f"The {_PAIRS_LISTED} of {len(pairs):,} pairs that {'mattered most' if steps else 'come first'}."
    listed = sorted(pairs[:_PAIRS_LISTED])
    features = spec.get("features") if world.hidden else None
    table = _pairs(world, listed, features, has_moves, which if len(pairs) > _PAIRS_LISTED else "")
    hidden = Facts([(name, words.value(each, _COORDINATES_LISTED)) for name, each in world.hidden.items()])
    others = [
        _basis(features, listed),
        _models(spec["models"], world) if "true model" in world.hidden else None,
    ]
    if has_moves:
        return [hidden, graph(world, states, at_a_loss)], [table, *others]
    return [hidden, table], [*others]


def _reachable(world: WorldRecord) -> list[int]:
    successors = defaultdict(set)
    for state, _, following, _ in world.transitions:
        successors[state].add(following)
    reached = new = {state for state, chance in enumerate(world.start) if chance}
    while new := set().union(*(successors[state] for state in new)) - reached:
        reached = reached | new
    return sorted(reached)


def _pairs(
    world: WorldRecord, pairs: list[tuple[int, int]], features: Any, has_moves: bool, caption: str
) -> Table:
    laws: dict[tuple[int, int], dict[int, float]] = defaultdict(dict)
    for state, action, following, chance in world.transitions:
        laws[state, action][following] = chance
    ends = " or ".join(map(words.number, world.reward_range))

    def row(state: int, action: int) -> dict[str, Cell]:
        cells: dict[str, Cell] = {"state": str(state), "action": str(action)}
        if np.ndim(features) == 3:
            cells["features"] = words.value(features[state][action], _COORDINATES_LISTED)
        is_drawn = world.bernoulli and world.bernoulli[state][action]
        cells["mean reward"] = words.number(world.rewards[state][action]) + (f" ({ends})" if is_drawn else "")
        if world.optimal_values and world.gaps:
            cells["V*"] = words.number(world.optimal_values[state])
            cells["V* − Q*"] = words.number(world.gaps[state][action])
        return cells | ({"next state": _law(laws[state, action])} if has_moves else {})

    rows = [row(*pair) for pair in pairs]
    return Table(list(rows[0]), [list(each.values()) for each in rows], caption)


def _basis(features: Any, pairs: list[tuple[int, int]]) -> Table | None:
    if np.ndim(features) != 4:
        return None
    rows: list[list[Cell]] = [
        [str(state), str(action), str(following), words.value(vector, _COORDINATES_LISTED)]
        for state, action in pairs
        for following, vector in enumerate(features[state][action])
        if any(vector)
    ]
    caption = _cut_short("The features of each move, whose product with theta is its chance.", rows)
    return Table(["state", "action", "next state", "features"], rows[: 2 * _PAIRS_LISTED], caption)


def _models(models: list[Any], world: WorldRecord) -> Table:
    true_laws, true_rewards = models[world.hidden["true model"]]
    rows: list[list[Cell]] = [
        [str(place), str(s), str(a), words.number(rewards[s][a]), _law(dict(enumerate(laws[s][a])))]
        for place, (laws, rewards) in enumerate(models)
        for s, a in np.ndindex(np.shape(rewards))
        if (laws[s][a], rewards[s][a]) != (true_laws[s][a], true_rewards[s][a])
    ]
    caption = _cut_short("Where the other models differ from the true one.", rows)
    return Table(
        ["model", "state", "action", "mean reward", "next state"], rows[: 2 * _PAIRS_LISTED], caption
    )


def _cut_short(caption: str, rows: list[list[Cell]]) -> str:
    return caption + f" The result file has all {len(rows):,} rows." * (len(rows) > 2 * _PAIRS_LISTED)


def _law(chances: Mapping[int, float]) -> str:
    likeliest = sorted((state for state in chances if chances[state]), key=lambda state: -chances[state])
    return words.listing(
        [f"{state} ({words.chance(chances[state])})" for state in likeliest], _OUTCOMES_LISTED
    )
