"""Fitting the mixture of leans (see tilting.py) to the runs that failed, by the cross-entropy method.

The weights vary least when failing runs are drawn as nature would draw them, given that they fail. That needs
the right window above all: an agent that decides after m draws of a pair is best met by leaning just those m.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.agent.noise import MOST_RECORDED, SteeredWorld
from kwikcheck.checks.agent.scenario import Scenario, Tilt
from kwikcheck.checks.agent.tilting import Leans

_MOST_PATHS, _ITERATIONS = 24, 4
_MOST_EXACT, _NEW_SHARE, _LEAST_SHARE = 3, 0.3, 0.03  # of windows that are not powers of two
_EXACT_ODDS = 2.0  # at first, of such windows against the rest
_MOST_SUPPORT = 30.0  # the old mixture counts for no more failures than this
_SMOOTHING = 3.0  # failures, which are made up for each lean so that like ones get like shares
_FLOOR = 1e-4
_ANY_SHARE = 0.15  # a condition that fails at one pair or time often fails at others, where no run has looked
_SPARE_PACE = 1.5


class Path(NamedTuple):
    """What a run drew, up to the step at which its weighted `value` was settled."""

    world: SteeredWorld
    step: int
    value: float

    @property
    def counts(self) -> list[int]:
        return [draws.count_by(self.step) for draws in self.world.draws]


def given_up(path: Path) -> list[int]:
    """After how many draws the agent left pairs alone."""
    counts = path.counts
    return [count for count in counts if 0 < count < max(counts)] or [count for count in counts if count]


def towards(leans: Leans, tilt: Tilt, counts: Sequence[int]) -> Tilt:
    """The mixture with most of its windows at or near these numbers of draws."""
    if not counts:
        return tilt
    common = Counter(min(count, MOST_RECORDED) for count in counts).most_common(_MOST_EXACT)
    if (
        tilt.support and tilt.exact
    ):  # the agent was told something else, and so decides after another number of draws
        share = sum(share for _, share in tilt.exact) / sum(times for _, times in common)
        return replace(tilt, exact=tuple((count, share * times) for count, times in common))
    near = np.exp(-2 * np.log2(leans.powers[:, None] / np.array(counts)) ** 2).sum(axis=1) + 1e-9
    windows = (1 - _NEW_SHARE) * near / near.sum() + _NEW_SHARE / len(near)
    exact = tuple((count, _EXACT_ODDS * times / len(counts)) for count, times in common)
    return replace(tilt, windows=_rounded(windows), exact=exact)


def fitted(scenario: Scenario, paths: Sequence[Path]) -> Tilt | None:
    """The scenario's tilt, moved towards the one that best explains these runs. None if none failed."""
    failed = sorted((path for path in paths if path.value > 0), key=lambda path: -path.value)[:_MOST_PATHS]
    if not (scenario.tilt and failed):
        return None
    old = scenario.tilt
    leans = Leans.of(replace(scenario, tilt=_with_common_counts(old, failed)))
    assert leans
    values = np.array([path.value for path in failed]) / failed[0].value
    are_uneven = _effective_count(values) < len(values) / 2
    values = np.sqrt(values) if are_uneven else values  # or a single run would decide
    blame = _blame(leans, failed, values / values.sum())
    aims, windows, strengths = (blame.sum(axis=others) for others in ((0, 2, 3), (0, 1, 3), (0, 1, 2)))
    if are_uneven and 2 * sum(path.value > 0 for path in paths) > len(paths):  # a weaker lean may do
        strengths = (strengths + np.append(strengths[1:], 0)) / (2 - strengths[0])
    count, powers = _effective_count(values), len(leans.powers)
    alike, doubt = np.bincount(leans.kinds)[leans.kinds], _SMOOTHING / (_SMOOTHING + count)
    aims += (np.bincount(leans.kinds, aims)[leans.kinds] / alike - aims) / (1 + count / (_SMOOTHING * alike))
    windows[:powers] += doubt * (np.convolve(windows[:powers], (0.25, 0.5, 0.25))[1:-1] - windows[:powers])
    if scenario.claim.guarantee.is_condition:
        windows[:powers] += _ANY_SHARE / powers
        aims += _ANY_SHARE / len(aims)
    trust = count / (count + old.support + 0.5)
    aims, windows, strengths = (
        before + trust * (now / now.sum() - before)
        for before, now in zip(leans.marginals, (aims, windows, strengths), strict=True)
    )
    exact = sorted(
        zip(_rounded(windows[powers:]), leans.windows[powers:].tolist(), strict=True), reverse=True
    )
    return Tilt(
        _rounded(aims),
        _rounded(windows[:powers]),
        _rounded(strengths),
        exact=tuple((window, share) for share, window in exact[:_MOST_EXACT] if share > _LEAST_SHARE),
        pace=_pace(leans, failed, blame, trust) if scenario.claim.guarantee.is_condition else None,
        support=min(old.support + count, _MOST_SUPPORT),
    )


def _with_common_counts(tilt: Tilt, failed: Sequence[Path]) -> Tilt:
    """Also the windows at which several pairs, or several runs, stopped drawing."""
    known = {window for window, _ in tilt.exact}
    counted = Counter(
        count for path in failed for count in set(given_up(path)) if count & (count - 1)
    ).most_common(2)
    new = [count for count, times in counted if times > max(len(failed) / 3, 1) and count not in known]
    return replace(tilt, exact=(*tilt.exact, *((count, _NEW_SHARE / len(new)) for count in new)))


def _blame(leans: Leans, failed: Sequence[Path], importance: Floats) -> Floats:
    """By run, aim, window and strength: how far each lean accounts for the failures, found by EM."""
    logs = np.array([leans.log_ratios(path.world, path.step) for path in failed])
    ratios = np.exp(logs - logs.max(axis=(1, 2, 3), keepdims=True))
    aims, windows, strengths = leans.marginals
    for _ in range(_ITERATIONS):
        blame: Floats = ratios * (aims[:, None, None] * windows[:, None] * strengths) + 1e-300
        blame *= (importance / blame.sum(axis=(1, 2, 3)))[:, None, None, None]
        aims, windows, strengths = (blame.sum(axis=others) for others in ((0, 2, 3), (0, 1, 3), (0, 1, 2)))
    return blame


def _pace(leans: Leans, failed: Sequence[Path], blame: Floats, trust: float) -> float | None:
    """Failures came within so many steps for each draw of their windows."""
    by_window = blame.sum(axis=(1, 3))
    windows = np.exp(by_window @ np.log(leans.windows) / by_window.sum(axis=1))
    pace = _SPARE_PACE * max(*(np.array([path.step for path in failed]) / windows).tolist(), 1)
    before = leans.pace or _SPARE_PACE**2 * pace
    return float(f"{pace**trust * before ** (1 - trust):.3g}")


def _effective_count(values: Floats) -> float:
    return float(values.sum() ** 2 / (values @ values))


def _rounded(shares: Floats) -> tuple[float, ...]:
    return tuple((shares + _FLOOR).round(4).tolist())
