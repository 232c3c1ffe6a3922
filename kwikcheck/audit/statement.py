"""A published statement, and the check that gives its verdict."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from kwikcheck.results.audit import AuditVerdict, Method, Role


class Trial(NamedTuple):
    """One statement's own seed, and its share of the chance of a false refutation."""

    seed: int
    alpha: float


class Finding(NamedTuple):
    verdict: AuditVerdict
    method: Method
    evidence: str
    latex: str | None = None


Check = Callable[[Trial], Finding]


@dataclass(frozen=True)
class Statement:
    id: str
    source: str
    claim: str
    role: Role
    corrected: str | None
    check: Check


@dataclass
class Paper:
    prefix: str
    citation: str
    statements: list[Statement] = field(default_factory=list)

    def states(
        self, name: str, place: str, claim: str, role: Role = "statement", corrected: str | None = None
    ) -> Callable[[Check], Check]:
        """Decorates the check of the statement at `place`. `corrected` is the id to use instead."""

        def add(check: Check) -> Check:
            source = ", ".join(filter(None, (self.citation, place)))
            self.statements.append(Statement(f"{self.prefix}.{name}", source, claim, role, corrected, check))
            return check

        return add
