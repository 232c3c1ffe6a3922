"""Single runs: computed in parallel, and each saved as it ends, so that an interruption loses little."""

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from kwikcheck.experiments.design import Settings, Trial
from kwikcheck.results.base import Data
from kwikcheck.runtime.atomic import write_atomically
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.progress import progress_bar

_PACKAGES_THAT_RUN = ("agents", "bounds", "experiments", "learners", "planning", "worlds")


class Record(Data):
    values: dict[str, Any]
    cpu_seconds: float


@dataclass(frozen=True)
class Run:
    trial: Trial
    settings: Settings
    seed: int

    @cached_property
    def key(self) -> str:
        name = [self.trial.__module__, self.trial.__qualname__, dict(self.settings), self.seed]
        return hashlib.sha256(json.dumps(name, sort_keys=True).encode()).hexdigest()[:32]


class Runner:
    """Gives each run's record, computing only those that it has not met and that `folder` lacks."""

    def __init__(self, pool: Pool, folder: Path | None, progress: bool) -> None:
        self._pool, self._progress = pool, progress
        self._folder = folder and folder / source_digest()
        self._records: dict[str, Record] = {}
        if self._folder:  # this also finds out, before any work, whether the folder can be written to
            write_atomically(self._folder / ".gitignore", "*\n")

    def __getitem__(self, run: Run) -> Record:
        return self._records[run.key]

    def complete(self, runs: Iterable[Run], label: str) -> None:
        wanted = {run.key: run for run in runs}
        missing = [run for run in wanted.values() if not self._recall(run)]
        with progress_bar(label, len(wanted), self._progress) as advance_to:
            finished = zip(missing, self._pool.map(_perform, missing), strict=True)
            for done, (run, record) in enumerate(finished, len(wanted) - len(missing) + 1):
                self._records[run.key] = record
                if self._folder:
                    write_atomically(self._folder / f"{run.key}.json", record.model_dump_json())
                advance_to(done, f"{done} of {len(wanted)} runs")

    def _recall(self, run: Run) -> bool:
        if self._folder and run.key not in self._records:
            with suppress(OSError, ValidationError):  # absent or damaged, so it is run again
                saved = (self._folder / f"{run.key}.json").read_bytes()
                self._records[run.key] = Record.model_validate_json(saved)
        return run.key in self._records


@cache
def source_digest() -> str:
    """Changes with the code, so that a saved run is never taken for a run of newer code."""
    package = Path(__file__).parents[1]
    files = sorted(file for name in _PACKAGES_THAT_RUN for file in (package / name).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def _perform(run: Run) -> Record:
    started = time.process_time()
    measured = run.trial(run.seed, **run.settings)
    values = {name: np.asarray(value, dtype=float) for name, value in measured.items()}
    for name, value in values.items():
        if not np.isfinite(value).all():
            raise ArithmeticError(f"{name!r} is not finite in {run}.")
    return Record(
        values={name: value.tolist() for name, value in values.items()},
        cpu_seconds=time.process_time() - started,
    )
