"""Why a refuted claim fails: its smallest witness is run again, with one thing changed at a time.

These are measurements. They take no share of alpha, and no verdict rests on them.
"""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from time import time
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.checks.engine import betting
from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.checks.engine.findings import Described, findings
from kwikcheck.checks.engine.property import SURE, Outcome, Property, usage_of
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session, Task
from kwikcheck.checks.engine.variations import COMMON_FAILURE, Case, Measurement, Variations
from kwikcheck.errors import UsageError
from kwikcheck.results.diagnosis import Diagnosis, Finding, Trial, TrialOutcome, Variation
from kwikcheck.runtime.guard import Fault, guarded
from kwikcheck.runtime.watchdog import WorkerDied

_USUAL_WORK = 10_000  # in steps of a quick Python subject
_LEAST_WORK = 6000  # in the subject's own steps. Fewer would leave most trials undecided
_SHARE_OF_SEARCH, _SHARE_OF_BUDGET = 0.1, 1 / 3
_SHARE_OF_WAIT, _LONGEST_WAIT = 0.4, 2  # of `Session.wait`: what is planned, and when the clock ends it
_WITNESS_SHARE, _CAUSES_SHARE = 0.08, 0.15  # of the work
_SWITCH_FACTOR = 2  # a switch gets more work than a setting's value, since it has only one trial
_AHEAD = 4  # trials under way. It is fixed, so that the number of workers changes nothing
_OVERRUN = 4  # a trial's one run, or its calculation, may cost so many times its share
_RUNS_A_CALCULATION = 10
_FEWEST_RUNS, _FEWEST_TO_HOLD, _ENOUGH_RUNS, _MOST_RUNS = 3, 6, 16, 400
_CLEARLY_BELOW = 0.7  # of the allowed chance
_MARGINAL = 1.5  # times the allowed chance. A few runs cannot tell so small an excess from none
_ERRORS = 2.5  # standard errors, by which a trial is called failed or held

# From a property, its witness's scenario and how often that fails. It is called in a worker.
Offer = Callable[[Any, Any, float], Variations | None]


class _Witness(NamedTuple):
    """What each task is told."""

    offer: Offer
    scenario: Any
    rate: float  # as its bet measured it
    least_rate: float  # its lower confidence bound
    allowed: float
    seed: int  # every trial uses the same, so that luck moves them alike
    step_timeout: float
    is_seen: bool = True  # whether runs that are drawn as the trials' are show its failure at all

    def variations(self, claim: Property[Any]) -> Variations | None:
        return self.offer(claim, self.scenario, self.rate)


class _Survey(NamedTuple):
    diagnosis: Diagnosis  # with the causes, and with no trial yet but the witness's own
    described: list[Described]
    wanted: list[tuple[int, float | None]]  # for each trial, the variation and its value
    is_seen: bool


def diagnose(session: Session, search: Search, offer: Offer, describe: bool = False) -> Diagnosis | None:
    """None if the property offers no variations, or if nothing could be learnt from them."""
    if not (bet := search.smallest or search.refutation):
        return None
    lead, values, allowance = bet.lead, bet.bet.values, _allowance(session)
    rates = float(np.mean(values)), max(betting.lower_bound(values), lead.allowed)
    witness = _Witness(offer, lead.scenario, *rates, lead.allowed, bet.seed + 1, session.options.step_timeout)
    deadline = time() + min(_LONGEST_WAIT * session.wait, session.seconds_left)
    meter, surveys = Meter(scale=session.total.scale, deadline=deadline), list[_Survey | None]()
    end = session.total.spent + allowance
    first = replace(meter, allowance=_WITNESS_SHARE * allowance)
    with _despite_crashes(session):
        session.perform(
            [Task(_survey, search.claim, first, (witness, describe), lambda it, _: surveys.append(it))]
        )
    if not (surveys and (survey := surveys[0])):
        return None
    diagnosis, witness = survey.diagnosis, witness._replace(is_seen=survey.is_seen)
    meter.allowance = allowance / max(len(survey.wanted), 1)

    def note(place: int, trial: Trial | None, _: Meter) -> None:
        diagnosis.variations[place].trials += [trial] if trial else []

    def trials() -> Iterator[Task]:
        for place, value in survey.wanted:
            if session.total.spent < end and time() < deadline:
                own = replace(meter, allowance=meter.allowance * (_SWITCH_FACTOR if value is None else 1))
                yield Task(_try, search.claim, own, (witness, place, value), partial(note, place))

    with _despite_crashes(session):
        session.perform(trials(), _AHEAD)
    for variation in diagnosis.variations:
        variation.trials.sort(key=lambda trial: trial.value or 0)
    diagnosis.findings = findings(diagnosis, survey.described)
    diagnosis.variations = [each for each in diagnosis.variations if len(each.trials) > (not each.change)]
    return diagnosis if diagnosis.findings or diagnosis.variations else None


