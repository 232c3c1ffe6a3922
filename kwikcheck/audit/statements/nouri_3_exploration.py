"""Chapters 2 and 3, and appendix A.1, of the dissertation: from a learner to a PAC-MDP agent."""

import numpy as np

from kwikcheck.audit.instances import catalogued, random_laws, random_mdp, scaled
from kwikcheck.audit.methods import (
    SEEDS,
    algebra,
    calculated,
    described,
    identity,
    inequality,
    learner_runs,
    same_order,
    untestable,
)
from kwikcheck.audit.statement import Finding, Paper, Trial, Twin
from kwikcheck.audit.subjects import FairCoin, RareLiar
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.bounds.formula import as_formula
from kwikcheck.contracts import Spec
from kwikcheck.learners.kwik.abstaining import Abstaining
from kwikcheck.learners.parts import Answer
from kwikcheck.planning.exact import backward_induction, policy_iteration
from kwikcheck.planning.mdp import MDP
from kwikcheck.worlds.finite.classic import optimism_trap

PAPER = Paper("nouri", "Nouri 2011")
_SIZES = {"eps": 0.1, "delta": 0.1, "gamma": 0.9, "n_states": 5, "n_actions": 2}
_SCALES = ("eps", "gamma", "n_states", "n_actions")
_KNOWN_BELOW = 0.5


@PAPER.states(
    "eq-2.7",
    "Eq. 2.7",
    "Regret, which the learner tries to minimise, is E[Σ(r(i) − r*(i))], for the agent's rewards r and the "
    "optimal policy's r*.",
    "misprint",
)
def _regret_has_its_sign(trial: Trial) -> Finding:
    mdp = optimism_trap().mdp
    chain, rewards = mdp.under(np.array([1, 0]))
    printed = (rewards + chain @ rewards)[0] - backward_induction(mdp, 2).values[0, 0]
    case = "Over two steps, the amount by which a worse policy's regret is below the optimal policy's"
    return calculated([(case, -printed, 0)])


@PAPER.states(
    "rmax-threshold",
    "chapter 3, footnote 5",
    "Rmax needs O((S + ln(SA/δ))/(ε²(1 − γ)⁴)) visits to a pair.",
    twin=Twin("one power of 1/ε fewer", times="eps"),
)
def _rmax_threshold(trial: Trial, times: str = "1") -> Finding:
    return same_order(
        "rmax.samples",
        catalogued("rmax.samples"),
        scaled(catalogued("nouri.rmax-threshold"), times),
        _SCALES,
        **_SIZES,
    )


@PAPER.states(
    "theorem-9",
    "Theorem 9",
    "KWIK-Rmax makes O(V_max/(ε(1 − γ))·(B + ln(1/δ))·ln(1/(ε(1 − γ)))) mistakes.",
    twin=Twin("one power of 1/(1 − γ) fewer", times="1 - gamma"),
)
def _theorem_9(trial: Trial, times: str = "1") -> Finding:
    explicit, claimed = (
        catalogued(it, B="nouri.observation-8") for it in ("kwik-rmax.pac-mdp", "nouri.theorem-9")
    )
    return same_order(
        "the count in Li's proof, for a table", explicit, scaled(claimed, times), _SCALES, **_SIZES
    )


@PAPER.states(
    "corollary-12",
    "Corollary 12",
    "If the transitions of a class of MDPs are CKWIK-learnable with a polynomial bound, some algorithm is "
    "PAC-MDP in that class.",
)
def _corollary_12(trial: Trial) -> Finding:
    return untestable("It says that an algorithm exists, and gives no bound; no run of one can break it.")


@PAPER.states(
    "definition-13",
    "Definition 13",
    "Knownness, which maps each pair to [0, 1], is min((1 − ε(s, a))/(1 − ε_T), 1), where the accuracy "
    "ε(s, a) is a distance of Eq. 3.2, from 0 to 2.",
    "misprint",
)
def _knownness(trial: Trial) -> Finding:
    return inequality(trial, "0 <= min((1 - eps)/(1 - eps_T), 1)", eps=(0, 2), eps_T="(0, 1)")


