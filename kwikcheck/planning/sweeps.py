"""Compiled passes over the non-zero transitions of an MDP."""

import heapq

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.planning.mdp import Integers, Rows
from kwikcheck.runtime.jit import borrowing_kernel, kernel

Singles = NDArray[np.float32]

_POPS_PER_STATE = 50  # prioritised sweeping then hands back, so that its caller's limits apply


@borrowing_kernel
def backup(rows: Rows, rewards: Floats, gamma: float, values: Floats, results: Floats) -> None:
    """r + γ·P·values for every row, into `results`, which may be `values`. Rewards and results are flat."""
    entry = rows.starts[0]
    for row in range(len(results)):
        expected, end = 0.0, rows.starts[row + 1]
        while entry < end:
            expected += rows.chances[entry] * values[rows.successors[entry]]
            entry += np.uint32(1)
        results[row] = rewards[row] + gamma * expected


@kernel
def maximise(q_values: Floats) -> tuple[Floats, Integers]:
    """Each row's maximum and its place. numpy is slow along a short axis."""
    best = np.empty(len(q_values))
    policy = np.empty(len(q_values), dtype=np.int64)
    for state in range(len(q_values)):
        top, choice = q_values[state, 0], 0
        for action in range(1, q_values.shape[1]):
            choice = action if q_values[state, action] > top else choice
            top = max(top, q_values[state, action])
        best[state], policy[state] = top, choice
    return best, policy


def select(rows: Rows, pairs: Integers, precision: type = np.float64, room: int = 0) -> Rows:
    """The given rows, packed together so that sweeping them reads memory in order.

    Each is padded with zeros to `room` entries, so that another can take its place.
    """
    starts = np.zeros(len(pairs) + 1, dtype=np.uint32)
    _pack(rows.starts, pairs, room, starts)
    chain = Rows(starts, np.zeros(starts[-1], dtype=np.uint32), np.empty(starts[-1], dtype=precision))
    replace_rows(rows, pairs, np.arange(len(pairs)), chain)
    return chain


@borrowing_kernel
def _pack(starts: NDArray[np.uint32], pairs: Integers, room: int, packed: NDArray[np.uint32]) -> None:
    for place, pair in enumerate(pairs):
        packed[place + 1] = packed[place] + max(np.int64(starts[pair + 1] - starts[pair]), room)


@borrowing_kernel
def replace_rows(rows: Rows, pairs: Integers, places: Integers, chain: Rows) -> bool:
    """Put the row `pairs[place]` in each of these places of the chain. False if one is too long for it."""
    for place in places:
        entry, end = rows.starts[pairs[place]], rows.starts[pairs[place] + 1]
        slot, stop = chain.starts[place], chain.starts[place + 1]
        if end - entry > stop - slot:
            return False
        while entry < end:
            chain.successors[slot], chain.chances[slot] = rows.successors[entry], rows.chances[entry]
            entry, slot = entry + np.uint32(1), slot + np.uint32(1)
        for spare in range(slot, stop):
            chain.chances[spare] = 0.0
    return True


@borrowing_kernel
def replace_dense_rows(matrix: Floats, pairs: Integers, places: Integers, chain: Singles) -> None:
    """numpy would first copy the rows in double precision."""
    for place in places:
        source, target = matrix[pairs[place]], chain[place]
        for state in range(len(source)):
            target[state] = source[state]


@borrowing_kernel
def multiply(chain: Rows, vector: Singles, results: Singles) -> None:
    entry = chain.starts[0]
    for row in range(len(results)):
        expected, end = np.float32(0), chain.starts[row + 1]
        while entry < end:
            expected += chain.chances[entry] * vector[chain.successors[entry]]
            entry += np.uint32(1)
        results[row] = expected


@borrowing_kernel
def add_scaled(values: Floats, offset: float, scale: float, change: Singles) -> None:
    for state in range(len(values)):
        values[state] += offset + scale * change[state]