def _allowance(session: Session) -> float:
    spent, usual = session.total.spent, max(session.work(_USUAL_WORK), _LEAST_WORK)
    left = spent * (1 / max(session.used, 1e-9) - 1)
    steps = min(max(usual, min(_SHARE_OF_SEARCH * spent, left)), _SHARE_OF_BUDGET * session.budget.steps)
    return session.after_verdict(steps, _SHARE_OF_WAIT)


@contextmanager
def _despite_crashes(session: Session) -> Iterator[None]:
    """The verdict stands whatever the subject does in a variation."""
    try:
        yield
    except (Fault, UsageError, WorkerDied):
        session.pool.settle()
    except Exception as error:  # a defect of ours must not cost the user a refutation either
        session.pool.settle()
        warnings.warn(f"kwikcheck could not finish saying why the claim fails: {error!r}", stacklevel=1)


def _survey(claim: Property[Any], meter: Meter, witness: _Witness, describe: bool) -> _Survey | None:
    """In a worker: what can be varied, and what the witness's own runs show."""
    if not (offered := witness.variations(claim)):
        return None
    own, causes = Trial(outcome="failed"), list[Finding]()
    is_seen, allowance = False, meter.allowance
    with suppress(OutOfTime):
        runs = _sample(offered.base, witness, meter, enough=_MOST_RUNS)
        is_seen = bool(np.mean([run.value for run in runs]) > offered.base.allowed)
        own = _record(offered.base, runs, "failed", witness)
        meter.allowance = meter.spent + allowance * _CAUSES_SHARE / _WITNESS_SHARE
        causes = list(offered.causes(witness.seed, meter))
    if own.rate is not None:
        own.rate = min(witness.rate, 1.0)
    variations = [
        Variation(name=it.name, witness_value=it.value, trials=[own.model_copy(update={"value": it.value})])
        for it in offered.settings
    ] + [Variation(name=it.name, change=it.change, trials=[]) for it in offered.switches]
    count = len(offered.settings)
    wanted: list[tuple[int, float | None]] = [(count + at, None) for at in range(len(offered.switches))]
    nearest_first = [
        (turn, place, value)
        for place, it in enumerate(offered.settings)
        for turn, value in enumerate(sorted(it.others, key=lambda other: abs(other - it.value)))
    ]
    wanted += [(place, value) for _, place, value in sorted(nearest_first)]
    described = [Described(it.words or it.name, "", it.is_expected) for it in offered.settings]
    described += [Described(it.needs, it.hint, not it.is_cause) for it in offered.switches]
    diagnosis = Diagnosis(findings=causes, variations=variations, amount=offered.amount, limit=offered.limit)
    if describe:
        diagnosis.scenario = claim.witness(witness.scenario, witness.seed, 0).description
    return _Survey(diagnosis, described, wanted, is_seen)


def _try(
    claim: Property[Any], meter: Meter, witness: _Witness, place: int, value: float | None
) -> Trial | None:
    """In a worker. None if that scenario cannot be had, or would cost too much."""
    offered = witness.variations(claim)
    assert offered
    build: Callable[[], Case | None] = (
        offered.switches[place - len(offered.settings)].case
        if value is None
        else partial(offered.settings[place].case, value)
    )
    try:
        with guarded(witness.step_timeout):
            case = build()
            if not case or case.steps > _OVERRUN * meter.allowance:
                return None
            return _trial(case, witness, meter).model_copy(update={"value": value})
    except Fault:
        return Trial(value=value, outcome="error")
    except (OutOfTime, UsageError):
        return None


