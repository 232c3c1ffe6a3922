from itertools import product

import numpy as np
import pytest
from scipy import stats

from kwikcheck.checks.engine.crossing import Crossing, binomial_chances

TOSSES = 9
NONE = np.full(TOSSES + 1, -1), np.arange(TOSSES + 1) + 1
BOUNDS = {
    "the last look": (np.append(NONE[0][:-1], 1), np.append(NONE[1][:-1], 7)),
    "every look": (np.array([-1, -1, -1, 0, 0, 0, 1, 1, 1, 2]), np.array([1, 2, 3, 3, 4, 4, 5, 5, 6, 6])),
    "one side, with a gap": (NONE[0], np.array([1, 2, 2, 4, 5, 6, 4, 8, 9, 10])),
}


def by_brute_force(p, low, high):
    """The chance of each sequence of tosses that crosses."""
    chances = {}
    for heads in product((False, True), repeat=TOSSES):
        counts = np.cumsum((0, *heads))
        if ((counts <= low) | (counts >= high)).any():
            chances[heads] = p ** counts[-1] * (1 - p) ** (TOSSES - counts[-1])
    return chances


@pytest.mark.parametrize("bounds", BOUNDS)
def test_the_chance_and_the_draws_agree_with_a_sum_over_all_sequences(bounds):
    exact, crossing = by_brute_force(0.4, *BOUNDS[bounds]), Crossing(0.4, *BOUNDS[bounds])
    assert crossing.chance == pytest.approx(sum(exact.values()), rel=1e-8) and crossing.chance <= sum(
        exact.values()
    )
    rng, places = np.random.default_rng(0), {heads: place for place, heads in enumerate(exact)}
    seen = np.bincount(
        [places[tuple(crossing.draw(rng, TOSSES).tolist())] for _ in range(12_000)], minlength=len(exact)
    )
    assert stats.chisquare(seen, 12_000 * np.array([*exact.values()]) / sum(exact.values())).pvalue > 1e-3


def test_a_tiny_tail_of_many_tosses_keeps_its_precision():
    low, high = np.full(3001, -1), np.arange(3001) + 1
    high[-1] = 1200
    crossing = Crossing(0.3, low, high, negligible=1e-60)
    assert crossing.chance == pytest.approx(stats.binom.sf(1199, 3000, 0.3), rel=1e-7)
    assert crossing.draw(np.random.default_rng(0), 3000).sum() >= 1200
    assert binomial_chances(50, 0.2) == pytest.approx(stats.binom.pmf(np.arange(51), 50, 0.2))
