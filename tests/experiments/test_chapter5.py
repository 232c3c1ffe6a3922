import json

import numpy as np

from kwikcheck.experiments.chapters.chapter5_batch import dre_knownness, learn_offline
from kwikcheck.experiments.chapters.chapter5_regression import shifted_sum
from kwikcheck.experiments.registry import all_experiments

FIGURES = {4: [1, 2, 3, 4, 5, 7, 8, 9, 12], 5: [2, 3, 5, 6, 7, 8, 9, 10], 6: [3, 4, 5, 6, 7]}


def test_every_figure_and_table_has_an_experiment_that_can_be_saved():
    experiments = all_experiments()
    figures = [f"fig-{chapter}.{number}" for chapter, numbers in FIGURES.items() for number in numbers]
    assert sorted(each.name for each in experiments) == sorted([*figures, "table-4.1", "table-5.1"])
    for experiment in experiments:
        assert experiment.comparisons and experiment.displays and experiment.departures
        assert json.dumps([(arm.settings, arm.candidates) for arm in experiment.arms])


def test_one_direction_for_each_output_explains_the_shifted_sum():
    variance = 2 / 12
    assert shifted_sum(0, factored=True)["error by rank"][0] < 0.05 * variance
    assert shifted_sum(0, factored=False)["error by rank"][0] > 0.7 * variance


def test_dres_knownness_varies_along_x_alone():
    knownness = dre_knownness(0, world="PuddleWorld", width=0.3, known_below=0.5)["knownness"]
    assert np.ptp(knownness, axis=0).max() < 0.01
    assert np.ptp(knownness[0]) > 0.1


def test_a_policy_learned_offline_beats_a_random_one_from_the_same_starts():
    learned, random = learn_offline(0, "DRE", 1, width=0.1)["return"], learn_offline(0, "random", 1)["return"]
    assert learned.min() > -200
    assert random.mean() < learned.mean() - 100
