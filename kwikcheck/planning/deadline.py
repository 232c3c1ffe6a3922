"""Cutting a long calculation short, for a caller who has no more time for it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import time

_deadline = ContextVar("deadline", default=math.inf)


class Overdue(BaseException):
    """It is no `Exception`, so that it also passes through an agent that plans and catches those."""


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Within this block, `require_time` raises `Overdue` once the calendar clock has passed the deadline."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def require_time() -> None:
    if time() > _deadline.get():
        raise Overdue
