"""From what an attack found to a part of the result: its verdict, and its witnesses."""

from statistics import fmean
from typing import Any, cast

from kwikcheck.checks import records
from kwikcheck.checks.campaign import Attack
from kwikcheck.checks.confirmation import Batch, Confirmation, run_batch
from kwikcheck.checks.leaning import LEANING, leans_against
from kwikcheck.checks.learner import wording
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.claim import Problem
from kwikcheck.checks.learner.mistakes import Mistakes
from kwikcheck.checks.learner.witness import record
from kwikcheck.checks.session import Session
from kwikcheck.checks.wording import chance
from kwikcheck.results.base import Verdict
from kwikcheck.results.check import MistakePoint, Part, Rate, Witness
from kwikcheck.settings import ladder

LearnerTarget = Accuracy | Mistakes


def can_tilt(problem: Problem) -> bool:
    return isinstance(problem.claim.family, str) and problem.claim.settings.get("noise") != "bernoulli"


def new_part(target: LearnerTarget, verdict: Verdict, summary: str, **fields: Any) -> Part:
    counting = isinstance(target, Mistakes)
    words: dict[str, Any] = (
        wording.bound_claim(target.problem) if counting else wording.accuracy_claim(target.problem)
    )
    return Part(
        name="bound" if counting else "accuracy", verdict=verdict, summary=summary, **(fields | words)
    )


def witnesses(
    session: Session, confirmations: list[Confirmation]
) -> list[tuple[Witness, list[MistakePoint]]]:
    evidence = [records.evidence(each) for each in confirmations]
    tasks = [
        (cast(LearnerTarget, each.target), each.lead.frozen, each.seed, run, each.outcomes[run].value)
        for each, run in zip(confirmations, (shown.shown_run for shown in evidence), strict=True)
    ]
    return [
        (Witness(**records.plain(fields), evidence=shown), [MistakePoint(**point) for point in curve])
        for shown, (fields, curve) in zip(evidence, session.pool.map(record, tasks), strict=True)
    ]


def refuted_part(session: Session, first: Confirmation, simpler: Confirmation | None) -> Part:
    """Shrinking can make a gross failure look marginal, so the worst witness is kept as well."""
    target = cast(LearnerTarget, first.target)
    confirmations = [first] if simpler is None or simpler is first else [first, simpler]
    found = witnesses(session, confirmations)
    worst, curve = max(found, key=lambda pair: pair[0].evidence.rate.lower / pair[0].evidence.rate.allowed)
    smallest = min((witness for witness, _ in reversed(found)), key=lambda witness: witness.steps)
    summary = wording.refutation(smallest, target.problem.claim.scope)
    usage = confirmations[[witness for witness, _ in found].index(worst)].usage
    return new_part(target, "refuted", summary, smallest=smallest, worst=worst, usage=usage, mistakes=curve)


def judge(session: Session, attack: Attack) -> Part:
    target = cast(LearnerTarget, attack.target)
    if attack.refutation:
        return refuted_part(session, attack.refutation, attack.smallest)
    if session.fault:
        return new_part(target, "error", str(session.fault))
    if session.interrupted:
        return new_part(
            target,
            "inconclusive",
            f"Interrupted after {attack.scenarios:,} scenarios, none of which broke it.",
        )
    if attack.closest is None or not attack.closest.outcomes:
        return new_part(target, "inconclusive", _TOO_LITTLE)
    ((closest, curve),) = witnesses(session, [attack.closest])
    doubt = _doubt(attack, target, closest)
    sharpest = attack.sharpest or attack.closest
    estimate = fmean(sharpest.bet.values)
    summary = doubt or wording.survival(closest, attack.scenarios, sharpest.usage, estimate)
    verdict: Verdict = "inconclusive" if doubt else "not_refuted"
    return new_part(target, verdict, summary, worst=closest, usage=sharpest.usage, mistakes=curve)


_TOO_LITTLE = "Too few runs were made for this claim to have been refuted. Check it with a larger --budget."


def _doubt(attack: Attack, target: LearnerTarget, closest: Witness) -> str | None:
    """Why the check could not have failed, and what would decide it."""
    claim, rate = target.problem.claim, closest.evidence.rate
    if not attack.tested and attack.scenarios >= 5:
        longest = int(attack.covered["steps"][1])
        if isinstance(target, Mistakes):
            return (
                f"B was never below the steps run (up to {longest:,}), so no run could pass it. In the "
                f"closest scenario B was {closest.bound:.4g}. Allow longer runs (--set steps=...), or "
                "settings under which B is smaller."
            )
        what = "The learner always abstained, or eps" if claim.protocol == "kwik" else "ε"
        return (
            f"{what} never beat a blind guess in runs of up to {longest:,} steps, so no answer could miss. "
            "Longer runs (--set steps=...), or settings under which it learns sooner, would decide it."
        )
    if leans_against([each.bet for each in attack.confirmations if each.outcomes]):
        return LEANING
    if attack.underpowered:
        return _TOO_LITTLE
    if not can_tilt(target.problem) and 100 * rate.runs * claim.settings["delta"][1] < 1:
        return (
            f"No failure showed, but this family's noise cannot be tilted, and {rate.runs:,} runs cannot "
            f"tell δ = {rate.allowed:g} from a failure rate of {chance(rate.upper)}. "
            "Check it at a larger --delta."
        )
    return None


def rates_by_delta(session: Session, confirmation: Confirmation) -> list[Rate]:
    """The same scenario at other deltas. These are measurements; no verdict rests on them."""
    target, lead = cast(LearnerTarget, confirmation.target), confirmation.lead
    deltas = sorted(set(ladder("delta", *target.problem.claim.settings["delta"])), reverse=True)
    deltas = [delta for delta in {*deltas[::5], deltas[-1]} if delta != lead.allowed]
    allowance = min(session.campaign.quantum, session.account.left) / max(len(deltas), 1)
    runs = min(int(allowance / confirmation.run_cost), 400)
    rates = [records.rate(confirmation.outcomes, lead.allowed, lead.ceiling)]
    if runs >= 10:
        scenarios = [lead.frozen.at_delta(delta) for delta in deltas]
        seed, timed = session.campaign.fresh_seed(), session.account.timed
        batches = [Batch(target, scenario, seed, range(runs), timed) for scenario in scenarios]
        for scenario, (outcomes, meter) in zip(scenarios, session.pool.map(run_batch, batches), strict=True):
            session.account.charge(meter)
            rates.append(records.rate(outcomes, scenario.delta, lead.ceiling))
    return sorted(rates, key=lambda rate: rate.allowed)
