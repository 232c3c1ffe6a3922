"""A sharper score for long runs, which are too dear to repeat until their quantile shows.

Where an estimate's error is simply the mean of the noise that it saw, one run says what the error would be
had that mean fallen on its own 1 - delta quantile. This steers the search only; no bet uses it.
"""

import math

import numpy as np

from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.stage import Stage

_FEWEST_SAMPLES = 200  # for the normal approximation
_DIRECTIONS = 256


def ratio_at_quantile(runs: list[Run]) -> float | None:
    """Error over epsilon at the last step, or None if the error is not of that simple kind."""
    stage, ratios = runs[0].stage, []
    if (
        stage.tilt is None
        or stage.scenario.rule not in ("repeat", "warm-up")
        or stage.tilt.steps.sum() < _FEWEST_SAMPLES
    ):
        return None
    for run in runs[:3]:
        places = np.array(run.places)
        steps = np.flatnonzero((places == 0) & run.sampled)[:-1]
        if len(places) < stage.scenario.length or len(steps) < _FEWEST_SAMPLES:
            return None
        noise = run.sampler.residuals(steps, places[steps]).mean(axis=0)
        error = run.estimates[-1] - stage.means[0]
        if not np.linalg.norm(error - noise) < 0.25 * np.linalg.norm(noise):
            return None
        ratios.append((error / (stage.norm(noise) * math.sqrt(len(steps))), run.epsilons[-1]))
    quantile = _quantile_of_norm(stage)
    return min(float(stage.distance(quantile * error)) / (epsilon + 1e-200) for error, epsilon in ratios)


def _quantile_of_norm(stage: Stage) -> float:
    """Of a normal vector with the noise's covariance: a chi-distributed length times a random direction."""
    from scipy.special import gammaincc

    assert stage.noise is not None
    variances, axes = np.linalg.eigh(stage.noise.covariance())
    freedom = stage.noise.freedom
    directions = np.random.default_rng(0).standard_normal((_DIRECTIONS, freedom))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    reach = stage.norm(directions @ (axes * np.sqrt(np.abs(variances)))[:, -freedom:].T)
    low, high = 0.0, float(reach.max()) * (40 + math.sqrt(freedom))
    for _ in range(16):
        middle = (low + high) / 2
        tail = gammaincc(freedom / 2, (middle / reach) ** 2 / 2).mean()
        low, high = (middle, high) if tail > stage.scenario.delta else (low, middle)
    return low
