"""Hypothesis, through its public API: seeded, with no database and no deadline, and printing nothing."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

import hypothesis
from hypothesis import Phase
from hypothesis import strategies as st

Example = TypeVar("Example")

settings = partial(
    hypothesis.settings,
    deadline=None,
    derandomize=False,
    suppress_health_check=list(hypothesis.HealthCheck),
    report_multiple_bugs=False,
    verbosity=hypothesis.Verbosity.quiet,
)


class Stop(BaseException):
    """Ends `drive` at once. Hypothesis lets through what is not an Exception."""


class Falsified(Exception):
    """Raised by a test, this makes Hypothesis shrink the example."""


def drive(
    strategy: st.SearchStrategy[Example], test: Callable[[Example], None], seed: int, examples: int
) -> bool:
    """Call `test` on up to so many examples, or until it raises `Stop`. True if it did not."""
    if hypothesis.currently_in_test_context():  # it refuses a test within a test, but only in one thread
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(drive, strategy, test, seed, examples).result()
    errors: list[Exception] = []

    @hypothesis.seed(seed)
    @settings(max_examples=examples, database=None, phases=[Phase.generate, Phase.target, Phase.shrink])
    @hypothesis.given(strategy)
    def run(example: Example) -> None:
        try:
            test(example)
        except Falsified:
            raise Falsified from None  # Hypothesis tells failures apart by where they were raised
        except Exception as error:  # Hypothesis would replay and shrink it
            errors.append(error)
            raise Stop from None

    try:
        with suppress(Falsified, hypothesis.errors.Flaky):
            run()
    except Stop:
        if errors:
            raise errors[0] from None
        return False
    return True


def examples_of(
    strategy: st.SearchStrategy[Example], count: int, seed: int = 0, is_late: Callable[[], bool] = bool
) -> list[Example]:
    """Up to so many, the simplest first."""
    found: list[Example] = []

    def keep(example: Example) -> None:
        found.append(example)
        if is_late():
            raise Stop

    drive(strategy, keep, seed, count)
    return found
