"""One run of an agent: how it ended, its own values beside the true ones, and some of its steps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kwikcheck.reports.document import Blocks, Cell, Detail, Facts, Paragraph, Table
from kwikcheck.reports.layouts.tables import table_of
from kwikcheck.reports.plots.claims import measured_against_bound
from kwikcheck.results.check import Witness
from kwikcheck.results.traces import AgentTrace, Moment, Snapshot, WorldRecord
from kwikcheck.words import apart, chance, count, number

Pair = tuple[int, int]

_PAIRS_LISTED = 12
_STAGES_AT_EACH_END = 3
_NOT_DRAWN = ("optimism", "pessimism", "best-policy")  # their series are scaled for the search, not a reader


def agent_run(witness: Witness, trace: AgentTrace, claim: str, listed: bool) -> Blocks:
    """`listed` puts the tables in the terminal too."""
    if not trace.measured or not trace.limits:
        return []
    figure = measured_against_bound(trace.quantity, trace.steps, trace.measured, trace.limits)
    if not trace.finding:  # a result of an earlier version
        last = apart(trace.measured[-1], trace.limits[-1])
        return [Facts([(trace.quantity, "{}, against a limit of {}, at the end".format(*last))]), figure]
    tables: Blocks = []
    if seen := trace.snapshot:
        is_relative = not {"gamma", "horizon"} & set(witness.spec)
        horizon = witness.spec.get("horizon", 1)
        states = states_that_matter(witness.world, witness.spec, seen) if witness.world else []
        tables = [_pairs(seen, horizon, is_relative, states), _stages(seen), _steps(seen, horizon)]
    return [
        Paragraph(trace.finding, "The run shown."),
        *(tables if listed else [Detail(tables)]),
        None if claim in _NOT_DRAWN else figure,
    ]


def states_that_matter(world: WorldRecord, spec: Mapping[str, Any], seen: Snapshot | None) -> list[int]:
    """Those that a run can reach. Where each episode is one step, those that this run came to."""
    reached = new = {state for state, share in enumerate(world.start) if share}
    if seen and spec.get("horizon") == 1:
        return [state for state, visits in enumerate(seen.visits) if any(visits) or state == seen.state]
    successors = defaultdict(set)
    for state, _, following, _ in world.transitions:
        successors[state].add(following)
    while new := set().union(*(successors[state] for state in new)) - reached:
        reached = reached | new
    return sorted(reached)


def telling_pairs(seen: Snapshot, states: Sequence[int]) -> list[Pair]:
    """Most telling first: the best and the chosen action where it failed, then by loss and by visits."""
    optimal, losses = np.array(seen.optimal_q), np.array(seen.losses)
    focus = int(losses.sum(axis=1).argmax()) if seen.state is None else seen.state
    chief = {(focus, int(np.argmax(table[focus]))) for table in (optimal, seen.q_values) if table is not None}
    if "certificate" in seen.stated:
        excess = np.subtract(seen.stated["error"], seen.stated["certificate"])
        chief = {divmod(int(excess.argmax()), excess.shape[1])}
    states = sorted({*states, *(state for state, _ in chief)})
    pairs = [(state, action) for state in states for action in range(optimal.shape[1])]

    def rank(pair: Pair) -> tuple[bool, float, int, bool]:
        return pair in chief, losses[pair], seen.visits[pair[0]][pair[1]], pair[0] == focus

    return sorted(pairs, key=rank, reverse=True)


def _pairs(seen: Snapshot, horizon: int, is_relative: bool, states: Sequence[int]) -> Table:
    def row(state: int, action: int) -> dict[str, Cell]:
        visits, true = seen.visits[state][action], round(seen.optimal_q[state][action], 12) + 0.0
        cells: dict[str, Cell] = {"state": str(state), "action": str(action), "visits": f"{visits:,}"}
        if seen.q_values:
            own = seen.q_values[state][action]
            is_close = abs(own - true) <= 1e-6 * abs(true)  # then the next column shows the difference
            cells["its Q"], cells["Q*"] = map(number, (own, true)) if is_close else apart(own, true)
            cells["its Q − Q*"] = "" if is_relative else number(round(own - true, 9) + 0.0)
        elif "certificate" not in seen.stated:
            cells["Q*"] = number(true)
        stated = {name: table[state][action] for name, table in seen.stated.items()}
        if "known" in stated:
            cells["known"] = "yes" if stated["known"] else "no"
        if "policy" in stated:
            cells["its probability"] = chance(stated["policy"])
        if "certificate" in stated:
            cells["L1 error"], cells["its certificate"] = apart(stated["error"], stated["certificate"])
        loss = round(seen.losses[state][action], 9)
        return cells | {
            "value lost": number(loss) if loss and seen.state is None else "",
            "last taken": f"step {seen.last_taken[state][action]:,}" if visits else "never",
        }

    pairs = telling_pairs(seen, states)
    rows = [row(*pair) for pair in sorted(pairs[:_PAIRS_LISTED])]
    caption = f"The agent after {count(seen.steps, 'step')}, beside the truth."
    if horizon > 1:
        caption += (
            f" Q is for {count(horizon - seen.stage, 'step')} left of {horizon}, and visits are summed "
            "over all stages."
        )
    caption += " Q* is relative: only its differences have a meaning." * is_relative
    if any(each["value lost"] for each in rows):
        caption += " The value lost is V* − Q*, summed over the visits."
    if len(pairs) > _PAIRS_LISTED:
        caption += f" These are the {_PAIRS_LISTED} of {len(pairs):,} pairs that mattered most."
    return table_of(rows, caption)


def _stages(seen: Snapshot) -> Table:
    horizon, ends = len(seen.values_by_stage), _STAGES_AT_EACH_END
    rows: list[list[Cell]] = [
        [str(horizon - stage), *(apart(*both) if abs(both[0] - both[1]) > 1e-6 else map(number, both))]
        for stage, both in enumerate(seen.values_by_stage)
        if stage < ends or stage >= horizon - ends or stage == seen.stage
    ]
    where = "the likeliest start" if seen.state is None else f"state {seen.state}"
    return Table(
        ["steps left", "its greatest Q", "V*"],
        rows,
        f"The agent's value of {where}, at each stage of an episode.",
    )


def _steps(seen: Snapshot, horizon: int) -> Table:
    has_moves = len(seen.visits) > 1 and any(each.state != each.next_state for each in seen.moments)

    def row(moment: Moment) -> dict[str, Cell]:
        cells: dict[str, Cell] = {
            "step": f"{moment.step:,}",
            "steps left": str(horizon - moment.stage) * (horizon > 1),
            "state": str(moment.state) * (len(seen.visits) > 1),
            "action": str(moment.action),
            "visit": f"{moment.visit:,}",
            "reward": number(moment.reward),
            "next state": str(moment.next_state) * has_moves,
        }
        if moment.q_before is not None and moment.q_after is not None:
            cells["its Q before"], cells["and after"] = apart(moment.q_before, moment.q_after)
            cells["any Q changed"] = "yes" if moment.changed_q else "no"
        return cells

    caption = "Its steps." if len(seen.moments) == seen.steps else "Its first and last steps."
    if seen.q_changes:
        changes, watched = seen.q_changes
        among = f"{'the last' if watched < seen.steps else 'its'} {count(watched, 'step')}"
        caption += f" Its Q-values changed after {changes:,} of {among}"
        caption += (
            ", and the latest of those are here too." if changes and len(seen.moments) < seen.steps else "."
        )
    return table_of([row(each) for each in seen.moments], caption)
