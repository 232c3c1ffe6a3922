"""Checks of a user's own lemma: an inequality, or a tail bound with a sampler."""

from kwikcheck.checks.lemma.inequality import check_inequality
from kwikcheck.checks.lemma.tail import check_tail_bound

__all__ = ["check_inequality", "check_tail_bound"]
