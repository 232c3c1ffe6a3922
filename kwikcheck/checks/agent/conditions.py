"""The conditions of Nouri 2011, Theorem 22 (Li 2009, Theorem 4), and the certificates behind them."""

import math
from typing import Any

import numpy as np

from kwikcheck.agents.runner import Block, Reading, read_q_values
from kwikcheck.arrays import Floats
from kwikcheck.checks.agent.measure import ROUNDING, Measure, Series, Total
from kwikcheck.checks.agent.truth import SINGLE_PRECISION
from kwikcheck.planning.exact import policy_iteration
from kwikcheck.planning.mdp import MDP
from kwikcheck.runtime.guard import breach
from kwikcheck.runtime.watchdog import watchdog

_NUMBERS_KEPT = 2**15


class Optimism(Measure):
    """The room that optimism leaves runs from V_max down to V* − eps."""

    quantity = "V_max less the agent's value"
    needs = (*Measure.needs, "q_values")

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.reading = Reading(values=True)

    @classmethod
    def reach(cls, scenario: Any) -> float:
        truth = scenario.setting.truth
        return (
            np.inf
            if (truth.values - truth.floors[:, None]).max() > scenario.claim.slack * scenario.eps
            else 0.0
        )

    def _measure(self, block: Block) -> Series:
        assert block.values is not None
        optimal, ceilings = self.truth.values[block.stages, block.states], self.truth.ceilings[block.stages]
        rounding = self.truth.single_precision[block.stages]
        floors = optimal - self.scenario.claim.slack * self.scenario.eps - self.truth.error - rounding
        if not self.exposed:
            at_risk = (block.values < ceilings - rounding) & (floors > self.truth.floors[block.stages])
            self.exposed = bool(at_risk.any())
        return Series(np.clip(ceilings - block.values, -1e300, 1e300), ceilings - floors)


class _Exposed:
    """Reads an agent's Q-values and known set at each step, and notices when they change."""

    def __init__(self, told: dict[str, Any]) -> None:
        self._told = told
        self._last = b"", b""

    def read(self, agent: Any) -> tuple[bool, bool]:
        """Whether the Q-values, and whether the known set, differ from the last reading."""
        self.q_values = read_q_values(agent, self._told).reshape(-1, self._told["n_actions"])
        self.known = _array(agent.known(), self.q_values.shape, "known", agent.known) != 0
        before, self._last = self._last, (self.q_values.tobytes(), self.known.tobytes())
        if before[0] != self._last[0] and not np.isfinite(self.q_values).all():
            raise breach("q_values holds a value that is not finite", watchdog.step, agent.q_values)
        return before[0] != self._last[0], before[1] != self._last[1]


class Accuracy(Measure):
    """The known-state MDP is the truth on known pairs, and pays the agent's own Q-value on the others."""

    quantity = "the agent's value less its greedy policy's in the known-state MDP"
    needs = (*Measure.needs, "q_values", "known")

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.reading, self._model = Reading(hook=self._observe), _Exposed(self.scenario.told)
        self._excesses: list[float] = []

    def _observe(self, stage: int, state: int, action: int) -> None:
        if any(self._model.read(self.agent)):
            self._excess = self._model.q_values.max(axis=1) - self._greedy_values()
            self.exposed |= bool(self._model.known.any())
        self._excesses.append(self._excess[state])

    def _greedy_values(self) -> Floats:
        """Of tied actions the best counts, since the agent may break ties either way."""
        q_values, mdp, gamma = self._model.q_values, self.truth.mdp, self.scenario.told["gamma"]
        greedy = q_values == q_values.max(axis=1, keepdims=True)
        followed = self._model.known & greedy
        never_chosen = min(q_values.min(), self.truth.floors[0], 0) - 1
        rewards = np.where(followed, mdp.rewards, np.where(greedy, q_values, never_chosen))
        moves = (
            mdp.matrix.multiply(followed.reshape(-1, 1))
            if mdp.sparse
            else mdp.transitions * followed[..., None]
        )
        known_state = MDP(moves, rewards, terminating=True)
        return policy_iteration(known_state, gamma, tolerance=np.inf).values

    def _measure(self, block: Block) -> Series:
        excesses, self._excesses = np.array(self._excesses), []
        limit = self.scenario.claim.slack * self.scenario.eps + self.truth.single_precision[0]
        return Series(excesses, np.full(len(block), limit))


