"""Making a worker's copy of one of the user's modules agree with the caller's.

The worker runs the module's source, and then replaces each attribute, of the module or of its classes, that
differs from the caller's. What agrees is left alone, since pickling an object can lose some of it.
"""

import hashlib
import io
import json
import pickle
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from types import CellType, CodeType, FunctionType, ModuleType, SimpleNamespace, new_class
from typing import Any

from kwikcheck.errors import UsageError
from kwikcheck.runtime.paths import is_users
from kwikcheck.runtime.pickling import CACHED_FUNCTION, Pickler, reduce_cached

_DEEPEST = 6  # how far to look into what cannot be pickled, for parts that can
_WITHOUT_IDENTITY = (type(None), bool, int, float, complex, str, bytes, tuple, frozenset, ModuleType)
_FUNCTION_PARTS = ("__defaults__", "__kwdefaults__", "__dict__", "__name__", "__qualname__", "__module__")
_MISSING = object()

Route = tuple[Any, ...]  # the keys that lead from the module to an object


@dataclass(frozen=True)
class Attribute:
    """One object as the caller has it."""

    kind: str  # the name of its type
    is_callable: bool
    digest: bytes | None = None
    content: bytes | None = None  # its pickle
    bases: bytes | None = None  # for a class of this module, which is compared part by part
    parts: Mapping[Any, "Attribute"] | None = None


def capture(module: ModuleType) -> Mapping[str, Attribute]:
    return _Walk(module).capture_parts(module, ())


def restore(module: ModuleType, state: Mapping[str, Attribute], failure: Exception | None = None) -> None:
    """`failure` is what the module's source raised. It matters only if the state cannot stand in for it."""
    _Walk(module, failure).restore_parts(module, (), state)


class _Walk:
    """Visits a module's attributes in the order of their definition.

    An object that was met before is pickled as its route, so that two names for one object stay so.
    """

    def __init__(self, module: ModuleType, failure: Exception | None = None) -> None:
        self.module, self._failure = module, failure
        self.routes: dict[int, Route] = {}

    def capture_parts(self, owner: Any, route: Route) -> dict[Any, Attribute]:
        return {key: self._capture(value, (*route, key)) for key, value in _parts(owner).items()}

    def _capture(self, value: Any, route: Route) -> Attribute:
        kind, is_callable = type(value).__qualname__, callable(value)
        if self._is_own_class(value):
            bases = self._dumps(value.__bases__)
            self._meet(value, route)
            if bases is not None:
                return Attribute(
                    value.__qualname__, True, bases=bases, parts=self.capture_parts(value, route)
                )
            return Attribute(kind, True)
        digest, content = self._digest(value), self._dumps(value)
        look_inside = content is None and id(value) not in self.routes and len(route) < _DEEPEST
        self._meet(value, route)
        parts = self.capture_parts(value, route) if look_inside and _is_open(value) else None
        return Attribute(kind, is_callable, digest, content, parts=parts)

    def restore_parts(self, owner: Any, route: Route, parts: Mapping[Any, Attribute]) -> None:
        for key, attribute in parts.items():
            try:
                self._restore(owner, (*route, key), attribute)
            except UsageError:
                raise
            except Exception as error:
                raise self._failure or self._refusal((*route, key), error) from None
        for key in sorted(_parts(owner).keys() - parts.keys(), key=_list_index, reverse=True):
            owner.pop(key) if isinstance(owner, dict | list) else delattr(owner, key)

    def _restore(self, owner: Any, route: Route, attribute: Attribute) -> None:
        value = found = _part(owner, route[-1])
        if attribute.bases is not None:
            bases = self._loads(attribute.bases)
            names = (attribute.kind, [base.__qualname__ for base in bases])
            if not self._is_own_class(value) or names != _names_of_class(value):
                body = {"__module__": self.module.__name__, "__qualname__": attribute.kind}
                value = new_class(attribute.kind.rpartition(".")[2], bases, {}, lambda new: new.update(body))
        elif attribute.digest is not None and attribute.digest == self._digest(value):
            pass
        elif attribute.content is not None:
            value = self._loads(attribute.content)
        elif type(value).__qualname__ != attribute.kind:
            opened_since_import = (value is None or value is _MISSING) and not attribute.is_callable
            if opened_since_import and not self._failure:  # a file or a connection: the worker opens its own
                return
            raise pickle.PicklingError(f"a {attribute.kind} cannot be pickled")
        if value is not found:
            _set_part(owner, route[-1], value)
        self._meet(value, route)
        if attribute.parts is not None:
            self.restore_parts(value, route, attribute.parts)

    def _refusal(self, route: Route, error: Exception) -> UsageError:
        name = ".".join(map(str, (self.module.__name__, *route)))
        return UsageError(
            f"{name} has changed since it was imported, and cannot be sent to a worker process: {error}. "
            "Give it a value that can be pickled, or make the change in the module's file."
        )

    def _is_own_class(self, value: Any) -> bool:
        is_class = issubclass(type(value), type)
        return is_class and value.__module__ == self.module.__name__ and id(value) not in self.routes

    def _meet(self, value: Any, route: Route) -> None:
        if not issubclass(type(value), _WITHOUT_IDENTITY):
            self.routes.setdefault(id(value), route)
        elif type(value) is ModuleType and is_users(vars(value).get("__file__")):
            # A bare object() has nothing but its identity, so `config.FAST` is known by that name.
            sentinels = {key: part for key, part in vars(value).items() if type(part) is object}
            for key, sentinel in sentinels.items():
                self.routes.setdefault(id(sentinel), (*route, key))

    def _dumps(self, value: Any) -> bytes | None:
        content = io.BytesIO()
        with suppress(Exception):
            _AttributePickler(content, self).dump(value)
            return content.getvalue()
        return None

    def _digest(self, value: Any) -> bytes | None:
        digest = hashlib.sha256()
        if value is not _MISSING:
            with suppress(Exception):
                _DigestPickler(SimpleNamespace(write=digest.update), self).dump(value)
                return digest.digest()
        return None

    def _loads(self, content: bytes) -> Any:
        return _AttributeUnpickler(content, self.module).load()


