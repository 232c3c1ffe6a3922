"""The one way that hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk; the signature stays visible to the type checker."""
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))
