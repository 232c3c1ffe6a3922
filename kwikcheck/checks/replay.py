"""`kwikcheck.replay`: the only way in which opening a result runs the code that it names."""

import os
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from kwikcheck.checks.engine.check import Check, run
from kwikcheck.checks.engine.session import Options
from kwikcheck.checks.export import api as exporting
from kwikcheck.errors import UsageError
from kwikcheck.results.base import Result
from kwikcheck.results.check import CheckResult
from kwikcheck.results.encoding import Unreadable, decode
from kwikcheck.results.files import load
from kwikcheck.runtime.importing import users_imports
from kwikcheck.runtime.outputs import keeps_its_inputs, named_files
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.project import Project
from kwikcheck.runtime.subject import locate

# kind: (module, its subclass of Check)
_CHECKS = {
    "check": ("kwikcheck.checks.learner.check", "LearnerCheck"),
    "check-agent": ("kwikcheck.checks.agent.check", "AgentCheck"),
    "check-interval": ("kwikcheck.checks.interval.check", "IntervalCheck"),
    "falsify": ("kwikcheck.checks.falsify", "PropertyCheck"),
}


@keeps_its_inputs
def replay(
    result: Result | str | os.PathLike[str],
    subject: Any = None,
    *,
    family: Any = None,
    data: Any = None,
    params: dict[str, Any] | None = None,
    export: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    step_timeout: float = 30.0,
    progress: bool = True,
) -> CheckResult:
    """Run a check's witnesses again, on the code as it is now.

    `subject`, `family`, `data` and `params` stand in for those that the result names, which is needed for
    objects that have no file, such as a notebook's. For a lemma, `subject` is its sampler or function, and
    `params` holds any other argument of the first call.

    `export` names a .py file. The witness is written there, as a script that needs only numpy and your code.
    """
    stored = result if isinstance(result, Result) else load(result)
    if not isinstance(stored, CheckResult) or stored.kind == "check-log":
        raise UsageError(f"A result of {stored.kind} has no witness to run again.")
    project = Project(Path() if isinstance(result, Result) else Path(result).parent)
    script, files = None if export is None else Path(export), None
    if script:
        exporting.refuse_early(stored, script, named_files([result, subject, stored.subject.reference]))
    if stored.kind == "check-psrl":
        from kwikcheck.checks.posterior.api import replay_psrl

        return replay_psrl(stored, subject, family, jobs)
    if stored.kind == "lemma":
        from kwikcheck.checks.lemma.replay import replay_lemma

        with users_imports():
            replayed = replay_lemma(stored, subject, params or {}, lambda name: project.find(name, {}).load())
            if script:
                files = exporting.of_inequality(stored, replayed, partial(project.find, built_in={}), script)
    else:
        given = {name: each for name, each in (("family", family), ("data", data)) if each}
        with Pool(jobs, scheduler) as pool:
            pool.preload(_CHECKS[stored.kind][0], "kwikcheck.checks.engine.warm_up")
            check, stored = _check(stored, project, subject, given, params)
            check.options = replace(check.options, step_timeout=step_timeout, progress=progress)
            replayed = run(check, pool, stored)
            if script:
                files = exporting.of_check(check, pool, stored, replayed, script)
    if project.used:
        replayed.summary += f" The code that ran is in {' and '.join(dict.fromkeys(project.used))}."
    if script and files:
        replayed.summary += exporting.write(files, script, named_files(project.used))
    return replayed


def _check(
    stored: CheckResult, project: Project, subject: Any, given: dict[str, Any], params: dict[str, Any] | None
) -> tuple[Check, CheckResult]:
    """The check that gave the result, and the result with its subject named as it is from here."""
    record = stored.subject
    if not (stored.options or stored.parts) or stored.effort is None:
        raise UsageError(f"That check ended before it had a claim. Run it again: {stored.command}")
    module, name = _CHECKS[stored.kind]
    kind: type[Check] = getattr(import_module(module), name)
    if subject is not None:
        found = project.note(locate(subject, kind.built_in, "subject"))
    elif record.reference is None:
        raise UsageError(
            f"{record.name} has no file to import. Pass it in: kwikcheck.replay(result, {record.name})."
        )
    else:
        found = project.find(record.reference, kind.built_in)
        stored = stored.model_copy(
            update={"subject": record.model_copy(update={"reference": found.reference})}
        )
    try:
        params = params or project.with_files_found(decode(record.params))
    except Unreadable as error:
        raise UsageError(f"Pass the params again, as replay(result, params=...): {error}.") from None
    asked = project.moved(stored.options | dict.fromkeys(given))
    options = Options(stored.effort.budget if stored.effort else 1, stored.seed or 0, stored.alpha or 1e-6)
    return kind(found, asked | given, params, options), stored
