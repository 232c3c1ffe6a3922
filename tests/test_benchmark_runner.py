import sys
from types import SimpleNamespace

import pytest

from benchmarks import __main__ as runner
from benchmarks.harness import Case, Measurement


@pytest.mark.parametrize(
    ("case", "peer_answer", "outcome"),
    [
        (Case("seconds", goal=3), "same", "met"),
        (Case("seconds", goal=3.1), "same", "MISSED"),
        (Case("rate", goal=1, higher_is_better=True), "same", "MISSED"),
        (Case("limit", goal=2.5, absolute=True), "same", "met"),
        (Case("floor", goal=2.5, absolute=True, higher_is_better=True), "same", "MISSED"),
        (Case("seconds", goal=1), "other", "ANSWERS DIFFER"),
    ],
)
def test_a_goal_is_met_only_by_the_right_figure_and_the_same_answer(monkeypatch, case, peer_answer, outcome):
    comparison = SimpleNamespace(CASES=[case], PEER="peer", REQUIREMENTS=[], peer=None, agree=str.__eq__)
    sides = {"ours": Measurement(2, "same"), "peer": Measurement(6, peer_answer)}
    monkeypatch.setitem(sys.modules, "benchmarks.peers.fake", comparison)
    monkeypatch.setattr(runner, "python_with", lambda requirements: sys.executable)
    monkeypatch.setattr(runner, "measure", lambda python, name, side, index: sides[side])
    assert runner.compare("fake", 0).outcome == outcome
