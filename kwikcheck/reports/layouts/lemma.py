"""The check of a user's own inequality or tail bound."""

from kwikcheck.reports.document import (
    Badge,
    Blocks,
    Detail,
    Document,
    Facts,
    Formula,
    Paragraph,
    Section,
    Table,
)
from kwikcheck.reports.layouts.shared import rate_rows
from kwikcheck.reports.plots.claims import rate_against_delta
from kwikcheck.reports.words import assignments, number
from kwikcheck.results.lemma import LemmaResult


def document(result: LemmaResult) -> Document:
    method = [("points tried", f"{result.points_tried:,}"), ("seed", str(result.seed))]
    method += [("α", number(result.alpha))] if result.alpha else []
    domains = Table(["variable", "domain"], [*result.domains.items()])
    blocks: Blocks = [
        Paragraph(result.claim, "Claim."),
        Formula(result.latex or ""),
        _point(result),
        Section(
            "Ground covered",
            [domains, Paragraph("Nothing outside these domains was tested."), Detail([Facts(method)])],
        ),
    ]
    title = "Tail bound" if result.rate or result.alpha else "Inequality"
    return Document("Check of a lemma", title, result.summary, blocks, Badge(result.verdict))


def _point(result: LemmaResult) -> Section:
    facts = [
        ("point", assignments(result.point)),
        ("left side", result.left),
        ("right side", result.right),
        ("simplest point", assignments(result.simplest_point)),
        *(rate_rows(result.rate) if result.rate else []),
    ]
    blocks: Blocks = [
        Facts([(name, text) for name, text in facts if text]),
        rate_against_delta([result.rate] if result.rate else []),
    ]
    return Section("Counterexample" if result.verdict == "refuted" else "Hardest point found", blocks)
