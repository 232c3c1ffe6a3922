"""The check of a learner."""

from kwikcheck.reports import words
from kwikcheck.reports.document import (
    Badge,
    Blocks,
    Detail,
    Document,
    Formula,
    Paragraph,
    Section,
)
from kwikcheck.reports.layouts import shared
from kwikcheck.reports.layouts.witness import witness_section
from kwikcheck.reports.plots import claims
from kwikcheck.results.check import CheckResult, ClaimRecord, Part

_TITLES = {"accuracy": "Accuracy", "bound": "Mistake bound"}


def document(result: CheckResult) -> Document:
    claim = result.claim
    blocks: Blocks = [
        *(Paragraph(part.claim, f"{_TITLES[part.name]} claim.") for part in result.parts),
        Paragraph("This learner is a heuristic: nobody promised that the claim holds.")
        if claim and claim.heuristic
        else None,
        shared.meaning(result.verdict, result.alpha),
        shared.failure(result.error, result.summary),
        *(_part(part, claim, result.summary) for part in result.parts if claim),
        _claim_as_set(claim) if claim else None,
        *shared.coverage(result.verdict, result.covered, result.not_tested),
        shared.rerun(result.command, result.seed, result.alpha, result.effort, result.verdict == "refuted"),
    ]
    return Document(
        "Check of a learner", shared.title(result.learner), result.summary, blocks, Badge(result.verdict)
    )


def _claim_as_set(claim: ClaimRecord) -> Detail:
    given = claim.model_dump(exclude={"settings", "heuristic"}, exclude_none=True) | claim.settings
    return Detail([Section("The claim's settings", [Paragraph(words.assignments(given))])])


def _part(part: Part, claim: ClaimRecord, said_above: str) -> Section:
    rates = part.rates or ([part.worst.evidence.rate] if part.worst and part.name == "accuracy" else [])
    margin: Blocks = [
        _slack(part),
        claims.rate_against_delta(rates),
        claims.mistakes_against_bound(part.mistakes) if part.mistakes else None,
    ]
    blocks: Blocks = [
        None if part.summary in said_above else Paragraph(part.summary),
        Formula(part.formula, part.source),
        Paragraph(part.repair.summary, "Repair.") if part.repair else None,
        *_witnesses(part, claim),
        Detail([Section("Margin", margin)]),
        shared.readings(part.readings),
    ]
    return Section(_TITLES[part.name], blocks, Badge(part.verdict))


def _slack(part: Part) -> Paragraph | None:
    if part.usage is None:
        return None
    measured, claimed = ("error", "ε") if part.name == "accuracy" else ("count of mistakes", "B")
    slack = f", which leaves {words.chance(1 - part.usage)} of {claimed} as slack" if part.usage < 1 else ""
    usage = words.number(part.usage, 3)
    return Paragraph(
        f"In the hardest scenario, the 1 − δ quantile of the {measured} is {usage} times {claimed}{slack}."
    )


def _witnesses(part: Part, claim: ClaimRecord) -> Blocks:
    if part.smallest is None:
        title = "Witness" if part.verdict == "refuted" else "Hardest scenario found"
        return (
            [witness_section(title, part.worst, claim, listed=part.verdict == "refuted")]
            if part.worst
            else []
        )
    if part.worst is None or part.worst.scenario == part.smallest.scenario:
        return [witness_section("Witness", part.smallest, claim, listed=True)]
    return [
        witness_section("Smallest witness", part.smallest, claim, listed=True),
        witness_section("Worst witness", part.worst, claim, listed=False),
    ]
