"""The one way that hot loops are compiled."""

import gc
import io
import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm  # type: ignore[import-untyped]
import numba
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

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


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """LLVM code that is optimised and made into machine code only if Python asks for a function in it.

    numba would do both for every callee, though each caller goes on to optimise a copy of its own.
    """

    _is_emitted = False

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """See `_emit`."""

    def _finalize_final_module(self) -> None:
        self._finalized = True
        if getattr(self, "_compiled_object", None):  # it comes from a cache
            self._is_emitted = True
            super()._finalize_final_module()

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        variables = [each.name for each in self._final_module.global_variables]
        is_recursive = any(each.startswith(RuntimeLinker.PREFIX) for each in variables)
        if (
            self._is_emitted
            or is_recursive
            or any(each.name == name for each in self._final_module.functions)
        ):
            self._emit()
            return int(super().get_pointer_to_function(name))
        # numba goes on to fill in the function's environment, so that variable must exist.
        environments = (f'@"{each}" = common global i8* null' for each in variables if "NumbaEnv" in each)
        stub = JITCodeLibrary(self._codegen, self.name)
        stub._final_module.link_in(llvm.parse_assembly("\n".join(environments)))
        stub._finalize_final_module()
        return 0

    def _emit(self) -> None:
        if not self._is_emitted:
            self._is_emitted = True
            self._optimise()
            super()._finalize_final_module()

    def _optimise(self) -> None:
        """One round, where numba makes three. Unrolled loops take long to emit, and are no quicker here."""
        if not hasattr(self._codegen, "_pass_builder"):  # an older numba
            super()._optimize_final_module()
            return
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = tuning.loop_interleaving = True
        tuning.loop_unrolling = tuning.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


@contextmanager
def _lazy_libraries(context: Any) -> Iterator[None]:
    context.refresh()  # this compiles numba's own runtime, which is found by name
    codegen = context.codegen()
    usual, codegen._library_class = codegen._library_class, _Library
    try:
        yield
    finally:
        codegen._library_class = usual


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
        """Compiling makes many objects and little garbage."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            with watchdog.watching(0):  # on a slow machine it would be taken for a hang of the subject
                lock = self._cache.lock_for(signature) if isinstance(self._cache, _Cache) else None
                with global_compiler_lock, _lazy_libraries(self.targetctx), turn(lock):
                    return super().compile(signature)
        finally:
            if was_collecting:
                gc.enable()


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
