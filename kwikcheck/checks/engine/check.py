"""A check from start to end: plan, vet, search or replay, judge, and write down."""

import hashlib
import linecache
import math
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, is_dataclass, replace
from importlib.metadata import version
from time import monotonic, time
from typing import Any, ClassVar

import numpy as np

from kwikcheck.checks.engine import judging, schedule
from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.checks.engine.command import flags_of, portable, typed
from kwikcheck.checks.engine.diagnosis import Offer, diagnose
from kwikcheck.checks.engine.exploring import Coverage
from kwikcheck.checks.engine.property import Property, Statement
from kwikcheck.checks.engine.repeating import repeat
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Options, Session, Task, Workers
from kwikcheck.errors import UsageError
from kwikcheck.results.base import CheckKind, Provenance, overall
from kwikcheck.results.check import CheckResult, Effort, Failure, Part, SubjectRecord
from kwikcheck.results.encoding import Unreadable, encode
from kwikcheck.runtime.budget import Budget
from kwikcheck.runtime.guard import IMPORT_TIMEOUT, Fault, guarded
from kwikcheck.runtime.progress import progress_bar
from kwikcheck.runtime.subject import Subject


@dataclass
class Check(ABC):
    """What one command checks. A subclass says how its options become properties."""

    kind: ClassVar[CheckKind]  # also the name of its command
    built_in: ClassVar[Mapping[str, str]] = {}
    variations: ClassVar[Offer | None] = None  # of a witness, from which a refutation is explained
    reporting_steps: ClassVar[int] = 300  # about what recording its witnesses takes, after the search

    subject: Subject
    asked: Mapping[str, Any] = field(default_factory=dict)  # the claim's keywords, as the user gave them
    params: Mapping[str, Any] = field(default_factory=dict)  # for the subject's constructor
    options: Options = field(default_factory=Options)

    def __post_init__(self) -> None:
        if not isinstance(self.params, Mapping):
            raise UsageError(f"params must be a dict of keywords for the constructor, not {self.params!r}.")

    def declared(self, pool: Workers) -> Mapping[str, Any]:
        """What the subject itself says of its claim. A replay is refused once this has changed."""
        (declared,) = pool.map(declared_claim, [(self.subject, self.options.step_timeout)])
        return dict(declared)

    @abstractmethod
    def plan(self, declared: Mapping[str, Any]) -> tuple[dict[str, Any], list[Property[Any]]]:
        """From the subject's own `claim` and what was asked: the claim as keywords, and its properties."""

    def decide(self, session: Session, searches: list[Search]) -> None:
        schedule.run_searches(session, [search for search in searches if not search.statement.untestable])
        for search in searches:
            schedule.shrink_witness(session, search)

    def calculated(self) -> list[tuple[float, float]]:
        """Exact failure rates that `decide` found outside the search, each with what is allowed."""
        return []

    def to_explain(self, search: Search) -> Search:
        """The search whose witness is diagnosed. A follow-up may have found a more telling one."""
        return search

    def follow_up(self, session: Session, search: Search, part: Part) -> None:
        """Add to a part once it has its verdict. Most checks have nothing to add."""
        return

    def conclude(self, result: CheckResult) -> None:
        """Add to the result, even of a check that ended early, before its parts decide its verdict."""
        return

    def flags(self) -> list[str]:
        """The claim, as it would be typed."""
        return flags_of(self.asked, self.params)


def declared_claim(task: tuple[Subject, float]) -> dict[str, Any]:
    """What a subject says of itself. This loads the user's code, so it belongs in a worker."""
    subject, step_timeout = task
    with guarded(max(step_timeout, IMPORT_TIMEOUT)):
        loaded = subject.load()
        declared = getattr(getattr(loaded, "func", loaded), "claim", {})
        declared = vars(declared) if is_dataclass(declared) else declared
        if not isinstance(declared, Mapping):
            raise UsageError(f"{subject.name}.claim must be a dict, not {declared!r}.")
        return dict(declared)


def fingerprint(declared: Mapping[str, Any]) -> str:
    text = re.sub(" at 0x[0-9a-f]+", "", repr(sorted(declared.items())))
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _vet(claim: Property[Any], meter: Meter) -> tuple[Statement, float]:
    """A few short runs before the search: is the subject repeatable, and how long does a step take?"""
    statement, scenario = claim.statement(), claim.sample_scenario()
    records, paces = [], []
    with suppress(OutOfTime):
        for index in (0, 1, 0):  # state that leaks shows when another run comes between two equal ones
            began, spent = monotonic(), meter.spent
            records.append(claim.sample_run(scenario, index, meter))
            paces.append((monotonic() - began) / (meter.spent - spent))
        first, _, again = records
        if first.shape != again.shape or not np.allclose(first, again, rtol=1e-5, atol=1e-9, equal_nan=True):
            raise claim.unrepeatable()
    return statement, min(paces, default=math.inf)


def _vetted(session: Session, claims: Sequence[Property[Any]]) -> list[Search]:
    """Every worker vets, so that all have done their imports and compilation before the clock starts."""
    found: list[tuple[Statement, float]] = []
    meter = Meter(run_seconds=session.budget.seconds + IMPORT_TIMEOUT)
    each = [*claims, *[claims[0]] * (session.pool.jobs - len(claims))]
    session.perform(Task(_vet, claim, replace(meter), (), lambda it, _: found.append(it)) for claim in each)
    session.total = Meter(scale=found[0][0].scale, pace=min(pace for _, pace in found))
    session.clock_start = time()
    return [Search(claim, statement) for claim, (statement, _) in zip(claims, found, strict=False)]


