"""The one way that hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk; the signature stays visible to the type checker."""
    # Without _nrt=True, a kernel first called from a borrowing one would be unable to allocate too.
    return cast(Function, numba.njit(cache=True, error_model="numpy", _nrt=True)(function))


def borrowing_kernel(function: Function) -> Function:
    """A `kernel` that cannot allocate. It counts no references, which halves the time of small calls."""
    return cast(Function, numba.njit(cache=True, error_model="numpy", _nrt=False)(function))
