"""`kwikcheck.replay`: the only way in which opening a result runs the code that it names."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from kwikcheck.checks.engine.check import Check, run
from kwikcheck.checks.engine.session import Options
from kwikcheck.errors import UsageError
from kwikcheck.results.base import Result
from kwikcheck.results.check import CheckResult
from kwikcheck.results.encoding import Unreadable, decode
from kwikcheck.results.files import load
from kwikcheck.runtime.importing import users_imports
from kwikcheck.runtime.outputs import keeps_its_inputs
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.paths import relative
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
    that have no file, such as a notebook's. For a lemma, `subject` is its sampler or function, and `params`
    holds any other argument of the first call.
    """
    stored = result if isinstance(result, Result) else load(result)
    if not isinstance(stored, CheckResult) or stored.kind == "check-log":
        raise UsageError(f"A result of {stored.kind} has no witness to run again.")
    project = _Project(Path() if isinstance(result, Result) else Path(result).parent)
    if stored.kind == "check-psrl":
        from kwikcheck.checks.posterior.api import replay_psrl

        return replay_psrl(stored, subject, family, jobs)
    if stored.kind == "lemma":
        from kwikcheck.checks.lemma.replay import replay_lemma

        with users_imports():
            replayed = replay_lemma(stored, subject, params or {}, lambda name: project.find(name, {}).load())
    else:
        check, stored = _check(stored, project, subject, family, params)
        check.options = replace(check.options, step_timeout=step_timeout, progress=progress)
        with Pool(jobs) as pool:
            replayed = run(check, pool, stored)
    if project.used:
        replayed.summary += f" The code that ran is in {' and '.join(dict.fromkeys(project.used))}."
    return replayed


def _check(
    stored: CheckResult, project: "_Project", subject: Any, family: Any, params: dict[str, Any] | None
) -> tuple[Check, CheckResult]:
    """The check that gave the result, and the result with its subject named as it is from here."""
    record = stored.subject
    if not (stored.options or stored.parts) or stored.effort is None:
        raise UsageError(f"That check ended before it had a claim. Run it again: {stored.command}")
    module, name = _CHECKS[stored.kind]
    kind: type[Check] = getattr(import_module(f"kwikcheck.checks.{module}"), name)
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
        params = params or decode(record.params)
    except Unreadable as error:
        raise UsageError(f"Pass the params again, as replay(result, params=...): {error}.") from None
    asked = project.moved(stored.options | ({"family": None} if family else {}))
    options = Options(stored.effort.budget if stored.effort else 1, stored.seed or 0, stored.alpha or 1e-6)
    return kind(found, asked | ({"family": family} if family else {}), params, options), stored


class _Project:
    """Finds a result's files: beside it, or else in the current folder, or else in a folder above it."""

    def __init__(self, beside: Path) -> None:
        self._folders = [beside.resolve(), Path.cwd(), *beside.resolve().parents]
        self.used: list[str] = []

    def find(self, reference: str, built_in: Mapping[str, str]) -> Subject:
        place, _, name = reference.rpartition(":")
        if not place.endswith(".py"):
            module = Path(*place.split("."))
            files = [Path(f"{module}.py"), module / "__init__.py"] if place else []
            homes = (folder for folder in self._folders for file in files if (folder / file).is_file())
            return locate(reference, built_in, "subject", str(next(homes, ".")))
        folder, file = self._place(place)
        script = sys.modules["__main__"]
        if Path(getattr(script, "__file__", "")).resolve() == folder / file and hasattr(script, name):
            return self.note(locate(getattr(script, name), {}, "subject"))  # importing it would replay again
        return self.note(locate(f"{file}:{name}", {}, "subject", str(folder)))

    def note(self, subject: Subject) -> Subject:
        place = (subject.reference or "").rpartition(":")[0]
        self.used += [place] * place.endswith(".py")
        return subject

    def moved(self, option: Any) -> Any:
        """With each FILE.py:NAME in it, such as a simulator's, a prior's or a world's, found from here."""
        if isinstance(option, dict):
            return {name: self.moved(each) for name, each in option.items()}
        if isinstance(option, list):
            return [self.moved(each) for each in option]
        place, _, name = option.rpartition(":") if isinstance(option, str) else ("", "", "")
        if not place.endswith(".py"):
            return option
        path = Path(*self._place(place))
        self.used.append(relative(path))
        return f"{path}:{name}"

    def _place(self, place: str) -> tuple[Path, Path]:
        """Format 1 may hold an absolute path, which is followed only if no end of it fits the project."""
        file = Path(os.path.expanduser(place))
        ends = [Path(*file.parts[cut:]) for cut in range(1, len(file.parts))] if os.path.isabs(place) else []
        found = (
            (folder, end) for folder in self._folders for end in ends or [file] if (folder / end).is_file()
        )
        return next(found, (Path.cwd(), file))
