"""Any result, field by field."""

from kwikcheck.reports.document import Badge, Document, Facts
from kwikcheck.reports.words import value
from kwikcheck.results.base import Result


def document(result: Result) -> Document:
    fields = result.model_dump(exclude={"format", "kind", "provenance"})
    verdict, summary = fields.pop("verdict", None), fields.pop("summary", "")
    rows = [(name, value(item)[:300]) for name, item in fields.items() if item not in (None, [], {})]
    return Document(result.kind, result.kind, summary, [Facts(rows)], verdict and Badge(verdict))
