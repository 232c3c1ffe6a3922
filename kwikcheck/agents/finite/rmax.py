"""The Rmax family: one agent, into which a learner and a rule of optimism are plugged."""

import math
from typing import Any

import numpy as np

from kwikcheck.agents.finite.model import CountedModel, Factors, Model, Schedule, Tally, learn_reward, plan
from kwikcheck.agents.finite.plugged import LearnerFactory, Plugged
from kwikcheck.agents.finite.schedules import NEVER, once, renewal_counts, reward_bonuses, smoothed_counts
from kwikcheck.agents.finite.table import Choice, TableAgent, model_shape, require_positive, told
from kwikcheck.agents.optimism import PRINTED, RULES
from kwikcheck.agents.units import in_unit_range
from kwikcheck.arrays import Floats
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError, unknown

_OPTIMISM = {"family": "discounted", "claim": "optimism"}
_OPTIMISM_GIVEN_REWARDS = _OPTIMISM | {"settings": {"known_rewards": True}}


class ModelAgent(TableAgent):
    """Plans on an optimistic model, and acts greedily.

    `learner` is a schedule for compiled counts, or any tabular learner (or its name) that keeps the
    learner contract. `reward_schedule` is used unless the spec gives `rewards`.
    """

    def __init__(
        self,
        spec: Spec,
        learner: Schedule | LearnerFactory | str,
        rule: str,
        known_below: float,
        reward_schedule: Schedule,
        *,
        factored: bool = False,
        random_ties: bool = False,
    ) -> None:
        if rule not in RULES:
            raise unknown("rule of optimism", rule, RULES)
        spec = in_unit_range(spec)
        model = self.model = _blank_model(spec, RULES[rule], known_below)
        self._pay = Tally.empty(model.epsilon.size, 1, NEVER if hasattr(spec, "rewards") else reward_schedule)
        memory = None
        if isinstance(learner, Schedule):
            factors = _factors(spec, learner, factored)
            moves = Tally.empty(len(factors.laws), factors.laws.shape[1], learner)
            memory = CountedModel(model, factors, moves, self._pay)
        else:
            self.compiled, self._learner = False, Plugged(spec, learner, known_below)
            self._learner.describe(model)
        plan(model)
        super().__init__(spec, memory, model.q, Choice(bool(random_ties)), model.epsilon, model.knownness)

    def update(self, state: int, action: int, reward: float, next_state: int) -> None:
        if self.memory is not None:
            super().update(state, action, reward, next_state)
            return
        model = self.model
        training = model.rule == PRINTED or model.epsilon[state, action] > model.known_below
        changed = learn_reward(model.rewards, self._pay, state, action, self.units.to_unit(float(reward)))
        if training:
            self._learner.train(state, action, next_state)
            changed |= self._learner.describe(model)
        if changed:
            plan(model)

    def known(self) -> Any:
        return self.model.epsilon <= self.model.known_below

    def certificates(self) -> tuple[Floats, Floats]:
        return self.model.transitions, self.model.epsilon


class Rmax(ModelAgent):
    """Brafman and Tennenholtz 2002. A pair is known after `m` visits; the default makes its bound hold."""

    claim: dict[str, Any] = _OPTIMISM

    def __init__(self, spec: Spec, m: int | None = None, random_ties: bool = False) -> None:
        spec = _discounted(spec, self)
        m = _visits(m, "rmax.samples", spec)
        share = spec.delta / (4 * spec.n_states * spec.n_actions)
        radius = formula_of("weissman.radius")(n=m, n_states=max(spec.n_states, 2), delta=share)
        super().__init__(spec, once(m, radius), "threshold", radius, once(m, 0.0), random_ties=random_ties)


class FactoredRmax(ModelAgent):
    """Guestrin et al. 2002. Each factor is known after `m` samples with the same values of its parents."""

    claim = _OPTIMISM | {"settings": {"known_rewards": True, "world": "factored"}}

    def __init__(self, spec: Spec, m: int | None = None, random_ties: bool = False) -> None:
        spec = _discounted(spec, self)
        sizes = told(spec, "factor_sizes", self)
        cells = sum(math.prod(sizes[p] for p in parents) for each in spec.parents for parents in each)
        each = {"n_states": max(*sizes, 2), "delta": spec.delta / (4 * cells)}
        accuracy = _for_spec("kwik-rmax.accuracy", spec) / len(sizes)
        m = _visits(m, "weissman.samples", spec, eps=min(accuracy, 1.0), **each)
        radius = formula_of("weissman.radius")(n=m, **each)
        known_below = len(sizes) * radius * (1 + 1e-12)
        rewards = once(m, 0.0)
        super().__init__(
            spec, once(m, radius), "threshold", known_below, rewards, factored=True, random_ties=random_ties
        )


class KwikRmax(ModelAgent):
    """Li 2009, Theorem 21. A pair is known once `learner` answers within `known_below` in L1."""

    claim = _OPTIMISM

    def __init__(
        self,
        spec: Spec,
        learner: LearnerFactory | str = "dice",
        known_below: float | None = None,
        random_ties: bool = False,
    ) -> None:
        spec = _discounted(spec, self)
        known_below = _for_spec("kwik-rmax.accuracy", spec) if known_below is None else known_below
        require_positive(known_below=known_below)
        rewards = reward_bonuses(spec)
        super().__init__(spec, learner, "threshold", min(known_below, 1.0), rewards, random_ties=random_ties)


