"""One run of a learner: the answer that matters, what the learner had seen by then, and its other answers."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from kwikcheck import words
from kwikcheck.reports.document import Badge, Blocks, Cell, Detail, Facts, Paragraph, Table
from kwikcheck.reports.layouts.tables import table_of
from kwikcheck.reports.plots.claims import error_against_epsilon, measured_against_bound
from kwikcheck.reports.plots.witness import picture
from kwikcheck.results.check import Witness
from kwikcheck.results.traces import LearnerTrace

_ROWS = 8  # of a table
_COORDINATES = 4  # of a vector in a table's cell
_STATE_COORDINATES = 8


def learner_run(witness: Witness, trace: LearnerTrace, options: Mapping[str, Any], listed: bool) -> Blocks:
    """`listed` puts the tables in the terminal too."""
    if trace.eps is not None and witness.bound is not None:
        abstains = options.get("protocol") == "kwik"
        return _mistakes(trace, trace.eps, witness.bound, abstains, listed)
    seen = _Seen(trace, trace.focus)
    family, metric = options.get("family", ""), options.get("metric", "")
    tables: Blocks = [*_answer(seen), _coordinates(seen), _inputs(seen), _steps(seen)]
    return [
        *(tables if listed else [Detail(tables)]),
        picture(trace, seen.focus, family, metric, witness.spec.get("noise_sd")),
        error_against_epsilon(trace.errors, trace.epsilons, trace.misses, scored=trace.scored),
    ]


class _Seen:
    """A run up to the step of index `focus`, by input. An input is the list of the steps that visit it."""

    def __init__(self, trace: LearnerTrace, focus: int) -> None:
        self.trace, self.focus, self.width = trace, focus, len(trace.truths[focus])
        visits: dict[tuple[str, int], list[int]] = defaultdict(list)
        for t in range(focus + 1):
            visits[repr(trace.states[t]), trace.actions[t]].append(t)
        self.here = visits[repr(trace.states[focus]), trace.actions[focus]]
        self.others = sorted((steps for steps in visits.values() if steps is not self.here), key=self._rank)
        self.has_actions = any(trace.actions[: focus + 1])
        size = max(map(abs, trace.truths[focus]), default=0)
        self.digits = _digits_to_show(trace.errors[focus] * trace.misses[focus], size)
        gaps = [gap for steps in self.others if (gap := self.distance(steps))]
        self.state_digits = _digits_to_show(min(gaps, default=0), 1)

    def _rank(self, steps: list[int]) -> tuple[float, bool, int]:
        """The inputs that are likeliest to bear on the answer come first."""
        trace, t = self.trace, steps[0]
        distance = self.distance(steps)
        if distance is None:
            distance = float(trace.states[t] != trace.states[self.focus])
        return distance, trace.actions[t] != trace.actions[self.focus], -len(steps)

    def distance(self, steps: list[int]) -> float | None:
        """From that input's state to the one in focus, where states are vectors."""
        one, other = self.trace.states[steps[0]], self.trace.states[self.focus]
        return math.dist(one, other) if _is_vector(one) and _is_vector(other, len(one)) else None

    def samples(self, steps: Sequence[int]) -> list[Any]:
        """Those that came before the answer in focus."""
        return [self.trace.samples[t] for t in steps if t < self.focus and self.trace.samples[t] is not None]

    def mean(self, steps: list[int]) -> list[float] | None:
        """Of an input's samples, or the frequency of each next state. None if they are neither."""
        if not (samples := self.samples(steps)):
            return None
        if self.width > 1 and all(type(each) is int and 0 <= each < self.width for each in samples):
            return list((np.bincount(samples, minlength=self.width) / len(samples)).tolist())
        rows = [each if isinstance(each, list) else [each] for each in samples]
        return np.mean(rows, axis=0).tolist() if all(_is_vector(row, self.width) for row in rows) else None

    def input(self, t: int) -> dict[str, Cell]:
        state = self.trace.states[t]
        shown = (
            _vector(state, self.state_digits, _STATE_COORDINATES) if _is_vector(state) else words.value(state)
        )
        return {"state": shown, "action": str(self.trace.actions[t]) * self.has_actions}

    def output(self, values: list[float] | None, absent: str = "") -> str:
        if values is None:
            return absent
        return _vector(values, self.digits, _COORDINATES) if values else "not kept"


