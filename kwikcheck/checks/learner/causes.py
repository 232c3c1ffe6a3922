"""What the runs of a learner's witness show by themselves: bias, noise or rounding, and where it begins."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.learner.mistakes import bound_at, counted
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.scenario import FIXED
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.results.diagnosis import Finding
from kwikcheck.words import apart, count, number
from kwikcheck.worlds.families.base import first_equal
from kwikcheck.worlds.families.continuous import Continuous

_FEWEST_RUNS, _MOST_RUNS = 3, 40
_ERRORS = 3.0  # standard errors, beyond which a mean error is bias
_MOSTLY, _SLIGHTLY = 0.75, 0.15  # of epsilon
_ROUNDING = 1e-6  # of the truth's size: single precision keeps about seven digits
_SUDDEN, _FIRST_SAMPLES = 1.5, 4  # a factor in epsilon, and the samples after which it is a surprise


def telling_step(run: Run) -> int:
    """The last, or where a whole run is scored, the one that comes closest to a miss or misses most."""
    if run.stage.problem.claim.scope == "run" and run.ratios.any():
        return int(run.ratios.argmax())
    return len(run.places) - 1


def of_accuracy(stage: Stage, seed: int, meter: Meter) -> Iterator[Finding]:
    """The inputs are as planned and the noise as in nature, so that neither moves the mean error."""
    tilted, stage = stage, Stage(stage.problem, replace(stage.scenario, rule=FIXED, tilt=0.0))
    is_random = stage.family.is_random(stage.world)
    runs = [Run(stage, seed, index, meter).play() for index in range(1 if is_random else 2)]
    is_certain = not is_random and np.array_equal(runs[0].estimates, runs[1].estimates)
    while not (is_certain or meter.exhausted or len(runs) == _MOST_RUNS):
        runs.append(Run(stage, seed, len(runs), meter).play())
    step = len(stage.order) - 1
    yield from _sudden_drop(runs[0], step)
    if is_certain:
        yield from _without_noise(runs[0], step)
        return
    quiet = None
    if isinstance(stage.family, Continuous) and is_random:
        quiet = Run(stage, seed, 0, meter, stage.world.means[stage.order]).play()
    answered = [run for run in runs if run.epsilons[step] < math.inf]
    is_steady = all(np.array_equal(run.estimates[step], answered[0].estimates[step]) for run in answered)
    if len(answered) >= _FEWEST_RUNS and (not is_steady or answered[0].ratios[step] > 1):
        yield _bias_or_noise(answered, quiet, step)
    missed = [run for run in answered if run.ratios[step] > 1]
    if len(missed) < 2 and tilted.tilt:  # misses are rare in nature
        unlucky = (Run(tilted, seed, index, meter).play() for index in range(len(runs) // 2))
        missed += [run for run in unlucky if run.ratios[step] > 1]
    widths = [np.median([run.epsilons[step] for run in group]) for group in (missed, answered) if group]
    if len(missed) > 1 and answered and widths[0] < _MOSTLY * widths[-1]:
        yield Finding(
            about="random epsilon",
            text=f"It misses when the samples make ε small: ε is about {number(widths[0], 3)} in the "
            f"{len(missed)} runs that miss, against {number(widths[1], 3)} in a typical run.",
        )


def _sudden_drop(run: Run, step: int) -> Iterator[Finding]:
    """A radius that falls much faster than a mean of the samples settles has changed its formula."""
    inputs = run.stage.first_equal[run.places]
    epsilons = np.array(run.epsilons)[inputs == inputs[step]]
    drops = np.flatnonzero(epsilons[:-1] > _SUDDEN * epsilons[1:]) + 1
    if len(drops) == 1 and (samples := int(drops[0])) > _FIRST_SAMPLES:
        before = (
            "abstains" if math.isinf(was := epsilons[samples - 1]) else f"states an ε of {number(was, 3)}"
        )
        yield Finding(
            about="threshold",
            text=f"The learner changes its rule at {samples:,} samples of the last input. "
            f"In one run it {before} just before, and then ε is {number(epsilons[samples], 3)}. "
            "The miss comes after that change.",
        )


def _without_noise(run: Run, step: int) -> Iterator[Finding]:
    if run.ratios[step] <= 1:
        return
    truth, epsilon = run.means[run.places[step]], run.epsilons[step]
    error = float(run.stage.distance(run.estimates[step] - truth))
    sizes = "the error is {} and ε is {}".format(*apart(error, epsilon))
    if error < _ROUNDING * float(run.stage.distance(truth)):
        text = (
            f"Rounding may account for it: {sizes}, and the error is under a millionth of the truth's size."
        )
        yield Finding(about="rounding", text=text)
        return
    factor = f", so ε would have to be {apart(error / epsilon, 1)[0]} times as large" if epsilon else ""
    yield Finding(about="bias", text=f"Bias accounts for it, since nothing here is random: {sizes}{factor}.")


def _bias_or_noise(runs: list[Run], quiet: Run | None, step: int) -> Finding:
    stage = runs[0].stage
    errors = np.array([run.estimates[step] for run in runs]) - stage.world.means[stage.order[step]]
    norm, mean = stage.distance.norm, errors.mean(axis=0)
    radius = float(stage.distance.in_norm(np.median([run.epsilons[step] for run in runs])))
    spread = float(np.sqrt(np.mean(norm(errors - mean) ** 2)))
    if not np.ptp(errors, axis=0).any():
        inputs = stage.first_equal[stage.order]
        had = count(int((inputs[:step] == inputs[step]).sum()), "earlier step")
        text = (
            f"Bias accounts for it: after {had} at that input, the estimate was the same in all {len(runs)} "
            f"runs. Its error is {number(float(stage.distance(mean)), 3)}, "
            f"and ε is {number(runs[0].epsilons[step], 3)}."
        )
        return Finding(about="bias", text=text)
    luck = _ERRORS * spread / math.sqrt(len(runs) - 2)
    bias = float(norm(mean)) if norm(mean) > luck else 0.0
    measured = f"over {len(runs)} runs the mean estimate is {number(bias, 3)} from the truth"
    exact = float(norm(errors[0] - runs[0].estimates[step] + quiet.estimates[step])) if quiet else math.inf
    if abs(exact - norm(mean)) < luck:
        bias = exact
        measured = f"with every sample at its mean the estimate is {number(exact, 3)} from the truth"
    elif not bias:
        measured = (
            f"over {len(runs)} runs the mean estimate is no farther from the truth than chance explains"
        )
    elif quiet:
        measured += " (it is not the same with every sample at its mean, so the noise itself causes bias)"
    unit = "ε is" if norm == stage.distance else "ε stands for a distance of"
    sizes = f"{measured}, the estimates scatter by {number(spread, 3)}, and {unit} {number(radius, 3)}"
    if bias >= _MOSTLY * radius and bias > spread:
        return Finding(
            about="bias", text=f"Bias accounts for {'it' if bias > radius else 'most of it'}: {sizes}."
        )
    if bias > _SLIGHTLY * radius:
        return Finding(about="bias and noise", text=f"Bias and noise both add to the error: {sizes}.")
    return Finding(about="noise", text=f"The error is noise, with no bias to speak of: {sizes}.")


def of_mistakes(stage: Stage, seed: int, meter: Meter) -> Iterator[Finding]:
    """How the mistakes are spread says which factor of the bound is too small."""
    run, eps = Run(stage, seed, 0, meter).play(), stage.scenario.counted_eps or 0.0
    inputs = first_equal(stage.world)[np.array(run.places)[counted(run, eps)]]
    if not len(inputs):
        return
    visits = np.unique(inputs, return_counts=True)[1]
    actions = len(set(stage.world.actions[inputs].tolist()))
    each = f"{visits.max():,}" if np.ptp(visits) == 0 else f"from {visits.min():,} to {visits.max():,}"
    yield Finding(
        about="mistakes",
        text=f"The bound is at fault, or ε shrinks too slowly: one run makes {count(len(inputs), 'mistake')} "
        f"where B is {number(bound_at(stage, eps))}. They come at {count(len(visits), 'distinct input')} of "
        f"{count(actions, 'action')}, with {each} at each input.",
    )
    if visits.min() > 1 and 0 < len(inputs) - bound_at(stage, eps) < len(visits):
        text = (
            "Rounding up to whole samples may account for it: "
            "the excess over B is less than one mistake for each input."
        )
        yield Finding(about="rounding", text=text)
