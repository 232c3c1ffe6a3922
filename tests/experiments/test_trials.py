import numpy as np
import pytest

from kwikcheck.experiments.chapters.chapter4 import loss_by_neighbours
from kwikcheck.experiments.chapters.chapter6 import knownness_snapshot, value_snapshot
from kwikcheck.experiments.trials import bumbleball, knownness_map, learn
from kwikcheck.learners.neighbours import choose_neighbours


def test_bumbleballs_measures_agree():
    found = bumbleball(0, agent="random")
    goals = found["return"] + 3000 + 40 * found["collisions"]  # every step costs 1, but for reaching the goal
    assert found["collisions"] > 0
    assert 0 <= goals < 10
    assert found["finished"] == pytest.approx(100 * goals / 31, abs=2)


def test_a_map_has_y_down_its_rows():
    knownness = knownness_map(0, "FF-Rmax", "PuddleWorld")["knownness"]
    assert not np.ptp(knownness, axis=0).any()  # FF-Rmax is told that y is irrelevant
    assert np.ptp(knownness, axis=1).all()


def test_the_graph_reaches_the_agent():
    settings = {
        "agent": "FF-Rmax",
        "world": "MountainCar",
        "n": 2,
        "resolution": [30, 30, 1, 1],
        "episodes": 8,
    }
    assert (
        learn(0, **settings)["return"][-4:].mean()
        > -200
        > learn(0, graph="wrong", **settings)["return"].mean()
    )


def test_the_plotted_loss_is_the_one_that_the_learner_minimises():
    distances = np.sort((np.random.default_rng(0).random(40) - 0.5) ** 2)
    count, loss = choose_neighbours(distances, 0.3, 5.0, 0.1, np.empty(40), 0, False)
    found = loss_by_neighbours(0, 5)
    assert (found["best count"], found["loss"].min()) == pytest.approx((count, loss))


def test_snapshots_show_what_is_still_unknown():
    fine = value_snapshot(0, agent="cells", world="MountainCar", side=0.02, resolution=30)
    assert fine["flat share"] > 0.9
    boolean = knownness_snapshot(0, agent="fitted Q", world="MountainCar", exploration="boolean")
    assert set(np.unique(boolean["knownness"])) == {0, 1}
