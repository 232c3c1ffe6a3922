"""What a check adds to each step of an agent that does nothing, and one very long run of a built-in agent."""

from dataclasses import replace
from typing import Any

from benchmarks.harness import Case, Measurement, timed

CLAIMS = {
    "optimism": {"family": "discounted", "claim": "optimism"},
    "pac-mdp": {"family": "discounted", "claim": "pac-mdp", "bound": "steps"},
    "regret": {"family": "episodic", "claim": "regret", "bound": "steps", "settings": {"horizon": 10}},
}
CASES = [
    *(Case(f"agent harness, {claim}", 5, {"claim": claim}, "µs a step", absolute=True) for claim in CLAIMS),
    *(
        Case(
            f"10⁸ steps of {name}, mistakes counted",
            60,
            {"claim": "pac-mdp", "built_in": name},
            absolute=True,
        )
        for name in ("rmax", "delayed-q")
    ),
]


def ours(claim: str, built_in: str | None = None) -> Measurement:
    import numpy as np

    from kwikcheck.agents.registry import AGENTS
    from kwikcheck.checks.agent.claim import resolve
    from kwikcheck.checks.agent.run import Run, statistics
    from kwikcheck.checks.agent.scenario import Scenario, Setting
    from kwikcheck.checks.engine.budget import Meter
    from kwikcheck.checks.engine.sealed import Sealed
    from kwikcheck.runtime.subject import locate
    from kwikcheck.worlds.finite.classic import river_swim

    class Idle:
        def __init__(self, spec: Any) -> None:
            self.q = np.full((spec.n_states, spec.n_actions), 99.0)

        def act(self, state: int) -> int:
            return 1

        def update(self, state: int, action: int, reward: float, next_state: int) -> None:
            pass

        def q_values(self) -> Any:
            return self.q

    factory = locate(built_in, AGENTS, "agent").load() if built_in else Idle
    setting = Setting(Sealed(river_swim()), *((None, 10) if claim == "regret" else (0.5, None)))
    scenario = Scenario(resolve({}, CLAIMS[claim]), setting, eps=0.2, delta=0.1)
    scenario = replace(scenario, statistic=statistics(scenario)[0].name)

    def run(steps: int) -> Any:
        return Run(scenario.lasting(steps), factory, 0, 0).finish(Meter())

    if built_in:
        return Measurement(timed(lambda: run(10**8), repeats=1, warm_up=lambda: run(10)).figure)
    return Measurement(1e6 * timed(lambda: run(100_000)).figure / 100_000)
