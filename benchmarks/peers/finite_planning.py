"""Solving to 1e-6 at γ = 0.99, against QuantEcon's modified policy iteration at its best k."""

from typing import Any

from benchmarks.harness import Case, Measurement, timed

PEER = "QuantEcon"
REQUIREMENTS = ["quantecon==0.11.4"]
CASES = [
    Case("plan, 100k states, sparse random", 2, {"kind": "sparse"}),
    Case("plan, 100k states, slow-mixing grid", 2, {"kind": "grid"}),
    Case("plan, 1,000 states, dense", 2, {"kind": "dense"}),
]
GAMMA, TOLERANCE, N_ACTIONS, SIDE = 0.99, 1e-6, 4, 316
SWEEPS = {"sparse": (3, 5, 10, 20), "grid": (10, 20, 50), "dense": (1, 2, 3, 5)}


def tables(kind: str) -> tuple[Any, Any]:
    """The peer's environment has no kwikcheck, so both sides build the MDP here."""
    import numpy as np
    from scipy.sparse import csr_matrix

    rng = np.random.default_rng(0)
    if kind == "dense":
        return rng.dirichlet(np.ones(1000), (1000, N_ACTIONS)), rng.random((1000, N_ACTIONS))
    if kind == "sparse":
        rewards = rng.random((100_000, N_ACTIONS))
        successors, chances = (
            rng.integers(100_000, size=(rewards.size, 5)),
            rng.dirichlet(np.ones(5), rewards.size),
        )
    else:
        row, column = np.divmod(np.arange(SIDE**2)[:, None], SIDE)
        moved = np.clip(row + np.array([1, 0, -1, 0]), 0, SIDE - 1) * SIDE
        moved += np.clip(column + np.array([0, 1, 0, -1]), 0, SIDE - 1)
        successors = moved[:, [[0, 1, 3], [1, 2, 0], [2, 3, 1], [3, 0, 2]]].reshape(-1, 3)
        chances, rewards = np.broadcast_to([0.8, 0.1, 0.1], successors.shape), np.zeros((SIDE**2, N_ACTIONS))
        rewards[rng.integers(SIDE**2)] = 1.0
    pairs = np.repeat(np.arange(rewards.size), successors.shape[1])
    return csr_matrix((chances.ravel(), (pairs, successors.ravel()))), rewards


def ours(kind: str) -> Measurement:
    from kwikcheck.planning.iterative import solve
    from kwikcheck.planning.mdp import MDP

    mdp = MDP(*tables(kind))
    return timed(lambda: solve(mdp, GAMMA, tolerance=TOLERANCE).values, repeats=5)


def peer(kind: str) -> Measurement:
    import numpy as np
    from quantecon.markov import DiscreteDP

    transitions, rewards = tables(kind)
    if kind == "dense":
        problem = DiscreteDP(rewards, transitions, GAMMA)
    else:
        problem = DiscreteDP(
            rewards.ravel(), transitions, GAMMA, *np.divmod(np.arange(rewards.size), N_ACTIONS)
        )

    def at(k: int) -> Measurement:
        # Its answer is within epsilon/2.
        return timed(lambda: problem.modified_policy_iteration(epsilon=2 * TOLERANCE, max_iter=10**5, k=k).v)

    return min(map(at, SWEEPS[kind]), key=lambda measurement: measurement.figure)


def agree(ours: list[float], peer: list[float]) -> bool:
    return max(abs(one - other) for one, other in zip(ours, peer, strict=True)) <= 2 * TOLERANCE
