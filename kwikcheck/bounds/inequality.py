"""Two formulas and a comparison between them."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from kwikcheck.bounds.formula import Formula, as_formula
from kwikcheck.bounds.precise import Undefined
from kwikcheck.bounds.syntax import Tree
from kwikcheck.errors import UsageError

_COMPARISON = re.compile("(<=|>=|<|>)")


class Inequality(NamedTuple):
    small: Formula
    large: Formula
    strict: bool

    @classmethod
    def parse(cls, text: str, *, read: Callable[[str], Formula] = as_formula) -> "Inequality":
        parts = _COMPARISON.split(text.replace("≤", "<=").replace("≥", ">="))
        if len(parts) != 3:
            raise UsageError(f"{text!r} must have exactly one of <=, <, >= and >.")
        left, sign, right = parts
        small, large = (left, right) if sign[0] == "<" else (right, left)
        return cls(read(small), read(large), strict=len(sign) == 1)

    def __str__(self) -> str:
        return f"{self.small} {'<' if self.strict else '<='} {self.large}"

    def latex(self) -> str:
        return self.small.latex() + (" < " if self.strict else r" \leq ") + self.large.latex()

    @property
    def names(self) -> frozenset[str]:
        return self.small.names | self.large.names

    @property
    def slack(self) -> Formula:
        return Formula(Tree("-", (self.large.tree, self.small.tree)))

    def map(self, change: Callable[[Formula], Formula]) -> "Inequality":
        return Inequality(change(self.small), change(self.large), self.strict)

    def holds(self, values: Mapping[str, Any]) -> bool:
        """Decided in interval arithmetic, or by algebra at a tie, so never by rounding."""
        if self.small == self.large:
            return not self.strict
        if slack := self.slack.precise(values):
            return bool(slack > 0)
        if not self.slack.is_zero(values):
            raise Undefined(f"The two sides of {self} are too close to tell which is larger.")
        return not self.strict