def _is_vector(value: Any, length: int | None = None) -> bool:
    is_numbers = isinstance(value, list) and all(isinstance(each, int | float) for each in value)
    return is_numbers and len(value) == (length or len(value)) > 0


def _digits_to_show(difference: float, size: float) -> int:
    """With so many figures, two numbers of that size show two figures of their difference."""
    if not 0 < difference < size < math.inf:
        return 4
    return min(max(4, 2 + math.ceil(math.log10(size) - math.log10(difference))), 17)


def _vector(values: Sequence[float], digits: int, most: int) -> str:
    shown = [words.number(each + 0.0, digits) for each in values]
    if len(shown) <= most:
        return shown[0] if len(shown) == 1 else f"({', '.join(shown)})"
    if len(set(shown)) == 1:
        return f"all {shown[0]}"
    if len(nonzero := [f"[{place}] = {each}" for place, each in enumerate(shown) if each != "0"]) < most:
        return f"{', '.join(nonzero)}, the rest 0"
    return f"({', '.join(shown[:most])}, …)"


def _answer(seen: _Seen) -> Blocks:
    trace, t = seen.trace, seen.focus
    where = " and ".join(f"{name} {shown}" for name, shown in seen.input(t).items() if shown)
    there, in_all = len(seen.samples(seen.here)), len(seen.samples(range(t)))
    sentences = [
        f"Step {t + 1:,} of the run shown asks about {where}, with δ = {words.number(trace.deltas[t])}.",
        f"By then the learner had seen {words.count(there, 'sample')} at this input, "
        f"and {in_all - there:,} elsewhere.",
    ]
    if len(deltas := dict.fromkeys(trace.deltas[: t + 1])) > 1:
        sentences.append(f"Its first calls had δ = {words.number(next(iter(deltas)))}.")
    error, epsilon = words.apart(trace.errors[t], trace.epsilons[t])
    if trace.errors[t] and 0 < trace.epsilons[t] < math.inf:
        error += f", which is {words.apart(trace.errors[t] / trace.epsilons[t], 1)[0]} times ε"
    rows = [
        ("mean of the samples there", seen.output(seen.mean(seen.here))),
        ("its estimate", seen.output(trace.estimates[t], "it abstains")),
        ("the truth", seen.output(trace.truths[t])),
        *([] if trace.estimates[t] is None else [("its ε", epsilon), ("the error", error)]),
    ]
    lead = "The miss." if trace.misses[t] else "The closest answer."
    return [Paragraph(" ".join(sentences), lead), Facts([row for row in rows if row[1]])]


def _coordinates(seen: _Seen) -> Table | None:
    """For an answer that is too long for one line."""
    truth, estimate = seen.trace.truths[seen.focus], seen.trace.estimates[seen.focus]
    if estimate is None or "…" not in seen.output(truth) + seen.output(estimate):
        return None
    errors = np.subtract(estimate, truth)
    columns = {"truth": truth, "mean of the samples": seen.mean(seen.here), "estimate": estimate}
    given = {name: each for name, each in columns.items() if each} | {"estimate − truth": errors.tolist()}
    places = sorted(np.argsort(-np.abs(errors), kind="stable")[:_ROWS].tolist())
    rows: list[list[Cell]] = [
        [str(place), *(words.number(each[place], seen.digits) for each in given.values())] for place in places
    ]
    cut = f" These are the {_ROWS} of {seen.width} that are furthest off." * (seen.width > _ROWS)
    return Table(["coordinate", *given], rows, f"That answer, coordinate by coordinate.{cut}")


