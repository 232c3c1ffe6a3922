"""A piece of the search, as the parent process hands it out. Only the workers import Hypothesis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kwikcheck.checks.budget import Meter
from kwikcheck.checks.target import Lead, Target

OVERWHELMING = 12.0  # evidence, in nats, at which searching on would be a waste


@dataclass(frozen=True)
class Shard:
    target: Target
    seed: int
    timed: bool
    allowance: float
    band: int = 0
    parents: Sequence[
        Mapping[str, Any]
    ] = ()  # earlier leads to vary; with none, the target's themes are drawn

    def explore(self) -> tuple[list[Lead], list[Lead], Meter]:
        from kwikcheck.checks.search import explore

        return explore(self)

    def shrink(self, runs: int) -> tuple[Lead | None, Meter]:
        from kwikcheck.checks.search import shrink

        return shrink(self, runs)


def best_of_each_niche(leads: Sequence[Lead]) -> list[Lead]:
    """All of them by falling score, but with no niche's second before every niche's first."""
    seen: set[Any] = set()
    firsts, rest = [], []
    for lead in sorted(leads, key=lambda lead: -lead.score):
        if lead.niche in seen or not lead.tested:
            rest.append(lead)
        else:
            firsts.append(lead)
            seen.add(lead.niche)
    return firsts + rest
