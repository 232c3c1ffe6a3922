"""Section 5.6's online experiments: DRE, which learns each output's subspace, against its rivals."""

from dataclasses import replace

from kwikcheck.experiments.design import (
    Arm,
    Columns,
    Comparison,
    Curves,
    Experiment,
    Measure,
    Score,
    Settings,
    Sweep,
)
from kwikcheck.experiments.rivals import (
    BUMBLEBALL_COLUMNS,
    BUMBLEBALL_DEPARTURES,
    CONTROL_DEPARTURES,
    LAST_TEN,
    LOSS_CANDIDATES,
    SHARED_PLANNER,
    TUNED,
    WORST_OUTPUT,
    beats,
    bumbleball_arm,
    matches,
    on_two_variables,
    tuned,
)
from kwikcheck.experiments.trials import learn

_DRE_DEPARTURES = (
    *CONTROL_DEPARTURES,
    WORST_OUTPUT,
    "DRE relearns a metric when an action's samples have tripled, from at most 150 of them. "
    "It chooses the rank from the data, and scales the metric to stretch no direction.",
)
_BEST_CMAC, _RIGHT, _WRONG = "best tiling", "FF-Rmax, true graph", "FF-Rmax, wrong graph"
_TILES = (5, 3, 2, 1)
# Kernel sums shrink with the dimension. The thresholds that suit one car would leave nothing known of three.
_SUMS_IN_SIX_DIMENSIONS = [
    {"width": width, "threshold": threshold}
    for width, threshold in ((0.15, 0.01), (0.15, 0.001), (0.1, 0.0001), (0.2, 0.01))
]

# Each world's settings, and those of DRE's planner there.
_SEVEN_WORLDS: dict[str, tuple[Settings, Settings]] = {
    **{
        f"{n}-{world}": ({"world": world, "n": n}, {"resolution": on_two_variables(n * variables_each)})
        for world, sizes, variables_each in (("MountainCar", (1, 2, 3), 2), ("PuddleWorld", (2, 3, 4), 1))
        for n in sizes
    },
    "Acrobot": ({"world": "Acrobot-v1", "episodes": 20}, {"resolution": 4, "replan_every": 500}),
}


def _cmac_and_dre(name: str, world: Settings, planner: Settings) -> list[Arm]:
    cmac = {"agent": "CMAC", **world}
    return [
        Arm("DRE", learn, {"agent": "DRE", **world, **planner}, name),
        Arm(_BEST_CMAC, learn, cmac, name, [{"tiles": tiles} for tiles in _TILES]),
        *(Arm(f"tiles = {tiles}", learn, {**cmac, "tiles": tiles}, name) for tiles in _TILES),
    ]


def _cars(agent: str, n: int) -> Arm:
    return tuned(agent, "MountainCar", f"{agent}, {n}-MountainCar", n=n, resolution=on_two_variables(2 * n))


def _warped(label: str, **settings: str) -> Arm:
    world = {"world": "WarpedWorld", "n": 3, "resolution": 12}
    return Arm(label, learn, {**world, **settings}, candidates=LOSS_CANDIDATES["PuddleWorld"])


