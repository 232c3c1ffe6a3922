"""Chapter 5's experiments on regression alone."""

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.experiments.design import Arm, Comparison, Curves, Experiment, Measure, Score
from kwikcheck.learners.metric_learning import KernelRegressor, fit_metric, principal_rows

_DIM = 10


def smooth_cosine(seed: int, width: float) -> dict[str, ArrayLike]:
    """Kernel regression of cos x from 30 noisy samples, and how much it moves with the noise."""
    rng = np.random.default_rng(seed)
    inputs, grid = rng.uniform(0, 2 * np.pi, (30, 1)), np.linspace(0, 2 * np.pi, 101)[:, None]
    clean = np.cos(inputs)
    both = np.hstack([clean, clean + rng.normal(0, 0.2, clean.shape)])
    noiseless, fitted = KernelRegressor(np.array([[1 / width]]), inputs, both).predict(grid).T
    return {
        "x": grid[:, 0],
        "kernel": np.exp(-(((grid[:, 0] - np.pi) / width) ** 2)),
        "estimate": fitted,
        "squared bias": np.mean((noiseless - np.cos(grid[:, 0])) ** 2),
        "variance": np.mean((fitted - noiseless) ** 2),
    }


def shifted_sum(seed: int, factored: bool) -> dict[str, ArrayLike]:
    """The test error on f(x) = x + (x shifted by one place), at each forced rank from 1 to 10."""
    rng = np.random.default_rng(seed)
    inputs, queries = rng.random((2, 100, _DIM))
    outputs = inputs + np.roll(inputs, 1, axis=1) + rng.normal(0, 0.05, inputs.shape)
    truth = queries + np.roll(queries, 1, axis=1)
    errors = np.zeros(_DIM)
    for group in np.split(np.arange(_DIM), _DIM if factored else 1):
        matrix = fit_metric(inputs, outputs[:, group])
        for rank in range(1, _DIM + 1):
            regressor = KernelRegressor(principal_rows(matrix, inputs, rank), inputs, outputs[:, group])
            errors[rank - 1] += ((regressor.predict(queries) - truth[:, group]) ** 2).sum() / truth.size
    return {"error by rank": errors}


def _error(label: str, rank: int) -> Score:
    return Score(label, Measure("error by rank", rank - 1, rank))


EXPERIMENTS = (
    Experiment(
        "fig-5.2",
        "Kernel width trades variance for bias",
        arms=[Arm(f"width {width}", smooth_cosine, {"width": width}) for width in (0.1, 1.0)],
        comparisons=[
            Comparison(
                f"The wider kernel has {words}.",
                Score(larger, Measure(name)),
                Score(smaller, Measure(name)),
                above=0,
            )
            for words, name, larger, smaller in (
                ("less variance", "variance", "width 0.1", "width 1.0"),
                ("more bias", "squared bias", "width 1.0", "width 0.1"),
            )
        ],
        displays=[
            Curves("The kernel around π", "kernel", "x", "weight", against="x"),
            Curves("The estimate of cos x", "estimate", "x", "estimate", against="x"),
        ],
        departures=["The text gives no data: we draw 30 inputs from [0, 2π], with noise of deviation 0.2."],
    ),
    Experiment(
        "fig-5.3",
        "MLKR and FMLKR at a forced dimension",
        arms=[Arm("MLKR", shifted_sum, {"factored": False}), Arm("FMLKR", shifted_sum, {"factored": True})],
        comparisons=[
            Comparison("In one dimension FMLKR beats MLKR.", _error("MLKR", 1), _error("FMLKR", 1), above=0),
            Comparison("MLKR improves with more dimensions.", _error("MLKR", 1), _error("MLKR", 10), above=0),
            Comparison(
                "Even with all ten dimensions, MLKR is worse than FMLKR with one.",
                _error("MLKR", 10),
                _error("FMLKR", 1),
                above=0,
            ),
        ],
        displays=[Curves("Test error", "error by rank", "forced dimension", "mean squared error")],
        departures=[
            "The text's small noise is given a deviation of 0.05, and the shift wraps around.",
            "The metric is found by L-BFGS with a small penalty on its size, not by fixed gradient steps.",
        ],
    ),
)