@borrowing_kernel
def solve_loops(chain: Rows, rewards: Floats, gamma: float) -> None:
    """Rewrite a chain, in place, as one of the same values in which no state leads to itself."""
    for state in range(len(rewards)):
        entries, staying = range(chain.starts[state], chain.starts[state + 1]), 0.0
        for entry in entries:
            if chain.successors[entry] == state:
                staying += chain.chances[entry]
                chain.chances[entry] = 0.0
        if staying:
            rewards[state] /= 1 - gamma * staying
            for entry in entries:
                chain.chances[entry] /= 1 - gamma * staying


@borrowing_kernel
def _settled(rows: Rows, row: int, reward: float, gamma: float, values: Floats, state: int) -> float:
    """A backup with the state's own loop solved (Puterman 1994, section 6.3.3)."""
    elsewhere, staying = 0.0, 0.0
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        if rows.successors[entry] == state:
            staying += rows.chances[entry]
        else:
            elsewhere += rows.chances[entry] * values[rows.successors[entry]]
    value = reward + gamma * elsewhere
    return value / (1 - gamma * staying) if staying else value


@borrowing_kernel
def _settled_value(rows: Rows, rewards: Floats, gamma: float, values: Floats, state: int) -> float:
    best, n_actions = -np.inf, rewards.shape[1]
    for action in range(n_actions):
        best = max(
            best, _settled(rows, state * n_actions + action, rewards[state, action], gamma, values, state)
        )
    return best


@borrowing_kernel
def gauss_seidel(rows: Rows, rewards: Floats, gamma: float, values: Floats) -> None:
    """Sweep in place, up the states and down again, so that news travels both ways."""
    for state in range(len(values)):
        values[state] = _settled_value(rows, rewards, gamma, values, state)
    for state in range(len(values) - 1, -1, -1):
        values[state] = _settled_value(rows, rewards, gamma, values, state)


@kernel
def prioritised(
    rows: Rows, sources: Rows, rewards: Floats, gamma: float, values: Floats, urgency: Floats, floor: float
) -> None:
    """Back up the most urgent state until none is above `floor` (Moore and Atkeson 1993).

    Row s of `sources` lists the pairs that lead to s. `urgency` bounds each state's Bellman residual.
    """
    queued = np.where(urgency > floor, urgency, 0.0)
    heap = [(-urgency[state], state) for state in np.flatnonzero(queued)]
    heapq.heapify(heap)
    for _ in range(_POPS_PER_STATE * len(values)):
        if not heap:
            return
        priority, state = heapq.heappop(heap)
        if -priority != queued[state]:
            continue
        value = _settled_value(rows, rewards, gamma, values, int(state))
        change = abs(value - values[state])
        values[state], urgency[state], queued[state] = value, 0.0, 0.0
        for entry in range(sources.starts[state], sources.starts[state + 1]):
            source = np.int64(sources.successors[entry]) // rewards.shape[1]
            urgency[source] += gamma * sources.chances[entry] * change
            # Queueing again only on doubling keeps the heap small.
            if urgency[source] > max(floor, 2 * queued[source]):
                queued[source] = urgency[source]
                heapq.heappush(heap, (-urgency[source], source))


@kernel
def plan_episode(transitions: Floats, rewards: Floats, q_values: Floats) -> None:
    """Backward induction on dense arrays, into `q_values` (horizon, S, A), for use inside compiled agents."""
    n_states, n_actions = rewards.shape
    matrix = transitions.reshape(n_states * n_actions, n_states)
    values, expected = np.zeros(n_states), np.empty(n_states * n_actions)
    for stage in range(len(q_values) - 1, -1, -1):
        np.dot(matrix, values, expected)
        for state in range(n_states):
            best = -np.inf
            for action in range(n_actions):
                value = rewards[state, action] + expected[state * n_actions + action]
                q_values[stage, state, action], best = value, max(best, value)
            values[state] = best