def run(check: Check, pool: Workers, stored: CheckResult | None = None) -> CheckResult:
    """With `stored`, its witnesses are run again in place of a search, where they can be."""
    result = CheckResult(kind=check.kind, verdict="inconclusive", summary="", subject=_subject(check))
    searches: list[Search] = []
    with progress_bar(check.subject.name, 1, check.options.progress) as advance:
        session = Session(pool, check.options, advance)
        with session.keeping_findings():
            declared = check.declared(pool)
            result.subject.declared = fingerprint(declared)
            _refuse_changed_claim(result.subject, stored)
            result.options, claims = check.plan({} if stored else declared)
            searches = _vetted(session, claims)
            result.parts = _replayed(session, searches, stored) if stored else []
            if not result.parts:
                session.keep_time_for(check.reporting_steps)
                check.decide(session, searches)
        is_replay = bool(result.parts)
        if not is_replay:
            _judge_all(check, session, searches, result)
    check.conclude(result)
    _write_down(check, session, result)
    if stored and is_replay:
        result.command, result.not_tested = (
            stored.command,
            ["Any scenario other than the stored ones, because a replay does not search."],
        )
    return result


def _subject(check: Check) -> SubjectRecord:
    return SubjectRecord(
        name=check.subject.name,
        reference=check.subject.reference,
        params=encode(portable(dict(check.params))),
    )


def _refuse_changed_claim(subject: SubjectRecord, stored: CheckResult | None) -> None:
    was = stored.subject if stored else subject
    if stored and was.reference == subject.reference and was.declared not in ("", subject.declared):
        raise UsageError(
            f"The claim that {subject.name} declares has changed, and the witness was for the old one. "
            f"Run the check again: {stored.command}"
        )


def _replayed(session: Session, searches: list[Search], stored: CheckResult) -> list[Part]:
    """Nothing, if it takes a new search: where no witness decided the result, or none can be built again."""
    deciding = {part.name: part for part in stored.parts if part.verdict == stored.verdict and part.worst}
    if stored.verdict not in ("refuted", "not_refuted"):
        return []
    budget, session.budget = session.budget, Budget()
    try:
        trials = [
            Search(each.claim, each.statement) for each in searches if each.statement.part.name in deciding
        ]
        parts = [repeat(session, trial, deciding[trial.statement.part.name]) for trial in trials]
    except Unreadable:
        parts = []
    session.extend(budget)
    # A witness of an older format is converted, and its passing may be the conversion's doing.
    doubtful = stored.written_as and parts and overall([part.verdict for part in parts]) != stored.verdict
    return [] if doubtful else parts


def _judge_all(check: Check, session: Session, searches: list[Search], result: CheckResult) -> None:
    coverage = Coverage()
    for search in searches:
        coverage.widen(judging.covered(search))
        with session.keeping_findings():
            result.parts.append(judging.judge(session, search, check.calculated()))
    result.covered = coverage.ranges
    result.not_tested = list(dict.fromkeys(note for each in searches for note in each.statement.not_tested))
    for search, part in zip(searches, result.parts, strict=False):
        if not session.ended_early:
            with session.keeping_findings():
                check.follow_up(session, search, part)
                if (offer := type(check).variations) and part.verdict == "refuted":
                    explained = check.to_explain(search)
                    part.diagnosis = diagnose(session, explained, offer, describe=explained is not search)


def _write_down(check: Check, session: Session, result: CheckResult) -> None:
    options, total, fault = check.options, session.total, session.fault
    verdicts = [part.verdict for part in result.parts]
    result.verdict = overall(
        [*verdicts, "error" if fault else "inconclusive" if session.interrupted else "not_refuted"]
    )
    deciding = [part for part in result.parts if part.verdict == result.verdict]
    sentences = [
        f"{part.title}: {part.summary}" if len(result.parts) > 1 else part.summary for part in deciding
    ]
    result.summary = (
        str(fault)
        if result.verdict == "error"
        else "\n".join(sentences)
        or "Interrupted before anything was found. Run the check to its end for a verdict."
    )
    result.error = _failure(fault) if fault else None
    result.seed, result.alpha = options.seed, options.alpha
    budget = Budget.parse(options.budget)
    result.effort = Effort(
        budget=str(budget),
        seconds=round(time() - session.began, 3),
        steps=total.steps,
        runs=total.runs,
        scenarios=total.scenarios,
        interrupted=session.interrupted,
    )
    # A time may buy more or fewer steps on another day, and so another verdict.
    steps = (
        Budget(math.ceil(session.steps_to_verdict or total.spent)) if budget.timed and total.spent else budget
    )
    how = ["--seed", str(options.seed), "--alpha", f"{options.alpha:g}", "--budget", str(steps)]
    result.command = shlex.join(["kwikcheck", check.kind, typed(check.subject), *check.flags(), *how])
    result.provenance = Provenance(libraries={name: version(name) for name in ("numpy", "hypothesis")})


def _failure(fault: Fault) -> Failure:
    # A notebook's cells are known to this process only.
    code = fault.code or linecache.getline(fault.file or "", fault.line or 0).strip() or None
    return Failure.model_validate(asdict(fault) | {"code": code})
