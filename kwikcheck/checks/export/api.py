"""From a replay to the files of its script."""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.check import Check
from kwikcheck.checks.engine.property import Property
from kwikcheck.checks.engine.session import Session, Workers
from kwikcheck.checks.export.script import FIRST_LINE, NotExportable, Script, data_file
from kwikcheck.errors import UsageError
from kwikcheck.results.check import CheckResult, Part
from kwikcheck.results.encoding import Unreadable
from kwikcheck.runtime.atomic import write_all
from kwikcheck.runtime.outputs import check_outputs
from kwikcheck.runtime.subject import Subject

Files = Mapping[Path, str | bytes]

# kind: the name of its module here, and of its template
_KINDS = {"check": "learner", "check-agent": "agent", "check-interval": "interval", "falsify": "own_property"}


def refuse_early(stored: CheckResult, path: Path, inputs: Iterable[Path]) -> None:
    """Whatever can be refused before the replay."""
    if path.suffix != ".py":
        raise UsageError(
            f"Cannot write {path}: an exported witness is a script, so its name must end in .py."
        )
    check_outputs([path, data_file(path)], inputs, script_marker=FIRST_LINE)
    if stored.verdict != "refuted" or not stored.deciding:
        raise NotExportable(f"the verdict was {stored.verdict}, so no run is known to break the claim")
    if stored.kind == "check-psrl":
        raise NotExportable("the links of posterior sampling are about kwikcheck's own confidence sets")
    if stored.deciding.name == "tail-bound":
        raise NotExportable("a tail bound has no failing run, only a rate, which a replay measures")
    if stored.options.get("prior"):
        raise NotExportable("the claim is about the mean over a prior, so no one world breaks it")


def of_check(check: Check, pool: Workers, stored: CheckResult, replayed: CheckResult, path: Path) -> Files:
    """Of the replay's witness, or of the stored one if the subject has been mended since."""
    if replayed.verdict == "error":
        raise NotExportable(f"the replay ended in an error. {replayed.summary.rstrip('.')}")
    part = (replayed if replayed.verdict == "refuted" else stored).deciding
    assert part
    bound = check.declared(pool).get("bound")
    uses_it = isinstance(bound, str) and bound == stored.options.get("bound") and part.name != "accuracy"
    session, (_, claims) = Session(pool, check.options, lambda *_: None), check.plan({})
    task = _KINDS[check.kind], part, path.absolute(), bound if uses_it else None
    with session.keeping_findings():
        (files,) = session.ask(_files, claims[-1 if part.name == "bound" else 0], task)
        return dict(files)
    raise NotExportable(str(session.fault or "it was interrupted").rstrip("."))


def _files(claim: Property[Any], meter: Meter, kind: str, part: Part, path: Path, bound: str | None) -> Files:
    """In a worker."""
    witness = part.smallest or part.worst
    assert witness
    assert witness.evidence
    evidence = witness.evidence
    try:
        scenario = claim.restore(witness)
    except Unreadable as error:
        raise NotExportable(f"its scenario cannot be built again, since {error}") from None

    values = import_module(f"{__package__}.{kind}").values(claim, scenario, evidence)
    shared = {"part": part, "witness": witness, "evidence": evidence, "declared_bound": bound}
    return Script(path).files(kind, shared | {"is_mean": False} | values)


def of_inequality(
    stored: CheckResult, replayed: CheckResult, find: Callable[[str], Subject], path: Path
) -> Files:
    from kwikcheck.checks.export.inequality import values

    result = replayed if replayed.verdict == "refuted" else stored
    part, witness = result.deciding, result.smallest or result.worst
    assert part
    assert witness
    if witness.scenario is None:
        raise NotExportable("it no longer fails, and a result of format 1 does not store its point")
    given = values(replayed, result.parts.index(part), witness, find)
    return Script(path.absolute()).files("inequality", {"part": part, "witness": witness} | given)


def write(files: Files, path: Path, inputs: Iterable[Path]) -> str:
    """Gives a sentence for the replay's summary."""
    write_all({path.with_name(each.name): it for each, it in files.items()}, inputs, FIRST_LINE)
    beside = f", which reads its longer arrays from {data_file(path).name}" * (len(files) > 1)
    return f" The witness is exported as {path.name}{beside}."
