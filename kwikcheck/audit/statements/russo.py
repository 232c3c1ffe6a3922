"""The eluder dimension for bandits."""

from collections.abc import Callable

import numpy as np

from kwikcheck.audit.classes import DOUBLINGS, dimension, doubling_inputs, widths
from kwikcheck.audit.methods import calculated
from kwikcheck.audit.statement import Finding, Paper, Trial
from kwikcheck.bounds.catalogue import formula_of

PAPER = Paper("russo", "Russo and Van Roy")
_LINES = {
    "dim": 1,
    "norm_bound": 1,
    "eps": 1,
    "feature_bound": 2.0**DOUBLINGS,
    "slope_low": 1,
    "slope_high": 1,
}
_LINES_CASE = "For θ in [0, 1] and the features 2, 4, …, 2²⁰"
_NO_NOISE = 1e-9  # a beta that admits exact fits only
_ARMS = range(2, 21)


@PAPER.states(
    "linear-dimension",
    "2014, Proposition 11",
    "The eluder dimension of linear functions does not depend on the size of the features.",
    corrected="russo.dimension-corrected",
)
def _linear(trial: Trial) -> Finding:
    return doubling_inputs(_LINES_CASE, formula_of("russo.eluder-linear")(**_LINES))


@PAPER.states(
    "glm-dimension",
    "2014, Proposition 12",
    "Nor does that of generalised linear functions.",
    corrected="russo.dimension-corrected",
)
def _generalised(trial: Trial) -> Finding:
    return doubling_inputs(_LINES_CASE, formula_of("russo.eluder-glm")(**_LINES))


@PAPER.states(
    "dimension-corrected",
    "2014, proofs of Propositions 11 and 12",
    "Both bounds hold with the size of the features inside the logarithm.",
    "correction",
)
def _with_features(trial: Trial) -> Finding:
    return doubling_inputs(
        _LINES_CASE, min(formula_of(entry)(**_LINES) for entry in ("eluder.linear", "eluder.glm"))
    )


def _expected_regret(n: int) -> float:
    """Thompson sampling tries the arms in a uniformly random order."""
    return float(np.arange(n).mean())


def _sum_of_widths(n: int) -> float:
    """The arm that pays is tried last."""
    return float(widths(np.roll(np.eye(n), -1, axis=1), _NO_NOISE, horizon=1, episodes=n).sum())


def _on_indicators(entry: str, measure: Callable[[int], float], at_least_gap: bool) -> Finding:
    """One of n arms pays 1, with no noise, and the run has n steps."""
    what, cases = measure.__name__.replace("_", " "), []
    for n in _ARMS:
        sizes = {
            "eluder_dim": dimension(np.eye(n), 1 if at_least_gap else 1 / n),
            "n_hypotheses": n,
            "steps": n,
        }
        allowed = formula_of(entry)(mean_bound=1, noise_sd=0, beta=_NO_NOISE, **sizes)
        cases.append((f"With {n} arms of which one pays 1, over {n} steps, the{what}", measure(n), allowed))
    return calculated(cases)


@PAPER.states(
    "width-sum-2013",
    "2013, Lemma 2",
    "The widths are bounded through the eluder dimension at the least gap between two functions.",
    corrected="russo.width-sum",
)
def _width_sum_2013(trial: Trial) -> Finding:
    return _on_indicators("russo.width-sum-2013", _sum_of_widths, at_least_gap=True)


@PAPER.states(
    "width-sum",
    "2014, Lemma 5",
    "The widths sum to at most 1 + d·C + 4√(d·β·T), for the dimension d at 1/T.",
    "correction",
)
def _width_sum(trial: Trial) -> Finding:
    return _on_indicators("russo.width-sum", _sum_of_widths, at_least_gap=False)


@PAPER.states(
    "regret-2013",
    "2013, Proposition 5",
    "The regret of Thompson sampling is bounded through the same dimension as in Lemma 2.",
    corrected="russo.regret",
)
def _regret_2013(trial: Trial) -> Finding:
    return _on_indicators("russo.regret-2013", _expected_regret, at_least_gap=True)


@PAPER.states(
    "regret",
    "2014, Proposition 10",
    "On a finite class its regret is at most 1 + (d + 1)·C + 8η√(2·d·ln(2|F|T)·T).",
    "correction",
)
def _regret(trial: Trial) -> Finding:
    return _on_indicators("russo.regret-finite", _expected_regret, at_least_gap=False)
