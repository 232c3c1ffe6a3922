"""An agent's check from start to end: load, vet, attack, judge, and write down."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from kwikcheck.checks import records
from kwikcheck.checks.agent import witness, wording
from kwikcheck.checks.agent.claim import AgentClaim, Problem, resolve
from kwikcheck.checks.agent.growth import fit_exponents
from kwikcheck.checks.agent.long_bet import attack_prior
from kwikcheck.checks.agent.target import UNSCORABLE, AgentTarget, usage_of
from kwikcheck.checks.agent.vet import vet
from kwikcheck.checks.campaign import Attack
from kwikcheck.checks.confirmation import Confirmation
from kwikcheck.checks.declaration import declared_claim
from kwikcheck.checks.leaning import LEANING, leans_against
from kwikcheck.checks.session import Options, Session, open_session
from kwikcheck.checks.wording import command_line
from kwikcheck.results.agent import AgentClaimRecord, AgentResult, AgentWitness
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import Subject

Finding = dict[str, Any]  # a verdict and a summary, with any other fields of the result

_RUNS_AFFORDED = 60  # no run is longer than this many would fit in the budget
_RUNS_AFFORDED_IF_ASKED = 15  # where the user asks for long runs


def run_check(
    pool: Pool, agent: Subject, asked: Mapping[str, Any], params: Mapping[str, Any], options: Options
) -> AgentResult:
    claim, attack, finding = None, None, None
    with open_session(pool, options, agent.name) as session:
        with session.keeping_findings():
            (declared,) = pool.map(declared_claim, [(agent, options.step_timeout)])
            claim = resolve(declared, asked)
            problem, unscorable = _vetted(session, Problem(agent, params, claim, options.step_timeout))
            if unscorable:
                finding = _inconclusive(wording.UNSCORABLE)
            elif claim.big_o:
                exponents = fit_exponents(session, problem)
                finding = _inconclusive(wording.growth(exponents)) | {"exponents": exponents}
            else:
                target, allowance = AgentTarget(problem), 0.97 * session.account.left
                attack = Attack(target)
                if claim.prior:
                    attack_prior(session, attack, target, allowance)
                else:
                    session.campaign.attack([attack], allowance)
                session.campaign.shrink(attack)
        if attack and (attack.refutation or not session.ended_early):
            with session.keeping_findings():
                finding = _judge(session, attack)
    covered = {name: ends for name, ends in (attack.covered if attack else {}).items() if name != UNSCORABLE}
    line = command_line("check-agent", agent.reference or agent.name, asked, params, options)
    return write_down(session, options, agent, params, claim, finding, covered, line)


def _vetted(session: Session, problem: Problem) -> tuple[Problem, bool]:
    """The problem with the length of run that the budget affords, and whether the agent is unscorable."""
    account, jobs = session.account, session.pool.jobs
    if account.timed:
        problem = replace(problem, run_seconds=account.budget.amount / 10)
    # Every worker vets, so that all have done their imports and compilation before the clock matters.
    vettings = list(session.pool.map(vet, [(problem, account.timed)] * jobs))
    account.charge(vettings[0].meter)
    pace = session.campaign.pace = min(vetting.step_seconds for vetting in vettings)
    run_cost = min(account.total / _RUNS_AFFORDED, problem.run_seconds)
    if problem.claim.settings["steps"][0] * pace > run_cost:
        run_cost = account.total / _RUNS_AFFORDED_IF_ASKED
    if account.timed:
        account.grant(min(account.seconds * jobs, account.total))
        problem = replace(problem, run_seconds=1.5 * run_cost)
    return replace(problem, longest=max(int(run_cost / pace), 1)), vettings[0].unscorable


def _inconclusive(summary: str) -> Finding:
    return {"verdict": "inconclusive", "summary": summary}


def _judge(session: Session, attack: Attack) -> Finding:
    if attack.refutation:
        return refuted(session, attack.refutation, attack.smallest)
    if UNSCORABLE in attack.covered:
        return _inconclusive(wording.UNSCORABLE)
    if attack.closest is None or not attack.closest.outcomes:
        return _inconclusive(wording.TOO_LITTLE)
    (closest,) = witnesses(session, [attack.closest])
    usage = usage_of(attack.closest)
    doubt = _doubt(attack, closest)
    measured = wording.measurement(closest, usage)
    survived = f"None of {attack.tested:,} scenarios broke it. In the closest, {measured}."
    finding = _inconclusive(doubt) if doubt else {"verdict": "not_refuted", "summary": survived}
    return finding | {"worst": closest, "usage": usage}


def _doubt(attack: Attack, closest: AgentWitness) -> str | None:
    problem = cast(AgentTarget, attack.target).problem
    least, most = problem.claim.settings["steps"]
    if not attack.tested and attack.scenarios >= 5:
        return wording.untested(problem.claim, closest, min(problem.longest, most))
    reached = int(attack.covered["steps"][1]) if attack.tested else least
    if reached <= least - closest.spec.get("horizon", 1):
        return f"Runs of {least:,} steps were asked for, but this budget reached {reached:,}. Raise --budget."
    rate, bets = closest.evidence.rate, [each.bet for each in attack.confirmations if each.outcomes]
    if rate.lower > rate.allowed or leans_against(bets):
        return LEANING
    return wording.TOO_LITTLE if attack.underpowered else None


def witnesses(session: Session, confirmations: list[Confirmation]) -> list[AgentWitness]:
    evidence = [records.evidence(each) for each in confirmations]
    tasks = [
        (cast(AgentTarget, each.target).problem, each.lead.frozen, each.seed, run, each.outcomes[run].value)
        for each, run in zip(confirmations, (shown.shown_run for shown in evidence), strict=True)
    ]
    return [
        AgentWitness(**records.plain(fields), evidence=shown)
        for shown, fields in zip(evidence, session.pool.map(witness.record, tasks), strict=True)
    ]


def refuted(session: Session, first: Confirmation, simpler: Confirmation | None) -> Finding:
    """Shrinking can make a gross failure look marginal, so the worst witness is kept as well."""
    confirmations = [first] if simpler is None or simpler is first else [first, simpler]
    found = witnesses(session, confirmations)
    worst = max(
        range(len(found)), key=lambda i: found[i].evidence.rate.lower / found[i].evidence.rate.allowed
    )
    return {
        "verdict": "refuted",
        "summary": wording.refutation(cast(AgentTarget, first.target).problem.claim, found[-1]),
        "smallest": found[-1],
        "worst": found[worst],
        "usage": usage_of(confirmations[worst]),
    }


def write_down(
    session: Session,
    options: Options,
    agent: Subject,
    params: Mapping[str, Any],
    claim: AgentClaim | None,
    finding: Finding | None,
    covered: dict[str, tuple[float, float]],
    line: str,
) -> AgentResult:
    if finding is None:
        failed = {"verdict": "error", "summary": str(session.fault)}
        finding = failed if session.fault else _inconclusive("Interrupted before any finding.")
    return AgentResult(
        **finding,
        **(wording.statement(claim) if claim else {}),
        agent=records.subject_record(agent, params),
        claim=_claim_record(claim) if claim else None,
        error=records.failure(session.fault) if session.fault else None,
        covered=covered,
        not_tested=wording.not_tested(claim, covered) if claim and not session.fault else [],
        seed=options.seed,
        alpha=options.alpha,
        effort=records.effort(session.account, session.interrupted),
        command=line,
        provenance=records.provenance(),
    )


def _claim_record(claim: AgentClaim) -> AgentClaimRecord:
    def named(value: Any) -> Any:
        return (value.reference or value.name) if isinstance(value, Subject) else value

    settings = {name: named(value) for name, value in claim.settings.items()}
    return AgentClaimRecord(
        **records.plain(vars(claim) | {"prior": named(claim.prior), "settings": settings})
    )
