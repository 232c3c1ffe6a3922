"""Gymnasium's toy-text environments, read from the transition tables that they publish."""

import copy
import math
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers

from kwikcheck.errors import UsageError
from kwikcheck.worlds.finite.world import FiniteWorld

# These change no move and no reward. A time limit is one of them, since a check sets its own horizon.
_PASSIVE_WRAPPERS = (
    wrappers.PassiveEnvChecker,
    wrappers.OrderEnforcing,
    wrappers.TimeLimit,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.HumanRendering,
)
_REWARD_WRAPPERS = (wrappers.TransformReward, wrappers.ClipReward)
_TRIAL_STEPS = 2000


def from_gymnasium(environment: Any, **options: Any) -> FiniteWorld:
    """The world of an environment, or of its id. Termination leads to one more state, which absorbs."""
    if isinstance(environment, str):
        try:
            environment = gymnasium.make(environment, **options)
        except gymnasium.error.Error as error:
            raise UsageError(f"Gymnasium cannot make {environment!r}: {error}") from error
    elif options:
        raise UsageError(
            f"{', '.join(options)} can be given with an id, not with an environment already made."
        )
    inner = environment.unwrapped
    name = inner.spec.id if inner.spec else type(inner).__name__
    if not (hasattr(inner, "P") and hasattr(inner, "initial_state_distrib")):
        raise UsageError(
            f"{name} has no transition table `P` and `initial_state_distrib`, so no exact values."
        )
    _require_faithful_table(inner, name)
    paid = _reward_rule(environment)
    ended, n_actions = len(inner.P), len(inner.P[0])
    transitions, rewards = np.zeros((ended + 1, n_actions, ended + 1)), np.zeros((ended + 1, n_actions))
    transitions[ended, :, ended] = 1.0
    for state, action in np.ndindex(ended, n_actions):
        for chance, successor, reward, terminated in inner.P[state][action]:
            transitions[state, action, ended if terminated else successor] += chance
            rewards[state, action] += chance * paid(reward)
    shift, scale = min(0.0, float(rewards.min())), max(1.0, float(np.ptp(rewards)))
    start = np.append(inner.initial_state_distrib, 0.0)
    return FiniteWorld.of(
        transitions, (rewards - shift) / scale, start, name=name, reward_scale=scale, reward_shift=shift
    )


def _reward_rule(environment: Any) -> Callable[[float], float]:
    """What the wrappers make of a reward in the table. Any wrapper that could do more is refused."""
    if environment is environment.unwrapped:
        return float
    inside, kind = _reward_rule(environment.env), type(environment)
    if kind in _PASSIVE_WRAPPERS:  # not a subclass of one, which could do anything
        return inside
    if kind not in _REWARD_WRAPPERS:
        raise UsageError(
            f"The table `P` does not show what the wrapper {kind.__name__} does. "
            "Remove it, or give the world as (transitions, rewards, start)."
        )
    seen: dict[float, float] = {}

    def paid(reward: float) -> float:
        given = inside(reward)
        for outcome in (float(environment.reward(given)) for _ in range(2)):
            if seen.setdefault(given, outcome) != outcome:
                raise UsageError(
                    f"{kind.__name__} must always make the same reward of {given:g}, "
                    f"but gave {seen[given]:g} and then {outcome:g}."
                )
        return seen[given]

    return paid


def _require_faithful_table(inner: Any, name: str) -> None:
    if getattr(inner, "fickle_passenger", False):
        raise UsageError(
            f"With fickle_passenger, {name} changes destination in a way that neither its state nor its "
            "table `P` shows, so there are no exact values."
        )
    if isinstance(inner, gymnasium.Env) and not all(
        method.__module__.startswith("gymnasium.") for method in (inner.step, inner.reset)
    ):
        _walk_at_random(copy.deepcopy(inner), name)


def _walk_at_random(inner: Any, name: str) -> None:
    """Refuse a `step` or `reset` of the user's own that does what the tables call impossible."""
    over, state = True, 0
    for step, action in enumerate(
        np.random.default_rng(0).integers(len(inner.P[0]), size=_TRIAL_STEPS).tolist()
    ):
        if over:
            state, _ = inner.reset(seed=step)
            if not inner.initial_state_distrib[state]:
                raise UsageError(f"{name} started in state {state}, which `initial_state_distrib` rules out.")
        following, reward, terminated, truncated, _ = inner.step(action)
        if not any(
            chance
            and (successor, ends) == (following, terminated)
            and math.isclose(listed, reward, rel_tol=1e-6)
            for chance, successor, listed, ends in inner.P[state][action]
        ):
            raise UsageError(
                f"{name} went from state {state} by action {action} to state {following} "
                f"with reward {reward}, which its table `P` rules out. Exact values need a true table."
            )
        state, over = following, terminated or truncated
