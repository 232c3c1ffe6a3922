"""Running a result's witnesses again, on their own seeds."""

import math
from dataclasses import replace
from typing import Any

from kwikcheck.checks.confirmation import Confirmation
from kwikcheck.checks.declaration import declared_claim, fingerprint
from kwikcheck.checks.learner import parts
from kwikcheck.checks.learner.accuracy import Accuracy
from kwikcheck.checks.learner.claim import Problem, resolve
from kwikcheck.checks.learner.flow import run_check, write_down
from kwikcheck.checks.learner.mistakes import Mistakes
from kwikcheck.checks.learner.scenario import from_plain
from kwikcheck.checks.repetition import repeat
from kwikcheck.checks.session import Options, Session, open_session
from kwikcheck.checks.target import Lead
from kwikcheck.checks.wording import chance
from kwikcheck.errors import UsageError
from kwikcheck.results.check import CheckResult, Part, Witness
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import Subject
from kwikcheck.worlds.families.noise import UNTILTED_SHARE


def replay_learner(
    result: CheckResult, learner: Subject, overrides: dict[str, Any], pool: Pool, options: Options
) -> CheckResult:
    """`overrides` may hold the family and params, for those that a file cannot name."""
    if result.claim is None:
        raise UsageError(f"That check ended before it had a claim. Run it again: {result.command}")
    params = overrides.get("params") or result.learner.params
    asked = result.claim.model_dump(exclude={"declared"}) | {
        "family": overrides.get("family") or result.claim.family
    }
    claim = resolve({}, asked, learner.folder)
    if result.verdict not in ("refuted", "not_refuted"):  # no witness decided it, so the search is repeated
        asked = {name: value for name, value in asked.items() if name != "heuristic"}
        return run_check(pool, learner, asked | {"family": claim.family}, params, options, repair=False)
    problem, found = Problem(learner, params, claim, options.step_timeout), []
    with open_session(pool, options, learner.name) as session, session.keeping_findings():
        (declared,) = pool.map(declared_claim, [(learner, options.step_timeout)])
        if learner.reference == result.learner.reference and fingerprint(declared) != result.claim.declared:
            raise UsageError(
                f"The claim that {learner.name} declares has changed, and the witness was for the old one. "
                f"Run the check again: {result.command}"
            )
        problem = replace(problem, declared=fingerprint(declared))
        for part in result.parts:
            if part.verdict == result.verdict:
                found.append(_replay_part(session, problem, part))
    replayed = write_down(session, options, learner, params, problem, found, [], result.command)
    replayed.not_tested = ["Any other scenario: a replay does not search."]
    return replayed


def _replay_part(session: Session, problem: Problem, part: Part) -> Part:
    target = Accuracy(problem) if part.name == "accuracy" else Mistakes(problem)
    stored = {each.evidence.seed: each for each in (part.worst, part.smallest) if each}.values()
    confirmations = [_repeat(session, target, each, part.verdict == "refuted") for each in stored]
    refuting = [each for each in confirmations if each.refuted]
    if refuting:
        again = parts.refuted_part(session, refuting[0], refuting[-1])
        same = again.smallest and part.smallest and again.smallest.trace == part.smallest.trace
        again.summary = (
            "Reproduced exactly. " if same else "It still fails, with other answers. "
        ) + again.summary
        return again
    ((closest, curve),) = parts.witnesses(session, confirmations[:1])
    rate = closest.evidence.rate
    summary = (
        f"The stored scenario does not break this learner: its failure rate over {rate.runs:,} runs was "
        f"about {chance(rate.estimate)}, where {chance(rate.allowed)} is allowed. "
        "A replay does not search."
    )
    answered = part.name == "bound" or min(closest.trace.epsilons[closest.scored[0] - 1 :]) < math.inf
    if not answered:
        summary = "The learner stated no finite ε at the steps that this witness scores. Run the check again."
    return parts.new_part(
        target,
        "not_refuted" if answered else "inconclusive",
        summary,
        worst=closest,
        usage=confirmations[0].usage,
        mistakes=curve,
    )


def _repeat(session: Session, target: parts.LearnerTarget, witness: Witness, refuted: bool) -> Confirmation:
    evidence = witness.evidence
    try:
        scenario = from_plain(witness.scenario)
    except (TypeError, KeyError) as error:
        raise UsageError(f"The witness's scenario is damaged: {error}.") from None
    ceiling = 1 / UNTILTED_SHARE if evidence.rate.tilted else 1.0
    lead = Lead(scenario, evidence.rate.allowed, (), 0.0, ceiling=ceiling)
    return repeat(session, target, lead, evidence, refuted)
