"""One reading of a log's claim, from its misses to what the verdict rule is told."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Literal

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.bounds.inverses import beta_quantile_of_floats
from kwikcheck.checks.engine import betting
from kwikcheck.checks.engine.verdict import goes_against
from kwikcheck.checks.log.wagers import Scores, Wager, rows_at, share_of_all, wagers, window_share
from kwikcheck.logs.copies import Copies
from kwikcheck.logs.rounding import Precision
from kwikcheck.logs.rows import Flags, Log, Ranks
from kwikcheck.results.check import Rate

Finding = Literal[
    "refuted",
    "too few runs",
    "nothing stated",
    "suspect",
    "suspect where logged",
    "rounding",
    "copies",
    "survived",
]

_SUSPECT = math.log(20)  # wealth that a true claim reaches one time in twenty at most


@dataclass(frozen=True)
class Standard:
    """What a trial is judged by."""

    alpha: float
    confidence: float = 0.95  # of each end of the reported rate
    delta_precision: Precision = field(default_factory=Precision)


@dataclass(frozen=True)
class Trial:
    """Rows in order of step. Under run scope a whole run is one row, at the only step."""

    run: Ranks
    step: Ranks
    stated: Flags  # whether a miss could have shown
    miss: Flags
    sure: Flags  # only these misses are evidence against the claim
    delta: Floats
    n_runs: int
    n_steps: int
    ordered: bool
    standard: Standard
    undecided_by_copies: bool = False

    @classmethod
    def of_steps(cls, log: Log, delta: Floats, standard: Standard) -> "Trial":
        flags, ordered = (log.stated, log.miss, log.sure), log.step_numbers is not None
        return cls(log.run, log.step, *flags, delta, log.n_runs, log.n_steps, ordered, standard)

    @classmethod
    def of_runs(cls, log: Log, delta: Floats, standard: Standard) -> "Trial":
        stated, miss, sure = np.zeros((3, log.n_runs), bool)
        for of_run, of_row in ((stated, log.stated), (miss, log.miss), (sure, log.sure)):
            of_run[log.run[of_row]] = True
        run = np.arange(log.n_runs, dtype=np.int32)
        return cls(run, np.zeros_like(run), stated, miss, sure, delta, log.n_runs, 1, True, standard)

    def allowing_for(self, copies: Copies | None) -> "Trial":
        """The trial that decides, when some runs equal others.

        Dropping equal runs is no test by itself: where they are equal by chance, it drops the common good
        runs and keeps the rare bad ones. So a refutation must hold both with them and without them.
        """
        if copies is None:
            return self
        once = self._among(copies.originals)
        undecided = replace(once, undecided_by_copies=True)
        if self.finding == once.finding == "refuted":
            return once if copies.evident else self
        if self.finding in ("refuted", "suspect"):
            return undecided
        if self.finding == "survived" and copies.evident and not once.is_suspect:
            return once if once.finding == "survived" else undecided
        return self

    @property
    def alpha(self) -> float:
        return self.standard.alpha

    @property
    def is_ragged(self) -> bool:
        return len(self.run) < self.n_runs * self.n_steps

    @cached_property
    def finding(self) -> Finding:
        if self.undecided_by_copies:
            return "copies"
        if self.log_wealth >= -math.log(self.alpha):
            return "refuted"
        if self.is_suspect and self.n_runs >= self._runs_to_refute:
            return "rounding" if self._reaches(self._scores(self.miss), -math.log(self.alpha)) else "suspect"
        if self.n_runs < self.fewest_runs:
            return "too few runs"
        if self._reaches(self._scores(self.miss), _SUSPECT):
            return "rounding"
        if self.is_ragged and self._reaches(self._scores_where_logged(), _SUSPECT):
            return "suspect where logged"
        stating = np.count_nonzero(np.bincount(self.run[self.stated]))
        if stating < self._runs_to_see or not self._reaches(self._scores(self.stated), -math.log(self.alpha)):
            return "nothing stated"
        return "survived"

    @cached_property
    def log_wealth(self) -> float:
        return float(np.logaddexp.reduce([wager.log_wealth for wager in self._wagers]))

    @cached_property
    def is_suspect(self) -> bool:
        """By the ordinary test of all steps together, or by the bets, which see local faults too."""
        if self.log_wealth >= _SUSPECT:
            return True
        scores = self._sure_scores
        if not len(scores.score):
            return False
        top = float(scores.score.max())  # in its units, a run of one step scores 0 or 1
        by_run = np.bincount(scores.run, scores.score / top, self.n_runs) / self.n_steps
        return goes_against([(by_run, 1 / top)])

    @cached_property
    def typical_delta(self) -> float:
        return float(np.median(self.delta))

    @property
    def fewest_runs(self) -> int:
        return max(self._runs_to_refute, self._runs_to_see)

    @property
    def runs_needed(self) -> int | None:
        if self.finding == "suspect" and (best := self.worst).log_growth > 0:
            # Wealth grows in proportion to the runs, on a log scale.
            return max(
                self.n_runs + 1, math.ceil(self.n_runs * -math.log(self.alpha * best.share) / best.log_growth)
            )
        is_short = self.finding in ("too few runs", "copies") and self.n_runs < self.fewest_runs
        return self.fewest_runs if is_short else None

    @cached_property
    def worst(self) -> Wager:
        """The bet that won most, or if there is nothing to suspect, the one step that missed most."""
        if self.is_suspect or self.n_steps == 1:
            return max(self._wagers, key=lambda wager: wager.log_wealth)
        step = int(np.bincount(self.step[self.miss], minlength=1).argmax())
        window = range(step, step + 1)
        return Wager(window, slice(None), window_share(self.n_steps, self.ordered, window, 1), 0.0)

    @cached_property
    def rate(self) -> Rate:
        """The share of `worst`'s steps that miss. Its lower end pays for their choice, and for rounding."""
        steps, runs, share, _ = self.worst
        rows = rows_at(self.step, steps)
        shares, sure_shares = (
            np.bincount(self.run[rows][missed[rows]], minlength=self.n_runs)[runs] / len(steps)
            for missed in (self.miss, self.sure)
        )
        deltas, risk = self.delta[rows], 1 - self.standard.confidence
        lower_bound = _clopper_pearson if len(steps) == 1 else betting.lower_bound
        return Rate(
            allowed=float(np.clip(deltas.mean(), deltas.min(), deltas.max())),
            estimate=float(shares.mean()),
            lower=lower_bound(sure_shares, risk * share),
            upper=1 - lower_bound(1 - shares, risk),
            confidence=self.standard.confidence,
            runs=len(shares),
            failures=int(np.count_nonzero(shares)),
        )

    @cached_property
    def _runs_to_refute(self) -> int:
        """How many runs refute a learner that always misses."""
        harmonic_mean = min(len(self.delta) / float(np.sum(1 / self.delta)), float(self.delta.max()))
        highest = float(self.standard.delta_precision.ceiling(np.array([harmonic_mean]))[0])
        delta = highest if highest < 1 else harmonic_mean
        return betting.runs_needed(delta, self.alpha * share_of_all(self.n_steps))

    @property
    def _runs_to_see(self) -> int:
        """Among 1/δ runs a tight claim fails once on average, and a rate of 3δ shows with chance 95%."""
        return math.ceil(round(1 / self.typical_delta, 6))

    @cached_property
    def _wagers(self) -> list[Wager]:
        return list(wagers(self._sure_scores, self.ordered))

    @property
    def _sure_scores(self) -> Scores:
        scores = self._scores(self.sure)
        distinct = np.unique(scores.score)
        lowest = 1 / self.standard.delta_precision.ceiling(1 / distinct)  # δ may have been rounded down
        scores.score[:] = lowest if len(lowest) == 1 else lowest[np.searchsorted(distinct, scores.score)]
        return scores

    def _among(self, runs: Flags) -> "Trial":
        rows = runs[self.run]
        ranks = np.cumsum(runs, dtype=np.int32) - 1
        return replace(
            self,
            run=ranks[self.run[rows]],
            step=self.step[rows],
            stated=self.stated[rows],
            miss=self.miss[rows],
            sure=self.sure[rows],
            delta=self.delta[rows],
            n_runs=int(runs.sum()),
        )

    def _scores(self, missed: Flags, scale: Floats | float = 1.0) -> Scores:
        score = self.delta[missed]
        np.divide(scale, score, out=score)
        return Scores(self.run[missed], self.step[missed], score, self.n_runs, self.n_steps)

    def _scores_where_logged(self) -> Scores:
        """As if runs that lack a step were like those that have it, which is too bold to refute with."""
        return self._scores(self.miss, (self.n_runs / np.bincount(self.step))[self.step[self.miss]])

    def _reaches(self, scores: Scores, log_wealth: float) -> bool:
        won = (wager.log_wealth for wager in wagers(scores, self.ordered))
        return any(total >= log_wealth for total in accumulate(won, np.logaddexp))


def _clopper_pearson(outcomes: Floats, risk: float) -> float:
    """The exact lower bound on the mean of a fixed number of 0/1 outcomes (Clopper and Pearson 1934)."""
    ones = int(np.count_nonzero(outcomes))
    # Importing scipy's would take longer than reading most logs.
    return beta_quantile_of_floats(risk, ones, len(outcomes) - ones + 1, upper=False) if ones else 0.0
