"""The quick slice of the gallery. benchmarks/agent_gallery.py runs all of it, on five seeds."""

import numpy as np
import pytest
from scipy.stats import binom

import kwikcheck
from tests.galleries.agents import BROKEN, bandits, discounted, episodic, oracle

QUICKLY_REFUTED = [
    discounted.StartsAtRmax,
    discounted.SmallM,
    discounted.StalePlan,
    discounted.Softmax,
    discounted.KeepsTraining,
    discounted.KnownTooSoon,
    episodic.CappedOneShort,
    episodic.RarelyWrongByAHair,
    bandits.GreedyInExpectation,
]
EASILY_ACCUSED = [discounted.OneVisit, episodic.RarelyWrong, episodic.TriesEachPair]


def named(agents):
    return pytest.mark.parametrize("agent", agents, ids=lambda agent: agent.__name__)


@named(BROKEN)
def test_a_broken_agent_fails_without_the_checker(agent):
    """Too often for its δ, at a level of 1e-3 for each of at most 60 looks."""
    totals = []
    for seed in range(60):
        total, bound, delta = oracle.run(agent, seed)
        totals.append(total)
        if agent.claim.get("over") == "expectation" or "prior" in agent.claim:
            if seed >= 15 and np.mean(totals) - 3 * np.std(totals) / np.sqrt(seed) > bound:
                return
        elif binom.sf(np.sum(np.array(totals) > bound) - 1, seed + 1, delta) < 1e-3:
            return
    pytest.fail(f"mean {np.mean(totals)} against {bound}")


@named(QUICKLY_REFUTED)
def test_a_broken_agent_is_refuted(agent):
    assert kwikcheck.check_agent(agent, budget=300_000, jobs=1).verdict == "refuted"


@named(EASILY_ACCUSED)
def test_a_correct_agent_is_not(agent):
    assert kwikcheck.check_agent(agent, budget=20_000, jobs=1).verdict == "not_refuted"
