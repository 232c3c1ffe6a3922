"""Planning and kernels: appendices B and D of the dissertation."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from kwikcheck.audit.instances import random_mdp
from kwikcheck.audit.methods import SEEDS, calculated, identity, inequality
from kwikcheck.audit.statement import Finding, Paper, Trial, Twin
from kwikcheck.planning.exact import policy_iteration

PAPER = Paper("nouri", "Nouri 2011")


def _contraction(trial: Trial, power: int, towards_optimum: bool) -> Finding:
    def sides(instance: int, n_states: int, gamma: float) -> tuple[float, float]:
        rng = np.random.default_rng(instance)
        mdp, (first, second) = random_mdp(rng, n_states), rng.normal(0, 5, (2, n_states))
        backed_up = [mdp.q_values(values, gamma).max(axis=1) for values in (first, second)]
        if towards_optimum:
            second = backed_up[1] = policy_iteration(mdp, gamma).values
        return np.abs(backed_up[0] - backed_up[1]).max(), gamma**power * np.abs(first - second).max()

    return inequality(trial, sides, instance=SEEDS, n_states=range(1, 7), gamma=(0, 0.99))


@PAPER.states(
    "eq-b.1",
    "Eq. B.1",
    "A sweep of value iteration shrinks the distance to V* by a factor γ.",
    twin=Twin("a factor γ²", power=2),
)
def _convergence(trial: Trial, power: int = 1) -> Finding:
    return _contraction(trial, power, towards_optimum=True)


@PAPER.states(
    "eq-b.2",
    "Eq. B.2",
    "The Bellman operator is a γ-contraction in the maximum norm.",
    twin=Twin("a factor γ²", power=2),
)
def _bellman_operator(trial: Trial, power: int = 1) -> Finding:
    return _contraction(trial, power, towards_optimum=False)


@PAPER.states(
    "eq-b.5",
    "Eq. B.5",
    "Rewards beyond the depth log_γ(ε(1 − γ)/R_max) add up to ε at most.",
    twin=Twin("one step less deep", depth="nouri.eq-b.5 - 1"),
)
def _truncation(trial: Trial, depth: str = "nouri.eq-b.5") -> Finding:
    return inequality(trial, f"gamma**({depth})/(1 - gamma) <= eps", gamma="(0, 1)", eps="(0, inf)")


@PAPER.states(
    "barycentric",
    "section B.2.1",
    "In a cell's own coordinates, the barycentric weights sum to 1 and give back the point.",
    twin=Twin("coordinates sorted the other way", direction=1),
)
def _barycentric(trial: Trial, direction: int = -1) -> Finding:
    def sides(instance: int, dim: int) -> tuple[float, float]:
        point = np.random.default_rng(instance).random(dim).round(1)  # rounded, for ties and faces
        order = np.argsort(direction * point)
        indices = np.concatenate([[0], np.cumsum(2**order)])
        corners = indices[:, None] >> np.arange(dim) & 1
        weights = -np.diff([1, *point[order], 0])
        return max(abs(weights.sum() - 1), -weights.min(), np.abs(weights @ corners - point).max()), 0

    return inequality(trial, sides, instance=SEEDS, dim=range(1, 9))


@PAPER.states(
    "theorem-28",
    "Theorem 28",
    "Without smoothness no algorithm can learn: where each state is new and either action may pay, an "
    "agent has a 50-50 chance at every step.",
    twin=Twin("the same action pays in every state", smooth=True),
)
def _no_smoothness(trial: Trial, smooth: bool = False) -> Finding:
    """Every state is new, and either action may pay there. An agent maps its history to an action."""
    steps = 3
    worlds = [world for world in product((0, 1), repeat=steps) if not smooth or len(set(world)) == 1]
    histories = sorted({world[:step] for world in worlds for step in range(steps)})
    agents = (
        dict(zip(histories, actions, strict=True)) for actions in product((0, 1), repeat=len(histories))
    )
    best = max(
        np.mean([agent[world[:step]] == world[step] for world in worlds for step in range(steps)])
        for agent in agents
    )
    case = f"Over {steps} steps and all {len(worlds)} worlds, the best agent's share of right actions"
    return calculated([(case, float(best), 0.5)])


def _integrates_to_one(kernel: Callable[[Any, Any, Any], Any], bounded: bool = True) -> Finding:
    """`kernel` takes sympy, a distance u ≥ 0 and the width."""
    import sympy

    u, sigma = sympy.symbols("u sigma", positive=True)
    return identity(
        2 * sympy.integrate(kernel(sympy, u, sigma), (u, 0, sigma if bounded else sympy.oo)), sympy.S.One
    )


@PAPER.states(
    "appendix-d.2",
    "appendix D.2",
    "A kernel integrates to 1, and the Gaussian kernel is exp(−u²/σ²)/(σ√(2π)).",
    "misprint",
    "nouri.appendix-d.2-corrected",
)
def _gaussian(trial: Trial) -> Finding:
    return _integrates_to_one(
        lambda s, u, sigma: s.exp(-(u**2) / sigma**2) / (sigma * s.sqrt(2 * s.pi)), bounded=False
    )


@PAPER.states(
    "appendix-d.2-corrected",
    "appendix D.2",
    "exp(−u²/σ²)/(σ√π) integrates to 1.",
    "correction",
    twin=Twin("the printed √(2π)", multiple=2),
)
def _gaussian_corrected(trial: Trial, multiple: int = 1) -> Finding:
    return _integrates_to_one(
        lambda s, u, sigma: s.exp(-(u**2) / sigma**2) / (sigma * s.sqrt(multiple * s.pi)), bounded=False
    )


@PAPER.states(
    "appendix-d.2-triangle",
    "appendix D.2",
    "A kernel integrates to 1, and the triangle kernel is σ − |u| for |u| ≤ σ.",
    "misprint",
    "nouri.appendix-d.2-triangle-corrected",
)
def _triangle(trial: Trial) -> Finding:
    return _integrates_to_one(lambda s, u, sigma: sigma - u)


@PAPER.states(
    "appendix-d.2-triangle-corrected",
    "appendix D.2",
    "(σ − |u|)/σ² integrates to 1.",
    "correction",
    twin=Twin("divided by σ, not σ²", power=1),
)
def _triangle_corrected(trial: Trial, power: int = 2) -> Finding:
    return _integrates_to_one(lambda s, u, sigma: (sigma - u) / sigma**power)


@PAPER.states(
    "appendix-d.2-uniform",
    "appendix D.2",
    "The uniform kernel 1/(2σ) integrates to 1.",
    twin=Twin("1/σ", divisor=1),
)
def _uniform(trial: Trial, divisor: int = 2) -> Finding:
    return _integrates_to_one(lambda s, u, sigma: 1 / (divisor * sigma))


@PAPER.states(
    "appendix-d.2-cosine",
    "appendix D.2",
    "The cosine kernel π/(4σ)·cos(πu/(2σ)) integrates to 1.",
    twin=Twin("π/(2σ) in front", divisor=2),
)
def _cosine(trial: Trial, divisor: int = 4) -> Finding:
    return _integrates_to_one(lambda s, u, sigma: s.pi / (divisor * sigma) * s.cos(s.pi * u / (2 * sigma)))
