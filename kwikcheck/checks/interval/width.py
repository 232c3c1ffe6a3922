"""After a pass: how wide the interval is on ordinary samples, and whether it is ever NaN there."""

import math
from statistics import NormalDist
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.checks.interval.calling import Ends
from kwikcheck.checks.interval.property import Coverage
from kwikcheck.checks.interval.references import valid_intervals
from kwikcheck.checks.interval.scenario import Scenario
from kwikcheck.checks.interval.space import Space
from kwikcheck.checks.interval.stage import Stage
from kwikcheck.results.check import Part, Width
from kwikcheck.runtime.budget import Budget

FAR_WIDER = 1.5
_SIZES = (10, 100, 1000)
_FEWEST_TRIALS, _MOST_TRIALS, _BUDGET_SHARE = 2, 50, 0.03
_MOST_SAMPLES = 10**6  # in the trials of one scenario
_FEWEST_MISSES = 10  # that the closest scenario's runs may have, for its usage to be worth quoting


class _Trials(NamedTuple):
    stage: Stage
    values: Floats | None  # a row for each trial
    ends: Floats  # the lows, and the highs
    truth: float
    undefined: int  # trials with a NaN


def add_widths(session: Session, search: Search, part: Part) -> None:
    largest = int(search.coverage.ranges["n"][1])
    arguments = (session.options.seed, largest, session.budget * _BUDGET_SHARE)
    ((part.widths, undefined),) = session.ask(_survey, search.claim, arguments)
    remarks = [
        _against_references(part.widths) if part.widths else _against_its_own_misses(search, part),
        undefined,
    ]
    part.summary = " ".join(filter(None, [part.summary, *remarks]))


def _against_references(widths: list[Width]) -> str:
    widest = max(widths, key=lambda each: each.ratio)
    if widest.ratio < FAR_WIDER:
        return ""
    return (
        f"It is far wider than it need be: on {widest.n:,} samples from {widest.distribution} it is "
        f"{widest.ratio:.3g} times as wide as {widest.reference}, which is valid here."
    )


def _against_its_own_misses(search: Search, part: Part) -> str:
    """For data of the user's own, where the catalogue cannot know what is valid."""
    closest, usage = search.closest, part.usage
    if not (closest and usage and closest.lead.sampling == "plain" and not closest.lead.averaged):
        return ""
    if usage * FAR_WIDER > 1 or len(closest.outcomes) * closest.lead.allowed < _FEWEST_MISSES:
        return ""
    return (
        "It is far wider than it need be for this data: even in the closest scenario it is about "
        f"{1 / usage:.2g} times as wide as would just keep the claim."
    )


def _survey(claim: Any, meter: Meter, seed: int, largest: int, budget: Budget) -> tuple[list[Width], str]:
    assert isinstance(claim, Coverage)
    least, most = claim.problem.claim.sizes
    sizes = sorted({size for n in _SIZES if (size := min(max(n, least), most)) <= largest} or {largest})
    scenarios = [each for n in dict.fromkeys([least, *sizes]) for each in _ordinary(claim.space, n)]
    cost = sum(claim.problem.interface.steps(each.n) for each in scenarios)
    count = int(max(min(budget.steps / cost, _MOST_SAMPLES / max(sizes), _MOST_TRIALS), _FEWEST_TRIALS))
    seconds = budget.seconds / len(scenarios)
    trials = [_try(Stage(claim.problem, each), seed, count, seconds, meter) for each in scenarios]
    sides = [any(_says_something(each)[side] for each in trials) for side in (0, 1)]
    widths = [_width(each, *sides) for each in trials if each.stage.n in sizes and any(sides)]
    return [each for each in widths if each], _about_nan(trials)


def _ordinary(space: Space, n: int) -> list[Scenario]:
    typical, skew = space.typical(n), space.claim.kind.skewed
    if skew is None or (space.claim.kind.has_atoms and space.claim.target == "next"):
        return [typical]
    skewed = space.legal(skew(typical))
    is_same = (skewed.settings, skewed.atoms) == (typical.settings, typical.atoms)
    return [typical] if is_same else [typical, skewed]


def _try(stage: Stage, seed: int, count: int, seconds: float, meter: Meter) -> _Trials:
    with stage.run(seed, 0, meter) as (caller, rng):
        drawn, truths = zip(*(stage.law.draw(rng, stage.n) for _ in range(count)), strict=True)
        answers, deadline = list[Ends](), monotonic() + seconds
        for samples in drawn:
            if len(answers) < _FEWEST_TRIALS or monotonic() < deadline:
                answers.append(caller.ends(samples))
    drawn, truths, ends = drawn[: len(answers)], truths[: len(answers)], np.array(answers).T
    values = [stage.law.values(samples) for samples in drawn]
    rows = None if values[0] is None else np.array(values)
    return _Trials(stage, rows, ends, float(np.mean(truths)), caller.undefined)


def _says_something(trials: _Trials) -> tuple[bool, bool]:
    (lows, highs), (least, most) = trials.ends, trials.stage.limits
    return bool((lows > least).any()), bool((highs < most).any())


def _width(trials: _Trials, has_low: bool, has_high: bool) -> Width | None:
    """What lies beyond the possible values is not counted. A one-sided bound is measured from the truth."""
    stage = trials.stage
    delta = stage.delta * (1 if (has_low and has_high) or stage.is_run else 2)
    if trials.values is None or delta >= 1 or _pays_for_its_variance(stage):
        return None

    def mean_width(ends: Floats) -> float:
        lows, highs = np.clip(ends, *stage.limits) if stage.claim.kind.is_bounded else ends
        return float(np.mean((highs if has_high else trials.truth) - (lows if has_low else trials.truth)))

    valid = valid_intervals(stage.claim, stage.scenario, trials.values, delta)
    least, name = min(((mean_width(ends), name) for name, ends in valid.items()), default=(0.0, ""))
    if not (0 < least < math.inf and 0 < (width := mean_width(trials.ends)) < math.inf):
        return None
    where = {"distribution": stage.law.describe(), "n": stage.n, "delta": stage.delta}
    return Width(**where, width=width, reference=name, reference_width=least)  # type: ignore[arg-type]


def _pays_for_its_variance(stage: Stage) -> bool:
    """The references know noise_sd. Student's quantile is about 1 + z²/4n times theirs."""
    estimates = stage.claim.data == "gaussian" and not stage.problem.interface.asks_for("noise_sd")
    is_short = stage.n < 2 * NormalDist().inv_cdf(stage.delta / 2) ** 2
    return estimates and stage.claim.target == "mean" and is_short


def _about_nan(trials: list[_Trials]) -> str:
    if not (sizes := sorted({each.stage.n for each in trials if each.undefined})):
        return ""
    count = sum(each.ends.shape[1] for each in trials)
    return (
        f"It gave NaN in {sum(each.undefined for each in trials):,} of {count:,} "
        f"ordinary trials, at n = {' and '.join(f'{n:,}' for n in sizes)}. "
        "Such an end counts as infinite, and so never as a miss."
    )
