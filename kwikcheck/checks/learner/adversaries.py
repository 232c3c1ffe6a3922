"""Rules for choosing inputs. Each gives places among a scenario's inputs: 0 is the query, -1 the far one.

An adaptive rule is a generator, resumed after each update. It reads only the steps recorded so far.
"""

import heapq
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from kwikcheck.worlds.families.base import Indexes

if TYPE_CHECKING:
    from kwikcheck.checks.learner.run import Run


def fixed_order(rule: str, length: int, count: int) -> Indexes | None:
    """The places visited by a rule that ignores the learner; None if the rule is adaptive."""
    steps = np.arange(length)
    others = 1 + steps % max(count - 2, 1)
    match rule:
        case "repeat":
            return 0 * steps
        case "probe":
            return np.where(steps < length - 1, others, 0)
        case "return":
            return np.where((length // 2 <= steps) & (steps < length - 1), others, 0)
        case "warm-up":
            return np.where(steps < min(length // 2, 8 * (count - 2)), others, 0)
        case "cycle":
            return steps % count
        case "blocks":
            return (steps * count // length)[::-1]
        case "shuffle":
            return np.random.default_rng(length).integers(count, size=length)
    return None


def _in_turn(run: "Run") -> Iterator[int]:
    return (step % run.stage.count for step in range(run.stage.scenario.length - 1))


def _furthest_samples(run: "Run") -> int:
    """Where the mean of the samples is furthest from the truth, in units of its deviation."""
    stage, steps = run.stage, np.flatnonzero(run.sampled[: len(run.places)])
    if len(steps) == 0:
        return 0
    places = np.array(run.places)[steps]
    residuals = run.sampler.residuals(steps, places)
    if (aimed := run.aim(places, residuals)) is not None:
        return aimed
    sums = np.zeros((stage.count, residuals.shape[1]))
    np.add.at(sums, stage.first_equal[places], residuals)
    counts = np.maximum(np.bincount(stage.first_equal[places], minlength=stage.count), 1)
    return int(np.argmax(stage.norm(sums / np.sqrt(counts)[:, None])))


def _worst_samples(run: "Run") -> Iterator[int]:
    yield from _in_turn(run)
    yield _furthest_samples(run)


def _worst_answer(run: "Run") -> Iterator[int]:
    yield from _in_turn(run)
    recent = slice(max(len(run.places) - run.stage.count, 0), len(run.places))
    yield run.places[recent][int(np.argmax(run.ratios(recent)))] if run.places else 0


def _hunt(run: "Run") -> Iterator[int]:
    """Sample each input in turn until an answer is off, wait elsewhere so that it stays off, and return."""
    stage, last = run.stage, run.stage.scenario.length - 1
    turn, check_at = hunting_turn(last + 1, stage.count), 0
    for step in range(last):
        place, visits = divmod(step, turn)
        yield place
        if (
            visits == 0 or visits >= check_at
        ):  # a look costs more than a step, and an old estimate moves slowly
            check_at = visits + 1 + visits // 48
            if run.is_off(step, visits):
                yield from [stage.count - 1] * (last - step - 1)
                yield place
                return
    yield _furthest_samples(run)


def hunting_turn(length: int, count: int) -> int:
    return max(-(-(length - 1) // (count - 1)), 1)


def _least_known(run: "Run") -> Iterator[int]:
    """Always the input whose last epsilon was largest."""
    queue = [(-np.inf, 0, place) for place in range(run.stage.count)]
    for step in range(run.stage.scenario.length):
        yield queue[0][2]
        heapq.heapreplace(queue, (-run.epsilons[step], step + 1, queue[0][2]))


ADAPTIVE: dict[str, Callable[["Run"], Iterator[int]]] = {
    "worst samples": _worst_samples,
    "worst answer": _worst_answer,
    "hunt": _hunt,
    "least known": _least_known,
}

# {query} is the first input, {others} those after it, and {count} the number of all.
DESCRIPTIONS = {
    "repeat": "Every step asks about {query}.",
    "probe": "The learner is trained on {others}, and then asked about {query}.",
    "return": "The learner is trained on {query}, then on {others}, and is then asked about the first again.",
    "warm-up": "The learner is trained on {others}; all later steps ask about {query}.",
    "cycle": "The steps take {count} inputs in turn, from {query} on.",
    "blocks": "The steps take up to {count} inputs, one stretch each, and end with {query}.",
    "shuffle": "The steps visit {count} inputs, {query} among them, in an order fixed beforehand.",
    "worst samples": "The steps take {count} inputs in turn; the last goes where the samples lie worst.",
    "worst answer": "The steps take {count} inputs in turn; the last returns to the worst recent answer.",
    "hunt": "From {query} on, each input is sampled until an answer is off; the last step returns there.",
    "least known": "Each step asks about whichever of {count} inputs last had the largest ε.",
}
