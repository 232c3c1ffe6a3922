"""A scenario of any check: its world, what its runs measured together, and one of them."""

from math import log

from kwikcheck.reports.document import Blocks, Detail, Facts, Figure, Paragraph, Section
from kwikcheck.reports.layouts.agent_run import agent_run
from kwikcheck.reports.layouts.learner_run import learner_run
from kwikcheck.reports.layouts.world import world_blocks
from kwikcheck.reports.plots.claims import error_against_epsilon
from kwikcheck.reports.plots.curves import curves
from kwikcheck.results import check
from kwikcheck.results.check import Chart, CheckResult, Evidence, Mean, Part, Rate, Witness
from kwikcheck.results.traces import AgentTrace, LearnerTrace, LogTrace
from kwikcheck.words import assignments, chance, count, number, value

Rows = list[tuple[str, str]]

_SPEC_LEADS = {"check": "The learner was told:", "lemma": "Point:"}
_UNSEARCHED = ("check-log", "check-psrl")
_WHY_WORST = (
    "Of the witnesses found, this one has the largest lower confidence bound, as a multiple of what the "
    "claim allows."
)
_SAMPLING = {
    "plain": "",
    "tilted": " under importance sampling, which makes failures more common; the rate corrects for that",
    "conditioned": " under importance sampling aimed at predicted failures; the rate corrects for that",
}
_UNTYPICAL = {
    "plain": "",
    "tilted": (
        "The run shown was drawn by importance sampling, which shifts the noise towards a failure, so it "
        "is not a typical one. The failure rate is that of ordinary runs."
    ),
    "conditioned": (
        "The run shown was drawn by importance sampling, aimed at the failures that a fitted model of "
        "the code predicts, so it is not a typical one. The failure rate is that of ordinary runs, but "
        "counts only the failures that the model predicts."
    ),
}


def named(facts: check.Facts) -> Rows:
    return [(name, value(amount)) for name, amount in facts.items()]


def drawn(chart: Chart) -> Figure | None:
    return curves(chart.caption, chart.x_label, chart.y_label, chart.curves, slopes=chart.logarithmic)


def witness_sections(part: Part, result: CheckResult) -> Blocks:
    smallest, worst = part.smallest, part.worst
    if smallest and worst and smallest != worst:
        titled = [("Smallest witness", smallest), ("Worst witness found", worst)]
    else:
        title = "Witness" if part.verdict == "refuted" else "Closest case found"
        title = "Evidence" if result.kind in _UNSEARCHED else title
        titled = [(title, only)] if (only := smallest or worst) else []
    return [_section(title, witness, part, result) for title, witness in titled]


def _section(title: str, witness: Witness, part: Part, result: CheckResult) -> Section:
    evidence, trace = witness.evidence, witness.trace
    shown, listed = world_blocks(witness.world, witness.spec, trace) if witness.world else ([], [])
    if isinstance(trace, AgentTrace) and trace.snapshot:  # then the tables say what the agent saw
        tables = [*shown, *listed]
        shown, listed = tables if witness == part.smallest else [Detail(tables)], []
    spec = Paragraph(assignments(witness.spec), _SPEC_LEADS.get(result.kind, "Scenario:"))
    measured = _evidence(evidence, witness.mean) if evidence else []
    if part.usage is not None and witness == part.worst:
        measured.append(("how near the limit", _usage(part.usage, witness)))
    further = Facts(named(witness.facts))
    blocks: Blocks = [
        Paragraph(witness.description),
        None if witness.description else spec,
        Detail([Paragraph(_WHY_WORST)] if evidence and part.smallest not in (None, witness) else []),
        Facts(measured, in_brief=1),
        Detail([Paragraph(_UNTYPICAL[evidence.rate.sampling])] if evidence and trace else []),
        *_run(witness, result, listed=witness == part.smallest),
        *map(drawn, witness.charts),
        *shown,
        Detail([further]) if trace else further,
        Detail([*listed, spec if witness.description and result.kind == "check" else None]),
    ]
    return Section(f"{title} ({count(witness.steps, 'step')})" if witness.steps else title, blocks)


def _run(witness: Witness, result: CheckResult, listed: bool) -> Blocks:
    match trace := witness.trace:
        case LearnerTrace():
            return learner_run(witness, trace, result.options, listed)
        case AgentTrace():
            return agent_run(witness, trace, result.options.get("claim", ""), listed)
        case LogTrace():
            caption = f"Run {trace.run}: the stated ε and the error."
            series = trace.errors, trace.epsilons, trace.misses, trace.steps
            return [error_against_epsilon(*series, caption=caption)]
    return []


def _evidence(evidence: Evidence, mean: Mean | None) -> Rows:
    rate = evidence.rate
    rows = _mean(rate, mean) if mean else _rate(rate)
    ends = "its lower end" if rate.sampling == "conditioned" else "each end of the interval"
    rows.append(("confidence", f"{chance(rate.confidence)} for {ends}"))
    if evidence.log_wealth is not None and rate.allowed:
        won, needed = evidence.log_wealth / log(10), -log(evidence.alpha, 10)
        rows.append(
            (
                "evidence",
                f"log10 of the e-value against the claim is {won:.1f}, and a refutation needs {needed:.1f}",
            )
        )
    return rows


def _rate(rate: Rate) -> Rows:
    """Conditioned runs say nothing of the failures that their model missed, so they set no upper end."""
    estimate, low = chance(rate.estimate), chance(rate.lower)
    if rate.sampling == "conditioned":
        found = f"{estimate} (at least {low}), counting only the failures that a fitted model predicts"
    else:
        found = f"{estimate} ({low} to {chance(rate.upper)})"
    return [
        ("failure rate", f"{found}, where {chance(rate.allowed) if rate.allowed else 'none'} is allowed"),
        ("runs", f"{rate.failures:,} of {count(rate.runs, 'run')} failed{_SAMPLING[rate.sampling]}"),
    ]


def _mean(rate: Rate, mean: Mean) -> Rows:
    estimate, low, high = (number(mean.at(share, rate)) for share in (rate.estimate, rate.lower, rate.upper))
    interval = f"at least {low}" if rate.sampling == "conditioned" else f"{low} to {high}"
    return [
        (mean.quantity, f"{estimate} ({interval}), where {number(mean.limit, 6)} is allowed"),
        ("runs", f"{rate.runs:,}"),
    ]


def _usage(usage: float, witness: Witness) -> str:
    """It names its statistic, since the one run shown may use far more of the claim, or less."""
    if witness.mean:
        statistic = ", on average over this scenario's runs"
    elif witness.trace:
        statistic = " at the 1 − δ quantile of this scenario's runs, which need not be the run shown"
    else:
        statistic = ", over all of this scenario's runs" if witness.evidence else ""
    slack = f". That leaves {chance(1 - usage)} as slack here" if 0 <= usage < 1 else ""
    return f"{number(usage, 3)} times the limit{statistic}{slack}"
