"""A greedy walk towards a corner. Lemmas are often tight at one, and CMA-ES nears corners slowly."""

import math
from collections.abc import Callable

import numpy as np

from kwikcheck.arrays import Floats

_PROGRESS = 0.1  # of the score's distance from zero, for a round to be followed by another


def towards_corner(
    score: Callable[[Floats], Floats], row: Floats, top: float, budget: int
) -> tuple[Floats, int]:
    """A row that scores at least `top`, as `row` does, and the points used. NaN ranks last.

    A round moves each coordinate alone to -1, 0 and 1, and halfway to -1. It then makes the best of those
    moves together: one, two, and so on.
    """
    used, gain = 0, math.inf
    while used + 5 * len(row) <= budget and gain >= _PROGRESS * abs(top):
        inside = np.clip(row, -1, 1)
        targets = np.stack(np.broadcast_arrays(-1, 0, 1, (inside - 1) / 2))
        places, values = np.nonzero(targets != inside)[1], targets[targets != inside]
        scores = score(np.where(places[:, None] == np.arange(len(row)), values[:, None], row))
        used += len(scores)
        moves = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > top)]
        if not len(moves):
            break
        moves = moves[np.sort(np.unique(places[moves], return_index=True)[1])]  # one for each coordinate
        rows = np.tile(row, (len(moves), 1))
        rows[:, places[moves]] = np.where(np.tri(len(moves), dtype=bool), values[moves], row[places[moves]])
        scores = np.concatenate([scores[moves[:1]], score(rows[1:]) if len(moves) > 1 else []])
        used, best = used + len(moves) - 1, int(np.nanargmax(scores))
        row, top, gain = rows[best], float(scores[best]), float(scores[best]) - top
    return row, used
