"""What the control experiments share: tuning candidates, measures, and departures from the text."""

from kwikcheck.experiments.design import Arm, Comparison, Measure, Position, Score, Settings
from kwikcheck.experiments.trials import bumbleball, learn

WHOLE_RUN, FIRST_TEN, LAST_TEN = Measure(), Measure(stop=10), Measure(start=-10)
NEAR_PUDDLE_OPTIMUM = -18.6 * 1.15  # benchmarks/control.py measures the optimum


def _kernel_sums(*rows: tuple[float, float]) -> list[Settings]:
    return [{"width": width, "threshold": threshold} for width, threshold in rows]


def _losses(*rows: tuple[float, float, float]) -> list[Settings]:
    return [{"width": width, "c_t": c_t, "known_below": known_below} for width, c_t, known_below in rows]


# By world. A quick run takes the first. CF-Rmax, FF-Rmax and DRE have the same parameters, and share a list.
KERNEL_SUM_CANDIDATES = {
    "MountainCar": _kernel_sums((0.1, 0.3), (0.1, 0.1), (0.05, 0.1), (0.15, 0.3)),
    "PuddleWorld": _kernel_sums((0.6, 0.1), (0.6, 1.0), (0.3, 0.1), (1.0, 1.0)),
}
LOSS_CANDIDATES = {
    "MountainCar": _losses((0.1, 3.0, 0.8), (0.1, 0.3, 0.8), (0.1, 3.0, 0.95), (0.3, 1.0, 0.95)),
    "PuddleWorld": _losses((0.6, 0.1, 0.95), (0.6, 0.1, 0.8), (0.3, 0.1, 0.95), (0.6, 1.0, 0.8)),
    "Bumbleball": _losses((0.1, 3.0, 0.8), (0.3, 0.3, 0.8), (0.8, 1.0, 0.8), (0.1, 0.3, 0.95)),
}

CONTROL_DEPARTURES = (
    "Knownness is heuristic: Eq. 4.4's loss on at most 20 neighbours at δ = 0.1, which is no valid bound.",
    "Models predict the change of state, scaled to the unit cube. The reward is given, and γ = 0.999.",
    "The planner backs up the predicted mean by Kuhn interpolation, not 5 samples.",
)
TUNED = "The text gives few parameters, so each rival's are tuned."
WORST_OUTPUT = "A factored pair's ε is its worst output's. Eq. 4.29's sum leaves nothing known."
SHARED_PLANNER = (
    "Every agent plans on the two variables that matter, with the others held at their centre. "
    "So this compares model learning alone."
)
BUMBLEBALL_DEPARTURES = (
    "Bumbleball was a physical robot and ours is a simulation, so only the agents' order can be compared.",
    "Agents replan every 100 steps, not 20, on a grid of 6 × 6 × 9 × 5 × 5 points.",
)
BUMBLEBALL_COLUMNS = {
    "total reward": Measure(),
    "collisions": Measure("collisions"),
    "episodes finished, %": Measure("finished"),
}


def tuned(agent: str, world: str, label: str | None = None, x: Position = None, **settings: object) -> Arm:
    candidates = KERNEL_SUM_CANDIDATES if agent == "fitted-Rmax" else LOSS_CANDIDATES
    return Arm(label or agent, learn, {"agent": agent, "world": world, **settings}, x, candidates[world])


def bumbleball_arm(agent: str) -> Arm:
    if agent == "random":
        return Arm(agent, bumbleball, {"agent": agent})
    settings = {"agent": agent, "resolution": [6, 6, 9, 5, 5], "replan_every": 100}
    return Arm(agent, bumbleball, settings, candidates=LOSS_CANDIDATES["Bumbleball"])


def on_two_variables(dim: int) -> list[int]:
    """The resolution of `SHARED_PLANNER`."""
    return [30, 30] + [1] * (dim - 2)


def beats(
    claim: str, winner: str, loser: str, measure: Measure = WHOLE_RUN, x: Position = None
) -> Comparison:
    return Comparison(claim, Score(winner, measure, x), Score(loser, measure, x), above=0)


def matches(claim: str, first: Score, second: Score, margin: float) -> Comparison:
    return Comparison(claim, first, second, above=-margin, below=margin)
