"""Checking witnesses, and putting what is known at each eps into a result."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from kwikcheck.bounds.dimension.witness import Witness, is_independent
from kwikcheck.calculators.eluder.finite import FiniteClass
from kwikcheck.errors import UsageError
from kwikcheck.results.eluder import CurvePoint, EluderResult, WitnessStep


@dataclass(frozen=True)
class Bounds:
    """What is known at one eps. The witness lives in `table`."""

    table: FiniteClass
    witness: Witness
    upper: float | None


def assemble(
    subject: str, eps: float, others: list[float], measure: Callable[[float], Bounds]
) -> EluderResult:
    found = {level: _checked(measure(level)) for level in [eps, *others]}
    best, point = _tightened(eps, found)
    return EluderResult(
        subject=subject,
        summary=f"The eluder dimension of {subject} at eps = {eps:g} is {_in_words(point)}.",
        **point.model_dump(),
        eps_prime=best.witness.eps_prime,
        witness=_steps(best),
        curve=[_tightened(level, found)[1] for level in sorted(found)] if others else [],
        notes=best.table.notes,
    )


def _checked(bounds: Bounds) -> Bounds:
    if not is_independent(bounds.table.values, bounds.witness):
        raise UsageError(
            "The witness fails in exact arithmetic, because eps is too near the rounding error of these "
            "values. Try a slightly different eps, or rescale the values."
        )
    return bounds


def _tightened(eps: float, found: dict[float, Bounds]) -> tuple[Bounds, CurvePoint]:
    """The dimension falls as eps grows, so witnesses hold further down and upper bounds further up."""
    best = max((one for level, one in found.items() if level >= eps), key=lambda one: len(one.witness.steps))
    uppers = [one.upper for level, one in found.items() if level <= eps and one.upper is not None]
    lower, upper = len(best.witness.steps), min(uppers, default=None)
    return best, CurvePoint(eps=eps, dimension=lower, upper=upper, exact=lower == upper)


def _in_words(point: CurvePoint) -> str:
    if point.exact:
        return f"exactly {point.dimension}"
    if point.upper is None:
        return f"at least {point.dimension}"
    if point.upper < point.dimension:
        return f"at least {point.dimension}, so the declared bound of {point.upper:g} is false"
    return f"at least {point.dimension} and at most {point.upper:.15g}"


def _steps(bounds: Bounds) -> list[WitnessStep]:
    table, inputs = bounds.table, [step.input for step in bounds.witness.steps]
    described = []
    for position, (column, first, second) in enumerate(bounds.witness.steps):
        gaps = table.values[first] - table.values[second]
        described.append(
            WitnessStep(
                input=column,
                functions=(first, second),
                input_name=table.input_names[column],
                function_names=(table.function_names[first], table.function_names[second]),
                earlier=math.hypot(*gaps[inputs[:position]].ravel().tolist()),
                gap=math.hypot(*gaps[column]),
            )
        )
    return described
