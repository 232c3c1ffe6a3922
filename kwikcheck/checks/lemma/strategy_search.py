"""Climbing inside a user's Hypothesis strategies, without ever leaving them.

Hypothesis's `fuzz_one_input` turns any bytes into an example. A small change to the bytes changes one part of
the example, so the search keeps the best bytes of each variable, and mutates them.
"""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import hypothesis
import numpy as np
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase

from kwikcheck.checks.engine.drawing import Falsified, settings
from kwikcheck.checks.lemma.domains import Point

_SPARE_BYTES = 4096
_FRESH = 20  # random points at the start of a climb
_PATIENCE = 600  # examples without progress, after which a new climb starts
_PROGRESS = 0.01  # of the score's distance from zero
_BORROWING, _TOGETHER = 0.25, 0.35  # the chances that an edit starts from a like variable, or changes it too
_LENGTHS = 1, 2, 4, 9, 9, 12, 18  # of an edited stretch; a float takes about 9 bytes


class _Example(NamedTuple):
    source: bytes
    value: Any


def _test_of(strategy: st.SearchStrategy[Any], body: Callable[[Any], object]) -> Any:
    """When it is called, it shrinks any failure that `fuzz_one_input` has met, and draws nothing new."""

    @settings(database=InMemoryExampleDatabase(), phases=[hypothesis.Phase.reuse, hypothesis.Phase.shrink])
    @hypothesis.given(strategy)
    def test(example: Any) -> None:
        body(example)

    return test


def _reader(strategy: st.SearchStrategy[Any], rng: np.random.Generator) -> Callable[[bytes], _Example | None]:
    values: list[Any] = []
    fuzz = _test_of(strategy, values.append).hypothesis.fuzz_one_input

    def read(source: bytes) -> _Example | None:
        source += rng.bytes(_SPARE_BYTES)
        used = fuzz(source)
        return None if used is None or not values else _Example(source[: len(used)], values.pop())

    return read


def climb_strategies(
    strategies: Mapping[str, st.SearchStrategy[Any]],
    score: Callable[[Point], float],
    rng: np.random.Generator,
    examples: int,
) -> None:
    """If `score` raises `Falsified`, Hypothesis shrinks that point, and the search ends."""
    if hypothesis.currently_in_test_context():  # it refuses a test within a test, but only in one thread
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(climb_strategies, strategies, score, rng, examples).result()
    readers = {name: _reader(strategy, rng) for name, strategy in strategies.items()}
    kinds = {name: repr(strategy) for name, strategy in strategies.items()}
    best: dict[str, _Example] = {}
    record, milestone, began, progressed = -math.inf, -math.inf, 0, 0
    for turn in range(examples):
        if turn - progressed > _PATIENCE:
            best, record, milestone, began, progressed = {}, -math.inf, -math.inf, turn, turn
        sources = (
            _mutations(best, kinds, rng) if best and turn - began > _FRESH else dict.fromkeys(readers, b"")
        )
        read = {name: example for name, source in sources.items() if (example := readers[name](source))}
        if len(read) < len(sources):
            continue
        tried = best | read
        try:
            found = score({name: example.value for name, example in tried.items()})
        except Falsified:
            return _shrink(strategies, score, b"".join(tried[name].source for name in strategies))
        if found >= record:
            best, record = tried, found
        if found - _PROGRESS * abs(found) > milestone:
            milestone, progressed = found, turn
    return None


def _shrink(
    strategies: Mapping[str, st.SearchStrategy[Any]], score: Callable[[Point], float], source: bytes
) -> None:
    test = _test_of(st.tuples(*strategies.values()), lambda it: score(dict(zip(strategies, it, strict=True))))
    with suppress(Falsified, hypothesis.errors.Flaky):
        try:
            test.hypothesis.fuzz_one_input(source + bytes(_SPARE_BYTES))
        except Falsified:
            test()


def _mutations(
    best: Mapping[str, _Example], kinds: Mapping[str, str], rng: np.random.Generator
) -> dict[str, bytes]:
    """New bytes for one variable, or the same edit to all that have the same strategy.

    Lemmas are often tight where two values are nearly equal, and from there neither can move alone.
    """
    name = list(best)[rng.integers(len(best))]
    own = best[name].source
    alike = [other for other in best if other != name and kinds[other] == kinds[name]]
    choice = rng.random()
    if alike and choice < _BORROWING:
        own = best[alike[rng.integers(len(alike))]].source
    if not own:
        return {name: own}
    length = min(int(rng.choice(_LENGTHS)), len(own))
    start, origin = rng.integers(len(own) - length + 1, size=2)
    options = rng.bytes(length), bytes(length), bytes(length), b"\xff" * length, own[origin : origin + length]
    stretch = options[rng.integers(len(options))]
    sources = {name: own} | {other: best[other].source for other in alike if choice > 1 - _TOGETHER}
    return {each: source[:start] + stretch + source[start + length :] for each, source in sources.items()}
