"""The verdict rule, for every check. A pass has to be earned: anything short of it is inconclusive."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.results.base import Verdict

SUSPICION_LEVEL = 1e-3
_CLEAR_EXCESS, _EXCESS_LEVEL = 1.25, 0.05
_FEWEST_FOR_T_TEST = 5
NEGLIGIBLE_EXCESS = 1e-4  # of what is allowed, as rounding or a root finder may leave
NEAR_END = 1.25  # a range counts as reached within this factor of its end
TOO_FEW_RUNS = "Too few runs were made to refute this claim, even if it is false. Check it with {}."
_FEWEST_SCENARIOS = 15
_REAL_RUN = 100  # steps: a search that never got this far, where the claim does, was starved


@dataclass(frozen=True)
class Findings:
    """What the rule asks of a check. A doubt is given as a sentence that says what would remove it."""

    refuted: bool = False
    untested: str | None = None  # the subject could not have failed, by the statistic that was scored
    suspect: bool = False  # see `goes_against` and `is_far_above`
    calculated: Sequence[tuple[float, float]] = ()  # failure rates that are known, each with what is allowed
    starved: str | None = None  # see `starvation`
    expected_failures: float = math.inf  # in the runs made, at a failure rate of just what is allowed
    more: str = "a larger --budget"  # how to get more runs


def decide(findings: Findings) -> tuple[Verdict, str]:
    """The verdict, and for an inconclusive one the reason."""
    if findings.refuted:
        return "refuted", ""
    suspect = (
        "Fresh runs went against the claim, but they were too few to refute it at the significance level "
        f"α. Check it with {findings.more}."
    )
    weak = (
        "The runs were too few to test so small a failure probability. If failures were exactly as "
        f"likely as the claim allows, only {findings.expected_failures:.2g} of them would be expected in "
        f"all these runs. Check it at a larger δ, or with {findings.more}."
    )
    underpowered = weak if findings.expected_failures < 1 else ""
    against = _calculated_excess(findings) or (suspect if findings.suspect else "")
    reason = against or findings.untested or findings.starved or underpowered
    return "inconclusive" if reason else "not_refuted", reason


def _calculated_excess(findings: Findings) -> str:
    """A calculation cannot refute, but one that goes against the claim forbids a pass."""
    rate, allowed = max(findings.calculated, key=lambda each: each[0] / each[1], default=(0.0, 1.0))
    if rate <= allowed * (1 + NEGLIGIBLE_EXCESS):
        return ""
    return (
        f"A calculation gives a failure probability of {rate:.6g}, where the claim allows {allowed:.6g}. "
        "Only real runs can refute a claim, and they were too few to confirm this at the significance "
        f"level α. Check it with {findings.more}."
    )


def starvation(
    *, could_refute: bool, scenarios: float, longest_run: float, claimed_steps: tuple[float, float], more: str
) -> str | None:
    """Why the budget allowed no real search, if it did not. `scenarios` is infinite once all were tried."""
    if not could_refute or scenarios < _FEWEST_SCENARIOS:
        return TOO_FEW_RUNS.format(more)
    if is_too_short(longest_run, claimed_steps):
        return (
            f"The claim is about runs of up to {claimed_steps[1]:,.0f} steps, but the longest run within "
            f"this budget had only {longest_run:,.0f}. Check it with {more}."
        )
    return None


def is_too_short(length: float, claimed: tuple[float, float]) -> bool:
    return length * NEAR_END < max(claimed[0], min(claimed[1], _REAL_RUN))


def goes_against(samples: Sequence[tuple[ArrayLike, float]]) -> bool:
    """Whether any of these (values, allowed mean) is too high by an ordinary test, at 0.1% for them all."""
    return any(
        _p_value(np.asarray(values, float), mean) < SUSPICION_LEVEL / len(samples) for values, mean in samples
    )


def is_far_above(values: ArrayLike, allowed: float, is_weighted_mean: bool) -> bool:
    """Whether the estimate that a pass would show is well over its limit, and chance does not explain that.

    Student's test cannot see an excess that rests on a few heavy runs. For a rate, Markov's inequality is
    asked as well. For a mean of weighted runs, no test is trusted to excuse it.
    """
    values = np.asarray(values, float)
    if not len(values) or values.mean() <= _CLEAR_EXCESS * allowed:
        return False
    return is_weighted_mean or bool(min(_p_value(values, allowed), allowed / values.mean()) < _EXCESS_LEVEL)


def _p_value(values: np.ndarray, allowed: float) -> float:
    """One-sided: the binomial test for values of 0 and 1, and Student's for others."""
    if not len(values) or values.mean() <= allowed * (1 + NEGLIGIBLE_EXCESS):
        return 1.0
    from scipy.special import bdtrc, stdtr

    if np.isin(values, (0, 1)).all():
        return float(bdtrc(int(values.sum()) - 1, len(values), allowed))
    if len(values) < _FEWEST_FOR_T_TEST:
        return 1.0
    error = max(float((values / allowed).std(ddof=1)) / math.sqrt(len(values)), 1e-300)
    return float(stdtr(len(values) - 1, (1 - values.mean() / allowed) / error))
