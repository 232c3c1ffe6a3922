"""Making a stored confirming test again, on its own seeds and at its own share of alpha."""

from kwikcheck.checks.confirmation import Confirmation
from kwikcheck.checks.session import Session
from kwikcheck.checks.target import Lead, Target
from kwikcheck.results.check import Evidence

_PATIENCE = 5  # changed code gets this many times the runs that refuted the old


def repeat(session: Session, target: Target, lead: Lead, evidence: Evidence, refuted: bool) -> Confirmation:
    confirmation = Confirmation(target, lead, evidence.seed)
    confirmation.bet.alpha = evidence.alpha
    for _ in range(_PATIENCE if refuted else 1):
        if not confirmation.refuted:
            confirmation.make(evidence.rate.runs, session.pool, session.account)
    return confirmation
