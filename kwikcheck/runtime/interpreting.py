"""Running kernels as plain Python, for jobs that are over before a compiler would be."""

from collections.abc import Callable
from functools import partial
from time import process_time
from types import FunctionType
from typing import Any, TypeVar

Answer = TypeVar("Answer")
Kernel = Callable[..., Any]


class _TooSlow(Exception):
    pass


class Interpreter:
    """It has so many CPU seconds in all. A process with more work than that is better off compiling."""

    def __init__(self, seconds: float) -> None:
        self._left, self._deadline = seconds, 0.0

    def attempt(self, job: Callable[..., Answer], *kernels: Kernel) -> Answer | None:
        """`job(*kernels)` without compiling, or None if the time runs out first."""
        if self._left <= 0:
            return None
        self._deadline = process_time() + self._left
        try:
            return job(*map(self._plain, kernels))
        except _TooSlow:
            return None
        finally:
            self._left = self._deadline - process_time()

    def _plain(self, kernel: Any) -> Kernel:
        """A copy of the kernel's source function, which calls such copies of other kernels."""
        source = kernel.py_func
        names = dict(source.__globals__)
        for name in source.__code__.co_names:
            if hasattr(names.get(name), "py_func"):
                names[name] = self._plain(names[name])
        return partial(self._call, FunctionType(source.__code__, names))

    def _call(self, function: Kernel, *arguments: Any) -> Any:
        if process_time() > self._deadline:
            raise _TooSlow
        return function(*arguments)