class Surprises(Total):
    quantity = "steps so far that followed a change of Q or left the known set"
    needs = (*Measure.needs, "q_values", "known")

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.reading, self._model = Reading(hook=self._observe), _Exposed(self.scenario.told)
        self._surprises: list[bool] = []
        self._started = self._escaped = False
        self.exposed = True

    def _observe(self, stage: int, state: int, action: int) -> None:
        # A change shows one step late. If that step was an escape, it has been counted already.
        changed = self._model.read(self.agent)[0] and self._started and not self._escaped
        self._started, self._escaped = True, not self._model.known[state, action]
        self._surprises.append(changed or self._escaped)

    def _increments(self, block: Block) -> list[bool]:
        surprises, self._surprises = self._surprises, []
        return surprises


class Certificates(Measure):
    """A plan rests on every pair's certificate, so each step checks them all."""

    quantity = "largest L1 error over certificate"
    needs = (*Measure.needs, "certificates")

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        mdp, self.reading = self.truth.mdp, Reading(hook=self._observe)
        self._shape = mdp.n_states, mdp.n_actions, mdp.n_states
        # No law is farther than this from the uniform one, so such a radius takes no learning.
        self._blind = 2 * (1 - 1 / mdp.n_states) - 2 * SINGLE_PRECISION
        self._ratios: list[Floats] = []
        # Answers are copied here and compared together, which is several times quicker than one by one.
        steps = min(_NUMBERS_KEPT // math.prod(self._shape), self.scenario.stop)
        self._laws, self._epsilons = np.empty((steps, *self._shape)), np.empty((steps, *self._shape[:2]))
        self._kept = self._compared = 0

    def _observe(self, stage: int, state: int, action: int) -> None:
        method, shape = self.agent.certificates, self._shape
        answer = method()
        if not (isinstance(answer, (tuple, list)) and len(answer) == 2):
            raise breach("certificates must return (laws, epsilons)", watchdog.step, method)
        laws = _array(answer[0], shape, "laws", method)
        epsilons = _array(answer[1], shape[:2], "epsilons", method)
        if not len(self._laws):  # too large to copy
            self._compare(l1_errors(laws, self.truth.mdp)[None], epsilons[None])
            return
        self._laws[self._kept], self._epsilons[self._kept] = laws, epsilons
        self._kept += 1
        if self._kept == len(self._laws):
            self._compare_kept()

    def _compare_kept(self) -> None:
        if kept := self._kept:
            errors = np.abs(self._laws[:kept] - self.truth.mdp.transitions) @ np.ones(self._shape[0])
            self._compare(errors, self._epsilons[:kept])

    def _compare(self, errors: Floats, epsilons: Floats) -> None:
        ratios = (errors / (epsilons + SINGLE_PRECISION)).max(axis=(1, 2))
        if (wrong := np.isnan(ratios) | (epsilons < 0).any(axis=(1, 2))).any():
            step = self._compared + int(wrong.argmax()) + 1
            raise breach("certificates returned NaN, or a negative epsilon", step, self.agent.certificates)
        self.exposed = self.exposed or bool((epsilons < self._blind).any())
        self._ratios.append(ratios)
        self._kept, self._compared = 0, self._compared + len(errors)

    def _measure(self, block: Block) -> Series:
        self._compare_kept()
        ratios, self._ratios = np.concatenate(self._ratios), []
        return Series(ratios, np.full(len(block), 1 + ROUNDING))


def l1_errors(laws: Floats, mdp: MDP) -> Floats:
    """Of each pair's estimated law. A few are taken at a time, so that no large table is made."""
    rows, truth = laws.reshape(-1, mdp.n_states), mdp.matrix
    errors, ones, stride = np.empty(len(rows)), np.ones(mdp.n_states), _NUMBERS_KEPT // mdp.n_states + 1
    for first in range(0, len(rows), stride):
        some = slice(first, first + stride)
        errors[some] = np.abs(rows[some] if mdp.sparse else rows[some] - truth[some]) @ ones
    if mdp.sparse:  # so far each true chance was taken for 0
        moves = truth.tocoo(copy=True)
        moves.sum_duplicates()
        stated = rows[moves.row, moves.col]
        errors += np.bincount(moves.row, np.abs(stated - moves.data) - np.abs(stated), len(rows))
    return errors.reshape(mdp.rewards.shape)


def _array(given: Any, shape: tuple[int, ...], what: str, method: Any) -> Floats:
    try:
        if (array := np.asarray(given, dtype=float)).shape == shape:
            return array
    except (TypeError, ValueError):
        pass
    raise breach(f"{what} must be an array of shape {shape}, not {given!r:.100}", watchdog.step, method)
