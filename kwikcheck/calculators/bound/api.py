"""`bound` and `sweep`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kwikcheck.bounds.catalogue import lookup
from kwikcheck.bounds.problem import Problem, shared_variable
from kwikcheck.bounds.reading import entries_in, is_entry_name, parse_formula
from kwikcheck.calculators.bound import answers
from kwikcheck.calculators.bound.description import describe, headline, warnings
from kwikcheck.calculators.bound.labels import names_of
from kwikcheck.calculators.bound.request import Request, read_request
from kwikcheck.errors import UsageError
from kwikcheck.results.bound import BoundResult
from kwikcheck.runtime.outputs import check_outputs

if TYPE_CHECKING:
    from kwikcheck.bounds.sweeps import Sweep


def bound(
    formula: str,
    values: Mapping[str, Any] | None = None,
    /,
    *,
    solve: str | None = None,
    target: Any = None,
    compare: str | Sequence[str] = (),
    labels: Sequence[str] = (),
    learner: Any = None,
    function_class: str | None = None,
    csv: str | os.PathLike[str] | None = None,
    **more_values: Any,
) -> BoundResult:
    """Evaluate, solve, sweep or compare a catalogue entry, or a formula of your own.

    A value is a number, text such as "1e-400", another entry or formula, or a range to sweep:
    "0.01..0.5", "0.01..0.5:100" or a sequence. Variables left out leave a formula.
    `solve` names the variable at which the bound meets `target`. `learner` fills in a theorem's B, and
    `function_class` its eluder dimensions and covering numbers. `csv` receives every point of a sweep.
    `compare` holds one other bound or several, and `labels` names them all in a sweep's figure and table.
    """
    if csv:
        check_outputs([Path(csv)])
    if (solve is None) != (target is None):
        raise UsageError("To solve, name both the variable (--solve) and the bound's value (--target).")
    given = {**(values or {}), **more_values}
    others = [compare] if isinstance(compare, str) else list(compare)
    request = read_request(
        [formula, *others], given, solve=solve, learner=learner, function_class=function_class
    )
    (problem, *rivals), solve = request.problems, request.solve
    if csv and not request.ranges:
        raise UsageError("A CSV file needs a range to sweep, such as eps=0.01..0.5.")
    if labels and not request.ranges:
        raise UsageError("Labels name the curves of a sweep, so give a range, such as eps=0.01..0.5.")
    if solve and (request.ranges or rivals):
        raise UsageError(f"To solve for {solve}, neither sweep nor compare.")
    result = describe(problem)
    if solve:
        _add_solutions(result, problem, solve, target)
    elif request.ranges:
        _add_sweep(result, request, [labels] if isinstance(labels, str) else labels, csv)
    else:
        _add_value(result, problem)
    result.summary[1:1] = _warnings(request, [formula, *others, *given.values()])
    result.comparisons = [answers.comparison(problem, rival) for rival in rivals]
    for comparison in result.comparisons:
        result.summary += answers.comparison_sentences(result.name, comparison)
    return result


def sweep(
    formula: str,
    values: Mapping[str, Any] | None = None,
    /,
    *,
    learner: Any = None,
    function_class: str | None = None,
    **more_values: Any,
) -> "Sweep":
    """Every point of a sweep, as arrays: `.values` and `.log10` have one axis for each range given."""
    request = read_request(
        [formula], {**(values or {}), **more_values}, learner=learner, function_class=function_class
    )
    if not request.ranges:
        raise UsageError('A sweep needs a range, such as eps="0.01..0.5" or a sequence.')
    return next(iter(_sweeps(request).values()))


def _warnings(request: Request, typed: Sequence[Any]) -> list[str]:
    """About each bound, and about the entries that the user's own formulas are built on."""
    formulas = [text for text in typed if isinstance(text, str) and not is_entry_name(text)]
    built_on = dict.fromkeys(lookup(name) for text in formulas for name in entries_in(text))
    return [
        warning
        for entry in (*(it.entry for it in request.problems), *built_on)
        for warning in warnings(entry)
    ]


def _add_value(result: BoundResult, problem: Problem) -> None:
    result.summary.append(headline(problem))
    if (value := answers.value_of(problem)) is not None:
        result.value = answers.as_text(value, problem.entry)
    elif problem.values and not problem.entry.order:
        result.remaining = answers.typeset(problem.remaining())
    if found := answers.vacuity(problem):
        result.vacuity, sentence = found
        result.summary.append(sentence)


def _add_solutions(result: BoundResult, problem: Problem, name: str, target: Any) -> None:
    result.solutions = answers.solutions(problem, name, parse_formula(str(target), allowed_names=()))
    result.value = result.solutions[0].value
    ends = " and ".join(f"{name} {it.relation} {it.value}" for it in result.solutions)
    link = "for" if len(result.solutions) == 1 else "in the ranges that these limits mark out:"
    result.summary.append(f"{problem.entry.name} is at most {target} {link} {ends}.")
    if problem.entry.variable(name).ends[0] < 0:
        result.summary.append(f"Only positive values of {name} were searched.")


def _sweeps(request: Request, labels: Sequence[str] = ()) -> dict[str, "Sweep"]:
    from kwikcheck.bounds.sweeps import read_axis, sweep_over

    for problem in request.problems:
        answers.require_values(problem, "sweep")
    names = names_of(request.problems, labels)
    axes = {
        name: read_axis(shared_variable(request.problems, name), given)
        for name, given in request.ranges.items()
    }
    return {name: sweep_over(problem, axes) for name, problem in zip(names, request.problems, strict=True)}


def _add_sweep(
    result: BoundResult, request: Request, labels: Sequence[str], csv: str | os.PathLike[str] | None
) -> None:
    from kwikcheck.calculators.bound.tables import table, write_csv

    sweeps = _sweeps(request, labels)
    result.sweep = table(sweeps, request.problems, bool(labels))
    subject = f"{result.name} was" if len(sweeps) == 1 else f"{len(sweeps)} bounds were"
    values = "values" if len(request.ranges) == 1 else "combinations"
    result.summary.append(
        f"{subject} evaluated at {result.sweep.points:,} {values} of {' and '.join(request.ranges)}."
    )
    if list(request.ranges) == ["steps"]:
        found = (answers.vacuity(problem, problem.entry.name) for problem in request.problems)
        result.summary += [sentence for _, sentence in filter(None, found)]
    if not result.sweep.trivial and (trivial := answers.trivial_bound(request.problems[0])):
        result.summary.append(f"To draw the trivial bound too, give {' and '.join(trivial.missing)}.")
    if csv:
        write_csv(sweeps, csv)
