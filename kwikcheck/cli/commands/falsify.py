from typing import TYPE_CHECKING, Annotated, Any

import typer

from kwikcheck.cli import options

if TYPE_CHECKING:
    from kwikcheck.results.base import Result


@options.check_command
def command(
    claim: Annotated[
        str, typer.Argument(metavar="PROPERTY", help="The property, as FILE.py:NAME or package.module:NAME.")
    ],
    **shared: Any,
) -> "Result":
    """Try to refute a property of your own: an object with `scenarios`, `allowed` and `run`."""
    from kwikcheck.checks.falsify import falsify

    return falsify(claim, **shared)