class CkwikRmax(ModelAgent):
    """Nouri 2011, Algorithm 4, with the corrected backup. It stops learning a pair below `known_below`.

    The default learner adds `smoothing`·√n uniform pseudo-counts to n samples. At 1 that is the minimax
    estimate of a multinomial (Trybuła 1958); at 0, the empirical frequency.
    """

    claim = _OPTIMISM_GIVEN_REWARDS
    rule, accuracy = "corrected", "ckwik-rmax.accuracy"

    def __init__(
        self,
        spec: Spec,
        learner: LearnerFactory | str | None = None,
        known_below: float | None = None,
        smoothing: float = 1.0,
        random_ties: bool = True,
    ) -> None:
        spec = _discounted(spec, self)
        known_below = _for_spec(self.accuracy, spec) if known_below is None else known_below
        require_positive(known_below=known_below)
        if not smoothing >= 0:
            raise UsageError(f"smoothing cannot be negative, as {smoothing} is.")
        last = 0.0 if self.rule == "printed" else known_below
        counts = learner or smoothed_counts(spec.n_states, spec.n_actions, spec.delta, smoothing, last)
        super().__init__(spec, counts, self.rule, known_below, reward_bonuses(spec), random_ties=random_ties)


class PrintedCkwikRmax(CkwikRmax):
    """Algorithm 4 with Eq. 3.12 and Eq. A.1 as printed. It is not optimistic."""

    rule, accuracy = "printed", "nouri.eq-a.1"


class MbieEb(ModelAgent):
    """Strehl and Littman 2008: the empirical model of the first `m` samples, with a bonus of β/√n."""

    claim = _OPTIMISM

    def __init__(
        self, spec: Spec, m: int | None = None, scale: float = 1.0, random_ties: bool = False
    ) -> None:
        spec = _discounted(spec, self)
        m = spec.steps if m is None else m
        require_positive(m=m, scale=scale)
        counts = renewal_counts()[renewal_counts() <= m]
        bonus = scale * _for_spec("mbie-eb.bonus", spec, n=1, m=m) / np.sqrt(counts)
        radii = smoothed_counts(spec.n_states, spec.n_actions, spec.delta, 0.0, 0.0).radii[: len(counts)]
        unrewarded = Spec(**{name: value for name, value in vars(spec).items() if name != "rewards"})
        moves, rewards = (Schedule(counts, each, 0 * each) for each in (radii, bonus))
        super().__init__(unrewarded, moves, "threshold", 2.0, rewards, random_ties=random_ties)


def _discounted(spec: Spec, agent: ModelAgent) -> Spec:
    told(spec, "gamma", agent)
    return in_unit_range(spec)


def _blank_model(spec: Spec, rule: int, known_below: float) -> Model:
    shape, gamma = model_shape(spec), float(spec.gamma)
    return Model(
        transitions=np.full(shape, 1 / spec.n_states),
        epsilon=np.full(shape[:2], np.inf),
        rewards=np.array(getattr(spec, "rewards", np.ones(shape[:2])), dtype=np.float64),
        knownness=np.zeros(shape[:2]),
        q=np.full((1, *shape[:2]), 1 / (1 - gamma)),
        values=np.full(spec.n_states, 1 / (1 - gamma)),
        rule=rule,
        known_below=float(known_below),
        gamma=gamma,
        residual=spec.eps * (1 - gamma) ** 2 / 20,  # Li 2009, Eq. 7.2
    )


def _factors(spec: Spec, schedule: Schedule, factored: bool) -> Factors:
    sizes = spec.factor_sizes if factored else [spec.n_states]
    parents = spec.parents if factored else [[[0]]] * spec.n_actions
    outcomes = np.unravel_index(np.arange(spec.n_states), sizes)
    cells = np.empty((spec.n_states, spec.n_actions, len(sizes)), dtype=np.int64)
    n_cells = 0
    for action, factor in np.ndindex(cells.shape[1:]):
        own = parents[action][factor]
        shape = [sizes[parent] for parent in own]
        cells[:, action, factor] = n_cells + np.ravel_multi_index([outcomes[parent] for parent in own], shape)
        n_cells += math.prod(shape)
    laws = np.full((n_cells, max(sizes)), 1 / max(sizes))
    return Factors(cells, np.stack(outcomes, axis=1), schedule.smoothing, laws, np.full(n_cells, np.inf))


def _for_spec(entry: str, spec: Spec, **values: float) -> float:
    return formula_of(entry).evaluate({**vars(spec), "v_max": 1 / (1 - spec.gamma), **values})


def _visits(m: int | None, entry: str, spec: Spec, **values: float) -> int:
    visits = _for_spec(entry, spec, **values) if m is None else m
    require_positive(m=visits)
    return math.ceil(min(visits, 2**62))
