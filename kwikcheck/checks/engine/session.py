"""One check's budget, alpha and workers, and the account of what it has spent."""

import math
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from time import time
from typing import Any, NamedTuple, Protocol

import numpy as np

from kwikcheck.checks.engine.betting import AlphaBudget
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.property import Property
from kwikcheck.errors import UsageError
from kwikcheck.runtime.budget import Budget
from kwikcheck.runtime.guard import Fault, check_timeout, death_fault, guarded
from kwikcheck.runtime.watchdog import WorkerDied

_RUN_SHARE_OF_TIME = 0.1  # no one run of the search may take more
_SECONDS_FOR_A_PACE = 0.5  # until then, that of the first few runs is taken
_USUAL_WAIT, _WAIT_SHARE = 1.0, 0.35  # after a verdict: in seconds, and as a share of the time that it took
_GRACE = 0.5  # seconds, in which to explain a verdict that came as time ran out
_MOST_KEPT = 0.15  # of a budget of time
_MOST_PROMISED = 0.1  # tasks under way are taken to add at most this share to the time spent


class Workers(Protocol):
    jobs: int

    def map(self, function: Any, items: Iterable[Any], ahead: int | None = None) -> Iterator[Any]: ...

    def settle(self) -> None: ...


@dataclass(frozen=True)
class Options:
    """How a check runs, whatever it claims."""

    budget: str | float = "30s"
    seed: int = 0
    alpha: float = 1e-6
    step_timeout: float = 30.0
    progress: bool = True

    def __post_init__(self) -> None:
        Budget.parse(self.budget)
        check_timeout(self.step_timeout)
        if not 1e-200 <= self.alpha < 1:
            raise UsageError(f"alpha must be between 0 and 1, not {self.alpha}.")
        if not (isinstance(self.seed, int) and self.seed >= 0):
            raise UsageError(f"The seed must be a whole number that is not negative, not {self.seed!r}.")


class Task(NamedTuple):
    """`function(claim, meter, *arguments)` runs in a worker, and `then(answer, meter)` here."""

    function: Callable[..., Any]
    claim: Property[Any]
    meter: Meter
    arguments: tuple[Any, ...]
    then: Callable[[Any, Meter], None]


def _perform(work: tuple[Any, ...]) -> tuple[Any, Meter]:
    step_timeout, function, claim, meter, arguments = work
    with guarded(step_timeout), np.errstate(all="ignore"):
        return function(claim, meter, *arguments), meter


