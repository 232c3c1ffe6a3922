"""Assertions for a test suite. With a step budget and a fixed seed, each gives the same answer every time."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import hypothesis

import kwikcheck
from kwikcheck.agents.registry import AGENTS
from kwikcheck.checks.engine.check import declared_claim, fingerprint
from kwikcheck.learners.registry import LEARNERS
from kwikcheck.results.base import Result
from kwikcheck.runtime.guard import IMPORT_TIMEOUT, Fault
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import Subject, locate
from kwikcheck.runtime.watchdog import WorkerDied

Folder = str | os.PathLike[str] | None
WITNESSES = ".kwikcheck/witnesses"
_SHORTEST_DEADLINE = timedelta(seconds=10)
_HOW_IT_RUNS = ("budget", "seed", "alpha", "jobs", "scheduler", "step_timeout", "progress", "repair")

observers: list[Callable[[Result], None]] = []  # the pytest plugin collects results for its report


def assert_claim(
    learner: Any, *, budget: int = 200_000, witnesses: Folder = WITNESSES, **options: Any
) -> Result:
    """Fail unless `kwikcheck.check(learner, **options)` says "not_refuted".

    A refutation is saved in the folder `witnesses`, and is tried first from then on.
    """
    __tracebackhide__ = True
    return _assert(
        kwikcheck.check, locate(learner, LEARNERS, "learner"), options | {"budget": budget}, witnesses
    )


def assert_agent_claim(
    agent: Any, *, budget: int = 500_000, witnesses: Folder = WITNESSES, **options: Any
) -> Result:
    """As `assert_claim`, for `kwikcheck.check_agent`."""
    __tracebackhide__ = True
    return _assert(
        kwikcheck.check_agent, locate(agent, AGENTS, "agent"), options | {"budget": budget}, witnesses
    )


def _assert(
    check: Callable[..., Result], subject: Subject, options: dict[str, Any], folder: Folder
) -> Result:
    __tracebackhide__ = True
    _refuse_short_deadline()
    options = {"progress": False} | options
    saved = None if folder is None else Path(folder, _file_name(subject, options))
    result = None
    if saved and saved.exists():
        passed_on = {
            name: options[name] for name in ("family", "params", "jobs", "progress") if name in options
        }
        with suppress(kwikcheck.UsageError):  # a damaged or outdated witness is only a lost shortcut
            result = kwikcheck.replay(saved, subject, **passed_on)
    if result is None or result.exit_code != 1:
        result = check(subject, **options)
        if saved and result.exit_code == 1:
            kwikcheck.save(result, saved)
    for observe in observers:
        observe(result)
    if result.exit_code:
        raise AssertionError(f"\n{result}")
    return result


def _refuse_short_deadline() -> None:
    """Hypothesis would take a slow check for a failure, and run hundreds more to shrink it."""
    deadline = hypothesis.settings().deadline if hypothesis.currently_in_test_context() else None
    if deadline is not None and deadline < _SHORTEST_DEADLINE:
        raise kwikcheck.UsageError(
            f"A check may take longer than this @given test's deadline of {deadline.total_seconds():g} s. "
            "Put @settings(deadline=None, max_examples=5) on the test: each example runs a whole check."
        )


def _file_name(subject: Subject, options: dict[str, Any]) -> str:
    """A witness belongs to one claim, so the name changes with the claim, but not with the code."""
    claim = sorted((name, value) for name, value in options.items() if name not in _HOW_IT_RUNS)
    declared: dict[str, Any] = {}
    with Pool(options.get("jobs")) as pool, suppress(Fault, WorkerDied):  # the check will report those
        pool.preload(declared_claim.__module__)
        (declared,) = pool.map(declared_claim, [(subject, IMPORT_TIMEOUT)])
    stem = re.sub(r"[^A-Za-z0-9_-]", "_", subject.name)
    return f"{stem}-{fingerprint({'asked': claim, 'declared': declared})}.json"
