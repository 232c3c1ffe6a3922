"""Steps a second of UCBVI with a bonus of about 1/√n, in episodes of 20 steps."""

from benchmarks.harness import Case, Measurement, timed
from benchmarks.peers import psrl

PEER = "rlberry's UCBVI"
REQUIREMENTS = psrl.REQUIREMENTS
CASES = [
    Case("UCBVI, 6 states", 10, {"n_states": 6, "n_actions": 2, "episodes": 5000}, "steps/s", True),
    Case(
        "UCBVI, 100 states, 4 actions",
        2,
        {"n_states": 100, "n_actions": 4, "episodes": 2000},
        "steps/s",
        True,
    ),
]
SCALE = 1 / 2500  # the published bonus is about 2,500/√n here, and rlberry's 1/√n + (steps left)/n


def ours(n_states: int, n_actions: int, episodes: int) -> Measurement:
    from kwikcheck.agents.finite.ucbvi import Ucbvi
    from kwikcheck.checks.agent.simulate import simulate
    from kwikcheck.worlds.finite.world import FiniteWorld

    world, steps = FiniteWorld.of(*psrl.tables(n_states, n_actions)), episodes * psrl.HORIZON
    seconds, log = timed(lambda: simulate(Ucbvi, world, steps=steps, horizon=psrl.HORIZON, scale=SCALE))
    return Measurement(steps / seconds, log.reward.mean())


def peer(n_states: int, n_actions: int, episodes: int) -> Measurement:
    from rlberry.agents import UCBVIAgent
    from rlberry.envs.finite import FiniteMDP

    transitions, rewards = psrl.tables(n_states, n_actions)

    def mean_reward() -> float:
        agent = UCBVIAgent(FiniteMDP(rewards, transitions), horizon=psrl.HORIZON, seeder=0)
        agent.fit(episodes)
        return float((agent.N_sa * rewards).sum() / agent.N_sa.sum())

    seconds, mean = timed(mean_reward)
    return Measurement(episodes * psrl.HORIZON / seconds, mean)


def agree(ours: float, peer: float) -> bool:
    """The bonuses differ, so the mean rewards can only be alike. A uniform policy earns about 0.5."""
    return min(ours, peer) > 0.55 and abs(ours - peer) < 0.2
