"""A scenario: a world, what the agent is told, how long it runs, and how its runs are drawn and scored."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.bounds.catalogue import lookup
from kwikcheck.bounds.reading import entries_in
from kwikcheck.checks.agent import truth
from kwikcheck.checks.agent.behaviour import Behaviour
from kwikcheck.checks.agent.claim import COMPUTED, AgentClaim
from kwikcheck.checks.agent.noise import RandomPair, random_pairs
from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.errors import UsageError
from kwikcheck.planning.exact import diameter, policy_iteration
from kwikcheck.planning.mdp import MDP, from_successors, greatest
from kwikcheck.worlds.featured import model_class
from kwikcheck.worlds.finite.shapes import MOST_DENSE
from kwikcheck.worlds.finite.world import UNIT

_NO_GAP = 1e-12  # of the range of rewards
_IN_REWARDS = {"eps": 1, "gap": 1, "v_max": 1, "inverse_gaps": -1}  # the power of a reward in each one's unit

_SETTLING_POWER = 2 / 3  # an agent that is told of a longer run may explore for longer, by such a power


class _Uncached:
    """Travels between processes without what its cached properties hold."""

    def __getstate__(self: Any) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True)
class Rebuilt(_Uncached):
    """In place of a `Sealed` world that is larger than its design. It is built wherever it is needed."""

    build: Callable[[], Any]

    @cached_property
    def value(self) -> Any:
        return self.build()


@dataclass(frozen=True)
class Setting(_Uncached):
    """A world with its discount or horizon, solved when first needed."""

    sealed: Sealed | Rebuilt
    gamma: float | None = None
    horizon: int | None = None
    design: Any = None  # what the world was built from, where a claim assumes its shape or its features

    @property
    def world(self) -> Any:
        return self.sealed.value

    @property
    def draft(self) -> Any:
        """What the search changes (see worlds.py)."""
        return self.design or self.world

    @cached_property
    def entries(self) -> int:
        return getattr(self.world, "entries", 1)

    @property
    def is_large(self) -> bool:
        return self.entries > MOST_DENSE

    def bare(self) -> "Setting":
        """Without all that can be worked out again."""
        return replace(self, sealed=replace(self.sealed) if isinstance(self.sealed, Rebuilt) else self.sealed)

    @property
    def truth(self) -> Any:
        return self._truth()

    @cached_property
    def _truth(self) -> Callable[[], Any]:
        """A large world's values are not kept here, since a task may hold dozens of settings."""
        if hasattr(self.world, "solve"):
            solved = self.world.solve(self.gamma)
            return lambda: solved
        problem = self.world.mdp, self.gamma, self.horizon, self.world.reward_range
        if self.is_large:
            return truth.recalling(*problem)
        solved = truth.solve(*problem)
        return lambda: solved

    @property
    def effective_horizon(self) -> float:
        """V_max, or for the average reward the number of states."""
        return float(
            self.horizon or (self.world.mdp.n_states if self.gamma is None else 1 / (1 - self.gamma))
        )

    @cached_property
    def coin(self) -> RandomPair | None:
        """The world's only noise, if that is one pair with two outcomes."""
        pairs = random_pairs(self.world, self.horizon, 2)
        is_alone = len(pairs) == 1 and np.count_nonzero(self.world.start) == 1
        return pairs[0] if is_alone and len(pairs[0].outcomes) == 2 else None

    @cached_property
    def diameter(self) -> float:
        """At least 1. A single state is no distance from itself, but bounds count a step for it."""
        return max(diameter(self.world.mdp), 1.0)

    @property
    def gap(self) -> float:
        """The least positive one. NaN if every action is optimal, and then a bound in it claims nothing."""
        return float(gaps.min()) if len(gaps := self._positive_gaps) else math.nan

    @property
    def inverse_gaps(self) -> float:
        return float((1 / self._positive_gaps).sum())

    @property
    def eluder_dim(self) -> float:
        return model_class.eluder_dim(self.world.structure["models"])

    @cached_property
    def _positive_gaps(self) -> Floats:
        """Of every state and action, and in an episode of every step."""
        truth = self.truth
        return np.asarray(truth.gaps[truth.gaps > 2 * truth.error + _NO_GAP * self.world.reward_span])

    @cached_property
    def provable_losses(self) -> Floats:
        """By stage and state, the most that a path of likeliest outcomes could prove (see losses.py)."""
        (likeliest, chances), rewards, gaps = self.world.mdp.likeliest, self.world.levels, self.truth.gaps
        onward = chances * np.where(self.world.noisy, np.maximum(rewards, 1 - rewards), 1.0)
        if self.gamma is not None:
            if self.world.mdp.sparse:
                moves = from_successors(likeliest[:, :, None], onward)
            else:
                moves = onward[:, :, None] * (likeliest[:, :, None] == np.arange(len(rewards)))
            path = MDP(moves, gaps[0], terminating=True)
            return policy_iteration(path, self.gamma, tolerance=np.inf).values[None]
        losses = [np.zeros(len(rewards))]
        for stage_gaps in gaps[::-1]:
            losses.append(greatest(stage_gaps + onward * losses[-1][likeliest]))
        return np.array(losses[:0:-1])

    @cached_property
    def worst_loss(self) -> float:
        """No agent's expected regret is more than this a step."""
        if self.world.adversary:
            return float(self.truth.gaps.max())
        if self.horizon:
            return float(self.world.start @ self.truth.worst_losses[0] / self.horizon)
        return float(self.truth.gain - self.world.mdp.rewards.min())


