"""Whether kernel regression is as accurate as it states: chapter 4 of the dissertation."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from kwikcheck.audit.instances import random_laws
from kwikcheck.audit.methods import SEEDS, calculated, inequality, never_negative, tail
from kwikcheck.audit.statement import Finding, Paper, Trial
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.checks.engine.betting import Floats
from kwikcheck.contracts import Spec
from kwikcheck.learners.printed_kernel_regression import PrintedKernelRegression

PAPER = Paper("nouri", "Nouri 2011")
_WIDTH = 0.3
_NOISE: dict[str, Any] = {"noise_sd": (0.01, 1), "out_dim": range(1, 7), "delta": (0.001, 0.5)}


def _weights(distances: Floats) -> Floats:
    kernel = np.exp(-((distances / _WIDTH) ** 2))
    weights: Floats = kernel / kernel.sum()
    return weights


def _squared_error(rng: np.random.Generator, size: int, noise: float, out_dim: int, bias: float = 0) -> Any:
    """Of an estimate with this bias, and this deviation in each coordinate."""
    return noise**2 * rng.noncentral_chisquare(out_dim, (bias / noise) ** 2, size)


@PAPER.states(
    "lemma-15",
    "Lemma 15",
    "If ‖μ_i − μ*‖² ≤ ε_i, the squared bias of kernel regression is at most the mean of the ε_i.",
    corrected="nouri.lemma-15-corrected",
)
def _lemma_15(trial: Trial) -> Finding:
    gaps = np.array([1.0, 0.0])
    case = "With width 0.3, neighbours at 0.1 and 0.6, and ε = (1, 0), the squared bias"
    return calculated([(case, (_weights(np.array([0.1, 0.6])) @ gaps) ** 2, (gaps**2).mean())])


@PAPER.states(
    "lemma-15-corrected",
    "Lemma 15",
    "The same, for ε_i = C_T·‖s_i − s*‖², which grow with distance.",
    "correction",
)
def _lemma_15_corrected(trial: Trial) -> Finding:
    def sides(instance: int, n: int, reach: float) -> tuple[float, float]:
        distances = reach * np.random.default_rng(instance).random(n)
        return float(_weights(distances) @ distances) ** 2, (distances**2).mean()

    return inequality(trial, sides, 4000, instance=SEEDS, n=range(1, 30), reach=(0, 2))


@PAPER.states(
    "eq-4.11",
    "Eq. 4.11",
    "The square of a weighted mean is at most the weighted mean of the squares.",
    "proof step",
)
def _convexity(trial: Trial) -> Finding:
    import sympy

    u, v = sympy.symbols("u v", positive=True)
    x, y = sympy.symbols("x y", real=True)
    return never_negative((u * x**2 + v * y**2) / (u + v) - ((u * x + v * y) / (u + v)) ** 2)


def _on_a_cone(trial: Trial, entry: str) -> Finding:
    """n neighbours spread evenly out to `reach`, on a mean that rises with distance at slope 1."""

    def squared_error(
        rng: np.random.Generator, size: int, n: int, reach: float, noise_sd: float, out_dim: int
    ) -> Any:
        distances = np.linspace(reach, 0, n)
        weights = _weights(distances)
        return _squared_error(rng, size, noise_sd * math.hypot(*weights), out_dim, float(weights @ distances))

    def stated(n: int, reach: float, **values: Any) -> float:
        distances = np.linspace(reach, 0, n)
        squares = {
            "weight_squares": (_weights(distances) ** 2).sum(),
            "mean_square_distance": (distances**2).mean(),
        }
        return formula_of(entry)(lipschitz=1, **squares, **values)

    return tail(trial, squared_error, stated, n=range(1, 200), reach=(0, 1), **_NOISE)


@PAPER.states(
    "eq-4.4",
    "Eq. 4.4",
    "The loss 𝓛 bounds the squared error of the estimate, with probability 1 − δ.",
    corrected="nouri.lemma-16-corrected",
)
@PAPER.states(
    "lemma-16",
    "Lemma 16, Eq. 4.13",
    "With probability 1 − δ, the squared error is at most √(ln(2/δ)·Σk²/(2(Σk)²)) + C_T·mean‖s_i − s*‖².",
    corrected="nouri.lemma-16-corrected",
)
def _lemma_16(trial: Trial) -> Finding:
    return _on_a_cone(trial, "nouri.lemma-16")


@PAPER.states(
    "lemma-16-corrected",
    "Lemma 16",
    "The error is at most σ·√(Σk²/(Σk)²)·(√d + √(2·ln(1/δ))) + √(C_T·mean‖s_i − s*‖²).",
    "correction",
)
def _lemma_16_corrected(trial: Trial) -> Finding:
    return _on_a_cone(trial, "nouri.lemma-16-corrected")


@PAPER.states(
    "eq-4.15",
    "Eq. 4.15",
    "Hoeffding's bound holds for the squared norm of a mean of vectors in [0, 1]^d.",
    "proof step",
    "nouri.lemma-16-corrected",
)
def _hoeffding_for_a_norm(trial: Trial) -> Finding:
    stated = formula_of("hoeffding.radius")(n=1, delta=0.05)
    case = "For one sample of six fair coins, the squared error, which is sure,"
    return calculated([(case, float(((np.ones(6) - 0.5) ** 2).sum()), stated)])


@PAPER.states(
    "eq-4.18",
    "Eq. 4.18",
    "The squared error is at most the squared bias plus the squared noise.",
    "proof step",
    "nouri.lemma-16-corrected",
)
def _no_cross_term(trial: Trial) -> Finding:
    return inequality(trial, "(bias + noise)**2 <= bias**2 + noise**2", bias=(-1, 1), noise=(-1, 1))


def _l1_within(trial: Trial, entry: str) -> Finding:
    stated = formula_of(entry).substitute({"loss": "distance**2"})
    return inequality(trial, f"gaussian.l1 <= {stated}", distance=(0, 10), noise_sd=(0.001, 10))


@PAPER.states("eq-4.6", "Eq. 4.6", "Two Gaussians are at most √(‖μ̂ − μ‖²/λ) apart in L1.")
def _eq_4_6(trial: Trial) -> Finding:
    return _l1_within(trial, "nouri.eq-4.6")


@PAPER.states(
    "eq-4.7",
    "Eq. 4.7",
    "If 𝓛 bounds the squared distance between the means, λ·𝓛 bounds the L1 distance.",
    corrected="nouri.eq-4.6",
)
def _eq_4_7(trial: Trial) -> Finding:
    return _l1_within(trial, "nouri.eq-4.7")


@PAPER.states(
    "algorithm-5",
    "Algorithm 5",
    "CKWIK-KR is within the L1 accuracy that it states, with probability 1 − δ.",
    corrected="nouri.lemma-16-corrected",
)
def _algorithm_5(trial: Trial) -> Finding:
    def error_over_stated(rng: np.random.Generator, n: int, noise_sd: float, delta: float) -> float:
        learner = PrintedKernelRegression(
            Spec(dim=1, out_dim=1, n_actions=1, lipschitz=1.0, noise_sd=noise_sd)
        )
        for sample in rng.normal(0.5, noise_sd, n):
            learner.update([0.5], 0, [sample])
        estimate, stated = learner.predict(np.array([0.5]), 0, delta)
        return formula_of("gaussian.l1")(distance=abs(estimate[0] - 0.5), noise_sd=noise_sd) / stated

    return tail(trial, error_over_stated, 1, 4_000, n=range(1, 6), noise_sd=(0.01, 1), delta=0.05)


def _enough_neighbours(entry: str) -> Callable[..., Any]:
    def squared_error(
        rng: np.random.Generator, size: int, noise_sd: float, out_dim: int, eps: float, delta: float
    ) -> Any:
        n = formula_of(entry)(noise_sd=noise_sd, out_dim=out_dim, eps=eps, delta=delta)
        return _squared_error(rng, size, noise_sd / np.sqrt(n), out_dim, bias=np.sqrt(eps / 2))

    return squared_error


@PAPER.states("lemma-27", "Lemma 27", "Lemma 17, restated.", corrected="nouri.lemma-17-corrected")
@PAPER.states(
    "lemma-17",
    "Lemma 17",
    "With c₁ samples within a squared distance ε₁/(2·C_T), the squared "
    "error is at most ε₁ with probability 1 − δ.",
    corrected="nouri.lemma-17-corrected",
)
def _lemma_17(trial: Trial) -> Finding:
    return tail(trial, _enough_neighbours("nouri.lemma-17"), "eps", eps=(0.01, 1), **_NOISE)


@PAPER.states(
    "lemma-17-corrected",
    "Lemma 17",
    "The same, with a count that grows with σ²·(d + ln(1/δ))/ε₁.",
    "correction",
)
def _lemma_17_corrected(trial: Trial) -> Finding:
    return tail(trial, _enough_neighbours("nouri.lemma-17-corrected"), "eps", eps=(0.01, 1), **_NOISE)


@PAPER.states(
    "eq-4.29",
    "Eq. 4.29",
    "For independent outputs, the L1 errors of the outputs add up to a bound on the whole.",
)
def _product_laws(trial: Trial) -> Finding:
    def sides(instance: int, outputs: int, n_values: int) -> tuple[float, float]:
        truth, estimate = random_laws(np.random.default_rng(instance), n_values, 2, outputs)
        return np.abs(reduce(np.kron, truth) - reduce(np.kron, estimate)).sum(), np.abs(
            truth - estimate
        ).sum()

    return inequality(trial, sides, 2000, instance=SEEDS, outputs=range(1, 5), n_values=range(2, 5))


@PAPER.states(
    "eq-4.31",
    "Eq. 4.31",
    "If each of n squared errors is within its ε_i with probability 1 − δ/n, "
    "their sum is within Σε_i with probability 1 − δ.",
    "proof step",
)
def _union_over_outputs(trial: Trial) -> Finding:
    def summed_errors(rng: np.random.Generator, size: int, n: int, delta: float) -> Any:
        # The worst case: each error is at its ε_i = 1 or above, and no two are above together.
        failing = np.floor(rng.random(size) * n / delta)[:, None] == np.arange(n)
        return (1 + failing).sum(axis=1)

    return tail(trial, summed_errors, "n", n=range(1, 9), delta=(0.01, 0.5))
