"""Rules by which an adversary departs from the planned inputs. Each sees the truth and the steps so far.

A rule is a generator of inputs, which is resumed after each update.
"""

import heapq
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from kwikcheck.arrays import Floats, pieces
from kwikcheck.checks.learner.metrics import exceeds, tolerances
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.worlds.families.base import Indexes

_WORTH_A_LOOK = 0.6  # of epsilon: one more sample seldom turns a smaller error into a miss
_LOOKS_APART = 48  # a look costs more than a step, and an estimate of so many samples moves slowly


class History:
    """The steps of a run so far. An adversary may add one input of its own."""

    def __init__(self, stage: Stage) -> None:
        world = stage.world
        self.stage, self.means, self.actions = stage, world.means, world.actions.tolist()
        self.states: list[Any] = world.states.tolist() if world.states.ndim == 1 else list(world.states)
        self.places: list[int] = []
        self.epsilons: list[float] = []
        self.estimates = np.empty((len(stage.order), world.means.shape[1]))
        self.samples: dict[int, Any] = {}  # by step

    @property
    def sampled(self) -> Any:
        return np.bincount(list(self.samples), minlength=len(self.places)) > 0

    def by_pieces(self, measure: Callable[[Floats, Floats], Floats]) -> Floats:
        """A number for each step, from its estimate and its truth. All at once could take gigabytes."""
        places, estimates = self.places, self.estimates[: len(self.places)]
        cuts = pieces(len(places), estimates.shape[1])
        return np.concatenate([measure(estimates[cut], self.means[places[cut]]) for cut in cuts])

    def ratios_so_far(self) -> Floats:
        def error(estimates: Floats, truths: Floats) -> Floats:
            beyond = np.abs(estimates - truths) - tolerances(estimates, truths, self.stage.resolution)
            return self.stage.distance(np.clip(beyond, 0, 1e100))

        return exceeds(self.by_pieces(error), np.array(self.epsilons))

    def residuals(self, steps: list[int]) -> tuple[Indexes, Floats]:
        """The inputs of these steps, and each sample less its mean, or 0 if a sample is no such thing."""
        places = np.array([self.places[step] for step in steps])
        vectors = self.stage.family.as_vectors([self.samples[step] for step in steps], self.means.shape[1])
        return places, 0 * self.means[places] if vectors is None else vectors - self.means[places]


def _furthest_samples(history: History) -> int:
    """Where the mean of the samples is furthest from the truth, in units of its deviation."""
    stage, world = history.stage, history.stage.world
    if not history.samples:
        return len(world) - 1
    steps, sums, counts = list(history.samples), np.zeros(world.means.shape), np.zeros(len(world))
    for piece in pieces(len(steps), world.means.shape[1]):
        places, residuals = history.residuals(steps[piece])
        np.add.at(sums, places, residuals)
        np.add.at(counts, places, 1)
    own = world.actions == world.actions[-1]
    if (
        np.count_nonzero(own * counts) > 1
        and (state := stage.family.aim(world, own * counts, own[:, None] * sums)) is not None
    ):
        history.states.append(state)
        history.actions.append(history.actions[-1])
        history.means = np.vstack(
            [world.means, stage.family.truth_at(world, state[None], world.actions[-1:])]
        )
        return len(world)
    merged = np.zeros(sums.shape)
    np.add.at(merged, stage.first_equal, sums)
    deviations = np.sqrt(np.maximum(np.bincount(stage.first_equal, counts, len(world)), 1))
    return int(np.argmax(stage.distance.norm(merged / deviations[:, None])))


def _as_planned_until(last: Callable[[History], int]) -> Callable[[History], Iterator[int]]:
    def rule(history: History) -> Iterator[int]:
        order = history.stage.order.tolist()
        yield from order[:-1]
        yield last(history) if len(order) == history.stage.scenario.counts.sum() else order[-1]

    return rule


def _worst_answer(history: History) -> int:
    """Of the latest answer at each input."""
    if not history.places:
        return 0
    latest = list({place: step for step, place in enumerate(history.places)}.values())
    return history.places[latest[int(history.ratios_so_far()[latest].argmax())]]


def _is_off(history: History, step: int, earlier: int) -> bool:
    """Whether the next answer at that input would miss, were it a mean of `earlier` + 1 samples."""
    error, distance = history.estimates[step] - history.means[history.places[step]], history.stage.distance
    if not distance(error) > _WORTH_A_LOOK * history.epsilons[step]:
        return False
    if step in history.samples and (residual := history.residuals([step])[1][0]).any():
        error = (earlier * error + residual) / (earlier + 1)
    return bool(distance(error) > history.epsilons[step])


def _hunt(history: History) -> Iterator[int]:
    """Follow the plan until an answer is off, wait elsewhere so that it stays off, and return."""
    stage, last = history.stage, len(history.stage.order) - 1
    visits, next_look = [0] * len(stage.world), [0] * len(stage.world)
    for step, place in enumerate(stage.order[:-1].tolist()):
        yield place
        earlier, visits[place] = visits[place], visits[place] + 1
        if earlier >= next_look[place]:
            next_look[place] = earlier + 1 + earlier // _LOOKS_APART
            if _is_off(history, step, earlier):
                yield from [stage.elsewhere(place)] * (last - step - 1)
                yield place
                return
    yield _furthest_samples(history)


def _least_known(history: History) -> Iterator[int]:
    """Always the input whose last epsilon was largest."""
    queue = [(-np.inf, 0, place) for place in range(len(history.stage.world))]
    for step in range(len(history.stage.order)):
        yield queue[0][2]
        heapq.heapreplace(queue, (-history.epsilons[step], step + 1, queue[0][2]))


RULES: dict[str, Callable[[History], Iterator[int]]] = {
    "worst samples": _as_planned_until(_furthest_samples),
    "worst answer": _as_planned_until(_worst_answer),
    "hunt": _hunt,
    "least known": _least_known,
}
DESCRIPTIONS = {
    "worst samples": "The last step is adaptive: it asks wherever the samples so far are most misleading.",
    "worst answer": "The last step is adaptive: it returns to the input whose latest answer was worst.",
    "hunt": "The inputs are adaptive: once the samples at an input would make its answer miss, the steps go "
    "elsewhere, and the last step returns to that input.",
    "least known": "The inputs are adaptive: in place of that plan, each step asks about whichever of these "
    "inputs last had the largest ε.",
}
