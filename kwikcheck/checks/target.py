"""What the search and the confirmation need to know about a claim."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from kwikcheck.checks.betting import Floats
from kwikcheck.checks.budget import Meter

# A scenario is one value from each gene's ladder. Ladders list the simplest value first, have at most
# 256 rungs, and repeat a value to make it likelier. The gene "steps" is a run's length, in rising order.
Genes = Mapping[str, Sequence[Any]]
Rungs = dict[str, int]


class Outcome(NamedTuple):
    """One independent run."""

    value: float  # X >= 0, whose mean is at most `allowed` if the claim is true
    ratio: float  # how much of the claim the run used: over 1 is a failure
    weight: float = 1.0  # the likelihood ratio of tilted noise


@dataclass
class Lead:
    """A frozen scenario, with what its pilot runs showed."""

    frozen: Any
    allowed: float
    values: Sequence[float]
    usage: float  # about the 1 - allowed quantile of the ratio
    tested: bool = True  # false if no run of this scenario could have failed
    ceiling: float = 1.0  # the largest possible value
    foreseen: bool = False  # a calculation says that it fails, whatever the few pilot runs showed
    untilted: Any = None  # the same frozen scenario with its own noise, if this one's is tilted
    niche: Hashable = (
        None  # the search keeps the best of each niche, so that one kind cannot crowd out the rest
    )
    covered: Mapping[str, float] = field(default_factory=dict)
    # The search fills in the rest.
    rungs: Rungs = field(default_factory=dict)
    values_of_genes: Mapping[str, Any] = field(default_factory=dict)
    score: float = -math.inf
    evidence: float = 0.0
    run_cost: float = 0.0

    def rescore(self, usage: float, evidence: float) -> None:
        """Smooth while the claim holds, and then rising with the evidence against it."""
        self.usage, self.evidence = usage, evidence
        self.score = (
            math.log(min(max(usage, 1e-9), 2))
            + math.log1p(evidence + self.foreseen)
            - (0 if self.tested else 30)
        )


class Target(Protocol):
    """One claim about one subject. It is pickled to the workers, where its methods run."""

    def genes(self) -> Genes: ...

    def themes(self) -> Sequence[Mapping[str, Any]]:
        """Values that belong together, such as no bias with much noise. Other genes are drawn freely."""

    def probe(self, values: Mapping[str, Any], seed: int, runs: int, meter: Meter) -> Lead:
        """Build the scenario, run it (fewer times, but once, if the meter runs out), and freeze it."""

    def run(self, frozen: Any, seed: int, runs: range, meter: Meter) -> list[Outcome]:
        """Every one of these runs. Run i depends on `seed` and i alone."""


def weighted_quantile(ratios: Floats, weights: Floats, tail: float) -> float:
    """The ratio that is exceeded with chance `tail`, from runs with these likelihood ratios."""
    order = np.argsort(ratios, axis=None)[::-1]
    reached = np.searchsorted(np.cumsum(weights.ravel()[order]), tail * ratios.size, side="right")
    return float(ratios.ravel()[order[min(int(reached), ratios.size - 1)]])
