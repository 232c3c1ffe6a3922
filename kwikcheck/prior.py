"""What a continuous world may tell an agent in advance."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kwikcheck.errors import UsageError

Array = NDArray[np.float64]
Parents = Sequence[Sequence[Sequence[int]]]  # parents[action][variable]: what its next value depends on
Outcome = Callable[[Array], tuple[Array, NDArray[np.bool_]]]


@dataclass(frozen=True)
class Prior:
    """Knowledge given in advance. An agent learns, or does without, whatever is left out."""

    outcome: Outcome | None = None  # rows of states -> the reward for entering each, and whether it ends
    reward_max: float | None = None  # of any one step
    reward_variables: Sequence[int] | None = None  # those that reward and termination depend on
    parents: Parents | None = None
    periodic: Sequence[int] = ()  # angles: variables whose two bounds are the same point

    def check(self, dim: int) -> None:
        if self.reward_max is not None and not np.isfinite(self.reward_max):
            raise UsageError(f"reward_max must be finite, not {self.reward_max}.")
        require_variables("periodic", self.periodic, dim)
        require_variables(
            "reward_variables", () if self.reward_variables is None else self.reward_variables, dim
        )


def require_variables(name: str, variables: Iterable[int], dim: int) -> None:
    if strays := set(variables) - set(range(dim)):
        raise UsageError(f"{name} must be variables from 0 to {dim - 1}, not {sorted(strays)}.")
