"""`kwikcheck.replay`: the only way in which opening a result runs the code that it names."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from kwikcheck.checks.engine.check import Check, run
from kwikcheck.checks.engine.session import Options
from kwikcheck.errors import UsageError
from kwikcheck.results.base import Result
from kwikcheck.results.check import CheckResult, SubjectRecord
from kwikcheck.results.encoding import Unreadable, decode
from kwikcheck.results.files import load
from kwikcheck.runtime.outputs import keeps_its_inputs
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import Subject, locate

# kind: (module under checks/, its subclass of Check)
_CHECKS = {
    "check": ("learner.check", "LearnerCheck"),
    "check-agent": ("agent.check", "AgentCheck"),
    "falsify": ("falsify", "PropertyCheck"),
}


@keeps_its_inputs
def replay(
    result: Result | str | os.PathLike[str],
    subject: Any = None,
    *,
    family: Any = None,
    params: dict[str, Any] | None = None,
    jobs: int | None = None,
    step_timeout: float = 30.0,
    progress: bool = True,
) -> CheckResult:
    """Run a check's witnesses again, on the code as it is now.

    `subject`, `family` and `params` stand in for those that the result names, which is needed for objects
    that have no file, such as a notebook's.
    """
    stored = result if isinstance(result, Result) else load(result)
    if not isinstance(stored, CheckResult) or stored.kind not in _CHECKS:
        raise UsageError(f"A result of {stored.kind} has no witness to run again.")
    if not (stored.options or stored.parts) or stored.effort is None:
        raise UsageError(f"That check ended before it had a claim. Run it again: {stored.command}")
    module, name = _CHECKS[stored.kind]
    kind: type[Check] = getattr(import_module(f"kwikcheck.checks.{module}"), name)
    beside = Path() if isinstance(result, Result) else Path(result).parent
    found = (
        _find(stored.subject, beside, kind) if subject is None else locate(subject, kind.built_in, "subject")
    )
    try:
        params = params or decode(stored.subject.params)
    except Unreadable as error:
        raise UsageError(f"Pass the params again, as replay(result, params=...): {error}.") from None
    asked = stored.options | ({"family": family} if family else {})
    options = Options(stored.effort.budget, stored.seed or 0, stored.alpha or 1e-6, step_timeout, progress)
    with Pool(jobs) as pool:
        replayed = run(kind(found, asked, params, options), pool, stored)
    file = (found.reference or "").rpartition(":")[0]
    if file.endswith(".py"):
        replayed.summary += f" The code that ran is {os.path.relpath(Path(found.folder, file))}."
    return replayed


def _find(record: SubjectRecord, beside: Path, kind: type[Check]) -> Subject:
    """The code beside the result, or else in the current folder, or else in a folder above the result."""
    if record.reference is None:
        raise UsageError(
            f"{record.name} has no file to import. Pass it in: kwikcheck.replay(result, {record.name})."
        )
    file, folders = record.reference.rpartition(":")[0], [beside, Path(), *beside.resolve().parents]
    folder = next((each for each in folders if Path(each, file).is_file()), Path())
    return locate(record.reference, kind.built_in, "subject", str(folder.resolve()))
