"""Chapter 6's experiments: exploring with uncertainty trees."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.experiments.design import (
    Arm,
    Columns,
    Comparison,
    Curves,
    Experiment,
    Maps,
    Measure,
    Score,
    Settings,
)
from kwikcheck.experiments.rivals import CONTROL_DEPARTURES, LAST_TEN, TUNED, beats, matches
from kwikcheck.experiments.trials import as_map, learn, map_points, train

_SNAPSHOT_STEP, _PUSH_RIGHT = 1500, 2
_FINE, _COARSE = "cells of 0.05", "cells of 0.3"
_GREEDY, _BOOLEAN, _CONTINUOUS = "ε-greedy", "Boolean knownness", "continuous knownness"
_EARLY, _MIDDLE, _LATE = Measure(stop=100), Measure(start=100, stop=200), Measure(start=200)
_FIRST_TWENTY = Measure(stop=20)


def value_snapshot(seed: int, **settings: Any) -> dict[str, ArrayLike]:
    values = train(seed, steps=_SNAPSHOT_STEP, **settings).agent.values(map_points())
    return {"value": as_map(values), "flat share": np.mean(values > -2)}  # an unknown state is worth −1


def knownness_snapshot(seed: int, **settings: Any) -> dict[str, ArrayLike]:
    run = train(seed, steps=_SNAPSHOT_STEP, **settings)
    visited = np.array([run.agent.task.scale(state) for state in run.state])
    return {
        "knownness": as_map(run.agent.knownness(map_points())[:, _PUSH_RIGHT]),
        "points": visited[::3],
        "coverage": np.mean(np.histogramdd(visited, bins=20, range=[(0, 1)] * 2)[0] > 0),
    }


_MODEL_BASED: dict[str, tuple[Settings, list[Settings]]] = {
    "MRE": ({"agent": "MRE"}, [{"scale": scale} for scale in (0.1, 1.0, 0.01)]),
    **{
        label: ({"agent": "cells", "side": side, "c_t": 0.1}, [{"known_below": k} for k in (0.5, 0.2, 0.9)])
        for label, side in ((_FINE, 0.05), (_COARSE, 0.3))
    },
}
_ON_THE_GRID = {"world": "MountainCar", "resolution": 30}
_LONG_RUNS = [
    Arm(label, learn, {**_ON_THE_GRID, **settings, "episodes": 300}, candidates=candidates)
    for label, (settings, candidates) in _MODEL_BASED.items()
]
_TREE_DEPARTURES = (
    *CONTROL_DEPARTURES[1:],
    "Eq. 6.5 is multiplied by a scale, and Eq. 6.4 counts at least one cell.",
    "An empty leaf predicts as its parent did, and an action with no samples is unknown.",
    "The fixed cells take their knownness from Eq. 6.3 and Definition 13.",
)
_FITTED_Q = {"agent": "fitted Q", "world": "MountainCar"}
_FITTED_Q_DEPARTURES = (
    "Q is linear on each leaf of the uncertainty tree; with constant leaves no exploration learned well.",
    "Eq. 6.6 is multiplied by a scale. Q starts at 0, which is optimistic here, for ε-greedy too.",
)


def _fitted_q(label: str, fixed: Settings, name: str, levels: tuple[float, float]) -> Arm:
    candidates = [{"capacity": capacity, name: level} for level in levels for capacity in (40, 100)]
    return Arm(label, learn, {**_FITTED_Q, **fixed}, candidates=candidates)


EXPERIMENTS = (
    Experiment(
        "fig-6.3",
        "MRE against fine and coarse cells in MountainCar",
        arms=_LONG_RUNS,
        comparisons=[
            beats("Coarse cells start better than fine ones.", _COARSE, _FINE, _FIRST_TWENTY),
            beats("MRE starts better than fine cells.", "MRE", _FINE, _FIRST_TWENTY),
            beats("Fine cells end better than coarse ones.", _FINE, _COARSE, _MIDDLE),
            beats("MRE ends better than coarse cells.", "MRE", _COARSE, _MIDDLE),
        ],
        displays=[Curves("MountainCar", smooth=5)],
        departures=[*_TREE_DEPARTURES, TUNED, "The curves go on to episode 300, as Figure 6.4 needs."],
    ),
    Experiment(
        "fig-6.4",
        "The same runs in three stages",
        arms=_LONG_RUNS,
        comparisons=[
            beats("Early on, MRE beats fine cells.", "MRE", _FINE, _EARLY),
            Comparison(
                "Early on, MRE is no more than 5 steps behind coarse cells.",
                Score("MRE", _EARLY),
                Score(_COARSE, _EARLY),
                above=-5,
            ),
            matches(
                "Late, MRE is within 10 steps of fine cells.", Score("MRE", _LATE), Score(_FINE, _LATE), 10
            ),
            beats("Late, MRE beats coarse cells.", "MRE", _COARSE, _LATE),
        ],
        displays=[
            Columns(
                "Mean return by episodes", {"1 to 100": _EARLY, "101 to 200": _MIDDLE, "201 to 300": _LATE}
            )
        ],
        departures=[*_TREE_DEPARTURES, TUNED],
    ),
    Experiment(
        "fig-6.5",
        "Value functions at step 1,500",
        arms=[
            Arm(label, value_snapshot, {**_ON_THE_GRID, **settings, **candidates[0]})
            for label, (settings, candidates) in _MODEL_BASED.items()
            if label != _COARSE
        ],
        comparisons=[
            beats(
                "With fine cells, more of the values are still flat at V_max.",
                _FINE,
                "MRE",
                Measure("flat share"),
            )
        ],
        displays=[Maps("Planned values", "value", "position", "velocity")],
        departures=[*_TREE_DEPARTURES, "The scale is 0.1, and the cells' ε_T is 0.5."],
    ),
    Experiment(
        "fig-6.6",
        "Three explorations for fitted Q-iteration in MountainCar",
        arms=[
            _fitted_q(_GREEDY, {"exploration": "epsilon-greedy"}, "random_share", (0.3, 0.1)),
            _fitted_q(
                _BOOLEAN, {"exploration": "boolean", "scale": 0.01, "threshold": 0.8}, "c_t", (100, 500)
            ),
            _fitted_q(_CONTINUOUS, {"exploration": "continuous", "c_t": 100}, "scale", (1e-4, 1e-3)),
        ],
        comparisons=[
            beats("Continuous knownness earns more than ε-greedy.", _CONTINUOUS, _GREEDY),
            beats("Boolean knownness earns more than ε-greedy.", _BOOLEAN, _GREEDY),
            beats("Continuous knownness learns faster than Boolean.", _CONTINUOUS, _BOOLEAN, _FIRST_TWENTY),
            matches(
                "The two end within 20 steps of each other.",
                Score(_CONTINUOUS, LAST_TEN),
                Score(_BOOLEAN, LAST_TEN),
                20,
            ),
        ],
        displays=[Curves("MountainCar", smooth=5)],
        departures=[
            *_FITTED_Q_DEPARTURES,
            TUNED,
            "There are 50 episodes, and a refit every 200 steps.",
            "The Boolean form keeps the text's threshold of 0.8, so it needs a larger scale, 0.01.",
        ],
    ),
    Experiment(
        "fig-6.7",
        "Knownness and visited states at step 1,500",
        arms=[
            Arm(
                label,
                knownness_snapshot,
                {
                    **_FITTED_Q,
                    "exploration": exploration,
                    "scale": 0.01,
                    "threshold": 0.8,
                    "replan_every": 100,
                },
            )
            for label, exploration in ((_BOOLEAN, "boolean"), (_CONTINUOUS, "continuous"))
        ],
        comparisons=[
            beats(
                "Continuous knownness has covered more of the space.",
                _CONTINUOUS,
                _BOOLEAN,
                Measure("coverage"),
            )
        ],
        displays=[Maps("Knownness of pushing right", x_label="position", y_label="velocity")],
        departures=[
            *_FITTED_Q_DEPARTURES,
            "Both use the scale 0.01 and C_T = 100. Coverage is the share of 20 × 20 cells visited.",
        ],
    ),
)
