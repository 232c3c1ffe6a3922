"""What the script of a counterexample to an inequality needs."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kwikcheck.bounds.inequality import Inequality
from kwikcheck.bounds.syntax import Tree
from kwikcheck.bounds.typeset import to_text
from kwikcheck.checks.export.script import NotExportable
from kwikcheck.checks.lemma.domains import Point, read_domains
from kwikcheck.checks.lemma.records import point_of
from kwikcheck.checks.lemma.sides import links_in
from kwikcheck.checks.lemma.terms import Function
from kwikcheck.results.check import CheckResult, Witness
from kwikcheck.runtime.subject import Subject

_ARITHMETIC = ("name", "number", "negate", "+", "-", "*", "/", "**", "abs", "min", "max")
_LEAST_EXCESS = 1e-13  # of the sides, for floats to show it reliably


def values(
    result: CheckResult, link: int, witness: Witness, find: Callable[[str], Subject]
) -> dict[str, Any]:
    claim, point = result.options["claim"], point_of(witness)
    if isinstance(claim, str):
        domains = read_domains({name: [value] for name, value in point.items()})
        return _of_text(links_in(claim, domains)[link], point)
    if claim["reference"] is None:
        raise NotExportable(f"its function, {claim['function']}, is not defined at the top level of a file")
    subject = find(claim["reference"])
    names = Function(subject.load(), point).names
    return {
        "subject": subject,
        "point": {name: point[name] for name in names},
        "link": link,
        "tolerance": result.options["tolerance"],
    }


def _of_text(claim: Inequality, point: Point) -> dict[str, Any]:
    needed: set[str] = set()
    small, large = (to_text(_in_python(side.tree, needed)) for side in (claim.small, claim.large))
    point = {name: _as_float(point[name]) for name in point if name in claim.names}
    with np.errstate(all="ignore"):
        given = {name: np.float64(value) for name, value in point.items()}
        left, right = (float(side.over_arrays(**given)) for side in (claim.small, claim.large))
    is_tie = claim.strict and left == right and math.isfinite(left)
    if not (is_tie or math.inf > left - right > _LEAST_EXCESS * abs(left)):
        raise NotExportable(
            f"it takes exact arithmetic to see it. In floating point the sides are {left!r} and {right!r}"
        )
    sides = {"small": small, "large": large, "is_strict": claim.strict, "from_math": sorted(needed)}
    return {"subject": None, "point": point, **sides}


def _as_float(value: Any) -> int | float:
    return value if type(value) is int else float(value)


def _in_python(tree: Tree, needed: set[str]) -> Tree:
    """The tree with each sum written as Python's. What it needs of `math` is added to `needed`."""
    operands = tuple(_in_python(each, needed) for each in tree.operands)
    if tree.operation == "sum":
        term, low, high = map(to_text, operands)
        needed |= {"ceil", "floor"}
        return Tree("name", text=f"sum({term} for {tree.text} in range(ceil({low}), floor({high}) + 1))")
    if tree.operation not in _ARITHMETIC:
        if not hasattr(math, tree.operation):
            raise NotExportable(f"its formula uses {tree.operation}, which numpy does not have")
        needed.add(tree.operation)
    return tree._replace(operands=operands)
