"""Any tabular learner as the model learner of an agent of the Rmax family."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from kwikcheck.agents.finite.model import Model
from kwikcheck.contracts import Learner, Spec
from kwikcheck.errors import unknown
from kwikcheck.learners.registry import LEARNERS

LearnerFactory = Callable[[Spec], Learner]


class Plugged:
    """A learner on the public contract, asked about every pair after each sample."""

    def __init__(self, spec: Spec, given: LearnerFactory | str, accuracy: float) -> None:
        factory = _learner_named(given) if isinstance(given, str) else given
        claim = getattr(factory, "claim", {})
        metric = claim.get("metric") if isinstance(claim, dict) else claim.metric
        self._to_l1, self._accuracy, self._delta = 2.0 if metric == "tv" else 1.0, accuracy, spec.delta / 4
        self._learner = factory(Spec(**vars(spec) | {"eps": accuracy / self._to_l1, "delta": self._delta}))

    def train(self, state: int, action: int, next_state: int) -> None:
        self._learner.predict(state, action, self._delta)  # the contract has a predict before each update
        self._learner.update(state, action, next_state)

    def describe(self, model: Model) -> bool:
        """Write the learner's answers into the model, and say whether any has changed."""
        before = model.transitions.copy(), model.epsilon.copy()
        for state, action in np.ndindex(model.epsilon.shape):
            answer: Any = self._learner.predict(state, action, self._delta)
            if answer is None:
                model.epsilon[state, action] = np.inf
            elif isinstance(answer, tuple) and np.ndim(answer[0]):
                model.transitions[state, action] = answer[0]
                model.epsilon[state, action] = self._to_l1 * answer[1]
            else:
                model.transitions[state, action], model.epsilon[state, action] = answer, self._accuracy
        return not (np.array_equal(before[0], model.transitions) and np.array_equal(before[1], model.epsilon))


def _learner_named(name: str) -> Any:
    if name not in LEARNERS:
        raise unknown("learner", name, LEARNERS)
    module, _, attribute = LEARNERS[name].partition(":")
    return getattr(import_module(module), attribute)
