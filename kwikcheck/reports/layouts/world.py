"""A finite MDP as a graph and tables, with its features or its class of models if it has any."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from kwikcheck import words
from kwikcheck.reports.document import Blocks, Cell, Facts, Table
from kwikcheck.reports.layouts.agent_run import states_that_matter, telling_pairs
from kwikcheck.reports.layouts.tables import table_of
from kwikcheck.reports.plots.mdp import graph
from kwikcheck.results.traces import AgentTrace, Snapshot, Trace, WorldRecord

_TIE = 1e-9  # a smaller gap is rounding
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
    seen = trace.snapshot if isinstance(trace, AgentTrace) else None
    reached = states_that_matter(world, spec, seen) if steps else range(len(world.rewards))
    pairs = [(state, action) for state in reached for action in range(len(world.rewards[state]))]
    losses = {(s, a): taken[s, a] * (world.gaps[s][a] if world.gaps else 0) for s, a in pairs}
    pairs.sort(key=lambda pair: (losses[pair], taken[pair]), reverse=True)
    # In an episode a gap changes with the step, and the world records only the first step's.
    at_a_loss = {(state, action) for state, action, gap in steps if gap > _TIE}
    if seen:
        pairs = telling_pairs(seen, reached)
        at_a_loss = {(state, action) for state, action in pairs if seen.losses[state][action] > _TIE}
    states = sorted([*dict.fromkeys(state for state, _ in pairs)][:_STATES_DRAWN])
    which = f"The {_PAIRS_LISTED} of {len(pairs):,} pairs that {'mattered most' if steps else 'come first'}."
    listed = sorted(pairs[:_PAIRS_LISTED])
    features = spec.get("features") if world.hidden else None
    caption = "The world, beside what the agent had seen of it. " * bool(seen) + which * (
        len(pairs) > _PAIRS_LISTED
    )
    table = _pairs(world, listed, features, has_moves, seen, caption.strip())
    hidden = Facts([(name, words.value(each, _COORDINATES_LISTED)) for name, each in world.hidden.items()])
    others = [
        _basis(features, listed),
        _models(spec["models"], world) if "true model" in world.hidden else None,
    ]
    if has_moves:
        return [hidden, graph(world, states, at_a_loss)], [table, *others]
    return [hidden, table], [*others]


def _pairs(
    world: WorldRecord,
    pairs: list[tuple[int, int]],
    features: Any,
    has_moves: bool,
    seen: Snapshot | None,
    caption: str,
) -> Table:
    laws: dict[tuple[int, int], dict[int, float]] = defaultdict(dict)
    for state, action, following, chance in world.transitions:
        laws[state, action][following] = chance
    met: dict[tuple[int, int], dict[int, float]] = defaultdict(dict)
    for state, action, following, times in seen.moves if seen else []:
        met[state, action][following] = times
    ends = " or ".join(map(words.number, world.reward_range))

    def row(state: int, action: int) -> dict[str, Cell]:
        cells: dict[str, Cell] = {"state": str(state), "action": str(action)}
        if np.ndim(features) == 3:
            cells["features"] = words.value(features[state][action], _COORDINATES_LISTED)
        is_drawn = world.bernoulli and world.bernoulli[state][action]
        is_drawn = is_drawn and world.rewards[state][action] not in world.reward_range
        cells["mean reward"] = words.number(world.rewards[state][action]) + (f" ({ends})" if is_drawn else "")
        if seen:
            visits = seen.visits[state][action]
            cells["mean seen"] = words.number(seen.mean_rewards[state][action]) if visits else ""
        elif world.optimal_values and world.gaps:
            cells["V*"] = words.number(world.optimal_values[state])
            cells["V* − Q*"] = words.number(world.gaps[state][action])
        if has_moves:
            cells["next state"] = _law(laws[state, action])
            cells["next states seen"] = _law(
                met[state, action], lambda times: words.count(int(times), "time")
            )
        return cells

    return table_of([row(*pair) for pair in pairs], caption)


def _basis(features: Any, pairs: list[tuple[int, int]]) -> Table | None:
    if np.ndim(features) != 4:
        return None
    rows: list[list[Cell]] = [
        [str(state), str(action), str(following), words.value(vector, _COORDINATES_LISTED)]
        for state, action in pairs
        for following, vector in enumerate(features[state][action])
        if any(vector)
    ]
    caption = _cut_short(
        "The features of each move, whose inner product with theta is that move's probability.", rows
    )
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


def _law(chances: Mapping[int, float], shown: Callable[[float], str] = words.chance) -> str:
    likeliest = sorted((state for state in chances if chances[state]), key=lambda state: -chances[state])
    return words.listing([f"{state} ({shown(chances[state])})" for state in likeliest], _OUTCOMES_LISTED)
