"""The verdict rule, for every check. A pass has to be earned: anything short of it is inconclusive."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kwikcheck.results.base import Verdict

SUSPICION_LEVEL = 1e-3
_FEWEST_FOR_T_TEST = 5
_ROUNDING = 1e-4  # of a mean that is calculated to equal what is allowed


@dataclass(frozen=True)
class Findings:
    """What the rule asks of a check. A doubt is given as a sentence that says what would remove it."""

    refuted: bool = False
    untested: str | None = None  # the subject could not have failed, by the statistic that was scored
    suspect: bool = False  # see `goes_against`
    starved: str | None = None  # the budget allowed no real search, or too few runs for any refutation
    expected_failures: float = math.inf  # in the runs made, at a failure rate of just what is allowed
    more: str = "a larger --budget"  # how to get more runs


def decide(findings: Findings) -> tuple[Verdict, str]:
    """The verdict, and for an inconclusive one the reason."""
    if findings.refuted:
        return "refuted", ""
    suspect = (
        "Fresh runs went against the claim, but were too few to confirm that at α. "
        f"Check it with {findings.more}."
    )
    weak = (
        "The runs were too few to test so small a failure probability: at just the rate claimed, "
        f"{findings.expected_failures:.2g} failures were to be expected. "
        f"Check it at a larger δ, or with {findings.more}."
    )
    underpowered = weak if findings.expected_failures < 1 else ""
    reason = suspect if findings.suspect else findings.untested or findings.starved or underpowered
    return "inconclusive" if reason else "not_refuted", reason


def goes_against(samples: Sequence[tuple[ArrayLike, float]]) -> bool:
    """Whether any of these (values, allowed mean) is too high by an ordinary test, at 0.1% for them all."""
    return any(
        _p_value(np.asarray(values, float), mean) < SUSPICION_LEVEL / len(samples) for values, mean in samples
    )


def _p_value(values: np.ndarray, allowed: float) -> float:
    """One-sided: the binomial test for values of 0 and 1, and Student's for others."""
    if not len(values) or values.mean() <= allowed * (1 + _ROUNDING):
        return 1.0
    from scipy.special import bdtrc, stdtr

    if np.isin(values, (0, 1)).all():
        return float(bdtrc(int(values.sum()) - 1, len(values), allowed))
    if len(values) < _FEWEST_FOR_T_TEST:
        return 1.0
    error = max(float((values / allowed).std(ddof=1)) / math.sqrt(len(values)), 1e-300)
    return float(stdtr(len(values) - 1, (1 - values.mean() / allowed) / error))
