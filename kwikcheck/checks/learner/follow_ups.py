"""Further searches after a verdict: which weaker readings survive, and what multiple of epsilon does."""

import math
from dataclasses import replace

from kwikcheck.checks.campaign import Attack
from kwikcheck.checks.confirmation import Confirmation
from kwikcheck.checks.learner import wording
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.adversaries import ADAPTIVE
from kwikcheck.checks.learner.claim import Problem
from kwikcheck.checks.session import Session
from kwikcheck.contracts import Claim
from kwikcheck.results.check import Reading, Repair

_LARGEST_MULTIPLIER = 1e6
_CLOSE_ENOUGH = 1.04


def _implies(stronger: Claim, weaker: Claim) -> bool:
    return (stronger.scope == "run" or weaker.scope == "step") and (
        stronger.inputs == "adaptive" or weaker.inputs == "fixed"
    )


def weaker_readings(session: Session, problem: Problem, refutations: list[Confirmation]) -> list[Reading]:
    claim = problem.claim
    readings = [
        weaker
        for scope in ("run", "step")
        for inputs in ("adaptive", "fixed")
        if _implies(claim, weaker := replace(claim, scope=scope, inputs=inputs)) and weaker != claim
    ]
    broken = [_weakest_broken(claim, each) for each in refutations]
    parents = [each.lead.values_of_genes for each in refutations]
    attacks = [
        (
            reading,
            Attack(Accuracy(replace(problem, claim=reading), steady_delta=claim.scope == "run"), parents),
        )
        for reading in readings
        if not any(_implies(reading, each) for each in broken)
    ]
    if attacks and session.account.left > 0:
        allowance = min(4 * len(attacks) * session.campaign.quantum, session.account.left)
        session.campaign.attack([attack for _, attack in attacks], allowance, stop_at_first=False)
    broken += [
        _weakest_broken(reading, attack.refutation) for reading, attack in attacks if attack.refutation
    ]

    def outcome(reading: Claim) -> Reading:
        named = {"scope": reading.scope, "inputs": reading.inputs}
        if any(_implies(reading, each) for each in broken):
            return Reading(
                **named, verdict="refuted", summary=f"It is also false in {wording.reading(reading)}."
            )
        attack = next(attack for each, attack in attacks if each == reading)
        flags = f"--scope {reading.scope} --inputs {reading.inputs}"
        if not attack.tested or attack.closest is None:
            return Reading(
                **named, verdict="inconclusive", summary=f"The budget ran out first; check it with {flags}."
            )
        summary = f"It survived a short search ({attack.scenarios} scenarios)."
        summary += f" For a full one use {flags}."
        return Reading(**named, verdict="not_refuted", summary=summary)

    return [outcome(reading) for reading in readings]


def _weakest_broken(claim: Claim, refutation: Confirmation) -> Claim:
    """A witness that does not adapt breaks the fixed reading too; one of a single step, the step reading."""
    scenario = refutation.lead.frozen
    adapts = scenario.rule in ADAPTIVE and scenario.stop > 1
    return replace(
        claim, inputs="adaptive" if adapts else "fixed", scope=claim.scope if scenario.stop > 1 else "step"
    )


def repair(session: Session, problem: Problem, attack: Attack, allowance: float) -> Repair:
    """Bracket the multiplier of epsilon. Each one tried gets a new search, on fresh seeds."""
    refuted, survives = (1.0, math.inf) if attack.refutation else (0.0, 1.0)
    last, failures, survivals = attack, 0, 0
    parents = [each.lead.values_of_genes for each in [attack.refutation or attack.closest] if each]
    while (
        survives > _CLOSE_ENOUGH * refuted
        and refuted < _LARGEST_MULTIPLIER
        and survivals < 3
        and failures < 14
    ):
        scale = refuted if last.refutation else survives
        measured = last.refutation or last.sharpest or last.closest
        guess = 1.03 * scale * max(measured.usage if measured else 1, 1e-3)
        if math.isinf(survives):
            multiplier = min(max(guess, refuted * 1.05 ** (2**failures)), _LARGEST_MULTIPLIER)
        elif refuted * 1.02 < guess < survives / 1.02:
            multiplier = guess
        else:
            multiplier = math.sqrt(refuted * survives) if refuted else 0.85 * survives
        multiplier = float(f"{multiplier:.3g}")
        session.account.grant(allowance)
        last = Attack(Accuracy(problem, multiplier), parents[-3:])
        session.campaign.attack([last], allowance)
        if last.refutation:
            refuted, failures = multiplier, failures + 1
            parents.append(last.refutation.lead.values_of_genes)
        elif last.underpowered and last.tested:
            break
        else:
            survives, survivals = multiplier, survivals + 1
            if not last.tested:
                return Repair(survives=None, refuted=refuted, summary=_no_repair(refuted))
    if math.isinf(survives):
        return Repair(survives=None, refuted=refuted, summary=_no_repair(refuted))
    if attack.refutation:
        summary = (
            f"Multiplying ε by {survives:g} survived a new search on fresh seeds; {refuted:g} is not enough."
        )
    elif survives < 1:
        summary = f"ε could shrink to {survives:g} of itself and still survive a new search on fresh seeds"
        summary += f"; {refuted:g} is too little." if refuted else "."
    else:
        summary = (
            f"ε has little room: {refuted:g} of it is refuted."
            if refuted
            else "The budget was too small to say."
        )
    return Repair(survives=survives, refuted=refuted or None, summary=summary)


def _no_repair(refuted: float) -> str:
    return (
        f"No useful multiplier of ε was found: {refuted:g} is still refuted. Look for a missing term instead."
    )
