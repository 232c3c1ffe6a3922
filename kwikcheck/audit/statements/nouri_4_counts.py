"""How many samples kernel regression needs: Theorem 18, what inherits it, and appendix A.2."""

import math
from bisect import bisect_left
from typing import Any

import numpy as np

from kwikcheck.audit.instances import catalogued
from kwikcheck.audit.methods import (
    algebra,
    calculated,
    exponent,
    fitted,
    identity,
    learner_runs,
    never_negative,
    same_order,
    untestable,
)
from kwikcheck.audit.statement import Finding, Paper, Trial, Twin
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
_NEARLY_E = math.exp(1 - 1e-12)  # Lemma 17 asks for a kernel width at which f is below e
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
        "In two dimensions, with λ = 1 and one repeated input, the number of steps that state ε or more",
        "1/eps",
        scales,
        counts,
        claimed,
    )


@PAPER.states("eq-4.21", "Eq. 4.21", "The bound of Theorem 18.", corrected="nouri.theorem-18-corrected")
@PAPER.states(
    "theorem-18",
    "Theorem 18",
    "For MDPs under Assumption 2 with states in the unit cube of d dimensions, CKWIK-KR has the CKWIK "
    "bound O(√ln(1/δ)·A·(d/ε)^(d/2)).",
    corrected="nouri.theorem-18-corrected",
)
def _theorem_18(trial: Trial) -> Finding:
    return _on_one_input("nouri.theorem-18", outputs=1)


def _within_its_bound(trial: Trial, learner: str, share: float, **settings: Any) -> Finding:
    """Where the bound is a few dozen steps, so that a run can pass it."""
    small = {"n_actions": 1, "lipschitz": 0.1, "noise_sd": 0.2, "eps": 0.2, "steps": 100}
    return learner_runs(
        trial, learner, bound=f"{share}*{learner}.mistakes", delta=0.2, settings=small | settings
    )


@PAPER.states(
    "theorem-18-corrected",
    "Theorem 18",
    "The learner ckwik-kr is within the ε_t that it states, and states ε or more at no more than "
    "ckwik-kr.mistakes steps, which is Õ(ε^−(d+2)).",
    "correction",
    twin=Twin("a tenth of the bound", share=0.1),
)
def _theorem_18_corrected(trial: Trial, share: float = 1) -> Finding:
    return _within_its_bound(trial, "ckwik-kr", share, dim=1)


@PAPER.states(
    "eq-4.22",
    "Eq. 4.22",
    "A grid of h = √(2·d·C_T/(λε²)) cells a side has cells of squared diameter λε²/(2·C_T).",
    "proof step",
    twin=Twin("a grid with no factor d", cells="sqrt(2*C_T/(lam*eps**2))"),
)
def _cell_diameter(trial: Trial, cells: str = "sqrt(2*dim*C_T/(lam*eps**2))") -> Finding:
    return identity(algebra("dim/h**2", h=cells), algebra("lam*eps**2/(2*C_T)"))


@PAPER.states(
    "eq-4.23",
    "Eq. 4.23",
    "(18/(√(18ε²/ln(2/δ) + 1) − 1) + 1)·(2d·C_T/(λε²))^(d/2), which is c₁ times the number of cells, is "
    "O(√ln(1/δ)·(d/ε²)^(d/2)).",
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
    "Putting the bound of Theorem 18 into Theorem 14, the sample complexity of CF-Rmax becomes "
    "O(√ln(1/δ)·A·(V_max·d/(ε(1 − γ)))^(d/2) + ln(1/δ)).",
    "proof step",
    "nouri.eq-4.25-corrected",
)
def _cf_rmax(trial: Trial) -> Finding:
    return _composes_to("nouri.eq-4.25", "nouri.theorem-14", "nouri.theorem-18")


@PAPER.states(
    "eq-4.25-corrected",
    "Eq. 4.25",
    "Putting the corrected bounds together gives Õ((V_max/(ε(1 − γ)))^(d+3)).",
    "correction",
    twin=Twin("the printed order", entry="nouri.eq-4.25"),
)
def _cf_rmax_corrected(trial: Trial, entry: str = "nouri.eq-4.25-corrected") -> Finding:
    return _composes_to(entry, "ckwik-rmax.pac-mdp", "ckwik-kr.mistakes")


@PAPER.states(
    "proposition-19",
    "Proposition 19",
    "For an MDP under Assumption 2 whose dependency sets are given, and have k members at most, CKWIK-FKR "
    "has the CKWIK bound O(√(ln(1/δ)/d)·A²·(d²/ε)^(k/2)).",
    corrected="nouri.proposition-19-corrected",
)
def _proposition_19(trial: Trial) -> Finding:
    return _on_one_input("nouri.proposition-19", outputs=2)


@PAPER.states(
    "proposition-19-corrected",
    "Proposition 19",
    "The learner ckwik-fkr is within the ε_t that it states, and states ε or more at no more than "
    "ckwik-fkr.mistakes steps, which is Õ(ε^−(k+2)).",
    "correction",
    twin=Twin("a tenth of the bound", share=0.1),
)
def _proposition_19_corrected(trial: Trial, share: float = 1) -> Finding:
    return _within_its_bound(trial, "ckwik-fkr", share, dim=2, eps=0.3)


