"""True theorems used outside their hypotheses, as is often done, and what to use instead."""

import math

from kwikcheck.audit.instances import COIN_STEPS, coin_escapes
from kwikcheck.audit.methods import calculated, inequality
from kwikcheck.audit.statement import Finding, Paper, Trial
from kwikcheck.bounds.reading import parse_formula

PAPER = Paper("misuse", "")
_DELTA = 0.05


def _at_every_count(radius: str) -> Finding:
    formula = parse_formula(radius)
    chance = coin_escapes(lambda n: formula(n=n, v=n / 4, rho=1, n_states=2, delta=_DELTA))
    return calculated(
        [(f"For a fair coin, the chance of a miss within {COIN_STEPS:,} tosses", chance, _DELTA)]
    )


@PAPER.states(
    "hoeffding-stopping",
    "Common practice",
    "Hoeffding's radius holds at a count chosen from the samples.",
    "misuse",
    "misuse.stopping-corrected",
)
def _hoeffding(trial: Trial) -> Finding:
    return _at_every_count("hoeffding.radius")


@PAPER.states(
    "weissman-stopping",
    "Common practice",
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
)
def _union(trial: Trial) -> Finding:
    return _at_every_count("hoeffding.uniform-radius")


@PAPER.states(
    "stopping-mixture",
    "Howard, Ramdas, McAuliffe and Sekhon 2021",
    "So does the normal mixture, which is tighter.",
    "correction",
)
def _mixture(trial: Trial) -> Finding:
    return _at_every_count("howard.normal-mixture/n")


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
    "Common practice; see Fiedler et al. 2024",
    "Two posterior deviations of a Gaussian process cover any function of bounded norm, 95% of the time.",
    "misuse",
    "misuse.gp-corrected",
)
def _two_deviations(trial: Trial) -> Finding:
    return _band("2", norm_bound=30, noise_sd=0.1, lam=0.01)


@PAPER.states(
    "gp-small-regulariser",
    "Chowdhury and Gopalan 2017, Theorem 2, outside its hypothesis",
    "Their band holds with the regulariser far below 1.",
    "misuse",
    "misuse.gp-corrected",
)
def _small_regulariser(trial: Trial) -> Finding:
    return _band("chowdhury-gopalan.multiplier", norm_bound=1, noise_sd=1, lam=1e-4)


@PAPER.states(
    "gp-uncorrected-band",
    "Fiedler, Scherer and Trimpe 2021, before their correction, in a form not checked against the paper",
    "B + R·√(ln det(K + max(1, λ)·I) − 2·ln δ) deviations cover the truth.",
    "misuse",
    "misuse.gp-corrected",
)
def _uncorrected(trial: Trial) -> Finding:
    return _band("fiedler.multiplier-2021", norm_bound=1, noise_sd=1, lam=1e-4)


@PAPER.states(
    "gp-corrected",
    "Abbasi-Yadkori, Pál and Szepesvári 2011, in kernel form",
    "B + (R/√λ)·√(ln det(I + K/λ) + 2·ln(1/δ)) deviations cover the truth.",
    "correction",
)
def _corrected(trial: Trial) -> Finding:
    def sides(norm_bound: float, noise_sd: float, lam: float, delta: float) -> tuple[float, float]:
        return _band_misses("fiedler.multiplier", norm_bound, noise_sd, lam, delta) / delta, 1

    return inequality(
        trial, sides, norm_bound=(0.01, 30), noise_sd=(0.001, 10), lam=(1e-6, 100), delta=(1e-6, 0.9)
    )
