"""A published statement, and the check that gives its verdict."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import NamedTuple

from kwikcheck.audit import statements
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


@cache
def all_statements() -> Mapping[str, Statement]:
    modules = (
        import_module(f"{statements.__name__}.{it.name}") for it in pkgutil.iter_modules(statements.__path__)
    )
    return {statement.id: statement for module in modules for statement in module.PAPER.statements}
