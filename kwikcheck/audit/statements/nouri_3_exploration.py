"""Chapters 2 and 3, and appendix A.1, of the dissertation: from a learner to a PAC-MDP agent."""

import numpy as np

from kwikcheck.audit.instances import catalogued, coin_escapes, random_laws, random_mdp
from kwikcheck.audit.methods import SEEDS, algebra, calculated, identity, inequality, same_order
from kwikcheck.audit.statement import Finding, Paper, Trial
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.bounds.formula import as_formula
from kwikcheck.planning.exact import evaluate_policy, policy_iteration
from kwikcheck.planning.mdp import MDP
from kwikcheck.worlds.finite.classic import optimism_trap

PAPER = Paper("nouri", "Nouri 2011")
_SIZES = {"eps": 0.1, "delta": 0.1, "gamma": 0.9, "n_states": 5, "n_actions": 2}
_SCALES = ("eps", "gamma", "n_states", "n_actions")


@PAPER.states("eq-2.7", "Eq. 2.7", "Regret is the agent's reward less the optimal policy's.", "misprint")
def _regret_has_its_sign(trial: Trial) -> Finding:
    mdp = optimism_trap().mdp
    printed = evaluate_policy(mdp, np.array([1, 0]), 0.5)[0] - policy_iteration(mdp, 0.5).values[0]
    return calculated([("The amount by which a worse policy's regret is below zero", -printed, 0)])


@PAPER.states(
    "rmax-threshold", "chapter 3, footnote 5", "Rmax needs O((S + ln(SA/δ))/(ε²(1 − γ)⁴)) visits to a pair."
)
def _rmax_threshold(trial: Trial) -> Finding:
    return same_order(
        "rmax.samples", catalogued("rmax.samples"), catalogued("nouri.rmax-threshold"), _SCALES, **_SIZES
    )


@PAPER.states(
    "theorem-9", "Theorem 9", "KWIK-Rmax makes O(V_max/(ε(1 − γ))·(B + ln(1/δ))·ln(1/(ε(1 − γ)))) mistakes."
)
def _theorem_9(trial: Trial) -> Finding:
    explicit, claimed = (
        catalogued(it, B="nouri.observation-8") for it in ("kwik-rmax.pac-mdp", "nouri.theorem-9")
    )
    return same_order("the count in Li's proof, for a table", explicit, claimed, _SCALES, **_SIZES)


@PAPER.states(
    "corollary-12", "Corollary 12", "A polynomial CKWIK bound gives an agent with polynomially many mistakes."
)
def _corollary_12(trial: Trial) -> Finding:
    composed = catalogued("ckwik-rmax.pac-mdp", B="counts.mistakes")
    polynomial = as_formula("n_states**2*n_actions/(eps**3*(1 - gamma)**6)")
    return same_order("the corrected CKWIK-Rmax on a table", composed, polynomial, _SCALES, **_SIZES)


@PAPER.states("definition-13", "Definition 13", "Knownness lies in [0, 1].", "misprint")
def _knownness(trial: Trial) -> Finding:
    return inequality(trial, "0 <= min((1 - eps)/(1 - eps_T), 1)", eps=(0, 2), eps_T="(0, 1)")


@PAPER.states(
    "theorem-14-accuracy",
    "Theorems 14 and 21",
    "The learner's accuracy may be Θ(ε(1 − δ)²).",
    "misprint",
    "nouri.eq-a.1-corrected",
)
def _accuracy_misprint(trial: Trial) -> Finding:
    needed = as_formula("1/x").substitute({"x": catalogued("nouri.eq-a.1")})
    return same_order(
        "1/ε_T in Eq. A.1", needed, as_formula("1/(eps*(1 - delta)**2)"), ("eps", "gamma"), **_SIZES
    )


def _general_theorem(entry: str) -> Finding:
    explicit, scales = catalogued("pac-mdp.general"), ("eps", "gamma", "zeta")
    return same_order("the count in its proof", explicit, catalogued(entry), scales, zeta=9, **_SIZES)


@PAPER.states(
    "theorem-22",
    "Theorem 22",
    "A greedy, optimistic, accurate agent makes O(V_max/(ε(1 − δ))·(ζ + ln(1/δ))·ln(1/(ε(1 − δ)))) mistakes.",
    "misprint",
    "nouri.theorem-22-corrected",
)
def _theorem_22(trial: Trial) -> Finding:
    return _general_theorem("nouri.theorem-22")


@PAPER.states("theorem-22-corrected", "Theorem 22", "The same, with 1 − γ for 1 − δ.", "correction")
def _theorem_22_corrected(trial: Trial) -> Finding:
    return _general_theorem("nouri.theorem-22-corrected")


@PAPER.states(
    "eq-a.1",
    "Eq. A.1",
    "With ε_T = ε(1 − γ)/(γ·V_max), Lemma 24's gap is at most ε/4.",
    "proof step",
    "nouri.eq-a.1-corrected",
)
def _accuracy(trial: Trial) -> Finding:
    return identity(algebra("nouri.lemma-24", eps_T=catalogued("nouri.eq-a.1")), algebra("eps/4"))


@PAPER.states("eq-a.1-corrected", "Eq. A.1", "The same, with a quarter of that ε_T.", "correction")
def _accuracy_corrected(trial: Trial) -> Finding:
    return identity(algebra("nouri.lemma-24", eps_T=catalogued("ckwik-rmax.accuracy")), algebra("eps/4"))


@PAPER.states(
    "eq-a.1-confidence",
    "Eq. A.1",
    "A learner asked for δ/4 at each step is right at all steps with probability 1 − δ/2.",
    "proof step",
    "misuse.stopping-corrected",
)
def _confidence(trial: Trial) -> Finding:
    chance = coin_escapes(lambda n: formula_of("hoeffding.radius")(n=n, delta=0.05 / 4))
    return calculated(
        [
            (
                "At δ = 0.05, the chance that Hoeffding's radius misses a fair coin within 1,000 steps",
                chance,
                0.025,
            )
        ]
    )


@PAPER.states(
    "lemma-24", "Lemma 24", "Transitions within ε_T in L1 give optimal values within γ·V_max·ε_T/(1 − γ)."
)
def _simulation_lemma(trial: Trial) -> Finding:
    def sides(instance: int, n_states: int, gamma: float, mix: float) -> tuple[float, float]:
        rng = np.random.default_rng(instance)
        first = random_mdp(rng, n_states)
        moved = (1 - mix) * first.transitions + mix * random_laws(rng, n_states)
        q, other_q = (policy_iteration(mdp, gamma).q_values for mdp in (first, MDP(moved, first.rewards)))
        gap = np.abs(moved - first.transitions).sum(axis=2).max()
        allowed = formula_of("nouri.lemma-24")(gamma=gamma, v_max=max(q.max(), other_q.max()), eps_T=gap)
        return np.abs(q - other_q).max(), allowed

    return inequality(trial, sides, instance=SEEDS, n_states=range(2, 7), gamma=(0.05, 0.99), mix=(0.001, 1))
