"""How a check's budget is spent.

The schedule is a stream of small tasks. Each confirms the most promising lead or else explores, and tasks and
runs grow in proportion to what has been spent. Their answers are taken in the order in which they were sent,
so one seed gives one result on any number of workers.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from kwikcheck.checks.engine.budget import Meter, new_seed
from kwikcheck.checks.engine.confirmation import Confirmation, run_batch
from kwikcheck.checks.engine.exploring import explore, retest
from kwikcheck.checks.engine.property import Lead
from kwikcheck.checks.engine.search import CLOSING_OVERRUN, Search, fewest_runs
from kwikcheck.checks.engine.session import Session, Task
from kwikcheck.checks.engine.shrinking import READABLE, shrink

# Amounts of work are in steps of a quick Python subject. "Done" is the work that the search has done so far.
_SMALLEST_TASK, _USUAL_TASK = 400, 3000
_FEWEST_AHEAD, _WORK_FOR_ONE_AHEAD = 3, 20_000  # the number of tasks under way grows as the root of the work
_UNDER_WAY_SHARE = 1 / 6  # of the work done
_SHORTEST_LIMIT, _RUNS_AFFORDED = 40, 25  # no run is longer than the work done over this
_RUNS_AFFORDED_IN_BAND = 200  # in each band but the last, since most faults show in short runs
_RUNS_AFFORDED_IF_ASKED = 15  # in the whole budget, where the claim is about long runs alone
_RUNS_AFFORDED_IF_UNTESTED = 6  # until some run could have failed, since a longer one might
_GIVING_UP, _FEWEST_TO_GIVE_UP = 0.08, 60  # a share of the budget, and scenarios, none of which could fail
_BAND_GROWTH = 2.5  # a variant may be this much longer than its band, and so move to the next
_LEAST_CONFIRMING, _MOST_CONFIRMING = 0.12, 0.65  # shares of the work
_RETESTING_SHARE = 0.2  # of the work, at most
_AFFORDABLE_FACTOR = 4  # a bet waits until it would cost at most so many times the work done
_ALWAYS_AFFORDABLE = 30_000
_SEARCH_SHARE, _CLOSING_SHARE = 0.88, 0.08  # of the budget
_WINNING = 3.0  # log wealth that the bet on a true claim reaches at most one time in twenty
_SHRINKING_SHARE, _LEAST_SHRINKING = 0.08, 12_000  # of the work done, and at least
_SHRINKING_WAIT = 0.12  # a share of `Session.wait`
_WITHIN_STRATEGY_FACTOR = 8  # a user's strategy has far more to try than a few edits
_UNREADABLE_FACTOR = 4  # a long witness is worth more effort
_SIMPLER_TRIED = 4
_CLOSING_BATCHES, _CLOSING_PILOTS = 12, 3
_HEADROOM = 1.5  # on an estimate of work


def run_searches(
    session: Session,
    searches: Sequence[Search],
    share: float = 1.0,
    most: float = math.inf,
    stop_at_first: bool = True,
) -> None:
    """Search until a claim is refuted, or this share of what is left, or `most` steps, are spent.

    Then measure the closest scenario of each claim that stands.
    """
    start, before, began = session.used, session.total.spent, session.spending()
    span = share * (1 - start)

    def gives_up() -> bool:
        is_late = session.share_since(began, session.budget) >= _GIVING_UP * span
        return is_late and all(map(_is_futile, searches))

    def is_decided() -> bool:
        return all(search.refutation for search in searches) or gives_up()

    def live() -> list[Search]:
        standing = [search for search in searches if not search.refutation]
        over = (
            session.total.spent + session.under_way - before >= most
            or session.used >= start + _SEARCH_SHARE * span
            or (stop_at_first and standing != list(searches))
            or gives_up()
        )
        return [] if over else standing

    def tasks(ahead: int, until: float) -> Iterator[Task]:
        while (standing := live()) and (done := session.total.spent - before) < until:
            search = min(standing, key=lambda each: each.exploring_cost + each.confirming_cost)
            yield _next_task(session, search, done, ahead, start + _SEARCH_SHARE * span)

    while live():
        done = session.total.spent - before
        ahead = max(int(math.sqrt(done / session.work(_WORK_FOR_ONE_AHEAD))), _FEWEST_AHEAD)
        until = max(2 * done, session.work(_WORK_FOR_ONE_AHEAD * _FEWEST_AHEAD**2))
        session.perform(tasks(ahead, until), ahead, is_decided)
    standing = [search for search in searches if not search.refutation]
    if len(standing) < len(searches):
        session.steps_to_verdict = session.steps_to_verdict or _HEADROOM * session.total.spent + session.work(
            _USUAL_TASK
        )
    done, spent_share = session.total.spent - before, max(session.used - start, 1e-9)
    closing = (
        done * _CLOSING_SHARE * (span / spent_share if len(standing) == len(searches) and done < most else 1)
    )
    for search in standing:
        _close(session, search, closing / len(standing), start + span)


def _is_futile(search: Search) -> bool:
    return not search.coverage.tested and search.coverage.scenarios >= _FEWEST_TO_GIVE_UP


def _next_task(session: Session, search: Search, done: float, ahead: int, end: float) -> Task:
    allowance = max(min(done / 4, session.work(_USUAL_TASK)), _UNDER_WAY_SHARE * done / ahead)
    if not search.claim.varies:  # Hypothesis starts afresh in each task, so only a long one can climb
        allowance = max(allowance, done / ahead)
    left = max(end - session.used, 1e-9) * session.budget.steps
    allowance = min(max(allowance, session.work(_SMALLEST_TASK)), left)
    bet = search.suspect(max(_AFFORDABLE_FACTOR * done, session.work(_ALWAYS_AFFORDABLE)))
    spent = search.confirming_cost + search.exploring_cost
    if bet and search.confirming_cost <= _confirming_share(bet, max(done, session.work(_USUAL_TASK))) * spent:
        task = _batch(session, search, bet, allowance)
        search.confirming_cost += task.meter.allowance
        return task
    if search.retesting_cost < _RETESTING_SHARE * spent and (lead := search.hopeful(_RETESTING_SHARE * done)):
        return _retest(session, search, lead, session.meter(allowance, until=end))
    if starts := search.starts:
        search.starts = ()
        return _exploring(session, search, session.meter(allowance, until=end), starts)
    asked = min(search.statement.ranges.get("steps", (1,))[0], session.budget.steps / _RUNS_AFFORDED_IF_ASKED)
    band, parents, shorter = search.parents(allowance, session.rng)
    afforded = _RUNS_AFFORDED_IN_BAND if band < math.inf else _RUNS_AFFORDED
    afforded = _RUNS_AFFORDED_IF_UNTESTED if _is_futile(search) else afforded
    longest = min(max(session.total.spent / afforded, _SHORTEST_LIMIT, asked), _BAND_GROWTH * band)
    return _exploring(session, search, session.meter(allowance, longest, end), (), shorter, parents)


def _exploring(
    session: Session,
    search: Search,
    meter: Meter,
    starts: Sequence[Any],
    shorter: Sequence[Lead[Any]] = (),
    parents: Sequence[Lead[Any]] = (),
) -> Task:
    def then(answer: Any, meter: Meter) -> None:
        search.take(answer[0], parents, session.rng)
        search.coverage.add(answer[1])
        search.charge(meter.spent - meter.allowance)

    search.charge(meter.allowance)
    arguments = (new_seed(session.rng), starts, shorter, parents, search.standings())
    return Task(explore, search.claim, meter, arguments, then)


def _retest(session: Session, search: Search, lead: Lead[Any], meter: Meter) -> Task:
    def then(answer: Any, meter: Meter) -> None:
        search.take_retested(answer[0], lead, session.rng)
        search.coverage.add(answer[1])
        search.charge(meter.spent - meter.allowance, is_retest=True)

    search.charge(meter.allowance, is_retest=True)
    search.retesting.add(lead.cell)
    return Task(retest, search.claim, meter, (new_seed(session.rng), lead), then)


def _batch(session: Session, search: Search, bet: Confirmation, allowance: float) -> Task:
    return _runs(session, search, bet, bet.order(allowance, session.alphas))


def make_runs(session: Session, search: Search, bet: Confirmation, runs: int, batches: int) -> None:
    """Exactly so many more."""
    edges = np.unique(np.linspace(bet.ordered, bet.ordered + runs, batches + 1).astype(int)).tolist()
    bet.ordered += runs
    session.perform(_runs(session, search, bet, range(*ends)) for ends in pairwise(edges))


def _runs(session: Session, search: Search, bet: Confirmation, indexes: range) -> Task:
    def then(outcomes: Any, meter: Meter) -> None:
        bet.enter(indexes, outcomes, meter.spent)
        search.note(bet, len(outcomes))

    meter = replace(session.meter(len(indexes) * bet.promise.run_cost), run_seconds=math.inf)
    return Task(run_batch, search.claim, meter, (bet.lead.scenario, bet.seed, indexes), then)


def confirm(
    session: Session, search: Search, bet: Confirmation, go_on: Callable[[], bool], batch: float
) -> None:
    """Make runs, in batches of about that cost, until the bet is won or `go_on` says no."""

    def batches() -> Iterator[Task]:
        while not (bet.refuted or bet.broken_off) and go_on():
            yield _batch(session, search, bet, batch)

    ahead = max(int(math.sqrt(batch / session.work(_SMALLEST_TASK))), _FEWEST_AHEAD)
    session.perform(batches(), ahead, lambda: bet.refuted)


def _close(session: Session, search: Search, allowance: float, end: float) -> None:
    """Measure the closest scenario on runs that did not choose it, and finish any bet that is being won.

    The runs that a pass takes come first, since a bet on a tight claim may go on until time runs out.
    """
    if not (lead := search.closest_lead(allowance, session.options.alpha)):
        return
    if lead.tested and search.lacks_long_runs:
        meter = session.meter(allowance=0, longest=allowance / _CLOSING_PILOTS)
        session.perform([_exploring(session, search, meter, (), [lead] * _CLOSING_PILOTS)])
    loose = search.claim.loosened(lead.scenario) if lead.tested else None
    if loose and search.runs_for_power(lead) * lead.run_cost > allowance:
        session.perform([_exploring(session, search, session.meter(allowance=0), [loose] * _CLOSING_PILOTS)])
        lead = search.closest_lead(allowance, session.options.alpha) or lead
    bet = search.closest = Confirmation(lead, new_seed(session.rng))
    needed: float = fewest_runs(lead, session.options.alpha) if lead.tested else 1
    if search.can_pay_for_power(lead, allowance):
        needed = max(needed, search.runs_for_power(lead) + 1)

    def measure(runs: float, work: float) -> None:
        def go_on() -> bool:
            wanted = lead.tested and bet.ordered < runs and bet.ordered * bet.promise.run_cost < work
            return not search.refutation and (bet.ordered < 1 or wanted)

        confirm(session, search, bet, go_on, allowance / _CLOSING_BATCHES)

    measure(needed, CLOSING_OVERRUN * allowance)
    # A calculated excess forbids a pass, so it must meet fresh runs. A random subject can fool the probes.
    calculated = [each for each in search.suspects if each.promise.calculated and not each.ordered]
    for each in sorted(search.bets + calculated, key=Confirmation.cost_to_refute):
        _finish(session, search, each, allowance, end)
    measure(math.inf, allowance)
    _finish(session, search, bet, allowance, end)


def _finish(session: Session, search: Search, bet: Confirmation, allowance: float, end: float) -> None:
    def go_on() -> bool:
        nearly_won = bet.promise.odds_of_luck < 1 and bet.cost_to_refute() < allowance
        return (nearly_won or bet.bet.log_wealth > _WINNING) and session.used < end and not search.refutation

    confirm(session, search, bet, go_on, allowance / _CLOSING_BATCHES)


def shrink_witness(session: Session, search: Search) -> None:
    """Look for a simpler scenario than the refuting one, and confirm it like any other."""
    refutation = search.smallest = search.refutation
    if refutation is None or session.used >= 1:
        return
    session.status = "refuted; looking for a simpler case and for the cause"
    lead, found = replace(refutation.lead, outcomes=refutation.outcomes), list[list[Lead[Any]]]()
    allowance = _shrinking_allowance(session, lead)
    # Hypothesis shrinks the same way each time, but the search for a readable scenario is a matter of luck.
    tries = 2 if lead.size > READABLE and search.claim.varies else 1
    arguments = [(new_seed(session.rng), lead, search.best_within(READABLE)) for _ in range(tries)]
    session.perform(
        Task(shrink, search.claim, session.meter(allowance), each, lambda leads, _: found.append(leads))
        for each in arguments
    )
    simplest_first = sorted((each for leads in found for each in reversed(leads)), key=lambda each: each.size)
    end = session.total.spent + _HEADROOM * allowance
    for simpler in simplest_first[:_SIMPLER_TRIED]:
        bet = Confirmation(simpler, new_seed(session.rng))

        def go_on(bet: Confirmation = bet) -> bool:
            waiting = (bet.ordered - len(bet.outcomes)) * bet.promise.run_cost
            return session.used < 1 and waiting / _HEADROOM < bet.cost_to_refute() < end - session.total.spent

        while not bet.refuted and go_on():
            confirm(session, search, bet, go_on, allowance / 4)
        if bet.refuted:
            search.smallest = bet
            search.coverage.widen({name: (value, value) for name, value in simpler.covered.items()})
            return


def _shrinking_allowance(session: Session, lead: Lead[Any]) -> float:
    factor = _WITHIN_STRATEGY_FACTOR if lead.origin else _UNREADABLE_FACTOR if lead.size > READABLE else 1
    steps = factor * max(_SHRINKING_SHARE * session.total.spent, session.work(_LEAST_SHRINKING))
    left = (1 - session.used) * session.budget.steps
    return session.after_verdict(min(steps, left / 4), factor * _SHRINKING_WAIT)


def _confirming_share(bet: Confirmation, done: float) -> float:
    """The less likely that a lead is luck, the more of the work it gets; and all, if it is nearly won."""
    trust = 1 / (1 + bet.promise.odds_of_luck)
    if trust > 0.5 and bet.cost_to_refute() < done * (
        _AFFORDABLE_FACTOR if bet.bet.log_wealth > _WINNING else 1
    ):
        return 1.0
    return _LEAST_CONFIRMING + trust * (_MOST_CONFIRMING - _LEAST_CONFIRMING)
