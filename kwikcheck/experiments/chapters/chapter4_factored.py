"""Section 4.2's experiments: FF-Rmax, which is given a dependency graph, against CF-Rmax."""

from kwikcheck.experiments.design import (
    Arm,
    Columns,
    Comparison,
    Curves,
    Experiment,
    Maps,
    Measure,
    Score,
    Sweep,
)
from kwikcheck.experiments.rivals import (
    BUMBLEBALL_COLUMNS,
    BUMBLEBALL_DEPARTURES,
    CONTROL_DEPARTURES,
    LAST_TEN,
    NEAR_PUDDLE_OPTIMUM,
    SHARED_PLANNER,
    TUNED,
    WORST_OUTPUT,
    beats,
    bumbleball_arm,
    matches,
    on_two_variables,
    tuned,
)
from kwikcheck.experiments.trials import knownness_map

_RIVALS = ("FF-Rmax", "CF-Rmax")
_DEPARTURES = (*CONTROL_DEPARTURES, TUNED, WORST_OUTPUT)
_CONSERVATIVE, _WRONG = "FF-Rmax, conservative graph", "FF-Rmax, wrong graph"


def _cars(agent: str, n: int, label: str | None = None, **settings: object) -> Arm:
    return tuned(agent, "MountainCar", label, n, n=n, resolution=on_two_variables(2 * n), **settings)


EXPERIMENTS = (
    Experiment(
        "fig-4.7",
        "FF-Rmax and CF-Rmax in 4-PuddleWorld",
        arms=[tuned(agent, "PuddleWorld", n=4, resolution=9) for agent in _RIVALS],
        comparisons=[
            beats("FF-Rmax earns more than CF-Rmax.", *_RIVALS),
            Comparison(
                "FF-Rmax ends within 15% of the optimum.",
                Score("FF-Rmax", LAST_TEN),
                above=NEAR_PUDDLE_OPTIMUM,
            ),
            Comparison("CF-Rmax does not.", Score("CF-Rmax", LAST_TEN), below=NEAR_PUDDLE_OPTIMUM),
        ],
        displays=[Curves("4-PuddleWorld")],
        departures=[*_DEPARTURES, "Both plan on all four variables, with 9 points an axis in place of 30."],
    ),
    Experiment(
        "fig-4.8",
        "FF-Rmax and CF-Rmax in n-PuddleWorld",
        arms=[
            tuned(agent, "PuddleWorld", x=n, n=n, resolution=on_two_variables(n))
            for agent in _RIVALS
            for n in (2, 3, 4, 5)
        ],
        comparisons=[
            beats("In 5 dimensions FF-Rmax earns more than CF-Rmax.", *_RIVALS, x=5),
            matches(
                "FF-Rmax loses under 5 an episode from 2 dimensions to 5.",
                Score("FF-Rmax", x=2),
                Score("FF-Rmax", x=5),
                5,
            ),
            Comparison(
                "CF-Rmax loses more than that.", Score("CF-Rmax", x=2), Score("CF-Rmax", x=5), above=5
            ),
            Comparison(
                "In 4 dimensions the gap is like that between the best and a random policy: over 100.",
                Score("FF-Rmax", x=4),
                Score("CF-Rmax", x=4),
                above=100,
            ),
        ],
        displays=[Sweep("n-PuddleWorld", "dimensions")],
        departures=[*_DEPARTURES, SHARED_PLANNER],
    ),
    Experiment(
        "fig-4.9",
        "The knownness of CF-Rmax and of FF-Rmax",
        arms=[
            Arm(
                agent,
                knownness_map,
                {"agent": agent, "world": "PuddleWorld", "width": 0.3, "known_below": 0.5},
            )
            for agent in reversed(_RIVALS)
        ],
        comparisons=[beats("Told that y is irrelevant, FF-Rmax knows more.", *_RIVALS, Measure("knownness"))],
        displays=[Maps("Knownness after 50 samples")],
        departures=["The samples are drawn around the centre, with deviation 0.15. C_T = 10 and ε_T = 0.5."],
    ),
    Experiment(
        "fig-4.12",
        "True, conservative and wrong graphs in n-MountainCar",
        arms=[
            *(_cars(agent, n) for agent in _RIVALS for n in (1, 2, 3)),
            *(_cars("FF-Rmax", n, _CONSERVATIVE, graph="conservative") for n in (2, 3)),
            *(_cars("FF-Rmax", n, _WRONG, graph="wrong") for n in (2, 3)),
        ],
        comparisons=[
            matches(
                "With the true graph, 3 cars cost under 15 steps more than 1.",
                Score("FF-Rmax", x=1),
                Score("FF-Rmax", x=3),
                15,
            ),
            beats("With 3 cars, the true graph beats the conservative one.", "FF-Rmax", _CONSERVATIVE, x=3),
            beats("The conservative graph still beats CF-Rmax.", _CONSERVATIVE, "CF-Rmax", x=3),
            Comparison("The wrong graph fails: it ends below −200.", Score(_WRONG, LAST_TEN, 3), below=-200),
        ],
        displays=[Sweep("n-MountainCar", "cars")],
        departures=[
            *_DEPARTURES,
            SHARED_PLANNER,
            "With one car the three graphs are the same, and run once.",
        ],
    ),
    Experiment(
        "table-4.1",
        "Bumbleball",
        arms=[bumbleball_arm(agent) for agent in ("random", "CF-Rmax", "FF-Rmax")],
        comparisons=[
            beats("FF-Rmax earns more than CF-Rmax.", *_RIVALS),
            beats("FF-Rmax has fewer collisions.", "CF-Rmax", "FF-Rmax", Measure("collisions")),
            beats("FF-Rmax finishes more of its episodes.", *_RIVALS, Measure("finished")),
            Comparison(
                "CF-Rmax is little better than random: it finishes under 20 points more of its episodes.",
                Score("CF-Rmax", Measure("finished")),
                Score("random", Measure("finished")),
                below=20,
            ),
        ],
        displays=[Columns("3,000 steps of Bumbleball", BUMBLEBALL_COLUMNS)],
        departures=[*_DEPARTURES, *BUMBLEBALL_DEPARTURES],
    ),
)