@PAPER.states(
    "theorem-14-accuracy",
    "Theorems 14 and 21",
    "The learner's accuracy is set as ε_T = Θ(ε(1 − δ)²). Theorem 9 has γ in place of this δ.",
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
    "A greedy agent that is optimistic, accurate and surprised at most ζ times has a sample complexity of "
    "O(V_max/(ε(1 − δ))·(ζ + ln(1/δ))·ln(1/(ε(1 − δ)))).",
    "misprint",
    "nouri.theorem-22-corrected",
)
def _theorem_22(trial: Trial) -> Finding:
    return _general_theorem("nouri.theorem-22")


@PAPER.states(
    "theorem-22-corrected",
    "Theorem 22",
    "The same, with 1 − γ for 1 − δ.",
    "correction",
    twin=Twin("the printed order", entry="nouri.theorem-22"),
)
def _theorem_22_corrected(trial: Trial, entry: str = "nouri.theorem-22-corrected") -> Finding:
    return _general_theorem(entry)


@PAPER.states(
    "eq-a.1",
    "Eq. A.1",
    "The choice ε_T = ε(1 − γ)/(γ·V_max) satisfies the requirement of Lemma 25, that the gap "
    "γ·V_max·ε_T/(1 − γ) of Eq. A.5 is at most ε/4.",
    "proof step",
    "nouri.eq-a.1-corrected",
)
def _accuracy(trial: Trial) -> Finding:
    return identity(algebra("nouri.lemma-24", eps_T=catalogued("nouri.eq-a.1")), algebra("eps/4"))


@PAPER.states(
    "eq-a.1-corrected",
    "Eq. A.1",
    "The same, with a quarter of that ε_T.",
    "correction",
    twin=Twin("the printed ε_T", entry="nouri.eq-a.1"),
)
def _accuracy_corrected(trial: Trial, entry: str = "ckwik-rmax.accuracy") -> Finding:
    return identity(algebra("nouri.lemma-24", eps_T=catalogued(entry)), algebra("eps/4"))


class _KnownPairs(Abstaining):
    """The estimates of the pairs in K_t, from a learner that is asked for half the δ that is tested."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(Spec(**vars(spec) | {"eps": _KNOWN_BELOW}), RareLiar)

    def predict(self, state: int, action: int, delta: float) -> Answer:
        answer = super().predict(state, action, delta / 2)
        return answer and (answer[0], _KNOWN_BELOW)


@PAPER.states(
    "eq-a.1-confidence",
    "Eq. A.1, in the proof of Lemma 25",
    "With a CKWIK learner that is given δ_T = δ/4, the estimates of known pairs are within ε_T for all t, "
    "with probability 1 − δ/2.",
    "proof step",
    "misuse.stopping-corrected",
)
def _confidence(trial: Trial) -> Finding:
    found = learner_runs(
        trial,
        _KnownPairs,
        family=FairCoin,
        metric="l1",
        scope="run",
        inputs="fixed",
        delta=0.2,
        settings={"steps": 60},
    )
    case = (
        "With δ = 0.4, a learner of a coin is valid at each step, but wrong after one pattern of chance 1/16."
    )
    return described(case, found)


@PAPER.states(
    "lemma-24",
    "Lemma 24",
    "Transitions within ε_T in L1 give optimal values within γ·V_max·ε_T/(1 − γ).",
    twin=Twin("a quarter of the bound", share=0.25),
)
def _simulation_lemma(trial: Trial, share: float = 1) -> Finding:
    def sides(instance: int, n_states: int, gamma: float, mix: float) -> tuple[float, float]:
        rng = np.random.default_rng(instance)
        first = random_mdp(rng, n_states)
        moved = (1 - mix) * first.transitions + mix * random_laws(rng, n_states)
        q, other_q = (policy_iteration(mdp, gamma).q_values for mdp in (first, MDP(moved, first.rewards)))
        gap = np.abs(moved - first.transitions).sum(axis=2).max()
        allowed = formula_of("nouri.lemma-24")(gamma=gamma, v_max=max(q.max(), other_q.max()), eps_T=gap)
        return np.abs(q - other_q).max(), share * allowed

    return inequality(trial, sides, instance=SEEDS, n_states=range(2, 7), gamma=(0.05, 0.99), mix=(0.001, 1))
