"""Section 4.1's experiments: CF-Rmax's continuous knownness against fitted-Rmax's yes or no."""

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.experiments.design import Arm, Comparison, Curves, Experiment, Maps, Measure, Score, Sweep
from kwikcheck.experiments.rivals import (
    CONTROL_DEPARTURES,
    FIRST_TEN,
    LAST_TEN,
    NEAR_PUDDLE_OPTIMUM,
    TUNED,
    beats,
    matches,
    tuned,
)
from kwikcheck.experiments.trials import knownness_map, learn

_RIVALS = ("CF-Rmax", "fitted-Rmax")
_EARLY_LEAD = beats("CF-Rmax does better in the first ten episodes.", *_RIVALS, FIRST_TEN)


def loss_by_neighbours(seed: int, c_t: float) -> dict[str, ArrayLike]:
    """Eq. 4.4 at the middle of 40 points of [0, 1], for each number of neighbours."""
    distances = np.sort((np.random.default_rng(seed).random(40) - 0.5) ** 2)
    weights = np.exp(-distances / 0.3**2)
    losses = formula_of("nouri.eq-4.4").over_arrays(
        weight_squares=np.cumsum(weights**2) / np.cumsum(weights) ** 2,
        mean_square_distance=np.cumsum(distances) / np.arange(1, 41),
        lipschitz=np.sqrt(c_t),
        delta=0.1,
    )
    return {"loss": losses, "best count": losses.argmin() + 1, "rise": losses[-1] - losses.min()}


EXPERIMENTS = (
    Experiment(
        "fig-4.1",
        "The loss against the number of neighbours",
        arms=[Arm(f"C_T = {c_t}", loss_by_neighbours, {"c_t": c_t}) for c_t in (1, 5, 20)],
        comparisons=[
            Comparison("The loss falls at first.", Score("C_T = 5", Measure("best count")), above=1),
            Comparison("Then it rises again.", Score("C_T = 5", Measure("rise")), above=0),
            beats("It rises further for a larger C_T.", "C_T = 20", "C_T = 5", Measure("rise")),
        ],
        displays=[Curves("Eq. 4.4's loss", "loss", "neighbours", "loss")],
        departures=["The text gives no numbers: the query is 0.5, the kernel's width 0.3, and δ = 0.1."],
    ),
    Experiment(
        "fig-4.2",
        "CF-Rmax and fitted-Rmax in MountainCar",
        arms=[tuned(agent, "MountainCar", resolution=30) for agent in _RIVALS],
        comparisons=[
            _EARLY_LEAD,
            matches(
                "They end within 10 steps of each other.",
                Score("CF-Rmax", LAST_TEN),
                Score("fitted-Rmax", LAST_TEN),
                10,
            ),
        ],
        displays=[Curves("MountainCar")],
        departures=[
            *CONTROL_DEPARTURES,
            TUNED,
            "At the text's kernel width of 0.3 fitted-Rmax does not learn, so the width is tuned too.",
        ],
    ),
    Experiment(
        "fig-4.3",
        "CF-Rmax and fitted-Rmax in PuddleWorld",
        arms=[tuned(agent, "PuddleWorld", n=2, resolution=[30, 30]) for agent in _RIVALS],
        comparisons=[
            _EARLY_LEAD,
            *(
                Comparison(
                    f"{a} ends within 15% of the optimum.", Score(a, LAST_TEN), above=NEAR_PUDDLE_OPTIMUM
                )
                for a in _RIVALS
            ),
        ],
        displays=[Curves("PuddleWorld")],
        departures=[
            *CONTROL_DEPARTURES,
            TUNED,
            "A step in a puddle costs 1 + 400·(0.1 − d), so that its rim is no better than dry ground.",
        ],
    ),
    Experiment(
        "fig-4.4",
        "The knownness of fitted-Rmax and of CF-Rmax",
        arms=[
            Arm(agent, knownness_map, {"agent": agent, "world": "MountainCar", **settings})
            for agent, settings in (
                ("fitted-Rmax", {"width": 0.1, "threshold": 4.0}),
                ("CF-Rmax", {"width": 0.3, "c_t": 10.0, "known_below": 0.5}),
            )
        ],
        comparisons=[
            beats(
                "With similar fully known regions, CF-Rmax makes use of more of the space.",
                *_RIVALS,
                Measure("knownness"),
            )
        ],
        displays=[Maps("Knownness after 50 samples", x_label="position", y_label="velocity")],
        departures=[
            "The samples are drawn around the centre, with deviation 0.15.",
            "As in the text, parameters are set so that the fully known regions are of about one size.",
        ],
    ),
    Experiment(
        "fig-4.5",
        "The effect of the kernel's width",
        arms=[
            Arm(
                agent,
                learn,
                {"agent": agent, "world": "MountainCar", "resolution": 30, "width": width, **settings},
                x=str(width),
            )
            for agent, settings in (
                ("CF-Rmax", {"c_t": 3.0, "known_below": 0.8}),
                ("fitted-Rmax", {"threshold": 0.3}),
            )
            for width in (0.01, 0.03, 0.1, 0.3, 1.0)
        ],
        comparisons=[
            Comparison(
                f"A {words} kernel hurts {agent}.", Score(agent, x="0.1"), Score(agent, x=width), above=0
            )
            for agent in _RIVALS
            for words, width in (("very narrow", "0.01"), ("very wide", "1.0"))
        ],
        displays=[Sweep("MountainCar", "kernel width")],
        departures=[*CONTROL_DEPARTURES, "Fixed for all widths: C_T = 3, ε_T = 0.8, and a threshold of 0.3."],
    ),
)
