"""Running a result's witnesses again, on their own seeds and at their own shares of alpha."""

import math
from typing import Any

from kwikcheck.checks.engine import judging, schedule
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.confirmation import Confirmation
from kwikcheck.checks.engine.property import SURE, Lead, Property
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.checks.engine.verdict import Findings, decide, goes_against
from kwikcheck.errors import UsageError
from kwikcheck.results.check import Evidence, Part, Witness

_PATIENCE = 5  # changed code gets this many times the runs that refuted the old
_BATCHES = 4
_WORK_FOR_POWER = 3_000_000  # the most steps spent on making one failure expected


def _restored(claim: Property[Any], meter: Meter, witness: Witness, evidence: Evidence) -> Lead[Any]:
    try:
        scenario = claim.restore(witness)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise UsageError(f"The witness's scenario is damaged: {error}.") from None
    return claim.revisit(scenario, evidence.seed, meter)


def repeat(session: Session, search: Search, stored: Part) -> Part:
    """Raises `Unreadable` if a witness cannot be built again."""
    kept = {
        each.evidence.seed: (each, each.evidence)
        for each in (stored.worst, stored.smallest)
        if each and each.evidence
    }
    bets = []
    for lead, (_, evidence) in zip(
        session.ask(_restored, search.claim, *kept.values()), kept.values(), strict=True
    ):
        lead.outcomes, lead.run_cost, lead.allowed = [], 1.0, max(lead.allowed, SURE)
        bet = Confirmation(lead, evidence.seed, evidence.alpha)
        for _ in range(_PATIENCE if stored.verdict == "refuted" else 1):
            if not bet.refuted:
                schedule.make_runs(session, search, bet, evidence.rate.runs // lead.trials, _BATCHES)
        short = math.ceil(1 / lead.failures_expected) - bet.ordered
        if not bet.refuted and 0 < short * bet.cost / max(bet.ordered, 1) < session.work(_WORK_FOR_POWER):
            schedule.make_runs(session, search, bet, short, _BATCHES)
        bets.append(bet)
    if won := [bet for bet in bets if bet.refuted]:
        search.refutation, search.smallest = won[0], won[-1]
        part = judging.judge(session, search)
        same = _rate(part.smallest) == _rate(stored.smallest)
        part.summary = f"{'Reproduced exactly' if same else 'It still fails, in other runs'}. {part.summary}"
        return part
    (witness,) = judging.witnesses(session, search, bets[:1])
    untested = "The code as it is now could not have failed in the stored scenario. Run the check again."
    verdict, doubt = decide(
        Findings(
            untested=None if any(bet.lead.tested for bet in bets) else untested,
            suspect=goes_against([(bet.bet.values, bet.bet.mean) for bet in bets])
            or judging.shows_excess(bets[0]),
            expected_failures=sum(len(bet.outcomes) * bet.lead.failures_expected for bet in bets),
            more="a new search, and not a replay",
        )
    )
    survived = (
        f"The stored scenario does not refute the claim: {judging.passing_measurement(witness)}. A replay "
        "does not search."
    )
    found = {"verdict": verdict, "summary": doubt or survived, "worst": witness, "usage": bets[0].usage}
    return search.statement.part.model_copy(update=found)


def _rate(witness: Witness | None) -> tuple[int, float] | None:
    rate = witness.evidence.rate if witness and witness.evidence else None
    return (rate.runs, float(f"{rate.estimate:.9g}")) if rate else None
