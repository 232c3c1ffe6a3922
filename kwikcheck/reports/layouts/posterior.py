"""The links in the proof of posterior sampling's regret bound."""

from kwikcheck.reports.document import Badge, Blocks, Detail, Document, Facts, Paragraph, Section, Table
from kwikcheck.reports.plots.curves import curves
from kwikcheck.reports.words import number
from kwikcheck.results.posterior import PosteriorResult


def document(result: PosteriorResult) -> Document:
    split = result.split
    terms = {
        "regret": split.regret,
        "optimal less imagined": split.optimal_minus_imagined,
        "Bellman error": split.bellman_error,
        "martingale": split.martingale,
    }
    links: Blocks = [
        Section(link.title, [Paragraph(link.claim, "Claim."), Paragraph(link.evidence)], Badge(link.verdict))
        for link in result.links
    ]
    series = {name: (split.steps, totals) for name, totals in terms.items()}
    figure = curves("Mean regret, and the three terms that sum to it.", "step", "total", series)
    totals = Table(["term", "mean total"], [[name, number(totals[-1])] for name, totals in terms.items()])
    method = [
        ("runs", f"{result.runs:,} of {result.steps:,} steps"),
        ("δ", number(result.delta)),
        ("α", number(result.alpha)),
        ("seed", str(result.seed)),
    ]
    blocks: Blocks = [
        *links,
        Section("Where the regret comes from", [figure, totals]),
        Detail([Facts(method)]),
    ]
    title = f"{result.agent} on the {result.system} system"
    return Document("Check of posterior sampling", title, result.summary, blocks, Badge(result.verdict))
