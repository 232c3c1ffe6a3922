"""A learner's check from start to end: load, vet, attack, follow up, and write down."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kwikcheck.checks import records
from kwikcheck.checks.campaign import Attack
from kwikcheck.checks.declaration import declared_claim, fingerprint
from kwikcheck.checks.learner import follow_ups, parts, wording
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.claim import Problem, resolve
from kwikcheck.checks.learner.mistakes import Mistakes
from kwikcheck.checks.learner.vet import vet
from kwikcheck.checks.session import Options, Session, open_session
from kwikcheck.checks.wording import command_line
from kwikcheck.results.base import overall
from kwikcheck.results.check import CheckResult, ClaimRecord, Part
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import Subject

_RUNS_AFFORDED = 40  # no run is longer than this many would fit in the budget


def run_check(
    pool: Pool,
    learner: Subject,
    asked: Mapping[str, Any],
    params: Mapping[str, Any],
    options: Options,
    repair: bool,
) -> CheckResult:
    problem, attacks, found = None, [], []
    with open_session(pool, options, learner.name) as session:
        with session.keeping_findings():
            (declared,) = pool.map(declared_claim, [(learner, options.step_timeout)])
            problem = Problem(
                learner, params, resolve(declared, asked), options.step_timeout, fingerprint(declared)
            )
            problem = _vetted(session, problem)
            attacks = [
                Attack(Accuracy(problem)),
                *([Attack(Mistakes(problem))] if problem.claim.bound else []),
            ]
            session.campaign.attack(attacks, 0.97 * session.account.left)
            for attack in attacks:
                session.campaign.shrink(attack)
        for attack in attacks:
            with session.keeping_findings():
                found.append(parts.judge(session, attack))
        if problem and not session.ended_early:
            with session.keeping_findings():
                for attack, part in zip(attacks, found, strict=True):
                    _follow_up(session, problem, attack, part, repair)
    command = command_line("check", learner.reference or learner.name, asked, params, options)
    command += " --repair" * repair
    return write_down(session, options, learner, params, problem, found, attacks, command)


def _vetted(session: Session, problem: Problem) -> Problem:
    account, campaign = session.account, session.campaign
    if account.timed:
        problem = replace(problem, run_seconds=account.budget.amount / 15)
    else:
        problem = problem.with_longest(max(int(account.total / _RUNS_AFFORDED), 1))
    # Every worker vets, so that all have done their imports and compilation before the clock matters.
    vettings = list(session.pool.map(vet, [problem] * session.pool.jobs))
    account.charge(vettings[0].meter)
    if not account.timed:
        return problem
    campaign.pace = min(vetting.step_seconds for vetting in vettings)
    account.grant((account.seconds - campaign.pace * vettings[0].meter.steps) * session.pool.jobs)
    return problem.with_longest(
        max(int(min(account.total / _RUNS_AFFORDED, problem.run_seconds) / campaign.pace), 1)
    )


def _follow_up(session: Session, problem: Problem, attack: Attack, part: Part, repair: bool) -> None:
    measured = attack.refutation or attack.sharpest or attack.closest
    if measured and part.worst:
        shown = (
            attack.smallest
            if attack.smallest and attack.smallest.seed == part.worst.evidence.seed
            else measured
        )
        part.rates = parts.rates_by_delta(session, shown)
    if part.name == "accuracy" and attack.refutation and attack.smallest:
        part.readings = follow_ups.weaker_readings(session, problem, [attack.refutation, attack.smallest])
    if part.name == "accuracy" and repair and part.verdict in ("refuted", "not_refuted"):
        part.repair = follow_ups.repair(session, problem, attack, session.account.original / 2)


def write_down(
    session: Session,
    options: Options,
    learner: Subject,
    params: Mapping[str, Any],
    problem: Problem | None,
    found: list[Part],
    attacks: list[Attack],
    command: str,
) -> CheckResult:
    verdicts = [part.verdict for part in found]
    verdicts += ["error"] if session.fault else ["inconclusive"] if len(found) < max(len(attacks), 1) else []
    verdict = overall(verdicts)
    deciding = [f"{part.name.capitalize()}: {part.summary}" for part in found if part.verdict == verdict]
    summary = (
        str(session.fault) if verdict == "error" else "\n".join(deciding) or "Interrupted before any finding."
    )
    covered: dict[str, tuple[float, float]] = {}
    for attack in attacks:
        for name, (low, high) in attack.covered.items():
            covered[name] = (
                min(low, covered.get(name, (low,))[0]),
                max(high, covered.get(name, (high,))[-1]),
            )
    return CheckResult(
        verdict=verdict,
        summary=summary,
        learner=records.subject_record(learner, params),
        claim=_claim_record(problem) if problem else None,
        parts=found,
        error=records.failure(session.fault) if session.fault else None,
        covered=covered,
        not_tested=wording.not_tested(problem, covered, parts.can_tilt(problem)) if problem and found else [],
        seed=options.seed,
        alpha=options.alpha,
        effort=records.effort(session.account, session.interrupted),
        command=command,
        provenance=records.provenance(),
    )


def _claim_record(problem: Problem) -> ClaimRecord:
    return ClaimRecord(
        **records.plain(vars(problem.claim) | {"family": problem.family_name, "declared": problem.declared})
    )
