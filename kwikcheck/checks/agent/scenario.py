"""A scenario: a world, what the agent is told, and how long it runs. The search draws its genes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from kwikcheck.bounds.formula import Formula
from kwikcheck.checks.agent import sources, truth
from kwikcheck.checks.agent.claim import BOUNDED, AgentClaim, Problem
from kwikcheck.checks.target import Genes
from kwikcheck.errors import UsageError
from kwikcheck.planning.exact import diameter
from kwikcheck.runtime.subject import Subject
from kwikcheck.settings import ladder
from kwikcheck.worlds.finite.shapes import with_near_ties

_ORDINARY_RUN = 2000  # longer runs are drawn seldom, by the gene "stretch"
_SHORT_RUN = 250
_USUAL_HORIZON = 20
_PRIOR_DRAWS = 64


@dataclass(frozen=True)
class Setting:
    """A world with its discount or horizon, solved when first needed."""

    world: Any
    gamma: float | None = None
    horizon: int | None = None
    prior_loss: float = 1.0  # under a prior, the mean of `worst_loss` over its worlds

    @cached_property
    def truth(self) -> Any:
        if hasattr(self.world, "solve"):
            return self.world.solve(self.gamma)
        return truth.solve(self.world.mdp, self.gamma, self.horizon)

    @cached_property
    def diameter(self) -> float:
        return diameter(self.world.mdp)

    @property
    def worst_loss(self) -> float:
        """No agent's expected regret is more than this a step."""
        if self.horizon:
            return float(self.world.start @ self.truth.worst_episode / self.horizon)
        return float(self.truth.gain - self.world.mdp.rewards.min())


@dataclass(frozen=True)
class Scenario:
    setting: Setting
    eps: float
    delta: float
    steps: int  # what the agent is told
    stop: int  # what is run, which is less if the budget does not stretch to `steps`
    bound: float = math.inf
    known_rewards: bool = False
    slack: float = 1.0  # optimism and accuracy may be off by this share of eps

    @cached_property
    def told(self) -> dict[str, Any]:
        setting, world = self.setting, self.setting.world
        told = {**world.told, "gamma": setting.gamma, "horizon": setting.horizon}
        told |= {"eps": self.eps, "delta": self.delta, "steps": self.steps}
        told["rewards"] = world.mdp.rewards if self.known_rewards else None
        return {name: value for name, value in told.items() if value is not None}


def genes(problem: Problem) -> Genes:
    claim, settings = problem.claim, problem.claim.settings
    low, high = settings["steps"]
    high = max(low, min(high, problem.longest))
    top = high if low > _SHORT_RUN else min(high, _ORDINARY_RUN)
    stretches = [4**power for power in range(1, 1 + math.ceil(math.log(high / top, 4)))]
    found = sources.world_genes(problem) | {
        "steps": ladder("steps", low, top),
        "stretch": [1] * (1 + len(stretches)) + stretches,
        "eps": _from_zero("eps", *settings["eps"]),
        "delta": ladder("delta", *settings["delta"]),
    }
    if "gamma" in settings:
        low, high = settings["gamma"]
        inner = [round(1 - rest, 6) for rest in reversed(ladder("gamma", 1 - high, 1 - low))]
        found["gamma"] = [min(max(gamma, low), high) for gamma in inner]
    if "horizon" in settings:
        found["horizon"] = ladder("horizon", *settings["horizon"])
    if claim.claim not in BOUNDED:
        found["patient"] = (
            False,
            False,
            False,
            True,
        )  # whether to run on until the agent has learned something
    if claim.claim == "pac-mdp" and claim.family == "discounted" and _any_shape(problem):
        found["tie"] = (None, None, 1.05, 1.5)  # no gap is more than this many times eps
    return found


