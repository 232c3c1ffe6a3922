"""True theorems used outside their hypotheses, and what to use instead. No false one belongs to a paper."""

import math
from itertools import product
from typing import Any

import numpy as np
from scipy.special import bdtr

from kwikcheck.audit.instances import COIN_STEPS, TABLES, coin_escapes, l1_error
from kwikcheck.audit.methods import calculated, described, inequality, learner_runs, tail
from kwikcheck.audit.statement import Finding, Paper, Trial, Twin
from kwikcheck.audit.subjects import Frequencies
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.bounds.reading import parse_formula

PAPER = Paper("misuse", "")
_DELTA = 0.05
_NO_PAPER = "No paper's claim"
_UNSCALED_BAND = "norm_bound + noise_sd*sqrt(log_det_floored + 2*log(1/delta))"
_WITHOUT_THE_2 = "sqrt(variance*log(2/delta)/n) + 2*log(2/delta)/(3*n)"


def _at_every_count(radius: str) -> Finding:
    formula = parse_formula(radius)
    chance = coin_escapes(lambda n: formula(n=n, v=n / 4, rho=1, n_states=2, delta=_DELTA))
    return calculated(
        [(f"For a fair coin, the chance of a miss within {COIN_STEPS:,} tosses", chance, _DELTA)]
    )


@PAPER.states(
    "hoeffding-stopping",
    _NO_PAPER,
    "Hoeffding's radius holds at a count chosen from the samples.",
    "misuse",
    "misuse.stopping-corrected",
)
def _hoeffding(trial: Trial) -> Finding:
    return _at_every_count("hoeffding.radius")


@PAPER.states(
    "weissman-stopping",
    _NO_PAPER,
    "Weissman's radius holds at every count at once.",
    "misuse",
    "misuse.stopping-corrected",
)
def _weissman(trial: Trial) -> Finding:
    return _at_every_count("weissman.radius/2")


@PAPER.states(
    "stopping-corrected",
    "Hoeffding 1963, with a union bound",
    "The radius at δ/(n(n + 1)) holds at every count at once.",
    "correction",
    twin=Twin("no union over the counts", radius="hoeffding.radius"),
)
def _union(trial: Trial, radius: str = "hoeffding.uniform-radius") -> Finding:
    return _at_every_count(radius)


@PAPER.states(
    "stopping-mixture",
    "Howard, Ramdas, McAuliffe and Sekhon 2021",
    "The normal mixture, which is tighter, holds at every count at once.",
    "correction",
    twin=Twin("four fifths of the radius", radius="0.8*howard.normal-mixture/n"),
)
def _mixture(trial: Trial, radius: str = "howard.normal-mixture/n") -> Finding:
    return _at_every_count(radius)


def _band_misses(
    multiplier: str, norm_bound: float, noise_sd: float, lam: float, delta: float = _DELTA
) -> float:
    """The exact chance, after one Gaussian observation at a point where k = 1 and the truth is norm_bound."""
    log_det = math.log1p(1 / lam)
    gains = {
        "log_det": log_det,
        "information_gain": log_det / 2,
        "log_det_floored": math.log(1 + max(1, lam)),
    }
    width = parse_formula(multiplier)(norm_bound=norm_bound, noise_sd=noise_sd, lam=lam, delta=delta, **gains)
    reach = width * math.sqrt(
        lam * (1 + lam)
    )  # of the noise, about its value lam·norm_bound that makes no error
    return (
        sum(math.erfc((reach + side * lam * norm_bound) / (noise_sd * math.sqrt(2))) for side in (-1, 1)) / 2
    )


def _band(multiplier: str, norm_bound: float, noise_sd: float, lam: float) -> Finding:
    case = f"After one sample, with B = {norm_bound}, R = {noise_sd} and λ = {lam:g}, the chance of a miss"
    return calculated([(case, _band_misses(multiplier, norm_bound, noise_sd, lam), _DELTA)])


@PAPER.states(
    "gp-two-deviations",
    _NO_PAPER,
    "Two posterior deviations of a Gaussian process cover any function of bounded norm, 95% of the time.",
    "misuse",
    "misuse.gp-corrected",
)
def _two_deviations(trial: Trial) -> Finding:
    return _band("2", norm_bound=30, noise_sd=0.1, lam=0.01)


@PAPER.states(
    "gp-small-regulariser",
    _NO_PAPER,
    "A band of B + R·√(2(γ + 1 + ln(1/δ))) deviations, for the information gain γ, covers the truth with "
    "a regulariser far below 1.",
    "misuse",
    "misuse.gp-corrected",
)
def _small_regulariser(trial: Trial) -> Finding:
    return _band("chowdhury-gopalan.multiplier", norm_bound=1, noise_sd=1, lam=1e-4)


@PAPER.states(
    "gp-uncorrected-band",
    _NO_PAPER,
    "B + R·√(ln det(K + max(1, λ)·I) − 2·ln δ) deviations cover the truth, for any regulariser λ.",
    "misuse",
    "misuse.gp-corrected",
)
def _uncorrected(trial: Trial) -> Finding:
    return _band(_UNSCALED_BAND, norm_bound=1, noise_sd=1, lam=1e-4)


