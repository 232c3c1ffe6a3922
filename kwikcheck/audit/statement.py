"""A published statement, and the check that gives its verdict."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kwikcheck.errors import UsageError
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


class Undecided(Exception):
    """Raised by a check whose own evidence is unsound. The statement is inconclusive, for this reason."""


Check = Callable[..., Finding]  # of a Trial, and of any keyword arguments that its twin changes


class Twin:
    """A false variant of a statement: Twin("half the radius", radius="weissman.radius/2").

    The statement's own check is called with these keyword arguments, and must refute it.
    """

    def __init__(self, change: str, /, **arguments: Any) -> None:
        self.change = change
        self.arguments = arguments


@dataclass(frozen=True)
class Statement:
    id: str
    source: str
    claim: str
    role: Role
    corrected: str | None
    twin: Twin | None
    check: Check


@dataclass
class Paper:
    prefix: str
    citation: str
    statements: list[Statement] = field(default_factory=list)

    def states(
        self,
        name: str,
        place: str,
        claim: str,
        role: Role = "statement",
        corrected: str | None = None,
        *,
        twin: Twin | None = None,
    ) -> Callable[[Check], Check]:
        """Decorates the check of the statement at `place`. `corrected` is the id to use instead.

        A statement that passes its check is reported as untested unless the check refutes its `twin`.
        """

        def add(check: Check) -> Check:
            if twin:
                _require_arguments(name, check, twin)
            source = ", ".join(filter(None, (self.citation, place)))
            self.statements.append(
                Statement(f"{self.prefix}.{name}", source, claim, role, corrected, twin, check)
            )
            return check

        return add


def _require_arguments(name: str, check: Check, twin: Twin) -> None:
    if not twin.arguments:
        raise UsageError(f"The twin of {name} changes nothing. Give it a keyword argument of the check.")
    try:
        inspect.signature(check).bind(None, **twin.arguments)
    except TypeError as error:
        raise UsageError(f"The twin of {name} does not fit its check: {error}.") from error
