"""The one way that hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function, counts_references: bool) -> Function:
    # Left unsaid, _nrt is inherited from the first caller, and a kernel could lose the right to allocate.
    dispatcher = numba.njit(error_model="numpy", _nrt=counts_references)(function)
    with suppress(RuntimeError, AttributeError):  # no folder can be written, or NUMBA_DISABLE_JIT is set
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk; the signature stays visible to the type checker."""
    return _compiled(function, counts_references=True)


def borrowing_kernel(function: Function) -> Function:
    """A `kernel` that cannot allocate. It counts no references, which halves the time of small calls."""
    return _compiled(function, counts_references=False)
