"""The check of a learner's log."""

from kwikcheck.reports.document import (
    Badge,
    Blocks,
    Bullets,
    Code,
    Detail,
    Document,
    Facts,
    Figure,
    Formula,
    Paragraph,
    Section,
)
from kwikcheck.reports.layouts import shared
from kwikcheck.reports.plots.claims import error_against_epsilon, rate_against_delta
from kwikcheck.reports.plots.curves import curves
from kwikcheck.reports.words import count, number
from kwikcheck.results.log import LogProfile, LogResult, LogTrace


def document(result: LogResult) -> Document:
    evidence = result.evidence
    facts = [
        ("log", f"{count(result.rows, 'row')} in {count(result.runs, 'run')}; {result.misses:,} missed"),
        ("scored", evidence.scored),
        *shared.rate_rows(evidence.rate),
        shared.wealth_row(evidence.log_wealth, result.alpha),
        ("largest error", f"{number(result.usage, 3)} times its ε"),
        *([("runs needed", f"{result.runs_needed:,}")] if result.runs_needed else []),
    ]
    figures = [
        _trace(result.trace) if result.trace else None,
        _profile(result.profile) if result.profile else None,
        rate_against_delta([evidence.rate]),
    ]
    blocks: Blocks = [
        Paragraph(result.claim, "Claim."),
        Formula(result.formula),
        shared.meaning(result.verdict, result.alpha),
        Section("Evidence", [Facts(facts), *figures]),
        shared.readings(result.readings),
        Section("Not tested", [Bullets(result.not_tested)]),
        Detail([Section("Run it again", [Code(result.command)])]),
    ]
    kind = "Check of a log" if result.measured == "error" else "Check of a log's coverage"
    return Document(kind, result.file, result.summary, blocks, Badge(result.verdict))


def _trace(trace: LogTrace) -> Figure:
    caption = f"Run {trace.run}: the stated ε and the error."
    return error_against_epsilon(trace.errors, trace.epsilons, trace.misses, trace.steps, caption=caption)


def _profile(profile: LogProfile) -> Figure | None:
    series = {"missed": (profile.steps, profile.rates), "δ": (profile.steps, profile.allowed)}
    return curves("The share of rows that missed, along the run.", "step", "share", series)