def _trial(case: Case, witness: _Witness, meter: Meter) -> Trial:
    """Runs come first, since they also measure the share of the limit that is used."""
    runs = _sample(case, witness, meter, _ENOUGH_RUNS)
    trial = _record(case, runs, _outcome(case, runs, witness), witness)
    is_marginal = witness.least_rate < _MARGINAL * witness.allowed and not case.is_certain
    is_in_doubt = trial.outcome in ("undecided", "borderline") or (trial.outcome != "failed" and is_marginal)
    is_affordable = _RUNS_A_CALCULATION * case.steps < _OVERRUN * meter.allowance
    calculated = case.calculated(witness.seed, meter) if is_in_doubt and is_affordable else None
    # A model counts only the failures that it foresees, so a near thing cannot overrule the real runs.
    if calculated and not calculated.fails and (calculated.rate or 0) > _CLEARLY_BELOW * case.allowed:
        calculated = None if (trial.rate or 0) > case.allowed else calculated
    if calculated and (calculated.rate or trial.outcome != "untested"):
        trial.outcome = "failed" if calculated.fails else "held"
        trial.is_calculated, trial.rate = True, calculated.rate
    return trial


def _sample(case: Case, witness: _Witness, meter: Meter, enough: int) -> list[Measurement]:
    runs: list[Measurement] = []
    for run in case.runs(witness.seed, meter):
        runs.append(run)
        is_enough = len(runs) % enough == 0 and (
            not witness.is_seen or _outcome(case, runs, witness) != "undecided"
        )
        if case.is_certain or meter.exhausted or is_enough or len(runs) == _MOST_RUNS:
            break
    return runs


def _outcome(case: Case, runs: list[Measurement], witness: _Witness) -> TrialOutcome:
    """It held only if these runs would have shown a failure as large as the witness's."""
    values, allowed = np.array([run.value for run in runs]), case.allowed
    mean = float(values.mean())
    if not (mean > allowed or any(run.could_fail for run in runs)):
        return "untested"
    if case.is_certain or (allowed == SURE and mean > 0):
        return "failed" if mean > allowed else "held"
    if len(runs) < _FEWEST_RUNS:
        return "undecided"
    as_witness = min(witness.least_rate * (allowed / witness.allowed), 1.0)
    if case.is_plain and not case.is_mean:
        above, below = (_errors_apart(mean, each, len(runs)) for each in (allowed, as_witness))
    else:
        error = float(values.std(ddof=1)) / math.sqrt(len(runs) - 2) + SURE
        # A few weighted runs may miss the rare ones that carry the mean, and then seem too steady.
        least_error = as_witness / len(runs) ** 0.5
        above, below = (mean - allowed) / error, (as_witness - mean) / max(error, least_error)
    if mean > allowed and above > _ERRORS and np.count_nonzero(values) > 1:
        return "failed"
    if not (mean < as_witness and below > _ERRORS and witness.is_seen and len(runs) >= _FEWEST_TO_HOLD):
        return "undecided"
    return "held" if mean <= (1 if case.is_mean else _CLEARLY_BELOW) * allowed else "borderline"


def _errors_apart(share: float, chance: float, runs: int) -> float:
    """How far a share of failures lies from a chance, in standard errors, by the likelihood ratio."""
    pairs = (share, chance), (1 - share, 1 - chance)
    divergence = sum(seen * math.log(seen / max(due, SURE)) for seen, due in pairs if seen > 0)
    return math.sqrt(2 * runs * max(divergence, 0))


def _record(case: Case, runs: list[Measurement], outcome: TrialOutcome, witness: _Witness) -> Trial:
    outcomes = [Outcome(*run[:3]) for run in runs]
    # Too few plain runs do not reach the quantile that the claim is about.
    is_measured = case.is_certain or case.is_mean or not case.is_plain or len(runs) * case.allowed >= 1
    is_measured |= case.allowed == SURE or outcome == "failed" or all(run.value for run in runs)
    is_measured |= len(runs) >= _FEWEST_RUNS and len({run.ratio for run in runs}) == 1
    # But where the witness fails in many runs, the largest of a few can be set beside its own.
    is_measured |= (
        witness.rate >= COMMON_FAILURE and case.allowed == witness.allowed and len(runs) >= _FEWEST_TO_HOLD
    )
    has_limit = all(run.limit is not None for run in runs)
    usage = usage_of(outcomes, case.allowed, case.is_mean)
    shown = min(runs, key=lambda run: abs(run.ratio - usage))  # since a limit may depend on the samples
    return Trial(
        outcome=outcome,
        runs=len(runs),
        is_certain=case.is_certain,
        rate=None if case.is_mean else min(float(np.mean([run.value for run in runs])), 1.0),
        allowed=None if case.is_mean else 0.0 if case.allowed == SURE else case.allowed,
        usage=usage if is_measured and has_limit else None,
        limit=shown.limit,
    )
