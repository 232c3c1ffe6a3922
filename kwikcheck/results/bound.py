"""What the calculator answers. Numbers are decimal strings, since they may pass the range of a float."""

import re
from typing import Literal

from kwikcheck.results.base import Data, Result


class Typeset(Data):
    text: str
    latex: str


class Symbol(Data):
    """A variable of the formula, or one of its abbreviations."""

    name: str
    latex: str
    meaning: str = ""
    domain: str = ""
    definition: Typeset | None = None  # for an abbreviation, or a variable that took its default
    value: str | None = None


class Vacuity(Data):
    """A bound on mistakes or regret, against what any agent achieves."""

    steps: str | None
    trivial: str | None  # the most mistakes or regret possible in that many steps
    vacuous: bool | None
    informative_from: str | None  # steps; None if it never is


class Solution(Data):
    """Where the formula is at most `target`."""

    variable: str
    target: str
    value: str
    relation: Literal["≥", "≤"]  # the side of `value` on which it is
    achieved: str  # the formula at `value`


class Crossover(Data):
    """With the other variables as given, the formulas change places at `value`."""

    variable: str
    value: str
    smaller_above: str  # the name of the one that is smaller beyond it


class Exponents(Data):
    """How each formula grows in `scale`, such as "1/eps": a power, and a power of its logarithm."""

    scale: str
    first: str
    second: str


class Comparison(Data):
    """The result's formula (first) against another (second)."""

    name: str
    formula: Typeset
    value: str | None
    ratio: str | None  # first over second
    ratio_formula: Typeset  # rounding aside, with common factors cancelled: the terms that differ
    crossovers: list[Crossover]
    exponents: list[Exponents]


class Curve(Data):
    """Base-10 logarithms along the first swept variable; None where a number is not positive."""

    label: str
    log10_x: list[float | None]
    log10_y: list[float | None]


class SweepTable(Data):
    """The swept variables, then a column for each formula. A long sweep is thinned evenly."""

    columns: list[str]
    rows: list[list[str]]
    points: int  # before thinning
    curves: list[Curve]
    trivial: list[Curve] = []  # what mistakes or regret cannot exceed anyway
    headings: list[str] = []  # of the columns, as a paper would name them
    swept: int = 1  # how many of the columns are variables
    x_label: str = ""
    y_label: str = "value"
    fixed: str = ""  # the values of the other variables


class BoundResult(Result):
    kind: Literal["bound"] = "bound"
    name: str
    title: str
    source: str
    status: str
    corrected: str | None = None
    assumptions: list[str]
    formula: Typeset  # inside O(...) or the like, for an order of growth
    symbols: list[Symbol]
    value: str | None  # the solution, when solving; None for a sweep, an order, or with variables left out
    summary: list[str]  # the answer first, then each warning and finding, as sentences
    remaining: Typeset | None = None  # with the given values put in, when some are left out
    vacuity: Vacuity | None = None
    solutions: list[Solution] = []
    comparisons: list[Comparison] = []
    sweep: SweepTable | None = None

    def to_latex(self) -> str:
        """The formula, its abbreviations, and its value or what remains of it, as displayed equations."""
        lines = [self.formula.latex]
        lines += [f"{it.latex} = {it.definition.latex}" for it in self.symbols if it.definition]
        if self.remaining:
            lines.append(self.remaining.latex)
        elif self.value and not self.solutions:
            lines[0] += " = " + re.sub(r"e(-?\d+)$", r" \\times 10^{\1}", self.value)
        return "\n".join(rf"\[ {line} \]" for line in lines)
