"""The statements of the `PAPER` of every module in statements/."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module

from kwikcheck.audit import statements
from kwikcheck.audit.statement import Statement


@cache
def all_statements() -> Mapping[str, Statement]:
    modules = (
        import_module(f"{statements.__name__}.{it.name}") for it in pkgutil.iter_modules(statements.__path__)
    )
    return {statement.id: statement for module in modules for statement in module.PAPER.statements}
