"""Why a claim fails: what became of its smallest witness when one thing at a time was changed."""

from typing import Literal

from kwikcheck.results.base import Data

# "borderline" is clearly better than the witness, but too near the limit to call. "untested" means that
# the subject could not have failed there, and "error" that its code broke.
TrialOutcome = Literal["failed", "held", "borderline", "undecided", "untested", "error"]


class Trial(Data):
    """One changed scenario. It is a measurement, and no verdict rests on it."""

    value: float | None = None  # of the setting; None for a change that is not one of a number
    outcome: TrialOutcome
    runs: int = 0
    is_certain: bool = False  # nothing in it is random, so one run says all
    is_calculated: bool = False  # a model of the subject decided it, where the runs could not
    rate: float | None = None  # of failure; None for a claim about a mean
    allowed: float | None = None
    usage: float | None = None  # the share of its limit that the subject used; over 1 is a failure
    limit: float | None = None


class Variation(Data):
    """One thing that was changed. For a setting, the trials include the witness's own value."""

    name: str
    change: str = ""  # in words, unless it is a setting
    witness_value: float | None = None
    trials: list[Trial]


class Finding(Data):
    about: str  # a variation's name, or a cause: "bias", "noise", "rounding" and so on
    text: str


class Diagnosis(Data):
    findings: list[Finding]  # the most telling first
    scenario: str = ""  # in words, where the one that was varied is not the smallest witness
    variations: list[Variation] = []
    amount: str = "the value"  # the names of the two things that the claim compares
    limit: str = "its limit"
