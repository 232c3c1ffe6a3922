"""Compiling loops that only borrow their arrays."""

from typing import cast

import numba

from kwikcheck.jit import Function


def borrowing_kernel(function: Function) -> Function:
    """A `kernel` that cannot allocate. It counts no references, which halves the time of small calls."""
    return cast(Function, numba.njit(cache=True, error_model="numpy", _nrt=False)(function))
