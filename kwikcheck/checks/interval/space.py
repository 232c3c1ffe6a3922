"""The scenarios that a claim covers: drawing them, varying them, and simplifying them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from kwikcheck.checks.engine.property import Edit
from kwikcheck.checks.interval import atoms
from kwikcheck.checks.interval.claim import IntervalClaim
from kwikcheck.checks.interval.laws import Atom
from kwikcheck.checks.interval.scenario import Method, Scenario
from kwikcheck.checks.interval.stage import IntervalProblem
from kwikcheck.settings import ladder, log_spaced, near, rounder, run_lengths, varied

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_USUAL_DELTAS = (0.05, 0.1, 0.01)
_ROUND_SIZES = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000)
_ROUNDEST = (0.0, 1.0, 0.5)
_LARGEST_MEAN = 1e4  # standard deviations: beyond it, the usual formulas for a variance lose their digits
_ANOTHER_CHANGE = 0.3


@dataclass(frozen=True)
class Space:
    problem: IntervalProblem

    @property
    def claim(self) -> IntervalClaim:
        return self.problem.claim

    @property
    def methods(self) -> tuple[Method, ...]:
        claim = self.claim
        if not isinstance(claim.data, str) or (claim.target, claim.scope) == ("next", "run"):
            return ("plain",)
        if claim.target == "next":
            return ("plain", "plain", "plain", "tilted")
        second = claim.kind.second_model
        return ("model", "plain", second, "tilted", "model", second)

    def strategy(self) -> "SearchStrategy[Scenario]":
        from hypothesis import strategies as st

        least, most = self.claim.deltas
        deltas = [
            *(each for each in _USUAL_DELTAS * 3 if least <= each <= most),
            *ladder("delta", least, most),
        ]
        return st.builds(
            self._start,
            st.sampled_from(run_lengths(*self.claim.sizes)),
            st.sampled_from(deltas),
            st.sampled_from(self.methods),
            st.integers(0, 2**32),
        )

    def _start(self, n: int, delta: float, method: Method, seed: int) -> Scenario:
        rng = np.random.default_rng([seed, n])
        settings = {name: _drawn(self.claim, name, rng) for name in self.claim.ranges}
        law = atoms.drawn(rng, n, settings.get("max_weight", 1.0)) if self.claim.kind.has_atoms else ()
        return self.legal(Scenario(n, delta, settings, law, method))

    def typical(self, n: int) -> Scenario:
        """An ordinary scenario: a fair coin, a uniform or a standard normal, as far as the claim allows."""
        usual = {name: it.usual for name, it in self.claim.kind.settings.items()}
        middles = {name: usual.get(name, (low + high) / 2) for name, (low, high) in self.claim.ranges.items()}
        law = (Atom(0.0, 0.5, 1.0, 0.0), Atom(0.0, 0.5, 1.0, math.inf)) if self.claim.kind.has_atoms else ()
        return self.legal(Scenario(n, self.claim.usual_delta, middles, law))

    def legal(self, scenario: Scenario) -> Scenario:
        """The nearest scenario that the claim covers, with no model."""
        claim, settings, sampler = self.claim, dict(scenario.settings), self.problem.sampler
        if claim.data == "gaussian":
            reach = _LARGEST_MEAN * _clipped(settings["noise_sd"], claim.ranges["noise_sd"])
            settings["mean"] = _clipped(settings["mean"], (-reach, reach))
        settings = {name: float(_clipped(settings[name], ends)) for name, ends in claim.ranges.items()}
        settings |= {name: round(settings[name]) for name in (sampler.whole if sampler else ())}
        return Scenario(
            int(_clipped(scenario.n, claim.sizes)),
            _clipped(scenario.delta, claim.deltas),
            settings,
            atoms.legal(scenario.atoms, settings.get("max_weight", 1.0)) if self.claim.kind.has_atoms else (),
            scenario.method if scenario.method in self.methods else "plain",
        )

    def vary(self, scenario: Scenario, rng: np.random.Generator) -> Scenario:
        claim = self.claim
        ranges = {"n": claim.sizes, "delta": claim.deltas, **claim.ranges}
        free = [name for name, (low, high) in ranges.items() if low < high]
        aspects = ["method", *free * 2, *["atoms"] * 6 * self.claim.kind.has_atoms]
        max_weight = scenario.settings.get("max_weight", 1.0)
        match aspect := aspects[rng.integers(len(aspects))]:
            case "method":
                scenario = replace(scenario, method=self.methods[rng.integers(len(self.methods))])
            case "n":
                scenario = self._resized(scenario, near(scenario.n, *claim.sizes, rng, whole=True), rng)
            case "delta":
                scenario = replace(scenario, delta=varied("delta", scenario.delta, *claim.deltas, rng))
            case "atoms":
                scenario = replace(scenario, atoms=atoms.mutated(scenario.atoms, rng, scenario.n, max_weight))
            case _:
                scenario = with_setting(
                    aspect, _moved(claim, aspect, scenario.settings[aspect], rng), scenario
                )
        scenario = self.legal(scenario)
        return self.vary(scenario, rng) if rng.random() < _ANOTHER_CHANGE else scenario

    def stretched(self, scenario: Scenario, longest: int, rng: np.random.Generator) -> Scenario:
        most = max(min(longest, self.claim.sizes[1]), scenario.n)
        return self.legal(
            self._resized(scenario, round(most / (most / scenario.n) ** (rng.random() / 3)), rng)
        )

    def _resized(self, scenario: Scenario, n: int, rng: np.random.Generator) -> Scenario:
        """Half the time, rare values are expected as often among the samples as before."""
        factor = scenario.n / n if rng.random() < 0.5 else 1.0
        commonest = max(scenario.atoms, key=lambda atom: atom.chance, default=None)
        law = [it if it is commonest else it._replace(chance=it.chance * factor) for it in scenario.atoms]
        return replace(scenario, n=n, atoms=tuple(law))

    def simplifications(self, scenario: Scenario) -> Sequence[Sequence[Edit[Scenario]]]:
        claim, n = self.claim, scenario.n
        sizes = sorted({claim.sizes[0], *_ROUND_SIZES, n // 2, 3 * n // 4, n - 1})
        usual = [each for each in _USUAL_DELTAS if claim.deltas[0] <= each <= claim.deltas[1]]
        deltas = [*usual, *rounder(scenario.delta, *claim.deltas)]
        deltas = deltas[: deltas.index(scenario.delta)] if scenario.delta in deltas else deltas

        def edit(**changes: Any) -> Edit[Scenario]:
            return lambda each: replace(each, **changes)

        def of_atoms(change: Any) -> Edit[Scenario]:
            return lambda each: replace(each, atoms=tuple(change(each.atoms)))

        aspects = [[edit(n=size) for size in sizes if claim.sizes[0] <= size < n]]
        aspects.append([edit(delta=delta) for delta in deltas])
        for name, ends in claim.ranges.items():
            values = rounder(scenario.settings[name], *ends, roundest=_ROUNDEST, digits=4)
            aspects.append([partial(with_setting, name, value) for value in values])
        if scenario.atoms:
            aspects += [list(map(of_atoms, changes)) for changes in atoms.simpler(scenario.atoms)]
        return aspects


def _clipped(value: float, ends: tuple[float, float]) -> float:
    return min(max(value, ends[0]), ends[1])


def with_setting(name: str, value: float, scenario: Scenario) -> Scenario:
    """Weights that were the largest allowed stay so."""
    before, law = scenario.settings[name], scenario.atoms
    if name == "max_weight":
        law = tuple(atom._replace(weight=value) if atom.weight == before > 1 else atom for atom in law)
    return replace(scenario, settings={**scenario.settings, name: value}, atoms=law)


def _drawn(claim: IntervalClaim, name: str, rng: np.random.Generator) -> float:
    """On a linear scale: anywhere, or near an end or the usual value."""
    low, high = claim.ranges[name]
    if claim.is_logarithmic(name):
        return float(rng.choice(log_spaced(low, high)))
    known = claim.kind.settings.get(name)
    middle = _clipped(known.usual if known else 0.0, (low, high))
    gap = float(f"{(high - low) * 10 ** rng.uniform(-4, -0.3):.2g}")
    anywhere = [float(f"{each:.4g}") for each in rng.uniform(low, high, 2)]
    return float(rng.choice((low, high, middle, middle, *anywhere, low + gap, high - gap, middle + gap)))


def _moved(claim: IntervalClaim, name: str, value: float, rng: np.random.Generator) -> float:
    low, high = claim.ranges[name]
    if rng.random() < 0.2:
        return _drawn(claim, name, rng)
    if claim.is_logarithmic(name):
        return float(near(value, low, high, rng))
    room = min(value - low, high - value, abs(value)) if rng.random() < 0.6 else 0.0
    return float(f"{value + (room or high - low) * rng.standard_normal() * 10 ** rng.uniform(-3, 0):.7g}")
