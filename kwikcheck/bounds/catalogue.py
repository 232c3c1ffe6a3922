"""The catalogue: the `ENTRIES` of every module in entries/. A formula is parsed when first used."""

import pkgutil
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from importlib import import_module

from kwikcheck.bounds import entries
from kwikcheck.bounds.entry import Entry
from kwikcheck.bounds.formula import Formula
from kwikcheck.errors import UsageError


@cache
def catalogue() -> Mapping[str, Entry]:
    found: dict[str, Entry] = {}
    for module in pkgutil.iter_modules(entries.__path__):
        for entry in import_module(f"{entries.__name__}.{module.name}").ENTRIES:
            if found.setdefault(entry.name, entry) is not entry:
                raise ValueError(f"Two catalogue entries are named {entry.name}.")
    return dict(sorted(found.items()))


def lookup(name: str) -> Entry:
    if name not in catalogue():
        raise unknown_bound(name)
    return catalogue()[name]


def unknown_bound(name: str) -> UsageError:
    in_group = [known for known in catalogue() if known.startswith(f"{name.lower()}.")]
    nearest = in_group or get_close_matches(name.lower(), catalogue(), n=1)
    hint = f"Did you mean {' or '.join(map(repr, nearest))}?" if nearest else "`kwikcheck bound` lists them."
    return UsageError(f"Unknown bound {name!r}. {hint}")


def formula_of(name: str) -> Formula:
    """An entry's formula, for code to call: `formula_of("weissman.radius")(n=9, n_states=2, delta=0.1)`.

    Every variable must be passed. No domain is checked, and sympy is not imported.
    """
    return lookup(name).formula


def search(words: str) -> list[Entry]:
    """The entries whose description holds every word."""

    def description(entry: Entry) -> str:
        return " ".join((entry.name, entry.title, entry.source, entry.status, entry.quantity)).casefold()

    wanted = words.casefold().split()
    return [entry for entry in catalogue().values() if all(word in description(entry) for word in wanted)]
