"""Eluder dimensions, confidence sets and their widths, in the poster and the paper behind it."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from kwikcheck.audit.classes import DOUBLINGS, dimension, doubling_inputs, widths
from kwikcheck.audit.methods import SEEDS, calculated, fitted, inequality, tail
from kwikcheck.audit.statement import Finding, Paper, Trial
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.bounds.dimension.covering import covering_number
from kwikcheck.bounds.dimension.parametric import IDENTITY, Construction, linear_sequence, quadratic_sequence
from kwikcheck.bounds.dimension.witness import Step, Witness, is_independent
from kwikcheck.checks.engine.betting import Floats

PAPER = Paper("osband", "Osband and Van Roy 2014")
_RUNS: dict[str, Any] = {
    "instance": SEEDS,
    "beta": (0.001, 4),
    "horizon": range(1, 30),
    "episodes": range(1, 30),
}
_STEEP = {
    "dim": 1,
    "out_dim": 1,
    "norm_bound": 1,
    "feature_bound": 1,
    "eps": 1,
    "slope_low": 2.0 ** (DOUBLINGS + 1),
    "slope_high": 1.01 * 2 ** (DOUBLINGS + 1),
}
_STEEP_CASE = "For the link g(z) = 2²¹·z on inputs 2⁻²⁰, …, 1/2"


def _random_class(instance: int) -> Floats:
    rng = np.random.default_rng(instance)
    return rng.uniform(-1, 1, rng.integers((2, 1), (7, 6))).round(rng.integers(3))


@PAPER.states(
    "proposition-1",
    "Proposition 1",
    "The eluder dimension is at most the number of inputs, as no input is independent of itself.",
)
def _finite_inputs(trial: Trial) -> Finding:
    def sides(instance: int, eps: float) -> tuple[float, float]:
        table = _random_class(instance)[:, :, None]
        pairs = list(product(range(len(table)), repeat=2))
        repeats = (
            Witness([Step(0, *first), Step(0, *second)], eps)
            for first, second in product(pairs[:8], repeat=2)
        )
        return sum(is_independent(table, witness) for witness in repeats), 0

    return inequality(trial, sides, 60, instance=SEEDS, eps=(0.01, 2))


def _witnessed(entry: str, sequence: Callable[..., Construction]) -> Finding:
    cases = []
    for dim, feature_bound, eps in product((1, 2, 4), (1, 30), (1, 0.01, 1e-4)):
        built = sequence(dim, 1, feature_bound, eps)
        length = len(built.witness.steps) * is_independent(built.values, built.witness)
        allowed = formula_of(entry)(dim=dim, out_dim=1, norm_bound=1, feature_bound=feature_bound, eps=eps)
        cases.append(
            (
                f"at d = {dim}, C_φ = {feature_bound} and ε = {eps:g}, the length of a verified sequence",
                length,
                allowed,
            )
        )
    return calculated(cases)


@PAPER.states(
    "proposition-2",
    "Proposition 2",
    "Linear functions have an eluder dimension of at most p(4n − 1)·e/(e "
    "− 1)·ln((1 + (2·C_φ·C_θ/ε)²)(4n − 1)) + 1.",
)
def _linear(trial: Trial) -> Finding:
    return _witnessed("osband.eluder-linear", partial(linear_sequence, link=IDENTITY))


@PAPER.states(
    "proposition-3",
    "Proposition 3",
    "Quadratic forms have an eluder dimension of at most p(4p − 1)·e/(e − "
    "1)·ln((1 + (2p·C_φ²·C_θ/ε)²)(4p − 1)) + 1.",
)
def _quadratic(trial: Trial) -> Finding:
    return _witnessed("osband.eluder-quadratic", quadratic_sequence)


@PAPER.states(
    "linear-order", "poster, examples", "Linear functions have an eluder dimension of O(np·ln(1/ε))."
)
def _linear_order(trial: Trial) -> Finding:
    settings = list(product((1, 2, 4), (1e-2, 1e-4, 1e-8)))
    lengths = [len(linear_sequence(dim, 1, 1, eps, IDENTITY).witness.steps) for dim, eps in settings]
    return fitted(
        "The longest sequence built", "d·ln(1/ε)", [dim * -np.log(eps) for dim, eps in settings], lengths, 1
    )


@PAPER.states(
    "kolmogorov-dimension",
    "poster, examples",
    "Covers of a square grow no faster than 1/α², as its Kolmogorov dimension is 2.",
)
def _plane(trial: Trial) -> Finding:
    points = np.random.default_rng(trial.seed).random((2000, 1, 2))
    scales = [5.0, 7, 10, 14, 20]
    return fitted(
        "A cover of 2,000 points of a square",
        "1/α",
        scales,
        [covering_number(points, 1 / it)[1] for it in scales],
        2,
    )


@PAPER.states(
    "proposition-4",
    "Proposition 4",
    "The eluder dimension of generalised linear functions depends on "
    "the link's slopes through their ratio only.",
    corrected="osband.proposition-4-corrected",
)
def _generalised(trial: Trial) -> Finding:
    return doubling_inputs(_STEEP_CASE, formula_of("osband.eluder-glm")(**_STEEP))


@PAPER.states(
    "proposition-4-corrected",
    "Proposition 4",
    "The same, with the largest slope inside the logarithm.",
    "correction",
)
def _generalised_corrected(trial: Trial) -> Finding:
    return doubling_inputs(_STEEP_CASE, formula_of("eluder.glm")(**_STEEP))


def _least_squares_error(rng: np.random.Generator, size: int, out_dim: int, steps: int, alpha: float) -> Any:
    """The class is 0, the truth, and every function within alpha of a unit vector v. Each input is new."""
    along, across = rng.normal(size=(size, steps - 1)), rng.chisquare(out_dim - 1, (size, steps - 1))
    to_v = np.sqrt((along - 1) ** 2 + across)
    reach = np.minimum(alpha, to_v)
    near_v_fits_better = ((to_v - reach) ** 2).sum(axis=1) < (along**2 + across).sum(axis=1)
    return near_v_fits_better * (1 + 2 * reach * (along - 1) / to_v + reach**2).sum(axis=1)


def _coverage(trial: Trial, entry: str) -> Finding:
    radius = formula_of(entry).substitute(
        {"noise_sd": 1, "log_covering": "log(2)", "mean_bound": "1 + alpha", "delta": "delta/2"}
    )
    return tail(
        trial,
        _least_squares_error,
        radius,
        40_000,
        out_dim=range(2, 40_001),
        steps=range(20, 301),
        alpha=(0.005, 0.05),
        delta=0.1,
    )


@PAPER.states(
    "proposition-5",
    "Proposition 5",
    "The truth is within β* of the least-squares estimate, whatever the dimension of the outputs.",
    corrected="osband.proposition-5-corrected",
)
def _confidence_sets(trial: Trial) -> Finding:
    return _coverage(trial, "osband.beta")


@PAPER.states(
    "proposition-5-corrected",
    "Proposition 5",
    "The same, with the norm of the noise bounded in d dimensions.",
    "correction",
)
def _confidence_sets_corrected(trial: Trial) -> Finding:
    return _coverage(trial, "osband.beta-corrected")


@PAPER.states("lemma-1", "Lemma 1", "At most (4β/ε² + τ)·d_E steps have a width above ε.")
def _wide_steps(trial: Trial) -> Finding:
    def sides(instance: int, beta: float, horizon: int, episodes: int, eps: float) -> tuple[float, float]:
        table = _random_class(instance)
        allowed = formula_of("osband.width-count")(
            beta=beta, eps=eps, horizon=horizon, eluder_dim=dimension(table, eps)
        )
        return (widths(table, beta, horizon, episodes) > eps * (1 + 1e-9)).sum(), allowed

    return inequality(trial, sides, eps=(0.05, 2), **_RUNS)


@PAPER.states(
    "proposition-6",
    "Proposition 6",
    "If ‖f‖ ≤ C, the widths sum to at most 1 + τ·C·d_E + 4√(β·d_E·T).",
    corrected="osband.proposition-6-corrected",
)
def _proposition_6(trial: Trial) -> Finding:
    table = np.array([[1.0], [-1.0]])
    allowed = formula_of("osband.width-sum")(
        beta=1, horizon=100, steps=100, mean_bound=1, eluder_dim=dimension(table, 0.01)
    )
    return calculated(
        [
            (
                "For the constants ±1 over one episode of 100 steps, with β = 1, the sum",
                widths(table, 1, 100, 1).sum(),
                allowed,
            )
        ]
    )


@PAPER.states(
    "proposition-6-corrected", "Proposition 6", "The same, with the class's diameter for C.", "correction"
)
def _proposition_6_corrected(trial: Trial) -> Finding:
    def sides(instance: int, beta: float, horizon: int, episodes: int) -> tuple[float, float]:
        table, steps = _random_class(instance), horizon * episodes
        sizes = {"eluder_dim": dimension(table, 1 / steps), "class_diameter": np.ptp(table, axis=0).max()}
        allowed = formula_of("osband.width-sum-corrected")(beta=beta, horizon=horizon, steps=steps, **sizes)
        return widths(table, beta, horizon, episodes).sum(), allowed

    return inequality(trial, sides, **_RUNS)