EXPERIMENTS = (
    Experiment(
        "fig-5.6",
        "DRE, CF-Rmax and fitted-Rmax in n-PuddleWorld",
        arms=[
            tuned(agent, "PuddleWorld", x=n, n=n, resolution=on_two_variables(n))
            for agent in ("DRE", "CF-Rmax", "fitted-Rmax")
            for n in (2, 3, 4, 5)
        ],
        comparisons=[
            comparison
            for rival in ("CF-Rmax", "fitted-Rmax")
            for comparison in (
                beats(f"In 5 dimensions DRE earns more than {rival}.", "DRE", rival, x=5),
                Comparison(
                    f"{rival} does badly there: it loses over 20 an episode, a whole good episode's cost.",
                    Score(rival, x=2),
                    Score(rival, x=5),
                    above=20,
                ),
            )
        ],
        displays=[Sweep("n-PuddleWorld", "dimensions")],
        departures=[
            *_DRE_DEPARTURES,
            TUNED,
            SHARED_PLANNER,
            "Away from the walls PuddleWorld's change of state is constant. A wide kernel then learns it in "
            "any dimension, which would not be so of the next state.",
        ],
    ),
    Experiment(
        "fig-5.8",
        "DRE and fitted-Rmax in 1- and 3-MountainCar",
        arms=[
            _cars("DRE", 1),
            _cars("DRE", 3),
            _cars("fitted-Rmax", 1),
            replace(_cars("fitted-Rmax", 3), candidates=_SUMS_IN_SIX_DIMENSIONS),
        ],
        comparisons=[
            matches(
                "With 1 car the two are within 15 steps of each other.",
                Score("DRE, 1-MountainCar"),
                Score("fitted-Rmax, 1-MountainCar"),
                15,
            ),
            Comparison(
                "With 3 cars fitted-Rmax fails: it ends below −200.",
                Score("fitted-Rmax, 3-MountainCar", LAST_TEN),
                below=-200,
            ),
            Comparison(
                "DRE loses under 15 steps from 1 car to 3.",
                Score("DRE, 1-MountainCar"),
                Score("DRE, 3-MountainCar"),
                below=15,
            ),
        ],
        displays=[Curves("n-MountainCar", smooth=5)],
        departures=[*_DRE_DEPARTURES, TUNED, SHARED_PLANNER],
    ),
    Experiment(
        "fig-5.9",
        "DRE with one setting against Q-learning with four tilings",
        arms=[arm for name, settings in _SEVEN_WORLDS.items() for arm in _cmac_and_dre(name, *settings)],
        comparisons=[
            *(
                beats(
                    f"In Acrobot 3 tiles are best: they beat {n}.", "tiles = 3", f"tiles = {n}", x="Acrobot"
                )
                for n in (5, 2, 1)
            ),
            beats("In 3-MountainCar another tiling beats 3.", _BEST_CMAC, "tiles = 3", x="3-MountainCar"),
            *(beats(f"DRE beats the best tiling in {x}.", "DRE", _BEST_CMAC, x=x) for x in _SEVEN_WORLDS),
        ],
        displays=[Sweep("Seven worlds", "world")],
        departures=[
            *_DRE_DEPARTURES,
            "As in the text, DRE is not tuned. Each world's best tiling is chosen on the tuning seeds.",
            "Outside Acrobot, DRE is given the reward and plans on the two variables that matter. "
            "Q-learning is given neither, so this favours DRE.",
            "Acrobot is Gymnasium's, for 20 episodes. There DRE learns the reward, and replans every "
            "500 steps on only 4 points an axis, to save time. That favours Q-learning.",
        ],
    ),
    Experiment(
        "fig-5.10",
        "DRE and FF-Rmax in 3-WarpedWorld",
        arms=[
            _warped("DRE", agent="DRE"),
            _warped(_RIGHT, agent="FF-Rmax"),
            _warped(_WRONG, agent="FF-Rmax", graph="diagonal"),
        ],
        comparisons=[
            Comparison("The wrong graph fails: it ends below −200.", Score(_WRONG, LAST_TEN), below=-200),
            beats("DRE earns more than FF-Rmax with the true graph.", "DRE", _RIGHT),
            Comparison(
                "Even the true graph learns no good behaviour: it ends over 20 below DRE.",
                Score("DRE", LAST_TEN),
                Score(_RIGHT, LAST_TEN),
                above=20,
            ),
        ],
        displays=[Curves("3-WarpedWorld", smooth=5)],
        departures=[
            *_DRE_DEPARTURES,
            TUNED,
            "The printed map sends every state to near 0. Ours moves by ±C·s along the action's axis.",
            "All plan on the three variables, with 12 points an axis in place of 30.",
        ],
    ),
    Experiment(
        "table-5.1",
        "DRE in Bumbleball",
        arms=[bumbleball_arm(agent) for agent in ("random", "CF-Rmax", "FF-Rmax", "DRE")],
        comparisons=[
            beats("FF-Rmax, which is given the graph, earns more than DRE.", "FF-Rmax", "DRE"),
            beats("DRE earns more than CF-Rmax.", "DRE", "CF-Rmax"),
            beats("DRE has fewer collisions than CF-Rmax.", "CF-Rmax", "DRE", Measure("collisions")),
            beats("DRE finishes more of its episodes than CF-Rmax.", "DRE", "CF-Rmax", Measure("finished")),
        ],
        displays=[Columns("3,000 steps of Bumbleball", BUMBLEBALL_COLUMNS)],
        departures=[*_DRE_DEPARTURES, TUNED, *BUMBLEBALL_DEPARTURES],
    ),
)
