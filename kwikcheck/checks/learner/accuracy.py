"""The claim that errors are within epsilon: at each step (Nouri 2011, Definition 10), or at all at once."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine import betting
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.cells import size_class
from kwikcheck.checks.engine.property import Lead, Outcome, Statement
from kwikcheck.checks.learner import witness, wording
from kwikcheck.checks.learner.base import LearnerProperty
from kwikcheck.checks.learner.models import Fit, Prober, charts_of, fit_model
from kwikcheck.checks.learner.run import BEATS_BLIND, Run
from kwikcheck.checks.learner.scenario import FIXED, Method, Rule, Scenario
from kwikcheck.checks.learner.stage import Stage
from kwikcheck.checks.learner.variation import Space
from kwikcheck.results.check import Calculation, Witness
from kwikcheck.worlds.families.continuous import Continuous

_ADAPTIVE_RULES: tuple[Rule, ...] = ("worst samples", "worst samples", "worst answer", "hunt", "hunt", "hunt")
_PILOT_STEPS, _MOST_PILOT_RUNS = 200, 3
_SHORT_RUN = 250
_FAR_FROM_FAILING = 0.5
_NEARLY_BLIND, _BLIND_DISCOUNT = 0.95, 0.2
_MODEL_RUNS = 3  # a model takes several times the steps of a plain pilot, so its runs are kept shorter
_TRIES_OF_A_MODEL = 2
_STRIDE = 7919  # a prime, so that successive runs show different steps of a window
Window = tuple[int, int]


@dataclass(frozen=True)
class Accuracy(LearnerProperty):
    multiplier: float = 1.0  # of every epsilon, when looking for a repair
    steady_delta: bool = False  # a learner built for whole runs may rely on spec.delta

    @cached_property
    def space(self) -> Space:
        claim = self.problem.claim
        by_step = claim.scope == "step"
        adaptive: tuple[Rule, ...] = _ADAPTIVE_RULES if by_step else ("worst samples", "least known")
        methods: tuple[Method, ...] = ("sample",)
        if isinstance(claim.family, str):
            is_noisy_function = (
                isinstance(self.problem.family, Continuous) and claim.settings["noise"] != "none"
            )
            methods = ("sample", "sample", "model", "model", *(("quiet",) if is_noisy_function else ()))
        return Space(
            self.problem,
            (FIXED,) * 6 + adaptive * (claim.inputs == "adaptive"),
            methods,
            by_step and claim.protocol == "ckwik" and claim.delta is None and not self.steady_delta,
        )

    def statement(self) -> Statement:
        return self.stating(wording.accuracy_claim(self.problem))

    def _ratios(self, run: Run, smooth: bool = False) -> Floats:
        """An answer no better than a blind guess may be tight, but says nothing, so it counts for less."""
        ratios = (run.smooth_ratios() if smooth else run.ratios) / self.multiplier
        blind = self.multiplier * np.array(run.epsilons) >= _NEARLY_BLIND * run.stage.blind[run.places]
        return np.where(blind & (ratios <= 1), _BLIND_DISCOUNT * ratios, ratios)

    def outcome(self, run: Run, window: Window | None = None) -> Outcome:
        (first, stop), ratios = window or (run.stage.scenario.first, len(run.places)), self._ratios(run)
        misses = first + np.flatnonzero(ratios[first:stop] > 1)
        if self.problem.claim.scope == "run":
            # The first miss is a stopping time, so the likelihood ratio may stop there.
            weight = float(run.weights(misses[:1] if len(misses) else np.array([ratios[:stop].argmax()]))[0])
            return Outcome(weight * bool(len(misses)), float(ratios[:stop].max()), weight)
        # A window scores its share of misses. One of its steps, the same whatever happened, shows the usage.
        shown = stop - 1 - run.index * _STRIDE % (stop - first)
        weights = run.weights(np.append(misses, shown))
        return Outcome(float(weights[:-1].sum()) / (stop - first), float(ratios[shown]), float(weights[-1]))

    def answers(self, run: Run) -> bool:
        """A mended learner's epsilon is often wide on a witness's few samples, and is then rightly
        no miss.
        """
        return min(run.epsilons[run.stage.scenario.first :]) < np.inf

    def could_fail(self, run: Run, window: Window | None = None) -> bool:
        scored = slice(*window or (run.stage.scenario.first, None))
        useful = self.multiplier * np.array(run.epsilons) < BEATS_BLIND * run.stage.blind[run.places]
        return bool((useful | (run.ratios > self.multiplier))[scored].any())

    def pilot(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        longest = meter.longest
        if scenario.method == "model":
            longest = int(max(longest / _MODEL_RUNS, min(longest, _SHORT_RUN)))
        scenario = self.space.afresh(scenario, longest)
        lead = self._by_its_method(scenario, seed, meter)
        lead.covered = {**lead.covered, "steps": scenario.length}  # all were looked at, wherever it was cut
        return lead

    def _by_its_method(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        if scenario.method == "model":
            fit = fit_model(Prober(self.problem, self.multiplier, seed, meter), scenario)
            if fit.usage is not None and (lead := self._modelled(fit, seed, meter)):
                return lead
            scenario = self.space.afresh(fit.scenario)  # which may have gained a worse truth
        if scenario.method == "quiet" and (lead := self._quiet(scenario, seed, meter)):
            return lead
        return self._sampled(scenario, seed, meter)

    def _cell(self, stage: Stage, *flavour: Hashable) -> Hashable:
        scenario, width = stage.scenario, stage.world.spec.get("dim", stage.world.means.shape[1] - 1)
        sizes = (scenario.length, 6), (1.5 * len(set(stage.first_equal.tolist())), 3), (1.5 * width, 3)
        return *flavour, scenario.rule != FIXED, *(size_class(*each) for each in sizes)

    def _modelled(self, fit: Fit, seed: int, meter: Meter) -> Lead[Scenario] | None:
        """None if the real learner does not fail where its model does."""
        run, draws_nothing = self.first_run(stage := Stage(self.problem, fit.scenario), seed, meter)
        outcomes = [self.outcome(run)]
        while fit.scenario.model and not outcomes[-1].value:
            if len(outcomes) == _TRIES_OF_A_MODEL:
                return None
            outcomes.append(self.outcome(Run(stage, seed, len(outcomes), meter).play()))
        findings = {
            "known_usage": fit.usage,
            "calculated": fit.rate,
            "cell": self._cell(stage, "model", fit.kind),
        }
        return self.lead(stage, outcomes, draws_nothing, tested=self.could_fail(run), **findings)

    def _quiet(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario] | None:
        """A run without noise shows bias at the cost of one run. None if it misses, and real runs are due."""
        stage = Stage(self.problem, replace(scenario, rule=FIXED))
        run = Run(stage, seed, 0, meter, stage.world.means[stage.order]).play()
        return None if (run.ratios > self.multiplier).any() else self._certain(run, [], False)

    def _certain(self, run: Run, outcomes: list[Outcome], draws_nothing: bool) -> Lead[Scenario]:
        """The last step is scored, unless one misses, so that a harmless tie earlier on hides nothing."""
        scenario, ratios = run.stage.scenario, self._ratios(run, smooth=True)
        ratios[: scenario.switch] = 0
        step = int((ratios > 1).argmax()) if ratios.max() > 1 else len(ratios) - 1
        window = (step * (self.problem.claim.scope == "step"), step + 1)
        stage = Stage(self.problem, self._scoring(scenario, window))
        sharpness = size_class(
            min(run.stage.blind[run.places[step]] / (run.epsilons[step] + 1e-200), 1e6), 30
        )
        return self.lead(
            stage,
            [self.outcome(run, window) for _ in outcomes],
            draws_nothing,
            tested=self.could_fail(run, window),
            known_usage=float(ratios[step]),
            cell=self._cell(stage, "certain", sharpness),
        )

    def _sampled(self, scenario: Scenario, seed: int, meter: Meter) -> Lead[Scenario]:
        is_random = self.problem.family.is_random(scenario.world)
        stage = Stage(self.problem, replace(scenario, method="sample") if is_random else scenario)
        run, draws_nothing = self.first_run(stage, seed, meter)
        if draws_nothing and not is_random:
            return self._certain(run, [self.outcome(run)], draws_nothing)
        pilots = [run]
        while len(pilots) < min(_PILOT_STEPS // len(run.places), _MOST_PILOT_RUNS):
            if max(each.ratios.max() for each in pilots) < _FAR_FROM_FAILING * self.multiplier:
                break
            pilots.append(Run(stage, seed, len(pilots), meter).play())
        window = self._best_window(pilots) if self.problem.claim.scope == "step" else self._early_end(pilots)
        outcomes = [self.outcome(each, window) for each in pilots]
        tested = any(self.could_fail(each, window) for each in pilots)
        if window != (0, len(run.places)):
            stage = Stage(self.problem, self._scoring(stage.scenario, window))
        return self.lead(
            stage, outcomes, draws_nothing, tested=tested, cell=self._cell(stage, "sample", not stage.tilt)
        )

    @staticmethod
    def _scoring(scenario: Scenario, window: Window) -> Scenario:
        """An adversary that acts on the last step alone has not acted in a run that ends sooner."""
        acts_late = scenario.rule in ("worst samples", "worst answer") and window[1] < scenario.length
        return (replace(scenario, rule=FIXED) if acts_late else scenario).scoring(*window)

    def _early_end(self, pilots: list[Run]) -> Window:
        """A whole run is scored, but it may end once every pilot has failed."""
        missed = np.array([run.ratios for run in pilots]) > self.multiplier
        always = len(pilots) > 1 and missed.any(axis=1).all()
        return 0, int(missed.argmax(axis=1).max()) + 1 if always else missed.shape[1]

    def _best_window(self, pilots: list[Run]) -> Window:
        """The last step, unless other steps give clearly more evidence."""
        scenario, stop = pilots[0].stage.scenario, len(pilots[0].places)
        missed, switch = np.array([run.ratios for run in pilots]) > self.multiplier, scenario.switch
        missed[:, :switch] = False
        if not missed[:, :-1].any() or scenario.rule == "hunt":
            return stop - 1, stop
        weighted = np.zeros(missed.shape)
        for run, row, out in zip(pilots, missed, weighted, strict=True):
            out[row] = run.weights(np.flatnonzero(row))
        means = weighted.mean(axis=0)
        peak, hit = int(means.argmax()), np.flatnonzero(means >= means.max() / 4)
        # Each window has a price: picking the best of many steps costs the log of their number.
        prices = {
            (peak, peak + 1): np.log(stop - switch) / 2,
            (int(hit[0]), int(hit[-1]) + 1): np.log(stop - switch) / 2,
            (max(switch, stop // 2), stop): 1.0,
            (max(switch, stop - 1 - stop // 8), stop): 1.0,
            (stop - 1, stop): 0.0,
        }

        def merit(window: Window) -> float:
            evidence = betting.log_wealth(weighted[:, slice(*window)].mean(axis=1), scenario.delta)
            return float(max(evidence, 0) - prices[window])

        return max(prices, key=merit)

    def witness(self, scenario: Scenario, seed: int, index: int) -> Witness:
        run = Run(Stage(self.problem, scenario), seed, index, Meter()).play()
        first, last = scenario.first + 1, scenario.length
        if first == last:
            event = f"the answer at step {last:,} misses"
        elif self.problem.claim.scope == "run":
            event = f"some answer within {last:,} steps misses"
        else:
            event = f"an answer at steps {first:,} to {last:,} misses, on average over those steps,"
        return witness.record(run, event)

    def calculation(self, lead: Lead[Scenario], meter: Meter) -> Calculation:
        prober = Prober(self.problem, self.multiplier, lead.seed, meter)
        return Calculation(
            rate=lead.calculated or 0.0,
            allowed=lead.allowed,
            description=witness.describe(Stage(self.problem, lead.scenario)),
            charts=charts_of(prober, lead.scenario),
        )

    def untested(self, closest: Witness) -> str:
        what = (
            "the learner always abstained, or eps"
            if self.problem.claim.protocol == "kwik"
            else "the radius ε"
        )
        return (
            f"In the runs made, {what} was never smaller than the error bound that holds with no data at "
            "all, so the claim was not really tested. Allow longer runs (--set steps=..., with a larger "
            "--budget), or choose settings under which the learner learns sooner."
        )
