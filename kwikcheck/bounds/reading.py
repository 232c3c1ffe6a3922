"""Reading a user's formula, which may name entries of the catalogue."""

import re
from collections.abc import Collection, Mapping

from kwikcheck.bounds.catalogue import catalogue, lookup, unknown_bound
from kwikcheck.bounds.formula import Formula, as_formula
from kwikcheck.bounds.functions import FUNCTIONS
from kwikcheck.bounds.inequality import Inequality
from kwikcheck.bounds.syntax import Tree
from kwikcheck.bounds.variables import SYMBOLS, symbols_for
from kwikcheck.errors import UsageError, unknown

Arguments = Mapping[str, Mapping[str, str]]  # by entry, what replaces some of its variables

_DOTTED = re.compile(r"[A-Za-z]\d*\.[A-Za-z]")
_ENTRY_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]*[A-Za-z0-9]\.[A-Za-z][\w.-]*")
_BIG_O = re.compile(r"\s*(?:O~?|Õ|Otilde)\s*(\(.*\))\s*", re.DOTALL)


def is_entry_name(text: str) -> bool:
    return bool(_ENTRY_NAME.fullmatch(text.strip()))


def is_order(text: str) -> bool:
    """Whether a bound is an order of growth: O(...), or an entry that has no constants."""
    return bool(lookup(text.strip()).order if is_entry_name(text) else _BIG_O.fullmatch(text))


def parse_bound(text: str, allowed_names: Collection[str] | None = None) -> Formula:
    """As `parse_formula`, but of an order of growth it gives what stands inside the O."""
    if inside := _BIG_O.fullmatch(text):
        return parse_formula(inside[1], allowed_names)
    if not is_entry_name(text):
        return parse_formula(text, allowed_names)
    entry = lookup(text.strip())
    formula = entry.with_defaults(entry.formula, allowed_names or ())
    known = {meant for name in allowed_names or () for meant in (name, SYMBOLS.get(name))}
    if allowed_names is not None and (missing := sorted(formula.names - known)):
        raise UsageError(f"{entry.name} needs {', '.join(missing)}, which this family lacks.")
    return formula if entry.order else parse_formula(text, allowed_names)


def parse_formula(text: str, allowed_names: Collection[str] | None = None) -> Formula:
    """A user's formula. It may name catalogue entries, as "kwik.coin" and "3*kwik.coin + 1" do.

    An entry's variables that have defaults take them, unless they are among `allowed_names`. A letter such
    as S is replaced by the allowed name that it stands for.
    """
    formula = read_formula(text, given=allowed_names or ())
    if allowed_names is None:
        return formula
    formula = formula.substitute(symbols_for(allowed_names))
    for name in formula.tree.names():
        if name in allowed_names:
            continue
        if name in SYMBOLS and allowed_names:
            raise UsageError(
                f"In {text.strip()}, {name} stands for {SYMBOLS[name]}, which has no value here. "
                f"The formula may use {', '.join(sorted(allowed_names))}."
            )
        raise unknown(f"variable in {text.strip()}:", name, allowed_names)
    return formula


def read_formula(text: str, given: Collection[str], arguments: Arguments | None = None) -> Formula:
    """As `parse_formula`, but any name is allowed."""
    formula = _with_entries(text, given, arguments or {}) if _DOTTED.search(text) else as_formula(text)
    _refuse_bad_constants(formula.tree)
    if name := min(_constants_in(formula.tree) & set(given), default=""):
        raise UsageError(
            f"In a formula, {name} is the constant {FUNCTIONS[name].floats():.5f}, so it cannot also be a "
            f"variable. Give the variable another name, such as {name}1."
        )
    return formula


def read_inequality(text: str, given: Collection[str]) -> Inequality:
    """A user's inequality, each side read by `read_formula`."""
    return Inequality.parse(text, read=lambda side: read_formula(side, given))


def entries_in(text: str) -> list[str]:
    """The catalogue entries that a formula names."""
    return _known_entries().findall(text) if _DOTTED.search(text) else []


def _known_entries() -> re.Pattern[str]:
    known = "|".join(map(re.escape, sorted(catalogue(), key=len, reverse=True)))
    return re.compile(rf"(?<![\w.])(?:{known})(?![\w.]|-[A-Za-z])")


def _with_entries(text: str, given: Collection[str], arguments: Arguments) -> Formula:
    parts: dict[str, Formula] = {}
    letters = {name: letter for letter, name in SYMBOLS.items() if letter in given and name not in given}

    def stand_in(found: re.Match[str]) -> str:
        key = f"_entry_{len(parts)}"
        parts[key] = (
            lookup(found[0]).valued_formula(given).substitute({**letters, **arguments.get(found[0], {})})
        )
        return key

    plain = _known_entries().sub(stand_in, text)
    if misspelt := _ENTRY_NAME.search(plain):
        raise unknown_bound(misspelt[0])
    return as_formula(plain).substitute(parts)


def _constants_in(tree: Tree) -> set[str]:
    own = {tree.operation} if tree.operation in FUNCTIONS and not tree.operands else set()
    return own.union(*map(_constants_in, tree.operands))


def _refuse_bad_constants(tree: Tree) -> None:
    if tree.names():
        for operand in tree.operands:
            _refuse_bad_constants(operand)
    elif tree.operands:
        Formula(tree).precise({})
