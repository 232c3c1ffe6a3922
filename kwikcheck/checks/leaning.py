"""Evidence that falls short of a refutation, but is too strong for a pass."""

import math
from collections.abc import Sequence

from kwikcheck.checks.betting import Bet

_ODDS = 100
LEANING = (
    "Fresh runs went against the claim, but the budget ended before that was confirmed at alpha. "
    "Check it with a larger --budget."
)


def leans_against(bets: Sequence[Bet]) -> bool:
    """Whether one of these bets was well on its way. For a true claim, one time in a hundred at most."""
    return any(bet.log_wealth > math.log(_ODDS * len(bets)) for bet in bets)
