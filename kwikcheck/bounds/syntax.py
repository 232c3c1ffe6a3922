"""Formula text as a tree, by a whitelist of arithmetic. The text is never executed."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from kwikcheck.bounds.functions import FUNCTIONS
from kwikcheck.errors import UsageError, unknown

MAX_LENGTH = 10_000
MAX_DEPTH = 120
MAX_FIGURES = 2_000
MAX_EXPONENT_DIGITS = 15

_CALLED = [name for name, function in FUNCTIONS.items() if function.arguments]  # the rest are constants
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
SYNONYMS = {"ln": "log", "ceiling": "ceil", "ε": "eps", "δ": "delta", "γ": "gamma", "π": "pi"}
_SIGNS = str.maketrans({"^": "**", "×": "*", "·": "*", "−": "-", "\n": " "})
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)(e[+-]?(?P<exponent>\d+))?")

# What each operation means in one kind of arithmetic. "number" reads a literal's text.
Operations = Mapping[str, Callable[..., Any]]


class Tree(NamedTuple):
    """An operation and its operands, or a leaf: "number" or "name", with its text."""

    operation: str
    operands: tuple["Tree", ...] = ()
    text: str = ""

    def walk(self) -> Iterator["Tree"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    def names(self) -> tuple[str, ...]:
        """The variables, in order of first appearance."""
        return tuple(dict.fromkeys(node.text for node in self.walk() if node.operation == "name"))

    def substitute(self, replacements: Mapping[str, "Tree"]) -> "Tree":
        if self.operation == "name":
            return replacements.get(self.text, self)
        return self._replace(operands=tuple(operand.substitute(replacements) for operand in self.operands))


def compile_tree(tree: Tree, operations: Operations) -> Callable[[Mapping[str, Any]], Any]:
    """The tree as a function of its variables' values, in the given arithmetic.

    A part that occurs many times, as in a composed bound, is computed once.
    """
    parts: dict[tuple[str, str, tuple[int, ...]], int] = {}

    def number(node: Tree) -> int:
        return parts.setdefault((node.operation, node.text, tuple(map(number, node.operands))), len(parts))

    number(tree)
    last_use = {operand: index for (_, _, operands), index in parts.items() for operand in operands}
    constants: list[Any] = [None] * len(parts)
    inputs, program = [], []
    cell_of: dict[int, int] = {}
    spare: list[int] = []  # cells are used again, so that large arrays are let go
    for (operation, text, operands), index in parts.items():
        spare += {cell_of[operand] for operand in operands if last_use[operand] == index}
        cell_of[index] = cell = spare.pop() if operands and spare else index
        if operands:
            second = cell_of[operands[1]] if len(operands) == 2 else None
            program.append((operations[operation], cell, cell_of[operands[0]], second))
        elif operation == "name":
            inputs.append((cell, text))
        else:
            constants[cell] = operations[operation](text) if text else operations[operation]()
    answer = cell

    def run(values: Mapping[str, Any]) -> Any:
        cells = constants.copy()
        for cell, name in inputs:
            cells[cell] = values[name]
        for apply, cell, first, second in program:
            cells[cell] = apply(cells[first]) if second is None else apply(cells[first], cells[second])
        return cells[answer]

    return run


def parse_tree(text: str) -> Tree:
    if len(text) > MAX_LENGTH:
        raise UsageError(f"A formula may have {MAX_LENGTH:,} characters; this one has {len(text):,}.")
    source = text.translate(_SIGNS).strip()
    try:
        body = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reserved = "Call lambda `lam`. " if re.search(r"\blambda\b", source) else ""
        raise UsageError(
            f"Cannot read the formula {text!r}. {reserved}Write arithmetic such as 2*log(2/delta)/eps**2."
        ) from error
    return _convert(body, source.encode(), depth=0)


def _convert(node: ast.expr, source: bytes, depth: int) -> Tree:
    if depth > MAX_DEPTH:
        raise UsageError(f"A formula may be nested {MAX_DEPTH} operations deep at most.")

    def convert(*operands: ast.expr) -> tuple[Tree, ...]:
        return tuple(_convert(operand, source, depth + 1) for operand in operands)

    written = source[node.col_offset : node.end_col_offset].decode()
    match node:
        case ast.Constant() if digits := _NUMBER.fullmatch(written.lower().replace("_", "")):
            if len(digits[1]) > MAX_FIGURES or len(digits["exponent"] or "") > MAX_EXPONENT_DIGITS:
                raise UsageError(
                    f"A number may have {MAX_FIGURES:,} digits, and an exponent of {MAX_EXPONENT_DIGITS}."
                )
            return Tree("number", text=digits[0])  # kept as text, since 1e-400 is no float
        case ast.Name(name) if (name := SYNONYMS.get(name, name)) not in _CALLED:
            return Tree(name) if name in FUNCTIONS else Tree("name", text=name)
        case ast.UnaryOp(ast.UAdd(), operand):
            return convert(operand)[0]
        case ast.UnaryOp(ast.USub(), operand):
            return Tree("negate", convert(operand))
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return Tree(_OPERATORS[type(operator)], convert(left, right))
        case ast.Call(ast.Name(name), arguments, []):
            return _call(SYNONYMS.get(name, name), convert(*arguments))
    raise UsageError(
        f"A formula cannot hold {written!r}. It may use numbers, names, + - * / ** "
        f"and calls of {', '.join(_CALLED)}."
    )


def _call(name: str, operands: tuple[Tree, ...]) -> Tree:
    if name not in _CALLED:
        raise unknown("function", name, _CALLED)
    if FUNCTIONS[name].arguments == 2:
        if len(operands) < 2:
            raise UsageError(f"{name} takes two arguments or more.")
        return _balanced(name, operands)
    if name == "log" and len(operands) == 2:
        return Tree("/", tuple(Tree("log", (operand,)) for operand in operands))
    if len(operands) != 1:
        raise UsageError(f"{name} takes one argument, not {len(operands)}.")
    return Tree(name, operands)


def _balanced(name: str, operands: tuple[Tree, ...]) -> Tree:
    half = len(operands) // 2
    if not half:
        return operands[0]
    return Tree(name, (_balanced(name, operands[:half]), _balanced(name, operands[half:])))
