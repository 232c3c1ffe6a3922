"""Further runs after a verdict: which weaker readings survive, and how a witness fares at other deltas."""

from dataclasses import replace

import numpy as np

from kwikcheck.checks.engine import judging, schedule
from kwikcheck.checks.engine.budget import Meter, new_seed
from kwikcheck.checks.engine.confirmation import Confirmation, rate_of, run_batch
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.scenario import FIXED, Scenario
from kwikcheck.contracts import Claim
from kwikcheck.results.check import Rate, Reading
from kwikcheck.worlds.families.noise import UNTILTED_SHARE
from kwikcheck.worlds.families.tabular import Tabular

_READING_STEPS, _WITNESS_RUNS = 12_000, 40  # for each weaker reading, which first tries the witnesses
_FEWEST_READING_STEPS = 400  # a shorter search would decide nothing
_READING_WAIT, _RATE_WAIT = 0.5, 0.12  # shares of `Session.wait`
_RATE_STEPS, _FEWEST_RATE_RUNS, _MOST_RATE_RUNS, _OTHER_DELTAS = 4000, 10, 400, 4


def _implies(stronger: Claim, weaker: Claim) -> bool:
    return (stronger.scope == "run" or weaker.scope == "step") and (
        stronger.inputs == "adaptive" or weaker.inputs == "fixed"
    )


def weaker_readings(session: Session, search: Search, accuracy: Accuracy) -> tuple[list[Reading], Search]:
    """With the search whose witness breaks the weakest of them, since that shows the most basic fault."""
    problem, claim = accuracy.problem, accuracy.problem.claim
    readings = [
        weaker
        for scope in ("run", "step")
        for inputs in ("adaptive", "fixed")
        if _implies(claim, weaker := replace(claim, scope=scope, inputs=inputs)) and weaker != claim
    ]
    witnesses = [bet.lead.scenario for bet in (search.refutation, search.smallest) if bet]
    broken = [_weakest_broken(claim, each) for each in witnesses]

    def search_of(reading: Claim) -> Search:
        weaker = Accuracy(replace(problem, claim=reading), 1.0, claim.scope == "run")
        (starts,) = session.ask(_starts, accuracy, (witnesses[-1],))
        return Search(weaker, search.statement, [witnesses[0], *starts])

    def is_broken(reading: Claim) -> bool:
        return any(_implies(reading, each) for each in broken)

    trials = [(reading, search_of(reading)) for reading in readings if not is_broken(reading)]
    steps = _READING_STEPS + min(_WITNESS_RUNS * max(each.length for each in witnesses), _READING_STEPS)
    most = session.after_verdict(len(trials) * steps, _READING_WAIT)
    if most >= _FEWEST_READING_STEPS and session.used < 1:
        schedule.run_searches(session, [trial for _, trial in trials], most=most, stop_at_first=False)
    broken += [
        _weakest_broken(each, trial.refutation.lead.scenario) for each, trial in trials if trial.refutation
    ]

    def outcome(reading: Claim) -> Reading:
        named = {"scope": reading.scope, "inputs": reading.inputs}
        if is_broken(reading):
            summary = f"It is also false in {reading.scope} scope with {reading.inputs} inputs."
            return Reading(**named, verdict="refuted", summary=summary)
        trial = next(trial for each, trial in trials if each == reading)
        flags = f"--scope {reading.scope} --inputs {reading.inputs}"
        if judging.verdict_of(trial)[0] != "not_refuted":
            summary = f"A short search did not decide it; check it with {flags}."
            return Reading(**named, verdict="inconclusive", summary=summary)
        summary = (
            f"A short search ({trial.coverage.tested} scenarios) did not refute it. For a full search, "
            f"use {flags}."
        )
        return Reading(**named, verdict="not_refuted", summary=summary)

    refuted = [search, replace(search, smallest=None), *(trial for _, trial in trials if trial.refutation)]
    return [outcome(reading) for reading in readings], min(refuted, key=_strength)


def _starts(accuracy: Accuracy, meter: Meter, witness: Scenario) -> list[Scenario]:
    """The witness, and the same with fixed inputs: as it is, and with each setting at its greatest."""
    space, fixed = accuracy.space, replace(witness.without_adversary(), method="sample")
    wide = fixed
    if isinstance(accuracy.problem.family, Tabular):  # an adversary likes a coin, and noise many outcomes
        wide = replace(fixed, world=replace(fixed.world, wanted=np.ones_like(fixed.world.wanted)))
    greatest = [space.with_setting(name, high, wide) for name, (_, high) in space.searched.items()]
    return [witness, fixed, *map(space.legal, greatest)]


def _strength(search: Search) -> int:
    """How much of the claim's strength its witness needs."""
    bet = search.smallest or search.refutation
    assert bet and isinstance(search.claim, Accuracy)
    broken = _weakest_broken(search.claim.problem.claim, bet.lead.scenario)
    return (broken.scope == "run") + (broken.inputs == "adaptive")


def _weakest_broken(claim: Claim, scenario: Scenario) -> Claim:
    """A witness that does not adapt breaks the fixed reading too; one of a single step, the step reading."""
    adapts = scenario.rule != FIXED and scenario.length > 1
    return replace(
        claim, inputs="adaptive" if adapts else "fixed", scope=claim.scope if scenario.length > 1 else "step"
    )


def rates_by_delta(session: Session, search: Search, bet: Confirmation) -> list[Rate]:
    """The same scenario at other deltas. These are measurements; no verdict rests on them."""
    lead, scenario = bet.lead, bet.lead.scenario
    deltas = sorted(
        {float(f"{each:.2g}") for each in np.geomspace(*search.statement.ranges["delta"], _OTHER_DELTAS)}
    )
    steps = session.after_verdict(_RATE_STEPS, _RATE_WAIT)
    runs = min(int(steps / len(deltas) / bet.promise.run_cost), _MOST_RATE_RUNS)
    if len(deltas) < 2 or runs < _FEWEST_RATE_RUNS or scenario.model or session.used >= 1:
        return []
    tasks = [(replace(scenario, delta=delta), new_seed(session.rng), range(runs)) for delta in deltas]
    measured = zip(deltas, session.ask(run_batch, search.claim, *tasks), strict=True)
    rates = [
        rate_of(outcomes, replace(lead, allowed=delta, ceiling=1 / UNTILTED_SHARE if scenario.tilt else 1.0))
        for delta, outcomes in measured
    ]
    return sorted([rate_of(bet.outcomes, lead), *rates], key=lambda rate: rate.allowed)
