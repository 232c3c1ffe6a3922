"""One check's budget, alpha and workers, and the schedule that spends them.

The schedule is a stream of small tasks. Each confirms the most promising lead or else explores, and tasks and
runs grow in proportion to what has been spent. Their answers are taken in the order in which they were sent,
so one seed gives one result on any number of workers.
"""

import math
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from time import time
from typing import Any, NamedTuple, Protocol

import numpy as np

from kwikcheck.checks.engine.betting import AlphaBudget
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.confirmation import Confirmation, run_batch
from kwikcheck.checks.engine.exploring import explore
from kwikcheck.checks.engine.property import Lead, Property
from kwikcheck.checks.engine.search import Search, fewest_runs
from kwikcheck.checks.engine.shrinking import READABLE, shrink
from kwikcheck.errors import UsageError
from kwikcheck.runtime.budget import Budget
from kwikcheck.runtime.guard import Fault, check_timeout, death_fault, guarded
from kwikcheck.runtime.watchdog import WorkerDied

# Amounts of work are in steps of a quick Python subject.
_SMALLEST_TASK, _USUAL_TASK = 400, 3000
_FEWEST_AHEAD, _WORK_FOR_ONE_AHEAD = 3, 20_000  # tasks under way grow as the root of the work done
_UNDER_WAY_SHARE = 1 / 6  # of the work done
_SHORTEST_LIMIT, _RUNS_AFFORDED = 64, 25  # the longest run allowed is the work done over this
_RUNS_AFFORDED_IF_ASKED = 15
_RUN_SHARE_OF_TIME = 0.1
_LEAST_CONFIRMING, _MOST_CONFIRMING = 0.12, 0.65  # shares of the work
_BAND_GROWTH = 2.5  # a variant may be this much longer than its band, and so move to the next
_AFFORDABLE_FACTOR, _ALWAYS_AFFORDABLE = (
    4,
    30_000,
)  # a bet waits until it would cost at most so many times the work done
_SEARCH_SHARE, _CLOSING_SHARE = 0.88, 0.08  # of the budget
_SHRINKING_SHARE, _LEAST_SHRINKING = 0.08, 12_000  # of the work done, and at least
_WITHIN_STRATEGY_FACTOR = 8  # a user's strategy has far more to try than a few edits
_SIMPLER_TRIED = 4
_UNREADABLE_FACTOR = 4  # a long witness is worth more effort
_WINNING = 3.0  # log wealth that the bet on a true claim reaches at most one time in twenty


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


def _confirming_share(bet: Confirmation, done: float) -> float:
    """The less likely that a lead is luck, the more of the work it gets; and all, if it is nearly won."""
    trust = 1 / (1 + bet.promise.odds_of_luck)
    if trust > 0.5 and bet.cost_to_refute() < done:
        return 1.0
    return _LEAST_CONFIRMING + trust * (_MOST_CONFIRMING - _LEAST_CONFIRMING)


