"""One run of a learner: the loop, the contract, and the record."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.checks.learner.adversaries import RULES, History
from kwikcheck.checks.learner.metrics import exceeds, tolerances
from kwikcheck.checks.learner.stage import Draws, Stage
from kwikcheck.runtime.guard import Fault, breach, run_generators
from kwikcheck.runtime.watchdog import watchdog
from kwikcheck.worlds.families.base import Indexes, Labels

_QUICK_COPIES: dict[type, Callable[[Any], Any]] = {np.ndarray: np.array, int: int}
BEATS_BLIND = 1 - 1e-6  # an epsilon must be below this share of a blind guess's error to say anything
_SPARE_SAMPLES = 64  # drawn at a time, for an input that is visited out of turn


class Run(History):
    """One run and its record. An abstention is recorded as the truth, with infinite epsilon.

    With `labels` the run is a probe: it takes the planned inputs, and gives the learner these samples.
    """

    def __init__(
        self, stage: Stage, seed: int, index: int, meter: Meter, labels: Labels | None = None
    ) -> None:
        super().__init__(stage)
        self.index, (self._rng, self.own_rng) = index, run_generators(seed, index)
        self.draws = stage.draw(self._rng) if labels is None else Draws(stage.order, labels)
        self.abstained: list[int] = []
        self._spares: dict[int, list[Any]] = defaultdict(list)
        watchdog.beat(0)
        self._deadline, self._meter = meter.run_deadline(), meter
        self._adapts = labels is None and stage.scenario.rule in RULES and stage.scenario.model is None

    def play(self, learner: Any = None) -> "Run":
        self._learner = self.stage.new_learner(self.own_rng) if learner is None else learner
        self._loop()
        watchdog.beat(0)
        self._meter.count_run(len(self.places))
        if not np.isfinite(self.estimates).all():
            step = int(np.argmin(np.isfinite(self.estimates).all(axis=1)))
            raise self._breach(
                f"predict returned the estimate {self.estimates[step]}, which is not finite", step
            )
        return self

    def _loop(self) -> None:
        """The hot loop."""
        stage, scenario, learner, deadline = self.stage, self.stage.scenario, self._learner, self._deadline
        states, actions, promised, switch = self.states, self.actions, scenario.eps, scenario.switch
        estimates, shape, delta = self.estimates, self.estimates.shape[1:], stage.told["delta"]
        planned, labels, samples = self.draws.order.tolist(), _listed(self.draws.labels), self.samples
        fresh = _QUICK_COPIES.get(type(states[0]), copy.deepcopy)
        beat, note_place, note_epsilon = watchdog.beat, self.places.append, self.epsilons.append
        for step, place in enumerate(RULES[scenario.rule](self) if self._adapts else planned):
            if step == switch:
                delta = scenario.delta
            state, action = states[place], actions[place]
            beat(step + 1)
            answer = learner.predict(fresh(state), action, delta)
            if answer is None:
                estimate, epsilon = self.means[place], math.inf
                self.abstained.append(step)
            elif promised is not None:
                estimate = answer[0] if type(answer) is tuple and len(answer) == 2 else answer
                epsilon = promised
            elif (
                type(answer) is tuple and len(answer) == 2 and isinstance(answer[1], float) and answer[1] >= 0
            ):
                estimate, epsilon = answer
            else:
                estimate, epsilon = self._unusual_answer(answer, step)
            plain = type(estimate) is np.ndarray and estimate.shape == shape and estimate.dtype.kind == "f"
            estimates[step] = estimate if plain else self._unusual_estimate(estimate, step)
            note_place(place)
            note_epsilon(epsilon)
            if beat(step + 1) > deadline:
                raise OutOfTime(step)
            if promised is None or answer is None:
                sample = samples[step] = (
                    labels[step] if labels and place == planned[step] else self._spare(place)
                )
                learner.update(
                    fresh(state), action, sample if type(sample) in (int, float) else copy.copy(sample)
                )

    def _spare(self, place: int) -> Any:
        stage, spares = self.stage, self._spares[place]
        if place == len(
            stage.world
        ):  # made up by the adversary for the last step, so its sample is never used
            return self.means[place]
        if not spares:
            count = 1 if self.draws.labels is None else _SPARE_SAMPLES
            spares += _listed(stage.family.draw(stage.world, np.full(count, place), self._rng))
        return spares.pop()

    def _unusual_answer(self, answer: Any, step: int) -> tuple[Any, float]:
        if not (isinstance(answer, tuple | list) and len(answer) == 2):
            raise self._breach(f"predict must return (estimate, epsilon) or None, not {answer!r:.200}", step)
        epsilon = self._numbers(answer[1], "epsilon", step)
        if epsilon.size != 1:
            raise self._breach(f"epsilon must be one number, but has shape {epsilon.shape}", step)
        if not epsilon.item() >= 0:
            kind = "NaN" if math.isnan(epsilon.item()) else f"negative ({epsilon.item()!r})"
            raise self._breach(f"predict returned an epsilon that is {kind}", step)
        return answer[0], epsilon.item()

    def _unusual_estimate(self, estimate: Any, step: int) -> Any:
        width = self.estimates.shape[1]
        if width == 1 and isinstance(estimate, float):
            return estimate
        array = self._numbers(estimate, "the estimate", step)
        if array.shape != (width,) and not (width == 1 and array.ndim == 0):
            raise self._breach(
                f"The estimate has shape {array.shape}, but the truth has shape ({width},)", step
            )
        return array

    def _numbers(self, value: Any, what: str, step: int) -> Floats:
        try:
            if value is None or isinstance(value, str) or np.iscomplexobj(value):
                raise TypeError
            return np.asarray(value, dtype=float)
        except (TypeError, ValueError):
            raise self._breach(
                f"predict returned {value!r:.200} as {what}, where real numbers belong", step
            ) from None

    def _breach(self, cause: str, step: int) -> Fault:
        return breach(cause, step + 1, self._learner.predict)

    @cached_property
    def ratios(self) -> Floats:
        """Error over epsilon, with rounding taken off: above 1 is a miss."""
        return self.ratios_so_far()

    @property
    def errors(self) -> Floats:
        return self.by_pieces(lambda estimates, truths: self.stage.distance(estimates - truths))

    @cached_property
    def informative(self) -> Any:
        """The steps whose epsilon beats a blind guess."""
        return np.array(self.epsilons) < BEATS_BLIND * self.stage.blind[self.places]

    def smooth_ratios(self) -> Floats:
        """As `ratios`, but an error that rounding could explain still shows its size."""
        distance, resolution = self.stage.distance, self.stage.resolution
        room = self.by_pieces(
            lambda ours, truths: distance(0 * truths + tolerances(ours, truths, resolution))
        )
        smooth = exceeds(self.errors, np.array(self.epsilons) + room)
        return np.where(self.ratios > 1, self.ratios, np.minimum(smooth, 1))

    def weights(self, steps: Indexes) -> Floats:
        """The likelihood ratio of all that the answers at these steps could depend on."""
        if self.stage.tilt is None or self.draws.tilted is None:
            return np.full(len(steps), self.draws.weight)
        seen = self.sampled & (self.draws.order == self.places)
        return self.stage.tilt.weights(self.draws.tilted, seen, steps)


def _listed(labels: Labels | None) -> list[Any]:
    return [] if labels is None else labels.tolist() if labels.ndim == 1 else list(labels)
