"""KWIK learners in chapter 3 of the dissertation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kwikcheck.audit.instances import l1_error
from kwikcheck.audit.methods import tail
from kwikcheck.audit.statement import Finding, Paper, Trial
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.contracts import Spec
from kwikcheck.learners.counts import Counts
from kwikcheck.learners.kwik.abstaining import Abstaining, KwikRidge
from kwikcheck.learners.kwik.printed_linear import PrintedLinearRegression

PAPER = Paper("nouri", "Nouri 2011")
_DELTAS = (0.001, 0.5)


def _error_when_known(
    rng: np.random.Generator, size: int, n_states: int, eps: float, delta: float, pairs: int
) -> Any:
    """The worst L1 error among some pairs, each sampled up to Rmax's threshold."""
    visits = int(formula_of("weissman.samples")(n_states=n_states, eps=eps, delta=delta))
    return l1_error(rng, size * pairs, visits, n_states).reshape(size, pairs).max(axis=1)


@PAPER.states(
    "observation-8", "Observation 8", "After C visits, rounded up, a pair chosen in advance is (ε, δ)-close."
)
def _observation_8(trial: Trial) -> Finding:
    return tail(trial, _error_when_known, "eps", n_states=range(2, 9), eps=(0.05, 1), delta=_DELTAS, pairs=1)


@PAPER.states(
    "observation-8-adaptive",
    "Observation 8",
    "The same threshold serves when the query is chosen after the samples are seen.",
    "misuse",
    "nouri.observation-8",
)
def _observation_8_adaptive(trial: Trial) -> Finding:
    return tail(
        trial, _error_when_known, "eps", 40_000, n_states=2, eps=(0.05, 1), delta=(0.1, 0.3), pairs=20
    )


def _first_answer(learner: Any, state: Any, delta: float, sample: Callable[[], Any]) -> Any:
    """A KWIK learner gets no sample after it answers, so this is also every later answer."""
    while (answer := learner.predict(state, 0, delta)) is None:
        learner.update(state, 0, sample())
    return answer[0]


def _linear_error(factory: Callable[[Spec], Any]) -> Callable[..., float]:
    def error(rng: np.random.Generator, eps: float, delta: float) -> float:
        """The true weight is 0, and labels are ±1."""
        learner = factory(Spec(dim=1, out_dim=1, n_actions=1, noise_sd=1.0, norm_bound=1.0, eps=eps))
        return float(
            np.abs(_first_answer(learner, np.ones(1), delta, lambda: np.sign(rng.normal(size=1)))).sum()
        )

    return error


@PAPER.states(
    "algorithm-3",
    "Algorithm 3",
    "KWIK-LR is (ε, δ)-accurate with ε and δ themselves as its two thresholds.",
    "misprint",
    "nouri.algorithm-3-corrected",
)
def _kwik_lr(trial: Trial) -> Finding:
    return tail(trial, _linear_error(PrintedLinearRegression), "eps", 2_000, eps=0.3, delta=0.05)


@PAPER.states(
    "algorithm-3-corrected",
    "Algorithm 3",
    "Ridge regression is, if it answers when its self-normalised radius is within ε.",
    "correction",
)
def _kwik_ridge(trial: Trial) -> Finding:
    return tail(trial, _linear_error(KwikRidge), "eps", 2_000, eps=0.9, delta=0.3)


class _RareLiar:
    """Valid at each step: it lies after one pattern of chance 1/128, and gives Hoeffding the rest of δ."""

    def __init__(self, spec: Spec) -> None:
        self.tosses = ""

    def predict(self, state: int, action: int, delta: float) -> tuple[Any, float]:
        n = len(self.tosses)
        if self.tosses.endswith("1111000"):
            return np.array([0.0, 1.0]), 0.0
        mean = self.tosses.count("1") / max(n, 1)
        return np.array([1 - mean, mean]), 2 * formula_of("hoeffding.radius")(
            n=n, delta=delta - 1 / 128
        ) if n else 2

    def update(self, state: int, action: int, next_state: int) -> None:
        self.tosses += str(next_state)


def _frozen_error(factory: Callable[[Spec], Any]) -> Callable[..., float]:
    def error(rng: np.random.Generator, eps: float, delta: float) -> float:
        wrapped = Abstaining(Spec(n_states=2, n_actions=1, eps=eps), factory)
        return float(np.abs(_first_answer(wrapped, 0, delta, lambda: int(rng.random() < 0.5)) - 0.5).sum())

    return error


@PAPER.states(
    "proposition-11",
    "Proposition 11",
    "A learner that is valid at each step becomes a KWIK learner by abstaining where it states more than ε.",
    corrected="nouri.proposition-11-corrected",
)
def _proposition_11(trial: Trial) -> Finding:
    return tail(trial, _frozen_error(_RareLiar), "eps", 2_000, eps=0.1, delta=0.05)


@PAPER.states(
    "proposition-11-corrected",
    "Proposition 11",
    "The same, for a learner that is valid over whole runs.",
    "correction",
)
def _proposition_11_corrected(trial: Trial) -> Finding:
    return tail(trial, _frozen_error(Counts), "eps", 4_000, eps=0.6, delta=0.3)
