"""One scenario of a learner's check, with one of its runs."""

from itertools import accumulate

from kwikcheck.reports import words
from kwikcheck.reports.document import Badge, Blocks, Cell, Detail, Facts, Paragraph, Section, Table
from kwikcheck.reports.layouts.shared import evidence_rows
from kwikcheck.reports.plots.claims import error_against_epsilon, measured_against_bound
from kwikcheck.reports.plots.witness import picture
from kwikcheck.results.check import ClaimRecord, Trace, Witness

_STEPS_LISTED = 6
_TILTED = (
    "The run drawn here had its noise tilted towards a miss, so it is not a typical one. "
    "The failure rate is that of ordinary runs."
)


def witness_section(title: str, witness: Witness, claim: ClaimRecord, listed: bool) -> Section:
    """`listed` puts the steps around the miss in the terminal too."""
    if witness.eps is None or witness.bound is None:
        run = _accuracy(witness, claim, listed)
    else:
        run = _mistakes(witness, claim, witness.eps, witness.bound)
    told = Detail([Paragraph(words.assignments(witness.spec), "The learner was told:")])
    return Section(
        f"{title} ({words.count(witness.steps, 'step')})", [Paragraph(witness.description), *run, told]
    )


def _accuracy(witness: Witness, claim: ClaimRecord, listed: bool) -> Blocks:
    trace, focus = witness.trace, _focus(witness)
    steps = _steps(trace, focus)
    return [
        Detail([Paragraph(_TILTED)] if witness.evidence.rate.tilted else []),
        picture(witness, claim, focus),
        error_against_epsilon(trace.errors, trace.epsilons, trace.misses, scored=witness.scored),
        Facts(evidence_rows(witness.evidence), in_brief=1),
        steps if listed else Detail([steps]),
    ]


def _mistakes(witness: Witness, claim: ClaimRecord, eps: float, bound: float) -> Blocks:
    trace = witness.trace
    if claim.protocol == "kwik":
        noun, counted = "abstentions", [estimate is None for estimate in trace.estimates]
    else:
        noun, counted = "mistakes", [epsilon >= eps for epsilon in trace.epsilons]
    found = (
        f"{words.value(witness.mistakes)} at ε = {words.number(eps)}; the bound is {words.number(bound, 7)}"
    )
    return [
        measured_against_bound(noun, range(1, len(counted) + 1), [*accumulate(map(int, counted))], bound),
        error_against_epsilon(trace.errors, trace.epsilons, trace.misses)
        if claim.protocol != "kwik"
        else None,
        Facts([(noun, found), *evidence_rows(witness.evidence)], in_brief=2),
    ]


def _focus(witness: Witness) -> int:
    """The index of the scored step whose error is largest beside its epsilon, a miss if there is one."""
    trace, (first, last) = witness.trace, witness.scored
    scored = range(first - 1, min(last, len(trace.errors)))
    return max(scored, key=lambda t: (trace.misses[t], trace.errors[t] / (trace.epsilons[t] or 1e-300), t))


def _steps(trace: Trace, focus: int) -> Table:
    def row(t: int) -> list[Cell]:
        estimate = "abstains" if trace.estimates[t] is None else trace.estimates[t]
        cells = (
            trace.errors[t],
            trace.epsilons[t],
            trace.deltas[t],
            trace.states[t],
            trace.actions[t],
            trace.truths[t],
            estimate,
            trace.samples[t],
        )
        return [
            f"{t + 1:,}",
            Badge("miss") if trace.misses[t] else "",
            *(words.value(cell, most=2) for cell in cells),
        ]

    columns = ["step", "", "error", "ε", "δ", "state", "action", "truth", "estimate", "sample"]
    return Table(columns, [row(t) for t in range(max(focus + 1 - _STEPS_LISTED, 0), focus + 1)])
