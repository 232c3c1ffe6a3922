"""What a learner and an agent must offer, what they are told, and what a claim is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, Literal, Protocol

Metric = Literal["l1", "tv", "l2", "l2-squared", "linf"]
Scope = Literal["step", "run"]
Inputs = Literal["adaptive", "fixed"]
LearnerProtocol = Literal["ckwik", "kwik"]


class Spec(SimpleNamespace):
    """What a learner or agent is told about its world: `n_actions`, `delta`, `steps`, `rng` and more."""


class Learner(Protocol):
    """An online predictor that states its own error. Built by any callable that takes a `Spec`."""

    def predict(self, state: Any, action: int, delta: float) -> tuple[Any, float] | None:
        """(estimate, epsilon), or None to abstain."""

    def update(self, state: Any, action: int, next_state: Any) -> None: ...


class Agent(Protocol):
    """An explorer. `end_episode()`, `policy(state)` and `q_values()` are optional."""

    def act(self, state: Any) -> int: ...

    def update(self, state: Any, action: int, reward: float, next_state: Any) -> None: ...


@dataclass(frozen=True)
class Claim:
    """A learner's guarantee. A learner declares one, or a dict of the same keys, as its `claim`."""

    family: Any  # a built-in family's name, "module:NAME", or a simulator
    metric: Metric | None = None
    scope: Scope = "step"
    inputs: Inputs = "adaptive"
    protocol: LearnerProtocol = "ckwik"
    bound: str | None = None  # a formula in eps, delta and the spec's names, or a catalogue entry's name
    delta: float | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # a value or a (low, high) range for each name
    heuristic: bool = False  # nobody promised this; it is checked all the same, and labelled
