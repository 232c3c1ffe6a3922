"""Metric learning and uncertainty trees: chapters 5 and 6 of the dissertation."""

from typing import Any

import numpy as np

from kwikcheck.audit.methods import SEEDS, defined, inequality, tail
from kwikcheck.audit.statement import Finding, Paper, Trial
from kwikcheck.learners.metric_learning import leave_one_out_loss

PAPER = Paper("nouri", "Nouri 2011")


def _gradient_gap(instance: int, n: int, dim: int, width: float) -> tuple[float, float]:
    """How far Eq. 5.5 is from central differences along one direction, and what rounding allows."""
    rng = np.random.default_rng(instance)
    x, y = rng.random((n, dim)), rng.random(n)
    matrix, direction = rng.normal(size=(2, dim, dim))
    gaps = x[:, None] - x
    kernel = np.exp(-((gaps @ matrix.T) ** 2).sum(axis=2) / width**2) * (1 - np.eye(n))
    weights = kernel / kernel.sum(axis=1, keepdims=True)
    estimates = weights @ y
    factors = (estimates - y)[:, None] * (estimates[:, None] - y) * weights
    printed = float((4 * matrix @ np.einsum("ij,ijk,ijl->kl", factors, gaps, gaps) * direction).sum())
    above, below = (
        leave_one_out_loss((matrix + step * direction) / width, x, y[:, None])[0] for step in (1e-5, -1e-5)
    )
    return abs(printed - (above - below) / 2e-5), 1e-5 * (1 + abs(printed))


@PAPER.states(
    "proposition-20",
    "Proposition 20",
    "At kernel width 1, Eq. 5.5 is the gradient of the leave-one-out loss.",
)
def _gradient(trial: Trial) -> Finding:
    return inequality(trial, _gradient_gap, 300, instance=SEEDS, n=range(3, 12), dim=range(1, 4), width=1)


@PAPER.states(
    "proposition-20-any-width",
    "Proposition 20",
    "The same at any width σ of Eq. 5.2, with no factor 1/σ².",
    "misprint",
    "nouri.proposition-20",
)
def _gradient_at_any_width(trial: Trial) -> Finding:
    return inequality(
        trial, _gradient_gap, 100, instance=SEEDS, n=range(3, 12), dim=range(1, 4), width=(0.5, 2)
    )


@PAPER.states(
    "eq-6.2", "Eq. 6.2", "In a cell of squared diameter ε, the squared bias of the average is at most ε·C_T."
)
def _cell_bias(trial: Trial) -> Finding:
    def sides(instance: int, n: int, dim: int) -> tuple[float, float]:
        distances = np.linalg.norm(np.random.default_rng(instance).random((n, dim)) ** 0.05, axis=1)
        return distances.mean() ** 2, dim  # a cone of slope 1, from a corner of the unit cube

    return inequality(trial, sides, instance=SEEDS, n=range(1, 20), dim=range(1, 7))


def _coins(rng: np.random.Generator, size: int, n: int, out_dim: int) -> Any:
    return ((rng.binomial(n, 0.5, (size, out_dim)) / n - 0.5) ** 2).sum(axis=1)


def _cell_average(trial: Trial, entry: str, out_dim: Any) -> Finding:
    return tail(
        trial,
        _coins,
        entry,
        1_000_000,
        n=range(1, 200),
        out_dim=out_dim,
        delta=(0.0005, 0.5),
        square_diameter=0,
        lipschitz=1,
    )


@PAPER.states(
    "eq-6.3",
    "Eq. 6.3",
    "With probability 1 − δ, the squared error of a cell's average is at most √(ln(2/δ)/(2c²)) + ε·C_T.",
    corrected="nouri.eq-6.3-corrected",
)
def _eq_6_3(trial: Trial) -> Finding:
    return _cell_average(trial, "nouri.eq-6.3", out_dim=1)


@PAPER.states(
    "eq-6.3-corrected", "Eq. 6.3", "The error is at most √(d·ln(2d/δ)/(2c)) + √(ε·C_T).", "correction"
)
def _eq_6_3_corrected(trial: Trial) -> Finding:
    return _cell_average(trial, "nouri.eq-6.3-corrected", out_dim=range(1, 7))


@PAPER.states(
    "eq-6.4", "Eq. 6.4", "The normalising size of a tree is defined from the first sample on.", "misprint"
)
def _normalising_size(trial: Trial) -> Finding:
    return defined("1/floor((n*dim/nu)**(1/dim))", ({"n": n, "dim": 2, "nu": 10} for n in range(1, 20)))


@PAPER.states(
    "eq-6.6", "Eq. 6.6", "The bonus of a leaf is defined for every action, tried or not.", "misprint"
)
def _leaf_bonus(trial: Trial) -> Finding:
    return defined("sqrt(log(n)/n_a)", ({"n": 5, "n_a": tried} for tried in range(6)))
