"""`kwikcheck.audit.run`."""

import time
import zlib
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatch
from typing import Any

from kwikcheck.audit.registry import all_statements
from kwikcheck.audit.statement import Finding, Statement, Trial, Undecided
from kwikcheck.errors import UsageError, unknown
from kwikcheck.results.audit import AuditedStatement, AuditedTwin, AuditResult
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.progress import progress_bar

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


def run(
    *names: str,
    seed: int = 0,
    alpha: float = 1e-6,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> AuditResult:
    """Check published statements: all, or those named by an id, a paper ("nouri") or a pattern ("*lemma*").

    A statement's verdict depends on `seed` and `alpha` alone, not on the workers or on what else is audited.
    """
    if not 0 < alpha < 1 or seed < 0:
        raise UsageError(
            f"alpha must be between 0 and 1, and the seed not negative; they are {alpha} and {seed}."
        )
    share = alpha / len(all_statements())
    tasks = [(it, Trial(zlib.crc32(f"{it.id} {seed}".encode()), share)) for it in select(names)]
    audited: list[AuditedStatement] = []
    with Pool(jobs, scheduler) as pool, progress_bar("audit", len(tasks), progress) as advance_to:
        for statement in pool.map(examine, tasks, ahead=len(tasks)):
            audited.append(statement)
            advance_to(len(audited), statement.id)
    return AuditResult(summary=_summary(audited), seed=seed, alpha=alpha, statements=audited)


def select(names: Sequence[str]) -> list[Statement]:
    known = all_statements()

    def matches(name: str) -> list[str]:
        found = [it for it in known if fnmatch(it, name.lower()) or it.partition(".")[0] == name.lower()]
        if not found:
            raise unknown("statement", name, {*known, *(it.partition(".")[0] for it in known)})
        return found

    return [known[it] for it in dict.fromkeys(it for name in names or ["*"] for it in matches(name))]


def examine(task: tuple[Statement, Trial]) -> AuditedStatement:
    """The statement's verdict. A pass counts only if the same check refutes the statement's twin."""
    (statement, trial), started = task, time.process_time()
    found, twin = _checked(statement, trial), None
    if found.verdict in _STANDING and statement.twin:
        broken = _checked(statement, trial, **statement.twin.arguments)
        twin = AuditedTwin(change=statement.twin.change, verdict=broken.verdict, evidence=broken.evidence)
    untested = found.method == "none"
    if found.verdict in _STANDING and not (twin and twin.verdict in _FALLEN):
        reason = "its broken twin was not refuted either" if twin else "it has no broken twin"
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


def _checked(statement: Statement, trial: Trial, /, **arguments: Any) -> Finding:
    try:
        return statement.check(trial, **arguments)
    except Undecided as reason:
        return Finding("inconclusive", "none", str(reason))


def _in_words(statement: Statement, found: Finding) -> str:
    if found.verdict not in _FALLEN:
        return _STANDING.get(found.verdict, "not decided")
    return _FAULTS[statement.role] + (", by its order of growth" if found.verdict == "inconsistent" else "")


def _summary(audited: Sequence[AuditedStatement]) -> str:
    verdicts = Counter(
        _UNTESTED if it.finding == _UNTESTED else it.verdict.replace("_", " ") for it in audited
    )
    fallen = Counter(statement.role for statement in audited if statement.verdict in _FALLEN)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    roles = ", ".join(f"{role}: {count}" for role, count in fallen.most_common())
    return f"{len(audited)} audited: {tally}." + (f" What fell, by role: {roles}." if fallen else "")
