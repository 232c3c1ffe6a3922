"""The built-in learners' own claims, put to the checker on a small budget.

benchmarks/peers/builtin_claims.py does the same with no flags.
"""

import pytest

import kwikcheck
from benchmarks.peers.builtin_claims import CORRECT, PRINTED

# Where the bound is well below a short run, so that a small budget tests it.
SETTINGS = {
    "noisy-union": {"n_hypotheses": 2, "eps": 0.49, "steps": 1000},
    "dice": {"n_states": (2, 3), "n_actions": 1, "eps": (0.5, 1)},
    "ckwik-to-kwik": {"n_states": (2, 3), "n_actions": 1, "eps": (0.5, 1)},
}


@pytest.mark.parametrize("name", CORRECT)
def test_corrected_claims_survive(name):
    settings = {"steps": (1, 250)} | SETTINGS.get(name, {})
    budget = {"noisy-union": 800_000, "coin": 200_000}.get(name, 100_000)  # their runs must be long
    assert (
        kwikcheck.check(name, delta=0.01, settings=settings, budget=budget, jobs=1).verdict == "not_refuted"
    )


@pytest.mark.parametrize("name", PRINTED)
def test_printed_claims_fall(name):
    assert kwikcheck.check(name, budget=100_000, jobs=1).verdict == "refuted"


def test_a_third_of_the_kernel_bound_is_refuted():
    settings = {"dim": 1, "n_actions": 1, "lipschitz": 0.1, "noise_sd": 0.5, "eps": 0.2}
    result = kwikcheck.check(
        "ckwik-kr", bound="ckwik-kr.mistakes/3", settings=settings, budget=60_000, jobs=1
    )
    assert [part.name for part in result.parts if part.verdict == "refuted"] == ["bound"]
