"""A coin's exact worst coverage at every n in turn, which a search over n could step past."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.checks.engine.session import Session, Task
from kwikcheck.checks.engine.verdict import NEGLIGIBLE_EXCESS
from kwikcheck.checks.interval.counting import table_of
from kwikcheck.checks.interval.fitting import LARGEST_TABLE
from kwikcheck.checks.interval.property import Coverage
from kwikcheck.checks.interval.scenario import Scenario
from kwikcheck.checks.interval.stage import Stage
from kwikcheck.checks.interval.witness import coverage_chart
from kwikcheck.results.check import ExactCoverage

_TASK_SHARE, _SMALLEST_TASK = 0.05, 40  # of the counts of all smaller n, and at least
_WORK_FOR_ONE_N = 10  # besides its counts
_AHEAD = 4

Row = tuple[int, float, float, float]  # n, the worst p, its probability of a miss, and that of the chosen p


def _rows(claim: Any, meter: Meter, sizes: range, delta: float, p: float) -> list[Row] | None:
    """In a worker. None if the subject is random, or depends on the order of its samples."""
    rows: list[Row] = []
    with suppress(OutOfTime):
        for n in sizes:
            if (table := table_of(Stage(claim.problem, Scenario(n, delta, {"p": p})), n, meter)) is None:
                return None
            rows.append((n, *table.worst(*claim.problem.claim.ranges["p"]), float(table.miss_probability(p))))
    return rows


class SizeSweep:
    def __init__(self, claim: Coverage, delta: float, p: float) -> None:
        """The coverage at `p` is kept beside the worst."""
        self.claim, self.delta, self.p = claim, delta, p
        self.rows: list[Row] = []  # of consecutive n
        least, most = claim.problem.claim.sizes
        self.left = range(least, min(most, LARGEST_TABLE) + 1)

    def run(
        self, session: Session, until: float, count: int = LARGEST_TABLE, past_failure: bool = False
    ) -> None:
        """Go on for so many more n, or until that share of the budget is used."""

        def tasks(wanted: range) -> Iterator[Task]:
            while wanted and self.left and session.used < until and (past_failure or not self.failure):
                work = max(_TASK_SHARE * wanted[0] ** 2 / 2, _SMALLEST_TASK)
                sizes = wanted[: math.ceil(work / (wanted[0] + _WORK_FOR_ONE_N))]
                wanted = wanted[len(sizes) :]
                meter = replace(session.meter(sum(sizes), until=until), run_seconds=math.inf)
                yield Task(_rows, self.claim, meter, (sizes, self.delta, self.p), self._take)

        session.perform(tasks(self.left[:count]), _AHEAD)

    def _take(self, rows: list[Row] | None, meter: Meter) -> None:
        if rows is None:
            self.left = range(0)
        elif rows and self.left and rows[0][0] == self.left[0]:
            self.rows, self.left = self.rows + rows, self.left[len(rows) :]

    @property
    def failure(self) -> Scenario | None:
        n, p, rate, _ = max(self.rows, key=lambda row: row[2], default=(0, 0.0, 0.0, 0.0))
        is_too_high = rate > self.delta * (1 + NEGLIGIBLE_EXCESS)
        return Scenario(n, self.delta, {"p": p}, method="model") if is_too_high else None

    def record(self) -> ExactCoverage | None:
        if not self.rows:
            return None
        sizes, chances, worst, chosen = np.array(self.rows).T
        caption = f"Exact coverage against the number of samples, at δ = {self.delta:g}."
        curves = {"at the worst p": worst, f"at p = {self.p:.9g}": chosen}
        return ExactCoverage(
            delta=self.delta,
            n=sizes.astype(int).tolist(),
            worst_p=chances.tolist(),
            miss_probability=worst.tolist(),
            chart=coverage_chart(caption, "samples n", sizes, curves, self.delta),
        )
