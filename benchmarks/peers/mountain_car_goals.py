"""Goals reached in the first 50 episodes of MountainCar, by agents told nothing of it."""

from typing import Any

from benchmarks.harness import Case, Measurement

PEER = "rlberry's kernel UCBVI"
REQUIREMENTS = ["rlberry==0.5.0", "gymnasium==0.29.1", "numba"]
CASES = [Case("MountainCar, goals in 50 episodes", 45, unit="goals", higher_is_better=True, absolute=True)]

EPISODES, SEEDS = 50, range(3)


def ours() -> Measurement:
    from kwikcheck.experiments.trials import train

    runs = [train(seed, "CF-Rmax", "MountainCar-v0", episodes=EPISODES) for seed in SEEDS]
    return Measurement(sum(int(run.terminated.sum()) for run in runs) / len(runs), len(runs[0].returns))


def peer() -> Measurement:
    """In rlberry's own MountainCar, which has the same dynamics and starts, and pays 1 at the goal.

    These were the best of 12 settings tried on other seeds. Its episodes last 300 steps, and ours 200.
    """
    from rlberry.agents import RSKernelUCBVIAgent
    from rlberry.envs.classic_control import MountainCar

    reached = set()

    class Watched(MountainCar):
        def step(self, action: int) -> Any:
            outcome = super().step(action)
            if outcome[2]:
                reached.add((seed, agent.episode))
            return outcome

    for seed in SEEDS:
        agent = RSKernelUCBVIAgent(
            Watched(), gamma=1.0, horizon=300, min_dist=0.2, bonus_scale_factor=0.01, copy_env=False
        )
        agent.reseed(seed)
        agent.fit(EPISODES)
    return Measurement(len(reached) / len(SEEDS), agent.episode)


def agree(ours: int, peer: int) -> bool:
    """Both played every episode."""
    return ours == peer == EPISODES
