"""The check of a statement in a user's draft, which is one call of a public function."""

import ast
import inspect
import textwrap
from dataclasses import dataclass
from typing import Any

import kwikcheck
from kwikcheck.errors import UsageError
from kwikcheck.results.bound import BoundResult
from kwikcheck.results.check import CheckResult

# In steps, so that a seed gives the same verdict on any machine.
_BUDGETS = {"check": 200_000, "check_agent": 500_000, "check_interval": 100_000, "falsify": 50_000}
_IN_WORKERS = ("seed", "alpha", "jobs", "progress")
_SET_BY_THE_AUDIT = {
    "bound": (),
    "check_inequality": ("seed", "jobs"),
    "check_tail_bound": ("seed", "alpha", "jobs"),
} | dict.fromkeys(_BUDGETS, _IN_WORKERS)


@dataclass(frozen=True)
class Entry:
    function: str
    arguments: tuple[Any, ...]
    options: dict[str, Any]

    def __post_init__(self) -> None:
        for name in (*_SET_BY_THE_AUDIT[self.function], "scheduler"):
            if name in self.options:
                raise UsageError(
                    f"{name} is set for the whole audit, and not for one statement. "
                    "A variable of that name goes in the dictionary `domains`."
                )

    @property
    def code(self) -> str:
        """A lemma's function is its claim, so a reader needs it, though not its decorators or docstring."""
        if self.function not in ("check_inequality", "check_tail_bound"):
            return ""
        try:
            definition = ast.parse(textwrap.dedent(inspect.getsource(self.arguments[0]))).body[0]
        except (IndexError, OSError, SyntaxError, TypeError):  # it is text, or has no source of its own
            return ""
        if not isinstance(definition, ast.FunctionDef):
            return ""
        definition.decorator_list = []
        definition.body = definition.body[bool(ast.get_docstring(definition)) :]
        return ast.unparse(definition)

    def __call__(self, trial: tuple[int, float], jobs: int = 1) -> CheckResult | BoundResult:
        """The user's code runs in workers of this statement's own, so a hang or a crash ends no other."""
        shared = dict(zip(_IN_WORKERS, (*trial, jobs, False), strict=True))
        options: dict[str, Any] = {"budget": _BUDGETS[self.function]} if self.function in _BUDGETS else {}
        options |= self.options | {name: shared[name] for name in _SET_BY_THE_AUDIT[self.function]}
        function = getattr(kwikcheck, self.function)
        try:
            inspect.signature(function).bind(*self.arguments, **options)
        except TypeError as error:
            raise UsageError(f"The options do not fit kwikcheck.{self.function}: {error}.") from None
        result: CheckResult | BoundResult = function(*self.arguments, **options)
        return result


def docstring_of(subject: Any) -> str:
    return subject.__doc__ or "" if inspect.isfunction(subject) or inspect.isclass(subject) else ""


def reflowed(text: str) -> str:
    """One line for each paragraph."""
    return "\n".join(" ".join(paragraph.split()) for paragraph in inspect.cleandoc(text).split("\n\n"))
