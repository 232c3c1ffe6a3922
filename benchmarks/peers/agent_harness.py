"""What a check adds to each step of an agent that does nothing, and one very long run of a built-in agent."""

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
    from kwikcheck.checks.agent.target import AgentTarget
    from kwikcheck.checks.budget import Meter

    from kwikcheck.agents.registry import AGENTS
    from kwikcheck.checks.agent import scenario
    from kwikcheck.checks.agent.claim import Problem, resolve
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

    problem = Problem(locate(built_in or Idle, AGENTS, "agent"), {}, resolve({}, CLAIMS[claim]), 30)
    setting = scenario.Setting(river_swim(), *((None, 10) if claim == "regret" else (0.5, None)))

    def run(steps: int) -> Any:
        frozen = scenario.sized(problem, setting, 0.2, 0.1, steps)
        return AgentTarget(problem).run(frozen, 0, range(1), Meter(timed=False))

    if built_in:
        return Measurement(timed(lambda: run(10**8), repeats=1, warm_up=lambda: run(10)).figure)
    return Measurement(1e6 * timed(lambda: run(100_000)).figure / 100_000)
