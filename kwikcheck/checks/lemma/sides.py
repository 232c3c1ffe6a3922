"""The two sides of one link of an inequality, from text or from the user's function."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.bounds.inequality import Inequality
from kwikcheck.bounds.precise import TooLarge, Undefined, figures, reals
from kwikcheck.bounds.reading import read_inequality
from kwikcheck.checks.lemma.arrays import arrays_in, float_arrays_in, nudged
from kwikcheck.checks.lemma.domains import Domain, Point
from kwikcheck.checks.lemma.runner import Runner
from kwikcheck.checks.lemma.search import Batch
from kwikcheck.checks.lemma.terms import Function, in_words, over_batch, require_domains
from kwikcheck.errors import UsageError

_NUDGES = 16
_SMALLEST_NUDGE, _LARGEST_NUDGE = 1e-14, 1e-9
_STEADY = 0.25  # the share of an excess that a nudge may change


class Sides(NamedTuple):
    small: Any
    large: Any
    fails: bool
    rounding: float = 0.0  # an excess up to this is forgiven

    @property
    def excess(self) -> float:
        """Of the small side over the large one, relative. Sides that both vanish rank last."""
        size = abs(self.small) + abs(self.large) + self.rounding
        return float((self.small - self.large - self.rounding) / size) if size else -1

    def figures(self) -> tuple[str, str]:
        """Both sides, to as many figures as tell them apart."""
        pairs = [(figures(reals.mpf(self.small), n), figures(reals.mpf(self.large), n)) for n in (6, 12, 28)]
        return next((pair for pair in pairs if pair[0] != pair[1] or not self.fails), pairs[-1])


def links_in(text: str, domains: Mapping[str, Domain]) -> list[Inequality]:
    """a <= b < c has the links a <= b and b < c."""
    pieces = re.split("(<=|>=|<|>)", text.replace("≤", "<=").replace("≥", ">="))
    if len({sign[0] for sign in pieces[1::2]}) > 1:
        raise UsageError(f"The signs of the chain {text!r} must all point the same way.")
    texts = ["".join(pieces[start : start + 3]) for start in range(0, len(pieces) - 1, 2)]
    return [read_inequality(each, domains) for each in texts or [text]]


class Formulas:
    """Floats search, and interval arithmetic decides."""

    default_points = 200_000
    how = "by exact calculation"

    def __init__(self, claim: Inequality, domains: Mapping[str, Domain]) -> None:
        require_domains(claim.names, domains)
        self.claim, self.text, self.latex, self.names = claim, str(claim), claim.latex(), claim.names
        self.relation = "below" if claim.strict else "at most"

    def over(self, batch: Batch) -> tuple[Floats, Floats]:
        return over_batch(self.claim.small, batch), over_batch(self.claim.large, batch)

    def rounding(self, small: Floats, large: Floats) -> float:
        return 0.0

    def at(self, point: Point) -> Sides | None:
        try:
            small, large, slack = (it.precise(point) for it in (*self.claim[:2], self.claim.slack))
        except (Undefined, TooLarge):
            return None
        # Only algebra can tell a tie from a gap too small to see.
        is_tie = slack == 0 and self.claim.strict and self.claim.slack.substitute(point).sympy() == 0
        return Sides(small, large, bool(slack < 0 or is_tie))

    def blindness(self) -> None:
        """Exact arithmetic sees any excess."""


class Code:
    """A function gives the sides in floats, so a failure must exceed a tolerance."""

    latex, relation = "", "at most"

    def __init__(
        self,
        function: Callable[..., Any],
        domains: Mapping[str, Domain],
        tolerance: float,
        link: int,
        runner: Runner,
    ) -> None:
        self.function, self.domains, self.tolerance = Function(function, domains), domains, tolerance
        self.link, self.names, self.runner = link, self.function.names, runner
        self.links: int | None = None  # in the chain, once the function has answered
        self.met_rounding = self.met_size = self.met_large_side = False  # at any point so far
        self.infinite_at: Point | None = None  # where the small side was infinite, and the large one was not
        self.default_points = 30_000 if arrays_in(domains) else 5_000
        self.how = f"beyond a tolerance of {tolerance:g}"

    @property
    def text(self) -> str:
        if self.links in (None, 1):
            return f"The first number that {self.function.name} returns is at most the second"
        return f"Number {self.link + 1} of those that {self.function.name} returns is at most the next"

    def over(self, batch: Batch) -> tuple[Floats, Floats]:
        answers = self.runner.each(_terms_at, self.function, batch)
        for terms in filter(None, answers):
            self.links = self.links or len(terms) - 1
            if len(terms) != self.links + 1 or self.links <= self.link:
                raise _not_a_chain(self.function, terms)
        pairs = [terms[self.link : self.link + 2] if terms else (math.nan, math.nan) for terms in answers]
        small, large = np.array(pairs).reshape(-1, 2).T
        if self.infinite_at is None and (beyond := np.isposinf(small) & np.isfinite(large)).any():
            self.infinite_at = list(batch.points())[int(beyond.argmax())]
        if not (self.met_size and self.met_large_side):
            with np.errstate(over="ignore"):
                sizes = np.abs(small) + np.abs(large)
            self.met_size |= bool(np.any((self.tolerance < sizes) & (sizes < math.inf)))
            self.met_large_side |= bool(np.any(np.abs(large) > 0))
        return small, large

    def rounding(self, small: Any, large: Any) -> Any:
        return self.tolerance * np.maximum(np.maximum(np.abs(small), np.abs(large)), 1)

    def at(self, point: Point) -> Sides | None:
        small, large = (side.item() for side in self.over(Batch.of([point])))
        if not math.isfinite(small - large):
            return None
        rounding = float(self.rounding(small, large))
        fails = small - large > rounding
        if fails and float_arrays_in(point) and not self._is_steady(point, small - large):
            self.met_rounding = True
            return None
        return Sides(small, large, fails, rounding)

    def _is_steady(self, point: Point, excess: float) -> bool:
        """An optimiser finds ill-conditioned matrices, where rounding passes any tolerance. But rounding
        changes wholly when the inputs are nudged, and a real excess does not."""
        rng, amount = np.random.default_rng(0), min(max(self.tolerance, _SMALLEST_NUDGE), _LARGEST_NUDGE)
        nearby = [nudged(self.domains, point, amount, rng) for _ in range(_NUDGES)]
        try:
            small, large = self.over(Batch.of(nearby))
        except UsageError:  # the function refuses what its own strategy could not have drawn
            return True
        with np.errstate(all="ignore"):
            return bool(np.all(np.abs(small - large - excess) <= _STEADY * excess))

    def blindness(self) -> str | None:
        """Why a pass would mean nothing.

        A large side that is always zero is another matter: the small one is then a rounding error.
        """
        if self.infinite_at is not None:
            return (
                f"The left side is infinite and the right side is not, at {in_words(self.infinite_at)}. "
                "Unless that is an overflow, the claim is false there. If such points are not meant, "
                "exclude them with `assume` or a narrower domain."
            )
        if self.met_size or not self.met_large_side:
            return None
        return (
            f"Both sides stayed below the tolerance of {self.tolerance:g}, so no point could have failed. "
            "Rescale them, or lower `tolerance`."
        )


def _terms_at(function: Function, point: Point) -> list[float]:
    """The numbers that it returns, or none where it meets a singular matrix."""
    try:
        answer = function(point)
    except UsageError as error:
        if isinstance(error.__cause__, np.linalg.LinAlgError):
            return []
        raise
    try:
        terms = list(map(float, answer))
    except (TypeError, ValueError):
        terms = []
    if len(terms) < 2:
        raise _not_a_chain(function, answer)
    return terms


def _not_a_chain(function: Function, answer: object) -> UsageError:
    return UsageError(
        f"{function.name} must return two numbers (small, large), or a chain of them that "
        f"always has the same length, not {answer!r}."
    )
