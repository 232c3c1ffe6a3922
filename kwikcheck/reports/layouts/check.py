"""The result of any check: each claim with its witnesses, what was covered, and how to run it again."""

from kwikcheck.reports.document import (
    Badge,
    Blocks,
    Bullets,
    Cell,
    Code,
    Detail,
    Document,
    Facts,
    Formula,
    Paragraph,
    Section,
    Table,
)
from kwikcheck.reports.layouts.diagnosis import why_it_fails
from kwikcheck.reports.layouts.witness import drawn, named, witness_sections
from kwikcheck.reports.plots.claims import rate_against_delta
from kwikcheck.reports.plots.curves import curves
from kwikcheck.results.check import (
    Calculation,
    CheckResult,
    ExactCoverage,
    Exponent,
    Failure,
    Part,
    Width,
    Witness,
)
from kwikcheck.words import assignments, chance, count, number, span, value

_CHECKED = {
    "check": "a learner",
    "check-agent": "an agent",
    "check-interval": "an interval",
    "falsify": "a property",
    "lemma": "a lemma",
    "check-log": "a log",
    "check-psrl": "posterior sampling",
}
_HEURISTIC = Paragraph(
    "This is a heuristic, so nobody has claimed that it has the guarantee that was checked."
)
_MEANINGS = {
    "refuted": "The claim allows no failure, so this one counterexample disproves it.",
    "not_refuted": (
        "The claim was tested, and no counterexample was found. That is evidence, not proof: it may fail "
        "in a case that was not tried."
    ),
    "inconclusive": (
        "This check could not decide the claim. It is neither a pass nor a refutation. The summary says "
        "what stood in the way."
    ),
    "error": (
        "The code under test crashed, hung or did not follow the required interface, so the claim was "
        "not judged. Fix the fault shown below, and run the check again."
    ),
}
_NEXT_STEPS = {
    "refuted": "Correct the code or the claim, and then repeat the check with this command:",
    "not_refuted": "This is evidence, not proof. For a stronger test, raise --budget in this command:",
}


def document(result: CheckResult) -> Document:
    subject = result.subject
    blocks: Blocks = [
        _HEURISTIC if result.options.get("heuristic") else None,
        Detail([Paragraph(_meaning(result), "What the verdict means.")]),
        failure(result.error, result.summary) if result.error else None,
        *(_part(part, result) for part in sorted(result.parts, key=lambda part: part.verdict != "refuted")),
        Section("Details", [Facts(named(result.facts)), *map(drawn, result.charts)]),
        *coverage(result),
        _rerun(result),
    ]
    title = f"{subject.name} ({assignments(subject.params)})" if subject.params else subject.name
    return Document(f"Check of {_CHECKED[result.kind]}", title, result.summary, blocks, Badge(result.verdict))


def _meaning(result: CheckResult) -> str:
    """For a reader who has never used kwikcheck."""
    is_sure = not (result.rate and result.rate.allowed)
    if result.verdict != "refuted" or result.alpha is None or is_sure:
        return _MEANINGS[result.verdict]
    return (
        "The claim failed too often for chance to explain, even after allowing for how the failing case "
        f"was found. A true claim gets this verdict with probability at most {number(result.alpha)}."
    )


def failure(error: Failure, summary: str) -> Section:
    rows = [] if error.step is None else [("step", f"{error.step:,}")]
    rows += [("where", f"{error.file}, line {error.line}")] if error.file else []
    output: Blocks = [Paragraph("The last output of the code:"), Code(error.output)] if error.output else []
    cause = None if error.cause in summary else Paragraph(error.cause)
    return Section("What went wrong", [cause, Facts(rows), Code(error.code or ""), *output])


def _part(part: Part, result: CheckResult) -> Section:
    worst, witnesses = part.worst, witness_sections(part, result)
    rates = part.rates or ([worst.evidence.rate] if worst and worst.evidence and not worst.mean else [])
    whose = ", in the worst witness found" if part.smallest and part.smallest != worst else ""
    readings: list[list[Cell]] = [
        [each.scope, each.inputs, Badge(each.verdict), each.summary] for each in part.readings
    ]
    blocks: Blocks = [
        Paragraph(part.claim, "Claim."),
        Formula(part.formula, part.source),
        None if part.formula else Detail([Paragraph(part.source, "Source.")]),
        None if part.summary in result.summary else Paragraph(part.summary),
        Paragraph(part.repair.summary, "Repair.") if part.repair else None,
        *witnesses[:1],
        why_it_fails(part.diagnosis) if part.diagnosis else None,
        *witnesses[1:],
        Section(f"Failure rate against δ{whose}", [rate_against_delta(rates)]),
        _calculation(part.calculation, worst) if part.calculation else None,
        _exact(part.exact) if part.exact else None,
        _widths(part.widths),
        _growth(part.exponents),
        Section("Weaker versions of the claim", [Table(["scope", "inputs", "verdict", "finding"], readings)]),
    ]
    return Section(part.title, blocks, Badge(part.verdict))


