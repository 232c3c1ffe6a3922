"""Metric learning and uncertainty trees: chapters 5 and 6 of the dissertation."""

from typing import Any

import numpy as np

from kwikcheck.audit.methods import SEEDS, described, inequality, tail
from kwikcheck.audit.statement import Finding, Paper, Trial, Twin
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
    "With the kernel exp(−d²) of Eq. 5.7, whose width is absorbed in A, Eq. 5.5 is the gradient of the "
    "leave-one-out loss.",
    twin=Twin("a kernel of width 2, with no factor 1/σ²", width=2),
)
def _gradient(trial: Trial, width: float = 1) -> Finding:
    return inequality(trial, _gradient_gap, 300, instance=SEEDS, n=range(3, 12), dim=range(1, 4), width=width)


@PAPER.states(
    "eq-6.2",
    "Eq. 6.2",
    "In a cell of squared diameter ε, the squared bias of the average is at most ε·C_T.",
    twin=Twin("ε²·C_T", power=2),
)
def _cell_bias(trial: Trial, power: int = 1) -> Finding:
    def sides(instance: int, n: int, dim: int, eps: float, c_t: float) -> tuple[float, float]:
        rng = np.random.default_rng(instance)
        query, *points = rng.beta(0.3, 0.3, (n + 1, dim)) * np.sqrt(eps / dim)  # mostly near the corners
        linear = rng.normal(size=(dim, dim))
        linear *= np.sqrt(c_t) / np.linalg.norm(linear, 2)
        return ((linear @ (np.mean(points, axis=0) - query)) ** 2).sum(), eps**power * c_t

    return inequality(
        trial, sides, instance=SEEDS, n=range(1, 20), dim=range(1, 7), eps=(0.01, 1), c_t=(0.1, 10)
    )


def _coins(rng: np.random.Generator, size: int, n: int, out_dim: int) -> Any:
    return ((rng.binomial(n, 0.5, (size, out_dim)) / n - 0.5) ** 2).sum(axis=1)


def _cell_average(trial: Trial, entry: str, out_dim: Any) -> Finding:
    found = tail(
        trial,
        _coins,
        entry,
        1_000_000,
        n=range(1, 200),
        out_dim=out_dim,
        delta=(0.0005, 0.5),
        square_diameter=1e-6,
        lipschitz=1,
    )
    return described("Throughout a small cell, each coordinate of the next state is a fair coin.", found)


@PAPER.states(
    "eq-6.3",
    "Eq. 6.3",
    "For a parametric transition law with Lipschitz constant C_T, with probability 1 − δ the squared "
    "error of the average of c samples in a cell of size ε is at most √(ln(2/δ)/(2c²)) + ε·C_T.",
    corrected="nouri.eq-6.3-corrected",
)
def _eq_6_3(trial: Trial) -> Finding:
    return _cell_average(trial, "nouri.eq-6.3", out_dim=1)


@PAPER.states(
    "eq-6.3-corrected",
    "Eq. 6.3",
    "The error is at most √(d·ln(2d/δ)/(2c)) + √(ε·C_T).",
    "correction",
    twin=Twin("the printed bound", entry="nouri.eq-6.3"),
)
def _eq_6_3_corrected(trial: Trial, entry: str = "nouri.eq-6.3-corrected") -> Finding:
    return _cell_average(trial, entry, out_dim=range(1, 7))
