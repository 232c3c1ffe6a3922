"""A claim that limits mistakes, regret or steps by a formula, and a constant to be found in that formula."""

import math
import re
from abc import abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

from kwikcheck.bounds.reading import is_order
from kwikcheck.checks.engine.bracketing import Threshold, threshold
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.property import Property, Scenario
from kwikcheck.errors import UsageError
from kwikcheck.settings import positive

_PRECISION = 1e-6
_FAR_LARGER = 1e3
_LADDER = (
    1e-9,
    1e-4,
    0.01,
    0.1,
    1.0,
    2.0,
    10.0,
    1e3,
    1e6,
)  # constants at which the bound is seen not to fall


class Bounded(Property[Scenario]):
    """An `Outcome.ratio` of its runs is the amount that the formula limits, over `limit`."""

    @abstractmethod
    def with_bound(self, bound: str) -> Self: ...

    def adopted(self, scenario: Scenario, in_full: bool = False) -> Scenario:
        """A scenario of the same claim with another bound, for this one. `in_full`, no run is abandoned."""
        return scenario

    def shortened(self, scenario: Scenario, share: float) -> Scenario | None:
        """With so much shorter a run, if that may demand nearly as much. A bet then affords more runs."""
        return None

    @abstractmethod
    def limit(self, scenario: Scenario) -> float:
        """The bound, with any margin that the test adds. It is infinite where it claims nothing."""


@dataclass(frozen=True)
class Constant:
    """A name in a bound that stands for a positive number. Methods that take a claim belong in a worker."""

    name: str
    bound: str
    stated: float | None = None  # the user's own value

    @classmethod
    def of(cls, fit: object, bound: object) -> "Constant":
        """`fit` is "C" or "C=2"."""
        name, equals, value = (part.strip() for part in str(fit).partition("="))
        if not (isinstance(fit, str) and name.isidentifier()):
            raise UsageError(f"--fit takes the name of one constant in the bound, such as C, not {fit!r}.")
        if bound is None or str(bound).lower() == "none":
            raise UsageError(
                f"--fit {name} needs a bound that uses {name}, such as --bound '{name}*S*A/eps**2'."
            )
        if is_order(str(bound)):
            raise UsageError(f"A big-O claim has no constant to fit. Write {name}*(...) in place of O(...).")
        constant = cls(name, str(bound), positive(name, value) if equals else None)
        if constant.at(1.0) == constant.bound:
            raise UsageError(f"--fit {name} must name a constant of the bound, and {bound} has no {name}.")
        return constant

    def at(self, value: float) -> str:
        """The bound with that number written in, so that it can be typed again as it is."""
        return re.sub(rf"(?<![\w.]){self.name}(?![\w.])", repr(float(value)).removesuffix(".0"), self.bound)

    def limit(self, claim: Bounded[Any], scenario: Any, value: float) -> float:
        claim = claim.with_bound(self.at(value))
        return claim.limit(claim.adopted(scenario))

    def demanded(self, claim: Bounded[Any], scenario: Any, amount: float) -> Threshold | None:
        """Where the limit reaches this amount. None if every positive constant does that."""

        def fails(value: float) -> bool:
            if value <= 0:
                return False
            if (limit := self.limit(claim, scenario, value)) < math.inf:
                return limit < amount
            # Such a formula as log(C/δ) has no value until its constant is large enough.
            return self.limit(claim, scenario, _FAR_LARGER * (value + 1)) < math.inf

        return threshold(fails, _PRECISION)

    def require_rising(self, claim: Bounded[Any], scenario: Any) -> None:
        """Otherwise a constant that fails would say nothing of smaller ones."""
        limits = [it for value in _LADDER if (it := self.limit(claim, scenario, value)) < math.inf]
        if any(later < earlier * (1 - _PRECISION) for earlier, later in pairwise(limits)):
            raise UsageError(
                f"--fit finds the least valid constant, but in some of the settings claimed {self.bound} "
                f"falls as {self.name} grows. Write it with 1/{self.name} in its place, or use --set to "
                "keep to settings in which it rises."
            )


def vet_constant(claim: Bounded[Any], meter: Meter, constant: Constant) -> None:
    """In a worker, since the names that a bound may use can come from the user's code."""
    scenario = claim.sample_scenario()
    try:
        unchanged = claim.with_bound(constant.bound)
        unchanged.limit(unchanged.adopted(scenario))
    except UsageError:  # the name is unknown there, as it should be
        constant.require_rising(claim, scenario)
    else:
        raise UsageError(
            f"{constant.name} already has a value in this bound. Give the constant another name."
        )
