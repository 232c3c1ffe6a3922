"""How many samples kernel regression needs: Theorem 18, what inherits it, and appendix A.2."""

import math
from bisect import bisect_left

import numpy as np

from kwikcheck.audit.instances import catalogued
from kwikcheck.audit.methods import (
    algebra,
    calculated,
    exponent,
    fitted,
    identity,
    never_negative,
    same_order,
    untestable,
)
from kwikcheck.audit.statement import Finding, Paper, Trial
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.bounds.formula import as_formula

PAPER = Paper("nouri", "Nouri 2011")
_SIZES = {
    "eps": 0.1,
    "delta": 0.05,
    "gamma": 0.9,
    "n_actions": 2,
    "dim": 2,
    "max_parents": 1,
    "noise_sd": 1,
    "lipschitz": 1,
}
_A_20 = "x/(x + f)**2 + (f/(x + f))**2"
_A_21 = "1/x + (3/x)**2"


def _on_one_input(entry: str, outputs: int) -> Finding:
    """The steps at which Algorithm 5 states eps or more, with λ = 1, when one input is repeated."""

    def stated(n: int) -> float:
        loss = formula_of("nouri.eq-4.4")(
            weight_squares=1 / n, mean_square_distance=0, lipschitz=1, delta=0.05 / outputs
        )
        return outputs * formula_of("nouri.eq-4.7")(loss=loss, noise_sd=1)

    def uncertain_steps(scale: float) -> int:
        return bisect_left(range(1, 10**14), True, key=lambda n: stated(n) < 1 / scale)

    scales = [10.0**k for k in range(1, 6)]
    counts = list(map(uncertain_steps, scales))
    claimed = exponent(catalogued(entry), "eps", **_SIZES)
    return fitted(
        "In two dimensions, on one repeated input, the count of uncertain steps",
        "1/eps",
        scales,
        counts,
        claimed,
    )


@PAPER.states("eq-4.21", "Eq. 4.21", "The bound of Theorem 18.", corrected="nouri.theorem-18-corrected")
@PAPER.states(
    "theorem-18",
    "Theorem 18",
    "CKWIK-KR states more than ε at O(√ln(1/δ)·A·(d/ε)^(d/2)) steps.",
    corrected="nouri.theorem-18-corrected",
)
def _theorem_18(trial: Trial) -> Finding:
    return _on_one_input("nouri.theorem-18", outputs=1)


@PAPER.states(
    "theorem-18-corrected",
    "Theorem 18",
    "A valid kernel regression states more than ε at Õ(ε^−(d+2)) steps.",
    "correction",
)
def _theorem_18_corrected(trial: Trial) -> Finding:
    return same_order(
        "the bound of the learner ckwik-kr",
        catalogued("ckwik-kr.mistakes"),
        catalogued("nouri.theorem-18-corrected"),
        ("eps", "n_actions"),
        **_SIZES,
    )


@PAPER.states(
    "eq-4.22",
    "Eq. 4.22",
    "A grid of h = √(2·d·C_T/(λε²)) cells a side has cells of squared diameter λε²/(2·C_T).",
    "proof step",
)
def _cell_diameter(trial: Trial) -> Finding:
    return identity(algebra("dim/h**2", h="sqrt(2*dim*C_T/(lam*eps**2))"), algebra("lam*eps**2/(2*C_T)"))


@PAPER.states(
    "eq-4.23",
    "Eq. 4.23",
    "c₁ times the number of cells is O(√ln(1/δ)·(d/ε²)^(d/2)).",
    "proof step",
    "nouri.theorem-18-corrected",
)
def _cells_times_samples(trial: Trial) -> Finding:
    product = as_formula("c_1*(2*dim/eps**2)**(dim/2)").substitute({"c_1": catalogued("nouri.lemma-17")})
    return same_order(
        "that product in two dimensions",
        product,
        as_formula("sqrt(log(1/delta))*(dim/eps**2)**(dim/2)"),
        ("eps",),
        **_SIZES,
    )


def _composes_to(entry: str, theorem: str, learner: str) -> Finding:
    composed = catalogued(theorem, B=learner)
    return same_order(
        f"{learner} put into {theorem}", composed, catalogued(entry), ("eps", "gamma"), **_SIZES
    )


@PAPER.states(
    "eq-4.25",
    "Eq. 4.25",
    "Theorems 14 and 18 give CF-Rmax O(√ln(1/δ)·A·(V_max·d/(ε(1 − γ)))^(d/2)) mistakes.",
    corrected="nouri.eq-4.25-corrected",
)
def _cf_rmax(trial: Trial) -> Finding:
    return _composes_to("nouri.eq-4.25", "nouri.theorem-14", "nouri.theorem-18")


@PAPER.states(
    "eq-4.25-corrected",
    "Eq. 4.25",
    "The corrected CF-Rmax makes Õ((V_max/(ε(1 − γ)))^(d+3)) mistakes.",
    "correction",
)
def _cf_rmax_corrected(trial: Trial) -> Finding:
    return _composes_to("nouri.eq-4.25-corrected", "ckwik-rmax.pac-mdp", "ckwik-kr.mistakes")


@PAPER.states(
    "proposition-19",
    "Proposition 19",
    "With k parents at most, CKWIK-FKR states more than ε at O(ε^(−k/2)) steps.",
    corrected="nouri.proposition-19-corrected",
)
def _proposition_19(trial: Trial) -> Finding:
    return _on_one_input("nouri.proposition-19", outputs=2)


