"""`kwikcheck.eluder`."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from kwikcheck.bounds.dimension.covering import covering_number, kolmogorov_slope
from kwikcheck.bounds.dimension.eluder import Dimension, eluder_dimension
from kwikcheck.bounds.dimension.witness import Witness
from kwikcheck.bounds.reading import parse_formula
from kwikcheck.calculators.eluder.assembly import Bounds, assemble
from kwikcheck.calculators.eluder.finite import FiniteClass, from_array, from_file, from_sampler
from kwikcheck.calculators.eluder.parametric import DEFAULTS, ParametricClass
from kwikcheck.errors import UsageError
from kwikcheck.results.eluder import Covering, EluderResult, KolmogorovEstimate
from kwikcheck.runtime.budget import Budget
from kwikcheck.runtime.importing import users_imports
from kwikcheck.runtime.interpreting import Interpreter
from kwikcheck.runtime.outputs import keeps_its_inputs
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.progress import progress_bar
from kwikcheck.runtime.subject import locate
from kwikcheck.settings import positive

_CURVE_POINTS = 12
_COVERING_SHARE = 0.5  # of a budget of time, at most
_LEAST_SHARE = 0.25  # of such a budget is the search's, however long the table took to read
_GRACE = 0.5  # seconds past the budget, after which a curve's remaining points are not searched
_interpreter = Interpreter(seconds=0.4)  # about what it takes to load the compiled search


@keeps_its_inputs
def eluder(
    functions: Any,
    eps: float,
    *,
    outputs: int = 1,
    header: bool | None = None,
    settings: Mapping[str, Any] | None = None,
    curve: bool | Sequence[float] = False,
    cover: Sequence[float] = (),
    kolmogorov: bool = False,
    budget: str | int = "30s",
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> EluderResult:
    """The eluder dimension at `eps`, or bounds on it, with a witness that has been checked exactly.

    `functions` is a table's path or an array (rows are functions, columns are inputs, and each input has
    `outputs` columns); "linear", "quadratic" or "glm", with `settings`; or a sampler, which may be named
    as "FILE.py:NAME". `curve` adds other values of eps, `cover` covering numbers at these radii, and
    `kolmogorov` an estimate of that dimension. With `jobs` or `scheduler`, workers search the values of eps
    side by side. Under a budget in steps, the result is the same as without them.
    """
    eps, radii = positive("eps", eps), [positive("A covering radius", radius) for radius in cover]
    allowed, settings = Budget.parse(budget), settings or {}
    if seed < 0:
        raise UsageError(f"The seed must not be negative, not {seed}.")
    rng, began = np.random.default_rng(seed), time.monotonic()
    if isinstance(functions, str) and functions in DEFAULTS:
        return _parametric(ParametricClass(functions, settings), eps, curve, radii)
    with users_imports() if isinstance(functions, str) else nullcontext():
        table, sampler = _tabulate(functions, outputs, header, settings, rng)
    extras = _covers(table, radii, kolmogorov, _COVERING_SHARE * allowed.seconds)
    allowed *= max(1 - (time.monotonic() - began) / allowed.seconds, _LEAST_SHARE)
    others = _other_levels(eps, curve, table.diameter)

    tasks = [(table, eps, allowed * (0.5 if others else 1), rng, progress)]
    for place, level in enumerate(others):
        tasks.append(
            (table, level, allowed * (0.5 / len(others)), np.random.default_rng([seed, 1, place]), progress)
        )
    searched: dict[float, tuple[Witness, int]] = {}
    with Pool(jobs, scheduler) if jobs is not None or scheduler else nullcontext() as pool:
        left = allowed.seconds + _GRACE
        for level, found in zip([eps, *others], (pool.map if pool else map)(_search, tasks), strict=True):
            searched[level] = found.witness, found.upper
            if (left := left - found.seconds / (pool.jobs if pool else 1)) < 0:
                break

    def measure(level: float) -> Bounds:
        witness, upper = searched.get(level, (Witness([], level), len(table.input_names)))
        return Bounds(table, witness, upper if sampler is None else _declared_bound(sampler, level))

    subject = str(table) if sampler is None else f"a class, from a sample of {table}"
    result = assemble(subject, eps, others, measure)
    result.notes += extras.pop("notes")
    if sampler is not None:
        result.notes.append(
            "A sample bounds its class from below only. Any upper bound is the sampler's own."
        )
    elif not result.exact:
        result.notes.append("The budget ran out, or the class has too many pairs to search them all.")
    return result.model_copy(update={**extras, "seed": seed})


def _tabulate(
    functions: Any, outputs: int, header: bool | None, settings: Mapping[str, Any], rng: np.random.Generator
) -> tuple[FiniteClass, Any]:
    """The class's values, and its sampler if it has one."""
    named_code = isinstance(functions, str) and (":" in functions or functions.endswith(".py"))
    try:
        if named_code and not os.path.isfile(functions.removesuffix(".py")):
            functions = locate(functions, {}, "sampler").load()
            if not hasattr(functions, "draw_function"):
                raise UsageError("A sampler needs draw_function(rng) and draw_input(rng).")
        if isinstance(functions, type):
            functions = functions()
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(f"Loading the sampler failed with {type(error).__name__}: {error}") from error
    if hasattr(functions, "draw_function"):
        return from_sampler(functions, settings, rng), functions
    if settings:
        raise UsageError(
            f"Settings are for samplers and for the classes {', '.join(DEFAULTS)}, not for a table."
        )
    if isinstance(functions, str | os.PathLike):
        return from_file(functions, outputs, header), None
    return from_array(functions, outputs), None


