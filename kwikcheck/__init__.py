"""Test guarantees in reinforcement-learning theory.

The public names are listed in `__init__.pyi`. Each is loaded on first use, so that importing the package
costs nothing.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from kwikcheck import hooks
from kwikcheck.version import __version__ as __version__


@cache
def _exports() -> dict[str, str | None]:
    """Each public name, with the module that defines it, or None if it is itself a module."""
    import ast

    with open(f"{__path__[0]}/__init__.pyi", encoding="utf-8") as stub:
        imports = [line for line in ast.parse(stub.read()).body if isinstance(line, ast.ImportFrom)]
    return {alias.name: line.module for line in imports for alias in line.names}


def _load(module: str, name: str) -> Any:
    return getattr(import_module(f"kwikcheck.{module}"), name)


def _loaded_when_called(module: str, name: str) -> Callable[[Any], Any]:
    return lambda argument: _load(module, name)(argument)


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return sorted(export for export, module in _exports().items() if module)
    if name not in _exports():
        raise AttributeError(f"module 'kwikcheck' has no attribute {name!r}")
    module = _exports()[name]
    return _load(module, name) if module else import_module(f"kwikcheck.{name}")


def __dir__() -> list[str]:
    return sorted(_exports())


hooks.result_as_text = _loaded_when_called("reports.terminal", "text")
hooks.result_as_html = _loaded_when_called("reports.api", "html")
hooks.catalogue_entry = _loaded_when_called("bounds.catalogue", "lookup")