def _is_open(value: Any) -> bool:
    """Whether its parts are the user's settings, and not the workings of a library."""
    home = sys.modules.get(type(value).__module__)
    is_own = is_users(getattr(home, "__file__", None)) and hasattr(value, "__dict__")
    return is_own or isinstance(value, dict | list | tuple | SimpleNamespace)


def _parts(owner: Any) -> dict[Any, Any]:
    if isinstance(owner, dict):
        return {key: part for key, part in owner.items() if isinstance(key, str | int)}
    if isinstance(owner, list | tuple):
        return dict(enumerate(owner))
    return {name: part for name, part in dict(vars(owner)).items() if not _is_pythons(owner, name, part)}


def _is_pythons(owner: Any, name: str, part: Any) -> bool:
    """What the interpreter keeps for itself: `__dict__`, `__file__`, a package's submodules and the like."""
    if type(part) is ModuleType and isinstance(owner, ModuleType):
        return part.__name__ == f"{owner.__name__}.{name}"
    is_method = isinstance(part, FunctionType) and not name.startswith("__annotate")
    return name.startswith(("_abc_", "@")) or (
        name.startswith("__") and name.endswith("__") and not is_method
    )


def _part(owner: Any, key: Any) -> Any:
    if isinstance(owner, list | tuple):
        return owner[key] if key < len(owner) else _MISSING
    return (owner if isinstance(owner, dict) else vars(owner)).get(key, _MISSING)


def _set_part(owner: Any, key: Any, value: Any) -> None:
    if isinstance(owner, type):
        setattr(owner, key, value)
    elif isinstance(owner, list):
        owner[key : key + 1] = [value]
    else:
        (owner if isinstance(owner, dict | tuple) else vars(owner))[key] = value  # type: ignore[index]


def _list_index(key: Any) -> int:
    return key if isinstance(key, int) else 0


def _names_of_class(kind: type) -> tuple[str, list[str]]:
    return kind.__qualname__, [base.__qualname__ for base in kind.__bases__]


class _AttributePickler(Pickler):
    """The module's functions go by value, since their names may mean something else in the file."""

    def __init__(self, file: Any, walk: _Walk) -> None:
        super().__init__(file)
        self._walk, self._name = walk, walk.module.__name__

    def persistent_id(self, thing: Any) -> Any:
        route = self._walk.routes.get(id(thing))
        return route and json.dumps(route).encode()

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) is FunctionType and thing.__module__ == self._name:
            home = thing.__globals__.get("__name__")
            if home == self._name or not self.goes_by_value(home):
                parts = {name: getattr(thing, name) for name in _FUNCTION_PARTS}
                cells = [cell.cell_contents for cell in thing.__closure__ or ()]
                return _function, (home, thing.__code__), (parts, cells), None, None, _fill_function
            # A copy cannot be found by its name, so cloudpickle sends it by value.
            thing = _copy_of(thing)
        elif type(thing) is CACHED_FUNCTION and thing.__module__ == self._name:
            return reduce_cached(thing)
        return super().reducer_override(thing)


class _DigestPickler(_AttributePickler):
    """Equal objects give equal bytes in any process, as far as is easy. They are never loaded."""

    def persistent_id(self, thing: Any) -> Any:
        if type(thing) is str:  # pickle would note which strings are the same object
            return thing.encode(errors="surrogatepass")
        if type(thing) in (set, frozenset) and id(thing) not in self._walk.routes:
            return [type(thing), *sorted(thing, key=repr)]
        return super().persistent_id(thing)

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) is CodeType:
            names = (thing.co_names, thing.co_varnames, thing.co_argcount, thing.co_firstlineno)
            return tuple, ((thing.co_code.hex(), repr(names), *thing.co_consts),)
        if not isinstance(thing, FunctionType | type) and "__wrapped__" in getattr(thing, "__dict__", ()):
            return tuple, ((type(thing).__name__, thing.__wrapped__),)  # numba's pickles hold a random name
        return super().reducer_override(thing)


class _AttributeUnpickler(pickle.Unpickler):
    def __init__(self, content: bytes, module: ModuleType) -> None:
        super().__init__(io.BytesIO(content))
        self._module = module

    def persistent_load(self, route: Any) -> Any:
        found = self._module
        for key in json.loads(route):
            owner, found = found, _part(found, key)
            if found is _MISSING and isinstance(owner, ModuleType) and owner is not self._module:
                return object()  # that module is still running, and will import its sentinel from this one
            if found is _MISSING:
                raise pickle.UnpicklingError(f"it holds {key}, which cannot be pickled")
        return found


def _function(home: str, code: CodeType) -> FunctionType:
    cells = tuple(CellType() for _ in code.co_freevars)
    return FunctionType(code, vars(import_module(home)), closure=cells)


def _fill_function(function: FunctionType, state: tuple[dict[str, Any], list[Any]]) -> None:
    parts, contents = state
    for name, part in parts.items():
        setattr(function, name, part)
    for cell, content in zip(function.__closure__ or (), contents, strict=True):
        cell.cell_contents = content


def _copy_of(function: FunctionType) -> FunctionType:
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    for name in _FUNCTION_PARTS:
        setattr(copy, name, getattr(function, name))
    return copy