@PAPER.states(
    "ff-rmax",
    "section 4.2.4",
    "Putting Theorem 14 and Proposition 19 together gives FF-Rmax the sample complexity "
    "O(√(ln(1/δ)/d)·A²·(V_max·d²/(ε(1 − γ)))^(k/2) + ln(1/δ)).",
    "proof step",
    "nouri.ff-rmax-corrected",
)
def _ff_rmax(trial: Trial) -> Finding:
    return _composes_to("nouri.ff-rmax", "nouri.theorem-14", "nouri.proposition-19")


@PAPER.states(
    "ff-rmax-corrected",
    "section 4.2.4",
    "Putting the corrected bounds together gives Õ((d·V_max/(ε(1 − γ)))^(k+3)).",
    "correction",
    twin=Twin("the printed order", entry="nouri.ff-rmax"),
)
def _ff_rmax_corrected(trial: Trial, entry: str = "nouri.ff-rmax-corrected") -> Finding:
    return _composes_to(entry, "ckwik-rmax.pac-mdp", "ckwik-fkr.mistakes")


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
    twin=Twin("they add at most ε₁/4", most="eps/4"),
)
def _bias_term(trial: Trial, most: str = "eps/2") -> Finding:
    inside = {"mean_square_distance": "eps/(2*lipschitz**2)/(1 + t)", "weight_squares": 0}
    return never_negative(algebra(f"{most} - nouri.eq-4.4", **inside))


def _weight_squares(n: int, at_centre: int) -> float:
    """The others are on the border of the ball, where the kernel is lower by the factor f."""
    weights = np.where(np.arange(n) < at_centre, _NEARLY_E, 1.0)
    return float(weights @ weights / weights.sum() ** 2)


@PAPER.states(
    "eq-a.11",
    "after Eq. A.11",
    "With c₁ points in the ball, Σk_i² is maximised when one of the points is the query and the rest are "
    "on the border.",
    "proof step",
    "nouri.eq-a.11-corrected",
)
def _maximiser(trial: Trial) -> Finding:
    return calculated(
        (
            f"With a kernel width just above its least, and {k} of 100 points at the centre, Σk_i²",
            _weight_squares(100, k),
            _weight_squares(100, 1),
        )
        for k in range(101)
    )


@PAPER.states(
    "eq-a.11-corrected",
    "after Eq. A.11",
    "Σk_i² is at most (1 + e)²/(4e·c), by Kantorovich's inequality.",
    "correction",
    twin=Twin("1.25/c, where the constant is 1.27", most=1.25),
)
def _kantorovich(trial: Trial, most: float = (1 + math.e) ** 2 / (4 * math.e)) -> Finding:
    return calculated(
        (f"With {k} of {n} points at the centre, Σk_i²", _weight_squares(n, k), most / n)
        for n in range(1, 101)
        for k in range(n + 1)
    )


@PAPER.states(
    "eq-a.17-to-a.21",
    "Eqs. A.17 to A.21",
    "The maximum of Σk_i² over all ways to put c₁ points in the ball is at most 1/x + (3/x)², where x = "
    "c₁ − 1.",
    "proof step",
    "nouri.eq-a.11-corrected",
)
def _chain(trial: Trial) -> Finding:
    most = as_formula(_A_21)(x=99)
    return calculated(
        (
            f"With a kernel width just above its least, and {k} of 100 points at the centre, Σk_i²",
            _weight_squares(100, k),
            most,
        )
        for k in range(101)
    )


@PAPER.states(
    "eq-a.12-to-a.16",
    "Eqs. A.12 to A.16",
    "A border point has the weight 1/(c − 1 + f).",
    "proof step",
    twin=Twin("c in place of c − 1", weight="1/(x + 1 + f)"),
)
def _border_weight(trial: Trial, weight: str = "1/(x + f)") -> Finding:
    return identity(algebra("(1/f)/(x/f + 1)"), algebra(weight))


@PAPER.states(
    "eq-a.18-to-a.20",
    "Eqs. A.18 to A.20",
    "With one point at the centre, Σk_i² = x/(x + f)² + (f/(x + f))², where x = c − 1.",
    "proof step",
    twin=Twin("no term for the centre", total="x/(x + f)**2"),
)
def _one_at_the_centre(trial: Trial, total: str = _A_20) -> Finding:
    return identity(algebra("x*w**2 + (1 - x*w)**2", w="1/(x + f)"), algebra(total))


@PAPER.states(
    "eq-a.20-to-a.21",
    "Eqs. A.20 to A.21",
    "For f ≤ 3, that sum is at most 1/x + (3/x)².",
    "proof step",
    twin=Twin("f up to 30", most_f=30),
)
def _relaxation(trial: Trial, most_f: int = 3) -> Finding:
    return never_negative(algebra(f"{_A_21} - ({_A_20})", f=f"{most_f}/(1 + t)"))


@PAPER.states(
    "eq-a.22-to-a.23",
    "Eqs. A.22 to A.23",
    "At the c₁ of Lemma 17, the squared noise term is (ε₁/2)².",
    "proof step",
    twin=Twin("half as many points", points=9),
)
def _at_the_threshold(trial: Trial, points: int = 18) -> Finding:
    return identity(
        algebra(f"L/2*({_A_21})", x=f"{points}/(sqrt(18*eps**2/L + 1) - 1)"), algebra("(eps/2)**2")
    )
