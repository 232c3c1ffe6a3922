"""One run of a learner: the loop, the contract, and the record."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kwikcheck.checks.engine.betting import Floats
from kwikcheck.checks.learner.adversaries import ADAPTIVE
from kwikcheck.checks.learner.metrics import beyond_rounding, exceeds
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.runtime.guard import Fault, breach, run_generators
from kwikcheck.runtime.watchdog import watchdog
from kwikcheck.worlds.families.base import Indexes, Inputs

_QUICK_COPIES: dict[type, Callable[[Any], Any]] = {np.ndarray: np.array, int: int}


class Run:
    """One run and its record. An abstention is recorded as the truth, with infinite epsilon."""

    def __init__(
        self, stage: Stage, seed: int, index: int, seconds: float = math.inf, keep_samples: bool = False
    ) -> None:
        self.stage, self.index, scenario = stage, index, stage.scenario
        noise_rng, own_rng = run_generators(seed, index)
        self.draws = None
        if stage.noise:
            self.draws = (
                stage.tilt.draw(noise_rng) if stage.tilt else stage.noise.draw(noise_rng, scenario.length)
            )
        self.sampler = stage.samplers(self.draws, noise_rng)
        self.places: list[int] = []
        self.epsilons: list[float] = []
        self.estimates = np.empty((scenario.stop, stage.means.shape[1]))
        self.sampled = np.full(scenario.stop, scenario.eps is None)
        self.abstained: list[int] = []
        self.samples: dict[int, Any] = {}
        self._sample = self._sample_and_keep if keep_samples else self.sampler.sample
        deadline = watchdog.beat(0) + seconds
        self._learner = stage.new_learner(own_rng)
        self._play(deadline)
        watchdog.beat(0)
        self.blind = stage.blind[self.places]
        self.estimates, self.sampled = self.estimates[: len(self.places)], self.sampled[: len(self.places)]
        if not np.isfinite(self.estimates).all():
            step = int(np.argmin(np.isfinite(self.estimates).all(axis=1)))
            raise self._breach(
                f"predict returned the estimate {self.estimates[step]}, which is not finite", step
            )

    def _play(self, deadline: float) -> None:
        """The hot loop."""
        stage, scenario, learner = self.stage, self.stage.scenario, self._learner
        states, actions, promised, switch = stage.states, stage.actions, scenario.eps, stage.switch
        estimates, shape, delta = self.estimates, self.estimates.shape[1:], scenario.opening_delta
        fresh = _QUICK_COPIES.get(type(states[0]), copy.deepcopy)
        beat, sample, note_place, note_epsilon = (
            watchdog.beat,
            self._sample,
            self.places.append,
            self.epsilons.append,
        )
        places = (
            ADAPTIVE[scenario.rule](self) if stage.order is None else stage.order[: scenario.stop].tolist()
        )
        for step, place in zip(range(scenario.stop), places, strict=False):
            if step == switch:
                delta = scenario.delta
            state, action = states[place], actions[place]
            beat(step + 1)
            answer = learner.predict(fresh(state), action, delta)
            if answer is None:
                estimate, epsilon = stage.means[place], math.inf
                self.abstained.append(step)
            elif promised is not None:
                estimate, epsilon = (
                    answer[0] if type(answer) is tuple and len(answer) == 2 else answer,
                    promised,
                )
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
            now = beat(step + 1)
            if promised is None or answer is None:
                self.sampled[step] = True
                learner.update(fresh(state), action, sample(step, place))
            if now > deadline:
                break

    def _sample_and_keep(self, step: int, place: int) -> Any:
        self.samples[step] = self.sampler.sample(step, place)
        return copy.deepcopy(self.samples[step])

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

    def errors(self, steps: slice = slice(None)) -> Floats:
        """With rounding taken off."""
        truths = self.stage.means[self.places[steps]]
        return self.stage.distance(beyond_rounding(self.estimates[steps], truths, self.stage.resolution))

    def ratios(self, steps: slice = slice(None)) -> Floats:
        """Read them before the stage's next run, which may reuse its spare place."""
        return exceeds(self.errors(steps), np.array(self.epsilons[steps]))

    def weights(self, steps: Indexes) -> Floats:
        """The likelihood ratio of all that the answers at these steps could depend on."""
        if self.stage.tilt is None or self.draws is None:
            return np.ones(len(steps))
        return self.stage.tilt.weights(self.draws, self.sampled, steps)

    def is_off(self, step: int, earlier: int) -> bool:
        """Whether the next answer at that input would miss, were it a mean of `earlier` + 1 samples."""
        stage, place = self.stage, self.places[step]
        error = self.estimates[step] - stage.means[place]
        if not stage.distance(error) > 0.6 * self.epsilons[step]:
            return False
        if self.sampled[step]:
            residual = self.sampler.residuals(np.array([step]), np.array([place]))[0]
            error = (earlier * error + residual) / (earlier + 1) if residual.any() else error
        return bool(stage.distance(error) > self.epsilons[step])

    def aim(self, places: Indexes, residuals: Floats) -> int | None:
        """Put the family's worst state for the query's action in the spare place, if it knows one."""
        stage, world = self.stage, self.stage.scenario.world
        same = np.array(stage.inputs.actions)[places] == stage.actions[0]
        if not isinstance(stage.inputs.states, np.ndarray) or not same.any():
            return None
        state = stage.family.aim(world, stage.inputs.states[places[same]], residuals[same])
        if state is None:
            return None
        stage.states[-1], stage.actions[-1] = state, stage.actions[0]
        stage.means[-1] = stage.family.means(world, Inputs(state[None], stage.actions[:1]))[0]
        return stage.count
