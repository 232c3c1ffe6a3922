"""UCBVI (Azar, Osband and Munos 2017), for episodes whose transitions do not depend on the step."""

import math
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.agents.finite.table import Choice, TableAgent, model_shape, require_positive, told
from kwikcheck.agents.units import in_unit_range
from kwikcheck.arrays import Floats
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.contracts import Spec
from kwikcheck.errors import unknown
from kwikcheck.runtime.jit import kernel

_BONUSES = {
    "hoeffding": "ucbvi.hoeffding-bonus",
    "refined": "ucbvi.refined-hoeffding-bonus",
    "bernstein": "ucbvi.bernstein-bonus",
}
_REWARD_SD = 0.5  # the most that a reward in [0, 1] can have


class _Bernstein(NamedTuple):
    """After n visits the bonus is (by_spread·sd + by_correction·√correction)/√n + by_range/n."""

    arrivals: Floats  # (horizon, S): the visits to each state after each stage. Empty under another bonus
    by_spread: float
    by_correction: float
    by_range: float
    burn_in: float  # a next state's share of the correction is this over its arrivals, or horizon²


class _Counts(NamedTuple):
    q: Floats
    moves: Floats  # (S·A, S)
    visits: Floats
    paid: Floats
    bonus: Floats
    first_bonus: float  # after n visits, the bonus is this over √n
    bernstein: _Bernstein

    def learn(self, stage, state, action, reward, next_state):  # type: ignore[no-untyped-def]
        self.moves[state * self.q.shape[2] + action, next_state] += 1
        self.visits[state, action] += 1
        self.paid[state, action] += reward
        self.bonus[state, action] = self.first_bonus / math.sqrt(self.visits[state, action])
        if len(self.bernstein.arrivals):
            self.bernstein.arrivals[stage, next_state] += 1
        if stage == len(self.q) - 1:
            _plan(self.q, self.moves, self.visits, self.paid, self.bonus, self.bernstein)


@kernel
def _renew_bonuses(bonus: Floats, moves: Floats, values: Floats, stage: int, terms: _Bernstein) -> None:
    """The Bernstein bonuses of one stage, given the next one's values (Azar et al. 2017, Algorithm 4)."""
    doubts = np.empty(len(values))
    for state in range(len(values)):
        doubts[state] = min(terms.burn_in / terms.arrivals[stage, state], float(len(terms.arrivals) ** 2))
    for pair in range(len(moves)):
        n = total = doubt = squares = 0.0
        for state in range(len(values)):
            n += moves[pair, state]
            total += moves[pair, state] * values[state]
            doubt += moves[pair, state] * doubts[state]
        if n > 0:
            for state in range(len(values)):
                squares += moves[pair, state] * (values[state] - total / n) ** 2
            spread = math.sqrt(squares / n) + _REWARD_SD
            slow = terms.by_spread * spread + terms.by_correction * math.sqrt(doubt / n)
            bonus[divmod(pair, bonus.shape[1])] = slow / math.sqrt(n) + terms.by_range / n


@kernel
def _plan(
    q: Floats, moves: Floats, visits: Floats, paid: Floats, bonus: Floats, bernstein: _Bernstein
) -> None:
    """Backward induction with the bonus. No value ever rises, so none passes the steps that are left."""
    horizon, n_states, n_actions = q.shape
    values, onward = np.zeros(n_states), np.empty(len(moves))
    shares = 1 / np.maximum(visits, 1)
    for stage in range(horizon - 1, -1, -1):
        np.dot(moves, values, onward)
        if len(bernstein.arrivals):
            _renew_bonuses(bonus, moves, values, stage, bernstein)
        for state in range(n_states):
            best = 0.0
            for action in range(n_actions):
                mean = (paid[state, action] + onward[state * n_actions + action]) * shares[state, action]
                q[stage, state, action] = min(q[stage, state, action], mean + bonus[state, action])
                best = max(best, q[stage, state, action])
            values[state] = best


class Ucbvi(TableAgent):
    """The `hoeffding` or `bernstein` bonus, or Drago et al. 2025's `refined` Hoeffding one, times `scale`.

    The paper knows the rewards. Here they are learned: the bonus covers r + V, which is at most the horizon,
    and whose standard deviation is at most that of V plus a half.
    """

    claim: dict[str, Any] = {"family": "episodic", "claim": "optimism"}

    def __init__(
        self, spec: Spec, bonus: str = "hoeffding", scale: float = 1.0, random_ties: bool = False
    ) -> None:
        horizon, shape = told(spec, "horizon", self), model_shape(spec)[:2]
        if bonus not in _BONUSES:
            raise unknown("bonus", bonus, _BONUSES)
        require_positive(scale=scale)

        def first_bonus(variance: float = 0.0, correction: float = 0.0) -> float:
            given = {**vars(spec), "n": 1, "variance": variance, "correction": correction}
            return scale * formula_of(_BONUSES[bonus]).evaluate(given)

        log = math.log(5 * math.prod(shape) * spec.steps / spec.delta)
        bernstein = _Bernstein(
            arrivals=np.zeros((horizon if bonus == "bernstein" else 0, spec.n_states)),
            by_spread=first_bonus(variance=1) - first_bonus(),
            by_correction=first_bonus(correction=1) - first_bonus(),
            by_range=first_bonus(),
            burn_in=(100 * spec.n_states * log) ** 2 * horizon**3 * spec.n_actions,
        )
        memory = _Counts(
            q=np.arange(horizon, 0.0, -1)[:, None, None] * np.ones(shape),
            moves=np.zeros((math.prod(shape), spec.n_states)),
            visits=np.zeros(shape),
            paid=np.zeros(shape),
            bonus=np.full(shape, np.inf),
            first_bonus=bernstein.by_range,
            bernstein=bernstein,
        )
        super().__init__(in_unit_range(spec), memory, memory.q, Choice(bool(random_ties)), memory.bonus)
