"""What multiple of epsilon survives a search."""

import math
from dataclasses import replace

from kwikcheck.checks.engine import judging, schedule
from kwikcheck.checks.engine.bracketing import Bracket
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.results.check import Repair
from kwikcheck.runtime.budget import Budget

_LARGEST_MULTIPLIER = 1e6
_SAFETY = 1.03  # over a guess
_MOST_SURVIVALS, _MOST_FAILURES = 3, 14


def repair(session: Session, search: Search, accuracy: Accuracy) -> Repair:
    """Bracket the multiplier of epsilon. Each one tried gets a new search, on fresh seeds."""
    bracket = Bracket(refuted=1.0, failures=1) if search.refutation else Bracket(survives=1.0)
    last, multiplier = search, 1.0
    starts = [bet.lead.scenario for bet in [search.refutation or search.closest] if bet]
    while not (
        bracket.is_tight
        or bracket.refuted >= _LARGEST_MULTIPLIER
        or bracket.survivals >= _MOST_SURVIVALS
        or bracket.failures >= _MOST_FAILURES
    ):
        measured = last.refutation or last.closest
        usage = (measured.usage or measured.lead.usage) if measured and measured.outcomes else 1
        multiplier = min(bracket.following(_SAFETY * multiplier * max(usage, 1e-3)), _LARGEST_MULTIPLIER)
        session.extend(Budget.parse(session.options.budget) * 0.5)
        last = Search(replace(accuracy, multiplier=multiplier), search.statement, starts[-3:])
        schedule.run_searches(session, [last])
        if last.refutation:
            starts.append(last.refutation.lead.scenario)
        elif not last.coverage.tested:
            return Repair(survives=None, refuted=bracket.refuted, summary=_no_repair(bracket.refuted))
        elif judging.verdict_of(last)[0] != "not_refuted":
            break
        bracket.note(multiplier, bool(last.refutation))
    refuted, survives = bracket.refuted, bracket.survives
    if math.isinf(survives):
        undecided = f"The budget was too small to say whether multiplying ε by {multiplier:g} is enough."
        summary = _no_repair(refuted) if last.refutation else undecided
        return Repair(survives=None, refuted=refuted, summary=summary)
    if search.refutation:
        summary = (
            f"Multiplying ε by {survives:g} survived a new search on fresh seeds; {refuted:g} is not enough."
        )
    elif survives < 1:
        summary = f"ε could shrink to {survives:g} of itself and still survive a new search on fresh seeds"
        summary += f"; {refuted:g} is too little." if refuted else "."
    elif refuted:
        summary = f"ε has little room: {refuted:g} of it is refuted."
    else:
        summary = "The budget was too small to say."
    return Repair(survives=survives, refuted=refuted or None, summary=summary)


def _no_repair(refuted: float) -> str:
    return (
        f"No useful multiplier of ε was found: {refuted:g} is still refuted. Look for a missing term instead."
    )