@PAPER.states(
    "gp-corrected",
    "Abbasi-Yadkori, Pál and Szepesvári 2011, in kernel form",
    "B + (R/√λ)·√(ln det(I + K/λ) + 2·ln(1/δ)) deviations cover the truth.",
    "correction",
    twin=Twin("no factor 1/√λ", multiplier=_UNSCALED_BAND),
)
def _corrected(trial: Trial, multiplier: str = "fiedler.multiplier") -> Finding:
    def sides(norm_bound: float, noise_sd: float, lam: float, delta: float) -> tuple[float, float]:
        return _band_misses(multiplier, norm_bound, noise_sd, lam, delta) / delta, 1

    return inequality(
        trial, sides, norm_bound=(0.01, 30), noise_sd=(0.001, 10), lam=(1e-6, 100), delta=(1e-6, 0.9)
    )


@PAPER.states(
    "threshold-adaptive",
    _NO_PAPER,
    "The visits that make one pair (ε, δ)-close still serve when the query is chosen after the samples "
    "are seen.",
    "misuse",
    "nouri.observation-8",
)
def _adaptive_query(trial: Trial) -> Finding:
    eps, delta = 0.99, 0.3
    samples = int(formula_of("weissman.samples")(n_states=2, eps=eps, delta=delta))
    return learner_runs(
        trial,
        Frequencies,
        budget=150_000,
        params={"samples": samples},
        family="tabular",
        metric="l1",
        protocol="kwik",
        inputs="adaptive",
        delta=delta,
        settings={"n_states": 2, "n_actions": 12, "eps": eps, "steps": 120},
    )


@PAPER.states(
    "dimension-free-l1",
    _NO_PAPER,
    "The L1 error of an empirical law is at most √(2·ln(1/δ)/n), for any number of outcomes.",
    "misuse",
    "published.weissman",
)
def _dimension_free(trial: Trial) -> Finding:
    return described("The law is uniform.", tail(trial, l1_error, "sqrt(2*log(1/delta)/n)", **TABLES))


def _dirichlet(trial: Trial, chosen_after: bool) -> Finding:
    def deviation(rng: np.random.Generator, size: int, n_states: int, visits: int) -> Any:
        """Of a posterior sample's expected value, for values in {0, 1}."""
        gaps = rng.dirichlet(np.full(n_states, visits), size) - 1 / n_states
        return (gaps * (gaps > 0 if chosen_after else np.arange(n_states) % 2)).sum(axis=1)

    threshold = "2*sqrt(2*log(2/delta)/max(visits*n_states - 2, 1))"
    return tail(
        trial, deviation, threshold, 20_000, n_states=range(2, 501), visits=range(1, 11), delta=(0.05, 0.5)
    )


@PAPER.states(
    "dirichlet-deviation",
    _NO_PAPER,
    "After n samples, a Dirichlet draw moves the mean of values in [0, H] by at most 2H·√(2·ln(2/δ)/(n − "
    "2)), even if the values depend on the draw.",
    "misuse",
    "misuse.dirichlet-deviation-corrected",
)
def _values_chosen_after(trial: Trial) -> Finding:
    return _dirichlet(trial, chosen_after=True)


@PAPER.states(
    "dirichlet-deviation-corrected",
    "Concentration of a Dirichlet law",
    "The same, for values fixed in advance.",
    "correction",
    twin=Twin("values chosen after the draw", chosen_after=True),
)
def _values_fixed(trial: Trial, chosen_after: bool = False) -> Finding:
    return _dirichlet(trial, chosen_after)


def _binomial_misses(radius: str) -> Finding:
    formula, cases = parse_formula(radius), []
    for n, p, delta in product((10, 100, 10_000), (0.02, 0.2, 0.5), (0.1, 0.01)):
        reach = n * formula(n=n, variance=p * (1 - p), delta=delta)
        lowest, highest = math.ceil(n * p - reach), min(math.floor(n * p + reach), n)
        chance = 1 - bdtr(highest, n, p) + (bdtr(lowest - 1, n, p) if lowest > 0 else 0)
        cases.append((f"At p = {p} and n = {n:,}, the chance of a miss", chance, delta))
    return calculated(cases)


@PAPER.states(
    "bernstein-without-2",
    _NO_PAPER,
    "A frequency is within √(p(1 − p)·L/n) + 2L/(3n) of p, for L = ln(2/δ).",
    "misuse",
    "misuse.bernstein-corrected",
)
def _without_the_two(trial: Trial) -> Finding:
    return _binomial_misses(_WITHOUT_THE_2)


@PAPER.states(
    "bernstein-corrected",
    "Bernstein's inequality",
    "The same, with 2·p(1 − p) under the root.",
    "correction",
    twin=Twin("no 2 under the root", radius=_WITHOUT_THE_2),
)
def _bernstein(trial: Trial, radius: str = "bernstein.radius") -> Finding:
    return _binomial_misses(radius)
