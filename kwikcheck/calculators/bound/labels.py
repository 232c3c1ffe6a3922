"""Variables and bounds as a paper's figures and tables name them."""

import re
from collections.abc import Sequence

from kwikcheck.bounds.problem import Problem, shared_variable
from kwikcheck.bounds.variables import SYMBOLS
from kwikcheck.errors import UsageError
from kwikcheck.words import brief_decimal

_GREEK = {"eps": "ε", "delta": "δ", "gamma": "γ", "alpha": "α", "noise_sd": "σ", "kappa": "κ", "gap": "Δ"}
_SIGNS = _GREEK | {name: letter for letter, name in SYMBOLS.items()}
_QUANTITIES = {"endpoint": "end of the interval", "parameter": "value", "other": "value"}


def in_signs(text: str, problems: Sequence[Problem]) -> str:
    """n_states as S and eps as ε, unless that sign is a variable of its own."""
    taken = {name for problem in problems for name in problem.entry.variables}
    signs = {name: sign for name, sign in _SIGNS.items() if sign not in taken}
    return re.sub(r"\w+", lambda word: signs.get(word[0], word[0]), text)


def setting(name: str, decimal: str, problems: Sequence[Problem]) -> str:
    return f"{in_signs(name, problems)} = {brief_decimal(decimal)}"


def axis_label(name: str, problems: Sequence[Problem]) -> str:
    meaning, sign = shared_variable(problems, name).meaning, in_signs(name, problems)
    return f"{meaning} ({sign})" if meaning else sign


def quantity_label(problems: Sequence[Problem]) -> str:
    """What the bounds measure. A user's own formula is taken to measure what the others do."""
    known = dict.fromkeys(_QUANTITIES.get(it.entry.quantity, it.entry.quantity) for it in problems)
    return " or ".join(quantity for quantity in known if quantity != "value") or "value"


def names_of(problems: Sequence[Problem], labels: Sequence[str]) -> list[str]:
    if labels and not len(labels) == len(set(labels)) == len(problems):
        raise UsageError(
            f"Give each bound a label of its own, in order: {len(problems)} in all, not {list(labels)}."
        )
    return list(labels) or [problem.entry.name for problem in problems]
