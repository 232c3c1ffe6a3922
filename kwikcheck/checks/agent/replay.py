"""Running an agent's witnesses again, on their own seeds."""

from typing import Any

from kwikcheck.checks.agent import flow, witness, wording
from kwikcheck.checks.agent.claim import Problem, resolve
from kwikcheck.checks.agent.target import AgentTarget, usage_of
from kwikcheck.checks.confirmation import Confirmation
from kwikcheck.checks.repetition import repeat
from kwikcheck.checks.session import Options, Session, open_session
from kwikcheck.checks.target import Lead
from kwikcheck.errors import UsageError
from kwikcheck.results.agent import AgentResult, AgentWitness
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import Subject


def replay_agent(
    result: AgentResult, agent: Subject, params: dict[str, Any] | None, pool: Pool, options: Options
) -> AgentResult:
    if result.claim is None:
        raise UsageError(f"That check ended before it had a claim. Run it again: {result.command}")
    if result.claim.prior and ":" not in result.claim.prior:
        raise UsageError(
            f"The prior {result.claim.prior} has no file to import. Put it in one, and run the check again."
        )
    params, asked = params or result.agent.params, result.claim.model_dump()
    if result.worst is None or result.verdict not in ("refuted", "not_refuted"):
        return flow.run_check(pool, agent, asked, params, options)  # no witness decided it, so search again
    claim, finding = resolve({}, asked, result.agent.folder or agent.folder), None
    with open_session(pool, options, agent.name) as session, session.keeping_findings():
        finding = _replay(
            session, Problem(agent, params, claim, options.step_timeout, result.worst.stop), result
        )
    replayed = flow.write_down(session, options, agent, params, claim, finding, {}, result.command)
    replayed.not_tested = ["Any other scenario: a replay does not search."]
    return replayed


def _replay(session: Session, problem: Problem, result: AgentResult) -> flow.Finding:
    stored = {each.evidence.seed: each for each in (result.worst, result.smallest) if each}.values()
    confirmations = [_repeat(session, problem, each, result.verdict == "refuted") for each in stored]
    if refuting := [each for each in confirmations if each.refuted]:
        again = flow.refuted(session, refuting[0], refuting[-1])
        same = result.smallest and again["smallest"].trace == result.smallest.trace
        opening = "Reproduced exactly." if same else "It still fails, in another way."
        return again | {"summary": f"{opening} {again['summary']}"}
    (closest,), usage = flow.witnesses(session, confirmations[:1]), usage_of(confirmations[0])
    measured = wording.measurement(closest, usage)
    summary = f"The stored scenario does not break this agent: {measured}. A replay does not search."
    return {"verdict": "not_refuted", "summary": summary, "worst": closest, "usage": usage}


def _repeat(session: Session, problem: Problem, stored: AgentWitness, refuted: bool) -> Confirmation:
    lead = Lead(witness.restore(problem, stored), stored.evidence.rate.allowed, (), 0.0)
    return repeat(session, AgentTarget(problem), lead, stored.evidence, refuted)
