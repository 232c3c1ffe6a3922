"""`kwikcheck.audit.run`."""

import os
import time
import zlib
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatch
from typing import Any

from kwikcheck.audit.draft import is_draft, packed, paper_in
from kwikcheck.audit.entries import Entry
from kwikcheck.audit.registry import all_statements
from kwikcheck.audit.statement import Finding, Paper, Statement, Trial, Undecided
from kwikcheck.checks.engine.bracketing import rounded
from kwikcheck.errors import UsageError, unknown
from kwikcheck.results.audit import AuditedStatement, AuditedTwin, AuditResult, Method
from kwikcheck.results.base import Result
from kwikcheck.results.check import CheckResult
from kwikcheck.runtime.outputs import keeps_its_inputs
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.progress import progress_bar
from kwikcheck.runtime.subject import Subject
from kwikcheck.words import chance, count

_FAULTS = {
    "statement": "false statement",
    "proof step": "false step in a proof",
    "misprint": "misprint",
    "misuse": "common misuse, and false",
    "correction": "false correction",
}
_FALLEN = ("refuted", "inconsistent")
_STANDING = {"proved": "proved", "not_refuted": "stands", "consistent": "order agrees"}
_UNTESTED = "untested"
_DRAFT_FINDINGS = {
    "refuted": "a counterexample was found",
    "error": "its code failed",
    "inconclusive": "not decided",
    "not_refuted": "no counterexample was found",
}


