"""Less work for LLVM, which takes a third off the wait for a first compilation."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm  # type: ignore[import-untyped]
import numba
from numba.core.codegen import JITCodeLibrary, RuntimeLinker

_NEWEST_TESTED = (0, 68)  # this rests on numba's private methods, so a later one compiles in its own way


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
def lazy_libraries(context: Any) -> Iterator[None]:
    context.refresh()  # this compiles numba's own runtime, which is found by name
    codegen = context.codegen()
    usual = codegen._library_class
    codegen._library_class = _Library if numba.version_info.short <= _NEWEST_TESTED else usual
    try:
        yield
    finally:
        codegen._library_class = usual
