"""The parts of a lemma. Each is a formula, or a function that takes the variables it needs by name."""

import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.bounds.formula import Formula
from kwikcheck.bounds.reading import read_formula, read_inequality
from kwikcheck.checks.engine.showing import assignments
from kwikcheck.checks.lemma.domains import Point
from kwikcheck.checks.lemma.search import Batch
from kwikcheck.errors import UsageError

Conditions = str | Callable[..., bool] | Sequence[str | Callable[..., bool]]
Answer = TypeVar("Answer")


class Function:
    """The user's code, called with those of the known names that it asks for."""

    def __init__(self, function: Callable[..., Any], known: Collection[str]) -> None:
        self.function = function
        self.name = getattr(function, "__name__", "the function").replace("<lambda>", "the function")
        parameters = inspect.signature(function).parameters.values()
        takes_all = any(it.kind is it.VAR_KEYWORD for it in parameters)
        self.names = [name for name in known if takes_all or name in {it.name for it in parameters}]
        needed = [it.name for it in parameters if it.default is it.empty and it.kind < it.VAR_POSITIONAL]
        require_domains(needed, known)

    def __str__(self) -> str:
        return f"{self.name}(…)"

    def __call__(self, point: Point) -> Any:
        try:
            return self.function(**{name: _own_copy(point[name]) for name in self.names})
        except Exception as error:
            where = in_words({name: point[name] for name in self.names if name != "rng"})
            raise UsageError(f"{self.name} raised {error!r} at {where}.") from error


def ask_each(ask: Callable[[Function, Point], Answer], function: Function, batch: Batch) -> list[Answer]:
    with np.errstate(all="ignore"):
        return [ask(function, point) for point in batch.points()]


def _own_copy(value: Any) -> Any:
    """The user's code may update an array in place."""
    return value.copy() if isinstance(value, np.ndarray) else value


def in_words(point: Point, rounded: bool = False) -> str:
    """Even unrounded, an array is shown without the last digits that projecting it disturbs."""
    shown = dict(point)
    for name, value in point.items():
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            digits = 4 if rounded else 14
            shown[name] = np.reshape([float(f"{each:.{digits}g}") for each in value.flat], value.shape)
        elif rounded and isinstance(value, float):
            shown[name] = float(f"{value:.4g}")
    return assignments(shown) or "its one point"


def require_domains(needed: Collection[str], known: Collection[str]) -> None:
    if missing := sorted(set(needed) - set(known)):
        raise UsageError(f"Give a domain for {', '.join(missing)}, such as {missing[0]}=(0, 1).")


def read_term(given: Any, known: Collection[str]) -> Formula | Function:
    if callable(given) and not isinstance(given, Formula):
        return Function(given, known)
    formula = given if isinstance(given, Formula) else read_formula(str(given), known)
    require_domains(formula.names, known)
    return formula


def value_at(term: Formula | Function, point: Point) -> float:
    return term.evaluate(point) if isinstance(term, Formula) else float(term(point))


def over_batch(formula: Formula, batch: Batch) -> Floats:
    try:
        columns = {name: batch.columns[name].astype(float).reshape(batch.size) for name in formula.names}
    except (TypeError, ValueError) as error:
        raise UsageError(
            f"The formula {formula} takes numbers only; use a function for other values."
        ) from error
    with np.errstate(all="ignore"):
        return np.broadcast_to(formula.over_arrays(**columns), batch.size)


class Assumptions:
    """What the lemma assumes besides its domains. `each` calls those assumptions that are functions."""

    def __init__(
        self, given: Conditions, known: Collection[str], each: Callable[..., list[Any]] = ask_each
    ) -> None:
        parts = [given] if isinstance(given, str) or callable(given) else given
        self.inequalities = [read_inequality(part, known) for part in parts if isinstance(part, str)]
        self.functions = [Function(part, known) for part in parts if not isinstance(part, str)]
        self.given, self._each = list(parts), each
        require_domains([name for it in self.inequalities for name in it.names], known)

    def __str__(self) -> str:
        parts = [*map(str, self.inequalities), *(f"{it.name} holds" for it in self.functions)]
        return f", where {' and '.join(parts)}" if parts else ""

    def met_by(self, batch: Batch) -> Any:
        met = np.ones(batch.size, dtype=bool)
        for inequality in self.inequalities:
            met &= over_batch(inequality.slack, batch) >= 0
        for function in self.functions:
            met[met] = self._each(_is_true, function, batch.only(met))
        return met

    def hold(self, point: Point) -> bool:
        """Exactly, so that rounding lets no point in."""
        try:
            inside = all(inequality.holds(point) for inequality in self.inequalities)
        except UsageError:
            return False
        return inside and all(
            self._each(_is_true, function, Batch.of([point]))[0] for function in self.functions
        )


def _is_true(function: Function, point: Point) -> bool:
    return bool(function(point))
