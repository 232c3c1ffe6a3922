"""The error that a user can put right, and the wording shared by its messages."""

from collections.abc import Collection
from difflib import get_close_matches


class UsageError(ValueError):
    """Bad input. The message names the cause; the command line prints it and exits with 2."""


def unknown(what: str, name: str, known: Collection[str]) -> UsageError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    nearest = get_close_matches(name, list(known), n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(sorted(known))}."
    return UsageError(f"Unknown {what} {name!r}. {hint}")
