"""The engine's findings as the plain data of a result."""

import linecache
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from kwikcheck.checks import betting
from kwikcheck.checks.budget import Account
from kwikcheck.checks.confirmation import Confirmation
from kwikcheck.checks.target import Outcome
from kwikcheck.results.base import Provenance
from kwikcheck.results.check import Effort, Evidence, Failure, Rate, SubjectRecord
from kwikcheck.runtime.guard import Fault
from kwikcheck.runtime.subject import Subject


def plain(value: Any) -> Any:
    """As JSON would hold it: arrays and tuples become lists, and anything foreign its repr."""
    return to_jsonable_python(value, fallback=lambda x: x.tolist() if hasattr(x, "tolist") else repr(x))


def rate(outcomes: Sequence[Outcome], allowed: float, ceiling: float = 1.0) -> Rate:
    values = np.array([outcome.value for outcome in outcomes])
    return Rate(
        allowed=allowed,
        estimate=min(float(values.mean()), 1.0),
        lower=min(betting.lower_bound(values), 1.0),
        upper=min(betting.upper_bound(values, ceiling=ceiling), 1.0),
        runs=len(values),
        failures=int(np.count_nonzero(values)),
        tilted=ceiling > 1,
    )


def shown_run(confirmation: Confirmation) -> int:
    """A typical failing run, or the run that came closest to failing."""
    outcomes = confirmation.outcomes
    ranked = sorted(range(len(outcomes)), key=lambda run: outcomes[run].ratio)
    failing = [run for run in ranked if outcomes[run].value > 0]
    return failing[len(failing) // 2] if failing else ranked[-1]


def evidence(confirmation: Confirmation) -> Evidence:
    lead, bet = confirmation.lead, confirmation.bet
    measured = rate(confirmation.outcomes, lead.allowed, lead.ceiling)
    return Evidence(
        rate=measured,
        log_wealth=bet.peak if bet.refuted else bet.log_wealth,
        alpha=bet.alpha,
        seed=confirmation.seed,
        shown_run=shown_run(confirmation),
    )


def failure(fault: Fault) -> Failure:
    # A notebook's cells are known to this process only.
    code = fault.code or linecache.getline(fault.file or "", fault.line or 0).strip() or None
    return Failure.model_validate(asdict(fault) | {"code": code})


def effort(account: Account, interrupted: bool) -> Effort:
    return Effort(
        budget=str(account.budget),
        seconds=round(account.seconds, 3),
        steps=account.steps,
        runs=account.runs,
        scenarios=account.scenarios,
        interrupted=interrupted,
    )


def subject_record(subject: Subject, params: Mapping[str, Any]) -> SubjectRecord:
    needs_folder = subject.reference is not None and ":" in subject.reference
    folder = subject.folder if needs_folder else None
    return SubjectRecord(
        name=subject.name, reference=subject.reference, folder=folder, params=plain(dict(params))
    )


def provenance() -> Provenance:
    return Provenance(libraries={name: version(name) for name in ("numpy", "hypothesis")})