@dataclass(frozen=True)
class Tilt:
    """The shares of each kind of lean (see tilting.py). Those left empty are the starting ones."""

    aims: tuple[float, ...] = ()
    windows: tuple[float, ...] = ()  # of 1, 2, 4, ... draws
    strengths: tuple[float, ...] = ()
    exact: tuple[tuple[int, float], ...] = ()  # other windows, each with its share
    pace: float | None = None  # a lean's last step is so many times its window
    support: float = 0.0  # about how many failures it was fitted to


@dataclass(frozen=True)
class CountModel:
    """The counts of heads at which a run fails. It is empty until the agent has been probed."""

    # With one coin, pairs (n, k): a run fails if n tosses show a face at most k times (see coin.py).
    few_heads: tuple[tuple[int, int], ...] = ()
    few_tails: tuple[tuple[int, int], ...] = ()
    is_sparse: bool = False  # the pairs for other counts lie on straight lines between these
    samples: int = 0  # with several coins, those of each that the agent compares (see comparison.py)


@dataclass(frozen=True)
class Scenario(_Uncached):
    claim: AgentClaim
    setting: Setting
    eps: float
    delta: float
    steps: int = 0  # what the agent is told; 0 until a pilot has chosen
    stop: int = 0  # what is run, which may be less
    statistic: str = ""  # the name of the `Measure` that is bet on, once a pilot has chosen
    patience: int | None = None  # from this step on, a run that is not heading for its bound is abandoned
    forecast_at: int | None = None  # a pilot, and no other run, may guess the rest of a run from this step
    has_failed: bool = False  # whether a plain run of it, or of its parent, failed in a pilot
    tilt: Tilt | None = None
    model: CountModel | None = None  # if there is one, runs are drawn given that it fails
    behaviour: Behaviour | None = None  # for an offline agent; None takes each action equally often

    @cached_property
    def told(self) -> dict[str, Any]:
        setting, world = self.setting, self.setting.world
        told = {**world.told, "gamma": setting.gamma, "horizon": setting.horizon}
        told |= {"eps": self.eps, "delta": self.delta, "steps": self.steps}
        if self.claim.says("known_rewards"):
            told["rewards"] = world.mdp.rewards
        return {name: value for name, value in told.items() if value is not None}

    @property
    def can_be_steered(self) -> bool:
        """Whether there is one finite world, whose noise can be tilted or conditioned."""
        return not self.claim.prior and bool(getattr(self.setting.world, "is_random", False))

    @property
    def numbers(self) -> dict[str, float]:
        return {name: value for name, value in self.told.items() if type(value) in (int, float)}

    @cached_property
    def computed(self) -> dict[str, float]:
        """What the bound uses of the world that the agent is not told."""
        names = self.claim.formula().names if self.claim.bound else ()
        return {name: getattr(self.setting, name) for name in COMPUTED if name in names}

    @cached_property
    def bound(self) -> float:
        """Infinite where it claims nothing: it is undefined or negative, or its theorem does not apply."""
        if self.claim.bound is None or any(map(math.isnan, self.computed.values())):
            return math.inf
        setting, values = self.setting, self.numbers | self.computed
        low, high = self.claim.rewards or UNIT
        if setting.horizon:
            values |= {"v_max": (high - low) * setting.horizon, "episodes": self.steps / setting.horizon}
        elif setting.gamma is not None:
            values["v_max"] = (high - low) / (1 - setting.gamma)
        # The catalogue's entries are for rewards in [0, 1].
        unit = high - low if self.claim.rewards and entries_in(self.claim.bound) else 1.0
        values |= {name: values[name] / unit**power for name, power in _IN_REWARDS.items() if name in values}
        try:
            if not all(lookup(name).admits(values) for name in entries_in(self.claim.bound)):
                return math.inf
            value = self.claim.formula().evaluate(values)
        except UsageError:
            return math.inf
        value *= unit if self.claim.claim == "regret" else 1
        return value if value >= 0 else math.inf

    def lasting(self, length: float) -> "Scenario":
        """About `length` steps: within the claim's range, and whole episodes if that range allows."""
        (low, high), unit = self.claim.settings["steps"], self.setting.horizon or 1
        if unit > high:
            raise UsageError(f"An episode has {unit} steps, which is more than the {high} that steps allows.")
        episodes = min(max(int(length) // unit, math.ceil(low / unit)), high // unit)
        growth = max(episodes * unit / (self.stop or math.inf), 1) ** _SETTLING_POWER
        forecast_at = self.forecast_at and int(growth * self.forecast_at)
        return replace(self, steps=max(episodes * unit, low), stop=episodes * unit, forecast_at=forecast_at)

    def cut(self, length: float) -> "Scenario":
        """The same runs, stopped after about `length` steps."""
        unit = self.setting.horizon or 1
        return self if length >= self.stop else replace(self, stop=max(math.ceil(length / unit), 1) * unit)
