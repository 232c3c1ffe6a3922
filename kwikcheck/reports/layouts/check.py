"""The check of a learner."""

from kwikcheck.reports import words
from kwikcheck.reports.document import (
    Badge,
    Blocks,
    Cell,
    Detail,
    Document,
    Facts,
    Formula,
    Paragraph,
    Section,
    Table,
)
from kwikcheck.reports.layouts import shared
from kwikcheck.reports.plots import claims
from kwikcheck.reports.plots.witness import picture
from kwikcheck.results.check import CheckResult, ClaimRecord, Part, Trace, Witness

_TITLES = {"accuracy": "Accuracy", "bound": "Mistake bound"}
_STEPS_LISTED = 6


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
    blocks: Blocks = [
        None if part.summary in said_above else Paragraph(part.summary),
        Formula(part.formula, part.source),
        Paragraph(part.repair.summary, "Repair.") if part.repair else None,
        *_witnesses(part, claim),
        Section(
            "Margin",
            [
                _slack(part),
                claims.rate_against_delta(rates),
                claims.mistakes_against_bound(part.mistakes) if part.mistakes else None,
            ],
        ),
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
        return [_witness(title, part.worst, claim, listed=part.verdict == "refuted")] if part.worst else []
    if part.worst is None or part.worst.scenario == part.smallest.scenario:
        return [_witness("Witness", part.smallest, claim, listed=True)]
    return [
        _witness("Smallest witness", part.smallest, claim, listed=True),
        _witness("Worst witness", part.worst, claim, listed=False),
    ]


def _witness(title: str, witness: Witness, claim: ClaimRecord, listed: bool) -> Section:
    """`listed` puts the steps around the miss in the terminal too."""
    trace, focus = witness.trace, _focus(witness)
    rows = shared.evidence_rows(witness.evidence)
    if witness.eps is not None and witness.bound is not None:
        eps, bound = words.number(witness.eps), words.number(witness.bound)
        rows.insert(
            0, ("mistakes", f"{words.value(witness.mistakes)} at ε = {eps}, where the bound is {bound}")
        )
    steps = _steps(trace, focus)
    blocks: Blocks = [
        Paragraph(witness.description),
        picture(witness, claim, focus) if witness.eps is None else None,
        claims.error_against_epsilon(trace.errors, trace.epsilons, trace.misses, scored=witness.scored),
        Facts(rows),
        steps if listed and witness.eps is None else Detail([steps]),
        Detail([Paragraph(words.assignments(witness.spec), "The learner was told:")]),
    ]
    return Section(f"{title} ({words.count(witness.steps, 'step')})", blocks)


def _focus(witness: Witness) -> int:
    """The index of the scored step whose error is largest beside its epsilon, a miss if there is one."""
    trace, (first, last) = witness.trace, witness.scored
    scored = range(first - 1, min(last, len(trace.errors)))
    return max(scored, key=lambda t: (trace.misses[t], trace.errors[t] / (trace.epsilons[t] or 1e-300), t))


def _steps(trace: Trace, focus: int) -> Table:
    def row(t: int) -> list[Cell]:
        estimate = "abstains" if trace.estimates[t] is None else trace.estimates[t]
        cells = (t + 1, trace.states[t], trace.actions[t], trace.truths[t], estimate, trace.samples[t])
        numbers = (trace.deltas[t], trace.epsilons[t], trace.errors[t])
        return [
            *(words.value(cell, most=2) for cell in cells + numbers),
            Badge("miss") if trace.misses[t] else "",
        ]

    columns = ["step", "state", "action", "truth", "estimate", "sample", "δ", "ε", "error", ""]
    return Table(columns, [row(t) for t in range(max(focus + 1 - _STEPS_LISTED, 0), focus + 1)])