def modest(genes: Genes) -> dict[str, Any]:
    """Each gene near the low end of its range."""
    return {name: values[len(values) // 4] for name, values in genes.items()}


def _any_shape(problem: Problem) -> bool:
    """Whether worlds may be blended out of their shape: a maze, for one, would no longer be certain."""
    return sources.is_searched(problem) and "shape" not in problem.claim.settings


def _from_zero(name: str, low: float, high: float) -> list[float]:
    return ladder(name, low, high) if low or not high else [0.0, *ladder(name, high / 100, high)]


def themes(problem: Problem) -> Sequence[Mapping[str, Any]]:
    """Worlds that are hard in one way, each also where learning is soonest and where a claim is strictest."""
    worlds: list[dict[str, Any]] = [
        {"shape": "bandit", "n_states": min, "reward_noise": "bernoulli", "level": 0.7},
        {"shape": "bandit", "n_states": min, "reward_noise": "mixed", "level": 0.5, "gap": 0.5},
        {"shape": "bandit", "n_states": min, "gap": 1.0, "level": 1.0},
        {"shape": "ring", "reward_noise": "bernoulli"},
        {"shape": "cliff", "n_states": min, "gap": 1.0},
        {"shape": "jackpot", "n_states": min},
        {"shape": "jackpot", "n_states": min, "gap": 1.0, "chance": 0.02, "leave": 0.03},
        {"shape": "fork", "gap": 1.0, "level": 0.5},
        {"shape": "lock", "leave": 1.0, "level": 0.1, "reward_noise": "none"},
        {"shape": "lock", "leave": 1.0, "gap": 1.0},
        {"shape": "river"},
        {},
    ]
    # A small delta costs the agent only a logarithm, and takes the fewest runs to refute.
    soonest: dict[str, Any] = {"n_actions": min, "horizon": min, "gamma": min, "delta": min}
    longest: dict[str, Any] = {"n_actions": min, "stretch": max, "delta": min}
    if problem.claim.claim in BOUNDED:
        extremes = [{}, soonest | {"eps": _second_largest}, longest | {"horizon": min}]
        return [world | extreme for world in worlds for extreme in extremes]
    extremes = [{}, {"eps": min, "gamma": max, "horizon": max, "delta": min}, longest | {"eps": min}]
    slow_learners = worlds[0] | soonest | {"eps": max, "size": min, "patient": True}
    return [world | extreme | {"patient": False} for world in worlds for extreme in extremes] + [
        slow_learners
    ] * 2


def _second_largest(values: Sequence[float]) -> float:
    return sorted(set(values))[-2:][0]


def build(problem: Problem, values: Mapping[str, Any]) -> Scenario:
    claim = problem.claim
    continuous = claim.settings.get("world") in sources.CONTINUOUS
    world, gamma = (
        continuous_world(problem) if continuous else sources.world_for(problem, values),
        values.get("gamma"),
    )
    if values.get("tie") and values["eps"]:
        world = with_near_ties(world, values["gamma"], values["tie"] * values["eps"])
    horizon = values.get("horizon", world.horizon or _USUAL_HORIZON) if claim.family == "episodic" else None
    stretches = claim.claim in BOUNDED or values["steps"] > _SHORT_RUN  # a bound is seldom passed soon
    length = values["steps"] * (values["stretch"] if stretches else 1)
    loss = _prior_loss(claim.prior, problem.step_timeout, horizon) if claim.prior else 1.0
    return sized(problem, Setting(world, gamma, horizon, loss), values["eps"], values["delta"], length)


@lru_cache(maxsize=64)
def _prior_loss(prior: Subject, step_timeout: float, horizon: int | None) -> float:
    """An estimate. It decides whether a bound could be passed, and never that it was."""
    rng = np.random.default_rng(0)
    worlds = (sources.world_of_prior(prior, step_timeout, rng) for _ in range(_PRIOR_DRAWS))
    return float(np.mean([Setting(world, None, horizon).worst_loss for world in worlds]))


def continuous_world(problem: Problem) -> Any:
    from kwikcheck.checks.agent.continuous import gridded  # it needs Gymnasium and numba

    return gridded(problem.claim.settings["world"], problem.claim)


def sized(problem: Problem, setting: Setting, eps: float, delta: float, length: int) -> Scenario:
    """The scenario that runs for about `length` steps: whole episodes, within the range and the budget."""
    settings, unit = problem.claim.settings, setting.horizon or 1
    low, high = settings["steps"]
    wanted = max(low, min(length, high, problem.longest))
    steps = max(wanted // unit, 1) * unit
    stop = max(min(steps, problem.longest) // unit, 1) * unit
    known_rewards, slack = settings.get("known_rewards") == "true", settings.get("slack", (1.0,))[-1]
    bound = bound_at(problem.claim, setting, eps=eps, delta=delta, steps=steps)
    return Scenario(setting, eps, delta, steps, stop, bound, known_rewards, slack)


def bound_at(claim: AgentClaim, setting: Setting, **values: float) -> float:
    """Infinite where the formula has no value or a negative one, since it claims nothing there."""
    if claim.bound is None:
        return math.inf
    formula, values = _formula(claim.family, claim.bound), setting.world.told | values
    if setting.horizon:
        values |= {"horizon": setting.horizon, "v_max": setting.horizon}
        values["episodes"] = values["steps"] / setting.horizon
    elif setting.gamma is not None:
        values |= {"gamma": setting.gamma, "v_max": 1 / (1 - setting.gamma)}
    if "diameter" in formula.names:
        values["diameter"] = setting.diameter
    try:
        value = formula.evaluate(values)
    except UsageError:
        return math.inf
    return value if value >= 0 else math.inf


@lru_cache(maxsize=8)
def _formula(family: str, bound: str) -> Formula:
    return AgentClaim(family, "", bound=bound).formula()