@keeps_its_inputs
def run(
    *names: str | os.PathLike[str] | Paper,
    seed: int = 0,
    alpha: float = 1e-6,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> AuditResult:
    """Check a draft of your own, given as a `Paper` or its file, or check published statements.

    Those are named by an id, a paper ("nouri") or a pattern ("*lemma*"); with no name, all are checked.
    Names after a draft pick some of its statements by their titles.
    A statement's verdict depends on `seed` and `alpha` alone, not on the workers or on what else is audited.
    """
    if not 0 < alpha < 1 or seed < 0:
        raise UsageError(
            f"alpha must be between 0 and 1, and the seed not negative; they are {alpha} and {seed}."
        )
    draft, paper, chosen = select_from(names)
    total = len(paper.statements if paper else all_statements())
    audited: list[AuditedStatement] = []
    with Pool(jobs, scheduler) as pool, progress_bar("audit", len(chosen), progress) as advance_to:
        # Cores that no statement would get are shared out. A cluster's are not all on one machine.
        jobs_each = 1 if scheduler else max(pool.jobs // len(chosen), 1)
        tasks = [(draft, it.id, trial_of(it, seed, alpha / total), jobs_each) for it in chosen]
        for statement in pool.map(_examine_by_id, tasks, ahead=len(tasks)):
            audited.append(statement)
            advance_to(len(audited), statement.id)
    return result_of(audited, seed, alpha, paper)


def trial_of(statement: Statement, seed: int, share: float) -> Trial:
    return Trial(zlib.crc32(f"{statement.id} {seed}".encode()), share)


def result_of(
    audited: list[AuditedStatement], seed: int, alpha: float, paper: Paper | None = None
) -> AuditResult:
    result = AuditResult(summary=_summary(audited), seed=seed, alpha=alpha, statements=audited)
    if paper:
        result.summary, result.title, result.about = _draft_summary(audited), paper.title, paper.about
    return result


def with_drafts_joined(results: Sequence[Result]) -> list[Result]:
    """Audits of single statements of one draft become one audit, in the place of the first."""
    joined: dict[object, Result] = {}
    for place, result in enumerate(results):
        if not isinstance(result, AuditResult):
            joined[place] = result
        elif (
            isinstance(first := joined.setdefault(result.title, result), AuditResult) and first is not result
        ):
            first.statements += result.statements
            first.summary = _draft_summary(first.statements)
    return list(joined.values())


def select_from(names: Sequence[Any]) -> tuple[Subject | None, Paper | None, list[Statement]]:
    """The draft, if the first name is one, and the statements named."""
    if any(map(is_draft, names[1:])):
        raise UsageError("Audit one draft at a time, and name it first.")
    if not (names and is_draft(names[0])):
        return None, None, select(names)
    draft = packed(names[0])
    paper = names[0] if isinstance(names[0], Paper) and names[0].statements else paper_in(draft)
    titles = [statement.id for statement in paper.statements]
    wanted = {title for name in names[1:] or ["*"] for title in _titled(name, titles)}
    return draft, paper, [statement for statement in paper.statements if statement.id in wanted]


def _titled(name: str, titles: list[str]) -> list[str]:
    """The name "Lemma 1" picks "Lemma 1 (simulation)", and not "Lemma 12"."""
    found = [it for it in titles if fnmatch(it.lower(), name.lower()) or f"{it} ".startswith(f"{name} ")]
    if not found:
        raise unknown("statement", name, titles)
    return found


def select(names: Sequence[str]) -> list[Statement]:
    known = all_statements()

    def matches(name: str) -> list[str]:
        found = [it for it in known if fnmatch(it, name.lower()) or it.partition(".")[0] == name.lower()]
        if not found:
            raise unknown("statement", name, {*known, *(it.partition(".")[0] for it in known)})
        return found

    return [known[it] for it in dict.fromkeys(it for name in names or ["*"] for it in matches(name))]


def _examine_by_id(task: tuple[Subject | None, str, Trial, int]) -> AuditedStatement:
    draft, name, trial, jobs = task
    known = {it.id: it for it in paper_in(draft).statements} if draft else all_statements()
    return examine((known[name], trial), jobs)


def examine(task: tuple[Statement, Trial], jobs: int = 1) -> AuditedStatement:
    """The statement's verdict. A pass counts only if the same check refutes the statement's twin."""
    (statement, trial), started = task, time.process_time()
    if isinstance(statement.check, Entry):
        return _examine_entry(statement, statement.check, trial, jobs)
    found, twin = _checked(statement, trial), None
    if found.verdict in _STANDING and statement.twin:
        broken = _checked(statement, trial, **statement.twin.arguments)
        twin = AuditedTwin(change=statement.twin.change, verdict=broken.verdict, evidence=broken.evidence)
    untested = found.method == "none"
    if found.verdict in _STANDING and not (twin and twin.verdict in _FALLEN):
        reason = (
            "its broken twin, a version made false on purpose, was not refuted either"
            if twin
            else "it has no broken twin, a version made false on purpose"
        )
        evidence = f"Nothing shows that this check can fail: {reason}. {found.evidence}"
        found, untested = found._replace(verdict="inconclusive", evidence=evidence), True
    return AuditedStatement(
        id=statement.id,
        source=statement.source,
        claim=statement.claim,
        role=statement.role,
        finding=_UNTESTED if untested else _in_words(statement, found),
        corrected=statement.corrected,
        twin=twin,
        cpu_seconds=round(time.process_time() - started, 3),
        **found._asdict(),
    )


def _examine_entry(statement: Statement, entry: Entry, trial: Trial, jobs: int) -> AuditedStatement:
    """It needs no twin: the public checks pass only a claim that could have failed."""
    started, result = time.process_time(), None
    try:
        result = entry(trial, jobs)
    except UsageError as error:
        found, finding = Finding("error", "none", str(error)), "could not be checked"
    else:
        if isinstance(result, CheckResult):
            method: Method = "simulation" if result.alpha else "property test"
            found, finding = Finding(result.verdict, method, result.summary), _finding_of(result)
        else:
            found, finding = Finding("calculated", "exact calculation", result.summary[0]), result.summary[0]
    return AuditedStatement(
        id=statement.id,
        source=statement.source,
        claim=statement.claim,
        role=statement.role,
        finding=finding,
        cpu_seconds=round(time.process_time() - started, 3),
        code=entry.code,
        result=result,
        **found._asdict(),
    )


def _finding_of(result: CheckResult) -> str:
    """A few words for the table that opens a draft's report."""
    words, witness = _DRAFT_FINDINGS[result.verdict], result.smallest
    rate = witness.evidence.rate if witness and witness.evidence and not witness.mean else None
    if rate and rate.allowed:
        words = (
            f"fails with probability {chance(rate.lower)} or more, where {chance(rate.allowed)} is allowed"
        )
    if result.verdict == "refuted" and len(result.parts) > 1 and result.deciding:
        words = f"{result.deciding.title}: {words}"
    needs = (f"; {name} must be at least {rounded(it, 4, up=False):g}" for name, it in result.fitted.items())
    return words + "".join(needs)


def _checked(statement: Statement, trial: Trial, /, **arguments: Any) -> Finding:
    assert not isinstance(statement.check, Entry)
    try:
        return statement.check(trial, **arguments)
    except Undecided as reason:
        return Finding("inconclusive", "none", str(reason))


def _in_words(statement: Statement, found: Finding) -> str:
    if found.verdict not in _FALLEN:
        return _STANDING.get(found.verdict, "not decided")
    return _FAULTS[statement.role] + (", by its order of growth" if found.verdict == "inconsistent" else "")


def _draft_summary(audited: Sequence[AuditedStatement]) -> str:
    verdicts = Counter(it.verdict.replace("_", " ") for it in audited)
    sentences = [
        f"{count(len(audited), 'statement')}: {', '.join(f'{n} {it}' for it, n in verdicts.items())}."
    ]
    for heading, grave in (("Refuted", _FALLEN), ("Not decided", ("error", "inconclusive"))):
        if titles := [it.id for it in audited if it.verdict in grave]:
            sentences.append(f"{heading}: {'; '.join(titles)}.")
    return " ".join(sentences)


def _summary(audited: Sequence[AuditedStatement]) -> str:
    verdicts = Counter(
        _UNTESTED if it.finding == _UNTESTED else it.verdict.replace("_", " ") for it in audited
    )
    fallen = Counter(statement.role for statement in audited if statement.verdict in _FALLEN)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    roles = ", ".join(f"{_FAULTS[role]} ({count})" for role, count in fallen.most_common())
    return f"{len(audited)} audited: {tally}." + (f" Kinds of fault found: {roles}." if fallen else "")
