"""Learning a metric in ten dimensions, of which three matter. Both metrics are scored by the same code."""

from collections.abc import Callable
from typing import Any

from benchmarks.harness import Case, Measurement, timed

PEER = "metric-learn 0.7.0"
REQUIREMENTS = ["metric-learn==0.7.0", "scikit-learn==1.7.2"]
CASES = [Case(f"MLKR, d = 10, n = {n:,}", goal=5, params={"n": n}) for n in (500, 2000)]


def fit_time(fit: Callable[[Any, Any], Any], n: int) -> Measurement:
    """Seconds to fit, and the mean squared error against the truth at 1,000 new inputs."""
    import numpy as np
    from scipy.spatial.distance import cdist
    from scipy.special import softmax

    rng = np.random.default_rng(0)
    inputs = rng.random((n + 1000, 10))
    truth = np.sin(3 * (inputs[:, 0] + inputs[:, 1])) + inputs[:, 2] ** 2
    x, y = inputs[:n], truth[:n] + 0.1 * rng.standard_normal(n)
    seconds, matrix = timed(lambda: fit(x, y), repeats=1, warm_up=lambda: fit(x[:30], y[:30]))
    weights = softmax(-cdist(inputs[n:] @ matrix.T, x @ matrix.T, "sqeuclidean"), axis=1)
    return Measurement(seconds, np.mean((weights @ y - truth[n:]) ** 2))


def ours(n: int) -> Measurement:
    from kwikcheck.learners.metric_learning import fit_metric

    return fit_time(fit_metric, n)


def peer(n: int) -> Measurement:
    from metric_learn import MLKR

    return fit_time(lambda x, y: MLKR(random_state=0).fit(x, y).components_, n)


def agree(ours: float, peer: float) -> bool:
    return ours <= 1.05 * peer