class Session:
    def __init__(self, pool: Workers, options: Options, report: Callable[[float, str], None]) -> None:
        self.pool, self.options, self.budget = pool, options, Budget.parse(options.budget)
        self.alphas, self.rng = AlphaBudget(options.alpha), random.Random(options.seed)
        self.total = Meter()  # the work done, and the subject's pace and scale
        self.began = self.clock_start = time()
        self.fault: Fault | None = None
        self.interrupted = False
        self.steps_to_verdict: float | None = None  # a step budget that comes to the same refutation
        self._under_way, self._report = 0.0, report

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
        by_steps = (self.total.spent + self._under_way) / self.budget.steps
        return max(by_steps, (time() - self.clock_start) / self.budget.seconds)

    def extend(self, budget: Budget) -> None:
        """Allow so much more from now on."""
        self.budget = Budget(self.total.spent + budget.steps, time() - self.clock_start + budget.seconds)

    def work(self, amount: float) -> float:
        """Steps of a quick Python subject, as steps of this one."""
        return amount * self.total.scale

    def meter(self, allowance: float = math.inf, longest: float = 10**12) -> Meter:
        seconds, total = self.budget.seconds, self.total
        return Meter(
            allowance,
            int(max(min(longest, total.cut_at / 2, 10**12), 1)),
            total.scale,
            self.clock_start + seconds,
            _RUN_SHARE_OF_TIME * seconds,
            total.pace if self.budget.timed else math.inf,
        )

    def perform(self, tasks: Iterable[Task], ahead: int | None = None) -> None:
        """`tasks` is read lazily, so a task can depend on the answers to all but the last few."""
        sent: deque[Task] = deque()

        def send(task: Task) -> tuple[Any, ...]:
            sent.append(task)
            self._under_way += task.meter.allowance if task.meter.allowance < math.inf else 0
            return self.options.step_timeout, *task[:4]

        try:
            for answer, meter in self.pool.map(_perform, map(send, tasks), ahead):
                task, total = sent.popleft(), self.total
                self._under_way -= meter.allowance if meter.allowance < math.inf else 0
                for name in ("spent", "steps", "runs", "scenarios"):
                    setattr(total, name, getattr(total, name) + getattr(meter, name))
                total.cut_at = min(total.cut_at, meter.cut_at)
                task.then(answer, meter)
                self._report(self.used, f"{total.scenarios:,} scenarios, {total.runs:,} runs")
        finally:
            self._under_way = 0.0

    def ask(self, function: Callable[..., Any], claim: Property[Any], *each: tuple[Any, ...]) -> list[Any]:
        """`function(claim, meter, *arguments)` for each tuple of arguments, whatever is left of the budget."""
        answers: list[Any] = []
        meter = replace(self.meter(), deadline=math.inf, run_seconds=math.inf)
        self.perform(
            Task(function, claim, replace(meter), arguments, lambda answer, _: answers.append(answer))
            for arguments in each
        )
        return answers

    def search(
        self,
        searches: Sequence[Search],
        share: float = 1.0,
        most: float = math.inf,
        stop_at_first: bool = True,
    ) -> None:
        """Search until a claim is refuted, or this share of what is left, or `most` steps, are spent.

        Then measure the closest scenario of each claim that stands.
        """
        start, before = self.used, self.total.spent
        span = share * (1 - start)

        def live() -> list[Search]:
            standing = [search for search in searches if not search.refutation]
            over = (
                self.total.spent + self._under_way - before >= most
                or self.used >= start + _SEARCH_SHARE * span
                or (stop_at_first and standing != list(searches))
            )
            return [] if over else standing

        def tasks(ahead: int, until: float) -> Iterator[Task]:
            while (standing := live()) and (done := self.total.spent - before) < until:
                search = min(standing, key=lambda each: each.exploring_cost + each.confirming_cost)
                yield self._next_task(search, done, ahead, start + _SEARCH_SHARE * span)

        while live():
            done = self.total.spent - before
            ahead = max(int(math.sqrt(done / self.work(_WORK_FOR_ONE_AHEAD))), _FEWEST_AHEAD)
            self.perform(
                tasks(ahead, max(2 * done, self.work(_WORK_FOR_ONE_AHEAD * _FEWEST_AHEAD**2))), ahead
            )
        standing = [search for search in searches if not search.refutation]
        if len(standing) < len(searches):
            self.steps_to_verdict = self.steps_to_verdict or 1.5 * self.total.spent + self.work(_USUAL_TASK)
        done, spent_share = self.total.spent - before, max(self.used - start, 1e-9)
        closing = (
            done
            * _CLOSING_SHARE
            * (span / spent_share if len(standing) == len(searches) and done < most else 1)
        )
        for search in standing:
            self._close(search, closing / len(standing), start + span)

    def _next_task(self, search: Search, done: float, ahead: int, end: float) -> Task:
        allowance = max(min(done / 4, self.work(_USUAL_TASK)), _UNDER_WAY_SHARE * done / ahead)
        if not search.claim.varies:  # Hypothesis starts afresh in each task, so only a long one can climb
            allowance = max(allowance, done / ahead)
        left = (end - self.used) * self.budget.steps
        allowance = min(max(allowance, self.work(_SMALLEST_TASK)), left)
        bet = search.suspect(max(_AFFORDABLE_FACTOR * done, self.work(_ALWAYS_AFFORDABLE)))
        spent = search.confirming_cost + search.exploring_cost
        if (
            bet
            and search.confirming_cost <= _confirming_share(bet, max(done, self.work(_USUAL_TASK))) * spent
        ):
            task = self._batch(search, bet, allowance)
            search.confirming_cost += task.meter.allowance
            return task
        search.exploring_cost += allowance
        asked = min(
            search.statement.ranges.get("steps", (1,))[0], self.budget.steps / _RUNS_AFFORDED_IF_ASKED
        )
        band, parents, shorter = search.parents(allowance, self.rng)
        starts, search.starts = search.starts, ()
        longest = min(max(self.total.spent / _RUNS_AFFORDED, _SHORTEST_LIMIT, asked), _BAND_GROWTH * band)
        longest = math.inf if starts else longest

        def then(answer: Any, meter: Meter) -> None:
            search.take(answer[0], parents, self.rng)
            search.coverage.add(answer[1])
            search.exploring_cost += meter.spent - allowance

        arguments = (self.rng.getrandbits(52), starts, shorter, parents, search.standings())
        return Task(explore, search.claim, self.meter(allowance, longest), arguments, then)

    def _batch(self, search: Search, bet: Confirmation, allowance: float) -> Task:
        return self._runs(search, bet, bet.order(allowance, self.alphas))

    def make_runs(self, search: Search, bet: Confirmation, runs: int, batches: int) -> None:
        """Exactly so many more."""
        edges = np.unique(np.linspace(bet.ordered, bet.ordered + runs, batches + 1).astype(int)).tolist()
        bet.ordered += runs
        self.perform(self._runs(search, bet, range(*ends)) for ends in pairwise(edges))

    def _runs(self, search: Search, bet: Confirmation, indexes: range) -> Task:
        def then(outcomes: Any, meter: Meter) -> None:
            bet.enter(indexes, outcomes, meter.spent)
            search.note(bet, len(outcomes))

        meter = replace(self.meter(len(indexes) * bet.promise.run_cost), run_seconds=math.inf)
        return Task(run_batch, search.claim, meter, (bet.lead.scenario, bet.seed, indexes), then)

    def confirm(self, search: Search, bet: Confirmation, go_on: Callable[[], bool], batch: float) -> None:
        """Make runs, in batches of about that cost, until the bet is won or `go_on` says no."""

        def batches() -> Iterator[Task]:
            while not (bet.refuted or bet.broken_off) and go_on():
                yield self._batch(search, bet, batch)

        self.perform(batches(), max(int(math.sqrt(batch / self.work(_SMALLEST_TASK))), _FEWEST_AHEAD))

    def _close(self, search: Search, allowance: float, end: float) -> None:
        """Finish a bet that is being won; then measure the closest scenario on runs that did not choose it."""
        for bet in [each for each in search.bets if each.bet.log_wealth > _WINNING]:
            self._finish(search, bet, allowance, end)
        if search.refutation or not (lead := search.closest_lead(allowance, self.options.alpha)):
            return
        bet = search.closest = Confirmation(lead, self.rng.getrandbits(52))
        needed = fewest_runs(lead, self.options.alpha) if lead.tested else 1

        def go_on() -> bool:
            cost = bet.ordered * bet.promise.run_cost
            return bet.ordered < 1 or (cost < allowance * (lead.tested + 2 * (bet.ordered < needed)))

        self.confirm(search, bet, go_on, allowance / 12)
        self._finish(search, bet, allowance, end)

    def _finish(self, search: Search, bet: Confirmation, allowance: float, end: float) -> None:
        def go_on() -> bool:
            return bet.bet.log_wealth > _WINNING and self.used < end and not search.refutation

        self.confirm(search, bet, go_on, allowance / 12)

    def shrink(self, search: Search) -> None:
        """Look for a simpler scenario than the refuting one, and confirm it like any other."""
        refutation = search.smallest = search.refutation
        if refutation is None or self.used >= 1:
            return
        lead, found = replace(refutation.lead, outcomes=refutation.outcomes), list[list[Lead[Any]]]()
        allowance = max(_SHRINKING_SHARE * self.total.spent, self.work(_LEAST_SHRINKING))
        allowance *= (
            _WITHIN_STRATEGY_FACTOR if lead.origin else _UNREADABLE_FACTOR if lead.size > READABLE else 1
        )
        left = (1 - self.used) * min(self.budget.steps, self.budget.seconds / max(self.total.pace, 1e-9))
        allowance = min(allowance, left / 4)
        # Hypothesis shrinks the same way each time, but the search for a readable scenario is a matter of luck.
        tries = 2 if lead.size > READABLE and search.claim.varies else 1
        arguments = [(self.rng.getrandbits(52), lead, search.best_within(READABLE)) for _ in range(tries)]
        self.perform(
            Task(shrink, search.claim, self.meter(allowance), each, lambda leads, _: found.append(leads))
            for each in arguments
        )
        simplest_first = sorted(
            (each for leads in found for each in reversed(leads)), key=lambda each: each.size
        )
        end = self.total.spent + 1.5 * allowance
        for simpler in simplest_first[:_SIMPLER_TRIED]:
            bet = Confirmation(simpler, self.rng.getrandbits(52))

            def go_on(bet: Confirmation = bet) -> bool:
                waiting = (bet.ordered - len(bet.outcomes)) * bet.promise.run_cost
                return waiting < 1.5 * bet.cost_to_refute() < 1.5 * (end - self.total.spent) and self.used < 1

            while not bet.refuted and go_on():
                self.confirm(search, bet, go_on, allowance / 4)
            if bet.refuted:
                search.smallest = bet
                return