@PAPER.states(
    "proposition-19-corrected",
    "Proposition 19",
    "A valid factored regression states more than ε at Õ(ε^−(k+2)) steps.",
    "correction",
)
def _proposition_19_corrected(trial: Trial) -> Finding:
    return same_order(
        "the bound of the learner ckwik-fkr",
        catalogued("ckwik-fkr.mistakes"),
        catalogued("nouri.proposition-19-corrected"),
        ("eps", "n_actions"),
        **_SIZES,
    )


@PAPER.states(
    "ff-rmax",
    "section 4.2.4",
    "Theorem 14 and Proposition 19 give FF-Rmax O((V_max·d²/(ε(1 − γ)))^(k/2)) mistakes.",
    corrected="nouri.ff-rmax-corrected",
)
def _ff_rmax(trial: Trial) -> Finding:
    return _composes_to("nouri.ff-rmax", "nouri.theorem-14", "nouri.proposition-19")


@PAPER.states(
    "ff-rmax-corrected",
    "section 4.2.4",
    "The corrected FF-Rmax makes Õ((d·V_max/(ε(1 − γ)))^(k+3)) mistakes.",
    "correction",
)
def _ff_rmax_corrected(trial: Trial) -> Finding:
    return _composes_to("nouri.ff-rmax-corrected", "ckwik-rmax.pac-mdp", "ckwik-fkr.mistakes")


@PAPER.states("planning-lower-bound", "section 4.2", "Any planner needs Ω(ε^−d) samples of a continuous MDP.")
def _planning(trial: Trial) -> Finding:
    return untestable(
        "It is a lower bound over all planners, cited from Chow and "
        "Tsitsiklis 1989; no run of one can break it."
    )


@PAPER.states(
    "eq-a.10",
    "Eq. A.10",
    "Neighbours within a squared distance ε₁/(2·C_T) add at most ε₁/2 to the loss.",
    "proof step",
)
def _bias_term(trial: Trial) -> Finding:
    inside = {"mean_square_distance": "eps/(2*lipschitz**2)/(1 + t)", "weight_squares": 0}
    return never_negative(algebra("eps/2 - nouri.eq-4.4", **inside))


def _weight_squares(n: int, at_centre: int) -> float:
    """The others are on the border of the ball, where the kernel is a factor e lower."""
    weights = np.where(np.arange(n) < at_centre, math.e, 1.0)
    return float(weights @ weights / weights.sum() ** 2)


@PAPER.states(
    "eq-a.11",
    "after Eq. A.11",
    "Σk_i² is largest with one point at the centre and the rest on the border.",
    "proof step",
    "nouri.eq-a.11-corrected",
)
def _maximiser(trial: Trial) -> Finding:
    return calculated(
        (f"With {k} of 100 points at the centre, Σk_i²", _weight_squares(100, k), _weight_squares(100, 1))
        for k in range(101)
    )


@PAPER.states(
    "eq-a.11-corrected",
    "after Eq. A.11",
    "Σk_i² is at most (1 + e)²/(4e·c), by Kantorovich's inequality.",
    "correction",
)
def _kantorovich(trial: Trial) -> Finding:
    most = (1 + math.e) ** 2 / (4 * math.e)
    return calculated(
        (f"With {k} of {n} points at the centre, Σk_i²", _weight_squares(n, k), most / n)
        for n in range(1, 101)
        for k in range(n + 1)
    )


@PAPER.states(
    "eq-a.17-to-a.21",
    "Eqs. A.17 to A.21",
    "For any c points in the ball, Σk_i² ≤ 1/(c − 1) + 9/(c − 1)².",
    "proof step",
    "nouri.eq-a.11-corrected",
)
def _chain(trial: Trial) -> Finding:
    most = as_formula(_A_21)(x=99)
    return calculated(
        (f"With {k} of 100 points at the centre, Σk_i²", _weight_squares(100, k), most) for k in range(101)
    )


@PAPER.states(
    "eq-a.12-to-a.16", "Eqs. A.12 to A.16", "A border point has the weight 1/(c − 1 + f).", "proof step"
)
def _border_weight(trial: Trial) -> Finding:
    return identity(algebra("(1/f)/(x/f + 1)"), algebra("1/(x + f)"))


@PAPER.states(
    "eq-a.18-to-a.20",
    "Eqs. A.18 to A.20",
    "With one point at the centre, Σk_i² = x/(x + f)² + (f/(x + f))², where x = c − 1.",
    "proof step",
)
def _one_at_the_centre(trial: Trial) -> Finding:
    return identity(algebra("x*w**2 + (1 - x*w)**2", w="1/(x + f)"), algebra(_A_20))


@PAPER.states(
    "eq-a.20-to-a.21", "Eqs. A.20 to A.21", "For f ≤ 3, that sum is at most 1/x + (3/x)².", "proof step"
)
def _relaxation(trial: Trial) -> Finding:
    return never_negative(algebra(f"{_A_21} - ({_A_20})", f="3/(1 + t)"))


@PAPER.states(
    "eq-a.22-to-a.23",
    "Eqs. A.22 to A.23",
    "At the c₁ of Lemma 17, the squared noise term is (ε₁/2)².",
    "proof step",
)
def _at_the_threshold(trial: Trial) -> Finding:
    return identity(algebra(f"L/2*({_A_21})", x="18/(sqrt(18*eps**2/L + 1) - 1)"), algebra("(eps/2)**2"))
