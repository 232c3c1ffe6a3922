"""A paper, its statements, and the check that gives each its verdict."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from kwikcheck.audit.entries import Entry, docstring_of, reflowed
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
    check: Check | Entry


class Paper:
    """A paper's statements, in order, for `kwikcheck audit`.

    Each method takes the statement's title, and then the arguments of the function that checks it. With the
    title and keywords alone, it is a decorator. The statement's text is `about`, or else the docstring.

    A published paper also has a `citation`, and its title is then the prefix of its statements' ids.
    """

    def __init__(self, title: str, citation: str | None = None, *, about: str = "") -> None:
        self.title, self.citation, self.about = _text(title, "A paper's title"), citation, reflowed(about)
        self.statements: list[Statement] = []

    def lemma(self, title: str, /, *arguments: Any, about: str = "", **options: Any) -> Any:
        """An inequality, for `kwikcheck.check_inequality`."""
        return self._lists("check_inequality", title, arguments, about, options)

    def tail_bound(self, title: str, /, *arguments: Any, about: str = "", **options: Any) -> Any:
        """A sampler with its threshold, for `kwikcheck.check_tail_bound`."""
        return self._lists("check_tail_bound", title, arguments, about, options)

    def learner(self, title: str, /, *arguments: Any, about: str = "", **options: Any) -> Any:
        """A learner with its claim, for `kwikcheck.check`."""
        return self._lists("check", title, arguments, about, options)

    def agent(self, title: str, /, *arguments: Any, about: str = "", **options: Any) -> Any:
        """An agent with its claim, for `kwikcheck.check_agent`."""
        return self._lists("check_agent", title, arguments, about, options)

    def interval(self, title: str, /, *arguments: Any, about: str = "", **options: Any) -> Any:
        """A confidence interval or sequence, for `kwikcheck.check_interval`."""
        return self._lists("check_interval", title, arguments, about, options)

    def property(self, title: str, /, *arguments: Any, about: str = "", **options: Any) -> Any:
        """Any other claim, for `kwikcheck.falsify`."""
        return self._lists("falsify", title, arguments, about, options)

    def bound(self, title: str, formula: str, /, *arguments: Any, about: str = "", **options: Any) -> None:
        """A formula for `kwikcheck.bound` to evaluate. It is reported, and not tested."""
        if isinstance(options.get("fit"), str) and "fit" not in formula:
            raise UsageError(
                "paper.bound runs no learner or agent, so it has nothing to fit a constant to. "
                "Pass bound= and fit= to paper.learner or paper.agent."
            )
        self._lists("bound", title, (formula, *arguments), about, options)

    def _lists(
        self, function: str, title: str, arguments: tuple[Any, ...], about: str, options: dict[str, Any]
    ) -> Any:
        """The statement takes its place at once, so one whose subject is forgotten is an error, not a gap."""
        if any(statement.id == title for statement in self.statements):
            raise UsageError(f"The paper already has a statement titled {title!r}.")
        place, title = len(self.statements), _text(title, "A statement's first argument is its title, which")

        def complete(*given: Any) -> Any:
            subject = given[0] if given else None
            claim, entry = reflowed(about or docstring_of(subject)), Entry(function, given, options)
            self.statements[place : place + 1] = [Statement(title, "", claim, "statement", None, None, entry)]
            return subject

        subject = complete(*arguments)
        return subject if arguments else complete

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
                Statement(f"{self.title}.{name}", source, claim, role, corrected, twin, check)
            )
            return check

        return add


def _text(title: object, what: str) -> str:
    if not isinstance(title, str) or not title.strip():
        raise UsageError(f"{what} must be some text, not {title!r}.")
    return title


def _require_arguments(name: str, check: Check, twin: Twin) -> None:
    if not twin.arguments:
        raise UsageError(f"The twin of {name} changes nothing. Give it a keyword argument of the check.")
    try:
        inspect.signature(check).bind(None, **twin.arguments)
    except TypeError as error:
        raise UsageError(f"The twin of {name} does not fit its check: {error}.") from error