def _search(task: tuple[FiniteClass, float, Budget, np.random.Generator, bool]) -> Dimension:
    table, eps, budget, rng, progress = task
    seconds, steps = budget.seconds, budget.steps
    started = time.monotonic()
    with progress_bar(f"eps = {eps:g}", min(seconds, steps), progress and budget.timed) as advance_to:

        def show(lower: int, upper: int) -> None:
            advance_to(time.monotonic() - started, f"between {lower} and {upper}")

        return eluder_dimension(table.values, eps, rng, seconds, steps, show, _interpreter)


def _declared_bound(sampler: Any, eps: float) -> float | None:
    declared = getattr(sampler, "eluder_bound", None)
    return None if declared is None else parse_formula(str(declared), {"eps"})(eps=eps) // 1


def _parametric(
    functions: ParametricClass, eps: float, curve: bool | Sequence[float], radii: list[float]
) -> EluderResult:
    def measure(level: float) -> Bounds:
        built = functions.sequence(level)
        table = FiniteClass(built.values, built.input_names, built.function_names)
        return Bounds(table, built.witness, functions.upper_bound(level))

    result = assemble(str(functions), eps, _other_levels(eps, curve, functions.diameter), measure)
    return result.model_copy(update={"theorems": functions.theorems(eps, radii)})


def _covers(table: FiniteClass, radii: list[float], kolmogorov: bool, seconds: float) -> dict[str, Any]:
    """Each radius, and the slope, gets an equal share of the time that is left."""
    end, covering, is_cut = time.monotonic() + seconds, [], False
    for place, radius in enumerate(radii):
        now = time.monotonic()
        deadline = now + (end - now) / (len(radii) + kolmogorov - place)
        lower, upper = covering_number(table.values, radius, deadline)
        covering.append(Covering(radius=radius, lower=lower, upper=upper))
        is_cut |= lower < upper and time.monotonic() > deadline
    slope = kolmogorov_slope(table.values, end) if kolmogorov else None
    notes = ["The budget ran out while covering the class; a larger one may narrow those bounds."] * is_cut
    if kolmogorov and time.monotonic() > end:
        notes.append("The budget ran out before the Kolmogorov estimate had reached its smallest radii.")
    if kolmogorov:
        notes.append(
            "The Kolmogorov estimate is a slope at finite radii; its standard error leaves out that bias."
            if slope
            else "There are too few distinct distances to estimate the Kolmogorov dimension."
        )
    return {
        "covering": covering,
        "kolmogorov": KolmogorovEstimate(**slope._asdict()) if slope else None,
        "notes": notes,
    }


def _other_levels(eps: float, curve: bool | Sequence[float], diameter: float) -> list[float]:
    """By default a curve runs from eps up to the largest gap, and over at least a factor of 10."""
    if not isinstance(curve, bool):
        return sorted({positive("Each eps of a curve", level) for level in curve} - {eps})
    if not curve or diameter == 0:
        return []
    levels = np.geomspace(min(eps, diameter / 10), diameter, _CURVE_POINTS)
    return sorted({float(f"{level:.3g}") for level in levels} - {eps})
