"""Steps a second of UCRL2 on RiverSwim, with the published radii."""

from benchmarks.harness import Case, Measurement, timed

PEER = "statisticalrl's UCRL2"
REQUIREMENTS = ["statisticalrl-learners==2.2507", "statisticalrl-environments==2.2507"]
CASES = [Case("UCRL2, RiverSwim", 20, {"steps": 300_000}, "steps/s", True)]
# For swimming right: the chances of going left, and of going left or staying.
CURRENT = [(0.0, 0.4), *[(0.05, 0.65)] * 4, (0.4, 1.0)]


def ours(steps: int) -> Measurement:
    from kwikcheck.agents.finite.ucrl2 import Ucrl2
    from kwikcheck.checks.agent.simulate import simulate
    from kwikcheck.worlds.finite.classic import river_swim

    seconds, log = timed(lambda: simulate(Ucrl2, river_swim(), steps=steps, delta=0.05))
    return Measurement(steps / seconds, log.reward.mean())


def peer(steps: int) -> Measurement:
    """The world is stepped here in plain Python, which is quicker than the peer's own environment."""
    import random

    from statisticalrl_learners.MDPs_discrete.UCRL2 import UCRL2

    def mean_reward(steps: int) -> float:
        agent, rng, state, total = UCRL2(6, 2, 0.05), random.Random(0), 0, 0.0
        agent.reset(state)
        for _ in range(steps):
            action, draw = agent.play(state), rng.random()
            swum = state - 1 + (draw >= CURRENT[state][0]) + (draw >= CURRENT[state][1])
            reward, following = (
                (float(state == 5), swum) if action else (0.005 * (state == 0), max(state - 1, 0))
            )
            agent.update(state, action, reward, following)
            state, total = following, total + reward
        return total / steps

    seconds, mean = timed(lambda: mean_reward(steps), repeats=1, warm_up=lambda: mean_reward(10))
    return Measurement(steps / seconds, mean)


def agree(ours: float, peer: float) -> bool:
    return abs(ours - peer) < 0.05
