"""Predict, then update, on a stream of points in the square: `ckwik-kr` against ten nearest neighbours."""

import math
from typing import Any

from benchmarks.harness import Case, Measurement, timed

PEER = "scipy cKDTree, rebuilt every 8√n steps"
REQUIREMENTS = ["scipy==1.17.1"]
CASES = [Case("online regression, d = 2, a step at 10⁵ points", goal=2, params={"n": 100_000}, unit="µs")]

NOISE_SD = 0.1
TIMED_STEPS = 2_500  # about one rebuild of the tree at 10⁵ points
REPEATS = 3


class NearestNeighbours:
    def __init__(self, capacity: int) -> None:
        import numpy as np
        from scipy.spatial import cKDTree

        self.build = cKDTree
        self.states, self.samples = np.empty((capacity, 2)), np.empty((capacity, 2))
        self.n = self.rebuild_at = 0

    def predict(self, state: Any, action: int, delta: float) -> tuple[Any, float]:
        if self.n >= self.rebuild_at:
            self.tree = self.build(self.states[: self.n])
            self.rebuild_at = self.n + int(8 * math.sqrt(self.n))
        return self.samples[self.tree.query(state, k=10)[1]].mean(axis=0), math.inf

    def update(self, state: Any, action: int, next_state: Any) -> None:
        self.states[self.n], self.samples[self.n] = state, next_state
        self.n += 1


def step_time(learner: Any, n: int, teach_only: bool = False) -> Measurement:
    """Microseconds a step after `n` points, with the root mean squared error and the share of misses."""
    import numpy as np

    rng = np.random.default_rng(0)
    states = rng.random((n + (REPEATS + 1) * TIMED_STEPS, 2))
    means = 0.5 + 0.25 * np.sin(4 * states)  # 1-Lipschitz
    stream = zip(states, means + NOISE_SD * rng.standard_normal(means.shape), strict=True)

    def steps(count: int, predict: bool = True) -> list[tuple[Any, float]]:
        answers = []
        for _, (state, sample) in zip(range(count), stream, strict=False):
            if predict:
                answers.append(learner.predict(state, 0, 0.05))
            learner.update(state, 0, sample)
        return answers

    steps(n, predict=not teach_only)
    seconds, answers = timed(lambda: steps(TIMED_STEPS), REPEATS)
    estimates, epsilons = zip(*answers, strict=True)
    errors = np.linalg.norm(np.array(estimates) - means[-TIMED_STEPS:], axis=1)
    quality = {"error": np.sqrt(np.mean(errors**2)), "misses": np.mean(errors > epsilons)}
    return Measurement(1e6 * seconds / TIMED_STEPS, quality)


def ours(n: int) -> Measurement:
    from kwikcheck.contracts import Spec
    from kwikcheck.learners.kernel_regression import KernelRegression

    spec = Spec(n_actions=1, dim=2, out_dim=2, noise_sd=NOISE_SD, lipschitz=1.0)
    return step_time(KernelRegression(spec), n)


def peer(n: int) -> Measurement:
    return step_time(NearestNeighbours(n + (REPEATS + 1) * TIMED_STEPS), n, teach_only=True)


def agree(ours: dict[str, float], peer: dict[str, float]) -> bool:
    """We are at least as accurate, and no certificate is wrong."""
    return ours["error"] <= peer["error"] and ours["misses"] == 0
