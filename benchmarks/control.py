"""What the continuous agents earn with their default settings: python -m benchmarks.control [SEEDS].

Each figure is the mean return of episodes 41 to 50. It exits with 1 if a goal is missed.
"""

import sys
import time
from typing import Any

import numpy as np

from kwikcheck.experiments.trials import learn
from kwikcheck.planning.continuous import corner_states
from kwikcheck.planning.generative import look_ahead
from kwikcheck.worlds.control import make_world

GAMMA = 0.999


def optimum(name: str, resolution: int, samples: int) -> float:
    """The mean return, over 5,000 starts, of the plan made from the true model on a fine grid."""
    world, rng = make_world(name), np.random.default_rng(0)
    value = corner_states(world, resolution, rng, samples).solve(GAMMA, tolerance=1e-3).value
    states, total = world.start(5000, rng), 0.0
    for _ in range(world.cap):
        if len(states) == 0:
            break
        actions = look_ahead(world, value, states, GAMMA, rng, samples).argmax(axis=1)
        states, rewards, ended = world.simulate(states, actions, rng)
        states, total = states[~ended], total + rewards.sum()
    return total / 5000


def meets(goal: float, n_seeds: int, most_seconds: float = np.inf, **settings: Any) -> bool:
    learn(0, episodes=2, **settings)  # compile
    started = time.process_time()
    returns = np.array([learn(seed, **settings)["return"] for seed in range(n_seeds)])
    seconds, last = (time.process_time() - started) / n_seeds, returns[:, 40:].mean(axis=1)
    met = last.mean() >= goal and seconds <= most_seconds
    print(
        f"{', '.join(map(str, settings.values())):26} first ten {returns[:, :10].mean():7.1f}, last ten"
        f" {last.mean():7.1f} ± {last.std(ddof=1) / np.sqrt(n_seeds):3.1f} (goal {goal:6.1f}),"
        f" {seconds:.2f} s a run{'' if met else '  MISSED'}",
        flush=True,
    )
    return bool(met)


def main(n_seeds: int = 20) -> int:
    car, puddle = optimum("MountainCar", 300, 1), optimum("PuddleWorld", 101, 20)
    print(f"optimum: MountainCar {car:.1f}, PuddleWorld {puddle:.1f}")
    met = [
        meets(-110, n_seeds, most_seconds=1, agent="CF-Rmax", world="MountainCar"),
        meets(1.15 * puddle, n_seeds, agent="CF-Rmax", world="PuddleWorld"),
        meets(1.15 * puddle, n_seeds, agent="FF-Rmax", world="PuddleWorld", n=4),
        meets(1.3 * puddle, n_seeds, agent="DRE", world="PuddleWorld", n=4),
        # Gymnasium's own threshold for MountainCar. In Acrobot, random play gets about −500.
        meets(-110, n_seeds, agent="CF-Rmax", world="MountainCar-v0"),
        meets(-200, n_seeds, agent="CF-Rmax", world="Acrobot-v1"),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
