"""`kwikcheck.check_log`."""

import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.log import pictures, wording
from kwikcheck.checks.log.trial import Standard, Trial
from kwikcheck.contracts import Scope
from kwikcheck.errors import UsageError, unknown
from kwikcheck.logs.copies import find_copies
from kwikcheck.logs.rounding import Precision
from kwikcheck.logs.rows import Log, read_log
from kwikcheck.results.check import CheckResult, Evidence, Part, Reading, SubjectRecord, Witness
from kwikcheck.runtime.outputs import keeps_its_inputs

SMALLEST_DELTA = 1e-100
_TITLES = {"error": "Accuracy", "coverage": "Coverage of observations"}


@keeps_its_inputs
def check_log(
    path: str | os.PathLike[str],
    *,
    scope: str = "step",
    delta: float | None = None,
    alpha: float = 1e-6,
    confidence: float = 0.95,
    exact: bool = False,
    independent: bool = False,
) -> CheckResult:
    """Test the claim in a table of independent runs: CSV, TSV, JSON Lines or Parquet.

    Its columns are run, step, epsilon, either error or both estimate and observed, and optionally delta.
    A true claim is refuted with chance at most `alpha`. Each end of the reported rate holds with
    `confidence`. `exact` says that no number was rounded, and `independent` that equal runs are not copies.
    """
    reading = _scope(scope)
    for name, value in (("delta", delta), ("alpha", alpha), ("confidence", confidence)):
        if value is not None and not 0 < value < 1:
            raise UsageError(f"{name} must lie between 0 and 1, not {value}.")
    log = read_log(path, exact)
    deltas = _row_deltas(log, reading, delta)
    standard = Standard(alpha, confidence, log.delta_precision if delta is None else Precision())
    copies = None if independent else find_copies(log)

    def judge(log: Log, scope: Scope) -> Trial:
        if scope == "step":
            return Trial.of_steps(log, deltas, standard).allowing_for(copies)
        return Trial.of_runs(log, _run_deltas(log, deltas), standard).allowing_for(copies)

    trial, remark = judge(log, reading), ""
    if trial.finding == "rounding":  # an error that equals its ε passes it in half of the rounded rows
        lenient_log = replace(log, miss=log.clear)
        if (lenient := judge(lenient_log, reading)).finding == "survived":
            log, trial, remark = lenient_log, lenient, wording.last_digits(log)
    one_delta = float(deltas[0]) if deltas.min() == deltas.max() else None
    verdict, summary = wording.judged(log, trial, reading)
    run_scope_fell = (reading, trial.finding) == ("run", "refuted")
    readings = [_step_reading(log, judge(log, "step"))] if run_scope_fell else []
    ratios = pictures.usage(log)
    flags = ["--scope", reading, "--alpha", repr(alpha), *(["--delta", repr(delta)] if delta else [])]
    flags += ["--confidence", repr(confidence), *["--exact"] * exact, *["--independent"] * independent]
    shown = _shown(log.path)
    part = Part(
        name=log.measured,
        title=_TITLES[log.measured],
        claim=wording.claim(log, reading, one_delta),
        formula=wording.formula(log, reading),
        verdict=verdict,
        summary=summary + remark,
        worst=Witness(
            description=f"The failure rate is measured on {wording.scored(log, trial, reading)}.",
            evidence=Evidence(rate=trial.rate, log_wealth=trial.log_wealth, alpha=alpha),
            trace=pictures.trace(log, ratios),
        ),
        readings=readings,
    )
    facts = {"rows": len(log.run), "runs": log.n_runs, "steps": log.n_steps, "misses": int(log.miss.sum())}
    needed = {"runs needed": trial.runs_needed} if trial.runs_needed else {}
    return CheckResult(
        kind="check-log",
        verdict=verdict,
        summary=part.summary,
        subject=SubjectRecord(name=shown),
        options={"scope": reading, "delta": one_delta},
        parts=[part],
        facts={**facts, "largest error over its ε": float(ratios.max()), **needed},
        charts=pictures.profile(log, deltas),
        not_tested=wording.not_tested(log, trial),
        alpha=alpha,
        command=shlex.join(["kwikcheck", "check-log", shown, *flags]),
    )


def _shown(path: Path) -> str:
    """Results are shared, so they name no folder above the current one."""
    whole = Path(os.path.abspath(path))
    return whole.relative_to(Path.cwd()).as_posix() if whole.is_relative_to(Path.cwd()) else whole.name


def _scope(text: str) -> Scope:
    scopes: dict[str, Scope] = {scope: scope for scope in get_args(Scope)}
    if text not in scopes:
        raise unknown("scope", text, scopes)
    return scopes[text]


def _step_reading(log: Log, trial: Trial) -> Reading:
    """It is tested only once the stronger claim has fallen, so it needs no alpha of its own."""
    verdict, summary = wording.judged(log, trial, "step")
    return Reading(scope="step", inputs="logged", verdict=verdict, summary=summary)


def _row_deltas(log: Log, scope: Scope, delta: float | None) -> Floats:
    """A run's delta may differ from those that its steps were asked at; a step's may not."""
    if delta is None and log.delta is None:
        raise UsageError(f"{log.path} has no delta column, so say what was claimed with --delta.")
    if scope == "step" and delta is not None and log.delta is not None:
        differs = np.abs(log.delta - delta) > 1e-6 * delta
        if differs.any():
            raise UsageError(
                f"--delta is {delta:g}, but {log.path} has a delta of {log.delta[differs.argmax()]:g}. "
                "Leave --delta out to use the column."
            )
    deltas = log.delta if delta is None else np.broadcast_to(delta, log.run.shape)
    assert deltas is not None
    if deltas.min() < SMALLEST_DELTA:
        raise UsageError(f"A delta of {deltas.min():g} is too small; the limit is {SMALLEST_DELTA:g}.")
    return deltas


def _run_deltas(log: Log, deltas: Floats) -> Floats:
    by_run = np.empty(log.n_runs)
    by_run[log.run] = deltas
    differs = by_run[log.run] != deltas
    if differs.any():
        raise UsageError(
            f"delta varies within run {log.label('run', log.run[differs.argmax()])}. Say with --delta "
            "what failure probability is claimed for a whole run."
        )
    return by_run
