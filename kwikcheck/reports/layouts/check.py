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
        shared.HEURISTIC if claim and claim.heuristic else None,
        shared.meaning(result.verdict, result.alpha),
        shared.failure(result.error, result.summary),
        *(_part(part, claim, result.summary) for part in result.parts if claim),
        *shared.coverage(result),
        shared.rerun(result),
    ]
    return Document(
        "Check of a learner", shared.title(result.learner), result.summary, blocks, Badge(result.verdict)
    )


def _part(part: Part, claim: ClaimRecord, said_above: str) -> Section:
    rates = part.rates or ([part.worst.evidence.rate] if part.worst and part.name == "accuracy" else [])
    witnesses = shared.titled_witnesses(part.verdict, part.smallest, part.worst)
    margin: Blocks = [
        _slack(part),
        claims.rate_against_delta(rates),
        claims.mistakes_against_bound(part.mistakes) if part.mistakes else None,
    ]
    blocks: Blocks = [
        None if part.summary in said_above else Paragraph(part.summary),
        Formula(part.formula, part.source),
        Paragraph(part.repair.summary, "Repair.") if part.repair else None,
        *(
            witness_section(title, witness, claim, listed=witness is part.smallest)
            for title, witness in witnesses
        ),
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
