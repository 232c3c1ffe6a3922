"""CMA-ES, with the parameters of Hansen's tutorial (arXiv 1604.00772). It scores a generation at once.

Each step is tried with its mirror image (Auger, Brockhoff and Hansen 2011), which about halves the points
needed. The `cma` library spends several times as long on a point as a small lemma does, so it is not used.
"""

import math
from collections.abc import Callable

import numpy as np

from kwikcheck.arrays import Floats

_MOST_CORRELATED = 100  # coordinates; beyond this only their variances are learned (Ros and Hansen 2008)
_SMALLEST_STEP, _LARGEST_STEP = 1e-10, 2.0
_PROGRESS = 1e-3  # of the score's distance from zero


def maximise(
    score: Callable[[Floats], Floats], mean: Floats, step: float, rng: np.random.Generator, budget: int
) -> int:
    """Climb until the score stalls or the budget is spent, and give the points used. NaN ranks last."""
    n = len(mean)
    size = 2 * (2 + int(1.5 * math.log(n)))
    weights = math.log(size / 2 + 0.5) - np.log(np.arange(1, size // 2 + 1))
    weights /= weights.sum()
    mass, is_full = 1 / float(weights @ weights), n <= _MOST_CORRELATED
    step_rate, path_rate = (mass + 2) / (n + mass + 5), (4 + mass / n) / (n + 4 + 2 * mass / n)
    damping = 1 + step_rate + 2 * max(0, math.sqrt((mass - 1) / (n + 1)) - 1)
    haste = 1 if is_full else (n + 2) / 3
    rank_one = haste * 2 / ((n + 1.3) ** 2 + mass)
    rank_many = min(1 - rank_one, haste * 2 * (mass - 2 + 1 / mass) / ((n + 2) ** 2 + mass))
    usual_length = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))

    covariance, basis, scales = np.eye(n) if is_full else np.ones(n), np.eye(n if is_full else 0), np.ones(n)
    step_path, path = np.zeros(n), np.zeros(n)
    best, improved, generation = -math.inf, 0, 0
    while (generation + 1) * size <= budget and generation - improved < 15 + n:
        generation += 1
        half = rng.standard_normal((size // 2, n))
        noise = np.concatenate([half, -half])
        moves = (noise * scales) @ basis.T if is_full else noise * scales
        scores = score(mean + step * moves)
        chosen = np.argsort(-scores, kind="stable")[: len(weights)]
        if (top := scores[chosen[0]]) - _PROGRESS * abs(top) > best:
            best, improved = top, generation
        move, whitened = weights @ moves[chosen], weights @ noise[chosen]
        mean = mean + step * move
        whitened = basis @ whitened if is_full else whitened
        step_path = (1 - step_rate) * step_path + math.sqrt(step_rate * (2 - step_rate) * mass) * whitened
        path = (1 - path_rate) * path + math.sqrt(path_rate * (2 - path_rate) * mass) * move
        step *= math.exp(step_rate / damping * (math.sqrt(step_path @ step_path) / usual_length - 1))
        covariance *= 1 - rank_one - rank_many
        if not is_full:
            covariance += rank_one * path**2 + rank_many * weights @ moves[chosen] ** 2
            scales = np.sqrt(covariance)
        else:
            covariance += rank_one * np.outer(path, path)
            covariance += rank_many * (moves[chosen].T * weights) @ moves[chosen]
            if generation % (1 + n // 8) == 0:  # it changes slowly, and this is the costly part
                variances, basis = np.linalg.eigh(covariance)
                scales = np.sqrt(np.maximum(variances, 1e-14 * variances[-1]))
        step = min(step, _LARGEST_STEP / scales.max())
        if step * scales.max() < _SMALLEST_STEP:
            break
    return generation * size
