"""What multiple of epsilon survives a search."""

import math
from dataclasses import replace

from kwikcheck.checks.engine import judging, schedule
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.results.check import Repair
from kwikcheck.runtime.budget import Budget

_LARGEST_MULTIPLIER = 1e6
# Ratios between multipliers: to stop at, over a guess, to step up by, to count as new, and to step down by.
_CLOSE_ENOUGH, _SAFETY, _LEAST_STEP, _APART, _STEP_DOWN = 1.04, 1.03, 1.05, 1.02, 0.85
_MOST_SURVIVALS, _MOST_FAILURES = 3, 14


def repair(session: Session, search: Search, accuracy: Accuracy) -> Repair:
    """Bracket the multiplier of epsilon. Each one tried gets a new search, on fresh seeds."""
    refuted, survives = (1.0, math.inf) if search.refutation else (0.0, 1.0)
    last, failures, survivals = search, 0, 0
    starts = [bet.lead.scenario for bet in [search.refutation or search.closest] if bet]
    while (
        survives > _CLOSE_ENOUGH * refuted
        and refuted < _LARGEST_MULTIPLIER
        and survivals < _MOST_SURVIVALS
        and failures < _MOST_FAILURES
    ):
        scale, measured = refuted if last.refutation else survives, last.refutation or last.closest
        guess = (
            _SAFETY
            * scale
            * max((measured.usage or measured.lead.usage) if measured and measured.outcomes else 1, 1e-3)
        )
        if math.isinf(survives):
            multiplier = min(max(guess, refuted * _LEAST_STEP ** (2**failures)), _LARGEST_MULTIPLIER)
        elif refuted * _APART < guess < survives / _APART:
            multiplier = guess
        else:
            multiplier = math.sqrt(refuted * survives) if refuted else _STEP_DOWN * survives
        multiplier = float(f"{multiplier:.3g}")
        session.extend(Budget.parse(session.options.budget) * 0.5)
        last = Search(replace(accuracy, multiplier=multiplier), search.statement, starts[-3:])
        schedule.run_searches(session, [last])
        if last.refutation:
            refuted, failures = multiplier, failures + 1
            starts.append(last.refutation.lead.scenario)
        elif not last.coverage.tested:
            return Repair(survives=None, refuted=refuted, summary=_no_repair(refuted))
        elif judging.verdict_of(last)[0] == "not_refuted":
            survives, survivals = multiplier, survivals + 1
        else:
            break
    if math.isinf(survives):
        return Repair(survives=None, refuted=refuted, summary=_no_repair(refuted))
    if search.refutation:
        summary = (
            f"Multiplying ε by {survives:g} survived a new search on fresh seeds; {refuted:g} is not enough."
        )
    elif survives < 1:
        summary = f"ε could shrink to {survives:g} of itself and still survive a new search on fresh seeds"
        summary += f"; {refuted:g} is too little." if refuted else "."
    else:
        summary = (
            f"ε has little room: {refuted:g} of it is refuted."
            if refuted
            else "The budget was too small to say."
        )
    return Repair(survives=survives, refuted=refuted or None, summary=summary)


def _no_repair(refuted: float) -> str:
    return (
        f"No useful multiplier of ε was found: {refuted:g} is still refuted. Look for a missing term instead."
    )
