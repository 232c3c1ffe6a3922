"""Steps a second of tabular PSRL with Beta and Dirichlet(1/S) priors, in episodes of 20 steps."""

from typing import Any

from benchmarks.harness import Case, Measurement, timed

PEER = "rlberry's PSRL"
REQUIREMENTS = ["rlberry==0.5.0", "gymnasium==0.29.1", "numba"]
CASES = [
    Case("PSRL, 6 states", 10, {"n_states": 6, "n_actions": 2, "episodes": 2000}, "steps/s", True),
    Case(
        "PSRL, 100 states, 4 actions", 2, {"n_states": 100, "n_actions": 4, "episodes": 500}, "steps/s", True
    ),
]
HORIZON = 20


def tables(n_states: int, n_actions: int) -> tuple[Any, Any]:
    import numpy as np

    rng = np.random.default_rng(0)
    return rng.dirichlet(np.ones(n_states), (n_states, n_actions)), rng.random((n_states, n_actions))


def ours(n_states: int, n_actions: int, episodes: int) -> Measurement:
    from kwikcheck.agents.posterior.tabular import Psrl
    from kwikcheck.checks.agent.simulate import simulate
    from kwikcheck.worlds.finite.world import FiniteWorld

    world, steps = FiniteWorld.of(*tables(n_states, n_actions)), episodes * HORIZON
    seconds, log = timed(lambda: simulate(Psrl, world, steps=steps, horizon=HORIZON))
    return Measurement(steps / seconds, log.reward.mean())


def peer(n_states: int, n_actions: int, episodes: int) -> Measurement:
    from rlberry.agents import PSRLAgent
    from rlberry.envs.finite import FiniteMDP

    transitions, rewards = tables(n_states, n_actions)

    def mean_reward() -> float:
        agent = PSRLAgent(FiniteMDP(rewards, transitions), horizon=HORIZON, seeder=0)
        agent.fit(episodes)
        visits = (agent.N_sas - agent.scale_prior_transition).sum(axis=2)
        return float((visits * rewards).sum() / visits.sum())

    seconds, mean = timed(mean_reward)
    return Measurement(episodes * HORIZON / seconds, mean)


def agree(ours: float, peer: float) -> bool:
    """Both earn about as much while they learn."""
    return abs(ours - peer) < 0.03
