"""The one way that hot loops are compiled."""

import io
import os
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from kwikcheck.runtime.garbage import uncollected
from kwikcheck.runtime.machine_code import lazy_libraries
from kwikcheck.runtime.surroundings import KERNEL_CACHE
from kwikcheck.runtime.turns import turn
from kwikcheck.runtime.watchdog import watchdog

Function = TypeVar("Function", bound=Callable[..., Any])

_ALWAYS_IMPORTABLE = {"kwikcheck", "numba", "numpy", "llvmlite", *sys.stdlib_module_names}


def _is_ours(definition: Any) -> bool:
    return str(definition.__module__).partition(".")[0] in _ALWAYS_IMPORTABLE


class _OnlyOurTypes(pickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, type | FunctionType) and not _is_ours(thing):
            raise pickle.PicklingError
        return NotImplemented


class _Cache(FunctionCache):  # type: ignore[misc]
    """Keeps nothing that was compiled for one of the user's types, such as the memory of their `TableAgent`.

    Such an entry would outlive an edit of their code, and the index could not be read without their module.
    """

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(pickle.PicklingError, OSError):
            _OnlyOurTypes(io.BytesIO()).dump(signature)
            super().save_overload(signature, compiled)

    def lock_for(self, signature: Any) -> Path | None:
        """None if nothing would be kept, since then each process must compile for itself."""
        try:
            _OnlyOurTypes(io.BytesIO()).dump(signature)
        except pickle.PicklingError:
            return None
        name = f"{self._impl.filename_base}.{zlib.crc32(str(signature).encode()):x}.lock"
        return Path(self.cache_path, name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (ImportError, AttributeError):  # the index names a type that no longer exists
            self.flush()
            return None


class _Callee(CPUDispatcher):  # type: ignore[misc]
    """A kernel as other kernels call it."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """numba would compile it again for each constant that is passed."""
        return super().get_call_template([numba.types.unliteral(each) for each in args], kws)


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Other kernels call a copy that cannot unpack Python's arguments, and so compiles far sooner."""

    @cached_property
    def _callee(self) -> _Callee:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return _Callee(self.py_func, targetoptions=options)

    @property
    def _numba_type_(self) -> Any:
        return numba.types.Dispatcher(self._callee)

    def compile(self, signature: Any) -> Any:
        with uncollected(), watchdog.watching(0):  # or on a slow machine it would be taken for a hang
            lock = self._cache.lock_for(signature) if isinstance(self._cache, _Cache) else None
            with global_compiler_lock, lazy_libraries(self.targetctx), turn(lock):
                return super().compile(signature)


def _compiled(function: Function, counts_references: bool, **options: Any) -> Function:
    # Left unsaid, _nrt is inherited from the first caller, and a kernel could lose the right to allocate.
    options |= {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": counts_references}
    dispatcher = _Kernel(function, targetoptions=options)
    # A worker's NUMBA_CACHE_DIR lasts for one check. Our own kernels go where they always do.
    folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = os.environ.get(KERNEL_CACHE, folder) if _is_ours(function) else folder
    try:
        with suppress(RuntimeError):  # no folder can be written
            dispatcher._cache = _Cache(function)
    finally:
        numba.config.CACHE_DIR = folder
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk; the signature stays visible to the type checker."""
    return _compiled(function, counts_references=True)


def borrowing_kernel(function: Function) -> Function:
    """A `kernel` that cannot allocate. It counts no references, which halves the time of small calls."""
    return _compiled(function, counts_references=False)


def summing_kernel(function: Function) -> Function:
    """A `borrowing_kernel` that may add numbers in any order, so that its sums use vector instructions."""
    return _compiled(function, counts_references=False, fastmath={"reassoc", "contract"})
