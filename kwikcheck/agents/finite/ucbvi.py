"""UCBVI (Azar, Osband and Munos 2017), for episodes whose transitions do not depend on the step."""

import math
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.agents.finite.table import Choice, TableAgent, model_shape, require_positive, told
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.contracts import Spec
from kwikcheck.errors import unknown
from kwikcheck.jit import kernel
from kwikcheck.planning.mdp import Floats

_BONUSES = {"hoeffding": "ucbvi.hoeffding-bonus", "refined": "ucbvi.refined-hoeffding-bonus"}


class _Counts(NamedTuple):
    q: Floats
    moves: Floats  # (S·A, S)
    visits: Floats
    paid: Floats
    bonus: Floats
    first_bonus: float  # after n visits, the bonus is this over √n

    def learn(self, stage, state, action, reward, next_state):  # type: ignore[no-untyped-def]
        self.moves[state * self.q.shape[2] + action, next_state] += 1
        self.visits[state, action] += 1
        self.paid[state, action] += reward
        self.bonus[state, action] = self.first_bonus / math.sqrt(self.visits[state, action])
        if stage == len(self.q) - 1:
            _plan(self.q, self.moves, self.visits, self.paid, self.bonus)


@kernel
def _plan(q: Floats, moves: Floats, visits: Floats, paid: Floats, bonus: Floats) -> None:
    """Backward induction with the bonus. No value ever rises, so none passes the steps that are left."""
    horizon, n_states, n_actions = q.shape
    values, onward = np.zeros(n_states), np.empty(len(moves))
    shares = 1 / np.maximum(visits, 1)
    for stage in range(horizon - 1, -1, -1):
        np.dot(moves, values, onward)
        for state in range(n_states):
            best = 0.0
            for action in range(n_actions):
                mean = (paid[state, action] + onward[state * n_actions + action]) * shares[state, action]
                q[stage, state, action] = min(q[stage, state, action], mean + bonus[state, action])
                best = max(best, q[stage, state, action])
            values[state] = best


class Ucbvi(TableAgent):
    """The Hoeffding bonus, or the `refined` one of Drago, Mussi and Metelli 2025, times `scale`.

    The paper knows the rewards. Here they are learned: the bonus covers r + V, which is at most the horizon.
    """

    claim: dict[str, Any] = {"family": "episodic", "claim": "optimism"}

    def __init__(
        self, spec: Spec, bonus: str = "hoeffding", scale: float = 1.0, random_ties: bool = False
    ) -> None:
        horizon, shape = told(spec, "horizon", self), model_shape(spec)[:2]
        if bonus not in _BONUSES:
            raise unknown("bonus", bonus, _BONUSES)
        require_positive(scale=scale)
        memory = _Counts(
            q=np.arange(horizon, 0.0, -1)[:, None, None] * np.ones(shape),
            moves=np.zeros((math.prod(shape), spec.n_states)),
            visits=np.zeros(shape),
            paid=np.zeros(shape),
            bonus=np.full(shape, np.inf),
            first_bonus=scale * formula_of(_BONUSES[bonus]).evaluate({**vars(spec), "n": 1}),
        )
        super().__init__(spec, memory, memory.q, Choice(bool(random_ties)), memory.bonus)
