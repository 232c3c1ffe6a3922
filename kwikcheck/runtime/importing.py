"""How the user's modules are imported: as the caller holds them, or else from their files as they are now."""

import ast
import hashlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from kwikcheck.runtime import module_state
from kwikcheck.runtime.paths import STANDARD_LIBRARY, is_users
from kwikcheck.runtime.pickling import running_modules


@dataclass(frozen=True)
class Place:
    """Where a module came from. A namespace package has no file, and only a package has folders."""

    file: str | None
    folders: tuple[str, ...] | None


@dataclass(frozen=True)
class Copy:
    """A module as the caller holds it."""

    source: bytes
    state: Mapping[str, module_state.Attribute]


def users_modules() -> dict[str, Place]:
    """Those that this process has imported."""
    places = {}
    for name, module in sys.modules.copy().items():
        if issubclass(type(module), ModuleType):
            names = object.__getattribute__(module, "__dict__")  # a lazy module must not be woken
            file = names.get("__file__")
            has_source = is_users(file) and file.endswith(".py")
            if (has_source or file is None) and names.get("__name__") == name != "__main__":
                with suppress(KeyError, TypeError):  # a namespace package whose parent has gone
                    folders = tuple(names["__path__"]) if "__path__" in names else None
                    if has_source or any(map(is_users, folders or ())):
                        places[name] = Place(file and os.path.abspath(file), folders)
    return places


def copy_of(name: str) -> Copy | None:
    if (module := sys.modules.get(name)) is None:
        return None
    source = b""  # the state stands in for a file that has gone, or that would start this check again
    with suppress(OSError):
        source = b"" if name in running_modules() else Path(module.__file__ or "").read_bytes()
    return Copy(source, module_state.capture(module))