class Session:
    def __init__(self, pool: Workers, options: Options, report: Callable[[float, str], None]) -> None:
        self.pool, self.options, self.budget = pool, options, Budget.parse(options.budget)
        self.alphas, self.rng = AlphaBudget(options.alpha), random.Random(options.seed)
        self.total = Meter()  # the work done, and the subject's pace and scale
        self.began = self.clock_start = time()
        self.fault: Fault | None = None
        self.interrupted = False
        self.status = ""  # shown beside the progress bar, in place of the counts
        self.steps_to_verdict: float | None = None  # a step budget that comes to the same refutation
        self.under_way, self._report = 0.0, report

    @contextmanager
    def keeping_findings(self) -> Iterator[None]:
        """End this block, and only this block, on Ctrl-C or a failure of the user's code."""
        try:
            yield
        except KeyboardInterrupt:
            self.interrupted = True
        except Fault as fault:
            self.fault = self.fault or fault
        except WorkerDied as death:
            self.fault = self.fault or death_fault(death, self.options.step_timeout)
        if self.ended_early:
            with suppress(KeyboardInterrupt):
                self.pool.settle()

    @property
    def ended_early(self) -> bool:
        return self.interrupted or self.fault is not None

    @property
    def used(self) -> float:
        """The share of the budget that is gone or promised."""
        by_steps = (self.total.spent + self.under_way) / self.budget.steps
        promised = min(self.under_way / max(self.total.spent, 1), _MOST_PROMISED)
        return max(by_steps, (1 + promised) * (time() - self.clock_start) / self.budget.seconds)

    def extend(self, budget: Budget) -> None:
        """Allow so much more from now on."""
        self.budget = Budget(self.total.spent + budget.steps, time() - self.clock_start + budget.seconds)

    def keep_time_for(self, steps: float) -> None:
        """End the search early enough for so many steps, which take a slow subject seconds."""
        if (budget := self.budget).timed:
            kept = min(steps * self.total.pace, _MOST_KEPT * budget.seconds)
            self.budget = Budget(budget.steps, budget.seconds - kept)

    @contextmanager
    def apart(self, budget: Budget) -> Iterator[None]:
        """For a search that starts afresh with this budget, and so with short runs."""
        total, before = self.total, (self.budget, self.clock_start)
        self.total = Meter(scale=total.scale, pace=total.pace)
        self.budget, self.clock_start = budget, time()
        try:
            yield
        finally:
            total.add(self.total)
            self.total, (self.budget, self.clock_start) = total, before

    def steps_in(self, budget: Budget) -> float:
        """About how many steps a budget buys, at the pace so far."""
        elapsed, total = time() - self.clock_start, self.total
        pace = elapsed / max(total.spent, 1) if elapsed > _SECONDS_FOR_A_PACE else total.pace / self.pool.jobs
        return min(budget.steps, budget.seconds / pace) if budget.timed else budget.steps

    def spending(self) -> Budget:
        """All that has gone so far."""
        return Budget(self.total.spent, time() - self.clock_start)

    def share_since(self, before: Budget, budget: Budget) -> float:
        """How much of a budget has gone since an earlier `spending`."""
        now = self.spending()
        return max((now.steps - before.steps) / budget.steps, (now.seconds - before.seconds) / budget.seconds)

    @property
    def seconds_left(self) -> float:
        """For what follows a verdict. Infinite under a budget of steps."""
        return max(self.clock_start + self.budget.seconds - time(), _GRACE)

    @property
    def wait(self) -> float:
        """The seconds that a user would wait for a verdict's explanation. Infinite under a step budget."""
        usual = max(_USUAL_WAIT, _WAIT_SHARE * (time() - self.clock_start))
        return min(usual, self.seconds_left) if self.budget.timed else math.inf

    def after_verdict(self, steps: float, share: float) -> float:
        """So many steps, or as many as one worker makes in that share of the `wait`."""
        return min(steps, share * self.wait / max(self.total.pace, 1e-9)) if self.budget.timed else steps

    def work(self, amount: float) -> float:
        """Steps of a quick Python subject, as steps of this one."""
        return amount * self.total.scale

    def meter(self, allowance: float = math.inf, longest: float = 10**12, until: float = 1.0) -> Meter:
        """Under a budget of time, its task is cut off once the share `until` has gone."""
        seconds, total = self.budget.seconds, self.total
        return Meter(
            allowance,
            int(max(min(longest, total.cut_at / 2, 10**12), 1)),
            total.scale,
            self.clock_start + until * seconds,
            _RUN_SHARE_OF_TIME * seconds,
            total.pace if self.budget.timed else math.inf,
        )

    def perform(
        self, tasks: Iterable[Task], ahead: int | None = None, is_decided: Callable[[], bool] = bool
    ) -> None:
        """`tasks` is read lazily, so a task can depend on the answers to all but the last few.

        Those still under way are abandoned once `is_decided`.
        """
        sent: deque[Task] = deque()

        def send(task: Task) -> tuple[Any, ...]:
            sent.append(task)
            self.under_way += task.meter.allowance if task.meter.allowance < math.inf else 0
            return self.options.step_timeout, *task[:4]

        try:
            for answer, meter in self.pool.map(_perform, map(send, tasks), ahead):
                task, total = sent.popleft(), self.total
                self.under_way -= meter.allowance if meter.allowance < math.inf else 0
                total.add(meter)
                total.cut_at = min(total.cut_at, meter.cut_at)
                task.then(answer, meter)
                self._report(self.used, self.status or f"{total.scenarios:,} scenarios, {total.runs:,} runs")
                if is_decided():
                    break
        finally:
            self.under_way = 0.0

    def ask(self, function: Callable[..., Any], claim: Property[Any], *each: tuple[Any, ...]) -> list[Any]:
        """`function(claim, meter, *arguments)` for each tuple of arguments, even past the budget."""
        answers: list[Any] = []
        meter = replace(self.meter(), deadline=math.inf, run_seconds=math.inf)
        self.perform(
            Task(function, claim, replace(meter), arguments, lambda answer, _: answers.append(answer))
            for arguments in each
        )
        return answers