def _calculation(calculation: Calculation, closest: Witness | None) -> Section:
    found = f"{chance(calculation.rate)}, where {chance(calculation.allowed)} is allowed"
    is_closest = closest is not None and closest.description == calculation.description
    caveat = (
        "This rate is calculated from a model of the code under test, and not measured. It is the "
        "highest among the scenarios in which the code matched that model, and it says nothing about the "
        "other scenarios."
    )
    blocks: Blocks = [
        Paragraph(
            "The scenario is the same as in the closest case above."
            if is_closest
            else calculation.description
        ),
        Facts([("calculated rate", found)]),
        Detail([Paragraph(caveat)]),
        *map(drawn, calculation.charts),
    ]
    return Section("Highest failure rate calculated", blocks)


def _exact(exact: ExactCoverage) -> Section:
    rate, n, p = max(zip(exact.miss_probability, exact.n, exact.worst_p, strict=True))
    rows = [
        (
            "calculated at",
            f"δ = {number(exact.delta)} and n = {span(exact.n[0], exact.n[-1])}, for every p claimed",
        ),
        ("highest probability of a miss", f"{chance(rate)}, at n = {n:,} and p = {number(p, 6)}"),
    ]
    return Section("Exact coverage", [Facts(rows), drawn(exact.chart)])


def _widths(widths: list[Width]) -> Section:
    columns = [
        "samples from",
        "n",
        "this interval's width",
        "narrowest valid reference",
        "its width",
        "ratio",
    ]
    rows = [
        [
            it.distribution,
            f"{it.n:,}",
            number(it.width, 3),
            it.reference,
            *map(number, (it.reference_width, it.ratio), (3, 3)),
        ]
        for it in widths
    ]
    caption = f"Mean widths on the same samples, at δ = {number(widths[0].delta)}." if widths else ""
    return Section("Width", [Table(columns, rows, caption)])


def _growth(exponents: list[Exponent]) -> Section:
    rows, figures = [], []
    for each in exponents:
        interval = f"{span(each.lower, each.upper)} ({chance(each.confidence)})"
        claimed = "none" if each.claimed is None else number(each.claimed, 3)
        rows.append([each.variable, claimed, number(each.fitted, 3), interval, each.held])
        x, y = each.values, each.measured
        label, slope = ("fitted", each.fitted) if each.claimed is None else ("claimed", each.claimed)
        series = {"measured": (x, y), f"{label} slope": (x, [y[0] * (at / x[0]) ** slope for at in x])}
        caption = f"Growth with {each.variable}. The line of the {label} slope starts at the first point."
        figures.append(curves(caption, each.variable, each.quantity, series, slopes=True))
    columns = [
        "variable",
        "claimed exponent",
        "fitted",
        "interval",
        *["held fixed"] * any(it.held for it in exponents),
    ]
    table = Table(columns, [row[: len(columns)] for row in rows])
    return Section("Order of growth", [table, *figures])


def coverage(result: CheckResult) -> Blocks:
    """The terminal shows these only where they limit the verdict."""
    claimed = result.options.get("settings") or {}
    rows = [
        [name, _setting(claimed.get(name, "")), _setting(result.covered.get(name, ""))]
        for name in claimed | result.covered
    ]
    sections = [
        Section("Ranges", [Table(["setting", "claimed", "covered"], rows if result.covered else [])]),
        Section("Not tested", [Bullets(result.not_tested)]),
    ]
    limiting = result.verdict in ("not_refuted", "inconclusive") or result.kind == "check-log"
    return sections if limiting else [Detail(sections)]


def _setting(setting: object) -> str:
    match setting:
        case [int(low) | float(low), int(high) | float(high)]:
            return span(low, high)
    return value(setting)


def _rerun(result: CheckResult) -> Section:
    facts, replay = [], list[Paragraph | Code]()
    if effort := result.effort:
        done = {"scenario": effort.scenarios, "run": effort.runs, "step": effort.steps}
        work = ", ".join(count(amount, noun) for noun, amount in done.items())
        stopped = ", then interrupted" if effort.interrupted else ""
        facts += [("effort", f"{work}; {effort.seconds:.1f} s{stopped}"), ("budget", effort.budget)]
    facts += [] if result.seed is None else [("seed", str(result.seed))]
    facts += [] if result.alpha is None else [("α", number(result.alpha))]
    if result.verdict == "refuted" and effort:
        replay = [
            Paragraph(
                "After you change the code, you can try it on the same witness. Save this result with "
                "--json RESULT.json, and then run:"
            ),
            Code("kwikcheck replay RESULT.json"),
        ]
    method = Facts(facts, in_brief=1) if effort else Detail([Facts(facts)])
    advice = _NEXT_STEPS.get(result.verdict) if "--budget" in result.command else None
    return Section(
        "Run it again", [Paragraph(advice) if advice else None, Code(result.command), method, Detail(replay)]
    )