class _Loader(SourceFileLoader):
    """Reads and writes no bytecode, which would hide an edit of the same length within one second."""

    def __init__(self, name: str, file: str, source: bytes | None, copy: Copy | None = None) -> None:
        super().__init__(name, file)
        self._source, self._copy = source, copy

    def get_code(self, fullname: str | None) -> CodeType:
        source = self.get_data(self.path) if self._source is None else self._source
        return compile(source, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        failure = None
        try:
            exec(self.get_code(None), vars(module))
        except Exception as error:
            if self._copy is None:
                raise
            failure = error
        if self._copy:
            module_state.restore(module, self._copy.state, failure)


class Finder:
    """`held` are the caller's modules, and `fetch` gets a copy of one when it is first imported."""

    def __init__(self, held: Mapping[str, Place], fetch: Callable[[str], Copy | None]) -> None:
        self._held, self._fetch = held, fetch
        self._given: dict[str, tuple[str, bytes]] = {}  # the file and source of each subject's module
        self._folders: list[str] = []  # the subjects' own, whose files come before the caller's modules
        self.from_files: set[str] = set()  # the modules that the caller does not hold

    def install(self) -> None:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def import_file(self, file: str, source: bytes) -> ModuleType:
        """Under the name that `import` would give it, with its package if it has one."""
        root, name = root_and_name(Path(file), source)
        for folder in dict.fromkeys((str(Path(file).parent), str(root))):
            if folder not in self._folders:
                self._folders.append(folder)
                sys.path.insert(0, folder)
        if _is_taken(name, file, root):
            name = f"{Path(file).stem.replace('.', '_')}_{hashlib.sha256(file.encode()).hexdigest()[:8]}"
        if name not in self.from_files and name not in self._held:
            sys.modules.pop(name, None)  # outside a worker, it may be from before an edit
        self._given[name] = file, source
        return import_module(name)

    def hold(self, name: str) -> None:
        """Make a module that came from a subject's file agree with the caller's, for a subject from that."""
        place, given = self._held.get(name), self._given.get(name)
        is_held = place and given and _same_file(place.file or "", given[0])
        if is_held and name in self.from_files and name in sys.modules and (copy := self._fetch(name)):
            self.from_files.remove(name)
            module_state.restore(sys.modules[name], copy.state)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self._given:
            self.from_files.add(name)
            file, source = self._given[name]
            return spec_from_file_location(name, file, loader=_Loader(name, file, source))
        if name in sys.stdlib_module_names and not _user_is_importing(name):
            # The user's queue.py is not what a library means by `import queue`.
            standard = [folder for folder in sys.path if (folder + os.sep).startswith(STANDARD_LIBRARY)]
            if spec := PathFinder.find_spec(name, standard):
                return spec
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        found = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if (place := self._held.get(name)) and not self._is_subjects_own(name, found, place):
            return self._as_held(name, place) or found
        if found and found.origin is None and any(map(is_users, found.submodule_search_locations or ())):
            self.from_files.add(name)
        elif found and isinstance(found.loader, SourceFileLoader) and is_users(found.origin):
            self.from_files.add(name)
            found.loader = _Loader(name, found.origin, None)
        elif found is None and any(given.startswith(f"{name}.") for given in self._given):
            return ModuleSpec(name, None, is_package=True)  # on a cluster, the file has come alone
        return found

    def _is_subjects_own(self, name: str, found: ModuleSpec | None, place: Place) -> bool:
        """Whether a subject's folder has another module of this name."""
        if found is None or (found.origin and place.file and _same_file(found.origin, place.file)):
            return False
        stem = (found.origin or next(iter(found.submodule_search_locations or ()), "")).removesuffix(".py")
        places = [os.path.join(folder, *name.split(".")) for folder in self._folders]
        return stem.removesuffix(f"{os.sep}__init__") in places

    def _as_held(self, name: str, place: Place) -> ModuleSpec | None:
        if place.file is None:
            spec = ModuleSpec(name, None)
        elif copy := self._fetch(name):
            spec = ModuleSpec(name, _Loader(name, place.file, copy.source, copy), origin=place.file)
            spec.has_location = True
        else:
            return None
        spec.submodule_search_locations = None if place.folders is None else list(place.folders)
        return spec


def _same_file(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _user_is_importing(name: str) -> bool:
    """Whether the import is in one of the user's files, other than one of that very name."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
        frame = frame.f_back
    return is_users(file := frame.f_code.co_filename) and Path(file).stem != name


def root_and_name(file: Path, source: bytes) -> tuple[Path, str]:
    """The folder to import the file from: above every `__init__.py`, and above its relative imports."""
    imports = (node for node in ast.walk(ast.parse(source, file)) if isinstance(node, ast.ImportFrom))
    depth = max((node.level for node in imports), default=0)
    root, parts = file.parent, [] if file.stem == "__init__" else [file.stem]
    while root.name and (depth > 0 or not parts or (root / "__init__.py").is_file()):
        root, parts, depth = root.parent, [root.name, *parts], depth - 1
    return root, ".".join(parts)


def _is_taken(name: str, file: str, root: Path) -> bool:
    """Whether the name means another module: a library, or a file of the same name in another folder."""
    top = Path(file).relative_to(root).parts[0].removesuffix(".py")
    if "." in top or "." in Path(file).stem or top in sys.stdlib_module_names:
        return True
    if name in sys.modules:
        return not _same_file(getattr(sys.modules[name], "__file__", None) or "", file)
    if top in sys.modules:
        return not any(
            _same_file(each, str(root / top)) for each in getattr(sys.modules[top], "__path__", ())
        )
    libraries = [folder for folder in sys.path if not is_users(folder + os.sep)]
    return top == name and str(root) not in libraries and PathFinder.find_spec(top, libraries) is not None


@contextmanager
def users_imports() -> Iterator[Finder]:
    """A worker's own finder. Any other process has one for this block, and then forgets what it imported."""
    if finder := next((each for each in sys.meta_path if isinstance(each, Finder)), None):
        yield finder
        return
    finder, path, before = Finder({}, lambda name: None), sys.path.copy(), sys.modules.copy()
    finder.install()
    try:
        yield finder
    finally:
        sys.meta_path.remove(finder)
        sys.path[:] = path
        for name in finder.from_files:
            package, _, child = name.rpartition(".")
            in_package = vars(before[package]) if package in before else {}
            for names, key in ((sys.modules, name), (in_package, child)):
                names.pop(key, None)
                if name in before:
                    names[key] = before[name]
