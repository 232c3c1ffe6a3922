"""The exact eluder dimension of a random binary class, against a plain search over subsets."""

from functools import partial
from typing import Any

from benchmarks.harness import Case, Measurement, timed

PEER = "plain search over subsets in numpy"
REQUIREMENTS = ["scipy==1.17.1"]
CASES = [Case("exact eluder dimension, 64 functions on 20 inputs", goal=1000)]


def binary_class() -> Any:
    import numpy as np

    return np.random.default_rng(0).integers(2, size=(64, 20))


def ours() -> Measurement:
    import kwikcheck

    values = binary_class()
    work = partial(kwikcheck.eluder, values, 0.5)
    # A process interprets its first searches, and compiles the rest.
    seconds, result = timed(work, repeats=9, warm_up=lambda: [work() for _ in range(20)])
    return Measurement(seconds, result.dimension if result.exact else None)


def peer() -> Measurement:
    """Visit every set of inputs that can be ordered, one size at a time."""
    import numpy as np

    values = binary_class()
    first, second = np.triu_indices(len(values), 1)
    gaps = np.square(values[first] - values[second]).astype(float)

    def search() -> int:
        level, size = {0}, -1
        while level:
            larger = set()
            for members in level:
                inputs = [index for index in range(gaps.shape[1]) if members >> index & 1]
                close = gaps[:, inputs].sum(axis=1) <= 0.25
                independent = np.flatnonzero((gaps[close] > 0.25).any(axis=0))
                larger.update(members | 1 << index for index in independent.tolist())
            level, size = larger, size + 1
        return size

    return timed(search, repeats=1, warm_up=lambda: None)


def agree(ours: int | None, peer: int) -> bool:
    return ours == peer
