"""Hypothesis as a seeded source of examples: no database, no deadline, nothing printed or written."""

from collections.abc import Callable
from typing import Any, TypeVar

import hypothesis
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers

Example = TypeVar("Example")


class Stop(BaseException):
    """Ends a drive at once. Hypothesis lets through what is not an Exception."""


class _Falsified(Exception):
    pass


def drive(
    strategy: st.SearchStrategy[Example], test: Callable[[Example], None], seed: int, examples: int
) -> bool:
    """Call `test` on examples, shrinking if it fails an assertion. True if it raised `Stop`."""
    errors: list[Exception] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.target, hypothesis.Phase.shrink],
        suppress_health_check=list(hypothesis.HealthCheck),
        report_multiple_bugs=False,
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def run(example: Example) -> None:
        try:
            test(example)
        except AssertionError:
            raise _Falsified from None
        except Exception as error:  # Hypothesis would replay and shrink it
            errors.append(error)
            raise Stop from None

    # Hypothesis mixes in constants from whichever local modules are imported, and caches them on disk.
    # Then one seed would give different examples in different workers.
    internals: Any = providers
    original, internals._get_local_constants = internals._get_local_constants, internals.Constants
    internals.CONSTANTS_CACHE.cache.clear()
    try:
        run()
    except _Falsified:
        pass
    except Stop:
        if errors:
            raise errors[0] from None
        return True
    finally:
        internals._get_local_constants = original
    return False


def examples_of(strategy: st.SearchStrategy[Example], count: int) -> list[Example]:
    """The same examples every time, the simplest first."""
    found: list[Example] = []
    drive(strategy, found.append, 0, count)
    return found
