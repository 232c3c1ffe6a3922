"""The claim that errors are within epsilon: at each step (Nouri 2011, Definition 10), or at all at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kwikcheck.checks.engine import betting
from kwikcheck.checks.engine.betting import Floats
from kwikcheck.checks.budget import Meter
from kwikcheck.checks.learner import scenario as scenarios
from kwikcheck.checks.learner.calibration import ratio_at_quantile
from kwikcheck.checks.learner.claim import Problem
from kwikcheck.checks.learner.pilot import covered, new_lead, pilot_runs
from kwikcheck.checks.learner.run import Run
from kwikcheck.checks.learner.scenario import Scenario
from kwikcheck.checks.learner.stage import staged
from kwikcheck.checks.target import Genes, Lead, Outcome, weighted_quantile


@dataclass(frozen=True)
class Accuracy:
    problem: Problem
    multiplier: float = 1.0  # of every epsilon, when looking for a repair
    steady_delta: bool = False  # a learner built for whole runs may rely on spec.delta

    def genes(self) -> Genes:
        genes = scenarios.genes(self.problem, counting=False)
        return genes | {"opening": ["same"]} if self.steady_delta else genes

    def themes(self) -> Sequence[Mapping[str, Any]]:
        return scenarios.themes(self.problem, counting=False)

    def run(self, frozen: Scenario, seed: int, runs: range, meter: Meter) -> list[Outcome]:
        outcomes = []
        with staged(self.problem, frozen) as stage:
            for index in runs:
                run = Run(stage, seed, index)
                meter.count_run(frozen.stop)
                outcomes.append(self._outcome(run, self._ratios(run), frozen.first, frozen.stop))
        return outcomes

    def probe(self, values: Mapping[str, Any], seed: int, runs: int, meter: Meter) -> Lead:
        with staged(self.problem, lambda: scenarios.build(self.problem, values)) as stage:
            pilots, ratios, informative = [], [], False
            for run in pilot_runs(stage, seed, runs, meter):
                pilots.append(run)
                ratios.append(self._ratios(run))
                informative = informative or bool((np.array(run.epsilons) < 0.999999 * run.blind).any())
                if runs <= 4 and len(ratios) == 2 and max(row.max() for row in ratios) < 0.7:
                    break  # too far from failing to be worth a closer look
            table = np.array([row[: min(map(len, ratios))] for row in ratios])
            freeze = self._freeze_run if self.problem.claim.scope == "run" else self._freeze_step
            (first, stop), outcomes = freeze(pilots, table)
            sharp = ratio_at_quantile(pilots) if first == stage.scenario.length - 1 else None
        frozen = replace(stage.scenario, first=first, stop=stop)
        found, used, weights = np.array(outcomes).T
        steady = len(used) > 1 and used.std() < 0.03 * used.mean()  # then the error is bias, not noise
        return new_lead(
            stage,
            frozen,
            outcomes,
            usage=weighted_quantile(used, weights, frozen.delta)
            if sharp is None
            else sharp / self.multiplier,
            foreseen=sharp is not None and sharp > 1.02 * self.multiplier,
            tested=informative or bool(found.any()),
            niche=(frozen.rule, steady, stage.tilt is None, stop > 250),
            covered=covered(stage, table.shape[1]),
        )

    def _ratios(self, run: Run) -> Floats:
        """An answer no better than a blind guess may be tight, but says nothing, so it counts for less."""
        ratios = run.ratios() / self.multiplier
        vacuous = (ratios <= 1) & (self.multiplier * np.array(run.epsilons) >= 0.95 * run.blind)
        return np.where(vacuous, 0.2 * ratios, ratios)

    def _outcome(self, run: Run, ratios: Floats, first: int, stop: int) -> Outcome:
        misses = first + np.flatnonzero(ratios[first:stop] > 1)
        if self.problem.claim.scope == "run":
            # The first miss is a stopping time, so the likelihood ratio may stop there.
            step = misses[:1] if len(misses) else np.array([ratios[:stop].argmax()])
            weight = float(run.weights(step)[0])
            return Outcome(weight * bool(len(misses)), float(ratios[:stop].max()), weight)
        # A window scores its share of misses. One of its steps, the same whatever happened, shows the usage.
        shown = stop - 1 - run.index * 7919 % (stop - first)
        weights = run.weights(np.append(misses, shown))
        return Outcome(float(weights[:-1].sum()) / (stop - first), float(ratios[shown]), float(weights[-1]))

    def _freeze_run(self, pilots: list[Run], table: Floats) -> tuple[tuple[int, int], list[Outcome]]:
        """Runs end early if nearly all the failures come early."""
        stop = table.shape[1]
        firsts = (table > 1).argmax(axis=1)[(table > 1).any(axis=1)]
        if len(firsts) >= max(len(pilots) / 2, 4):
            stop = int(np.sort(firsts)[int(0.9 * len(firsts))]) + 1
        return (0, stop), [self._outcome(run, row, 0, stop) for run, row in zip(pilots, table, strict=True)]

    def _freeze_step(self, pilots: list[Run], table: Floats) -> tuple[tuple[int, int], list[Outcome]]:
        """The last step, unless another window gives clearly more evidence."""
        stage, stop = pilots[0].stage, table.shape[1]
        if stage.switch >= stop:  # cut short before delta changed, so no step can be scored at it
            return (stage.switch, stage.switch + 1), [Outcome(0.0, 0.0)] * len(pilots)
        last = [self._outcome(run, row, stop - 1, stop) for run, row in zip(pilots, table, strict=True)]
        missed = table > 1
        missed[:, : stage.switch] = False
        if not missed[:, :-1].any():
            return (stop - 1, stop), last
        weighted = np.zeros(table.shape)
        for run, row, out in zip(pilots, missed, weighted, strict=True):
            out[np.flatnonzero(row)] = run.weights(np.flatnonzero(row))

        def evidence(window: tuple[int, int]) -> float:
            return betting.log_wealth(weighted[:, slice(*window)].mean(axis=1), stage.scenario.delta)

        # Picking the best of many steps costs the log of their number.
        picked = np.log(stop - stage.switch)
        means = weighted.mean(axis=0)
        peak, hit = int(means.argmax()), np.flatnonzero(means > means.max() / 4)
        windows = {
            (peak, peak + 1): 0.5 * picked,
            (int(hit[0]), int(hit[-1]) + 1): 0.5 * picked,
            (stage.switch, stop): 1.0,
            (max(stage.switch, stop // 2), stop): 1.0,
            (max(stage.switch, stop - 1 - stop // 8), stop): 1.0,
        }
        best = max(windows, key=lambda window: evidence(window) - windows[window])
        if evidence(best) - windows[best] <= max(evidence((stop - 1, stop)), 0):
            return (stop - 1, stop), last
        return best, [self._outcome(run, row, *best) for run, row in zip(pilots, table, strict=True)]
