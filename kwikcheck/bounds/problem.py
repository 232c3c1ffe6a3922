"""An entry together with the values given for some of its variables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from kwikcheck.bounds.entry import Entry
from kwikcheck.bounds.formula import Formula
from kwikcheck.bounds.inequality import Inequality
from kwikcheck.bounds.precise import Real, fold_constants
from kwikcheck.bounds.variables import Variable
from kwikcheck.errors import UsageError


@dataclass(frozen=True)
class Problem:
    """`values` are constant formulas. The `varied` variables are to be solved for or swept."""

    entry: Entry
    values: Mapping[str, Formula]
    varied: Collection[str] = ()

    def resolve(self, formula: Formula) -> Formula:
        """A formula in the entry's terms, with abbreviations and defaults written out."""
        return self.entry.with_defaults(self.entry.expand(formula), {*self.values, *self.varied})

    @cached_property
    def formula(self) -> Formula:
        return self.resolve(self.entry.written)

    @cached_property
    def conditions(self) -> dict[str, Inequality]:
        return {text: condition.map(self.resolve) for text, condition in self.entry.conditions.items()}

    @property
    def missing(self) -> list[str]:
        return [name for name in self.formula.tree.names() if name not in {*self.values, *self.varied}]

    def remaining(self) -> Formula:
        """The formula with the given values put in."""
        filled = self.formula.substitute(self.values)
        return Formula(fold_constants(filled.tree, exact_only=True), filled.symbols)

    def check_domains(self) -> None:
        for name, value in self.values.items():
            self.entry.variable(name).check(value)
        self.check_conditions(self.values)

    def check_conditions(self, values: Mapping[str, Formula]) -> None:
        for text, condition in self.conditions.items():
            if condition.names <= values.keys() and not condition.holds(values):
                given = ", ".join(f"{name}={values[name]}" for name in sorted(condition.names))
                raise UsageError(f"{self.entry.name} needs {text}, which fails at {given}.")

    def value(self, **others: Formula) -> Real:
        """The value, with `others` in place of or beside the given values."""
        values = {**self.values, **others}
        if others:
            self.check_conditions(values)
        return self.formula.precise(values)


def shared_variable(problems: Sequence[Problem], name: str) -> Variable:
    """The variable of that name, with the narrowest domain that any of the problems gives it."""
    owners = [problem for problem in problems if name in problem.entry.variables] or problems
    variables = [problem.entry.variable(name) for problem in owners]
    return max(variables, key=lambda it: (it.whole, it.ends[0], -it.ends[1], it.span.brackets[0] == "("))
