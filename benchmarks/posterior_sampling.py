"""Three studies of posterior sampling, as Markdown tables.

python -m benchmarks.posterior_sampling [linear-quadratic] [deep-sea] [river-swim]
"""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import kwikcheck
from kwikcheck.agents.finite.dithering import EpsilonGreedy
from kwikcheck.agents.finite.ucrl2 import Ucrl2, best_expectation
from kwikcheck.agents.posterior.tabular import Psrl
from kwikcheck.checks.agent.simulate import simulate
from kwikcheck.planning.exact import optimal_gain
from kwikcheck.runtime.jit import kernel
from kwikcheck.worlds.finite.classic import deep_sea, river_swim


def row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def with_interval(runs: np.ndarray, statistic: Callable[[np.ndarray], float]) -> str:
    """The statistic of the mean over runs (the first axis), and its 95% bootstrap interval."""
    resamples = np.random.default_rng(0).integers(len(runs), size=(1000, len(runs)))
    low, high = np.quantile([statistic(runs[chosen].mean(axis=0)) for chosen in resamples], [0.025, 0.975])
    return "{:g} ({:g} to {:g})".format(
        *(float(f"{x:.3g}") for x in (statistic(runs.mean(axis=0)), low, high))
    )


def slope(x: Any, y: Any) -> float:
    return float(np.polyfit(x, np.log(y), 1)[0])


def linear_quadratic(runs: int = 16, episodes: int = 1024) -> None:
    """The exponent is fitted to the regret of each doubling of time, so early losses do not mask it."""
    dims, marks = np.array([1, 2, 4, 8]), episodes // 2 ** np.arange(5, -1, -1)
    totals = np.empty((runs, len(dims), len(marks)))
    row("dim", f"regret at T = {10 * episodes:,}", "exponent in T")
    for column, dim in enumerate(dims.tolist()):
        settings = {"dim": dim, "action_cost": 0.1}
        for run in range(runs):
            log = kwikcheck.run_psrl(
                "linear-quadratic", episodes=episodes, settings=settings, seed=[dim, run]
            )
            totals[run, column] = log.regret.cumsum()[marks - 1]
        exponent = with_interval(np.diff(totals[:, column]), partial(slope, np.log(marks[1:])))
        row(dim, with_interval(totals[:, column, -1], float), exponent)
    print("Exponent in dim:", with_interval(totals[:, :, -1], partial(slope, np.log(dims))))


def learning_time(agent: Any, size: int, seed: int, most: int = 2**21) -> float:
    """The first time, from 10 episodes on, at which the mean regret of an episode is under 90% of V*."""
    episodes = 1024
    while episodes <= most:
        window = size * max(episodes // 4096, 1)
        log = simulate(
            agent, deep_sea(size, seed), steps=size * episodes, horizon=size, seed=seed, window=window
        )
        played = log.steps / size
        learned = (log.total("gap") < 0.9 * 0.99 * played) & (played >= 10)
        if learned.any():
            return float(played[learned.argmax()])
        episodes *= 4
    return math.inf


def deep_sea_times(runs: int = 9) -> None:
    agents = {
        "PSRL": (Psrl, [4, 6, 8, 10, 12, 14, 16]),
        "ε-greedy": (partial(EpsilonGreedy, explore=0.4), [2, 3, 4, 5, 6, 7]),
    }
    for name, (agent, sizes) in agents.items():
        times = np.median(
            [[learning_time(agent, size, seed) for size in sizes] for seed in range(runs)], axis=0
        )
        row("size", *sizes)
        row(name, *(f"{time:,.0f}" for time in times))
        known = np.isfinite(times)
        for law, x in (("size^k", np.log(sizes)), ("exp(k·size)", np.array(sizes))):
            (k, _), residual, *_ = np.polyfit(x[known], np.log(times[known]), 1, full=True)
            print(f"{law}: k = {k:.2f}, rms error of the log {math.sqrt(residual[0] / known.sum()):.2f}")


class StationaryPsrl(Psrl):
    """Follows the first step's policy for the whole episode, as the paper's released code does."""

    def __init__(self, spec: Any, **settings: Any) -> None:
        super().__init__(spec, **settings)
        self.q = self.q[:1]


class EpisodicUcrl2:
    """The paper's baseline: optimistic backward induction before each episode.

    Its released code leaves the factor S out of the transitions' radius.
    """

    def __init__(self, spec: Any, factor_s: bool) -> None:
        self.spec, self.factor = spec, spec.n_states if factor_s else 1
        self.moves = np.zeros((spec.n_states, spec.n_actions, spec.n_states))
        self.paid = np.zeros(self.moves.shape[:2])
        self.end_episode()

    def act(self, state: int) -> int:
        return self.policy_table[state]

    def update(self, state: int, action: int, reward: float, next_state: int) -> None:
        self.moves[state, action, next_state] += 1
        self.paid[state, action] += reward

    def end_episode(self) -> None:
        visits = self.moves.sum(axis=2)
        seen = np.maximum(visits, 1)
        scale = math.log(2 * visits.size * (visits.sum() + 1) / self.spec.delta) / seen
        rewards = np.minimum(self.paid / seen + np.sqrt(3.5 * scale), 1)
        q = _optimistic(self.moves, visits, np.sqrt(14 * self.factor * scale), rewards, self.spec.horizon)
        self.policy_table = q.argmax(axis=1).tolist()


@kernel
def _optimistic(moves: Any, visits: Any, radii: Any, rewards: Any, horizon: int) -> Any:
    q, values = np.empty_like(rewards), np.zeros(len(rewards))
    for _ in range(horizon):
        order = np.argsort(values)
        for pair in np.ndindex(q.shape):
            q[pair] = rewards[pair] + best_expectation(moves[pair], visits[pair], radii[pair], values, order)
        for state in range(len(q)):
            values[state] = q[state].max()
    return q


def river_swim_regrets(runs: int = 20, steps: int = 10_000) -> None:
    paper = {"rewards": "normal-gamma"}
    arms = [
        ("PSRL, episodic", partial(Psrl, **paper), 20, 68.8),
        ("PSRL, episodic, stationary policy", partial(StationaryPsrl, **paper), 20, 68.8),
        ("PSRL, episodic, Beta rewards", Psrl, 20, ""),
        ("PSRL, no reset", partial(Psrl, **paper, horizon=20), None, 106),
        ("UCRL2, episodic", partial(EpisodicUcrl2, factor_s=True), 20, 1260),
        ("UCRL2, episodic, radius without S", partial(EpisodicUcrl2, factor_s=False), 20, 1260),
        ("UCRL2, no reset", Ucrl2, None, 3640),
        ("UCRL2, no reset, both radii over √S", partial(Ucrl2, scale=6**-0.5), None, 3640),
    ]
    world = river_swim()
    best = steps * optimal_gain(world.mdp).gain
    row("agent", "regret", "published")
    for name, agent, horizon, published in arms:
        logs = [simulate(agent, world, steps=steps, horizon=horizon, seed=seed) for seed in range(runs)]
        regrets = [log.total("gap")[-1] if horizon else best - log.total("reward")[-1] for log in logs]
        row(name, with_interval(np.array(regrets), float), published)


STUDIES = {"linear-quadratic": linear_quadratic, "deep-sea": deep_sea_times, "river-swim": river_swim_regrets}

if __name__ == "__main__":
    for study in sys.argv[1:] or STUDIES:
        STUDIES[study]()
