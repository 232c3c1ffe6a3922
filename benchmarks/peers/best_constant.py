"""The best constant of the simulation lemma for 3 × 3 chains, to 0.1% of its true value of 1/2.

Both sides are stopped at the first point that shows this. A whole fit takes longer, since it is not told the
answer and searches on. The figure is the median time over the seeds.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

from benchmarks.harness import Case, Measurement

PEER = "cma, with restarts"
REQUIREMENTS = ["cma==4.6.0"]
CASES = [Case("best constant of the 3 × 3 simulation lemma, to 0.1%", goal=2)]
BEST, TARGET, SEEDS, GAMMAS = 0.5, 0.4995, 41, (0.1, 0.99)


class Reached(BaseException):
    """Ends a fit, which would report an Exception as a fault of the lemma."""


def sides(P: Any, Q: Any, r: Any, gamma: float) -> tuple[float, float]:
    import numpy as np

    first, second = np.linalg.solve(np.eye(3) - gamma * P, r), np.linalg.solve(np.eye(3) - gamma * Q, r)
    return np.abs(first - second).max(), gamma * np.abs(P - Q).sum(axis=1).max() / (1 - gamma) ** 2


def _median_time(find: Callable[[int], float]) -> Measurement:
    seconds, constants = [], []
    for seed in range(SEEDS + 1):  # the first is a warm-up
        start = time.process_time()
        constants.append(find(seed + 1))
        seconds.append(time.process_time() - start)
    return Measurement(statistics.median(seconds[1:]), constants)


def ours() -> Measurement:
    from kwikcheck import check_inequality
    from kwikcheck.domains import stochastic, vector

    domains = {"P": stochastic(3), "Q": stochastic(3), "r": vector(3, 0, 1), "gamma": GAMMAS}

    def watched(P: Any, Q: Any, r: Any, gamma: float, c: float) -> tuple[float, float]:
        small, large = sides(P, Q, r, gamma)
        if (ratio := small / (large + 1e-9)) >= TARGET:
            raise Reached(ratio)
        return small, c * large

    def find(seed: int) -> float:
        try:
            return check_inequality(watched, domains, fit="c", seed=seed).fitted["c"]
        except Reached as reached:
            return float(reached.args[0])

    return _median_time(find)


def peer() -> Measurement:
    import cma
    import numpy as np

    def negative_ratio(x: Any) -> float:
        weights = np.maximum(x[:18], 1e-12).reshape(2, 3, 3)
        P, Q = weights / weights.sum(axis=2, keepdims=True)
        small, large = sides(P, Q, np.clip(x[18:21], 0, 1), float(np.interp(x[21], (0, 1), GAMMAS)))
        return -small / (large + 1e-9)

    def find(seed: int) -> float:
        rng, options = np.random.default_rng(seed), {"seed": seed, "verbose": -9, "ftarget": -TARGET}
        _, search = cma.fmin2(negative_ratio, lambda: rng.random(22), 0.3, options, restarts=9)
        return float(-search.result.fbest)

    return _median_time(find)


def agree(ours: list[float], peer: list[float]) -> bool:
    return all(TARGET <= constant <= BEST for constant in ours + peer)
