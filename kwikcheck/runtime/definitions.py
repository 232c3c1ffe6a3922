"""The user's own text behind some members of an object, so that an edit to them can be noticed.

It is read from the files alone, and so is the same however the object reached this process.
"""

import ast
import inspect
import linecache
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from kwikcheck.runtime.paths import is_users


def definitions(kind: type, members: Iterable[str]) -> dict[str, list[str]]:
    """For each member and each name that it uses in turn, the statements that define it, without comments.

    A name with none, such as a parameter or a library's, has an empty list.
    """
    defining, found, names = _statements_by_name(kind), dict[str, list[str]](), list(members)
    while names:
        if (name := names.pop()) not in found:
            found[name] = sorted(map(ast.unparse, defining[name]))
            nodes = [node for statement in defining[name] for node in ast.walk(statement)]
            names += filter(None, map(_name, nodes))
    return found


def _statements_by_name(kind: type) -> dict[str, list[ast.stmt]]:
    """Of the files of a class and its bases, and of the files beside them that those import."""
    functions = [each for base in kind.__mro__ for each in vars(base).values() if inspect.isfunction(each)]
    homes = [getattr(sys.modules.get(base.__module__), "__file__", None) for base in kind.__mro__]
    places = [*homes, *(function.__code__.co_filename for function in functions)]
    files = list(dict.fromkeys(Path(place).resolve() for place in places if is_users(place)))
    classes, found = {base.__name__ for base in kind.__mro__}, defaultdict[str, list[ast.stmt]](list)
    for file in files:
        with suppress(SyntaxError):
            for statement in ast.parse("".join(linecache.updatecache(str(file)))).body:
                for name, each in _defined_by(statement, classes):
                    found[name].append(each)
                files += {each for each in _imported_by(statement, file.parent) if each not in files}
    return found


def _defined_by(statement: ast.stmt, classes: set[str]) -> Iterator[tuple[str, ast.stmt]]:
    if isinstance(statement, ast.ClassDef) and statement.name in classes:
        yield from (each for part in statement.body for each in _defined_by(part, set()))
    elif isinstance(statement, ast.FunctionDef) and statement.name != "__init__":
        yield statement.name, statement
    elif not isinstance(statement, ast.ClassDef):
        for each in ast.walk(statement):
            if isinstance(each, ast.Assign | ast.AnnAssign):
                stored = [it for it in ast.walk(each) if isinstance(getattr(it, "ctx", None), ast.Store)]
                yield from ((name, each) for name in map(_name, stored) if name)


def _imported_by(statement: ast.stmt, folder: Path) -> Iterator[Path]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        for module in [getattr(statement, "module", None), *(alias.name for alias in statement.names)]:
            if module and (file := folder / f"{module.replace('.', '/')}.py").is_file():
                yield file


def _name(node: ast.AST) -> str | None:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None
