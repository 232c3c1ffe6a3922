"""The `kwikcheck` command. Each module in commands/ is one subcommand, and its `command` the handler."""

import gc
import pkgutil
import sys
import traceback
from importlib import import_module

import typer

from kwikcheck.cli import commands
from kwikcheck.cli.options import checking_outputs
from kwikcheck.cli.streams import prepare_streams
from kwikcheck.errors import UsageError

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # Python's own 700 has it scan the imports again and again

app = typer.Typer(
    help="Test guarantees in reinforcement-learning theory. Run kwikcheck COMMAND --help for a command's "
    "options.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    callback=lambda: None,
)
for _module in pkgutil.iter_modules(commands.__path__):
    _command = import_module(f"{commands.__name__}.{_module.name}").command
    app.command(_module.name.replace("_", "-"))(checking_outputs(_command))


def main() -> None:
    prepare_streams()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        app()
    except (UsageError, OSError) as error:  # such as a full disk
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        sys.exit(2)  # Python's own code would be 1, which means "refuted"
    finally:
        gc.freeze()  # or Python spends a tenth of a second on collecting as it exits
