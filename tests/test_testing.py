import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kwikcheck


def test_an_assertion_under_a_short_deadline_is_refused_before_it_runs():
    @settings(deadline=200, database=None, max_examples=2)
    @given(st.integers(0, 9))
    def claim_holds(seed):
        kwikcheck.assert_claim("counts", bound="none", budget=20_000, seed=seed, witnesses=None)

    with pytest.raises(kwikcheck.UsageError, match="deadline=None"):
        claim_holds()


def test_an_assertion_runs_inside_given_without_a_deadline():
    verdicts = []

    @settings(deadline=None, database=None)
    @given(st.just(0))
    def claim_holds(seed):
        options = {"bound": "none", "budget": 20_000, "seed": seed, "witnesses": None}
        verdicts.append(kwikcheck.assert_claim("counts", **options).verdict)

    claim_holds()
    assert verdicts == ["not_refuted"]


class Hasty:
    claim = {"family": "tabular", "delta": 0.1}

    def __init__(self, spec):
        self.n_states = spec.n_states

    def predict(self, state, action, delta):
        return [1 / self.n_states] * self.n_states, 0.1

    def update(self, state, action, sample):
        pass


def test_a_witness_from_the_first_release_is_found_and_tried(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "witnesses", tmp_path / "witnesses")
    with pytest.raises(AssertionError, match="Reproduced exactly"):
        kwikcheck.assert_claim(Hasty, settings={"n_states": 2}, jobs=1, witnesses=folder)
