"""What a command may spend: seconds, or steps."""

import math
import re
from dataclasses import dataclass

from kwikcheck.errors import UsageError

_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600}


@dataclass(frozen=True)
class Budget:
    steps: float = math.inf
    seconds: float = math.inf

    @classmethod
    def parse(cls, given: str | float) -> "Budget":
        match = re.fullmatch(r"(\d[\d_]*\.?\d*(?:e\+?\d+)?|\.\d+)\s*(s|min|m|h)?", str(given).strip().lower())
        amount = float(re.sub("_", "", match[1])) if match else 0
        if match is None or not 0 < amount < math.inf or (not match[2] and amount % 1):
            raise UsageError(
                f"The budget must be a time (30s, 5m) or a number of steps (500000), not {given!r}."
            )
        return cls(seconds=amount * _SECONDS[match[2]]) if match[2] else cls(steps=amount)

    @property
    def timed(self) -> bool:
        return self.seconds < math.inf

    def __mul__(self, share: float) -> "Budget":
        return Budget(share * self.steps, share * self.seconds)

    def __str__(self) -> str:
        return f"{self.seconds:g}s" if self.timed else f"{self.steps:.0f}"
