"""The audit of published statements."""

from collections import defaultdict

from kwikcheck.reports.document import (
    Badge,
    Blocks,
    Cell,
    Detail,
    Document,
    Facts,
    Formula,
    Link,
    Paragraph,
    Section,
    Table,
)
from kwikcheck.reports.layouts import draft
from kwikcheck.results.audit import AuditedStatement, AuditResult
from kwikcheck.words import count, number

_STATEMENTS_IN_FULL = 5  # in the terminal
_VERDICTS = {
    "refuted": "a counterexample was calculated, or confirmed on fresh runs",
    "inconsistent": "the measured exponent contradicts the claimed order of growth",
    "inconclusive": "it was not tested, or the test could not decide; the reason is given with it",
    "consistent": "the measured exponent agrees with the claimed order of growth",
    "not_refuted": "a test found no counterexample, which is evidence and not a proof",
    "proved": "the identity or inequality was proved symbolically",
}


def document(result: AuditResult) -> Document:
    if result.title is not None:
        return draft.document(result)
    statements = result.statements
    papers = defaultdict(list)
    for statement in statements:
        papers[statement.id.partition(".")[0]].append(statement)
    ids = {statement.id for statement in statements}
    blocks: Blocks = [_statement(each, ids) for each in statements]
    if len(statements) > _STATEMENTS_IN_FULL:
        blocks = [
            Detail([_tally(statements)]),
            Section("Findings", [_overview(statements)]),
            Detail(
                [
                    Section(f"Evidence: {paper}", [_statement(each, ids) for each in its])
                    for paper, its in papers.items()
                ]
            ),
        ]
    method = [("seed", str(result.seed)), ("α", f"{number(result.alpha)}, shared by all the simulations")]
    blocks = [*blocks, Detail([Section("Method", [Facts(method)])])]
    return Document("Audit", count(len(statements), "published statement"), result.summary, blocks)


def _tally(statements: list[AuditedStatement]) -> Table:
    verdicts: list[str] = [statement.verdict for statement in statements]
    rows: list[list[Cell]] = [
        [Badge(verdict), str(verdicts.count(verdict)), meaning]
        for verdict, meaning in _VERDICTS.items()
        if verdict in verdicts
    ]
    return Table(["verdict", "statements", "meaning"], rows)


def _overview(statements: list[AuditedStatement]) -> Table:
    """What fell comes first."""
    ordered = sorted(statements, key=lambda statement: list(_VERDICTS).index(statement.verdict))
    rows: list[list[Cell]] = [
        [Link(each.id), Badge(each.verdict), each.finding, each.method] for each in ordered
    ]
    return Table(["statement", "verdict", "finding", "method"], rows)


def _statement(statement: AuditedStatement, ids: set[str]) -> Section:
    facts: list[tuple[str, Cell]] = [("source", statement.source), ("method", statement.method)]
    if corrected := statement.corrected:
        facts.append(("use instead", Link(corrected) if corrected in ids else corrected))
    finding = statement.finding[:1].upper() + statement.finding[1:]
    blocks: Blocks = [
        Paragraph(statement.claim),
        Formula(statement.latex or ""),
        Paragraph(statement.evidence, f"{finding}."),
    ]
    if twin := statement.twin:
        blocks = [
            *blocks,
            Paragraph(
                twin.evidence,
                f"Broken twin, which is the statement made false on purpose ({twin.change}): "
                f"{twin.verdict.replace('_', ' ')}.",
            ),
        ]
    return Section(statement.id, [*blocks, Facts(facts)], Badge(statement.verdict))
