"""One reading of a log's claim, from its misses to its verdict."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal

import numpy as np

from kwikcheck.checks import betting
from kwikcheck.checks.log.rows import Flags, Floats, Log, Ranks
from kwikcheck.checks.log.wagers import Scores, Wager, rows_at, share_of_all, wagers, window_share
from kwikcheck.results.check import Rate

Finding = Literal["refuted", "too few runs", "nothing stated", "suspect", "suspect where logged", "survived"]

_SUSPECT = math.log(20)  # wealth that a true claim reaches one time in twenty at most
_INTERVAL_ALPHA = 0.05


@dataclass(frozen=True)
class Trial:
    """Rows in order of step. Under run scope a whole run is one row, at the only step."""

    run: Ranks
    step: Ranks
    miss: Flags
    stated: Flags  # whether a finite epsilon was stated
    delta: Floats
    n_runs: int
    n_steps: int
    ordered: bool
    alpha: float

    @classmethod
    def of_steps(cls, log: Log, delta: Floats, alpha: float) -> "Trial":
        stated, ordered = np.isfinite(log.epsilon), log.step_numbers is not None
        return cls(log.run, log.step, log.miss, stated, delta, log.n_runs, log.n_steps, ordered, alpha)

    @classmethod
    def of_runs(cls, log: Log, delta: Floats, alpha: float) -> "Trial":
        miss, stated = np.zeros((2, log.n_runs), bool)
        miss[log.run[log.miss]] = True
        stated[log.run[np.isfinite(log.epsilon)]] = True
        run = np.arange(log.n_runs, dtype=np.int32)
        return cls(run, np.zeros_like(run), miss, stated, delta, log.n_runs, 1, True, alpha)

    @property
    def is_ragged(self) -> bool:
        return len(self.run) < self.n_runs * self.n_steps

    @cached_property
    def finding(self) -> Finding:
        if self.log_wealth >= -math.log(self.alpha):
            return "refuted"
        if self.n_runs < self.fewest_runs:
            return "too few runs"
        if self.log_wealth >= _SUSPECT:
            return "suspect"
        if self.is_ragged and self._reaches(self._scores_where_logged(), _SUSPECT):
            return "suspect where logged"
        could_fail = self._reaches(self._scores(self.stated), -math.log(self.alpha))
        return "survived" if could_fail else "nothing stated"

    @cached_property
    def log_wealth(self) -> float:
        return float(np.logaddexp.reduce([wager.log_wealth for wager in self._wagers]))

    @cached_property
    def fewest_runs(self) -> int:
        """How many runs refute a learner that always misses."""
        typical_delta = min(len(self.delta) / float(np.sum(1 / self.delta)), float(self.delta.max()))
        return betting.runs_needed(typical_delta, self.alpha * share_of_all(self.n_steps))

    @property
    def runs_needed(self) -> int | None:
        if self.finding == "suspect":  # wealth grows in proportion to the runs, on a log scale
            best = self.worst
            return max(
                self.n_runs + 1, math.ceil(self.n_runs * -math.log(self.alpha * best.share) / best.log_growth)
            )
        return self.fewest_runs if self.finding == "too few runs" else None

    @cached_property
    def worst(self) -> Wager:
        """The bet that won most, or if there is nothing to suspect, the one step that missed most."""
        if self.log_wealth >= _SUSPECT or self.n_steps == 1:
            return max(self._wagers, key=lambda wager: wager.log_wealth)
        step = int(np.bincount(self.step[self.miss], minlength=1).argmax())
        window = range(step, step + 1)
        return Wager(window, slice(None), window_share(self.n_steps, self.ordered, window, 1), 0.0)

    @cached_property
    def rate(self) -> Rate:
        """The share of `worst`'s steps that miss. Its lower end pays for their being chosen."""
        steps, runs, share, _ = self.worst
        rows = rows_at(self.step, steps)
        shares = np.bincount(self.run[rows][self.miss[rows]], minlength=self.n_runs)[runs] / len(steps)
        deltas = self.delta[rows]
        return Rate(
            allowed=float(np.clip(deltas.mean(), deltas.min(), deltas.max())),
            estimate=float(shares.mean()),
            lower=betting.lower_bound(shares, _INTERVAL_ALPHA * share),
            upper=betting.upper_bound(shares, _INTERVAL_ALPHA),
            runs=len(shares),
            failures=int(np.count_nonzero(shares)),
        )

    @cached_property
    def _wagers(self) -> list[Wager]:
        return list(wagers(self._scores(self.miss), self.ordered))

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
