"""Names for the types of arrays, and cutting a large one into pieces."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_ENTRIES_AT_ONCE = 1 << 18


def pieces(rows: int, width: int) -> list[slice]:
    """At least one. Working on a piece at a time keeps temporary arrays small."""
    size = max(_ENTRIES_AT_ONCE // width, 1)
    return [slice(start, start + size) for start in range(0, max(rows, 1), size)]