def _inputs(seen: _Seen, counted: Sequence[bool] = (), noun: str = "") -> Table | None:
    trace, inputs = seen.trace, [seen.here, *seen.others]

    def row(steps: list[int]) -> dict[str, Cell]:
        last, distance = steps[-1], seen.distance(steps)
        cells = seen.input(last) | {"distance": "" if distance is None else words.number(distance)}
        if counted:
            cells |= {"visits": f"{len(steps):,}", noun: f"{sum(counted[t] for t in steps):,}"}
        return cells | {
            "samples": f"{len(seen.samples(steps)):,}",
            "their mean": seen.output(seen.mean(steps)),
            "truth": seen.output(trace.truths[last]),
            "last estimate": seen.output(trace.estimates[last], "abstains"),
            "last ε": "" if trace.estimates[last] is None else words.number(trace.epsilons[last]),
        }

    if not seen.others:
        return None
    caption = f"What the learner had seen by step {seen.focus + 1:,}. The first row is that step's input."
    if seen.distance(seen.here) is not None:
        caption += " The distance is the Euclidean one from that state."
    if len(inputs) > _ROWS:
        caption += f" Of {len(inputs):,} inputs, these are the nearest and then the most visited."
    return table_of([row(steps) for steps in inputs[:_ROWS]], caption)


def _steps(seen: _Seen) -> Table | None:
    """A short run in full. Of a longer one, answers that show how ε shrinks as the samples grow."""
    trace, focus = seen.trace, seen.focus
    if focus < _ROWS:
        steps, caption = list(range(focus + 1)), "The run, step by step."
    elif len(seen.here) > 2:
        steps, caption = _spread(seen.here), "Some of the answers at that input, as its samples grew."
    else:
        steps, caption = _spread(range(focus + 1)), "Some steps of the run."

    def row(t: int) -> dict[str, Cell]:
        visits = next(each for each in (seen.here, *seen.others) if t in each)
        answers = trace.estimates[t] is not None
        error, epsilon = words.apart(trace.errors[t], trace.epsilons[t]) if answers else ("", "")
        sample = trace.samples[t] if t < focus else None
        return {
            "step": f"{t + 1:,}",
            "": Badge("miss") if trace.misses[t] else "",
            "error": error,
            "ε": epsilon,
            "δ": words.number(trace.deltas[t]) if trace.deltas[0] != trace.deltas[focus] else "",
            **seen.input(t),
            "samples there": f"{len(seen.samples(visits[: visits.index(t)])):,}",
            "estimate": seen.output(trace.estimates[t], "abstains"),
            "next sample": seen.output(sample) if _is_vector(sample) else _plainly(sample),
        }

    return table_of([row(t) for t in steps], caption) if focus else None


def _plainly(sample: Any) -> str:
    return "" if sample is None else words.value(sample, _COORDINATES)


def _spread(steps: Sequence[int]) -> list[int]:
    """The first and the last two, and others evenly on a log scale."""
    places = np.geomspace(1, len(steps) - 1, _ROWS - 2).round().astype(int).tolist()
    return [steps[place] for place in sorted({0, *places, len(steps) - 2})]


def _mistakes(trace: LearnerTrace, eps: float, bound: float, abstains: bool, listed: bool) -> Blocks:
    if abstains:
        noun, counted = "abstentions", [estimate is None for estimate in trace.estimates]
    else:
        noun, counted = "mistakes", [epsilon >= eps for epsilon in trace.epsilons]
    found = f"{words.value(trace.mistakes)} at eps = {words.number(eps, 7)} in the run shown"
    last = max((t for t, counts in enumerate(counted) if counts), default=len(counted) - 1)
    seen = _Seen(trace, last)
    tables: Blocks = [_inputs(seen, counted, noun), _steps(seen)]
    return [
        Facts([(noun, f"{found}; the bound is {words.number(bound, 7)}")]),
        *(tables if listed else [Detail(tables)]),
        measured_against_bound(noun, range(1, len(counted) + 1), [*accumulate(map(int, counted))], bound),
        None if abstains else error_against_epsilon(trace.errors, trace.epsilons, trace.misses),
    ]
